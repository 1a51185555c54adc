"""What a model is for: the languages and tokens that it learned from, and how it chooses links."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from syntalign.alignment.decoding import DecodingOptions
from syntalign.corpus.collection import are_files
from syntalign.corpus.files import is_path
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus, ReadOptions
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError
from syntalign.runtime.model_archive import ModelArchive
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.languages import same_language
from syntalign.text.tokenizing import TOKENIZERS

VERSION = 1

_SIDES = ("source", "target")
# A language shows in its commonest words, whatever the subject: in another text of it, they are at least common.
_COMMONEST, _COMMON = 20, 500
_LEAST_SHARED = 0.5
_FEWEST_WORDS = 12
_WORDS_TO_BE_CERTAIN = 400


@dataclass(frozen=True)
class ModelProfile:
    languages: tuple[str | None, str | None] = (None, None)
    tokenizer: str | None = None  # None if the text came as tokens.
    decoding: DecodingOptions = field(default_factory=DecodingOptions)
    common_words: tuple[list[str], list[str]] = ([], [])  # Of each side, from the commonest down.
    tokenizer_of_its_time: str | None = None  # For raw text, if the model is older than the record of its tokenizer.

    @classmethod
    def of(cls, bitext: Bitext, decoding: DecodingOptions) -> "ModelProfile":
        tokenizer = bitext.source.tokenizer or bitext.target.tokenizer
        return cls(bitext.languages, tokenizer, decoding, (_common_words(bitext.source), _common_words(bitext.target)))

    def with_words(self, source: list[str], target: list[str]) -> "ModelProfile":
        """For a model that now knows these words, from the commonest down."""
        source, target = (list(islice(filter(_is_word, words), _COMMON)) for words in (source, target))
        return replace(self, common_words=(source, target))

    def as_settings(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "languages": self.languages,
            "tokenizer": self.tokenizer,
            "decoding": self.decoding.as_settings(),
            "common_words": self.common_words,
        } | ({"tokenizer_of_its_time": self.tokenizer_of_its_time} if self.tokenizer_of_its_time else {})

    @classmethod
    def restore(cls, stored: ModelArchive, folder: PathName) -> "ModelProfile":
        """Raises KeyError, TypeError or ValueError for damage."""
        if (held := stored.profile) is None:  # Release 0.1.0 stored none, but its word lists start with common words.
            source, target = (list(filter(_is_word, stored.words.get(side, [])[:_COMMON])) for side in _SIDES)
            return cls(common_words=(source, target), tokenizer_of_its_time="rules-1")
        newer = held["version"] > VERSION
        if newer or not {held["tokenizer"], of_its_time := held.get("tokenizer_of_its_time")} <= {None, *TOKENIZERS}:
            raise InputError("a newer syntalign saved this model; upgrade syntalign to load it", folder)
        (source_language, target_language), (source, target) = held["languages"], held["common_words"]
        if not all(isinstance(name, str) for name in (source_language or "", target_language or "", *source, *target)):
            raise ValueError("a language or a word is no text")
        decoding = DecodingOptions.from_settings(held["decoding"])
        languages = source_language or None, target_language or None
        return cls(languages, held["tokenizer"], decoding, (source, target), of_its_time)

    def reading_for(self, reading: ReadOptions, source: Corpus, target: Corpus | None) -> ReadOptions:
        """Text is read as the training text was, unless the user says otherwise. Lists are in tokens already."""
        reading = replace(reading, tokenizer=self.tokenizer or self.tokenizer_of_its_time)
        if isinstance(source, Bitext) or is_prepared(source):
            return reading
        if reading.tokenize is None and (are_files(source, target) or (is_path(source) and is_path(target))):
            reading = replace(reading, tokenize=self.tokenizer is not None, model_chose_tokenize=True)
        return replace(reading, model_languages=self.languages)

    def read(self, given: ReadOptions, source: Corpus, target: Corpus | None, *, keep_text: bool = False) -> Bitext:
        return self.reading_for(given, source, target).read(source, target, keep_text=keep_text)

    def check_languages(self, bitext: Bitext) -> None:
        """Refuse text that names another language than the model does."""
        for side, ours, theirs in zip(_SIDES, self.languages, bitext.languages, strict=True):
            if ours and theirs and not same_language(ours, theirs):
                swapped = all(
                    a and b and same_language(a, b) for a, b in zip(self.languages[::-1], bitext.languages, strict=True)
                )
                remedy = "exchange the two sides" if swapped else "load a model of these languages, or train one"
                raise InputError(f"the model's {side} language is {ours}, and this text's is {theirs}; {remedy}")

    def notice_other_words(self, bitext: Bitext) -> None:
        """A model takes another language's words for unknown ones, and links them by spelling and position alone."""
        if misfit := self.misfit(bitext):
            log.warning(misfit)

    def misfit(self, bitext: Bitext, *, certain: bool = False) -> str | None:
        """What the commonest words say against this text. `certain` leaves out what too few words suggest."""
        found = _common_words(bitext.source), _common_words(bitext.target)
        source, target = map(set, self.common_words)
        first, second = map(set, found)
        straight = len(first & (source - target)) + len(second & (target - source))
        if len(first & (target - source)) + len(second & (source - target)) > 4 * straight + 3:
            return "The model knows SOURCE's words as target words, and TARGET's as source words; exchange the two."
        for side, known, words in zip(_SIDES, self.common_words, found, strict=True):
            if _are_other_languages(known, words) and min(len(known), len(words)) >= _WORDS_TO_BE_CERTAIN * certain:
                return (
                    f"The model does not fit this text: its commonest {side} words are {', '.join(known[:4])}, and the "
                    f"text's are {', '.join(words[:4])}. If that is another language, the results will be poor; "
                    "load a model of these languages, or train one."
                )
        return None


def _are_other_languages(known: list[str], words: list[str]) -> bool:
    """Whether each list lacks most of the other's commonest words. A short list may lack more of them by chance."""
    shorter = min(len(known), len(words))
    least = _LEAST_SHARED * (shorter / _COMMON) ** 0.5
    return shorter >= _FEWEST_WORDS and all(
        len(set(one[:_COMMONEST]) & set(other)) < least * len(one[:_COMMONEST])
        for one, other in ((known, words), (words, known))
    )


def _common_words(text: Text) -> list[str]:
    counts = text.word_counts()
    ids = np.argsort(-counts, kind="stable")[: min(2 * _COMMON, np.count_nonzero(counts))]
    folded = (fold(text.vocabulary.words[word]) for word in ids.tolist())
    return list(dict.fromkeys(filter(_is_word, folded)))[:_COMMON]


def _is_word(token: str) -> bool:
    """Numbers and punctuation are the same in most languages."""
    return token[:1].isalpha()
