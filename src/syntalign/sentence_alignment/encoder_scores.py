"""What a multilingual encoder says about beads. Each sentence is encoded once, and beads are compared word by word.

The ratios are those of `word_scores.placed_scores`, with exp(sharpness * cosine) in place of the table.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from syntalign.sentence_alignment.settings import Settings

# For each sentence, its words' states, one in a row.
Encode = Callable[[Sequence[str]], Iterable[np.ndarray]]

_BLOCK = 400  # Source sentences whose states are held at a time.
_CHANCE_WORDS = 1024
_MOST_WORDS = 256  # Of one sentence.


class _States:
    """The states of a window of sentences that moves forward."""

    def __init__(self, texts: Sequence[str], encode: Encode) -> None:
        self._texts, self._encode = texts, encode
        self._held: dict[int, np.ndarray] = {}

    def window(self, spans: np.ndarray, needed_from: int) -> tuple[np.ndarray, np.ndarray]:
        """The words of these runs of sentences, and each run's first and last row in them."""
        wanted = sorted({number for start, stop in spans.tolist() for number in range(start, stop)})
        missing = [number for number in wanted if number not in self._held]
        for number, states in zip(missing, self._encode([self._texts[number] for number in missing]), strict=True):
            self._held[number] = states[:: len(states) // (_MOST_WORDS + 1) + 1]
        held = [self._held[number] for number in wanted]
        self._held = {number: states for number, states in self._held.items() if number >= needed_from}
        return np.concatenate(held), np.cumsum([0, *map(len, held)])[np.searchsorted(wanted, spans)]


def encoder_scores(
    spans: np.ndarray, sources: Sequence[str], targets: Sequence[str], encode: Encode, settings: Settings
) -> np.ndarray:
    """The sum of each bead's log ratios. `spans` rise by their last source sentence."""
    scores = np.zeros(len(spans))
    sides = _States(sources, encode), _States(targets, encode)
    blocks = max(round((spans[-1, 2] - spans[0, 0]) / _BLOCK), 1)
    for block in np.array_split(np.arange(len(spans)), min(blocks, len(spans))):
        later = spans[block[-1] + 1 :, :2].min(axis=0, initial=np.iinfo(np.int64).max)
        (one, rows), (other, columns) = (side.window(spans[block, k::2], later[k]) for k, side in enumerate(sides))
        if not len(one) or not len(other):
            continue
        one, other = _centred(one), _centred(other)
        chances = _by_chance(one, other, settings.sharpness), _by_chance(other, one, settings.sharpness)
        for bead, (top, bottom), (left, right) in zip(block, rows.tolist(), columns.tolist(), strict=True):
            if top < bottom and left < right:
                similar = np.exp(settings.sharpness * one[top:bottom] @ other[left:right].T)
                scores[bead] = _log_ratios(similar, chances[0][top:bottom], chances[1][left:right], settings)
    return scores


def _centred(states: np.ndarray) -> np.ndarray:
    """Without what all the words of one language have in common."""
    states = states - states.mean(axis=0)
    return np.asarray(states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-6), np.float32)


def _by_chance(states: np.ndarray, others: np.ndarray, sharpness: float) -> np.ndarray:
    sample = sharpness * others[:: len(others) // _CHANCE_WORDS + 1].T
    parts = np.array_split(states, len(states) // _CHANCE_WORDS + 1)
    return np.concatenate([np.exp(part @ sample).mean(axis=1) for part in parts])


def _log_ratios(
    similar: np.ndarray, source_chances: np.ndarray, target_chances: np.ndarray, settings: Settings
) -> float:
    rows, columns = ((np.arange(size, dtype=np.float32) + 0.5) / size for size in similar.shape)
    near = settings.floor + np.exp(-settings.encoder_tension * abs(rows[:, None] - columns))
    similar *= near
    ratios = np.concatenate(
        [
            similar.sum(axis=1) / (near.sum(axis=1) * source_chances),
            similar.sum(axis=0) / (near.sum(axis=0) * target_chances),
        ]
    )
    return float(np.log(1 - settings.encoder_trust + settings.encoder_trust * ratios).sum())
