"""The shipped weights: a network over language-neutral features, fitted to the gold links of six language pairs.

`benchmarks/preset.py` fits them again, and `docs/discriminative.md` credits the gold.
"""

from pathlib import Path
from typing import NamedTuple

from syntalign.alignment.discriminative.examples import Decision
from syntalign.alignment.discriminative.stacking import Stack
from syntalign.runtime import store

FOLDER = Path(__file__).with_name("accurate")
_KIND, _VERSION = "preset", 1


class Preset(NamedTuple):
    stack: Stack
    decision: Decision
    weights: dict[str, float]

    @classmethod
    def shipped(cls) -> "Preset":
        stored = store.load(FOLDER, {_KIND: _VERSION})
        return cls(Stack.restore(stored), Decision.restore(stored), stored.settings["weights"])

    def save(self) -> None:
        stored = store.Stored(_KIND, _VERSION, {"weights": self.weights})
        self.stack.store(stored)
        self.decision.store(stored)
        store.save(stored, FOLDER)
