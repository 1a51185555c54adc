"""Word's docx (ECMA-376) and OpenDocument's odt, read as they print with all changes accepted.

Headers, footers and comments are left out. A note or a text box follows the paragraph that refers to it.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from syntalign.documents.archives import LOCKED, Archive, attribute, local
from syntalign.documents.paragraphs import BREAK, CELL, HEADING, ITEM, NOTE, PARAGRAPH, TEXT, Content, numbered, raised
from syntalign.errors import InputError

Texts = Iterator[tuple[str, str]]  # The kind and the text of each paragraph.

# The page number of an entry in a table of contents.
_LISTED_PAGE = re.compile(r"\t[ \t]*(?:\d+|[ivxlc]+)\s*$")

# A `Fallback` repeats a text box for old programs, and `rt` is the reading printed above a character.
_WORD_UNPRINTED = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_WORD_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": BREAK, "cr": BREAK, "noBreakHyphen": "-"}
_WORD_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}

_ODT_UNPRINTED = {"tracked-changes", "annotation", "note-citation", "ruby-text", "title", "desc", "script", "forms"}
_ODT_UNPRINTED |= {"binary-data", "number"}
_ODT_CHARACTERS = {"s": " ", "tab": "\t", "line-break": BREAK}
_ODT_RAISED = re.compile("super|[1-9]")  # Or by how many percent.
_ODT_KINDS = {"list-item": ITEM, "table-cell": CELL, "note-body": NOTE, "index-body": ITEM, "index-title": HEADING}


def read_docx(archive: Archive) -> Content:
    return Content(numbered(_Word(archive).texts()), PARAGRAPH)


class _Word:
    def __init__(self, archive: Archive) -> None:
        main = _related(archive, "").get("officeDocument", "word/document.xml")
        self._body = archive.xml(main)
        if local(self._body) != "document":
            raise InputError("this is a workbook or a presentation; give a text document, or a PDF", archive.name)
        related = _related(archive, main)

        def elements(name: str, key: str) -> dict[str | None, Any]:
            root = archive.xml(related[f"{name}s"]) if f"{name}s" in related else ()
            return {attribute(each, key): each for each in root if local(each) == name}

        self._styles = elements("style", "styleId")
        self._notes = {name: elements(name, "id") for name in _WORD_NOTES.values()}
        self._style_kinds: dict[str | None, str] = {}
        self._in_code: list[bool] = []  # For each open field, whether its instruction is still being read.

    def texts(self) -> Texts:
        return self._block(self._body, None)

    def _block(self, container: Any, kind: str | None) -> Texts:
        carried = ""
        for child in container:
            name = local(child)
            if name == "p":
                later: list[tuple[Any, str | None]] = []
                text, carried = carried + "".join(self._inline(child, later)), ""
                if child.find("{*}pPr/{*}rPr/{*}del") is not None:  # Its end was deleted, so it runs on.
                    carried, text = text, ""
                own = self._kind(child.find("{*}pPr"))
                yield kind or own, _LISTED_PAGE.sub("", text) if _lists_page(child) else text
                for element, its_kind in later:
                    yield from self._block(element, its_kind)
            elif name not in _WORD_UNPRINTED and child.find("{*}trPr/{*}del") is None:
                yield from self._block(child, kind or (CELL if name == "tc" else None))
        yield kind or TEXT, carried

    def _inline(self, element: Any, later: list[tuple[Any, str | None]]) -> Iterator[str]:
        for child in element:
            name = local(child)
            if name == "fldChar":
                step = attribute(child, "fldCharType")
                self._in_code[-1:] = {"begin": [*self._in_code[-1:], True], "separate": [False]}.get(step or "", [])
            elif name == "t" or name in _WORD_CHARACTERS:
                if not any(self._in_code) and not _is_on(element.find("{*}rPr/{*}vanish")):
                    text = _WORD_CHARACTERS.get(name, child.text or "")
                    is_raised = attribute(element.find("{*}rPr/{*}vertAlign"), "val") == "superscript"
                    yield raised(text) if is_raised else text
            elif name == "txbxContent":
                later.append((child, None))
            elif name in _WORD_NOTES:
                later.append((self._notes[_WORD_NOTES[name]].pop(attribute(child, "id"), ()), NOTE))
            elif name not in _WORD_UNPRINTED:
                yield from self._inline(child, later)

    def _kind(self, properties: Any) -> str:
        if properties is None:
            return TEXT
        key = attribute(properties.find("{*}pStyle"), "val")
        if key not in self._style_kinds:
            self._style_kinds[key] = self._style_kind(key)
        kinds = _stated_kind(properties), self._style_kinds[key]
        return HEADING if HEADING in kinds else kinds[0] or kinds[1]

    def _style_kind(self, key: str | None) -> str:
        """A built-in style's name is English in every language, unlike its id."""
        seen = set()
        while key in self._styles and key not in seen:
            seen.add(key)
            style = self._styles[key]
            name = (attribute(style.find("{*}name"), "val") or "").lower()
            if name.startswith(("heading", "title", "subtitle")):
                return HEADING
            if kind := _stated_kind(style.find("{*}pPr")) or (ITEM if name.startswith("toc ") else None):
                return kind
            key = attribute(style.find("{*}basedOn"), "val")
        return TEXT


