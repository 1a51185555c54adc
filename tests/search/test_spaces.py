import math
from itertools import combinations, permutations, product

import numpy as np
import pytest

from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.errors import UsageError
from syntalign.search import itg
from syntalign.search.phrases import phrases_from_heads
from syntalign.search.spaces import SPACES, Search, search_links
from tests.naive import spaces as naive


def run(matrices, search, forests=None):
    rows, columns = (np.array(sizes, np.int32) for sizes in zip(*(each.shape for each in matrices), strict=True))
    values = np.concatenate([each.ravel() for each in matrices]).astype(np.float32)
    forests = forests or [[-1] * len(each) for each in matrices]
    heads = np.array([head for forest in forests for head in forest], np.int32)
    phrases = phrases_from_heads(heads, offsets_from([len(forest) for forest in forests]))
    return search_links(Matrices(values, offsets_from(rows * columns), rows, columns), search, phrases)


def reachable(name, heads):
    """The permutations that the search finds in full when only their links gain."""
    orders = list(permutations(range(len(heads))))
    found = run([2 * np.eye(len(heads))[list(order)] - 1 for order in orders], Search(name), [heads] * len(orders))
    return {order for order, links in zip(orders, found.links, strict=True) if len(links) == len(heads)}


def random_cases(seed, count, longest):
    generator = np.random.default_rng(seed)
    shapes = generator.integers(1, longest + 1, (count, 2)).tolist()
    matrices = [(generator.random(shape) ** 3 - 0.05).astype(np.float32) for shape in shapes]
    return matrices, [naive.random_heads(generator, rows) for rows, _ in shapes]


def total(matrix, links):
    return sum(float(matrix[link]) for link in links)


def test_phrases_are_the_unbroken_runs_and_nest():
    for heads in random_cases(0, 200, 9)[1]:
        parents, lefts, rights, _ = phrases_from_heads(np.array(heads, np.int32), offsets_from([len(heads)]))
        for word in range(len(heads)):
            assert (lefts[word], rights[word]) == naive.phrase(heads, word)
            assert naive.subtree(parents.tolist(), word) == set(range(lefts[word], rights[word]))


@pytest.mark.parametrize(("words", "count"), list(enumerate([1, 2, 6, 22, 90, 394], 1)))
def test_itg_reaches_the_separable_permutations(words, count):
    found = reachable("itg", [-1] * words)
    assert len(found) == count
    assert all(naive.avoids_inside_out(list(enumerate(order))) for order in found)


@pytest.mark.parametrize(
    ("heads", "counts"),
    [
        ([-1, 0, 0, 0, 0], {"matching": 120, "greedy": 120, "beam": 120, "dependency": 120, "d-itg": 90, "hd-itg": 16}),
        ([-1, 0, 1, 2, 3], {"dependency": 16, "d-itg": 16, "hd-itg": 16}),
        ([1, 2, -1, 4, 2], {"dependency": 24, "d-itg": 24, "hd-itg": 24}),
    ],
)
def test_sizes_of_the_spaces(heads, counts):
    assert {name: len(reachable(name, heads)) for name in counts} == counts


def test_d_itg_is_the_intersection_of_dependency_and_itg():
    generator, separable = np.random.default_rng(1), reachable("itg", [-1] * 5)
    for heads in (naive.random_heads(generator, 5) for _ in range(20)):
        cohesive = {order for order in permutations(range(5)) if not naive.broken_phrases([*enumerate(order)], heads)}
        assert reachable("dependency", heads) == cohesive
        assert reachable("hd-itg", heads) <= reachable("d-itg", heads) == cohesive & separable


@pytest.mark.parametrize(
    ("name", "invalid", "inversion"),
    [
        ("matching", math.inf, 0),
        *product(["itg", "d-itg", "hd-itg"], [math.inf], [0, 0.1]),
        *product(["d-itg", "hd-itg"], [0.05], [0, 0.1]),
    ],
)
def test_exact_searches_match_brute_force(monkeypatch, name, invalid, inversion):
    monkeypatch.setattr(itg, "BEAM_CELLS", 1)  # The exact pass has to find what the pruned one misses.
    matrices, forests = random_cases(2, 50, 5)
    found = run(matrices, Search(name, True, invalid, inversion), forests)
    for matrix, heads, links in zip(matrices, forests, found.links, strict=True):
        heads = heads if SPACES[name].needs_tree else [-1] * len(heads)

        def score(links, matrix=matrix, heads=heads):
            cost = (
                0 if name == "matching" else naive.derivation_cost(links, heads, name == "hd-itg", invalid, inversion)
            )
            return total(matrix, links) - cost

        reached = score(links)
        rivals = (other for other in naive.matchings(*matrix.shape) if total(matrix, other) > reached)
        assert links in naive.matchings(*matrix.shape)
        assert all(score(other) <= reached + 1e-9 for other in rivals)
    assert not found.fell_back.any()


