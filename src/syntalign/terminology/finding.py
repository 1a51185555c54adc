"""Where a glossary's terms stand in a sentence, in whatever inflection."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from syntalign.data.vocabulary import around_mnemonic, unescaped
from syntalign.text.languages import as_code, base_of
from syntalign.text.lemmas import lemmatizer
from syntalign.text.spelling import case_folding
from syntalign.text.tokenizing import IDEOGRAPH, shape_of, tokenize

# Their words take chains of endings, which no list holds all of.
_AGGLUTINATIVE = frozenset("az et eu fi hu ka kk kn ky ml mn ta te tr uz".split())  # noqa: SIM905
_ENDING, _CHAIN_OF_ENDINGS = 3, 8
_SHORTEST_STEM = 4
_PIECE = re.compile(f"{IDEOGRAPH}|[^-‐‑{IDEOGRAPH}]+")
_HANGUL = re.compile("[가-힣]")
_BEFORE_SUFFIX = re.compile(r"(\w{2,}?)(?:['’:]\w{1,8}|(?<=[a-z\d])[가-힣]+)")  # Git'in, URL:n, URL을
_KANA = re.compile("[\u3041-\u30ff]")


class TermMatch(NamedTuple):
    term: int  # Its place among the finder's terms.
    start: int  # The first token,
    stop: int  # and the one after the last.


class TermFinder:
    """Letter case, hyphens, spaces within a compound and a menu's mnemonic make no difference."""

    def __init__(self, terms: Sequence[str], language: str | None) -> None:
        """`text.lemmas.language_of` gives a text's language. Without one, words match by their stems alone."""
        self._language = base_of(as_code(language) or "")
        self._lemma, self._fold = lemmatizer(language), case_folding(terms, language)
        self._bases, self._pieces = lru_cache(1 << 16)(self._bases_of), lru_cache(1 << 16)(self._pieces_of)
        self._words = [[piece for token in tokenize(term) for piece in self._pieces(token)] for term in terms]
        self._spellings: list[list[list[set[str]]]] = []
        self._by_first_word = defaultdict(list)
        self._by_letters = defaultdict(list)
        for number, words in enumerate(self._words):
            spellings = [words, ["".join(words)]] if len(words) > 1 else [words] if words else []
            self._spellings.append([list(map(self._keys_of, spelling)) for spelling in spellings])
            for key in {key for spelling in self._spellings[-1] for key in spelling[0]}:
                self._by_first_word[key].append(number)
            if len(words) == 1:
                self._by_letters[self._fold(words[0])].append(number)

    def find(self, tokens: Sequence[str]) -> list[TermMatch]:
        """The places that surely have a term, by rising start. One may lie in another, as `line` in `command line`."""
        places = [place for place, token in enumerate(tokens) for _ in self._pieces(token)]
        pieces = [piece for token in tokens for piece in self._pieces(token)]
        bases, found = list(map(self._bases, pieces)), set()
        for start, own in enumerate(bases):
            for number in {number for base in own for number in self._by_first_word.get(base, ())}:
                for keys in self._spellings[number]:
                    stop = start + len(keys)
                    if stop <= len(bases) and not any(map(set.isdisjoint, keys, bases[start:stop])):
                        found.add((places[start], places[stop - 1] + 1, number))
            if start + 1 < len(bases) and len(pieces[start]) > 2:  # `file names` for `filename`
                for base in bases[start + 1]:
                    for number in self._by_letters.get(self._fold(pieces[start]) + base, ()):
                        found.add((places[start], places[start + 1] + 1, number))
        return [TermMatch(number, start, stop) for start, stop, number in sorted(found)]

    def spelled_by(self, phrase: str) -> set[int]:
        """The terms of which the whole phrase is a form. `byte-offset` only holds `byte`."""
        pieces = [piece for token in tokenize(phrase) for piece in self._pieces(token)]
        return {term for term, start, stop in self.find(pieces) if stop - start == len(pieces)}

    def may_hold(self, term: int, tokens: Sequence[str]) -> bool:
        """False only if the term is surely missing. Its words may stand apart, in compounds, or in derived words."""
        pieces = [piece for token in tokens for piece in self._pieces(token)]
        letters, words = self._fold("".join(pieces)), self._words[term]
        if any(IDEOGRAPH in shape_of(word) or _KANA.match(word) for word in words):
            return self._fold("".join(words)).rstrip("ー") in letters
        bases = {base for piece in pieces for base in self._bases(piece)}

        def is_there(word: str) -> bool:
            keys = self._keys_of(word)
            stems = {key[: max(len(key) - 2, _SHORTEST_STEM)] for key in keys if len(key) > 2 or _HANGUL.match(key)}
            return not keys.isdisjoint(bases) or any(stem in letters for stem in stems)

        # `de` in `ligne de commande` may turn into `des`.
        return all(map(is_there, [word for word in words if len(word) > 2 or not word.islower()] or words))

    def _pieces_of(self, token: str) -> tuple[str, ...]:
        """A word's parts between hyphens, and single Chinese characters."""
        word = unescaped(token).replace("’", "'")
        if (parts := around_mnemonic(word)) and ("_" not in word or not parts[0] or self._lemma("".join(parts))):
            word = "".join(parts)
        return tuple(word[slice(*piece.span())] for piece in _PIECE.finditer(shape_of(word)))

    def _keys_of(self, word: str) -> set[str]:
        """What a form of this word of a term may come down to."""
        folded, lemma = self._fold(word), self._lemma(word)
        if lemma is None:
            has_ending = len(folded) > _SHORTEST_STEM and self._language != "en" and word[-1].islower()
            return {folded, folded[:-1]} if has_ending else {folded}
        return {folded} if self._is_english_verb(folded, lemma) else {folded, self._fold(lemma)}

    def _bases_of(self, word: str) -> frozenset[str]:
        """What this word of a sentence may be a form of."""
        folded, lemma = self._fold(word), self._lemma(word)
        bases = {folded, self._fold(lemma or word)}
        bases.update(folded.removesuffix(end) for end in ("s", "es") if word.endswith(end) and len(word) > len(end) + 2)
        if found := _BEFORE_SUFFIX.fullmatch(folded):
            bases.add(found[1])
        if self._language == "en":
            return frozenset(bases - {folded[:-2]} if lemma and folded[:-2] != lemma else bases)
        if _HANGUL.match(folded):
            bases.update(folded[:length] for length in range(max(len(folded) - 3, 1 + (len(folded) > 2)), len(folded)))
        elif lemma is None and not _KANA.match(folded):
            ending = _CHAIN_OF_ENDINGS if self._language in _AGGLUTINATIVE else _ENDING
            bases.update(folded[:length] for length in range(max(len(folded) - ending, _SHORTEST_STEM), len(folded)))
        return frozenset(bases | {folded.removesuffix("ー")})

    def _is_english_verb(self, word: str, lemma: str) -> bool:
        """The term `logging` is not found in `log`."""
        return self._language == "en" and word != lemma and word.endswith(("ing", "ed"))
