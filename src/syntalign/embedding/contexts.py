"""What a word is asked to predict: the words around it, its neighbours in the dependency tree, or a mix."""

import copy
from collections.abc import Callable, Container
from typing import NamedTuple, Protocol

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.spelling import word_form
from syntalign.data.trees import ROOT, Trees
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.embedding.settings import VectorSettings
from syntalign.runtime import mapped
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import inlined, kernel
from syntalign.runtime.simd import element, put
from syntalign.text.spelling import case_folding, plain_spellings
from syntalign.text.whole_words import WholeWords

# Rarer relations share one label. The table of contexts then stays smaller than the word vectors.
MAX_RELATIONS = 64

_COUNTING_TOKENS = 1 << 20
_NONE = -1
# A window is copied by so many words, since the end of an exact loop could not be predicted.
_COPIED = 8


class Passage(NamedTuple):
    """A chunk of sentences in one epoch. Positions count from its first token."""

    first_token: int  # in the whole text
    offsets: np.ndarray  # int64: where each sentence starts, and where the last one ends
    words: np.ndarray  # int32, or UNKNOWN for a rare word
    kept: np.ndarray  # bool: the word is known, and survived subsampling


class TrainingText:
    """The words of a text that get a vector, numbered from the most frequent.

    The words of an `extra` text count too, and `self.extra` reads that text by the same numbers. Words that are `known`
    from earlier training are kept however rare they are.
    """

    def __init__(
        self,
        text: Text | WholeWords,
        settings: VectorSettings,
        *,
        keep_case: bool = False,
        extra: Text | None = None,
        known: Container[str] = (),
    ) -> None:
        self.words = WholeWords.of_tokens(text) if isinstance(text, Text) else text
        text = self.words.text
        texts = [text] if extra is None else [text, extra]
        spellings = Vocabulary([word for each in texts for word in each.vocabulary.words])
        self.form = _word_form(texts, spellings, keep_case)
        forms, form_ids = spellings.merged(self.form)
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
        self.extra: TrainingText | None = None
        if extra is not None:
            self.extra = copy.copy(self)
            self.extra.text, self.extra._word_ids = extra, self._word_ids[len(text.vocabulary) :]

    def __len__(self) -> int:
        return len(self.vocabulary)

    def passage(self, chunk: Chunk, random: np.random.Generator) -> Passage:
        offsets = self.text.tokens.offsets[chunk.start : chunk.stop + 1]
        words = self.text.tokens.values[offsets[0] : offsets[-1]].copy()
        passage = Passage(int(offsets[0]), offsets - offsets[0], words, np.empty(len(words), bool))
        _number_and_thin(passage, self._word_ids, self.keep_rates, _random_bits(len(words), random))
        return passage


