"""A model's probabilities other than the lexicon's, as tables of distributions in one flat array."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntalign.alignment.shared.lexicon import Arrays, StoredDirection
from syntalign.data.ragged import offsets_from

# The first weight is always 1, for steps that involve no choice.
NO_RULE = 0
_LEAST = 1e-5


class RuleTable(NamedTuple):
    """Each row is a distribution, smoothed towards that of all the rows in its group."""

    name: str
    initial: np.ndarray  # A row for each group, in any scale. Zeros mark outcomes that cannot occur.
    groups: np.ndarray  # By row.
    smoothing: float = 5.0
    fixed: bool = False

    @classmethod
    def alike(cls, name: str, rows: int, initial: list[float], fixed: bool = False) -> "RuleTable":
        return cls(name, np.array([initial], np.float64), np.zeros(rows, np.int64), fixed=fixed)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.groups), self.initial.shape[1]

    def estimated(self, counts: np.ndarray) -> np.ndarray:
        prior = _normalised(self.initial)
        if self.fixed:
            return prior[self.groups]
        pooled = prior.copy()
        np.add.at(pooled, self.groups, counts)
        rows = _normalised(counts + self.smoothing * _normalised(pooled)[self.groups])
        return np.maximum(rows, _LEAST * (prior[self.groups] > 0))


def _normalised(rows: np.ndarray) -> np.ndarray:
    normalised: np.ndarray = rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-300)
    return normalised


@dataclass(frozen=True, eq=False)
class Rules:
    """Outcome k of row r in table t has the weight `weights[starts[t] + r * width + k]`."""

    tables: list[RuleTable]
    starts: np.ndarray  # int64
    weights: np.ndarray  # float32

    @classmethod
    def initial(cls, tables: list[RuleTable]) -> "Rules":
        starts = 1 + offsets_from([table.shape[0] * table.shape[1] for table in tables])
        return cls(tables, starts, np.ones(0, np.float32)).estimated(np.zeros(starts[-1]))

    def estimated(self, counts: np.ndarray) -> "Rules":
        parts = [table.estimated(self.rows(number, counts)) for number, table in enumerate(self.tables)]
        return self._holding(parts)

    def rows(self, table: int, flat: np.ndarray) -> np.ndarray:
        return flat[self.starts[table] : self.starts[table + 1]].reshape(self.tables[table].shape)

    def arrays(self) -> Arrays:
        return {f"rules.{table.name}": self.rows(number, self.weights) for number, table in enumerate(self.tables)}

    def restored(self, saved: StoredDirection) -> "Rules":
        rules = self._holding([saved.numbers(f"rules.{table.name}", *table.shape) for table in self.tables])
        if (rules.weights[self.weights > 0] < _LEAST / 2).any():
            raise ValueError("a rule has no probability")
        return rules

    def _holding(self, parts: list[np.ndarray]) -> "Rules":
        return replace(self, weights=np.concatenate([[1.0], *(part.ravel() for part in parts)]).astype(np.float32))
