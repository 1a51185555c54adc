"""TermBase eXchange (ISO 30042). The 2008 edition is written, since translators' tools read it; 2019's is read too.

A termbase is written in the dialect TBX-Basic. That gives a status to each term and not to each pair, and has none for
what is no term at all. So rejected pairs stand in the header's notes, where no tool takes them for terms.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import IO, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from syntalign.corpus.inline import local_name
from syntalign.data.terms import ACCEPTED, FORBIDDEN, FORBIDDEN_SOURCE, REJECTED, Concept, Notes, Term, Variant
from syntalign.errors import InputError


class Synonym(NamedTuple):
    text: str
    status: str = ""
    notes: Notes = ()
    context: tuple[str, str] = ("", "")  # A sentence that syntalign found, and where.


class TermEntry(NamedTuple):
    terms: dict[str, list[Synonym]]  # By language.
    score: float | None = None  # Only an entry that syntalign proposed has one.
    is_from_dictionary: bool = False


# administrativeStatus, normativeAuthorization, TBX-Min's usageStatus and termStatus, and what tools call their own.
STATUS = re.compile("status|authori[sz]ation|forbidden", re.IGNORECASE)
_STATUS_WORDS = {
    FORBIDDEN_SOURCE: re.compile(FORBIDDEN_SOURCE),
    FORBIDDEN: re.compile(r"deprecated|superseded|obsolete|forbid|prohibited|banned|not.?recommended|do.?not.?use"),
    REJECTED: re.compile(r"reject|no$"),
    ACCEPTED: re.compile(r"accept|approve|preferred|admitted|standardi[sz]ed|recommended|validated|(?:ok|yes)$"),
}
_LANGUAGE_SECTIONS = ("langSet", "LangSet", "langSec")
_TERM_SECTIONS = ("tig", "ntig", "termSec", "termGroup")
_REJECTED_NOTE = "rejected: "
_SCORE_NOTE = re.compile(r"score ([01](?:\.\d+)?|\d(?:\.\d+)?e-\d+)(?:;|$)")
_COUNT_NOTE = re.compile(r"count \d+")
_TITLED_NOTE = re.compile(r"([^:]{1,60}): (.*)", re.DOTALL)
_PARTS_OF_SPEECH = ("noun", "other", "verb", "adjective", "adverb", "properNoun")

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<martif type="{dialect}" xml:lang={language}>
  <martifHeader>
    <fileDesc>{title}<sourceDesc><p>Extracted from parallel text by syntalign</p></sourceDesc></fileDesc>{constraints}
  </martifHeader>
  <text>
    <body>
"""
_BASIC_CONSTRAINTS = """
    <encodingDesc><p type="XCSURI">TBXBasicXCSV02.xcs</p></encodingDesc>"""
_FOOT = b"    </body>\n  </text>\n</martif>\n"
_ENTRY = """      <termEntry id="t{number}">
        <note>score {0.score:g}; p(target|source) {0.forward:g}; p(source|target) {0.reverse:g}; count {0.count}</note>
{sides}      </termEntry>
"""
_SIDE = """        <langSet xml:lang={}><tig><term>{}</term><descrip type="context">{}</descrip></tig></langSet>\n"""


def write_tbx(terms: Iterable[Term], languages: tuple[str, str], stream: IO[bytes]) -> None:
    source, target = map(quoteattr, languages)
    stream.write(_HEAD.format(dialect="TBX", language=source, title="", constraints="").encode())
    for number, term in enumerate(terms, 1):
        sides = _SIDE.format(source, _text(term.source), _text(term.source_example))
        sides += _SIDE.format(target, _text(term.target), _text(term.target_example))
        stream.write(_ENTRY.format(term, number=number, sides=sides).encode())
    stream.write(_FOOT)


