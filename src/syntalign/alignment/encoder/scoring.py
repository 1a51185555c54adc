"""From an encoder's similarities to link probabilities: alone, or as evidence within the default aligner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from syntalign.alignment.contract import FORWARD, REVERSE
from syntalign.alignment.joint.chain import BACK, CURRENT
from syntalign.alignment.joint.emissions import EmissionFactors
from syntalign.alignment.joint.scoring import DEFAULT_THRESHOLD, JointScorer
from syntalign.alignment.joint.words import WORD
from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import Chunk, PerThread
from syntalign.search.posteriors import links_above

Similarities = Callable[[Chunk], Matrices]

_OVER_A_HALF = 0.5001  # with room for rounding
_SUREST = 1 - 1e-6  # float32 posteriors are no more exact than this.


class EncoderSettings(NamedTuple):
    """The constants that turn similarities into links: one set for every language, chosen on the dev sets.

    They serve every encoder but `small` and `large`, which have a `Rescorer`.

    A model stores these, so that it aligns as it did even after the defaults are tuned again.
    """

    # Alone, a word picks among the other side's words and NULL, each by exp(sharpness * similarity).
    sharpness: float = 21.0
    null_similarity: float = 0.14
    # A link's confidence has the odds `odds_factor * odds ** temper`, from the odds of its two posteriors' mean.
    temper: float = 0.78
    odds_factor: float = 1.4

    # Within the default aligner, with `own` and `other` the two words' probabilities of picking each other:
    #   emission ** emission_power * (floor + gain * exp(slope * similarity) * own ** own_power * other ** other_power)
    assisting_sharpness: float = 18.0
    emission_power: float = 0.85
    floor: float = 1.2e-4
    gain: float = 8.0
    slope: float = 6.5
    own_power: float = 1.25
    other_power: float = 2.0
    # Those factors favour one-to-one links. This lets a word that the encoder leaves over join its neighbour's link.
    stay_bonus: float = 150.0
    # A pair's words have best matches of some mean similarity. Below the first of these the encoder does not know the
    # language, and the pair gets the plain posteriors; above the second, the assisted ones; between them, a blend.
    distrusted_similarity: float = 0.14
    trusted_similarity: float = 0.4
    familiar_links: float = 4.0  # The plain posteriors weigh less where few words have been linked this often.
    assisted_temper: float = 0.39
    distrusted_odds_factor: float = 0.85
    trusted_odds_factor: float = 1.2


_USUAL = EncoderSettings()


class _Scorer(ABC):
    """`chunks` are the runs of pairs in which `similarities` works best."""

    def __init__(
        self, similarities: Similarities, settings: EncoderSettings = _USUAL, chunks: Sequence[Chunk] = ()
    ) -> None:
        self._similarities, self._settings, self._chunks = similarities, settings, chunks
        self._last = PerThread[dict[Chunk, Matrices]](dict)

    def chunks(self) -> list[Chunk]:
        return list(self._chunks)

    def similarities(self, chunk: Chunk) -> Matrices:
        """A thread that asks several things about one chunk encodes it once."""
        last = self._last.get()
        if chunk not in last:
            last.clear()
            last[chunk] = self._similarities(chunk)
        return last[chunk]

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        both = dict(zip((FORWARD, REVERSE), self._posteriors(chunk), strict=True))
        return [self.similarities(chunk)._replace(values=both[direction]) for direction in directions]

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        return [links_above(posteriors, _OVER_A_HALF) for posteriors in self.posteriors(chunk, directions)]

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        confidences = self.similarities(chunk)._replace(values=self._confidences(chunk))
        return links_above(confidences, DEFAULT_THRESHOLD if threshold is None else threshold)

    @abstractmethod
    def _posteriors(self, chunk: Chunk) -> np.ndarray:
        """The forward values and the reverse ones."""

    @abstractmethod
    def _confidences(self, chunk: Chunk) -> np.ndarray: ...


class EncoderScorer(_Scorer):
    """The encoder alone."""

    def _posteriors(self, chunk: Chunk) -> np.ndarray:
        return pick_probabilities(self.similarities(chunk), self._settings.sharpness, self._settings.null_similarity)

    def _confidences(self, chunk: Chunk) -> np.ndarray:
        forward, reverse = self._posteriors(chunk)
        return _calibrated(np.sqrt(forward * reverse), self._settings.temper, self._settings.odds_factor)


class AssistedScorer(_Scorer):
    """The default aligner with the encoder's help."""

    def __init__(
        self,
        joint: JointScorer,
        similarities: Similarities,
        settings: EncoderSettings = _USUAL,
        chunks: Sequence[Chunk] = (),
    ) -> None:
        super().__init__(similarities, settings, chunks)
        self._plain, self._staying = joint, staying(joint, settings)

    def _posteriors(self, chunk: Chunk) -> np.ndarray:
        similarities = self.similarities(chunk)
        plain, assisted = (
            np.stack([forward.values, reverse.values])
            for forward, reverse in (
                self._plain.posteriors(chunk, (FORWARD, REVERSE)),
                self._staying.posteriors_given(chunk, evidence(similarities, self._settings)),
            )
        )
        blend: np.ndarray = plain + self._assisted_shares(chunk) * (assisted - plain)
        return blend

    def _confidences(self, chunk: Chunk) -> np.ndarray:
        settings = self._settings
        least, most = settings.distrusted_odds_factor, settings.trusted_odds_factor
        odds_factors = least + self._assisted_shares(chunk) * (most - least)
        return _calibrated(self._posteriors(chunk).mean(axis=0), settings.assisted_temper, odds_factors)

    def _assisted_shares(self, chunk: Chunk) -> np.ndarray:
        """Doubt in the encoder counts only as far as the corpus knows better, so not at all in a few lines of text."""
        similarities = self.similarities(chunk)
        trusted = encoder_reliability(similarities, self._settings)
        doubt = (1 - trusted) * self._familiarity(chunk).repeat(np.diff(similarities.offsets))
        return np.divide(trusted, trusted + doubt, out=np.zeros_like(trusted), where=trusted > 0)

    def _familiarity(self, chunk: Chunk) -> np.ndarray:
        """Each pair's share of words that the default aligner has linked often."""
        plain, familiar, words = self._plain, np.zeros(chunk.size), np.zeros(chunk.size)
        for text, statistics in ((plain.source, plain.parameters.source), (plain.target, plain.parameters.target)):
            offsets = text.offsets[chunk.start : chunk.stop + 1]
            links = statistics.links[text.entries[text.tokens[offsets[0] : offsets[-1]], WORD]]
            familiar += np.diff(offsets_from(links >= self._settings.familiar_links)[offsets - offsets[0]])
            words += np.diff(offsets)
        return (familiar / np.maximum(words, 1)).astype(np.float32)


