"""Pairs whose sides conflict in a number, a placeholder, a tag or a negation.

Each word of the vocabulary is looked at once. Sums over token ids then show the few pairs whose sides differ in such
words, and only those are read.
"""

import re
import zlib
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import fold, unescaped
from syntalign.quality import codes
from syntalign.quality.negation import NegationCheck, Negators, likely_language
from syntalign.quality.numbers import MOST_RUNS, Numbers, NumberWords, unmatched_numbers
from syntalign.quality.translations import Translations, WordTraits
from syntalign.runtime.checkpoints import checkpoint_depends_on
from syntalign.runtime.chunks import Chunk
from syntalign.text.languages import base_of
from syntalign.text.spans import Span

CONFLICT_KINDS = NUMBER, PLACEHOLDER, TAG, NEGATION = ("number", "placeholder", "tag", "negation")

_SIDES = ("source", "target")
_DIGITS, _CODE = re.compile(r"\d+"), re.compile(r"[%{}].|\$\D")
# So many words that translate nothing may say a small or round number, or any other.
_SPARE_IF_SMALL, _SPARE_OTHERWISE = 0.15, 1.2
_MOST_NAMED = 4
_PAIRS_SCREENED = 512


class Conflict(NamedTuple):
    kind: str
    source: tuple[str, ...]  # What is at fault on each side.
    target: tuple[str, ...]

    @property
    def reason(self) -> str:
        source, target = (_listed(side, self.kind) for side in (self.source, self.target))
        if source and target:
            is_order = len(self.source) > 1 and sorted(self.source) == sorted(self.target)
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
        letters = fault.replace(" ", "").rstrip("/>" * (kind == TAG))
        anywhere = r"\s*".join(map(re.escape, letters)).replace("'", "['’]") + r"(?![\w-])[^<>]*>" * (kind == TAG)
        alone = rf"(?<![\d%])(?<!\d[.,]){anywhere}(?![.,]?\d)" if fault[0].isdigit() else rf"(?<!\w){anywhere}(?!\w)"
        for pattern in (alone, anywhere) if kind in (NUMBER, NEGATION) else (anywhere,):
            if matches := list(re.finditer(pattern, text, re.IGNORECASE * (kind != PLACEHOLDER))):
                spans.update(found.span() for found in matches)
                break
    return sorted(spans)


class _Sums(NamedTuple):
    """A value for each sentence of a chunk. The first three are hashes, which are equal where nothing conflicts."""

    numbers: np.ndarray
    placeholders: np.ndarray
    tags: np.ndarray
    negators: np.ndarray  # At most so many sure ones,
    answers: np.ndarray  # and about so many explicit ones.


