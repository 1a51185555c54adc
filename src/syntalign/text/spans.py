"""Where tokens lie in their raw sentence, and which tokens of two tokenizations cover the same text."""

import re
import unicodedata
from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from operator import itemgetter
from os.path import commonprefix

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import ENTITY, character_of
from syntalign.errors import UsageError

# The start and the end of a stretch of text, in code points from 0: `raw[start:end]`.
Span = tuple[int, int]

_PENN_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_GAP = re.compile(r"[\s\u200b\ufeff]*")
# Comparing two texts that differ takes quadratic time, so they are compared this many characters at a time.
_WINDOW = 400
# Two sentences that share less of their characters are different sentences.
LEAST_AGREEMENT = 0.6


class Surface(Sequence[str]):
    """Sentences as written, from a file that also says where their words lie. Several words may share one span."""

    @abstractmethod
    def spans(self, number: int) -> list[Span]: ...


def check_written(*texts: Text) -> None:
    if any(text.written is None and text.was_split for text in texts):
        raise UsageError(
            "this needs the raw text, and the corpus was read without keeping it; give the original files in "
            "place of a prepared corpus, or pass keep_text=True to `read`"
        )


def written_sentence(text: Text, number: int) -> str:
    """A sentence as its user wrote it or, where it came as tokens, those with a space between them."""
    check_written(text)
    return " ".join(text.sentence(number)) if text.written is None else text.written[number]


def sentence_spans(text: Text, number: int) -> list[Span]:
    """The span of each token in `written_sentence`."""
    # The words may have been split further since they were read.
    if isinstance(text.written, Surface) and len(spans := text.written.spans(number)) == len(text.tokens[number]):
        return spans
    return token_spans(written_sentence(text, number), text.sentence(number))


def spans_between_spaces(text: Text, numbers: range) -> tuple[list[str], np.ndarray] | None:
    """Many sentences as written and all their tokens' spans, if they hold nothing but those tokens and white space."""
    if isinstance(text.written, Surface):
        return None
    sentences = [written_sentence(text, number) for number in numbers]
    offsets = text.tokens.offsets[numbers.start : numbers.stop + 1]
    tokens = list(map(text.vocabulary.words.__getitem__, text.tokens.values[offsets[0] : offsets[-1]].tolist()))
    characters, wanted = _code_points(sentences), _code_points(tokens)
    places = np.flatnonzero(~np.char.isspace(characters.view("<U1")))
    starts, cuts = (offsets_from(np.fromiter(map(len, each), np.int64)) for each in (sentences, tokens))
    if not (all(tokens) and np.array_equal(characters[places], wanted)):
        return None
    spans = np.column_stack([places[cuts[:-1]], places[cuts[1:] - 1] + 1])
    is_in_step = np.array_equal(places.searchsorted(starts), cuts[offsets - offsets[0]])
    if not (is_in_step and np.array_equal(spans[:, 1] - spans[:, 0], np.diff(cuts))):
        return None
    return sentences, spans - np.repeat(starts[:-1], np.diff(offsets))[:, None]


def _code_points(parts: list[str]) -> np.ndarray:
    return np.frombuffer("".join(parts).encode("utf-32-le", "surrogatepass"), "<u4")


def surface_tokens(words: Sequence[Span]) -> tuple[list[Span], list[range]]:
    """The spans of the tokens as they are written, and the words in each: "zu" and "dem" are the one token "zum"."""
    spans: list[Span] = []
    members: list[range] = []
    for number, (start, end) in enumerate(words):
        first = number
        while spans and start < spans[-1][1]:
            before = spans.pop()
            start, end, first = min(start, before[0]), max(end, before[1]), members.pop().start
        spans.append((start, end))
        members.append(range(first, number + 1))
    return spans, members


def link_spans(bitext: Bitext, pair: int, links: Sequence[Sequence[int]]) -> list[tuple[Span, Span]]:
    """The source span and the target span of each of a pair's links."""
    source, target = sentence_spans(bitext.source, pair), sentence_spans(bitext.target, pair)
    return [(source[i], target[j]) for i, j in links]


def token_spans(raw: str, tokens: Sequence[str]) -> list[Span]:
    """The span of each token in the raw sentence.

    Tokens need not be written as in the text: "de" and "le" both lie within "du". One that has no counterpart there
    gets an empty span.
    """
    spans, end = [], 0
    for token in tokens:
        start = raw.find(token, end)
        if start < 0 or (start > end and raw[end:start] != " " and not _GAP.fullmatch(raw, end, start)):
            start = _past_spaces(raw, end)
            if not raw.startswith(token, start):
                return _nearest_spans(raw, tokens)
        end = start + len(token)
        spans.append((start, end))
    return spans


