"""The alignable sentences of one language, as a model's word ids."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import SPAN, Column, Offsets, looked_up, release, spans


class Sentences(NamedTuple):
    """Sentence k is `words[starts[k]:starts[k + 1]]`, and none is empty.

    With a vocabulary of V words, id V stands for every unknown word and V + 1 for NULL.
    """

    words: np.ndarray  # uint32
    starts: np.ndarray  # int64

    @classmethod
    def select(cls, text: Text, kept: np.ndarray, ids: np.ndarray) -> "Sentences":
        """The sentences that the mask keeps, with each of the text's words replaced by its entry in `ids`."""
        words, starts, ids = Column(np.uint32), Offsets(), ids.astype(np.uint32)
        for start, stop in text.tokens.chunks(SPAN):
            offsets, chosen = text.tokens.offsets[start : stop + 1], kept[start:stop]
            tokens, lengths = text.tokens.values[offsets[0] : offsets[-1]], np.diff(offsets)
            words.add(ids[tokens if chosen.all() else tokens[np.repeat(chosen, lengths)]])
            starts.add(lengths[chosen])
            release()
        return cls(words.array(), starts.array())

    @property
    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def part(self, chunk: Chunk) -> "Sentences":
        starts = self.starts[chunk.start : chunk.stop + 1]
        return Sentences(self.words[starts[0] : starts[-1]], starts - starts[0])

    def word_counts(self, size: int) -> np.ndarray:
        counts = np.zeros(size, np.int64)
        for span in spans(len(self.words)):
            np.add.at(counts, self.words[span], 1)
        return counts


def number_words(text: Text, kept: np.ndarray, form: Callable[[str], str]) -> tuple[Vocabulary, Sentences]:
    """The kept sentences over the vocabulary of their words' forms, commonest first.

    Ties go by spelling, so the sentences left out have no say in any id. Common words then share cache lines.
    """
    forms, form_ids = text.vocabulary.merged(form)
    sentences = Sentences.select(text, kept, form_ids)
    counts = sentences.word_counts(len(forms))
    alphabetical = np.array(sorted(np.flatnonzero(counts).tolist(), key=forms.words.__getitem__), np.int64)
    order = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
    ranks = np.zeros(len(forms), np.uint32)
    ranks[order] = np.arange(len(order))
    vocabulary = Vocabulary([forms[word] for word in order.tolist()])
    return vocabulary, Sentences(looked_up(ranks, sentences.words), sentences.starts)