def write_tbx_basic(
    concepts: Sequence[Concept], rejected: Iterable[Variant], languages: tuple[str, str], stream: IO[bytes]
) -> None:
    if not concepts:
        raise InputError("no terms were found, and a TBX file needs at least one; give more text, or write a table")
    pairs = ([dict(zip(languages, variant[:2], strict=True)), dict(variant.notes)] for variant in rejected)
    notes = "".join(
        "\n      " + _element("note", _REJECTED_NOTE + json.dumps(pair, ensure_ascii=False)) for pair in pairs
    )
    title = f"<titleStmt><title>Terms</title>{notes}</titleStmt>"
    language = quoteattr(languages[0])
    stream.write(
        _HEAD.format(dialect="TBX-Basic", language=language, title=title, constraints=_BASIC_CONSTRAINTS).encode()
    )
    entries = ((variants, concept.score) for concept in concepts for variants in _as_entries(concept.variants))
    for number, (variants, score) in enumerate(entries, 1):
        lines = [f'<termEntry id="c{number}">', "  " + _element("note", f"score {score:g}")]
        definitions = dict.fromkeys(text for one in variants for title, text in one.notes if title == "definition")
        lines += ("  " + _element("descrip", text, "definition") for text in definitions)
        for side, code in enumerate(languages):
            inner = (f"    {line}" for line in _term_sections(variants, side, is_noun=score > 0))
            lines += [f"  <langSet xml:lang={quoteattr(code)}>", *inner, "  </langSet>"]
        stream.write("".join(f"      {line}\n" for line in [*lines, "</termEntry>"]).encode())
    stream.write(_FOOT)


def _as_entries(variants: Sequence[Variant]) -> list[Sequence[Variant]]:
    """An entry says that each of its terms goes with each translation. Else each source term gets its own."""
    sources, targets = (_term_statuses(variants, side) for side in (0, 1))
    implied = {
        (source, target, pair_status(sources[source], targets[target], len(sources), len(targets)))
        for source, target in product(sources, targets)
    }
    if implied == {variant[:3] for variant in variants}:
        return [variants]
    return [[variant for variant in variants if variant.source == source] for source in sources]


def _term_statuses(variants: Sequence[Variant], side: int) -> dict[str, str]:
    banned, statuses = (FORBIDDEN_SOURCE, FORBIDDEN)[side], dict[str, set[str]]()
    for variant in variants:
        statuses.setdefault(str(variant[side]), set()).add(variant.status)
    return {term: ACCEPTED if ACCEPTED in own else FORBIDDEN * (banned in own) for term, own in statuses.items()}


def pair_status(source: str, target: str, sources: int, targets: int) -> str:
    """From two terms' statuses, and how many terms their languages have. A term without synonyms says less."""
    if REJECTED in (source, target):
        return REJECTED
    if FORBIDDEN in (source, target):
        return FORBIDDEN if target == FORBIDDEN else FORBIDDEN_SOURCE
    return source if targets == 1 < sources else target if targets > 1 else target or source


def _term_sections(variants: Sequence[Variant], side: int, *, is_noun: bool) -> Iterator[str]:
    """What belongs to a pair is written beside the term that tells it from the entry's other pairs."""
    statuses, has_preferred = _term_statuses(variants, side), False
    telling_side = 0 if len({variant.target for variant in variants}) == 1 < len(variants) else 1
    for term, status in statuses.items():
        own = [variant for variant in variants if variant[side] == term]
        notes = dict.fromkeys(note for variant in own for note in variant.notes if note[0] != "definition")
        part = next((text for title, text in notes if title == "partOfSpeech" and text in _PARTS_OF_SPEECH), None)
        lines = [_element("term", term), _element("termNote", part or _PARTS_OF_SPEECH[not is_noun], "partOfSpeech")]
        if status:
            value = "deprecated" if status == FORBIDDEN else "admitted" if has_preferred else "preferred"
            lines.append(_element("termNote", f"{value}Term-admn-sts", "administrativeStatus"))
            has_preferred |= status == ACCEPTED
        for example in [example for variant in own for example in variant.examples][:1]:
            context = _element("descrip", str(example[side]), "context")
            origin = _element("admin", f"{example.file}#{example.id}", "source")
            lines.append(f"<descripGrp>{context}{origin}</descripGrp>" if example.file or example.id != "" else context)
        lines.append(_element("note", f"count {sum(variant.count for variant in own)}"))
        if side == telling_side:
            typed = [("status", one.status) for one in own if one.status and not status_in("status", one.status)]
            lines += (_element("note", f"{title}: {text}") for title, text in [*typed, *notes] if text != part)
        yield from ["<tig>", *(f"  {line}" for line in lines), "</tig>"]


