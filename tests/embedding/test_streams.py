from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.embedding.contexts import MAX_RELATIONS, MixedContexts, TrainingText, TreeContexts, WindowContexts
from syntalign.embedding.examples import ExampleStream, WeightedSpace, monotonic_links
from syntalign.embedding.settings import VectorSettings
from syntalign.runtime.chunks import Chunk
from tests.naive import embedding as naive

EVERY_WORD = VectorSettings(min_count=1, subsampling=1.0, window=1)


def parsed(sentences, heads, relations):
    text = Text.from_tokens(sentences)
    names, ids = Vocabulary.encode(relation for row in relations for relation in row)
    flat_heads = Ragged(np.array([head for row in heads for head in row], np.int32), text.tokens.offsets)
    return Text(text.tokens, text.vocabulary, Trees(flat_heads, ids, names, ids, names))


def random_corpus(random):
    sentences = [[f"w{random.zipf(1.6)}" for _ in range(random.integers(0, 9))] for _ in range(40)]
    heads = [[int(random.integers(-1, position)) for position in range(len(row))] for row in sentences]
    return sentences, heads, [[str(random.choice(["subj", "obj"])) for _ in row] for row in sentences]


def rows_of(spans):
    return [spans.contexts[start:stop].tolist() for start, stop in zip(spans.starts, spans.stops, strict=True)]


def places_of(sentences, chunk):
    return [(number, position) for number in range(*chunk) for position in range(len(sentences[number]))]


class FullReach:
    bit_generator = SimpleNamespace(random_raw=lambda size: np.full(size, 2**64 - 1, np.uint64))


def test_words_are_folded_counted_and_ranked():
    text = Text.from_tokens([["b", "The", "e\u0301"], ["the", "THE", "é", "c"]])
    language = TrainingText(text, VectorSettings(min_count=2))
    assert (language.vocabulary.words, language.counts.tolist()) == (["the", "é"], [3, 2])
    assert TrainingText(text, VectorSettings(min_count=2), keep_case=True).vocabulary.words == ["é"]


def test_subsampling_thins_frequent_words_and_drops_rare_ones():
    language = TrainingText(Text.from_tokens([["a"] * 9_990 + ["b"] * 10 + ["rare"]]), VectorSettings(subsampling=0.01))
    kept = language.passage(Chunk(0, 1), np.random.default_rng(0)).kept
    assert kept[:9_990].mean() == pytest.approx(0.1 + 0.01, abs=0.01)
    assert kept[9_990:].tolist() == [True] * 10 + [False]


@pytest.mark.parametrize("window", [1, 2, 20])
def test_windows_agree_with_their_twin(window):
    random = np.random.default_rng(window)
    sentences, _, _ = random_corpus(random)
    settings, chunk = VectorSettings(min_count=2, subsampling=0.05, window=window), Chunk(3, 35)
    language = TrainingText(Text.from_tokens(sentences), settings)
    passage = language.passage(chunk, random)
    positions, places = np.repeat(np.arange(len(passage.words)), 2), places_of(sentences, chunk)
    found = rows_of(WindowContexts(language, settings).at(passage, positions, FullReach()))
    kept = Ragged(passage.kept, passage.offsets)
    for position, contexts in zip(positions, found, strict=True):
        number, place = places[position]
        expected = naive.window_contexts(sentences[number], kept[number - chunk.start], place, window)
        assert [language.vocabulary[context] for context in contexts] == expected


@pytest.mark.parametrize("has_trees", [True, False])
def test_mixed_contexts_are_the_window_the_neighbours_and_the_word_itself(has_trees):
    random = np.random.default_rng(0)
    sentences, heads, relations = random_corpus(random)
    settings, chunk = VectorSettings(min_count=2, subsampling=0.05, window=2), Chunk(3, 35)
    language = TrainingText(parsed(sentences, heads, relations) if has_trees else Text.from_tokens(sentences), settings)
    passage, places = language.passage(chunk, random), places_of(sentences, chunk)
    positions, kept = np.sort(random.integers(0, len(places), 300)), Ragged(passage.kept, passage.offsets)
    found = rows_of(MixedContexts(language, settings).at(passage, positions, FullReach()))
    for position, contexts in zip(positions, found, strict=True):
        number, place = places[position]
        expected = naive.window_contexts(sentences[number], kept[number - chunk.start], place, 2)
        neighbours = naive.tree_contexts(sentences[number], heads[number], relations[number], place) * has_trees
        expected += [sentences[number][place], *(word for word, _, _ in neighbours)]
        assert sorted(contexts) == sorted(row for row in language.vocabulary.ids(expected) if row >= 0)


