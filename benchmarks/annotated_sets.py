"""Parallel sentences with tags or labels on both sides."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from syntalign.projection.tags import read_line

TAGS = {
    **{f"Salesforce {code}": (f"salesforce/dev.en-{code}", code) for code in ("de", "ja")},
    **{
        f"EUR-Lex {kind} {part} {code}": (f"eurlex/{part}-{name}", code)
        for kind, name in (("markup", "eurlex"), ("glossary", "glossary"))
        for part in ("dev", "test")
        for code in ("de", "fr", "hu")
    },
}
LABELS = {
    **{f"Europarl NER {code}": ("europarl-ner/{}.conll", code) for code in ("de", "es", "it")},
    **{
        f"xSID {part} {code}": (f"xsid/{{}}.{name}.conll", code)
        for part, name in (("dev", "valid"), ("test", "test"))
        for code in ("de", "tr")
    },
}


class Element(NamedTuple):
    start: int
    end: int
    name: str  # A whole opening tag, or a label.


class Sentence(NamedTuple):
    written: str  # As in its file.
    text: str
    elements: list[Element]


def read_set(data: Path, name: str) -> tuple[list[Sentence], list[Sentence]]:
    """The English sentences and their translations."""
    if name in TAGS:
        stem, language = TAGS[name]
        files = [(data / "tags" / f"{stem}.{code}").read_text(encoding="utf-8") for code in ("en", language)]
        return tuple([tagged(line) for line in file.removesuffix("\n").split("\n")] for file in files)
    pattern, language = LABELS[name]
    files = [(data / "spans" / pattern.format(code)).read_text(encoding="utf-8") for code in ("en", language)]
    return tuple([labelled(rows) for rows in _paragraphs(file)] for file in files)


def tagged(line: str) -> Sentence:
    text, tags = read_line(line)
    opened = [tag for tag in tags if tag.kind == "open" and tag.partner is not None]
    return Sentence(line, text, [Element(tag.offset, tags[tag.partner].offset, tag.xml) for tag in opened])


def labelled(lines: list[str]) -> Sentence:
    """From CoNLL's two columns, or xSID's four."""
    rows = [(cells[len(cells) > 2], cells[-1]) for cells in (line.split("\t") for line in lines)]
    elements, start, before = [], 0, "O"
    for token, label in rows:
        if label[0] == "I" and label[2:] == before[2:]:
            elements[-1] = elements[-1]._replace(end=start + len(token))
        elif label != "O":
            elements.append(Element(start, start + len(token), label[2:]))
        start, before = start + len(token) + 1, label
    return Sentence("\n".join(map("\t".join, rows)), " ".join(token for token, _ in rows), elements)


def _paragraphs(file: str) -> list[list[str]]:
    lines = [line.rstrip() for line in file.split("\n") if not line.startswith("# ")]
    return [list(group) for is_filled, group in groupby(lines, bool) if is_filled]
