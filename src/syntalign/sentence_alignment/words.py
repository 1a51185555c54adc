"""One language's sentences as the aligner sees them: stems, lengths, and how each begins and ends."""

import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import row_places
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.jit import kernel
from syntalign.sentence_alignment.beads import DocumentSentences
from syntalign.text.tokenizing import IDEOGRAPH, shape_of, tokenize

STEM_LETTERS = 4

_MOST_REMEMBERED = 1 << 19
_FIRST_UNSPACED = "\u0e00"  # Thai. Every script before it has letters, and spaces between its words.
_QUOTES = "\"'`«»‹›“”„‟‘’‚「」『』"
# Names and loans then match across alphabets, and punctuation across scripts.
_PLAIN = str.maketrans(
    "абвгдезиіклмнопрстуфхцыэєαβγδεζηικλμνξοπρστυφχω" + _QUOTES + "。।۔։、،؟؛‐–—―",
    "abvgdeziiklmnoprstufhcieeabgdeziiklmnxoprstifho" + '"' * len(_QUOTES) + "....,,?;----",
) | str.maketrans({"ж": "zh", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "iu", "я": "ia", "θ": "th", "ψ": "ps"})
_ENDINGS = ".?!:;,-)"
_OPENINGS = '"-('
ENDING_CLASSES = 2 * (len(_ENDINGS) + 1)
OPENING_CLASSES = len(_OPENINGS) + 3


