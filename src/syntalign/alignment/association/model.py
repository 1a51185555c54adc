"""Association scores for every link of a pair.

Let a events hold both words, b only the source word, c only the target word, and d neither. Then

    phi2 = (ad - bc)^2 / ((a + b)(a + c)(b + d)(c + d))        dice = 2a / (2a + b + c)

As in Cherry and Lin (2006), 0.00001 |i/I - j/J| is taken off, which settles ties between the copies of a word.
For `phi2` an event is a source token with a target token of the same pair, since that count gives their results. For
`dice` and `phi2-sentences` it is a sentence pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Model
from syntalign.alignment.registry import ASSOCIATIONS, INNER, restore_inside, store_inside
from syntalign.alignment.shared.corpus import CorpusSide
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import check_ids, check_offsets, offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.progress import progress
from syntalign.search.spaces import Search, search_links

# How many sentence pairs hold each word, and each source word with each target word.
#
# Counting by token, each source token with each target token of its pair is one event, where otherwise each pair is.

_WORD_PAIRS_IN_A_CHUNK = 1 << 22


class Cooccurrences(NamedTuple):
    """Source word e occurs with the rising `partners[starts[e]:starts[e + 1]]`, as often as `together` says."""

    source: np.ndarray  # int64, like the next two
    target: np.ndarray
    starts: np.ndarray
    partners: np.ndarray  # int32
    together: np.ndarray  # float32


def count(source: CorpusSide, target: CorpusSide, by_token: bool, threads: int) -> tuple[Cooccurrences, int]:
    """The counts, and the number of events."""
    from scipy.sparse import csr_array

    def presence(language: CorpusSide) -> csr_array:
        words, starts = language.sentences
        shape = len(starts) - 1, len(language.vocabulary)
        matrix = csr_array((np.ones(len(words), np.int64), words.astype(np.int32), starts.copy()), shape)
        matrix.sum_duplicates()
        if not by_token:
            matrix.data[:] = 1
        return matrix

    def rows(chunk: Chunk) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        product = pairs_by_word[chunk.start : chunk.stop] @ words_by_pair
        product.sort_indices()
        return np.diff(product.indptr), product.indices.astype(np.int32), product.data.astype(np.float32)

    pairs_by_word, words_by_pair = presence(source).T.tocsr(), presence(target)
    costs = pairs_by_word @ np.diff(words_by_pair.indptr).astype(np.int64)
    chunks, parts = split_by_cost(costs, _WORD_PAIRS_IN_A_CHUNK), []
    with progress("Counting word pairs", len(chunks)) as advance:
        for part in map_in_order(rows, chunks, threads):
            parts.append(part)
            advance(1)
    lengths, partners, together = map(np.concatenate, zip(*parts, strict=True))
    rows_of, columns_of = source.sentences.lengths, target.sentences.lengths
    if not by_token:
        rows_of = columns_of = np.ones_like(rows_of)
    alone = pairs_by_word @ columns_of, words_by_pair.T @ rows_of
    return Cooccurrences(*alone, offsets_from(lengths), partners, together), int(rows_of @ columns_of)


def restore_counts(stored: ModelArchive, source_words: int, target_words: int, events: int) -> Cooccurrences:
    partners = stored.array("partners", np.int32, None)
    counts = Cooccurrences(
        stored.array("source", np.int64, source_words),
        stored.array("target", np.int64, target_words),
        stored.array("starts", np.int64, source_words + 1),
        partners,
        stored.array("together", np.float32, len(partners)),
    )
    check_offsets(counts.starts, len(partners))
    check_ids(partners, target_words)
    for numbers in (counts.source, counts.target, counts.together):
        check_ids(numbers, 2 * events, lowest=1)  # Roomy, since float32 may round up.
    return counts


_DISTANCE_WEIGHT = 1e-5


class WordIds(NamedTuple):
    """One language of a bitext, as the model's word ids; an unknown word's is negative."""

    words: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray  # 0 for a pair that cannot be aligned.


@dataclass(frozen=True, eq=False)
class AssociationScorer:
    """The scores are the same in both directions. They stand in for posteriors, though they are no probabilities."""

    counts: Cooccurrences
    events: int
    dice: bool
    source: WordIds
    target: WordIds

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        scores = Matrices.zeros(*(side.lengths[chunk.start : chunk.stop] for side in (self.source, self.target)))
        _score(self.counts, float(self.events), self.dice, self.source, self.target, chunk.start, scores)
        return [scores] * len(directions)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        return [search_links(scores, Search("matching")).links for scores in self.posteriors(chunk, directions)]


@kernel
def _score(
    counts: Cooccurrences, events: float, dice: bool, source: WordIds, target: WordIds, first: int, scores: Matrices
) -> None:
    for pair in range(len(scores.rows)):
        rows, columns = scores.rows[pair], scores.columns[pair]
        for i in range(rows):
            e = source.words[source.offsets[first + pair] + i]
            for j in range(columns):
                f, score = target.words[target.offsets[first + pair] + j], 0.0
                if e >= 0 and f >= 0:
                    both, with_e, with_f = _together(counts, e, f), float(counts.source[e]), float(counts.target[f])
                    score = 2 * both / (with_e + with_f) if dice else _phi2(both, with_e, with_f, events)
                distance = abs((i + 1) / rows - (j + 1) / columns)
                scores.values[scores.offsets[pair] + i * columns + j] = score - _DISTANCE_WEIGHT * distance


@inlined
def _phi2(both: float, with_e: float, with_f: float, events: float) -> float:
    """A word that is in every pair tells nothing, and scores 0."""
    spread = with_e * with_f * (events - with_e) * (events - with_f)
    return (both * events - with_e * with_f) ** 2 / spread if spread else 0.0


@inlined
def _together(counts: Cooccurrences, e: int, f: int) -> float:
    # Partners rise from 0, so f lies within the first f + 1. Common words have low ids, and are found at once.
    low = counts.starts[e]
    size = min(counts.starts[e + 1] - low, f + 1)
    if size == 0:
        return 0.0
    if counts.partners[low + size - 1] == f:
        return float(counts.together[low + size - 1])
    while size > 1:
        half = size >> 1
        low += half * (counts.partners[low + half] <= f)
        size -= half
    return float(counts.together[low]) if counts.partners[low] == f else 0.0


# A corpus's co-occurrence counts as a model, and how it is stored.

KIND = "association"
VERSION = 1


@dataclass(frozen=True, eq=False)
class AssociationModel:
    name: str
    source: Vocabulary
    target: Vocabulary
    events: int
    counts: Cooccurrences
    pruning_model: Model | None  # The default aligner, trained on the same corpus, for pruning by posteriors.
    history: list[Iteration] = field(default_factory=list)

    directions = (FORWARD, REVERSE)

    def keeps(self, option: str, value: str) -> bool:
        return option == "prune" and (value == "posterior") == (self.pruning_model is not None)

    def scorer(self, bitext: Bitext) -> AssociationScorer:
        sides = zip((self.source, self.target), (bitext.source, bitext.target), bitext.alignable_lengths(), strict=True)
        source, target = (
            WordIds(
                known.ids(text.vocabulary.forms_among(known.index))[text.tokens.values], text.tokens.offsets, lengths
            )
            for known, text, lengths in sides
        )
        return AssociationScorer(self.counts, self.events, self.name == "dice", source, target)

    def stored(self) -> ModelArchive:
        words = {"source": self.source.words, "target": self.target.words}
        stored = ModelArchive(KIND, VERSION, {"model": self.name, "events": self.events}, self.counts._asdict(), words)
        return store_inside(stored, self.pruning_model)


def restore(stored: ModelArchive) -> AssociationModel:
    name, events = stored.settings["model"], int(stored.settings["events"])
    if name not in ASSOCIATIONS or not 0 < events < 2**62:
        raise ValueError("its settings cannot be read")
    source, target = Vocabulary(stored.words["source"]), Vocabulary(stored.words["target"])
    counts = restore_counts(stored, len(source), len(target), events)
    pruning_model = restore_inside(stored) if INNER in stored.settings else None
    return AssociationModel(name, source, target, events, counts, pruning_model)
