"""From parallel text to something to look at."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.api.embed import embed
from syntalign.corpus.reading import Corpus, read
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import SOURCE_FILE, BilingualVectors
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.link_faults import check_links
from syntalign.formats import naacl
from syntalign.linking.aligner import Aligner
from syntalign.linking.given import Links, as_link_file, check_one_standard_input, notice_base
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.quality.scoring import can_score, score_pairs
from syntalign.report.corpus import PairSelection, Reference, ScoredCorpus, linked_shares, pairs_to_align
from syntalign.report.views import PAGE_PAIRS, View, check_one_pair, form_of_file
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName, check_file_writable, check_not_an_input
from syntalign.runtime.progress import log

# A folder with source.vec and target.vec, or what `embed` returned; False for a page without a map.
MapVectors = PathName | BilingualVectors | Literal[False]

# Vectors that are trained just for the map see about so many source tokens, and need at least so many.
_MOST_TOKENS_FOR_A_MAP, _FEWEST_TOKENS_FOR_A_MAP = 500_000, 1000
_MAP_DIMENSIONS = 100


def view(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    links: Links | None = None,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    gold: Links | None = None,
    compare: Links | None = None,
    pairs: int | Iterable[int] | None = None,
    word: str | None = None,
    lowest: int | None = None,
    vectors: MapVectors | None = None,
    sample: int = PAGE_PAIRS,
    seed: int = 0,
    threads: int | None = None,
) -> View:
    """Sentence pairs with their links, to print, to display in Jupyter, or to save as one HTML page or as SVG.

    Of a very large corpus, only a sample and the pairs asked for are aligned, unless `links` are given.

    Args:
        source: A file, a list of token lists, or what `read` returned. Trees are shown where there are any.
        target: The translation of `source`, unless that holds both sides.
        output: A file for `View.save`: .html, .txt, or .svg for a single pair.
        links: The corpus's links. Without them or `load`, the default aligner is trained first.
        load: A model to align with.
        glossary: Terms that guide the training.
        gold: Gold links of the first pairs, to show the differences from.
        compare: A second system's links, likewise.
        pairs: Only these pairs, numbered from 0.
        word: Only pairs that have this word on either side, in any letter case.
        lowest: Only so many pairs, those with the lowest scores.
        vectors: For the page's map. By default those that `run` left in `load`, or else new ones; False for no map.
        sample: The most pairs that the page holds.
        seed: Seeds the training and the samples.
        threads: How many cores to use; all by default.
    """
    linking = LinkSource(links=links, load=load, glossary=glossary, seed=seed, threads=threads)
    viewing = Viewing(linking, PairSelection.of(pairs, word, lowest), gold, compare, vectors, sample)
    viewing.check(output, source, target)
    result = viewing.of(read(source, target, threads=threads), title_of(source, target), output)
    if output is not None:
        result.save(output)
    return result


@dataclass(frozen=True)
class Viewing:
    """The options of `view`."""

    linking: LinkSource
    choice: PairSelection
    gold: Links | None = None
    compare: Links | None = None
    vectors: MapVectors | None = None
    sample: int = PAGE_PAIRS

    def check(self, output: PathName | None, *inputs: object) -> None:
        """Refuse bad options before the corpus is read."""
        if self.sample < 1:
            raise UsageError(f"the sample must have 1 pair or more, not {self.sample}")
        inputs = (*inputs, *self.linking.files, self.gold, self.compare)
        check_one_standard_input(*inputs)
        if output is not None:
            form_of_file(output)
            check_file_writable(output)
            check_not_an_input(output, *(name for name in inputs if isinstance(name, str | os.PathLike)))

    def of(self, bitext: Bitext, title: str, output: PathName | None) -> View:
        """Whatever can fail is read and checked before any training."""
        matches = self.choice.matches(bitext)
        form = None if output is None else form_of_file(output)
        if form == "svg":
            check_one_pair(min(len(matches), self.choice.lowest or len(matches)))
        given = [(self.gold, "the gold", True), (self.compare, "the second system", False)]
        files = [(self._fitting(links, role, bitext), is_gold) for links, role, is_gold in given if links is not None]
        loaded = self._loaded_vectors()

        if self.linking.links is not None:
            numbers, studied, model = np.arange(len(bitext)), bitext, None
            links = self.linking.alignments(bitext)
        else:
            needed = [self.choice.needed(matches), *(np.arange(len(file)) for file, is_gold in files if is_gold)]
            numbers = self._to_align(len(bitext), needed, form)
            studied = bitext if len(numbers) == len(bitext) else bitext_rows(bitext, numbers)
            model = self.linking.model(studied)
            links = Aligner(model).align(studied, threads=self.linking.threads)

        references = tuple(_reference(file, is_gold, numbers) for file, is_gold in files)
        scores, by_model = _scores(model, studied, links, self.linking.threads)
        subject = ScoredCorpus(studied, links, scores, by_model, numbers, len(bitext), references)
        vectors: Callable[[], Sequence[Vectors] | None] = cache(partial(self._map_vectors, subject, loaded))
        return View(subject, self.choice.rows(subject, matches), title, vectors, self.sample, self.linking.seed)

    def _to_align(self, total: int, needed: list[np.ndarray], form: str | None) -> np.ndarray:
        """Pairs besides the needed ones serve only to train on, to choose from, and for a page's word counts."""
        if self.linking.load is not None and self.choice.spans is not None and form != "html":
            return np.unique(np.concatenate(needed))
        numbers = pairs_to_align(total, needed, self.linking.seed)
        if len(numbers) < total:
            log.warning(f"Aligning a sample of {len(numbers):,} of the {total:,} pairs; to see them all, give --links.")
        return numbers

    def _fitting(self, links: Links, role: str, bitext: Bitext) -> LinkFile:
        """Links of the first pairs, once it is certain that they fit them."""
        file = naacl.placed(as_link_file(links, role, None, self.linking.encoding))
        if not len(file.links.links):
            raise InputError("there are no links to compare with", file.name)
        if len(file) > len(bitext) and file.links.offsets[len(bitext)] == file.links.offsets[-1]:
            file = file.covering(file.first_number, len(bitext))  # Empty lines at the end.
        check_links(file, bitext_rows(bitext, np.arange(len(file))) if len(file) < len(bitext) else bitext)
        notice_base(file, None, "syntalign convert --base")
        return file

    def _loaded_vectors(self) -> BilingualVectors | None:
        if self.vectors is None or self.vectors is False:
            return None
        return self.vectors if isinstance(self.vectors, BilingualVectors) else BilingualVectors.load(self.vectors)

    def _map_vectors(self, subject: ScoredCorpus, vectors: BilingualVectors | None) -> Sequence[Vectors] | None:
        if vectors is None and self.vectors is None:
            folder = self.linking.load
            if isinstance(folder, str | os.PathLike) and Path(folder, SOURCE_FILE).exists():
                vectors = BilingualVectors.load(folder)
            else:
                vectors = _trained_vectors(subject, self.linking)
        return None if vectors is None else (vectors.source, vectors.target)


