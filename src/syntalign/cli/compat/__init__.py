"""`syntalign compat`: commands that stand in for other tools.

Each gets its arguments untouched, in `context.args`, and parses them by the rules of the tool that it replaces.
"""

import typer

from syntalign.cli.compat.eflomal import eflomal_align, eflomal_makepriors
from syntalign.cli.compat.fast_align import atools, fast_align, force_align

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Stand in for fast_align, atools or eflomal, with their flags."
)

_UNPARSED = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}

app.command("fast_align", context_settings=_UNPARSED)(fast_align)
app.command("atools", context_settings=_UNPARSED)(atools)
app.command("force_align.py", context_settings=_UNPARSED)(force_align)
app.command("eflomal-align", context_settings=_UNPARSED)(eflomal_align)
app.command("eflomal-makepriors", context_settings=_UNPARSED)(eflomal_makepriors)
