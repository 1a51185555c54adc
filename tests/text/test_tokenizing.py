import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.bitext import Text
from syntalign.text import tokenizing
from syntalign.text.tokenizing import split_words, tokenize
from tests.naive.reading import sentences


@pytest.mark.parametrize(
    ("raw", "tokens"),
    [
        ('He said: "Go (now)!"', 'He said : " Go ( now ) ! "'),
        ("I can't; it’s O'Brien's dogs' 'toy'", "I ca n't ; it ’s O'Brien 's dogs ' ' toy '"),
        ("L’Union qu'il aujourd'hui dell'anno", "L’ Union qu' il aujourd'hui dell' anno"),
        ("3.5% $1,000.50 10:30, 1999/2000.", "3.5 % $ 1,000.50 10:30 , 1999/2000 ."),
        ("Mr. X, e.g., U.S. z.B. end.Next", "Mr. X , e.g. , U.S. z.B. end . Next"),
        ("well-known--yes... AT&T and/or", "well-known -- yes ... AT&T and / or"),
        ("(https://a.example/x?y=1). a.b@c.example,", "( https://a.example/x?y=1 ) . a.b@c.example ,"),
        ("«\xa0Oui\u202f!\xa0» ¿Qué?", "« Oui ! » ¿ Qué ?"),
        ("cafe\u0301, col·legi EU:s Ankara'da", "cafe\u0301 , col·legi EU:s Ankara'da"),
        ("यह हिन्दी है।", "यह हिन्दी है ।"),
        ("مَرْحَبًا، می\u200cخواهم؟", "مَرْحَبًا ، می\u200cخواهم ؟"),
        ('צה"ל, (สวัสดี) 한국어입니다.', 'צה"ל , ( สวัสดี ) 한국어입니다 .'),
        ("東京タワーに行く。GPU是3个", "東 京 タワー に 行 く 。 GPU 是 3 个"),
        ("ok👍🏽🇩🇪👩\u200d👧", "ok 👍🏽 🇩🇪 👩\u200d👧"),
    ],
)
def test_rules(raw, tokens):
    assert tokenize(raw) == tokens.split()
    assert tokenize(tokens) == tokens.split()


@given(st.text() | st.text("anlst'’.-@:/1 \xa0\u0301\u200d家タ"))
def test_only_white_space_is_lost(raw):
    tokens = tokenize(raw)
    assert "".join(tokens) == "".join(raw.replace("\u200b", "").replace("\ufeff", "").split())
    assert all(tokens)


@given(st.lists(st.lists(st.text("ab.'\xa0", min_size=1, max_size=4), max_size=5), max_size=8))
def test_splitting_distinct_words_equals_splitting_each_line(lines):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizing, "_CHUNK_TOKENS", 4)
        text = split_words(Text.from_tokens(lines), tokenize)
    expected = [tokenize(" ".join(line)) for line in lines]
    assert sentences(text) == expected
    assert text.vocabulary.words == Text.from_tokens(expected).vocabulary.words
