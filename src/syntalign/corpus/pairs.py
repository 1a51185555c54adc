"""Both sides of a corpus in one file: a pair on each line, divided by `|||` or by a tab."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from syntalign.corpus.plain import TextBuilder
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError
from syntalign.runtime.progress import log

# Returns a line's two sides, or raises ValueError with the reason why it has none.
_Divide = Callable[[bytes], list[bytes]]

_SAMPLE_LINES = 1000
_BARS = re.compile(rb"(?<![^ \t])\|\|\|(?![^ \t])")
_EDGES = (b" ", b"\t", b"")
_QUOTED = re.compile(rb'"(?:[^"]|"")*+"')
_COLUMN_NAME = re.compile(
    rb"\s*(?:(?:source|target|src|tgt|trg|original|translation|english|sentence|text|lang)[ _]?\w{0,8}"
    rb"|en(?:g|[-_]\w\w)?)\s*",
    re.IGNORECASE,
)


def read_pairs(blocks: Iterable[bytes], name: str, keep_text: bool = False) -> Bitext:
    source, target = TextBuilder(keep_text), TextBuilder(keep_text)
    for sides in split_sides(blocks, name, keep_text):
        cells = [*chain.from_iterable(sides), b"", b""]
        source.add(b"\n".join(cells[0::2]))
        target.add(b"\n".join(cells[1::2]))
    return Bitext(source.text(), target.text())


def split_sides(blocks: Iterable[bytes], name: str, keep_text: bool) -> Iterator[list[list[bytes]]]:
    """The two sides of each block's lines. The first lines decide on the separator; a blank line is an empty pair."""
    divide = None
    lines_before = 0
    for block in blocks:
        lines = block.split(b"\n")[:-1]
        divide = divide or _choose_separator(lines, name)
        sides: list[list[bytes]] = []
        try:
            for line in lines:
                sides.append((divide or _divide_at_tab)(line))
        except ValueError as error:
            number = lines_before + len(sides) + 1
            hint = "; if it is a title, remove it" if number == 1 else ""
            raise InputError(f"{error}{hint}", name, number) from None
        if lines_before == 0:
            _notice_header(sides, name)
        if keep_text and divide is _divide_at_bars:  # The spaces around the bars belong to neither sentence.
            sides = [[left.rstrip(b" \t"), right.lstrip(b" \t")] for left, right in sides]
        yield sides
        lines_before += len(lines)


def _choose_separator(lines: list[bytes], name: str) -> _Divide | None:
    """None when the lines are all blank."""
    sample = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    if not sample:
        return None
    with_bars = sum(b"|||" in line for line in sample)
    with_tabs = sum(b"\t" in line for line in sample)
    # One of the two may be stray, or both may be on nearly every line: tabs around the bars, or at the line's end.
    if 2 * with_bars > with_tabs:
        return _divide_at_bars
    if not with_tabs:
        raise InputError(_why_one_side(sample), name)
    if _is_quoted(sample):
        log.warning(f"{name}: the cells are quoted as spreadsheets do it; reading them without those quotes")
        return _divide_and_unquote
    return _divide_at_tab


def _why_one_side(sample: list[bytes]) -> str:
    if sample[0].lstrip().startswith((b"{", b'["')):
        return "this looks like JSON; give plain text, as two files or as one with ||| or a tab in each line"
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
    if b"".join(sides[2:]).strip():
        raise ValueError(
            f"the line has {len(sides)} tab-separated columns and needs two; pick them with `cut -f1,2`, "
            "or with --languages by their titles in a header"
        )
    return sides[:2]


def _divide_and_unquote(line: bytes) -> list[bytes]:
    return [cell[1:-1].replace(b'""', b'"') if _QUOTED.fullmatch(cell) else cell for cell in _divide_at_tab(line)]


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
        log.warning(f"{name}, line {line}: this looks like a header; it counts as a pair, unless --languages names it")
