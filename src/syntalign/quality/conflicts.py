"""Pairs whose sides conflict in a number, a placeholder, a tag or a negation.

Each word of the vocabulary is looked at once. Sums over token ids then show the few pairs whose sides differ in such
words, and only those are read.
"""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vocabulary import fold, unescaped
from syntalign.quality import codes
from syntalign.quality.negation import Negators, likely_language
from syntalign.quality.numbers import Numbers, NumberWords
from syntalign.quality.translations import Translations
from syntalign.runtime.chunks import Chunk
from syntalign.text.languages import base_of
from syntalign.text.spans import Span

CONFLICT_KINDS = NUMBER, PLACEHOLDER, TAG, NEGATION = ("number", "placeholder", "tag", "negation")

_SIDES = ("source", "target")
_DIGIT, _CODE, _BRACKET = re.compile(r"\d"), re.compile(r"[%${}]."), re.compile("<|&lt;")
_MOST_NAMED = 4


class Conflict(NamedTuple):
    kind: str
    source: tuple[str, ...]  # What is at fault on each side.
    target: tuple[str, ...]

    @property
    def reason(self) -> str:
        source, target = (_listed(side, self.kind) for side in (self.source, self.target))
        if source and target:
            is_order = sorted(self.source) == sorted(self.target)
            return f"the source has {source}, the target {target}" + ", in that order" * is_order
        has, lacks = _SIDES if source else _SIDES[::-1]
        if self.kind == NEGATION:
            return f"the {has} is negated by {source or target}, and the {lacks} is not"
        return f"the {has} has {source or target}, which the {lacks} lacks"

    def spans(self, source: str, target: str) -> tuple[list[Span], list[Span]]:
        """Where in the two texts, as they are written, the faults lie."""
        return _spans(self.source, source, self.kind), _spans(self.target, target, self.kind)


def _listed(faults: tuple[str, ...], kind: str) -> str:
    named = [f'"{fault}"' if kind == NEGATION else fault for fault in faults[:_MOST_NAMED]]
    named += [f"{len(faults) - _MOST_NAMED} more"] * (len(faults) > _MOST_NAMED)
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))


def _spans(faults: tuple[str, ...], text: str, kind: str) -> list[Span]:
    spans: set[Span] = set()
    for fault in faults:
        spaced = r"\s*".join(map(re.escape, fault.replace(" ", ""))).replace("'", "['’]")
        edged = rf"(?<![\d%]){spaced}(?!\d)" if fault[0].isdigit() else rf"(?<!\w){spaced}(?!\w)"
        if kind == TAG:
            edged = spaced = spaced.removesuffix(">").removesuffix(r"/\s*") + r"(?![\w-])[^<>]*>"
        flags = re.IGNORECASE * (kind != PLACEHOLDER)
        spans.update(
            found.span() for found in list(re.finditer(edged, text, flags)) or re.finditer(spaced, text, flags)
        )
    return sorted(spans)


class _Sentence(NamedTuple):
    text: str  # Its tokens with spaces between them, and without tags.
    tags: list[str]
    forms: list[str]


class _Side:
    def __init__(self, text: Text, known: Translations) -> None:
        self.text, self.known = text, known
        language = base_of(text.language) if text.language else likely_language(known)
        self.negators, self.number_words = Negators(language, known), NumberWords(language)
        words = text.vocabulary.words
        self.forms = [fold(word if word.isalpha() else unescaped(word)).replace("’", "'") for word in words]
        # Hashes, whose sums are equal if two sentences have the same such words.
        self.digits, self.codes = np.zeros((2, len(words)), np.int64)
        self.has_bracket = np.zeros(len(words), bool)
        for number, word in enumerate(words):
            if not word.isalpha():
                self.has_bracket[number] = bool(_BRACKET.search(word))
                if _CODE.search(word):
                    self.codes[number] = zlib.crc32(word.encode())
                elif _DIGIT.search(word):
                    self.digits[number] = zlib.crc32(word.encode())

    def learn(self, other: "_Side") -> None:
        self.negators.learn(other.negators)
        self.may_negate = np.array(list(map(self.negators.is_possible, self.forms)), bool)
        self.negates = np.array(list(map(self.negators.may_be_sure, self.forms)), bool)

    def sums(self, chunk: Chunk) -> "_Sums":
        offsets = self.text.tokens.offsets[chunk.start : chunk.stop + 1]
        ids, offsets = self.text.tokens.values[offsets[0] : offsets[-1]], offsets - offsets[0]

        def summed(values: np.ndarray) -> np.ndarray:
            return np.diff(np.concatenate([[0], np.cumsum(values)])[offsets])

        codes, is_code = self.codes[ids], self.codes[ids] > 0
        ranks = np.cumsum(is_code)
        ranks -= np.repeat(np.concatenate([[0], ranks])[offsets[:-1]], np.diff(offsets))
        tags = np.zeros(chunk.size, np.int64)
        if self.text.tags is not None:
            used, places = np.unique(self.text.tags.ids[chunk.start : chunk.stop], return_inverse=True)
            lists = self.text.tags.lists
            tags = np.array([zlib.crc32(lists[each].encode()) if each >= 0 else 0 for each in used.tolist()])[places]
        return _Sums(
            summed(self.digits[ids]),
            summed(codes * ranks),
            tags,
            summed(self.has_bracket[ids]) > 0,
            summed(self.negates[ids]) > 0,
            summed(self.may_negate[ids]) > 0,
        )

    def sentence(self, pair: int) -> _Sentence:
        ids, words = self.text.tokens[pair].tolist(), self.text.vocabulary.words
        text, tags = codes.without_tags(" ".join([words[token] for token in ids]))
        own = [] if self.text.tags is None else self.text.tags[pair]
        return _Sentence(text, tags + own, [self.forms[token] for token in ids])


