"""Scoring sentence pairs, and keeping the good ones."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Unpack

import numpy as np

from syntalign.api.check import Checker, JudgingOptions, notice, scoring_source, summary, verdicts_on
from syntalign.api.options import shared_options
from syntalign.api.targets import file_for, file_or_folder_for, for_each_target, is_one_of_several, open_rows
from syntalign.corpus.collection import are_files
from syntalign.corpus.files import is_path
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus
from syntalign.corpus.writing import Copies, rereadable
from syntalign.data.bitext import MAX_LENGTH
from syntalign.data.findings import KINDS, LEAST_SOUND_SCORE
from syntalign.errors import InputError, UsageError
from syntalign.formats.links import format_by_name
from syntalign.formats.scores import DECIMALS, FORMATS, write_scores
from syntalign.linking.in_step import remedy
from syntalign.quality.findings import FAULT_KINDS, GLOSSARY_KINDS, Review, cause_of
from syntalign.runtime.jobs import long_job
from syntalign.runtime.mapped import joined_blocks
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log

_MOST_CAUSES = 3

# A file for each file of the corpus.
Outputs = PathName | Sequence[PathName] | None


@for_each_target(json_lines=True, output=file_for)
@shared_options
def score(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[JudgingOptions],
) -> np.ndarray:
    """A score for each pair, from 0 (not a translation) to 1. A file named by `output` gets a line for each.

    The default aligner is trained on the corpus itself, unless `load` gives a trained one. The `format` is
    "plain", a number a line; or "jsonl", "tsv" or "csv", which add each pair's file and id. A name that ends in .jsonl
    chooses that. `resume` and `cluster` are as for `align`.
    """
    if output is None and format is not None:
        raise UsageError("a format is for a file; give `output`, or leave out `format`")
    format = format_by_name(output, format, "plain", FORMATS)
    check_suffix(output, "a score on each line", [".csv"] * (format in ("plain", "csv")))
    linking = scoring_source(options)
    with (
        guard_outputs(inputs=[source, target, linking], files=[output]),
        long_job(output, resume=resume, cluster=cluster, threads=linking.threads),
    ):
        bitext = linking.read(source, target)
        unscored = f"Pairs with an empty side or more than {MAX_LENGTH:,} tokens a side score 0"
        notice(unscored, lambda span: bitext.alignable_lengths()[0][span] == 0, bitext)
        exact = verdicts_on(bitext, linking).scores
        scores = joined_blocks(len(exact), float, lambda span: exact[span].astype(float).round(DECIMALS))
        if output is not None:
            with open_rows(output) as (stream, fields):
                write_scores(scores, bitext, format, stream, fields)
    return scores


@for_each_target(output=file_or_folder_for, rejected=file_or_folder_for)
@shared_options
def filter_pairs(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: Outputs = None,
    rejected: Outputs = None,
    threshold: float = LEAST_SOUND_SCORE,
    kinds: str | Iterable[str] | None = None,
    unique: bool = False,
    mark: bool = False,
    force: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[JudgingOptions],
) -> np.ndarray:
    """Copy the sound pairs in the corpus's own format, and return which those are.

    A pair is rejected if it scores under `threshold`, or has a term that the `glossary` forbids. Of text in memory
    nothing is copied: select its rows with the mask, as `frame[mask]`. A pair that is too long to align is kept.

    Args:
        source: A file, a folder, a frame, or a list of sentences.
        target: The translation of `source`, unless that holds both sides.
        output: As many files as the corpus has or, for several files, a folder or a zip. By default, a corpus in one
            file goes to standard output.
        rejected: The same for the other pairs, which get their reasons where the format has room.
        threshold: The least score of a sound pair.
        kinds: The kinds of finding that count against a pair, as for `check`, in the place of those above.
        unique: Reject a pair that repeats an earlier one, too.
        mark: Keep every pair, and flag the doubtful ones in the format's own way. A missing term counts too.
        force: Replace files in a folder that are not ours.
        resume: Go on from the checkpoint that an interrupted run left beside the first `output`.
        cluster: The address of a Dask scheduler to work on, or "local".
    """
    if mark and rejected:
        raise UsageError("--mark keeps every pair, so none is rejected; leave out --rejected")
    if is_path(source) and is_prepared(source):
        raise InputError("a prepared corpus has no text to copy; filter the original files", source)
    checker = Checker(options, kinds, [*FAULT_KINDS.values(), *GLOSSARY_KINDS], threshold)
    checker.kinds |= {"duplicate"} if unique else set()
    # A translator may have good reason to leave a term out, so by default that drops no pair.
    against = checker.kinds - {"missing-term"} if kinds is None and not mark else checker.kinds
    job = partial(long_job, resume=resume, cluster=cluster, threads=checker.linking.threads)
    if not (are_files(source, target) or (is_path(source) and is_path(target))):
        if output is not None or rejected is not None or mark:
            raise UsageError("only files are copied; for text in memory, leave out the outputs and use the mask")
        with job(None):
            return checker.review(source, target, guided=True).free_of(against)
    if not output and is_one_of_several():
        raise UsageError("each target gets its own copy, so -o needs a name: kept.tmx gives kept.de.tmx")
    with rereadable(source, target) as files:
        copies = Copies(*files, _listed(output), _listed(rejected), checker.linking.reading_for(*files).request())
        if mark:
            copies.check_can_mark()
        inputs, first = [source, target, *checker.files], next(iter(_listed(output)), None)
        with (
            guard_outputs(inputs=inputs, files=copies.files, folders=copies.folders, force=force),
            job(first, is_folder=first in copies.folders),
        ):
            review = checker.review(*files, guided=True)
            keep, notes = review.free_of(against), partial(review.note, kinds=against) if mark or rejected else None
            copies.write(review.free_of(()) if mark else keep, review.bitext.origins, notes, marks=mark)
    _sum_up(review, against, mark)
    return keep


def _sum_up(review: Review, against: set[str], mark: bool) -> None:
    """A pair counts once, for its gravest finding."""
    pairs, counts = len(review.bitext), dict[str, int]()
    for kind in filter(against.__contains__, KINDS):
        counts[kind] = review.count([kind], without=counts)
    failed = sum(counts.values())
    count = failed if mark else pairs - failed
    done = f"{'Marked' if mark else 'Kept'} {count:,} of {pairs:,} pairs ({count / pairs:.1%})"
    log.info(done + ("" if mark or not failed else ". Rejected") + summary(counts))
    for slip in sorted(review.slips, key=lambda slip: slip.start - slip.stop)[:_MOST_CAUSES]:
        if within := review.count(against, within=slice(slip.start, slip.stop)):
            mending = f" {remedy(review.bitext)}." * (slip.offset is not None)
            log.warning(f"{within:,} of these fail because {cause_of(slip, review.bitext)}.{mending}")
    if lacking := review.count(["missing-term"], without=against):
        log.info(f"Kept pairs that lack a term of the glossary: {lacking:,}. `syntalign check` lists them.")


def _listed(outputs: Outputs) -> list[PathName]:
    return [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs or ())
