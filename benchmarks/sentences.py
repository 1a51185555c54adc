"""Sentence alignment: strict F1, the reliability of confidences, damaged and unrelated documents, time and memory.

DATA holds `sentences/SET/SPLIT/NAME.{src,tgt,gold}` and, for `scale`, `hansards-en-fr/train.{en,fr}.xz`. Strict F1 has
its precision over all proposed beads and its recall over the gold beads with two sides, pooled over a set's documents.
"""

import argparse
import json
import lzma
import resource
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_tables import print_header, print_row

from syntalign.sentence_alignment.aligning import align_documents
from syntalign.sentence_alignment.beads import CONFIDENT, Beads, DocumentSentences

SETS = ("textberg-de-fr", "mac-zh-en", "transread-novels", "1984-hu-en")
BINS = (0, 0.5, 0.7, 0.9, 0.97, 1.01)
CHAPTER = 300

Link = tuple[tuple[int, ...], tuple[int, ...]]
Align = Callable[[Sequence[tuple[DocumentSentences, DocumentSentences]]], list[Beads]]


class Example(NamedTuple):
    source: list[str]
    target: list[str]
    gold: set[Link]

    @property
    def pair(self) -> tuple[DocumentSentences, DocumentSentences]:
        return DocumentSentences(self.source), DocumentSentences(self.target)


def read_set(folder: Path) -> list[Example]:
    examples = []
    for gold in sorted(folder.glob("*.gold")):
        source, target, lines = (
            gold.with_suffix(end).read_text("utf-8").splitlines() for end in (".src", ".tgt", ".gold")
        )
        sides = ([tuple(json.loads(side)) for side in line.split(":")] for line in lines)
        examples.append(Example(source, target, {(one, other) for one, other in sides}))
    return examples


def links_of(beads: Beads) -> dict[Link, float]:
    return {(tuple(bead.source), tuple(bead.target)): bead.confidence for bead in beads}


def strict_f1(found: Iterable[Iterable[Link]], golds: Iterable[set[Link]]) -> float:
    counts = np.zeros(4)
    for links, gold in zip(map(set, found), golds, strict=True):
        paired = set(filter(all, gold))
        counts += len(links & gold), len(links), len(links & paired), len(paired)
    precision, recall = counts[::2] / np.maximum(counts[1::2], 1)
    return float(200 * precision * recall / (precision + recall or 1))


def accuracy(sets: dict[str, list[Example]], align: Align) -> None:
    print_header("Set", "Strict F1", "CPU seconds", "Seconds")
    judged = []
    for name, examples in sets.items():
        cpu, wall = time.process_time(), time.perf_counter()
        found = [links_of(beads) for beads in align([one.pair for one in examples])]
        print_row(
            name,
            strict_f1(found, (one.gold for one in examples)),
            time.process_time() - cpu,
            time.perf_counter() - wall,
        )
        pairs = zip(found, examples, strict=True)
        judged.append(np.array([(chance, link in one.gold) for links, one in pairs for link, chance in links.items()]))
    print_header("Confidence: mean, share right (beads)", *sets)
    for low, high in pairwise(BINS):
        rows = [own[(own[:, 0] >= low) & (own[:, 0] < high)] for own in judged]
        print_row(
            f"from {low}",
            *("{:.2f}, {:.2f} ({})".format(*own.mean(axis=0), len(own)) if len(own) else "" for own in rows),
        )


def part(example: Example, first: int, stop: int | None) -> Example:
    """The text from one of the gold beads with two sides up to another."""
    beads = sorted(filter(all, example.gold))[first:stop]
    rows, columns = (range(beads[0][k][0], beads[-1][k][-1] + 1) for k in (0, 1))
    gold = {
        (tuple(map(rows.index, one)), tuple(map(columns.index, other)))
        for one, other in example.gold
        if all(i in rows for i in one) and all(j in columns for j in other)
    }
    return Example(example.source[rows.start : rows.stop], example.target[columns.start : columns.stop], gold)


def spliced(example: Example, side: int, start: int, stop: int, added: list[str]) -> tuple[Example, list[int]]:
    """With a run of one side's sentences replaced, and each new sentence's old number, or -1."""
    sides = [example.source, example.target]
    numbers = [*range(start), *[-1] * len(added), *range(stop, len(sides[side]))]
    sides[side] = sides[side][:start] + added + sides[side][stop:]
    return Example(*sides, example.gold), numbers


