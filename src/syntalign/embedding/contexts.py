"""What a word is asked to predict: the words around it, its neighbours in the dependency tree, or a mix."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from syntalign.data.trees import ROOT
from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding.language import Language, Passage
from syntalign.embedding.settings import Settings
from syntalign.runtime.chunks import split_by_cost
from syntalign.runtime.jit import kernel

# Rarer relations share one label. The table of contexts then stays smaller than the word vectors.
MAX_RELATIONS = 64

_COUNTING_TOKENS = 1 << 20


class Spans(NamedTuple):
    """The contexts of the k-th position asked for are `contexts[starts[k]:stops[k]]`."""

    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    contexts: np.ndarray  # int32


class Contexts(Protocol):
    """One language's contexts of one kind, numbered from 0."""

    counts: np.ndarray

    def names(self) -> list[str]: ...

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> Spans: ...


class WindowContexts:
    """word2vec's window: the kept words on each side, as far as a reach drawn evenly from 1 to `window`."""

    def __init__(self, language: Language, settings: Settings) -> None:
        self.counts = language.counts
        self._words, self._window = language.vocabulary.words, settings.window

    def names(self) -> list[str]:
        return self._words

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> Spans:
        # Linked words get the same reach, and with it the same contexts, which draws them closer.
        reaches = random.integers(1, self._window + 1, len(passage.words)).take(positions)
        bounds = np.zeros(len(positions) + 1, np.int64)
        spans = Spans(bounds[:-1], bounds[1:], np.empty(2 * reaches.sum(), np.int32))
        kept_before = np.zeros(len(passage.words) + 1, np.int64)
        np.cumsum(passage.kept, out=kept_before[1:])
        _fill_windows(passage.words[passage.kept], kept_before, passage.offsets, positions, reaches, spans)
        return spans


@kernel
def _fill_windows(
    kept_words: np.ndarray,
    kept_before: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    reaches: np.ndarray,
    spans: Spans,
) -> None:
    sentence = filled = 0
    for number in range(len(positions)):
        position, reach = positions[number], reaches[number]
        while offsets[sentence + 1] <= position:
            sentence += 1
        left, right = kept_before[position], kept_before[position + 1]
        for place in range(max(left - reach, kept_before[offsets[sentence]]), left):
            spans.contexts[filled] = kept_words[place]
            filled += 1
        for place in range(right, min(right + reach, kept_before[offsets[sentence + 1]])):
            spans.contexts[filled] = kept_words[place]
            filled += 1
        spans.stops[number] = filled


class _Arcs(NamedTuple):
    """Each arc twice: the token at `owners[k]` has the context `keys[k]`, a word with a relation and a direction."""

    owners: np.ndarray
    keys: np.ndarray


