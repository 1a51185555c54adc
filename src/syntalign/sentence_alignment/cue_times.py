"""Subtitles' times as evidence. The two files may be shifted, run at different frame rates, or be cut differently."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from syntalign.sentence_alignment.beads import DocumentSentences

_NEIGHBOURS = 12  # Beads on each side that set the shift at one place.
_LEAST_ERROR = 0.1  # Seconds.
_LOWEST_SCORE = -5.0


class Clock(NamedTuple):
    """The start and end of each sentence of a pair of documents, both in the target's time."""

    source: np.ndarray
    target: np.ndarray
    error: float  # The median difference between times that should be equal.
    interval: float  # And between one sentence and the next.
    is_telling: bool  # Whether the times match far better than those of any two evenly paced files would.

    def scores(self, sources: np.ndarray, targets: np.ndarray, edge: int) -> np.ndarray:
        """Half the log ratio, Cauchy against chance, that these sentences start (edge 0) or end (1) together."""
        differences = self.source[:, edge].take(sources, mode="clip") - self.target[:, edge].take(targets, mode="clip")
        densities = self.interval / (np.pi * self.error * (1 + (differences / self.error) ** 2))
        return np.asarray(np.maximum(np.log(densities), _LOWEST_SCORE) / 2, np.float32)


def sentence_times(document: DocumentSentences) -> np.ndarray | None:
    """Sentences that carry the same times share them out by length."""
    if document.times is None:
        return None
    times = np.array(document.times, float).reshape(-1, 2)
    if not np.isfinite(times).all():
        return None
    new = np.append(True, (times[1:] != times[:-1]).any(axis=1))
    cues, firsts = np.cumsum(new) - 1, np.flatnonzero(new)
    before = np.cumsum([0] + [len(text) + 1 for text in document.texts])
    shares = np.stack([before[:-1], before[1:]], axis=1) - before[firsts][cues, None]
    shares = shares / np.diff(before[np.append(firsts, len(times))])[cues, None]
    return np.asarray(times[:, :1] + shares * np.diff(times, axis=1))


def learn_clock(source: np.ndarray, target: np.ndarray, starts: np.ndarray) -> Clock | None:
    """From the corners at which beads start, by medians, as many may be wrong. None if times tell nothing."""
    one, other = source[starts[:, 0], 0], target[starts[:, 1], 0]
    step = max(min(len(starts) // 2, 2 * _NEIGHBOURS), 1)
    spans, other_spans = one[step:] - one[:-step], other[step:] - other[:-step]
    if (spans > 0).sum() < 2:
        return None
    rate = np.median(other_spans[spans > 0] / spans[spans > 0])
    shifts = other - rate * one
    local = np.median(sliding_window_view(np.pad(shifts, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1), axis=1)
    error = max(float(np.median(abs(shifts - local))), _LEAST_ERROR)
    intervals = abs(np.diff(target[:, 0]))
    interval = float(np.median(intervals))
    if error > interval / 3:
        return None
    shifted = rate * source + np.interp(np.arange(len(source)), starts[:, 0], local)[:, None]
    return Clock(shifted, target, error, interval, bool(np.median(abs(intervals - interval)) > 4 * error))
