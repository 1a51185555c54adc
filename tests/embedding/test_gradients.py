"""One small step of the whole trainer, against finite differences of the paper's equations written out pair by pair."""

import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.vectors import Vectors
from syntalign.embedding.contexts import TrainingText
from syntalign.embedding.models import MODELS
from syntalign.embedding.settings import VectorSettings
from syntalign.embedding.skipgram import Draws
from syntalign.embedding.trained import VectorModel
from syntalign.embedding.trainer import NegativeSampler
from syntalign.embedding.training import VectorTraining
from tests.embedding.test_streams import parsed
from tests.naive import embedding as naive

WORDS = [[["we", "read", "old", "words"], ["read", "words"]], [["wir", "wörter", "lesen"], ["lies", "alte", "wörter"]]]
HEADS = [[[1, -1, 3, 1], [-1, 0]], [[2, 2, -1], [-1, 2, 0]]]
RELATIONS = [[["subj", "root", "amod", "obj"], ["root", "obj"]], [["sb", "oa", "root"], ["root", "nk", "oa"]]]
LINKS = [[(0, 0), (1, 2), (2, 1), (3, 1)], [(0, 0), (1, 2)]]
SETTINGS = VectorSettings(dimensions=3, epochs=1, negatives=2, window=1, min_count=1, subsampling=1.0, rate=1e-4)
# Every batch draws these two rows equally often.
NEGATIVES = [0, 1]


def trained(name, start):
    languages = [TrainingText(parsed(*side), SETTINGS) for side in zip(WORDS, HEADS, RELATIONS, strict=True)]
    links = Alignments.from_lists(LINKS) if MODELS[name].bilingual else None
    return VectorTraining(MODELS[name], languages, links, SETTINGS).run(start, seed=0, threads=1)


def window_contexts(side, pair, position):
    return naive.window_contexts(WORDS[side][pair], [True] * len(WORDS[side][pair]), position, 1)


def tree_contexts(side, pair, position):
    found = naive.tree_contexts(WORDS[side][pair], HEADS[side][pair], RELATIONS[side][pair], position)
    return [f"{relation}{'I' * (role == 'head')}_{word}" for word, relation, role in found]


def mixed_contexts(side, pair, position):
    neighbours = [name.partition("_")[2] for name in tree_contexts(side, pair, position)]
    return [*window_contexts(side, pair, position), *neighbours, WORDS[side][pair][position]]


def predictions(bilingual):
    """(side, word, the side and place whose contexts it predicts, weight): D_m and D_bi of equation 4."""
    for pair, links in enumerate(LINKS):
        for side in (0, 1):
            for position, word in enumerate(WORDS[side][pair]):
                yield side, word, (side, pair, position), 1
            for link in links if bilingual else ():
                yield side, WORDS[side][pair][link[side]], (1 - side, pair, link[1 - side]), 4


def objective(model, kinds, words, contexts):
    total = 0
    for side, word, place, weight in predictions(model.name not in ("sgns", "depwe")):
        row = model.words[0][side].row(word)
        for space, table in np.ndindex(len(kinds), len(kinds)):
            scale = weight * (1 if space == table else 0.3)
            pairs = [(row, model.contexts[table][place[0]].row(name), scale) for name in kinds[table](*place)]
            total += naive.loss(words[space][side], contexts[table][place[0]], pairs, NEGATIVES, SETTINGS.negatives)
    for pair, links in enumerate(LINKS if model.name == "depbiwe-r" else ()):
        for phrase in naive.aligned_phrases(HEADS[0][pair], HEADS[1][pair], links):
            a, b, c, d = (
                words[0][side][model.words[0][side].row(WORDS[side][pair][position])]
                for side, position in zip((0, 0, 1, 1), phrase, strict=True)
            )
            total += 0.1 * np.sum((a + b - c - d) ** 2)
    return total


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("sgns", [window_contexts]),
        ("depwe", [tree_contexts]),
        ("mixed", [mixed_contexts]),
        ("biskip", [window_contexts]),
        ("depbiwe", [tree_contexts]),
        ("depbiwe-r", [tree_contexts]),
        ("depbow", [tree_contexts, window_contexts]),
    ],
)
def test_a_small_step_follows_the_gradient(name, kinds, monkeypatch):
    rows = np.resize(np.int32(NEGATIVES), 1000)
    monkeypatch.setattr(NegativeSampler, "draw", lambda self, sizes, random: Draws(rows, np.zeros_like(sizes), sizes))
    shape, random = trained(name, VectorModel(name, [], [])), np.random.default_rng(0)
    start = [
        [[Vectors(side.words, random.normal(0, 0.5, side.matrix.shape)) for side in pair] for pair in pairs]
        for pairs in (shape.words, shape.contexts)
    ]
    before = VectorModel(name, *start)
    after = trained(name, before)

    words, contexts = ([[side.matrix.astype(float) for side in pair] for pair in pairs] for pairs in start)
    for old_pair, new_pair in zip([*words, *contexts], [*after.words, *after.contexts], strict=True):
        for old, new in zip(old_pair, new_pair, strict=True):
            slopes = naive.slopes(lambda: objective(before, kinds, words, contexts), old, SETTINGS.dimensions)
            assert np.abs(slopes).max() > 0.3
            np.testing.assert_allclose((old - new.matrix) / SETTINGS.rate, slopes, rtol=0.01, atol=0.04)
