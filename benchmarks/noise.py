"""Real corpora, and known ways to damage them."""

import lzma
import random
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import syntalign
from syntalign.alignment.encoder.encoding import Encoder
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.runtime.chunks import Chunk

UNTOUCHED = "untouched"
FITTED = ("unrelated", "neighbour", "language", "truncated", "untranslated")
# No weight was fitted on these. The last four are found by rules.
UNFITTED = ("repeated", "merged", "spliced", "garbled", "number", "placeholder", "tag", "negation")
SENTENCE = 4  # The fewest words of a source whose pair is cut, spliced or left untranslated.
REPEATS = (2, 3, 10, 30)

Pair = tuple[str, str]

# The files of each prose corpus, with {} for the language.
PROSE = {
    "hansards-fr": "hansards-en-fr/train.{}.xz",
    "europarl-fr": "europarl-en-fr/raw-20k.{}.xz",
    "europarl-es": "europarl-en-es/train.{}.xz",
    "europarl-sv": "europarl-en-sv/dev.{}",
    "mixed-de": "mixed-en-de/train.{}.xz",
    "czenali-cs": "czenali-en-cs/train.{}.xz",
    "kftt-ja": "kftt-en-ja/train.{}.xz",
    "tico-zh": "terms/tico19-en-zh/corpus.{}",
    "salesforce-de": "tags/salesforce/dev.en-de.{}",
}
_PIECE = re.compile(r"\s*(?:[\u3000-\u9fff\uff00-\uffef]|[^\s\u3000-\u9fff\uff00-\uffef]+)")
_NUMBER = re.compile(r"(?<![\w%$.,-])\d+(?![\w$]|[.,]\d)")
_PLACEHOLDER = re.compile(r"%[sd](?![A-Za-z])")
_TAG = re.compile(r"</?[a-z]+>")
_ENGLISH_NOT = re.compile(r" not\b|(?<=\bcan)not\b")
_AUXILIARY = re.compile(r"\b(is|are|was|were|will|must|should|can)\b(?= \w)")
_ANY_NEGATION = re.compile(r"(?i)\b(no|not|never|cannot|nothing|none|nor|neither|without|nobody|un\w+)\b|n ?['’] ?t\b")

_similarities: dict[tuple[str, tuple[str, ...], tuple[str, ...]], np.ndarray] = {}


class Corpus(NamedTuple):
    name: str
    pairs: list[Pair]
    foreign: list[Pair | None]  # For each pair, one in another language that may take its place.


class Noisy(NamedTuple):
    pairs: list[Pair]
    kinds: np.ndarray

    def read(self) -> Bitext:
        return syntalign.read([pair[0] for pair in self.pairs], [pair[1] for pair in self.pairs], tokenize=True)


def read_slice(path: Path, start: int, pairs: int) -> list[list[str]]:
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        return [[token.decode() for token in line.split()] for line in islice(stream, start, start + pairs)]


@cache
def _prose(data: Path, name: str, start: int, size: int) -> list[Pair]:
    sides = (read_slice(data / PROSE[name].format(code), start, size) for code in ("en", name[-2:]))
    return [(" ".join(source), " ".join(target)) for source, target in zip(*sides, strict=True) if source and target]


def prose(data: Path, name: str, start: int, size: int, foreign: str, foreign_start: int = 0) -> Corpus:
    pairs, others = _prose(data, name, start, size), _prose(data, foreign, foreign_start, min(size, 10_000))
    return Corpus(f"{name} ({foreign[-2:]})", pairs, [others[row % len(others)] for row in range(len(pairs))])


@cache
def _catalogue(folder: Path) -> list[Pair]:
    pairs = []
    for path in sorted(folder.glob("*.po")):
        try:
            bitext = syntalign.read(path, keep_text=True)
        except syntalign.InputError:  # It has no translations.
            continue
        pairs += zip(bitext.source.written, bitext.target.written, strict=True)
    return [
        (" ".join(source.split()), " ".join(target.split()))
        for source, target in pairs
        if source.strip() and target.strip()
    ]


