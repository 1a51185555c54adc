"""From parallel text to something to look at."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Unpack

import numpy as np

from syntalign.alignment.encoder.encoding import keeping_similarities
from syntalign.api.embed import embed
from syntalign.api.options import GivenLinksOptions, ModelOptions, TextOptions, TreeOptions, link_source, shared_options
from syntalign.api.targets import file_for, for_each_target
from syntalign.corpus.documents import documents_of
from syntalign.corpus.files import title_of
from syntalign.corpus.reading import Corpus
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.findings import LEAST_SOUND_SCORE
from syntalign.data.sampling import bitext_rows, link_rows
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import SOURCE_FILE, BilingualVectors, as_vectors, vector_files
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.link_faults import check_links
from syntalign.formats import naacl
from syntalign.linking.aligner import MODEL_FILES, Aligner
from syntalign.linking.given import Links, as_link_file, check_one_standard_input, notice_base
from syntalign.linking.source import LinkSource
from syntalign.quality.findings import FAULT_KINDS, too_long
from syntalign.quality.scoring import can_score, judge_pairs
from syntalign.quality.verdicts import Fault
from syntalign.report.corpus import (
    PairSelection,
    Reference,
    ScoredCorpus,
    linked_shares,
    pairs_to_align,
)
from syntalign.report.views import PAGE_PAIRS, View, check_one_pair, form_of_file
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.manifest import newest, written_together
from syntalign.runtime.mapped import rows_where
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.text.whole_words import in_whole_words

# Vectors that are trained just for the map see about so many source tokens, and need at least so many.
_MOST_TOKENS_FOR_A_MAP, _FEWEST_TOKENS_FOR_A_MAP = 500_000, 1000
_MAP_DIMENSIONS = 100
_PRINTED_PAIRS = 20


class _Options(GivenLinksOptions, ModelOptions, TextOptions, TreeOptions):
    pass


@for_each_target(prints=True, output=file_for)
@shared_options
def view(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    gold: Links | None = None,
    compare: Links | None = None,
    pairs: int | Iterable[int] | str | None = None,
    word: str | None = None,
    lowest: int | None = None,
    vectors: PathName | BilingualVectors | Literal[False] | None = None,
    no_map: bool = False,
    sample: int = PAGE_PAIRS,
    **options: Unpack[_Options],
) -> View:
    """Sentence pairs with their links, to print, to display in Jupyter, or to save as one HTML page or as SVG.

    Of a very large corpus, only a sample and the pairs asked for are aligned, unless `links` are given. The page of
    two documents opens with them side by side.

    Args:
        source: A file, a list of token lists, or what `read` returned. Trees are shown where there are any.
        target: The translation of `source`, unless that holds both sides.
        output: A file for `View.save`: .html, .txt, or .svg for a single pair. "-" prints the pairs, or the first 20.
        gold: Gold links of the first pairs, to show the differences from.
        compare: A second system's links, likewise.
        pairs: Only these pairs, numbered from 0; or a string as on the command line, "1-10,25", which counts from 1.
        word: Only pairs that have this word on either side, in any letter case.
        lowest: Only so many pairs, those with the lowest scores.
        vectors: For the page's map. By default those that `run` left in `load`, or else new ones.
        no_map: Leave out the map, and so train no vectors. `vectors=False` does the same.
        sample: The most pairs that the page holds.
    """
    if no_map and vectors is not None:
        raise UsageError("--vectors are for the map, and --no-map leaves it out; give one of the two")
    if sample < 1:
        raise UsageError(f"the sample must have 1 pair or more, not {sample}")
    selection, printed = PairSelection.of(pairs, word, lowest), str(output) == "-"
    form = None if output is None else "text" if printed else form_of_file(output)
    for flag, given in (("--vectors", vectors), ("--no-map", no_map), ("--sample", sample != PAGE_PAIRS)):
        if given and form in ("text", "svg"):
            log.warning(f"{flag} changes nothing here, since it is for a page (-o page.html).")
    linking = link_source(options, job_uses_seed=True)
    check_one_standard_input(source, gold, compare, *linking.files)
    with guard_outputs(inputs=[source, target, linking, gold, compare, *vector_files(vectors)], files=[output]):
        # Whatever can fail is read and checked before any training.
        loaded = as_vectors(vectors) if vectors else None
        bitext = linking.read(source, target)
        matches = selection.matches(bitext)
        if form == "svg":
            check_one_pair(min(len(matches), lowest or len(matches)))
        named = [(links, is_gold) for links, is_gold in ((gold, True), (compare, False)) if links is not None]
        references = [_read_reference(links, is_gold, bitext, linking.reading.encoding) for links, is_gold in named]
        needed = [selection.needed(matches), *(np.arange(len(one.links.sure)) for one in references if one.is_gold)]
        # Other pairs serve only to train on, to choose from, and for a page's word counts.
        only_needed = linking.load is not None and pairs is not None and form != "html"
        corpus = _aligned(bitext, linking, needed, only_needed, references)

        @cache
        def map_vectors() -> Sequence[Vectors] | None:
            found = None if no_map or vectors is False else loaded or _own_vectors(corpus, linking)
            return None if found is None else found.sides

        result = View(
            corpus, selection.rows(corpus, matches), title_of(source, target), map_vectors, sample, linking.seed
        )
        if output is not None and not result:
            log.warning("There is no pair to show.")
        if printed and pairs is None and lowest is None and len(result) > _PRINTED_PAIRS:
            result[:_PRINTED_PAIRS].show()
            log.info(f"These are the first {_PRINTED_PAIRS}. --pairs 1- prints all, and -o page.html makes a page.")
        elif printed:
            result.show()
        elif output is not None:
            result.save(output)
    return result


def report_of(
    bitext: Bitext,
    links: Alignments,
    aligner: Aligner | None,
    vectors: BilingualVectors,
    title: str,
    linking: LinkSource,
) -> View:
    """The view that `run` saves."""
    total, numbers, documents = len(bitext), pairs_to_align(len(bitext), [], linking.seed), documents_of(bitext)
    if len(numbers) < total:
        bitext, links = bitext_rows(bitext, numbers), link_rows(links, numbers)
    scores = _scores(aligner, bitext, links, linking.threads)
    corpus = ScoredCorpus(*in_whole_words(bitext, links), *scores, numbers, total, documents=documents)
    return View(corpus, np.arange(len(corpus)), title, lambda: vectors.sides, _seed=linking.seed)


def _read_reference(links: Links, is_gold: bool, bitext: Bitext, encoding: str) -> Reference:
    """Links of the first pairs, once it is certain that they fit them."""
    file = naacl.resolve_numbering(as_link_file(links, "the gold" if is_gold else "the second system", None, encoding))
    if not len(file.links.links):
        raise InputError("there are no links to compare with", file.name)
    if len(file) > len(bitext) and file.links.offsets[len(bitext)] == file.links.offsets[-1]:
        file = file.covering(file.first_number, len(bitext))  # Empty lines at the end.
    check_links(file, bitext_rows(bitext, np.arange(len(file))) if len(file) < len(bitext) else bitext)
    notice_base(file, None, "syntalign convert --base")
    return Reference(Path(file.name).name, is_gold, file.gold() if is_gold else Gold(file.links, file.links))


def _aligned(
    bitext: Bitext, linking: LinkSource, needed: list[np.ndarray], only_needed: bool, references: list[Reference]
) -> ScoredCorpus:
    total, documents = len(bitext), None if only_needed else documents_of(bitext)
    if linking.links is not None:
        numbers, links = np.arange(total), linking.alignments(bitext)
        scores = _scores(None, bitext, links, linking.threads)
    else:
        numbers = np.unique(np.concatenate(needed)) if only_needed else pairs_to_align(total, needed, linking.seed)
        if len(numbers) < total and not only_needed:
            log.warning(f"Aligning a sample of {len(numbers):,} of the {total:,} pairs; to see them all, give --links.")
        whole, bitext = bitext, bitext if len(numbers) == total else bitext_rows(bitext, numbers)
        # A few pairs would not show whether a loaded model fits the text.
        aligner = linking.aligner(bitext if linking.trains else whole)
        with keeping_similarities(bitext):
            links = aligner.align(bitext, threads=linking.threads)
            scores = _scores(aligner, bitext, links, linking.threads)
    if not references:  # Other links are compared token by token.
        bitext, links = in_whole_words(bitext, links)
    compared = tuple(one.of_pairs(numbers) for one in references)
    return ScoredCorpus(bitext, links, *scores, numbers, total, compared, documents)


def _scores(
    aligner: Aligner | None, bitext: Bitext, links: Alignments, threads: int | None
) -> tuple[np.ndarray, dict[int, str] | None]:
    """The scores of `syntalign score`, and the faults of the pairs that fail, if a model can give them."""
    if aligner is None or not can_score(model := aligner._model):
        return linked_shares(bitext, links), None
    scores, faults = judge_pairs(bitext, lambda _: model, trains=False, threads=thread_count(threads))[:2]
    rows = rows_where(len(bitext), lambda span: (scores[span] < LEAST_SOUND_SCORE) & ~too_long(bitext, span)).tolist()
    return scores, {row: FAULT_KINDS[Fault(faults[row])] for row in rows}


def _own_vectors(corpus: ScoredCorpus, linking: LinkSource) -> BilingualVectors | None:
    """Those that `run` left beside the loaded model, or else new ones if there is enough text."""
    if isinstance(linking.load, str | os.PathLike) and Path(linking.load, SOURCE_FILE).exists():
        model = newest(linking.load, MODEL_FILES)
        if model and written_together(linking.load, [model, SOURCE_FILE]):
            return BilingualVectors.load(linking.load)
        log.info(f"The vectors in {linking.load} are not from its model's run; to map them, give --vectors.")
    lengths = corpus.bitext.alignable_lengths()[0]
    rows = np.random.default_rng(linking.seed).permutation(np.flatnonzero(lengths))
    rows = np.sort(rows[np.cumsum(lengths[rows]) <= _MOST_TOKENS_FOR_A_MAP])
    if lengths[rows].sum() < _FEWEST_TOKENS_FOR_A_MAP:
        return None
    bitext, links = bitext_rows(corpus.bitext, rows), link_rows(corpus.links, rows)
    return embed(bitext, links=links, dimensions=_MAP_DIMENSIONS, seed=linking.seed, threads=linking.threads)
