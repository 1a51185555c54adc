"""A text's words as a dictionary spells them, and how its language folds case."""

import re
from collections.abc import Callable, Container, Sequence

from syntalign.data.bitext import Text
from syntalign.data.vocabulary import INVISIBLE, around_mnemonic, fold, fold_turkic, unescaped

_TURKIC = re.compile(r"(tr|az|crh|gag)\b(?!.(Cyrl|Arab))", re.IGNORECASE)
# About a third of Turkish words have one of these, and a few names in other text do.
_TURKIC_LETTER, _LEAST_TURKIC_SHARE = re.compile("[ıİ]"), 0.05
_MARKED = re.compile(f"[_&~{INVISIBLE}]")
_LATIN = re.compile("[a-zß-ɏ]")
_SHORTEST_PART = 3


def case_folding(words: Sequence[str], language: str | None = None) -> Callable[[str], str]:
    """How these words are put in lower case: by their language or, if that has no name, by their own letters."""
    if not (language and _TURKIC.match(language)) and (language or not _look_turkic(words)):
        return fold
    in_lower_case = {fold(word) for word in words if "I" not in word}

    def fold_with_loans(word: str) -> str:
        """Turkish text has `Internet` beside `internet`."""
        folded = fold_turkic(word)
        return fold(word) if folded not in in_lower_case and fold(word) in in_lower_case else folded

    return fold_with_loans


def folding_of(text: Text) -> Callable[[str], str]:
    return case_folding(text.vocabulary.words, text.language)


def plainly_spelled(text: Text, translation: Text) -> Text:
    changes = plain_spellings(text, translation.vocabulary.index)
    return text.merged(lambda word: changes.get(word, word)) if changes else text


def plain_spellings(text: Text, translation: Container[str] = ()) -> dict[str, str]:
    """The words that have entities, direction marks or, in raw text, a menu's mnemonic; and each without those."""
    words = text.vocabulary.words
    spellings = {word: unescaped(word) for word in words if not word.isalpha() and _MARKED.search(word)}
    if spellings and (text.tokenizer is not None or text.was_split):
        known = {fold(spellings.get(word, word)) for word in words}
        spellings = {word: _without_mnemonic(plain, known, translation) for word, plain in spellings.items()}
    return {word: plain for word, plain in spellings.items() if plain != word}


def _look_turkic(words: Sequence[str]) -> bool:
    if not _TURKIC_LETTER.search("".join(words)):
        return False
    lettered = [word for word in words if word[:1].isalpha()]
    return sum(_TURKIC_LETTER.search(word) is not None for word in lettered) > _LEAST_TURKIC_SHARE * len(lettered)


def _without_mnemonic(word: str, known: Container[str], translation: Container[str]) -> str:
    """`f_older` is a word, and `file_name` an identifier: it is not translated, or its parts are words."""
    parts = around_mnemonic(word)
    if parts is None:
        return word
    plain, is_known = "".join(parts), fold("".join(parts)) in known
    is_copied = word in translation
    if "_" not in word or not parts[0]:
        is_name = is_copied and (plain.islower() or (plain.isupper() and not is_known))  # _exit, ~user, _DYNAMIC
    elif plain[0].isupper():
        is_name = not is_known and (is_copied or _are_words(parts, known))
    else:
        is_name = is_copied or (_LATIN.match(word) is not None and (not is_known or _are_words(parts, known)))
    return word if is_name else plain


def _are_words(parts: Sequence[str], known: Container[str]) -> bool:
    return all(len(part) >= _SHORTEST_PART and fold(part) in known for part in parts)
