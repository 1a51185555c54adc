"""fast_align's corpus, its table of translation probabilities, and its log.

fast_align treats text as bytes. So that any encoding passes through unchanged here too, files are read and written as
Latin-1, which has one character for each byte.
"""

import codecs
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from syntalign.corpus.files import is_pipe
from syntalign.corpus.plain import TextBuilder
from syntalign.data.bitext import Bitext
from syntalign.data.origins import Origins
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.lines import blocks_in, display_name, read_lines, read_pieces

BYTES = "latin-1"
NULL_WORD = "<eps>"

_MARK = codecs.BOM_UTF8.decode(BYTES).encode()
_SEPARATOR = re.compile(rb"\t?(?<![^ \t])\|\|\|(?![^ \t])|\t")
_ROWS_AT_A_TIME = 1 << 16


class ProbabilityTable(NamedTuple):
    """Row k says that log t(generated[k] | given[k]) is `log_probabilities[k]`. NULL is the given word NULL_WORD."""

    given_words: Vocabulary
    generated_words: Vocabulary
    given: np.ndarray
    generated: np.ndarray
    log_probabilities: np.ndarray


def read_corpus(path: PathName) -> Bitext:
    """A line's first free-standing `|||` or tab divides it. A line with neither has an empty target."""
    name, bitext = display_name(path), divide_lines(blocks_on_arrival(path))
    lengths = bitext.source.tokens.lengths
    if not len(bitext.target.tokens.values) and lengths.any():
        first = int(np.flatnonzero(lengths)[0])
        if any("|||" in word and word != "|||" for word in bitext.source.sentence(first)):
            raise InputError("the ||| separator is glued to a word; put a space on each side of it", name, first + 1)
        raise InputError("no line has a target; write each pair as SOURCE ||| TARGET", name, first + 1)
    if "|||" in bitext.target.vocabulary:
        log.warning(f"{name}: some lines have a second |||, which counts as a target word, as in fast_align")
    return Bitext(bitext.source, bitext.target, origins=Origins.counted(name, len(bitext)))


def divide_lines(blocks: Iterable[bytes]) -> Bitext:
    source, target = TextBuilder(), TextBuilder()
    for block in blocks:
        sides = [_divide(line) for line in block.split(b"\n")[:-1]]
        cells = [*chain.from_iterable(sides), b"", b""]
        source.add(b"\n".join(cells[0::2]))
        target.add(b"\n".join(cells[1::2]))
    return Bitext(source.text(), target.text())


def blocks_on_arrival(path: PathName) -> Iterator[bytes]:
    """Blocks for `divide_lines`. A pipe's lines are yielded at once, since its writer may be waiting for answers."""
    return blocks_of(read_pieces(path, eager=is_pipe(path)), display_name(path))


def blocks_of(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Blocks of whole lines, with a character for each of the file's bytes."""
    return (block.removeprefix(_MARK).replace(b"\n" + _MARK, b"\n") for block in blocks_in(pieces, BYTES, name))


def write_table(table: ProbabilityTable, stream: IO[bytes]) -> None:
    given_words, generated_words = table.given_words.words, table.generated_words.words
    for start in range(0, len(table.given), _ROWS_AT_A_TIME):
        columns = (table.given, table.generated, table.log_probabilities)
        rows = zip(*(column[start : start + _ROWS_AT_A_TIME].tolist() for column in columns), strict=True)
        stream.write("".join([f"{given_words[e]}\t{generated_words[f]}\t{p:g}\n" for e, f, p in rows]).encode(BYTES))


def read_table(path: PathName) -> ProbabilityTable:
    name, lines_before = display_name(path), 0
    given, generated, numbers = TextBuilder(), TextBuilder(), []
    for block in blocks_on_arrival(path):
        fields = _fields(block)
        try:
            numbers.append(_log_probabilities(fields))
        except ValueError:
            line = next(number for number, line in enumerate(block.split(b"\n"), 1) if not _is_row(line))
            remedy = "a row needs two words and a log-probability of 0 or less; give the table that -p wrote"
            raise InputError(remedy, name, lines_before + line) from None
        given.add(b" ".join(fields[0::3]) + b"\n")
        generated.add(b" ".join(fields[1::3]) + b"\n")
        lines_before += block.count(b"\n")
    left, right = given.text(), generated.text()
    if not len(left.tokens.values):
        raise InputError("the table is empty; give the one that -p wrote", name)
    return ProbabilityTable(
        left.vocabulary, right.vocabulary, left.tokens.values, right.tokens.values, np.concatenate(numbers)
    )


def read_log(path: PathName) -> tuple[float, float]:
    """The tension and the ratio of lengths that training ended with: the last fields of the last lines to name them."""
    lines, values = list(read_lines(path, BYTES)), []
    for label in ("final tension", "expected target length"):
        try:
            values.append(float([line for line in lines if label in line][-1].split()[-1]))
        except (IndexError, ValueError):
            values.append(math.nan)
        if not 0 <= values[-1] < math.inf:
            remedy = "give what `fast_align -d -o -v -p TABLE` wrote to standard error, with 3 or more iterations"
            raise InputError(f"found no {label}; {remedy}", display_name(path))
    return values[0], values[1]


def _divide(line: bytes) -> list[bytes]:
    source, separator, target = line.partition(b" ||| ")
    if separator and b"\t" not in source and b"|||" not in source:
        return [source, target]
    return [*_SEPARATOR.split(line, 1), b""][:2]


def _fields(block: bytes) -> list[bytes]:
    return list(filter(None, block.replace(b"\n", b" ").replace(b"\t", b" ").split(b" ")))


def _log_probabilities(fields: list[bytes]) -> np.ndarray:
    numbers = np.array(list(map(float, fields[2::3])))
    if len(fields) % 3 or not (numbers <= 1e-5).all():
        raise ValueError
    return numbers


def _is_row(line: bytes) -> bool:
    try:
        _log_probabilities(_fields(line))
    except ValueError:
        return False
    return True
