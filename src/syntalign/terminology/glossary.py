"""A glossary as pseudo-counts: as if each entry had been linked a few more times in the corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from syntalign.data.bitext import Bitext, Text
from syntalign.data.priors import Priors
from syntalign.data.vocabulary import known_fold
from syntalign.formats.glossary import GlossaryEntry
from syntalign.runtime.progress import log
from syntalign.terminology.word_kinds import has_letter
from syntalign.text.tokenizing import tokenize

# A source term's translations share these, by their scores.
LINKS_A_TERM = 5.0
# A longer entry is a sentence, and says little about any one pair of its words.
MAX_WORDS = 12

_LEAST_COUNT = 0.05


class _Words:
    """One side of the corpus, which decides how terms are split."""

    def __init__(self, text: Text) -> None:
        self.counts: Counter[str] = Counter()
        forms = text.vocabulary.forms(is_raw=text.tokenizer is not None)
        for form, count in zip(forms, text.word_counts().tolist(), strict=True):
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

    def _pieces(self, word: str) -> list[str]:
        if self.form(word) in self.counts:
            return [word]
        parts = [part for part in word.split("-") if part]
        return parts if parts and all(self.form(part) in self.counts for part in parts) else tokenize(word)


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
    for gloss in glosses:
        links = LINKS_A_TERM * gloss.score / (sums[source.form(gloss.source)] or 1)
        for pair, share in _shares(source.split(gloss.source), target.split(gloss.target), source, target).items():
            if links * share >= _LEAST_COUNT:
                lexical[pair] = max(lexical.get(pair, 0), links * share)
    return Priors(lexical)


def _shares(sources: list[str], targets: list[str], source: _Words, target: _Words) -> dict[tuple[str, str], float]:
    """An entry does not say which of its words go together. Words that do are about equally frequent.

    Each word shares out one link by that measure, and a pair gets the geometric mean of its two words' shares.
    """
    if max(len(sources), len(targets)) > MAX_WORDS:
        return {}
    fits, source_sums, target_sums = {}, defaultdict[str, float](float), defaultdict[str, float](float)
    for pair in product(dict.fromkeys(sources), dict.fromkeys(targets)):
        rarer, commoner = sorted((source.counts[pair[0]] + 1, target.counts[pair[1]] + 1))
        fits[pair] = rarer / commoner
        source_sums[pair[0]] += fits[pair]
        target_sums[pair[1]] += fits[pair]
    return {pair: (fit / source_sums[pair[0]] * fit / target_sums[pair[1]]) ** 0.5 for pair, fit in fits.items()}
