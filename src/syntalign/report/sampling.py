"""Which pairs and translations go on a page, so that it stays small and quick whatever the corpus."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.tally import totals
from syntalign.data.vocabulary import fold
from syntalign.report.corpus import ScoredCorpus
from syntalign.report.pairs import visible
from syntalign.terminology.ranking import Entries, reverse_scores, scores
from syntalign.terminology.word_kinds import have_letters

# Words are counted in at most this many pairs, besides those that the page holds.
COUNTED_PAIRS = 100_000

# A pair with more tokens and links than this takes the room of several.
_SIZE_OF_A_PAIR = 250
_LENGTH_OF_A_GOOD_EXAMPLE = 10
TRANSLATIONS = 6


class WordSummary(NamedTuple):
    occurrences: int
    links: int
    translations: list[tuple[str, int]]  # With their links; the best first.


def form_of(word: str) -> str:
    """What the page files a word under."""
    return fold(visible(word))


class WordTranslations:
    """The links of some rows, counted and ranked as for the dictionary. An earlier row is sooner an example."""

    def __init__(self, corpus: ScoredCorpus, rows: np.ndarray) -> None:
        bitext = bitext_rows(corpus.bitext, rows)
        texts = bitext.source.merged(form_of), bitext.target.merged(form_of)
        linked = count_links(Bitext(*texts), link_rows(corpus.links, rows))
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

    def entries(self, side: int, wanted: Container[str]) -> dict[str, WordSummary]:
        """Those of the wanted forms of the source (0) or the target (1), the most frequent first."""
        forms, words, occurrences = self._forms[side], self._words[side], self._occurrences[side]
        ids = np.flatnonzero([form in wanted for form in forms.words])
        ids = ids[np.argsort(-occurrences[ids], kind="stable")]
        links = np.bincount(words, self._counts, len(forms))
        entries = {forms[word]: WordSummary(int(occurrences[word]), int(links[word]), []) for word in ids.tolist()}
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


class PageSample(NamedTuple):
    rows: np.ndarray  # Rising.
    reasons: dict[str, int]  # How many pairs were taken for each; empty if all were.
    translations: WordTranslations


class _PageBudget:
    """Takes rows until their share of the page is full."""

    def __init__(self, corpus: ScoredCorpus, pairs: int) -> None:
        texts = (corpus.bitext.source, corpus.bitext.target)
        sizes = np.diff(corpus.links.offsets) + sum(np.minimum(text.tokens.lengths, MAX_LENGTH) for text in texts)
        self.costs = np.clip(sizes / _SIZE_OF_A_PAIR, 1, pairs)
        self.pairs = self.left = float(pairs)
        self.taken = np.zeros(len(corpus), bool)
        self.reasons: dict[str, int] = {}

    def take(self, reason: str, rows: np.ndarray, share: float = 1.0) -> None:
        rows = rows[~self.taken[rows]]
        rows = rows[np.cumsum(self.costs[rows]) <= min(max(share * self.pairs, 1), self.left)]
        self.taken[rows] = True
        self.left -= self.costs[rows].sum()
        if len(rows):
            self.reasons[reason] = self.reasons.get(reason, 0) + len(rows)


def sample_of(corpus: ScoredCorpus, rows: np.ndarray, most: int, seed: int) -> PageSample:
    """At most so many of the rows. Words are counted in the whole corpus, or a random part of it."""
    budget, generator = _PageBudget(corpus, most), np.random.default_rng(seed)
    allowed = np.zeros(len(corpus), bool)
    allowed[rows] = True
    everything = generator.permutation(len(corpus))
    shuffled = everything[allowed[everything]]
    if budget.costs[shuffled].sum() <= most:
        return PageSample(np.flatnonzero(allowed), {}, _translations(corpus, allowed, everything))

    budget.take("with the lowest scores", corpus.lowest(np.flatnonzero(allowed)), 0.05)
    for reference in corpus.references:
        differences = reference.differences(corpus.links) * allowed[: len(reference.links.sure)]
        differing = np.argsort(-differences, kind="stable")[: np.count_nonzero(differences)]
        budget.take(f"that differ most from {visible(reference.name)}", differing, 0.15)
    budget.take("from the start", np.flatnonzero(allowed), 0.02)
    budget.take("at random", shuffled, 0.2)
    translations = _translations(corpus, budget.taken, everything)
    examples = translations.examples()
    examples = examples[np.sort(np.unique(examples, return_index=True)[1])]
    budget.take("as examples of translations", examples[allowed[examples]])
    counted = everything[:COUNTED_PAIRS]
    budget.take("at random", counted[allowed[counted]])
    return PageSample(np.flatnonzero(budget.taken), budget.reasons, translations)


def _translations(corpus: ScoredCorpus, on_page: np.ndarray, shuffled: np.ndarray) -> WordTranslations:
    """The best example is on the page already, or else is a short pair with a good score."""
    rows = np.union1d(np.flatnonzero(on_page), shuffled[:COUNTED_PAIRS])
    awkwardness = np.abs(corpus.bitext.source.tokens.lengths[rows] - _LENGTH_OF_A_GOOD_EXAMPLE)
    return WordTranslations(corpus, rows[np.lexsort((awkwardness, corpus.scores[rows] < 0.5, ~on_page[rows]))])
