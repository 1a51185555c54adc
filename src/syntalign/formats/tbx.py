"""TermBase eXchange (ISO 30042). The 2008 edition is written, since translators' tools read it; 2019's is read too."""

import re
from collections.abc import Iterable
from typing import IO, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from syntalign.corpus.inline import local_name
from syntalign.data.terms import Term
from syntalign.errors import InputError


class Synonym(NamedTuple):
    text: str
    is_forbidden: bool = False


# A concept's terms by language.
Concept = dict[str, list[Synonym]]

# administrativeStatus, normativeAuthorization, TBX-Min's usageStatus and termStatus, and what tools call their own.
STATUS = re.compile("status|authori[sz]ation|forbidden", re.IGNORECASE)
_FORBIDDING = re.compile(
    r"deprecated|superseded|obsolete|forbidden|prohibited|banned|rejected|not[ _-]?recommended|do[ _-]?not[ _-]?use",
    re.IGNORECASE,
)
_LANGUAGE_SECTIONS = ("langSet", "LangSet", "langSec")
_TERM_SECTIONS = ("tig", "ntig", "termSec", "termGroup")

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<martif type="TBX" xml:lang={language}>
  <martifHeader>
    <fileDesc><sourceDesc><p>Extracted from parallel text by syntalign</p></sourceDesc></fileDesc>
  </martifHeader>
  <text>
    <body>
"""
_ENTRY = """      <termEntry id="t{number}">
        <note>score {0.score:g}; p(target|source) {0.forward:g}; p(source|target) {0.reverse:g}; count {0.count}</note>
{sides}      </termEntry>
"""
_SIDE = """        <langSet xml:lang={}><tig><term>{}</term><descrip type="context">{}</descrip></tig></langSet>\n"""


def write_tbx(terms: Iterable[Term], languages: tuple[str, str], stream: IO[bytes]) -> None:
    source, target = map(quoteattr, languages)
    stream.write(_HEAD.format(language=source).encode())
    for number, term in enumerate(terms, 1):
        sides = _SIDE.format(source, _text(term.source), _text(term.source_example))
        sides += _SIDE.format(target, _text(term.target), _text(term.target_example))
        stream.write(_ENTRY.format(term, number=number, sides=sides).encode())
    stream.write(b"    </body>\n  </text>\n</martif>\n")


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text))


def read_tbx(data: bytes, name: str, encoding: str | None) -> list[Concept]:
    """Nothing but these bytes is read. The file's declaration gives the encoding, unless the caller does."""
    from lxml import etree

    try:
        parser = etree.XMLParser(encoding=encoding, resolve_entities=False, load_dtd=False, no_network=True)
        root: Any = etree.fromstring(data, parser)
    except LookupError:
        raise InputError(
            f"XML cannot be read as {encoding}; leave out --encoding, as the file states it", name
        ) from None
    except etree.XMLSyntaxError as error:
        raise InputError(f"the XML is not well-formed ({error.msg}); export it again", name, error.lineno) from None
    if local_name(root) not in ("martif", "tbx"):
        raise InputError(f"this is XML with the root <{local_name(root)}>; export the terms as TBX, CSV or TSV", name)
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        raise InputError(f"the entity {entity.text} is not read; write its text out", name, entity.sourceline)
    concepts = []
    for entry in root.iter("{*}termEntry", "{*}conceptEntry"):
        concept: Concept = {}
        _add_terms(entry, concept, None, is_forbidden=False)
        concepts.append(concept)
    return concepts


def forbids(category: str, value: str) -> bool:
    """Whether a note of this category says that its term must not be used."""
    value = value.strip().lower()
    is_flagged = "forbidden" in category.lower() and value in ("true", "yes", "1")
    return is_flagged or bool(STATUS.search(category) and _FORBIDDING.match(value))


def _add_terms(section: Any, concept: Concept, language: str | None, *, is_forbidden: bool) -> None:
    """A status holds for all the terms of the concept, language or term section that it stands in."""
    if local_name(section) in _LANGUAGE_SECTIONS:
        language = (section.get(_LANGUAGE) or section.get("lang") or "").strip()
        concept.setdefault(language, [])
    own, inner = [], []
    pending = list(section.iterchildren("{*}*", reversed=True))
    while pending:
        element = pending.pop()
        name = local_name(element)
        if name in _LANGUAGE_SECTIONS or name in _TERM_SECTIONS:
            inner.append(element)
        elif name == "term":
            own.append("".join(element.itertext()))
        elif name not in ("termCompList", "termCompSec"):  # Those describe a term's parts.
            # The DCA style names a category in an attribute, and the DCT style by the element.
            is_forbidden |= forbids(element.get("type", name), element.text or "")
            pending += element.iterchildren("{*}*", reversed=True)
    if language is not None:
        concept[language] += (Synonym(text, is_forbidden) for text in own)
    for element in inner:
        _add_terms(element, concept, language, is_forbidden=is_forbidden)
