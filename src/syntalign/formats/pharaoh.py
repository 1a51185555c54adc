"""Pharaoh links: a line for each pair, `i-j` for each link.

A possible link is `i?j`, `ipj` or `i-j-P`, and `i-j-S` is sure. The links may share their line with the sentences and
a score, between tabs or `|||`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LARGEST_POSITION, LinkFile, OnFault, raise_fault
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk, map_in_order
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.mapped import ArrayBuilder
from syntalign.runtime.progress import log

POSSIBLE_MARKS = {"?": "{}?{}", "p": "{}p{}", "-P": "{}-{}-P"}

_LINKS_AT_A_TIME = 1 << 18
_LONGEST_LINK = len(f"{2**31}-{2**31} ")
_TAB, _NEWLINE, _RETURN, _SPACE, _DASH, _ZERO, _NINE, _QUESTION, _LETTER_P, _LETTER_S = b"\t\n\r -09?ps"
_LOWER_CASE = 0x20  # The bit that makes an ASCII letter small.
_SCORE = re.compile(rb"\s*[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|nan)\s*", re.IGNORECASE)
_NOT_IN_LINKS = re.compile(rb"[^-\d\s?pPsS]")
_ROW_WITHOUT_A_PAIR = re.compile(rb"^(?:[^\t\n]*\t\t)?[ \t]*\n", re.MULTILINE)
_COLUMN_TITLE = re.compile(rb"\s*(?:gold|links?|alignments?)\s*", re.IGNORECASE)


def write_links(alignments: Alignments, stream: IO[bytes], *, base: int = 0) -> None:
    write_link_batches([alignments], stream, base=base)


def write_link_batches(batches: Iterable[Alignments], stream: IO[bytes], *, base: int = 0, threads: int = 1) -> None:
    def printed(part: tuple[Alignments, Chunk]) -> np.ndarray:
        alignments, chunk = part
        offsets = alignments.offsets[chunk.start : chunk.stop + 1]
        text = np.empty((offsets[-1] - offsets[0]) * _LONGEST_LINK + chunk.size, np.uint8)
        return text[: _print_links(alignments.links, offsets, base, text)]

    parts = ((batch, chunk) for batch in batches for chunk in batch.chunks(_LINKS_AT_A_TIME))
    for text in map_in_order(printed, parts, threads):
        stream.write(text.data)


def write_marked_links(file: LinkFile, stream: IO[bytes], *, base: int = 0, mark: str = "?") -> None:
    """Write sure and possible links; `mark` is one of POSSIBLE_MARKS."""
    if file.sure.all():
        write_links(file.links, stream, base=base)
        return
    layouts, offsets = (POSSIBLE_MARKS[mark], "{}-{}"), file.links.offsets
    for pair, links in enumerate(file.links):
        sure = file.sure[offsets[pair] : offsets[pair + 1]].tolist()
        written = (layouts[is_sure].format(i + base, j + base) for (i, j), is_sure in zip(links, sure, strict=True))
        stream.write(f"{' '.join(written)}\n".encode())


def read_pharaoh(blocks: Iterable[bytes], name: str, base: int = 0, on_fault: OnFault = raise_fault) -> LinkFile:
    """Read blocks of whole lines. A bad line goes to `on_fault`, and keeps the links before its fault."""
    rest = iter(blocks)
    first, has_titles = _without_titles(next(rest, b""))
    blocks = filter(None, chain([first], rest))
    sure = ArrayBuilder(bool)

    def parts() -> Iterator[Alignments]:
        for part in map(LinkFile.normalized, read_parts(blocks, name, base, on_fault, first_line=1 + has_titles)):
            sure.add(part.sure)
            yield part.links

    links = Alignments.concatenate(parts())
    return LinkFile(name, links, sure.array(), base=base, lines=links.pair_numbers() + 2 if has_titles else None)


def read_parts(
    blocks: Iterable[bytes], name: str, base: int = 0, on_fault: OnFault = raise_fault, first_line: int = 1
) -> Iterator[LinkFile]:
    """The links of each block as soon as it arrives, in the file's order."""
    separator, noticed = None, False
    for block in blocks:
        block = block if block.endswith(b"\n") else block + b"\n"
        separator = separator or _field_separator(block)
        if separator == b"\t" and not noticed and (bare := _ROW_WITHOUT_A_PAIR.search(block)):
            noticed, number = True, first_line + block.count(b"\n", 0, bare.start())
            log.warning(f"{name}, line {number} counts as a pair without links; if it is a title or a gap, remove it.")
        if separator:
            block = b"\n".join([_links_field(line, separator) for line in block.split(b"\n")])
        parsed = _parsed(block, base)
        for line in np.flatnonzero(parsed.faults >= 0).tolist():
            on_fault(InputError(_explain(block, parsed.faults[line], base), name, first_line + line))
        count = parsed.offsets[-1]
        yield LinkFile(name, Alignments(parsed.links[:count], parsed.offsets), parsed.sure[:count], base=base)
        first_line += len(parsed.faults)


def sentences_beside_links(blocks: list[bytes]) -> Bitext | None:
    """The text of a file whose every line is `SOURCE TARGET LINKS ...`, or None."""
    separator = next(filter(None, map(_field_separator, blocks)), None)
    rows = [line.split(separator, 3) for block in blocks for line in block.split(b"\n")[:-1]] if separator else []
    if not rows or min(map(len, rows)) < 3:
        return None
    rows = rows[1:] if _COLUMN_TITLE.fullmatch(rows[0][2]) else rows
    return Bitext.from_tokens(*([[token.decode() for token in row[side].split()] for row in rows] for side in (0, 1)))


