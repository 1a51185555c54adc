"""Results as data frames, of whichever library the user has."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, get_type_hints

import numpy as np

from syntalign.errors import SyntalignError, check_choice

LIBRARIES = ("pandas", "polars", "pyarrow")


def frame_of_columns(columns: Mapping[str, np.ndarray | list[Any]], library: str | None) -> Any:
    """A list without values becomes a column of strings."""
    if library is not None:
        check_choice("library of frames", library, LIBRARIES)
    found = next(filter(find_spec, [library] if library else LIBRARIES), None)
    if found is None:
        raise SyntalignError(f"a frame needs a library; install one with `pip install {library or LIBRARIES[0]}`")
    import narwhals.stable.v2 as nw

    frame = nw.from_dict(dict(columns), backend=found)  # type: ignore[arg-type]
    if not len(frame):
        texts = [name for name, values in columns.items() if isinstance(values, list)]
        frame = frame.with_columns(nw.col(name).cast(nw.String) for name in texts)
    return frame.to_native()


def frame_of_records(records: Sequence[tuple[Any, ...]], kind: type, library: str | None) -> Any:
    """`kind` is the records' `NamedTuple`, of strings and numbers."""
    columns: dict[str, np.ndarray | list[Any]] = {}
    for place, (name, hint) in enumerate(get_type_hints(kind).items()):
        values = [record[place] for record in records]
        if hint == str | int:  # Ids stay numbers if all of them are.
            are_numbers = values and all(isinstance(value, int) and abs(value) < 1 << 63 for value in values)
            columns[name] = np.array(values, np.int64) if are_numbers else list(map(str, values))
        else:
            columns[name] = values if hint is str else np.array(values, hint)
    return frame_of_columns(columns, library)
