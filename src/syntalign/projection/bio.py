"""BIO labels in columns: a token a line, and a blank line after each sentence."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, tee
from typing import NamedTuple

from syntalign.data.bitext import Bitext, Text
from syntalign.errors import InputError
from syntalign.projection.placing import Losses, Placer, placed_tokens, token_marks
from syntalign.runtime.progress import log

# IOB1 and IOB2, BIOES and BILOU.
_LABEL = re.compile(r"[OoBIESLU]|(?i:[BIESLU])[-_]\S.*")
_DOCUMENT = "-DOCSTART-"
_TITLE = re.compile(r"(?:token|word|label|tag|ner)s?", re.IGNORECASE)
_SAMPLE_LINES = 500
_MOST_COLUMNS = 30


class BioLabels:
    def __init__(self, lines: Sequence[str], name: str) -> None:
        self._lines, self._name = lines, name
        self.source = Text.from_tokens(sentence.tokens for sentence in _read(lines, name))

    def project(self, placer: Placer) -> Iterator[str]:
        bitext, lost = placer.bitext, Losses("Spans with no words left in the translation are left out")
        empty = 0
        sentences, ahead = tee(islice(_read(self._lines, self._name), len(bitext)))
        marks = (token_marks(bitext.source, pair, sentence.spans) for pair, sentence in enumerate(ahead))
        for pair, (sentence, places) in enumerate(zip(sentences, placer.places(marks, whole_tokens=True), strict=True)):
            tokens = bitext.target.sentence(pair)
            lost.add(places, partial(sentence.describe, bitext, pair))
            empty += not tokens
            labels = ["O"] * len(tokens)
            for run, name in zip(placed_tokens(bitext.target, pair, places), sentence.names, strict=True):
                for number, position in enumerate(run):
                    labels[position] = "-".join(filter(None, ["I" if number else "B", name]))
            yield "".join(f"{token}\t{label}\n" for token, label in zip(tokens, labels, strict=True))
        lost.report()
        if empty:
            log.warning(f"Empty translations are a blank line each, which most readers of BIO files skip: {empty:,}.")


class _Sentence(NamedTuple):
    tokens: list[str]
    spans: list[range]
    names: list[str]  # One for each span; empty where the labels are plain B and I.

    def describe(self, bitext: Bitext, pair: int, number: int) -> str:
        words = " ".join(self.tokens[position] for position in self.spans[number])
        return f"{words!r} in {bitext.pair_name(pair, noun='sentence')}"


class _Layout(NamedTuple):
    delimiter: str | None  # None is a tab or, in a line without one, a space.
    token: int
    label: int  # From the end, as a negative index.


def has_label_column(lines: Sequence[str]) -> bool:
    """Not enough to tell the format: "I" and "e-mail" look like labels, and may stand at one place in some lines."""
    return _layout(lines) is not None


def _read(lines: Sequence[str], name: str) -> Iterator[_Sentence]:
    """The labels are the last column that holds any. The tokens are the first, or the second after line numbers."""
    layout = _layout(lines)
    if layout is None:
        raise InputError("no column holds BIO labels; each line needs a token and its label, as in `Paris B-LOC`", name)
    for is_sentence, group in groupby(_rows(lines, layout.delimiter), lambda row: bool(row[1])):
        tokens, labels = [], []
        for number, cells in group if is_sentence else ():
            if len(cells) + layout.label > layout.token and _LABEL.fullmatch(cells[layout.label]):
                tokens.append(cells[layout.token])
                labels.append(cells[layout.label])
            elif number > 1 or not any(map(_TITLE.fullmatch, cells)):
                raise InputError("the line needs a token and a label such as O, B-LOC or I-LOC", name, number)
        if tokens:
            yield _Sentence(tokens, *_spans(labels))


def _spans(labels: Iterable[str]) -> tuple[list[range], list[str]]:
    spans: list[range] = []
    names: list[str] = []
    is_open = False
    for position, label in enumerate(labels):
        role, name = label[0].upper(), label[2:]
        if role in "IEL" and is_open and name == names[-1]:
            spans[-1] = range(spans[-1].start, position + 1)
        elif role != "O":
            spans.append(range(position, position + 1))
            names.append(name)
        is_open = role in "BI"
    return spans, names


def _rows(lines: Iterable[str], delimiter: str | None) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and filled cells. Comments are left out, and a document's start is a blank line."""
    for number, line in enumerate(lines, 1):
        if delimiter is None:
            parts = line.split("\t" if "\t" in line.strip(" \t") else " ")
        else:
            parts = next(csv.reader([line[: csv.field_size_limit()].replace("\r", " ")], delimiter=delimiter))
        cells = [cell for part in parts if (cell := part.strip(" \t"))]
        # `# O` is a token and its label.
        if not line.startswith("#") or (" = " not in line and _LABEL.fullmatch(cells[-1])):
            yield number, [] if cells[:1] == [_DOCUMENT] else cells


def _layout(lines: Sequence[str]) -> _Layout | None:
    """The first way to split the lines that gives most of them a label in the same column."""
    for delimiter in (None, ",", ";", "\t"):
        sample = [cells for _, cells in _rows(lines[:_SAMPLE_LINES], delimiter) if cells]
        for column in range(-1, -min(max(map(len, sample), default=0), _MOST_COLUMNS), -1):
            labelled = [cells for cells in sample if len(cells) > -column and _LABEL.fullmatch(cells[column])]
            if 2 * len(labelled) > len(sample):
                is_numbered = all(cells[0].isdigit() and len(cells) + column > 1 for cells in labelled)
                return _Layout(delimiter, int(is_numbered), column)
    return None
