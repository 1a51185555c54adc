"""Documents as the corpus of other commands, and the written pairs read back."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from tests.document_files import docx, sample_sentences

ENGLISH, GERMAN = sample_sentences("en")[:80], sample_sentences("de")[:80]
AWKWARD = {
    '=SUM(A1) is <b>one</b> & "two" 77.': '=SUM(A1) ist <b>eins</b> & "zwei" 77.',
    "- 'Tis \\n 88.": "'- Es ist \\n 88.",
    '"Go," he said 99.': '"Geh", sagte er 99.',
}
CUES = "1\n00:00:01,000 --> 00:00:03,000\n{}\n\n2\n00:00:04,000 --> 00:00:05,000\n{}\n"


def invoke(arguments):
    return CliRunner().invoke(app, [*arguments.split(), "--threads", "1"], catch_exceptions=False)


def written(*corpus, **options):
    bitext = syntalign.read(*corpus, keep_text=True, **options)
    return list(zip(bitext.source.written, bitext.target.written, strict=True))


@pytest.fixture(autouse=True)
def documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code, sentences in (("en", [*ENGLISH, *AWKWARD]), ("de", [*GERMAN[:40], *GERMAN[46:], *AWKWARD.values()])):
        Path(code).mkdir()
        Path(f"{code}/a.docx").write_bytes(docx(sentences))


@pytest.mark.parametrize("output", ["x.tmx", "x.xlf", "x.tsv", "x.tsv.gz", "x.xlsx", "x.jsonl", "x.en x.de"])
def test_each_format_reads_back_as_the_same_pairs(output):
    pairs = syntalign.sentences("en/a.docx", "de/a.docx", output=output.split())
    assert pairs.unpaired and list(map(tuple, pairs[-3:])) == list(AWKWARD.items())
    assert [pair for pair in written(*output.split()) if all(pair)] == list(map(tuple, pairs)) == written(pairs)


@pytest.mark.parametrize("corpus", [("en/a.docx", "de/a.docx"), ("en", "de")])
def test_documents_are_raw_text_with_languages_and_origins(corpus):
    bitext = syntalign.read(*corpus)
    assert bitext.languages == ("en", "de") and bitext.source.sentence(-1) == [
        '"',
        "Go",
        ",",
        '"',
        "he",
        "said",
        "99",
        ".",
    ]
    assert bitext.origin(2) == (str(Path("en/a.docx")), 3, "paragraph 3, sentence 3")


def test_found_pairs_follow_the_languages_that_are_asked_for():
    assert written(syntalign.sentences("en", "de"), languages="de,en")[1] == (GERMAN[1], ENGLISH[1])


def test_subtitles_are_paired_by_cue():
    Path("cues.en.srt").write_text(CUES.format("Open the file\nand close the window.", "Delete the directory."))
    Path("cues.de.srt").write_text(CUES.format("Lesen Sie die Datei und das Fenster.", "Leeren Sie\ndas Verzeichnis."))
    assert written("cues.en.srt", "cues.de.srt") == [
        ("Open the file and close the window.", "Lesen Sie die Datei und das Fenster."),
        ("Delete the directory.", "Leeren Sie das Verzeichnis."),
    ]


def test_run_goes_all_the_way_and_its_results_fit_other_commands():
    assert invoke("run en/a.docx de/a.docx -o out --min-count 1").exit_code == 0
    assert invoke("align out/sentences.tmx --load out").stdout == Path("out/links.txt").read_text()
    assert '"documents":' in Path("out/report.html").read_text("utf-8")
    assert invoke("align en de --load out").stdout == Path("out/links.txt").read_text()
    assert "paragraph 2, sentence 2" in invoke("view en de --links out/links.txt --pairs 2").stdout
    assert invoke("prepare en de -o prepared").exit_code == 0
    assert syntalign.read("prepared").origin(1).id == "paragraph 2, sentence 2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("filter en/a.docx de/a.docx -o x.docx -o y.docx", "syntalign sentences"),
        ("filter en de -o x -o y", "syntalign sentences"),
        ("align en/a.docx", "a Word document"),
        ("align en/a.docx en/a.docx", "no sentence has a translation"),
        ("align short.txt long.txt", "syntalign sentences --lines"),
    ],
)
def test_refusals_name_the_remedy(arguments, message):
    Path("short.txt").write_text("One .\n"), Path("long.txt").write_text("Eins .\n\nZwei .\n")
    result = invoke(arguments)
    assert result.exit_code != 0 and message in result.stderr, result.stderr
