"""`syntalign score` and `syntalign filter`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.linking import GlossaryFile
from syntalign.cli.options import OutputFile, Quiet, Seed, Source, Target, Threads
from syntalign.cli.reading import Reading, with_text_reading

_OUTPUT_HELP = "Where the kept pairs go: once for each input file.  [default for one file: standard output]"
_REJECTED_HELP = "Write the other pairs too: once for each input file."
_THRESHOLD_HELP = "Keep the pairs that score at least this."
_LINES_IN_A_BLOCK = 1 << 16

Load = Annotated[
    Path | None,
    typer.Option("--load", metavar="DIR", readable=False, help="Score with this stored model, and do not train."),
]


def _files(*flags: str, help: str) -> Any:
    return typer.Option(*flags, metavar="FILE", readable=False, help=help)


@with_text_reading
def score(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Score each pair from 0 (not a translation) to 1, a line for each."""
    from syntalign.api.filtering import DECIMALS, score_bitext, scoring_linking
    from syntalign.runtime.output import check_file_writable, check_not_an_input, open_output

    linking = scoring_linking(load=load, glossary=glossary, seed=seed, threads=threads, encoding=reading.encoding)
    check_not_an_input(output, source, target, *linking.files)
    check_file_writable(output)
    scores = score_bitext(reading.read(source, target, threads=threads), linking)
    with open_output(output) as stream:
        for start in range(0, len(scores), _LINES_IN_A_BLOCK):
            block = scores[start : start + _LINES_IN_A_BLOCK].tolist()
            stream.write("".join(f"{value:.{DECIMALS}f}\n" for value in block).encode())


@with_text_reading
def filter_pairs(
    source: Source,
    target: Target = None,
    output: Annotated[list[Path] | None, _files("--output", "-o", help=_OUTPUT_HELP)] = None,
    rejected: Annotated[list[Path] | None, _files("--rejected", help=_REJECTED_HELP)] = None,
    threshold: Annotated[float, typer.Option("--threshold", metavar="X", help=_THRESHOLD_HELP)] = 0.5,
    load: Load = None,
    glossary: GlossaryFile = None,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Keep the pairs that are translations, unchanged and in the input's format."""
    from syntalign.api import filtering

    filtering.filter_pairs(
        source,
        target,
        output=output,
        rejected=rejected,
        threshold=threshold,
        load=load,
        glossary=glossary,
        languages=reading.languages,
        tokenize=reading.tokenize,
        encoding=reading.encoding,
        seed=seed,
        threads=threads,
    )
