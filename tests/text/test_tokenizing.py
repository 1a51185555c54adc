import icu4py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.bitext import Text
from syntalign.text import tokenizing
from syntalign.text.spans import token_spans
from syntalign.text.tokenizing import TOKENIZERS, split_text, tokenize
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
    assert tokenize(raw) == TOKENIZERS["rules-1"](raw) == tokens.split()
    assert tokenize(tokens) == tokens.split()


@pytest.mark.parametrize(
    "tokens",
    [
        "%s|%-10.3lf|%2$s|%1$*3$d|%llu|%(name)s|%%|%@|%<PRIu64>|%.*s|%#x|%Y",
        "Copy|%2|to|%1|%L1|%n|%1!s!|%PATH%",
        "{0}|{}|{0,-10:C}|{a.b[0]!r:>{w}}|${x:-y}|{{x}}|{{ user.name }}|{ $n }|%{b}|$HOME|{n, number, integer}",
        "{n, plural, =0 {|no|file|} other {|#|in|{dir}|{g, select, male {|his|} other {|their|}}|}}|{a}|and|{b}",
        "&File|Sa~ve|~Open|(_O)|Dis&connect|file_name|\u2068{name}\u2069|caf&eacute;",
    ],
)
def test_software_strings(tokens):
    assert tokenize(tokens.replace("|", " ")) == tokens.split("|")


@pytest.mark.parametrize(
    ("raw", "tokens"),
    [
        ("'%s': %dx%d %ds %1%2 %s-Datei", "' %s ' : %d x %d %d s %1 %2 %s - Datei"),
        ("don&apos;t &quot;rye&quot;&nbsp;bread", "do n&apos;t &quot; rye &quot; bread"),
        ("開く(_O)", "開 く (_O)"),
        ("ไม่สามารถเปิดแ_ฟ้ม%sของGPU", "ไม่ สามารถ เปิด แ_ฟ้ม %s ของ GPU"),
        ("ພາສາລາວ មិនអាចបើកឯកសារ ဖိုင်ကိုဖွင့်ပါ။", "ພາສາ ລາວ មិន អាច បើក ឯកសារ ဖိုင် ကို ဖွင့် ပါ ။"),
        ("<range>", ""),
    ],
)
def test_tokens_lie_in_the_text_as_written(raw, tokens):
    assert tokenize(raw) == tokens.split() == [raw[slice(*span)] for span in token_spans(raw, tokens.split())]


@pytest.mark.parametrize(
    "prose",
    [
        "50% of 100 % de 100%ig 5%-Hürde 5 %-os 50 %ige 50%off 20%. 5 %:n",
        "%50 %5'i %10luk %10da %2,5",
        "US$5 $5 $US AT&T R&D; R & D &c. ~5 A~Z 월~금 {a, b} --lines <range> https://a.example/%s?x=%20d",
        "東京に行く。 སློབ་གྲྭ་གསར་པ།",
    ],
)
def test_prose_keeps_the_tokens_of_the_release(prose):
    assert tokenize(prose) == TOKENIZERS["rules-1"](prose)


def test_the_word_lists_are_those_of_rules_2():
    """Another version may divide Thai differently, and then needs a new name in TOKENIZERS."""
    assert icu4py.icu_version_info[0] == 78


@given(st.text() | st.text("anlst'’.-@:/1 \xa0\u0301\u200d家タ%{}$&~_กั"))
def test_only_white_space_is_lost(raw):
    tokens = tokenize(raw)
    assert "".join(tokens) == "".join(raw.replace("\u200b", "").replace("\ufeff", "").split())
    assert all(tokens)


@given(
    st.lists(st.lists(st.text("ab.'\xa0{}%12", min_size=1, max_size=4) | st.just("<range>"), max_size=5), max_size=8)
)
def test_splitting_distinct_words_equals_splitting_each_line(lines):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenizing, "_CHUNK_TOKENS", 4)
        text = split_text(Text.from_tokens(lines), "rules-2", threads=3)
    expected = [tokenize(" ".join(line)) for line in lines]
    assert sentences(text) == expected
    assert sorted(text.vocabulary.words) == sorted(Text.from_tokens(expected).vocabulary.words)
