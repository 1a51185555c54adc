import random

import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError, UsageError
from syntalign.search.symmetrize import HEURISTICS, symmetrize
from tests.naive import links as naive


def as_given(pairs):
    """Alignments that keep the order and the repeats of their links."""
    flat = np.array([link for links in pairs for link in links], np.int32).reshape(-1, 2)
    return Alignments(flat, offsets_from([len(links) for links in pairs]))


def random_directions(start):
    generator = random.Random(start)
    forward, reverse = [], []
    for _ in range(400):
        rows, columns = (range(start, start + generator.randint(1, 8)) for _ in range(2))
        extra = [(generator.choice(rows), generator.choice(columns)) for _ in range(generator.choice([0, 0, 6]))]
        forward.append([(generator.choice(rows), j) for j in columns if generator.random() < 0.8] + extra[:4])
        reverse.append([(i, generator.choice(columns)) for i in rows if generator.random() < 0.8] + extra[2:])
    return forward, reverse


@pytest.mark.parametrize("method", HEURISTICS)
@pytest.mark.parametrize("start", [0, 2**31 - 10])
def test_agrees_with_the_naive_twin_on_unsorted_links_of_any_size(method, start):
    forward, reverse = random_directions(start)
    expected = [naive.symmetrize(*both, method) for both in zip(forward, reverse, strict=True)]
    assert list(symmetrize(as_given(forward), as_given(reverse), method)) == expected


def test_atools_and_moses_differ_on_the_smallest_case():
    forward, reverse = as_given([[(0, 0), (1, 1)]]), as_given([[(0, 1), (1, 1)]])
    assert symmetrize(forward, reverse, "grow-diag-final-and")[0] == [(0, 0), (1, 1)]
    assert symmetrize(forward, reverse, "moses-grow-diag-final-and")[0] == [(0, 0), (0, 1), (1, 1)]


@pytest.mark.parametrize("method", ["grow-diag", "moses-grow-diag"])
def test_growth_runs_against_the_sweep_along_a_whole_diagonal(method):
    diagonal = [(k, k) for k in range(50_000)]
    assert symmetrize(as_given([diagonal]), as_given([diagonal[-1:]]), method)[0] == diagonal


@pytest.mark.parametrize("method", HEURISTICS)
@pytest.mark.parametrize("pairs", [[], [[], []]])
def test_no_links_give_no_links(method, pairs):
    assert list(symmetrize(as_given(pairs), as_given(pairs), method)) == pairs


def test_refuses_unequal_counts_and_unknown_methods():
    with pytest.raises(InputError, match=r"2 pairs.* 1"):
        symmetrize(as_given([[], []]), as_given([[]]), "union")
    with pytest.raises(UsageError, match="grow-diag-final-and"):
        symmetrize(as_given([]), as_given([]), "gdfa")
