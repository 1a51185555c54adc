"""Looking words up in what `run` or `embed` wrote."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from syntalign.data.lexicon import Entry, Lexicon
from syntalign.data.spelling import close_spellings
from syntalign.data.vectors import Neighbour
from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE, BilingualVectors
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.dictionary import DICTIONARY_FILE, read_dictionary
from syntalign.runtime.output import PathName

DIRECTIONS = ("both", "forward", "reverse")


@dataclass(frozen=True)
class Lookup:
    """What a folder knows of one word in one direction.

    Attributes:
        word: The word as it was asked for.
        direction: "forward" for a source word, "reverse" for a target word, None for a word that is not known.
        translations: Dictionary entries, the best first. An entry's `target` is the translation in either direction.
        nearest: The other language's words with the nearest vectors.
        suggestions: For a word that is not known, known ones that are spelled like it.
    """

    word: str
    direction: Literal["forward", "reverse"] | None
    translations: list[Entry] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)


class _Way(NamedTuple):
    """The dictionary and the vectors, turned to translate in one direction."""

    direction: Literal["forward", "reverse"]
    lexicon: Lexicon
    vectors: BilingualVectors | None

    def look_up(self, word: str, top: int) -> Lookup:
        nearest = self.vectors.nearest(word, top=top) if self.vectors and word in self.vectors.source else []
        return Lookup(word, self.direction, self.lexicon.translations(word)[:top], nearest)

    def words(self) -> Iterable[str]:
        return chain(self.vectors.source if self.vectors else [], self.lexicon.source_words.words)


def translate(
    folder: PathName, words: str | Iterable[str], *, direction: str = "both", top: int = 5, encoding: str = "utf-8"
) -> list[Lookup]:
    """Find words' best translations in a folder's dictionary, and their nearest words in its vectors.

    Each call reads the folder, so pass all the words at once.

    Args:
        folder: What `run` wrote, or what `embed` wrote, which has no dictionary; or a dictionary as TSV or CSV.
        words: One word or several. Each is tried as written, then in lower case.
        direction: "forward" takes them as source words, "reverse" as target words, and "both" tries each.
        top: The most translations and the most nearest words to give.
        encoding: The dictionary's encoding, if a spreadsheet saved it in another.

    Returns:
        A `Lookup` for each word, in order; two for a word that both languages have.

    Raises:
        InputError: The folder holds neither dictionary nor vectors, or one of its files cannot be read.
    """
    check_choice("direction", direction, DIRECTIONS)
    if top < 1:
        raise UsageError(f"top must be 1 or more, not {top}")
    ways = [way for way in _read_folder(Path(folder), encoding) if direction in ("both", way.direction)]
    lookups = []
    for word in [words] if isinstance(words, str) else words:
        found = [lookup for way in ways if (lookup := way.look_up(word, top)).translations or lookup.nearest]
        known = chain.from_iterable(way.words() for way in ways)
        lookups += found or [Lookup(word, None, suggestions=close_spellings(word, known))]
    return lookups


def _read_folder(folder: Path, encoding: str) -> list[_Way]:
    remedy = "give the folder that `syntalign run` or `syntalign embed` wrote, or a file of `syntalign dictionary`"
    if not folder.exists():
        raise InputError(f"no such folder; {remedy}", folder)
    if not folder.is_dir():
        lexicon = read_dictionary(folder, encoding)
        return [_Way("forward", lexicon, None), _Way("reverse", lexicon.inverted(), None)]
    has_dictionary = (folder / DICTIONARY_FILE).exists()
    has_vectors = (folder / SOURCE_FILE).exists() or (folder / TARGET_FILE).exists()
    if not has_dictionary and not has_vectors:
        raise InputError(f"this folder holds neither {DICTIONARY_FILE} nor {SOURCE_FILE}; {remedy}", folder)
    lexicon = read_dictionary(folder / DICTIONARY_FILE, encoding) if has_dictionary else Lexicon.from_entries([])
    vectors = BilingualVectors.load(folder) if has_vectors else None
    return [_Way("forward", lexicon, vectors), _Way("reverse", lexicon.inverted(), vectors and vectors.swapped())]
