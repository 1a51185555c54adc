"""From parallel text to a dictionary of words and multiword terms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import overload

from syntalign.corpus.reading import Corpus, read
from syntalign.data.bitext import Bitext
from syntalign.data.terms import Term
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import fold
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.formats.tbx import write_tbx
from syntalign.formats.terms import format_for, write_csv, write_muse, write_tsv
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.progress import log
from syntalign.terminology.terms import Limits, extract_terms
from syntalign.text.languages import as_code

_COMPARED_WORDS = 2000
_FEW_PAIRS = 1000


class Dictionary(Sequence[Term]):
    """What `dictionary` found: the commonest source terms first, function words last, and best translations first."""

    def __init__(self, terms: list[Term], languages: tuple[str | None, str | None]) -> None:
        self._terms, self._languages = terms, languages

    def __len__(self) -> int:
        return len(self._terms)

    @overload
    def __getitem__(self, index: int) -> Term: ...
    @overload
    def __getitem__(self, index: slice) -> list[Term]: ...
    def __getitem__(self, index: int | slice) -> Term | list[Term]:
        return self._terms[index]

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms)

    def __repr__(self) -> str:
        return f"<Dictionary: {len(self):,} entries>"

    def translations(self, term: str) -> list[Term]:
        """A source term's entries, the best first. Letter case does not matter."""
        return list(self._by_source.get(fold(" ".join(term.split())), ()))

    def save(self, path: PathName | None = None, *, format: str | None = None) -> None:
        """Write "tsv", "csv", "tbx" or "muse" to a file or standard output. The default goes by the file's suffix."""
        form = format_for(path, format)
        with open_output(path) as stream:
            if form == "tbx":
                source, target = map(as_code, self._languages)
                if not (source and target):
                    log.warning("TBX names each term's language; give --languages, as in en,de, for tools to see them.")
                write_tbx(self, (source or "x-source", target or "x-target"), stream)
            else:
                {"tsv": write_tsv, "csv": write_csv, "muse": write_muse}[form](self, stream)

    @cached_property
    def _by_source(self) -> dict[str, list[Term]]:
        by_source = defaultdict(list)
        for term in self:
            by_source[fold(term.source)].append(term)
        return by_source


def dictionary(
    source: Corpus,
    target: Corpus | None = None,
    *,
    min_count: int = 1,
    min_length: int = 1,
    max_length: int = 5,
    top: int | None = None,
    vectors: PathName | BilingualVectors | None = None,
    links: Links | None = None,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Dictionary:
    """Find a corpus's words and multiword terms, with their translations. On a side with trees, terms are noun phrases.

    Args:
        source: A file, a list of token lists, or what `read` returned. With `keep_text`, examples are as written.
        target: The translation of `source`, unless that holds both sides.
        min_count: Leave out pairs that were aligned less often. A multiword term needs 2 in any case.
        min_length: Leave out entries with fewer words than this on both sides; 2 gives multiword terms only.
        max_length: The most words in a term.
        top: The most translations of a term; by default all the likely ones.
        vectors: What `embed` returned, or a folder of `embed` or `run`. They help to rank rare words' translations.
        links: The corpus's links. Without them or `load`, the default aligner is trained.
        load: A trained aligner, or its folder.
        glossary: Terms that guide the training.
        seed: The same seed gives the same dictionary.
        threads: How many cores to use; all by default.
    """
    limits = Limits(min_count, min_length, max_length, top)
    linking = LinkSource(links=links, load=load, glossary=glossary, seed=seed, threads=threads)
    spaces = opened_vectors(vectors)
    if not isinstance(source, Bitext) or target is not None:
        source = read(source, target, keep_text=True, threads=threads)
    return build_dictionary(source, linking, limits, spaces)


def opened_vectors(vectors: PathName | BilingualVectors | None) -> BilingualVectors | None:
    return vectors if vectors is None or isinstance(vectors, BilingualVectors) else BilingualVectors.load(vectors)


def build_dictionary(
    bitext: Bitext, linking: LinkSource, limits: Limits, vectors: BilingualVectors | None
) -> Dictionary:
    spaces = None if vectors is None else _facing(bitext, vectors)
    if len(bitext) < _FEW_PAIRS and linking.links is None and linking.load is None:
        log.warning(
            f"Links learned from {len(bitext):,} pairs confuse words that come together, so check the entries. "
            "More text, --glossary or --load gives better ones."
        )
    terms = extract_terms(bitext, linking.alignments(bitext, confidences=True), limits, spaces)
    if not terms:
        log.warning("No pair of terms is aligned often enough, so the dictionary is empty.")
    return Dictionary(terms, bitext.languages)


def _facing(bitext: Bitext, vectors: BilingualVectors) -> tuple[Vectors, Vectors]:
    """The two languages' vectors in the corpus's order, whichever way round they were trained."""
    source, target = (text.vocabulary.words[:_COMPARED_WORDS] for text in (bitext.source, bitext.target))
    return max(
        [(vectors.source, vectors.target), (vectors.target, vectors.source)],
        key=lambda pair: sum(word in pair[0] for word in source) + sum(word in pair[1] for word in target),
    )