def staying(joint: JointScorer, settings: EncoderSettings) -> JointScorer:
    jumps = joint.parameters.jumps.copy()
    jumps[:, CURRENT, :, BACK] *= settings.stay_bonus
    return replace(joint, parameters=joint.parameters._replace(jumps=jumps))


def pick_probabilities(similarities: Matrices, sharpness: float, null_similarity: float = -np.inf) -> np.ndarray:
    """For every cell, the probability that its target word picks its source word, and then the other way round."""
    result = np.empty((2, len(similarities.values)), np.float32)
    for pair in np.flatnonzero(similarities.rows).tolist():
        matrix = similarities.matrix(pair)
        weights = np.exp(sharpness * matrix.astype(np.float64))
        # A side of one word has no similarities, which is no reason to leave it unlinked.
        null = np.exp(sharpness * null_similarity) if matrix.any() else 0
        for axis in (0, 1):
            shares = weights / (weights.sum(axis, keepdims=True) + null)
            result[axis, similarities.offsets[pair] : similarities.offsets[pair + 1]] = shares.ravel()
    return result


def evidence(similarities: Matrices, settings: EncoderSettings) -> EmissionFactors:
    own = pick_probabilities(similarities, settings.assisting_sharpness)
    mutual = own**settings.own_power * own[::-1] ** settings.other_power
    factors = settings.floor + settings.gain * np.exp(settings.slope * similarities.values) * mutual
    return EmissionFactors(np.ascontiguousarray(factors, np.float32), settings.emission_power)


def encoder_reliability(similarities: Matrices, settings: EncoderSettings) -> np.ndarray:
    """For every cell, how far the encoder seems to understand the cell's pair, from 0 to 1."""
    best = np.zeros(len(similarities.rows))
    for pair in np.flatnonzero(similarities.rows).tolist():
        matrix = similarities.matrix(pair)
        best[pair] = np.concatenate([matrix.max(axis=0), matrix.max(axis=1)]).mean()
    shares = np.interp(best, (settings.distrusted_similarity, settings.trusted_similarity), (0, 1))
    return shares.astype(np.float32).repeat(np.diff(similarities.offsets))


def _calibrated(probabilities: np.ndarray, temper: float, odds_factor: float | np.ndarray) -> np.ndarray:
    confidences: np.ndarray = expit(temper * logit(np.clip(probabilities, 0, _SUREST)) + np.log(odds_factor))
    return confidences.astype(np.float32)