def damaged(example: Example, fault: str, other: Example) -> tuple[Example, list[list[int]], set[Link]]:
    """The example with a fault, both sides' old numbers, and the gold beads that it destroys."""
    beads = sorted(filter(all, example.gold))
    lost = beads[len(beads) // 3 :][: min(CHAPTER, len(beads) // 3)]
    (top, left), (bottom, right) = (side[0] for side in lost[0]), (side[-1] + 1 for side in lost[-1])
    start, stop, added = {
        "added chapter": (left, left, other.target[:CHAPTER]),
        "missing chapter": (left, right, []),
        "missing from both": (left, right, []),
        "preface": (0, 0, other.target[:60]),
        "replaced chapter": (left, right, other.target[: right - left]),
        "untranslated": (left, right, example.source[top:bottom]),
    }[fault]
    changed, numbers = spliced(example, 1, start, stop, added)
    sources = [-1 if start < stop and top <= number < bottom else number for number in range(len(example.source))]
    gone = {
        link for link in example.gold if any(sources[i] < 0 for i in link[0]) or any(start <= j < stop for j in link[1])
    }
    if fault == "missing from both":
        changed, sources = spliced(changed, 0, top, bottom, [])
    return changed, [sources, numbers], gone


def robustness(sets: dict[str, list[Example]], align: Align) -> None:
    """Up to four of a set's longest documents get the fault. Added text comes from the next one.

    "Missing from both" is a control: it costs only the text that there was to learn from.
    """
    print_header("Set", "Fault", "F1 elsewhere", "Without the fault", "Confident pairs in it", labels=2)
    for name, every in sets.items():
        distinct = sorted({one.source[0]: one for one in every}.values(), key=lambda one: -len(one.source))
        cut = len(every[0].gold) * 3 // 4
        *examples, stranger = distinct[:5] if len(distinct) > 1 else (part(every[0], 0, cut), part(every[0], cut, None))
        clean = [links_of(beads) for beads in align([one.pair for one in examples])]
        for fault in (
            "missing from both",
            "added chapter",
            "missing chapter",
            "preface",
            "replaced chapter",
            "untranslated",
        ):
            cases = [damaged(one, fault, stranger) for one in examples]
            found, before, golds, wrong = [], [], [], 0
            for (one, numbers, gone), beads, links in zip(
                cases, align([case[0].pair for case in cases]), clean, strict=True
            ):
                old = [
                    (tuple(tuple(numbers[k][n] for n in side) for k, side in enumerate(link)), chance)
                    for link, chance in links_of(beads).items()
                ]
                found.append([link for link, _ in old if max(link[0] + link[1]) >= 0])
                wrong += sum(all(link) and chance > CONFIDENT and min(map(max, link)) < 0 for link, chance in old)
                kept = [set(side) for side in numbers]
                before.append([link for link in links if kept[0] & set(link[0]) or kept[1] & set(link[1])])
                golds.append(one.gold - gone)
            print_row(name, fault, strict_f1(found, golds), strict_f1(before, golds), wrong)


def short(sets: dict[str, list[Example]], align: Align) -> None:
    """Excerpts, each aligned alone: with its translation, and with that of another excerpt."""
    print_header(
        "Set", "Beads", "Strict F1", "Taken as parallel", "Unrelated taken as parallel", "Their confident pairs"
    )
    for name, examples in sets.items():
        for size in (20, 100):
            starts = [(one, first) for one in examples for first in range(0, len(one.gold) - 2 * size, size)]
            cut = [part(one, first, first + size) for one, first in starts[:: max(len(starts) // 12, 1)][:12]]
            if len(cut) < 2:
                continue
            found = [align([one.pair])[0] for one in cut]
            mixed = [align([(one.pair[0], cut[k - 1].pair[1])])[0] for k, one in enumerate(cut)]
            wrong = sum(all(link) and chance > CONFIDENT for beads in mixed for link, chance in links_of(beads).items())
            shares = (f"{sum(beads.parallel for beads in own)} of {len(cut)}" for own in (found, mixed))
            print_row(name, size, strict_f1(map(links_of, found), (one.gold for one in cut)), *shares, wrong)


def scale(data: Path, size: int, align: Align) -> None:
    """Hansards as one pair of documents, with every 50th target sentence joined to the one before it."""
    with lzma.open(data / "hansards-en-fr/train.en.xz", "rt", encoding="utf-8") as lines:
        source = list(islice(lines, size))
    target: list[str] = []
    with lzma.open(data / "hansards-en-fr/train.fr.xz", "rt", encoding="utf-8") as lines:
        for number, line in enumerate(islice(lines, size), 1):
            target.append(line if number % 50 else target.pop() + line)
    cpu, wall = time.process_time(), time.perf_counter()
    (beads,) = align([(DocumentSentences(source), DocumentSentences(target))])
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    rows, columns = beads.corners.T
    kept = ((columns == rows - rows // 50) & (rows % 50 != 49)).sum() / (len(target) + 1)
    print_header("Sentences", "CPU seconds", "Seconds", "Peak MB", "Line ends found, %", labels=0)
    print_row(len(source), cpu, wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, 100 * float(kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", nargs="?", default="accuracy", choices=["accuracy", "robustness", "short", "scale"])
    parser.add_argument("--sets", nargs="+", default=SETS, choices=SETS)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--sentences", type=int, default=100_000, help="for `scale`")
    parser.add_argument("--encoder")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    align = partial(align_documents, threads=options.threads)
    if options.encoder:
        from syntalign.linking.sentence_help import sentence_encoder

        align = partial(align, encode=sentence_encoder(options.encoder, options.threads))
    if options.table == "scale":
        scale(options.data, options.sentences, align)
        return
    sets = {name: read_set(options.data / "sentences" / name / options.split) for name in options.sets}
    tables = {"accuracy": accuracy, "robustness": robustness, "short": short}
    tables[options.table]({name: examples for name, examples in sets.items() if examples}, align)


if __name__ == "__main__":
    main()
