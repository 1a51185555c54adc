"""The features of a pair: what the default aligner and the form of its sides show, with those of the other checks."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.words import WORD, JointVocabulary
from syntalign.data.vocabulary import Vocabulary
from syntalign.quality.judged_text import PAIRS_AT_ONCE, ChunkTokens, JudgedText, max_run_sums
from syntalign.quality.languages import LanguageCheck
from syntalign.quality.lengths import ExpectedLength
from syntalign.quality.lexicon import LexiconCheck, around
from syntalign.quality.own_links import LinkEnds, links_by_the_others
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import block_slices

# A word without a link adds its usual rate of links and this to a gap; a word with one takes _LINKED off.
_UNLINKED = 0.3
_LINKED = 0.7
# The classifier has met few longer sentences and no larger corpus, so these count as no more.
_LONGEST, _MOST_TOKENS = 80, 1e6
_USUAL_WORDS, _USUAL_LETTERS = (
    40,
    200,
)  # Until the model has met more, the two languages take as many words and letters.

_SURE_FIND = 2.0  # The lexicon's log ratio for a word whose translation is surely there.
_WORD_LETTERS = 5
_COMMON = 0.002  # A word that makes up this share of the text has half the content of a rare one.

_SMOOTHING, _EDGE_SMOOTHING = 2.0, 8.0  # in occurrences
_BIGRAM_SMOOTHING, _BIGRAM_BITS = 4.0, 19
_IN_A_NAME = 0.2  # The weight of a foreign word in a name, such as "New York" or "Bank of America".
_LONGEST_PARTICLE = 3
# A missing full stop adds these log odds of being cut short, but only to a side that has less than this share of its
# expected length, and only in a text that keeps so many of the other side's stops.
_BROKEN_OFF, _FAR_TOO_SHORT, _USUAL_STOPS = 4.0, 0.62, 0.7
_OPENING, _CLOSING = "([{（「『【", ")]}）」』】"
_PAUSES = ",;:.、，；。"
_QUOTES = "\"'`«»‹›“”„‘’‚"
_SAME_ENDS = str.maketrans("？؟！：…" + _QUOTES + "」』）", "??!:." + '"' * (len(_QUOTES) + 2) + ")")

_HABITS, _KINDS = ("start", "end", "pauses", "quotes"), 43

Features = dict[str, np.ndarray]


class PairFeatures(NamedTuple):
    """A value for each pair under each name. Both sides have the same names."""

    source: Features
    target: Features
    both: Features


class PairEvidence:
    """A model bound to a corpus. Threads call it at once, on chunks of pairs."""

    def __init__(self, model: JointModel, judged: JudgedText) -> None:
        self._judged, self._scorer = judged, model.scorer(judged.bitext)
        known, encoded = (model.source, model.target), (self._scorer.source, self._scorer.target)
        self._lexicon = LexiconCheck(model, encoded, judged)
        self._languages = LanguageCheck(model, judged)
        self._links = [
            _LinkedWords(known[side], known[1 - side], encoded[side].entries, model.word_links[side])
            for side in range(2)
        ]
        self._forms = [_SideForm(judged, side, known[side], known[1 - side]) for side in range(2)]
        sample = [ChunkTokens.of_rows(text, judged.sample) for text in judged.texts]
        self._habits = _Habits([form.habits(own) for form, own in zip(self._forms, sample, strict=True)])
        sample = [own.only(~is_shared) for own, is_shared in zip(sample, judged.shared(*sample), strict=True)]
        self._lengths = [ExpectedLength(judged, side, sample) for side in range(2)]
        source, target = map(_size, known)
        usual = np.array([_USUAL_WORDS, _USUAL_LETTERS])
        scale = np.sqrt((target + usual) / (source + usual))
        self._scales = scale, 1 / scale  # They make the two languages' words, and letters, as many on average.
        self._of_model = {
            # Low for free translations, for a small corpus, and for a bad one.
            "usual links": model.word_links.source.sum() * (1 / source[0] + 1 / target[0]) / 2,
            "training text": np.log(np.clip((source[0] + target[0]) / 2, 30, _MOST_TOKENS)),
        }

    def __call__(self, chunk: Chunk) -> PairFeatures:
        judged = self._judged
        tokens = tuple(ChunkTokens.of(text, chunk) for text in judged.texts)
        shared, places = judged.shared(*tokens), judged.places_in_sample(chunk)
        wider = around(chunk, len(judged.bitext))
        letters = np.array([self._letters(side, wider) for side in range(2)])
        sides, ratios = zip(*self._lexicon(chunk, letters), strict=True)
        letters = letters[:, chunk.start - wider.start : chunk.stop - wider.start]
        words = np.array([own.lengths * scale[0] for own, scale in zip(tokens, self._scales, strict=True)])
        length = np.clip(words.mean(axis=0), 1, _LONGEST)
        languages, links = self._languages(tokens, shared, places), links_by_the_others(self._scorer, chunk)
        unshared = [own.only(~is_shared) for own, is_shared in zip(tokens, shared, strict=True)]
        habits = [form.habits(own) for form, own in zip(self._forms, tokens, strict=True)]
        for side, features in enumerate(sides):
            features |= self._lengths[side].features(unshared, places) | self._habits.features(
                side, habits, places >= 0
            )
            spare = judged.words[side].letters[tokens[side].ids] * self._scales[side][1] * ~shared[side]
            spare *= np.clip(1 - ratios[side] / _SURE_FIND, 0, 1)
            excess = np.clip(np.log((letters[side] + 3) / (letters[1 - side] + 3)), -2.5, 2.5)
            features |= languages[side] | self._links[side].features(
                tokens[side], tokens[1 - side], length, links[side], spare
            )
            features |= self._forms[side].features(tokens[side], shared[side], places >= 0)
            features["more letters"], features["surely more letters"] = excess, np.arcsinh(excess * np.sqrt(length))
            is_open = self._forms[side].lacks_its_stop(tokens[side], chunk)
            features["by its end"] = _BROKEN_OFF * (is_open & (excess < np.log(_FAR_TOO_SHORT)))
            features["more words"] = np.clip(np.log((words[side] + 1) / (words[1 - side] + 1)), -2.5, 2.5)
        for name in ("content", "lost content", "lost letters", "lost letters at the end", "lost letters at the start"):
            more = np.clip(sides[0][name] - sides[1][name], -3, 3)
            sides[0][f"more {name}"], sides[1][f"more {name}"] = more, -more
        ends = [own.last(form.ends[own.ids]) for own, form in zip(tokens, self._forms, strict=True)]
        both = {
            "length": np.log(length),
            "shortness": 1 / length,
            "same words": (sides[0]["own words"] == 0) & (sides[1]["own words"] == 0),
            "other ends": ends[0] != ends[1],
            **{name: np.full(chunk.size, value) for name, value in self._of_model.items()},
        }
        return PairFeatures(sides[0], sides[1], both)

    def _letters(self, side: int, chunk: Chunk) -> np.ndarray:
        tokens = ChunkTokens.of(self._judged.texts[side], chunk)
        return np.asarray(tokens.sums(self._judged.words[side].letters[tokens.ids]) * self._scales[side][1])


def _size(language: JointVocabulary) -> np.ndarray:
    """The words and the letters of the training text."""
    letters = np.fromiter(map(len, language.words.words), np.int32, len(language.words))
    return np.array([language.occurrences.sum(), language.occurrences @ letters])


def _content(occurrences: np.ndarray, total: float) -> np.ndarray:
    """Next to 0 for a function word, and about 1 for a rare one."""
    return 1 / (1 + occurrences / (_COMMON * total + 3))


def _all_content(language: JointVocabulary) -> float:
    return float(language.occurrences @ _content(language.occurrences, language.occurrences.sum()))


class _LinkedWords:
    """How well the words of one side are explained by the other side."""

    def __init__(
        self, language: JointVocabulary, other: JointVocabulary, entries: np.ndarray, links: np.ndarray
    ) -> None:
        words = np.minimum(entries[:, WORD], len(language.words))
        self._links, self._occurrences = np.append(links, 0)[words], np.append(language.occurrences, 1)[words]
        total = language.occurrences.sum()
        self._surprise = np.log(total / self._occurrences)
        self._content = _content(self._occurrences, total)
        self._scale = np.sqrt((_all_content(other) + _USUAL_WORDS) / (_all_content(language) + _USUAL_WORDS))

    def features(
        self, tokens: ChunkTokens, others: ChunkTokens, length: np.ndarray, links: LinkEnds, spare: np.ndarray
    ) -> Features:
        """`spare` has each token's letters, as far as the lexicon finds no translation of it."""
        pairs, positions, other_positions, counts, log_likelihoods = links
        ids = tokens.ids
        linked = np.minimum(np.bincount(tokens.offsets[pairs] + positions, counts, len(ids)), 1)
        rate = np.clip((self._links[ids] - linked) / (self._occurrences[ids] + 1), 0, 1)
        gaps = max_run_sums(tokens, (1 - linked) * (rate + _UNLINKED) - linked * _LINKED)
        # The log of how much likelier a word is, on average, once the other side is known.
        gain = np.clip((log_likelihoods + tokens.sums(self._surprise[ids])) / (tokens.lengths + 1), -4, 8)
        content = self._content[ids]
        lost = (1 - linked) * content
        late = (np.arange(len(ids)) - tokens.offsets[tokens.pairs] + 0.5) / tokens.lengths[tokens.pairs]
        # If the other side is cut short, its words' links lie early in this one, or late.
        ours, theirs = (positions + 0.5) / tokens.lengths[pairs], (other_positions + 0.5) / others.lengths[pairs]
        drift, bend = (
            np.bincount(pairs, counts * each, len(length)) for each in (ours - theirs, np.abs(ours - theirs))
        )
        # In letters, a compound weighs as much as the words that it translates.
        lost_letters = (1 - linked) * spare * (1 + content) / _WORD_LETTERS / 2
        _, at_start, at_end = max_run_sums(tokens, lost_letters - linked * (content + _UNLINKED))
        return {
            "lost letters": np.sqrt(tokens.sums(lost_letters)).clip(max=8),
            "lost letters at the start": np.log1p(at_start),
            "lost letters at the end": np.log1p(at_end),
            "drift": drift / (tokens.sums(linked) + 1),
            "bend": bend / (tokens.sums(linked) + 1),
            "content": np.log(tokens.sums(content) * self._scale + 0.5).clip(max=np.log(_LONGEST)),
            "lost content": np.sqrt(tokens.sums(lost) * self._scale),
            "lost for each word": tokens.sums(lost) / (tokens.sums(content) + 0.5),
            "lost late": tokens.sums(lost * (2 * late - 1)) / np.sqrt(tokens.sums(content) + 0.5),
            "last content": tokens.last(content),
            "gain": gain,
            "sure gain": np.arcsinh(gain * np.sqrt(length) / 2),
            "linked": tokens.sums(linked) / np.maximum(tokens.lengths, 1),
            "coverage": (tokens.sums(linked * rate**2) + 0.5) / (tokens.sums(rate**2) + 0.5),
            "usually linked": tokens.sums(rate) / (tokens.lengths + 1),
            "last linked": tokens.last(linked),
            **dict(zip(("gap", "first gap", "last gap"), np.log1p(gaps), strict=True)),
        }


