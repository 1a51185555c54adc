"""A text's trees as labelled spans, under a model's own numbering of the labels.

A dependency tree becomes flat constituents: each head word and its dependents' phrases are siblings.
"""

from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.progress import log
from syntalign.search.phrases import phrases_of

# Rarer labels than these share the id that follows theirs.
MOST_LABELS = 127


class Phrases(NamedTuple):
    """The trees of the alignable sentences."""

    tags: np.ndarray  # int32 labels, by token.
    heads: np.ndarray  # int32, by token.
    spans: np.ndarray  # int32 rows of start, stop and label; inner phrases come first.
    bounds: np.ndarray  # int64, by sentence: its first token, its first span, and the end of its spans.
    other: int  # The label of whatever has no label of its own.

    @classmethod
    def none(cls) -> "Phrases":
        empty = np.zeros(0, np.int32)
        return cls(empty, empty, np.zeros((0, 3), np.int32), np.zeros((0, 3), np.int64), 0)

    def part(self, chunk: Chunk) -> "Phrases":
        return self._replace(bounds=self.bounds[chunk.start : chunk.stop])


def trees_of(bitext: Bitext, side: str, model: str) -> Trees:
    text: Text = getattr(bitext, side)
    if text.trees is None:
        raise InputError(
            f"{model} needs a tree for each {side} sentence; give the {side} as CoNLL-U, "
            f"or use --{side}-trees FILE or --{side}-parser MODEL"
        )
    return text.trees


def labelled_phrases(
    trees: Trees, kept: np.ndarray, labels: Vocabulary | None, *, flat: bool = False
) -> tuple[Phrases, Vocabulary]:
    """The kept sentences' phrases and their labels, which are chosen here unless given.

    Penn brackets are used as they are, unless `flat` asks for the phrases of their head words.
    """
    constituents = _flat_constituents(trees) if flat or trees.constituents is None else trees.constituents
    lengths = constituents.spans.lengths
    spans, ends = constituents.spans.values[np.repeat(kept, lengths)], np.cumsum(lengths[kept])
    bounds = np.column_stack([trees.heads.offsets[:-1][kept], ends - lengths[kept], ends])
    names = [*trees.tag_names.words, *(f"({name})" for name in constituents.label_names.words)]
    spans[:, 2] += len(trees.tag_names)
    if labels is None:
        tags = trees.tags[np.repeat(kept, trees.heads.lengths)]
        counts = np.bincount(tags, minlength=len(names)) + np.bincount(spans[:, 2], minlength=len(names))
        commonest = sorted(np.flatnonzero(counts).tolist(), key=lambda label: (-counts[label], names[label]))
        labels = Vocabulary(list(dict.fromkeys(names[label] for label in commonest))[:MOST_LABELS])
    ids = labels.ids(names)
    if len(labels) and np.count_nonzero(ids[trees.tags] == UNKNOWN) > len(trees.tags) / 2:
        log.warning("Most tags in these trees are new to the model; use the parser that its own trees came from.")
    ids[ids == UNKNOWN] = len(labels)
    spans[:, 2] = ids[spans[:, 2]]
    return Phrases(ids[trees.tags], trees.heads.values, spans, bounds, len(labels)), labels


def _flat_constituents(trees: Trees) -> Constituents:
    """The phrase of each word that has dependents, labelled with that word's tag."""
    _, lefts, rights, offsets = phrases_of(trees, 0, len(trees.heads))
    heads = np.flatnonzero(rights - lefts > 1)
    starts = heads.searchsorted(offsets).astype(np.int64)
    stops = np.repeat(offsets[:-1], np.diff(starts)) + rights[heads]
    # Of two phrases that end together, the inner one's head comes later.
    heads = heads[::-1][np.argsort(stops[::-1], kind="stable")]
    spans = np.column_stack([lefts[heads], rights[heads], trees.tags[heads]])
    return Constituents(Ragged(spans, starts), trees.tag_names)