class DocumentWords(NamedTuple):
    """The sentences of all the documents in one language, end to end."""

    stems: np.ndarray  # int32, one for each token. Both languages share the ids.
    offsets: np.ndarray  # Where each sentence's tokens start.
    characters: np.ndarray  # The length of the text before each sentence.
    checksums: np.ndarray  # The sum of a random number for each word before it, so that copies have equal differences.
    words: np.ndarray  # The number of tokens with letters before it.
    counts: np.ndarray  # Of each stem. The last is always 0.
    endings: np.ndarray  # A class for each sentence, by its last punctuation.
    openings: np.ndarray  # And by its first character.

    @property
    def shares(self) -> np.ndarray:
        return np.asarray((self.counts + 0.1) / (self.counts + 0.1).sum())

    def tokens_of(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stems of these runs of sentences, and where each run's stems start among them."""
        places, offsets = row_places(self.offsets[spans].ravel(), np.arange(0, spans.size, 2))
        return self.stems[places], offsets


class Stems(dict[str, bytes]):
    """Numbers the tokens and stems of both languages. It maps a string without spaces to int32 token ids."""

    def __init__(self) -> None:
        self._tokens: dict[str, int] = {}
        self.ids: dict[str, int] = {}
        self._stems, self._lengths, self._lettered = array("i"), array("i"), array("b")

    def __missing__(self, written: str) -> bytes:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        ids = self[written] = array("i", map(self._token_id, _tokens(written))).tobytes()
        return ids

    def _token_id(self, token: str) -> int:
        token = token.casefold()
        if token not in self._tokens:
            self._tokens[token] = len(self._tokens)
            letters = token.isalpha()
            self._stems.append(self.ids.setdefault(_stem(token[:STEM_LETTERS] if letters else token), len(self.ids)))
            self._lengths.append(_length(token))
            self._lettered.append(letters or any(map(str.isalpha, token)))
        return self._tokens[token]

    def known(self, term: str) -> list[int]:
        """The stems of a term, with -1 for those that the documents lack."""
        return [self.ids.get(_stem(token.casefold()), -1) for written in term.split() for token in _tokens(written)]

    def read(
        self, sources: Sequence[DocumentSentences], targets: Sequence[DocumentSentences]
    ) -> tuple[DocumentWords, DocumentWords]:
        source, target = self._encode(sources), self._encode(targets)
        return self._side(sources, *source), self._side(targets, *target)

    def _encode(self, documents: Sequence[DocumentSentences]) -> tuple[np.ndarray, np.ndarray]:
        tokens, ends = bytearray(), array("q", [0])
        for text in _texts(documents):
            tokens += b"".join(map(self.__getitem__, text.split()))
            ends.append(len(tokens) // 4)
        return np.frombuffer(tokens, np.int32), np.array(ends, np.int64)

    def _side(self, documents: Sequence[DocumentSentences], tokens: np.ndarray, offsets: np.ndarray) -> DocumentWords:
        lettered = np.array(self._lettered, np.int64)
        checksums = np.random.default_rng(0).integers(1 << 32, size=len(lettered)) * lettered
        sums, counts = np.zeros((3, len(offsets)), np.int64), np.zeros(len(self.ids) + 1)
        _add_up(tokens, offsets, np.stack([self._lengths, checksums, lettered]), np.array(self._stems), sums, counts)
        sums[0] += np.arange(len(offsets))  # So that no sentence has a length of 0.
        endings = _classes((text.rstrip()[-4:] for text in _texts(documents)), _ending)
        openings = _classes((text.lstrip()[:1] for text in _texts(documents)), _opening)
        return DocumentWords(tokens, offsets, sums[0], sums[1], sums[2], counts, endings, openings)


def _texts(documents: Sequence[DocumentSentences]) -> Iterable[str]:
    return (text for document in documents for text in document.texts)


def _tokens(written: str) -> list[str]:
    word = written.rstrip(",.;:!?")
    if len(written) - len(word) <= 1 and word.isalnum() and max(word) < _FIRST_UNSPACED:
        return [word, written[-1]] if word != written else [word]  # Most words are spared the tokenizer.
    tokens: list[str] = []
    for token in tokenize(unicodedata.normalize("NFC", written)):
        if token[0].isalnum():
            tokens += filter(None, re.split("[-‐‑'’]", token))
        else:
            tokens.append(token)
    return tokens


def _plain(text: str) -> str:
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return text.translate(_PLAIN)


@lru_cache(1 << 14)
def _stem(token: str) -> str:
    plain = _plain(token)
    if digits := re.findall(r"\d", plain):
        return "".join(str(int(digit)) for digit in digits)
    return plain[:STEM_LETTERS]


def _length(token: str) -> int:
    """About as many letters as an alphabet would need, so that text in mixed scripts is measured evenly."""
    if max(token) < _FIRST_UNSPACED:
        return len(token)
    if shape_of(token) == IDEOGRAPH:
        return 1 if "\u3040" <= token <= "\u309f" else 3
    return sum(2 if "가" <= letter <= "힣" else 1 for letter in token)


def _classes(texts: Iterable[str], classify: Callable[[str], int]) -> np.ndarray:
    distinct, ids = Vocabulary.encode(texts)
    return np.array([classify(text) for text in distinct.words], np.int8)[ids]


def _ending(text: str) -> int:
    plain = _plain(text).replace(" ", "")
    return 2 * (_ENDINGS.find(plain.rstrip('"')[-1:] or " ") + 1) + ('"' in plain[-2:])


def _opening(letter: str) -> int:
    if letter.isalnum():
        return 2 if letter.isdigit() else int(letter.islower())
    return 3 + _OPENINGS.find(_plain(letter)[:1] or " ")


@kernel
def _add_up(
    tokens: np.ndarray, offsets: np.ndarray, values: np.ndarray, stems: np.ndarray, sums: np.ndarray, counts: np.ndarray
) -> None:
    """Sum each row of `values` over the tokens before each sentence. Replace the tokens by stems, and count those."""
    for sentence in range(len(offsets) - 1):
        for row in range(len(values)):
            total = sums[row, sentence]
            for at in range(offsets[sentence], offsets[sentence + 1]):
                total += values[row, tokens[at]]
            sums[row, sentence + 1] = total
    for at in range(len(tokens)):
        tokens[at] = stems[tokens[at]]
        counts[tokens[at]] += 1
