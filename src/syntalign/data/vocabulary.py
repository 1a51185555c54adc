"""Words, the forms under which they are known, and their ids."""

import html
import marshal
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from html.entities import html5
from itertools import compress, count, repeat

import numpy as np

UNKNOWN = -1

# From this size on, sorted hashes take the place of a dict, which misses the cache and takes 70 bytes a word.
_MANY_WORDS = 1 << 15
_WORDS_WORTH_PACKING = 1 << 18

# Text that was escaped twice has `&amp;quot;`.
ENTITY = re.compile(r"&(?:amp;){0,2}(#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")
_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
# Those, the soft hyphen and the word joiner. The joiners U+200C and U+200D are part of a spelling.
INVISIBLE = f"{_DIRECTION_MARKS}\xad\u2060"

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MNEMONIC = re.compile(r"([^_&~\d%{}$/=.(（]*)[_&~]([^\W\d_][^_&~\d%{}$/=.;]*)")
_CASE_OR_DIRECTION = re.compile(f"[İI{_DIRECTION_MARKS}]")
_MAY_HAVE_OTHER_FORMS = re.compile(f"[_&~İI{_DIRECTION_MARKS}]")


def fold(word: str) -> str:
    """The form under which models know a word: lower case, with accents composed."""
    return unicodedata.normalize("NFC", word.lower())


def fold_turkic(word: str) -> str:
    """As Turkish and Azerbaijani do it: İ is the capital of i, and I that of ı."""
    return fold(unicodedata.normalize("NFC", word).replace("İ", "i").replace("I", "ı"))


def character_of(entity: re.Match[str]) -> str:
    """What a match of `ENTITY` stands for; empty if HTML has no such entity."""
    return (html.unescape(f"&{entity[1]}") if entity[1][0] == "#" else html5.get(entity[1], ""))[:1]


def unescaped(word: str) -> str:
    """The word with characters for its entities, and without invisible marks, unless nothing else is left."""
    plain = _INVISIBLE.sub("", ENTITY.sub(lambda entity: character_of(entity) or entity[0], word))
    return plain if plain.strip() else word


def around_mnemonic(word: str) -> tuple[str, str] | None:
    """What stands before and after a word's one `_`, `&` or `~`, if that could mark a menu's key."""
    found = _MNEMONIC.fullmatch(word)
    if found is None:
        return None
    before, after = found.groups()
    # AT&T, Johnson&Johnson, PATH_MAX, r&d
    is_name = before[-1:].isalpha() and (after[0].isupper() or (word.islower() and len(word) <= 4 and "&" in word))
    return None if is_name else (before, after)


def known_fold(word: str, known: Container[str]) -> str:
    """`fold`, or else a known form that the word is another spelling of: `f_older` of `folder`, `Ilık` of `ılık`."""
    folded = fold(word)
    return folded if folded in known else next((form for form in _other_forms(word) if form in known), folded)


def _other_forms(word: str) -> list[str]:
    if word == "I" or not _MAY_HAVE_OTHER_FORMS.search(word):
        return []
    if word.isascii() and word.isalnum():
        return [fold_turkic(word)]
    plain = unescaped(word)
    return [way(each) for each in (plain, "".join(around_mnemonic(plain) or plain)) for way in (fold, fold_turkic)]


def _folded(words: list[str]) -> list[str]:
    """Most words are their own forms, and need no second string."""
    return [word if (form := word.lower() if word.isascii() else fold(word)) == word else form for word in words]


def _hashes(words: list[str]) -> np.ndarray:
    return np.fromiter(map(hash, words), np.int64, len(words))


