"""How well links respect the phrases of a tree.

A phrase's *projection* runs from the first to the last word that it is linked to. The phrase is *extractable* if no
word outside it is linked into that projection. Otherwise it *violates* cohesion, unless the projection is a single
word: a phrase that merely shares one word with its neighbours crosses nothing.
"""

from dataclasses import dataclass

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import extents
from syntalign.data.trees import ROOT, Trees
from syntalign.errors import InputError
from syntalign.runtime.jit import kernel
from syntalign.search.phrases import Phrases, phrases_of, tree_at


@dataclass(frozen=True)
class Cohesion:
    """Counts over all the pairs. Each word heads one subtree; one without links is neither violated nor extractable."""

    pairs: int
    subtrees: int
    violations: int
    pairs_with_violations: int
    extractable: int
    extractable_multiword: int


def classify_phrases(links: Alignments, trees: Trees) -> tuple[Phrases, np.ndarray, np.ndarray]:
    """Each word's phrase, whether it is violated, and whether it is extractable.

    The trees are those of the links' first side, and every link must lie within its sentence.
    """
    phrases = phrases_of(trees, 0, len(links))
    pairs, (words, linked) = links.pair_numbers(), links.links.T
    # With the links in order of their other end, a projection holds a run of them.
    order = np.lexsort((linked, pairs))
    violated, extractable = np.zeros((2, len(phrases.parents)), np.bool_)
    scratch = np.empty((3, int(np.diff(phrases.offsets).max(initial=0))), np.int64)
    _classify(words[order], linked[order], links.offsets, phrases, scratch, violated, extractable)
    return phrases, violated, extractable


def measure_cohesion(links: Alignments, trees: Trees) -> Cohesion:
    """The counts of what `classify_phrases` finds."""
    phrases, violated, extractable = classify_phrases(links, trees)
    sentences = phrases.offsets.searchsorted(np.flatnonzero(violated), side="right")
    return Cohesion(
        pairs=len(links),
        subtrees=len(violated),
        violations=len(sentences),
        pairs_with_violations=len(np.unique(sentences)),
        extractable=int(extractable.sum()),
        extractable_multiword=int(extractable[phrases.rights - phrases.lefts > 1].sum()),
    )


def measure_file_cohesion(file: LinkFile, pairs: int, trees: Trees, name: str, side: str) -> Cohesion:
    """The cohesion of the first pairs' links, once it is certain that they fit the trees."""
    lengths = trees.heads.lengths[:pairs]
    if len(lengths) < pairs:
        raise InputError(f"there are {len(lengths):,} trees, and each of the {pairs:,} pairs needs one", name)
    links = file.links[:pairs] if side == "source" else file.links[:pairs].inverted()
    needed = extents(links)[:, 0]
    if (needed > lengths).any():
        pair = int((needed > lengths).argmax())
        raise InputError(
            f"pair {pair + 1:,} needs {needed[pair]} {side} words, but its tree in {name} has "
            f"{lengths[pair]}; the trees must be of the same tokens, and of the side that --tree-side names",
            file.name,
            file.line_of(file.links.offsets[pair]),
        )
    return measure_cohesion(links, trees)


@kernel
def _classify(
    words: np.ndarray,
    linked: np.ndarray,
    offsets: np.ndarray,
    phrases: Phrases,
    scratch: np.ndarray,
    violated: np.ndarray,
    extractable: np.ndarray,
) -> None:
    sizes, firsts, lasts = scratch[0], scratch[1], scratch[2]
    for pair in range(len(offsets) - 1):
        parents, start, stop = tree_at(phrases, pair).parents, offsets[pair], offsets[pair + 1]
        for phrase in range(len(parents)):
            sizes[phrase] = 0
        for link in range(start, stop):
            phrase = words[link]
            while phrase != ROOT:
                if sizes[phrase] == 0:
                    firsts[phrase] = link
                sizes[phrase], lasts[phrase] = sizes[phrase] + 1, link
                phrase = parents[phrase]
        for phrase in range(len(parents)):
            if sizes[phrase] == 0:
                continue
            first, last = firsts[phrase], lasts[phrase]
            shares_an_end = (first > start and linked[first - 1] == linked[first]) or (
                last + 1 < stop and linked[last + 1] == linked[last]
            )
            if last - first + 1 == sizes[phrase] and not shares_an_end:
                extractable[phrases.offsets[pair] + phrase] = True
            elif linked[first] != linked[last]:
                violated[phrases.offsets[pair] + phrase] = True
