"""What the rescorer is told of each candidate link: the encoder's view of it, the corpus's, and the two together."""

from functools import cache
from typing import NamedTuple

import numpy as np

from syntalign.alignment.cells import Cells, append_zero, link_counts, spelling_similarities
from syntalign.alignment.contract import FORWARD, REVERSE
from syntalign.alignment.encoder.encoding import EncodedPairs
from syntalign.alignment.encoder.network import STEPS, NetworkInputs, product
from syntalign.alignment.encoder.scoring import EncoderSettings, evidence, pick_probabilities, staying
from syntalign.alignment.joint.chain import initial_jumps
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.table import PairCounts
from syntalign.alignment.joint.words import STEM, WORD, EncodedText, JointVocabulary, Statistics
from syntalign.data.bitext import Bitext, Text
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from, row_places
from syntalign.runtime.chunks import Chunk

# The rescorers were fitted with these, and with the features below as they are.
_SETTINGS = EncoderSettings(slope=4.5, assisting_sharpness=14.0)
_SHARPNESS = 16.0
_LEAST_PROBABILITY = 0.02  # A candidate has this much from one of the aligners, or lies beside a likely link.
_LIKELY = 0.4
_RARITY_WITHOUT_CORPUS = 100.0


class Axes(NamedTuple):
    """Directions among an encoder's unit states, from `benchmarks/encoder_fitting.py`."""

    mean: np.ndarray
    noise: np.ndarray  # Columns: those in which translations differ most, each as long as the share to remove.
    shared: np.ndarray  # Columns: those in which they agree most. They tell parts of speech, in any language.


@cache
def untrained_model() -> JointModel:
    """The default aligner before it has seen any text: it knows spelling, and that links mostly go forward."""
    nothing = JointVocabulary([""], np.array([_RARITY_WITHOUT_CORPUS]))
    pairs = PairCounts(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int64))
    return JointModel(JointSettings(), nothing, nothing, pairs, np.stack([initial_jumps()] * 2), [])


class LinkFeatures:
    """Bound to a bitext and to the default aligner, if there is one. Threads call it at once."""

    def __init__(self, model: JointModel | None, bitext: Bitext, axes: Axes) -> None:
        untrained = untrained_model().scorer(bitext)
        self._plain, self._axes = untrained if model is None else model.scorer(bitext), axes
        self._assisted = staying(untrained, _SETTINGS), staying(self._plain, _SETTINGS)
        self._shapes = _shapes(bitext.source), _shapes(bitext.target)
        self._corpus_size = 0.0 if model is None else float(_saturated(model.source.occurrences.sum(), 10_000))

    def __call__(self, chunk: Chunk, pairs: EncodedPairs, centred: Matrices) -> NetworkInputs:
        """From what `Encoder.encode` gives for the chunk, of which some pair must have words."""
        vectors, traits = zip(*(self._projected(pairs, side) for side in (0, 1)), strict=True)
        absolute = _pair_products(vectors[0], vectors[1], centred)
        # A side of one word has no centred vector.
        either = centred._replace(values=np.where(centred.values, centred.values, absolute.values))
        factors = evidence(either, _SETTINGS)
        # The corpus alone, the encoder with word order and spelling alone, and both.
        found = [self._plain.posteriors(chunk, (FORWARD, REVERSE))]
        found += [list(scorer.posteriors_given(chunk, factors)) for scorer in self._assisted]
        posteriors = np.array([[reverse.values, forward.values] for forward, reverse in found])
        picks = np.array([pick_probabilities(own, _SHARPNESS)[::-1] for own in (centred, absolute)])
        every = Cells.every(centred.rows, centred.columns)
        cells = _candidates(every, posteriors, picks)

        plain, parameters = self._plain, self._plain.parameters
        texts, axes = (plain.source, plain.target), (cells.source, cells.target)
        tokens = [_tokens(text, chunk) for text in texts]
        linked = [own[axis.words] for own, axis in zip(tokens, axes, strict=True)]
        entries = [text.entries[own] for text, own in zip(texts, linked, strict=True)]
        counts = [link_counts(parameters.table, *(own[:, level].copy() for own in entries)) for level in (WORD, STEM)]
        similarities, padded = (centred.values, absolute.values), append_zero(absolute.values)
        both = [
            *(2 * own[cells.places] for own in similarities),
            *(2 * padded[cells.moved(step, step)] for step in (-1, 1)),
            *(_saturated(own, half) for own in counts for half in (1, 10)),
            spelling_similarities(plain.source.spellings, plain.target.spellings, *linked),
            np.abs(np.subtract(*((axis.positions + 0.5) / axis.lengths for axis in axes))),
            np.full(len(cells), self._corpus_size),
        ]
        sides = []
        for side, (axis, whole) in enumerate(zip(axes, (every.source, every.target), strict=True)):
            statistics = parameters.target if side else parameters.source
            best = [whole.maxima(own) for own in similarities]
            probabilities = np.concatenate([posteriors[:, side], picks[:, side]])[:, cells.places]
            of_link = [
                *probabilities,
                *np.log((probabilities + 1e-3) / (1.001 - np.minimum(probabilities, 1))) / 4,
                *(4 * (top[axis.words] - own[cells.places]) for top, own in zip(best, similarities, strict=True)),
                *(2 * padded[cells.moved(*(step, 0)[:: 1 - 2 * side])] for step in (-1, 1)),
                *(own / (statistics.links[entries[side][:, level]] + 2) for level, own in enumerate(counts)),
            ]
            lengths = centred.columns if side else centred.rows
            known = _corpus_features(statistics, texts[side].entries[tokens[side]])
            of_word = [
                *(2 * top for top in best),
                *(np.minimum(whole.sums(own), 2) for own in posteriors[:, 1 - side]),
                *(whole.sums(own) for own in posteriors[:, side]),
                *known,
                *self._shapes[side][tokens[side]].T,
                *_place_features(lengths, vectors[side]),
                *(2 * _sentence_means(own, lengths) for own in (*best, known[0], traits[side][:, 0])),
            ]
            words = np.column_stack([*of_word, traits[side]]).astype(np.float32)
            sides.append(np.hstack([np.array(of_link, np.float32).T, words[axis.words]]))
        around = np.column_stack([cells.around(*step) for step in STEPS])
        return NetworkInputs(cells, np.array(both, np.float32).T, (sides[0], sides[1]), around)

    def _projected(self, pairs: EncodedPairs, side: int) -> tuple[np.ndarray, np.ndarray]:
        """For the words of one side: unit vectors that need no sentence mean, and what else the encoder shows."""
        mean, noise, shared = self._axes
        sentences = [pair[side] for pair in pairs if pair]
        _, states, pieces, unknown = (np.concatenate(column) for column in zip(*sentences, strict=True))
        states = unit_rows(states) - mean
        cleaned = unit_rows(states - product(product(states, noise), noise.T))
        return cleaned, np.column_stack([np.log(pieces), unknown, product(states, shared)])


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("wd,wd->w", vectors, vectors))
    units: np.ndarray = vectors / np.maximum(lengths, np.float32(1e-6))[:, None]
    return units