class _Sums(NamedTuple):
    """A value for each sentence of a chunk."""

    digits: np.ndarray
    codes: np.ndarray
    tags: np.ndarray
    has_bracket: np.ndarray
    negates: np.ndarray
    may_negate: np.ndarray


class ConflictCheck:
    """A model bound to a bitext. Threads or a cluster's workers call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, bitext: Bitext) -> None:
        self._source, self._target = map(_Side, (bitext.source, bitext.target), Translations.of_both_sides(model))
        self._source.learn(self._target)
        self._target.learn(self._source)
        self._lengths = bitext.alignable_lengths()[0]

    def __call__(self, chunk: Chunk) -> np.ndarray:
        """For each pair a byte, whose bit k says that it has a conflict of the kind `CONFLICT_KINDS[k]`."""
        found, suspects = np.zeros(chunk.size, np.uint8), self._suspects(chunk)
        for row in np.flatnonzero(suspects.any(axis=1)).tolist():
            for conflict in self._conflicts(chunk.start + row, suspects[row].tolist()):
                found[row] |= 1 << CONFLICT_KINDS.index(conflict.kind)
        return found

    def explain(self, pair: int) -> list[Conflict]:
        return list(self._conflicts(pair, self._suspects(Chunk(pair, pair + 1))[0].tolist()))

    def _suspects(self, chunk: Chunk) -> np.ndarray:
        """A row for each pair, and a column for each kind."""
        source, target = self._source.sums(chunk), self._target.sums(chunk)
        kinds = [
            (source.digits != target.digits) | (source.codes != target.codes),
            source.codes != target.codes,
            (source.tags != target.tags) | source.has_bracket | target.has_bracket,
            (source.negates & ~target.may_negate) | (target.negates & ~source.may_negate),
        ]
        return np.column_stack(kinds) & (self._lengths[chunk.start : chunk.stop, None] > 0)

    def _conflicts(self, pair: int, suspected: list[bool]) -> Iterator[Conflict]:
        source, target = self._source.sentence(pair), self._target.sentence(pair)
        checks = self._numbers, self._placeholders, self._tags, self._negation
        for kind, check, is_suspected in zip(CONFLICT_KINDS, checks, suspected, strict=True):
            if is_suspected and any(faults := check(source, target)):
                yield Conflict(kind, tuple(faults[0]), tuple(faults[1]))

    def _numbers(self, source: _Sentence, target: _Sentence) -> tuple[list[str], list[str]]:
        ours, theirs = (Numbers(fold(codes.without_placeholders(unescaped(side.text)))) for side in (source, target))
        lost, added = (
            ours.unmatched(theirs, self._target.number_words),
            theirs.unmatched(ours, self._source.number_words),
        )
        if lost and added and not all(again for _, again in lost + added):
            return [number for number, _ in lost], [number for number, _ in added]
        return [], []

    def _placeholders(self, source: _Sentence, target: _Sentence) -> tuple[list[str], list[str]]:
        lost, added = codes.unmatched_placeholders(source.text, target.text)
        if len(lost + added) == 1 and codes.may_be_count((lost + added)[0]):
            side, sentence = (self._target, target) if lost else (self._source, source)
            if side.number_words.has_one(" ".join(sentence.forms)):
                return [], []
        return lost, added

    def _tags(self, source: _Sentence, target: _Sentence) -> tuple[list[str], list[str]]:
        return codes.unmatched_tags(source.tags, target.tags)

    def _negation(self, source: _Sentence, target: _Sentence) -> tuple[list[str], list[str]]:
        ours, theirs = self._source.negators, self._target.negators
        lost = [] if theirs.has_possible(target.forms) else ours.sure_in(source.forms)
        added = [] if ours.has_possible(source.forms) else theirs.sure_in(target.forms)
        return lost, added
