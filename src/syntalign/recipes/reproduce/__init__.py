"""Published tables, regenerated. To add one, write a function from a `Run` to a `Table` and list it in FIGURES."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from syntalign.errors import InputError, UsageError, check_choice
from syntalign.recipes.reproduce.corpora import Run
from syntalign.recipes.reproduce.searches import figure_6a, figure_7a, figure_7b
from syntalign.recipes.reproduce.table import Table
from syntalign.recipes.reproduce.trained import figure_2, figure_3, figure_4, perplexities
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName

FIGURES: dict[str, Callable[[Run], Table]] = {
    "figure-2": figure_2,
    "figure-3": figure_3,
    "figure-4": figure_4,
    "perplexities": perplexities,
    "figure-6a": figure_6a,
    "figure-7a": figure_7a,
    "figure-7b": figure_7b,
}


def reproduce(
    data: PathName,
    *,
    figures: Sequence[str] | str | None = None,
    pairs: int | None = None,
    parser: PathName = "en_core_web_sm",
    seed: int = 0,
    threads: int | None = None,
) -> Iterator[Table]:
    """Regenerate the tables of Hanneman's (2008) survey, and yield each as it is finished.

    Args:
        data: The folder of corpora that docs/survey-results.md describes.
        figures: Which tables, such as "figure-7a" or just "7a"; all by default.
        pairs: Train on no more pairs than this, for a quick look.
        parser: The spaCy model for English text that comes without trees.
        seed: The same seed gives the same tables.
        threads: How many cores to use; all by default. The tables do not depend on it.
    """
    asked = [figures] if isinstance(figures, str) else figures or FIGURES
    names = [f"figure-{name}" if f"figure-{name}" in FIGURES else name for name in map(str.lower, asked)]
    for name in names:
        check_choice("figure", name, FIGURES)
    if pairs is not None and pairs < 1:
        raise UsageError(f"pairs must be 1 or more, not {pairs}")
    if not Path(data).is_dir():
        raise InputError("no such folder; give the one that holds the corpora, such as hansards-en-fr", data)
    run = Run(Path(data), pairs, thread_count(threads), str(parser), seed)
    return (FIGURES[name](run) for name in dict.fromkeys(names))
