"""Both sides of a corpus in one file: a pair on each line, divided by `|||` or by a tab."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from operator import methodcaller
from typing import IO

from syntalign.corpus.dividing import divide_lines
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.plain import read_side_by_side
from syntalign.corpus.units import NOTE_START, KeepFlags, note_cell
from syntalign.data.origins import Origins
from syntalign.errors import InputError
from syntalign.runtime.progress import log
from syntalign.text.columns import ColumnPair, layout_without_header, likely_columns
from syntalign.text.lines import lines_as_written

# Returns a line's two sides, or raises ValueError with the reason why it has none.
_Divide = Callable[[bytes], list[bytes]]

# The two sides of one pair or of several, each with its last line end.
Records = tuple[bytes, bytes]

_LEAST_BYTES, _MOST_BYTES = 1 << 16, 8 << 20
_SAMPLE_LINES = 1000
_BARS = re.compile(rb"(?<![^ \t])\|\|\|(?![^ \t])")
_NOTE = re.compile(rf"\t{NOTE_START}[^\t]*$")
_EDGES = (b" ", b"\t", b"")
_QUOTED = re.compile(rb'"(?:[^"]|"")*+"')
_COLUMN_NAME = re.compile(
    rb"\s*(?:(?:source|target|src|tgt|trg|original|translation|english|sentence|text|lang)[ _]?\w{0,8}"
    rb"|en(?:g|[-_]\w\w)?)\s*",
    re.IGNORECASE,
)


class _SurplusColumnsError(ValueError):
    pass


def read(file: CorpusFile) -> Iterator[Batch]:
    request, first = file.request, 1
    blocks = _split_sides(file)
    parts: Iterable[Iterable[Records]] = [blocks]
    if request.size:
        records = (pair for left, right in blocks for pair in zip(BytesIO(left), BytesIO(right), strict=True))
        parts = ([batch] for batch in in_batches(records, request.size))
    for part in parts:
        source, target = read_side_by_side(part, 2, request.keep_text, 1 if request.size else request.threads)
        yield Batch.of_file(file.name, source, target, Origins.counted(file.name, len(source), first), is_raw=False)
        first += len(source)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    for line in lines_as_written(file.path, file.encoding):
        # Blank lines past the end of the other file are left out, so that the two copies have equal lengths.
        if line.strip() or not verdicts.are_used_up:
            is_kept = verdicts.next()
            if verdicts.is_marking and line.strip():
                line = _with_note(line, verdicts.note)
            (kept if is_kept else rejected).write(line.encode())


def _with_note(line: str, note: str) -> str:
    """A line that tabs divide, with the note in a last cell."""
    bare = line.rstrip("\r\n")
    return _NOTE.sub("", bare) + "\t" + note_cell(note.replace('"', "'"), has_title=False) + line[len(bare) :]


def in_batches(records: Iterator[Records], size: int) -> Iterator[Records]:
    """Join `size` pairs at a time, or fewer if they are very long."""
    batch: list[Records] = []
    length = 0
    for record in chain(records, [None]):
        if record is not None:
            batch.append(record)
            length += len(record[0]) + len(record[1])
        if batch and (record is None or len(batch) == size or length > _MOST_BYTES):
            yield b"".join(first for first, _ in batch), b"".join(second for _, second in batch)
            batch, length = [], 0


def _as_lines(sides: list[list[bytes]]) -> Records:
    cells = [*chain.from_iterable(sides), b"", b""]
    return b"\n".join(cells[0::2]), b"\n".join(cells[1::2])


def _split_sides(file: CorpusFile) -> Iterator[Records]:
    """The two sides of each block's lines. The first lines decide on the separator; a blank line is an empty pair."""
    name, keep_text = file.name, file.request.keep_text
    divide = None
    lines_before = 0
    for block in file.blocks():
        # A short file, or a stream's single pair, is not worth compiling for.
        if divide in _SEPARATORS and len(block) > _LEAST_BYTES and (found := divide_lines(block, _SEPARATORS[divide])):
            yield found[0], found[1]
            lines_before += found[2]
            continue
        lines = block.split(b"\n")[:-1]
        divide = divide or _choose_separator(lines, file.request.columns, name)
        sides: list[list[bytes]] = []
        try:
            for line in lines:
                sides.append((divide or _divide_at_tab)(line))
        except ValueError as error:
            number = lines_before + len(sides) + 1
            hint = "; if it is a title, remove it" if number == 1 else ""
            if isinstance(error, _SurplusColumnsError):
                hint = f"; {likely_columns([line.decode().split(chr(9)) for line in lines[:_SAMPLE_LINES]])}"
            raise InputError(f"{error}{hint}", name, number) from None
        if lines_before == 0:
            _notice_header(sides, name)
        if keep_text and divide is _divide_at_bars:  # The spaces around the bars belong to neither sentence.
            sides = [[left.rstrip(b" \t"), right.lstrip(b" \t")] for left, right in sides]
        yield _as_lines(sides)
        lines_before += len(lines)


