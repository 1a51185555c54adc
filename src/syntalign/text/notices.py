"""Notices about text that can be read, but is perhaps not what its user takes it for."""

import re
import unicodedata

import numpy as np

from syntalign.data.bitext import Text
from syntalign.runtime.mapped import block_slices
from syntalign.runtime.progress import log
from syntalign.text.segmenting import SOUTHEAST_ASIAN
from syntalign.text.tokenizing import IDEOGRAPH, shape_of

_SAMPLE_TOKENS = 5000
_PUNCTUATION = frozenset(",.;:!?।،؟։。，、")
_OTHER_SPACE = re.compile(r"[^\S ]")
_PENN_TREE = re.compile(r"(\( ?)?\([A-Z][\w=-]* \([A-Z]")


def notice_in_tokenized(text: Text, name: str) -> None:
    """For text that was given as tokenized."""
    _notice_markup(text, name)
    _notice_other_spaces(text, name)
    sample = _sample(text)
    if _share(sample, f"{IDEOGRAPH}.{{7}}|[{SOUTHEAST_ASIAN}].{{15}}|་.+་.+་") > 0.2:
        log.warning(f"{name}: the words are not divided by spaces; pass --tokenize")
    elif glued := _glued_punctuation(sample):
        log.warning(f"{name}: punctuation is attached to words, as in {glued!r}; for raw text, pass --tokenize")


def _notice_markup(text: Text, name: str) -> None:
    """Tags and brackets are tokens like any other, so they would shift every position."""
    if not len(text):
        return
    first = " ".join(text.sentence(0))
    if first.startswith("<s snum=") and first.endswith("</s>"):
        log.warning(
            f"{name}: the <s snum=N> and </s> tags count as tokens, which gold links leave out; "
            "remove them, as with `sed -E 's,^<s [^>]*> *| *</s>,,g'`"
        )
    elif _PENN_TREE.match(first):
        log.warning(
            f"{name}: these look like Penn brackets, and are read as words; "
            "give the plain text here, and this file with --source-trees or --target-trees"
        )


def _sample(text: Text) -> dict[str, int]:
    """The count of each word among tokens taken from all over the text."""
    tokens = text.tokens.values
    step = len(tokens) // _SAMPLE_TOKENS + 1
    # Span by span, since reading one token of a mapped file can bring in megabytes around it.
    taken = [tokens[span][-span.start % step :: step].copy() for span in block_slices(len(tokens))]
    ids, counts = np.unique(np.concatenate([tokens[:0], *taken]), return_counts=True)
    return dict(zip(map(text.vocabulary.words.__getitem__, ids.tolist()), counts.tolist(), strict=True))


def _share(sample: dict[str, int], pattern: str) -> float:
    """The share of tokens whose shape holds a pattern of letters from outside ASCII."""
    search = re.compile(pattern).search
    found = sum(count for word, count in sample.items() if not word.isascii() and search(shape_of(word)))
    return found / max(sum(sample.values()), 1)


def _glued_punctuation(sample: dict[str, int]) -> str | None:
    """An example, if punctuation more often ends a word than stands alone. Abbreviations are too few for that."""
    glued = [
        word
        for word in sample
        if len(word) > 2 and word[-1] in _PUNCTUATION and unicodedata.category(word[-2])[0] in "LM"
    ]
    alone = sum(sample.get(mark, 0) for mark in _PUNCTUATION)
    if sum(sample[word] for word in glued) > max(alone, 0.02 * sum(sample.values())):
        return next((word for word in glued if word.islower()), glued[0])
    return None


def _notice_other_spaces(text: Text, name: str) -> None:
    words = text.vocabulary.words
    found = _OTHER_SPACE.search(" ".join(words))
    if not found:
        return
    is_affected, tokens = np.array([_OTHER_SPACE.search(word) is not None for word in words]), text.tokens.values
    first = next(
        span.start + hits.argmax() for span in block_slices(len(tokens)) if (hits := is_affected[tokens[span]]).any()
    )
    line = np.searchsorted(text.tokens.offsets, first, side="right")
    log.warning(
        f"{name}, line {line}: a token holds the white space U+{ord(found[0]):04X} (tokens like it: "
        f"{text.word_counts()[is_affected].sum():,}). Only space and tab end a token here; tools that split at all "
        "white space, such as eflomal, number the tokens of those lines differently"
    )
