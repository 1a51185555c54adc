"""A corpus that is given from Python: one table of any kind, or a list for each language."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import count
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import numpy as np

from syntalign.corpus.building import read_cells
from syntalign.corpus.files import Batch, Request, is_path
from syntalign.corpus.frames import Frame, as_frame, index_of, is_dataset, is_frame, is_missing
from syntalign.corpus.sides import read_sides
from syntalign.data.bitext import Bitext, Text
from syntalign.data.origins import Origins, encoded_id
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.errors import InputError
from syntalign.text.columns import Layout, layout_without_header, named_layout

_NAME = "the table"
_FILE_NAME = re.compile(r"\S*(\.\w+|[/\\*]\S*)|-|.*[/\\].*\.\w+")


class _Columns(Protocol):
    @property
    def columns(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


# A frame, Arrow data, a dataset, a dict of lists, dicts or pairs; or one side's strings.
InMemory: TypeAlias = Iterable[Any] | _Columns | _ArrowStream


def is_table(source: object, target: object) -> bool:
    return target is None and not (is_path(source) or isinstance(source, Bitext | Text))


def has_columns(source: object) -> bool:
    """Whether it is surely a table, where it might also be one language's sentences."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    return is_table(source, None) and (isinstance(first, Mapping) or is_frame(source) or is_dataset(source))


def is_in_memory(source: object, target: object) -> bool:
    return is_table(source, target) or not (is_path(source) or is_path(target) or target is None)


def check_not_sentences(source: object, target: object) -> None:
    """A string names a file. The command line passes paths, and so never gets this advice."""
    for given in (source, target):
        if isinstance(given, str) and not _FILE_NAME.fullmatch(given[:5000]) and not os.path.lexists(given):
            raise InputError(
                f"there is no such file as {given[:60]!r}. If that is a sentence, align it with syntalign.align_pair("
                "source, target, ...) or a model's align_pair; a corpus of sentences is a list for each language"
            )


def read_in_memory(source: Any, target: Any, request: Request) -> Iterator[Batch]:
    """Without a column of ids, a row's id is its label in pandas, or else its position from 0."""
    if target is None:
        # What is in memory anyway may as well keep its text for offsets. A stream may be too large for that.
        yield from _read_table(
            as_frame(source), replace(request, keep_text=request.keep_text or isinstance(source, Sized))
        )
        return
    index = _shared_index(source, target)
    for batch in read_sides(source, target, request):
        if index is not None or batch.source.is_raw:
            size = len(batch.source.text)
            batch = batch._replace(origins=Origins.counted(None, size, ids=_ids(index or range(size))))
        yield batch


def _read_table(frame: Frame, request: Request) -> Iterator[Batch]:
    if not frame.columns:
        return
    layout = _layout(frame, request)
    chosen = [frame.columns[place] for place in (layout.source, layout.target, layout.id) if place is not None]
    labels = count() if frame.index is None else iter(frame.index)

    def rows() -> Iterator[tuple[int, Any, Any, Any]]:
        for (line, (source, target, *key)), label in zip(enumerate(frame.rows(chosen), 1), labels, strict=False):
            yield line, _cell(source), _cell(target), _id(key[0] if key else label)

    try:
        yield from read_cells(rows(), None, layout, request)
    except InputError as error:
        if error.line is None:
            raise
        raise InputError(str(error).replace(f"line {error.line}", f"row {error.line - 1:,} (from 0)", 1)) from None


def _layout(frame: Frame, request: Request) -> Layout:
    titles = [".".join(map(str, column)) for column in frame.columns]
    if frame.has_titles:
        return named_layout(titles, frame.sample(), request.languages, request.columns, _NAME)
    if request.columns is None and len(titles) == 2:
        return Layout(0, 1, None, (None, None), titles)
    if request.columns is None:
        raise InputError(
            f"each row has {len(titles)} values; choose two by their numbers from 1, as with columns=(1, 2)"
        )
    return layout_without_header([(0, titles)], request.columns, _NAME)


def _cell(cell: Any) -> Any:
    return cell if isinstance(cell, str) or not is_missing(cell) else None


def _id(key: Any) -> int | str:
    """A column of whole numbers that has a gap holds floats. An id may also be a UUID, or pandas' tuple of labels."""
    if isinstance(key, Integral) or (isinstance(key, float) and key.is_integer()):
        return int(key)
    return "" if is_missing(key) else str(key)


def _ids(labels: Sequence[Any]) -> Ragged:
    ids = [encoded_id(_id(label)) for label in labels]
    return Ragged(np.frombuffer(bytearray().join(ids), np.uint8), offsets_from([len(each) for each in ids]))


def _shared_index(source: Any, target: Any) -> Sequence[Any] | None:
    first, second = index_of(source), index_of(target)
    if first and second and first != second and len(first) == len(second) and not set(first).isdisjoint(second):
        raise InputError(
            "the two Series have different indexes, so their rows may be out of step. To pair them by label, pass "
            "pandas.concat([source, target], axis=1); to pair them by position, pass source.tolist()"
        )
    return first
