import gzip
import io
import os
import sys
import threading

import numpy as np
import pytest

from syntalign.corpus.reading import as_bitext, read
from syntalign.errors import InputError, UsageError
from tests.naive.reading import sentences

SOURCE = [["the", "house", "."], [], ["a", "book"], []]
TARGET = [["das", "Haus", "."], ["leer"], ["ein", "Buch"], []]
SOURCE_FILE = "the house .\n\na book\n\n"
TARGET_FILE = "das Haus .\nleer\nein Buch\n\n"
TREE = "1\tja\t_\tINTJ\t_\t_\t0\troot\t_\t_\n2\tgut,\t_\tADJ\t_\t_\t1\tdep\t_\t_\n\n"


@pytest.fixture
def files(tmp_path):
    def write(*contents):
        paths = [tmp_path / name for name in ("first", "second")[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return paths

    return write


def sides(bitext):
    return sentences(bitext.source), sentences(bitext.target)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "contents",
    [
        (SOURCE_FILE, TARGET_FILE),
        ("\ufeff the  house\t. \r\n \r\na book\r\n\r\n", gzip.compress(TARGET_FILE.encode())),
        ("the house . ||| das Haus .\n||| leer\na book ||| ein Buch\n\n",),
        ("the house .\t|||\tdas Haus .\n ||| leer\t\na\tbook ||| ein Buch\n|||",),
        ("the house .\tdas Haus .\n\tleer\na book\tein Buch\n\n",),
        ("the house .\tdas Haus .\t\r\n\tleer\t\r\na book \t ein Buch\t\r\n\t\t\r\n",),
    ],
)
def test_every_layout_gives_the_same_ids_without_a_notice(files, caplog, contents, threads):
    bitext, expected = read(*files(*contents), threads=threads), read(SOURCE, TARGET)
    assert sides(bitext) == (SOURCE, TARGET)
    assert np.array_equal(bitext.source.tokens.values, expected.source.tokens.values)
    assert np.array_equal(bitext.target.tokens.values, expected.target.tokens.values)
    assert not caplog.text


def test_one_file_of_many_blocks(files):
    lines = [f"s{number} ||| t{number}\n" for number in range(40_000)]
    bitext = read(*files("".join(lines)))
    assert (len(bitext), bitext.target.sentence(39_999)) == (40_000, ["t39999"])
    with pytest.raises(InputError, match="line 40001: "):
        read(*files("".join(lines) + "stray\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b||| x y\nc||| z\n", "line 1: .*glued"),
        ("a ||| x\n\nb |||y\n", "line 3: .*glued"),
        ("a ||| x\nb ||| y ||| 0.5\n", r"line 2: .*2 \|\|\| separators"),
        ("a ||| x\nb\ty\nc ||| z\n", r"line 2: .*no \|\|\|"),
        ("My corpus\na\tx\n", "line 1: .*no tab.*title"),
        ("a\tx\nb\ty\tCC-BY\n", "line 2: .*3 tab-separated columns"),
        ("only one\nlanguage\n", "second file"),
        ("a,x\nb,y\n", "commas"),
        ('<?xml version="1.0"?>\n<tmx>\n', "XML"),
        (TREE, "CoNLL-U file holds one language"),
        ("", "empty"),
        ("\n ||| \n", "empty"),
    ],
)
def test_faults_of_one_file(files, content, message):
    with pytest.raises(InputError, match=f"first.*{message}"):
        read(*files(content))


def test_bars_are_a_token_where_they_do_not_divide(files):
    assert sides(read(*files("a ||| b\n", "||| x |||\n"))) == ([["a", "|||", "b"]], [["|||", "x", "|||"]])
    assert sides(read(*files("a|||b ||| ||||\n"))) == ([["a|||b"]], [["||||"]])
    assert read(*files("a\tx\nb ||| c\ty\n")).source.sentence(1) == ["b", "|||", "c"]


def test_an_unknown_header_counts_as_a_pair_with_a_notice(files, caplog):
    assert len(read(*files("My corpus\t\nSentence\tSatz\na\tx\n"))) == 3
    assert "line 2: this looks like a header" in caplog.text


def test_quotes_are_text_unless_a_spreadsheet_wrote_them(files):
    assert read(*files('" a "\t" x "\nb\ty\n')).source.sentence(0) == ['"', "a", '"']
    assert sides(read(*files('"say "" a """\t"x , y"\n'))) == ([["say", '"', "a", '"']], [["x", ",", "y"]])


def test_unequal_files_give_both_counts(files):
    with pytest.raises(InputError, match=r"first has 3 lines and .*second has 1 line;"):
        read(*files("a\n\nc\n", "x\n"))
    with pytest.raises(InputError, match=r"first has 0 lines and .*second has 1 sentence;"):
        read(*files("", TREE))


def test_surplus_blank_lines_at_the_end_are_dropped_with_a_notice(files, caplog):
    assert sides(read(*files("a\n", "x\n\n \n"))) == ([["a"]], [["x"]])
    assert "second: ignoring the blank lines after line 1" in caplog.text


@pytest.mark.parametrize("content", ["", "\n\n"])
def test_empty_corpus(files, content):
    with pytest.raises(InputError, match="the corpus is empty"):
        read(*files(content, content))


def test_no_token_is_special(files):
    words = ["NULL", "<eps>", "<unk>", "</s>", "#", "_", "nan", "\0", "\\n", '"']
    assert sides(read(*files(" ".join(words), "x"))) == ([words], [["x"]])


