import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.alignment.contract import FORWARD, REVERSE, TrainingPlan
from syntalign.alignment.joint import chain, table, words
from syntalign.alignment.joint.passes import PassSettings
from syntalign.alignment.joint.table import no_links
from syntalign.alignment.joint.training import train
from syntalign.alignment.joint.words import CLASS, WORD, JointVocabulary, stem
from syntalign.alignment.joint.workspace import workspace_for
from syntalign.data import vocabulary
from syntalign.data.bitext import Bitext
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.jit import kernel
from syntalign.runtime.simd import padded
from tests.naive import joint as naive

SOURCE = ["the house is small", "the houses are old", "a small museum", "the museum is old", "it is a house"]
TARGET = ["das haus ist klein", "die häuser sind alt", "ein kleines museum", "das museum ist alt", "es ist ein haus"]
NEW_PAIRS = [("the small museums", "die kleinen museen ."), ("house is house", "haus ist"), ("zebra", "zebras alt")]


@pytest.fixture(scope="module")
def model():
    return train(Bitext.from_tokens([s.split() for s in SOURCE], [t.split() for t in TARGET]), TrainingPlan("joint"))


@kernel
def forward_backward(work, steps, positions, factors, counts):
    chain.weigh_jumps(work.floats, work.target.chain, steps, factors[0])
    chain.weigh_jumps(work.floats, work.source.chain, positions, factors[1])
    chain.forward_backward(work.floats, (work.target.chain, work.source.chain), (steps, positions), counts)


def framed(work, start, rows, columns):
    """The real cells of a kernel's matrix."""
    width = padded(columns + 2)
    return work.floats[start : start + (rows + 2) * width].reshape(rows + 2, width)[1:-1, 1 : columns + 1]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(("steps", "positions"), [(1, 1), (4, 3), (3, 7), (3, 15), (2, 30), (2, 41), (6, 1)])
def test_forward_backward_against_every_alignment(steps, positions, side):
    random = np.random.default_rng(steps * positions)
    weights = np.exp(random.normal(0, 2, (steps, positions))).astype(np.float32)
    nulls, classes = random.random(steps), random.integers(0, 3, steps)
    counts = np.stack([chain.no_counts()] * 2)
    factors = (random.random(counts.shape) + 0.05).astype(np.float32)
    work = workspace_for(max(steps, positions))
    floats, buffers = work.floats, (work.target, work.source)[side].chain
    floats[:] = 0
    framed(work, buffers.weights, steps, positions)[:] = weights
    floats[buffers.weights + (steps + 1) * padded(positions + 2) + positions + 1] = 1
    floats[buffers.nulls + 1 :][:steps] = nulls
    floats[buffers.classes :][: steps + 2] = np.array([chain.BOUNDARY, *classes, chain.BOUNDARY]) * chain.COLUMNS

    forward_backward(work, *(steps + 2, positions + 2)[:: -1 if side else 1], factors, counts)

    total, posteriors, expected = naive.enumerate_chain(weights, nulls, classes, factors[side])
    assert -np.log(floats[buffers.scales :][: steps + 2]).sum() == pytest.approx(math.log(total), abs=1e-4)
    np.testing.assert_allclose(framed(work, buffers.posteriors, steps, positions), posteriors, atol=1e-5)
    np.testing.assert_allclose(counts[side], expected, atol=1e-4)


# More words than are compared at once, and longer ones than fit a lane.
MANY = ("is museums " * 17 + "internationalisations", "ist museen is " * 11 + "internationalisierungsprozess museum")


@pytest.mark.parametrize(("source", "target"), [*NEW_PAIRS, MANY])
@pytest.mark.parametrize("leave_out", [False, True])
@pytest.mark.parametrize("common_words", [1, 4, 100])
def test_emissions_against_their_formulas(model, source, target, leave_out, common_words, monkeypatch):
    monkeypatch.setattr(table, "_COMMON_WORDS", common_words)
    source, target = source.split(), target.split()
    scorer = replace(model).scorer(Bitext.from_tokens([source], [target]))
    own = np.zeros((len(source), len(target)))
    own[0, :2] = [3000 / table.ONE_LINK, 500 / table.ONE_LINK] if leave_out else 0
    packed = np.array([3000, 1 << 12 | 500] if leave_out else [], np.uint32)

    scorer.e_step(Chunk(0, 1), PassSettings(1), table.SoftLinks(packed, np.array([0, len(packed)])), count_jumps=False)

    work = workspace_for(0)
    forward, reverse = naive.emissions(model, source, target, own)
    np.testing.assert_allclose(framed(work, work.target.emissions, len(target), len(source)).T, forward, rtol=1e-4)
    np.testing.assert_allclose(framed(work, work.source.emissions, len(source), len(target)), reverse, rtol=1e-4)


def naive_posteriors(model, scorer, source, target):
    forward_emissions, reverse_emissions = naive.emissions(model, source, target)

    def posteriors(weights, sentences, statistics, factors):
        entries = sentences.entries[sentences.tokens]
        return naive.enumerate_chain(weights, statistics.null[entries[:, WORD]], entries[:, CLASS], factors)[1]

    forward_weights, reverse_weights = forward_emissions.T, reverse_emissions
    for _ in range(model.settings.rounds):
        forward = posteriors(forward_weights, scorer.target, model.parameters.target, model.jumps[0])
        reverse = posteriors(reverse_weights, scorer.source, model.parameters.source, model.jumps[1])
        forward_weights = naive.reweighed(forward_emissions.T, forward, reverse.T, model.settings)
        reverse_weights = naive.reweighed(reverse_emissions, reverse, forward.T, model.settings)
    return forward.T, reverse


