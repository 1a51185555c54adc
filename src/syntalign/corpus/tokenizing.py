"""From the sides of a corpus, as they were read, to tokens."""

from dataclasses import replace

from syntalign.corpus.files import Side
from syntalign.data.bitext import Text
from syntalign.text import tokenizing
from syntalign.text.notices import notice_in_raw, notice_in_tokenized


def tokenized(side: Side, tokenize: bool, *, notices: bool = True) -> Text:
    if not side.is_plain:
        return side.text
    if not (tokenize or side.is_raw):
        if notices:
            notice_in_tokenized(side.text, side.name)
        return side.text
    text = tokenizing.split_words(side.text, tokenizing.tokenize)
    if notices:
        notice_in_raw(text, side.name)
    was_split = side.text.was_split or len(text.tokens.values) != len(side.text.tokens.values)
    return replace(text, tokenizer=tokenizing.DEFAULT_TOKENIZER, was_split=was_split)
