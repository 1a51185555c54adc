import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.runtime import mapped
from syntalign.text import whole_words
from syntalign.text.whole_words import in_whole_words, onto_verbal_nouns

JAPANESE = [["失", "敗", "し", "ま", "し", "た"], ["日", "本", "語"], ["。"]]
THAI = [["รถ", "ไฟ"], ["แม่", "น้ำ"], ["ไป"]]
TIBETAN = [["སློབ", "་", "གྲྭ", "་"], ["ཆེན", "་", "པོ", "་"], ["།"]]


@pytest.mark.parametrize("words", [JAPANESE, THAI, TIBETAN])
def test_words_and_links_do_not_depend_on_how_much_is_done_at_once(words, monkeypatch):
    random = np.random.default_rng(0)
    rows = [random.integers(3, size=random.integers(5)).tolist() for _ in range(60)]
    source, target = Text.from_tokens([list(map(str, row)) for row in rows]), [[words[k] for k in row] for row in rows]
    links = Alignments.from_lists(
        [(i, j) for j, i in enumerate(i for i, word in enumerate(row) for _ in word)] for row in target
    )
    tokens = Text.from_tokens([[token for word in row for token in word] for row in target])
    bitext = Bitext(source, Text(tokens.tokens, tokens.vocabulary, was_split=True))

    def found():
        joined, own = in_whole_words(bitext, links)
        return [joined.target.sentence(pair) for pair in range(len(rows))], onto_verbal_nouns(joined, own)

    at_once = found()
    assert sum(map(len, at_once[0])) < len(tokens.tokens.values)
    monkeypatch.setattr(whole_words, "_TOKENS_AT_ONCE", 9)
    monkeypatch.setattr(mapped, "LARGE", 100)
    assert found() == at_once
