"""The tables of trained models, on a toy language whose true links are known."""

import pytest

import syntalign
from syntalign.data.alignments import Alignments, Gold
from syntalign.reproduction import trained
from tests.alignment.syntactic.toy import clauses


@pytest.fixture
def table(tmp_path, monkeypatch):
    bitext, truth = clauses(150)
    links = Alignments.from_lists([truth] * 120)
    for corpus in ("hansards", "japanese_corpus"):
        monkeypatch.setattr(trained, corpus, lambda *_: (bitext, Gold(links, links)))
    monkeypatch.setattr("syntalign.alignment.syntactic.training.train_default", None)  # The default aligner stays out.
    return lambda name: next(syntalign.reproduce(tmp_path, figures=name, threads=1))


@pytest.mark.parametrize("name", ["2", "3", "4"])
def test_the_syntactic_models_find_the_true_links(table, name):
    found = table(name)
    assert all(len(row) == len(found.columns) for row in found.rows)
    columns = [index for index, column in enumerate(found.columns) if column.endswith("AER")]
    errors = [row[index] for row in found.rows if not row[0].startswith("IBM") for index in columns]
    assert {error for error in errors if error is not None} == {0.0}


def test_word_order_lowers_the_perplexity(table):
    model1, tree_to_string, model5 = (row[1] for row in table("perplexities").rows)
    assert 1 <= max(tree_to_string, model5) < model1 / 2
