import gettext
import io
import shutil
import subprocess
from pathlib import Path

import pytest

from syntalign.corpus.po import file_encoding, read_entries
from syntalign.corpus.reading import read
from syntalign.errors import InputError
from tests.translators_files import pairs, saved

PLURAL = 'msgid "a day"\nmsgid_plural "days"\nmsgstr[0] "den"\n'


def test_a_plural_gives_two_pairs(tmp_path):
    assert pairs(saved(tmp_path, PLURAL + 'msgstr[1] "dny"\nmsgstr[2] "dní"\n')) == [("a day", "den"), ("days", "dny")]
    assert pairs(saved(tmp_path, PLURAL)) == [("a day", "den")]


@pytest.mark.parametrize(
    ("header", "count", "forms"),
    [
        ("Plural-Forms: nplurals=6; plural=n==0?0:n==1?1:n==2?2:n%100>=3&&n%100<=10?3:n%100>=11?4:5;", 6, "13"),
        ("Plural-Forms: nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;", 3, "02"),
        ("Plural-Forms: nplurals=4; plural=(n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0)", 4, "10"),
        ("Plural-Forms: nplurals=1; plural=0;", 1, "0"),
        ("Language: ar", 6, "13"),
        ("Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;", 2, "01"),
        ("Plural-Forms: nplurals=2; plural=n/0;", 2, "01"),
    ],
)
def test_the_header_says_which_forms_are_singular_and_plural(tmp_path, header, count, forms):
    entry = 'msgid "one"\nmsgid_plural "many"\n' + "".join(f'msgstr[{k}] "{k}"\n' for k in range(count))
    path = saved(tmp_path, f'msgid ""\nmsgstr "{header}\\n"\n{entry}')
    assert pairs(path) == list(zip(["one", "many"], forms, strict=False))


@pytest.mark.parametrize(
    ("one", "translation", "expected"),
    [
        ("a file", "%d 件", "%d files"),
        ("a file", "%1$d 件", "%d files"),
        ("a file", "件", "a file"),
        ("%d file", "%d 件", "%d file"),
    ],
)
def test_a_single_plural_form_goes_with_the_source_that_fits_it(tmp_path, one, translation, expected):
    entry = f'msgid "{one}"\nmsgid_plural "%d files"\nmsgstr[0] "{translation}"\n'
    assert pairs(saved(tmp_path, f'msgid ""\nmsgstr "Language: ja\\n"\n{entry}')) == [(expected, translation)]


def run(*command, given=b""):
    if not shutil.which(command[0]):
        pytest.skip("gettext is not installed")
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def check_agreement(catalogue):
    """With what a program is given for each message, once msgfmt has compiled it."""
    compiled = gettext.GNUTranslations(io.BytesIO(run("msgfmt", "-o", "-", "-", given=catalogue)))
    text = catalogue.decode(file_encoding(catalogue, "utf-8", "name"))
    entries = list(read_entries(io.StringIO(text, newline="\n"), "name"))
    assert "".join(entry.text for entry, _ in entries) == text
    expected = {key[0] if isinstance(key, tuple) else key for key in compiled._catalog} - {""}
    found = set()
    for entry, units in entries:
        if units and not units[0].skip and units[0].contents[1] and "<PRI" not in entry.text:
            context, source = units[0].id
            source = entry.fields["msgid"] if "msgid_plural" in entry.fields else source
            key = f"{context}\4{source}" if "msgctxt" in entry.fields else source
            found.add(key)
            assert units[0].contents[1] == compiled.gettext(key)
            assert units[-1].contents[1] in (compiled.ngettext(key, "", n) for n in (1, 5)) or len(units) == 1
    assert found == expected


HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (HEADER + r'msgid "size" msgstr "Gr\303" "\266\xc3\x9F" "e \x41\a\v\f\b\1012 C:\\new"', "utf-8"),
        (HEADER + 'msgid "a " "b"\nmsgstr\n\n"x" "y" #, fuzzy\nmsgid"c"msgstr"z" msgid "d" msgstr "w" # end', "utf-8"),
        (HEADER + 'msgid "a"\nmsgstr "x\\\ny"\nmsgid "b" msgid_plural "c" msgstr [ 0 ] "v" msgstr[1] "w"', "utf-8"),
        (
            HEADER + 'msgctxt "c"\nmsgid ""\nmsgstr "x"\n#, fuzzy\n#~ msgid "o"\n#~ msgstr "p"\nmsgid "b" msgstr "y"',
            "utf-8",
        ),
        (HEADER + '#, c-format fuzzy\n\n#| msgid "z"\nmsgid "a"\nmsgstr "x"\nmsgid "b"\nmsgstr "# y"\n\n', "utf-8"),
        (HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "size"\nmsgstr "Grö\\337e"\n', "latin-1"),
        ("# charset=UTF-8\n" + HEADER.replace("set=UTF-8", '"\n"set=KOI8" "-R') + 'msgid "a"\nmsgstr "дом"', "koi8-r"),
        (HEADER.replace("UTF-8", "SHIFT_JIS") + 'msgid "table"\nmsgstr "表"\n', "shift_jis"),
    ],
)
def test_a_catalogue_is_read_as_msgfmt_reads_it(tmp_path, content, encoding):
    check_agreement(content.encode(encoding))
    assert pairs(saved(tmp_path, content.encode(encoding)))


@pytest.mark.parametrize("language", ["ar", "de", "he", "ja", "ru", "sl"])
def test_the_systems_own_catalogues(language):
    path = Path("/usr/share/locale", language, "LC_MESSAGES/grep.mo")
    if not path.exists():
        pytest.skip("the catalogue is not installed")
    check_agreement(run("msgunfmt", str(path)))
    check_agreement(run("msgunfmt", "--escape", str(path)))


def test_a_first_entry_on_one_line_shows_the_format(tmp_path):
    assert pairs(saved(tmp_path, 'msgid "Hello " "world" msgstr "Hallo Welt"\n')) == [("Hello world", "Hallo Welt")]


def test_escapes_must_be_bytes_of_the_charset(tmp_path):
    with pytest.raises(InputError, match="line 3: the escaped bytes are not UTF-8"):
        read(saved(tmp_path, HEADER + 'msgid "door"\nmsgstr "T\\374r"\n'))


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