class TreeContexts:
    """Levy and Goldberg's contexts: each modifier with its relation, and the head with the inverse relation."""

    def __init__(self, language: Language, settings: Settings) -> None:
        trees = language.text.trees
        if trees is None:
            raise ValueError("tree contexts need trees")
        self._trees, self._words = trees, language.vocabulary.words
        relation_counts = np.zeros(len(trees.relation_names), np.int64)
        np.add.at(relation_counts, trees.relations, 1)
        ranks = np.argsort(np.argsort(-relation_counts, kind="stable"))
        self._labels = 2 * np.minimum(ranks, MAX_RELATIONS - 1)
        self._label_count = 2 * min(len(ranks), MAX_RELATIONS)
        self._relations = [trees.relation_names[relation] for relation in np.argsort(ranks)[:MAX_RELATIONS].tolist()]
        if len(ranks) > MAX_RELATIONS:
            self._relations[-1] = "other"

        counts = np.zeros(len(language) * self._label_count, np.int64)
        random = np.random.default_rng(0)
        for chunk in split_by_cost(language.text.tokens.lengths, _COUNTING_TOKENS):
            passage = language.passage(chunk, random)
            np.add.at(counts, self._arcs(passage, np.ones(len(passage.words), bool)).keys, 1)
        frequent = np.flatnonzero(counts >= settings.min_count)
        self.counts = counts[frequent]
        self._context_ids = np.full(len(counts), UNKNOWN, np.int32)
        self._context_ids[frequent] = np.arange(len(frequent))

    def names(self) -> list[str]:
        """As word2vecf spells them: `amod_red` for a modifier, and `amodI_house` for a head."""
        labels = [relation + mark for relation in self._relations for mark in ("_", "I_")]
        keys = np.flatnonzero(self._context_ids != UNKNOWN).tolist()
        return [labels[key % len(labels)] + self._words[key // len(labels)] for key in keys]

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> Spans:
        wanted = np.zeros(len(passage.words), bool)
        wanted[positions] = True
        arcs = self._arcs(passage, wanted)
        contexts = self._context_ids.take(arcs.keys)
        known = np.flatnonzero(contexts != UNKNOWN)
        owners = arcs.owners.take(known)
        degrees = np.bincount(owners, minlength=len(wanted))
        stops = np.cumsum(degrees).take(positions)
        return Spans(stops - degrees.take(positions), stops, contexts.take(known.take(passage.in_order(owners))))

    def _arcs(self, passage: Passage, wanted: np.ndarray) -> _Arcs:
        tokens = slice(passage.first_token, passage.first_token + len(passage.words))
        arcs = _Arcs(*np.empty((2, 2 * len(passage.words)), np.int64))
        labels = self._labels.take(self._trees.relations[tokens])
        size = _fill_arcs(passage, self._trees.heads.values[tokens], labels, self._label_count, wanted, arcs)
        return _Arcs(arcs.owners[:size], arcs.keys[:size])


@kernel
def _fill_arcs(
    passage: Passage, heads: np.ndarray, labels: np.ndarray, label_count: int, wanted: np.ndarray, arcs: _Arcs
) -> int:
    """List the wanted tokens' contexts whose word is known, and return their number."""
    words, size = passage.words, 0
    for sentence in range(len(passage.offsets) - 1):
        start = passage.offsets[sentence]
        for modifier in range(start, passage.offsets[sentence + 1]):
            if heads[modifier] == ROOT:
                continue
            head = start + heads[modifier]
            # Write first and count after, since a branch here could not be predicted.
            arcs.owners[size], arcs.keys[size] = head, words[modifier] * label_count + labels[modifier]
            size += wanted[head] & (words[modifier] != UNKNOWN)
            arcs.owners[size], arcs.keys[size] = modifier, words[head] * label_count + labels[modifier] + 1
            size += wanted[modifier] & (words[head] != UNKNOWN)
    return size


class MixedContexts:
    """The window, and the word itself, so that a linked word predicts its partner."""

    def __init__(self, language: Language, settings: Settings) -> None:
        self._window = WindowContexts(language, settings)
        self.counts = language.counts

    def names(self) -> list[str]:
        return self._window.names()

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> Spans:
        known = passage.words.take(positions) != UNKNOWN
        return joined([self._window.at(passage, positions, random), Spans(positions, positions + known, passage.words)])


def joined(kinds: Sequence[Spans]) -> Spans:
    """Each position's contexts of all the kinds."""
    lengths = sum(spans.stops - spans.starts for spans in kinds)
    starts = np.cumsum(lengths) - lengths
    result = Spans(starts, starts.copy(), np.empty(np.sum(lengths), np.int32))
    for spans in kinds:
        _append(spans, result)
    return result


@kernel
def _append(spans: Spans, result: Spans) -> None:
    for number in range(len(spans.starts)):
        filled = result.stops[number]
        for place in range(spans.starts[number], spans.stops[number]):
            result.contexts[filled] = spans.contexts[place]
            filled += 1
        result.stops[number] = filled
