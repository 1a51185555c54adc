"""One side of the corpus as the trainer sees it: its frequent words, and passages of it with tokens sampled."""

import copy
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.spelling import word_form
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.embedding.settings import Settings
from syntalign.runtime.chunks import Chunk


class Passage(NamedTuple):
    """A chunk of sentences in one epoch. Positions count from its first token."""

    first_token: int  # in the whole text
    offsets: np.ndarray  # int64: where each sentence starts, and where the last one ends
    words: np.ndarray  # int32, or UNKNOWN for a rare word
    kept: np.ndarray  # bool: the word is known, and survived subsampling

    def in_order(self, positions: np.ndarray) -> np.ndarray:
        """A stable argsort of positions. NumPy sorts 16-bit numbers by radix, which is several times faster."""
        return np.argsort(positions.astype(np.uint16) if len(self.words) <= 1 << 16 else positions, kind="stable")


class Language:
    """The words of a text that get a vector, numbered from the most frequent.

    The words of an `extra` text count too, and `self.extra` reads that text by the same numbers. Words that are `known`
    from earlier training are kept however rare they are.
    """

    def __init__(
        self,
        text: Text,
        settings: Settings,
        *,
        keep_case: bool = False,
        extra: Text | None = None,
        known: Container[str] = (),
    ) -> None:
        texts = [text] if extra is None else [text, extra]
        spellings = Vocabulary([word for each in texts for word in each.vocabulary.words])
        forms, form_ids = spellings.merged(word_form(keep_case))
        counts = np.concatenate([each.word_counts() for each in texts])
        counts = np.bincount(form_ids, counts, len(forms)).astype(np.int64)
        least = np.array([1 if form in known else settings.min_count for form in forms.words])
        frequent = np.argsort(-counts, kind="stable")
        frequent = frequent[(counts >= least)[frequent]]
        ranks = np.full(len(forms), UNKNOWN, np.int32)
        ranks[frequent] = np.arange(len(frequent))

        self.text = text
        self.vocabulary = Vocabulary([forms[form] for form in frequent.tolist()])
        self.counts = counts[frequent]
        self._word_ids = ranks[form_ids]
        # word2vec's rule as its code has it. The last entry serves UNKNOWN.
        ratio = settings.subsampling * self.counts.sum() / self.counts
        self.keep_rates = np.append(np.minimum(np.sqrt(ratio) + ratio, 1), 0).astype(np.float32)
        self.extra: Language | None = None
        if extra is not None:
            self.extra = copy.copy(self)
            self.extra.text, self.extra._word_ids = extra, self._word_ids[len(text.vocabulary) :]

    def __len__(self) -> int:
        return len(self.vocabulary)

    def passage(self, chunk: Chunk, random: np.random.Generator) -> Passage:
        offsets = self.text.tokens.offsets[chunk.start : chunk.stop + 1]
        words = self._word_ids.take(self.text.tokens.values[offsets[0] : offsets[-1]])
        kept = random.random(len(words), np.float32) < self.keep_rates.take(words)
        return Passage(int(offsets[0]), offsets - offsets[0], words, kept)
