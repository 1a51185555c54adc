"""A stored model knows its languages, its tokenization and how it chooses links."""

import json
import shlex
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.api.run import read_sample
from syntalign.cli.main import app

FIXTURE = Path(__file__).parents[1] / "fixtures" / "profile-1"
SPANISH = [
    "El perro duerme en la casa de mi abuela.",
    "Los niños no quieren comer pan con queso.",
    "¿Por qué has vuelto tan tarde del trabajo?",
]


def invoke(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command))
    assert result.exit_code == status, result.output
    return result


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_tmx(name, **texts):
    variants = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in texts.items())
    write(name, [f'<tmx version="1.4"><header srclang="*all*"/><body><tu>{variants}</tu></body></tmx>'])


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    """300 pairs of raw text in en and de, and 20 others in new.en and new.de."""
    monkeypatch.chdir(tmp_path)
    sample = read_sample()
    for code, text in (("en", sample.source), ("de", sample.target)):
        lines = [" ".join(text.sentence(n)).replace(" .", ".") for n in range(320)]
        write(code, lines[:300])
        write(f"new.{code}", lines[300:])


@pytest.mark.parametrize(
    "options",
    [
        "--threshold 0.8",
        "--direction reverse",
        "--symmetrize union",
        "--search matching --threshold 0.9",
        "--model ibm1 --symmetrize intersect",
        "--tokenize",
    ],
)
def test_a_loaded_model_gives_the_links_that_its_training_gave(options):
    trained = invoke(f"align en de --save m {options}").stdout
    assert trained != invoke("align en de").stdout
    assert invoke("align en de --load m").stdout == trained
    syntalign.write_links(syntalign.load("m").align("en", "de"), "links")
    assert Path("links").read_text() == trained


def test_the_user_overrides_what_the_model_keeps():
    invoke("align en de --save m --tokenize --threshold 0.8")
    assert invoke("align en de --load m --threshold 0.45").stdout == invoke("align en de --tokenize").stdout
    tokens = [
        json.loads(line)["source"]
        for line in invoke("align en de --load m --no-tokenize --format jsonl").stdout.splitlines()
    ]
    assert tokens == [line.split() for line in Path("en").read_text(encoding="utf-8").splitlines()]


def test_token_lists_are_never_split_again():
    aligner = syntalign.train("en", "de", tokenize=True)
    assert aligner.align_pair(["the", "dog."], ["der", "Hund."]) == [(0, 0), (1, 1)]


def test_other_jobs_follow_the_model_too():
    invoke("align en de --save m --tokenize --threshold 0.9 -o links")
    invoke("tables en de --load m --kinds lex -o loaded")
    invoke("tables en de --links links --tokenize --kinds lex -o given")
    assert Path("loaded/lex.f2e").read_bytes() == Path("given/lex.f2e").read_bytes()


def test_a_threshold_picks_among_given_links_that_have_confidences():
    invoke("align en de --format jsonl -o links.jsonl")
    invoke("tables en de --threshold 0.9 --kinds lex -o trained")
    invoke("tables en de --links links.jsonl --threshold 0.9 --kinds lex -o given")
    assert Path("trained/lex.f2e").read_bytes() == Path("given/lex.f2e").read_bytes()
    invoke("align en de -o links")
    assert "no confidences" in invoke("tables en de --links links --threshold 0.9 -o out", 2).stderr


def test_text_that_names_another_language_is_refused():
    invoke("align en de --languages en-GB,de --save m")
    write_tmx("spanish.tmx", en="The dog", es="El perro")
    assert "target language is de, and this text's is es" in invoke("align en de --languages en,es --load m", 1).stderr
    assert "exchange the two" in invoke("score de en --languages de,en --load m", 1).stderr
    for command in ("align", "score", "filter", "tables -o out"):
        assert "The model is for en-GB and de" in invoke(f"{command} spanish.tmx --load m", 1).stderr


def test_the_model_picks_its_languages_from_a_file_with_more():
    invoke("align en de --languages en,de --save m")
    write_tmx("three.tmx", es="El perro", **{"de-AT": "Der Hund", "en-US": "The dog"})
    pair = json.loads(invoke("align three.tmx --load m --format jsonl").stdout)
    assert (pair["source"], pair["target"]) == (["The", "dog"], ["Der", "Hund"])


def test_another_language_that_only_the_words_show_gets_a_notice():
    invoke("align en de --save m")
    write("new.es", (SPANISH * 7)[:20])
    assert "does not fit this text: its commonest target words" in invoke("align new.en new.es --load m").stderr
    assert "does not fit" not in invoke("align new.en new.de --load m").stderr


def test_the_newer_of_two_models_in_a_folder_is_loaded():
    first = invoke("align en de --save out --direction forward").stdout
    invoke("run en de -o out --min-count 1")
    assert invoke("align en de --load out").stdout == Path("out/links.txt").read_text() != first
    invoke("align en de --save out --direction forward")
    assert invoke("align en de --load out").stdout == first


def test_saving_a_loaded_model_is_refused_unless_it_changes():
    invoke("align en de --save m")
    assert "only copy the model; add --update" in invoke("align en de --load m --save copy", 2).stderr
    assert not Path("copy").exists()
    strict = invoke("align en de --load m --threshold 0.9 --save strict").stdout
    assert invoke("align en de --load strict").stdout == strict != invoke("align en de --load m").stdout


@pytest.mark.parametrize(
    "command",
    ["align", "score", "filter -o a -o b", "tables -o out", "dictionary", "view", "run -o out --min-count 1"],
)
def test_training_on_too_few_pairs_says_so_once(command):
    notices = invoke(f"{command} new.en new.de").stderr
    assert notices.count("20 pairs is too few") == notices.count("--encoder") == 1


def test_enough_pairs_get_no_such_notice(caplog):
    syntalign.train(read_sample())
    assert "too few" not in caplog.text
    syntalign.train(read_sample(), sample=50)
    assert "50 pairs is too few" in caplog.text


def test_the_first_version_of_the_profile_opens():
    aligner = syntalign.load(FIXTURE)
    assert aligner.languages == ("en", "de")
    write("a", ["The dog sleeps."])
    write("b", ["Der Hund schläft."])
    assert list(aligner.align("a", "b")) == [[(0, 0), (1, 1), (2, 2), (3, 3)]]
    assert list(aligner.align("a", "b")) == list(aligner.align("a", "b", direction="forward"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer syntalign"),
        ({"tokenizer": "unheard-of"}, "newer syntalign"),
        ({"languages": ["en"]}, "damaged"),
        ({"languages": [1, 2]}, "damaged"),
        ({"decoding": {"threshold": 7}}, "damaged"),
        ({"common_words": [[1], [2]]}, "damaged"),
    ],
)
def test_a_profile_that_cannot_be_read_is_refused(change, message):
    with zipfile.ZipFile(FIXTURE / "model.zip") as old, zipfile.ZipFile("model.zip", "w") as new:
        header = json.loads(old.read("header.json"))
        header["profile"] |= change
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "header.json" else old.read(name))
    with pytest.raises(syntalign.InputError, match=message):
        syntalign.load(".")
