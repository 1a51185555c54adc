"""Raw text to tokens, by one set of rules for every language.

In prose, a token never depends on anything beyond the spaces around it, so each distinct word of a corpus is split only
once. The few sentences with a placeholder that may reach further are split whole.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import ENTITY, Vocabulary, character_of
from syntalign.runtime.chunks import Chunk, map_in_order
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages
from syntalign.text import placeholders
from syntalign.text.segmenting import SOUTHEAST_ASIAN, segmented

# The rules see a text's shape, in which these stand for kinds of character that `re` has no class for.
IDEOGRAPH = "\u3013"  # A Chinese character or a hiragana.
_KATAKANA = "\u303f"
_MARK = "\u0300"

_JOINER = "\u200d"
_CHUNK_TOKENS = 1 << 17
_MOST_THREADS = 4  # More would only wait for the thread that collects their tokens.

_IN_WORD = rf"[\w{_MARK}{_JOINER}]"
_CLITIC = rf"(?i:n't|'(?:s|m|d|re|ve|ll))(?!{_IN_WORD})"
_ELISION = r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|su|que)ll|un|quest)'"
_CONNECTOR = r"""(?:[-‐‑'·&׳״] | (?<=\d)[.,:/٫٬](?=\d) | \.(?=[a-z]) | (?<=[A-Z]):(?=[a-z]) | (?<=[א-ת])"(?=[א-ת]))"""
_RULES_1 = rf"""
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
_LETTER = r"[^\W\d_가-힣]"  # Korean writes ranges with a tilde.
_KEY = rf"(?: (?<![\w&~]) [&~] (?={_LETTER}(?:{_LETTER}|[{_MARK}'])) )"
_RULES_2 = rf"""
      (?P<icu> {placeholders.ICU_START} )
    | (?=[{_MARK}%{{$\#]) {_MARK}* {placeholders.PLACEHOLDER} {_MARK}*
    | (?P<numbered> {placeholders.NUMBERED} )
    | {placeholders.MENU_KEY}
    | (?:_|{_KEY}) (?!\w{{1,6}}{_CLITIC}) {_ELISION}
    | (?: {_KEY} | (?:{_LETTER}|{_MARK})++ ~ (?![A-Z]) (?={_LETTER}) )     # A mnemonic: &Open, Sa~ve.
      {_IN_WORD} (?: (?!{_CLITIC}) {_CONNECTOR}? {_IN_WORD} )*+
    | {_RULES_1}
"""
_BEYOND_RULES_1 = re.compile(rf"[%{{$&~_<{SOUTHEAST_ASIAN}]")
_BURMESE_WA = r"(?<!\d)\u1040(?=[\u1000-\u103f])"  # It is often typed as the digit 0, which looks the same.
_UNSPACED_RUN = re.compile(rf"((?:[_&~]?(?:[{SOUTHEAST_ASIAN}]|{_BURMESE_WA})[\u200c\u200d]*)+)")
_MAY_NEED_ITS_SENTENCE = re.compile(r"[{}]|%\d\d?(?![\d$])|^<range>$")
# eBible's line for a verse that is translated together with the one before it.
_MERGED_VERSE = "<range>"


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
    """The tokens of a raw sentence, each as it is written there. Only white space is lost."""
    if raw.isascii() and raw.isalpha():
        return [raw]
    if not _BEYOND_RULES_1.search(raw):
        return _by_rules_1(raw)
    if raw.strip() == _MERGED_VERSE:
        return []
    text, places = _resolved(raw)
    return [raw[places[start] : places[end]] for span in _spans(text) for start, end in _words_within(text, *span)]


def _by_rules_1(raw: str) -> list[str]:
    if raw.isascii() and raw.isalpha():
        return [raw]
    return [raw[found.start() : found.end()] for found in _compiled(_RULES_1).finditer(shape_of(raw))]


# Models and prepared corpora store these names, so other rules need another name.
RELEASED_TOKENIZER, DEFAULT_TOKENIZER = "rules-1", "rules-2"
TOKENIZERS = {RELEASED_TOKENIZER: _by_rules_1, DEFAULT_TOKENIZER: tokenize}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def _resolved(raw: str) -> tuple[str, Sequence[int]]:
    """The text with a character for each entity, and where each of its characters starts in the raw text."""
    parts, places, end = [], list[int](), 0
    for found in ENTITY.finditer(raw):
        if character := character_of(found):
            parts += [raw[end : found.start()], character]
            places += range(end, found.start() + 1)
            end = found.end()
    return "".join([*parts, raw[end:]]), [*places, *range(end, len(raw) + 1)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    shape, rules, end, open_messages = shape_of(text), _compiled(_RULES_2), 0, 0
    is_argument = cache(partial(placeholders.is_numbered_argument, sentence=text))
    while found := rules.search(shape, end):
        start, end = found.span()
        if found["icu"]:
            open_messages += 1
        elif found["numbered"] and not is_argument(found[0]):
            end = start + 1
        elif open_messages and (frame := _compiled(placeholders.ICU_NEXT_OR_END).match(shape, start)):
            end = frame.end()
            open_messages -= frame[0].endswith("}")
        yield start, end


def _words_within(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A token's own span or, if it holds Thai, Lao, Khmer or Burmese, those of its words."""
    parts = _UNSPACED_RUN.split(text[start:end])
    if len(parts) == 1 or text[end - 1] in ".{}" or "://" in parts[0]:
        yield start, end
        return
    for number, part in enumerate(parts):
        for word in segmented(part) if number % 2 else _by_rules_1(part):
            yield start, (start := start + len(word))


def split_text(text: Text, tokenizer: str, threads: int = 1) -> Text:
    """Raw text that was divided at its spaces, in the tokens of one of `TOKENIZERS`."""
    split, whole = TOKENIZERS[tokenizer], text if tokenizer == RELEASED_TOKENIZER else _with_whole_sentences(text)
    tokens = split_words(whole, split, threads)
    was_split = text.was_split or not _has_same_words(tokens, text)
    return replace(tokens, tokenizer=tokenizer, was_split=was_split)


def with_forms_of(tokenizer: str | None, text: Text) -> Text:
    """The text for a model of this tokenizer. One of release 0.1.0 knows each spelling by itself."""
    is_literal = tokenizer == RELEASED_TOKENIZER
    if is_literal == text.vocabulary.literal:
        return text
    return replace(text, vocabulary=Vocabulary(text.vocabulary.words, is_literal))


def _has_same_words(text: Text, other: Text) -> bool:
    same_count = len(text.tokens.values) == len(other.tokens.values)
    return same_count and set(text.vocabulary.words) <= set(other.vocabulary.words)


def _with_whole_sentences(text: Text) -> Text:
    """Each sentence that cannot be split word by word becomes one word. Words that only those had become empty."""
    words = text.vocabulary.words
    found = [number for number, word in enumerate(words) if not word.isalpha() and _needs_its_sentence(word)]
    if not found:
        return text
    is_marked, is_used = np.zeros((2, len(words)), bool)
    is_marked[found] = True
    sentences: dict[str, int] = {}
    ids, offsets = ArrayBuilder(np.int32), OffsetsBuilder()
    for first, stop in text.tokens.chunks(_CHUNK_TOKENS):
        starts = text.tokens.offsets[first : stop + 1]
        own, starts = text.tokens.values[starts[0] : starts[-1]].copy(), starts - starts[0]
        is_whole = np.diff(offsets_from(is_marked[own])[starts]) > 0
        is_kept = np.repeat(~is_whole, np.diff(starts))
        is_used[own[is_kept]] = True
        for row in np.flatnonzero(is_whole).tolist():
            own[starts[row]] = len(words) + sentences.setdefault(" ".join(text.sentence(first + row)), len(sentences))
            is_kept[starts[row]] = True
        ids.add(own[is_kept])
        offsets.add(np.where(is_whole, 1, np.diff(starts)))
        release_pages()
    vocabulary = Vocabulary([*(word if used else "" for word, used in zip(words, is_used, strict=True)), *sentences])
    return replace(text, tokens=Ragged(ids.array(), offsets.array()), vocabulary=vocabulary, trees=None)


def _needs_its_sentence(word: str) -> bool:
    return bool(_MAY_NEED_ITS_SENTENCE.search(word) and _MAY_NEED_ITS_SENTENCE.search(re.sub(r"\{\w*\}", "", word)))


def split_words(text: Text, split: Callable[[str], list[str]], threads: int = 1) -> Text:
    """The text with each word replaced by its pieces, which may be none. Trees are dropped."""
    pieces = [split(word) for word in text.vocabulary.words]
    vocabulary, piece_ids = Vocabulary.encode(chain.from_iterable(pieces))
    piece_counts = np.array([len(word) for word in pieces], np.int64)
    piece_starts = offsets_from(piece_counts)
    old = text.tokens

    def split_chunk(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        ends = old.offsets[chunk.start : chunk.stop + 1]
        words = old.values[ends[0] : ends[-1]]
        counts = piece_counts.take(words)
        starts = offsets_from(counts)
        places = np.repeat(piece_starts.take(words) - starts[:-1], counts) + np.arange(starts[-1])
        return piece_ids.take(places), np.diff(starts[ends - ends[0]])

    ids, offsets, chunks = ArrayBuilder(np.int32), OffsetsBuilder(), old.chunks(_CHUNK_TOKENS)
    for own, lengths in map_in_order(split_chunk, chunks, min(threads, _MOST_THREADS) if len(chunks) > 1 else 1):
        ids.add(own)
        offsets.add(lengths)
    return replace(text, tokens=Ragged(ids.array(), offsets.array()), vocabulary=vocabulary, trees=None)
