import random

import numpy as np

from syntalign.alignment.shared import word_classes
from syntalign.alignment.shared.corpus import corpus_sides
from syntalign.data.bitext import Bitext
from tests.alignment.classical.toy import rows
from tests.naive.classical import class_bigram_score


def language(sentences):
    return corpus_sides(Bitext.from_tokens(sentences, sentences), str)[0]


def test_no_class_mixes_words_of_different_roles():
    generator = random.Random(0)
    roles = ["article", "adjective", "noun", "verb"]
    text = language([[f"{role} {generator.randrange(30)}" for role in roles] for _ in range(1500)] + [["hapax"]])
    members = {}
    for word, word_class in zip([*text.vocabulary.words, "unknown"], text.classes, strict=True):
        members.setdefault(word_class, set()).add(word.split()[0])
    assert members.pop(word_classes.RARE) == {"hapax", "unknown"}
    assert all(len(found) == 1 for found in members.values())


def test_at_convergence_no_single_move_raises_the_likelihood(monkeypatch):
    monkeypatch.setattr(word_classes, "_SWEEPS", 30)
    monkeypatch.setattr(word_classes, "_TOKENS_A_BLOCK", 50)
    generator = random.Random(1)
    text = language([[str(generator.randrange(70)) for _ in range(6)] for _ in range(70)] + [["1", "1", "1"]])
    sentences, found = rows(text.sentences), text.classes.tolist()
    score = class_bigram_score(sentences, found)
    for word in [text.vocabulary.index["1"], *np.flatnonzero(text.classes != word_classes.RARE)[::8]]:
        for home in range(word_classes.RARE):
            assert class_bigram_score(sentences, [*found[:word], home, *found[word + 1 :]]) <= score + 1e-9
