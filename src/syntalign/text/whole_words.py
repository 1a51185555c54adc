"""Whole words, where tokens are less: Chinese characters, hiragana, Tibetan syllables, the parts of a Thai compound.

Links are made on those tokens, which does as well as on words and needs no word list. What people read is in words:
first those of ICU's lists, and then the compounds that the text and its links show.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_sets import link_keys, normalized, take_links
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.runtime.mapped import ArrayBuilder
from syntalign.text.segmenting import SOUTHEAST_ASIAN, segmented

TSHEGS = ("་", "༌")  # They end a Tibetan syllable.

_CHINESE = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_TIBETAN = "\u0f40-\u0fbc"
_CHARACTER = re.compile(f"[{_CHINESE}\u3041-\u309f][\u3099\u309a\ufe00-\ufe0f\U000e0100-\U000e01ef]*")
_UNSPACED = re.compile(f"[{_CHINESE}\u3041-\u309f{_TIBETAN}{SOUTHEAST_ASIAN}]")
# ICU's lists have the compounds of Chinese and Japanese.
_PART = re.compile(f"[{_TIBETAN}{SOUTHEAST_ASIAN}_\u200c]+")
# A mark of repetition or abbreviation follows a whole word.
_ENDS_LOOSELY = re.compile(f"(?![ๆฯໆៗ])[{SOUTHEAST_ASIAN}]$|[{_CHINESE}][\u3041-\u309f]{{2,}}$")
_DO = re.compile("(?:し|する|され|させ)[\u3041-\u309f]*")
_VERBAL_NOUN = re.compile(f"[{_CHINESE}\u30a1-\u30fc]{{2,}}")
# Tibetan's endings of nouns and adjectives; and the particles of Tibetan and Dzongkha, which join nothing.
_ENDINGS = ("པ", "བ", "པོ", "བོ", "མོ")
_PARTICLES = frozenset("ཀྱི གི གྱི ཡི ཀྱིས གིས གྱིས ལ ནས དང ནི ཚུ འདི དེ".split())  # noqa: SIM905
_KATAKANA = re.compile("[\u30a1-\u30fa\u30fc]+")
_NEVER_FIRST = "ァィゥェォッャュョンー"
_SHORTEST_KATAKANA = 2
_LEAST_COUNT = 3
_LEAST_SHARE = 0.7
_TOKENS_AT_ONCE = 1 << 18


class WholeWords(NamedTuple):
    text: Text
    word_of: np.ndarray | None  # By token: its word's place in the sentence. None if the tokens are words already.
    token_offsets: np.ndarray

    @classmethod
    def of_tokens(cls, text: Text) -> "WholeWords":
        return cls(text, None, text.tokens.offsets)


def whole_words(text: Text, links: Alignments | None = None, side: int = 0) -> WholeWords:
    """The text in words. Its links, if it has any, help to find the compounds."""
    if not _may_be_in_pieces(text) or not _UNSPACED.search("".join(text.vocabulary.words)):
        return WholeWords.of_tokens(text)
    listed, places = _joined(text, _continues_listed_word(text))
    linked = None
    if links is not None:
        linked, pairs = np.full(len(listed.tokens.values), -1, np.int32), links.pair_numbers()
        own = places[text.tokens.offsets[pairs] + links.links[:, side]]
        linked[own] = links.links[:, 1 - side]
    words, later = _joined(listed, _continues_compound(listed, linked))
    word_of = later[places] - np.repeat(words.tokens.offsets[:-1], text.tokens.lengths)
    return WholeWords(words, word_of, text.tokens.offsets)


def links_of_words(links: Alignments, source: WholeWords, target: WholeWords) -> Alignments:
    """Two words are linked if any of their tokens are. Their confidences add up, to 1 at most."""
    if source.word_of is None and target.word_of is None:
        return links
    ends, pairs = links.links.copy(), links.pair_numbers()
    for side, words in enumerate((source, target)):
        if words.word_of is not None:
            ends[:, side] = words.word_of[words.token_offsets[pairs] + ends[:, side]]
    moved = Alignments(ends, links.offsets, links.scores)
    _, firsts, which = np.unique(link_keys(moved)[0], return_index=True, return_inverse=True)
    joined = take_links(moved, firsts)
    scores = None if links.scores is None else np.bincount(which, links.scores).clip(max=1).astype(np.float32)
    return Alignments(joined.links, joined.offsets, scores)


def in_whole_words(bitext: Bitext, links: Alignments) -> tuple[Bitext, Alignments]:
    source, target = whole_words(bitext.source, links, 0), whole_words(bitext.target, links, 1)
    return replace(bitext, source=source.text, target=target.text), links_of_words(links, source, target)


def onto_verbal_nouns(bitext: Bitext, links: Alignments) -> Alignments:
    """A link to a Japanese "do" belongs to an unlinked noun before it: 失敗しました is listed as 失敗."""
    for side, text in enumerate((bitext.source, bitext.target)):
        words, tokens = text.vocabulary.words, text.tokens.values
        if not _DO.search("".join(words)):
            continue
        does, is_noun = (np.array([bool(kind.fullmatch(word)) for word in words]) for kind in (_DO, _VERBAL_NOUN))
        ends = links.links.copy()
        places = text.tokens.offsets[links.pair_numbers()] + ends[:, side]
        moves = (ends[:, side] > 0) & does[tokens[places]] & is_noun[tokens[places - 1]] & ~np.isin(places - 1, places)
        ends[moves, side] -= 1
        links = normalized(Alignments(ends, links.offsets, links.scores))
    return links


def are_cut_short(terms: np.ndarray, words: Vocabulary, others: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which entries have a word that lacks only the last letter of a commoner translation of the same term.

    ICU gives the end of a word that it lacks to the next word now and then, which leaves แพกเก beside แพกเกจ. `terms`
    are ids in `words`, or larger for phrases, and `others` are what they translate.
    """
    shorter = words.ids([word[:-1] if _ENDS_LOOSELY.search(word) else "" for word in words.words])
    stems = np.append(shorter, UNKNOWN)[np.minimum(terms, len(words))]
    longer: dict[tuple[int, int], int] = {}
    for row in np.flatnonzero(stems != UNKNOWN):
        longer[stems[row], others[row]] = max(longer.get((stems[row], others[row]), 0), counts[row])
    is_cut = np.zeros(len(terms), bool)
    for row in np.flatnonzero(np.isin(terms, stems)):
        is_cut[row] = longer.get((terms[row], others[row]), 0) > counts[row]
    return is_cut


