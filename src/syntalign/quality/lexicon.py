"""Whether the usual translations of a side's words stand in the other side, or rather in a neighbour's.

A word's evidence is a likelihood ratio, whose mean is 1 if the sides are unrelated. It is high where a rare
translation is found, low where a sure one is missing, and 1 for a word of which nothing is known. Each translation
that is found loses one link, since the model may have learned it from this very pair.
"""

import math
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.alignment.joint.words import STEM, WORD, EncodedText, JointVocabulary
from syntalign.data.ragged import offsets_from
from syntalign.quality.judged_text import ChunkTokens, JudgedText, max_run_sums
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import element

_TRANSLATIONS = 10  # The most that count for a word.
_LEAST_LINKS = 0.5
_SMOOTHING = 2.0  # in occurrences
_COGNATES = 0.1  # The share of unknown words whose translation starts with the same letters.
_LEAST_RATIO = 0.05
_SHORTEST_PART, _LONGEST_COMPOUND = 4, 40
_LAST_PART, _SPELLING = 2, 3  # Columns of `SideLexicon.entries`, after WORD and STEM.


class SideLexicon(NamedTuple):
    """One side. An entry is one of the model's words or stems, and its translations are stems."""

    entries: np.ndarray  # For each of the text's words: its own, its stem's, its last part's, and its first letters.
    occurrences: np.ndarray  # of each entry
    offsets: np.ndarray
    translations: np.ndarray
    links: np.ndarray
    rarity: np.ndarray  # Tokens for each occurrence of an entry,
    spelling_rarity: np.ndarray  # and of words with some first letters.


