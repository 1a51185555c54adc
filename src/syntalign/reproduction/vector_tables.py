"""Tables 2 to 5 of Xu et al. (2018). A table is first a plan, which names the systems to train; then it is filled."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from syntalign.embedding.settings import PRESETS
from syntalign.reproduction.table import ResultTable, Value
from syntalign.reproduction.vector_data import LANGUAGES, PairData
from syntalign.reproduction.vector_runs import PRETRAINING_EPOCHS, Experiment, Scores, System

Published = Sequence[float | None]


class PlannedRow(NamedTuple):
    """With a `rival`, the row is the system's lead over it, seed by seed."""

    label: str
    system: System
    published: Published
    rival: System | None = None


class TablePlan(NamedTuple):
    name: str
    title: str
    measures: list[str]
    rows: list[PlannedRow]
    notes: Callable[[Experiment], list[str]]

    @property
    def systems(self) -> list[System]:
        return [row.system for row in self.rows]


_TITLES = {
    "simlex": "SimLex",
    "rw": "RW",
    "scws": "SCWS",
    "clws": "CLWS",
    "cldi": "P@10",
    "mrr": "MRR",
    "muse": "MUSE P@1",
    "mean": "Mean",
    "forward": "en→{}",
    "backward": "{}→en",
}
_MIXED = "mixed is our default model, with its own settings but for those given as options."
_OURS_ALONE = ("muse",)
_AVERAGED = ["simlex", "rw", "scws", "cldi", "mrr"]
_PAPER_TOKENS = {"de": 55e6, "fr": 50e6, "es": 49e6}
_PAPER_DICTIONARIES = {"de": 1340, "fr": 616, "es": 1394}
_PAPER_WORD_ORDER = {"de": 59.8, "fr": 63.2, "es": 67.8}

# A row's label, our model, and the paper's figures.
_TABLE_2: list[tuple[str, str, Published]] = [
    ("SGNS", "sgns", (31.7, 42.2, 49.2)),
    ("DepWE", "depwe", (33.8, 41.9, 49.5)),
    ("CLC-WA", "clc-wa", (22.5, 27.2, 36.0, 35.3, 64.9, 52.6)),
    ("CLC+WA", "clc+wa", (23.5, 25.6, 35.2, 33.8, 62.7, 51.8)),
    ("BiSkip (MA)", "biskip-ma", (33.6, 48.1, 47.6, 55.3, 79.9, 64.0)),
    ("BiSkip (UA)", "biskip", (32.8, 47.5, 46.9, 53.1, 78.8, 63.7)),
    ("DepBiWE (MA)", "depbiwe-ma", (36.9, 46.0, 52.8, 52.7, 79.7, 64.8)),
    ("DepBiWE", "depbiwe", (37.4, 47.1, 53.4, 56.4, 81.9, 65.8)),
    ("DepBiWE+R", "depbiwe-r", (38.0, 48.9, 52.3, 60.4, 82.7, 65.7)),
    ("mixed", "mixed", ()),
]
_TABLE_3: list[tuple[str, str, Published]] = [
    ("Translation", "translation", (68.1, 67.4)),
    ("Majority class", "majority", (46.8, 46.8)),
    ("Klementiev et al.", "klementiev", (77.6, 71.1)),
    ("BiCVM", "bicvm", (83.7, 71.4)),
    ("BilBOWA", "bilbowa", (86.5, 75.0)),
    ("BiSkip", "biskip", (88.4, 80.3)),
    ("CLC+WA", "clc+wa", (90.0, 75.0)),
    ("DepBiWE", "depbiwe", (85.8, 74.7)),
    ("DepBiWE+R", "depbiwe-r", (90.8, 79.2)),
    ("mixed", "mixed", ()),
]
# BiSkip (UA), and DepBiWE+R.
_TABLE_4 = {
    "de": ((32.8, 47.5, 46.9, 78.8, 63.7), (38.0, 48.9, 52.3, 82.7, 65.7)),
    "fr": ((34.1, 48.5, 48.5, 81.6, 68.2), (36.4, 51.4, 51.3, 83.6, 70.7)),
    "es": ((33.1, 45.4, 48.7, 75.9, 62.3), (35.9, 47.2, 50.6, 78.5, 63.5)),
}
_TABLE_5: list[tuple[str, str, Published]] = [
    ("DepBiWE", "depbiwe", (56.4, 81.9, 85.8, 74.7)),
    ("DepBiWE+WV", "depbiwe-wv", (40.8, 63.7, 64.5, 43.5)),
    ("DepBoW (Wu)", "depbow-window", (50.4, 79.4, 86.2, 75.2)),
    ("DepBoW (Ws)", "depbow-tree", (59.8, 82.5, 87.3, 78.6)),
    ("DepBoW (Wu + Ws)", "depbow-sum", (60.3, 82.2, 91.4, 77.8)),
]


def table_2(language: str | None) -> TablePlan:
    language = language or "de"
    measures = ["simlex", "rw", "scws", "clws", "cldi", "mrr", "muse"]
    title = f"word similarity and dictionary induction, en-{language}"
    return TablePlan("table-2", title, measures, _rows(_TABLE_2, language), lambda _: [_MIXED, *_of_german(language)])


def table_3(language: str | None) -> TablePlan:
    language = language or "de"
    note = (
        "Ours is on SIB-200, and the paper's on Reuters. Translation is word by word with our dictionary, where the "
        "paper has a translation system. All our models learn from the pairs alone."
    )
    title, rows = f"document classification, en-{language}", _rows(_TABLE_3, language)
    return TablePlan("table-3", title, ["forward", "backward"], rows, lambda _: [note, _MIXED, *_of_german(language)])


