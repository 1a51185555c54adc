"""Which translations of a term come first, and which are worth listing.

A score is a product of factors from 0 to 1:

- The translation's share of the term's occurrences. Doubtful links and those within a group are discounted, and the
  forms of one stem lend each other some weight.
- How much of the translation this term accounts for, since a word such as `nicht` collects stray links from everywhere.
  A pair seen once or twice cannot show much.
- A preference for the shortest form of a stem, which dictionaries most often list, and for one word over several.
- With vectors, the two words' cosine. It fades as the term's own occurrences grow.

A word's translations then share out their scores again by their forms. Those gain whose ending usually goes with the
word's ending, as `-ment` does with `-ly`, and those that other words extend, as `kohärente` does `kohärent`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.data.tally import pair_keys, ranks_within, totals
from syntalign.data.vectors import Vectors, unit_length
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.text.spelling import case_folding

_STEM_LETTERS = 5
_STEM_POWER = 0.3
_LENGTH_POWER = 0.5
_WORD_BY_SEVERAL = 0.5
_UNSEEN_OCCURRENCES = 30
_HALF_TRUSTED_SHARE = 0.3
_FORM_POWER = 0.25
_ENDING_SMOOTHING = 5
_SHORTEST_BASE = 3
_COUNT_FOR_ENDINGS = 3
# Cosines are cut to this range, and a word without a vector counts as middling.
_LEAST_COSINE, _USUAL_COSINE, _MOST_COSINE = 0.05, 0.2, 0.4
_RARE = 10
# Beside a term's best score: that of a listed translation, and that of one seen only once.
_LEAST_LISTED, _LEAST_LISTED_ONCE = 0.03, 0.5
_ROWS_AT_ONCE = 1 << 14


class Entries(NamedTuple):
    """Pairs of terms. A term of one word has that word's id, and longer terms have larger numbers."""

    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # The counts, with doubtful links and those inside groups discounted.
    source_occurrences: np.ndarray
    target_occurrences: np.ndarray

    def probabilities(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the target given the source, and the reverse. An occurrence may have no translation, or several."""
        forward, reverse = (
            self.counts / np.maximum(occurrences, totals(terms, self.counts))
            for terms, occurrences in ((self.sources, self.source_occurrences), (self.targets, self.target_occurrences))
        )
        return forward, reverse


def scores(entries: Entries, words: Sequence[Vocabulary], vectors: Sequence[Vectors] | None) -> np.ndarray:
    forward, reverse = entries.probabilities()
    share = forward * (entries.weights / entries.counts) ** 2
    stems, brevity = _stems(entries, words[1])
    owned = entries.counts / (entries.counts / reverse + _UNSEEN_OCCURRENCES)
    score: np.ndarray = share ** (1 - _STEM_POWER) * totals(stems, share) ** _STEM_POWER * brevity**_LENGTH_POWER
    score *= (1 + _HALF_TRUSTED_SHARE) * owned / (owned + _HALF_TRUSTED_SHARE)
    score[(entries.sources < len(words[0])) & (entries.targets >= len(words[1]))] *= _WORD_BY_SEVERAL
    if vectors is not None:
        nearness = np.clip(_cosines(entries, words, vectors), _LEAST_COSINE, _MOST_COSINE) / _MOST_COSINE
        score *= nearness ** (_RARE / (_RARE + entries.source_occurrences))
    rows = np.flatnonzero((entries.sources < len(words[0])) & (entries.targets < len(words[1])) & (score > 0))
    single, before = Entries(*(column[rows] for column in entries)), score[rows]
    after = before * (_ending_fit(single, words, before) * (1 + _extensions(words[1])[single.targets])) ** _FORM_POWER
    score[rows] = np.minimum(after * totals(single.sources, before) / totals(single.sources, after), 1)
    return score


def reverse_scores(score: np.ndarray, counts: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Scores from target to source: each is made a share of the target term's links."""
    turned: np.ndarray = score * totals(sources, counts).clip(1) / totals(targets, counts).clip(1)
    return turned.clip(0, 1)


def worth_listing(entries: Entries, score: np.ndarray) -> np.ndarray:
    best = totals(entries.sources, score * (ranks_within(entries.sources, score) == 0))
    listed: np.ndarray = score >= best * np.where(entries.counts > 1, _LEAST_LISTED, _LEAST_LISTED_ONCE)
    return listed


def _stems(entries: Entries, targets: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """A number for each source term and target stem, and the length of its shortest form against the entry's own."""
    stem_of, length_of = targets.merged(lambda word: word[:_STEM_LETTERS])[1], np.array([*map(len, targets.words), 1])
    words = np.minimum(entries.targets, len(targets))
    stems = np.where(words < len(targets), np.append(stem_of, 0)[words], entries.targets)
    groups, lengths = np.unique(pair_keys(entries.sources, stems), return_inverse=True)[1], length_of[words]
    return groups, totals(groups, lengths * (ranks_within(groups, -lengths) == 0)) / lengths


def _ending_fit(entries: Entries, words: Sequence[Vocabulary], score: np.ndarray) -> np.ndarray:
    """How much likelier the source's last two letters make the target's last letter, by all the other entries."""
    sources = words[0].merged(lambda word: word[-2:])[1][entries.sources]
    targets = words[1].merged(lambda word: word[-1:])[1][entries.targets]
    votes = score / totals(entries.sources, score) * (entries.source_occurrences >= _COUNT_FOR_ENDINGS)
    usual = (totals(targets, votes) + 1) / (votes.sum() + 1)
    together = totals(np.unique(pair_keys(sources, targets), return_inverse=True)[1], votes) - votes
    fit: np.ndarray = (together / usual + _ENDING_SMOOTHING) / (totals(sources, votes) - votes + _ENDING_SMOOTHING)
    return fit


def _extensions(words: Vocabulary) -> np.ndarray:
    """For each word, how many others are that word with one or two more letters."""
    bases = words.ids([word[:-cut] for word in words.words for cut in (1, 2) if len(word) - cut >= _SHORTEST_BASE])
    return np.bincount(bases[bases != UNKNOWN], minlength=len(words))


def _cosines(entries: Entries, words: Sequence[Vocabulary], vectors: Sequence[Vectors]) -> np.ndarray:
    rows = []
    for terms, vocabulary, space in zip((entries.sources, entries.targets), words, vectors, strict=True):
        # Of a word's spellings, the first is the commonest.
        fold = case_folding(space.words)
        row_of = {fold(word): row for row, word in reversed(list(enumerate(space.words)))}
        by_word = np.array([*(row_of.get(word, -1) for word in vocabulary.words), -1])
        rows.append(by_word[np.minimum(terms, len(vocabulary))])
    source, target = (unit_length(space.matrix) for space in vectors)
    cosines, known = np.full(len(entries.counts), _USUAL_COSINE), np.flatnonzero(np.minimum(*rows) >= 0)
    for start in range(0, len(known), _ROWS_AT_ONCE):
        part = known[start : start + _ROWS_AT_ONCE]
        cosines[part] = np.einsum("ij,ij->i", source[rows[0][part]], target[rows[1][part]])
    return cosines
