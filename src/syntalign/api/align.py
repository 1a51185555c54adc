"""From parallel text to word links, and to a model that finds them."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, Unpack, overload

from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.registry import ENCODER, flag
from syntalign.api.options import (
    GoldOptions,
    ModelOptions,
    TextOptions,
    ThresholdOptions,
    TrainOptions,
    TreeOptions,
    link_source,
    shared_options,
)
from syntalign.api.targets import file_for, folder_for, for_each_target, open_rows
from syntalign.corpus.in_memory import is_table
from syntalign.corpus.reading import Corpus, is_streamed
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.formats.jsonl import write_jsonl
from syntalign.formats.links import format_by_name
from syntalign.formats.pharaoh import write_link_batches
from syntalign.linking.aligner import Aligner, load_aligner, reconfigured
from syntalign.linking.results import AlignedCorpus, AlignedPair, rereading
from syntalign.linking.source import LinkSource, Trained, model_files
from syntalign.linking.updating import updating
from syntalign.runtime.checkpoints import checkpoint_depends_on
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.jobs import long_job
from syntalign.runtime.model_archive import ARCHIVE, guard_model
from syntalign.runtime.output import PathName, is_file_name
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.pair_notices import PairNotices
from syntalign.runtime.progress import log, printing, showing_progress
from syntalign.runtime.wording import naming_arguments
from syntalign.text.spans import check_written

if TYPE_CHECKING:
    from syntalign.embedding.bilingual import BilingualVectors

FORMATS = ("pharaoh", "jsonl", "offsets")

_ALIGNERS_FOR_A_PRINTER = 4
_MOST_JSON_PRINTERS = 4  # More would only wait for the GIL.


class AlignerOptions(TypedDict, total=False):
    """Which aligner to train, and how it chooses links."""

    model: Annotated[str | None, 'The name of a model, as in `syntalign align --help`; "joint" by default.']
    schedule: Annotated[str | None, 'For a classical model, the models to train in turn, such as "ibm1:5,hmm:5".']
    direction: Annotated[
        str | None, '"forward" gives each target word one link at most, "reverse" each source word; "both" joins them.'
    ]
    symmetrize: Annotated[str | None, 'How to join the directions, such as "intersect"; each model has a default.']
    scores: Annotated[str | None, 'What a search maximises: "posterior", or "phi2" or "dice" in place of a model.']
    search: Annotated[str | None, 'Choose links within a space, such as "matching", "itg" or "d-itg".']
    prune: Annotated[str | None, 'How charts are pruned: "posterior" (the default), "tic-tac-toe" or "none".']
    cohesion_penalty: Annotated[float | None, "What a search pays to break a phrase. By default it may not."]
    tree_side: Annotated[str | None, 'Whose trees a model or search follows: "source" (the default) or "target".']
    insertion_probability: Annotated[float | None, "Fix a tree model's probability of inserting a word."]
    features: Annotated[Sequence[str] | str | None, 'With gold, the feature groups, such as ["default", "dice"].']
    learner: Annotated[str | None, 'With gold: "network", or "margin" for the linear model of the papers.']
    preset: Annotated[str | None, '"accurate" rescores the links with shipped weights, and needs no gold.']
    vectors: Annotated["PathName | BilingualVectors | None", "With gold, vectors whose cosines become a feature."]


class _TrainOptions(AlignerOptions, GoldOptions, ThresholdOptions, TrainOptions, TextOptions, TreeOptions, total=False):
    sample: Annotated[int | None, "Train on so many random pairs only."]


class _AlignOptions(_TrainOptions, ModelOptions):
    pass


@overload
def align(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: None = None,
    save: PathName | None = None,
    update: bool = False,
    force: bool = False,
    verbose: bool = False,
    cluster: str | None = None,
    **options: Unpack[_AlignOptions],
) -> AlignedCorpus: ...


@overload
def align(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName,
    format: str | None = None,
    save: PathName | None = None,
    update: bool = False,
    force: bool = False,
    flush: bool = False,
    verbose: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[_AlignOptions],
) -> None: ...


@for_each_target(json_lines=True, output=file_for, save=folder_for)
@shared_options
def align(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    save: PathName | None = None,
    update: bool = False,
    force: bool = False,
    flush: bool = False,
    verbose: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[_AlignOptions],
) -> AlignedCorpus | None:
    """Find the word links of a corpus, with a model that is trained on it or loaded.

    Args:
        source: A file or what `read` returned; a pandas or Polars frame, Arrow data, a Hugging Face dataset, a dict
            of lists, dicts or pairs; or one language's strings or token lists. A string names a file: for a single
            pair of sentences, see `align_pair`.
        target: The translation of `source`, unless that holds both sides.
        output: Write the links to this file ("-" is standard output) as they are found, and return nothing. A large
            corpus's links are then never all in memory.
        format: For `output`: "pharaoh", "jsonl" with tokens and confidences, or "offsets" into the raw text.
            The default is "jsonl" for a name that ends so, and else "pharaoh".
        save: Store the model in this folder.
        update: With `load`, learn from this corpus too before aligning it. What `load` names stays as it is, unless
            `save` names the same folder: then the model there is replaced in one step, once all links are written.
        force: Replace a file in that folder that is not ours; with `update`, add text that seems not to fit the model.
        flush: With `load`, write each pair's links as soon as the pair has been read.
        verbose: Print each training pass's likelihood on standard error.
        resume: Go on from the checkpoint that an interrupted run left beside `output`.
        cluster: The address of a Dask scheduler to work on, or "local".

    Raises:
        InputError: The corpus cannot be read, or has no pair to train on.
        UsageError: An option is unknown or out of range, or would do nothing.
    """
    format = format_by_name(output, format, "pharaoh", FORMATS)
    if output is None and format != "pharaoh":
        raise UsageError("a format is for a file; give `output`, or leave out `format`")
    if flush and (options.get("load") is None or output is None or is_file_name(output)):
        raise UsageError("--flush prints links as pairs arrive, so it needs a model from --load, and no file as -o")
    if flush and update:
        raise UsageError("--update learns from the whole text before it aligns, so it cannot --flush; leave one out")
    confidences, keep_text = output is None or format != "pharaoh", format == "offsets"
    with ExitStack() as stack:
        loaded = model_files(options.get("load"))
        updated_file = stack.enter_context(updating(loaded, save, force=force)) if update else None
        more = {"update": update, "force": force, "updated_file": updated_file}
        linking = _link_source(options, keeps_model=save is not None, **more)
        is_new = linking.trains or update or linking.encoder is not None or linking.decoding != DecodingOptions()
        if save is not None and not is_new:
            raise UsageError(
                "with --load nothing is trained, so --save would only copy the model; "
                "add --update to learn from this text, or leave one out"
            )
        stack.enter_context(
            guard_outputs(inputs=[source, target, linking], files=[output], folders={save: [ARCHIVE]}, force=force)
        )
        stack.enter_context(guard_model(save, vectors=False, force=force))
        stack.enter_context(long_job(output, resume=resume, cluster=cluster, threads=linking.threads))
        check_suffix(output, "links")
        if output is not None:  # Before the training, so that a resumed run with other options stops at once.
            checkpoint_depends_on("way to decode", replace(linking.decoding, confidences=confidences))
        if output is None:
            batches = iter([linking.read(source, target, keep_text=is_table(source, target))])
        else:
            batches = linking.batches(source, target, one_by_one=flush, keep_text=keep_text)
        if (first := next(batches, None)) is None:
            return None
        if keep_text:
            check_written(first.source, first.target)
        aligner = linking.aligner(first)
        if verbose:
            _print_history(aligner)
        if save is not None:
            aligner.save(save, force=force)
        decoding, notices = replace(aligner._profile.decoding, confidences=confidences), PairNotices()
        found: list[Alignments] = []
        threads = thread_count(linking.threads)
        streamed = not (linking.trains or update) and (flush or is_streamed(source, target))
        stream, fields = (None, {}) if output is None else stack.enter_context(open_rows(output))
        with showing_progress(False) if streamed else printing(output):
            for bitext in chain([first], batches):
                chunks = decode(aligner._model, bitext, decoding, threads, notices)
                if stream is None:
                    found += (links for _, links in chunks)
                    continue
                if format == "pharaoh":
                    printers = 1 if streamed else max(threads // _ALIGNERS_FOR_A_PRINTER, 1)
                    write_link_batches((links for _, links in chunks), stream, threads=printers)
                else:
                    batches_of_links = ((chunk.start, links) for chunk, links in chunks)
                    printers = min(threads, _MOST_JSON_PRINTERS) if len(bitext) > 1 else 1
                    write_jsonl(bitext, batches_of_links, stream, offsets=keep_text, fields=fields, threads=printers)
                stream.flush()
        notices.report()
    if output is not None:
        return None
    reread = rereading(linking.reading_for(source, target), source, target)
    return AlignedCorpus(Alignments.concatenate(found), first, reread)


@for_each_target()
@shared_options
def train(source: Corpus, target: Corpus | None = None, **options: Unpack[_TrainOptions]) -> Aligner:
    """Train a model that can align any text and be saved.

    It keeps the corpus's languages and tokenization, and the options that choose links, such as `threshold`.
    """
    linking = _link_source(options, keeps_model=True)
    return linking.aligner(linking.read(source, target))


@naming_arguments
def load(folder: PathName | None = None, *, encoder: PathName | None = None) -> Aligner:
    """Open a model that `Aligner.save`, `syntalign align --save` or `syntalign run` stored. This runs no stored code.

    An `encoder` assists the default model, or stands in for the one that a model was trained with. Without a folder
    it aligns alone, and so needs no corpus.

    Raises:
        InputError: The model is missing, damaged, or from a newer release.
    """
    if folder is not None:
        return reconfigured(load_aligner(folder), encoder, DecodingOptions())
    if encoder is None:
        raise UsageError('give the folder of a model, or an encoder, which needs none: load(encoder="small")')
    return _link_source({"model": ENCODER, "encoder": encoder}, keeps_model=True).aligner(Bitext.from_tokens([], []))


@overload
def align_pair(  # type: ignore[overload-overlap]
    source: str,
    target: str,
    *,
    load: Trained | None = None,
    encoder: PathName | None = None,
    languages: str | Sequence[str] | None = None,
    threshold: float | None = None,
) -> AlignedPair: ...


@overload
def align_pair(
    source: Sequence[str],
    target: Sequence[str],
    *,
    load: Trained | None = None,
    encoder: PathName | None = None,
    languages: str | Sequence[str] | None = None,
    threshold: float | None = None,
) -> list[Link]: ...


@naming_arguments
def align_pair(
    source: Sequence[str],
    target: Sequence[str],
    *,
    load: Trained | None = None,
    encoder: PathName | None = None,
    languages: str | Sequence[str] | None = None,
    threshold: float | None = None,
) -> AlignedPair | list[Link]:
    """Align one sentence with its translation, as `Aligner.align_pair` does.

    One pair is too little to learn from, so give a trained model or its folder as `load`, an `encoder`, or both. A
    folder is opened by each call; for many pairs, keep the aligner that `syntalign.load` returns.
    """
    if load is None and encoder is None:
        raise UsageError(
            'one pair is too little to learn from; add encoder="small", which needs no corpus, or load= with a '
            "model that `syntalign.train` made or its folder"
        )
    if isinstance(load, Aligner):
        aligner = load if encoder is None else reconfigured(load, encoder, DecodingOptions())
    else:
        aligner = _load(load, encoder=encoder)
    return aligner.align_pair(source, target, languages=languages, threshold=threshold)


_load = load  # In `align_pair`, an argument hides the name.


@naming_arguments
def weights(model: Trained) -> dict[str, float]:
    """The feature weights of a model that was trained with gold links."""
    return (model if isinstance(model, Aligner) else load_aligner(model)).weights


def _link_source(options: Mapping[str, Any], keeps_model: bool, **more: Any) -> LinkSource:
    own = {name: options[name] for name in AlignerOptions.__annotations__ if options.get(name) is not None}
    linking = link_source(options, aligner_options=own, keeps_model=keeps_model, **more)
    given = [name for name in TreeOptions.__annotations__ if options.get(name) is not None]
    for name in given:
        if name.partition("_")[0] not in linking.tree_sides:
            log.warning(f"{flag(name)} changes nothing here, since neither the model nor a search uses those trees.")
    return linking


def _print_history(aligner: Aligner) -> None:
    for stage, way, log_likelihood, words in aligner.history:
        each = log_likelihood / words
        print(f"{stage} {way}: log-likelihood {log_likelihood:.2f}, {each:.4f} a word", file=sys.stderr)
