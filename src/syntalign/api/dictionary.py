"""From parallel text to a dictionary of words and multiword terms."""

from syntalign.corpus.reading import Corpus, read
from syntalign.data.bitext import Bitext
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.terminology.dictionary import Dictionary as Dictionary
from syntalign.terminology.dictionary import Limits, extract_dictionary

_FEW_PAIRS = 1000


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
    spaces = None if vectors is None else (vectors.source, vectors.target)
    if len(bitext) < _FEW_PAIRS and linking.links is None and linking.load is None:
        log.warning(
            f"Links learned from {len(bitext):,} pairs confuse words that come together, so check the entries. "
            "More text, --glossary or --load gives better ones."
        )
    terms = extract_dictionary(bitext, linking.alignments(bitext, confidences=True), limits, spaces)
    if not terms:
        log.warning("No pair of terms is aligned often enough, so the dictionary is empty.")
    return terms
