from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from syntalign.sentence_alignment import anchors, form, lattice, table
from syntalign.sentence_alignment.beads import DocumentSentences
from syntalign.sentence_alignment.lattice import IMPOSSIBLE, SHAPES, Band, Gaps
from syntalign.sentence_alignment.settings import Settings
from syntalign.sentence_alignment.word_scores import add_word_scores, languages, placed_scores
from syntalign.sentence_alignment.words import Stems
from tests.naive import sentences as naive
from tests.toy_documents import toy_documents

SETTINGS = Settings()
NOTHING_KNOWN = table.StemCounts(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
BAND = Band.of(3, np.array([2, 2, 2, 3, 3, 6, 6, 7, 9]), np.array([5, 6, 9, 9, 10, 10, 12, 13, 13]))


def read(source, target):
    return Stems().read([DocumentSentences(source)], [DocumentSentences(target)])


def spans_of(gold):
    return np.array([(one.start, other.start, one.stop, other.stop) for one, other in gold])


@pytest.fixture(scope="module")
def learned():
    source, target, gold = toy_documents(120, lengths=(2, 6))
    source[5], target[7] = "", " ".join(target[:12])  # No tokens, and more than one product's worth.
    sides = read(source, target)
    found = table.learn_table(*sides, spans_of(gold), np.ones(len(gold)), NOTHING_KNOWN, SETTINGS._replace(stretch=2))
    return sides, languages(*sides, found), spans_of(gold)


@pytest.mark.parametrize(
    ("starts", "stops"),
    [([1, 1, 1], [4, 4, 4]), ([0, 0, 1, 2], [2, 3, 4, 4]), ([0, 0], [6, 6]), ([2] * 6, [4] * 6), ([0, 0], [1, 1])],
)
def test_posteriors_and_best_path_are_those_of_every_path_listed(starts, stops):
    band, chance = Band.of(2, np.array(starts), np.array(stops)), np.random.default_rng(len(starts))
    scores = np.full((band.size, len(SHAPES)), IMPOSSIBLE, np.float32)
    for number, shape, _ in naive.beads_of(band):
        scores[number, shape] = chance.normal()
    gaps = Gaps(chance.normal(-2, 0.5, 4), chance.normal(-1, 0.5, 4))
    paths = naive.every_path(band, scores, gaps)
    total = np.logaddexp.reduce([score for score, _ in paths])

    def name(span):
        return ("source", span[0]) if span[1] == span[3] else ("target", span[1]) if span[0] == span[2] else span

    expected = Counter()
    for score, steps in paths:
        expected.update(dict.fromkeys(map(name, steps), np.exp(score - total)))
    found = lattice.posteriors(band, scores, gaps)
    given = {span: found.beads[number, shape] for number, shape, span in naive.beads_of(band)}
    given |= {("source", i): share for i, share in enumerate(found.unpaired_sources, band.first)}
    given |= {("target", j): share for j, share in enumerate(found.unpaired_targets, starts[0])}
    assert found.log_total == pytest.approx(total, abs=1e-4)
    assert given == pytest.approx(dict(expected), abs=1e-4)

    def gain(steps):
        return sum((expected[name(span)] - 0.3) * (1 if name(span) == span else 0.5) for span in steps)

    corners, posteriors = lattice.best_path(band, found, 0.3)
    steps = [(*one, *other) for one, other in pairwise(corners.tolist())]
    assert gain(steps) == pytest.approx(max(map(gain, {steps for _, steps in paths})), abs=1e-4)
    assert posteriors == pytest.approx([expected[name(span)] for span in steps], abs=1e-4)


def test_word_scores_of_a_band_match_their_definition(learned):
    scores = np.zeros((BAND.size, len(SHAPES)), np.float32)
    add_word_scores(BAND, *learned[1], 0.5, scores)
    numbers, shapes, spans = zip(*naive.beads_of(BAND), strict=True)
    assert scores[numbers, shapes] == pytest.approx([naive.word_score(one, *learned[1]) / 2 for one in spans], abs=1e-3)


def test_placed_scores_match_their_definition(learned):
    spans = [span for _, _, span in naive.beads_of(BAND)[::3]]
    expected = [naive.placed_score(span, *learned[1], SETTINGS.tension, SETTINGS.floor) for span in spans]
    assert placed_scores(np.array(spans), *learned[1], SETTINGS) == pytest.approx(expected, abs=1e-3)


def test_form_scores_match_their_definition(learned):
    sides, _, spans = learned
    classes = [
        np.random.default_rng(k).integers(3, size=(3, len(side.endings)), dtype=np.int8) for k, side in enumerate(sides)
    ]
    marks, style = form.learn_marks(classes, spans, np.ones(len(spans)), SETTINGS), form.first_styles(*sides)[0]
    scores = form.form_scores(BAND, *sides, style, marks, None, SETTINGS)
    sources = form._runs(sides[0], np.arange(3, 12), style.ratio**0.5, marks.source_joins)[1]
    targets = form._runs(sides[1], np.arange(2, 13), style.ratio**-0.5, marks.target_joins)[1]
    expected = np.full(scores.shape, IMPOSSIBLE)
    for number, shape, span in naive.beads_of(BAND):
        own = sources[span[2] - 3, SHAPES[shape, 0] - 1] + targets[span[3] - 2, SHAPES[shape, 1] - 1]
        expected[number, shape] = own + naive.joint_form_score(span, *sides, style, marks, SETTINGS)
    assert scores == pytest.approx(expected, abs=1e-3)


def test_link_counts_match_their_definition(learned):
    sides, spans = learned[0], learned[2][8:40]
    tokens = [table._Tokens(*side.tokens_of(spans[:, k::2])) for k, side in enumerate(sides)]
    beads = list(zip(*(np.split(side.stems, side.offsets[1:-1]) for side in tokens), strict=True))
    weights, totals = np.linspace(0.5, 1, len(spans)), [side.counts for side in sides]
    known = table.StemCounts(
        tokens[0].stems[:1].astype(np.int64), tokens[1].stems[1:2].astype(np.int64), np.array([2.0])
    )
    offsets = np.cumsum([0, *(len(one) * len(other) for one, other in beads)])
    entries, pairs = table._number_pairs(*tokens, offsets, known, len(totals[0]))
    counts, _ = table._count_links(*tokens, weights, entries, totals, pairs.counts, SETTINGS)
    given = {(known.sources[0], known.targets[0]): 2.0}
    expected = naive.link_counts(beads, weights, totals, given, SETTINGS.iterations, SETTINGS.unseen)
    assert dict(zip(zip(*pairs[:2], strict=True), counts, strict=True)) == pytest.approx(dict(expected), abs=1e-3)


def test_a_pair_of_words_does_not_vouch_for_the_only_bead_that_has_it():
    source, target, gold = toy_documents(100, shapes=[(1, 1)])
    source[50] += " Zebra Zebra"
    target[50] += " Xylo Xylo"
    stems = Stems()
    sides = stems.read([DocumentSentences(source)], [DocumentSentences(target)])
    rows = table.learn_table(*sides, spans_of(gold), np.ones(100), NOTHING_KNOWN, SETTINGS).source
    pair = stems.ids["zebr"], stems.ids["xylo"]
    assert naive.strength(rows, *pair, 50) == pytest.approx(0, abs=1e-3)
    assert naive.strength(rows, *pair, 10) > 10


def test_ratios_average_one_in_unrelated_text(learned):
    sides, (source, _), _ = learned
    for stem in np.unique(source.stems)[:20]:
        explained = sum(naive.strength(source.rows, stem, w, 0) * share for w, share in enumerate(sides[1].shares))
        assert naive.rest(source.rows, stem, 0) > 0
        assert naive.rest(source.rows, stem, 0) + explained == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_chain_of_anchors_is_the_heaviest_of_all(seed):
    chance = np.random.default_rng(seed)
    rows = np.sort(chance.choice(40, 9, replace=False))
    columns, weights = (rows + chance.choice([0, 0, 1, 9, 60], 9)), chance.uniform(4, 9, 9)

    def weight(chain):
        downs, acrosses = np.diff(rows[list(chain)]), np.diff(columns[list(chain)])
        prices = np.minimum(0.4 * np.log(downs) + abs(acrosses - downs) / np.sqrt(downs), anchors._JUMP)
        return weights[list(chain)].sum() - anchors._JUMP - prices.sum() if (acrosses > 0).all() else -np.inf

    best = max((chain for size in range(1, 10) for chain in combinations(range(9), size)), key=weight)
    assert tuple(anchors._heaviest_chain(rows, columns, weights, 1.0)) == best


def test_anchors_find_their_way_past_a_long_gap():
    source = [f"word {number} and {number + 5000}" for number in range(200)]
    sides = read(source, [*source[:80], *["word and"] * 500, *source[80:]])
    same = np.arange(len(sides[0].counts), dtype=np.int32)
    found = anchors.Index(sides[1]).anchors(sides[0], same, np.array([[0, 0], [200, 700]]))
    assert found.tolist() == [[0, 0], *([i, i + 500 * (i >= 80)] for i in range(200)), [200, 700]]
