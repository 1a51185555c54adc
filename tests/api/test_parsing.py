import random
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from syntalign.api.parse import parse
from syntalign.cli.main import app
from syntalign.corpus.reading import read, read_text
from syntalign.errors import InputError, SyntalignError
from syntalign.text import parsing
from tests.naive.reading import has_cycle, sentences


@pytest.fixture(scope="module")
def spacy():
    return pytest.importorskip("spacy")


@pytest.fixture(scope="module")
def model(spacy, tmp_path_factory):
    """A small parser with random weights, so that its trees take odd shapes."""
    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("en")
    parser = pipeline.add_pipe("parser", name="syntax", config={"model": {"tok2vec": {"width": 32, "depth": 1}}})
    for label in ("nsubj", "obj"):
        parser.add_label(label)
    pipeline.add_pipe("sentencizer", first=True, config={"overwrite": True})
    pipeline.initialize()
    folder = tmp_path_factory.mktemp("model")
    pipeline.to_disk(folder)
    return folder


def random_sentences(count):
    chance = random.Random(0)
    return [chance.choices(["a", "can't", "New York", ".", "dog", "#"], k=chance.randrange(12)) for _ in range(count)]


def assert_one_tree_each(text):
    for number in range(len(text)):
        heads = (text.trees.heads[number] + 1).tolist()
        assert heads.count(0) == min(len(heads), 1)
        assert not has_cycle(heads)


def test_tokens_are_kept_and_each_line_reads_back_as_one_tree(model, tmp_path):
    tokens = [[], *random_sentences(50), [], []]
    parsed = parse(tokens, parser=model, output=tmp_path / "trees.conllu.gz")
    again = read_text(tmp_path / "trees.conllu.gz")
    assert sentences(parsed) == sentences(again) == tokens
    assert again.trees.heads.values.tolist() == parsed.trees.heads.values.tolist()
    assert_one_tree_each(again)


def test_very_long_sentence_is_one_tree(model):
    parsed = parse([["a"], ["dog", "."] * 1700], parser=model)
    assert parsed.tokens.lengths.tolist() == [1, 3400]
    assert_one_tree_each(parsed)


def test_only_empty_sentences(model):
    assert len(parse([[], []], parser=model).trees.heads) == 2


def test_processes_give_the_same_bytes_from_a_script_without_a_main_guard(model, tmp_path, monkeypatch):
    tokens = random_sentences(400)
    monkeypatch.setattr(parsing, "_BATCH_TOKENS", 100)
    parse(tokens, parser=model, output=tmp_path / "one", threads=1)
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "from syntalign.api.parse import parse\n"
        "from syntalign.text import parsing\n"
        "parsing._BATCH_TOKENS = 100\n"
        f"parse({tokens!r}, parser={str(model)!r}, output='-', threads=2)\n"
        "assert 'spacy' not in sys.modules, 'no other process was used'\n"
    )
    output = subprocess.run([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, check=True).stdout
    assert output == (tmp_path / "one").read_bytes()


def test_read_parses_the_sides_that_have_a_parser(model):
    bitext = read([["a", "dog"]], [["ein", "Hund"]], target_parser=model)
    assert bitext.source.trees is None
    assert_one_tree_each(bitext.target)


def test_command_with_a_trained_model(spacy):
    pytest.importorskip("en_core_web_sm")
    arguments = ["parse", "-", "--parser", "en_core_web_sm", "--tokenize"]
    result = CliRunner().invoke(app, arguments, input="We like it.\n\nShe left. He stayed.\n")
    first, empty, last, _ = result.stdout.split("\n\n")
    assert first.splitlines()[2] == "1\tWe\t_\tPRON\t_\t_\t2\tnsubj\t_\t_"
    assert empty == "# sent_id = 2\n# text ="
    assert last.count("\tROOT\t") == 1


def test_the_parser_sees_no_moses_escapes_and_the_tokens_keep_them(model, monkeypatch):
    seen, parse_batch = [], parsing.parse_batch
    monkeypatch.setattr(parsing, "parse_batch", lambda model, batch: seen.extend(batch) or parse_batch(model, batch))
    tokens = [["&quot;", "John", "&apos;s", "&#91;", "a", "@-@", "b", "&amp;lt;", "&#1;"]]
    assert sentences(parse(tokens, parser=model, threads=1)) == tokens
    assert seen == [['"', "John", "'s", "[", "a", "-", "b", "&lt;", "&#1;"]]


@pytest.mark.parametrize("is_file", [False, True])
def test_raw_text_is_written_with_its_own_spaces(model, tmp_path, is_file):
    line = "I don't  know, John."
    (tmp_path / "raw").write_text(f"{line}\n")
    parse(tmp_path / "raw" if is_file else [line], parser=model, output=tmp_path / "trees", tokenize=True, threads=1)
    _, text, *words = (tmp_path / "trees").read_text().strip().split("\n")
    glued = "SpaceAfter=No"
    assert text == f"# text = {line}"
    assert [word.split("\t")[9] for word in words] == ["_", glued, r"SpacesAfter=\s\s", glued, "_", glued, "_"]


def test_missing_spacy(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(SyntalignError, match=r"pip install '\.\[parse\]'"):
        parse([["a"]], parser="en_core_web_sm")


def test_unusable_models_are_refused_before_any_reading(spacy, model, tmp_path):
    with pytest.raises(InputError, match="python -m spacy download xx_absent"):
        read("absent", "absent", source_parser=model, target_parser="xx_absent")
    for name in (tmp_path, "json"):
        with pytest.raises(InputError, match="not a spaCy model"):
            parse("absent", parser=name)
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="no dependency parser"):
        parse("absent", parser=tmp_path)


@pytest.mark.parametrize("threads", [1, 2])
def test_damaged_model(model, tmp_path, threads):
    (tmp_path / "config.cfg").write_bytes((model / "config.cfg").read_bytes())
    with pytest.raises(InputError, match="spaCy cannot load this model"):
        parse([["a"] * 100] * 400, parser=tmp_path, output=tmp_path / "trees", threads=threads)
    assert not (tmp_path / "trees").exists()
