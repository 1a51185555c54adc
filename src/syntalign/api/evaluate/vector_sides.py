"""Anyone's vectors as the evaluations take them: one language or two, and the words of a test set looked up in them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

from syntalign.data.spelling import known_form
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import fold
from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE, BilingualVectors
from syntalign.errors import InputError, UsageError
from syntalign.formats.word2vec import read_vectors
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.output import PathName

# A file of one language's vectors, a folder with both languages', or either in memory.
AnyVectors: TypeAlias = PathName | Vectors | BilingualVectors


@dataclass(frozen=True, eq=False)
class Side:
    name: str  # "source" or "target"
    vectors: Vectors

    def form(self, word: str) -> str | None:
        """The word as the vectors spell it: as written, in lower case, or in any case; a space may be an underscore."""
        for spelling in dict.fromkeys((word, word.replace(" ", "_"))):
            if form := known_form(spelling, self.words) or self._by_fold.get(fold(spelling)):
                return form
        return None

    def known(self, words: Iterable[str]) -> int:
        return sum(self.form(word) is not None for word in words)

    @cached_property
    def words(self) -> set[str]:
        return set(self.vectors.words)

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        """Files list frequent words first, so the first spelling wins."""
        return {fold(word): word for word in reversed(self.vectors.words)}


@dataclass(frozen=True)
class Sides:
    """The vectors for a test's first words and for its second ones. With one language, both are the same."""

    source: Side
    target: Side
    is_open: bool  # The user gave both languages at once, and so has not said which is for what.

    def choose(self, first: Sequence[str], second: Sequence[str], *, across: bool = False) -> tuple[Side, Side]:
        """Where it is open, the sides that know most of the words. `across` asks for two different ones."""
        options = [(self.source, self.target)]
        if self.is_open:
            options += [(self.target, self.source)]
            options += [] if across else [(self.source, self.source), (self.target, self.target)]
        if len(options) == 1:
            return options[0]
        of_first, of_second = ({side: side.known(words) for side in options[0]} for words in (first, second))
        return max(options, key=lambda sides: of_first[sides[0]] + of_second[sides[1]])


def load_sides(vectors: AnyVectors, target_vectors: AnyVectors | None, max_words: int | None = None) -> Sides:
    if max_words is not None and (not isinstance(max_words, Integral) or max_words < 1):
        raise UsageError(f"max words must be a whole number from 1, not {max_words}")
    check_one_standard_input(vectors, target_vectors)
    given = [_languages(each) for each in (vectors, target_vectors) if each is not None]
    if len(given) == 2 and any(len(languages) == 2 for languages in given):
        raise UsageError("give one folder with both languages' vectors, or a file for each language")
    inputs = [each for languages in given for each in languages]
    # Vectors that were trained on one language alone have an empty other side.
    loaded = [found for found in (_loaded(each, max_words) for each in inputs) if len(found)]
    if not loaded or len(loaded) < len(given):
        raise InputError("there are no vectors to evaluate")
    sides = [Side(name, each) for name, each in zip(("source", "target"), loaded, strict=False)]
    source, target = (side.vectors.matrix.shape[1] for side in (sides[0], sides[-1]))
    if source != target:
        raise InputError(
            f"the source vectors have {source} dimensions and the target's {target}; they must share a space"
        )
    return Sides(sides[0], sides[-1], is_open=len(given) < len(sides))


def vector_files(*vectors: AnyVectors | None) -> list[PathName]:
    inputs = [each for given in vectors if given is not None for each in _languages(given)]
    return [each for each in inputs if not isinstance(each, Vectors)]


def check_not_vectors(test_set: object, role: str) -> None:
    """The commands take the test set first, as `evaluate links` takes the gold; say so to whoever does otherwise."""
    if isinstance(test_set, Vectors | BilingualVectors) or (
        isinstance(test_set, str | os.PathLike)
        and (Path(test_set).suffix in (".vec", ".bin") or Path(test_set, SOURCE_FILE).is_file())
    ):
        raise UsageError(f"give the {role} first, and then the vectors")


def _languages(vectors: AnyVectors) -> list[PathName | Vectors]:
    if isinstance(vectors, BilingualVectors):
        return [vectors.source, vectors.target]
    if not isinstance(vectors, Vectors | str | os.PathLike):
        raise UsageError("vectors must be a file, a folder, BilingualVectors or Vectors(words, matrix)")
    if isinstance(vectors, Vectors) or not Path(vectors).is_dir():
        return [vectors]
    target = Path(vectors, TARGET_FILE)
    return [Path(vectors, SOURCE_FILE), *([target] if target.exists() else [])]


def _loaded(vectors: PathName | Vectors, max_words: int | None) -> Vectors:
    if not isinstance(vectors, Vectors):
        return read_vectors(vectors, limit=max_words)
    return vectors if max_words is None else Vectors(vectors.words[:max_words], vectors.matrix[:max_words])
