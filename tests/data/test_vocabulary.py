import re

import numpy as np
import pytest

from syntalign.data import vocabulary
from syntalign.data.vocabulary import UNKNOWN, Vocabulary


def random_words(count, seed):
    random = np.random.default_rng(seed)
    return ["".join(random.choice([*"aAiIıİ_&é\n", "\u200e"], random.integers(5))) for _ in range(count)]


@pytest.fixture(autouse=True, params=["distinct", "colliding"])
def hashed(request, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MANY_WORDS", 1)
    if request.param == "colliding":
        monkeypatch.setattr(vocabulary, "_hashes", lambda words: np.array(list(map(len, words)), np.int64))


def test_many_words_are_numbered_and_found_as_by_a_dict():
    words, others = random_words(800, 0), random_words(800, 1)
    (found, ids), (expected, expected_ids) = Vocabulary.of_words(words), Vocabulary.encode(words)
    assert (found.words, ids.tolist(), ids.dtype) == (expected.words, expected_ids.tolist(), np.int32)
    assert found.ids(others).tolist() == [expected.index.get(word, UNKNOWN) for word in others]
    assert Vocabulary(["a", "bb"]).ids(["c", "bb", "long"]).tolist() == [UNKNOWN, 1, UNKNOWN]


def test_words_that_hold_a_character():
    for words in ([], ["a"], random_words(300, 0)):
        assert Vocabulary(words).holding(re.compile("[_İ]")).tolist() == ["_" in word or "İ" in word for word in words]


@pytest.mark.parametrize("literal", [False, True])
def test_forms_found_together_are_those_found_one_by_one(literal):
    known = sorted(set(map(vocabulary.fold, random_words(500, 0))))
    words = Vocabulary(sorted(set(random_words(2000, 1))), literal)
    forms, ids = words.ids_among(Vocabulary(known))
    assert forms == words.forms_among(set(known))
    assert (forms == list(map(vocabulary.fold, words.words))) == literal
    assert ids.tolist() == [known.index(form) if form in known else UNKNOWN for form in forms]
