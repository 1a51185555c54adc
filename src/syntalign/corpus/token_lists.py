"""Sentences given from Python, checked so that they could as well have come from a file."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

from syntalign.data.bitext import Text
from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import InputError

_FORBIDDEN = re.compile("[\t\n\ud800-\udfff]")


def read_token_lists(sentences: Any, name: str, *, raw: bool = False, keep_text: bool = False) -> Text:
    """With `raw`, a sentence may also be a string, which is split at white space."""
    if not _is_ordered(sentences):
        raise InputError(f"{name} must be a path or a list of token lists, not {type(sentences).__name__}")
    sentences = list(sentences)
    lists = [
        sentence if type(sentence) is list else _as_list(sentence, f"{name}, sentence {number}", raw)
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


def _as_list(sentence: Any, place: str, raw: bool) -> list[str]:
    if isinstance(sentence, str):
        if raw:
            return sentence.split()
        raise InputError(
            f"{place}: this is a string, and a list of tokens is needed; pass [line.split() for line in lines], "
            "or for raw text use syntalign.read(source, target, tokenize=True)"
        )
    if not _is_ordered(sentence):
        raise InputError(f"{place}: a list of tokens is needed, not {type(sentence).__name__}")
    return list(sentence)


def _is_ordered(items: Any) -> bool:
    return type(items) is list or (isinstance(items, Iterable) and not isinstance(items, bytes | Set | Mapping))
