"""The constants that turn similarities into links: one set for every language and encoder, chosen on the dev sets."""

from typing import NamedTuple


class Settings(NamedTuple):
    """A model stores these, so that it aligns as it did even after the defaults are tuned again."""

    # Alone, a word picks among the other side's words and NULL, each by exp(sharpness * similarity).
    sharpness: float = 21.0
    null_similarity: float = 0.14
    # A link's confidence has the odds `odds_factor * odds ** temper`, from the odds of its two posteriors' mean.
    temper: float = 0.78
    odds_factor: float = 1.4

    # Within the default aligner, with `own` and `other` the two words' probabilities of picking each other:
    #   emission ** emission_power * (floor + gain * exp(slope * similarity) * own ** own_power * other ** other_power)
    assisting_sharpness: float = 18.0
    emission_power: float = 0.85
    floor: float = 1.2e-4
    gain: float = 8.0
    slope: float = 6.5
    own_power: float = 1.25
    other_power: float = 2.0
    # Those factors favour one-to-one links. This lets a word that the encoder leaves over join its neighbour's link.
    stay_bonus: float = 150.0
    # A pair's words have best matches of some mean similarity. Below the first of these the encoder does not know the
    # language, and the pair gets the plain posteriors; above the second, the assisted ones; between them, a blend.
    distrusted_similarity: float = 0.14
    trusted_similarity: float = 0.4
    familiar_links: float = 4.0  # The plain posteriors weigh less where few words have been linked this often.
    assisted_temper: float = 0.39
    distrusted_odds_factor: float = 0.85
    trusted_odds_factor: float = 1.2
