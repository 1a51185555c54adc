"""What an inline code does to the text: a line break divides words, bold type does not, and `&eacute;` is a letter."""

import html
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from html.entities import html5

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

_NAMED_CHARACTERS = {
    **{"\\lquote": "‘", "\\rquote": "’", "\\ldblquote": "“", "\\rdblquote": "”", "\\bullet": "•"},
    **{"\\endash": "–", "\\emdash": "—", "\\_": "‑", "<w:noBreakHyphen/>": "‑"},
}
_CHARACTER = re.compile(
    rf"""(?P<entity> &\#[0-9]{{1,7}}; | &\#[xX][0-9A-Fa-f]{{1,6}}; | &\w{{1,32}}; )
      | (?P<bytes> (?:\\'[0-9A-Fa-f]{{2}})++ )
      # RTF's number is told from Java's by the fallback that follows it, or by being that of punctuation.
      | \\u (?P<decimal> -?[1-9][0-9]{{2,4}} ) (?: [ ]?(?:\?|\\'[0-9A-Fa-f]{{2}}) | [ ] | (?<=u8[0-4]..) )
      | \\u (?P<hexadecimal> [0-9A-Fa-f]{{4}} )
      | \\ (?P<quoted> ['"\\{{}}] )
      | (?P<named> {"|".join(map(re.escape, _NAMED_CHARACTERS))} ) [ ]?""",
    re.VERBOSE,
)
_IN_A_FONT = re.compile(r"\{(?:\\(?:a?f|fs|lang|uc|[lh][oi]ch)\d*+ ?)*+(.+)\}")
# Tools repeat a code as its equivalent, and these are Markdown's and RTF's.
_SYNTAX = frozenset("*_`~{}")
# RTF's bytes are in Windows's code page for the language, which only the lost document stated.
_CODE_PAGES = {
    language: f"cp{page}"
    for page, languages in {
        **{874: "th", 932: "ja", 936: "zh", 949: "ko", 950: "zh-tw zh-hk zh-hant", 1253: "el", 1254: "az tr"},
        **{1250: "bs cs hr hu pl ro sk sl sq sr-latn", 1251: "be bg kk mk ru sr uk", 1255: "he", 1256: "ar fa ur"},
        **{1257: "et lt lv", 1258: "vi"},
    }.items()
    for language in languages.split()
}


def characters_of(element: str, attributes: Mapping[str, str], code: str, language: str = "") -> str:
    """The visible characters that a code stands for, if that is all it does."""
    if element not in ("ph", "x", "ut"):
        return ""
    equivalent = attributes.get("equiv-text", attributes.get("equiv"))
    if equivalent == "":
        return ""
    if equivalent and len(equivalent) == 1 and equivalent not in _SYNTAX and _is_visible(equivalent):
        return equivalent
    return _unescaped(equivalent or "", language) or _unescaped(code, language)


@lru_cache(1 << 10)
def _unescaped(code: str, language: str) -> str:
    code = inner[1] if (inner := _IN_A_FONT.fullmatch(code)) else code
    if _CHARACTER.sub("", code):
        return ""
    subtags = re.split("[-_]", language.lower())
    page = _CODE_PAGES.get("-".join(subtags[:2])) or _CODE_PAGES.get(subtags[0], "cp1252")
    try:
        text = "".join(_character(found, page) for found in _CHARACTER.finditer(code))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")  # Escapes give an emoji in two halves.
    except (UnicodeError, KeyError):
        return ""
    return text if _is_visible(text) else ""


def _character(found: re.Match[str], code_page: str) -> str:
    text = found[found.lastgroup or 0]
    match found.lastgroup:
        case "entity":
            return html.unescape(text) if text[1] == "#" else html5[text[1:]]
        case "bytes":
            return bytes.fromhex(text.replace("\\'", "")).decode(code_page)
        case "decimal":
            return chr(int(text) & 0xFFFF)
        case "hexadecimal":
            return chr(int(text, 16))
    return _NAMED_CHARACTERS.get(text, text)


def _is_visible(text: str) -> bool:
    return all(unicodedata.category(character)[0] not in "CZ" and character not in "\ufffc\ufffd" for character in text)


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