def _related(archive: Archive, part: str) -> dict[str, str]:
    """The parts of the archive that a part refers to, by the last word of their type."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    found = {
        each.get("Type", "").rpartition("/")[2]: posixpath.join("/", folder, each.get("Target", ""))
        for each in (archive.xml(listing).iter("{*}Relationship") if listing in archive else ())
    }
    paths = {kind: posixpath.normpath(path).lstrip("/") for kind, path in found.items()}
    return {kind: path for kind, path in paths.items() if path in archive}


def _stated_kind(properties: Any) -> str | None:
    if properties is None:
        return None
    if attribute(properties.find("{*}outlineLvl"), "val") not in (None, "9"):
        return HEADING
    return ITEM if attribute(properties.find("{*}numPr/{*}numId"), "val") not in (None, "0") else None


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _lists_page(paragraph: Any) -> bool:
    codes = (each.text or attribute(each, "instr") or "" for each in paragraph.iter("{*}instrText", "{*}fldSimple"))
    leaders = (attribute(tab, "leader") for tab in paragraph.iterfind("{*}pPr/{*}tabs/{*}tab"))
    return any("PAGEREF" in code for code in codes) or "dot" in leaders


def read_odt(archive: Archive) -> Content:
    manifest = "META-INF/manifest.xml"
    if manifest in archive and archive.xml(manifest).find(".//{*}encryption-data") is not None:
        raise InputError(LOCKED, archive.name)
    content = archive.xml("content.xml")
    body = content.find("{*}body/{*}text")
    if body is None:
        raise InputError("this is a spreadsheet or a presentation; give a text document, or a PDF", archive.name)
    positions = {
        attribute(each.getparent(), "name"): attribute(each, "text-position") or ""
        for each in content.iter("{*}text-properties")
    }
    for span in body.iter("{*}span"):
        if span.text and _ODT_RAISED.match(positions.get(attribute(span, "style-name"), "")):
            span.text = raised(span.text)
    return Content(numbered(_odt_block(body, TEXT)), PARAGRAPH)


def _odt_block(container: Any, kind: str) -> Texts:
    for child in container:
        name = local(child)
        if name in ("p", "h"):
            later: list[Any] = []
            text = "".join(_odt_inline(child, later))
            is_listed = local(container) == "index-body"
            yield HEADING if name == "h" else kind, _LISTED_PAGE.sub("", text) if is_listed else text
            for element in later:
                yield from _odt_block(element, _ODT_KINDS.get(local(element), TEXT))
        elif name not in _ODT_UNPRINTED and attribute(child, "display") != "none":
            yield from _odt_block(child, kind if kind in (CELL, NOTE) else _ODT_KINDS.get(name, kind))


def _odt_inline(element: Any, later: list[Any]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local(child)
        # A picture's <svg:title> is not printed, and the field <text:title> is.
        is_field = name == "title" and local(element) in ("p", "h", "span")
        if name in _ODT_CHARACTERS:
            yield _ODT_CHARACTERS[name]
        elif name in ("note-body", "text-box", "custom-shape"):
            later.append(child)
        elif name and (is_field or name not in _ODT_UNPRINTED):
            yield from _odt_inline(child, later)
        yield child.tail or ""