class Vocabulary:
    """Distinct words, numbered from 0. No word is special.

    A `literal` vocabulary is that of text which is read for a model of release 0.1.0, whose forms only fold case.
    """

    def __init__(self, words: list[str], literal: bool = False) -> None:
        self.words = words
        self.literal = literal
        self._size, self._packed = len(words), b""

    @cached_property
    def words(self) -> list[str]:
        words: list[str] = marshal.loads(self._packed)
        return words

    def pack(self) -> None:
        """Keep a very large vocabulary as bytes, in a sixth of the memory, until its words are next asked for."""
        if self._size >= _WORDS_WORTH_PACKING:
            self._packed = self._packed or marshal.dumps(self.words, 2)  # A later version also looks for equal objects.
            for name in ("words", "index", "_by_hash"):
                vars(self).pop(name, None)

    @classmethod
    def encode(cls, tokens: Iterable[str]) -> tuple["Vocabulary", np.ndarray]:
        """The tokens' vocabulary in order of first appearance, and each token's int32 id."""
        index = defaultdict[str, int](count().__next__)
        ids = np.fromiter(map(index.__getitem__, tokens), np.int32)
        return cls(list(index)), ids

    @classmethod
    def of_words(cls, words: list[str]) -> tuple["Vocabulary", np.ndarray]:
        """`encode`, for a list in which most may be distinct."""
        if len(words) >= _MANY_WORDS:
            _, firsts, kinds = np.unique(_hashes(words), return_index=True, return_inverse=True)
            listed, firsts = np.array(words, object), firsts[kinds]
            is_first = firsts == np.arange(len(words))
            if (listed[~is_first] == listed[firsts[~is_first]]).all():
                return cls(listed[is_first].tolist()), (np.cumsum(is_first, dtype=np.int32) - np.int32(1))[firsts]
        return cls.encode(words)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, word_id: int) -> str:
        return self.words[word_id]

    def __contains__(self, word: str) -> bool:
        return word in self.index

    def identity(self) -> object:
        return self.words

    def __reduce__(self) -> tuple[type, tuple[list[str], bool]]:
        """A worker builds the index again only if it needs one."""
        return Vocabulary, (self.words, self.literal)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    def ids(self, words: Iterable[str]) -> np.ndarray:
        """Each word's int32 id, or UNKNOWN."""
        if len(self) < _MANY_WORDS or "index" in vars(self) or self._by_hash is None:
            return np.fromiter(map(self.index.get, words, repeat(UNKNOWN)), np.int32)
        words, (own, own_ids, own_words) = list(words), self._by_hash
        order = np.argsort(hashes := _hashes(words))
        ids = np.empty(len(words), np.int32)
        ids[order] = own_ids[np.searchsorted(own[:-1], hashes[order])]
        ids[own_words[ids] != np.array(words, object)] = UNKNOWN
        return ids

    @cached_property
    def _by_hash(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """The words' rising hashes, their ids, and the words by id; or None if two have one hash."""
        order = np.argsort(hashes := _hashes(self.words))
        hashes = hashes[order]
        return (
            None
            if (hashes[1:] == hashes[:-1]).any()
            else (hashes, order.astype(np.int32), np.array(self.words, object))
        )

    def ids_among(self, known: "Vocabulary") -> tuple[list[str], np.ndarray]:
        """`forms_among` these words, and the forms' ids there."""
        ids = known.ids(forms := _folded(self.words))
        unknown = [] if self.literal else np.flatnonzero(ids == UNKNOWN).tolist()
        others = [(row, form) for row in unknown for form in _other_forms(self.words[row])]
        for (row, form), found in zip(others, known.ids(form for _, form in others).tolist(), strict=True):
            if found != UNKNOWN and ids[row] == UNKNOWN:
                forms[row], ids[row] = form, found
        return forms, ids

    def forms_among(self, known: Container[str]) -> list[str]:
        """Each word's form for a model that knows these forms."""
        return _folded(self.words) if self.literal else [known_fold(word, known) for word in self.words]

    def forms(self, *, is_raw: bool) -> list[str]:
        """Each word's form for a model that learns from these words. In a user's own tokens, `_` and `&` are meant."""
        forms, marks = _folded(self.words), _MAY_HAVE_OTHER_FORMS if is_raw else _CASE_OR_DIRECTION
        is_doubtful = self.holding(marks) & (not self.literal)
        others = {row: _other_forms(self.words[row]) for row in np.flatnonzero(is_doubtful).tolist()}
        if not others:
            return forms
        wanted = {form for row, own in others.items() for form in (forms[row], *own)}
        plain = wanted.intersection(compress(forms, (~is_doubtful).tolist()))
        # A word with marks is longer than the one that it stands for.
        for row in sorted(others, key=lambda row: (len(forms[row]), self.words[row])):
            if forms[row] not in plain:
                forms[row] = next((form for form in others[row] if form in plain), forms[row])
                plain.add(forms[row])
        return forms

    def holding(self, character: re.Pattern[str]) -> np.ndarray:
        """Whether each word has such a character, by one search of them all."""
        places = [found.start() for found in character.finditer("".join(self.words))]
        ends = np.fromiter(map(len, self.words), np.int64, len(self)).cumsum()
        return np.bincount(ends.searchsorted(places, side="right"), minlength=len(self)) > 0

    def merged(self, form: Callable[[str], str]) -> tuple["Vocabulary", np.ndarray]:
        """The vocabulary of the words' forms, and each old id's new one."""
        return Vocabulary.encode(map(form, self.words))