def table_4(language: str | None) -> TablePlan:
    languages = [language] if language else list(LANGUAGES)
    rows = []
    for each in languages:
        windows, trees = System(each, "biskip"), System(each, "depbiwe-r")
        of_windows, of_trees = ([*figures, fmean(figures)] for figures in _TABLE_4[each])
        leads = [round(one - other, 2) for one, other in zip(of_trees, of_windows, strict=True)]
        rows += [
            PlannedRow(f"en-{each} BiSkip (UA)", windows, of_windows),
            PlannedRow(f"en-{each} DepBiWE+R", trees, of_trees),
            PlannedRow(f"en-{each} improvement", trees, leads, rival=windows),
        ]

    def notes(experiment: Experiment) -> list[str]:
        orders = [
            f"en-{each} {experiment.pair(each).facts['word_order']:.1f} (paper {_PAPER_WORD_ORDER[each]}; "
            f"of linked neighbours {experiment.pair(each).facts['word_order_of_linked']:.1f})"
            for each in languages
        ]
        return [f"Word order, where higher is more alike: {', '.join(orders)}."]

    return TablePlan("table-4", "the influence of word order", [*_AVERAGED, "mean"], rows, notes)


def table_5(language: str | None) -> TablePlan:
    language = language or "fr"
    text = LANGUAGES[language].more_text or "the corpus itself"
    note = f"In place of Wikipedia's, the pretrained vectors are SGNS with {PRETRAINING_EPOCHS} epochs on {text}."
    title, rows = f"joining the tree's space and the window's, en-{language}", _rows(_TABLE_5, language)
    return TablePlan(
        "table-5", title, ["clws", "cldi", "forward", "backward"], rows, lambda _: [note, *_of_german(language)]
    )


TABLES = {"table-2": table_2, "table-3": table_3, "table-4": table_4, "table-5": table_5}


def fill_table(plan: TablePlan, experiment: Experiment) -> ResultTable:
    """The table of a plan whose systems are finished."""
    languages = list(dict.fromkeys(system.language for system in plan.systems))
    columns = ["Model"]
    for measure in plan.measures:
        columns += [_TITLES[measure].format(languages[0]), *([] if measure in _OURS_ALONE else ["Paper"])]
    rows, spreads = [], []
    for row in plan.rows:
        cells: list[tuple[Value, float | None]] = [(row.label, None)]
        for index, measure in enumerate(plan.measures):
            cells.append(_mean_and_spread(_by_seed(row, measure, experiment)))
            if measure not in _OURS_ALONE:
                cells.append((row.published[index] if index < len(row.published) else None, None))
        rows.append([value for value, _ in cells])
        spreads.append([spread for _, spread in cells])
    corpora = [_corpus_note(experiment.pair(language), plan, experiment) for language in languages]
    return ResultTable(
        plan.name, plan.title, columns, rows, [*plan.notes(experiment), *corpora, _settings(experiment)], spreads
    )


def _rows(entries: list[tuple[str, str, Published]], language: str) -> list[PlannedRow]:
    return [PlannedRow(label, System(language, model), figures) for label, model, figures in entries]


def _of_german(language: str) -> list[str]:
    return [] if language == "de" else ["The paper's figures are for en-de."]


def _by_seed(row: PlannedRow, measure: str, experiment: Experiment) -> list[float]:
    values = [_value(scores, measure) for scores in experiment.scores(row.system)]
    if row.rival is None:
        return values
    return [value - _value(scores, measure) for value, scores in zip(values, experiment.scores(row.rival), strict=True)]


def _value(scores: Scores, measure: str) -> float:
    return fmean(scores[each] for each in _AVERAGED) if measure == "mean" else scores.get(measure, math.nan)


def _mean_and_spread(values: list[float]) -> tuple[float | None, float | None]:
    if any(map(math.isnan, values)):
        return None, None
    return fmean(values), stdev(values) if len(values) > 1 else None


def _corpus_note(pair: PairData, plan: TablePlan, experiment: Experiment) -> str:
    facts = pair.facts
    note = (
        f"{pair.name}: {facts['pairs']:,.0f} pairs of {pair.sources.corpus} with {facts['tokens']:,.0f} English "
        f"tokens; the paper has {_PAPER_TOKENS[pair.language] / facts['tokens']:,.0f} times as many."
    )
    if not pair.sources.has_trees:
        note += " The English trees are projected to the other side."
    if "cldi" in plan.measures:
        note += (
            f" P@10 is on {facts['dictionary_pairs']:,.0f} wordnet pairs of words seen about {facts['cut_off']:,.0f} "
            f"times or more (paper: {_PAPER_DICTIONARIES[pair.language]:,} pairs, 1,000 times)."
        )
    if "clws" in plan.measures:
        note += f" CLWS is {pair.sources.cross_lingual_ratings}."
    scores = experiment.scores([system for system in plan.systems if system.language == pair.language][-1])[0]
    counts = [f"{_TITLES[each]} {scores[key]:,.0f}" for each in plan.measures if (key := f"{each}_covered") in scores]
    return f"{note} Test items with vectors: {', '.join(counts)}." if counts else note


def _settings(experiment: Experiment) -> str:
    paper = PRESETS["paper"]
    stated = [
        f"{name} {value}" + ("" if value == paper[name] else f" (paper {paper[name]})")
        for name in ("dimensions", "epochs", "negatives")
        for value in [experiment.settings.get(name, paper[name])]
    ]
    first, last = experiment.seeds[0], experiment.seeds[-1]
    seeds = f"Seed {first}" if first == last else f"Mean ± standard deviation over seeds {first} to {last}"
    return f"{seeds}. The paper's settings, with {', '.join(stated)}."
