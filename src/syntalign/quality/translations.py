"""What a model knows of one language's words: how common they are, and which words of the other they translate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary, fold, unescaped
from syntalign.runtime.jit import inlined, kernel

_STEM_LETTERS = 5
_LEAST_LINK = 0.25
_LEAST_SHARE = 0.1  # Of the rarer stem's occurrences, if two stems translate each other.
_FEW_OCCURRENCES = 3


class WordTraits(NamedTuple):
    """A value for each word of a text's vocabulary."""

    forms: list[str]  # In lower case.
    starts: np.ndarray  # Its first four letters, two in each of two numbers.
    stems: np.ndarray  # The model's.
    regularity: np.ndarray  # The share of its usual translation; -1 if it is too rare to tell, and 0 if it is no word.
    is_capitalized: np.ndarray


class KnownWords:
    """The words of one side of a model."""

    def __init__(self, words: Vocabulary, occurrences: np.ndarray) -> None:
        self.words, self.occurrences = words, occurrences
        self.stems, self.stem_of_word = Vocabulary.encode(word[:_STEM_LETTERS] for word in words.words)
        self.stem_occurrences = np.bincount(self.stem_of_word, occurrences)

    def share(self, words: Sequence[str]) -> np.ndarray:
        """How much of the training text each word makes up."""
        return np.append(self.occurrences, 0)[self.words.ids(words)] / self.occurrences.sum()


class Translations:
    """A model's links, each count less one: that one may come from the very pair that is being judged."""

    def __init__(self, model: JointModel) -> None:
        self.sides = source, target = [
            KnownWords(side.words, side.occurrences) for side in (model.source, model.target)
        ]
        rows, columns, counts = (each[model.pairs.counts > _LEAST_LINK * ONE_LINK] for each in model.pairs)
        self._links = _less_one(counts, rows, columns)
        *ends, links = _less_one(counts, source.stem_of_word[rows], target.stem_of_word[columns])
        shares = [links / side.stem_occurrences[end] for side, end in zip(self.sides, ends, strict=True)]
        # Each source stem's row of the target stems that translate it, in rising order.
        stems, self._columns = (end[np.maximum(*shares) > _LEAST_SHARE] for end in ends)
        self._rows = offsets_from(np.bincount(stems, minlength=len(source.stems)))
        self._regularity = []  # The last is that of an unknown stem.
        for side, end, share in zip(self.sides, ends, shares, strict=True):
            regularity = np.zeros(len(side.stems))
            np.maximum.at(regularity, end, share)
            regularity[side.stem_occurrences <= _FEW_OCCURRENCES] = -1
            self._regularity.append(np.append(regularity, -1))
        # How word for word the training text is translated.
        self.closeness = float(self._regularity[0][:-1].clip(0) @ source.stem_occurrences / source.occurrences.sum())

    def words(self, side: int, vocabulary: Vocabulary) -> WordTraits:
        """Those of a text of the source (0) or the target (1)."""
        written = vocabulary.words
        forms = [fold(word) if word.isalpha() else fold(unescaped(word)).replace("’", "'") for word in written]
        stems = self.sides[side].stems.ids(form[:_STEM_LETTERS] for form in forms)
        is_word = np.fromiter((form[:1].isalpha() for form in forms), bool, len(forms))
        is_capitalized = np.fromiter((word[:1].isupper() for word in written), bool, len(forms))
        regularity = self._regularity[side][stems] * is_word
        return WordTraits(forms, np.array(forms, "U4").view(np.int64).reshape(-1, 2), stems, regularity, is_capitalized)

    def share_linked(self, side: int, others: np.ndarray) -> np.ndarray:
        """How often each word of the source (0) or the target (1) is linked to one of these of the other side."""
        occurrences, links = self.sides[side].occurrences, self._links[2] * others[self._links[1 - side]]
        return np.asarray(np.bincount(self._links[side], links, len(occurrences)) / occurrences)

    def between(
        self, source: WordTraits, source_ids: np.ndarray, target: WordTraits, target_ids: np.ndarray
    ) -> np.ndarray:
        """Whether each token of a source sentence translates each of a target sentence, or starts as that does."""
        table = np.empty((len(source_ids), len(target_ids)), bool)
        sides = (source_ids, source.stems, source.starts), (target_ids, target.stems, target.starts)
        _fill_between(self._rows, self._columns, *sides, table)
        return table


_Sentence = tuple[np.ndarray, np.ndarray, np.ndarray]  # Its ids, and the `stems` and `starts` of all words.


@kernel
def _fill_between(rows: np.ndarray, columns: np.ndarray, ours: _Sentence, theirs: _Sentence, table: np.ndarray) -> None:
    (ids, stems, starts), (other_ids, other_stems, other_starts) = ours, theirs
    for row in range(len(ids)):
        stem = stems[ids[row]]
        for column in range(len(other_ids)):
            other, is_found = other_ids[column], start_alike(starts, ids[row], other_starts, other_ids[column])
            low, high = (rows[stem], rows[stem + 1]) if stem >= 0 else (0, 0)
            while low < high and not is_found:
                middle = (low + high) // 2
                is_found = columns[middle] == other_stems[other]
                low, high = (middle + 1, high) if columns[middle] < other_stems[other] else (low, middle)
            table[row, column] = is_found


@inlined
def start_alike(starts: np.ndarray, word: int, other_starts: np.ndarray, other: int) -> bool:
    return bool(starts[word, 0] == other_starts[other, 0] and starts[word, 1] == other_starts[other, 1])


def _keys(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.asarray(source.astype(np.int64) << 32 | target)


def _less_one(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The rows, columns and links of the cells that have any left, in order."""
    keys, cells = np.unique(_keys(rows, columns), return_inverse=True)
    links = np.bincount(cells, counts / ONE_LINK, len(keys)) - 1
    return [each[links > 0] for each in (keys >> 32, keys & 0xFFFFFFFF, links)]