def _choose_separator(lines: list[bytes], columns: ColumnPair | None, name: str) -> _Divide | None:
    """None when the lines are all blank."""
    sample = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    if not sample:
        return None
    with_bars = sum(b"|||" in line for line in sample)
    with_tabs = sum(b"\t" in line for line in sample)
    # One of the two may be stray, or both may be on nearly every line: tabs around the bars, or at the line's end.
    divide = _divide_at_bars if 2 * with_bars > with_tabs else _divide_at_tab
    if not (with_bars or with_tabs):
        raise InputError(_why_one_side(sample), name)
    if columns:
        split = _BARS.split if divide is _divide_at_bars else methodcaller("split", b"\t")
        rows = [(0, [cell.decode() for cell in split(line)]) for line in sample]
        divide = partial(_pick_columns, split, *layout_without_header(rows, columns, name)[:2])
    if 2 * with_bars > with_tabs:
        return divide
    if _is_quoted(sample):
        log.warning(f"{name}: the cells are quoted as spreadsheets do it; reading them without those quotes")
        return partial(_unquoted, divide)
    return divide


def _why_one_side(sample: list[bytes]) -> str:
    if sample[0].lstrip().startswith((b"{", b'["', b"[{")) or sample[0].strip() == b"[":
        return "this looks like JSON; give an array with an object for each pair, or an object on each line"
    return (
        "no ||| or tab divides the lines into two sides. If this is one language, give its translation as a second "
        "file; if commas or semicolons divide the sides, add a header that names their languages, as in en,de"
    )


def _divide_at_bars(line: bytes) -> list[bytes]:
    sides = line.split(b"|||")
    if len(sides) == 2 and sides[0][-1:] in _EDGES and sides[1][:1] in _EDGES:
        return sides
    sides = _BARS.split(line)
    if len(sides) == 2:
        return sides
    if len(sides) > 2:
        raise ValueError(
            f"the line has {len(sides) - 1} ||| separators and needs one; keep only the two sentences, "
            "or give two files, in which ||| is an ordinary token"
        )
    if b"|||" in line:
        raise ValueError("the ||| separator is glued to a word; put a space on each side of it")
    if line.strip():
        raise ValueError("the line has no ||| between source and target, as other lines do")
    return [b"", b""]


def _divide_at_tab(line: bytes) -> list[bytes]:
    sides = line.split(b"\t")
    if len(sides) == 2:
        return sides
    if not line.strip():
        return [b"", b""]
    if len(sides) == 1:
        raise ValueError("the line has no tab between source and target, as other lines do")
    if b"".join(sides[2:]).strip() and not b"".join(sides[2:]).startswith(NOTE_START.encode()):
        raise _SurplusColumnsError(f"the line has {len(sides)} tab-separated columns and needs two")
    return sides[:2]


_SEPARATORS: dict[_Divide | None, bytes] = {_divide_at_bars: b"|||", _divide_at_tab: b"\t"}


def _pick_columns(split: _Divide, source: int, target: int, line: bytes) -> list[bytes]:
    """Spreadsheets and scripts leave out empty cells at a row's end."""
    cells = split(line) + [b""] * (max(source, target) + 1)
    return [cells[source], cells[target]]


def _unquoted(divide: _Divide, line: bytes) -> list[bytes]:
    return [cell[1:-1].replace(b'""', b'"') if _QUOTED.fullmatch(cell) else cell for cell in divide(line)]


def _is_quoted(sample: list[bytes]) -> bool:
    """Quotes are text, unless all of them follow CSV's rules and they are doubled or around every cell."""
    cells = [cell for line in sample for cell in line.split(b"\t") if cell]
    quoted = [cell for cell in cells if b'"' in cell]
    if not all(map(_QUOTED.fullmatch, quoted)):
        return False
    return any(b'""' in cell[1:-1] for cell in quoted) or (len(sample) > 1 and len(quoted) == len(cells))


def _notice_header(pairs: list[list[bytes]], name: str) -> None:
    """A header is the first line that has two sides; a title above it has only one."""
    line, sides = next(((line, sides) for line, sides in enumerate(pairs, 1) if all(map(bytes.strip, sides))), (0, []))
    if any(map(_COLUMN_NAME.fullmatch, sides)) and all(len(side.split()) <= 2 for side in sides):
        log.warning(f"{name}, line {line}: this looks like a header; it counts as a pair, unless --columns names it")
