import numpy as np
import pytest

from syntalign.data.matrices import Matrices
from syntalign.search.posteriors import COMBINATIONS, links_above, links_from_posteriors
from tests.naive import links as naive


@pytest.mark.parametrize("method", COMBINATIONS)
@pytest.mark.parametrize("threshold", [0, 0.25, 0.5, 1])
def test_agrees_with_the_naive_twin(method, threshold):
    generator = np.random.default_rng(0)
    rows, columns = generator.integers(0, 7, (2, 60), np.int32)
    forward, reverse = Matrices.zeros(rows, columns), Matrices.zeros(rows, columns)
    for direction in (forward, reverse):
        # Eighths are exact in float32, and give many ties.
        direction.values[:] = generator.integers(0, 9, len(direction.values)) / 8
    found = links_from_posteriors(forward, reverse, method, threshold)
    assert len(found) == 60
    for pair, links in enumerate(found):
        matrices = forward.matrix(pair).tolist(), reverse.matrix(pair).tolist()
        expected = naive.links_from_posteriors(*matrices, method, threshold)
        assert list(zip(links, found.confidences(pair), strict=True)) == list(expected.items())


def test_competition_keeps_only_the_run_around_the_best_cell():
    scores = Matrices.zeros(np.array([1], np.int32), np.array([4], np.int32))
    scores.values[:] = [0.6, 1.0000002, 0.1, 0.7]
    found = links_above(scores, 0.5, competitive=True)
    assert found[0] == [(0, 0), (0, 1)]
    assert found.confidences(0)[1] == 1
