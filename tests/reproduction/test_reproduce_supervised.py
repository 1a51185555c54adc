"""The tables of discriminative models, on a toy language whose true links are known."""

import pytest

import syntalign
from syntalign.data.alignments import Alignments, Gold
from syntalign.reproduction import supervised
from tests.alignment.syntactic.toy import clauses


@pytest.mark.parametrize(("name", "rows"), [("6b", 4), ("taskar", 5)])
def test_the_trained_models_find_the_true_links(name, rows, tmp_path, monkeypatch):
    bitext, truth = clauses(150)
    links = Alignments.from_lists([truth] * 120)
    for corpus in ("hansards", "all_hansards"):
        monkeypatch.setattr(supervised, corpus, lambda *_: (bitext, Gold(links, links)))
    monkeypatch.setattr("syntalign.alignment.joint.training.train", None)  # The default aligner stays out.
    monkeypatch.setattr("syntalign.alignment.discriminative.margin._STEPS", 150)
    table = next(syntalign.reproduce(tmp_path, figures=name, threads=1))
    assert [len(row) for row in table.rows] == [len(table.columns)] * rows
    assert {row[table.columns.index("AER")] for row in table.rows if not row[0].startswith("IBM")} == {0.0}
