import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from syntalign.corpus.plain import read_plain
from syntalign.data.bitext import Text
from syntalign.text import interning
from tests.naive.reading import sentences, split_lines


def assert_read_as_twin(blocks):
    twin = Text.from_tokens(split_lines("".join(blocks)))
    for threads in (1, 3):
        text = read_plain((block.encode() for block in blocks), threads=threads)
        assert text.vocabulary.words == twin.vocabulary.words
        assert np.array_equal(text.tokens.values, twin.tokens.values)
        assert np.array_equal(text.tokens.offsets, twin.tokens.offsets)
        assert text.tokens.values.dtype == np.int32
        assert text.tokens.values.flags.writeable  # A read-only array would compile every kernel again.


@given(st.lists(st.text("ab\0é家 \t\n\xa0\r", max_size=60).map(lambda block: block + "\n"), max_size=4))
def test_matches_twin(blocks):
    assert_read_as_twin(blocks)


def test_workers_keep_the_order_of_words_and_of_lines():
    chance = random.Random(0)
    blocks = [" ".join(f"w{chance.randrange(10 * end)}" for _ in range(end)) + "\n\n" for end in range(1, 150)]
    assert_read_as_twin(blocks)
    assert list(read_plain(map(str.encode, blocks), keep_text=True, threads=3).written) == "".join(blocks).splitlines()


def test_words_that_differ_in_one_byte_or_in_length():
    words = [
        "a" * before + odd + "a" * (length - before - 1)
        for length in range(1, 42)
        for before in range(length)
        for odd in "ab\0"
    ]
    assert_read_as_twin([" ".join(words) + "\n"] * 2)


def test_table_grows_for_many_words_and_for_long_ones():
    chance = random.Random(0)
    words = [f"{number:x}" * chance.randint(1, 9) for number in range(30_000)] + ["long" * 200_000]
    assert_read_as_twin([" ".join(chance.choices(words, k=20_000)) + "\n" for _ in range(3)] + [words[-1] + "\n"])


def test_long_words_with_one_hash_stay_apart():
    def scrambled(last):
        mixed = int.from_bytes(last, "little") * int(interning._MULTIPLIER) % 2**64
        return mixed ^ mixed >> 29

    # The first eight bytes enter the hash by exclusive or, so they can be chosen to cancel a change in the last eight.
    for number in range(100_000):
        last = b"%08d" % number
        first = (scrambled(last) ^ scrambled(b"bbbbbbbb") ^ int.from_bytes(b"aaaaaaaa", "little")).to_bytes(8, "little")
        if all(32 < byte < 127 for byte in first):
            break
    else:
        raise AssertionError("found no printable word with the same hash")
    pair = ["aaaaaaaabbbbbbbb", (first + last).decode()]
    assert sentences(read_plain([" ".join(pair * 2).encode() + b"\n"])) == [pair * 2]
