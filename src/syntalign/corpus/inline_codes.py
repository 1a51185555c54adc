"""What an inline code does to the words on its two sides: a line break divides them, and bold type does not."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache

# Formatting; something unknown, such as a number or an image; or white space.
JOIN, PLACEHOLDER, BREAK = range(3)

# Elements of HTML, OOXML, ODF and DITA, and the types of code that TMX and XLIFF define.
_BREAKS = {
    *("br", "hr", "p", "div", "li", "ul", "ol", "dl", "dd", "dt", "table", "tr", "td", "th", "caption", "option"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "section", "article", "header", "footer", "figcaption"),
    *("tab", "cr", "tc", "line-break", "linebreak", "newline", "para", "entry", "lb", "pb", "cb", "nbsp"),
}
_FORMATTING = {
    *("b", "i", "u", "s", "a", "em", "strong", "span", "font", "sub", "sup", "small", "big", "mark", "tt", "cf"),
    *("strike", "ins", "del", "bold", "italic", "underlined", "ulined", "dulined", "scap", "color"),
    *("wbr", "shy", "softhyphen", "bookmarkstart", "bookmarkend", "bookmark", "prooferr"),
}
_WITHOUT_CONTENT = {"img", "input"}
_TYPES = ("ctype", "type", "subType")
_TYPE_PREFIX = re.compile(r"(?:\w+:)?(?:x-)?(?:html[-_])?")
_DESCRIBING = ("disp", *_TYPES, "equiv-text", "equiv", "equivStart")
_TAG = re.compile(r"</?(?:[\w-]++:)?([\w-]++)[^<>]*+>")
# RTF's control words, and the escapes of programming languages.
_BREAKING_CONTROL = re.compile(
    r"\\(?:~|(?:[ntr]|par|line|tab|cell|row|page|sect|column|e[mn](?:space|dash)|bullet)(?![a-z]))"
)
# RTF's formatting and optional hyphen, characters of no width, and the mark of a menu's access key.
_INVISIBLE = re.compile(r"(?:[{}&\xad\u200c-\u200f\u2060]|\\-|\\(?!pict|chftn)[a-z]++-?\d*+ ?)++")


def gap_of(element: str, attributes: Mapping[str, str], code: str) -> int:
    """By the element's name, what it says of itself, and the original document's code that it stands for."""
    return _gap(element, code, *map(attributes.get, _DESCRIBING))


@lru_cache(1 << 10)
def _gap(element: str, code: str, shown: str | None, *described: str | None) -> int:
    types = {_TYPE_PREFIX.sub("", name.lower(), count=1) for name in described[: len(_TYPES)] if name}
    equivalent = next((text for text in described[len(_TYPES) :] if text is not None), None)
    texts = [text for text in (code, equivalent, shown) if text]
    if element in _BREAKS or types & _BREAKS or any(map(_is_break, texts)):
        return BREAK
    if element not in ("ph", "x", "ut") or equivalent == "" or types & _FORMATTING:
        return JOIN
    return JOIN if any(_is_formatting(text, may_be_half=element == "ut") for text in texts) else PLACEHOLDER


def _is_break(code: str) -> bool:
    names = {name.lower() for name in _TAG.findall(code)}
    rest = html.unescape(_TAG.sub("", code))
    return bool(names & _BREAKS or rest.isspace() or rest == "\u200b" or _BREAKING_CONTROL.search(rest))


def _is_formatting(code: str, *, may_be_half: bool) -> bool:
    """Where a code may be half of a pair, any tag that has content counts."""
    for tag in _TAG.finditer(code):
        name = tag[1].lower()
        if name not in _FORMATTING and (not may_be_half or tag[0].endswith("/>") or name in _WITHOUT_CONTENT):
            return False
    rest = _TAG.sub("", code)
    return not rest or (rest != "&amp;" and bool(_INVISIBLE.fullmatch(html.unescape(rest))))
