"""The survey's results on discriminative models, which learn from the first 100 Hansards test pairs.

No row sees the default aligner's answers.
"""

from dataclasses import replace

from syntalign.alignment.contract import Model, TrainingPlan
from syntalign.alignment.discriminative.groups import SETS
from syntalign.alignment.discriminative.options import MODEL
from syntalign.alignment.discriminative.training import gather, learn
from syntalign.data.alignments import Gold
from syntalign.data.bitext import Bitext
from syntalign.evaluation.links import score_links
from syntalign.linking.aligner import Aligner
from syntalign.reproduction.corpora import Setup, all_hansards, hansards, leading
from syntalign.reproduction.table import ResultTable, Value

_GOLD_PAIRS = 100
_CHERRY_LIN_PAIRS = 50_000
_PUBLISHED_6B = {"matching": 11.0, "itg": None, "d-itg": 10.0, "soft-d-itg": 8.6}
_PUBLISHED_TASKAR = {"taskar": 10.7, "taskar-ibm4": 5.4}
_COLUMNS = ["Precision", "Recall", "AER", "Published AER"]


def figure_6b(setup: Setup) -> ResultTable:
    bitext, gold = hansards(setup, _CHERRY_LIN_PAIRS)
    training, groups = _training(setup, gold), SETS["cherry-lin"]
    evidence = gather(bitext, training, groups)
    rows: list[list[Value]] = []
    for search, published in _PUBLISHED_6B.items():
        model = learn(bitext, replace(training, options={**training.options, "search": search}), groups, evidence)
        rows.append([search, *_measured(setup, model, bitext, gold), published])
    title = "large-margin training with hard and soft cohesion"
    return ResultTable("figure-6b", title, ["Search", *_COLUMNS], rows, [_note(bitext, gold)])


def taskar(setup: Setup) -> ResultTable:
    bitext, gold = all_hansards(setup)
    training = _training(setup, gold)
    evidence = gather(bitext, training, SETS["taskar-ibm4"])
    rows: list[list[Value]] = [
        ["IBM Model 4, intersected", *_measured(setup, evidence.models["ibm4"], bitext, gold, "intersect"), 6.9]
    ]
    for name, published in _PUBLISHED_TASKAR.items():
        for title, groups in ((name, SETS[name]), (f"{name},dice-rivals", (*SETS[name], "dice-rivals"))):
            rows.append([title, *_measured(setup, learn(bitext, training, groups, evidence), bitext, gold), published])
    return ResultTable("taskar", "discriminative matching", ["Features", *_COLUMNS], rows, [_note(bitext, gold)])


def _training(setup: Setup, gold: Gold) -> TrainingPlan:
    first = gold.part(0, _GOLD_PAIRS)
    return TrainingPlan(MODEL, {"prune": "tic-tac-toe", "search": "matching"}, setup.threads, setup.seed, gold=first)


def _measured(setup: Setup, model: Model, bitext: Bitext, gold: Gold, symmetrize: str | None = None) -> list[float]:
    links = Aligner(model).align(leading(bitext, len(gold.sure)), symmetrize=symmetrize, threads=setup.threads)
    scores = score_links(gold.part(_GOLD_PAIRS), links[_GOLD_PAIRS:])
    return [scores.precision, scores.recall, scores.aer]


def _note(bitext: Bitext, gold: Gold) -> str:
    scored = len(gold.sure) - _GOLD_PAIRS
    return f"Counts from {len(bitext):,} Hansards pairs; scored on the last {scored:,} test pairs."
