"""One source with several targets, and results that join back to the input."""

import csv
import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.api.targets import file_for
from syntalign.cli.main import app

NOUNS = [("dog", "Hund", "chien"), ("bird", "Vogel", "oiseau"), ("man", "Mann", "homme"), ("king", "König", "roi")]
VERBS = [("sleeps", "schläft", "dort"), ("sings", "singt", "chante"), ("runs", "rennt", "court")]
CODES, TARGETS, ALL = ("en", "de", "fr"), ("de", "fr"), "--languages en,de,fr"
SENTENCES = [[f"{a} {b}" for a, b in zip(noun, verb, strict=True)] for noun in NOUNS for verb in VERBS] * 2
ROWS = [{"id": f"u{k}", **dict(zip(CODES, row, strict=True))} for k, row in enumerate(SENTENCES)]
ROWS[1]["fr"] = ""
IDS = [row["id"] for row in ROWS]


def invoke(command, input=None, status=0):
    result = CliRunner().invoke(app, [*shlex.split(command), "--threads", "1"], input=input)
    assert result.exit_code == status, (result.stderr, result.exception)
    return result


def records(text):
    return list(map(json.loads, text.splitlines()))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and ".checkpoint" not in path.parts}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("id,en,de,fr\n" + "".join(",".join(row.values()) + "\n" for row in ROWS), "utf-8")
    units = (
        f'<tu tuid="{row["id"]}">'
        + "".join(f'<tuv xml:lang="{code}"><seg>{row[code]}</seg></tuv>' for code in CODES if row[code])
        + "</tu>"
        for row in ROWS
    )
    Path("t.tmx").write_text(f'<tmx><header srclang="en"/><body>{"".join(units)}</body></tmx>', "utf-8")
    for code in CODES:
        Path(f"t.{code}").write_text("".join(row[code] + "\n" for row in ROWS), "utf-8")


@pytest.mark.parametrize(("name", "lacking"), [("t.csv", []), ("t.tmx", ["u1"])])
def test_json_lines_name_their_languages_and_keep_their_ids(name, lacking):
    invoke(f"align {name} {ALL} -o all.jsonl")
    rows = records(Path("all.jsonl").read_text("utf-8"))
    assert rows == [
        {"source_language": "en", "target_language": code} | row
        for code in TARGETS
        for row in records(invoke(f"align {name} --languages en,{code} --format jsonl").stdout)
    ]
    assert [row["id"] for row in rows] == IDS + [key for key in IDS if key not in lacking]
    piped = records(invoke(f"align - {ALL}", Path(name).read_bytes()).stdout)
    assert piped == [row | {"file": "standard input"} for row in rows]


@pytest.mark.parametrize("corpus_", ["t.csv", "t.csv --columns 2,3,4", "t.de t.en t.fr", "prepared"])
def test_a_file_and_a_model_for_each_target(corpus_):
    invoke(f"prepare t.csv {ALL} -o prepared")
    invoke(f"align {corpus_} {ALL} -o links.txt --save m")
    invoke(f"align {corpus_} {ALL} -o again.txt --load m")
    for code in TARGETS:
        alone = invoke(f"align t.csv --languages en,{code}").stdout
        assert Path(f"links.{code}.txt").read_text() == Path(f"again.{code}.txt").read_text() == alone
        assert invoke(f"align t.csv --languages en,{code} --load m").stdout == alone
        assert syntalign.load(f"m/{code}").languages == ("en", code)
    assert invoke(f"validate {corpus_} links.txt {ALL}").stdout.count("fit the text") == 2
    assert "a model for each of de, fr" in invoke("align t.csv --load m", status=2).stderr


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("run t.csv -o o", "o/{}/dictionary.tsv"),
        ("tables t.csv -o o", "o/{}/lex.f2e"),
        ("embed t.csv -o o --epochs 1 --save m", "o/{}/target.vec"),
        ("dictionary t.tmx -o d.csv", "d.{}.csv"),
        ("score t.csv -o s.txt", "s.{}.txt"),
        ("filter t.tmx -o kept.tmx --rejected bad.tmx", "kept.{}.tmx"),
        ("project t.tmx -o p.jsonl", "p.{}.jsonl"),
        ("view t.csv -o v.txt", "v.{}.txt"),
    ],
)
def test_every_command_gives_what_each_target_alone_would(command, written):
    invoke(f"{command} {ALL}")
    together = {code: Path(written.format(code)).read_bytes() for code in TARGETS}
    for code in TARGETS:
        invoke(f"{command} --languages en,{code}")
        assert together[code] == Path(written.replace("/{}", "").replace(".{}", "")).read_bytes()


