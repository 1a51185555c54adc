import pytest

from syntalign.corpus.reading import read
from syntalign.errors import InputError
from tests.translators_files import pairs, saved

PLURAL = 'msgid "a day"\nmsgid_plural "days"\nmsgstr[0] "den"\n'


def test_a_plural_gives_two_pairs(tmp_path):
    assert pairs(saved(tmp_path, PLURAL + 'msgstr[1] "dny"\nmsgstr[2] "dní"\n')) == [("a day", "den"), ("days", "dny")]
    assert pairs(saved(tmp_path, PLURAL)) == [("a day", "den")]


def test_fuzzy_entries_are_counted(tmp_path, caplog):
    content = '#, c-format,fuzzy\n#| msgid "c"\nmsgid "a"\nmsgstr "x"\n#note\nmsgid "b"\nmsgstr"y"'
    assert pairs(saved(tmp_path, content)) == [("b", "y")]
    assert "1 fuzzy" in caplog.text


def test_escapes_and_unicode_separators(tmp_path):
    path = saved(tmp_path, 'msgid "a\\tb\\nc\\\\n"\nmsgstr "x\u2028y"\n')
    assert pairs(path) == [("a\tb\nc\\n", "x\u2028y")]
    assert read(path).target.sentence(0) == ["x", "y"]


def test_the_header_gives_the_encoding(tmp_path):
    content = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=KOI8-R\\n"\n\nmsgid "house"\nmsgstr "дом"\n'
    assert pairs(saved(tmp_path, content.encode("koi8-r"))) == [("house", "дом")]
    with pytest.raises(InputError, match="unknown charset"):
        read(saved(tmp_path, content.replace("KOI8", "KOI9")))


@pytest.mark.parametrize("rest", ['msgid "open\n', 'msgid "a "b" c"\n', "<<<<<<< HEAD\n", 'msgid "b"\nmsgid "c"\n'])
def test_a_fault_names_its_line(tmp_path, rest):
    with pytest.raises(InputError, match="line 4: a PO"):
        read(saved(tmp_path, f'msgid "a"\nmsgstr "x"\n\n{rest}'))
