"""Words and their ids."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

UNKNOWN = -1


def fold(word: str) -> str:
    """The form under which models know a word: lower case, with accents composed."""
    return unicodedata.normalize("NFC", word.lower())


class Vocabulary:
    """Distinct words, numbered from 0. No word is special."""

    def __init__(self, words: list[str]) -> None:
        self.words = words

    @classmethod
    def encode(cls, tokens: Iterable[str]) -> tuple["Vocabulary", np.ndarray]:
        """The tokens' vocabulary in order of first appearance, and each token's int32 id."""
        index: dict[str, int] = {}
        ids = np.fromiter((index.setdefault(token, len(index)) for token in tokens), np.int32)
        return cls(list(index)), ids

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, word_id: int) -> str:
        return self.words[word_id]

    def __contains__(self, word: str) -> bool:
        return word in self.index

    def identity(self) -> object:
        return self.words

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        """A worker builds the index again only if it needs one."""
        return Vocabulary, (self.words,)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    def ids(self, words: Iterable[str]) -> np.ndarray:
        """Each word's int32 id, or UNKNOWN."""
        index = self.index
        return np.array([index.get(word, UNKNOWN) for word in words], np.int32)

    def merged(self, form: Callable[[str], str]) -> tuple["Vocabulary", np.ndarray]:
        """The vocabulary of the words' forms, and each old id's new one."""
        return Vocabulary.encode(map(form, self.words))