def test_printed_results_follow_each_other():
    assert [row["target_language"] for row in records(invoke(f"evaluate word-order t.csv {ALL} --json").stdout)] == [
        "de",
        "fr",
    ]
    assert {"Hund", "chien"} <= set(invoke(f"view t.csv {ALL} --pairs 1").stdout.split())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"align t.en t.de {ALL} -o l.txt", "SOURCE and TARGET are two languages"),
        (f"align bars.txt {ALL} -o l.txt", "names no target language"),
        (f"align two.csv {ALL} -o l.txt", "column"),
        (f"align t.csv {ALL} --format pharaoh", "needs a name"),
        (f"filter t.csv {ALL}", "needs a name"),
        (f"dictionary t.csv {ALL} --links t.en -o d.tsv", "--links is for one target"),
        (f"align t.csv {ALL} --columns 2,3", "a column for each"),
        ("align t.csv --languages en,de,German", "each once"),
        ("align t.csv --languages en,de,it -o l.txt", "it"),
        (f"align l.fr.csv {ALL} -o l.csv", "also an input"),
        (f"run t.csv {ALL} -o taken", "no record"),
    ],
)
def test_refused_with_nothing_written(command, message):
    Path("bars.txt").write_text("the dog ||| der Hund\n")
    Path("two.csv").write_text("source,target\nthe dog,der Hund\n")
    Path("l.fr.csv").write_bytes(Path("t.csv").read_bytes())
    Path("taken/fr").mkdir(parents=True)
    Path("taken/fr/links.txt").write_text("mine")
    before, result = files(), CliRunner().invoke(app, shlex.split(command))
    assert (result.exit_code > 0, message in result.stderr, result.stdout) == (True, True, ""), result.stderr
    assert files() == before


@pytest.mark.parametrize("kind", ["dicts", "iterator", "pandas", "arrow stream", "parquet"])
def test_python_gives_a_dict_by_language(kind):
    def table():
        if kind in ("dicts", "iterator"):
            return ROWS if kind == "dicts" else iter(ROWS)
        if kind == "pandas":
            return pytest.importorskip("pandas").DataFrame(ROWS)
        arrow = pytest.importorskip("pyarrow").Table.from_pylist(ROWS)
        pytest.importorskip("pyarrow.parquet").write_table(arrow, "t.parquet")
        return "t.parquet" if kind == "parquet" else arrow.to_reader()

    options = {"languages": "en,de,fr", "threads": 1}
    links = syntalign.align(table(), load=syntalign.train(table(), **options), **options)
    assert {code: own.ids for code, own in links.items()} == {"de": IDS, "fr": IDS}
    assert links["de"][1] and not links["fr"][1]
    assert syntalign.dictionary(table(), links=links, **options)["fr"].translations("dog")[0].target == "chien"


def test_the_language_goes_before_the_suffixes():
    names = [file_for(name, "pt_BR").as_posix() for name in ("a/links.txt.gz", "links", "v1.2.tsv")]
    assert names == ["a/links.pt-BR.txt.gz", "links.pt-BR", "v1.2.pt-BR.tsv"]


def test_scores_with_ids():
    plain = invoke("score t.csv --languages en,fr")
    assert "the first is pair 2 (t.csv, id 'u1')" in plain.stderr
    expected = [["t.csv", key, score] for key, score in zip(IDS, plain.stdout.split(), strict=True)]
    for form, delimiter in (("tsv", "\t"), ("csv", ",")):
        lines = invoke(f"score t.csv --languages en,fr --format {form}").stdout.splitlines()
        assert list(csv.reader(lines, delimiter=delimiter)) == [["file", "id", "score"], *expected]
    invoke(f"score t.csv {ALL} -o s.jsonl")
    rows = [row for row in records(Path("s.jsonl").read_text()) if row["target_language"] == "fr"]
    assert [[row["file"], row["id"], f"{row['score']:.6f}"] for row in rows] == expected


def test_examples_faults_and_notices_name_their_pair():
    terms = list(csv.DictReader(invoke("dictionary t.tmx --languages en,fr").stdout.splitlines(), delimiter="\t"))
    assert {term["example_file"] for term in terms} == {"t.tmx"}
    assert all(ROWS[IDS.index(term["example_id"])]["fr"] == term["target_example"] for term in terms)
    assert "the first is pair 2 (t.csv, id 'u1')" in invoke("align t.csv --languages en,fr").stderr
    Path("links").write_text("0-0\n0-7\n" + "0-0\n" * (len(ROWS) - 3))
    assert "in pair 2 (t.tmx, id 'u2')" in invoke("validate t.tmx links --languages en,fr", status=1).stdout


def test_projected_json_has_file_and_id():
    invoke("project t.tmx --languages en,fr -o p.jsonl")
    assert records(Path("p.jsonl").read_text())[1] == {"file": "t.tmx", "id": "u2", "text": "chien court"}
    Path("s.jsonl").write_text('{"text": "dog", "id": "own"}\n\n{"text": "man"}\n')
    Path("s.de").write_text("Hund\nMann\n")
    rows = records(invoke("project s.jsonl s.de").stdout)
    assert [(row["file"], row["id"]) for row in rows] == [("s.jsonl", "own"), ("s.jsonl", 3)]
