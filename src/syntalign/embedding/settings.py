"""The trainer's settings: what the user asks for, over a preset, over defaults that suit the corpus's size."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from syntalign.errors import UsageError, check_choice

# The most that a user may ask for; far above real use.
LIMITS = {"dimensions": 4096, "epochs": 100_000, "negatives": 1024, "window": 1024, "min_count": 2**62}

# The defaults below suit this many tokens a side, or more.
_LARGE_CORPUS = 1_000_000
_MOST_EPOCHS = 100


@dataclass(frozen=True)
class VectorSettings:
    dimensions: int = 200
    epochs: int = 10
    negatives: int = 5
    window: int = 3
    min_count: int = 5
    subsampling: float = 1e-4
    rate: float = 0.04
    cross_weight: float = 4.0
    phrase_weight: float = 0.1  # gamma_R of equation 5
    coupling: float = 0.3  # gamma_C of equation 6
    window_rate: float | None = None
    # The words of a batch share a draw of negatives, whose mean size is at least this.
    min_draws: int = 16


# Section 4.1 of Xu et al. (2018).
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "dimensions": 200,
        "epochs": 10,
        "negatives": 30,
        "window": 5,
        "subsampling": 1e-4,
        "rate": 0.025,
        "cross_weight": 4.0,
    }
}


def chosen_settings(preset: str | None, window_rate: float | None = None, **asked: int | None) -> dict[str, Any]:
    """The settings that the user fixed, checked. None leaves a setting open."""
    if preset is not None:
        check_choice("preset", preset, PRESETS)
    chosen = dict(PRESETS.get(preset or "", {}))
    for name, value in asked.items():
        if value is None:
            continue
        if not isinstance(value, Integral) or not 1 <= value <= LIMITS[name]:
            raise UsageError(f"{name.replace('_', ' ')} must be a whole number from 1 to {LIMITS[name]:,}, not {value}")
        chosen[name] = int(value)
    if window_rate is not None:
        if not isinstance(window_rate, Real) or not 0 <= window_rate <= 1:
            raise UsageError(f"the window rate must be a number from 0 to 1, not {window_rate}")
        chosen["window_rate"] = float(window_rate)
    return chosen


def settings_for(tokens: int, chosen: dict[str, Any]) -> VectorSettings:
    """Fill the open settings for a corpus with so many tokens a side.

    On a small corpus the usual ones learn nothing: subsampling at 1e-4 thins out even the rarest words, and ten
    epochs are too few steps to leave the random start.
    """
    usual = VectorSettings()
    shortfall = max(_LARGE_CORPUS / max(tokens, 1), 1)
    epochs = min(round(usual.epochs * math.sqrt(shortfall)), _MOST_EPOCHS)
    return replace(VectorSettings(epochs=epochs, subsampling=usual.subsampling * shortfall), **chosen)
