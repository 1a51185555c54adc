"""Log odds and probabilities. SciPy has both functions, but importing it takes longer than scoring a small corpus."""

import numpy as np


def expit(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def logit(probability: np.ndarray | float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probability) - np.log1p(-probability))
