"""For the page's word search: what each word is linked to, and a pair that shows it."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.report.characters import visible
from syntalign.report.subject import Subject

TRANSLATIONS = 6


class Entry(NamedTuple):
    occurrences: int
    links: int
    translations: list[tuple[str, int]]  # With their links; the most first.


def form_of(word: str) -> str:
    """What the page files a word under."""
    return fold(visible(word))


class Translations:
    """The links of some rows, counted by their two words. The earlier a row is given, the sooner it is an example."""

    def __init__(self, subject: Subject, rows: np.ndarray) -> None:
        bitext, links = bitext_rows(subject.bitext, rows), link_rows(subject.links, rows)
        self.pairs = len(rows)
        self._forms: list[Vocabulary] = []
        self._occurrences: list[np.ndarray] = []
        pairs, codes = links.pair_numbers(), np.zeros(len(links.links), np.int64)
        for side, written in enumerate((bitext.source, bitext.target)):
            text = written.merged(form_of)
            self._forms.append(text.vocabulary)
            self._occurrences.append(text.word_counts())
            codes = codes << 32 | text.tokens.values[text.tokens.offsets[pairs] + links.links[:, side]]
        codes, firsts, self._counts = np.unique(codes, return_index=True, return_counts=True)
        self._words = (codes >> 32, codes & 0xFFFFFFFF)
        self._examples = rows[pairs[firsts]]

    def examples(self) -> np.ndarray:
        """A row for each translation that is listed, the frequent and usual ones first. Punctuation needs none."""
        listed = np.union1d(self._listed(0), self._listed(1))
        for forms, words in zip(self._forms, self._words, strict=True):
            lettered = np.array([any(map(str.isalpha, form)) for form in forms.words], bool)
            listed = listed[lettered[words[listed]]]
        shares = [self._counts / np.bincount(words, self._counts)[words] for words in self._words]
        weights = self._counts * np.sqrt(shares[0] * shares[1])
        return self._examples[listed[np.argsort(-weights[listed], kind="stable")]]

    def entries(self, side: int, wanted: Container[str]) -> dict[str, Entry]:
        """Those of the wanted forms of the source (0) or the target (1), the most frequent first."""
        forms, words, occurrences = self._forms[side], self._words[side], self._occurrences[side]
        ids = np.flatnonzero([form in wanted for form in forms.words])
        ids = ids[np.argsort(-occurrences[ids], kind="stable")]
        links = np.bincount(words, self._counts, len(forms))
        entries = {forms[word]: Entry(int(occurrences[word]), int(links[word]), []) for word in ids.tolist()}
        listed = self._listed(side)
        listed = listed[np.isin(words[listed], ids)]
        columns = (words[listed].tolist(), self._words[1 - side][listed].tolist(), self._counts[listed].tolist())
        for word, other, count in zip(*columns, strict=True):
            entries[forms[word]].translations.append((self._forms[1 - side][other], count))
        return entries

    def _listed(self, side: int) -> np.ndarray:
        """Where each word's best translations are, word by word and the best first."""
        order = np.lexsort((-self._counts, self._words[side]))
        words = self._words[side][order]
        return order[np.arange(len(order)) - np.searchsorted(words, words) < TRANSLATIONS]
