"""The default aligner's options and constants."""

from dataclasses import dataclass
from typing import NamedTuple

from syntalign.alignment.contract import FamilyOptions


@dataclass(frozen=True)
class JointOptions(FamilyOptions):
    encoder: str | None = None  # A multilingual encoder's name or folder, to assist the trained model.


# The default aligner's constants: one set for every language, chosen on the dev sets.


class JointSettings(NamedTuple):
    """A model stores these, so that it aligns as it did even after the defaults are tuned again."""

    # The prior of an emission; `emissions` has the formulas.
    unrelated_ratio: float = 2.5
    spelling_weight: float = 1.5
    least_likeness: float = 0.5  # the share of their letters that two words need in common to be alike at all
    # How many links' worth of trust a stem puts in that prior, and a word in its stem.
    stem_smoothing: float = 3.0
    word_smoothing: float = 8.0

    # The weight of leaving an average word unlinked. A word's own odds of that count to the power `null_power`:
    # at 1, a word that lost its links in one pass would never win them back.
    null_weight: float = 0.09
    null_power: float = 0.65
    null_smoothing: float = 5.0

    jump_smoothing: float = 40.0  # in jumps, towards those of all words
    far_positions: float = 20.0  # how many positions share the probability of a far jump
    stay_bonus: float = 2.0  # Agreement favours one-to-one links; this gives phrases some weight back.

    rounds: int = 2
    # What a link keeps without the other direction's support, what its neighbours lend it, and the support at which
    # its weight stays as it was.
    least_support: float = 0.05
    neighbour_support: float = 0.3
    even_support: float = 0.55
    crowding: float = 3.0  # how strongly a word's other links discourage one more
