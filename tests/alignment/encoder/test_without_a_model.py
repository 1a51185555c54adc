"""An encoder alone, on two strings."""

import syntalign
from tests.toy_corpus import toy_corpus


def test_an_encoder_needs_neither_folder_nor_corpus(bert, caplog):
    words = toy_corpus()[0][0]
    source, target = " ".join(words), "  ".join(words[::-1])
    pair = syntalign.load(encoder=bert).align_pair(source, target)
    assert pair.links == [(place, len(words) - 1 - place) for place in range(len(words))]
    assert syntalign.align_pair(source, target, encoder=bert) == pair
    assert not caplog.messages
