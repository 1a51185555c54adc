"""Scoring sentence pairs, and keeping the good ones."""

import os
from collections.abc import Sequence

import numpy as np

from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus, read
from syntalign.corpus.writing import copy_pairs, rereadable
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.errors import InputError, UsageError
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.quality.scoring import check_can_score, score_pairs
from syntalign.quality.training import without_copies
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName, check_file_writable, check_not_an_input
from syntalign.runtime.output_names import check_distinct, notice_misleading_suffix
from syntalign.runtime.progress import log

DEFAULT_THRESHOLD = 0.5
DECIMALS = 6

# A file for each file of the corpus.
Outputs = PathName | Sequence[PathName] | None

_FEW_PAIRS = 300


def score(
    source: Corpus,
    target: Corpus | None = None,
    *,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
) -> np.ndarray:
    """A score for each pair, from 0 (not a translation) to 1.

    The default aligner is trained on the corpus itself, unless `load` gives a trained one. The other arguments are
    those of `read` and `align`.
    """
    linking = scoring_linking(load=load, glossary=glossary, seed=seed, threads=threads, encoding=encoding)
    bitext = read(source, target, languages=languages, tokenize=tokenize, encoding=encoding, threads=threads)
    return score_bitext(bitext, linking)


def filter_pairs(
    source: PathName,
    target: PathName | None = None,
    *,
    output: Outputs = None,
    rejected: Outputs = None,
    threshold: float = DEFAULT_THRESHOLD,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
) -> np.ndarray:
    """Copy the pairs that score at least `threshold`, in the corpus's own format, and return which those are.

    `output` and `rejected` each name as many files as the corpus has. A corpus in one file goes to standard output
    unless `output` is given. The other arguments are those of `score`.
    """
    inputs = [source] if target is None else [source, target]
    if not all(isinstance(file, str | os.PathLike) for file in inputs):
        raise UsageError("filtering copies files; for text in memory, compare what `score` returns with a threshold")
    if is_prepared(source):
        raise InputError("a prepared corpus has no text to copy; filter the original files", source)
    if not 0 <= threshold <= 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    kept_files = _files(output, len(inputs), "-o") or (["-"] if target is None else [])
    rejected_files = _files(rejected, len(inputs), "--rejected")
    if not kept_files:
        raise UsageError("two files of text need two outputs; give -o twice, as in -o kept.en -o kept.de")
    outputs = [*kept_files, *rejected_files]
    if sum(os.fspath(file) == "-" for file in outputs) > 1:
        raise UsageError("only one result can go to standard output; give the others a file each")
    linking = scoring_linking(load=load, glossary=glossary, seed=seed, threads=threads, encoding=encoding)
    check_distinct(*outputs)
    for file in outputs:
        check_not_an_input(file, *inputs, *linking.files)
        check_file_writable(file)
        notice_misleading_suffix(file, "the pairs in the input's own format", *inputs)
    with rereadable(source, target) as files:
        bitext = read(*files, languages=languages, tokenize=tokenize, encoding=encoding, threads=threads)
        keep = score_bitext(bitext, linking) >= threshold
        copy_pairs(*files, keep, kept_files, rejected_files, languages=languages, encoding=encoding)
    log.info(f"Kept {np.count_nonzero(keep):,} of {len(keep):,} pairs ({keep.mean():.1%}).")
    return keep


def scoring_linking(
    *, load: Trained | None, glossary: Glossary | None, seed: int, threads: int | None, encoding: str
) -> LinkSource:
    """Where the model comes from. This refuses a model that cannot score before any text is read."""
    linking = LinkSource(load=load, glossary=glossary, seed=seed, threads=threads, encoding=encoding)
    if linking.loaded is not None:
        check_can_score(linking.loaded)
    return linking


def score_bitext(bitext: Bitext, linking: LinkSource) -> np.ndarray:
    """The scores as they are printed, so that a threshold divides the printed ones in the same place."""
    unscored = bitext.alignable_lengths()[0] == 0
    if unscored.any():
        log.warning(
            f"Pairs with an empty side or more than {MAX_LENGTH:,} tokens a side score 0: "
            f"{np.count_nonzero(unscored):,}, of which the first is pair {unscored.argmax() + 1:,}."
        )
    if linking.load is None and len(bitext) < _FEW_PAIRS:
        log.warning(f"Scores learned from fewer than {_FEW_PAIRS} pairs miss much; --load a model of more text.")
    model = linking.model(bitext if linking.load is not None else without_copies(bitext))
    return score_pairs(model, bitext, thread_count(linking.threads)).astype(float).round(DECIMALS)


def _files(outputs: Outputs, count: int, option: str) -> list[PathName]:
    files = [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs or ())
    if len(files) not in (0, count):
        need = "two files, so give {} twice, first for the source" if count == 2 else "one file, so give {} once"
        raise UsageError(f"the corpus is in {need.format(option)}")
    return files
