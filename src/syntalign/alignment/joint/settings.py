"""The default aligner's constants: one set for every language, chosen on the dev sets."""

from typing import NamedTuple


class Settings(NamedTuple):
    """A model stores these, so that it aligns as it did even after the defaults are tuned again."""

    # An emission is a ratio to the word's plain frequency. These two make its prior.
    unrelated_ratio: float = 3.0
    spelling_weight: float = 0.5
    # The share of their letters that two words must have in common to count as alike.
    least_likeness: float = 0.5
    # How many links' worth of trust a stem puts in that prior, and a word in its stem.
    stem_smoothing: float = 3.0
    word_smoothing: float = 10.0
    null_weight: float = 0.15
    null_smoothing: float = 5.0
    null_power: float = 1.0
    stay_bonus: float = 2.0
    jump_smoothing: float = 20.0
    jump_power: float = 1.0
    far_positions: float = 20.0
    # Between rounds: what a link keeps without the other direction's support, and how much support its neighbours lend.
    least_support: float = 0.05
    neighbour_support: float = 0.3
    support_scale: float = 0.55
    # How strongly a word's other links discourage one more.
    crowding: float = 2.0
    rounds: int = 3