def word_continuations(text: Text, whole: Text) -> np.ndarray:
    """For each token of some sentences of the `whole` text, whether it continues a word."""
    if _may_be_in_pieces(whole) and _UNSPACED.search("".join(text.vocabulary.words)):
        return _continues_listed_word(text)
    return np.zeros(len(text.tokens.values), bool)


def katakana_words(token: str) -> list[str]:
    """The words of a compound such as カスタムオブジェクト. Any other token is one word."""
    if not _KATAKANA.fullmatch(token):
        return [token]
    words: list[str] = []
    for piece in segmented(token):  # ICU leaves a word that it lacks in scraps.
        if words and (min(len(words[-1]), len(piece)) < _SHORTEST_KATAKANA or piece[0] in _NEVER_FIRST):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _may_be_in_pieces(text: Text) -> bool:
    """A user's own tokens are left as they are, and so are those that a tree stands on."""
    return text.trees is None and (text.tokenizer is not None or text.was_split)


def _joined(text: Text, continues: np.ndarray) -> tuple[Text, np.ndarray]:
    """The text with the marked tokens added to the ones before them, and each old token's place in it."""
    before = offsets_from(~continues)
    if not continues.any():
        return text, before[:-1]
    words, index, ids = np.array(text.vocabulary.words, object), dict[str, int](), ArrayBuilder(np.int32)
    for first, stop in text.tokens.chunks(_TOKENS_AT_ONCE):
        span = slice(*text.tokens.offsets[[first, stop]])
        if span.start < span.stop:
            joined = np.add.reduceat(words[text.tokens.values[span]], np.flatnonzero(~continues[span]))
            ids.add(np.array([index.setdefault(word, len(index)) for word in joined], np.int32))
    tokens = Ragged(ids.array(), before[text.tokens.offsets])
    return replace(text, tokens=tokens, vocabulary=Vocabulary(list(index))), before[1:] - 1