class _Side:
    def __init__(self, text: Text, words: WordTraits, language: str | None, negators: Negators) -> None:
        self._text, self.words, self.number_words, self._negators = text, words, NumberWords(language), negators
        self._numbers, self._placeholders = np.zeros((2, len(text.vocabulary)), np.int64)
        for number, (word, form) in enumerate(zip(text.vocabulary.words, words.forms, strict=True)):
            if value := self.number_words.values.get(form):
                self._numbers[number] = _hashed(str(value))
            elif word.isalpha():
                continue
            elif _CODE.search(word):
                self._placeholders[number] = _hashed(word)
            elif digits := _DIGITS.findall(word):
                self._numbers[number] = _hashed(" ".join(digits))
        self.has_placeholders = bool(self._placeholders.any())
        self._opens_tag = np.array(["<" in form for form in words.forms], bool)

    def sums(self, chunk: Chunk) -> _Sums:
        offsets = self._text.tokens.offsets[chunk.start : chunk.stop + 1]
        ids, offsets = self._text.tokens.values[offsets[0] : offsets[-1]], offsets - offsets[0]

        def summed(values: np.ndarray) -> np.ndarray:
            return np.diff(offsets_from(values)[offsets])

        placeholders = self._placeholders[ids]
        before = offsets_from(placeholders > 0)
        ranks = before[1:] - np.repeat(before[offsets[:-1]], np.diff(offsets))  # Since their order matters.
        tags = summed(self._opens_tag[ids]) * -1  # Tags among the tokens have to be read.
        if (inline := self._text.tags) is not None:
            used, places = np.unique(inline.ids[chunk.start : chunk.stop], return_inverse=True)
            hashes = np.array([_hashed(inline.lists[each]) if each >= 0 else 0 for each in used.tolist()], np.int64)
            tags = np.where(tags, tags, hashes[places])
        negators, answers = (summed(marks[ids]) for marks in (self._negators.is_sure_piece, self._negators.is_explicit))
        return _Sums(summed(self._numbers[ids]), summed(placeholders * ranks), tags, negators, answers)

    def ids(self, pair: int) -> np.ndarray:
        return self._text.tokens[pair]

    def sentence(self, pair: int) -> tuple[str, Counter[str]]:
        """Its tokens with spaces between them and without tags, and the names of its tags."""
        text, tags = codes.without_tags(" ".join(self._text.sentence(pair)))
        return text, Counter(tags + ([] if self._text.tags is None else self._text.tags[pair]))

    def lacks(self, pair: int, tags: Counter[str], own: Counter[str]) -> list[str]:
        """These, less any that it has as words: a `<b>` that has lost its end is read as one."""
        return [tag for tag in tags if tag in own or tag not in "".join(self._text.sentence(pair))]


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class ConflictCheck:
    """A model bound to a bitext. Threads or a cluster's workers call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, bitext: Bitext) -> None:
        self._known, texts = Translations(model), (bitext.source, bitext.target)
        if tags := [(text.tags.ids, text.tags.lists) for text in texts if text.tags is not None]:
            checkpoint_depends_on("inline tags", tags)
        words = [self._known.words(side, text.vocabulary) for side, text in enumerate(texts)]
        languages = [
            base_of(text.language) if text.language else likely_language(known)
            for text, known in zip(texts, self._known.sides, strict=True)
        ]
        self.negation = NegationCheck(self._known, languages, words)
        self._source, self._target = map(_Side, texts, words, languages, self.negation.sides)
        self._lengths, self._origins = bitext.alignable_lengths()[0], bitext.origins
        self._screened = 0, np.zeros((0, len(CONFLICT_KINDS)), bool)

    def __call__(self, chunk: Chunk) -> np.ndarray:
        """For each pair a byte, whose bit k says that it has a conflict of the kind `CONFLICT_KINDS[k]`."""
        found, suspects = np.zeros(chunk.size, np.uint8), self._suspects(chunk)
        for row in np.flatnonzero(suspects.any(axis=1)).tolist():
            for conflict in self._conflicts(chunk.start + row, *suspects[row].tolist()):
                found[row] |= 1 << CONFLICT_KINDS.index(conflict.kind)
        return found

    def explain(self, pair: int, kinds: Collection[str] = CONFLICT_KINDS) -> list[Conflict]:
        """Quick for pairs in rising order, since each block of them is screened once."""
        start, suspects = self._screened
        if not start <= pair < start + len(suspects):
            start, suspects = pair, self._suspects(Chunk(pair, min(pair + _PAIRS_SCREENED, len(self._lengths))))
            self._screened = start, suspects
        row = zip(suspects[pair - start].tolist(), CONFLICT_KINDS, strict=True)
        return self._conflicts(pair, *(is_suspected and kind in kinds for is_suspected, kind in row))

    def lacks_only_its_count(self, chunk: Chunk, pairs: np.ndarray) -> np.ndarray:
        """Whether each of a chunk's pairs is among these, and rightly leaves out a count, as "ein Byte" does."""
        found = np.zeros(chunk.size, bool)
        is_possible = pairs.any() and (self._source.has_placeholders or self._target.has_placeholders)
        for row in np.flatnonzero(pairs & self._suspects(chunk)[:, 1]).tolist() if is_possible else ():
            source, target = (side.sentence(chunk.start + row)[0] for side in (self._source, self._target))
            found[row] = self._is_count(
                chunk.start + row, source, target, *codes.unmatched_placeholders(source, target)
            )
        return found

    def _suspects(self, chunk: Chunk) -> np.ndarray:
        """A row for each pair, and a column for each kind."""
        source, target = self._source.sums(chunk), self._target.sums(chunk)
        kinds = [
            source.numbers != target.numbers,
            source.placeholders != target.placeholders,
            (source.tags != target.tags) | (source.tags < 0),
            (source.negators > target.answers) | (target.negators > source.answers),
        ]
        return np.asarray(np.column_stack(kinds) & (self._lengths[chunk.start : chunk.stop, None] > 0))

    def _conflicts(self, pair: int, number: bool, placeholder: bool, tag: bool, negation: bool) -> list[Conflict]:
        """Those of the kinds that are suspected."""
        faults = {}
        if number or placeholder or tag:
            (source, source_tags), (target, target_tags) = self._source.sentence(pair), self._target.sentence(pair)
            if number:
                faults[NUMBER] = self._numbers(pair, source, target)
            if placeholder:
                faults[PLACEHOLDER] = self._placeholders(pair, source, target)
            if tag:
                lost, added = source_tags - target_tags, target_tags - source_tags
                faults[TAG] = self._target.lacks(pair, lost, target_tags), self._source.lacks(pair, added, source_tags)
        if negation:
            faults[NEGATION] = self.negation.unmatched(self._source.ids(pair), self._target.ids(pair))
        return [Conflict(kind, tuple(ours), tuple(theirs)) for kind, (ours, theirs) in faults.items() if ours or theirs]

    def _numbers(self, pair: int, source: str, target: str) -> tuple[list[str], list[str]]:
        if max(len(_DIGITS.findall(source)), len(_DIGITS.findall(target))) > MOST_RUNS:
            return [], []
        sides = self._source, self._target
        numbers = [
            Numbers(fold(codes.without_placeholders(unescaped(text))), side.number_words)
            for side, text in zip(sides, (source, target), strict=True)
        ]
        lost, added = unmatched_numbers(*numbers)
        if bool(lost) == bool(added):
            return lost, added
        # A number on one side alone may be said in other words: "12:00" is "noon". Those then translate nothing else.
        ids = [side.ids(pair) for side in sides]
        table, lacking = self._known.between(sides[0].words, ids[0], sides[1].words, ids[1]), int(bool(lost))
        has_words = np.asarray(sides[1 - lacking].words.regularity[ids[1 - lacking]] != 0)
        is_translated = (table if lacking else table.T)[has_words].any(axis=0)
        regularity = np.abs(sides[lacking].words.regularity[ids[lacking]])
        is_small = all(len(number) <= 2 or number.endswith("00") for number in lost + added)
        is_said = regularity[~is_translated].sum() > (_SPARE_IF_SMALL if is_small else _SPARE_OTHERWISE)
        return ([], []) if is_said else (lost, added)

    def _placeholders(self, pair: int, source: str, target: str) -> tuple[list[str], list[str]]:
        lost, added = codes.unmatched_placeholders(source, target)
        return ([], []) if self._is_count(pair, source, target, lost, added) else (lost, added)

    def _is_count(self, pair: int, source: str, target: str, lost: list[str], added: list[str]) -> bool:
        """Whether the one placeholder that a side lacks is the count of a plural form, which may leave that out."""
        if len(lost + added) != 1:
            return False
        side, having, lacking = (self._target, source, target) if lost else (self._source, target, source)
        signs = self._is_singular(pair), side.number_words.name_a_plural_form(fold(lacking))
        placeholder = (lost + added)[0]
        return (
            any(signs) if codes.may_be_count(placeholder, having) else all(signs) and codes.is_last(placeholder, having)
        )

    def _is_singular(self, pair: int) -> bool:
        """Whether it is the first of the two pairs that a PO entry with plural forms gives."""
        if self._origins is None or pair + 1 == len(self._origins):
            return False
        own, following = self._origins[pair], self._origins[pair + 1]
        return own[:2] == following[:2] and ".po" in (own.file or "").lower()