def strings(catalogues: Path, language: str, size: int, foreign: str, seed: int = 0) -> Corpus:
    """Runs of 250 entries from a language's catalogues. A foreign pair is the same entry in another language."""
    pairs, others = _catalogue(catalogues / language), dict(_catalogue(catalogues / foreign))
    starts = list(range(0, len(pairs), 250))
    chosen = sorted(random.Random(seed).sample(starts, min(-(-size // 250), len(starts))))
    pairs = [pair for start in chosen for pair in pairs[start : start + 250]][:size]
    instead = [(source, others[source]) if source in others else None for source, _ in pairs]
    return Corpus(f"strings-{language} ({foreign})", pairs, instead)


def words_of(text: str) -> list[str]:
    return re.findall(r"(?<![%\w])[^\W\d_]+", text.lower())


def damage(corpus: Corpus, shares: Mapping[str, float], seed: int = 0) -> Noisy:
    """Damage so large a share of the pairs by each kind, or as many as can be damaged in that way."""
    chance, pairs = random.Random(seed), list(corpus.pairs)
    kinds = np.full(len(pairs), UNTOUCHED, "U12")
    for kind, share in shares.items():
        wanted, rows = round(share * len(pairs)), np.flatnonzero(kinds == UNTOUCHED).tolist()
        chance.shuffle(rows)
        while wanted > 0 and rows:
            row = rows.pop()
            if kind == "swapped":
                wanted -= _swap(pairs, kinds, row)
            elif kinds[row] == UNTOUCHED and (damaged := _damaged(corpus, row, kind, chance)) is not None:
                copies = min(chance.choice(REPEATS), wanted + 1, len(rows) + 1) if kind == "repeated" else 1
                for place in [row] + [rows.pop() for _ in range(copies - 1)]:
                    pairs[place], kinds[place] = damaged, kind
                wanted -= copies
    return Noisy(pairs, kinds)


def _swap(pairs: list[Pair], kinds: np.ndarray, row: int) -> int:
    """Exchange the targets of a pair and the next, so that neither is left with its own source. Counts the damage."""
    if kinds[row : row + 2].tolist() != [UNTOUCHED] * 2 or not _differ(one := pairs[row], other := pairs[row + 1]):
        return 0
    pairs[row : row + 2], kinds[row : row + 2] = [(one[0], other[1]), (other[0], one[1])], "swapped"
    return 2


def rearranged(corpus: Corpus, share: float, *, slip: bool, seed: int = 0) -> Noisy:
    """A share of the targets change places: at random, or by one line from some pair on to the end."""
    pairs, kinds = list(corpus.pairs), np.full(len(corpus.pairs), UNTOUCHED, "U12")
    size = round(share * len(pairs))
    rows = list(range(len(pairs) - size, len(pairs))) if slip else random.Random(seed).sample(range(len(pairs)), size)
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        pairs[row] = corpus.pairs[row][0], corpus.pairs[other][1]
        if _differ(corpus.pairs[row], corpus.pairs[other]):
            kinds[row] = "neighbour" if slip else "unrelated"
        else:
            kinds[row] = ""  # Neither damaged nor surely sound.
    return Noisy(pairs, kinds)


def _differ(one: Pair, other: Pair) -> bool:
    return all(words_of(ours) != words_of(theirs) for ours, theirs in zip(one, other, strict=True))


def _damaged(corpus: Corpus, row: int, kind: str, chance: random.Random) -> Pair | None:
    """None if the pair cannot be damaged in this way, or would stay sound."""
    source, target = pair = corpus.pairs[row]
    is_sentence, other = len(words_of(source)) >= SENTENCE, chance.choice(corpus.pairs)
    if kind in ("neighbour", "merged"):
        other = corpus.pairs[(row + chance.choice((-1, 1))) % len(corpus.pairs)]
    if kind in ("unrelated", "repeated", "neighbour"):
        return (source, other[1]) if _differ(pair, other) else None
    if kind == "language":
        instead = corpus.foreign[row]
        return instead if instead and words_of(instead[1]) not in (words_of(target), words_of(instead[0])) else None
    if kind == "untranslated":
        return (source, source) if is_sentence else None
    if kind == "truncated":
        sides = (source, _cut(target, chance)) if chance.random() < 0.7 else (_cut(source, chance), target)
        return sides if is_sentence and _lost_words(pair, sides) else None
    if kind == "merged":
        return (source, f"{target} {other[1]}") if len(other[1]) > len(target) / 2 else None
    if kind == "spliced":
        ours, theirs = _PIECE.findall(target), _PIECE.findall(" " + other[1])
        spliced = "".join(ours[: len(ours) // 3] + theirs[len(theirs) // 3 :])
        return (source, spliced) if is_sentence and _differ(pair, other) else None
    if kind == "garbled":  # UTF-8 that was read as Latin-1.
        garbled = "".join(filter(str.isprintable, target.encode().decode("latin-1")))
        return (
            (source, garbled)
            if sum(not word.isascii() for word in words_of(target)) > len(words_of(target)) / 3
            else None
        )
    return _conflicting(source, target, kind, chance)


def _lost_words(pair: Pair, cut: Pair) -> bool:
    return any(words_of(whole) != words_of(part) for whole, part in zip(pair, cut, strict=True))


def _cut(text: str, chance: random.Random) -> str:
    """Drop whole words, 30 to 70% of the characters: the last ones, perhaps but for the final mark, or the first."""
    pieces = _PIECE.findall(text)
    places = [place for place in accumulate(map(len, pieces)) if 0.3 <= place / len(text) <= 0.7]
    if not places:
        return text
    place = chance.choice(places)
    start, end = text[:place], text[place:].strip()
    return chance.choices((start, start + text[-1] * (text[-1] in ".。?!"), end), (5, 3, 2))[0]


def _conflicting(source: str, target: str, kind: str, chance: random.Random) -> Pair | None:
    if kind == "negation":  # In the English side, so that it is the same for every language.
        if len(_ANY_NEGATION.findall(source)) == 1 and _ENGLISH_NOT.search(source):
            return _ENGLISH_NOT.sub("", source, count=1), target
        if not _ANY_NEGATION.search(source) and _AUXILIARY.search(source) and chance.random() < 0.2:
            return _AUXILIARY.sub(r"\1 not", source, count=1), target
        return None
    pattern = {"number": _NUMBER, "placeholder": _PLACEHOLDER, "tag": _TAG}[kind]
    places = [found for found in pattern.finditer(target) if found[0] in pattern.findall(source)]
    if not places or (kind == "tag" and "</" not in source):  # A lone <file> is a word, which may be translated.
        return None
    found = chance.choice(places)
    if kind == "number":
        new = str(int(found[0]) + chance.choice((1, 2, 7, 10, 80)))
    else:
        new = chance.choice(("", {"%s": "%d", "%d": "%s"}.get(found[0], "")))
    return source, target[: found.start()] + new + target[found.end() :]


@contextmanager
def encoding_each_pair_once() -> Iterator[None]:
    """Trials score the same pairs many times, with different models."""
    encode = Encoder.similarities

    def remembered(encoder: Encoder, bitext: Bitext, chunk: Chunk) -> Matrices:
        keys = [
            (encoder.name, tuple(bitext.source.sentence(n)), tuple(bitext.target.sentence(n))) for n in range(*chunk)
        ]
        if not all(key in _similarities for key in keys):
            found = encode(encoder, bitext, chunk)
            _similarities.update((key, found.matrix(pair)) for pair, key in enumerate(keys))
        found = Matrices.zeros(*(lengths[slice(*chunk)] for lengths in bitext.alignable_lengths()))
        for pair, key in enumerate(keys):
            found.matrix(pair)[:] = _similarities[key]
        return found

    with patch.object(Encoder, "similarities", remembered):
        yield