@kernel
def find_ratios(
    lexicons: tuple[SideLexicon, SideLexicon],
    tokens: tuple[ChunkTokens, ChunkTokens],
    skipped: int,
    marks: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Three rows: each word's ratio, given the second side of the pair before, of its own pair and of the pair after.

    Words whose entry is `skipped` get none. `marks` has two rows of zeros, for the entries and for the first letters of
    the second side. They get a bit for each of the three sentences that has them.
    """
    (own, other), (words, others) = lexicons, tokens
    found, spelled = marks[0], marks[1]
    pairs = len(words.offsets) - 1
    for pair in range(pairs):
        first, last = max(pair - 1, 0), min(pair + 1, pairs - 1)
        for near in range(first, last + 1):
            for token in unsigned_range(others.offsets[near], others.offsets[near + 1]):
                word, bit = others.ids[token], 1 << near - pair + 1
                found[other.entries[word, STEM]] |= bit
                found[other.entries[word, _LAST_PART]] |= bit
                spelled[other.entries[word, _SPELLING]] |= bit
        shares = _share(others.offsets, first), _share(others.offsets, pair), _share(others.offsets, last)
        for token in unsigned_range(words.offsets[pair], words.offsets[pair + 1]):
            word = words.ids[token]
            if own.entries[word, WORD] == skipped:
                continue
            part = _evidence(own, own.entries[word, _LAST_PART], other.rarity, found, shares)
            stem = _evidence(own, own.entries[word, STEM], other.rarity, found, shares)
            itself = _evidence(own, own.entries[word, WORD], other.rarity, found, shares)
            spelling = own.entries[word, _SPELLING]
            for row in range(first - pair + 1, last - pair + 2):
                ratio = 1 - _COGNATES
                if spelled[spelling] >> row & 1:
                    ratio += _COGNATES * (1 + other.spelling_rarity[spelling] * shares[row])
                of_part = _backed_off(part, row, 1.0) if part[0][row] > 0 else 0.0
                ratios[row, token] = _backed_off(itself, row, max(_backed_off(stem, row, ratio), of_part))
        for token in unsigned_range(others.offsets[first], others.offsets[last + 1]):
            word = others.ids[token]
            found[other.entries[word, STEM]] = found[other.entries[word, _LAST_PART]] = 0
            spelled[other.entries[word, _SPELLING]] = 0


_Three = tuple[float, float, float]
# An entry's links that each sentence explains, weighed by their rarity; all its links; and its occurrences.
_Evidence = tuple[_Three, _Three, float]


@inlined
def _share(offsets: np.ndarray, row: int) -> float:
    return 1 / max(element(offsets, row + 1) - element(offsets, row), 1)


@inlined
def _evidence(own: SideLexicon, entry: int, rarity: np.ndarray, found: np.ndarray, shares: _Three) -> _Evidence:
    before = here = after = all_before = all_here = all_after = 0.0
    for at in unsigned_range(element(own.offsets, entry), element(own.offsets, entry + 1)):
        links, stem = float(own.links[at]), own.translations[at]
        bits, less = element(found, stem), max(links - 1, 0.0)
        all_before += less if bits & 1 else links
        all_here += less if bits & 2 else links
        all_after += less if bits & 4 else links
        if bits:
            before += less * (bits & 1) * (1 + element(rarity, stem) * shares[0])
            here += less * (bits >> 1 & 1) * (1 + element(rarity, stem) * shares[1])
            after += less * (bits >> 2) * (1 + element(rarity, stem) * shares[2])
    return (before, here, after), (all_before, all_here, all_after), max(element(own.occurrences, entry) - 1, 0.0)


@inlined
def _backed_off(evidence: _Evidence, row: int, prior: float) -> float:
    explained, links, occurrences = evidence
    rest = max(occurrences - links[row], 0.0)
    return (explained[row] + rest * math.sqrt(prior) + _SMOOTHING * prior) / (occurrences + _SMOOTHING)


class LexiconCheck:
    """Threads call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, encoded: tuple[EncodedText, EncodedText], judged: JudgedText) -> None:
        self._judged = judged
        known, ends = (model.source, model.target), (model.pairs.sources, model.pairs.targets)
        beginnings, spellings = np.unique(np.concatenate(list(map(_first_letters, encoded))), return_inverse=True)
        self._lexicons = []
        for side, own in enumerate(np.split(spellings, [len(encoded[0].entries)])):
            language, forms = known[side], [judged.forms[form] for form in judged.words[side].forms.tolist()]
            occurrences = np.bincount(language.stem_entries, language.occurrences, language.size)
            occurrences[: len(language.words)] = language.occurrences
            entries = encoded[side].entries
            tokens = language.occurrences.sum() + 100
            # A short text has too few of the words that start alike, so the model's stems count too.
            spelled = np.bincount(own, occurrences[entries[:, WORD]], len(beginnings))
            np.maximum.at(spelled, own, occurrences[entries[:, STEM]])
            self._lexicons.append(
                SideLexicon(
                    np.column_stack([entries[:, :_LAST_PART], _last_parts(forms, language), own]).astype(np.int32),
                    occurrences,
                    *_commonest(language, ends[side], known[1 - side].stem_entries[ends[1 - side]], model.pairs.counts),
                    tokens / (occurrences + 1),
                    tokens / (spelled + 1),
                )
            )
        # A compound's first part may be translated and its last part not, so that is also looked up by itself.
        self._parts = list(map(_of_last_parts, self._lexicons))

    def __call__(self, chunk: Chunk, letters: np.ndarray) -> list[tuple[dict[str, np.ndarray], np.ndarray]]:
        """Each side's features, and its tokens' log ratios. `letters` has its scaled lengths for `around(chunk)`."""
        wider = around(chunk, len(self._judged.bitext))
        inner = slice(chunk.start - wider.start, chunk.stop - wider.start)
        tokens = [ChunkTokens.of(text, wider) for text in self._judged.texts]
        logs = [
            dict(zip((-1, 0, 1), _logs(self._ratios(side, tokens, own)), strict=True))
            for side, own in enumerate(self._lexicons)
        ]
        sums = [{shift: tokens[side].sums(each) for shift, each in logs[side].items()} for side in range(2)]
        # Another translation of the same source is no rival.
        is_new = [self._judged.is_new(side, wider) for side in range(2)]
        features = []
        for side, own in enumerate(tokens):
            fits = {}
            for shift in (-1, 0, 1):
                theirs = np.roll(letters[1 - side], -shift)
                misfit = np.abs(np.log((letters[side] + 3) / (theirs + 3))) * np.sqrt(letters[side] + theirs) / 3
                fits[shift] = sums[side][shift] + np.roll(sums[1 - side][-shift], -shift) - misfit
                if shift:
                    is_rival = (theirs > 0) & np.roll(is_new[0], min(-shift, 0))
                    fits[shift] = np.where(is_rival, fits[shift], -np.inf)
            # A neighbour has the other side word for word, with another sentence than this one: a stale or copied unit.
            lead_of_twin, has_twin = np.zeros(len(fits[0])), np.zeros(len(fits[0]), bool)
            for shift in (-1, 1):
                is_twin = np.roll(is_new[side] & ~is_new[1 - side], min(-shift, 0))
                lead = np.arcsinh((np.roll(fits[0], -shift) - fits[0]) / 2)
                lead_of_twin = np.where(is_twin & (~has_twin | (lead > lead_of_twin)), lead, lead_of_twin)
                has_twin |= is_twin
            # If two neighbours have exchanged their targets, both fit better the other way.
            exchange = np.max([fits[at] - fits[0] + np.roll(fits[-at] - fits[0], -at) for at in (-1, 1)], axis=0)
            rival, ratios = np.maximum(np.maximum(fits[-1], fits[1]), 0), logs[side][0]
            unknown = len(self._parts[side].occurrences) - 1
            of_parts = _logs(self._ratios(side, tokens, self._parts[side], unknown)[1])
            is_compound = self._parts[side].entries[own.ids, WORD] != unknown
            found, missed = own.sums(np.maximum(ratios, 0)), own.sums(np.maximum(-ratios, 0))
            gaps = max_run_sums(own, -np.minimum(ratios, 1.5))
            values = {
                "found": np.log1p(found),
                "found for each word": found / (own.lengths + 1),
                "missed": np.log1p(missed),
                "missed for each word": missed / (own.lengths + 1),
                "worst miss": own.highest(-ratios),
                "best find": np.sqrt(own.highest(ratios)),
                **dict(zip(("misses", "first misses", "last misses"), np.log1p(gaps), strict=True)),
                "missed parts": np.log1p(own.sums(np.maximum(-of_parts, 0) * is_compound)),
                "last part": own.last(np.clip(of_parts, -3, 3) * is_compound),
                "neighbour": np.log1p(rival),
                "neighbour's lead": np.arcsinh(rival - fits[0]) * (rival > 0),
                "twin": has_twin,
                "twin's lead": lead_of_twin,
                "gain by exchange": np.arcsinh(np.maximum(exchange, -20) / 2),
            }
            of_tokens = ratios[own.offsets[inner.start] : own.offsets[inner.stop]]
            features.append(({name: each[inner] for name, each in values.items()}, of_tokens))
        return features

    def _ratios(self, side: int, tokens: list[ChunkTokens], own: SideLexicon, skipped: int = -1) -> np.ndarray:
        ratios, other = np.ones((3, len(tokens[side].ids)), np.float32), self._lexicons[1 - side]
        marks = np.zeros((2, max(len(other.rarity), len(other.spelling_rarity))), np.uint8)
        find_ratios((own, other), (tokens[side], tokens[1 - side]), skipped, marks, ratios)
        return ratios


