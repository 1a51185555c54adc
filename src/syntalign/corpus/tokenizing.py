"""From the sides of a corpus, as they were read, to tokens."""

from syntalign.corpus.files import Side
from syntalign.data.bitext import Text
from syntalign.text.notices import notice_in_tokenized
from syntalign.text.tokenizing import DEFAULT_TOKENIZER, split_text, with_forms_of


def tokenized(side: Side, tokenize: bool, *, notices: bool = True, threads: int = 1) -> Text:
    text = side.text
    if side.is_plain and (tokenize or side.is_raw):
        text = split_text(text, side.tokenizer or DEFAULT_TOKENIZER, threads)
    elif side.is_plain and notices:
        notice_in_tokenized(text, side.name)
    return with_forms_of(side.tokenizer, text)