def _without_titles(block: bytes) -> tuple[bytes, bool]:
    """Drop a table's row of column titles, and say whether there was one."""
    line, _, rest = block.partition(b"\n")
    separator = _field_separator(line)
    return (rest, True) if separator and _COLUMN_TITLE.fullmatch(_links_field(line, separator)) else (block, False)


def _field_separator(block: bytes) -> bytes | None:
    """What stands between the links and a line's other fields. Among links alone, a tab is just a space."""
    in_table = b"\t" in block and _NOT_IN_LINKS.search(block) is not None
    if b"|||" in block and not (in_table and block.count(b"\t") > block.count(b"|||")):
        return b"|||"
    return b"\t" if in_table else None


def _links_field(line: bytes, separator: bytes) -> bytes:
    """A table's third column, or else the last field that is not a score."""
    fields = line.split(separator)
    if separator == b"\t" and len(fields) > 2:
        return fields[2].strip(b'"')
    return fields[-2] if len(fields) > 1 and _SCORE.fullmatch(fields[-1]) else fields[-1]


def _explain(block: bytes, position: int, base: int) -> str:
    word = block[position : position + 40].split()[0].decode(errors="replace")
    link = re.fullmatch(r"(\d+)[-?pP](\d+)(?:-[SPsp])?", word, re.ASCII)
    if link is None:
        return f"{word!r} is not a link; links look like 0-1, with spaces between them and a line for each pair"
    if min(map(int, link.groups())) < base:
        return f"the link {word} has a position 0, so this file counts from 0; read it with base 0"
    return f"the link {word} has a position above the limit of {LARGEST_POSITION:,}"


class _ParsedLinks(NamedTuple):
    links: np.ndarray
    sure: np.ndarray
    offsets: np.ndarray
    faults: np.ndarray  # For each line, the byte at which it stopped making sense, or -1.


def _parsed(block: bytes, base: int) -> _ParsedLinks:
    lines, most_links = block.count(b"\n"), len(block) // len("0-0 ")
    parsed = _ParsedLinks(
        np.empty((most_links, 2), np.int32),
        np.empty(most_links, bool),
        np.zeros(lines + 1, np.int64),
        np.full(lines, -1),
    )
    _parse_links(np.frombuffer(block, np.uint8), base, parsed)
    return parsed


@kernel
def _parse_links(text: np.ndarray, base: int, parsed: _ParsedLinks) -> None:
    """Read lines that each end in a newline, which also stops every look ahead."""
    position = count = parsed.offsets[0]
    for line in range(len(parsed.faults)):
        while text[position] != _NEWLINE:
            if _is_blank(text[position]) or parsed.faults[line] >= 0:
                position += 1
                continue
            source, target, sure, end = _parse_link(text, position)
            if min(source, target) < base or max(source, target) > LARGEST_POSITION or not _is_blank(text[end]):
                parsed.faults[line] = position
                continue
            parsed.links[count, 0], parsed.links[count, 1], parsed.sure[count] = source - base, target - base, sure
            position = end
            count += 1
        position += 1
        parsed.offsets[line + 1] = count


@inlined
def _parse_link(text: np.ndarray, position: int) -> tuple[int, int, bool, int]:
    """Both positions, negative if missing; whether the link is sure; and where it ends."""
    source, position = _parse_number(text, position)
    sure = text[position] == _DASH
    if not (sure or text[position] == _QUESTION or text[position] | _LOWER_CASE == _LETTER_P):
        return source, -1, sure, position
    target, position = _parse_number(text, position + 1)
    if sure and text[position] == _DASH:
        letter = text[position + 1] | _LOWER_CASE
        if letter in (_LETTER_S, _LETTER_P):
            return source, target, letter == _LETTER_S, position + 2
    return source, target, sure, position


@inlined
def _parse_number(text: np.ndarray, start: int) -> tuple[int, int]:
    value, position = 0, start
    while _ZERO <= text[position] <= _NINE:
        value = min(value * 10 + text[position] - _ZERO, LARGEST_POSITION + 1)
        position += 1
    return value if position > start else -1, position


@inlined
def _is_blank(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _NEWLINE) | (byte == _TAB) | (byte == _RETURN)


@kernel
def _print_links(links: np.ndarray, offsets: np.ndarray, base: int, text: np.ndarray) -> int:
    size = 0
    for pair in range(len(offsets) - 1):
        for link in range(offsets[pair], offsets[pair + 1]):
            for side in range(2):
                number = links[link, side] + base
                if number < 100:  # Whether a position has one digit or two cannot be predicted, so both are written.
                    text[size] = _ZERO + number // 10
                    size += number >= 10
                    text[size] = _ZERO + number % 10
                    size += 1
                else:
                    bound = 100
                    while number >= 10 * bound:
                        bound *= 10
                    while bound:
                        text[size] = _ZERO + number // bound % 10
                        size, bound = size + 1, bound // 10
                text[size] = _SPACE if side else _DASH
                size += 1
        if offsets[pair] == offsets[pair + 1]:
            size += 1
        text[size - 1] = _NEWLINE
    return size
