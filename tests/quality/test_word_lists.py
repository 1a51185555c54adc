"""The sentences are model-written."""

import numpy as np
import pytest

from syntalign.data.bitext import Bitext
from syntalign.quality.judged_text import ChunkTokens
from syntalign.quality.word_lists import WordListCheck, detected_languages
from syntalign.runtime.chunks import Chunk

ENGLISH = "the file could not be opened because it does not exist"
PORTUGUESE = "não foi possível abrir o arquivo porque ele não existe mais"
SPANISH = "no se pudo abrir el archivo porque ya no existe en la carpeta"
SERBIAN = "није могуће отворити датотеку јер она више не постоји у фасцикли"
RUSSIAN = "не удалось открыть файл потому что он больше не существует"


def added_odds(sentences):
    bitext = Bitext.from_tokens([each.split() for each in sentences], [ENGLISH.split()] * len(sentences))
    sides = [
        (text.vocabulary.words, ChunkTokens.of(text, Chunk(0, len(text)))) for text in (bitext.source, bitext.target)
    ]
    return WordListCheck(*sides[0], *(detected_languages(*side) for side in sides))(sides[0][1])


def test_long_strays_show_what_to_look_for_in_short_ones():
    odds = added_odds(["nueva ventana", "nova janela"] + [PORTUGUESE] * 100 + [SPANISH] * 3)
    assert odds[0] > 5 and odds[1] < -2


@pytest.mark.parametrize("others", [[], [ENGLISH] * 5], ids=["clean", "untranslated"])
def test_a_word_or_two_are_hardly_foreign_where_no_language_strays_in(others):
    odds = added_odds(["dois"] + [PORTUGUESE] * 100 + others)
    assert odds[0] < -2 and not odds[1:].any()


def test_a_few_sentences_tell_nothing():
    assert not added_odds(["nueva ventana", PORTUGUESE] + [SPANISH] * 3).any()


def test_a_list_in_another_script_makes_no_sentence_foreign():
    assert np.max(added_odds([SERBIAN] * 100 + [RUSSIAN] * 3)[:100]) <= 0
