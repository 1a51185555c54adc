"""Placeholders are linked by what they stand for, whatever a model makes of them."""

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.link_sets import link_keys, take_links
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk
from syntalign.text.placeholders import placeholders_in, twins


class TwinLinker:
    def __init__(self, bitext: Bitext) -> None:
        self._texts, self._alignable = (bitext.source, bitext.target), bitext.alignable_lengths()[0]
        self._is_placeholder = [placeholders_in(text.vocabulary) for text in self._texts]
        self._has_any = all(marks.any() for marks in self._is_placeholder)

    def __call__(self, chunk: Chunk, links: Alignments) -> Alignments:
        """The chunk's links, with each placeholder that has a twin linked to that alone."""
        if not self._has_any or not len((sure := self._twins(chunk)).links):
            return links
        pairs, sure_pairs, kept = links.pair_numbers(), sure.pair_numbers(), np.ones(len(links.links), bool)
        for side in (0, 1):
            kept &= ~np.isin((pairs << 32) + links.links[:, side], (sure_pairs << 32) + sure.links[:, side])
        rest = take_links(links, np.flatnonzero(kept))
        order = np.argsort(np.concatenate(link_keys(rest, sure)))
        scores = None if rest.scores is None else np.append(rest.scores, np.ones(len(sure.links), np.float32))[order]
        return Alignments(np.concatenate([rest.links, sure.links])[order], rest.offsets + sure.offsets, scores)

    def _twins(self, chunk: Chunk) -> Alignments:
        found: list[list[tuple[int, int]]] = [[] for _ in range(chunk.size)]
        have = self._alignable[chunk.start : chunk.stop] > 0
        for text, marks in zip(self._texts, self._is_placeholder, strict=True):
            offsets = text.tokens.offsets[chunk.start : chunk.stop + 1]
            have &= np.diff(offsets_from(marks[text.tokens.values[offsets[0] : offsets[-1]]])[offsets - offsets[0]]) > 0
        for row in np.flatnonzero(have).tolist():
            (sources, ours), (targets, theirs) = (self._placeholders(side, chunk.start + row) for side in (0, 1))
            found[row] = [(sources[i], targets[j]) for i, j in twins(ours, theirs)]
        return Alignments.from_lists(found)

    def _placeholders(self, side: int, pair: int) -> tuple[list[int], list[str]]:
        text = self._texts[side]
        places = np.flatnonzero(self._is_placeholder[side][text.tokens[pair]])
        return places.tolist(), [text.vocabulary[word] for word in text.tokens[pair][places].tolist()]
