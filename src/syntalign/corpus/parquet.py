"""Parquet as a corpus: flat columns, or Hugging Face's `translation`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, repeat
from typing import IO, Any

import numpy as np

from syntalign.corpus.archives import seekable
from syntalign.corpus.building import Cells, read_cells
from syntalign.corpus.files import Batch, CorpusFile, known_size
from syntalign.corpus.inline import text_of
from syntalign.corpus.plain import TextBuilder
from syntalign.corpus.units import KeepFlags
from syntalign.data.origins import NUMBER, TEXT, Origins
from syntalign.data.ragged import Ragged
from syntalign.errors import InputError, missing_extra
from syntalign.runtime.jit import kernel
from syntalign.runtime.mapped import ArrayBuilder, OffsetsBuilder
from syntalign.text.columns import Layout, named_layout
from syntalign.text.delimited import SAMPLE_LINES
from syntalign.text.lines import MAX_LINE_BYTES, PARQUET_START

_ROWS_READ, _ROWS_COPIED = 1 << 11, 1 << 16
_LF, _SPACE = b"\n "
_OFFSET_TYPES = {"string": np.int32, "large_string": np.int64}


def matches(file: CorpusFile) -> bool:
    return bool(PARQUET_START.match(file.start))


def read(file: CorpusFile) -> Iterator[Batch]:
    request = file.request
    with _opened(file) as parquet:
        if (sample := next(_tables(parquet, SAMPLE_LINES), None)) is None:
            return
        # Only text tells which columns are meant, and other values may be costly or impossible to convert.
        cells = [each.to_pylist() if "string" in str(each.type) else [None] * len(each) for each in sample.columns]
        titles = sample.column_names
        layout = named_layout(titles, list(zip(*cells, strict=True)), request.languages, request.columns, file.name)
        chosen = [titles[column] for column in (layout.source, layout.target, layout.id) if column is not None]
        if twice := [title for title in chosen if titles.count(title) > 1]:
            raise InputError(f"two columns are named {twice[0]}; rename one", file.name)
        parts = ([table[title].chunk(0) for title in chosen] for table in _tables(parquet, _ROWS_READ, chosen))
        kinds = [str(sample[title].type) for title in chosen]
        are_strings = all(kind in _OFFSET_TYPES for kind in kinds[:2])
        has_simple_ids = all(kind.startswith((*_OFFSET_TYPES, "int", "uint")) for kind in kinds[2:])
        if are_strings and has_simple_ids and not (request.keep_text or request.size):
            yield _read_strings(parts, layout, file, parquet.metadata.num_rows)
        else:
            yield from read_cells(_rows(parts), file.name, layout, request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    with _opened(file) as parquet:
        from pyarrow.parquet import ParquetWriter

        schema = parquet.schema_arrow
        with ParquetWriter(kept, schema) as good, ParquetWriter(rejected, schema) as bad:
            for rows in parquet.iter_batches(_ROWS_COPIED, use_threads=False):
                keep = np.array([verdicts.next() for _ in range(len(rows))], bool)
                for writer, chosen in ((good, keep), (bad, ~keep)):
                    if chosen.any():
                        writer.write_batch(rows.filter(chosen))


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


def _tables(parquet: Any, size: int, columns: list[str] | None = None) -> Iterator[Any]:
    """So many rows at a time, with a column for each field of a nested one."""
    from pyarrow import Table

    batches = parquet.iter_batches(size, columns=columns, use_threads=False)
    return (Table.from_batches([rows]).flatten() for rows in batches if len(rows))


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
    for source, target, *key in parts:
        for builder, column in zip(builders, (source, target), strict=True):
            data, offsets = _buffers(column)
            if (too_long := np.diff(offsets) > MAX_LINE_BYTES).any():
                row = done + int(too_long.argmax()) + 1
                raise InputError(f"a cell is longer than {MAX_LINE_BYTES >> 20} MiB", file.name, row)
            lines = np.empty(len(data) + len(column), np.uint8)
            _end_lines(data, offsets, lines)
            builder.add(_without_tags(lines.tobytes()))
        if key:
            is_text = str(key[0].type) in _OFFSET_TYPES
            data, offsets = _buffers(key[0] if is_text else key[0].cast("string"))
            ids.add(np.insert(data, offsets[:-1], ord(TEXT if is_text else NUMBER)))
            id_offsets.add(np.diff(offsets) + 1)
        done += len(source)
        file.request.on_block(size * len(source) // max(total, 1))
    source, target = (replace(b.text(), language=code) for b, code in zip(builders, layout.languages, strict=True))
    origins = Origins.counted(file.name, done, ids=Ragged(ids.array(), id_offsets.array()) if len(ids) else None)
    return Batch.of_file(file.name, source, target, origins, is_raw=True)


def _buffers(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a column of strings, and where each starts. A null has none. Bad UTF-8 shows in the vocabulary."""
    _, starts, content = column.buffers()
    offsets = np.frombuffer(starts, _OFFSET_TYPES[str(column.type)])[column.offset :][: len(column) + 1]
    data = np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]
    return np.require(data, requirements="W"), (offsets - offsets[0]).astype(np.int64)


def _without_tags(block: bytes) -> bytes:
    pieces, done = list[bytes](), 0
    while (found := block.find(b"<", done)) >= 0:
        start, end = block.rfind(b"\n", 0, found) + 1, block.index(b"\n", found)
        pieces += block[done:start], text_of(block[start:end].decode()).encode()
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
