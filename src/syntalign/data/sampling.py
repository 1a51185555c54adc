"""Some of a corpus's pairs, taken out of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.origins import Origins
from syntalign.data.ragged import Ragged, row_places
from syntalign.data.trees import Trees
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages

_PAIRS_AT_ONCE = 1 << 16


def sampled(bitext: Bitext, size: int, seed: int, *, first: int = 0) -> Bitext:
    """So many pairs, in the corpus's order: the `first` ones, and one from each equal stretch of the rest."""
    if max(size, first) >= len(bitext):
        return bitext
    drawn = max(size - first, 0)
    edges = first + np.arange(drawn + 1) * (len(bitext) - first) // max(drawn, 1)
    pairs = np.concatenate([np.arange(first), np.random.default_rng(seed).integers(edges[:-1], edges[1:])])
    return bitext_rows(bitext, pairs)


def bitext_rows(bitext: Bitext, pairs: np.ndarray) -> Bitext:
    """The pairs with these numbers."""
    whole, parts = bitext.origins or Origins.counted(None, len(bitext)), []
    for part in _parts(pairs):
        parts.append(whole.take(part))
        release_pages()
    origins = parts[0] if len(parts) == 1 else Origins.concatenate(parts)
    return Bitext(_taken(bitext.source, pairs), _taken(bitext.target, pairs), origins=origins, files=bitext.files)


def first_sentences(text: Text, count: int) -> Text:
    return text if len(text) == count else _taken(text, np.arange(count))


def link_rows(links: Alignments, pairs: np.ndarray) -> Alignments:
    taken = _rows(Ragged(links.links, links.offsets), pairs)
    scores = None if links.scores is None else _rows(Ragged(links.scores, links.offsets), pairs).values
    return Alignments(taken.values, taken.offsets, scores)


def _taken(text: Text, sentences: np.ndarray) -> Text:
    trees = text.trees
    columns: dict[str, Any] = {
        name: column.take(sentences) if hasattr(column, "take") else [column[row] for row in sentences.tolist()]
        for name, column in text.columns.items()
    }
    if trees is None:
        return replace(text, tokens=_rows(text.tokens, sentences), **columns)
    tokens, heads, relations, tags = (
        _rows(Ragged(values, text.tokens.offsets), sentences)
        for values in (text.tokens.values, trees.heads.values, trees.relations, trees.tags)
    )
    brackets = trees.constituents and Constituents(
        _rows(trees.constituents.spans, sentences), trees.constituents.label_names
    )
    trees = Trees(heads, relations.values, trees.relation_names, tags.values, trees.tag_names, brackets)
    return replace(text, tokens=tokens, trees=trees, **columns)


def _rows(ragged: Ragged, rows: np.ndarray) -> Ragged:
    values, offsets = ArrayBuilder(ragged.values.dtype, *ragged.values.shape[1:]), OffsetsBuilder()
    for part in _parts(rows):
        places, starts = row_places(ragged.offsets, part)
        values.add(ragged.values[places])
        offsets.add(np.diff(starts))
        release_pages(now=True)
    return Ragged(values.array(), offsets.array())


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    """The rows, cut wherever they pass on to a later stretch of the corpus."""
    stretches = np.maximum.accumulate(rows // _PAIRS_AT_ONCE)
    return np.split(rows, np.flatnonzero(np.diff(stretches)) + 1)
