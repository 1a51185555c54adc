"""The format of the 2003 and 2005 shared tasks: `SENTENCE SOURCE TARGET [S|P] [CONFIDENCE]`, a link on each line.

Positions count from 1, and 0 is the NULL word. The sentences come as `<s snum=N> ... </s>`.
"""

import re
from array import array
from collections.abc import Iterable
from typing import IO

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Text
from syntalign.data.link_file import LARGEST_POSITION, LinkFile, OnFault, raise_fault
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.runtime.progress import log

LINK = re.compile(
    r"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})(?:\s+([SP]))?(?:\s+((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?))?\s*",
    re.IGNORECASE | re.ASCII,
)
# Every number between the first and the last is a pair, and takes memory.
MOST_UNLISTED_PAIRS = 10_000_000

_TAGGED = re.compile(r"<s snum=\"?(\d{1,18})\"? ?>(.*)</s>")
_USUAL_UNLINKED_START = 100


def read_naacl(lines: Iterable[str], name: str, base: int = 1, on_fault: OnFault = raise_fault) -> LinkFile:
    """Read links in any order, without those to NULL. The pairs run from the lowest number to the highest."""
    rows, confidences = array("q"), array("f")
    for number, line in enumerate(lines, 1):
        link = LINK.fullmatch(line)
        if link and max(int(link[2]), int(link[3])) <= LARGEST_POSITION:
            rows.extend((int(link[1]), int(link[2]) - base, int(link[3]) - base, link[4] not in ("P", "p"), number))
            confidences.append(float(link[5] or "nan"))
        elif link:
            on_fault(InputError(f"a position is above the limit of {LARGEST_POSITION:,}", name, number))
        elif line.strip() and not line.startswith("#"):
            expected = "expected a sentence number, two positions, and perhaps S or P and a confidence"
            on_fault(InputError(f"{expected}, not {line.strip()[:40]!r}", name, number))
    table = np.frombuffer(rows, np.int64).reshape(-1, 5)
    first, last = (int(table[:, 0].min()), int(table[:, 0].max())) if len(table) else (1, 0)
    if last - first > len(table) + MOST_UNLISTED_PAIRS:
        raise InputError(f"the sentence numbers run from {first} to {last}; number them one after another", name)
    real = np.flatnonzero((table[:, 1:3] >= 0).all(axis=1))
    real = real[np.argsort(table[real, 0], kind="stable")]
    table, scores = table[real], np.frombuffer(confidences, np.float32)[real]
    offsets = offsets_from(np.bincount(table[:, 0] - first, minlength=last - first + 1))
    links = Alignments(table[:, 1:3].astype(np.int32), offsets, scores if len(real) and (scores <= 1).all() else None)
    return LinkFile(name, links, table[:, 3] == 1, "naacl", base, table[:, 4], first).normalized()


def resolve_numbering(file: LinkFile, pairs: int | None = None) -> LinkFile:
    """Settle where numbered links begin and end, given the number of pairs if that is known.

    A sentence without links has no line. So a file that begins at 3 lacks links for two pairs, while one that begins
    at 1001 and has 37 sentences is just numbered that way.
    """
    if file.format != "naacl":
        return file
    first, last = file.first_number, file.first_number + len(file) - 1
    if first > 1 and pairs != len(file) and (pairs == last or first <= max(_USUAL_UNLINKED_START, len(file))):
        first = 1
    if first > 1:
        log.warning(f"{file.name}: taking sentence {first} as the first pair.")
    return extended(file, first, pairs or 0)


def extended(file: LinkFile, first_number: int, pairs: int) -> LinkFile:
    """Numbered links from that number on, for that many pairs or more."""
    listed = file.first_number + len(file) - first_number
    if listed < pairs:
        log.warning(f"{file.name} lists nothing for the last {pairs - listed:,} of {pairs:,} pairs; they get no links.")
    return file.covering(first_number, max(listed, pairs))


def write_naacl(file: LinkFile, stream: IO[bytes]) -> None:
    """A first or last pair without links gets the line `N 0 0`, or else the file would not say that it exists."""
    offsets = file.links.offsets
    for pair, links in enumerate(file.links):
        number = file.first_number + pair
        marks = ["S" if sure else "P" for sure in file.sure[offsets[pair] : offsets[pair + 1]].tolist()]
        if confidences := file.links.confidences(pair):
            marks = [f"{mark} {confidence:.4f}" for mark, confidence in zip(marks, confidences, strict=True)]
        lines = [f"{number} {i + 1} {j + 1} {mark}\n" for (i, j), mark in zip(links, marks, strict=True)]
        if not links and pair in (0, len(file) - 1):
            lines = [f"{number} 0 0 P\n"]
        stream.write("".join(lines).encode())


def without_tags(text: Text) -> tuple[Text, int | None]:
    """The sentences inside `<s snum=N> ... </s>` and the first one's number; other text comes back as it is."""
    sentences = []
    numbers: list[int] = []
    for sentence in range(len(text)):
        tagged = _TAGGED.fullmatch(" ".join(text.sentence(sentence)))
        if tagged is None:
            if numbers:
                raise InputError(f"sentence {sentence + 1} lacks the <s snum=N> and </s> of those before it")
            return text, None
        numbers.append(int(tagged[1]))
        sentences.append([token for token in tagged[2].split(" ") if token])
    consecutive = numbers and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return Text.from_tokens(sentences), numbers[0] if consecutive else None
