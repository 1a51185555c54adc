"""A corpus that may have no end, read in batches of pairs. Each batch has a vocabulary of its own."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from syntalign.corpus.conllu import read_conllu, sentences_in
from syntalign.corpus.files import CONLLU, PeekedFile
from syntalign.corpus.pairs import split_sides
from syntalign.corpus.plain import read_plain
from syntalign.data.bitext import Bitext, Text
from syntalign.errors import InputError
from syntalign.runtime.progress import log

# A pair's two sentences as they stand in their files, each with its last line end.
Records = tuple[bytes, bytes]

_MOST_BYTES = 8 << 20


def batches_of_two(source: PeekedFile, target: PeekedFile, size: int, keep_text: bool) -> Iterator[Bitext]:
    """The two are read in step, so one program can feed both."""
    sides, lines = (source, target), [1, 1]

    def text(side: int, content: bytes) -> Text:
        first_line, lines[side] = lines[side], lines[side] + content.count(b"\n")
        if sides[side].format == CONLLU:
            return read_conllu([content], sides[side].name, keep_text, first_line)
        return read_plain([content], keep_text)

    for first, second in _joined(_in_step(source, target), size):
        yield Bitext(text(0, first), text(1, second))


def batches_of_one(blocks: Iterable[bytes], name: str, size: int, keep_text: bool) -> Iterator[Bitext]:
    """For lines that hold both sides."""
    records = (
        (left + b"\n", right + b"\n") for left, right in chain.from_iterable(split_sides(blocks, name, keep_text))
    )
    for first, second in _joined(records, size):
        yield Bitext(read_plain([first], keep_text), read_plain([second], keep_text))


def _in_step(source: PeekedFile, target: PeekedFile) -> Iterator[Records]:
    """Only blank lines at the end of a side may be left over."""
    count, extra = 0, ""
    for first, second in zip_longest(_records(source), _records(target)):
        if first is not None and second is not None:
            count += 1
            yield first, second
            continue
        shorter, longer = (source, target) if first is None else (target, source)
        if not count or (first or second or b"").strip():
            raise InputError(
                f"{shorter.name} ends after {count:,} sentences and {longer.name} goes on; "
                "each sentence needs exactly one translation, in the same place"
            )
        extra = f"{longer.name}: ignoring the blank lines after line {count:,}, where {shorter.name} ends"
    if extra:
        log.warning(extra)


def _records(side: PeekedFile) -> Iterator[bytes]:
    lines = (line + b"\n" for block in side.blocks for line in block.split(b"\n")[:-1])
    return sentences_in(lines, side.name) if side.format == CONLLU else lines


def _joined(records: Iterator[Records], size: int) -> Iterator[Records]:
    """Batches of `size` pairs, or fewer if they are very long."""
    batch: list[Records] = []
    length = 0
    for record in chain(records, [None]):
        if record is not None:
            batch.append(record)
            length += len(record[0]) + len(record[1])
        if batch and (record is None or len(batch) == size or length > _MOST_BYTES):
            yield b"".join(first for first, _ in batch), b"".join(second for _, second in batch)
            batch, length = [], 0
