"""`syntalign align`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.options import (
    Encoding,
    OutputFile,
    Quiet,
    Seed,
    Source,
    SourceParser,
    Target,
    TargetParser,
    Threads,
    Threshold,
    Tokenize,
)
from syntalign.errors import UsageError, check_choice

_MODEL_HELP = "joint, or a classical model: ibm1, ibm2, diagonal, hmm, ibm3, ibm4, ibm5.  [default: joint]"
_SCHEDULE_HELP = "For a classical model, the models to train in turn, as in ibm1:5,hmm:5,ibm3:3,ibm4:3."
_DIRECTION_HELP = "forward (one link for each target word at most), reverse or both.  [default: both]"
_SYMMETRIZE_HELP = (
    "How to join the directions: intersect, union, [moses-]grow-diag[-final[-and]], or on posteriors "
    "(soft|hard)-(union|intersection)[-competitive].  [default: the model's]"
)
_FORMAT_HELP = "pharaoh (0-0 1-2), or jsonl with tokens, links and confidences."


def _name(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=text)


def _folder(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="DIR", readable=False, help=text)


def align(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    form: Annotated[str, _name("--format", _FORMAT_HELP)] = "pharaoh",
    threshold: Threshold = None,
    save: Annotated[Path | None, _folder("--save", "Store the model in this folder.")] = None,
    load: Annotated[Path | None, _folder("--load", "Use this stored model, and do not train.")] = None,
    model: Annotated[str | None, _name("--model", _MODEL_HELP)] = None,
    schedule: Annotated[str | None, typer.Option("--schedule", metavar="LIST", help=_SCHEDULE_HELP)] = None,
    direction: Annotated[str | None, _name("--direction", _DIRECTION_HELP)] = None,
    symmetrize: Annotated[str | None, _name("--symmetrize", _SYMMETRIZE_HELP)] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print each iteration's likelihood.")] = False,
    tokenize: Tokenize = False,
    encoding: Encoding = "utf-8",
    source_parser: SourceParser = None,
    target_parser: TargetParser = None,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Align words. Each pair gets a line of links i-j: source word i with target word j, counted from 0."""
    from syntalign.alignment.contract import BOTH, Training
    from syntalign.alignment.decoding import Decoding
    from syntalign.alignment.models import DEFAULT_MODEL, check_training, train_model
    from syntalign.recipes.aligning import FORMATS, Aligner, stored_model, write_decoded
    from syntalign.recipes.reading import read
    from syntalign.runtime.chunks import thread_count
    from syntalign.runtime.output import check_file_writable, check_folder_writable, check_not_an_input, open_output

    check_choice("format", form, FORMATS)
    decoding = Decoding(direction, symmetrize, threshold, confidences=form == "jsonl")
    training = Training(model or DEFAULT_MODEL, schedule, direction or BOTH, thread_count(threads), seed)
    loaded = stored_model(load) if load else None
    if loaded is None:
        check_training(training)
    elif schedule is not None or model not in (None, loaded.name):
        raise UsageError(f"{load} holds a trained {loaded.name} model; leave out --model and --schedule, or --load")
    else:
        decoding.settled(loaded)
    check_not_an_input(output, source, target)
    check_file_writable(output)
    if save:
        check_folder_writable(save)
    bitext = read(
        source,
        target,
        tokenize=tokenize,
        encoding=encoding,
        source_parser=source_parser,
        target_parser=target_parser,
        threads=threads,
    )
    trained = loaded or train_model(bitext, training)
    if verbose:
        for stage, way, log_likelihood, words in trained.history:
            per_word = log_likelihood / words
            typer.echo(f"{stage} {way}: log-likelihood {log_likelihood:.2f}, {per_word:.4f} a word", err=True)
    if save:
        Aligner(trained).save(save)
    with open_output(output) as stream:
        write_decoded(trained, bitext, decoding, training.threads, stream, form)
