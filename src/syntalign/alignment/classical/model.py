"""A trained classical model, and how it is stored."""

from dataclasses import dataclass
from typing import NamedTuple

from syntalign.alignment.classical.diagonal import Diagonal
from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.ibm1 import Ibm1
from syntalign.alignment.classical.ibm2 import Ibm2
from syntalign.alignment.classical.ibm3 import Ibm3
from syntalign.alignment.classical.ibm4 import Ibm4
from syntalign.alignment.classical.ibm5 import Ibm5
from syntalign.alignment.classical.options import WITH_FERTILITY, ScheduleEntry, parse_schedule
from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, restore_history
from syntalign.alignment.shared.em import Stage
from syntalign.alignment.shared.lexicon import LexicalTable, StoredDirection
from syntalign.alignment.shared.scoring import GridScorer
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.model_archive import ModelArchive

KIND = "classical"
VERSION = 1

_ALL_STAGES: tuple[type[Stage], ...] = (Ibm1, Ibm2, Diagonal, Hmm, Ibm3, Ibm4, Ibm5)
STAGES = {stage.name: stage for stage in _ALL_STAGES}


class TrainedDirection(NamedTuple):
    stage: Stage
    lexicon: LexicalTable


@dataclass(frozen=True, eq=False)
class ClassicalModel:
    schedule: list[ScheduleEntry]
    source: Vocabulary
    target: Vocabulary
    learned: dict[str, TrainedDirection]
    history: list[Iteration]

    @property
    def name(self) -> str:
        return self.schedule[-1].model

    @property
    def directions(self) -> tuple[str, ...]:
        return tuple(self.learned)

    def scorer(self, bitext: Bitext) -> GridScorer:
        lexicons = {direction: lexicon for direction, (_, lexicon) in self.learned.items()}
        return GridScorer(bitext, self.source, self.target, lexicons, lambda _, way: self.learned[way].stage)

    def stored(self) -> ModelArchive:
        settings = {
            "model": self.name,
            "schedule": ",".join(f"{entry.model}:{entry.iterations}" for entry in self.schedule),
            "directions": list(self.learned),
            "history": [list(iteration) for iteration in self.history],
        }
        arrays = {
            f"{direction}.{name}": array
            for direction, (stage, lexicon) in self.learned.items()
            for name, array in (lexicon.arrays() | stage.arrays()).items()
        }
        return ModelArchive(KIND, VERSION, settings, arrays, {"source": self.source.words, "target": self.target.words})


def restore(stored: ModelArchive) -> ClassicalModel:
    settings = stored.settings
    schedule = parse_schedule(str(settings["model"]), str(settings["schedule"]))
    if settings["directions"] not in ([FORWARD], [REVERSE], [FORWARD, REVERSE]):
        raise ValueError("its directions cannot be read")
    source, target = Vocabulary(stored.words["source"]), Vocabulary(stored.words["target"])
    sizes = {FORWARD: (len(source), len(target)), REVERSE: (len(target), len(source))}
    learned = {
        name: _restore_direction(StoredDirection(stored, name, *sizes[name]), schedule)
        for name in settings["directions"]
    }
    return ClassicalModel(schedule, source, target, learned, restore_history(stored))


def _restore_direction(saved: StoredDirection, schedule: list[ScheduleEntry]) -> TrainedDirection:
    exact = [entry.model for entry in schedule if entry.model not in WITH_FERTILITY]
    stage = STAGES[exact[-1]].restore(saved, None)
    if schedule[-1].model in WITH_FERTILITY:
        stage = STAGES[schedule[-1].model].restore(saved, stage)
    return TrainedDirection(stage, LexicalTable.restore(saved).indexed())