def _logs(ratios: np.ndarray) -> np.ndarray:
    return np.log(ratios + np.float32(_LEAST_RATIO))


def around(chunk: Chunk, pairs: int) -> Chunk:
    """With the pair before and the pair after."""
    return Chunk(max(chunk.start - 1, 0), min(chunk.stop + 1, pairs))


def _of_last_parts(lexicon: SideLexicon) -> SideLexicon:
    entries = lexicon.entries.copy()
    entries[:, WORD], entries[:, [STEM, _LAST_PART]] = lexicon.entries[:, _LAST_PART], len(lexicon.occurrences) - 1
    return lexicon._replace(entries=entries)


def _first_letters(text: EncodedText) -> np.ndarray:
    """A number for the first letters of each word, in Latin script."""
    letters, offsets = np.append(text.spellings.letters, 0).astype(np.int64), text.spellings.offsets
    places = offsets[:-1, None] + np.arange(_SHORTEST_PART)
    return np.asarray(letters[np.where(places < offsets[1:, None], places, -1)] @ 256 ** np.arange(_SHORTEST_PART))


def _last_parts(forms: list[str], language: JointVocabulary) -> np.ndarray:
    """The stem of the longest known word that each word ends in, as `Suchspalte` does in `Spalte`."""
    common = language.words.words[: np.count_nonzero(language.occurrences > 1)]
    stems = dict(zip(common, language.stem_entries.tolist(), strict=False))
    parts = np.full(len(forms), language.size - 1)
    for row, form in enumerate(forms):
        for start in range(max(len(form) - _LONGEST_COMPOUND, 2), len(form) - _SHORTEST_PART + 1):
            if form[start:] in stems:
                parts[row] = stems[form[start:]]
                break
    return parts


def _commonest(
    language: JointVocabulary, words: np.ndarray, stems: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, translations and links of a `SideLexicon`, from the links of words with the other side's stems."""
    kept = counts > ONE_LINK // 8
    entries = np.concatenate([words[kept], language.stem_entries[words[kept]]]).astype(np.int64)
    keys, groups = np.unique(entries << 32 | np.tile(stems[kept], 2), return_inverse=True)
    links = np.bincount(groups, np.tile(counts[kept], 2), len(keys)) / ONE_LINK
    keys, links = keys[links >= _LEAST_LINKS], links[links >= _LEAST_LINKS]
    order = np.lexsort((-links, keys >> 32))
    keys, links = keys[order], links[order]
    kept = np.arange(len(keys)) - np.searchsorted(keys >> 32, keys >> 32) < _TRANSLATIONS
    offsets = offsets_from(np.bincount(keys[kept] >> 32, minlength=language.size))
    return offsets, keys[kept].astype(np.int32), links[kept].astype(np.float32)
