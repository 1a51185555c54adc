"""Raw text to tokens, by one set of rules for every language.

A token never depends on anything beyond the spaces around it, so each distinct word of a corpus is split only once.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import split_by_cost

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HIRAGANA = "\u3041-\u3096\u309d-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"

_MARK, _JOINER = "\u0300", "\u200d"
_CHUNK_TOKENS = 1 << 20

_LETTER = rf"[^\W\d_{HAN}{HIRAGANA}{KATAKANA}]"
_IN_WORD = rf"(?:[^\W{HAN}{HIRAGANA}{KATAKANA}]|[{_MARK}{_JOINER}])"
_CLITIC = rf"(?i:n't|'(?:s|m|d|re|ve|ll))(?!{_IN_WORD})"
_ELISION = r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|su|que)ll|un|quest)'"
_CONNECTOR = r"""(?:[-‐‑'·&׳״] | (?<=\d)[.,:/٫٬](?=\d) | \.(?=[a-z]) | (?<=[A-Z]):(?=[a-z]) | (?<=[א-ת])"(?=[א-ת]))"""
_TOKEN = re.compile(
    rf"""
      (?i:https?://|ftp://|www\.) [^\s<>"«»“”\u3000-\u9fff\uff00-\uffef]* [\w/=\#]
    | [A-Za-z0-9][-+.\w]{{0,63}} @ [-A-Za-z0-9]+ (?:\.[-A-Za-z0-9]+)+
    | &(?:amp|lt|gt|quot|apos|\#\d+);
    | (?:{_LETTER}\.){{2,8}} (?!{_IN_WORD})
    | (?:Mrs?|Ms|MM?|Dr|Prof|St|Sra?|Nr|vs|bzw)\.(?!\.)
    | {_CLITIC}
    | (?!{_IN_WORD}+?{_CLITIC}) {_ELISION}
    | {_IN_WORD} (?: (?!{_CLITIC}) {_CONNECTOR}? {_IN_WORD} )*+
    | [{KATAKANA}][{KATAKANA}{_MARK}]*
    | \.+ | -+
    | [\U0001f1e6-\U0001f1ff]{{2}}
    | \S (?:{_MARK}|{_JOINER}\S?)*
    """,
    re.VERBOSE,
)


class _Shapes(dict[int, str]):
    """For `str.translate`: one stand-in for each kind of character that `re` has no class for."""

    def __missing__(self, code: int) -> str:
        character = shape = chr(code)
        is_skin_tone = 0x1F3FB <= code <= 0x1F3FF
        if character in "\u200b\ufeff":
            shape = " "
        elif character == "’":
            shape = "'"
        elif character != _JOINER and (is_skin_tone or unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")):
            shape = _MARK
        self[code] = shape
        return shape


_SHAPES = _Shapes()


def tokenize(raw: str) -> list[str]:
    """The tokens of some raw text. Every character but white space is kept as it is."""
    if raw.isascii() and raw.isalpha():
        return [raw]
    return [raw[found.start() : found.end()] for found in _TOKEN.finditer(raw.translate(_SHAPES))]


def split_words(text: Text, split: Callable[[str], list[str]]) -> Text:
    """The text with each word replaced by its pieces, which may be none. Trees are dropped."""
    pieces = [split(word) for word in text.vocabulary.words]
    vocabulary, piece_ids = Vocabulary.encode(chain.from_iterable(pieces))
    piece_counts = np.array([len(word) for word in pieces], np.int64)
    piece_starts = offsets_from(piece_counts)
    old = text.tokens
    ids = np.empty(int(piece_counts @ text.word_counts()), np.int32)
    offsets = np.zeros_like(old.offsets)
    for first, stop in split_by_cost(old.lengths, _CHUNK_TOKENS):
        words = old.values[old.offsets[first] : old.offsets[stop]]
        counts = piece_counts[words]
        starts = offsets_from(counts)
        sources = np.repeat(piece_starts[words] - starts[:-1], counts) + np.arange(starts[-1])
        ids[offsets[first] : offsets[first] + starts[-1]] = piece_ids[sources]
        offsets[first : stop + 1] = offsets[first] + starts[old.offsets[first : stop + 1] - old.offsets[first]]
    return Text(Ragged(ids, offsets), vocabulary)
