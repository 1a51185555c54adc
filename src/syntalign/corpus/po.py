"""gettext's PO catalogues, an entry at a time, read as msgfmt reads them."""

import codecs
import gettext
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO, NamedTuple

from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.units import FUZZY, NOTE_START, KeepFlags, PluralForm, Unit, UnitNote, read_units
from syntalign.errors import InputError, UsageError
from syntalign.text.languages import as_code, base_of, pick_pair
from syntalign.text.lines import MAX_LINE_BYTES, check_encoding, lines_as_written, lines_in, open_input
from syntalign.text.placeholders import PLACEHOLDER

_START = re.compile(
    r'(?:#[^\r\n]*+|\s++|domain\s*+"[^"]*+")*+msg(?:id|ctxt)\s*+(?:"(?:[^"\\\r\n]|\\.)*+"\s*+)++msg', re.S
)
_TOKEN = re.compile(
    r'\s*+(?:"(?P<string>(?:[^"\\\n]++|\\\r*+.)*+)"|(?P<comment>#.*)'
    r"|(?P<keyword>msgctxt|msgid_plural|msgid|domain|msgstr(?:\s*+\[\s*+(?P<form>[0-9]{1,3})\s*+\])?)|(?P<other>\S))",
    re.DOTALL,
)
# The keywords that may follow each keyword within an entry.
_FOLLOWING = {
    "": ("msgctxt", "msgid", "domain"),
    "domain": (),
    "msgctxt": ("msgid",),
    "msgid": ("msgstr", "msgid_plural"),
    "msgid_plural": ("msgstr[]",),
    "msgstr[]": ("msgstr[]",),
    "msgstr": (),
}
_LAST = ("msgstr", "msgstr[]", "domain")
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]+)|(\r*\n|.))")
_ESCAPED = dict(zip('ntbrfva\\"', '\n\t\b\r\f\v\a\\"', strict=True))
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_CHARSET = re.compile(r"(?<=charset=)[\w.:-]+", re.IGNORECASE | re.ASCII)
_PLURAL_RULE = re.compile(r"\bplural\s*=([^;]*)")
# Most languages that have several plurals use their general one for five. Two is often a dual.
_MANY = (5, 6, 11, 100, 2)
# As for msgfmt, a form that fewer than five of the numbers up to 1,000 have needs no placeholder for the number.
_FEW, _NUMBERS = 5, range(1001)
_NOTE = re.compile(rf"^# {NOTE_START}.*\n", re.MULTILINE)
_FLAGS, _PREVIOUS = re.compile(r"^[ \t]*#,", re.MULTILINE), re.compile(r"^[ \t]*#\|", re.MULTILINE)
_MARKS = {"\ufeff".encode(name): name for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
_ORDER = "a PO entry is msgctxt (if any), msgid and msgstr, in that order, each with its quoted text"


class Entry(NamedTuple):
    """A message; or, with no fields, obsolete entries or comments that stand alone."""

    text: str  # As written, with the comments and blank lines above it.
    line: int
    fields: dict[str, str]  # By keyword. Bytes above 127 that were written as escapes are still lone surrogates.
    is_fuzzy: bool

    @property
    def is_header(self) -> bool:
        return self.fields.get("msgid") == "" and "msgctxt" not in self.fields and "msgstr" in self.fields


class _Header:
    def __init__(self, text: str, language: str | None = None) -> None:
        fields = {key.strip().lower(): value.strip() for key, value in re.findall("(?m)^([^:\n]*):(.*)", text)}
        self.languages = fields.get("x-source-language") or None, fields.get("language") or language
        found = _CHARSET.search(fields.get("content-type", text))
        self.charset = found[0] if found and found[0] != "CHARSET" else "utf-8"  # A template says CHARSET.
        rule = _PLURAL_RULE.search(fields.get("plural-forms", ""))
        self._rule = rule[1] if rule and _forms_by(rule[1]) else _usual_rule(self.languages[1])
        self.forms = _forms_by(self._rule) or (0, 1)

    @cached_property
    def uses(self) -> Counter[int]:
        """How many numbers have each form."""
        try:
            return Counter(map(gettext.c2py(self._rule.strip()), _NUMBERS))
        except (ValueError, SyntaxError, ZeroDivisionError):
            return Counter()


def matches(file: CorpusFile) -> bool:
    """`pt.po` may well be Portuguese or Polish text, so a name is not enough."""
    return bool(_START.match(file.head)) or (file.suffix in (".po", ".pot") and "msgid" in file.head)


def read(file: CorpusFile) -> Iterator[Batch]:
    file.encoding = file_encoding(file.start, file.encoding, file.name)
    lines = (f"{line}\n" for line in lines_in(file.blocks()))
    entries = read_entries(lines, file.name, file.language, all_forms=file.request.drafts)
    units = (unit for _, own in entries for unit in own)
    first, wanted = list(islice(units, 1)), file.request.languages
    # Most catalogues of a locale tree are in other languages, as their first entry shows.
    is_foreign = file.language and first and wanted and not pick_pair(wanted, first[0].languages)
    return read_units(first if is_foreign else chain(first, units), file)


def units_in_context(file: CorpusFile) -> Iterator[Unit]:
    """A plural's units have its fields for their context, and the last has the forms that no unit has."""
    lines, header = lines_as_written(file.path, file_encoding(file.start, file.encoding, file.name)), _Header("")
    for entry, own in read_entries(lines, file.name, file.language):
        if entry.is_header:
            header = _Header(entry.fields["msgstr"], file.language)
        for unit in own:
            forms = [
                PluralForm(key, _decoded(text, header.charset), header.uses[int(key[7:-1])] < _FEW)
                for key, text in entry.fields.items()
                if key.startswith("msgstr[") and unit is own[-1] and all(key != each.key for each in own)
            ]
            context = unit.id[0], entry.fields["msgid"], entry.fields.get("msgid_plural", ""), unit.key
            texts = tuple(text for key, text in entry.fields.items() if key.startswith("msgstr["))
            yield unit._replace(context="\x04".join(context), all_forms=texts, other_forms=tuple(forms))


def file_encoding(start: bytes, encoding: str, name: str) -> str:
    """The header's charset, unless the user or a byte order mark says otherwise."""
    if codecs.lookup(encoding).name != "utf-8" or start.startswith(codecs.BOM_UTF8):
        return encoding
    declared = encoding
    with suppress(InputError):  # Reading will say what is wrong, and `start` may end anywhere.
        entries = _entries((line.decode("latin-1") for line in start.splitlines(keepends=True)), name)
        declared = next((_Header(entry.fields["msgstr"]).charset for entry in entries if entry.is_header), encoding)
    try:
        check_encoding(declared)
    except UsageError:
        raise InputError(f"the header names the unknown charset {declared}; give --encoding", name) from None
    return declared


def read_entries(
    lines: Iterable[str], name: str, language: str | None = None, *, all_forms: bool = False
) -> Iterator[tuple[Entry, list[Unit]]]:
    """Each entry with its units, of which a plural has two or `all_forms`. The lines come with their ends."""
    header = _Header("", language)
    for entry in _entries(lines, name):
        if entry.is_header:
            header = _Header(entry.fields["msgstr"], language)
        try:
            units = [] if entry.is_header or "msgid" not in entry.fields else _units(entry, header, all_forms)
        except (UnicodeError, LookupError):
            raise InputError(f"the escaped bytes are not {header.charset}; mend them", name, entry.line) from None
        yield entry, units


def write_back(file: CorpusFile, verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    """An entry needs all its plural forms, so one bad form rejects it. A note is a translator's comment."""

    def judged(entry: Entry, own: list[Unit]) -> tuple[str, bool]:
        is_kept = all([verdict for unit in own for verdict in verdicts.of(unit).values()])  # noqa: C419
        notes = verdicts.take_notes()
        return _with_notes(entry.text, notes, verdicts.is_marking) if notes else entry.text, is_kept

    # A note may quote a glossary's term, which the charset may lack.
    if verdicts.is_marking:
        edit_po(file, lambda entry, own: judged(entry, own)[0], kept, errors="replace")
        return
    for entry, own, encoding in _entries_to_copy(file):
        text, is_kept = judged(entry, own)
        (kept if is_kept else rejected).write(data := text.encode(encoding, "replace"))
        if entry.is_header or "domain" in entry.fields:
            rejected.write(data)


def edit_po(
    file: CorpusFile, edit: Callable[[Entry, list[Unit]], str], output: IO[bytes], errors: str = "strict"
) -> None:
    """Copy a catalogue byte for byte, but that `edit` gives each entry's text."""
    marked = next((name for mark, name in _MARKS.items() if file.start.startswith(mark)), None)
    encoding = marked or file_encoding(file.start, file.encoding, file.name)
    line_end = "\r" if b"\r" in file.start and b"\n" not in file.start else "\n"
    output.write("\ufeff".encode(marked) if marked else b"")
    with open_input(file.path) as stream, TextIOWrapper(stream, encoding, newline=line_end) as text:
        lines = (line.removeprefix("\ufeff") for line in text)
        for entry, own in read_entries(lines, file.name, file.language, all_forms=file.request.drafts):
            output.write(edit(entry, own).encode(encoding, errors))


def string_places(entry: Entry) -> dict[str, tuple[int, int]]:
    """Where each keyword's strings lie in the entry's text, from the first quote to just after the last."""
    places: dict[str, tuple[int, int]] = {}
    key = ""
    for start, token in _tokens(entry.text):
        if token["keyword"]:
            key = f"msgstr[{int(token['form'])}]" if token["form"] else token["keyword"]
        elif token["string"] is not None:
            places[key] = places[key][0] if key in places else start + token.start("string") - 1, start + token.end()
    return places


def _tokens(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with the start of its line."""
    start = 0
    for _, line in _continued(re.findall(r".*\n|.+" if "\n" in text else r"[^\r]*\r|.+", text), ""):
        yield from ((start, token) for token in _TOKEN.finditer(line.rstrip()))
        start += len(line)


def _with_notes(text: str, notes: list[UnitNote], is_fuzzy: bool) -> str:
    """In the place of earlier ones, and in gettext's order: comments first, and flags before the previous source."""
    if "\r" in text and "\n" not in text:
        return _with_notes(text.replace("\r", "\n"), notes, is_fuzzy).replace("\n", "\r")
    at = next(start + token.start("keyword") for start, token in _tokens(text) if token["keyword"])
    head, end = _NOTE.sub("", text[:at]), "\r\n" if "\r\n" in text else "\n"
    texts = dict.fromkeys(note.text for note in notes if note.text)
    if texts and is_fuzzy:
        if flags := _FLAGS.search(head):
            head = f"{head[: flags.end()]} fuzzy,{head[flags.end() :]}"
        else:
            place = found.start() if (found := _PREVIOUS.search(head)) else head.rfind("\n") + 1
            head = f"{head[:place]}#, fuzzy{end}{head[place:]}"
    top = head.rfind("\n", 0, len(head) - len(head.lstrip())) + 1
    return "".join([head[:top], *(f"# {NOTE_START}{note}{end}" for note in texts), head[top:], text[at:]])


def _entries_to_copy(file: CorpusFile) -> Iterator[tuple[Entry, list[Unit], str]]:
    """Each with its units, and the encoding of the copy.

    Escapes are bytes of the header's charset, so the copy stays in it. If the file was not in it, the copy is in UTF-8.
    """
    encoding = file_encoding(file.start, file.encoding, file.name)
    copied = "utf-8" if codecs.lookup(encoding).name.startswith(("utf-8", "utf-16", "utf-32")) else encoding
    for entry, own in read_entries(lines_as_written(file.path, encoding), file.name, file.language):
        if entry.is_header and not _same_encoding(_Header(entry.fields["msgstr"]).charset, copied):
            entry, copied = entry._replace(text=_CHARSET.sub("UTF-8", entry.text)), "utf-8"
        yield entry, own, copied


def _same_encoding(first: str, second: str) -> bool:
    try:
        return codecs.lookup(first).name == codecs.lookup(second).name
    except LookupError:
        return False


def _units(entry: Entry, header: _Header, all_forms: bool) -> list[Unit]:
    fields = {key: _decoded(text, header.charset) for key, text in entry.fields.items()}
    keys = [("msgid", "msgstr")]
    if "msgid_plural" in fields:
        one, many = (f"msgstr[{form}]" for form in header.forms)
        keys = [("msgid", one), *([("msgid_plural", many)] if many != one and many in fields else [])]
        if many == one:  # The one translation goes with the form that has its placeholders: "%d files", not "a file".
            own = _placeholders(fields.get(one, ""))
            keys = [(min("msgid", "msgid_plural", key=lambda key: len(_placeholders(fields[key]) ^ own)), one)]
        if all_forms:
            keys += [("msgid_plural", key) for key in fields if key.startswith("msgstr[") and key not in (one, many)]
    skip, context = FUZZY if entry.is_fuzzy else None, fields.get("msgctxt", "")
    return [
        Unit((fields[source], fields.get(key, "")), header.languages, entry.line, skip, (context, fields[source]), key)
        for source, key in keys
    ]


def _placeholders(text: str) -> set[str]:
    return {re.sub(r"\d+\$", "", found[0]) for found in re.finditer(PLACEHOLDER, text, re.VERBOSE)}


def _decoded(text: str, charset: str) -> str:
    return text.encode(charset, "surrogateescape").decode(charset) if _ESCAPED_BYTE.search(text) else text


def _forms_by(rule: str) -> tuple[int, int] | None:
    """The numbers of the singular and of a general plural, if the rule is one."""
    try:
        form_for = gettext.c2py(rule.strip())  # Parses the C expression, and allows nothing but arithmetic on n.
        one = form_for(1)
        return one, next((form for form in map(form_for, _MANY) if form != one), one)
    except (ValueError, SyntaxError, ZeroDivisionError):
        return None


def _usual_rule(language: str | None) -> str:
    if not (code := as_code(language)):
        return ""
    from babel.messages.plurals import PLURALS

    return PLURALS.get(base_of(code), (0, ""))[1]


class _Draft:
    """The entry that is being read."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.strings: dict[str, list[str]] = {}
        self.last: list[str] | None = None  # The strings of the last keyword.
        self.keyword = ""
        self.marks: set[str] = set()  # What follows the # of each of its comments.
        self.line = self.size = 0
        self.is_fuzzy = False

    @property
    def is_whole(self) -> bool:
        return self.keyword in _LAST and bool(self.last)

    def entry(self, rest: str = "") -> Entry:
        fields = {key: "".join(strings) for key, strings in self.strings.items()}
        return Entry("".join(self.text) + rest, self.line, fields, self.is_fuzzy)


def _entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """Their texts together are the file. As in C, line ends mean no more than spaces, except that they end comments."""
    draft, blank = _Draft(), list[str]()
    for number, line in _continued(lines, name):
        if not line.strip():
            blank.append(line)
            if draft.size + len(blank) > MAX_LINE_BYTES:
                raise _too_long(name, number)
            continue
        # Obsolete entries, and remarks with a blank line below them, do not belong to the next message.
        is_remark = blank and draft.marks == {""}
        if not draft.keyword and (is_remark or ("~" in draft.marks and not line.lstrip().startswith("#~"))):
            yield draft.entry()
            draft = _Draft()
        taken = 0
        for token in _TOKEN.finditer(line.rstrip()):
            kind = token.lastgroup
            keyword = "msgstr[]" if token["form"] else token["keyword"]
            if kind != "string" and draft.is_whole and keyword not in _FOLLOWING[draft.keyword] and kind != "other":
                cut = token.start()
                yield draft.entry("".join([*blank, line[taken:cut]]) if cut else "")
                draft, blank, taken = _Draft(), [] if cut else blank, cut
            if kind == "string" and draft.last is not None:
                draft.last.append(_ESCAPE.sub(_unescaped, token[kind]) if "\\" in token[kind] else token[kind])
            elif kind == "comment":
                mark = token[kind][1:2]
                draft.marks.add(mark if mark in ",!:.|~" else "")
                draft.is_fuzzy |= mark in (",", "!") and "fuzzy" in re.split(r"[\s,]", token[kind][2:])
            elif kind == "keyword":
                if keyword not in _FOLLOWING[draft.keyword] or draft.last == []:
                    raise InputError(_ORDER, name, draft.line or number)
                draft.keyword, draft.line, draft.last = keyword, draft.line or number, []
                draft.strings[f"msgstr[{int(token['form'])}]" if token["form"] else keyword] = draft.last
            else:
                raise InputError('a PO line is a comment, or msgid or msgstr and a "quoted text"', name, number)
        draft.text += (*blank, line[taken:])
        draft.size += len(blank) + len(line) - taken
        blank = []
        if draft.size > MAX_LINE_BYTES:
            raise _too_long(name, draft.line or number)
    if draft.keyword and not draft.is_whole:
        raise InputError(_ORDER, name, draft.line)
    yield draft.entry()
    yield _Draft().entry("".join(blank))


def _continued(lines: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
    """The lines with their numbers. A backslash at the end of a line continues its string in the next."""
    held, size = list[str](), 0
    for number, line in enumerate(lines, 1):
        if line.endswith(("\\\n", "\\\r\n")) and (held or "#" not in line.partition('"')[0]):
            held.append(line)
            if (size := size + len(line)) > MAX_LINE_BYTES:
                raise _too_long(name, number)
        elif held:
            yield number - len(held), "".join([*held, line])
            held, size = [], 0
        else:
            yield number, line
    if held:
        yield number - len(held) + 1, "".join(held)


def _too_long(name: str, line: int) -> InputError:
    return InputError(f"the entry is longer than {MAX_LINE_BYTES >> 20} MiB", name, line)


def _unescaped(escape: re.Match[str]) -> str:
    """msgfmt refuses an unknown escape. Catalogues that never pass through it have them, and they stay as written."""
    octal, hexadecimal, other = escape.groups()
    if other:
        return "" if other.endswith("\n") else _ESCAPED.get(other, escape[0])
    byte = int(octal, 8) & 0xFF if octal else int(hexadecimal[-2:], 16)
    return chr(byte if byte < 0x80 else 0xDC00 + byte)
