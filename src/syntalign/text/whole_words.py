"""Whole words, where tokens are less: Chinese characters, hiragana, Tibetan syllables, the parts of a Thai compound.

Links are made on those tokens, which does as well as on words and needs no word list. What people read is in words:
first those of ICU's lists, and then the compounds that the text and its links show.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_sets import link_keys, normalized, take_links
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.tally import Tally, pair_keys, split_keys, sum_by_key
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder, release_pages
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

    def positions(self, sentences: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """The positions of the words that hold the tokens at these positions."""
        return tokens if self.word_of is None else self.word_of[self.token_offsets[sentences] + tokens]


def whole_words(text: Text, links: Alignments | None = None, side: int = 0) -> WholeWords:
    """The text in words. Its links, if it has any, help to find the compounds."""
    if not _may_be_in_pieces(text) or not _UNSPACED.search("".join(text.vocabulary.words)):
        return WholeWords.of_tokens(text)
    listed = _joined(text, partial(_continues_listed_word, text))
    words = _joined(listed.text, _Compounds(listed, links, side).continuations)
    word_of = ArrayBuilder(np.int32)
    for pairs in _runs(text):
        numbers = np.repeat(np.arange(pairs.start, pairs.stop), text.tokens.lengths_in(pairs))
        own = np.arange(*text.tokens.offsets[[pairs.start, pairs.stop]]) - text.tokens.offsets[numbers]
        word_of.add(words.positions(numbers, listed.positions(numbers, own)))
    return WholeWords(words.text, word_of.array(), text.tokens.offsets)


def links_of_words(links: Alignments, source: WholeWords, target: WholeWords) -> Alignments:
    """Two words are linked if any of their tokens are. Their confidences add up, to 1 at most."""
    if source.word_of is None and target.word_of is None:
        return links

    def joined(first: int, part: Alignments) -> Alignments:
        pairs = first + part.pair_numbers()
        ends = [words.positions(pairs, part.links[:, side]) for side, words in enumerate((source, target))]
        moved = Alignments(np.column_stack(ends), part.offsets, part.scores)
        _, firsts, which = np.unique(link_keys(moved)[0], return_index=True, return_inverse=True)
        kept = take_links(moved, firsts)
        scores = None if part.scores is None else np.bincount(which, part.scores).clip(max=1).astype(np.float32)
        return Alignments(kept.links, kept.offsets, scores)

    return _changed(links, joined)


def in_whole_words(bitext: Bitext, links: Alignments) -> tuple[Bitext, Alignments]:
    source, target = whole_words(bitext.source, links, 0), whole_words(bitext.target, links, 1)
    return replace(bitext, source=source.text, target=target.text), links_of_words(links, source, target)


def onto_verbal_nouns(bitext: Bitext, links: Alignments) -> Alignments:
    """A link to a Japanese "do" belongs to an unlinked noun before it: 失敗しました is listed as 失敗."""
    for side, text in enumerate((bitext.source, bitext.target)):
        words = text.vocabulary.words
        if _DO.search("".join(words)):
            kinds = [np.array([bool(kind.fullmatch(word)) for word in words]) for kind in (_DO, _VERBAL_NOUN)]
            links = _changed(links, partial(_onto_nouns, text.tokens, side, kinds))
    return links


def _onto_nouns(text: Ragged, side: int, kinds: list[np.ndarray], first: int, links: Alignments) -> Alignments:
    (does, is_noun), ends, tokens = kinds, links.links.copy(), text.values
    places = text.offsets[first + links.pair_numbers()] + ends[:, side]
    moves = (ends[:, side] > 0) & does[tokens[places]] & is_noun[tokens[places - 1]] & ~np.isin(places - 1, places)
    ends[moves, side] -= 1
    return normalized(Alignments(ends, links.offsets, links.scores))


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
        return _continues_listed_word(text, slice(0, len(text)))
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


def _runs(text: Text) -> Iterator[slice]:
    """Runs of sentences that are short enough to work on at once."""
    for first, stop in text.tokens.chunks(_TOKENS_AT_ONCE):
        release_pages()
        yield slice(first, stop)


def _sentences(text: Text, run: slice) -> tuple[np.ndarray, np.ndarray]:
    """Their tokens, and their offsets among those."""
    offsets = text.tokens.offsets[run.start : run.stop + 1]
    return text.tokens.values[offsets[0] : offsets[-1]], offsets - offsets[0]


def _changed(links: Alignments, change: Callable[[int, Alignments], Alignments]) -> Alignments:
    """`change` gets the number of a run's first pair, and the run's links."""

    def parts() -> Iterator[Alignments]:
        for first, stop in links.chunks(_TOKENS_AT_ONCE) or [Chunk(0, 0)]:
            release_pages()
            yield change(first, links[first:stop])

    return Alignments.concatenate(parts())


def _joined(text: Text, continuations: Callable[[slice], np.ndarray]) -> WholeWords:
    """The text with each token that continues a word added to the one before it."""
    marks = ArrayBuilder(bool)
    has_any = False
    for run in _runs(text):
        marks.add(found := continuations(run))
        has_any |= bool(found.any())
    if not has_any:
        return WholeWords.of_tokens(text)
    words, index, continues = np.array(text.vocabulary.words, object), dict[str, int](), marks.array()
    ids, offsets, word_of = ArrayBuilder(np.int32), OffsetsBuilder(), ArrayBuilder(np.int32)
    for run in _runs(text):
        tokens, own = _sentences(text, run)
        begins = ~continues[text.tokens.offsets[run.start] :][: len(tokens)]
        before = offsets_from(begins)
        if len(tokens):
            joined = np.add.reduceat(words[tokens], np.flatnonzero(begins))
            ids.add(np.array([index.setdefault(word, len(index)) for word in joined], np.int32))
        offsets.add(np.diff(before[own]))
        word_of.add(before[1:] - 1 - np.repeat(before[own[:-1]], np.diff(own)))
    in_words = replace(text, tokens=Ragged(ids.array(), offsets.array()), vocabulary=Vocabulary(list(index)))
    return WholeWords(in_words, word_of.array(), text.tokens.offsets)


def _continues_listed_word(text: Text, run: slice) -> np.ndarray:
    sentences = map(text.sentence, range(run.start, run.stop))
    return np.fromiter(chain.from_iterable(map(_listed_continuations, sentences)), bool)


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


class _Compounds:
    """Two neighbours are one word if they seldom occur apart.

    Links also show it where both mostly translate the same word, or where one seldom occurs without the other and the
    two mostly translate a single word.
    """

    def __init__(self, listed: WholeWords, links: Alignments | None, side: int) -> None:
        self._listed, self._links, self._side = listed, links, side
        words = listed.text.vocabulary.words
        self._is_tsheg = np.array([word in TSHEGS for word in words], bool)
        self._step = 2 if TSHEGS[0] in words else 1
        self._may_join = np.array([_may_join(word) for word in words], bool)
        runs = _runs(listed.text) if self._may_join.any() else ()
        keys, counts, same, single, apart = sum_by_key(map(self._counted, runs), [np.add] * 4)
        rarer, commoner = np.sort(listed.text.word_counts()[np.stack(split_keys(keys))], axis=0)
        are_one = (counts >= _LEAST_COUNT) & (counts >= _LEAST_SHARE * commoner) & (2 * apart < counts)
        are_one |= 2 * same >= counts
        are_one |= (counts >= _LEAST_COUNT) & (2 * counts > rarer) & (same + single >= _LEAST_SHARE * counts)
        self._keys = keys[are_one]

    def continuations(self, run: slice) -> np.ndarray:
        tokens, offsets = _sentences(self._listed.text, run)
        places, keys = self._neighbours(tokens, offsets)
        continues, places = np.zeros(len(tokens), bool), places[np.isin(keys, self._keys)]
        continues[places + 1] = continues[places + self._step] = True
        return continues

    def _neighbours(self, tokens: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the words that could be joined to the next, and a key for each two."""
        step = self._step
        are_parts = self._may_join[tokens[:-step]] & self._may_join[tokens[step:]]
        places = np.flatnonzero(are_parts & self._is_tsheg[tokens[1:-1]] if step == 2 else are_parts)
        places = places[np.equal(*(np.searchsorted(offsets, places + end, "right") for end in (0, step)))]
        return places, pair_keys(tokens[places], tokens[places + step])

    def _counted(self, run: slice) -> Tally:
        """For each two neighbours: 1, and whether they have the same link, a single one, or different ones."""
        tokens, offsets = _sentences(self._listed.text, run)
        places, keys = self._neighbours(tokens, offsets)
        linked = np.full(len(tokens), -1, np.int32)  # A position of the translation.
        if self._links is not None:
            links = self._links[run]
            pairs, own, other = links.pair_numbers(), links.links[:, self._side], links.links[:, 1 - self._side]
            linked[offsets[pairs] + self._listed.positions(run.start + pairs, own)] = other
        first, second = linked[places], linked[places + self._step]
        both = (first >= 0) & (second >= 0)
        kinds = both & (first == second), (first < 0) != (second < 0), both & (first != second)
        return keys, np.ones_like(keys), *(kind.astype(np.int64) for kind in kinds)


def _may_join(word: str) -> bool:
    return word not in _PARTICLES and _PART.fullmatch(word.replace(TSHEGS[0], "")) is not None
