"""`syntalign align` and `syntalign weights`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from syntalign.cli.jobs import Cluster, Resume, Sample
from syntalign.cli.linking import GlossaryFile
from syntalign.cli.options import OutputFile, Quiet, Seed, Source, Target, Threads, Threshold
from syntalign.cli.outputs import check_distinct, folder_name, printing
from syntalign.cli.reading import Reading, with_reading
from syntalign.errors import UsageError, check_choice
from syntalign.runtime.progress import log, showing_progress

if TYPE_CHECKING:
    from syntalign.alignment.contract import Model
    from syntalign.alignment.decoding import Decoding

_MODEL_HELP = (
    "joint; discriminative, with --gold; encoder, with --encoder; a classical model: ibm1, ibm2, diagonal, hmm, ibm3, "
    "ibm4, ibm5; or a syntactic one: syntactic-hmm, itg, tree-to-string[-clone], "
    "tree-to-tree[-clone].  [default: joint]"
)
_SCHEDULE_HELP = "For a classical model, the models to train in turn, as in ibm1:5,hmm:5,ibm3:3,ibm4:3."
_DIRECTION_HELP = "forward (one link for each target word at most), reverse or both.  [default: both]"
_SYMMETRIZE_HELP = (
    "How to join the directions: intersect, union, [moses-]grow-diag[-final[-and]], or on posteriors "
    "(soft|hard)-(union|intersection)[-competitive].  [default: the model's]"
)
_SCORES_HELP = (
    "What --search maximises: posterior (the model's), phi2, dice, phi2-sentences or encoder.  [default: posterior]"
)
_SEARCH_HELP = (
    "Choose links within a space: threshold, greedy, beam, matching, itg, block-itg; or, following a tree, "
    "dependency, d-itg, soft-d-itg, hd-itg, block-d-itg, block-hd-itg.  "
    "[default: none; matching for association scores]"
)
_PRUNE_HELP = "How charts are pruned: posterior, tic-tac-toe or none.  [default: posterior]"
_PENALTY_HELP = "What a search pays, in link score, for breaking a phrase of the tree.  [default: it may not]"
_TREE_SIDE_HELP = "Whose trees a model or search follows: source or target.  [default: source]"
_INSERTION_HELP = "Fix a tree model's probability of inserting a word.  [default: learned]"
_FORMAT_HELP = (
    "pharaoh (0-0 1-2); jsonl with tokens, links and confidences; or offsets, which is jsonl with the text as written "
    "and each link's character offsets."
)
_GOLD_HELP = "Learn from the right links of the corpus's first lines. It implies --model discriminative."
_FEATURES_HELP = (
    "With --gold, the feature groups, as in default,dice. Sets of them: default, taskar, taskar-ibm4, cherry-lin."
)
_LEARNER_HELP = "With --gold: network, or margin for a linear model.  [default: by the search and the features]"
_PRESET_HELP = "accurate: rescore the links with shipped weights. It needs no gold."
_VECTORS_HELP = "With --gold, make a feature of the cosines of these vectors, from `syntalign embed`."
_ENCODER_HELP = "Add a multilingual encoder's similarities, as from google-bert/bert-base-multilingual-cased."
_FLUSH_HELP = "With --load, print each pair's links as soon as it has been read."


def _name(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=text)


def _number(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="X", help=text)


def _folder(flag: str, text: str, **options: Any) -> Any:
    return typer.Option(flag, metavar="DIR", readable=False, help=text, **options)


@with_reading
def align(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    form: Annotated[str, _name("--format", _FORMAT_HELP)] = "pharaoh",
    threshold: Threshold = None,
    save: Annotated[Path | None, _folder("--save", "Store the model in this folder.", callback=folder_name)] = None,
    load: Annotated[Path | None, _folder("--load", "Use this stored model, and do not train.")] = None,
    model: Annotated[str | None, _name("--model", _MODEL_HELP)] = None,
    gold: Annotated[Path | None, typer.Option("--gold", metavar="FILE", readable=False, help=_GOLD_HELP)] = None,
    features: Annotated[list[str] | None, typer.Option("--features", metavar="LIST", help=_FEATURES_HELP)] = None,
    learner: Annotated[str | None, _name("--learner", _LEARNER_HELP)] = None,
    preset: Annotated[str | None, _name("--preset", _PRESET_HELP)] = None,
    vectors: Annotated[Path | None, _folder("--vectors", _VECTORS_HELP)] = None,
    encoder: Annotated[str | None, typer.Option("--encoder", metavar="NAME_OR_FOLDER", help=_ENCODER_HELP)] = None,
    glossary: GlossaryFile = None,
    schedule: Annotated[str | None, typer.Option("--schedule", metavar="LIST", help=_SCHEDULE_HELP)] = None,
    direction: Annotated[str | None, _name("--direction", _DIRECTION_HELP)] = None,
    symmetrize: Annotated[str | None, _name("--symmetrize", _SYMMETRIZE_HELP)] = None,
    scores: Annotated[str | None, _name("--scores", _SCORES_HELP)] = None,
    search: Annotated[str | None, _name("--search", _SEARCH_HELP)] = None,
    prune: Annotated[str | None, _name("--prune", _PRUNE_HELP)] = None,
    cohesion_penalty: Annotated[float | None, _number("--cohesion-penalty", _PENALTY_HELP)] = None,
    tree_side: Annotated[str | None, _name("--tree-side", _TREE_SIDE_HELP)] = None,
    insertion: Annotated[float | None, _number("--insertion-probability", _INSERTION_HELP)] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print each iteration's likelihood.")] = False,
    *,
    sample: Sample = None,
    flush: Annotated[bool, typer.Option("--flush", help=_FLUSH_HELP)] = False,
    resume: Resume = False,
    cluster: Cluster = None,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Align words. Each pair gets a line of links i-j: source word i with target word j, counted from 0."""
    from syntalign.alignment.decoding import Decoding
    from syntalign.alignment.registry import check_loaded, train_model
    from syntalign.alignment.searching import Searching
    from syntalign.corpus.files import is_pipe
    from syntalign.linking.aids import Aids
    from syntalign.linking.aligner import FORMATS, MODEL_FOLDER, Aligner, notice_swapped, stored_model, write_decoded
    from syntalign.linking.given import check_one_standard_input
    from syntalign.runtime.checkpoints import expect
    from syntalign.runtime.chunks import thread_count
    from syntalign.runtime.jobs import long_job
    from syntalign.runtime.output import (
        check_file_writable,
        check_folder_writable,
        check_not_an_input,
        is_file_name,
        open_output,
    )
    from syntalign.runtime.store import ARCHIVE
    from syntalign.text.spans import check_written

    check_choice("format", form, FORMATS)
    searching = Searching(search, prune, cohesion_penalty, tree_side)
    decoding = Decoding(direction, symmetrize, threshold, confidences=form != "pharaoh", searching=searching)
    aids = Aids(
        gold=gold,
        features=features or None,
        learner=learner,
        preset=preset,
        vectors=vectors,
        encoder=encoder,
        glossary=glossary,
        encoding=reading.encoding,
    )
    threads = thread_count(threads)
    options = {
        "schedule": schedule,
        "direction": direction,
        "tree_side": tree_side,
        "prune": prune,
        "search": search,
        "insertion_probability": insertion,
        "scores": scores,
    }
    if load and (flags := aids.for_training_only() + ["--sample"] * (sample is not None)):
        raise UsageError(f"{flags[0]} is for training, and with --load nothing is trained; leave one out")
    if flush and (load is None or is_file_name(output)):
        raise UsageError("--flush prints links as pairs arrive, so it needs a model from --load, and no file as -o")
    check_one_standard_input(source, *aids.files)
    loaded = stored_model(load, encoder) if load else None
    if loaded is None:
        training = aids.planned(model, options, threads=threads, seed=seed, sample=sample, saved=save is not None)
        decoding.check_for(training.model)
    else:
        check_loaded(loaded, model, options, sample=sample)
        decoding.settled(loaded)
    check_not_an_input(output, source, target, *reading.files, *aids.files)
    check_file_writable(output)
    if load:
        check_not_an_input(output, load, load / ARCHIVE, load / MODEL_FOLDER / ARCHIVE)
    if save:
        check_distinct(output, save, save / ARCHIVE)
        check_folder_writable(save)
    with long_job(output, resume=resume, cluster=cluster, threads=threads):
        expect("way to decode", decoding)
        if loaded is None:
            batches = iter([reading.read(source, target, threads=threads, keep_text=form == "offsets")])
        else:
            batches = reading.batches(source, target, one_by_one=flush, threads=threads, keep_text=form == "offsets")
        if (bitext := next(batches, None)) is None:
            return
        searching.trees(bitext)
        if form == "offsets":
            check_written(bitext.source, bitext.target)
        if loaded is not None:
            notice_swapped(loaded, bitext)
        trained = loaded or train_model(bitext, aids.fitted(training, bitext))
        if verbose:
            _print_history(trained)
        if save:
            Aligner(trained).save(save)
            _notice_unsaved(trained, decoding)
        streamed = loaded is not None and (flush or is_pipe(source) or is_pipe(target or source))
        with showing_progress(False) if streamed else printing(output), open_output(output) as stream:
            write_decoded(trained, chain([bitext], batches), decoding, threads, stream, form)


def _print_history(model: "Model") -> None:
    for stage, way, log_likelihood, words in model.history:
        typer.echo(f"{stage} {way}: log-likelihood {log_likelihood:.2f}, {log_likelihood / words:.4f} a word", err=True)


def _notice_unsaved(model: "Model", decoding: "Decoding") -> None:
    from syntalign.alignment.contract import SelfSearching

    search = decoding.searching.search
    keeps_search = isinstance(model, SelfSearching) and model.search_name == search
    choices = {
        "--symmetrize": decoding.symmetrize,
        "--search": None if keeps_search else search,
        "--threshold": decoding.threshold,
    }
    if unsaved := [flag for flag, value in choices.items() if value is not None]:
        log.info(f"The saved model does not keep {' or '.join(unsaved)}; pass the same beside --load.")


def weights(
    model: Annotated[Path, typer.Argument(metavar="MODEL", readable=False, help="The folder that --save made.")],
) -> None:
    """Print the feature weights of a model that was trained with --gold: a name, a tab and a weight on each line."""
    from syntalign.api.align import load

    for name, weight in load(model).weights.items():
        print(f"{name}\t{weight:.6g}")
