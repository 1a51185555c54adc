"""`check`, and `filter` on the same findings. The text is model-written."""

import csv
import json
import random
from itertools import product
from pathlib import Path

import pytest

import syntalign
from syntalign.errors import UsageError

NOUNS = {"file": "Datei", "table": "Tabelle", "line": "Zeile", "folder": "Mappe", "card": "Karte", "list": "Liste"}
STATES = {"empty": "leer", "new": "neu", "old": "alt", "full": "voll", "open": "offen", "hidden": "versteckt"}
VERBS = {"Delete": "Lösche", "Copy": "Kopiere", "Check": "Prüfe", "Save": "Speichere", "Print": "Drucke"}
SOUND = [
    *((f"The {a} is {b}.", f"Die {NOUNS[a]} ist {STATES[b]}.") for a, b in product(NOUNS, STATES)),
    *((f"{b} the {a} now.", f"{VERBS[b]} die {NOUNS[a]} jetzt.") for a, b in product(NOUNS, VERBS)),
    *((f"{b} the {a} %d times.", f"{VERBS[b]} die {NOUNS[a]} %d Mal.") for a, b in product(NOUNS, VERBS)),
]
WRONG_NUMBER = "=Copy the file 10 times.\x1b", "=Kopiere die Datei 90 Mal.\x1b"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    syntalign.train(*zip(*SOUND, strict=True), tokenize=True, languages="en,de", threads=1).save(folder)
    return folder


def table(rows):
    return "en\tde\n" + "".join(f"{source}\t{target}\n" for source, target in rows)


def found(rows, model, kinds, **options):
    frame = dict(zip(("en", "de"), map(list, zip(*rows, strict=True)), strict=True))
    findings = syntalign.check(frame, load=model, kinds=kinds, threads=1, **options)
    return [(each.kind, each.pair, each.source_words, each.target_words) for each in findings]


def test_every_format_has_the_finding_and_keeps_text_as_text(run, model):
    command = f"check a.tsv --load {model} --kinds number"
    result = run(command, **{"a.tsv": table([SOUND[0], WRONG_NUMBER])})
    assert "a.tsv:3: number: " in result.stdout and "=Kopiere die Datei ⟦90⟧ Mal.\\x1b\n" in result.stdout
    assert (result.exit_code, "1 of 2 pairs have findings" in result.stderr) == (0, True)
    for suffix in ("jsonl", "csv", "tsv", "html"):
        run(f"{command} -o out.{suffix}")
    record = json.loads(Path("out.jsonl").read_text())
    assert [record[key] for key in ("file", "id", "source", "target")] == ["a.tsv", 3, *WRONG_NUMBER]
    assert (record["source_words"], record["target_spans"]) == (["10"], [[19, 21]])
    for name, separator in (("out.csv", ","), ("out.tsv", "\t")):
        (row,) = csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(), delimiter=separator)
        assert (row["source"], row["target_words"], row["reason"]) == (f"'{WRONG_NUMBER[0]}", "90", record["reason"])
    assert Path("out.html").read_text().lower().startswith("<!doctype html")
    openpyxl = pytest.importorskip("openpyxl")
    run(f"{command} -o out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["E2"]
    assert (cell.value[:5], cell.data_type) == ("=Copy", "s")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        *[("all", 3), ("tag,duplicate", 3), ("all,-duplicate", 0), ("missing-term", 2), ("TAG,Missing_Term", 2)],
        *[("number --kinds tag", 2), ("x", 2), ("all --kinds tag,-tag", 2)],
    ],
)
def test_chosen_kinds_fail_a_job(run, model, options, status):
    result = run(f"check a.tsv --load {model} -o out.tsv --fail-on {options}", **{"a.tsv": table(SOUND[:1] * 2)})
    assert (result.exit_code, Path("out.tsv").exists()) == (status, status != 2)


@pytest.mark.parametrize("rows_at_once", [1, 1000])
def test_the_rarer_target_conflicts_and_punctuation_makes_none(model, monkeypatch, rows_at_once):
    monkeypatch.setattr("syntalign.quality.repeats._ROWS_AT_ONCE", rows_at_once)
    rows = [("Save", "Sichern"), ("Save", "Speichern"), ("Save", "_Speichern…"), ("Save", "Speichern")]
    rows += [("<b>Save</b>", "<b>Speichern</b>"), ("Save", "")]
    assert found(rows, model, "conflict,duplicate", threshold=0) == [("conflict", 0, [], []), ("duplicate", 3, [], [])]