def _continues_listed_word(text: Text) -> np.ndarray:
    sentences = map(text.sentence, range(len(text)))
    return np.fromiter(chain.from_iterable(map(_listed_continuations, sentences)), bool, len(text.tokens.values))


def _listed_continuations(tokens: Sequence[str]) -> list[bool]:
    """For each token of a sentence, whether it continues a word."""
    goes_on: list[bool] = []
    for are_characters, run in groupby(tokens, _is_character):
        initials = "".join(token[0] for token in run)
        goes_on += _within_words(initials) if are_characters else [False] * len(initials)
    for place in range(1, len(tokens) - 1) if TSHEGS[0] in tokens else ():
        if tokens[place] in TSHEGS and tokens[place + 1] in _ENDINGS and _PART.fullmatch(tokens[place - 1]):
            goes_on[place] = goes_on[place + 1] = True
    return goes_on


@lru_cache(1 << 16)
def _is_character(token: str) -> bool:
    return _CHARACTER.fullmatch(token) is not None


@lru_cache(1 << 14)
def _within_words(characters: str) -> list[bool]:
    return [place > 0 for word in segmented(characters) for place in range(len(word))]


def _continues_compound(text: Text, linked: np.ndarray | None) -> np.ndarray:
    """`linked` has, for each token, a position of the translation that it is linked to, or -1.

    Two neighbours are one word if they seldom occur apart. Links also show it where both mostly translate the same
    word, or where one seldom occurs without the other and the two mostly translate a single word.
    """
    words, tokens, occurrences = text.vocabulary.words, text.tokens.values, text.word_counts()
    step = 2 if TSHEGS[0] in text.vocabulary else 1
    may_join = np.array([_may_join(word) for word in words], bool)
    are_parts = may_join[tokens[:-step]] & may_join[tokens[step:]]
    places = np.flatnonzero(are_parts & np.isin(tokens[1:-1], text.vocabulary.ids(TSHEGS)) if step == 2 else are_parts)
    places = places[np.equal(*(np.searchsorted(text.tokens.offsets, places + end, "right") for end in (0, step)))]
    keys = tokens[places].astype(np.int64) * len(words) + tokens[places + step]
    keys, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    rarer, commoner = np.sort(occurrences[np.stack(np.divmod(keys, len(words)))], axis=0)
    are_one = (counts >= _LEAST_COUNT) & (counts >= _LEAST_SHARE * commoner)
    if linked is not None:
        first, second = linked[places], linked[places + step]
        same = np.bincount(which, (first == second) & (first >= 0), len(keys))
        single = same + np.bincount(which, (first < 0) != (second < 0), len(keys))
        are_one &= 2 * np.bincount(which, (first >= 0) & (second >= 0) & (first != second), len(keys)) < counts
        are_one |= 2 * same >= counts
        are_one |= (counts >= _LEAST_COUNT) & (2 * counts > rarer) & (single >= _LEAST_SHARE * counts)
    continues = np.zeros(len(tokens), bool)
    continues[places[are_one[which]] + 1] = continues[places[are_one[which]] + step] = True
    return continues


def _may_join(word: str) -> bool:
    return word not in _PARTICLES and _PART.fullmatch(word.replace(TSHEGS[0], "")) is not None