def _past_spaces(raw: str, start: int) -> int:
    """Spaces may be written as entities, such as `&nbsp;`."""
    while start < len(raw):
        entity = ENTITY.match(raw, start)
        if not _GAP.fullmatch((entity and character_of(entity)) or raw[start]):
            break
        start = entity.end() if entity else start + 1
    return start


def tokens_within(tokens: Sequence[Span], span: Span) -> range:
    """The tokens that a span touches. If it touches none, an empty range at the number of tokens before it."""
    stop = bisect_left(tokens, span[1], key=itemgetter(0))
    return range(stop if span[0] == span[1] else bisect_right(tokens, span[0], key=itemgetter(1)), stop)


def shared_text(first: Sequence[str], second: Sequence[str]) -> tuple[list[list[int]], float]:
    """For each token of the first tokenization, those of the second that cover some of its text.

    Letter case, Unicode's compatibility forms and invisible characters do not count. Where the texts still differ, a
    stretch goes with what replaces it. The second result is the share of the characters that agree.
    """
    (text, owners), (other, other_owners) = _characters(first), _characters(second)
    if text == other:
        pairs, agreeing = set(zip(owners, other_owners, strict=True)), len(text)
    else:
        pairs, agreeing = set(), 0
        for kind, start, end, other_start, other_end in _differences(text, other):
            while kind == "replace" and start < end - 1 and unicodedata.combining(text[start]):
                start += 1  # An accent that one text lacks belongs to the letter before it.
            while kind == "replace" and other_start < other_end - 1 and unicodedata.combining(other[other_start]):
                other_start += 1
            ours, theirs = owners[start:end], other_owners[other_start:other_end]
            agreeing += len(ours) * (kind == "equal")
            steps = max(len(ours), len(theirs)) if ours and theirs else 0
            pairs.update(
                (ours[step * len(ours) // steps], theirs[step * len(theirs) // steps]) for step in range(steps)
            )
    covering: list[list[int]] = [[] for _ in first]
    for token, other_token in sorted(pairs):
        covering[token].append(other_token)
    return covering, agreeing / max(len(text), len(other)) if text or other else 1.0


def _nearest_spans(raw: str, tokens: Sequence[str]) -> list[Span]:
    spans, end = [], 0
    for characters in shared_text(tokens, raw)[0]:
        start, end = (characters[0], characters[-1] + 1) if characters else (end, end)
        spans.append((start, end))
    return spans


def _characters(tokens: Sequence[str]) -> tuple[str, list[int]]:
    """The tokens' plain characters end to end, and the token that each comes from."""
    plain = list(map(plain_form, tokens))
    return "".join(plain), [number for number, token in enumerate(plain) for _ in token]


@lru_cache(1 << 16)
def plain_form(token: str) -> str:
    """What tokenizers leave of a token: decomposed, case-folded and without spaces or control characters."""
    token = _PENN_BRACKETS.get(token.upper(), token)
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", token).casefold())
    return "".join(c for c in decomposed if not c.isspace() and unicodedata.category(c) not in ("Cc", "Cf"))


def _differences(text: str, other: str) -> Iterator[tuple[str, int, int, int, int]]:
    """difflib's operations that turn one text into the other."""
    start = other_start = 0
    while start < len(text) or other_start < len(other):
        ours, theirs = text[start : start + _WINDOW], other[other_start : other_start + _WINDOW]
        operations: Sequence[tuple[str, int, int, int, int]]
        if same := len(commonprefix([ours, theirs])):  # noqa: RUF071
            operations = [("equal", 0, same, 0, same)]
        else:
            operations = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
            goes_on = start + _WINDOW < len(text) or other_start + _WINDOW < len(other)
            if goes_on and (equal := [step for step in operations if step[0] == "equal"]):
                # What follows the longest match may be due to the window's edge.
                operations = operations[: operations.index(max(equal, key=lambda step: step[2] - step[1])) + 1]
        for kind, first, last, other_first, other_last in operations:
            yield kind, start + first, start + last, other_start + other_first, other_start + other_last
        start, other_start = start + operations[-1][2], other_start + operations[-1][4]
