"""The options that `LinkSource` takes."""

from pathlib import Path
from typing import Annotated

import typer

_LINKS_HELP = "Use these links of the text, and do not align it."
_LOAD_HELP = "Align with this stored model, and do not train."
_GLOSSARY_HELP = "Terms and their translations to guide training: TSV, CSV, TBX or MUSE."

LinksFile = Annotated[Path | None, typer.Option("--links", metavar="FILE", readable=False, help=_LINKS_HELP)]
Load = Annotated[Path | None, typer.Option("--load", metavar="DIR", readable=False, help=_LOAD_HELP)]
GlossaryFile = Annotated[Path | None, typer.Option("--glossary", metavar="FILE", readable=False, help=_GLOSSARY_HELP)]
