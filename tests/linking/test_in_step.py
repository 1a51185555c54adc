import logging
import random

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.api.run import read_sample
from syntalign.cli.main import app
from syntalign.data.bitext import Bitext
from syntalign.linking.in_step import Slip, find_slips
from tests.toy_corpus import toy_corpus, write_lines

COUNT = 900


@pytest.fixture(scope="module")
def sides():
    sample = read_sample()
    return [[text.sentence(pair) for pair in range(len(sample))] for text in (sample.source, sample.target)]


def slips(source, target):
    return find_slips(Bitext.from_tokens(source[:COUNT], target[:COUNT]))


@pytest.mark.parametrize(("place", "lost"), [(0, 1), (0, 4), (400, 1), (300, 3), (500, 50)])
def test_lost_lines_are_placed_exactly(sides, place, lost):
    source, target = sides
    shorter = target[:place] + target[place + lost :] + [[]] * lost
    assert slips(source, shorter) == [Slip(place, COUNT, -lost)]
    assert slips(shorter, source) == [Slip(place, COUNT, lost)]


def test_sides_may_come_back_into_step_or_slip_further(sides):
    source, target = sides
    assert slips(source, [*target[:200], *target[201:500], ["Kapitel", "2"], *target[500:]]) == [Slip(200, 500, -1)]
    assert slips(source, target[:200] + target[201:500] + target[501:]) == [Slip(200, 500, -1), Slip(500, COUNT, -2)]


def test_text_that_fits_by_chance_is_not_parallel(sides):
    source, target = (side[:COUNT] for side in sides)
    assert slips(source, target[::-1]) == [Slip(0, COUNT, None)]
    (slip,) = slips(source, target[:300] + random.Random(0).sample(target[300:], COUNT - 300))
    assert abs(slip.start - 300) < 5
    assert slip[1:] == (COUNT, None)


def test_parallel_text_of_any_shape_is_in_step(sides):
    pairs, chance = list(zip(*sides, strict=True)), random.Random(0)
    shapes = [
        pairs,
        sorted(pairs),
        sorted(pairs, key=lambda pair: len(pair[0])),
        pairs[:3] * 200,
        chance.choices(pairs[:5], k=500),
        [(source, target if chance.random() < 0.5 else []) for source, target in pairs],
        [(source, target if chance.random() < 0.6 else chance.choice(pairs)[1]) for source, target in pairs],
        [(source[:1], target[-2:-1]) for source, target in pairs],
        list(zip(*toy_corpus()[:2], strict=True)),
        *(pairs[start : start + size] for size in (1, 5, 20, 45, 80) for start in range(0, 800, 100)),
    ]
    assert [found for shape in shapes if (found := slips(*zip(*shape, strict=True)))] == []
    assert find_slips(Bitext.from_tokens([], [])) == []


@pytest.mark.parametrize("threads", [1, 2])
def test_training_and_updating_name_the_file_and_line(sides, tmp_path, caplog, monkeypatch, threads):
    monkeypatch.setattr("syntalign.linking.source._PAIRS_WORTH_A_THREAD", 0)
    source = write_lines(tmp_path / "a.en", sides[0][:300])
    target = write_lines(tmp_path / "a.de", sides[1][:150] + sides[1][151:301])
    with caplog.at_level(logging.WARNING):
        syntalign.train(source, target, threads=threads).update(source, target, threads=1)
    said = (
        f"{source}, line 151: the sides are out of step from here to the end: each translation stands 1 line too early."
    )
    assert caplog.text.count(said) == caplog.text.count("sentences --lines") == 2


def test_a_stand_in_says_so_too(sides, tmp_path, caplog):
    pairs = [[*source, "|||", *target] for source, target in zip(sides[0][:300], sides[1][:300][::-1], strict=True)]
    with caplog.at_level(logging.WARNING):
        result = CliRunner().invoke(app, ["compat", "fast_align", "-i", write_lines(tmp_path / "pairs", pairs)])
    assert "pairs: the text is not parallel" in caplog.text + result.output
