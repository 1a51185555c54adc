"""The default aligner on real gold links, against the figures that the manual publishes for the small sets."""

import pytest

import syntalign
from benchmarks.corpora import write_set

# A set, its scored part, how many of its pairs are aligned, and the AER and recall of docs/results.md.
PUBLISHED = [
    ("en-ro", "test", None, 27.7, 63.1),
    ("en-sv", "test", None, 14.0, 82.8),
    ("hansards-10k", "test", 1000, 7.6, 93.2),
    ("en-cs", "test", 1000, 15.8, 82.6),
    ("en-ja", "test", 1000, 48.5, 41.6),
    ("en-de", "dev", 1000, 17.8, 82.2),
    ("en-es", "dev", 1000, 11.7, 84.8),
]
# The figures are rounded, and processors round differently.
TOLERANCE = 0.15


@pytest.mark.parametrize(("name", "part", "pairs", "aer", "recall"), PUBLISHED)
def test_the_default_aligner_is_as_accurate_as_published(shared_data, tmp_path, name, part, pairs, aer, recall):
    corpus = write_set(shared_data, name, tmp_path, part, pairs)
    scores = syntalign.evaluate_links(corpus.gold, syntalign.align(corpus.source, corpus.target), gold_base=0)
    assert (scores.aer, scores.recall) == pytest.approx((aer, recall), abs=TOLERANCE)
