import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.alignments import Alignments
from syntalign.data.ragged import Ragged

link_lists = st.lists(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))).map(sorted), max_size=6)


@given(link_lists, st.slices(6))
def test_alignments_behave_like_lists(pairs, part):
    alignments = Alignments.from_lists(pairs)
    assert list(alignments) == pairs
    assert list(alignments[part]) == pairs[part]
    assert list(Alignments.concatenate([alignments, alignments])) == pairs * 2
    assert list(alignments.inverted()) == [sorted((j, i) for i, j in links) for links in pairs]


def test_confidences_follow_their_links():
    plain = Alignments.from_lists([[], [(0, 1), (1, 0)]])
    scored = Alignments(plain.links, plain.offsets, np.array([0.25, 0.75], np.float32))
    assert plain.confidences(1) is None
    assert scored.inverted().confidences(-1) == [0.75, 0.25]


@pytest.mark.parametrize("offsets", [[0, 4], [1, 3], [0, 2, 1, 3], []])
def test_offsets_are_checked(offsets):
    with pytest.raises(ValueError, match="offsets"):
        Ragged(np.arange(3), np.array(offsets, np.int64))
