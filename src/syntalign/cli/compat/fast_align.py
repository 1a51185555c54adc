"""`syntalign compat fast_align`"""

import getopt
import math
from typing import Any

import typer

from syntalign.cli.outputs import printing
from syntalign.errors import SyntalignError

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


def fast_align(context: typer.Context) -> None:
    """Align with the model and flags of fast_align."""
    # fast_align exits with status 1 for bad usage too, hence no UsageError.
    letters = "".join(letter + ":" * (kind is not bool) for letter, (_, kind) in _FLAGS.items())
    names = [name + "=" * (kind is not bool) for name, kind in _FLAGS.values() if name != "print_scores"]
    try:
        given, _ = getopt.gnu_getopt(context.args, f"h{letters}", ["help", *names])
    except getopt.GetoptError as error:
        raise SyntalignError(f"{error}\n{_USAGE}") from None
    if any(flag in ("-h", "--help") for flag, _ in given):
        print(_USAGE)
        return
    options = dict(_option(flag, text) for flag, text in given)
    if not options.get("input"):
        raise SyntalignError(f"-i is needed\n{_USAGE}")
    if "diagonal_tension" in options:
        options["favor_diagonal"] = True

    from syntalign.compat.fast_align import Settings, run

    with printing(None):
        run(Settings(**options))


def _option(flag: str, text: str) -> tuple[str, Any]:
    name, kind = next(known for letter, known in _FLAGS.items() if flag in (f"-{letter}", f"--{known[0]}"))
    if kind in (bool, str):
        return name, kind is bool or text
    try:
        if math.isfinite(value := kind(text)):
            return name, value
    except (ValueError, OverflowError):
        pass
    remedy = "; a training log has a final tension only with -d -o and 3 or more iterations" * (
        flag == "-T" and not text
    )
    raise SyntalignError(f"{flag} needs a {'whole ' * (kind is int)}number, not {text!r}{remedy}")