def _pair_products(source: np.ndarray, target: np.ndarray, like: Matrices) -> Matrices:
    result = Matrices.zeros(like.rows, like.columns)
    rows, columns = offsets_from(like.rows), offsets_from(like.columns)
    for pair in np.flatnonzero(like.rows).tolist():
        first, second = source[rows[pair] : rows[pair + 1]], target[columns[pair] : columns[pair + 1]]
        np.einsum("sd,td->st", first, second, out=result.matrix(pair))
    return result


def _candidates(every: Cells, posteriors: np.ndarray, picks: np.ndarray) -> Cells:
    best = np.maximum(posteriors.max(axis=(0, 1)), np.sqrt(picks.prod(axis=1)).max(axis=0))
    kept = np.append(best > _LEAST_PROBABILITY, False)
    likely = every.where(posteriors[-1].mean(axis=0) > _LIKELY)
    for step in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        kept[likely.moved(*step)] = True
    return every.where(kept[:-1])


def _tokens(text: EncodedText, chunk: Chunk) -> np.ndarray:
    """The chunk's words, numbered as an `Axis` does."""
    aligned = chunk.start + np.flatnonzero(text.lengths[chunk.start : chunk.stop])
    tokens: np.ndarray = text.tokens[row_places(text.offsets, aligned)[0]]
    return tokens


def _shapes(text: Text) -> np.ndarray:
    """For each word of the vocabulary: whether it is a mark, or a number, and its length."""
    rows = [
        (not any(map(str.isalnum, word)), word[:1].isdigit(), min(len(word.encode(errors="replace")), 12) / 6)
        for word in text.vocabulary.words
    ]
    return np.array(rows, np.float32).reshape(-1, 3)


def _corpus_features(statistics: Statistics, entries: np.ndarray) -> list[np.ndarray]:
    words, stems = statistics.links[entries[:, WORD]], statistics.links[entries[:, STEM]]
    unlinked = np.log(statistics.null[entries[:, WORD]] / JointSettings().null_weight + 1e-3)
    return [_saturated(stems, 4), _saturated(words, 4), _saturated(words, 100), np.clip(unlinked, -2, 2) / 2]


def _place_features(lengths: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
    """Where each word stands, and how like the words before and after it it is."""
    own_length = lengths.repeat(lengths)
    places = np.arange(len(vectors)) - offsets_from(lengths)[:-1].repeat(lengths)
    first, last = places == 0, places == own_length - 1
    next_to = np.einsum("wd,wd->w", vectors[:-1], vectors[1:])
    before, after = np.append(0, next_to) * ~first, np.append(next_to, 0) * ~last
    return [first, last, 2 * before, 2 * after, 1 / own_length, _saturated(own_length, 20)]


def _sentence_means(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    sentences = np.arange(len(lengths)).repeat(lengths)
    means: np.ndarray = np.bincount(sentences, values)[sentences] / lengths[sentences]
    return means


def _saturated(amounts: np.ndarray, half: float) -> np.ndarray:
    """From 0 to 1, so that a corpus larger than any that the rescorer has seen is no surprise to it."""
    return amounts / (amounts + half)