def _counts(groups: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each word, how many of these tokens are of its group. A last 0 serves a side without words."""
    return np.append(np.bincount(groups[ids], minlength=groups.max(initial=0) + 1)[groups], 0)


class _Habits:
    """How far this corpus's two sides keep to the same form. Some translators start every message with a capital."""

    def __init__(self, sample: list[np.ndarray]) -> None:
        cells = sample[0] * _KINDS + sample[1]
        self._counts = np.array([np.bincount(own, minlength=_KINDS**2) for own in cells]).reshape(-1, _KINDS, _KINDS)

    def features(self, side: int, habits: list[np.ndarray], is_sampled: np.ndarray) -> Features:
        """The surprise at this side's form, given the other side's."""
        features = {}
        for name, counts, ours, theirs in zip(_HABITS, self._counts, habits[side], habits[1 - side], strict=True):
            counts = counts.T if side else counts
            here, in_all = (
                np.maximum(each - is_sampled, 0) for each in (counts[ours, theirs], counts.sum(axis=0)[theirs])
            )
            features[f"unusual {name}"] = -np.log((here + np.where(ours == theirs, 2, 0.3)) / (in_all + 3)).clip(-6)
        return features


class _SideForm:
    """How one side starts and ends, and what it has in common with the other side.

    A copy aligns perfectly, so links cannot tell it from a translation. Its words can: "the" belongs to one side of
    the corpus, while names and numbers stand on both sides equally often and say nothing.
    """

    def __init__(self, judged: JudgedText, side: int, own: JointVocabulary, other: JointVocabulary) -> None:
        text, self._words = judged.texts[side], judged.words[side]
        words, forms, is_word = self._words.plain, self._words.forms, self._words.is_word
        self._own, self._other = (
            np.append(language.occurrences, 0)[language.words.ids(judged.forms.words)][forms]
            for language in (own, other)
        )
        self._is_title, is_lower, is_plain = (
            np.fromiter(map(test, words), bool, len(words)) for test in (str.istitle, str.islower, str.isalpha)
        )
        self._is_lower = is_lower & is_plain
        self._case = np.where(is_lower, -1, np.fromiter((word[:1].isupper() for word in words), bool, len(words)))
        # The last character of punctuation, and numbers, placeholders and names such as `PATH_MAX`.
        self.ends, self._depth, self._is_code = (
            np.zeros(len(words), np.int32),
            np.zeros(len(words)),
            ~is_word & (self._words.letters > 0),
        )
        for row in np.flatnonzero(~is_plain).tolist():
            word = words[row]
            if is_word[row]:
                self._is_code[row] = "_" in word[1:] or any(map(str.isdigit, word))
            elif word and not any(map(str.isalnum, word)):
                self._is_code[row], self.ends[row] = False, ord(word[-1].translate(_SAME_ENDS))
                self._depth[row] = sum(map(word.count, _OPENING)) - sum(map(word.count, _CLOSING))
        self._is_quote = self.ends == ord('"')
        self._is_pause = np.isin(self.ends, list(map(ord, _PAUSES)))
        sample = ChunkTokens.of_rows(text, judged.sample)
        # A word's own habits back off to those of its ending and case, which stand in for a part of speech.
        _, endings = Vocabulary.encode(word[-2:] for word in words)
        self._edges = [
            [_counts(groups, sample.ids[places]) for groups in (endings * 3 + self._case + 1, forms)]
            for places in (slice(None), sample.offsets[:-1], sample.offsets[1:] - 1)
        ]
        self._of_bigrams = [
            [np.bincount(each, minlength=1 << _BIGRAM_BITS).astype(np.int32) for each in (edge(bigrams), bigrams)]
            for edge, bigrams in zip((sample.first, sample.last), self._bigrams(sample), strict=True)
        ]
        self._at_an_edge = (len(sample.lengths) + 1) / (len(sample.ids) + 10)
        self._judged, self._side, kept, stops = judged, side, 0, _SMOOTHING
        for span in block_slices(len(text), PAIRS_AT_ONCE):
            stops += np.count_nonzero(theirs := judged.has_stop(1 - side, span))
            kept += int(np.count_nonzero(judged.has_stop(side, span) & theirs))
        self._keeps_stops = kept > _USUAL_STOPS * stops

    def habits(self, tokens: ChunkTokens) -> np.ndarray:
        """A row for each of `_HABITS`, of numbers under `_KINDS`."""
        ids = tokens.ids
        start = np.where(self._is_code[ids], 3, np.where(self.ends[ids] > 0, 4, self._case[ids] + 1))
        end = np.where(
            self._is_code[ids], _KINDS - 1, np.where(self.ends[ids] > 0, self.ends[ids] % (_KINDS - 2) + 1, 0)
        )
        counts = [np.minimum(tokens.sums(each[ids]), _KINDS - 1) for each in (self._is_pause, self._is_quote)]
        return np.array([tokens.first(start), tokens.last(end), *counts], np.intp)

    def lacks_its_stop(self, tokens: ChunkTokens, chunk: Chunk) -> np.ndarray:
        """Whether it ends in a word or a comma, where the other side has a full stop."""
        ours, theirs = (self._judged.has_stop(side, slice(*chunk)) for side in (self._side, 1 - self._side))
        is_open = np.isin(tokens.last(self.ends[tokens.ids]), (0, ord(",")))
        return np.asarray(theirs & ~ours & is_open & self._keeps_stops)

    def features(self, tokens: ChunkTokens, shared: np.ndarray, is_sampled: np.ndarray) -> Features:
        ids, is_word = tokens.ids, self._words.is_word[tokens.ids]
        own, other = (np.maximum(counts[ids] - shared, 0) for counts in (self._own, self._other))
        lean = (other - own) / (other + own + _SMOOTHING) * is_word
        votes = lean * np.abs(lean)
        votes[(votes > 0) & self._in_names(tokens)] *= _IN_A_NAME
        words = tokens.sums(is_word)
        features = {
            "words": np.log1p(np.minimum(words, _LONGEST)),
            "of the other language": np.arcsinh(tokens.sums(np.maximum(votes, 0))),
            "of its own language": np.arcsinh(tokens.sums(np.maximum(-votes, 0))),
            "shared": tokens.sums(shared & is_word) / (words + 1),
            "shared in lower case": np.log1p(tokens.sums(shared & self._is_lower[ids])),
            "shared codes": np.log1p(tokens.sums(shared & self._is_code[ids])),
            "own codes": np.log1p(tokens.sums(~shared & self._is_code[ids])),
            "own marks": np.log1p(tokens.sums(~shared & (self.ends[ids] > 0))),
            "open brackets": np.minimum(np.abs(tokens.sums(self._depth[ids])), 1),
            "open quotes": tokens.sums(self._is_quote[ids]) % 2,
            "first case": tokens.first(self._case[ids]),
            "ends in a mark": tokens.last(self.ends[ids]) > 0,
        }
        anywhere, *edges = self._edges
        ends = zip(
            ("first", "last"), (tokens.first, tokens.last), edges, self._bigrams(tokens), self._of_bigrams, strict=True
        )
        for name, edge, at_edge, bigrams, of_bigrams in ends:
            ratio, word = 1.0, edge(ids)
            for counts in zip(at_edge, anywhere, strict=True):
                here, in_all = (np.maximum(each[word] - is_sampled, 0) for each in counts)
                ratio = (here / self._at_an_edge + _EDGE_SMOOTHING * ratio) / (in_all + _EDGE_SMOOTHING)
            features[f"usual {name} word"] = np.log(ratio + 0.01)
            here, in_all = (np.maximum(each[edge(bigrams)] - is_sampled, 0) for each in of_bigrams)
            ratio = (here / self._at_an_edge + _BIGRAM_SMOOTHING * ratio) / (in_all + _BIGRAM_SMOOTHING)
            features[f"usual {name} two words"] = np.log(ratio + 0.01) * (tokens.lengths > 1)
        return features

    def _bigrams(self, tokens: ChunkTokens) -> tuple[np.ndarray, np.ndarray]:
        """A hash of each token with the next one, and with the one before."""
        forms = self._words.forms[tokens.ids].astype(np.uint32) * np.uint32(0x9E3779B1)
        mixed = (forms ^ forms >> 15) * np.uint32(0x85EBCA6B) + np.roll(forms, -1)
        keys = ((mixed ^ mixed >> 13) * np.uint32(0xC2B2AE35) >> 32 - _BIGRAM_BITS).astype(np.intp)
        return keys, np.roll(keys, 1)

    def _in_names(self, tokens: ChunkTokens) -> np.ndarray:
        capital = self._is_title[tokens.ids]
        is_first, is_last = np.diff(tokens.pairs, prepend=-1) > 0, np.diff(tokens.pairs, append=-1) != 0
        after_capital, before_capital = np.roll(capital, 1) & ~is_first, np.roll(capital, -1) & ~is_last
        is_particle = after_capital & before_capital & (self._words.letters[tokens.ids] <= _LONGEST_PARTICLE)
        return np.where(capital, ~is_first | before_capital, is_particle)
