"""`syntalign compat fast_align`, `atools` and `force_align.py`

The first two exit with status 1 for bad usage too, as the originals do, hence no UsageError from them.
"""

import getopt
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import typer

from syntalign.errors import SyntalignError, UsageError
from syntalign.runtime.progress import log, printing

# Each flag's long name, and the type of its value.
_FLAGS: dict[str, tuple[str, type]] = {
    "i": ("input", str),
    "r": ("reverse", bool),
    "I": ("iterations", int),
    "d": ("favor_diagonal", bool),
    "o": ("optimize_tension", bool),
    "v": ("variational_bayes", bool),
    "a": ("alpha", float),
    "q": ("p0", float),
    "T": ("diagonal_tension", float),
    "N": ("no_null_word", bool),
    "p": ("conditional_probabilities", str),
    "t": ("beam_threshold", float),
    "f": ("force_align", str),
    "m": ("mean_srclen_multiplier", float),
    "b": ("thread_buffer_size", int),
    "s": ("print_scores", bool),
}
# Flags that do nothing without another.
_NEEDED = {"o": "d", "q": "d", "a": "v", "t": "p", "m": "f"}
_USAGE = """\
Usage: syntalign compat fast_align -i FILE [-d] [-o] [-v] [-r] [OPTIONS]

  -i, --input FILE                      A pair on each line, as SOURCE ||| TARGET; - is standard input.
  -d, --favor_diagonal                  Favour links near the diagonal (recommended).
  -o, --optimize_tension                Learn how strongly to favour them (recommended).
  -v, --variational_bayes               Put a sparse prior on translations (recommended).
  -r, --reverse                         Generate the source from the target. Links are still source-target.
  -s                                    End each line with ||| and the pair's log-probability.
  -p, --conditional_probabilities FILE  Write the table of translations.
  -t, --beam_threshold X                With -p, keep the probabilities of at least best^-X (-4).
  -f, --force_align FILE                Align with that table and do not train; pass -T and -m from the log.
  -m, --mean_srclen_multiplier X        With -f, the expected ratio of the lengths (1).
  -I, --iterations N                    Passes over the corpus; the last one only aligns (5).
  -T, --diagonal_tension X              The first tension; implies -d (4).
  -q, --p0 X                            With -d, the probability of NULL (0.08).
  -N, --no_null_word                    Link every word.
  -a, --alpha X                         With -v, the prior's concentration (0.01).
  -b, --thread_buffer_size N            Has no effect.

OMP_NUM_THREADS sets the number of threads."""
_ATOOLS_FLAGS = {"i": ("input_1", str), "j": ("input_2", str), "c": ("command", str), "o": ("outfile", str)}
_ATOOLS_USAGE = """\
Usage: syntalign compat atools -c COMMAND -i FILE [-j FILE] [-o FILE]

  -c, --command  For one file: convert, display, invert.
                 For two: intersect, union, grow-diag, grow-diag-final, grow-diag-final-and, fmeasure.
  -i, --input_1  The forward links, or for fmeasure the links to score; - is standard input.
  -j, --input_2  The reverse links, or the reference. If both are -, their lines alternate.
  -o, --outfile  Write the links here, not to standard output."""
_FORCE_ALIGN_USAGE = """\
Usage: syntalign compat force_align.py FORWARD_TABLE FORWARD_LOG REVERSE_TABLE REVERSE_LOG [HEURISTIC] <TEXT >LINKS

TEXT has a pair on each line, as SOURCE ||| TARGET. HEURISTIC is one of atools' (grow-diag-final-and).
The tables and logs come from:

  syntalign compat fast_align -i CORPUS -d -o -v -p FORWARD_TABLE >forward.links 2>FORWARD_LOG
  syntalign compat fast_align -i CORPUS -d -o -v -r -p REVERSE_TABLE >reverse.links 2>REVERSE_LOG"""


