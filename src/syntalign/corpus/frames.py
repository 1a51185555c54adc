"""Whatever holds rows in Python, as one kind of table: frames, Arrow data, datasets, dicts and pairs.

No library is imported here that the user's object has not brought already.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from syntalign.errors import InputError, SyntalignError, UsageError

# So many rows show which columns there are, where nothing else says so.
_SAMPLE_ROWS = 1000
_ROWS_AT_ONCE = 10_000

# A column's name, and then a key if its cells are dicts, as those of Hugging Face's `translation` are.
Column = tuple[Any, ...]


@dataclass(frozen=True)
class Frame:
    columns: list[Column]
    records: Callable[[list[Any]], Iterable[Any]]  # For some names, the rows, in which those can be looked up.
    first: list[Any]  # The first records, or as much of them as is cheap to get.
    index: Sequence[Any] | None = None  # pandas' labels of the rows.
    has_titles: bool = True

    def sample(self) -> list[list[Any]]:
        return list(_cells(self.first, self.columns))

    def rows(self, columns: Sequence[Column]) -> Iterator[list[Any]]:
        """The cells of these columns; None for one that a row lacks. This may work only once."""
        return _cells(self.records(list(dict.fromkeys(name for name, *_ in columns))), columns)


def _cells(records: Iterable[Any], columns: Sequence[Column]) -> Iterator[list[Any]]:
    for number, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(f"row {number:,} (from 0) is {_kind(record)}, and those before it are dicts")
        cells: list[Any] = [record.get(column[0]) for column in columns]
        for place, column in enumerate(columns):
            if len(column) > 1:
                cells[place] = cells[place].get(column[1]) if isinstance(cells[place], Mapping) else cells[place]
        yield cells


def is_missing(cell: Any) -> bool:
    """None, NaN, and pandas' and NumPy's marks for no value."""
    if cell is None or isinstance(cell, float | np.floating):
        return cell is None or bool(cell != cell)
    pandas = sys.modules.get("pandas")
    return pandas is not None and (cell is pandas.NA or cell is pandas.NaT)


def as_list(cells: Any, name: str) -> list[Any]:
    """The plain values of a list, a Series, an array or any other iterable that has an order."""
    if type(cells) is list:
        return cells
    if is_frame(cells) or is_dataset(cells) or isinstance(cells, Mapping):
        raise UsageError(f"{name} is a whole table; pass it alone, or pass one of its columns for each language")
    if not is_ordered(cells):
        raise InputError(f"{name} must be a path, or a list of strings or of token lists, not {type(cells).__name__}")
    # Arrow's own iteration gives its scalars, and NumPy's its own strings.
    convert = getattr(cells, "to_pylist", None) or getattr(cells, "to_list", None) or getattr(cells, "tolist", None)
    return list(convert() if convert else cells)


def index_of(data: Any) -> Sequence[Any] | None:
    pandas = sys.modules.get("pandas")
    return data.index.tolist() if pandas and isinstance(data, pandas.Series | pandas.DataFrame) else None


def as_frame(data: Any) -> Frame:
    if isinstance(data, Mapping):
        return _of_columns(data)
    if is_dataset(data):
        return _of_dataset(data)
    if is_frame(data):
        return _of_library(data)
    if not is_ordered(data):
        raise InputError(f"a corpus is a path, a frame, a dataset, dicts or pairs, not {type(data).__name__}")
    rows = iter(data if isinstance(data, Iterator) else as_list(data, "the corpus"))
    first = list(islice(rows, _SAMPLE_ROWS))
    if first and isinstance(first[0], Mapping):
        columns = _columns_in(data if isinstance(data, list) else first)
        return Frame(columns, lambda names: chain(first, rows), first, index_of(data))
    return _of_tuples(first, rows, index_of(data))


def _of_columns(data: Mapping[Any, Any]) -> Frame:
    if data and all(map(is_dataset, data.values())):
        raise UsageError(f"this dataset has the splits {', '.join(data)}; pass one, as in data[{next(iter(data))!r}]")
    if any(isinstance(cells, str) for cells in data.values()):
        raise UsageError(
            "a dict needs a list of sentences for each language. If its keys are translated by its values, pass its "
            ".items(); for a single pair, call syntalign.align_pair(source, target)"
        )
    if data and all(isinstance(cells, Mapping) for cells in data.values()):
        raise UsageError("a dict needs a list for each language, not a dict; from pandas, pass the frame itself")
    lists = {name: as_list(cells, f"the column {name!r}") for name, cells in data.items()}
    if len({len(cells) for cells in lists.values()}) > 1:
        lengths = ", ".join(f"{name!r} has {len(cells):,}" for name, cells in lists.items())
        raise InputError(f"the columns differ in length ({lengths}); each sentence needs exactly one translation")

    def records(names: list[Any]) -> Iterator[dict[Any, Any]]:
        return _records({name: lists[name] for name in names})

    first = list(islice(records(list(lists)), _SAMPLE_ROWS))
    return Frame(_columns_in(first, lists), records, first)


def _of_dataset(data: Any) -> Frame:
    """Hugging Face's. Other columns are left alone, since they may hold sound or pictures."""
    data = data.with_format(None)
    if data.features is None:  # A stream that does not know its columns.
        rows = iter(data)
        first = list(islice(rows, _SAMPLE_ROWS))
        return Frame(_columns_in(first), lambda names: chain(first, rows), first)
    columns: list[Column] = []
    texts = []
    for field in data.features.arrow_schema:
        inner = list(field.type) if str(field.type).startswith("struct") else []
        columns += [(field.name, each.name) for each in inner] or [(field.name,)]
        if all(str(each.type).endswith("string") for each in inner or [field]):
            texts.append(field.name)

    def records(names: list[Any], size: int = _ROWS_AT_ONCE) -> Iterator[dict[Any, Any]]:
        return chain.from_iterable(map(_records, data.select_columns(names).iter(size)))

    return Frame(columns, records, list(islice(records(texts, _SAMPLE_ROWS), _SAMPLE_ROWS)) if texts else [])


