"""The aligner's constants, fitted on the dev sets of Text+Berg and MAC."""

from typing import NamedTuple


class Settings(NamedTuple):
    # The table.
    iterations: int = 4
    folds: int = 12
    stretch: int = 10
    smoothing: float = 1.5
    equal_count: float = 4.0
    trust: float = 0.9
    least: float = 0.004
    # Weights.
    words: float = 0.4
    placed: float = 0.3
    tension: float = 10.0
    floor: float = 0.2
    tails: float = 5.0
    power: float = 1.3
    marks: float = 0.4
    joins: float = 0.6
    gap_open: float = 1.5
    gap_extend: float = -0.7
    long_open: float = -14.0
    long_extend: float = -0.2
    price: float = 0.3
    encoder: float = 0.3
    sharpness: float = 14.0
    enc_trust: float = 0.7
    enc_tension: float = 4.0
    form: float = 0.9
    last_placed: float = 0.22
    margin: int = 2
    centre: float = 1.0
    unseen: float = 0.02
    min_count: float = 0.06
    unrelated: float = 0.2
    calibration_slope: float = 1.0
    calibration_shift: float = 0.0
