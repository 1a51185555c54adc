"""The options of commands that may run for long."""

from typing import Annotated

import typer

Resume = Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of an interrupted run with this -o.")]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Work on the Dask cluster of this scheduler; local starts one."),
]
Sample = Annotated[
    int | None, typer.Option("--sample", metavar="N", min=1, help="Train on N random pairs, and align all pairs.")
]