def fast_align(context: typer.Context) -> None:
    """Align with the model and flags of fast_align."""
    options = _parsed(context.args, _FLAGS, _USAGE)
    if not options.get("input"):
        raise SyntalignError(f"-i is needed\n{_USAGE}")
    if "diagonal_tension" in options:
        options["favor_diagonal"] = True
    given = {letter for letter, (name, _) in _FLAGS.items() if name in options}
    unused = {"b": "here"} | {flag: f"without -{other}" for flag, other in _NEEDED.items() if other not in given}
    if options.get("force_align"):
        unused |= dict.fromkeys("Iovapts", "with -f")
    elif options.get("iterations", 3) < 3:
        unused["o"] = "with fewer than 3 iterations"
    for flag in sorted(given & unused.keys()):
        log.warning(f"-{flag} has no effect {unused[flag]}.")

    from syntalign.compat.fast_align import FastAlignSettings, run
    from syntalign.runtime.output_guard import guard_outputs

    settings = FastAlignSettings(**options)
    table = None if settings.force_align else settings.conditional_probabilities or None
    with guard_outputs(inputs=[settings.input], files=[table]), printing("-"):
        run(settings)


def atools(context: typer.Context) -> None:
    """Combine, invert, show or score links, as atools does."""
    options = _parsed(context.args, _ATOOLS_FLAGS, _ATOOLS_USAGE)
    first, second, command, output = (options.get(name, "") for name, _ in _ATOOLS_FLAGS.values())
    if not (first and command):
        raise SyntalignError(f"both -c and -i are needed\n{_ATOOLS_USAGE}")

    from syntalign.compat.atools import ONE_FILE_COMMANDS, TWO_FILE_COMMANDS, run

    if command not in ONE_FILE_COMMANDS + TWO_FILE_COMMANDS:
        raise SyntalignError(f"unknown command {command!r}\n{_ATOOLS_USAGE}")
    if bool(second) != (command in TWO_FILE_COMMANDS):
        raise SyntalignError(f"{command} takes {'one file; leave out -j' if second else 'two files; give -j too'}")
    if command == "fmeasure" and output:
        log.warning("-o has no effect with fmeasure, which writes no links.")
        output = ""
    run(command, [first, second] if second else [first], output or None)


def force_align(context: typer.Context) -> None:
    """Align new pairs with fast_align's tables, as force_align.py does."""
    if {"-h", "--help"} & set(context.args):
        print(_FORCE_ALIGN_USAGE)
        return
    if len(context.args) not in (4, 5):
        raise UsageError(f"give two tables with their logs, and at most a heuristic\n{_FORCE_ALIGN_USAGE}")

    from syntalign.compat.force_align import run

    run(context.args[0:4:2], context.args[1:4:2], *context.args[4:])


def _parsed(arguments: list[str], flags: Mapping[str, tuple[str, type]], usage: str) -> dict[str, Any]:
    """The values of the flags that were given, under their long names."""
    letters = "".join(letter + ":" * (kind is not bool) for letter, (_, kind) in flags.items())
    names = [name + "=" * (kind is not bool) for name, kind in flags.values() if name != "print_scores"]
    try:
        given, others = getopt.gnu_getopt(arguments, f"h{letters}", ["help", *names])
    except getopt.GetoptError as error:
        raise SyntalignError(f"{error}\n{usage}") from None
    if any(flag in ("-h", "--help") for flag, _ in given):
        print(usage)
        raise typer.Exit
    if others:
        log.warning(f"Ignoring what belongs to no flag: {' '.join(others)}")
    known = {flag: each for letter, each in flags.items() for flag in (f"-{letter}", f"--{each[0]}")}
    return {known[flag][0]: _value(flag, known[flag][1], text) for flag, text in given}


def _value(flag: str, kind: type, text: str) -> Any:
    if kind in (bool, str):
        return kind is bool or text
    with suppress(ValueError, OverflowError):
        if math.isfinite(value := kind(text)):
            return value
    remedy = "; a training log has a final tension only with -d -o and 3 or more iterations"
    problem = f"{flag} needs a {'whole ' * (kind is int)}number, not {text!r}"
    raise SyntalignError(problem + remedy * (flag == "-T" and not text))