def test_contexts_and_plurals_are_no_repeats_and_every_form_is_judged(tmp_path, model):
    rule = "nplurals=3; plural=n==1 ? 0 : n%10==2 ? 1 : 2;"
    plural = 'msgid "{0}"\nmsgid_plural "{0}"\nmsgstr[0] "{1}"\nmsgstr[1] "{2}"\nmsgstr[2] "{1}"\n\n'
    (path := tmp_path / "a.po").write_text(
        f'msgid ""\nmsgstr "Language: de\\nPlural-Forms: {rule}\\n"\n\n'
        'msgctxt "verb"\nmsgid "Open"\nmsgstr "Öffnen"\n\nmsgctxt "state"\nmsgid "Open"\nmsgstr "Offen"\n\n'
        'msgid "Open"\nmsgstr "Offen"\n\n'
        + plural.format("Copy the file %d times.", "Kopiere die Datei %d Mal.", "Kopiere die Datei %s Mal.")
    )
    (finding,) = syntalign.check(path, load=model, kinds="conflict,duplicate,placeholder")
    assert (finding.kind, finding.pair, finding.line, finding.target_words) == ("placeholder", 4, 15, ["%s"])
    assert finding.reason.startswith("in msgstr[1], ")


def test_a_lost_placeholder_is_found_whatever_else_is_wrong(model):
    rows = [("Copy the hidden file %d times now.", "Die Liste ist leer.")]
    assert found(rows, model, "placeholder") == [("placeholder", 0, ["%d"], [])]


def test_a_glossary_binds_in_any_inflection(model):
    entries = [
        ("folder", "Ordner", "accepted", 1),
        ("directory", "Verzeichnis", "accepted", 1),
        ("folder", "Mappe", "forbidden", 1),
        ("line", "Linie", "accepted", 2),
        ("command line", "Konsole", "accepted", 3),
        ("card", "Ausweis", "", 4),
        ("list", "Reihe", "rejected", 5),
    ]
    glossary = [dict(zip(("source", "target", "status", "concept"), entry, strict=True)) for entry in entries]
    rows = [
        ("Open the <b>folders</b>.", "Öffne die <b>Mappen</b>."),
        ("in two folders", "in zwei Verzeichnissen"),
        ("the folder name", "der Ordnername"),
        ("the command line", "die Konsole"),
        ("Draw lines.", "Zeichne Striche."),
        ("the card list", "die Kartenliste"),
        ("Use --line now.", "Nutze jetzt --line."),
        ("the portfolio", "die Mappe"),
        ("a command-line tool", "ein Linienwerkzeug"),
        ("the target folder", "die Zielmappe"),
    ]
    assert found(rows, model, "forbidden-term,missing-term", glossary=glossary) == [
        ("forbidden-term", 0, ["folders"], ["Mappen"]),
        ("forbidden-term", 9, ["folder"], ["Zielmappe"]),
        ("missing-term", 8, ["command-line"], []),
        ("missing-term", 4, ["lines"], []),
    ]
    with pytest.raises(UsageError, match="glossary"):
        found(rows, model, "missing-term")


def test_a_column_that_is_titled_forbidden_may_list_terms(run, model):
    files = {
        "a.tsv": table([("the folder", "die Mappe")]),
        "g.csv": "English,German,Forbidden (DE)\nfolder,Ordner,Mappe",
    }
    result = run(f"check a.tsv --load {model} --glossary g.csv --kinds forbidden-term --format jsonl", **files)
    assert json.loads(result.stdout)["reason"].startswith('"Mappe" is forbidden')


def test_a_glossary_is_read_as_people_type_it(run, model):
    glossary = [
        "English;German;Do not use",
        "file;Datei / Dokument;",
        "window;Fenster (das);-",
        "folder / directory;Ordner, Verzeichnis;Mappe, Ablage",
        "card;Zettel;x",
        "input/output;Ein-/Ausgabe;",
        "list (verb);auflisten;",
    ]
    rows = [("the file", "das Dokument"), ("two windows", "zwei Fenster"), ("the directory", "der Ordner")]
    rows += [("the input", "die Daten"), ("the list", "die Liste"), ("the file", "")]
    rows += [("the folders", "die Ablagen"), ("the card", "der Zettel"), ("the file", "die Akte")]
    command = f"check a.tsv --load {model} --glossary g.csv --kinds forbidden-term,missing-term --format jsonl"
    result = run(command, **{"a.tsv": table(rows), "g.csv": "\n".join(glossary)})
    assert sorted((each["pair"], each["reason"]) for each in map(json.loads, result.stdout.splitlines())) == [
        (6, '"Ablage" is forbidden for "folder"; the glossary has "Ordner, Verzeichnis"'),
        (7, '"Zettel" is forbidden for "card"'),
        (8, 'the glossary has "Datei / Dokument" for "file", which the target lacks'),
    ]
    assert "5 accepted, 3 forbidden" in result.stderr


