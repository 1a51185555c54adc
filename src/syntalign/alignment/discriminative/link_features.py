"""Features of a link's surroundings, given a probability for every candidate.

They are first computed on the unsupervised posteriors, and then again on what each network has found.
"""

import numpy as np

from syntalign.alignment.discriminative.cells import Axis, Cells, or_zero
from syntalign.alignment.discriminative.columns import Features
from syntalign.alignment.discriminative.view import View, Words
from syntalign.data.trees import ROOT

_AROUND = (
    *((down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right),
    *((0, -2), (0, 2), (-2, 0), (2, 0)),
)
_FURTHER = {"in order": ((1, 2), (2, 1), (2, 2)), "crossing": ((1, -2), (2, -1), (2, -2))}
_TINY = np.float32(1e-4)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.log((probabilities + _TINY) / (np.maximum(1 - probabilities, 0) + _TINY))
    return odds


def neighbours(view: View, cells: Cells, links: np.ndarray) -> Features:
    """The links around this one, its rivals, and where the neighbouring words' links go."""
    padded = or_zero(links)

    def at(down: int, right: int) -> np.ndarray:
        values: np.ndarray = padded.take(cells.around(down, right))
        return values

    features: Features = {"log-odds": log_odds(links), "probability": links}
    features |= {f"link at {down:+},{right:+}": at(down, right) for down, right in _AROUND}
    for name, steps in _FURTHER.items():
        features[f"earlier links {name}"] = sum(at(-down, -right) for down, right in steps)  # type: ignore[assignment]
        features[f"later links {name}"] = sum(at(down, right) for down, right in steps)  # type: ignore[assignment]
    for side, axis, other in (("source", cells.source, cells.target), ("target", cells.target, cells.source)):
        sums, best, partners = axis.sums(links), axis.maxima(links), _best_partners(axis, other, links)
        features[f"{side} word's other links"] = np.minimum(sums[axis.words] - links, 3)
        features[f"{side} word's best link"] = best[axis.words]
        features[f"share of {side} word's best"] = links / (best[axis.words] + _TINY)
        way = _squashed(partners[axis.words] - other.positions)
        features[f"way to {side} word's best"], features[f"distance to {side} word's best"] = way, np.abs(way)
        for step, name in ((-1, "previous"), (1, "next")):
            strength = axis.beside(best, step)
            features[f"{name} {side} word's best link"] = strength
            way = _squashed(axis.beside(partners, step) - other.positions)
            features[f"way to {name} {side} word's best"] = strength * way
            features[f"distance to {name} {side} word's best"] = strength * np.abs(way)
    return features


def source_heads(view: View, cells: Cells, links: np.ndarray) -> Features:
    return _relatives(cells, links, _head_steps(view.source, cells.source), down=True)


def target_heads(view: View, cells: Cells, links: np.ndarray) -> Features:
    return _relatives(cells, links, _head_steps(view.target, cells.target), down=False)


def both_heads(view: View, cells: Cells, links: np.ndarray) -> Features:
    """Whether the two words' heads are linked, and their dependents."""
    down, right = _head_steps(view.source, cells.source), _head_steps(view.target, cells.target)
    above = cells.numbers(np.where((down != 0) & (right != 0), cells.moved(down, right), -1))
    return {"link of heads": or_zero(links)[above], "links of dependents": _sent(above, links)}


def _relatives(cells: Cells, links: np.ndarray, steps: np.ndarray, *, down: bool) -> Features:
    """How a word's head and dependents are linked to the cell's other word."""
    axis, other = (cells.source, cells.target) if down else (cells.target, cells.source)
    above = cells.numbers(np.where(steps != 0, cells.moved(steps, 0) if down else cells.moved(0, steps), -1))
    heads = axis.words + steps
    strength = axis.maxima(links)[heads] * (steps != 0)
    way = _squashed(_best_partners(axis, other, links)[heads] - other.positions)
    return {
        "head's link": or_zero(links)[above],
        "dependents' links": _sent(above, links),
        "head's best link": strength,
        "way to head's best": strength * way,
        "distance to head's best": strength * np.abs(way),
    }


def _head_steps(words: Words, axis: Axis) -> np.ndarray:
    """For each cell, how far on its word's head is; 0 for a root."""
    trees = words.language.text.trees
    assert trees is not None
    heads = trees.heads.values[words.places]
    return np.where(heads == ROOT, 0, heads - words.positions)[axis.words]


def _sent(receivers: np.ndarray, links: np.ndarray) -> np.ndarray:
    return np.bincount(receivers, links, len(links) + 1)[:-1]


def _best_partners(axis: Axis, other: Axis, links: np.ndarray) -> np.ndarray:
    """For each word, the position of its likeliest link."""
    is_best = links == axis.maxima(links)[axis.words]
    return axis.maxima(other.positions * is_best)


def _squashed(distances: np.ndarray) -> np.ndarray:
    """From -1 to 1, telling short distances apart best."""
    signed = distances.astype(np.float32)
    squashed: np.ndarray = signed / (np.abs(signed) + 3)
    return squashed
