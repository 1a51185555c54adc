"""Spans and their translations, cut from the dev sets' gold word links, to fit the networks that place spans."""

import random
import tempfile
import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from corpora import write_set

from syntalign.linking.given import read_gold
from syntalign.projection.punctuation import is_punctuation

SETS = {"fr": "hansards-10k", **{code: f"en-{code}" for code in ("cs", "ja", "ro", "sv", "de", "es")}}
QUOTES = ("[]", '""', "“”", "«»", "「」")
FUNCTION_WORDS = 40


class Pair(NamedTuple):
    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]


class Example(NamedTuple):
    source: str
    target: str
    spans: list  # Each is a source span and a list of its right translations, in characters.


def read_pairs(data, language, size):
    """The distinct pairs with gold links, and the others of a corpus of this size."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(data, SETS[language], Path(folder), "dev", size)
        sides = [[line.decode().split() for line in path.read_bytes().splitlines()] for path in corpus[:2]]
        gold = read_gold(corpus.gold, base=0).sure
    pairs = {tuple(pair.source): pair for pair in map(Pair, *sides, gold)}
    return list(pairs.values()), [Pair(*pair, []) for pair in zip(*sides, strict=True)][len(gold) :]


def examples(data, language, size, seed, most=None):
    """A corpus of raw text whose first pairs have spans. As in manuals, some are capitalized, quoted or hyphenated."""
    chance, (gold, rest) = random.Random(f"{language} {seed}"), read_pairs(data, language, size)
    counts = [Counter(word.lower() for pair in gold + rest for word in pair[side]) for side in (0, 1)]
    common = [{word for word, _ in own.most_common(FUNCTION_WORDS)} for own in counts]
    chance.shuffle(gold)
    quoting, quotes, found = chance.choice([0, 0.05, 0.2, 0.5]), chance.choice(QUOTES), []
    while gold:
        pair = gold.pop()
        if gold and chance.random() < 0.12:  # A segment of two sentences.
            more = gold.pop()
            links = [(i + len(pair.source), j + len(pair.target)) for i, j in more.links]
            pair = Pair(pair.source + more.source, pair.target + more.target, pair.links + links)
        spans = _spans(pair, common, chance, seed) if most is None or len(found) < most else []
        if terms := [span for span in spans if span[2] and span[1] - span[0] < 4 and chance.random() < 0.1]:
            pair, term = _rewritten(pair, *terms[0], is_copied=chance.random() < 0.25)
            spans = [
                term,
                *(span for span in _spans(pair, common, chance, seed) if span[1] <= term[0] or span[0] >= term[1]),
            ]
        found.append(_written(pair, spans, language, quoting, quotes, chance))
    return found + [_written(pair, [], language, 0, quotes, chance) for pair in rest]


def _rewritten(pair, start, stop, run, *, is_copied):
    """The pair with a term left out of the translation, or else copied into it before its translation in brackets."""
    words = [*pair.source[start:stop], "(", *pair.target[slice(*run)], ")"] * is_copied
    shift = len(words) - (run[1] - run[0])
    links = [(i, j + shift * (j >= run[1])) for i, j in pair.links if not (run[0] <= j < run[1] or start <= i < stop)]
    links += [(i, run[0] + i - start) for i in range(start, stop)] * is_copied
    target = pair.target[: run[0]] + words + pair.target[run[1] :]
    return Pair(pair.source, target, links), (start, stop, (run[0], run[0] + stop - start) if is_copied else ())


def _spans(pair, common, chance, seed):
    """A few that translate as one run. Like terms, they mostly begin and end with content words, and recur."""
    source, found = pair.source, []
    for start in range(len(source)):
        for stop in range(start + 1, len(source) + 1):
            edges = source[start].lower(), source[stop - 1].lower()
            is_clause = _is_clause(source, start, stop)
            if (stop - start > 8 and not is_clause) or stop - start == len(source) or any(map(is_punctuation, edges)):
                continue
            share = 0.2 * 0.08 ** (edges[0] in common[0]) * 0.03 ** (edges[1] in common[0]) * 0.9 ** (stop - start)
            share = 0.3 if is_clause else share * 0.1 ** any(map(is_punctuation, source[start:stop]))
            if zlib.crc32(f"{seed} {source[start:stop]}".lower().encode()) < share * 2**32:
                found.append((start, stop, _translation(pair, start, stop, common)))
    found = [span for span in found if span[2] is not None]
    return chance.sample(found, min(len(found), 4))


def _translation(pair, start, stop, common):
    """The run of target words: empty if there is none, and None if the links do not settle it."""
    own = [(i, j) for i, j in pair.links if start <= i < stop and not is_punctuation(pair.target[j])]
    if not own:
        return () if stop - start == 1 and pair.source[start].lower() not in common[0] and start % 3 == 0 else None
    targets = sorted({j for _, j in own})
    # Annotators link an article or a particle to its noun, and a translator leaves it outside the tag.
    for edge, word in ((0, start), (-1, stop - 1)):
        is_content = pair.source[word].lower() not in common[0]
        while is_content and len(targets) > 1 and pair.target[targets[edge]].lower() in common[1]:
            if {i for i, j in own if j == targets[edge]} - {i for i, j in own if j != targets[edge]}:
                break
            targets.pop(edge)
    first, last = targets[0], targets[-1]
    foreign = [i for i, j in pair.links if first <= j <= last and not start <= i < stop]
    linked = {i for i, _ in own}
    is_whole = all(at in linked or pair.source[at].lower() in common[0] for at in (start, stop - 1))
    is_apart = all(pair.source[i].lower() in common[0] for i in foreign) and len(foreign) < 2
    if not (is_whole and is_apart and last - first < 2 * len(targets) + 1):
        return None
    if stop - start > 3 and _is_clause(pair.source, start, stop):  # It takes the unlinked words at its edges too.
        taken = {j for i, j in pair.links if not start <= i < stop}
        ends = [-1, *(j for j, word in enumerate(pair.target) if is_punctuation(word)), len(pair.target)]
        wider = max(j for j in ends if j < first) + 1, min(j for j in ends if j > last)
        return None if taken.intersection(range(*wider)) else wider
    return first, last + 1


def _is_clause(words, start, stop):
    return all(map(is_punctuation, words[max(start - 1, 0) : start] + words[stop : stop + 1]))


def _written(pair, spans, language, quoting, quotes, chance):
    words = [list(pair.source), list(pair.target)]
    gaps = [[" "] * (len(pair.source) + 1), ["" if language == "ja" else " "] * (len(pair.target) + 1)]
    for gap, both in enumerate(pairwise(pair.target), 1):
        gaps[1][gap] = " " if "".join(both).isascii() else gaps[1][gap]
    taken = set()
    for start, stop, run in spans:
        if not run or taken & set(range(start - 1, stop + 1)):
            continue
        taken |= set(range(start, stop))
        is_quoted = chance.random() < quoting
        if stop - start < 5 and chance.random() < (0.7 if is_quoted else 0.15):
            words[0][start:stop] = map(str.capitalize, words[0][start:stop])
            words[1][run[0]] = words[1][run[0]].capitalize()
        if is_quoted:
            for side, (first, last) in [(1, run)] + [(0, (start, stop))] * (chance.random() < 0.15):
                gaps[side][first], gaps[side][last] = gaps[side][first] + quotes[0], quotes[1] + gaps[side][last]
        elif chance.random() < 0.12 and 0 < (gap := chance.choice(run)) < len(pair.target):
            can_join = gaps[1][gap] == " " and min(map(len, words[1][gap - 1 : gap + 1])) > 3
            gaps[1][gap] = gaps[1][gap] if not can_join else "" if words[1][gap].istitle() else "-"
    texts, places = ["", ""], [[], []]
    for side in (0, 1):
        for gap, word in zip(gaps[side], [*words[side], ""], strict=True):
            texts[side] += gap + word
            places[side].append((len(texts[side]) - len(word), len(texts[side])))

    def stretch(side, start, stop):
        return places[side][start][0], places[side][stop - 1][1]

    return Example(*texts, [(stretch(0, start, stop), [stretch(1, *run)] if run else []) for start, stop, run in spans])
