"""Parquet as a corpus: flat columns, or Hugging Face's `translation`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count, repeat
from typing import IO, Any

import numpy as np

from syntalign.corpus.archives import seekable
from syntalign.corpus.building import Cells, read_cells
from syntalign.corpus.files import Batch, CorpusFile, known_size
from syntalign.corpus.inline import TaggedText, text_of
from syntalign.corpus.plain import TextBuilder
from syntalign.corpus.units import KeepFlags
from syntalign.data.inline_tags import InlineTagsBuilder
from syntalign.data.origins import NUMBER, TEXT, Origins
from syntalign.data.ragged import Ragged
from syntalign.errors import InputError, missing_extra
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder
from syntalign.text.columns import NOTE_TITLE, Layout, named_layout
from syntalign.text.delimited import SAMPLE_LINES
from syntalign.text.lines import MAX_LINE_BYTES, PARQUET_START

_ROWS_READ, _ROWS_COPIED = 1 << 13, 1 << 16
_LF, _SPACE = b"\n "
_OFFSET_TYPES = {"string": np.int32, "large_string": np.int64}
# Hive and Impala do not mark their strings as text.
_OTHER_STRINGS = ("binary", "large_binary", "string_view")


def matches(file: CorpusFile) -> bool:
    return bool(PARQUET_START.match(file.start))


def read(file: CorpusFile) -> Iterator[Batch]:
    request = file.request
    with _opened(file) as parquet:
        if (sample := next(_tables(parquet, SAMPLE_LINES), None)) is None:
            return
        # Only text and ids tell which columns are meant, and other values may be costly or impossible to convert.
        cells = list(map(_texts_in, sample.columns))
        titles = sample.column_names
        layout = named_layout(titles, list(zip(*cells, strict=True)), request.languages, request.columns, file.name)
        chosen = [titles[column] for column in (layout.source, layout.target, layout.id) if column is not None]
        if twice := [title for title in chosen if titles.count(title) > 1]:
            raise InputError(f"two columns are named {twice[0]}; rename one", file.name)
        parts = (
            [_as_strings(table[title].chunk(0)) for title in chosen] for table in _tables(parquet, _ROWS_READ, chosen)
        )
        kinds = [str(_as_strings(sample[title]).type) for title in chosen]
        are_strings = all(kind in _OFFSET_TYPES for kind in kinds[:2])
        has_simple_ids = all(kind.startswith((*_OFFSET_TYPES, "int", "uint")) for kind in kinds[2:])
        if are_strings and has_simple_ids and not (request.keep_text or request.size):
            yield _read_strings(parts, layout, file, parquet.metadata.num_rows)
        else:
            yield from read_cells(_rows(parts), file.name, layout, request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    with _opened(file) as parquet:
        from pyarrow import array, field
        from pyarrow.parquet import ParquetWriter

        schema = noted = _schema(parquet)
        place = schema.names.index(NOTE_TITLE) if NOTE_TITLE in schema.names else len(schema)
        if verdicts.has_notes:
            noted = (schema.remove(place) if place < len(schema) else schema).insert(place, field(NOTE_TITLE, "string"))
        with (
            ParquetWriter(kept, noted if verdicts.is_marking else schema) as good,
            ParquetWriter(rejected, noted) as bad,
        ):
            for rows in filter(len, _batches(parquet, _ROWS_COPIED)):
                flags, notes = zip(*[(verdicts.next(), verdicts.note) for _ in range(len(rows))], strict=True)
                keep, with_notes = np.array(flags, bool), rows
                if verdicts.has_notes:
                    others = rows.remove_column(place) if place < len(schema) else rows
                    with_notes = others.add_column(place, NOTE_TITLE, array(notes, "string"))
                shares = (good, with_notes if verdicts.is_marking else rows, keep), (bad, with_notes, ~keep)
                for writer, own, chosen in shares:
                    if chosen.any():
                        writer.write_batch(_filtered(own, chosen))


def _filtered(rows: Any, chosen: np.ndarray) -> Any:
    from pyarrow import ArrowNotImplementedError, concat_batches

    try:
        return rows.filter(chosen)
    except ArrowNotImplementedError:  # For string views.
        runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
        return concat_batches([rows[start:stop] for start, stop in runs.tolist()])


@contextmanager
def _opened(file: CorpusFile) -> Iterator[Any]:
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise missing_extra(f"{file.name} is a Parquet file, and reading it needs pyarrow", "tables") from None
    with seekable(file) as stream:
        try:
            yield ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise InputError(f"this Parquet file cannot be read ({error}); get it again", file.name) from None


def whole_rows(file: CorpusFile) -> Iterator[Any]:
    """Batches of Arrow rows with all their columns."""
    with _opened(file) as parquet:
        yield from _batches(parquet, SAMPLE_LINES)


def _tables(parquet: Any, size: int, columns: list[str] | None = None) -> Iterator[Any]:
    """So many rows at a time, with a column for each field of a nested one."""
    from pyarrow import Table

    return (Table.from_batches([rows]).flatten() for rows in _batches(parquet, size, columns) if len(rows))


def _batches(parquet: Any, size: int, columns: list[str] | None = None) -> Iterator[Any]:
    index, done = _range_index(parquet), 0
    for rows in parquet.iter_batches(size, columns=columns, use_threads=False):
        numbers, done = np.arange(done, done + len(rows), dtype=np.int64), done + len(rows)
        yield rows.append_column(index["field"], index["start"] + index["step"] * numbers) if index else rows


def _range_index(parquet: Any) -> dict[str, Any] | None:
    """pandas stores ids that count up evenly in no column, but as a range. Plain row numbers are no ids."""
    schema = parquet.schema_arrow
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        (index,) = schema.pandas_metadata["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        field = "__index_level_0__" if index["name"] is None else str(index["name"])
        is_plain = index["name"] is None and numbers == range(len(numbers))
        if len(numbers) == parquet.metadata.num_rows and not is_plain and field not in schema.names:
            return {**index, "field": field}
    return None


def _schema(parquet: Any) -> Any:
    """That of the copies, in which a range of ids has gaps and so needs a column."""
    from pyarrow import field

    schema = parquet.schema_arrow
    if not (index := _range_index(parquet)):
        return schema
    about = schema.pandas_metadata | {"index_columns": [index["field"]]}
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    about["columns"].append({"name": index["name"], "field_name": index["field"], **types})
    return schema.append(field(index["field"], "int64")).with_metadata(schema.metadata | {b"pandas": json.dumps(about)})


def _as_strings(column: Any) -> Any:
    return column.cast("large_string") if str(column.type) in _OTHER_STRINGS else column


def _texts_in(column: Any) -> list[Any]:
    with suppress(ValueError):  # Bytes that are no text.
        if "string" in (kind := str((column := _as_strings(column)).type)) or kind.startswith(("int", "uint")):
            return list(column.to_pylist())
    return [None] * len(column)


def _rows(parts: Iterable[list[Any]]) -> Iterator[Cells]:
    numbers = count(1)
    for source, target, *key in parts:
        keys = key[0].to_pylist() if key else repeat(None)
        for cells in zip(source.to_pylist(), target.to_pylist(), keys, strict=False):
            yield next(numbers), *cells


def _read_strings(parts: Iterable[list[Any]], layout: Layout, file: CorpusFile, total: int) -> Batch:
    """What `read_cells` gives, straight from Arrow's buffers and with no Python object for a row."""
    builders, ids, id_offsets, done = (TextBuilder(), TextBuilder()), ArrayBuilder(np.uint8), OffsetsBuilder(), 0
    size = known_size(file.path) or 0
    tags = InlineTagsBuilder(), InlineTagsBuilder()
    for source, target, *key in parts:
        for builder, own_tags, column in zip(builders, tags, (source, target), strict=True):
            data, offsets = _buffers(column)
            if (too_long := np.diff(offsets) > MAX_LINE_BYTES).any():
                row = done + int(too_long.argmax()) + 1
                raise InputError(f"a cell is longer than {MAX_LINE_BYTES >> 20} MiB", file.name, row)
            lines = np.empty(len(data) + len(column), np.uint8)
            _end_lines(data, offsets, lines)
            builder.add(_without_tags(lines.tobytes(), done, own_tags))
        if key:
            is_text = str(key[0].type) in _OFFSET_TYPES
            data, offsets = _buffers(key[0] if is_text else key[0].cast("string"))
            ids.add(np.insert(data, offsets[:-1], ord(TEXT if is_text else NUMBER)))
            id_offsets.add(np.diff(offsets) + 1)
        done += len(source)
        file.request.on_block(size * len(source) // max(total, 1))
    source, target = (
        replace(builder.text(), language=code, tags=own_tags.tags(done))
        for builder, code, own_tags in zip(builders, layout.languages, tags, strict=True)
    )
    origins = Origins.counted(file.name, done, ids=Ragged(ids.array(), id_offsets.array()) if len(ids) else None)
    return Batch.of_file(file.name, source, target, origins, is_raw=True)


def _buffers(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a column of strings, and where each starts. A null has none. Bad UTF-8 shows in the vocabulary."""
    _, starts, content = column.buffers()
    offsets = np.frombuffer(starts, _OFFSET_TYPES[str(column.type)])[column.offset :][: len(column) + 1]
    data = np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]
    return np.require(data, requirements="W"), (offsets - offsets[0]).astype(np.int64)


def _without_tags(block: bytes, row: int, tags: InlineTagsBuilder) -> bytes:
    pieces, done = list[bytes](), 0
    while (found := block.find(b"<", done)) >= 0:
        start, end = block.rfind(b"\n", 0, found) + 1, block.index(b"\n", found)
        text, row = text_of(block[start:end].decode()), row + block.count(b"\n", done, start)
        tags.add(row, text.tags if isinstance(text, TaggedText) else ())
        pieces += block[done:start], text.encode()
        done = end
    return b"".join([*pieces, block[done:]])


@kernel
def _end_lines(data: np.ndarray, offsets: np.ndarray, lines: np.ndarray) -> None:
    """Copy each cell as one line."""
    for row in range(len(offsets) - 1):
        cell, line = data[offsets[row] : offsets[row + 1]], lines[offsets[row] + row :]
        for at in range(len(cell)):
            line[at] = _SPACE if cell[at] == _LF else cell[at]
        line[len(cell)] = _LF