def test_a_windows_reach_is_drawn_evenly():
    settings = VectorSettings(subsampling=1.0, window=3)
    language, random = TrainingText(Text.from_tokens([["a"] * 3006]), settings), np.random.default_rng(0)
    spans = WindowContexts(language, settings).at(language.passage(Chunk(0, 1), random), np.arange(3, 3003), random)
    assert Counter(map(len, rows_of(spans))) == pytest.approx({2: 1000, 4: 1000, 6: 1000}, rel=0.1)


@pytest.mark.parametrize("min_count", [1, 3])
def test_tree_contexts_agree_with_their_twin(min_count):
    random = np.random.default_rng(min_count)
    sentences, heads, relations = random_corpus(random)
    settings, chunk = VectorSettings(min_count=min_count), Chunk(3, 35)
    language = TrainingText(parsed(sentences, heads, relations), settings)
    contexts = TreeContexts(language, settings)

    def expected_at(number, position):
        every = naive.tree_contexts(sentences[number], heads[number], relations[number], position)
        return [context for context in every if context[0] in language.vocabulary]

    counts = Counter(context for place in places_of(sentences, (0, 40)) for context in expected_at(*place))
    assert sorted(contexts.counts) == sorted(count for count in counts.values() if count >= min_count)

    # Two numberings name the same contexts if the same lists of positions hold them.
    places = places_of(sentences, chunk)
    positions = np.sort(random.integers(0, len(places), len(places)))
    found, expected = {}, {}
    for asked, row in enumerate(rows_of(contexts.at(language.passage(chunk, random), positions, random))):
        for context in row:
            found.setdefault(context, [contexts.counts[context]]).append(asked)
        for context in expected_at(*places[positions[asked]]):
            if counts[context] >= min_count:
                expected.setdefault(context, [counts[context]]).append(asked)
    assert len(found) > 5
    assert len(set(contexts.names())) == len(contexts.counts)
    assert sorted(found.values()) == sorted(expected.values())


def test_rare_relations_share_a_label():
    count = MAX_RELATIONS + 20
    text = parsed([["a", "b"]] * count, [[-1, 0]] * count, [["root", f"r{number}"] for number in range(count)])
    counts = TreeContexts(TrainingText(text, EVERY_WORD), EVERY_WORD).counts
    assert (len(counts), counts.sum()) == (2 * (MAX_RELATIONS - 1), 2 * count)


def test_a_word_predicts_its_own_contexts_and_those_of_its_links():
    texts = [[["skipped"], ["we", "read", "it"]], [["x", "y"], ["wir", "es", "lesen"]]]
    languages = [TrainingText(Text.from_tokens(text), EVERY_WORD) for text in texts]
    links = Alignments.from_lists([[(0, 0)], [(0, 0), (1, 2), (1, 1)]])
    random, chunk = np.random.default_rng(0), Chunk(1, 2)
    passages = [language.passage(chunk, random) for language in languages]
    words = languages[0].vocabulary.words + languages[1].vocabulary.words

    def triples(side):
        stream = ExampleStream(side, WindowContexts(languages[side], EVERY_WORD), links, 4.0)
        examples = stream.examples(chunk, passages, [0, len(languages[0])], random)
        return sorted(
            f"{words[word]} {languages[side].vocabulary[context]} {weight:.0f}"
            for word, weight, row in zip(examples.words, examples.weights, rows_of(examples), strict=True)
            for context in row
        )

    assert triples(0) == [
        *["es it 4", "es we 4", "it read 1", "lesen it 4", "lesen we 4"],
        *["read it 1", "read we 1", "we read 1", "wir read 4"],
    ]
    assert triples(1) == [
        *["es lesen 1", "es wir 1", "lesen es 1"],
        *["read es 4", "read lesen 4", "read wir 4", "we es 4", "wir es 1"],
    ]