def _element(name: str, text: str, category: str | None = None) -> str:
    return f"<{name}{f' type={quoteattr(category)}' if category else ''}>{_text(text)}</{name}>"


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text))


def read_tbx(data: bytes, name: str, encoding: str | None) -> list[TermEntry]:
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
    entries = []
    for element in root.iter("{*}termEntry", "{*}conceptEntry"):
        found = next(
            filter(None, (_SCORE_NOTE.match(note.text or "") for note in element.iterchildren("{*}note"))), None
        )
        entries.append(TermEntry({}, min(float(found[1]), 1), found[0].endswith(";")) if found else TermEntry({}))
        _add_terms(element, entries[-1], None, Synonym(""))
    for note in root.iterfind(".//{*}titleStmt/{*}note"):
        if (text := note.text or "").startswith(_REJECTED_NOTE):
            with suppress(ValueError, TypeError, AttributeError):  # Somebody else's note.
                terms, notes = json.loads(text.removeprefix(_REJECTED_NOTE))
                typed = tuple((title, str(text)) for title, text in notes.items())
                entries.append(TermEntry({code: [Synonym(str(terms[code]), REJECTED, typed)] for code in terms}))
    return entries


def status_in(category: str, value: str) -> str:
    """The decision that a note of this category states, if any."""
    value = " ".join(unicodedata.normalize("NFKC", value).lower().split())  # Japanese keyboards type wide letters.
    if "forbidden" in category.lower() and value in ("true", "yes", "1", "x", "false", "no", "0"):
        return FORBIDDEN * (value in ("true", "yes", "1", "x"))
    words = _STATUS_WORDS if STATUS.search(category) else {}
    return next((status for status, word in words.items() if word.match(value)), "")


def gravest(statuses: Iterable[str]) -> str:
    found = set(statuses)
    return next((status for status in _STATUS_WORDS if status in found), "")


def _add_terms(section: Any, entry: TermEntry, language: str | None, outer: Synonym) -> None:
    """A status or a note holds for all the terms of the concept, language or term section that it stands in."""
    if local_name(section) in _LANGUAGE_SECTIONS:
        language = (section.get(_LANGUAGE) or section.get("lang") or "").strip()
        entry.terms.setdefault(language, [])
    own, inner, status, notes, context = [], [], outer.status, list(outer.notes), ["", ""]
    pending = list(section.iterchildren("{*}*", reversed=True))
    while pending:
        element = pending.pop()
        name = local_name(element)
        # The DCA style names a category in an attribute, and the DCT style by the element.
        category = element.get("type", name)
        if name in _LANGUAGE_SECTIONS or name in _TERM_SECTIONS:
            inner.append(element)
        elif name == "term":
            own.append("".join(element.itertext()))
        elif name in ("termCompList", "termCompSec"):  # Those describe a term's parts.
            continue
        elif len(element) and not (element.text or "").strip():
            pending += element.iterchildren("{*}*", reversed=True)
        elif decision := status_in(category, text := "".join(element.itertext()).strip()):
            status = gravest([status, FORBIDDEN if decision == FORBIDDEN_SOURCE else decision])
        elif entry.score is not None and category in ("context", "source") and not context[category == "source"]:
            context[category == "source"] = text
        elif text:
            notes += [(category, text)] if entry.score is None else _typed_notes(category, text)
    found = Synonym("", status, tuple(notes), (context[0], context[1]))
    if language is not None:
        entry.terms[language] += (found._replace(text=text) for text in own)
    for element in inner:
        _add_terms(element, entry, language, found)


def _typed_notes(category: str, text: str) -> Notes:
    """Of an entry that syntalign wrote: nothing for a note that is its own."""
    if category == "note" and (titled := _TITLED_NOTE.fullmatch(text)):
        return ((titled[1], titled[2]),)
    is_ours = _SCORE_NOTE.match(text) or _COUNT_NOTE.fullmatch(text)
    return () if is_ours or (category == "partOfSpeech" and text in _PARTS_OF_SPEECH[:2]) else ((category, text),)
