"""BIO labels in columns: a token a line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from syntalign.errors import InputError

# IOB1 and IOB2, BIOES and BILOU.
_LABEL = re.compile(r"[OoBIESLU]|(?i:[BIESLU])[-_]\S.*")
_DOCUMENT = "-DOCSTART-"
_SAMPLE_LINES = 100


class Labelled(NamedTuple):
    tokens: list[str]
    spans: list[range]
    names: list[str]  # One for each span; empty where the labels are plain B and I.


def is_bio(lines: Sequence[str]) -> bool:
    return _label_column(_sample(lines)) is not None


def read_bio(lines: Sequence[str], name: str) -> Iterator[Labelled]:
    """The labels are the last column that holds any. The tokens are the first, or the second after line numbers."""
    sample = _sample(lines)
    column = _label_column(sample)
    if column is None:
        raise InputError("no column holds BIO labels; each line needs a token and its label, as in `Paris B-LOC`", name)
    is_numbered = all(cells[0].isdigit() and len(cells) + column > 1 for cells in sample)
    rows = ((number, _cells(line)) for number, line in enumerate(lines, 1) if not _is_comment(line))
    for is_sentence, group in groupby(rows, lambda row: bool(row[1]) and row[1][0] != _DOCUMENT):
        if not is_sentence:
            continue
        sentence = list(group)
        for number, cells in sentence:
            if len(cells) + column <= is_numbered or not _LABEL.fullmatch(cells[column]):
                raise InputError("the line needs a token and a label such as O, B-LOC or I-LOC", name, number)
        yield Labelled([cells[is_numbered] for _, cells in sentence], *_spans(cells[column] for _, cells in sentence))


def write_bio(sentence: Labelled) -> str:
    """A line for each token, in which every span starts with B."""
    labels = ["O"] * len(sentence.tokens)
    for span, name in zip(sentence.spans, sentence.names, strict=True):
        for position in span:
            labels[position] = "-".join(filter(None, ["B" if position == span.start else "I", name]))
    return "".join(f"{token}\t{label}\n" for token, label in zip(sentence.tokens, labels, strict=True))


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


def _cells(line: str) -> list[str]:
    """A token may hold a space only where tabs divide the columns."""
    line = line.strip(" \t")
    return [cell for part in line.split("\t" if "\t" in line else " ") if (cell := part.strip(" "))]


def _is_comment(line: str) -> bool:
    """`# O` is a token and its label."""
    if not line.startswith("#"):
        return False
    return " = " in line or not any(map(_LABEL.fullmatch, _cells(line)[-1:]))


def _sample(lines: Sequence[str]) -> list[list[str]]:
    rows = (_cells(line) for line in lines[: 10 * _SAMPLE_LINES] if not _is_comment(line))
    return [cells for cells in rows if cells and cells[0] != _DOCUMENT][:_SAMPLE_LINES]


def _label_column(sample: list[list[str]]) -> int | None:
    """Counted from the end, as a negative index."""
    for column in range(-1, -max(map(len, sample), default=0), -1):
        if 2 * sum(len(cells) > -column and bool(_LABEL.fullmatch(cells[column])) for cells in sample) > len(sample):
            return column
    return None
