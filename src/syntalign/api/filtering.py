"""Scoring sentence pairs, and keeping the good ones."""

import os
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from syntalign.api.options import ModelOptions, TextOptions, link_source, shared_options
from syntalign.api.targets import file_for, file_or_folder_for, for_each_target, is_one_of_several, open_rows
from syntalign.corpus.collection import are_files
from syntalign.corpus.files import is_path
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus
from syntalign.corpus.writing import Copies, rereadable
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.errors import InputError, UsageError
from syntalign.formats.links import format_by_name
from syntalign.formats.scores import DECIMALS, FORMATS, write_scores
from syntalign.linking.source import LinkSource
from syntalign.quality.scoring import check_can_score, judge_pairs
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log

DEFAULT_THRESHOLD = 0.5

# A file for each file of the corpus.
Outputs = PathName | Sequence[PathName] | None


class _Options(ModelOptions, TextOptions):
    pass


@for_each_target(json_lines=True, output=file_for)
@shared_options
def score(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[_Options],
) -> np.ndarray:
    """A score for each pair, from 0 (not a translation) to 1. A file named by `output` gets a line for each.

    The default aligner is trained on the corpus itself, unless `load` gives a trained one. The `format` is
    "plain", a number a line; or "jsonl", "tsv" or "csv", which add each pair's file and id. A name that ends in .jsonl
    chooses that.
    """
    if output is None and format is not None:
        raise UsageError("a format is for a file; give `output`, or leave out `format`")
    format = format_by_name(output, format, "plain", FORMATS)
    check_suffix(output, "a score on each line", [".csv"] * (format in ("plain", "csv")))
    linking = _scoring_source(options)
    with guard_outputs(inputs=[source, target, linking], files=[output]):
        bitext = linking.read(source, target)
        unscored = f"Pairs with an empty side or more than {MAX_LENGTH:,} tokens a side score 0"
        _notice(unscored, bitext.alignable_lengths()[0] == 0, bitext)
        scores = _scores(bitext, linking)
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
    threshold: float = DEFAULT_THRESHOLD,
    force: bool = False,
    **options: Unpack[_Options],
) -> np.ndarray:
    """Copy the pairs that score at least `threshold`, in the corpus's own format, and return which those are.

    `output` and `rejected` each name as many files as the corpus has or, for several files, a folder or a zip. A corpus
    in one file goes to standard output unless `output` is given. `force` replaces files in a folder that are not ours.
    Of text in memory nothing is copied: select its rows with the mask, as `frame[mask]`. A pair that is too long to
    align is kept.
    """
    if not 0 <= threshold <= 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    if is_path(source) and is_prepared(source):
        raise InputError("a prepared corpus has no text to copy; filter the original files", source)
    linking = _scoring_source(options)
    if not (are_files(source, target) or (is_path(source) and is_path(target))):
        if output is not None or rejected is not None:
            raise UsageError("only files are copied; for text in memory, leave out the outputs and use the mask")
        return _kept(linking.read(source, target), linking, threshold)
    if not output and is_one_of_several():
        raise UsageError("each target gets its own copy, so -o needs a name: kept.tmx gives kept.de.tmx")
    with rereadable(source, target) as files:
        copies = Copies(*files, _listed(output), _listed(rejected), linking.reading_for(*files).request())
        with guard_outputs(inputs=[source, target, linking], files=copies.files, folders=copies.folders, force=force):
            bitext = linking.read(*files)
            keep = _kept(bitext, linking, threshold)
            copies.write(keep, bitext.origins)
    log.info(f"Kept {np.count_nonzero(keep):,} of {len(keep):,} pairs ({keep.mean():.1%}).")
    return keep


def _scoring_source(options: _Options) -> LinkSource:
    """Where the model comes from. This refuses a model that cannot score before any text is read."""
    linking = link_source(options)
    if linking.loaded is not None:
        check_can_score(linking.loaded._model)
    return linking


def _kept(bitext: Bitext, linking: LinkSource, threshold: float) -> np.ndarray:
    """An empty side is surely no translation, but nothing is known of a pair that is too long to align."""
    is_empty = (bitext.source.tokens.lengths == 0) | (bitext.target.tokens.lengths == 0)
    is_unjudged: np.ndarray = (bitext.alignable_lengths()[0] == 0) & ~is_empty
    _notice("Pairs with an empty side score 0", is_empty, bitext)
    _notice(f"Pairs with more than {MAX_LENGTH:,} tokens a side are kept without being judged", is_unjudged, bitext)
    return is_unjudged | (_scores(bitext, linking) >= threshold)


def _notice(text: str, pairs: np.ndarray, bitext: Bitext) -> None:
    if pairs.any():
        first = bitext.pair_name(int(pairs.argmax()))
        log.warning(f"{text}: {np.count_nonzero(pairs):,}, of which the first is {first}.")


def _scores(bitext: Bitext, linking: LinkSource) -> np.ndarray:
    """The scores as they are printed, so that a threshold divides the printed ones in the same place."""
    verdicts = judge_pairs(
        bitext, lambda text: linking.aligner(text)._model, trains=linking.trains, threads=thread_count(linking.threads)
    )
    return verdicts.scores.astype(float).round(DECIMALS)


def _listed(outputs: Outputs) -> list[PathName]:
    return [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs or ())
