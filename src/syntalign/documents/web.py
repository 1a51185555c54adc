"""HTML, and the formats that come down to it: EPUB and Markdown. Navigation and blocks of code are left out."""

import codecs
import posixpath
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from syntalign.documents.archives import DAMAGED, LOCKED, Archive
from syntalign.documents.paragraphs import (
    BREAK,
    CELL,
    HEADING,
    ITEM,
    LINE,
    NOTE,
    PARAGRAPH,
    TEXT,
    Content,
    Fragment,
    Paragraph,
    has_words,
    joined,
    numbered,
    raised,
    tidy,
)
from syntalign.documents.plain import decoded, read_plain
from syntalign.errors import InputError

_KINDS = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), HEADING),
    **dict.fromkeys(("li", "dt", "dd"), ITEM),
    **dict.fromkeys(("td", "th"), CELL),
}
_BLOCKS = {
    *_KINDS,
    *("address", "article", "aside", "blockquote", "body", "button", "caption", "center", "details", "dialog", "div"),
    *("dl", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "menu"),
    *("nav", "ol", "option", "p", "pre", "section", "summary", "table", "tr", "ul"),
}
_UNREAD = {
    *("annotation", "annotation-xml", "audio", "canvas", "del", "iframe", "nav", "noscript", "object", "pre", "rp"),
    *("rt", "script", "style", "svg", "template", "textarea", "title", "video"),
}
# ARIA's roles, EPUB's types, and the classes that DocBook, Sphinx, Pandoc, MediaWiki and Project Gutenberg write.
_UNREAD_ROLES = {
    *("navigation", "doc-noteref", "doc-backlink", "doc-pagebreak", "noteref", "backlink", "pagebreak", "navheader"),
    *("navfooter", "headerlink", "footnote-ref", "footnote-reference", "footnote-backref", "mw-editsection", "pagenum"),
}
_NOTE_ROLES = {"doc-footnote", "doc-endnotes", "footnote", "footnotes", "endnote", "endnotes", "rearnote"}
_NOTE_NUMBER = re.compile(r"\W{0,9}(?:\d{1,4}|[a-z*†‡])\W{0,9}")
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_CHARSET = re.compile(rb"""<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# Browsers read these as the larger sets that Windows has under their names.
_AS_IN_BROWSERS = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}

# What site generators add to Markdown: components with expressions or several lines, directives, and anchors.
_COMPONENT = re.compile(r"^[ \t]*<[A-Z][\w.]*\s(?:[^<\n]|\n(?![ \t]*\n)|<(?![A-Z]))*?/>", re.MULTILINE)
_DIRECTIVE = re.compile(
    r"""\{\{[<%][^{}\n]*[>%]\}\} | \{%[^{}\n]*%\} | ^\{[\#:/](?:if|else|each)\b.* | ^:::.* | (?<=>\ )\[![A-Z]+\]
    | ^import\ .*\ from\ ["'].* | \{\ ?\#[\w-]+\ ?\}[ \t]*$""",
    re.MULTILINE | re.VERBOSE,
)
# MkDocs indents the text of a box or a tab, which would make it code.
_BOX = re.compile(
    r"""^(?:(?:!!!|\?\?\?\+?)\ [\w\ -]*+|===\ (?="))(?:"(.*)")?[ \t]*$((?:\n(?:[ \t]*$|(?:\ {4}|\t).*))*)""",
    re.MULTILINE,
)
_TASK = re.compile(r"^([ \t]*+[-*+] )\[[ xX]\] ", re.MULTILINE)
# The fields of front matter that a page shows.
_SHOWN_FIELD = re.compile(r"""(title|subtitle|description|summary): ++(["']?)([^>|].*)\2""")
_HEADING_ANCHOR = re.compile(r"^(#.*)\[\[[^\[\]\n]*\]\][ \t]*$", re.MULTILINE)


def read_html(data: bytes, name: str, encoding: str) -> Content:
    root = _parsed(decoded(data, name, _encoding_of(data, encoding)), name)
    return Content(_paragraphs(root), PARAGRAPH, root.get("lang") or root.get("xml:lang"))


def read_epub(archive: Archive) -> Content:
    rootfile = archive.xml("META-INF/container.xml").find(".//{*}rootfile[@full-path]")
    if rootfile is None:
        raise InputError(DAMAGED, archive.name)
    package, folder = archive.xml(rootfile.get("full-path")), posixpath.dirname(rootfile.get("full-path"))
    listing = "META-INF/encryption.xml"  # Books without DRM list their fonts there.
    ciphers = archive.xml(listing).iter("{*}CipherReference") if listing in archive else ()
    locked = {unquote(cipher.get("URI", "")) for cipher in ciphers}
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    paragraphs = []
    for key in dict.fromkeys(each.get("idref") for each in package.iterfind("{*}spine/{*}itemref")):
        if key in items and "html" in items[key].get("media-type", "html"):
            part = unquote(items[key].get("href", ""))
            if (path := posixpath.normpath(posixpath.join(folder, part))) in locked:
                raise InputError(LOCKED, archive.name)
            data, name = archive.read(path), f"{archive.name}, {part}"
            paragraphs += _paragraphs(_parsed(decoded(data, name, _encoding_of(data, "utf-8")), name), tidy(part))
    return Content(paragraphs, PARAGRAPH, package.findtext(".//{*}language"))


def read_markdown(data: bytes, name: str, encoding: str) -> Content:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    text = _COMPONENT.sub(lambda found: "\n" * found[0].count("\n"), decoded(data, name, encoding))
    text = _HEADING_ANCHOR.sub(r"\1", _DIRECTIVE.sub("", _TASK.sub(r"\1", text)))
    text = _BOX.sub(lambda found: f"# {found[1] or ''}{textwrap.dedent(found[2])}", text)
    markdown = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    markdown.use(front_matter_plugin).use(footnote_plugin)
    state: dict[str, Any] = {}
    tokens = markdown.parse(text, state)
    for token in tokens:
        if token.map and token.type == "html_block":
            token.content = f'<div data-line="{token.map[0] + 1}"></div>{token.content}'
        elif token.map and token.nesting > 0:
            token.attrSet("data-line", token.map[0] + 1)
    root = _parsed(markdown.renderer.render(tokens, markdown.options, state), name)
    front = tokens[0].content.split("\n") if tokens and tokens[0].type == "front_matter" else []
    fields = ((_SHOWN_FIELD.fullmatch(row.rstrip()), line) for line, row in enumerate(front, 2))
    shown = [(HEADING if "title" in field[1] else TEXT, field[3], line) for field, line in fields if field]
    found = (each for each in (*shown, *_texts(root)) if has_words(each[1]))
    return Content([Paragraph(kind, [Fragment(tidy(text), line, line)]) for kind, text, line in found], LINE)


def _encoding_of(data: bytes, given: str) -> str:
    """The user decides, if that is not the default; then the page itself."""
    if codecs.lookup(given).name == "utf-8" and (found := _CHARSET.search(data, 0, 4096)):
        with suppress(LookupError, UnicodeError):
            if "a".encode(stated := codecs.lookup(found[1].decode()).name) == b"a":
                return _AS_IN_BROWSERS.get(stated, stated)
    return given


def _parsed(text: str, name: str) -> Any:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode() or b" ", parser)
    for error in parser.error_log.filter_from_fatals() if root is not None else ():
        raise InputError(f"the page cannot be read to its end ({error.message}); simplify it", name, error.line)
    return etree.Element("html") if root is None else root


def _paragraphs(root: Any, part: str = "") -> list[Paragraph]:
    texts = [(kind, text) for kind, text, _ in _texts(root)]
    # A page may be plain text in a wrapper.
    typed = "\n\n".join("".join(block.itertext()) for block in root.iter("pre") if block.find("code") is None)
    if len(typed) > 4 * sum(len(text) for _, text in texts):
        plain = read_plain(typed.encode(), part, "utf-8").paragraphs
        texts += [(kind, "".join(piece.text for piece in pieces)) for kind, pieces, _ in plain]
    return numbered(texts, part)


def _refers_to_note(element: Any) -> bool:
    """A number that is both raised and a link."""
    inner = element.find("a" if element.tag == "sup" else "sup")
    if inner is None or "#" not in (inner if element.tag == "sup" else element).get("href", ""):
        return False
    return _NOTE_NUMBER.fullmatch("".join(element.itertext())) is not None


def _texts(root: Any) -> Iterator[tuple[str, str, int]]:
    """The kind and the text of each block, with the line of Markdown that it comes from."""
    from lxml import etree

    kinds, pending, line = [TEXT], [""], 1
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if tag in _BLOCKS:
            if text := joined(each.strip(" \t") for each in "".join(pending).split("\n")):
                yield kinds[-1], text, line
            pending = []
        if event == "end":
            kinds.pop()
            pending.append(element.tail or "")
            continue
        roles = {role for key in ("role", "epub:type", "class") for role in element.get(key, "").split()}
        is_note = kinds[-1] == NOTE or (tag in _BLOCKS and roles & _NOTE_ROLES)
        kinds.append(NOTE if is_note else _KINDS.get(tag, kinds[-1]))
        if (number := element.get("data-line", "")).isdecimal() and len(number) < 10:
            line = int(number)
        is_hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
        is_reference = tag in ("sup", "a") and _refers_to_note(element)
        if tag in _UNREAD or roles & _UNREAD_ROLES or is_reference or (is_hidden and tag not in ("html", "body")):
            walk.skip_subtree()
        elif tag == "sup":
            pending.append(raised(element.text or ""))
        else:
            pending.append(BREAK if tag == "br" else element.text or "")