def report_of(
    bitext: Bitext,
    links: Alignments,
    model: Model | None,
    vectors: BilingualVectors,
    title: str,
    seed: int,
    threads: int | None,
) -> View:
    """The view that `run` saves."""
    total, numbers = len(bitext), pairs_to_align(len(bitext), [], seed)
    if len(numbers) < total:
        bitext, links = bitext_rows(bitext, numbers), link_rows(links, numbers)
    subject = ScoredCorpus(bitext, links, *_scores(model, bitext, links, threads), numbers, total)
    return View(subject, np.arange(len(subject)), title, lambda: (vectors.source, vectors.target), _seed=seed)


def title_of(*corpora: object) -> str:
    """The names of the corpus's files. Their folders are nobody's business who is sent the page."""
    names = [Path(corpus).name for corpus in corpora if isinstance(corpus, str | os.PathLike)]
    return " and ".join(name for name in names if name != "-") or "Word alignments"


def _scores(model: Model | None, bitext: Bitext, links: Alignments, threads: int | None) -> tuple[np.ndarray, bool]:
    """The scores of `syntalign score` if there is a model that can give them, and whether there is."""
    if model is not None and can_score(model):
        return score_pairs(model, bitext, thread_count(threads)), True
    return linked_shares(bitext, links), False


def _reference(file: LinkFile, is_gold: bool, numbers: np.ndarray) -> Reference:
    rows = numbers[numbers < len(file)]
    links = file.gold() if is_gold else Gold(file.links, file.links)
    return Reference(Path(file.name).name, is_gold, Gold(*(link_rows(part, rows) for part in links)))


def _trained_vectors(subject: ScoredCorpus, linking: LinkSource) -> BilingualVectors | None:
    lengths = subject.bitext.alignable_lengths()[0]
    rows = np.random.default_rng(linking.seed).permutation(np.flatnonzero(lengths))
    rows = np.sort(rows[np.cumsum(lengths[rows]) <= _MOST_TOKENS_FOR_A_MAP])
    if lengths[rows].sum() < _FEWEST_TOKENS_FOR_A_MAP:
        return None
    bitext, links = bitext_rows(subject.bitext, rows), link_rows(subject.links, rows)
    return embed(bitext, links=links, dimensions=_MAP_DIMENSIONS, seed=linking.seed, threads=linking.threads)
