"""The syntactic models' names and options, checked before any text is read."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from syntalign.alignment.contract import BOTH, FORWARD, MOST_ITERATIONS, REVERSE, TREE_SIDES, FamilyOptions
from syntalign.alignment.registry import FAMILIES
from syntalign.errors import UsageError, check_choice

HMM = "syntactic-hmm"
ITG = "itg"
TO_STRING = ("tree-to-string", "tree-to-string-clone")
TO_TREE = ("tree-to-tree", "tree-to-tree-clone")
MODELS = FAMILIES["syntactic"].models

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


@dataclass(frozen=True)
class SyntacticOptions(FamilyOptions):
    schedule: str | None = None
    direction: str = BOTH
    tree_side: str = "source"
    prune: str = "posterior"
    insertion_probability: float | None = None  # Of inserting a word, if it is not to be learned.

    def __post_init__(self) -> None:
        parse_schedule(self.model, self.schedule)
        check_choice("tree side", self.tree_side, TREE_SIDES)
        if self.model not in TO_STRING:
            return
        if self.insertion_probability is not None and not 0.001 <= self.insertion_probability <= 0.999:
            raise UsageError(f"the insertion probability must be from 0.001 to 0.999, not {self.insertion_probability}")
        if self.chart_direction != tree_direction(self.tree_side):
            other = "target" if self.tree_side == "source" else "source"
            raise UsageError(
                f"{self.model} generates from its tree; for the {self.direction} direction, use --tree-side {other}"
            )

    @property
    def chart_direction(self) -> str:
        """The one direction in which a chart model is trained."""
        return tree_direction(self.tree_side) if self.direction == BOTH else self.direction

    def used(self, *, saved: bool) -> set[str]:
        unused = set() if self.model in TO_STRING else {"insertion_probability"}
        if self.model == HMM:
            unused.add("prune")
        elif self.chart_direction != tree_direction(self.tree_side):
            unused.add("tree_side")
        return super().used(saved=saved) - unused


def tree_direction(tree_side: str) -> str:
    """The direction in which the side with the tree generates the other."""
    return FORWARD if tree_side == "source" else REVERSE
