from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntalign.documents.paragraphs import BREAK, PARAGRAPH, Content, has_words, numbered
from syntalign.documents.splitting import sentence_cuts, split_content


def split(text, language):
    return [text[start:stop] for start, stop in pairwise(sentence_cuts(text, language))]


@pytest.mark.parametrize(
    ("language", "divided"),
    [
        ("en", "1. See e.g. Fig. 3. |Mr. Smith left. |“Go!” he said."),
        ("de-CH", "Im 19. Jahrhundert kam z. B. Dr. Meier. |Siehe Abschnitt 3. |Gut."),
        ("fr", "Mme. Roux et M. Dupont viennent ! |Est-ce vrai ?"),
        ("hu", "Ez 1984. április 4. volt. |Igen."),
        ("ru", "Это т. е. так. |Да."),
        ("ja", "これです。|「はい。」と言った。"),
        ("zh", "版本2.1是。|好吗？"),
        ("ka", "ეს კარგია. |ის წავიდა."),
        ("th", "โมเดลสามารถประมวลผลได้เพียงแค่ตัวเลขเท่านั้น |ดังนั้น เราจำเป็นต้องหาทางแปลงข้อความดิบไปเป็นตัวเลข"),
        ("en", f"2.1{BREAK}program{BREAK}|the set of policies that a company follows"),
        (None, f"Main Street{BREAK}|London is where{BREAK}it is."),
    ],
)
def test_sentences_by_language(language, divided):
    assert split(divided.replace("|", ""), language) == divided.split("|")


def test_a_long_quotation_is_split_and_keeps_its_marks():
    sentence = "This is one more sentence of a very long speech."
    assert split(f"“{' '.join([sentence] * 8)}”", "en") == [f"“{sentence} ", *[f"{sentence} "] * 6, f"{sentence}”"]


def test_a_huge_paragraph_is_split_throughout():
    assert set(split("It is raining. " * 3000, "en")) == {"It is raining. "}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text(f'aB é日ก.!?。"“”()1\n\t\xa0{BREAK}', max_size=400)), st.sampled_from(["en", "de", "ja", "th"]))
def test_no_character_is_lost(paragraphs, language):
    document = split_content(Content(numbered(("text", text) for text in paragraphs), PARAGRAPH), "", language)
    assert "".join("".join(document.texts).split()) == "".join("".join(filter(has_words, paragraphs)).split())
    assert all(map(has_words, document.texts))
