"""Terms that a text mostly translates in one way, and here and there in another.

A term is a noun, or a few that become one word, and is much commoner in this text than in general. Its translations are
counted by their lemmas. A rare one is reported only if it is a real alternative: no form or compound of the usual one,
no word that mostly translates something else, and no other sense that its neighbours or its file account for.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from syntalign.counting.phrase_pairs import AlignedChunk, aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.findings import Remark
from syntalign.data.sampling import bitext_rows
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.quality.required_terms import is_kept_as_code
from syntalign.quality.sorting import every_nth
from syntalign.runtime.mapped import ArrayBuilder, release_pages, rows_where
from syntalign.terminology.finding import TermFinder
from syntalign.terminology.word_kinds import JOINER, NOUN, word_kinds
from syntalign.text.languages import base_of
from syntalign.text.lemmas import general_frequencies, language_of, lemmatizer
from syntalign.text.spelling import plain_spellings

# Usage is learned from so many pairs. In a larger corpus, the others are held against it as many at a time.
_PAIRS_AT_ONCE = 50_000
_TOKENS_AT_ONCE = 1 << 18
_MOST_WORDS = 3
_SURE = 0.8
_LITERAL = 0.65  # The mean confidence of each side's words. In a freer translation, a link says little.
_LEAST_USES, _LEAST_LEAD = 3, 1.5
# The share of a term's uses that the usual translation needs: at all, for a single other use to be reported, and for
# one of a word that mostly translates something else.
_LEAST_SHARE, _CLEAR_SHARE, _SETTLED_SHARE = 0.5, 0.7, 0.85
_LEAST_OWN_SHARE = 0.4  # Of the other translation's uses, the share that is for this term.
_LEAST_KEYNESS = 10.0  # How many times commoner a term is here than in general text,
_RAREST = 1e-6  # whose lists end at this frequency.
_STEM, _LIKENESS = 4, 0.5
_HAN, _KATAKANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u30a1-\u30ff]+")
_BEFORE_NOUNS = frozenset("the a an of in for on with by from at as no your its this each any all new".split())  # noqa: SIM905
_BEFORE_VERBS = frozenset("to not n't can cannot will must should may please".split())  # noqa: SIM905
_AFTER_VERBS = frozenset("the a an this all them".split())  # noqa: SIM905
_AFTER_NOUNS = frozenset(["", *". : ; , ) … ... is was has does not must can cannot could of already".split()])  # noqa: SIM905

Lemmas = tuple[int, ...]


class _Use(NamedTuple):
    """A place where some source words are translated by some target words."""

    pair: int
    source: tuple[int, int]
    target: tuple[int, int]
    term: Lemmas
    translation: Lemmas
    is_sure: bool


class _Usage(NamedTuple):
    term: str
    usual: str
    usual_count: int
    others: dict[Lemmas, int]
    finder: TermFinder


class _Side:
    def __init__(self, text: Text, other: Text) -> None:
        language = language_of(text)
        self.language, self.general = base_of(language or ""), general_frequencies(language)
        plain, lemma = plain_spellings(text, other.vocabulary.index), lemmatizer(language)
        self.words = [plain.get(word, word) for word in text.vocabulary.words]
        self.is_english = self.language == "en"

        def noun_lemma(word: str) -> str:
            """`encoding` is no form of `encode`."""
            is_verb_form = self.is_english and word.lower().endswith(("ing", "ed", "ings"))
            return fold(word).removesuffix("s") if is_verb_form else fold((word.isalpha() and lemma(word)) or word)

        self.lemmas, self.lemma_of = Vocabulary.encode(map(noun_lemma, self.words))

    def sentence(self, text: Text, pair: int) -> list[str]:
        offsets, words = text.tokens.offsets, self.words
        return [words[token] for token in text.tokens.values[offsets.item(pair) : offsets.item(pair + 1)].tolist()]

    def name(self, lemmas: Lemmas) -> str:
        return _joined([self.lemmas[lemma] for lemma in lemmas])


class _Part:
    """Some pairs of the corpus, with their links."""

    def __init__(self, bitext: Bitext, links: Alignments, sides: Sequence[_Side], may_end: np.ndarray) -> None:
        """`may_end` tells for each source lemma whether the terms that end in it are wanted."""
        self.bitext, self._sides, self._kinds, self._may_end = bitext, sides, word_kinds(bitext, links), may_end
        self.uses = [use for chunk in aligned_chunks(bitext, links) for use in self._uses_in(chunk, links)]

    def source(self, use: _Use) -> list[str]:
        return self._sides[0].sentence(self.bitext.source, use.pair)

    def target(self, use: _Use) -> list[str]:
        return self._sides[1].sentence(self.bitext.target, use.pair)

    def source_kinds(self, use: _Use) -> list[int]:
        offsets = self.bitext.source.tokens.offsets
        return list(self._kinds[0][offsets.item(use.pair) : offsets.item(use.pair + 1)].tolist())

    def neighbours(self, use: _Use, reach: int) -> set[int]:
        """The lemmas of the content words around the term."""
        (start, stop), kinds = use.source, self.source_kinds(use)
        lemmas = self._sides[0].lemma_of[self.bitext.source.tokens[use.pair]].tolist()
        places = [*range(max(start - reach, 0), start), *range(stop, min(stop + reach, len(kinds)))]
        return {lemmas[place] for place in places if kinds[place] > JOINER}

    def all_neighbours(self, uses: Iterable[_Use], reach: int) -> set[int]:
        return {lemma for use in uses for lemma in self.neighbours(use, reach)}

    def is_noun(self, use: _Use) -> bool:
        """Whether the words are the head of a noun phrase here, and are translated rather than kept as a keyword."""
        (start, stop), source, target, kinds = use.source, self.source(use), self.target(use), self.source_kinds(use)
        words, translation = source[start:stop], target[slice(*use.target)]
        if any(word.isupper() or not any(map(str.isalpha, word)) for word in words + translation):
            return False
        around = "".join(target[max(use.target[0] - 1, 0) : use.target[1] + 1])
        if _HAN.fullmatch("".join(translation)) and len(_HAN.findall(around)) > 1:  # Part of a word.
            return False
        if is_kept_as_code(source, start, stop, target) or kinds[stop : stop + 1] == [NOUN]:
            return False
        if not self._sides[0].is_english:
            return True
        before, after = (fold("".join(source[max(place, 0) : place + 1])) for place in (start - 1, stop))
        if before in _BEFORE_VERBS or after in _AFTER_VERBS:
            return False
        # A word that opens a clause may be a command: "List branches", "Type 'help'".
        opens = stop - start == 1 and (not before[:1].isalpha() or before in ("and", "or"))
        return not opens or after in _AFTER_NOUNS or self.is_surely_noun(use)

    def is_surely_noun(self, use: _Use) -> bool:
        """In English, an adjective or a verb seldom ends a phrase that an article or a preposition begins."""
        source, kinds, start = self.source(use), self.source_kinds(use), use.source[0]
        while start and kinds[start - 1] > JOINER and fold(source[start - 1]) not in _BEFORE_NOUNS:
            start -= 1
        is_plural = source[use.source[1] - 1].endswith("s") and not self._sides[0].name(use.term).endswith("s")
        return not self._sides[0].is_english or is_plural or (start > 0 and fold(source[start - 1]) in _BEFORE_NOUNS)

    def _uses_in(self, chunk: AlignedChunk, links: Alignments) -> Iterator[_Use]:
        """Where one word is linked to a few neighbours on the other side, and those to nothing else."""
        own_links = slice(*links.offsets[list(chunk.pairs)])
        scores = np.ones(len(chunk.source.ends)) if links.scores is None else links.scores[own_links]
        found, is_literal = [], np.ones(chunk.pairs.size, bool)
        for own, other in (chunk.sides, chunk.sides[::-1]):
            first, last, best = np.full(len(own), len(other)), np.full(len(own), -1), np.zeros(len(own))
            np.minimum.at(first, own.ends, other.ends)
            np.maximum.at(last, own.ends, other.ends)
            np.maximum.at(best, own.ends, scores)
            is_literal &= np.bincount(own.sentences, best, len(is_literal)) >= _LITERAL * np.diff(own.offsets)
            before = np.append(0, np.cumsum(other.fertility))
            tokens = np.flatnonzero((own.fertility > 0) & (last - first < _MOST_WORDS))
            tokens = tokens[before[last[tokens] + 1] - before[first[tokens]] == own.fertility[tokens]]
            found.append(np.column_stack([tokens, tokens + 1, first[tokens], last[tokens] + 1, best[tokens] >= _SURE]))
        rows = np.concatenate([found[0], found[1][found[1][:, 3] - found[1][:, 2] > 1][:, [2, 3, 0, 1, 4]]])
        source_kinds, target_kinds = (kinds[side.span] for kinds, side in zip(self._kinds, chunk.sides, strict=True))
        rows = rows[(source_kinds[rows[:, 1] - 1] == NOUN) & (source_kinds[rows[:, 0]] > JOINER)]
        rows = rows[np.argsort(rows[:, 0])]
        source_lemmas = self._sides[0].lemma_of[self.bitext.source.tokens.values[chunk.source.span]]
        rows, terms = rows[self._may_end[source_lemmas[rows[:, 1] - 1]]], source_lemmas.tolist()
        translations = self._sides[1].lemma_of[self.bitext.target.tokens.values[chunk.target.span]].tolist()
        sentences, is_content = chunk.source.sentences[rows[:, 0]], (target_kinds > JOINER).tolist()
        rows[:, 4] &= is_literal[sentences]
        starts = [side.offsets[sentences].tolist() for side in chunk.sides]
        for (a, b, c, d, is_sure), number, i, j in zip(rows.tolist(), sentences.tolist(), *starts, strict=True):
            if content := [place for place in range(c, d) if is_content[place]]:
                c, d = content[0], content[-1] + 1
                lemmas = tuple(terms[a:b]), tuple(translations[c:d])
                yield _Use(chunk.pairs.start + number, (a - i, b - i), (c - j, d - j), *lemmas, is_sure)


def inconsistent_terms(
    bitext: Bitext,
    is_faulty: np.ndarray,
    links_of: Callable[[Bitext], Alignments],
    is_settled: Callable[[str], bool] | None,
) -> Iterator[Remark]:
    """Among the sound pairs, in their order. A term for which a glossary `is_settled` is left to that."""
    if not (pairs := rows_where(len(bitext), lambda span: ~is_faulty[span])).size:
        return
    sides = _Side(bitext.source, bitext.target), _Side(bitext.target, bitext.source)
    may_end = np.ones(len(sides[0].lemmas), bool)

    def part_of(rows: np.ndarray) -> _Part:
        return _Part(own := bitext_rows(bitext, rows), links_of(own), sides, may_end)

    part = part_of(every_nth(pairs, -(-len(pairs) // _PAIRS_AT_ONCE)))
    usages = {term: usage for term, usage in _usages(part, *sides) if not (is_settled and is_settled(usage.term))}
    ranks = {term: rank for rank, term in enumerate(sorted(usages, key=lambda term: -usages[term].usual_count))}
    is_whole = len(part.bitext) == len(pairs)
    may_end = np.isin(np.arange(len(may_end)), [term[-1] for term in usages])
    pairs = pairs if is_whole else _may_deviate(bitext, is_faulty, sides, usages)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        rows = pairs[start : start + _PAIRS_AT_ONCE]
        if not is_whole:
            del part  # The next one needs the room.
            part = part_of(rows)
        told = set()
        for use in part.uses:
            usage = usages.get(use.term)
            if (
                usage
                and use.translation in usage.others
                and use[:1] + use[3:5] not in told
                and _deviates(use, part, usage.finder)
            ):
                told.add(use[:1] + use[3:5])
                here, of = _joined(part.target(use)[slice(*use.target)]), " in a sample" * (not is_whole)
                reason = f'"{usage.term}" is "{here}" here, but "{usage.usual}" {usage.usual_count:,} times{of}'
                group = ranks[use.term] << 12 | list(usage.others).index(use.translation)
                yield Remark("inconsistent-term", int(rows[use.pair]), reason, (use.source,), (use.target,), group)


def _may_deviate(
    bitext: Bitext, is_faulty: np.ndarray, sides: Sequence[_Side], usages: dict[Lemmas, _Usage]
) -> np.ndarray:
    """The sound pairs that have words of a term and of another translation. Terms share the 64 bits of a mask."""
    masks, found = [np.zeros(len(side.lemmas), np.uint64) for side in sides], ArrayBuilder(np.int64)
    for number, (term, usage) in enumerate(usages.items()):
        masks[0][term[-1]] |= np.uint64(1 << number % 64)
        masks[1][[other[0] for other in usage.others]] |= np.uint64(1 << number % 64)
    for chunk in bitext.source.tokens.chunks(_TOKENS_AT_ONCE):
        both = []
        for text, side, mask in zip((bitext.source, bitext.target), sides, masks, strict=True):
            offsets = text.tokens.offsets[chunk.start : chunk.stop + 1]
            own = mask[side.lemma_of[text.tokens.values[offsets[0] : offsets[-1]]]]
            both.append(np.bitwise_or.reduceat(np.append(own, np.uint64(0)), offsets[:-1] - offsets[0]))
        found.add(chunk.start + np.flatnonzero((both[0] & both[1] > 0) & ~is_faulty[slice(*chunk)]))
        release_pages()
    return found.array()


def _usages(part: _Part, source: _Side, target: _Side) -> Iterator[tuple[Lemmas, _Usage]]:
    """Of the terms that have more than one translation."""
    by_term = defaultdict[Lemmas, list[_Use]](list)
    for use in part.uses:
        by_term[use.term].append(use)
    totals, size = Counter(use.translation for use in part.uses), len(part.bitext.source.tokens.values)
    file_of = cache(lambda pair: part.bitext.origin(pair).file)
    for term, all_uses in by_term.items():
        name = source.name(term)
        is_key = len(all_uses) / size >= _LEAST_KEYNESS * source.general.get(name, _RAREST)
        if len(all_uses) <= _LEAST_USES or len(name) < 3 - bool(_HAN.match(name)) or not is_key:
            continue
        if len({use.translation for use in all_uses}) == 1:
            continue
        uses, groups = list(filter(part.is_noun, all_uses)), defaultdict[Lemmas, list[_Use]](list)
        for use in uses:
            groups[use.translation].append(use)
        if len(groups) < 2 or 5 * sum(map(part.is_surely_noun, uses)) < len(uses):
            continue
        usual = groups.pop(lemmas := max(groups, key=lambda each: len(groups[each])))
        shown = _plainest((part.target(use)[slice(*use.target)] for use in usual), target.name(lemmas))
        has_capital = shown[0].isupper() and target.language in ("de", "lb")  # As only nouns have.
        finder = TermFinder([shown], target.language)
        kin = [each for each in groups if _are_kin(target.name(each), target.name(lemmas), len(term))]
        share = (len(usual) + sum(len(groups.pop(each)) for each in kin)) / len(uses)
        if len(usual) < _LEAST_USES or share < _LEAST_SHARE:
            continue
        around = cache(partial(part.all_neighbours, usual))
        files, counts, others = {file_of(use.pair) for use in usual}, Counter(use.translation for use in all_uses), {}
        for other, own in sorted(groups.items(), key=lambda item: -len(item[1])):
            own = [use for use in own if _deviates(use, part, finder)] if any(use.is_sure for use in own) else []
            if has_capital and not any(part.target(use)[use.target[0]][0].isupper() for use in own):
                continue
            if not any(use.is_sure for use in own) or _LEAST_LEAD * len(own) > len(usual):
                continue
            is_clear = len(own) > 1 or (share >= _CLEAR_SHARE and part.is_surely_noun(own[0]))
            is_synonym = is_clear and counts[other] >= _LEAST_OWN_SHARE * totals[other]
            is_slip = share >= _SETTLED_SHARE and sum(use.is_sure for use in own) > 1
            if not (is_synonym or is_slip):
                continue
            # As in `cursor key`, which is a term of its own.
            is_in_phrase = len(own) > 1 and set.intersection(*(part.neighbours(use, 1) for use in own)) - around(1)
            is_same_sense = any(file_of(use.pair) in files or part.neighbours(use, 3) & around(3) for use in own)
            if is_same_sense and not is_in_phrase:
                others[other] = len(own)
        if others:
            name = _plainest((part.source(use)[slice(*use.source)] for use in uses), name)
            yield term, _Usage(name, shown, len(usual), others, finder)


def _deviates(use: _Use, part: _Part, usual: TermFinder) -> bool:
    source, target = part.source(use), part.target(use)
    is_keyword = source[slice(*use.source)] == target[slice(*use.target)]
    return not is_keyword and part.is_noun(use) and not usual.may_hold(0, target)


def _are_kin(first: str, second: str, words: int) -> bool:
    """Whether two translations may be forms of one word. Those of a longer term may share a part, and yet differ."""
    shorter, longer = sorted((first, second), key=len)
    if shorter in longer or _KATAKANA.fullmatch(shorter):  # Two spellings of a loanword are worth a finding.
        return shorter in longer
    if shorter[: max(len(shorter) - 2, _STEM)] in longer:
        return True
    is_alike = first[:2] == second[:2] and SequenceMatcher(None, first, second).ratio() >= _LIKENESS
    return words == 1 and (first[:_STEM] == second[:_STEM] or is_alike)


def _plainest(written: Iterable[Sequence[str]], lemma: str) -> str:
    """The lemma as the text spells it, or else the commonest form."""
    forms = Counter(map(_joined, written))
    return max(forms, key=lambda form: (fold(form) == lemma, forms[form]))


def _joined(words: Sequence[str]) -> str:
    return ("" if _HAN.search("".join(words)) else " ").join(words)
