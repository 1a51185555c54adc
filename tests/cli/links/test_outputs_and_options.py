"""The commands on links lose no input to an output, and pass over no option in silence."""

from pathlib import Path

import pytest

import syntalign

FILES = {"a": "0-0 1-1\n", "b": "0-0 1?1\n", "s": "the house\n", "t": "das Haus\n"}


@pytest.mark.parametrize(
    "command",
    [
        "symmetrize a b -o a",
        "symmetrize a b -o ./b",
        "convert a -o a",
        "convert a --to giza --source s --target t -o t",
        "evaluate induction a s t --target-wordnet b --save-dictionary b",
        "evaluate induction a s t --target-wordnet b --save-dictionary t",
        "compat eflomal-makepriors -s s -t t -f a -r a -p a",
        "compat eflomal-align -s s -t t -F t",
    ],
)
def test_no_output_replaces_an_input(run, command):
    result = run(command, **FILES)
    assert result.exit_code == 1 and "is also an input" in result.stderr
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("convert a -o links.tmx", 2, ".tmx promises"),
        ("symmetrize a b -o links.csv", 2, ".csv promises"),
        ("convert a --tokenize", 0, "--tokenize has no effect"),
        ("convert a --languages en,de", 0, "--languages has no effect"),
        ("convert b --to naacl --possible-mark p", 0, "--possible-mark has no effect"),
        ("evaluate links b a --seed 4", 0, "--seed has no effect"),
        ("evaluate links b a --tree-side target", 2, "--tree-side"),
        ("evaluate links a --trees s --invert-gold", 2, "need GOLD"),
        ("evaluate classification . . s t --train-reuters .", 2, "go with an index"),
        ("reproduce . --figure 7b --seeds 1", 1, "--seeds has no effect"),
        ("reproduce . --figure 7b --parser other", 1, "--parser has no effect"),
        ("reproduce . --table 2 --force", 1, "--force has no effect"),
    ],
)
def test_what_cannot_take_effect_is_named(run, command, status, message):
    result = run(command, **FILES)
    assert result.exit_code == status and message in result.stderr


def test_the_functions_read_and_write_as_the_commands_do(run, capsys):
    assert (
        run("symmetrize a b -m intersect", **FILES, raw="The house. ||| Das Haus.\n", dots="2-2\n").stdout == FILES["a"]
    )
    assert list(syntalign.symmetrize("a", "b", output="both")) == [[(0, 0), (1, 1)]]
    assert (Path("both").read_text(), capsys.readouterr().out) == (FILES["a"], "")
    assert len(syntalign.validate("raw", None, "dots")) == 1
    assert syntalign.validate("raw", None, "dots", tokenize=True) == []
    syntalign.convert("dots", "giza", to="giza", source="raw", tokenize=True)
    assert Path("giza").read_text().endswith(". ({ 3 }) \n")
    assert syntalign.evaluate_links("b", "a", "dots") == syntalign.compare_links("b", "a", "dots")
