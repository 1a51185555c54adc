"""`syntalign compat eflomal-align` and `syntalign compat eflomal-makepriors`

Like the originals they parse with argparse, which exits with status 2, and exit with status 1 for any later fault.
"""

import argparse
import logging
from pathlib import Path

import typer

from syntalign.errors import OutputError, SyntalignError
from syntalign.runtime.progress import log, showing_progress

# These tune eflomal's sampler and stemming, and mean nothing to our model.
_WITHOUT_EFFECT = {
    ("-m", "--model"): int,
    ("-M", "--score-model"): int,
    ("-l", "--length"): float,
    ("-1", "--ibm1-iters"): int,
    ("-2", "--hmm-iters"): int,
    ("-3", "--fert-iters"): int,
    ("--n-samplers",): int,
    ("--null-prior",): float,
    ("--source-prefix",): int,
    ("--source-suffix",): int,
    ("--target-prefix",): int,
    ("--target-suffix",): int,
}


def eflomal_align(context: typer.Context) -> None:
    """Align with our default model and eflomal's flags."""
    parser = _parser(context)
    for flags, help in {
        ("-f", "--forward-links"): "write links here, at most one for each target word",
        ("-r", "--reverse-links"): "write links here, at most one for each source word",
        ("-F", "--forward-scores"): "write each target's cost per token here; lower is better",
        ("-R", "--reverse-scores"): "write each source's cost per token here",
        ("-p", "--priors"): "pseudo-counts, as eflomal-makepriors writes them",
    }.items():
        parser.add_argument(*flags, metavar="FILE", help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace link files that exist")
    ignored = parser.add_argument_group("accepted, without effect")
    ignored.add_argument("--debug", action="store_true", default=None)
    for names, kind in _WITHOUT_EFFECT.items():
        ignored.add_argument(*names, type=kind, metavar="N")
    options = _parse(parser, context)
    for names in (("--debug",), *_WITHOUT_EFFECT):
        if getattr(options, names[-1][2:].replace("-", "_")) is not None:
            log.warning(f"{'/'.join(names)} has no effect here, since the model is not eflomal's.")

    from syntalign.compat.eflomal import align, read_corpus
    from syntalign.runtime.output_guard import guard_outputs

    links = options.forward_links or None, options.reverse_links or None
    scores = options.forward_scores or None, options.reverse_scores or None
    for path in links:
        if path and Path(path).is_file() and not options.overwrite:
            raise OutputError(f"{path} exists; pass --overwrite to replace it")
    if not any(links + scores):
        log.warning("None of -f, -r, -F and -R is given, so nothing will be written.")
    text = options.input, options.source, options.target
    with guard_outputs(inputs=[*text, options.priors], files=links + scores):
        align(read_corpus(*text), options.priors, links, scores)


def eflomal_makepriors(context: typer.Context) -> None:
    """Count an aligned corpus into a file of priors."""
    parser = _parser(context)
    parser.add_argument("-f", "--forward-alignments", metavar="FILE", required=True, help="forward or symmetric links")
    parser.add_argument("-r", "--reverse-alignments", metavar="FILE", required=True, help="reverse or symmetric links")
    parser.add_argument("-p", "--priors", metavar="FILE", default="-", help="write here, not to standard output")
    options = _parse(parser, context)

    from syntalign.compat.eflomal import make_priors, read_corpus
    from syntalign.runtime.output_guard import guard_outputs

    text = options.input, options.source, options.target
    links = options.forward_alignments, options.reverse_alignments
    with guard_outputs(inputs=text + links, files=[options.priors]):
        make_priors(read_corpus(*text), *links, options.priors)


def _parser(context: typer.Context) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=context.command_path, description=context.command.help)
    parser.add_argument("-v", "--verbose", action="store_true", help="show progress")
    parser.add_argument("-s", "--source", metavar="FILE", help="the source text")
    parser.add_argument("-t", "--target", metavar="FILE", help="the target text")
    parser.add_argument("-i", "--input", metavar="FILE", help="both texts, as 'source ||| target' lines")
    return parser


def _parse(parser: argparse.ArgumentParser, context: typer.Context) -> argparse.Namespace:
    options = parser.parse_args(context.args)
    if not (options.input or (options.source and options.target)):
        raise SyntalignError("give the text, with -s and -t or with -i")
    if options.input and (options.source or options.target):
        log.warning("-s and -t have no effect with -i.")
    if not options.verbose:
        log.setLevel(logging.WARNING)
        context.with_resource(showing_progress(False))
    return options
