"""`syntalign sentences`, from files to files."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree
from openpyxl import load_workbook
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from tests.document_files import docx, sample_sentences

ENGLISH, GERMAN = sample_sentences("en")[:120], sample_sentences("de")[:120]
AWKWARD = ['=SUM(A1) <b>&amp;</b> "one" 77.', "-5 | 'x\" ]]> \\n 88."]
ADDED = (
    "Vorwort der Übersetzerin: Quantenchromodynamik, Gitterfeldtheorie sowie Renormierungsgruppen bleiben ausgespart."
)


def paragraphs(sentences):
    return [" ".join(sentences[k : k + 3]) for k in range(0, len(sentences), 3)]


def invoke(arguments):
    return CliRunner().invoke(app, ["sentences", *arguments.split(), "--threads", "1"], catch_exceptions=False)


def put(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def beads_in(name):
    return [tuple(map(json.loads, line.split(":"))) for line in Path(name).read_text().splitlines()]


@pytest.fixture(autouse=True)
def documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a_en.docx").write_bytes(docx([*paragraphs(ENGLISH[:60]), *AWKWARD, *paragraphs(ENGLISH[60:])]))
    Path("a_de.docx").write_bytes(docx([ADDED, *paragraphs(GERMAN[:60]), *AWKWARD, *paragraphs(GERMAN[60:])]))


@pytest.fixture
def pairs():
    return syntalign.sentences("a_en.docx", "a_de.docx", threads=1)


def test_the_result_is_a_sequence_of_pairs(pairs):
    assert pairs.languages == ("en", "de")
    assert pairs[-1] == list(pairs)[-1] and pairs[3:5] == list(pairs)[3:5] and len(pairs.confidences) == len(pairs)
    assert tuple(pairs[-1]) == (ENGLISH[-1], GERMAN[-1])
    assert (pairs[-1].source_file, pairs[-1].source_place, pairs[-1].target_place) == (
        "a_en.docx",
        "paragraph 42",
        "paragraph 43",
    )
    assert len(list(pairs.everything())) == len(pairs) + len(pairs.unpaired)


def test_languages_are_guessed():
    Path("a_en.docx").rename("one.docx"), Path("a_de.docx").rename("two.docx")
    assert syntalign.sentences("one.docx", "two.docx").languages == ("en", "de")


def test_languages_that_contradict_the_names_are_noticed():
    assert "a_en.docx is taken for de" in invoke("a_en.docx a_de.docx --languages de,en").stderr


def test_tmx_and_xliff_hold_confidences_and_places(pairs):
    assert invoke("a_en.docx a_de.docx -o x.tmx").exit_code == invoke("a_en.docx a_de.docx -o x.xlf").exit_code == 0
    last, unit = pairs[-1], etree.parse("x.tmx").findall("body/tu")[-1]
    expected = [str(last.confidence), "a_en.docx", last.source_place, "a_de.docx", last.target_place]
    assert [prop.text for prop in unit.iter("prop")] == expected
    units = etree.parse("x.xlf").findall(".//{*}trans-unit")
    assert [context.text for context in units[-1].iter("{*}context")] == expected
    assert [(unit.findtext("{*}source"), unit.findtext("{*}target", "")) for unit in units] == list(
        map(tuple, pairs.everything())
    )


def test_text_stays_text_in_a_spreadsheet(pairs):
    invoke("a_en.docx a_de.docx -o x.xlsx")
    header, *rows = load_workbook("x.xlsx").active.rows
    assert [cell.value for cell in header[:4]] == ["id", "source (en)", "target (de)", "confidence"]
    assert [(row[1].value or "", row[2].value or "") for row in rows] == list(map(tuple, pairs.everything()))
    assert not any(cell.data_type == "f" for row in rows for cell in row)
    cells = [cell for line in invoke("a_en.docx a_de.docx").stdout.splitlines() for cell in line.split("\t")]
    assert not any(cell.startswith(tuple("=-+@")) for cell in cells)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    *[st.lists(st.sampled_from(["", " ", *side[:12]]), min_size=1, max_size=25) for side in (ENGLISH, GERMAN)],
    st.sampled_from([0, 0.9]),
)
def test_no_sentence_is_lost(source, target, threshold):
    source, target = [*source, ENGLISH[20], ""], [*target, GERMAN[20]]
    put("a.en", source), put("a.de", target)
    options = {"lines": True, "threshold": threshold, "threads": 1}
    pairs = syntalign.sentences("a.en", "a.de", output="x.beads", **options)
    syntalign.sentences("a.en", "a.de", output=["x.en", "x.de"], unpaired="rest.jsonl", **options)
    rest = [json.loads(line) for line in Path("rest.jsonl").read_text("utf-8").splitlines()]
    assert all(pair.confidence >= threshold for pair in pairs)
    for side, (name, file, lines) in enumerate([("source", "x.en", source), ("target", "x.de", target)]):
        assert [number for bead in beads_in("x.beads") for number in bead[side]] == list(range(len(lines)))
        assert " ".join(getattr(pair, name) for pair in pairs.everything()).split() == " ".join(lines).split()
        written = [*Path(file).read_text("utf-8").split(), *(word for row in rest for word in row[name].split())]
        assert sorted(written) == sorted(" ".join(lines).split())


def test_lines_keep_their_numbers():
    put("a.en", ["", *ENGLISH[:40], "", "", *ENGLISH[40:]]), put("a.de", [*GERMAN[:40], "", *GERMAN[40:]])
    last = syntalign.sentences("a.en", "a.de", lines=True, output="x.beads")[-1]
    assert (last.source_place, last.target_place) == ("line 123", "line 121")
    assert beads_in("x.beads")[0] == ([0], []) and beads_in("x.beads")[-1] == ([122], [120])


def test_folders_give_a_file_of_beads_for_each_pair():
    for name, part in (("one.en-de", slice(60)), ("sub/two", slice(60, None))):
        put(f"in/{name}.src", ENGLISH[part]), put(f"in/{name}.tgt", GERMAN[part])
    put("in/three.src", ENGLISH)
    result = invoke("in in --lines --format beads -o out")
    assert "three.src: no partner" in result.stderr
    assert beads_in("out/one.en-de.beads")[-1] == beads_in("out/sub/two.beads")[-1] == ([59], [59])
    assert invoke("in --lines --format beads -o out").exit_code == 0
    put("out/sub/two.beads", ["edited"])
    assert "--force" in invoke("in --lines --format beads -o out").stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a_en.docx a_de.docx -o x.po", 2, "not the format that .po promises"),
        ("a_en.docx a_de.docx -o x.tmx --format tsv", 2, "not the format that .tmx promises"),
        ("a_en.docx a_de.docx -o x --format lines", 2, "twice"),
        ("a_en.docx a_de.docx --unpaired x.tmx", 2, "writes a table"),
        ("a_en.docx a_de.docx --lines", 2, "is a document"),
        ("a_en.docx a_de.docx --threshold 50", 2, "between 0 and 1"),
        ("a_en.docx", 2, "give the translation"),
        ("a_en.docx .", 2, "two documents, or two folders"),
        ("a_en.docx missing.docx -o x.tmx", 1, "missing.docx: no such file"),
        ("a_en.docx empty.txt -o x.tmx", 1, "empty.txt: there is no text"),
    ],
)
def test_mistakes_are_named(arguments, status, message):
    put("empty.txt", [""])
    result = invoke(arguments)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not list(Path().glob("x*"))


def test_a_mere_copy_gets_a_message_and_no_pairs():
    Path("a_de.docx").write_bytes(Path("a_en.docx").read_bytes())
    result = invoke("a_en.docx a_de.docx -o x.tmx")
    assert "do not seem to translate each other" in result.stderr and "<tu " not in Path("x.tmx").read_text()


def test_real_documents(shared_data, caplog):
    folder = shared_data / "documents"
    german = folder / "openchain/spec-2.1.de.docx"
    pairs = syntalign.sentences(folder / "openchain/spec-2.1.en.pdf", german, threads=1)
    assert len(pairs) > 200 and len(pairs.unpaired) < 5 and ("Rationale:", "Begründung:") in map(tuple, pairs)
    assert not any("Joint Development" in pair.source for pair in pairs.everything())
    assert not syntalign.sentences(folder / "course/tokenizers.en.md", german, threads=1)
    assert "do not seem to translate each other" in caplog.text


def test_untranslated_text_stays_out_of_the_memory():
    left = sample_sentences("en")[200:203]
    for code, sentences in (("en", ENGLISH), ("de", GERMAN)):
        put(f"b.{code}", [*sentences[:60], *left, *sentences[60:]])
    pairs = syntalign.sentences("b.en", "b.de", lines=True)
    assert list(map(tuple, pairs)) == list(zip(ENGLISH, GERMAN, strict=True))
    assert [pair.source for pair in pairs.unpaired if pair.source] == left


def test_a_glossary_or_a_model_adds_confidence():
    english, german = (
        ["red cat sleeps", "old dog drinks", "big cow roams"],
        ["rote Katze schläft", "alter Hund trinkt", "große Kuh wandert"],
    )
    put("b.en", english), put("b.de", german)
    glossary = dict(zip(" ".join(english).split(), " ".join(german).split(), strict=True))
    model = syntalign.train(
        [[word] for word in glossary] * 9, [[word] for word in glossary.values()] * 9, languages="en,de"
    )
    alone = syntalign.sentences("b.en", "b.de", lines=True)
    for help in ({"glossary": glossary}, {"load": model}):
        assert syntalign.sentences("b.en", "b.de", lines=True, **help).confidences.sum() > alone.confidences.sum()
    with pytest.raises(syntalign.InputError, match="the model is for en and de"):
        syntalign.sentences("b.en", "b.de", lines=True, languages="en,fr", load=model)


def test_a_sound_that_one_side_describes_joins_no_pair(tmp_path):
    spoken = [
        ("Where are you?", "Wo bist du?"),
        ("In the kitchen.", "In der Küche."),
        ("Come here, Mary!", "Komm her, Mary!"),
    ]
    cues = [("[door slams]", ""), *spoken[:2], ("♪ La la ♪", ""), spoken[2]]
    files = [tmp_path / "a.en.srt", tmp_path / "a.de.srt"]
    for side, file in enumerate(files):
        timed = (f"{k}\n00:00:0{k},000 --> 00:00:0{k},900\n{cue[side]}\n\n" for k, cue in enumerate(cues) if cue[side])
        file.write_text("".join(timed), "utf-8")
    pairs = syntalign.sentences(*files, threads=1)
    assert [(pair.source, pair.target) for pair in pairs.everything()] == cues


@pytest.mark.parametrize("count", [1, 4])
def test_section_numbers_that_only_one_side_types_are_left_out(tmp_path, count):
    english, german = (sample_sentences(language)[:20] for language in ("en", "de"))
    typed = [f"2.{k + 1} {text}" if k < count else text for k, text in enumerate(english)]
    files = [tmp_path / "a.en.docx", tmp_path / "a.de.docx"]
    for file, paragraphs in zip(files, (typed, german), strict=True):
        file.write_bytes(docx(paragraphs))
    pairs = syntalign.sentences(*files, threads=1)
    assert " ".join(pair.source for pair in pairs) == " ".join(english if count > 1 else typed)
