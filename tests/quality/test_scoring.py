"""Scores with an encoder, and as a pass over the corpus."""

import pickle
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.data.bitext import Bitext
from syntalign.quality import scoring
from syntalign.quality.judged_text import JudgedText
from syntalign.runtime.checkpoints import CheckpointStep
from tests.tiny_encoder import tiny_encoder
from tests.toy_corpus import toy_corpus

SOURCE, TARGET, TRUTH = toy_corpus()
TRANSLATIONS = sorted({(s[i], t[j]) for s, t, links in zip(SOURCE, TARGET, TRUTH, strict=True) for i, j in links})
WORDS = [word for pair in TRANSLATIONS for word in pair]
# Pairs that no model below has met. The first ten have another's target.
NEW = SOURCE[250:], TARGET[240:250] + TARGET[260:]


@pytest.fixture(scope="module")
def bilingual(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("bilingual"), WORDS, translations=TRANSLATIONS)


def scores(pairs, text=NEW, **options):
    return syntalign.score(*text, load=syntalign.train(SOURCE[:pairs], TARGET[:pairs], **options), threads=1)


def test_an_encoder_judges_what_a_few_pairs_cannot(bilingual):
    plain, assisted = scores(3), scores(3, encoder=bilingual)
    assert plain[:10].max() > plain[10:].min()
    assert assisted[:10].max() < assisted[10:].min()
    assert assisted[10:].min() > 0.5 > np.median(assisted[:10])


def test_the_encoder_of_a_discriminative_model_counts(bilingual):
    gold = {"gold": TRUTH[:20], "features": "posteriors"}
    assert scores(20, **gold).tolist() == scores(20).tolist()
    gold["features"] = "posteriors,encoder"
    assert (
        scores(20, encoder=bilingual, **gold).tolist() == scores(20, encoder=bilingual).tolist() != scores(20).tolist()
    )


@pytest.mark.parametrize(("pairs", "words"), [(200, WORDS), (3, [])], ids=["mistranslates", "spells out"])
def test_an_encoder_that_does_not_know_the_languages_changes_nothing(tmp_path, pairs, words):
    assert scores(pairs, encoder=tiny_encoder(tmp_path, words)).tolist() == scores(pairs).tolist()


def test_pairs_without_similarities_score_as_without_an_encoder(bilingual):
    text = [[], SOURCE[0][:1], ["a"] * 1025, SOURCE[1]], [TARGET[0], TARGET[0][:2], TARGET[0], []]
    assert scores(20, text, encoder=bilingual).tolist() == scores(20, text).tolist()


def test_a_lost_encoder_is_missed_before_the_text_is_read(bilingual, tmp_path):
    copy = shutil.copytree(bilingual, tmp_path / "encoder")
    syntalign.train(SOURCE[:20], TARGET[:20], encoder=copy).save(tmp_path / "model")
    syntalign.train(SOURCE[:3], TARGET[:3], encoder=bilingual)  # The last encoder stays open.
    shutil.rmtree(copy)
    (tmp_path / "text").write_bytes(b"\xff")
    with pytest.raises(syntalign.InputError, match="no such encoder folder"):
        syntalign.score(tmp_path / "text", load=tmp_path / "model")


def test_the_work_can_be_sent_to_another_process(bilingual):
    model = syntalign.train(SOURCE[:20], TARGET[:20], encoder=bilingual)._model
    bitext = Bitext.from_tokens(*NEW)
    scorer = scoring.PairScorer(model, bitext, JudgedText(bitext), threads=1, is_loaded=True)
    np.testing.assert_equal(pickle.loads(pickle.dumps(scorer))(scorer.chunks[0]), scorer(scorer.chunks[0]))


@pytest.mark.parametrize(("command", "output"), [("score", "out.txt"), ("check", "out.tsv"), ("filter", "out")])
def test_scoring_resumes(command, output, tmp_path, monkeypatch):
    (tmp_path / "text").mkdir()
    lines = [f"{' '.join(s)}\t{' '.join(t)}\n" for s, t in zip(SOURCE, TARGET, strict=True)]
    lines[3], lines[-3] = (line.replace("\t", " 17\t").replace("\n", " 93\n") for line in (lines[3], lines[-3]))
    for name, own in (("a.tsv", lines[:100]), ("b.tsv", lines[100:])):
        (tmp_path / "text" / name).write_text("".join(own))
    scored, score = [], scoring.PairScorer.__call__

    def stopping_once(scorer, chunk):
        scored.append(chunk)
        if len(scored) == 3:
            raise KeyboardInterrupt
        return score(scorer, chunk)

    def run(folder, *more):
        arguments = [command, tmp_path / "text", "--threads", "1", "-o", tmp_path / folder / output, *more]
        status = CliRunner().invoke(app, list(map(str, arguments))).exit_code
        return status, {path.name: path.read_bytes() for path in (tmp_path / folder).rglob("*.t??")}

    monkeypatch.setattr(scoring, "_CELLS_IN_A_CHUNK", 12_000)
    monkeypatch.setattr(scoring.PairScorer, "__call__", stopping_once)
    monkeypatch.setattr(CheckpointStep, "due", lambda step: step.kept)
    assert run("broken") == (130, {})
    status, resumed = run("broken", "--resume")
    assert scored[3] == scored[2] and len(set(scored)) == len(scored) - 1
    assert resumed and (status, resumed) == run("whole")
