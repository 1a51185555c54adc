"""A second opinion on a side's language, from general word frequencies.

A small corpus has too few foreign sentences to learn a close language from, and cannot know that a word which it has
once is a common one. A language detector is unsure of any one short sentence, but over many it tells which languages
stray into a side. Their word lists then judge each sentence.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pycld2

from syntalign.quality.judged_text import ChunkTokens
from syntalign.text.languages import base_of
from syntalign.text.lemmas import general_frequencies

_FEWEST_SENTENCES, _MOST_SENTENCES, _MOST_WORDS = 100, 3000, 15  # That the detector reads.
_MOST_STRAY_LANGUAGES, _FEWEST_STRAYS, _LEAST_SHARE = 2, 3, 0.002
_UNLISTED = 5e-7  # The frequency of a word that a list lacks.
_MOST_FOR_A_WORD, _MOST_UNLISTED = 5.0, 0.25
_FOREIGN, _MOST_FOREIGN = 2.0, 0.25  # If a larger share of the sentences has such log odds, the lists do not fit.
_WEIGHT_FOR, _WEIGHT_AGAINST, _MOST_AGAINST, _OFFSET = 1.5, 0.5, 3.0, -0.3
_FEW_WORDS, _UNLIKELY = 3, -2.5  # The log odds that so few words lose, where no other language strays in.


def detected_languages(forms: Sequence[str], sample: ChunkTokens) -> Counter[str]:
    """How many of some evenly spaced sentences are plainly in each language. "un" counts the others."""
    found = Counter[str]()
    for row in range(0, size := len(sample.offsets) - 1, size // _MOST_SENTENCES + 1):
        ids = sample.ids[sample.offsets[row] : sample.offsets[row + 1]][:_MOST_WORDS].tolist()
        text = " ".join(filter(str.isalpha, map(forms.__getitem__, ids)))
        found[pycld2.detect(text, isPlainText=True)[2][0][1]] += 1
    return found


class WordListCheck:
    """One side. Its sentences are given as the ids of forms, without the words that the other side has too."""

    def __init__(self, forms: Sequence[str], sample: ChunkTokens, own: Counter[str], other: Counter[str]) -> None:
        """`own` and `other` are the two sides' `detected_languages`."""
        main, *strays = _commonest_first(own) or [""]
        self._is_sure = bool(main) and own.total() >= _FEWEST_SENTENCES
        # Words of the other side's language are names, options or text that was left untranslated.
        usual, least = [main, *_commonest_first(other)[:1]], max(_FEWEST_STRAYS, _LEAST_SHARE * own.total())
        strays = [code for code in strays if own[code] >= least and base_of(code) not in map(base_of, usual)]
        lists = list(islice(filter(None, map(general_frequencies, strays * self._is_sure)), _MOST_STRAY_LANGUAGES))
        self._is_mixed, self._log_ratios = bool(lists), []
        if lists:
            folded = [form.casefold() for form in forms]
            ours, *theirs = (
                np.log(np.array([each.get(form, 0) for form in folded]) + _UNLISTED)
                for each in [general_frequencies(main), *lists]
            )
            self._is_unlisted = ours < np.log(2 * _UNLISTED)
            for logs in theirs:
                ratios = np.clip(logs - ours, -_MOST_FOR_A_WORD, _MOST_FOR_A_WORD).astype(np.float32)
                if np.mean(sample.sums(ratios[sample.ids]) > _FOREIGN) < _MOST_FOREIGN:
                    self._log_ratios.append(ratios)

    def __call__(self, words: ChunkTokens) -> np.ndarray:
        """What to add to the log odds that each sentence is in a wrong language."""
        if not self._log_ratios:
            return np.asarray(_UNLIKELY * (self._is_sure and not self._is_mixed) * (words.lengths <= _FEW_WORDS))
        odds = np.max([words.sums(ratios[words.ids]) for ratios in self._log_ratios], axis=0)
        odds = np.where(odds > 0, _WEIGHT_FOR * odds, np.maximum(_WEIGHT_AGAINST * odds, -_MOST_AGAINST)) + _OFFSET
        # The lists cannot vouch for words that they lack, which may be garbled, or of yet another language.
        is_strange = words.sums(self._is_unlisted[words.ids]) > np.maximum(_MOST_UNLISTED * words.lengths, 1)
        return np.where(is_strange, np.maximum(odds, 0), odds)


def _commonest_first(found: Counter[str]) -> list[str]:
    return [code for code, _ in found.most_common() if code != "un" and not code.startswith("xx")]
