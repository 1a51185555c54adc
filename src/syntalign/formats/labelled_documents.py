"""Documents with a label each: a table, or one of the two layouts in which the Reuters corpora are used.

- Klementiev et al. (2012): a folder for each label, with a file of tokenized text for each document. A file of idf
  values has a word in its first field and the value in its third.
- MLDoc: `LABEL<TAB>text`, where its script under Python 3 writes the text as a bytes literal. Or its index: a line
  such as `FDCH5-39373` stands for `FDCH5/39373.xml` in the Reuters corpus.
"""

import ast
import math
import re
import warnings
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.delimited import Row, read_rows
from syntalign.text.lines import display_name, open_input, read_lines

REUTERS_TOPICS = ("CCAT", "ECAT", "GCAT", "MCAT")

_TEXT_TITLES = ("text", "document", "sentence", "content", "body")
_LABEL_TITLES = ("label", "category", "topic", "class")
_ID_TITLES = ("indexid", "id")
_ROWS_ABOVE_HEADER = 20
_INDEX_ENTRY = re.compile(r"(\w+)-(\w+)")
_BYTES_LITERAL = re.compile(r"""b'(?:[^'\\]|\\.)*+'|b"(?:[^"\\]|\\.)*+\"""")


class LabelledDocument(NamedTuple):
    label: str
    text: str
    id: str | None = None


def read_documents(path: PathName, encoding: str = "utf-8", reuters: PathName | None = None) -> list[LabelledDocument]:
    """`reuters` is the folder of the corpus that an index of MLDoc's points into."""
    name = display_name(path)
    if Path(path).is_dir():
        documents = _from_folder(Path(path), encoding)
    else:
        rows = [Row(line, [cell.strip() for cell in cells]) for line, cells in read_rows(path, encoding)]
        if reuters is not None:
            documents = [_from_reuters(row, Path(reuters), name) for row in rows]
        elif rows and all(_INDEX_ENTRY.fullmatch("".join(row.cells)) for row in rows):
            raise InputError(
                "this is an index of MLDoc's; name its corpus with --train-reuters or --test-reuters", name
            )
        else:
            documents = _from_table(rows, name) if rows else []
    if not documents:
        raise InputError(
            "found no documents; give a table of labels and texts, or a folder with one for each label", name
        )
    return documents


def read_idf(path: PathName, encoding: str = "utf-8") -> dict[str, float]:
    values: dict[str, float] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        if fields := re.findall(r"[^ \t]+", line):
            try:
                word, _, value = fields
                idf = float(value.replace(",", "."))
            except ValueError:
                idf = math.nan
            if not math.isfinite(idf):
                raise InputError("expected a word, its number of documents and its idf", display_name(path), number)
            values.setdefault(word, idf)
    if not values:
        raise InputError("the file holds no idf values", display_name(path))
    return values


def _from_folder(folder: Path, encoding: str) -> list[LabelledDocument]:
    def visible(parent: Path) -> list[Path]:
        litter = ("thumbs.db", "desktop.ini", "__macosx")
        return sorted(path for path in parent.iterdir() if path.name[0] != "." and path.name.lower() not in litter)

    documents = []
    for label in filter(Path.is_dir, visible(folder)):
        for file in visible(label):
            if file.is_dir():
                raise InputError(
                    "the labels' folders lie deeper; give the folder just above them, such as train/EN1000", folder
                )
            documents.append(LabelledDocument(label.name, " ".join(read_lines(file, encoding))))
    return documents


def _from_reuters(row: Row, corpus: Path, index: str) -> LabelledDocument:
    if not (entry := _INDEX_ENTRY.fullmatch("".join(row.cells))):
        raise InputError("expected an entry of an index of MLDoc's, such as FDCH5-39373", index, row.line)
    file = corpus / entry[1] / f"{entry[2]}.xml"
    with open_input(file) as stream:
        try:
            story = ElementTree.parse(stream)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"the XML is damaged ({error})", file) from None
    codes = {code.get("code") for code in story.iterfind(".//codes[@class='bip:topics:1.0']/code")}
    if len(topics := [topic for topic in REUTERS_TOPICS if topic in codes]) != 1:
        raise InputError(f"a story needs exactly one of the topics {', '.join(REUTERS_TOPICS)}", file)
    return LabelledDocument(topics[0], " ".join("".join(paragraph.itertext()) for paragraph in story.iterfind(".//p")))


def _from_table(rows: list[Row], name: str) -> list[LabelledDocument]:
    """Where no header says otherwise, the text is the longest column, and the label the least varied other one."""
    header = next((row for row in rows[: _ROWS_ABOVE_HEADER + 1] if _is_header(row, rows[0])), None)
    titles = _titles(header) if header else []
    rows = [row for row in rows if not header or (row.line > header.line and row.cells != header.cells)]
    if not rows:
        return []
    filled = (index for index, row in enumerate(rows[:_ROWS_ABOVE_HEADER]) if sum(map(bool, row.cells)) > 1)
    if not header and (start := next(filled, 0)):
        log.warning(f"{name}: skipping what stands above line {rows[start].line}, as a title")
        rows = rows[start:]
    width = len(titles) or sorted(len(row.cells) for row in rows)[len(rows) // 2]
    for line, cells in rows:
        if width < 2 or len(cells) < 2:
            raise InputError("expected a label and a text, divided by a tab", name, line)
        if any(cells[width:]) and (header or width > 2):
            raise InputError(f"the row has more than {width} cells; quote a text that holds the separator", name, line)
    # Without a header, a tab within the text is one of MLDoc's, which quotes nothing.
    columns = list(
        zip(
            *([*cells[: width - 1], " ".join(cells[width - 1 :]), *[""] * width][:width] for _, cells in rows),
            strict=True,
        )
    )

    text, label, identifier = (
        next((titles.index(title) for title in known if title in titles), None)
        for known in (_TEXT_TITLES, _LABEL_TITLES, _ID_TITLES)
    )
    if text is None:
        text = max(set(range(width)) - {label}, key=lambda column: (sum(map(len, columns[column])), column))
    if not any(character.isalpha() for cell in columns[text] for character in cell):
        raise InputError("no column holds text; name the table's columns label and text", name)
    if label is None:
        others = [column for column in range(width) if column != text]
        label = min(others, key=lambda column: (len(set(columns[column])) < 2, len(set(columns[column]))))
    documents = []
    for index, row in enumerate(rows):
        if not columns[label][index]:
            raise InputError("the document has no label; mend or delete this row", name, row.line)
        topic, content = (_decoded(columns[column][index], name, row.line) for column in (label, text))
        documents.append(LabelledDocument(topic, content, None if identifier is None else columns[identifier][index]))
    return documents


def _titles(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()).removesuffix("s") for cell in row.cells]


def _is_header(row: Row, first: Row) -> bool:
    """Below the first row, a document may well be labelled "text"."""
    titles = set(_titles(row))
    named = bool(titles.intersection(_TEXT_TITLES)) + bool(titles.intersection(_LABEL_TITLES))
    return len(row.cells) > 1 and (named == 2 or (named == 1 and row == first and max(map(len, row.cells)) < 20))


def _decoded(cell: str, name: str, line: int) -> str:
    if not _BYTES_LITERAL.fullmatch(cell):
        return cell
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes that Python does not know.
            return str(ast.literal_eval(cell), "utf-8")
    except (SyntaxError, ValueError):
        raise InputError("the text is written as Python's bytes, and those are not UTF-8", name, line) from None
