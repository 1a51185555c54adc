"""Text put in one column of a workbook's sheets.

The sheets' XML is edited, since openpyxl would lose charts, and the values of formulas.
"""

import re
import zipfile
from collections.abc import Mapping
from io import BytesIO
from typing import Any

# A column from 1, and its new texts by row. An empty text clears the cell.
ColumnTexts = tuple[int, Mapping[int, str]]

_AREA = re.compile(r"(\w+):([A-Z]+)(\d*)")


def copy_with_cells(archive: zipfile.ZipFile, sheets: Mapping[str, ColumnTexts]) -> bytes:
    """`sheets` are named as in the archive. All its other members stay as they are."""
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as copy:
        for name in dict.fromkeys(archive.namelist()):
            content = _with_cells(archive.read(name), *sheets[name]) if name in sheets else archive.read(name)
            copy.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _with_cells(xml: bytes, column: int, texts: Mapping[int, str]) -> bytes:
    from lxml import etree
    from openpyxl.utils import get_column_letter, range_boundaries

    sheet, number = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True)), 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        if (number := int(row.get("r", number + 1))) in texts:
            row.attrib.pop("spans", None)  # An optional hint of the columns in use.
            _put(row, column, f"{get_column_letter(column)}{number}", texts[number])
    for used in sheet.iterfind("{*}dimension"):
        *_, right, bottom = range_boundaries(used.get("ref", "A1"))
        used.set("ref", f"A1:{get_column_letter(max(right or 1, column))}{max(bottom or 1, number)}")
    # Sorting by the header's buttons must not part the rows from their notes.
    for buttons in sheet.iterfind("{*}autoFilter"):
        if (area := _AREA.fullmatch(buttons.get("ref", ""))) and area[2] == get_column_letter(max(column - 1, 1)):
            buttons.set("ref", f"{area[1]}:{get_column_letter(column)}{area[3]}")
    return bytes(etree.tostring(sheet, encoding="UTF-8", xml_declaration=True, standalone=True))


def _put(row: Any, column: int, reference: str, text: str) -> None:
    """Cells are in order. One that states no place follows the one before it."""
    from lxml.etree import SubElement
    from openpyxl.utils import coordinate_to_tuple

    space, place, before, attributes = row.tag.removesuffix("row"), 0, 0, {"r": reference}
    for cell in row.findall("{*}c"):
        place = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else place + 1
        before += place < column
        if place == column:
            attributes |= {"s": cell.get("s")} if cell.get("s") else {}
            row.remove(cell)
    row.insert(before, cell := row.makeelement(f"{space}c", attributes))
    if text:
        cell.set("t", "inlineStr")
        SubElement(SubElement(cell, f"{space}is"), f"{space}t").text = text
