"""The classical models' options. In a schedule such as `ibm1:5,hmm:5,ibm3:3`, each model starts the next."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from syntalign.alignment.contract import BOTH, DIRECTIONS, MOST_ITERATIONS, FamilyOptions
from syntalign.errors import UsageError, check_choice

USUAL = {
    "ibm1": "ibm1:5",
    "ibm2": "ibm1:5,ibm2:5",
    "diagonal": "diagonal:5",
    "hmm": "ibm1:5,hmm:5",
    "ibm3": "ibm1:5,hmm:5,ibm3:3",
    "ibm4": "ibm1:5,hmm:5,ibm3:3,ibm4:3",
    "ibm5": "ibm1:5,hmm:5,ibm3:3,ibm4:3,ibm5:3",
}
WITH_FERTILITY = ("ibm3", "ibm4", "ibm5")

_ENTRY = re.compile(r"(\w+)\s*:\s*([0-9]{1,9})")


@dataclass(frozen=True)
class ClassicalOptions(FamilyOptions):
    schedule: str | None = None
    direction: str = BOTH

    def __post_init__(self) -> None:
        parse_schedule(self.model, self.schedule)
        check_choice("direction", self.direction, DIRECTIONS)


class ScheduleEntry(NamedTuple):
    model: str
    iterations: int


def parse_schedule(model: str, schedule: str | None = None) -> list[ScheduleEntry]:
    """The schedule for a model, or else its usual one."""
    check_choice("model", model, USUAL)
    entries = [
        _parse_entry(text.strip(), model) for text in (USUAL[model] if schedule is None else schedule).split(",")
    ]
    names = [entry.model for entry in entries]
    if names[-1] != model:
        raise UsageError(
            f"the schedule ends in {names[-1]}, but the model is {model}; choose the model {names[-1]}, "
            f"or end the schedule in {model}, as in {USUAL[model]}"
        )
    if len(set(names)) < len(names):
        raise UsageError(f"the schedule names a model twice; name each once, as in {USUAL[model]}")
    fertile = [name for name in names if name in WITH_FERTILITY]
    if names[0] in WITH_FERTILITY or names[len(names) - len(fertile) :] != sorted(fertile):
        raise UsageError(
            f"ibm3, ibm4 and ibm5 come last in a schedule, in that order, after a simpler model, as in {USUAL['ibm5']}"
        )
    if model == "ibm5" and "ibm4" not in names:
        raise UsageError(f"ibm5 weighs the alignments that ibm4 finds, so train that first, as in {USUAL['ibm5']}")
    return entries


def _parse_entry(text: str, model: str) -> ScheduleEntry:
    match = _ENTRY.fullmatch(text)
    if match is None:
        raise UsageError(f"cannot read {text!r} in the schedule; write MODEL:ITERATIONS, as in {USUAL[model]}")
    entry = ScheduleEntry(match[1].lower(), int(match[2]))
    check_choice("model in the schedule", entry.model, USUAL)
    if not 1 <= entry.iterations <= MOST_ITERATIONS:
        raise UsageError(f"{entry.model} needs from 1 to {MOST_ITERATIONS:,} iterations, not {entry.iterations:,}")
    return entry
