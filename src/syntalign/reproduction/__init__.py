"""Published tables, regenerated. To add one, write a function from a `Setup` to a `ResultTable` and list it in FIGURES.

Those are the survey's. The embedding paper's tables share their trained models, and are planned in `vector_tables`.
"""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from pathlib import Path

from syntalign.embedding.settings import chosen_settings
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.reproduction.cache import ResultCache
from syntalign.reproduction.corpora import Setup
from syntalign.reproduction.searches import figure_6a, figure_7a, figure_7b
from syntalign.reproduction.supervised import figure_6b, taskar
from syntalign.reproduction.table import ResultTable
from syntalign.reproduction.trained import figure_2, figure_3, figure_4, perplexities
from syntalign.reproduction.vector_data import LANGUAGES
from syntalign.reproduction.vector_runs import Experiment
from syntalign.reproduction.vector_tables import TABLES, TablePlan, fill_table
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log

FIGURES: dict[str, Callable[[Setup], ResultTable]] = {
    "figure-2": figure_2,
    "figure-3": figure_3,
    "figure-4": figure_4,
    "perplexities": perplexities,
    "figure-6a": figure_6a,
    "figure-6b": figure_6b,
    "figure-7a": figure_7a,
    "figure-7b": figure_7b,
    "taskar": taskar,
}
_PARSER = "en_core_web_sm"
# Their English-Japanese corpus comes without trees.
_PARSING_FIGURES = {"figure-2", "figure-3", "figure-4", "perplexities"}


def reproduce(
    data: PathName,
    *,
    figures: Sequence[str] | str | None = None,
    tables: Sequence[str | int] | str | int | None = None,
    language: str | None = None,
    pairs: int | None = None,
    seeds: int = 3,
    dimensions: int | None = None,
    epochs: int | None = None,
    negatives: int | None = None,
    keep: PathName | None = None,
    force: bool = False,
    parser: PathName = _PARSER,
    seed: int = 0,
    threads: int | None = None,
) -> Iterator[ResultTable]:
    """Regenerate the figures of Hanneman's (2008) survey and the tables of Xu et al. (2018), and yield each in turn.

    Args:
        data: The folder of corpora that docs/results.md describes.
        figures: Which of the survey's, such as "figure-7a" or just "7a". With neither these nor `tables`, all of both.
        tables: Which of the embedding paper's, from 2 to 5.
        language: "de", "fr" or "es": make those tables for English and this language alone.
        pairs: Train on no more pairs than this, for a quick look.
        seeds: How many times each model of vectors is trained, from `seed` upward.
        dimensions: The length of the vectors, in place of the paper's 200.
        epochs: Passes over the corpus, in place of the paper's 10.
        negatives: Negative samples, in place of the paper's 30.
        keep: A folder for the scores, links and trees of the embedding tables. A later run goes on from there.
        force: Replace the files there that have been damaged, where they would stop the run.
        parser: The spaCy model for English text that comes without trees.
        seed: The same seed gives the same figures, and with one thread the same tables.
        threads: How many cores to use; all by default. The survey's figures do not depend on it.
    """
    names = [*_names(figures, "figure"), *_names(tables, "table")]
    if language is not None:
        check_choice("language", language := language.lower().removeprefix("en-"), LANGUAGES)
    for name, value, least in (("pairs", 1 if pairs is None else pairs, 1), ("seeds", seeds, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise UsageError(f"{name} must be {least} or more, not {value}")
    settings = chosen_settings(None, dimensions=dimensions, epochs=epochs, negatives=negatives)
    if not Path(data).is_dir():
        raise InputError("no such folder; give the one that holds the corpora, such as hansards-en-fr", data)
    with guard_outputs(folders={keep: []}, force=force):  # It ends here: files appear one by one, to outlast a kill.
        cache = ResultCache(None if keep is None else Path(keep), force)
    names = list(dict.fromkeys(names)) or _all_names(Path(data))
    plans = {name: TABLES[name](language) for name in names if name in TABLES}
    parses = _PARSING_FIGURES.intersection(names) or any(
        not LANGUAGES[system.language].has_trees for plan in plans.values() for system in plan.systems
    )
    for_tables = {"language": language, "seeds": seeds != 3, "keep": keep, **settings}
    unused = {"parser": not parses and parser != _PARSER, **({} if plans else for_tables)}
    if force and keep is None:
        log.warning("--force has no effect without --keep.")
    for option in filter(unused.get, unused):
        log.warning(f"--{option} has no effect on these figures and tables.")

    setup = Setup(Path(data), pairs, thread_count(threads), str(parser), seed)
    experiment = Experiment(setup, range(seed, seed + seeds), settings, cache)
    experiment.check(system for plan in plans.values() for system in plan.systems)
    return _regenerated(names, plans, experiment)


def _names(asked: Sequence[str | int] | str | int | None, kind: str) -> list[str]:
    """A name may lack its kind. With it, it may be of either paper."""
    names = []
    for each in [asked] if isinstance(asked, str | int) else asked or ():
        name = str(each).lower()
        name = next((full for full in (f"{kind}-{name}", name) if full in FIGURES or full in TABLES), name)
        if name not in FIGURES and name not in TABLES:
            check_choice(kind, name, FIGURES if kind == "figure" else TABLES)
        names.append(name)
    return names


def _all_names(data: Path) -> list[str]:
    if (data / "similarity").is_dir():
        return [*FIGURES, *TABLES]
    log.warning(f"Leaving out tables 2 to 5: {data} has none of their test sets. See docs/results.md.")
    return list(FIGURES)


def _regenerated(names: list[str], plans: dict[str, TablePlan], experiment: Experiment) -> Iterator[ResultTable]:
    for name in names:
        if name in plans:
            experiment.finish(system for plan in plans.values() for system in plan.systems)
            yield fill_table(plans[name], experiment)
        else:
            yield FIGURES[name](experiment.setup)