@pytest.mark.parametrize("side", [0, 1])
def test_examples_agree_with_their_twin(side):
    random, chunk = np.random.default_rng(side), Chunk(3, 35)
    settings, spaces = VectorSettings(min_count=2, subsampling=0.05), [WeightedSpace(0, 1.0), WeightedSpace(500, 0.25)]
    texts = [random_corpus(random)[0] for _ in range(2)]
    languages = [TrainingText(Text.from_tokens(text), settings) for text in texts]
    links = [
        [(i, j) for i in range(len(source)) for j in range(len(target)) if random.random() < 0.3]
        for source, target in zip(*texts, strict=True)
    ]
    passages = [language.passage(chunk, random) for language in languages]
    contexts = WindowContexts(languages[side], settings)
    stream = ExampleStream(side, contexts, Alignments.from_lists(links), 4.0, spaces)
    found = stream.examples(chunk, passages, [0, 100], FullReach())
    rows = rows_of(contexts.at(passages[side], np.arange(len(passages[side].words)), FullReach()))
    expected = naive.examples(passages, links[slice(*chunk)], side, [0, 100], 4.0, rows)
    assert len(expected) > 50
    assert list(zip(found.words, found.weights, rows_of(found), strict=True)) == [
        (word + first, weight * share, row) for word, weight, row in expected for first, share in spaces
    ]


def test_examples_are_sorted_by_size_and_linked_words_stay_together():
    settings = replace(EVERY_WORD, window=5)
    languages = [TrainingText(Text.from_tokens([[f"{side}{k}" for k in range(50)]]), settings) for side in "ab"]
    random, chunk = np.random.default_rng(0), Chunk(0, 1)
    passages = [language.passage(chunk, random) for language in languages]
    stream = ExampleStream(0, WindowContexts(languages[0], settings), Alignments.from_lists([[(7, 3)]]))
    examples = stream.examples(chunk, passages, [0, 50], random)
    names = languages[0].vocabulary.words + languages[1].vocabulary.words
    order, sizes = [names[word] for word in examples.words], (examples.stops - examples.starts).tolist()
    assert order.pop(order.index("a7") + 1) == "b3"
    assert sorted(order) == sorted(names[:50])
    assert sizes == sorted(sizes)
    assert sizes[0] < sizes[-1]


def test_tree_contexts_are_named_as_in_word2vecf():
    text = parsed([["red", "house"]] * 2 + [["house"]], [[1, -1]] * 2 + [[-1]], [["amod", "root"]] * 2 + [["root"]])
    language = TrainingText(text, EVERY_WORD)
    contexts, random = TreeContexts(language, EVERY_WORD), np.random.default_rng(0)
    rows = rows_of(contexts.at(language.passage(Chunk(0, 1), random), np.arange(2), random))
    assert [[contexts.names()[context] for context in row] for row in rows] == [["amodI_house"], ["amod_red"]]


def test_extra_text_and_known_words_share_the_numbering():
    text, extra = Text.from_tokens([["a", "B", "old", "rare"]]), Text.from_tokens([["c", "b", "c", "c"]])
    language = TrainingText(text, VectorSettings(min_count=2), extra=extra, known={"old", "absent"})
    assert (language.vocabulary.words, language.counts.tolist()) == (["c", "b", "old"], [3, 2, 1])
    random = np.random.default_rng(0)
    assert language.passage(Chunk(0, 1), random).words.tolist() == [-1, 1, 2, -1]
    assert language.extra.passage(Chunk(0, 1), random).words.tolist() == [0, 1, 0, 0]


def test_monotonic_links_follow_the_diagonal_and_reach_every_word():
    bitext = Bitext.from_tokens(*([["w"] * size for size in sizes] for sizes in ([3, 2, 0, 3], [3, 4, 2, 1])))
    assert list(monotonic_links(bitext)) == [
        [(0, 0), (1, 1), (2, 2)],
        [(0, 0), (0, 1), (1, 2), (1, 3)],
        [],
        [(0, 0), (1, 0), (2, 0)],
    ]
