import io
import random

import numpy as np
import pytest
from nltk.translate.phrase_based import phrase_extraction
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.data.vocabulary import Vocabulary
from syntalign.translation_tables import moses
from syntalign.translation_tables.word_table import PhraseRows
from syntalign.translation_tables.writing import FILES
from tests.naive import tables as naive
from tests.toy_corpus import toy_corpus, write_lines

EVERYTHING = list(FILES)
SPELLED = {None: "NULL", "NULL": "&#78;ULL"}


def random_corpus(seed, pairs=40, longest=8):
    chance, corpus = random.Random(seed), []
    for _ in range(pairs):
        source = chance.choices(["a", "ab", "a!", "é", "~", "NULL"], k=chance.randint(0, longest))
        target = chance.choices(["x", "xy", "Z", "語"], k=chance.randint(0, longest))
        near = [(i, j) for i in range(len(source)) for j in range(len(target)) if abs(i - j) < 3]
        corpus.append((source, target, [link for link in near if chance.random() < 0.22]))
    return corpus


def written(corpus, folder, **options):
    source, target, links = map(list, zip(*corpus, strict=True))
    paths = syntalign.tables(source, target, links=links, output=folder, **({"kinds": EVERYTHING} | options))
    return {path.name: path.read_text(encoding="utf-8").split("\n")[:-1] for path in paths}


def as_links(text):
    return tuple(tuple(map(int, link.split("-"))) for link in text.split(" "))


def extract_line(source, target, links):
    return f"{' '.join(source)} ||| {' '.join(target)} ||| {' '.join(f'{i}-{j}' for i, j in links)}"


@pytest.mark.parametrize(("seed", "longest"), [(0, 1), (1, 3), (2, 7), (3, 20)])
def test_every_table_agrees_with_its_definition(tmp_path, monkeypatch, seed, longest):
    monkeypatch.setattr("syntalign.translation_tables.phrase_table._MOST_PAIRS_IN_A_CHUNK", 5 * longest**3)
    monkeypatch.setattr("syntalign.translation_tables.phrase_table._RUNS_IN_MEMORY", 500)
    corpus = random_corpus(seed, longest=12 if longest > 7 else 8)
    files = written(corpus, tmp_path, max_length=longest, memory=1)

    for name, table in zip(("lex.f2e", "lex.e2f"), naive.lexical_tables(corpus), strict=True):
        rows = (" ".join(SPELLED.get(word, word) for word in words) + f" {p:.7f}" for words, p in table.items())
        assert sorted(files[name]) == sorted(rows)
    pairs = list(naive.extract(corpus, longest))
    assert sorted(files["extract"]) == sorted(extract_line(*pair) for pair in pairs)
    inverted = (extract_line(e, f, [link[::-1] for link in links]) for f, e, links in pairs)
    assert sorted(files["extract.inv"]) == sorted(inverted)

    expected, lines = naive.phrase_table(corpus, longest), files["phrase-table"]
    assert lines == sorted(lines, key=str.encode)
    assert len(lines) == len(expected) > 0
    for line in lines:
        assert line.endswith(" |||")
        source, target, scores, links, counts = line.removesuffix(" |||").split(" ||| ")
        true_counts, true_scores = expected.pop((tuple(source.split(" ")), tuple(target.split(" "))))
        assert tuple(map(int, counts.split(" "))) == true_counts
        assert list(map(float, scores.split(" "))) == pytest.approx(true_scores[as_links(links)], rel=1e-5, abs=0)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == sorted(files)


def test_phrases_are_those_of_nltk(tmp_path):
    """NLTK cuts long target phrases short rather than drop them, so no limit is in play here."""
    corpus = [pair for pair in random_corpus(4) if pair[2]]
    theirs = [
        (source_phrase, target_phrase)
        for source, target, links in corpus
        for *_, source_phrase, target_phrase in phrase_extraction(" ".join(source), " ".join(target), links)
    ]
    ours = [tuple(line.split(" ||| ")[:2]) for line in written(corpus, tmp_path, max_length=8)["extract"]]
    assert sorted(ours) == sorted(theirs)


def test_ids_of_several_bytes_keep_their_order(tmp_path):
    corpus = [([f"s{k}", "b"], [f"t{k * 7 % 300}"], [(0, 0)]) for k in range(300)]
    lines = written(corpus, tmp_path)["phrase-table"]
    assert lines == sorted(lines)
    assert "s299 b ||| t293 ||| 0.5 1 1 1 ||| 0-0 ||| 2 1 1 |||" in lines


