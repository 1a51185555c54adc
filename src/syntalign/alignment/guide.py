"""Storing one model inside another: an aligner that guides the other's pruning, or gives it features."""

from collections.abc import Mapping
from typing import TypeVar

from syntalign.alignment.contract import Model
from syntalign.alignment.registry import FAMILIES, restore_model
from syntalign.runtime.store import Stored

GUIDE = "guide"

Value = TypeVar("Value")


def add_guide(stored: Stored, guide: Model | None, name: str = GUIDE) -> Stored:
    if guide is not None:
        inner = guide.stored()
        stored.settings[name] = {"kind": inner.kind, "version": inner.version, "settings": inner.settings}
        stored.arrays.update(prefixed(name, inner.arrays))
        stored.words.update(prefixed(name, inner.words))
    return stored


def restore_guide(stored: Stored, name: str = GUIDE) -> Model:
    header = stored.settings[name]
    if header["version"] > FAMILIES[header["kind"]].version:
        raise ValueError("a newer syntalign saved the aligner inside it")
    arrays, words = _within(name, stored.arrays), _within(name, stored.words)
    return restore_model(Stored(header["kind"], header["version"], header["settings"], arrays, words))


def prefixed(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{prefix}.{name}": value for name, value in named.items()}


def _within(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(f"{prefix}."): value for name, value in named.items() if name.startswith(f"{prefix}.")}