def test_terms_are_found_in_lines_that_were_not_tokenized(run, model):
    files = {
        "a.en": "Well, (two folders).\na card,\na card!\n",
        "a.de": 'Gut, zwei "Mappen".\nein Ausweis,\nein Zettel!\n',
        "g.csv": "en,de,status\nfolder,Mappe,forbidden\ncard,Ausweis,accepted\n",
    }
    options = "--no-tokenize --glossary g.csv --kinds forbidden-term,missing-term --format jsonl"
    records = map(json.loads, run(f"check a.en a.de --load {model} {options}", **files).stdout.splitlines())
    assert [(each["kind"], each["pair"], each["target_words"]) for each in records] == [
        ("forbidden-term", 0, ['"Mappen".']),
        ("missing-term", 2, []),
    ]


def test_translations_that_await_a_review_are_checked(tmp_path, model):
    states = ['state="needs-review-translation"', 'equiv-trans="no"', 'state="final"']
    sides = "<source>Copy the file 10 times.</source><target {}>Kopiere die Datei 90 Mal.</target>"
    units = "".join(f'\n<trans-unit id="u{k}">{sides.format(state)}</trans-unit>' for k, state in enumerate(states))
    (path := tmp_path / "a.xlf").write_text(
        f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{units}</body></file></xliff>'
    )
    findings = syntalign.check(path, load=model, kinds="number,duplicate")
    assert [(each.kind, each.id) for each in findings] == [("number", "u0"), ("number", "u2"), ("duplicate", "u2")]
    assert findings[-1].reason == "the same pair is at id u0, line 2"


def test_few_pairs_get_no_clean_bill(run):
    assert "may well go unnoticed" in run("check a.tsv --kinds unrelated", **{"a.tsv": table(SOUND[:20])}).stderr


@pytest.mark.parametrize("pairs_at_once", [50, 1000])
def test_another_word_for_a_term_is_inconsistent_and_another_form_is_not(monkeypatch, pairs_at_once):
    monkeypatch.setattr("syntalign.quality.consistency._PAIRS_AT_ONCE", pairs_at_once)
    rows = [*SOUND, ("Check the folder.", "Prüfe die Ablage."), ("Check the folders.", "Prüfe die Mappen.")]
    rows += [("Copy the folder.", "Kopiere die Ablage."), ("Copy the line.", "Kopiere die Textzeile.")]
    expected = [("inconsistent-term", len(SOUND) + place, ["folder"], ["Ablage"]) for place in (0, 2)]
    assert found(rows, None, "inconsistent-term", threshold=0) == expected
    assert not found(rows, None, "inconsistent-term", threshold=0, glossary={"folder": "Ablage"})


def test_filter_acts_on_the_findings_and_sums_them_up(run, model):
    rows = [SOUND[0], SOUND[0], WRONG_NUMBER, SOUND[6], SOUND[12]]
    glossary = "source,target,status\ntable,Tabelle,forbidden\nline,Linie,accepted\n"
    command = f"filter a.tsv --load {model} --glossary g.csv -o out.tsv"
    result = run(f"{command} --rejected bad.tsv --unique", **{"a.tsv": table(rows), "g.csv": glossary})
    assert Path("out.tsv").read_text() == table([SOUND[0], SOUND[12]])

    def kinds_in(name):
        return [line.split("\t")[2].partition(":")[0] for line in Path(name).read_text().splitlines()[1:]]

    assert kinds_in("bad.tsv") == ["duplicate", "number", "forbidden-term"]
    assert all(text in result.stderr for text in ("Kept 2 of 5", "1  numbers differ", "lack a term of the glossary: 1"))
    assert "Marked 3 of 5" in run(f"{command} --mark").stderr
    assert kinds_in("out.tsv") == ["", "", "number", "forbidden-term", "missing-term"]
    run(f"{command} --kinds missing-term")
    assert Path("out.tsv").read_text() == table(rows[:-1])
    assert run(f"{command} --mark --rejected bad.tsv").exit_code == 2


def test_a_slip_is_named_as_the_cause(run, model):
    rows = [[" ".join(side) for side in zip(*SOUND[k : k + 1 + k * k % 7], strict=True)] for k in range(80)]
    rows = random.Random(0).choices(rows, k=301)
    text = table((rows[k][0], rows[k + (k >= 150)][1]) for k in range(300))
    result = run(f"filter a.tsv --load {model} --threshold 1 -o kept.tsv --rejected bad.tsv", **{"a.tsv": text})
    assert "of these fail because the sides are out of step from line 15" in result.stderr
    (finding,) = syntalign.check("a.tsv", load=model, kinds="out-of-step")
    assert abs(finding.pair - 150) < 3 and "as a file of lines, `syntalign sentences --lines" in finding.reason
    keep = syntalign.filter_pairs("a.tsv", load=model, kinds="out-of-step", output="kept.tsv")
    assert keep.tolist() == [pair < finding.pair for pair in range(300)]


def test_a_pair_too_long_to_judge_is_named_once_and_by_its_own_number(model, caplog):
    found([WRONG_NUMBER, *SOUND, ("file " * 1025, "Datei " * 1025)], model, "all")
    (notice,) = (line for line in caplog.messages if "1,024 tokens" in line)
    assert f"pair {len(SOUND) + 2}" in notice
