"""One sentence pair as plain values, ready for any of the displays. All its text has been made `visible`."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import MAX_LENGTH, Text
from syntalign.data.link_sets import normalized
from syntalign.data.origins import Origins
from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.trees import ROOT
from syntalign.evaluation.cohesion import classify_phrases
from syntalign.report.corpus import Reference, ScoredCorpus
from syntalign.runtime.terminal import escape_unsafe

COLOURS = 8

_PAIRS_AT_ONCE = 1000
LONGEST_WORD = 60
LONGEST_NAME = 200


def visible(word: str, longest: int = LONGEST_WORD) -> str:
    """The word with unsafe characters spelled out as Python would, and cut if it is very long."""
    if not word.isprintable():
        word = escape_unsafe(word, lines=False)
    return word if len(word) <= longest else word[: longest - 1] + "…"


def is_right_to_left(words: Iterable[str]) -> bool:
    """Whether most of the words that have a direction run from the right."""
    balance = 0
    for word in words:
        first = next((kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL")), None)
        balance += 0 if first is None else -1 if first == "L" else 1
    return balance > 0


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Violation(NamedTuple):
    """The phrase of `head`, from `start` up to `stop`, and the words outside it that are linked into its midst."""

    head: int
    start: int
    stop: int
    intruders: list[int]


class ShownSentence(NamedTuple):
    """The lists of a tree are empty if there is none."""

    words: list[str]
    omitted: int  # Words past MAX_LENGTH.
    right_to_left: bool
    heads: list[int]
    relations: list[str]
    tags: list[str]
    violations: list[Violation]


class Differences(NamedTuple):
    reference: Reference
    extra: list[Link]  # Found, and not in the reference.
    missing: list[Link]  # Sure in the reference, and not found.
    possible: list[Link]  # Only possible in the reference, found or not.


class ShownPair(NamedTuple):
    number: int  # In the corpus, from 0.
    score: float | None  # None for a lone pair, which is of no corpus.
    source: ShownSentence
    target: ShownSentence
    links: list[Link]
    confidences: list[float] | None
    colours: list[int]  # For each link. Links that share a word have the same.
    differences: list[Differences]  # From each reference that covers the pair.
    origin: str = ""  # Its file and id, where it has them.

    def word_colours(self, side: int) -> dict[int, int]:
        """The colour of each linked word of the source (0) or the target (1)."""
        return {link[side]: colour for link, colour in zip(self.links, self.colours, strict=True)}


def pairs_of(corpus: ScoredCorpus, rows: np.ndarray) -> Iterator[ShownPair]:
    names = file_names(corpus.bitext.origins.files if corpus.bitext.origins else ())
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        some = rows[start : start + _PAIRS_AT_ONCE]
        bitext, links = bitext_rows(corpus.bitext, some), link_rows(corpus.links, some)
        sources, targets = _sentences(bitext.source, links), _sentences(bitext.target, normalized(links.inverted()))
        for place, (row, source, target) in enumerate(zip(some.tolist(), sources, targets, strict=True)):
            every, confidences = links[place], links.confidences(place)
            found = _within_limit(every)
            if confidences is not None:
                confidences = [value for link, value in zip(every, confidences, strict=True) if max(link) < MAX_LENGTH]
            differences = [_differences(found, each, row) for each in corpus.references if row < len(each.links.sure)]
            number, score = int(corpus.numbers[row]), float(corpus.scores[row])
            origin = _origin(corpus.bitext.origins, row, names)
            yield ShownPair(number, score, source, target, found, confidences, _colours(found), differences, origin)


def file_names(files: Iterable[str | None]) -> dict[str, str]:
    """Without the folders that all the files share, which are nobody's business who is sent the page."""
    paths = {file: PurePath(os.path.abspath(file)).parts for file in set(files) if file}  # noqa: PTH100
    shared = len(os.path.commonprefix([parts[:-1] for parts in paths.values()]))  # noqa: RUF071
    return {file: "/".join(parts[shared:]) for file, parts in paths.items()}


def _origin(origins: Origins | None, row: int, names: dict[str, str]) -> str:
    if origins is None:
        return ""
    file, line, key = origins[row]
    has_id = origins.ids is not None and len(origins.ids[row]) > 0
    parts = [names[file]] if file else []
    parts += [f"id {key}"] if has_id else [f"line {line}"] if file else []
    return ", ".join(visible(part, LONGEST_NAME) for part in parts)


def lone_pair(source: list[str], target: list[str], links: list[Link], confidences: list[float]) -> ShownPair:
    sides = (_sentence(words[:MAX_LENGTH], len(words)) for words in (source, target))
    return ShownPair(0, None, next(sides), next(sides), links, confidences, _colours(links), [])


def _sentence(shown: list[str], length: int) -> ShownSentence:
    words = list(map(visible, shown))
    return ShownSentence(words, length - len(words), is_right_to_left(words), [], [], [], [])


def _sentences(text: Text, links: Alignments) -> Iterator[ShownSentence]:
    """The links' first side is this text."""
    trees, offsets = text.trees, text.tokens.offsets.tolist()
    if trees:
        phrases, violated, _ = classify_phrases(links, trees)
    for row in range(len(text)):
        start, end = offsets[row : row + 2]
        shown = slice(start, min(end, start + MAX_LENGTH))
        sentence = _sentence([text.vocabulary[word] for word in text.tokens.values[shown].tolist()], end - start)
        if trees:
            sentence.heads.extend(head if head < MAX_LENGTH else ROOT for head in trees.heads.values[shown].tolist())
            sentence.relations.extend(visible(trees.relation_names[name]) for name in trees.relations[shown].tolist())
            sentence.tags.extend(visible(trees.tag_names[name]) for name in trees.tags[shown].tolist())
            for head in [] if sentence.omitted else np.flatnonzero(violated[shown]).tolist():
                left, right = int(phrases.lefts[start + head]), int(phrases.rights[start + head])
                sentence.violations.append(Violation(head, left, right, _intruders(links[row], range(left, right))))
        yield sentence


def _intruders(links: list[Link], phrase: range) -> list[int]:
    linked = [j for i, j in links if i in phrase]
    projection = range(min(linked), max(linked) + 1)
    return sorted({i for i, j in links if j in projection and i not in phrase})


def _differences(found: list[Link], reference: Reference, row: int) -> Differences:
    sure, possible = (set(_within_limit(links[row])) for links in reference.links)
    return Differences(reference, sorted(set(found) - possible), sorted(sure - set(found)), sorted(possible - sure))


def _within_limit(links: list[Link]) -> list[Link]:
    return [link for link in links if max(link) < MAX_LENGTH]


def _colours(links: list[Link]) -> list[int]:
    """Number the groups of words that links hold together, in the source's order, by union-find."""
    parents: dict[int, int] = {}

    def group(word: int) -> int:
        while (parent := parents.setdefault(word, word)) != word:
            parents[word] = word = parents[parent]
        return word

    for i, j in links:
        parents[group(~j)] = group(i)  # Target words are the negative numbers.
    numbers: dict[int, int] = {}
    return [numbers.setdefault(group(i), len(numbers)) % COLOURS for i, _ in links]
