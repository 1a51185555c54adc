"""Excel's workbooks (xlsx): their rows, the corpus on their sheets, and new ones in which text stays text."""

import os
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import islice
from typing import IO, Any

from syntalign.corpus.archives import ZIP_STARTS, document_kind, open_archive, seekable
from syntalign.corpus.building import Cells, cell_text, read_cells
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.sheet_notes import copy_with_cells
from syntalign.corpus.table import without_notes
from syntalign.corpus.units import KeepFlags, note_cell
from syntalign.errors import InputError, OutputError, SyntalignError, missing_extra
from syntalign.runtime.progress import log
from syntalign.text.columns import NOTE_TITLE, Layout, header_layout, layout_without_header
from syntalign.text.delimited import SAMPLE_LINES, Row
from syntalign.text.languages import NoPairsError

# All the distinct strings of a workbook are in memory while it is read.
MAX_UNPACKED_BYTES = 2 << 30

_SHEET_ROWS, _CELL_CHARACTERS = 1 << 20, 32_767
# A character that XML cannot hold is written as _x000B_, and text that looks so has its underscore written that way.
_ESCAPE = re.compile("_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_REFERENCE = re.compile(r"(?<![\w.])\$?[A-Z]{1,3}(\$?\d+)(?![\w(])")
_NOT_COPIED = re.compile(r"xl/(?:charts|media|threadedComments|slicers)/")


def matches(file: CorpusFile) -> bool:
    return file.start.startswith(ZIP_STARTS)


def read(file: CorpusFile) -> Iterator[Batch]:
    """Where there are several sheets, a row without an id goes by its sheet too, as in Sheet2!5."""
    with _opened(file) as (book, _):
        layouts = _layouts(book, file)
        if others := [sheet.title for sheet in book.worksheets if sheet.title not in layouts and any(_rows(sheet))]:
            log.warning(f"{file.name}: not reading sheets that are hidden or lack the columns: {', '.join(others)}")
        for title, layout in layouts.items():
            layout.notice(f"{file.name}, sheet {title}")
            rows = _pairs(book[title], layout)
            if len(layouts) > 1:
                rows = ((row, a, b, f"{title}!{row}" if key is None else key) for row, a, b, key in rows)
            yield from read_cells(rows, file.name, layout, file.request)


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    """The rows close up. The rejected copy has only the sheets that were judged, and no titles above their headers."""
    with _opened(file) as (values, stream):
        from openpyxl import load_workbook

        archive, layouts = open_archive(stream, file.name, MAX_UNPACKED_BYTES), _layouts(values, file)
        bad, notes = dict[str, set[int]](), dict[str, dict[int, str]]()
        for title, own_layout in layouts.items():
            bad[title], notes[title] = _verdicts_on(values[title], own_layout, verdicts)
        columns = {title: _note_column(values[title]) for title in layouts if notes[title]}
        if verdicts.is_marking:
            cells = {values[title]._worksheet_path: (column, notes[title]) for title, column in columns.items()}
            kept.write(copy_with_cells(archive, cells))
            return
        if any(map(_NOT_COPIED.match, archive.namelist())):
            log.warning(f"{file.name}: the copies may lack some charts, pictures and threads of comments")
        copies = []
        for is_kept in (True, False) if getattr(rejected, "name", None) != os.devnull else (True,):
            book = load_workbook(stream, rich_text=True, keep_vba=file.suffix == ".xlsm")
            for sheet in book.worksheets:
                if layout := layouts.get(sheet.title):
                    _freeze_formulas(sheet, values[sheet.title], layout)
                    for row, note in () if is_kept else notes[sheet.title].items():
                        _set(sheet.cell(row, columns[sheet.title]), note)
                    own = set(range(1, sheet.max_row + 1)) - bad[sheet.title]
                    _keep_rows(sheet, sorted(own if is_kept else {layout.header_line, *bad[sheet.title]} - {0}))
                else:
                    _freeze_formulas(sheet, values[sheet.title], None)
            if not is_kept:
                for title in set(book.sheetnames) - set(layouts):
                    del book[title]
                book.active = 0
            copies.append(_packed(book))
            if book.vba_archive is not None:
                book.vba_archive.close()
    for output, copy in zip((kept, rejected), copies, strict=False):
        output.write(copy)


def _verdicts_on(sheet: Any, layout: Layout, verdicts: KeepFlags) -> tuple[set[int], dict[int, str]]:
    """The rejected rows, and the notes by row. Under no header, other programs count on two columns."""
    has_header = bool(layout.header_line)
    bad, notes = set(), {layout.header_line: NOTE_TITLE} if has_header and verdicts.has_notes else {}
    for row, *_ in _pairs(sheet, layout):
        if not verdicts.next():
            bad.add(row)
        if verdicts.is_marking or (notes and row in bad):
            notes[row] = _escaped(note_cell(verdicts.note, has_header))
    return bad, notes


def _note_column(sheet: Any) -> int:
    """From 1: that of an earlier run's notes, or else the first after all that are in use."""
    if (column := without_notes(list(map(_as_text, islice(_rows(sheet), SAMPLE_LINES))))[1]) is not None:
        return column + 1
    return 2 + max(place for _, cells in _rows(sheet) for place, cell in enumerate(cells) if cell is not None)


def sheet_rows(file: CorpusFile) -> list[list[Row]]:
    """The text of each visible sheet's rows that are not blank."""
    with _opened(file) as (book, _):
        return [rows for sheet in _visible(book) if (rows := list(map(_as_text, _rows(sheet))))]


def check_is_workbook(file: CorpusFile) -> None:
    """Any other zip archive is named for what it is."""
    with _opened(file):
        pass


def check_can_write() -> None:
    _library("writing a workbook")


def write_sheet(
    title: str, rows: Iterable[Sequence[Any]], widths: Sequence[int], stream: IO[bytes], *, wraps: bool = False
) -> None:
    """A workbook of one sheet, whose first row is a header."""
    rows = list(islice(rows, _SHEET_ROWS + 1))
    if len(rows) > _SHEET_ROWS or any(len(str(cell)) > _CELL_CHARACTERS for row in rows for cell in row):
        limits = f"{_SHEET_ROWS:,} rows of {_CELL_CHARACTERS:,} characters a cell"
        raise OutputError(f"a worksheet holds only {limits}; write .tsv")
    openpyxl = _library("writing a workbook")
    book = openpyxl.Workbook(write_only=True)
    sheet, bold = book.create_sheet(title), openpyxl.styles.Font(bold=True)
    wrapped = openpyxl.styles.Alignment(wrap_text=True, vertical="top")
    sheet.freeze_panes = "A2"
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[openpyxl.utils.get_column_letter(column)].width = width
    for number, row in enumerate(rows):
        cells = [openpyxl.cell.WriteOnlyCell(sheet) for _ in row]
        for cell, value in zip(cells, row, strict=True):
            _set(cell, _escaped(value) if isinstance(value, str) else value)
            if number == 0:
                cell.font = bold
            elif wraps:
                cell.alignment = wrapped
        sheet.append(cells)
    stream.write(_packed(book))


def _library(task: str) -> Any:
    try:
        import openpyxl
    except ImportError:
        raise missing_extra(f"{task} needs openpyxl", "tables") from None
    return openpyxl


@contextmanager
def _opened(file: CorpusFile) -> Iterator[tuple[Any, IO[bytes]]]:
    """The workbook with the values that its formulas last had, and its bytes."""
    with seekable(file) as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and extensions that it does not know.
        archive = open_archive(stream, file.name, stream.seek(0, os.SEEK_END), MAX_UNPACKED_BYTES)
        if "xl/workbook.xml" not in archive.namelist():
            kind = document_kind(archive) or "a zip archive, which can only be a whole corpus, given by its name"
            raise InputError(f"this is {kind}", file.name)
        load = _library(f"{file.name} is an Excel workbook, and reading it").load_workbook
        try:
            yield load(stream, read_only=True, data_only=True, keep_links=False), stream
        except (SyntalignError, MemoryError):
            raise
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            if getattr(error, "errno", None):
                raise
            raise InputError(f"the workbook cannot be read ({error}); open it and save a copy", file.name) from None


def _visible(book: Any) -> list[Any]:
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # Many programs state them wrongly.
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _SHEET_ROWS:
            raise ValueError(f"a sheet has more than {_SHEET_ROWS:,} rows")
        if any(cell is not None and str(cell).strip() for cell in row):
            yield number, [_ESCAPE.sub(_character, cell) if isinstance(cell, str) else cell for cell in row]


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def _as_text(row: tuple[int, list[Any]]) -> Row:
    return Row(row[0], list(map(cell_text, row[1])))


def _pairs(sheet: Any, layout: Layout) -> Iterator[Cells]:
    return filter(None, (layout.pair_in(*row) for row in _rows(sheet)))


def _layouts(book: Any, file: CorpusFile) -> dict[str, Layout]:
    """Of each sheet that has a header for the wanted pairs; or else of those that have just the columns."""
    request = file.request
    samples = {sheet.title: list(map(_as_text, islice(_rows(sheet), SAMPLE_LINES))) for sheet in _visible(book)}
    samples = {
        title: without_notes(rows)[0] for title, rows in samples.items() if any(len(row.cells) > 1 for row in rows)
    }
    layouts, lacking = {}, []
    for title, rows in samples.items():
        try:
            if layout := header_layout(rows, request.languages, request.columns, f"{file.name}, sheet {title}"):
                layouts[title] = layout
        except NoPairsError as error:
            lacking.append(error)
    if layouts:
        return layouts
    if lacking or not samples:
        raise lacking[0] if lacking else NoPairsError("no visible sheet has two columns", file.name)
    title, rows = next(iter(samples.items()))
    return {title: layout_without_header([row for row in rows if len(row.cells) > 1], request.columns, file.name)}


def _set(cell: Any, value: Any) -> None:
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"  # Not a formula, whatever it starts with.


def _freeze_formulas(sheet: Any, values: Any, layout: Layout | None) -> None:
    """Put its value in the place of a formula that would break when rows move, or that gives a pair's text or id.

    Other formulas stay, but have no value until a spreadsheet computes them again.
    """
    values.reset_dimensions()
    read = () if layout is None else (layout.source, layout.target, layout.id)
    for number, row in enumerate(values.iter_rows(values_only=True), 1):
        for column, value in enumerate(row):
            if value is not None and (cell := sheet.cell(number, column + 1)).data_type == "f":
                formula = getattr(cell.value, "text", cell.value) or ""
                is_in_row = isinstance(cell.value, str) and set(_REFERENCE.findall(formula)) <= {str(number)}
                if "!" in formula or (layout is not None and (column in read or not is_in_row)):
                    _set(cell, value)


def _keep_rows(sheet: Any, rows: list[int]) -> None:
    """openpyxl moves cells, and nothing that refers to them."""
    from openpyxl.worksheet.cell_range import CellRange

    places, width = {old: new for new, old in enumerate(rows, 1)}, sheet.max_column
    merged = [CellRange(area.coord) for area in sheet.merged_cells.ranges]
    for area in merged:
        sheet.unmerge_cells(area.coord)
    sizes = dict(sheet.row_dimensions)
    sheet.row_dimensions.clear()
    for old, new in places.items():
        if old != new:
            sheet.move_range(CellRange(None, 1, old, width, old), rows=new - old, translate=True)
            for cell in (sheet.cell(new, column + 1) for column in range(width)):
                if cell.hyperlink:
                    cell.hyperlink.ref = cell.coordinate
        if old in sizes:
            sizes[old].index = new
            sheet.row_dimensions[new] = sizes[old]
    sheet.delete_rows(len(rows) + 1, max(sheet.max_row - len(rows), 1))
    for area in merged:
        if all(row in places for row in range(area.min_row, area.max_row + 1)):
            area.shift(row_shift=places[area.min_row] - area.min_row)
            sheet.merge_cells(area.coord)

    def moved(areas: Any) -> str:
        ends = [(area, bisect_left(rows, area.min_row) + 1, bisect_right(rows, area.max_row)) for area in areas]
        ends = [(area, top, area.max_row if area.max_row == _SHEET_ROWS else bottom) for area, top, bottom in ends]
        return " ".join(CellRange(None, a.min_col, top, a.max_col, end).coord for a, top, end in ends if top <= end)

    _move_rules(sheet, moved)
    tables = list(sheet.tables.values())
    for holder in (sheet.auto_filter, *tables, *(table.autoFilter for table in tables)):
        if holder is not None and holder.ref and (area := CellRange(holder.ref)).min_row:
            top, bottom = bisect_left(rows, area.min_row) + 1, bisect_right(rows, area.max_row)
            holder.ref = CellRange(None, area.min_col, top, area.max_col, max(bottom, top + 1)).coord


def _move_rules(sheet: Any, moved: Callable[[Any], str]) -> None:
    """Conditional formats and validations. Their formulas are written for the first cell that they apply to."""
    from openpyxl.formula.translate import Translator, TranslatorError

    def rewritten(formula: str, old: Any, new: str) -> str:
        first = [min(area.min_row for area in areas) for areas in (old, type(old)(new))]
        with suppress(TranslatorError):
            return str(Translator(f"={formula}", "A1").translate_formula(row_delta=first[1] - first[0])[1:])
        return formula

    formats, sheet.conditional_formatting = sheet.conditional_formatting, type(sheet.conditional_formatting)()
    for each in formats:
        for rule in each.rules if (areas := moved(each.sqref)) else ():
            rule.formula = [rewritten(formula, each.sqref, areas) for formula in rule.formula]
            sheet.conditional_formatting.add(areas, rule)
    for check in sheet.data_validations.dataValidation:
        if areas := moved(check.sqref):
            formulas = check.formula1, check.formula2
            check.formula1, check.formula2 = (text and rewritten(text, check.sqref, areas) for text in formulas)
        check.sqref = areas


def _packed(book: Any) -> bytes:
    book.save(packed := BytesIO())  # An output may not be able to seek.
    return packed.getvalue()
