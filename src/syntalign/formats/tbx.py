"""TermBase eXchange (ISO 30042). The 2008 edition is written, since translators' tools read it; 2019's is read too."""

import re
from collections.abc import Iterable
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

from syntalign.corpus.inline import local_name
from syntalign.data.terms import Term
from syntalign.errors import InputError

# A concept's terms by language.
Concept = dict[str, list[str]]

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
        for section in entry.iter("{*}langSet", "{*}LangSet", "{*}langSec"):
            terms = concept.setdefault(section.get(_LANGUAGE) or section.get("lang") or "", [])
            terms += ("".join(term.itertext()) for term in section.iter("{*}term"))
        concepts.append(concept)
    return concepts
