"""Moses's lexical tables, phrase pairs and phrase table, and Marian's shortlists. The source is f, and the target e."""

import re
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.jit import inlined, kernel, subroutine
from syntalign.runtime.progress import log
from syntalign.translation_tables.word_table import EMPTY_WORD, PhraseRows, WordTable

DIVIDER = "|||"

_ENTITIES = {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
_SPECIAL = re.compile(r"""&(?!(?:amp|lt|gt|apos|quot|\#124|\#91|\#93);) | [|<>'"\[\]\x00-\x20]""", re.VERBOSE)
_SPACE = re.compile(r"[ \t-\r]")
_ROWS_AT_ONCE = 1 << 16
_DIGITS = 6
_BLANK, _BAR, _DASH, _POINT, _ZERO, _E, _NEWLINE = b" |-.0e\n"


def escaped(word: str) -> str:
    """As Moses's tokenizer escapes it, unless that has been done. A space inside a word becomes an entity too."""
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"&#{ord(found[0])};"), word)


def in_sorted_order(vocabulary: Vocabulary, form: Callable[[str], str]) -> tuple[Vocabulary, np.ndarray]:
    """The words' forms, the empty word and the divider, and each old id's new one. Lines sort as their ids do."""
    forms = [form(word) for word in vocabulary.words]
    ordered = Vocabulary(sorted({*forms, EMPTY_WORD, DIVIDER}, key=lambda word: word + " "))
    return ordered, ordered.ids(forms)


def write_lexical_table(table: WordTable, given_side: int, stream: IO[bytes]) -> None:
    """`word given p(word|given)`: lex.f2e if the source, side 0, is given, and otherwise lex.e2f.

    Moses takes NULL for the empty word in these files alone, so here the word NULL has an entity for its first letter.
    """
    spelled = {EMPTY_WORD: "NULL", "NULL": "&#78;ULL"}
    source, target = (Vocabulary([spelled.get(word, word) for word in side.words]) for side in table.words)
    _write_words(table._replace(words=(source, target)), given_side, _best_first(table, given_side), stream)


def write_shortlist(table: WordTable, given_side: int, top: int, stream: IO[bytes]) -> None:
    """The same for each word's likeliest translations, without the empty word. Marian would stop at a space."""
    if given_side == 0 and any("NULL" in side for side in table.words):
        log.warning("The text has the word NULL. The shortlists hold it, but Marian skips every row that does.")
    usable = [np.array([not _SPACE.search(word) for word in side.words]) for side in table.words]
    rows = _best_first(table, given_side)
    rows = rows[usable[0][table.sources[rows]] & usable[1][table.targets[rows]]]
    given = (table.sources, table.targets)[given_side][rows]
    _write_words(table, given_side, rows[np.arange(len(rows)) - np.searchsorted(given, given) < top], stream)


def _best_first(table: WordTable, given_side: int) -> np.ndarray:
    return np.lexsort((-table.counts, (table.sources, table.targets)[given_side]))


def _write_words(table: WordTable, given_side: int, rows: np.ndarray, stream: IO[bytes]) -> None:
    ids, given_words, words = (table.sources, table.targets), table.words[given_side], table.words[1 - given_side]
    columns = ids[1 - given_side], ids[given_side], table.probabilities(given_side)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        lines = zip(*(column[rows[start : start + _ROWS_AT_ONCE]].tolist() for column in columns), strict=True)
        stream.write("".join(f"{words[word]} {given_words[given]} {p:.7f}\n" for word, given, p in lines).encode())


class _EncodedWords(NamedTuple):
    """Each word's UTF-8 with a space after it."""

    data: np.ndarray
    offsets: np.ndarray
    divider: int


class _Decimals(NamedTuple):
    """Probabilities as six digits, and how many places right of the point the first one stands."""

    digits: np.ndarray
    places: np.ndarray


