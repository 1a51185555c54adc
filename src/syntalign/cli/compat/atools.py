"""`syntalign compat atools`"""

import getopt

import typer

from syntalign.errors import SyntalignError

_LONG_NAMES = {"-i": "--input_1", "-j": "--input_2", "-c": "--command", "-o": "--outfile"}
_USAGE = """\
Usage: syntalign compat atools -c COMMAND -i FILE [-j FILE] [-o FILE]

  -c, --command  For one file: convert, display, invert.
                 For two: intersect, union, grow-diag, grow-diag-final, grow-diag-final-and, fmeasure.
  -i, --input_1  The forward links, or for fmeasure the links to score; - is standard input.
  -j, --input_2  The reverse links, or the reference. If both are -, their lines alternate.
  -o, --outfile  Write the links here, not to standard output."""


def atools(context: typer.Context) -> None:
    """Combine, invert, show or score links, as atools does."""
    # atools exits with status 1 for bad usage too, hence no UsageError.
    try:
        given, _ = getopt.gnu_getopt(context.args, "hi:j:c:o:", ["help", *(f"{n[2:]}=" for n in _LONG_NAMES.values())])
    except getopt.GetoptError as error:
        raise SyntalignError(f"{error}\n{_USAGE}") from None
    options = {_LONG_NAMES.get(flag, flag): value for flag, value in given}
    if "-h" in options or "--help" in options:
        print(_USAGE)
        return
    first, second, command, output = (options.get(name, "") for name in _LONG_NAMES.values())
    if not (first and command):
        raise SyntalignError(f"both -c and -i are needed\n{_USAGE}")

    from syntalign.compat.atools import ONE_FILE_COMMANDS, TWO_FILE_COMMANDS, run

    if command not in ONE_FILE_COMMANDS + TWO_FILE_COMMANDS:
        raise SyntalignError(f"unknown command {command!r}\n{_USAGE}")
    if bool(second) != (command in TWO_FILE_COMMANDS):
        raise SyntalignError(f"{command} takes {'one file; leave out -j' if second else 'two files; give -j too'}")
    run(command, [first, second] if second else [first], output or None)