def _of_library(data: Any) -> Frame:
    import narwhals.stable.v2 as nw

    try:
        frame = nw.from_native(data, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):  # Any other stream of Arrow data.
            if (backend := next(filter(find_spec, ("pyarrow", "polars")), None)) is None:
                raise SyntalignError("Arrow data needs a library; install one with `pip install pyarrow`")
            frame = nw.from_arrow(data, backend=backend)  # type: ignore[arg-type]
        schema = frame.collect_schema()
    except nw.exceptions.DuplicateError:
        raise InputError("several columns of the frame have one name; rename them, or pass only two") from None

    def records(names: list[Any], rows: Any = frame) -> Iterator[dict[Any, Any]]:
        whole = rows.select(names).collect() if isinstance(rows, nw.LazyFrame) else rows
        columns = {name: whole.get_column(name) for name in names}
        for start in range(0, len(whole), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            yield from _records({name: cells[part].to_list() for name, cells in columns.items()})

    may_be_text = (nw.String, nw.Struct, nw.Object, nw.Categorical, nw.Enum, nw.Unknown)
    first = list(records([name for name, kind in schema.items() if kind in may_be_text], frame.head(_SAMPLE_ROWS)))
    seen = _columns_in(first, schema)  # pandas knows of dicts only that they are objects.
    found: list[Column] = []
    for name, kind in schema.items():
        stated = [(name, field.name) for field in kind.fields] if isinstance(kind, nw.Struct) else []
        found += stated or [column for column in seen if column[0] == name]
    return Frame(found, records, first, index_of(data), has_titles=any(isinstance(name, str) for name in schema))


def _of_tuples(first: list[Any], rest: Iterator[Any], index: Sequence[Any] | None) -> Frame:
    is_row = [is_ordered(row) and isinstance(row, Sized) for row in first]
    # Lists of single words are tokenized sentences, even if each has two.
    if first and (not is_row[0] or (all(is_row) and all(map(_is_token_list, first)))):
        raise UsageError(
            "the target is missing; pass a list of sentences for each language, or one list of (source, target) tuples"
        )
    titles = getattr(first[0], "_fields", None) if first else None
    names = list(titles or range(len(first[0]) if first else 2))

    def records(rows: Iterable[Any]) -> Iterator[dict[Any, Any]]:
        for number, row in enumerate(rows):
            if not (is_ordered(row) and isinstance(row, Collection)):
                raise InputError(f"row {number:,} (from 0) is {_kind(row)}, and a (source, target) tuple is needed")
            if len(row) != len(names):
                raise InputError(f"row {number:,} (from 0) has {len(row):,} values, and the first has {len(names):,}")
            yield dict(zip(names, row, strict=True))

    columns: list[Column] = [(name,) for name in names]
    return Frame(columns, lambda _: records(chain(first, rest)), list(records(first)), index, titles is not None)


def _is_token_list(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(cell, str) and cell.split() == [cell] for cell in row)


def _records(columns: Mapping[Any, Iterable[Any]]) -> Iterator[dict[Any, Any]]:
    return map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True)))


def _columns_in(records: Iterable[Any], names: Iterable[Any] = ()) -> list[Column]:
    keys: dict[Any, dict[Any, None]] = {name: {} for name in names}
    for record in records:
        for name, cell in record.items() if isinstance(record, Mapping) else ():
            keys.setdefault(name, {}).update(dict.fromkeys(cell if isinstance(cell, Mapping) else ()))
    return [column for name, inner in keys.items() for column in [(name, key) for key in inner] or [(name,)]]


def is_dataset(data: Any) -> bool:
    datasets = sys.modules.get("datasets")
    return hasattr(datasets, "IterableDataset") and isinstance(data, datasets.Dataset | datasets.IterableDataset)  # type: ignore[union-attr]


def is_frame(data: Any) -> bool:
    """Series and arrays speak Arrow too, but have no columns. The class is asked, since pandas lends out its labels."""
    kind = type(data)
    if hasattr(kind, "__arrow_c_stream__"):
        return not any(hasattr(kind, name) for name in ("dtype", "type"))
    return hasattr(kind, "columns") or hasattr(kind, "collect_schema")


def is_ordered(items: Any) -> bool:
    """A dict's `items()` are a set, but have an order."""
    return isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping | set | frozenset)


def _kind(value: Any) -> str:
    return "empty" if is_missing(value) else f"a value of type {type(value).__name__}"
