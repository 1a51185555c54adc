"""A glossary as pseudo-counts: as if each entry had been linked a few more times in the corpus."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
from anyascii import anyascii

from syntalign.data.bitext import Bitext, Text
from syntalign.data.priors import Priors
from syntalign.data.ragged import row_places
from syntalign.data.vocabulary import Vocabulary, known_fold
from syntalign.formats.glossary import GlossaryEntry
from syntalign.runtime.progress import log
from syntalign.terminology.finding import TermFinder
from syntalign.terminology.word_kinds import has_letter
from syntalign.text.lemmas import language_of
from syntalign.text.tokenizing import tokenize

# A source term's translations share these, by their scores.
LINKS_A_TERM = 5.0
# A longer entry is a sentence, and says little about any one pair of its words.
MAX_WORDS = 12

_LEAST_COUNT = 0.05
_SAMPLED_PAIRS = 50_000
_SHORTEST_STEM, _LONGEST_ENDING = 3, 3


class _Words:
    """One side of the corpus, which decides how terms are split."""

    def __init__(self, text: Text) -> None:
        self.counts: Counter[str] = Counter()
        self._text, self._forms = text, text.vocabulary.forms(is_raw=text.tokenizer is not None)
        for form, count in zip(self._forms, text.word_counts().tolist(), strict=True):
            self.counts[form] += count

    def form(self, word: str) -> str:
        return known_fold(word, self.counts)

    def split(self, term: str) -> list[str]:
        if self.form(term) in self.counts:
            return [self.form(term)]
        words = [self.form(token) for word in term.split() for token in self._pieces(word)]
        return [word for word in words if has_letter(word)] or words

    def holds(self, term: str) -> bool:
        return all(word in self.counts for word in self.split(term))

    def inflections(self, word: str) -> dict[str, int]:
        """The word, and those of the corpus that differ from it in an ending of vowels or `s`, with their counts."""
        stem = word
        while len(stem) > max(_SHORTEST_STEM, len(word) - 2) and _is_vowel(stem[-1]):
            stem = stem[:-1]
        forms = {word: self.counts[word]}
        if len(word) >= _SHORTEST_STEM + word.isascii():
            for form in self._sorted[bisect_left(self._sorted, stem) : bisect_left(self._sorted, stem + "\U0010ffff")]:
                if len(ending := form[len(stem) :]) <= _LONGEST_ENDING and (ending in "s" or _is_vowel(ending[0])):
                    forms[form] = self.counts[form]
        return forms

    def sentences_with(self, words: Sequence[str]) -> Any:
        """A sparse matrix: whether each sentence of an even sample holds each word, in any inflection."""
        from scipy.sparse import csr_array

        tokens, (forms, form_of) = self._text.tokens, Vocabulary.encode(self._forms)
        cells = [
            (forms.index[form], k) for k, word in enumerate(words) for form in self.inflections(word) if form in forms
        ]
        rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
        inflects = csr_array((np.ones(len(rows), np.int32), (rows, columns)), (len(forms), len(words)))
        places, offsets = row_places(tokens.offsets, np.arange(0, len(tokens), len(tokens) // _SAMPLED_PAIRS + 1))
        held = np.ones(len(places), np.int32), form_of[tokens.values[places]], offsets
        return (csr_array(held, (len(offsets) - 1, len(forms))) @ inflects).minimum(1).tocsc()

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.counts)

    def _pieces(self, word: str) -> list[str]:
        if self.form(word) in self.counts:
            return [word]
        parts = [part for part in word.split("-") if part]
        return parts if parts and all(self.form(part) in self.counts for part in parts) else tokenize(word)


def _is_vowel(letter: str) -> bool:
    return letter in "ьй" or (letter < "\u3000" and anyascii(letter).endswith(tuple("aeiouy")))


def facing(glosses: Sequence[GlossaryEntry], bitext: Bitext, name: str = "the glossary") -> list[GlossaryEntry]:
    """A glossary whose columns are plainly the other way round is turned."""
    return _facing(glosses, _Words(bitext.source), _Words(bitext.target), name)


def _facing(glosses: Sequence[GlossaryEntry], source: _Words, target: _Words, name: str) -> list[GlossaryEntry]:
    found = sum(source.holds(one.source) and target.holds(one.target) for one in glosses)
    turned = sum(target.holds(one.source) and source.holds(one.target) for one in glosses)
    if turned <= 2 * found:
        return list(glosses)
    log.info(f"{name}: its second language is the corpus's source, so it is read the other way round.")
    return [one.turned() for one in glosses]


def ruling_out(glosses: Sequence[GlossaryEntry], bitext: Bitext) -> Callable[[str, str], bool] | None:
    """Whether a pair is an inflection of a rejected or forbidden entry, and not itself listed as a translation."""
    banned = [gloss for gloss in glosses if not gloss.is_translation]
    if not banned:
        return None
    allowed = {(gloss.source.casefold(), gloss.target.casefold()) for gloss in glosses if gloss.is_translation}
    sides = [[gloss.source for gloss in banned], [gloss.target for gloss in banned]]
    finders = list(map(TermFinder, sides, map(language_of, (bitext.source, bitext.target))))
    # An entry without one of its terms bans the other with any translation.
    blanks = [{number for number, term in enumerate(terms) if not term} for terms in sides]

    @lru_cache(1 << 16)
    def entries_of(side: int, term: str) -> set[int]:
        return blanks[side] | finders[side].spelled_by(term)

    def is_ruled_out(source: str, target: str) -> bool:
        is_banned = bool((own := entries_of(0, source)) and own & entries_of(1, target))
        return is_banned and (source.casefold(), target.casefold()) not in allowed

    return is_ruled_out


def glossary_priors(glosses: Sequence[GlossaryEntry], bitext: Bitext, name: str) -> Priors:
    """A forbidden or rejected entry gets no counts."""
    source, target = _Words(bitext.source), _Words(bitext.target)
    entries = {gloss[:4]: gloss for gloss in _facing(glosses, source, target, name)}
    glosses = [gloss for gloss in entries.values() if gloss.is_translation]
    if not glosses:
        return Priors()
    found = sum(source.holds(one.source) and target.holds(one.target) for one in glosses)
    if found:
        log.info(f"{name}: the corpus has the words of {found:,} of its {len(glosses):,} entries.")
    else:
        log.warning(f"{name}: the corpus has the words of none of its entries; check its languages and columns.")

    sums: dict[str, float] = defaultdict(float)
    for gloss in glosses:
        sums[source.form(gloss.source)] += gloss.score
    lexical: dict[tuple[str | None, str | None], float] = {}
    split = [(source.split(gloss.source), target.split(gloss.target)) for gloss in glosses]
    together = _dice([words for words in split if 1 < min(map(len, words)) <= MAX_WORDS], source, target)
    for gloss, words in zip(glosses, split, strict=True):
        links = LINKS_A_TERM * gloss.score / (sums[source.form(gloss.source)] or 1)
        for pair, share in _shares(*words, source, target, together).items():
            if links * share >= _LEAST_COUNT:
                lexical[pair] = max(lexical.get(pair, 0), links * share)
    return Priors(lexical)


def _dice(entries: list[tuple[list[str], list[str]]], source: _Words, target: _Words) -> dict[tuple[str, str], float]:
    """For the pairs of words within these entries: how much of their sentences they share."""
    pairs = list({pair: None for words in entries if max(map(len, words)) <= MAX_WORDS for pair in product(*words)})
    if not pairs:
        return {}
    (first, rows), (second, columns) = (Vocabulary.encode(words) for words in zip(*pairs, strict=True))
    a, b = source.sentences_with(first.words), target.sentences_with(second.words)
    shared = np.ravel((a.T @ b).tocsr()[rows, columns])
    dice = 2 * shared / (np.ravel(a.sum(axis=0))[rows] + np.ravel(b.sum(axis=0))[columns]).clip(1)
    return dict(zip(pairs, dice.tolist(), strict=True))


def _shares(
    sources: list[str], targets: list[str], source: _Words, target: _Words, together: dict[tuple[str, str], float]
) -> dict[tuple[str, str], float]:
    """An entry does not say which of its words go together. Words that do share their sentences or, where the
    corpus has too few, are about equally frequent.

    Each word shares out one link by that measure, and a pair gets the geometric mean of its two words' shares. The
    words' inflections get them too: else `база данных` would tie `database` to `данных` alone in `базе данных`.
    """
    if max(len(sources), len(targets)) > MAX_WORDS:
        return {}
    if len(sources) == len(targets) == 1:
        return {(sources[0], targets[0]): 1}
    forms = [{word: side.inflections(word) for word in words} for side, words in ((source, sources), (target, targets))]
    fits, source_sums, target_sums = {}, defaultdict[str, float](float), defaultdict[str, float](float)
    for pair in product(forms[0], forms[1]):
        rarer, commoner = sorted(sum(own[word].values()) + 1 for own, word in zip(forms, pair, strict=True))
        fits[pair] = rarer / commoner
        if min(len(sources), len(targets)) > 1:
            fits[pair] = together[pair] ** 3 + fits[pair] / 1000
        source_sums[pair[0]] += fits[pair]
        target_sums[pair[1]] += fits[pair]
    # With several words on both sides, some of the pairs are wrong, so inflections only share what their word has.
    whole = max if min(len(sources), len(targets)) == 1 else sum
    parts = [
        {
            word: {form: (n + 1) / whole(n + 1 for n in own.values()) for form, n in own.items()}
            for word, own in side.items()
        }
        for side in forms
    ]
    shares: dict[tuple[str, str], float] = {}
    for (first, second), fit in fits.items():
        share = fit / (source_sums[first] * target_sums[second]) ** 0.5
        for (a, x), (b, y) in product(parts[0][first].items(), parts[1][second].items()):
            shares[a, b] = max(shares.get((a, b), 0), share * x * y)
    return shares
