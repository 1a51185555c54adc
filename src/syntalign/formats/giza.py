"""The A3.final files of GIZA++ and MGIZA. A pair takes three lines:

    # Sentence pair (1) source length 2 target length 3 alignment score : 0.0001
    das Haus da
    NULL ({ 3 }) the ({ 1 }) house ({ 2 })

The second is the target. In the third, each source word is followed by its target positions, from 1.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.runtime.progress import log

HEADER = re.compile(r"\s*# +Sentence +pair +\((\d{1,18})\)", re.IGNORECASE)

_TOKEN = re.compile(r"[^ \t]+")
_WORD_AND_POSITIONS = re.compile(r"[ \t]*([^ \t]+)[ \t]+\(\{((?:[ \t]+[0-9]{1,9})*)[ \t]+\}\)")


class _GizaRecord(NamedTuple):
    number: int
    line: int
    source: list[str]
    target: list[str]
    links: list[Link]


def read_giza(lines: Iterable[str], name: str, *, with_text: bool = False) -> LinkFile:
    """Read the pairs in the order of their numbers, so that MGIZA's parts need only be joined."""
    numbers, line_numbers, counts, positions, sentences = [], [], [], array("i"), []
    for pair in _pairs(lines, name):
        numbers.append(pair.number)
        line_numbers.append(pair.line)
        counts.append(len(pair.links))
        positions.extend(position for link in pair.links for position in link)
        if with_text:
            sentences.append((pair.source, pair.target))
    order = np.argsort(numbers, kind="stable")
    steps = np.diff(np.take(numbers, order))
    if (steps == 0).any():
        again = order[np.argmin(steps) + 1]
        raise InputError(f"pair {numbers[again]} comes twice; give one run's output", name, line_numbers[again] - 2)
    if (steps > 1).any():
        log.warning(f"{name} skips {(steps - 1).sum():,} pair numbers. If it is one of MGIZA's parts, join them all.")
    links = np.frombuffer(positions, np.int32).reshape(-1, 2)
    by_number = np.argsort(np.repeat(numbers, counts), kind="stable")
    text = [[sentences[pair][side] for pair in order] for side in (0, 1)] if with_text else None
    return replace(
        LinkFile.all_sure(name, Alignments(links[by_number], offsets_from(np.take(counts, order)))),
        format="giza",
        base=1,
        lines=np.repeat(line_numbers, counts)[by_number],
        text=Bitext.from_tokens(*text) if text else None,
    ).normalized()


def _pairs(lines: Iterable[str], name: str) -> Iterator[_GizaRecord]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if not line.strip():
            continue
        header = HEADER.match(line)
        if header is None:
            raise InputError("expected '# Sentence pair (N) ...'; each pair takes exactly three lines", name, number)
        rest = [text for _, text in islice(numbered, 2)]
        if len(rest) < 2:
            raise InputError("the file ends within this pair; it was cut short", name, number)
        target = _TOKEN.findall(rest[0])
        try:
            source, links = _source_and_links(rest[1], len(target))
        except ValueError as error:
            raise InputError(str(error), name, number + 2) from None
        yield _GizaRecord(int(header[1]), number + 2, source, target, links)


def _source_and_links(line: str, target_length: int) -> tuple[list[str], list[Link]]:
    words: list[str] = []
    links, end = [], 0
    while entry := _WORD_AND_POSITIONS.match(line, end):
        for position in map(int, entry[2].split()):
            if not 1 <= position <= target_length:
                raise ValueError(f"position {position} lies outside the {target_length} words of the line above")
            if words:
                links.append((len(words) - 1, position - 1))
        words.append(entry[1])
        end = entry.end()
    if not words or words[0].upper() != "NULL" or line[end:].strip():
        raise ValueError("expected NULL and then each source word, all with their positions, as in 'house ({ 2 3 })'")
    return words[1:], links


def write_giza(alignments: Alignments, bitext: Bitext, stream: IO[bytes]) -> None:
    """Write links that fit the text. Links carry no probability, so every score is 1."""
    shared_targets = 0
    for pair, links in enumerate(alignments):
        source, target = (
            [word.replace(" ", "_") for word in text.sentence(pair)] for text in (bitext.source, bitext.target)
        )
        linked = {j for _, j in links}
        shared_targets += len(linked) < len(links)
        positions = [[j for j in range(len(target)) if j not in linked], *([] for _ in source)]
        for i, j in links:
            positions[i + 1].append(j)
        entries = (
            f"{word} ({{ {''.join(f'{j + 1} ' for j in targets)}}}) "
            for word, targets in zip(["NULL", *source], positions, strict=True)
        )
        header = f"# Sentence pair ({pair + 1}) source length {len(source)} target length {len(target)}"
        words = "".join(f"{word} " for word in target)
        stream.write(f"{header} alignment score : 1\n{words}\n{''.join(entries)}\n".encode())
    if shared_targets:
        log.warning(
            f"In {shared_targets:,} pairs a target word has several links. All are written, but GIZA++ never does "
            "that, and other readers may keep only one."
        )
