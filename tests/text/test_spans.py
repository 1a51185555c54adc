import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.text.spans import shared_text, token_spans, tokens_within
from syntalign.text.tokenizing import tokenize


@given(st.text("ab ,.'-\t\u00a0\u200b\ufeffé\u0301日😀", max_size=40))
def test_spans_slice_our_own_tokens(raw):
    tokens = tokenize(raw)
    spans = token_spans(raw, tokens)
    assert [raw[start:end] for start, end in spans] == tokens
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("raw", "tokens", "covered"),
    [
        ("The ﬁne Café.", "the fine cafe\u0301 .", ["The", "ﬁne", "Café", "."]),
        ("prix du pain", "prix de le pain", ["prix", "du", "u", "pain"]),
        ("a (b) c", "a -LRB- b -RRB- c", ["a", "(", "b", ")", "c"]),
        ("one two", "one extra two", ["one", "", "two"]),
    ],
)
def test_tokens_that_are_written_otherwise(raw, tokens, covered):
    assert [raw[start:end] for start, end in token_spans(raw, tokens.split())] == covered


def test_long_texts_stay_in_step_across_differences():
    words = [f"word{number}" for number in range(600)]
    covering, agreement = shared_text(words, [word + "~" * (number % 7 == 0) for number, word in enumerate(words)])
    assert covering == [[number] for number in range(600)]
    assert 0.95 < agreement < 1


def test_tokens_within_a_span():
    tokens = [(0, 3), (4, 7), (7, 8)]
    assert [list(tokens_within(tokens, span)) for span in [(0, 4), (3, 7), (2, 5), (3, 4)]] == [[0], [1], [0, 1], []]
    assert [tokens_within(tokens, (at, at)).start for at in (0, 2, 4, 7, 8)] == [0, 1, 1, 2, 3]
