"""Raw text to tokens, by one set of rules for every language.

A token never depends on anything beyond the spaces around it, so each distinct word of a corpus is split only once.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages

# The rules see a text's shape, in which these stand for kinds of character that `re` has no class for.
IDEOGRAPH = "\u3013"  # A Chinese character or a hiragana.
_KATAKANA = "\u303f"
_MARK = "\u0300"

_JOINER = "\u200d"
_CHUNK_TOKENS = 1 << 20

_IN_WORD = rf"[\w{_MARK}{_JOINER}]"
_CLITIC = rf"(?i:n't|'(?:s|m|d|re|ve|ll))(?!{_IN_WORD})"
_ELISION = r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|su|que)ll|un|quest)'"
_CONNECTOR = r"""(?:[-‐‑'·&׳״] | (?<=\d)[.,:/٫٬](?=\d) | \.(?=[a-z]) | (?<=[A-Z]):(?=[a-z]) | (?<=[א-ת])"(?=[א-ת]))"""
_TOKEN = rf"""
      (?i:https?://|ftp://|www\.) [^\s<>"«»“”、。，{IDEOGRAPH}{_KATAKANA}]* [\w/=\#]
    | [A-Za-z0-9][-+.\w]{{0,63}} @ [-A-Za-z0-9]+ (?:\.[-A-Za-z0-9]+)+
    | &(?:amp|lt|gt|quot|apos|\#\d+);
    | (?:[^\W\d_]\.){{2,8}} (?!{_IN_WORD})                 # U.S., z.B.
    | (?:Mrs?|Ms|MM?|Dr|Prof|St|Sra?|Nr|vs|bzw)\.(?!\.)
    | {_CLITIC}
    | (?!\w{{1,6}}{_CLITIC}) {_ELISION}
    | {_IN_WORD} (?: (?!{_CLITIC}) {_CONNECTOR}? {_IN_WORD} )*+
    | {_KATAKANA} [{_KATAKANA}{_MARK}]*
    | \.+ | -+
    | [\U0001f1e6-\U0001f1ff]{{2}}                         # A flag.
    | \S (?:{_MARK}|{_JOINER}\S?)*
"""


class _Shapes(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = shape = chr(code)
        name, category = unicodedata.name(character, ""), unicodedata.category(character)
        if character in "\u200b\ufeff":
            shape = " "
        elif character == "’":
            shape = "'"
        elif character != _JOINER and (category in ("Mn", "Mc", "Me", "Cf") or name.startswith("EMOJI MODIFIER")):
            shape = _MARK
        elif category[0] == "L" and "KATAKANA" in name:
            shape = _KATAKANA
        elif category[0] in "LN" and name.startswith(("CJK", "IDEOGRAPHIC", "HIRAGANA")):
            shape = IDEOGRAPH
        self[code] = shape
        return shape


_SHAPES = _Shapes()


def shape_of(text: str) -> str:
    return text.translate(_SHAPES)


def tokenize(raw: str) -> list[str]:
    """The tokens of some raw text. Every character but white space is kept as it is."""
    if raw.isascii() and raw.isalpha():
        return [raw]
    return [raw[found.start() : found.end()] for found in _token_pattern().finditer(shape_of(raw))]


# Models and prepared corpora store these names, so other rules need another name.
TOKENIZERS = {"rules-1": tokenize}
DEFAULT_TOKENIZER = "rules-1"


@cache
def _token_pattern() -> re.Pattern[str]:
    return re.compile(_TOKEN, re.VERBOSE)


def split_words(text: Text, split: Callable[[str], list[str]]) -> Text:
    """The text with each word replaced by its pieces, which may be none. Trees are dropped."""
    pieces = [split(word) for word in text.vocabulary.words]
    vocabulary, piece_ids = Vocabulary.encode(chain.from_iterable(pieces))
    piece_counts = np.array([len(word) for word in pieces], np.int64)
    piece_starts = offsets_from(piece_counts)
    old = text.tokens
    ids, offsets = ArrayBuilder(np.int32), OffsetsBuilder()
    for first, stop in old.chunks(_CHUNK_TOKENS):
        words = old.values[old.offsets[first] : old.offsets[stop]]
        counts = piece_counts[words]
        starts = offsets_from(counts)
        ids.add(piece_ids[np.repeat(piece_starts[words] - starts[:-1], counts) + np.arange(starts[-1])])
        offsets.add(np.diff(starts[old.offsets[first : stop + 1] - old.offsets[first]]))
        release_pages()
    return replace(text, tokens=Ragged(ids.array(), offsets.array()), vocabulary=vocabulary, trees=None)