def test_probabilities_are_printed_as_c_prints_them():
    values = [1, 0.5, 0.1, 0.99999951, 1e-4, 9.9999996e-5, 1e-5, 2**-10, 1.5e-10, 1e-100, 0.0012]
    scores = np.array([[*values, *10 ** np.random.default_rng(0).uniform(-30, 0, 500)]]).T.copy()
    words, ids = moses.in_sorted_order(Vocabulary(["a"]), str)
    column, stream = np.full((len(scores), 1), ids[0]), io.BytesIO()
    rows = PhraseRows(column, column, np.ones_like(column), scores, column.astype(np.int64))
    moses.PhraseWriter([words, words]).write(rows, stream)
    printed = [line.split(" ||| ")[2] for line in stream.getvalue().decode().splitlines()]
    assert printed == [f"{score:g}" for score in scores[:, 0]]


def test_moses_gets_escaped_words_and_marian_gets_them_as_written(tmp_path):
    source = ["a|b", "[x]", "&apos;s", "'s", "R&D", "New York", '<">', "|||"]
    files = written([(source, list("ABCDEFGH"), [(k, k) for k in range(8)])], tmp_path)
    escaped = "a&#124;b &#91;x&#93; &apos;s &apos;s R&amp;D New&#32;York &lt;&quot;&gt; &#124;&#124;&#124;"
    assert {line.split(" ")[1] for line in files["lex.f2e"]} == set(escaped.split())
    assert "C &apos;s 0.5000000" in files["lex.f2e"]
    assert all(line.count("|") == 15 for line in files["phrase-table"])
    assert {line.split(" ")[1] for line in files["lex.s2t"]} == set(source) - {"New York"}


def test_a_shortlist_has_the_best_words_and_no_null(tmp_path):
    corpus = [(["a"], [word], [(0, 0)]) for word in "xyyzzz"] + [(["a"], ["w"], [])] * 2
    assert written(corpus, tmp_path, kinds="shortlist", top=2) == {
        "lex.s2t": ["z a 0.3750000", "y a 0.2500000"],
        "lex.t2s": ["a x 1.0000000", "a y 1.0000000", "a z 1.0000000"],
    }


def test_the_word_null_is_not_the_empty_word(tmp_path):
    files = written([(["NULL"], ["NULL"], [(0, 0)]), (["a"], ["der", "b"], [(0, 1)])], tmp_path)
    assert files["lex.f2e"] == ["&#78;ULL &#78;ULL 1.0000000", "der NULL 1.0000000", "b a 1.0000000"]
    assert files["lex.s2t"] == ["NULL NULL 1.0000000", "b a 1.0000000"]
    assert files["phrase-table"][0] == "NULL ||| NULL ||| 1 1 1 1 ||| 0-0 ||| 1 1 1 |||"


@pytest.mark.parametrize("pair", [(["a"], ["b"], []), (["a"], [], [])])
def test_a_corpus_without_links_has_no_phrases(tmp_path, pair):
    files = written([pair], tmp_path)
    assert files["phrase-table"] == files["extract"] == files["lex.s2t"] == []


def test_the_command_goes_from_text_to_tables(tmp_path):
    source, target, links = toy_corpus()
    texts = write_lines(tmp_path / "a", source), write_lines(tmp_path / "b", target)
    result = CliRunner().invoke(app, ["tables", *texts, "-o", str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    names = sorted(path.name for path in (tmp_path / "out").glob("[!.]*"))
    assert names == ["lex.e2f", "lex.f2e", "lex.s2t", "lex.t2s", "phrase-table"]
    i, j = links[0][0]
    assert f"{target[0][j]} {source[0][i]} 1.0000000\n" in (tmp_path / "out" / "lex.f2e").read_text()


@pytest.mark.parametrize("options", [["--kinds", "lex,rules"], ["--max-length", "21"], ["--links", "x", "--load", "y"]])
def test_bad_options_are_refused_before_reading(tmp_path, options):
    result = CliRunner().invoke(app, ["tables", "missing.txt", "-o", str(tmp_path / "out"), *options])
    assert result.exit_code == 2
    assert not (tmp_path / "out").exists()
