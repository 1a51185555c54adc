"""The syntactic models' names and options, checked before any text is read."""

import re
from typing import NamedTuple

from syntalign.alignment.classical.schedule import MOST_ITERATIONS
from syntalign.alignment.contract import BOTH, FORWARD, REVERSE, Training
from syntalign.errors import UsageError

HMM = "syntactic-hmm"
ITG = "itg"
TO_STRING = ("tree-to-string", "tree-to-string-clone")
TO_TREE = ("tree-to-tree", "tree-to-tree-clone")
MODELS = (HMM, ITG, *TO_STRING, *TO_TREE)

_SCHEDULE = re.compile(r"\s*ibm1\s*:\s*([0-9]{1,9})\s*,\s*([\w-]+)\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)


class Schedule(NamedTuple):
    """How many iterations Model 1 has, and how many the model that it starts."""

    ibm1: int
    own: int


def parse_schedule(model: str, schedule: str | None) -> Schedule:
    usual = Schedule(5, 3 if model == HMM else 4)
    if schedule is None:
        return usual
    match = _SCHEDULE.fullmatch(schedule)
    if match is None or match[2].lower() != model:
        raise UsageError(f"cannot use the schedule {schedule!r}; write it like ibm1:{usual.ibm1},{model}:{usual.own}")
    parsed = Schedule(int(match[1]), int(match[3]))
    if not 1 <= min(parsed) <= max(parsed) <= MOST_ITERATIONS:
        raise UsageError(f"each model in the schedule needs from 1 to {MOST_ITERATIONS:,} iterations")
    return parsed


def check_tree_options(training: Training) -> None:
    if training.insertion is not None:
        if training.model not in TO_STRING:
            raise UsageError(f"only {' and '.join(TO_STRING)} have an insertion probability to fix")
        if not 0.001 <= training.insertion <= 0.999:
            raise UsageError(f"the insertion probability must be from 0.001 to 0.999, not {training.insertion}")
    if training.model in TO_STRING and training.direction not in (BOTH, tree_direction(training.tree_side)):
        other = "target" if training.tree_side == "source" else "source"
        raise UsageError(
            f"{training.model} generates from its tree; for the {training.direction} direction, use --tree-side {other}"
        )


def tree_direction(tree_side: str) -> str:
    """The direction in which the side with the tree generates the other."""
    return FORWARD if tree_side == "source" else REVERSE
