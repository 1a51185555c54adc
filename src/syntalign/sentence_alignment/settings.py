"""The aligner's constants, chosen on the dev sets of Text+Berg and MAC. Scores are natural logarithms."""

from typing import NamedTuple


class Settings(NamedTuple):
    # The word table.
    iterations: int = 5
    folds: int = 12
    stretch: int = 10  # Successive beads in one fold.
    equal_count: float = 4.0  # What equal stems start with,
    unseen: float = 0.02  # and, within EM, any other pair.
    smoothing: float = 1.5  # Occurrences without a link that each stem is given.
    trust: float = 0.9  # The most of a stem that the table may explain.
    least_count: float = 0.06  # Of an entry that is kept,
    least_share: float = 0.004  # and as a share of its stems' occurrences.
    tension: float = 10.0  # Of the pull towards a bead's diagonal,
    floor: float = 0.2  # and the weight of a link that is far from it.

    # The difference in length follows Student's t, with a variance that grows as this power of the length.
    tails: float = 5.0
    power: float = 1.3

    # Weights: of words in the band, of words in their places, and of the edges and joins of sentences.
    words: float = 0.4
    placed: float = 0.3
    marks: float = 0.4
    joins: float = 0.6
    # The last pass has its own. In earlier ones, the style would learn them over and over.
    last_placed: float = 0.22
    last_form: float = 0.9
    last_gap_open: float = 1.5

    gap_extend: float = -0.7
    long_open: float = -14.0
    long_extend: float = -0.2
    unrelated: float = 0.2  # The share of a usual sentence's score that one in a long gap gets.
    margin: int = 2  # Sentences around the last path.
    price: float = 0.3  # What a bead's posterior must pass to be worth proposing.

    encoder: float = 0.085  # Its weight,
    placed_with_encoder: float = 0.11  # and what is left of the table's.
    sharpness: float = 22.0
    encoder_trust: float = 0.9
    encoder_tension: float = 6.0

    # A confidence's log odds are a linear function of the posterior's.
    calibration_slope: float = 0.8
    calibration_shift: float = -0.15
