"""Dependency trees for a language that has no parser: the other side's trees, carried over the links.

Five rules make every result a tree, whatever the links:

1. Each linked word takes its highest partner as its origin, and that word's tag.
2. Of the words with one origin, the last stands for it, and the others depend on that one.
3. A word that stands for an origin takes its relation, and depends on the word for its nearest ancestor that has one.
4. Of the words left without a head, the one with the highest origin is the root, and the others depend on it.
5. A word without links depends on the next linked word, or else on the root. With no links, the last word is the root.
"""

from dataclasses import replace

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import Ragged
from syntalign.data.trees import ROOT, Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.mapped import SPAN, mapped_zeros, release_pages

# Universal Dependencies' names for a relation and a tag that are not known.
UNKNOWN_RELATION, UNKNOWN_TAG = "dep", "X"

_NONE = -1
_CHUNK_TOKENS = 1 << 18


def with_projected_trees(bitext: Bitext, links: Alignments) -> Bitext:
    """If just one side has trees, give the other side their projection. The links must fit the text."""
    source, target = bitext.source, bitext.target
    if source.trees is not None and target.trees is None:
        target = replace(target, trees=project_trees(source.trees, target.tokens.offsets, links))
    elif target.trees is not None and source.trees is None:
        parts = (links[start:stop] for start, stop in links.chunks(SPAN))
        turned = Alignments.concatenate(Alignments(part.links[:, ::-1], part.offsets) for part in parts)
        source = replace(source, trees=project_trees(target.trees, source.tokens.offsets, turned))
    return replace(bitext, source=source, target=target)


def project_trees(trees: Trees, offsets: np.ndarray, links: Alignments) -> Trees:
    """Trees, each with one root, for the target sentences that start at `offsets`. `trees` are the source's."""
    first_roots = trees.relations[:SPAN][trees.heads.values[:SPAN] == ROOT]
    root_name = trees.relation_names[int(np.bincount(first_roots).argmax())] if len(first_roots) else "root"
    relation_names, ids = Vocabulary.encode([*trees.relation_names.words, UNKNOWN_RELATION, root_name])
    unknown_relation, root_relation = ids[-2:]
    tag_names, ids = Vocabulary.encode([*trees.tag_names.words, UNKNOWN_TAG])

    heads, relations, tags = (mapped_zeros(int(offsets[-1]), np.int32) for _ in range(3))
    sides = trees.heads, Ragged(heads, offsets)
    for chunk in split_long(
        len(links), lambda span: sides[0].lengths_in(span) + sides[1].lengths_in(span), _CHUNK_TOKENS
    ):
        first_source, tokens = trees.heads.offsets[chunk.start], slice(offsets[chunk.start], offsets[chunk.stop])
        heads[tokens], origins, inherits = _projected(trees.heads, offsets, links, chunk)
        relations[tokens], tags[tokens] = unknown_relation, ids[-1]
        tags[tokens][origins != _NONE] = trees.tags[first_source + origins[origins != _NONE]]
        relations[tokens][inherits] = trees.relations[first_source + origins[inherits]]
        relations[tokens][heads[tokens] == ROOT] = root_relation
        release_pages()
    return Trees(Ragged(heads, offsets), relations, relation_names, tags, tag_names)


def _projected(source_heads: Ragged, offsets: np.ndarray, links: Alignments, chunk: Chunk) -> tuple[np.ndarray, ...]:
    """For each target word: its head, its origin among the chunk's source words, and whether it takes that relation."""
    source_bounds, bounds, link_bounds = (
        row[chunk.start : chunk.stop + 1] for row in (source_heads.offsets, offsets, links.offsets)
    )
    local_heads = source_heads.values[source_bounds[0] : source_bounds[-1]]
    ends = links.links[link_bounds[0] : link_bounds[-1]]
    source_bounds, bounds = source_bounds - source_bounds[0], bounds - bounds[0]
    parents = np.where(local_heads == ROOT, _NONE, local_heads + np.repeat(source_bounds[:-1], np.diff(source_bounds)))
    sources = ends[:, 0] + np.repeat(source_bounds[:-1], np.diff(link_bounds))
    targets = ends[:, 1] + np.repeat(bounds[:-1], np.diff(link_bounds))
    words, sentences = np.arange(bounds[-1]), np.repeat(np.arange(chunk.size), np.diff(bounds))

    depths = _depths(parents)
    origins = _least(targets, sources, depths[sources], len(words))
    linked = np.flatnonzero(origins != _NONE)
    stand_ins = np.full(len(parents) + 1, _NONE)  # The last entry serves _NONE.
    np.maximum.at(stand_ins, origins[linked], linked)
    standing = linked[stand_ins[origins[linked]] == linked]

    heads = stand_ins[origins]
    heads[standing] = stand_ins[_nearest_ancestors(parents, stand_ins != _NONE)[origins[standing]]]
    inherits = np.zeros(len(words), bool)
    inherits[standing] = heads[standing] != _NONE

    headless = standing[heads[standing] == _NONE]
    roots = _least(sentences[headless], headless, depths[origins[headless]], chunk.size)
    roots = np.where(roots == _NONE, bounds[1:] - 1, roots)[sentences]
    unlinked = np.flatnonzero(origins == _NONE)
    following = np.append(linked, len(words))[np.searchsorted(linked, unlinked)]
    heads[unlinked] = np.where(following < bounds[sentences[unlinked] + 1], following, _NONE)
    heads = np.where(heads == _NONE, roots, heads)
    return np.where(words == roots, ROOT, heads - bounds[sentences]), origins, inherits


def _least(groups: np.ndarray, members: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    """Each group's member of least cost (the lowest of equals), or _NONE for a group without members."""
    empty = np.iinfo(np.int64).max
    keys = np.full(count, empty)
    np.minimum.at(keys, groups, costs << 32 | members)
    return np.where(keys == empty, _NONE, keys & 0xFFFFFFFF)


def _depths(parents: np.ndarray) -> np.ndarray:
    """Each round doubles how far a word has looked up the tree."""
    above, depths = np.append(parents, _NONE), np.append(parents != _NONE, 0).astype(np.int64)
    for _ in range(len(parents).bit_length()):
        if (above == _NONE).all():
            break
        above, depths = above[above], depths + depths[above]
    return depths[:-1]


def _nearest_ancestors(parents: np.ndarray, marked: np.ndarray) -> np.ndarray:
    above = parents.copy()
    for _ in range(len(parents).bit_length()):
        open_ = np.flatnonzero((above != _NONE) & ~marked[above])
        above[open_] = above[above[open_]]
        if not len(open_):
            break
    return above
