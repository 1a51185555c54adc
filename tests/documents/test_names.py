from pathlib import Path

import pytest

from syntalign.documents.names import named_languages, pair_folders, unread_files
from syntalign.errors import InputError, UsageError


@pytest.fixture
def paired(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def pair(files, source="a", target="b", languages=None):
        for file in map(Path, files):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        pairs, left = pair_folders(source, target, languages)
        return [(name, one.as_posix(), other.as_posix()) for name, one, other in pairs], [x.as_posix() for x in left]

    return pair


@pytest.mark.parametrize(
    ("one", "other", "name", "languages"),
    [
        ("report.docx", "report.docx", "report", [None, None]),
        ("report_en.docx", "report.de-DE.docx", "report", ["en", "de-DE"]),
        ("report_en.docx", "Report (German).pdf", "report", ["en", "de"]),
        ("report.docx", "DE_report.odt", "report", [None, "de"]),
        ("ReportEN.html", "ReportDeutsch.html", "Report", ["en", "de"]),
        ("report-eng-v2.md", "report-zh_Hant_TW-v2.md", "report-v2", ["en", "zh-Hant-TW"]),
        ("en/sub/intro.md", "pt_BR/sub/intro.md", "sub/intro", ["en", "pt-BR"]),
        ("how-to-do-it.en.srt", "how-to-do-it.JP.vtt", "how-to-do-it", ["en", "ja"]),
        ("001.zh", "001.en.gz", "001", ["zh", "en"]),
        ("Candide.en-fr.src", "Candide.en-fr.tgt", "Candide.en-fr", [None, None]),
    ],
)
def test_language_marks(paired, one, other, name, languages):
    files = [f"a/{one}", f"b/{other}"]
    assert paired([*files, "a/other.docx", "b/report2.docx"]) == ([(name, *files)], ["a/other.docx", "b/report2.docx"])
    assert named_languages(*files) == languages


def test_closer_names_go_first_and_other_files_are_ignored(paired):
    files = ["a/x.docx", "a/x.pdf", "b/x_de.pdf", "b/x_de.docx", "a/~$x.docx", "a/.git/x.txt", "a/logo.png"]
    assert paired(files) == ([("x.docx", "a/x.docx", "b/x_de.docx"), ("x.pdf", "a/x.pdf", "b/x_de.pdf")], [])


def test_files_in_formats_that_are_not_read_are_named(paired):
    paired(["a/x.md", "b/x.md", "a/slides.pptx", "b/Prices.XLSX", "b/~$Prices.xlsx", "a/logo.png"])
    assert unread_files(["a", "b"]) == [Path("a/slides.pptx"), Path("b/Prices.XLSX")]


def test_two_translations_need_the_languages(paired):
    files = ["a/x_en.docx", "b/x_de.docx", "b/x_fr.docx"]
    with pytest.raises(InputError, match="--languages"):
        paired(files)
    assert paired(files, languages=("en", "fr")) == ([("x", files[0], files[2])], [files[1]])


def test_a_translation_folder_inside_the_original(paired):
    assert paired(["a/x.md", "a/de/x.md"], "a", "a/de") == ([("x", "a/x.md", "a/de/x.md")], [])


def test_no_file_of_one_folder_is_passed_over_in_silence(paired):
    files = [f"a/{name}.md" for name in ("fix-it", "fix-it.de", "x_en", "x_de", "y_source", "y_target", "z_fr")]
    pairs = [("fix-it", *files[:2]), ("x", *files[2:4]), ("y", *files[4:6])]
    assert paired(files, "a", "a", ("en", "de")) == (pairs, files[6:])
    assert paired(files, "a", "a") == (pairs[2:], sorted([*files[:4], files[6]]))


def test_one_folder_with_both_sides(paired):
    files = [f"a/Candide.{pair}.{side}" for pair in ("en-es", "en-fr") for side in ("src", "tgt", "gold")]
    assert paired(files, "a", "a") == ([("Candide.en-es", *files[:2]), ("Candide.en-fr", *files[3:5])], [])
    files = ["b/x.md", "b/x.de.md", "b/x.fr.md", "b/y_en.md", "b/y_de.md"]
    assert paired(files, "b", "b", ("en", "de")) == ([("x", *files[:2]), ("y", *files[3:])], [])
    with pytest.raises(UsageError, match="--languages"):
        paired(files, "b", "b")
