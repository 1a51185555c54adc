"""An error names flags on the command line, and arguments in Python."""

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.runtime.wording import as_arguments


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("so try --columns 2,4", 'so try `columns="2,4"`'),
        ("give --force to replace it, or --no-tokenize.", "give `force=True` to replace it, or `tokenize=False`."),
        ("--no-map leaves it out; use --model sgns", '`no_map` leaves it out; use `model="sgns"`'),
        ("so -o needs a name (-o page.html)", 'so `output` needs a name (`output="page.html"`)'),
        ("the model's 'use --force' lacks --min-count", "the model's 'use --force' lacks `min_count`"),
        ("see `cut --help`, a--b, --old.txt and syntalign align --save", None),
    ],
)
def test_flags_become_arguments_and_other_text_stays(message, shown):
    assert as_arguments(message) == (shown or message)


def test_each_caller_gets_its_own_terms(tmp_path):
    (path := tmp_path / "rows.tsv").write_text("1\tThe dog sleeps.\t2\tDer Hund schläft.\n", encoding="utf-8")
    assert "try --columns 2,4" in CliRunner().invoke(app, ["align", str(path)]).stderr
    aligner = syntalign.train([("dog", "Hund")], threads=1)
    for call in (syntalign.read, syntalign.align, syntalign.dictionary, aligner.align, aligner.update):
        with pytest.raises(syntalign.InputError, match='try `columns="2,4"`') as caught:
            call(path)
        assert (caught.value.file, caught.value.line) == (str(path), 1)