class PhraseWriter:
    """Writes lines of a phrase table or, for rows without scores, of an extract file."""

    def __init__(self, vocabularies: Sequence[Vocabulary]) -> None:
        self._words = []
        for vocabulary in vocabularies:
            pieces = [f"{word} ".encode() for word in vocabulary.words]
            data = np.frombuffer(bytearray().join(pieces), np.uint8)
            self._words.append(
                _EncodedWords(data, offsets_from([len(piece) for piece in pieces]), vocabulary.index[DIVIDER])
            )
        self._sizes = [np.diff(words.offsets) for words in self._words]

    def write(self, rows: PhraseRows, stream: IO[bytes], *, inverse: bool = False) -> None:
        """`inverse` exchanges the phrases, and the two ends of each link."""
        count, width = rows.links.shape
        word_bytes = self._sizes[0][rows.sources].sum() + self._sizes[1][rows.targets].sum()
        text = np.empty(word_bytes + count * (len("10-10 ") * width**2 + 160), np.uint8)
        scores = np.maximum(rows.scores, 1e-300)
        places = -np.floor(np.log10(scores)).astype(np.int64)
        decimals = _Decimals(np.rint(scores * 10.0 ** (places + _DIGITS - 1)).astype(np.int64), places)
        source, target = self._words
        if inverse:
            rows, source, target = rows._replace(sources=rows.targets, targets=rows.sources), target, source
        stream.write(text[: _format(rows, decimals, source, target, inverse, text)].data)


@kernel
def _format(
    rows: PhraseRows, scores: _Decimals, source: _EncodedWords, target: _EncodedWords, inverse: bool, text: np.ndarray
) -> int:
    # A literal 0 would be a type of its own, and each function that takes it would compile twice.
    at, scored = int(np.int64(0)), rows.counts.shape[1] > 0
    for row in range(len(rows.links)):
        at = _put_phrase(text, at, rows.sources[row], source)
        at = _put_phrase(text, at, rows.targets[row], target)
        if scored:
            for column in range(scores.digits.shape[1]):
                at = _put_probability(text, at, scores.digits[row, column], scores.places[row, column])
            at = _put_divider(text, at)
        for j in range(rows.links.shape[1]):
            bits, i = rows.links[row, j], int(np.int64(0))
            while bits >> i:
                if bits >> i & 1:
                    at = _put_number(text, at, j if inverse else i, _DASH)
                    at = _put_number(text, at, i if inverse else j, _BLANK)
                i += 1
        if scored:
            at = _put_divider(text, at)
            for column in range(rows.counts.shape[1]):
                at = _put_number(text, at, rows.counts[row, column], _BLANK)
            at = _put_divider(text, at)
        text[at - 1] = _NEWLINE
    return at


@subroutine
def _put_phrase(text: np.ndarray, at: int, ids: np.ndarray, words: _EncodedWords) -> int:
    for word in ids:
        if word == words.divider:
            break
        for byte in range(words.offsets[word], words.offsets[word + 1]):
            text[at] = words.data[byte]
            at += 1
    return _put_divider(text, at)


@inlined
def _put_divider(text: np.ndarray, at: int) -> int:
    text[at] = text[at + 1] = text[at + 2] = _BAR
    text[at + 3] = _BLANK
    return at + 4


@inlined
def _put_number(text: np.ndarray, at: int, number: int, following: int) -> int:
    end, rest = at + 1, number // 10
    while rest:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, at - 1, -1):
        text[place] = _ZERO + number % 10
        number //= 10
    text[end] = following
    return end + 1


@subroutine
def _put_probability(text: np.ndarray, at: int, digits: int, places: int) -> int:
    """As C's %g, with a space after it."""
    if digits == 10**_DIGITS:  # Rounded up to the next power of ten.
        digits, places = digits // 10, places - 1
    unit = 10 ** (_DIGITS - 1)
    if places <= 4:
        unit *= 10**places
    at = _put_number(text, at, digits // unit, _POINT)
    digits %= unit
    if not digits:
        at -= 1
    while digits:
        unit //= 10
        text[at] = _ZERO + digits // unit
        at, digits = at + 1, digits % unit
    if places <= 4:
        text[at] = _BLANK
        return at + 1
    text[at], text[at + 1], text[at + 2] = _E, _DASH, _ZERO
    return _put_number(text, at + 2 + (places < 10), places, _BLANK)
