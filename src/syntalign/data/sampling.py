"""A random sample of a corpus's pairs."""

from collections.abc import Iterator

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.runtime.mapped import Column, Offsets, release

_PAIRS_AT_ONCE = 1 << 16


def sampled(bitext: Bitext, size: int, seed: int, *, first: int = 0) -> Bitext:
    """So many pairs, in the corpus's order: the `first` ones, and one from each equal stretch of the rest."""
    if max(size, first) >= len(bitext):
        return bitext
    drawn = max(size - first, 0)
    edges = first + np.arange(drawn + 1) * (len(bitext) - first) // max(drawn, 1)
    pairs = np.concatenate([np.arange(first), np.random.default_rng(seed).integers(edges[:-1], edges[1:])])
    return Bitext(_taken(bitext.source, pairs), _taken(bitext.target, pairs))


def _taken(text: Text, sentences: np.ndarray) -> Text:
    trees = text.trees
    if trees is None:
        return Text(_rows(text.tokens, sentences), text.vocabulary, language=text.language)
    tokens, heads, relations, tags = (
        _rows(Ragged(values, text.tokens.offsets), sentences)
        for values in (text.tokens.values, trees.heads.values, trees.relations, trees.tags)
    )
    brackets = trees.constituents and Constituents(
        _rows(trees.constituents.spans, sentences), trees.constituents.label_names
    )
    trees = Trees(heads, relations.values, trees.relation_names, tags.values, trees.tag_names, brackets)
    return Text(tokens, text.vocabulary, trees, language=text.language)


def _rows(ragged: Ragged, rows: np.ndarray) -> Ragged:
    values, offsets = Column(ragged.values.dtype, *ragged.values.shape[1:]), Offsets()
    for part in _parts(rows):
        places, starts = ragged.places(part)
        values.add(ragged.values[places])
        offsets.add(np.diff(starts))
        release(now=True)
    return Ragged(values.array(), offsets.array())


def _parts(rows: np.ndarray) -> Iterator[np.ndarray]:
    """The rising rows, cut so that each part lies in one stretch of the corpus."""
    return filter(len, np.split(rows, rows.searchsorted(range(0, rows[-1], _PAIRS_AT_ONCE))))