@pytest.mark.parametrize("name", ["block-itg", "block-d-itg", "block-hd-itg"])
def test_block_searches_match_brute_force(monkeypatch, name):
    monkeypatch.setattr(itg, "BEAM_CELLS", 1)
    generator = np.random.default_rng(3)
    matrices = [generator.random(shape, np.float32) - 0.25 for shape in [(3, 3), (2, 5), (5, 2), (4, 3), (1, 6)] * 4]
    forests = [naive.random_heads(generator, len(matrix)) for matrix in matrices]
    for matrix, heads, links in zip(matrices, forests, run(matrices, Search(name), forests).links, strict=True):
        heads = heads if SPACES[name].needs_tree else [-1] * len(heads)
        gaining = list(map(tuple, np.argwhere(matrix > 0).tolist()))
        subsets = (subset for size in range(len(gaining) + 1) for subset in combinations(gaining, size))
        ranked = sorted(subsets, key=lambda subset: -total(matrix, subset))
        best = next(each for each in ranked if naive.derivation_cost(each, heads, "hd" in name, longest=4) == 0)
        assert links == list(best)
        assert naive.broken_phrases(links, heads) == 0


def test_greedy_is_competitive_linking_and_the_beam_lies_between_it_and_matching():
    matrices, _ = random_cases(4, 100, 9)
    greedy, beam, matching = (run(matrices, Search(name)).links for name in ("greedy", "beam", "matching"))
    assert list(greedy) == [naive.competitive_linking(matrix) for matrix in matrices]
    low, middle, high = (np.array(list(map(total, matrices, each))) for each in (greedy, beam, matching))
    assert (low <= middle).all() and (middle <= high + 1e-9).all()
    assert (high - middle).sum() < 0.1 * (high - low).sum()


@pytest.mark.parametrize("penalty", [math.inf, 0.1])
def test_dependency_search_comes_close_to_brute_force(penalty):
    matrices, forests = random_cases(5, 60, 4)
    found, optimal = run(matrices, Search("dependency", cohesion_penalty=penalty), forests).links, 0
    for matrix, heads, links in zip(matrices, forests, found, strict=True):

        def score(links, matrix=matrix, heads=heads):
            return total(matrix, links) - sum([penalty] * naive.broken_phrases(links, heads))

        assert score(links) >= 0
        optimal += score(links) >= max(map(score, naive.matchings(*matrix.shape))) - 1e-9
    assert optimal >= 58


@pytest.mark.parametrize("name", ["itg", "d-itg", "hd-itg"])
def test_pruned_links_stay_in_the_space_and_near_the_best(name):
    matrices, forests = random_cases(6, 40, 12)
    pruned, exact = (run(matrices, Search(name, exact), forests).links for exact in (False, True))
    for links, heads in zip(pruned, forests, strict=True):
        assert naive.derivation_cost(links, heads if name != "itg" else [-1] * len(heads), name == "hd-itg") == 0
    assert 0.95 < sum(map(total, matrices, pruned)) / sum(map(total, matrices, exact)) <= 1


@pytest.mark.parametrize("name", SPACES)
@pytest.mark.parametrize("shape", ["flat", "chain"])
def test_long_and_bushy_pairs_are_aligned(name, shape):
    words = 1024 if name == "d-itg" else 200
    heads = [-1 if word == 99 else 99 for word in range(words)] if shape == "flat" else list(range(-1, words - 1))
    found = run([np.eye(words) - 0.5, np.zeros((0, 0)), np.ones((1, 1))], Search(name), [heads, [-1, 0], [-1]])
    assert list(found.links) == [[(word, word) for word in range(words)], [], [(0, 0)]]
    if SPACES[name].chart:
        assert found.fell_back.tolist() == [shape == "flat" or not SPACES[name].needs_tree, False, False]


def test_a_search_that_runs_out_of_steps_says_so_and_keeps_its_pruned_links(monkeypatch):
    matrices = [np.random.default_rng(7).random((12, 12))]
    pruned = run(matrices, Search("itg", exact=False))
    monkeypatch.setattr(itg, "MOST_STEPS", 10)
    found = run(matrices, Search("itg"))
    assert found.links == pruned.links and found.fell_back.all() and not pruned.fell_back.any()


def test_bad_arguments_are_refused():
    with pytest.raises(UsageError, match="0 or more"):
        Search("d-itg", cohesion_penalty=math.nan)
    with pytest.raises(ValueError, match="needs a tree"):
        run([np.ones((2, 2))], Search("d-itg"), [[-1]])
    with pytest.raises(ValueError, match="not a number"):
        run([np.full((2, 2), np.nan)], Search("itg"))
