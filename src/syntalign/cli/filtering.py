"""`syntalign score`, `syntalign check` and `syntalign filter`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import syntalign
from syntalign.cli.options import Cluster, OutputFile, Quiet, Resume, Source, Target
from syntalign.cli.outputs import Force
from syntalign.cli.shared_options import MODEL, TEXT, option, with_options
from syntalign.data.findings import KINDS, LEAST_SOUND_SCORE, kinds_named
from syntalign.errors import UsageError

_FORMAT_HELP = (
    "plain (a number a line); or jsonl, tsv or csv, with each pair's file and id.  "
    "[default: plain; jsonl for an output that is named so]"
)
_OUTPUT_HELP = "Where the kept pairs go: once for each input file, or a folder or .zip for several.  [default: stdout]"
_REJECTED_HELP = "Write the other pairs too, in the same way."
_THRESHOLD_HELP = "Keep the pairs that score at least this."
_LISTED_HELP = "List the pairs that score less."
_FINDINGS_HELP = "text, tsv, csv, xlsx, jsonl or html.  [default: by the output's name, or else text]"
_KINDS_HELP = (
    "Look only for these, as in number,tag or all,-duplicate: out-of-step, empty, unrelated, language, untranslated, "
    "truncated, number, placeholder, tag, negation, forbidden-term, missing-term, inconsistent-term, conflict, "
    "duplicate."
)
_FAIL_HELP = "Exit with status 3 if there are findings of these kinds, as in number,tag or all."
_AGAINST_HELP = "The findings that count against a pair, as for check.  [default: the score's, and forbidden-term]"
_MARK_HELP = "Keep every pair, and flag the doubtful ones: as fuzzy, as needing review, or in a column."
_ENFORCED = {
    "glossary": option(
        Path | None, "--glossary", "FILE", "Terms whose accepted and forbidden translations to enforce: a table or TBX."
    )
}
# An error has 1, and wrong usage 2.
_FOUND = 3


def _files(*flags: str, help: str) -> Any:
    return typer.Option(*flags, metavar="FILE", readable=False, help=help)


@with_options(MODEL, TEXT)
def score(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Score each pair from 0 (not a translation) to 1, a line for each."""
    syntalign.score(source, target, output=output or "-", format=format, resume=resume, cluster=cluster, **options)


@with_options(MODEL | _ENFORCED, TEXT)
def check(
    source: Source,
    target: Target = None,
    output: OutputFile = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FINDINGS_HELP)] = None,
    kinds: Annotated[str | None, typer.Option("--kinds", metavar="KINDS", help=_KINDS_HELP)] = None,
    fail_on: Annotated[str | None, typer.Option("--fail-on", metavar="KINDS", help=_FAIL_HELP)] = None,
    threshold: Annotated[float, typer.Option("--threshold", metavar="X", help=_LISTED_HELP)] = LEAST_SOUND_SCORE,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """List what is wrong with each pair: its translation, numbers, tags, terms and duplicates."""
    failing = set() if fail_on is None else kinds_named(fail_on)
    sought = set(KINDS) if kinds is None else kinds_named(kinds)
    sought -= set() if options["glossary"] else {"forbidden-term", "missing-term"}
    named = {name for name in (fail_on or "").lower().replace("_", "-").replace(",", " ").split() if name in failing}
    if idle := named - sought:
        raise UsageError(f"--fail-on names {min(idle)}, which is not looked for; check --kinds and --glossary")
    options |= {"kinds": kinds, "threshold": threshold, "resume": resume, "cluster": cluster}
    found: Any = syntalign.check(source, target, output=output or "-", format=format, **options)
    if any(failing.intersection(each.counts) for each in (found.values() if isinstance(found, dict) else [found])):
        sys.stdout.flush()
        raise typer.Exit(_FOUND)


@with_options(MODEL | _ENFORCED, TEXT)
def filter_pairs(
    source: Source,
    target: Target = None,
    output: Annotated[list[Path] | None, _files("--output", "-o", help=_OUTPUT_HELP)] = None,
    rejected: Annotated[list[Path] | None, _files("--rejected", help=_REJECTED_HELP)] = None,
    threshold: Annotated[float, typer.Option("--threshold", metavar="X", help=_THRESHOLD_HELP)] = LEAST_SOUND_SCORE,
    kinds: Annotated[str | None, typer.Option("--kinds", metavar="KINDS", help=_AGAINST_HELP)] = None,
    unique: Annotated[bool, typer.Option("--unique", help="Also reject a pair that repeats an earlier one.")] = False,
    mark: Annotated[bool, typer.Option("--mark", help=_MARK_HELP)] = False,
    force: Force = False,
    resume: Resume = False,
    cluster: Cluster = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Keep the pairs that are translations, unchanged and in the input's format."""
    options |= {"threshold": threshold, "kinds": kinds, "unique": unique, "mark": mark, "force": force}
    syntalign.filter_pairs(source, target, output=output, rejected=rejected, resume=resume, cluster=cluster, **options)
