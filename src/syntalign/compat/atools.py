"""What atools does. Each line is answered as soon as it arrives, since scripts talk to atools through pipes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, cast

from syntalign.data.alignments import Alignments, Link
from syntalign.data.link_sets import normalized, shared_link_mask
from syntalign.errors import InputError
from syntalign.formats.fast_align import BYTES, blocks_of
from syntalign.formats.pharaoh import read_parts, write_links
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.search.symmetrize import HEURISTICS, symmetrize
from syntalign.text.lines import display_name, open_input

ONE_FILE_COMMANDS = ("convert", "display", "invert")
TWO_FILE_COMMANDS = ("fmeasure", *HEURISTICS)

_READ_BYTES = 1 << 20
_LARGEST_GRID_SIDE = 4096


def run(command: str, inputs: list[str], output: PathName | None) -> None:
    """Run a command on as many inputs as it takes. Two that are both `-` take turns, a line each."""
    with guard_outputs(inputs=inputs, files=[output]), open_output(output) as stream, ExitStack() as opened:
        readers = [_LineReader(path, opened) for path in (["-"] if inputs == ["-", "-"] else inputs)]
        batches = _batches(readers, len(inputs))
        if command == "fmeasure":
            print(_f_measure(batches))
            return
        for batch in batches:
            if command == "display":
                _display(batch[0], stream)
            elif command in ONE_FILE_COMMANDS:
                write_links(normalized(batch[0].inverted()) if command == "invert" else batch[0], stream)
            else:
                write_links(symmetrize(batch[0], batch[1], command), stream)
            stream.flush()


class _LineReader:
    """An input that gives the lines that have arrived, and waits for no more than it is asked for."""

    def __init__(self, path: str, opened: ExitStack) -> None:
        self.name = display_name(path)
        self.waiting: list[bytes] = []
        self.taken = 0
        # Looking for compression would wait for the first bytes of a pipe, whose writer may wait for the other pipe.
        if path == "-":
            stream: IO[bytes] = sys.stdin.buffer
        elif os.access(path, os.R_OK) and Path(path).is_fifo():
            stream = opened.enter_context(Path(path).open("rb"))  # noqa: SIM115
        else:
            stream = opened.enter_context(open_input(path))
        self._blocks = blocks_of(iter(partial(cast(io.BufferedIOBase, stream).read1, _READ_BYTES), b""), self.name)

    def wait_for(self, count: int) -> None:
        while len(self.waiting) < count and (block := next(self._blocks, None)):
            self.waiting += block.decode().encode(BYTES).split(b"\n")[:-1]

    def take(self, count: int) -> Alignments:
        block = b"\n".join([*self.waiting[:count], b""])
        (part,) = read_parts([block], self.name, first_line=self.taken + 1)
        del self.waiting[:count]
        self.taken += count
        return normalized(part.links)


def _batches(inputs: list[_LineReader], operands: int) -> Iterator[list[Alignments]]:
    """The links of as many pairs as every input has ready."""
    lines_a_pair = operands // len(inputs)
    while True:
        for lines in inputs:
            lines.wait_for(lines_a_pair)
        pairs = min(len(lines.waiting) for lines in inputs) // lines_a_pair
        if pairs == 0:
            break
        batch = [lines.take(pairs * lines_a_pair) for lines in inputs]
        yield batch if lines_a_pair == 1 else [batch[0][0::2], batch[0][1::2]]
    if any(lines.waiting for lines in inputs):
        shorter = min(inputs, key=lambda lines: len(lines.waiting))
        raise InputError(
            f"mismatched number of lines: {shorter.name} ends after {shorter.taken + len(shorter.waiting):,}, "
            "and each line needs its partner"
        )


def _f_measure(batches: Iterator[list[Alignments]]) -> str:
    found = wanted = right = 0
    for hypothesis, reference in batches:
        found += len(hypothesis.links)
        wanted += len(reference.links)
        right += int(shared_link_mask(hypothesis, reference).sum())
    if not (found and wanted):
        raise InputError("the F-measure needs at least one link in each file")
    return f"P: {right / found:g}\nR: {right / wanted:g}\nF: {2 * right / (found + wanted):g}"


def _display(alignments: Alignments, stream: IO[bytes]) -> None:
    """Each pair's grid goes to standard output, and then its links to the stream."""
    for pair, links in enumerate(alignments):
        sys.stdout.buffer.write(_grid(links).encode())
        write_links(alignments[pair : pair + 1], stream)
    sys.stdout.buffer.flush()


def _grid(links: list[Link]) -> str:
    rows, columns = (1 + max((link[side] for link in links), default=0) for side in (0, 1))
    if max(rows, columns) > _LARGEST_GRID_SIDE:
        raise InputError(
            f"a grid of {rows:,} by {columns:,} is too large to display; the limit is {_LARGEST_GRID_SIDE:,}"
        )
    cells = [["."] * columns for _ in range(rows)]
    for i, j in links:
        cells[i][j] = "*"
    ruler = " " + "".join(str(j % 10) for j in range(columns))
    return "\n".join([ruler, *(f"{i % 10}{''.join(row)}{i % 10}" for i, row in enumerate(cells)), ruler, "", ""])
