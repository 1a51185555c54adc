"""Sentences given from Python, checked so that they could as well have come from a file."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Number
from typing import Any

from syntalign.corpus.building import cell_text
from syntalign.corpus.files import Request, Side
from syntalign.corpus.frames import as_list, is_missing, is_ordered
from syntalign.data.bitext import Text
from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import InputError

_FORBIDDEN = re.compile("[\t\n\ud800-\udfff]")


def read_sentences(sentences: Any, name: str, request: Request) -> Side:
    """Strings are raw text, and keep it for offsets. Token lists are split further only on request."""
    sentences = as_list(sentences, name)
    is_raw = are_strings(sentences)
    text = read_token_lists(sentences, name, raw=is_raw or request.tokenize, keep_text=is_raw or request.keep_text)
    return Side(text, name, is_plain=is_raw or request.tokenize, is_raw=is_raw)


def are_strings(sentences: list[Any]) -> bool:
    """The first sentence that is a string or a list decides."""
    return isinstance(next((each for each in sentences if isinstance(each, Iterable)), None), str)


def read_token_lists(sentences: Any, name: str, *, raw: bool = False, keep_text: bool = False) -> Text:
    """With `raw`, a sentence may also be a string, which is split at white space. None and NaN are empty sentences."""
    sentences = as_list(sentences, name)
    lists = [
        sentence if type(sentence) is list else _tokens(sentence, name, number, raw)
        for number, sentence in enumerate(sentences, 1)
    ]
    try:
        text = Text.from_tokens(lists)
        words = text.vocabulary.words
        if not _FORBIDDEN.search("".join(words)) and all(words):
            written = (
                given if isinstance(given, str) else " ".join(tokens)
                for given, tokens in zip(sentences, lists, strict=True)
            )
            return replace(text, written=RawSentences(written)) if keep_text else text
    except TypeError:  # A token is not a string.
        pass
    number, token = next(
        (number, token)
        for number, sentence in enumerate(lists, 1)
        for token in sentence
        if not isinstance(token, str) or not token or _FORBIDDEN.search(token)
    )
    if isinstance(token, str):
        rule = "tokens must be valid text, not empty, with no tab or line end; `line.split()` gives such tokens"
    else:
        rule = f"tokens must be strings, not {type(token).__name__}"
    raise InputError(f"{name}, sentence {number}: cannot use the token {token!r:.60}; {rule}")


def _tokens(sentence: Any, name: str, number: int, raw: bool) -> list[str]:
    if isinstance(sentence, str):
        if raw:
            return sentence.split()
        raise InputError(
            f"{name}, sentence {number}: this is a string, and a list of tokens is needed, as for the sentences "
            "before it; give all of them as strings, or all as token lists"
        )
    if is_missing(sentence):
        return []
    if raw and isinstance(sentence, Number | datetime.date | datetime.time):  # As a spreadsheet's column may hold.
        return cell_text(sentence).split()
    if not is_ordered(sentence):
        kind = type(sentence).__name__
        raise InputError(f"{name}, sentence {number}: a string or a list of tokens is needed, not {kind}")
    return list(sentence)
