import gzip
import io
import struct

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.vectors import Vectors
from syntalign.errors import InputError
from syntalign.formats.word2vec import read_vectors, write_vectors

WORDS = ["the", "New York", "100%", "%20", "a\tb\nc\r", "größe", "no\xa0break", "#", "7", '"']
ESCAPED = ["the", "New%20York", "100%", "%2520", "a%09b%0Ac%0D", "größe", "no\xa0break", "#", "7", '"']


def written(vectors, binary=False):
    stream = io.BytesIO()
    write_vectors(vectors, stream, binary=binary)
    return stream.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(data, name="words.vec"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("dimensions", [1, 2, 50])
def test_we_and_gensim_read_what_we_write(saved, binary, dimensions):
    vectors = Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), dimensions)))
    path = saved(written(vectors, binary))
    ours, theirs = read_vectors(path), KeyedVectors.load_word2vec_format(path, binary=binary)
    assert (ours.words, theirs.index_to_key) == (WORDS, ESCAPED)
    np.testing.assert_allclose(ours.matrix, vectors.matrix, rtol=0, atol=0 if binary else 1e-6)
    np.testing.assert_array_equal(theirs.vectors, ours.matrix)


@pytest.mark.parametrize("binary", [False, True])
def test_we_read_what_gensim_writes(tmp_path, binary):
    theirs = KeyedVectors(4)
    theirs.add_vectors([f"w{k}" for k in range(2500)], np.random.default_rng(0).normal(size=(2500, 4)) ** 5)
    theirs.save_word2vec_format(tmp_path / "words.vec", binary=binary)
    ours = read_vectors(tmp_path / "words.vec")
    assert ours.words == theirs.index_to_key
    np.testing.assert_array_equal(ours.matrix, theirs.vectors)


@given(st.lists(st.floats(-120, 120, width=32), min_size=1, max_size=6))
def test_decimals_are_those_of_printf(values):
    expected = f"1 {len(values)}\nw" + "".join(f" {value:.6f}" for value in values) + "\n"
    assert written(Vectors(["w"], np.array([values]))).decode() == expected


@given(words=st.lists(st.text(" \t\n\r%0259ADé", min_size=1), min_size=1, unique=True), binary=st.booleans())
def test_any_word_reads_back(tmp_path_factory, words, binary):
    path = tmp_path_factory.getbasetemp() / "any.vec"
    path.write_bytes(written(Vectors(words, np.ones((len(words), 3))), binary))
    assert read_vectors(path).words == words


def packed(between):
    return b"2 2\nab " + struct.pack("<2f", 1, -0.5) + between + "çd ".encode() + struct.pack("<2f", 0.25, 2) + between


@pytest.mark.parametrize(
    "data",
    [
        packed(b""),
        packed(b"\n"),
        gzip.compress(packed(b"\n")),
        "ab 1 -0.5\nçd 0.25 2".encode(),
        "ab 1.000000 -0.500000\nçd 0.250000 2".encode(),
        "ab 1\t-0.500000\nçd 0.250000 2.000000".encode(),
        "2 2\nab 1 -0.5 \nçd 0.25 2 \n".encode(),
        "\ufeff2 2\r\nab 1.0 -5e-1\r\n\r\nçd  0.25 2\r\n\r\n".encode(),
        "2\t2\rab\t1\t-.5\rçd\t0.25\t+2\r".encode(),
        "  ab 1 -0.5\n  çd 0.25 2\n".encode(),
        "2 2\r\nab 1 -0.5\r\nçd 0.25 2\r\n".encode("utf-16"),
        "3 2\nab 1 -0.5\nab 9 9\nçd 0.25 2\n".encode(),
    ],
)
def test_other_writers_forms(saved, data):
    vectors = read_vectors(saved(data))
    assert (vectors.words, vectors.matrix.tolist()) == (["ab", "çd"], [[1, -0.5], [0.25, 2]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no vectors"),
        (struct.pack("<2i", 793712314, 12), "fastText model; give the .vec"),
        (b"\x80\x04\x95", "save_word2vec_format"),
        (b"0 5\n", "holds no vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 vectors, and the file has 2"),
        (b"2 2\na 1 2\nb 3\n", "line 3: expected a word and 2 numbers, and found 1"),
        (b"2 2\na 1\nb 3 4\n", "line 2: expected a word and 2 numbers"),
        (b"a 1 2\nb 3 4 5\n", "line 2: expected a word and 2 numbers, and found 3"),
        (b"a 1 2\nb\n", "line 2: expected a word and 2 numbers, and found 0"),
        (b"house\ncat\n", "line 1: expected a word and its numbers"),
        (b"1 2\na 0,5 1,5\n", "line 2: a value is not a number"),
        (b"a 1 2\nb nan 4\n", "'b' holds NaN"),
        (packed(b"")[:-1], "ends after 1"),
        (packed(b"") + b"more", "does not fit"),
        (b"999999999999 999999\na \0\0", "ends after 0"),
        ("a 1 2\ngröße 3 4\n".encode("latin-1"), "word 2 is not UTF-8; save"),
        (b"1 1\n\xff " + struct.pack("<f", 1), "word 1 is not UTF-8"),
    ],
)
def test_faults_are_named(saved, data, message):
    with pytest.raises(InputError, match=message):
        read_vectors(saved(data))


