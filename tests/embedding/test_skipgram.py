import numpy as np
import pytest

from syntalign.data.ragged import offsets_from
from syntalign.embedding.skipgram import MAX_STEP, Draws, SkipGramExamples, SkipGramMatrices, descend, new_matrix
from syntalign.embedding.trainer import NegativeSampler
from syntalign.runtime.simd import padded
from tests.naive import embedding as naive

WORDS, CONTEXTS = 11, 13


def problem(seed, *, size, dimensions, negatives, spread=1.0):
    random = np.random.default_rng(seed)
    words, contexts = new_matrix(WORDS, dimensions), new_matrix(CONTEXTS, dimensions)
    for matrix in (words, contexts):
        matrix[:, :dimensions] = random.normal(0, spread / dimensions**0.5, (len(matrix), dimensions))
    bounds = offsets_from(random.integers(0, 12, size))
    examples = SkipGramExamples(
        random.integers(0, WORDS, size, np.int32),
        random.choice([1, 4], size).astype(np.float32),
        bounds[:-1],
        bounds[1:],
        random.integers(0, CONTEXTS, bounds[-1], np.int32),
    )
    drawn = NegativeSampler(np.ones(CONTEXTS), random).draw(examples.draw_sizes(padded(negatives)), random)
    return words, contexts, examples, drawn


def run_kernel(words, contexts, examples, drawn, negatives, rate):
    descend(SkipGramMatrices(words, contexts, np.ones(len(words), np.float32)), examples, drawn, negatives, rate)


@pytest.mark.parametrize("size", [0, 1, 4, 10, 37])
@pytest.mark.parametrize(
    ("dimensions", "negatives", "rate", "spread"),
    [(1, 1, 0.01, 1), (16, 5, 0.01, 1), (50, 30, 0.005, 1), (9, 30, 0.02, 2)],
)
def test_kernel_agrees_with_its_twin(size, dimensions, negatives, rate, spread):
    words, contexts, examples, drawn = problem(
        size, size=size, dimensions=dimensions, negatives=negatives, spread=spread
    )
    rate_factors = np.resize(np.float32([1, 0.25, 0]), WORDS)
    twin = SkipGramMatrices(words.astype(float), contexts.astype(float), rate_factors)
    descend(SkipGramMatrices(words, contexts, rate_factors), examples, drawn, negatives, rate)
    naive.descend(twin, examples, drawn, negatives, rate)
    np.testing.assert_allclose(words, twin.words, atol=2e-3)
    np.testing.assert_allclose(contexts, twin.contexts, atol=2e-3)
    assert not words[:, dimensions:].any()
    assert not contexts[:, dimensions:].any()


def test_contexts_that_share_their_last_bits_each_get_their_own_step():
    words, contexts = new_matrix(1, 8), new_matrix(1 << 16, 8)
    words[:] = 0.1
    listed = np.int32([5, 5 + (1 << 15), 5, 5 + (1 << 15), 5])
    examples = SkipGramExamples(np.int32([0]), np.float32([1]), np.int64([0]), np.int64([5]), listed)
    run_kernel(words, contexts, examples, Draws(np.zeros(8, np.int32), np.int64([0]), np.int64([8])), 1, 0.01)
    assert contexts[listed[:2], 0] == pytest.approx([3 * 0.0005, 2 * 0.0005], rel=1e-3)


def test_a_word_moves_no_further_than_the_bound():
    words, contexts, examples, drawn = problem(2, size=1, dimensions=20, negatives=30, spread=50)
    before = words.copy()
    run_kernel(words, contexts, examples, drawn, 30, 0.025)
    assert np.linalg.norm(words - before) == pytest.approx(MAX_STEP, rel=1e-3)


def test_settings_far_past_the_papers_stay_finite():
    words, contexts, examples, drawn = problem(0, size=20_000, dimensions=20, negatives=100)
    run_kernel(words, contexts, examples, drawn, 100, 0.25)
    assert np.isfinite(contexts).all()
    assert np.abs(words).max() < 1000


@pytest.mark.parametrize("counts", [[7], [5, 5, 5], [10_000, 300, 81, 16, 16, 1]])
def test_negatives_follow_counts_to_the_power_of_three_quarters(counts):
    sampler = NegativeSampler(np.array(counts), np.random.default_rng(1))
    drawn = sampler.draw(np.full(200_000, 8), np.random.default_rng(0)).rows
    expected = np.array(counts) ** 0.75
    assert drawn.dtype == np.int32
    np.testing.assert_allclose(np.bincount(drawn) / drawn.size, expected / expected.sum(), rtol=0.1)


def test_a_batch_draws_in_proportion_to_its_pairs():
    sizes = np.repeat([1, 4, 8, 20, 7], 4)
    examples = SkipGramExamples(np.zeros(20, np.int32), np.ones(20, np.float32), 0 * sizes, sizes, np.int32([0] * 20))
    assert examples.draw_sizes(32).tolist() == [8, 16, 32, 80, 32]


@pytest.mark.parametrize("draws", [8, 16, 32])
def test_a_negative_serves_four_batches_that_lie_apart(draws):
    sampler = NegativeSampler(np.ones(1 << 16), np.random.default_rng(1))
    rows, starts, _ = sampler.draw(np.full(99, draws), np.random.default_rng(0))
    drawn = [rows[start : start + draws] for start in starts]
    assert np.shape(drawn) == (99, draws)
    shared = [len(np.intersect1d(drawn[40], later)) for later in drawn[40:80]]
    assert shared[::8] == [draws, draws * 3 // 4, draws // 2, draws // 4, 0]
    assert sum(shared) == sum(shared[::8])
