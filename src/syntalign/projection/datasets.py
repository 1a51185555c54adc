"""What holds a dataset's records: JSON Lines, JSON, Parquet, dicts and frames. Results go back into the same kind."""

import json
import pickle
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from syntalign.corpus import json_array, parquet
from syntalign.corpus.files import CorpusFile
from syntalign.corpus.frames import as_frame, index_of, is_dataset, is_frame, is_missing
from syntalign.errors import InputError, UsageError, missing_extra
from syntalign.formats.jsonl import json_line
from syntalign.projection.records import Record
from syntalign.runtime.temporary import temporary_place, writing_temporary
from syntalign.text.lines import lines_in

LINES, ARRAY, PARQUET = "JSON Lines", "JSON", "Parquet"

# SQuAD's layout. With at most a version before the data, it can be read an article at a time.
_WRAPPED = re.compile(r'\s*\{(?:\s*"(?!text"|context")[^"]*"\s*:\s*(?:"[^"[]*"|[\w.]+)\s*,)*\s*"data"\s*:\s*\[\s*\{')
_INDENTED = re.compile(r'\s*\{\s*\n\s*"[^"]*"\s*:')
_ROWS_AT_ONCE = 1000


class _Spool(Sequence[Any]):
    """A list in a nameless temporary file."""

    def __init__(self, stack: ExitStack) -> None:
        with writing_temporary(temporary_place()):
            self._file = stack.enter_context(TemporaryFile(dir=temporary_place(), buffering=0))  # noqa: SIM115
        self._offsets = array("q", [0])

    def append(self, value: Any) -> None:
        with writing_temporary(temporary_place()):
            self._file.seek(self._offsets[-1])
            self._file.write(data := pickle.dumps(value))
        self._offsets.append(self._offsets[-1] + len(data))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        start, end = self._offsets[index], self._offsets[index + 1]
        self._file.seek(start)
        return pickle.loads(self._file.read(end - start))


@dataclass
class Dataset:
    """A paragraph of SQuAD is a record, and its article is kept apart."""

    name: str
    records: Any  # A list or a `_Spool`.
    layout: str | None = None  # None in memory.
    given: Any = None  # In memory, what it came as.
    lines: Any = field(default_factory=lambda: array("q"))
    articles: list[tuple[Record, int]] = field(default_factory=list)  # Each with its number of paragraphs.
    around: list[str] = field(default_factory=list)  # The text before and after an array.
    class_names: dict[str, Sequence[str]] = field(default_factory=dict)

    def add(self, item: Any, line: int) -> None:
        is_article = isinstance(item, dict) and isinstance(item.get("paragraphs"), list)
        if is_article:
            self.articles.append((item | {"paragraphs": []}, len(item["paragraphs"])))
        for record in item["paragraphs"] if is_article else [item]:
            self.records.append(record)
            self.lines.append(line)

    def items(self, results: Iterator[Record]) -> Iterator[Record]:
        """The results, in their articles if there are any."""
        for article, count in self.articles:
            yield article | {"paragraphs": list(islice(results, count))}
        yield from results

    def error(self, message: str, number: int) -> InputError:
        if self.layout == LINES or (isinstance(self.given, list) and isinstance(self.given[0], str)):
            return InputError(message, self.name, self.lines[number])
        return InputError(f"{self.place(number)}: {message}")

    def place(self, number: int, key: Any = None) -> str:
        """For messages. `key` is the id of one of the record's questions."""
        own = record.get("id") if isinstance(record := self.records[number], dict) else None
        if (key := key or own) is not None:
            return f"{self.name}, id {key!r}"
        if self.layout == LINES:
            return f"{self.name}, line {self.lines[number]:,}"
        return f"{self.name}, {'paragraph' if self.articles else 'row'} {number:,} (from 0)"


def layout_of(file: CorpusFile) -> str | None:
    """Of a file that cannot be lines of text. One indented object counts as a single line of JSON."""
    if parquet.matches(file):
        return PARQUET
    is_array = json_array.matches(file) and re.match(r"\s*\[\s*\{", file.head)
    return ARRAY if is_array or _WRAPPED.match(file.head) else LINES if _INDENTED.match(file.head) else None


def read_dataset(file: CorpusFile, layout: str, stack: ExitStack) -> Dataset:
    """Its records last as long as the stack."""
    dataset = Dataset(file.name, _Spool(stack), layout)
    if layout == LINES:
        lines = lines_in(file.blocks())
        _add_lines(dataset, ["\n".join(lines)] if _INDENTED.match(file.head) else lines)
        if len(dataset.records) == 1 and _is_wrapped(whole := dataset.records[0]):
            dataset = replace(dataset_in_memory(whole, file.name), layout=ARRAY)
    elif layout == ARRAY:
        for item in json_array.array_items(file, dataset.around):
            dataset.add(item.value, item.line)
    else:
        for rows in parquet.whole_rows(file):
            dataset.given = rows.schema
            for row in rows.to_pylist():
                dataset.add(row, len(dataset.records) + 1)
        about = json.loads((getattr(dataset.given, "metadata", None) or {}).get(b"huggingface", "{}"))
        dataset.class_names = _class_names(about.get("info", {}).get("features", {}))
    return dataset


def holds_records(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Mapping)
    return isinstance(given, Mapping) or is_frame(given) or is_dataset(given)