def test_a_vector_that_is_not_finite_is_never_written():
    vectors = Vectors(["a"], np.ones((1, 2)))
    vectors.matrix[0, 1] = np.inf
    with pytest.raises(ValueError, match="finite"):
        written(vectors)


def test_a_binary_file_may_be_longer_than_what_is_read_at_once(saved):
    vectors = Vectors([f"w{row}" for row in range(700)], np.random.default_rng(0).normal(size=(700, 301)))
    found = read_vectors(saved(written(vectors, True)))
    assert found.words == vectors.words
    assert np.array_equal(found.matrix, vectors.matrix)


def test_glove_has_words_with_spaces(saved):
    vectors = read_vectors(saved(b"a 1 2\n. . . 3 4\nat name@domain.com 5 6\n"))
    assert (vectors.words, vectors.matrix[:, 0].tolist()) == (["a", ". . .", "at name@domain.com"], [1, 3, 5])


@pytest.mark.parametrize("data", [packed(b""), b"2 2\nab 1 -0.5\nbroken\n", b"ab 1 -0.5\ncd 0 1\n"])
def test_a_limit_reads_only_the_first_rows(saved, data):
    vectors = read_vectors(saved(data), limit=1)
    assert (vectors.words, vectors.matrix.tolist()) == (["ab"], [[1, -0.5]])


@given(
    words=st.lists(st.text("a7.é\ufeff\xa0\x85\u2028\x0c\x1b", max_size=3), min_size=1, max_size=4, unique=True),
    values=st.lists(st.floats(-(2.0**60), 2.0**60, width=32), min_size=12, max_size=12),
    style=st.sampled_from(["%.2e", "%.1E", "%.6f", "%+.6f", "%.6e", "%.3f", "%g", "%r", "%.0f"]),
    end=st.sampled_from(["\n", " \n", "\r\n"]),
)
def test_any_text_file_is_read_as_gensim_reads_it(tmp_path_factory, words, values, style, end):
    rows = [" ".join([word, *(style % value for value in values[3 * k : 3 * k + 3])]) for k, word in enumerate(words)]
    path = tmp_path_factory.getbasetemp() / "any.vec"
    path.write_bytes(end.join([f"{len(words)} 3", *rows, ""]).encode())
    ours, theirs = read_vectors(path), KeyedVectors.load_word2vec_format(path)
    assert ours.words == theirs.index_to_key == words
    np.testing.assert_allclose(ours.matrix, theirs.vectors, rtol=2e-7)


def test_an_exponent_is_not_taken_for_decimals(saved):
    vectors = read_vectors(saved(b"2 2\nthe 1.25e-01 3.50e-02\ncat 2.00e+00 -4.10e-01\n"))
    np.testing.assert_array_equal(vectors.matrix, np.float32([[0.125, 0.035], [2, -0.41]]))


@pytest.mark.parametrize("binary", [False, True])
def test_a_byte_order_mark_is_a_mark_only_at_the_start(saved, binary):
    words = ["\ufeffthe", "\ufeff", "the"]
    assert read_vectors(saved(written(Vectors(words, np.eye(3)), binary))).words == words


@pytest.mark.parametrize("binary", [False, True])
def test_a_word_cut_inside_a_character_costs_only_that_word(saved, caplog, binary):
    data = written(Vectors(["cat", "éé", "dog"], np.eye(3)), binary)
    vectors = read_vectors(saved(data.replace("éé".encode(), "éé".encode()[:-1])))
    assert (vectors.words, vectors.matrix.tolist()) == (["cat", "dog"], [[1, 0, 0], [0, 0, 1]])
    assert "ignoring 1 of its words" in caplog.text
