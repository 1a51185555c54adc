"""How long a translation of each side should be, word by word.

One ratio of lengths does not suit all sentences: "case" becomes "Groß-/Kleinschreibung", and "does not" a mere "nicht".
So ridge regression finds how many letters each word adds to the other side. A pair is left out of its own estimate.
"""

import numpy as np

from syntalign.quality.judged_text import ChunkTokens, JudgedText

_SHORT = 12.0  # A length varies as if the sentence had so many letters more.
_USUAL_LETTERS = 200  # Until the sample has more, the two languages take as many letters.
_RIDGE = 0.3
_ROUNDS = 12
_USUAL_SPREAD, _USUAL_PAIRS = 0.9, 10
_OUTLIER = 3.0  # In spreads. A bad pair must not teach much.


class ExpectedLength:
    """Of the other side, given one side. Words that both have count for neither, since they keep their length."""

    def __init__(self, judged: JudgedText, side: int, sample: list[ChunkTokens]) -> None:
        """`sample` has each side's tokens, but for the shared ones."""
        self._side, self._forms = side, judged.words[side].forms
        self._letters = [words.letters + 1.0 for words in judged.words]
        letters = [tokens.sums(own[tokens.ids]) for tokens, own in zip(sample, self._letters, strict=True)]
        # Each language's letters are scaled so that both have as many.
        scale = np.sqrt((letters[1].sum() + _USUAL_LETTERS) / (letters[0].sum() + _USUAL_LETTERS))
        self._letters = [self._letters[0] * scale, self._letters[1] / scale]
        ours, theirs = (letters[0] * scale, letters[1] / scale)[:: 1 - 2 * side]
        weights = 1 / ((ours + theirs) / 2 + _SHORT)
        limit = _OUTLIER * _spread((theirs - ours) * np.sqrt(weights)) / np.sqrt(weights)
        surplus = np.clip(theirs - ours, -limit, limit)

        tokens, size = sample[side], len(judged.forms)
        forms = self._forms[tokens.ids]
        self._certainty = np.bincount(forms, weights[tokens.pairs], size) + _RIDGE
        self._added = ridge_regression(tokens._replace(ids=forms), surplus, weights, self._certainty)
        # Without a pair, the estimate of each of its words would move away from what that pair asks of it.
        errors = surplus - tokens.sums(self._added[forms])
        sway = tokens.sums(1 / np.maximum(self._certainty[forms] - weights[tokens.pairs], _RIDGE)) * weights
        self._own_part, self._weights = np.append(errors * sway, 0), np.append(weights, 0)
        self._spread = _spread((theirs - ours - surplus + errors * (1 + sway)) * np.sqrt(weights))

    def features(self, tokens: list[ChunkTokens], places: np.ndarray) -> dict[str, np.ndarray]:
        """`tokens` are as the sample's. `places` are those of the pairs in the sample."""
        side, own = self._side, tokens[self._side]
        letters = [each.sums(values[each.ids]) for each, values in zip(tokens, self._letters, strict=True)]
        forms, theirs = self._forms[own.ids], letters[1 - side]
        expected = np.maximum(letters[side] + own.sums(self._added[forms]) - self._own_part[places], letters[side] / 3)
        unknown = own.sums(_RIDGE / np.maximum(self._certainty[forms] - self._weights[places][own.pairs], _RIDGE))
        return {
            "longer than expected": np.clip(np.log((theirs + 4) / (expected + 4)), -2.5, 2.5),
            "surely longer": np.arcsinh((theirs - expected) / np.sqrt((theirs + expected) / 2 + _SHORT) / self._spread),
            "unknown lengths": unknown / (own.lengths + 1),
            "spread of lengths": np.full(len(places), np.log(self._spread)),
        }


def ridge_regression(words: ChunkTokens, values: np.ndarray, weights: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """A value for each word, whose sums come close to the sentences' values. It takes some conjugate gradients."""

    def by_word(of_sentences: np.ndarray) -> np.ndarray:
        return np.bincount(words.ids, np.repeat(of_sentences * weights, words.lengths), len(diagonal))

    solution, direction, rest, before = np.zeros(len(diagonal)), np.zeros(len(diagonal)), by_word(values), 1.0
    for _ in range(_ROUNDS):
        if (size := rest @ (rest / diagonal)) < 1e-9:
            break
        direction = rest / diagonal + size / before * direction
        effect = by_word(words.sums(direction[words.ids])) + _RIDGE * direction
        step, before = size / (direction @ effect), size
        solution, rest = solution + step * direction, rest - step * effect
    return solution


def _spread(errors: np.ndarray) -> float:
    """By the lower quartile too, so that it holds where half of the pairs are bad."""
    found = np.quantile(np.abs(errors), [0.25, 0.5]) @ [0.5 / 0.319, 0.5 / 0.674] if len(errors) else 0
    return float(max((found * len(errors) + _USUAL_SPREAD * _USUAL_PAIRS) / (len(errors) + _USUAL_PAIRS), 0.3))
