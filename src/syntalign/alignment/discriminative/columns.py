"""Named features, and the arrays that the learners see in their place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntalign.errors import UsageError
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel
from syntalign.runtime.model_archive import ModelArchive

# A label gets weights of its own once so many gold pairs have it. The others share the row of their feature's name.
_LEAST_PAIRS = 3
# Standardized values are cut here, beyond any that training saw, so that one strange word cannot swamp a score.
_FURTHEST = 12
_CELLS_IN_A_BLOCK = 64


class Labels(NamedTuple):
    """A feature whose value is one of some names, such as a word or a tag."""

    ids: np.ndarray
    names: Sequence[str]

    def at(self, places: np.ndarray) -> "Labels":
        return Labels(self.ids[places], self.names)

    def compact(self) -> "Labels":
        """Without the names that are not used."""
        used, ids = np.unique(self.ids, return_inverse=True)
        return Labels(ids, [self.names[number] for number in used.tolist()])

    def paired(self, other: "Labels") -> "Labels":
        used, ids = np.unique(self.ids * np.int64(len(other.names)) + other.ids, return_inverse=True)
        firsts, seconds = (part.tolist() for part in np.divmod(used, max(len(other.names), 1)))
        return Labels(ids, [f"{self.names[a]} {other.names[b]}" for a, b in zip(firsts, seconds, strict=True)])


Features = dict[str, np.ndarray | Labels]


def where(features: Features, kept: np.ndarray) -> Features:
    numbers = np.flatnonzero(kept)
    return {name: each.at(numbers) if isinstance(each, Labels) else each[numbers] for name, each in features.items()}


def stacked(several: Sequence[Features]) -> Features:
    """The features of several views, end to end. Only numbers can be joined."""
    if len(several) == 1:
        return several[0]
    return {name: np.concatenate([features[name] for features in several]) for name in several[0]}


class FeatureRows(NamedTuple):
    """A row for each cell."""

    numbers: np.ndarray  # float32, standardized
    labels: np.ndarray  # int32 rows of the label weights

    def where(self, kept: np.ndarray | slice) -> "FeatureRows":
        return FeatureRows(self.numbers[kept], self.labels[kept])


@dataclass(frozen=True, eq=False)
class Columns:
    """The features that a learner was trained on."""

    numeric: list[str]
    means: np.ndarray
    spreads: np.ndarray
    labelled: list[str]
    rows: list[str]  # The labelled features' names, and then "feature=label".

    @classmethod
    def fit(cls, features: Features, pairs: np.ndarray) -> "Columns":
        numeric = {name: values for name, values in features.items() if not isinstance(values, Labels)}
        labelled = {name: values for name, values in features.items() if isinstance(values, Labels)}
        rows = list(labelled)
        for name, (ids, labels) in labelled.items():
            in_pairs = np.bincount(np.unique(pairs * len(labels) + ids) % len(labels))
            rows += sorted({f"{name}={labels[number]}" for number in np.flatnonzero(in_pairs >= _LEAST_PAIRS).tolist()})
        means = np.array([values.mean(dtype=np.float64) for values in numeric.values()], np.float32)
        # A rare indicator would get huge values from its tiny deviation.
        spreads = [max(v.std(dtype=np.float64), np.ptp(v.astype(float)) / _FURTHEST) or 1 for v in numeric.values()]
        return cls(list(numeric), means, np.array(spreads, np.float32), list(labelled), rows)

    def inputs(self, features: Features, cells: int) -> FeatureRows:
        if missing := [name for name in (*self.numeric, *self.labelled) if name not in features]:
            raise UsageError(f"the model was trained with the feature {missing[0]}, which its group no longer gives")
        centred, numbers = (
            np.empty((len(self.numeric), cells), np.float32),
            np.empty((cells, len(self.numeric)), np.float32),
        )
        for row, name, mean in zip(centred, self.numeric, self.means, strict=True):
            np.subtract(np.asarray(features[name]), mean, out=row, casting="unsafe")
        _scale_and_transpose(centred, self.spreads, numbers)
        labels = np.empty((cells, len(self.labelled)), np.int32)
        for column, name in enumerate(self.labelled):
            ids, names = features[name]
            known = self._known[name]
            labels[:, column] = np.array([known.get(label, column) for label in names], np.int32)[ids]
        return FeatureRows(numbers, labels)

    @cached_property
    def _known(self) -> dict[str, dict[str, int]]:
        known: dict[str, dict[str, int]] = {name: {} for name in self.labelled}
        for number, row in enumerate(self.rows[len(self.labelled) :], len(self.labelled)):
            name, _, label = row.partition("=")
            known[name][label] = number
        return known

    def store(self, stored: ModelArchive, prefix: str) -> None:
        stored.arrays.update({f"{prefix}.means": self.means, f"{prefix}.spreads": self.spreads})
        stored.words.update({f"{prefix}.{part}": getattr(self, part) for part in ("numeric", "labelled", "rows")})

    @classmethod
    def restore(cls, stored: ModelArchive, prefix: str) -> "Columns":
        numeric, labelled, rows = (stored.words[f"{prefix}.{part}"] for part in ("numeric", "labelled", "rows"))
        means, spreads = (stored.array(f"{prefix}.{part}", np.float32, len(numeric)) for part in ("means", "spreads"))
        owners = {row.partition("=")[0] for row in rows}
        if (spreads <= 0).any() or rows[: len(labelled)] != labelled or owners != set(labelled):
            raise ValueError("its features cannot be read")
        return cls(numeric, means, spreads, labelled, rows)


@kernel
def _scale_and_transpose(centred: np.ndarray, spreads: np.ndarray, numbers: np.ndarray) -> None:
    """Block by block, so that what is written stays in the cache."""
    furthest = np.float32(_FURTHEST)
    for start in range(0, len(numbers), _CELLS_IN_A_BLOCK):
        for feature in unsigned_range(0, len(spreads)):
            spread = spreads[feature]
            for cell in unsigned_range(start, min(start + _CELLS_IN_A_BLOCK, len(numbers))):
                numbers[cell, feature] = min(max(centred[feature, cell] / spread, -furthest), furthest)
