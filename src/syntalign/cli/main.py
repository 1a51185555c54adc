"""The `syntalign` command.

Command modules import the library inside their functions, so that `--help` loads neither NumPy nor Numba.
"""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Word alignments, bilingual word vectors and dictionaries from parallel text."""


def main() -> None:
    app(prog_name="syntalign")
