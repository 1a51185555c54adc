"""For the page's word search: what each word is linked to, and a pair that shows it."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.counting.tally import totals
from syntalign.data.bitext import Bitext
from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.vocabulary import fold
from syntalign.report.characters import visible
from syntalign.report.subject import Subject
from syntalign.terminology.ranking import Entries, reverse_scores, scores
from syntalign.terminology.word_kinds import have_letters

TRANSLATIONS = 6


class Entry(NamedTuple):
    occurrences: int
    links: int
    translations: list[tuple[str, int]]  # With their links; the best first.


def form_of(word: str) -> str:
    """What the page files a word under."""
    return fold(visible(word))


class Translations:
    """The links of some rows, counted and ranked as for the dictionary. An earlier row is sooner an example."""

    def __init__(self, subject: Subject, rows: np.ndarray) -> None:
        bitext = bitext_rows(subject.bitext, rows)
        texts = bitext.source.merged(form_of), bitext.target.merged(form_of)
        linked = count_links(Bitext(*texts), link_rows(subject.links, rows))
        self.pairs, self._forms = len(rows), [text.vocabulary for text in texts]
        self._occurrences = [text.word_counts() for text in texts]
        self._words, self._counts, self._examples = linked[:2], linked.counts, rows[linked.examples]
        occurrences = (counts[words] for counts, words in zip(self._occurrences, self._words, strict=True))
        score = scores(Entries(*linked[:4], *occurrences), self._forms, None)
        self._scores = score, reverse_scores(score, linked.counts, *self._words)

    def examples(self) -> np.ndarray:
        """A row for each translation that is listed, the frequent and usual ones first. Punctuation needs none."""
        listed = np.union1d(self._listed(0), self._listed(1))
        for forms, words in zip(self._forms, self._words, strict=True):
            listed = listed[have_letters(forms.words)[words[listed]]]
        shares = [self._counts / totals(words, self._counts) for words in self._words]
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
        order = np.lexsort((-self._counts, -self._scores[side], self._words[side]))
        words = self._words[side][order]
        return order[np.arange(len(order)) - np.searchsorted(words, words) < TRANSLATIONS]
