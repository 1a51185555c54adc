"""What is found of each pair: a score, and the likeliest thing to be wrong with it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import Model


class Fault(IntEnum):
    EMPTY = 0
    UNRELATED = 1
    WRONG_LANGUAGE = 2
    TRUNCATED = 3
    UNTRANSLATED = 4
    NUMBER = 5
    PLACEHOLDER = 6
    TAG = 7
    NEGATION = 8


class FaultySide(IntEnum):
    """The one that is empty, in the wrong language, cut short, or a copy of the other."""

    NEITHER = 0
    SOURCE = 1
    TARGET = 2


class Verdicts(NamedTuple):
    """A value for each pair. A sound pair has a likeliest fault too, which means nothing."""

    scores: np.ndarray  # From 0 to 1. They are 0 where a side is empty or too long to align.
    faults: np.ndarray
    sides: np.ndarray
    model: Model  # The one that was loaded or trained.
