"""`--encoder`, as users meet it."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.alignment.encoder import encoding
from syntalign.alignment.encoder.fetching import encoder_folder
from syntalign.cli.main import app
from syntalign.errors import SyntalignError, UsageError
from tests.toy_corpus import toy_corpus, write_lines

MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
SOURCE, TARGET, TRUTH = toy_corpus()
# The tiny encoders match equal words, in any order.
BACKWARDS = [sentence[::-1] for sentence in SOURCE[:30]]
MIRRORED = [[(place, len(sentence) - 1 - place) for place in range(len(sentence))] for sentence in BACKWARDS]


@pytest.fixture
def encoded(monkeypatch):
    """The chunks that have been encoded."""
    chunks, similarities = [], encoding.Encoder.similarities

    def counting(encoder, bitext, chunk):
        chunks.append(chunk)
        return similarities(encoder, bitext, chunk)

    monkeypatch.setattr(encoding.Encoder, "similarities", counting)
    return chunks


def align(*arguments):
    result = CliRunner().invoke(app, ["align", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return [[tuple(map(int, link.split("-"))) for link in line.split()] for line in result.stdout.splitlines()]


@pytest.mark.parametrize("options", [{}, {"search": "matching"}, {"direction": "reverse"}, {"symmetrize": "intersect"}])
def test_the_encoder_alone(folder, options, encoded):
    assert list(syntalign.align(SOURCE[:30], BACKWARDS, scores="encoder", encoder=folder, **options)) == MIRRORED
    assert sum(chunk.size for chunk in encoded) == 30


def test_only_the_aligned_pairs_are_encoded(bert, tmp_path, encoded):
    syntalign.train(SOURCE, TARGET, encoder=bert).save(tmp_path / "assisted")
    syntalign.train(SOURCE, TARGET).save(tmp_path / "plain")
    assert not encoded
    files = write_lines(tmp_path / "source", SOURCE[:30]), write_lines(tmp_path / "target", BACKWARDS)
    assert align(*files, "--load", tmp_path / "assisted") == MIRRORED
    assert align(*files, "--load", tmp_path / "plain", "--encoder", bert) == MIRRORED
    assert sum(chunk.size for chunk in encoded) == 60


def test_links_depend_on_neither_threads_nor_other_pairs(bert, monkeypatch):
    monkeypatch.setattr(encoding, "_WORDS_IN_A_CHUNK", 300)
    aligner = syntalign.train(SOURCE, TARGET, encoder=bert)
    mixed = [first[:2] + second[2:] for first, second in zip(SOURCE, TARGET, strict=True)]
    one, three = (aligner.align(SOURCE, mixed, threads=threads) for threads in (1, 3))
    assert one == three
    np.testing.assert_array_equal(one.scores, three.scores)
    assert [aligner.align_pair(*pair) for pair in zip(SOURCE[:40], mixed, strict=False)] == list(one[:40])


def test_a_moved_encoder_can_be_named_again(bert, tmp_path):
    syntalign.train(SOURCE, TARGET, encoder=shutil.copytree(bert, tmp_path / "old")).save(tmp_path / "model")
    (tmp_path / "old").rename(tmp_path / "new")
    assert list(syntalign.load(tmp_path / "model", encoder=tmp_path / "new").align(SOURCE[:30], BACKWARDS)) == MIRRORED
    with pytest.raises(SyntalignError, match="no such encoder folder"):
        syntalign.load(tmp_path / "model").align(SOURCE[:30], BACKWARDS)


def test_other_models_refuse_an_encoder(tmp_path):
    syntalign.train(SOURCE, TARGET, model="dice", prune="none").save(tmp_path)
    with pytest.raises(UsageError, match="dice model cannot use an encoder"):
        syntalign.load(tmp_path, encoder="some/name")


def test_without_an_encoder_its_libraries_stay_out():
    program = """
import sys, syntalign, syntalign.alignment.encoder.model
syntalign.align([["a", "b"]], [["c", "d"]])
sys.exit(str({"ctranslate2", "torch", "transformers", "huggingface_hub"} & set(sys.modules) or "") or 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_multilingual_bert():
    try:
        encoder_folder(MULTILINGUAL_BERT)
    except SyntalignError as error:
        pytest.skip(str(error))
    source, target = (
        ["Yesterday", "my", "sister", "bought", "a", "red", "car", "."],
        "Ma sœur a acheté une voiture rouge hier .",
    )
    expected = {(0, 7), (1, 0), (2, 1), (3, 3), (4, 4), (5, 6), (6, 5), (7, 8)}
    for model in ("encoder", "joint"):
        links = syntalign.align([source], [target.split()], model=model, encoder=MULTILINGUAL_BERT)
        assert set(links[0]) - {(3, 2)} == expected
