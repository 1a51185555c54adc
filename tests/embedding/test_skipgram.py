import numpy as np
import pytest

from syntalign.data.ragged import offsets_from
from syntalign.embedding.noise import Noise
from syntalign.embedding.skipgram import (
    MAX_STEP,
    Examples,
    Workspace,
    descend,
    new_matrix,
)
from tests.naive import embedding as naive

WORDS, CONTEXTS = 11, 13


def problem(seed, *, size, dimensions, negatives, spread=1.0, batch=16):
    random = np.random.default_rng(seed)
    words, contexts = new_matrix(WORDS, dimensions), new_matrix(CONTEXTS, dimensions)
    for matrix in (words, contexts):
        matrix[:, :dimensions] = random.normal(0, spread / dimensions**0.5, (len(matrix), dimensions))
    bounds = offsets_from(random.integers(0, 12, size))
    examples = Examples(
        random.integers(0, WORDS, size, np.int32),
        random.choice([1, 4], size).astype(np.float32),
        bounds[:-1],
        bounds[1:],
        random.integers(0, CONTEXTS, bounds[-1], np.int32),
    )
    drawn = random.integers(0, CONTEXTS, Workspace.of(0, batch, negatives).drawn_shape(examples), np.int32)
    return words, contexts, examples, drawn


def run_kernel(words, contexts, examples, drawn, negatives, rate, batch=16):
    descend(words, contexts, examples, drawn, negatives, rate, Workspace.of(words.shape[1], batch, drawn.shape[1]))


@pytest.mark.parametrize(("size", "batch"), [(0, 16), (1, 16), (16, 16), (37, 16), (10, 4)])
@pytest.mark.parametrize(("dimensions", "negatives", "rate"), [(1, 1, 0.01), (16, 5, 0.01), (50, 30, 0.025)])
def test_kernel_agrees_with_its_twin(size, batch, dimensions, negatives, rate):
    words, contexts, examples, drawn = problem(size, size=size, dimensions=dimensions, negatives=negatives, batch=batch)
    twin_words, twin_contexts = words.astype(float), contexts.astype(float)
    run_kernel(words, contexts, examples, drawn, negatives, rate, batch)
    naive.descend(twin_words, twin_contexts, examples, drawn, negatives, rate, batch)
    np.testing.assert_allclose(words, twin_words, atol=2e-3)
    np.testing.assert_allclose(contexts, twin_contexts, atol=2e-3)
    assert not words[:, dimensions:].any()
    assert not contexts[:, dimensions:].any()


def test_a_small_step_follows_the_gradient_of_the_papers_loss():
    words, contexts, examples, drawn = problem(0, size=9, dimensions=3, negatives=5)
    pairs = [
        (word, context, float(weight))
        for word, weight, start, stop in zip(*examples[:4], strict=True)
        for context in examples.contexts[start:stop]
    ]
    before = [words.astype(float), contexts.astype(float)]
    rate = 2e-5
    run_kernel(words, contexts, examples, drawn, 5, rate)
    for matrix, after in zip(before, (words, contexts), strict=True):
        for place in np.ndindex(len(matrix), 3):
            losses, original = [], matrix[place]
            for shift in (1e-5, -1e-5):
                matrix[place] = original + shift
                losses.append(naive.loss(*before, pairs, drawn[0], 5))
            matrix[place] = original
            slope = (losses[0] - losses[1]) / 2e-5
            assert (original - after[place]) / rate == pytest.approx(slope, rel=0.02, abs=0.1)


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
    drawn = Noise(np.array(counts)).draw((50_000, 8), np.random.default_rng(0))
    expected = np.array(counts) ** 0.75
    assert drawn.dtype == np.int32
    np.testing.assert_allclose(np.bincount(drawn.ravel()) / drawn.size, expected / expected.sum(), rtol=0.1)
