"""Finding the word that a user means."""

import difflib
import unicodedata
from collections.abc import Callable, Container, Iterable

from syntalign.data.vocabulary import fold, known_fold
from syntalign.errors import SyntalignError

_SUGGESTIONS = 3
_LEAST_SIMILARITY = 0.7

# A folder does not tell whether the corpus had the word.
NOT_LISTED = "has no dictionary entry and no vector (the text lacks it, or it is rare there and linked to no word)"


class UnknownWordError(SyntalignError, KeyError):
    """A word that is not in the vocabulary. `suggestions` holds known words that are spelled like it."""

    def __init__(self, word: str, suggestions: list[str], lack: str = "is not in the vocabulary") -> None:
        super().__init__(word, suggestions)
        self.word = word
        self.suggestions = suggestions
        self._lack = lack

    def __str__(self) -> str:
        hint = f"; did you mean {' or '.join(map(repr, self.suggestions))}?" if self.suggestions else ""
        return f"{self.word!r} {self._lack}{hint}"


def word_form(keep_case: bool) -> Callable[[str], str]:
    """How vectors and dictionaries spell words. Accents are always composed."""
    return _composed if keep_case else fold


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def known_form(word: str, known: Container[str]) -> str | None:
    """The word as written, with its accents composed, or in lower case: the first of these that is known."""
    return next((form for form in (word, _composed(word), known_fold(word, known)) if form in known), None)


def close_spellings(word: str, known: Iterable[str]) -> list[str]:
    """A few of the known words that look like this one, whatever their letter case; the closest first."""
    by_folded: dict[str, str] = {}
    for candidate in known:
        by_folded.setdefault(fold(candidate), candidate)
    folded = fold(word)

    def similarity(match: str) -> float:
        # The second term ignores the letters' order, and so favours a word with two of them swapped.
        matcher = difflib.SequenceMatcher(None, match, folded)
        return matcher.ratio() + matcher.quick_ratio()

    matches = difflib.get_close_matches(folded, by_folded, 10 * _SUGGESTIONS, _LEAST_SIMILARITY)
    return [by_folded[match] for match in sorted(matches, key=similarity, reverse=True)[:_SUGGESTIONS]]
