import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.evaluation.cohesion import Cohesion, measure_cohesion
from tests.naive import spaces as naive


def measure(links, forests):
    heads = np.array([head for forest in forests for head in forest], np.int32)
    labels = np.zeros_like(heads), Vocabulary(["x"])
    trees = Trees(Ragged(heads, offsets_from([len(forest) for forest in forests])), *labels, *labels)
    return measure_cohesion(Alignments.from_lists(links), trees)


def test_a_stray_article_breaks_its_phrase():
    # [[the] jobs] are [there], and "the" is linked to the far end.
    counts = measure([[(0, 3), (1, 0), (2, 1), (3, 2)], []], [[1, 2, -1, 2], [-1]])
    assert counts == Cohesion(2, 5, violations=1, pairs_with_violations=1, extractable=3, extractable_multiword=1)


def test_counts_follow_the_definitions_for_any_trees_and_links():
    generator = np.random.default_rng(0)
    forests = [naive.random_heads(generator, words) for words in generator.integers(0, 8, 200)]
    links = [list(map(tuple, np.argwhere(generator.random((len(heads), 7)) < 0.15).tolist())) for heads in forests]
    broken, extractable = list(map(naive.broken_phrases, links, forests)), 0
    for pairs, heads in zip(links, forests, strict=True):
        for left, right in (naive.phrase(heads, word) for word in range(len(heads))):
            own = [j for i, j in pairs if left <= i < right]
            extractable += bool(own) and all(left <= i < right for i, j in pairs if min(own) <= j <= max(own))
    counts = measure(links, forests)
    assert (counts.violations, counts.pairs_with_violations) == (sum(broken), np.count_nonzero(broken))
    assert counts.extractable == extractable
