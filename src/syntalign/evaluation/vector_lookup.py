"""Finding the words of a test set in anyone's vectors, of one language or two."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from syntalign.data.spelling import known_form
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import fold


@dataclass(frozen=True, eq=False)
class LanguageVectors:
    name: str  # "source" or "target"
    vectors: Vectors

    def form(self, word: str) -> str | None:
        """The word as the vectors spell it: as written, in lower case, or in any case; a space may be an underscore."""
        for spelling in dict.fromkeys((word, word.replace(" ", "_"))):
            if form := known_form(spelling, self.words) or self._by_fold.get(fold(spelling)):
                return form
        return None

    def known(self, words: Iterable[str]) -> int:
        return sum(self.form(word) is not None for word in words)

    @cached_property
    def words(self) -> set[str]:
        return set(self.vectors.words)

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        """Files list frequent words first, so the first spelling wins."""
        return {fold(word): word for word in reversed(self.vectors.words)}


@dataclass(frozen=True)
class VectorsByLanguage:
    """The vectors for a test's first words and for its second ones. With one language, both are the same."""

    source: LanguageVectors
    target: LanguageVectors
    unassigned: bool  # The user gave both languages at once, and so has not said which is for what.

    def choose(
        self, first: Sequence[str], second: Sequence[str], *, across: bool = False
    ) -> tuple[LanguageVectors, LanguageVectors]:
        """If they are unassigned, the sides that know most of the words. `across` asks for two different ones."""
        options = [(self.source, self.target)]
        if self.unassigned:
            options += [(self.target, self.source)]
            options += [] if across else [(self.source, self.source), (self.target, self.target)]
        if len(options) == 1:
            return options[0]
        of_first, of_second = ({side: side.known(words) for side in options[0]} for words in (first, second))
        return max(options, key=lambda sides: of_first[sides[0]] + of_second[sides[1]])