def _random_bits(count: int, random: np.random.Generator) -> np.ndarray:
    """NumPy makes raw bits several times faster than numbers in a range."""
    return random.bit_generator.random_raw(count // 2 + 1).view(np.uint32)[:count]


@kernel
def _number_and_thin(passage: Passage, word_ids: np.ndarray, keep_rates: np.ndarray, chances: np.ndarray) -> None:
    """The passage's words come in as token ids."""
    for at in range(len(chances)):
        word = element(word_ids, element(passage.words, at))
        put(passage.words, at, word)
        passage.kept[at] = element(chances, at) < keep_rates[word] * 2.0**32


def _word_form(texts: list[Text], spellings: Vocabulary, keep_case: bool) -> Callable[[str], str]:
    if texts[0].vocabulary.literal:
        return word_form(keep_case)
    plain = {word: spelling for text in texts for word, spelling in plain_spellings(text).items()}
    form = word_form(keep_case) if keep_case else case_folding(spellings.words, texts[0].language)
    return lambda word: form(plain.get(word, word))


class ContextSpans(NamedTuple):
    """The contexts of the k-th position asked for are `contexts[starts[k]:stops[k]]`."""

    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    contexts: np.ndarray  # int32


class Contexts(Protocol):
    """One language's contexts of one kind, numbered from 0. They are asked for at positions that never fall."""

    counts: np.ndarray

    def names(self) -> list[str]: ...

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans: ...


class _SampledWindows(NamedTuple):
    kept_words: np.ndarray  # scratch
    kept_before: np.ndarray  # scratch, by token
    chances: np.ndarray  # uint32, by token: they decide the reach
    widest: int

    @classmethod
    def drawn(cls, passage: Passage, widest: int, random: np.random.Generator) -> "_SampledWindows":
        """Linked words get the same reach, and with it the same contexts, which draws them closer."""
        kept_words, kept_before = np.empty((2, len(passage.words) + _COPIED), np.int32)
        return cls(kept_words, kept_before, _random_bits(len(passage.words), random), widest)


class _Arcs(NamedTuple):
    """A passage's arcs. A neighbour is the context `context_ids[word, label]`, with the label plus 1 for a head."""

    heads: np.ndarray
    labels: np.ndarray
    context_ids: np.ndarray
    modifiers: np.ndarray  # scratch, by token: its first modifier
    siblings: np.ndarray  # scratch, by token: its head's next modifier

    @classmethod
    def of(cls, passage: Passage, trees: Trees, labels: np.ndarray, context_ids: np.ndarray) -> "_Arcs":
        tokens = slice(passage.first_token, passage.first_token + len(passage.words))
        scratch = np.full((2, len(passage.words)), _NONE, np.int32)
        return cls(trees.heads.values[tokens].copy(), labels.take(trees.relations[tokens]), context_ids, *scratch)


_EMPTY = np.zeros(0, np.int32)
_NO_WINDOW = _SampledWindows(_EMPTY, _EMPTY, _EMPTY.view(np.uint32), 0)
_NO_TREE = _Arcs(_EMPTY, _EMPTY, _EMPTY.reshape(0, 0), _EMPTY, _EMPTY)


class WindowContexts:
    """word2vec's window: the kept words on each side, as far as a reach drawn evenly from 1 to `window`."""

    def __init__(self, language: TrainingText, settings: VectorSettings) -> None:
        self.counts = language.counts
        self._words, self._window = language.vocabulary.words, settings.window

    def names(self) -> list[str]:
        return self._words

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans:
        return _spans(passage, positions, _SampledWindows.drawn(passage, self._window, random), _NO_TREE)


class MixedContexts(WindowContexts):
    """The window; the head and the modifiers as plain words, if there are trees; and the word at the position itself.

    By that last one, a word predicts the very word that it is linked to.
    """

    def __init__(self, language: TrainingText, settings: VectorSettings) -> None:
        super().__init__(language, settings)
        self._trees = language.text.trees
        self._labels = np.zeros(len(self._trees.relation_names) if self._trees else 0, np.int32)
        self._context_ids = np.arange(len(language), dtype=np.int32).repeat(2).reshape(-1, 2)

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans:
        tree = _Arcs.of(passage, self._trees, self._labels, self._context_ids) if self._trees else _NO_TREE
        return _spans(passage, positions, _SampledWindows.drawn(passage, self._window, random), tree, itself=True)


class TreeContexts:
    """Levy and Goldberg's contexts: each modifier with its relation, and the head with the inverse relation."""

    def __init__(self, language: TrainingText, settings: VectorSettings) -> None:
        trees = language.text.trees
        if trees is None:
            raise ValueError("tree contexts need trees")
        self._trees, self._words = trees, language.vocabulary.words
        relation_counts = np.zeros(len(trees.relation_names), np.int64)
        for span in mapped.block_slices(len(trees.relations)):
            np.add.at(relation_counts, trees.relations[span], 1)
        commonest = np.argsort(-relation_counts, kind="stable")
        self._labels = 2 * np.minimum(np.argsort(commonest), MAX_RELATIONS - 1).astype(np.int32)
        self._relations = [trees.relation_names[relation] for relation in commonest[:MAX_RELATIONS].tolist()]
        if len(commonest) > MAX_RELATIONS:
            self._relations[-1] = "other"

        # Every word with every label is a context at first, so that they can be counted.
        counts = np.zeros(len(language) * 2 * len(self._relations), np.int64)
        self._context_ids = np.arange(len(counts), dtype=np.int32).reshape(len(language), -1)
        random = np.random.default_rng(0)
        for chunk in language.text.tokens.chunks(_COUNTING_TOKENS):
            passage = language.passage(chunk, random)
            spans = self.at(passage, np.arange(len(passage.words)), random)
            np.add.at(counts, spans.contexts[: spans.stops.max(initial=0)], 1)
            mapped.release_pages()
        frequent = np.flatnonzero(counts >= settings.min_count)
        self.counts = counts[frequent]
        self._context_ids.fill(UNKNOWN)
        self._context_ids.ravel()[frequent] = np.arange(len(frequent))

    def names(self) -> list[str]:
        """As word2vecf spells them: `amod_red` for a modifier, and `amodI_house` for a head."""
        labels = [relation + mark for relation in self._relations for mark in ("_", "I_")]
        return [labels[label] + self._words[word] for word, label in np.argwhere(self._context_ids != UNKNOWN).tolist()]

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans:
        return _spans(passage, positions, _NO_WINDOW, _Arcs.of(passage, self._trees, self._labels, self._context_ids))


def _spans(
    passage: Passage, positions: np.ndarray, window: _SampledWindows, tree: _Arcs, *, itself: bool = False
) -> ContextSpans:
    room = (
        2 * window.widest * min(len(positions), len(passage.words)) + 2 * len(tree.heads) + len(passage.words) + _COPIED
    )
    starts, stops = np.empty((2, len(positions)), np.int64)
    spans = ContextSpans(starts, stops, np.empty(room, np.int32))
    _fill(passage, positions, window, tree, itself, spans)
    return spans


@kernel
def _fill(
    passage: Passage, positions: np.ndarray, window: _SampledWindows, tree: _Arcs, itself: bool, spans: ContextSpans
) -> None:
    words, offsets, out = passage.words, passage.offsets, spans.contexts
    if window.widest:
        _list_kept(passage, window)
    if len(tree.heads):
        _list_modifiers(offsets, tree)
    sentence = start = filled = 0
    for number in range(len(positions)):
        position = positions[number]
        if number == 0 or position != positions[number - 1]:
            while offsets[sentence + 1] <= position:
                sentence += 1
            start = filled
            if window.widest:
                filled = _add_window(window, position, offsets[sentence], offsets[sentence + 1], out, filled)
            if len(tree.heads):
                filled = _add_neighbours(words, tree, position, offsets[sentence], out, filled)
            out[filled] = words[position]
            filled += itself & (words[position] != UNKNOWN)
        spans.starts[number], spans.stops[number] = start, filled


@inlined
def _list_modifiers(offsets: np.ndarray, tree: _Arcs) -> None:
    for sentence in range(len(offsets) - 1):
        for modifier in range(offsets[sentence], offsets[sentence + 1]):
            if tree.heads[modifier] != ROOT:
                head = offsets[sentence] + tree.heads[modifier]
                tree.siblings[modifier], tree.modifiers[head] = tree.modifiers[head], modifier


@inlined
def _list_kept(passage: Passage, window: _SampledWindows) -> None:
    count = window.kept_before[0] = 0
    for at in range(len(passage.words)):
        # Write first and count after, since a branch here could not be predicted.
        put(window.kept_words, count, element(passage.words, at))
        count += passage.kept[at]
        put(window.kept_before, at + 1, count)


@inlined
def _add_window(window: _SampledWindows, position: int, start: int, stop: int, out: np.ndarray, filled: int) -> int:
    kept_before, reach = window.kept_before, 1 + (element(window.chances, position) * window.widest >> 32)
    left, right = element(kept_before, position), element(kept_before, position + 1)
    filled = _add_words(window.kept_words, max(left - reach, element(kept_before, start)), left, out, filled)
    return _add_words(window.kept_words, right, min(right + reach, element(kept_before, stop)), out, filled)


@inlined
def _add_words(words: np.ndarray, start: int, stop: int, out: np.ndarray, filled: int) -> int:
    for done in range(0, max(stop - start, 1), _COPIED):
        for k in range(_COPIED):
            put(out, filled + done + k, element(words, start + done + k))
    return filled + stop - start


@inlined
def _add_neighbours(words: np.ndarray, tree: _Arcs, position: int, start: int, out: np.ndarray, filled: int) -> int:
    if tree.heads[position] != ROOT and words[start + tree.heads[position]] != UNKNOWN:
        out[filled] = tree.context_ids[words[start + tree.heads[position]], tree.labels[position] + 1]
        filled += out[filled] != UNKNOWN
    modifier = tree.modifiers[position]
    while modifier != _NONE:
        if words[modifier] != UNKNOWN:
            out[filled] = tree.context_ids[words[modifier], tree.labels[modifier]]
            filled += out[filled] != UNKNOWN
        modifier = tree.siblings[modifier]
    return filled