def assert_counts(links, products):
    counts = np.zeros(products.shape)
    for link in links.packed:
        counts[link >> 22, link >> 12 & 1023] = (link & 4095) / table.ONE_LINK
    np.testing.assert_allclose(counts, products * (products >= 0.01), atol=3e-4)


@pytest.mark.parametrize(("source", "target"), NEW_PAIRS)
@pytest.mark.parametrize("spelling", [True, False])
def test_a_quick_round_against_its_formula(model, source, target, spelling):
    source, target = source.split(), target.split()
    scorer = model.scorer(Bitext.from_tokens([source], [target]))
    settings = model.settings._replace(rounds=1, spelling_weight=model.settings.spelling_weight * spelling)
    forward, reverse = naive_posteriors(replace(model, settings=settings), scorer, source, target)

    found = scorer.e_step(Chunk(0, 1), PassSettings(2, quick=True, spelling=spelling), no_links(1), count_jumps=False)

    products = naive.quick_round(forward.T, reverse.T, settings).T * naive.quick_round(reverse, forward, settings)
    assert_counts(found.links, products)


@pytest.mark.parametrize(("source", "target"), NEW_PAIRS)
def test_rounds_and_soft_links_against_enumeration(model, source, target):
    source, target = source.split(), target.split()
    scorer = model.scorer(Bitext.from_tokens([source], [target]))
    forward, reverse = naive_posteriors(model, scorer, source, target)

    found = scorer.posteriors(Chunk(0, 1), [FORWARD, REVERSE])
    links = scorer.e_step(Chunk(0, 1), PassSettings(model.settings.rounds), no_links(1), count_jumps=False).links

    np.testing.assert_allclose(found[0].matrix(0), forward, atol=1e-4)
    np.testing.assert_allclose(found[1].matrix(0), reverse, atol=1e-4)
    assert_counts(links, forward * reverse)
    odds = 0.85 * (1 / (2 / (forward + reverse) - 1)) ** 0.45
    assert scorer.symmetric_links(Chunk(0, 1), 0.2)[0] == list(map(tuple, np.argwhere(odds / (1 + odds) > 0.2)))


@kernel
def spelling_similarity_of_two(spellings, positions) -> float:
    words.mark_letters(spellings, 0, positions)
    share = words.spelling_similarity(positions, spellings.offsets[1], spellings, 1)
    words.mark_letters(spellings, 0, positions)
    return share


@given(st.text("abcé1", min_size=1, max_size=60), st.text("abce2", min_size=1, max_size=60))
def test_spelling_similarity_against_the_textbook_recurrence(first, second):
    positions = np.zeros(words.ALPHABET, np.int64)
    spellings = words.spellings_of([words.spell(first), words.spell(second)])
    assert spelling_similarity_of_two(spellings, positions) == naive.spelling_similarity(first, second)
    assert not positions.any()


def test_spelling_crosses_scripts():
    assert naive.spelling_similarity("москва", "moskva") == 1


@pytest.mark.parametrize(("word", "expected"), [("houses", "hous"), ("účetní", "ucet"), ("日本語", "日"), ("a", "a")])
def test_stems(word, expected):
    assert stem(word) == expected


@kernel
def count_in(counts, source, target) -> float:
    hashed, first = table.hash_entry(target), counts.rows[source]
    passes = table.may_have_count(counts.filters, first, counts.rows[source + 1] - first, hashed)
    return passes * table.look_up(counts, source, target, table.home_bucket(counts.rows, source, hashed))


@pytest.mark.parametrize("occurrences", [1.0, 2.0])
def test_counter_and_table_against_a_dictionary(occurrences):
    random = np.random.default_rng(0)
    words, stems = 5000, np.arange(5000, dtype=np.int32) // 3 + 5000
    sources, targets = random.integers(0, 200, 30_000), random.integers(0, words, 30_000)
    counts = random.integers(1, table.ONE_LINK, 30_000)
    expected = Counter()
    for source, target, count in zip(sources.tolist(), targets.tolist(), counts.tolist(), strict=True):
        expected[source, target] += count
    pairs = table.PairCounts(*np.array(list(expected), np.int32).T.copy(), np.array(list(expected.values())))

    side = JointVocabulary([f"{word // 3:04}{word % 3}" for word in range(words)], np.full(words, occurrences))
    built = table.build_table(pairs, side, side, leaves_out=False)

    overflowed_row = built.rows.searchsorted(np.flatnonzero(built.keys == -1)[0] // 16, side="right") - 1
    for (source, target), count in list(expected.items()):
        expected[stems[source], stems[target]] += count
    for source in (0, overflowed_row, 300, 5000, 5001):
        found = [count_in(built, source, target) for target in range(stems.max() + 2)]
        wanted = [expected[source, target] / table.ONE_LINK for target in range(len(found))]
        np.testing.assert_allclose(found, wanted, rtol=1e-5)


def test_training_is_the_same_without_the_pairs_that_occur_once_and_with_packed_words(monkeypatch):
    random = np.random.default_rng(0)
    sides = [[[f"{random.zipf(1.2):o}" for _ in range(6)] for _ in range(80)] for _ in range(2)]

    def trained():
        model = train(Bitext.from_tokens(*sides), TrainingPlan("joint"))
        return model.source.words.words, [column.tolist() for column in model.pairs], model.history

    with monkeypatch.context() as patch:
        patch.setattr(JointVocabulary, "recurs", property(lambda side: np.ones(side.size, np.uint8)))
        expected = trained()
    monkeypatch.setattr(vocabulary, "_WORDS_WORTH_PACKING", 1)
    assert trained() == expected