def test_no_break_space_stays_in_its_token_with_a_notice(files, caplog):
    assert read(*files("a\n10\xa0000 b\n", "x\ny\n")).source.sentence(1) == ["10\xa0000", "b"]
    assert "first, line 2: a token holds the white space U+00A0" in caplog.text


def test_very_long_sentence_is_read_whole(files):
    assert read(*files("a " * 300_000, "x")).source.tokens.lengths.tolist() == [300_000]


def test_encoding(files):
    paths = files("a\nb\n", "x\nschön\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"second, line 2: .*`encoding`"):
        read(*paths, threads=2)
    assert read(*paths, encoding="cp1252").target.sentence(1) == ["schön"]


@pytest.mark.parametrize("raw", ["The house, he said.", "यह घर है।", "我们今天去北京看朋友"])
def test_raw_text_gets_a_notice_that_names_tokenize(files, caplog, raw):
    read(*files(raw, "x"))
    assert "pass --tokenize" in caplog.text


def test_abbreviations_are_not_taken_for_raw_text(files, caplog):
    read(*files("Mr. Speaker , the hon. member is right .", "x"))
    assert not caplog.text


def test_tokenize_takes_files_and_strings_and_leaves_trees_alone(files, caplog):
    expected = [["Yes", ",", "good", "."]]
    bitext = read(*files("Yes,\xa0good.\n", TREE), tokenize=True)
    assert sides(bitext) == (expected, [["ja", "gut,"]])
    assert bitext.source.trees is None
    assert bitext.target.trees.heads.values.tolist() == [-1, 0]
    assert sides(read(*files("Yes, good.\tJa!\n"), tokenize=True)) == (expected, [["Ja", "!"]])
    assert sides(read(["Yes, good."], [["Ja!"]], tokenize=True)) == (expected, [["Ja", "!"]])
    assert not caplog.text


def test_standard_input(files, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a ||| x\n")))
    assert sides(read("-")) == ([["a"]], [["x"]])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TREE.encode()))))
    assert read(*files("a\n"), "-").target.trees is not None
    with pytest.raises(UsageError, match="only once"):
        read("-", "-")


def test_two_pipes_fed_by_one_writer(tmp_path):
    pipes = [tmp_path / "source", tmp_path / "target"]
    for pipe in pipes:
        os.mkfifo(pipe)

    def feed():
        with pipes[1].open("w") as target, pipes[0].open("w") as source:
            for _ in range(30_000):
                source.write("the house\n")
                target.write("das Haus\n")

    threading.Thread(target=feed, daemon=True).start()
    assert len(read(*pipes, threads=1)) == 30_000


def test_any_ordered_collection_of_tokens_will_do(files):
    assert sides(as_bitext(map(tuple, SOURCE), (iter(sentence) for sentence in TARGET))) == (SOURCE, TARGET)
    assert sides(as_bitext(SOURCE, *files(TARGET_FILE))) == (SOURCE, TARGET)
    bitext = as_bitext(SOURCE, TARGET)
    assert as_bitext(bitext) is bitext
    assert sides(as_bitext(bitext.target, bitext.source)) == (TARGET, SOURCE)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([["a"], "b c"], "sentence 2: this is a string.*all as token lists"),
        ([7], "sentence 1: a string or a list of tokens is needed"),
        ([{"a", "b"}], "not set"),
        ([["a", 1]], "must be strings, not int"),
        ([[["a"]]], "must be strings, not list"),
        ([["a", ""]], "not empty"),
        ([["a\n"]], "line end"),
        ([["\udcff"]], "valid text"),
        (7, "a path, or a list of strings or of token lists"),
        ([["a"], ["b"]], "has 2 sentences and the target"),
    ],
)
def test_faults_of_lists(source, message):
    with pytest.raises(InputError, match=f"the source.*{message}"):
        as_bitext(source, [["x"]])


def test_missing_or_surplus_target():
    with pytest.raises(UsageError, match="target is missing"):
        as_bitext(SOURCE)
    with pytest.raises(UsageError, match="pass it alone"):
        as_bitext(as_bitext(SOURCE, TARGET), TARGET)


@pytest.mark.parametrize(
    "contents",
    [
        ("The  house.\n\n", "Das Haus.\nleer\n\n\n"),
        ("The  house. ||| Das Haus.\n ||| leer\n",),
        ("The  house.\tDas Haus.\n\tleer\n",),
    ],
)
def test_raw_text_is_kept_on_request(files, contents):
    bitext = read(*files(*contents), tokenize=True, keep_text=True, languages="EN-us,German")
    assert (list(bitext.source.written), list(bitext.target.written)) == (["The  house.", ""], ["Das Haus.", "leer"])
    assert (bitext.source.sentence(0), bitext.languages) == (["The", "house", "."], ("en-US", "de"))
    assert read(bitext.swapped(), keep_text=True).target.written[0] == "The  house."
    assert read(*files(*contents)).source.written is None


def test_tokens_stand_for_raw_text_where_there_is_none(files):
    assert list(read(*files(TREE, TREE), keep_text=True).source.written) == ["ja gut,"]
    bitext = read(["A  b."], [["x", "y"]], tokenize=True, keep_text=True)
    assert (bitext.source.written[0], bitext.target.written[-1]) == ("A  b.", "x y")
