"""A language pair's corpus and test sets, for the embedding paper's tables. English is always the source."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from syntalign.api.evaluate.vectors import read_document_set, wordnet_dictionary
from syntalign.api.parse import parse
from syntalign.corpus.reading import ReadOptions, read, read_text
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.evaluation.classification import DocumentSet
from syntalign.evaluation.induction import scaled_cut_off
from syntalign.evaluation.word_order import word_order
from syntalign.formats.ratings import Rating, read_ratings
from syntalign.formats.word_pairs import WordPair, read_word_pairs
from syntalign.linking.given import links_for
from syntalign.linking.source import LinkSource
from syntalign.reproduction.cache import LINKS, NUMBERS, TREES, ResultCache
from syntalign.reproduction.corpora import Setup, leading


class DataLayout(NamedTuple):
    corpus: str
    has_trees: bool
    long_code: str  # In the names of wordnets and of SIB-200's folders.
    cross_lingual_ratings: str
    more_text: str | None = None  # A larger corpus, to stand in for Wikipedia.


LANGUAGES = {
    "de": DataLayout("mixed-en-de", True, "deu", "semeval17-en-de.csv"),
    "fr": DataLayout("europarl-en-fr", True, "fra", "rg65_EN-FR.txt", "hansards-en-fr"),
    "es": DataLayout("europarl-en-es", False, "spa", "semeval17-en-es.csv"),
}
ENGLISH_RATINGS = {"simlex": "SimLex-999.txt", "rw": "rw.txt", "scws": "scws-1762.txt"}


@dataclass(frozen=True)
class PairData:
    """Each part is read or made when it is first needed, and once."""

    language: str
    setup: Setup
    cache: ResultCache

    @property
    def name(self) -> str:
        return f"en-{self.language}"

    @property
    def sources(self) -> DataLayout:
        return LANGUAGES[self.language]

    @cached_property
    def corpus_conditions(self) -> list[object]:
        """All that the text, its trees and its links depend on."""
        return [_digest(self._corpus_files), self.setup.pairs, None if self.sources.has_trees else self.setup.parser]

    @cached_property
    def conditions(self) -> list[object]:
        """The same with the test sets. Asking for it finds any file that is missing."""
        documents = [file for files in self._document_files for file in files]
        files = [*self._rating_files.values(), *self._wordnet_files, self._muse_file, *documents]
        return [*self.corpus_conditions, _digest(files)]

    @cached_property
    def more_text_conditions(self) -> list[object]:
        return [_digest(self._more_text_files or self._corpus_files), self.setup.pairs]

    @cached_property
    def bitext(self) -> Bitext:
        """Where the corpus has no trees, the English side is parsed; `embed` projects those trees."""
        english, foreign = self._corpus_files
        bitext = read(english, foreign, threads=self.setup.threads)
        if self.setup.pairs is not None:
            bitext = leading(bitext, self.setup.pairs)
        if self.sources.has_trees:
            return bitext
        parsing = partial(parse, bitext.source, parser=self.setup.parser, threads=self.setup.threads)
        return replace(bitext, source=self.cache.get(TREES, f"{self.name}.trees", self.corpus_conditions, parsing))

    @cached_property
    def links(self) -> Alignments:
        def align() -> Alignments:
            return LinkSource(reading=ReadOptions(threads=self.setup.threads)).alignments(self.bitext, confidences=True)

        links = self.cache.get(LINKS, f"{self.name}.links", self.corpus_conditions, align)
        links_for(self.bitext, links)  # Refuses kept links that do not fit.
        return links

    def more_text(self, side: int) -> Text:
        if not self._more_text_files:
            return (self.bitext.source, self.bitext.target)[side]
        text = read_text(self._more_text_files[side])
        return text if self.setup.pairs is None else leading(Bitext(text, text), self.setup.pairs).source

    @cached_property
    def ratings(self) -> dict[str, list[Rating]]:
        return {name: read_ratings(file) for name, file in self._rating_files.items()}

    @cached_property
    def wordnet(self) -> list[WordPair]:
        english, foreign = self._wordnet_files
        return wordnet_dictionary(english, foreign, self.bitext)

    @cached_property
    def muse(self) -> list[WordPair]:
        return read_word_pairs(self._muse_file)

    @cached_property
    def documents(self) -> list[list[DocumentSet]]:
        """The training and test documents from English to the other language, and those for the way back."""
        return [list(map(read_document_set, files)) for files in self._document_files]

    @cached_property
    def facts(self) -> dict[str, float]:
        """What the tables say of the corpus."""

        def count() -> dict[str, float]:
            order = word_order(self.bitext, self.links)
            return {
                "pairs": len(self.bitext),
                "tokens": len(self.bitext.source.tokens.values),
                "word_order": order.kept,
                "word_order_of_linked": order.kept_of_linked,
                "cut_off": scaled_cut_off(self.bitext.source),
                "dictionary_pairs": len(self.wordnet),
            }

        return self.cache.get(NUMBERS, f"{self.name}.corpus", self.conditions, count)

    @property
    def _corpus_files(self) -> list[Path]:
        return self._training_files(self.sources.corpus, ".conllu" if self.sources.has_trees else "")

    @property
    def _more_text_files(self) -> list[Path]:
        return self._training_files(self.sources.more_text) if self.sources.more_text else []

    def _training_files(self, folder: str, suffix: str = "") -> list[Path]:
        return [self.setup.file(folder, f"train.{language}{suffix}") for language in ("en", self.language)]

    @property
    def _rating_files(self) -> dict[str, Path]:
        names = ENGLISH_RATINGS | {"clws": self.sources.cross_lingual_ratings}
        return {key: self.setup.file("similarity", name) for key, name in names.items()}

    @property
    def _wordnet_files(self) -> list[Path]:
        return [self.setup.file("dictionaries/omw", f"wn-wikt-{code}.tab") for code in ("eng", self.sources.long_code)]

    @property
    def _muse_file(self) -> Path:
        return self.setup.file("dictionaries/muse", f"{self.name}.0-5000.txt")

    @property
    def _document_files(self) -> list[list[Path]]:
        english, foreign = (f"classification/sib200/{code}_Latn" for code in ("eng", self.sources.long_code))
        ways = ((english, foreign), (foreign, english))
        return [[self.setup.file(train, "train.tsv"), self.setup.file(test, "test.tsv")] for train, test in ways]


def _digest(files: list[Path]) -> list[str]:
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digests
