import pickle

import numpy as np
import pytest

from syntalign.data.spelling import close_spellings
from syntalign.data.vectors import Vectors
from syntalign.errors import UsageError

VECTORS = Vectors(["house", "home", "Berlin", "nothing"], np.array([[2, 0], [3, 4], [-1, 0], [0, 0]]))


def test_a_word_is_tried_as_written_and_then_in_lower_case():
    assert (VECTORS["HOUSE"].tolist(), VECTORS["Berlin"].tolist()) == ([2, 0], [-1, 0])
    assert ["Home" in VECTORS, "berlin" in VECTORS] == [True, False]


def test_nearest_leaves_out_the_word_and_clamps_the_rank():
    assert VECTORS.nearest("house", top=99) == [("home", pytest.approx(0.6)), ("nothing", 0), ("Berlin", -1)]
    assert VECTORS.nearest(np.array([5, 0]), top=1) == [("house", 1)]
    with pytest.raises(UsageError):
        VECTORS.nearest("house", top=0)


def test_an_unknown_word_gets_close_spellings():
    with pytest.raises(KeyError, match="'berlinn' is not in the vocabulary; did you mean 'Berlin'") as caught:
        VECTORS["berlinn"]
    assert pickle.loads(pickle.dumps(caught.value)).suggestions == ["Berlin"]


def test_swapped_letters_are_the_closest_spelling():
    assert close_spellings("hosue", ["hose", "whose", "those", "house", "cat"])[0] == "house"


@pytest.mark.parametrize("matrix", [[[1.0], [2.0]], [1.0], [[np.nan]]])
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(ValueError, match=r"row|finite"):
        Vectors(["a"], np.array(matrix))