def dataset_in_memory(given: Any, name: str) -> Dataset:
    """What `holds_records` accepts, or a line of JSON for each record."""
    dataset = Dataset(name, [], given=list(given) if isinstance(given, tuple) else given)
    if not holds_records(given):
        _add_lines(dataset, given)
        return dataset
    if isinstance(given, list | tuple) or _is_wrapped(given):
        rows = given["data"] if isinstance(given, Mapping) else given
    else:
        frame = as_frame(given)
        rows = frame.records(list(dict.fromkeys(name for name, *_ in frame.columns)))
    for line, row in enumerate(rows, 1):
        dataset.add(_plain(row), line)
    if is_dataset(given) and given.features is not None:
        dataset.class_names = _class_names(given.features.to_dict())
    return dataset


def in_own_kind(dataset: Dataset, results: Iterator[Record]) -> Any:
    """Files and strings give a line of JSON for each record, and SQuAD's file one for each article."""
    given, items = dataset.given, list(dataset.items(results))
    if dataset.layout or not holds_records(given):
        return [_json(item) for item in items]
    if isinstance(given, list):
        return items
    if _is_wrapped(given):
        return {**given, "data": items}
    columns = _columns(items)
    if isinstance(given, Mapping):
        return columns
    same = [key for key, cells in columns.items() if _are_same(key, cells, dataset.records)]
    if is_dataset(given):
        datasets = sys.modules["datasets"]
        result = datasets.Dataset.from_dict(columns)
        kept = {key: given.features[key] for key in (*same, *dataset.class_names) if key in (given.features or ())}
        return result.cast(datasets.Features({key: kept.get(key, kind) for key, kind in result.features.items()}))
    return _in_frame(given, columns, same) if index_of(given) is not None or hasattr(given, "schema") else items


def write_dataset(dataset: Dataset, results: Iterator[Record], layout: str, stream: IO[bytes]) -> None:
    items = dataset.items(results)
    if layout == PARQUET:
        _write_parquet(items, dataset.given if dataset.layout == PARQUET else None, stream)
        return
    if layout == LINES:
        stream.writelines(f"{_json(item)}\n".encode(errors="backslashreplace") for item in items)
        return
    before, after = dataset.around if len(dataset.around) > 1 else ("", "\n")
    if _is_wrapped(dataset.given):
        before, after = _json({**dataset.given, "data": "\0"}).split('"\\u0000"')
    stream.write((before.removeprefix("\ufeff") + "[").encode())
    for number, item in enumerate(items):
        stream.write(f"{',' * bool(number)}\n{_json(item)}".encode(errors="backslashreplace"))
    stream.write(f"\n]{after}".encode())


def _is_wrapped(given: Any) -> bool:
    return isinstance(given, Mapping) and isinstance(given.get("data"), list) and holds_records(given["data"])


def _add_lines(dataset: Dataset, lines: Iterable[str]) -> None:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                dataset.add(json.loads(line), number)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            raise InputError(f"not JSON ({cause}); each line needs one object", dataset.name, number) from None


def _plain(value: Any) -> Any:
    """As JSON would have it. pandas keeps lists as arrays, and has NaN for what is missing."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return list(map(_plain, value)) if isinstance(value, list) else None if is_missing(value) else value


def _class_names(features: Mapping[str, Any]) -> dict[str, Sequence[str]]:
    """From Hugging Face's description of the columns, in any of its versions."""
    inner = {key: each[0] if isinstance(each, list) else each.get("feature") for key, each in features.items()}
    return {key: each["names"] for key, each in inner.items() if isinstance(each, dict) and "names" in each}


def _json(item: Record) -> str:
    try:
        return json_line(item)
    except TypeError as error:
        raise UsageError(f"JSON cannot hold these records ({error}); name an output that ends in .parquet") from None


def _columns(items: Sequence[Record]) -> dict[str, list[Any]]:
    return {key: [item.get(key) for item in items] for key in dict.fromkeys(key for item in items for key in item)}


def _are_same(key: str, cells: list[Any], records: list[Record]) -> bool:
    return all(key in record and record[key] is cell for record, cell in zip(records, cells, strict=False))


def _in_frame(given: Any, columns: dict[str, list[Any]], same: list[str]) -> Any:
    """The columns that are the same keep their types, and pandas its index."""
    import narwhals.stable.v2 as nw

    frame = nw.from_native(given)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    changed = {key: cells for key, cells in columns.items() if key not in same}
    new = nw.from_dict(changed, backend=frame.implementation)
    return frame.with_columns(new.get_column(key) for key in changed).select(list(columns)).to_native()


def _write_parquet(items: Iterator[Record], schema: Any, stream: IO[bytes]) -> None:
    """The types are known only at the end, since a column may be empty for long."""
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise missing_extra("Parquet needs pyarrow", "tables") from None
    with ExitStack() as stack:
        batches, schemas = _Spool(stack), []
        try:
            while batch := list(islice(items, _ROWS_AT_ONCE)):
                batches.append(batch)
                schemas.append(pa.table(_columns(batch)).schema)
            found = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise UsageError(
                f"Parquet cannot hold these records ({error}); name an output that ends in .jsonl"
            ) from None
        # Objects have gained a confidence. Hugging Face's notes hold the names of the classes.
        kept = {each.name: each for each in schema or () if "struct" not in str(each.type)}
        notes = {key: text for key, text in ((schema and schema.metadata) or {}).items() if key == b"huggingface"}
        found = pa.schema([kept.get(each.name, each) for each in found], notes)
        with ParquetWriter(stream, found) as writer:
            for batch in batches:
                writer.write_table(pa.Table.from_pylist(batch, found))
