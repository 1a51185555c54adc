"""What a bead's form says: its shape, its two lengths, its punctuation and its place in the documents' structure.

Translators differ in how freely they split, join and expand, so all of it is estimated from the last pass's beads.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.jit import kernel
from syntalign.sentence_alignment.beads import DocumentSentences
from syntalign.sentence_alignment.lattice import IMPOSSIBLE, LONGEST, SHAPES, Band, corner_number
from syntalign.sentence_alignment.settings import Settings
from syntalign.sentence_alignment.words import ENDING_CLASSES, OPENING_CLASSES, DocumentWords

_MOST_KINDS = 8
_STRUCTURE_CLASSES = 2 * _MOST_KINDS + 1  # The last is for documents whose structure is unknown.
_CLASSES = max(ENDING_CLASSES, OPENING_CLASSES, _STRUCTURE_CLASSES)
ENDING, OPENING, STRUCTURE = range(3)
_EQUAL_SHARES = (0.5, 0.3, 0.7)  # How often a class is taken to carry over into the translation, before any is seen.
_PRIOR_BEADS = 20
_USUAL_SPREAD = 1.0
_MOST_RATIO = 3
_COPY_SCORE = 4.0
_ACROSS_PARAGRAPHS = -4.0  # Where every sentence is a paragraph, the average break would hide that these are rare.


class Style(NamedTuple):
    """How one document was translated."""

    ratio: float  # Of the target's length to the source's.
    spread: float  # Of the difference in length.
    shapes: np.ndarray  # The share of each shape, and then of gaps that open in the source and in the target.


class Marks(NamedTuple):
    """What the edges of sentences say."""

    source: np.ndarray  # Each sentence's class of ENDING, OPENING and STRUCTURE.
    target: np.ndarray
    agreement: np.ndarray  # For each of those, the score of a source and a target class at the same edge of a bead.
    source_joins: np.ndarray  # The score of each sentence sharing a bead with the one before it.
    target_joins: np.ndarray

    def structure_scores(self, spans: np.ndarray) -> np.ndarray:
        classes = self.source[STRUCTURE, spans[:, 0]], self.target[STRUCTURE, spans[:, 1]]
        return np.asarray(self.agreement[STRUCTURE][classes])

    def without_structure(self) -> "Marks":
        agreement = self.agreement * (np.arange(len(self.agreement)) != STRUCTURE)[:, None, None]
        return Marks(self.source, self.target, agreement, 0 * self.source_joins, 0 * self.target_joins)


def mark_classes(
    pairs: Sequence[tuple[DocumentSentences, DocumentSentences]], source: DocumentWords, target: DocumentWords
) -> list[np.ndarray]:
    structure: tuple[list[np.ndarray], list[np.ndarray]] = [], []
    kinds: dict[str, int] = {}
    for pair in pairs:
        for document, classes in zip(pair, structure, strict=True):
            own = np.zeros(len(document), np.int8)
            if document.kinds is not None and all(one.kinds is not None for one in pair):
                names, ids = Vocabulary.encode(document.kinds)
                numbers = [min(kinds.setdefault(name, len(kinds)), _MOST_KINDS - 1) for name in names.words]
                own += 2 * np.array(numbers, np.int8)[ids]
            if document.starts_paragraph is not None:
                own += np.array(document.starts_paragraph, bool)
            elif document.kinds is None:
                own[:] = _STRUCTURE_CLASSES - 1
            classes.append(own)
    return [
        np.stack([side.endings, side.openings, np.concatenate(classes)])
        for side, classes in zip((source, target), structure, strict=True)
    ]


def learn_marks(classes: Sequence[np.ndarray], spans: np.ndarray, weights: np.ndarray, settings: Settings) -> Marks:
    agreement = np.zeros((3, _CLASSES, _CLASSES))
    for mark, equal in enumerate(_EQUAL_SHARES):
        edges = spans[:, 2:] - 1 if mark == ENDING else spans[:, :2]
        found = classes[0][mark, edges[:, 0]].astype(np.int64) * _CLASSES + classes[1][mark, edges[:, 1]]
        counts = np.bincount(found, weights, _CLASSES**2).reshape(_CLASSES, _CLASSES)
        one, other = (np.bincount(side[mark], minlength=_CLASSES) + 0.1 for side in classes)
        one, other = one / one.sum(), other / other.sum()
        kept = equal * np.minimum(one, other)
        usual = np.diag(kept) + np.outer(one - kept, other - kept) / (1 - kept.sum())
        joint = counts + 5 * _PRIOR_BEADS * usual
        agreement[mark] = np.log(joint * joint.sum() / np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    joins = [_joins(side, spans[:, k::2], weights) * settings.joins for k, side in enumerate(classes)]
    return Marks(classes[0], classes[1], agreement * settings.marks, *joins)


def _joins(classes: np.ndarray, spans: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The log odds, against the average, that a bead runs on across each kind of break between two sentences."""
    new_paragraph = classes[STRUCTURE] % 2
    breaks = (np.roll(classes[ENDING], 1).astype(np.int64) * OPENING_CLASSES + classes[OPENING]) * 2 + new_paragraph
    size = 2 * ENDING_CLASSES * OPENING_CLASSES
    apart, joined = np.bincount(breaks[spans[:, 0]], weights, size), np.zeros(size)
    for step in range(1, LONGEST):
        longer = spans[:, 0] + step < spans[:, 1]
        joined += np.bincount(breaks[spans[longer, 0] + step], weights[longer], size)
    rate = (joined.sum() + 1) / (joined.sum() + apart.sum() + 10)
    usual = np.tile([1.0, 0.2], size // 2)
    usual /= usual[breaks].mean() if len(breaks) else 1
    ratios = (joined + 2 * usual) / (rate * (joined + apart) + 2)
    chances = np.minimum(ratios * rate, 0.9)
    scores = np.log(chances / (1 - chances) * (1 - rate) / rate)[breaks]
    return np.asarray(scores + _ACROSS_PARAGRAPHS * new_paragraph, np.float32)


def first_styles(source: DocumentWords, target: DocumentWords) -> list[Style]:
    """Guesses: that the texts are complete, that sentences correspond, or that the languages are equally wordy."""
    whole = target.characters[-1] / source.characters[-1]
    by_sentence = whole * len(source.endings) / len(target.endings)
    ratios: list[float] = []
    for ratio in np.clip([whole, by_sentence, 1], 1 / _MOST_RATIO, _MOST_RATIO):
        if all(abs(math.log(ratio / other)) > 0.15 for other in ratios):
            ratios.append(float(ratio))
    return [_first_style(ratio, ratio / by_sentence) for ratio in ratios]


def _first_style(ratio: float, targets_per_source: float) -> Style:
    extra = SHAPES - 1
    leaning = (extra[:, 1] - extra[:, 0]) / np.sqrt(np.maximum(extra.max(axis=1), 1))
    shapes = np.exp(-1.7 * extra.sum(axis=1) - 0.5 * extra.any(axis=1) + 0.4 * extra.all(axis=1))
    shapes *= np.clip(targets_per_source, 0.5, 2) ** (2.5 * leaning)
    return Style(ratio, _USUAL_SPREAD, np.append(shapes / shapes.sum() * 0.98, [0.01, 0.01]))


def learn_style(
    source: DocumentWords,
    target: DocumentWords,
    spans: np.ndarray,
    weights: np.ndarray,
    shapes: np.ndarray,
    usual: Style,
    settings: Settings,
) -> Style:
    """From beads and the expected count of each shape; with few of them, it stays near the usual style."""
    one, other = (np.diff(side.characters[spans[:, k::2]])[:, 0] for k, side in enumerate((source, target)))
    prior = 3 * 80
    ratio = ((weights * other).sum() + prior * math.sqrt(usual.ratio)) / (
        (weights * one).sum() + prior / math.sqrt(usual.ratio)
    )
    one, other = one * math.sqrt(ratio), other / math.sqrt(ratio)
    squares = (one - other) ** 2 / ((one + other) / 2 + 10) ** settings.power
    spread = usual.spread
    for _ in range(5):  # EM for the scale of Student's t.
        robust = squares * (settings.tails + 1) / (settings.tails + squares / spread)
        spread = ((weights * robust).sum() + _PRIOR_BEADS * usual.spread) / (weights.sum() + _PRIOR_BEADS)
    shapes = shapes + 3 * _PRIOR_BEADS * usual.shapes
    return Style(float(ratio), max(float(spread), 0.05), shapes / shapes.sum())


def form_scores(
    band: Band,
    source: DocumentWords,
    target: DocumentWords,
    style: Style,
    marks: Marks,
    edges: tuple[np.ndarray, np.ndarray] | None,
    settings: Settings,
) -> np.ndarray:
    """By corner and by the shape that ends there. `edges` are scores for starting and for ending at each corner."""
    starting, ending = edges or (np.zeros(band.size, np.float32),) * 2
    shapes = np.log(style.shapes[: len(SHAPES)])
    tails = settings.tails
    shapes += math.lgamma((tails + 1) / 2) - math.lgamma(tails / 2) - math.log(math.pi * tails * style.spread) / 2
    rows, columns = np.arange(band.first, band.first + len(band.starts)), np.arange(band.starts[0], band.stops[-1])
    one = _runs(source, rows, math.sqrt(style.ratio), marks.source_joins)
    other = _runs(target, columns, 1 / math.sqrt(style.ratio), marks.target_joins)
    scores = np.empty((band.size, len(SHAPES)), np.float32)
    # By a bead's mean length: a table is quicker than powers and logarithms.
    variances = (np.arange(4096) + 10.0) ** settings.power
    _score(
        band,
        *one,
        *other,
        source.checksums,
        target.checksums,
        marks,
        starting,
        ending,
        shapes,
        1 / (variances * style.spread * tails),
        -np.log(variances) / 2,
        (tails + 1) / 2,
        scores,
    )
    return scores


def _runs(side: DocumentWords, ends: np.ndarray, scale: float, joins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each run of sentences that ends at these places, and the part of a score that is its own."""
    counts = np.arange(1, LONGEST + 1)
    starts = np.maximum(ends[:, None] - counts, ends[0])
    lengths = np.maximum(side.characters[ends, None] - side.characters[starts], 1) * scale
    # A match is worth more where such a length is rare by chance, which is modelled as a gamma distribution.
    own = lengths[1:, 0]
    mean = own.mean() if len(own) else 1.0
    skew = (np.log(mean / own).sum() + 0.35 * 3) / (len(own) + 3)
    single = (3 - skew + math.sqrt((skew - 3) ** 2 + 24 * skew)) / (12 * skew)  # Minka's estimate of the shape.
    shape, rate = single * counts, single / mean
    capped = np.minimum(lengths * rate, shape + 8)
    chance = (shape - 1) * np.log(capped) - capped + math.log(rate) - np.array([math.lgamma(one) for one in shape])
    scores = -chance / 2
    scores[:, 1:] += np.cumsum(joins[starts[:, :-1].clip(max=len(joins) - 1)], axis=1)
    return lengths, scores


@kernel
def _score(
    band: Band,
    source_lengths: np.ndarray,
    source_scores: np.ndarray,
    target_lengths: np.ndarray,
    target_scores: np.ndarray,
    source_checksums: np.ndarray,
    target_checksums: np.ndarray,
    marks: Marks,
    starting: np.ndarray,
    ending: np.ndarray,
    shapes: np.ndarray,
    precisions: np.ndarray,
    heights: np.ndarray,
    decay: float,
    scores: np.ndarray,
) -> None:
    for row in range(len(band.starts)):
        i = band.first + row
        for j in range(band.starts[row], band.stops[row]):
            here, column = band.origins[row] + j, j - band.starts[0]
            for shape in range(len(SHAPES)):
                a, b = SHAPES[shape, 0], SHAPES[shape, 1]
                before = corner_number(band, row - a, j - b)
                if before < 0:
                    scores[here, shape] = IMPOSSIBLE
                    continue
                one, other = source_lengths[row, a - 1], target_lengths[column, b - 1]
                mean = min(int((one + other) / 2), len(heights) - 1)
                score = shapes[shape] + source_scores[row, a - 1] + target_scores[column, b - 1] + heights[mean]
                checksum = source_checksums[i] - source_checksums[i - a]
                if checksum and checksum == target_checksums[j] - target_checksums[j - b]:
                    score += _COPY_SCORE
                else:
                    score -= decay * math.log(np.float32(1 + (one - other) ** 2 * precisions[mean]))
                score += starting[before] + ending[here]
                score += marks.agreement[ENDING, marks.source[ENDING, i - 1], marks.target[ENDING, j - 1]]
                for mark in (OPENING, STRUCTURE):
                    score += marks.agreement[mark, marks.source[mark, i - a], marks.target[mark, j - b]]
                scores[here, shape] = score
