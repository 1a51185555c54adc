"""A digest of any input or settings, to tell whether a run is the one that left a checkpoint."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence, Set
from numbers import Number
from typing import Any

import numpy as np

from syntalign.runtime.mapped import block_slices


def fingerprint(value: object) -> str:
    """Equal for equal values in any process. A class may say what matters of it in a method `identity`."""
    digest = hashlib.sha256()
    _feed(digest.update, value)
    return digest.hexdigest()


def _feed(update: Callable[[Any], None], value: Any) -> None:
    if isinstance(value, np.ndarray):
        update(f"{value.dtype.str}{value.shape}".encode())
        for span in block_slices(len(value)):
            update(np.ascontiguousarray(value[span]).data)
    elif value is None or isinstance(value, str | bytes | Number | os.PathLike):
        update(f"{value!s:}\0".encode(errors="backslashreplace"))
    elif hasattr(value, "identity"):
        _feed(update, value.identity())
    elif dataclasses.is_dataclass(value):
        # Leaving out defaults keeps the digest when a later release adds a setting.
        fields = [(field, getattr(value, field.name)) for field in dataclasses.fields(value)]
        _feed(update, {field.name: held for field, held in fields if not _is_default(held, field.default)})
    elif isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        _feed(update, sorted(map(fingerprint, items)))
    elif isinstance(value, list) and set(map(type, value)) <= {str}:
        update(json.dumps(value).encode())
    elif isinstance(value, Sequence):
        update(f"[{len(value)}".encode())
        for item in value:
            _feed(update, item)
    elif callable(value):
        _feed(update, getattr(value, "__qualname__", type(value).__qualname__))
    else:
        raise TypeError(f"cannot take the fingerprint of a {type(value).__name__}")


def _is_default(value: object, default: object) -> bool:
    return value is default or (
        isinstance(default, str | Number) and isinstance(value, str | Number) and value == default
    )
