"""Storing one model inside another: the aligner whose posteriors guide the other's pruning."""

from collections.abc import Mapping
from typing import TypeVar

from syntalign.alignment.contract import Model
from syntalign.alignment.models import FAMILIES, restore_model
from syntalign.runtime.store import Stored

GUIDE = "guide"

Value = TypeVar("Value")


def add_guide(stored: Stored, guide: Model | None) -> Stored:
    if guide is not None:
        inner = guide.stored()
        stored.settings[GUIDE] = {"kind": inner.kind, "version": inner.version, "settings": inner.settings}
        stored.arrays.update(prefixed(GUIDE, inner.arrays))
        stored.words.update(prefixed(GUIDE, inner.words))
    return stored


def restore_guide(stored: Stored) -> Model:
    header = stored.settings[GUIDE]
    if header["version"] > FAMILIES[header["kind"]].version:
        raise ValueError("a newer syntalign saved the aligner inside it")
    arrays, words = _within(GUIDE, stored.arrays), _within(GUIDE, stored.words)
    return restore_model(Stored(header["kind"], header["version"], header["settings"], arrays, words))


def prefixed(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}.{name}": value for name, value in named.items()}


def _within(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(f"{prefix}."): value for name, value in named.items() if name.startswith(f"{prefix}.")}
