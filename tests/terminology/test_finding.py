import pytest

from syntalign.data.bitext import Text
from syntalign.terminology.finding import TermFinder
from syntalign.text.lemmas import language_of
from syntalign.text.tokenizing import tokenize


@pytest.mark.parametrize(
    ("language", "term", "sentence", "found"),
    [
        ("en", "directory", "Two Directories", ["Directories"]),
        ("en", "command line", "a command-line option on _command lines", ["command-line", "_command lines"]),
        ("en", "filename", "Bad file names", ["file names"]),
        ("en", "file name", "Bad filenames", ["filenames"]),
        ("en", "log", "A logic of logos", []),
        ("en", "logging", "The log", []),
        ("ru", "командная строка", "в командной строке", ["командной строке"]),
        ("ru", "коммит", "нет коммитов", ["коммитов"]),
        ("ru", "строка", "строгий режим", []),
        ("ja", "データベース名", "データベース名が不正です", ["データベース 名"]),
        ("ko", "파일", "파일을 열기", ["파일을"]),
        (None, "zbirka", "v zbirkah", ["zbirkah"]),
    ],
)
def test_inflected_forms_are_found(language, term, sentence, found):
    tokens = tokenize(sentence)
    assert [" ".join(tokens[start:stop]) for _, start, stop in TermFinder([term], language).find(tokens)] == found


def test_a_term_may_be_part_of_a_compound_or_stand_apart():
    finder = TermFinder(["Datenbank", "aktueller Branch", "Zweig"], None)
    tokens = tokenize("Datenbankserver des aktuellen lokalen Branches")
    assert not finder.find(tokens)
    assert [finder.may_hold(term, tokens) for term in range(3)] == [True, True, False]


def test_a_language_is_guessed_only_from_plain_evidence():
    german = "Die Datei konnte nicht geöffnet werden , weil das Verzeichnis fehlt".split()  # noqa: SIM905
    assert language_of(Text.from_tokens([german] * 3)) == "de"
    assert language_of(Text.from_tokens([["w1", "w2"]])) is None
