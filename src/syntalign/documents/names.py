"""The language marks in file names, and which files of two folders are one document in two languages."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from syntalign.documents.reading import SUFFIXES, is_document, suffix_of
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import COMPRESSED, PathName
from syntalign.text.languages import LanguagePair, language_code, pick_pair

SOURCE, TARGET = "source", "target"

_ROLES = dict.fromkeys(("src", "source", "orig", "original"), SOURCE)
_ROLES |= dict.fromkeys(("tgt", "trg", "target", "translated", "translation"), TARGET)
# People often write the country for the language.
_COUNTRIES = {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "chs": "zh", "cht": "zh-Hant"}
_UNREAD_SUFFIXES = {".pptx", ".ppt", ".odp", ".xlsx", ".xls", ".ods", ".pages", ".idml", ".ass", ".ssa", ".rst", ".tex"}
_MONTHS = ("mar", "may")  # Also Marathi and Malay.
_WORD = re.compile(r"\d+|[^\W\d_]+?(?:(?<=[a-z])(?=[A-Z])|(?![^\W\d_]))")


class FilePair(NamedTuple):
    name: str  # What the two names share, with any subfolders.
    source: PathName
    target: PathName


class _Mark(NamedTuple):
    start: int
    end: int
    meaning: str  # A language's code, SOURCE or TARGET.


def named_languages(source: PathName, target: PathName) -> list[str | None]:
    """The language that each path names, of the marks that the other lacks. The one nearest its end counts."""
    names = ["/".join(Path(_stem(path, keep_marks=True)).parts[-4:]) for path in (source, target)]
    marks = [[mark.meaning for mark in _marks(name) if mark.meaning not in (SOURCE, TARGET)] for name in names]
    for meaning in list(marks[0]):
        if meaning in marks[1]:
            for own in marks:
                own.remove(meaning)
    return [own[-1] if own else None for own in marks]


def are_documents(source: object, target: object, encoding: str = "utf-8") -> bool:
    """Whether a corpus is two documents, or two folders with some. Plain text is one only beside another kind."""
    if not (isinstance(source, str | os.PathLike) and isinstance(target, str | os.PathLike)):
        return False
    if not all(map(os.path.isdir, (source, target))):
        return is_document(source, encoding) or is_document(target, encoding)
    # A README may lie among files of lines.
    files = [file for folder in (source, target) for file in files_in(folder)]
    return 2 * sum(suffix_of(file) in SUFFIXES for file in files if file.stem.lower() != "readme") >= max(len(files), 1)


def files_in(folder: PathName, *, but: PathName | None = None) -> list[Path]:
    """The files that may be documents or text, by their names."""
    return [file for file in _visible_files(folder, but) if _may_be_text(file.name)]


def unread_files(folders: Sequence[PathName]) -> list[Path]:
    """Those that may well have been translated too, in a format that is not read."""
    files = {file for folder in folders for file in _visible_files(folder, None)}
    return sorted(file for file in files if suffix_of(file) in _UNREAD_SUFFIXES and not _may_be_text(file.name))


def _visible_files(folder: PathName, but: PathName | None) -> list[Path]:
    """Without hidden files and Word's lock files."""
    files, skipped = [], but and os.path.realpath(but)
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and os.path.realpath(Path(parent, name)) != skipped]
        files += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(filter(Path.is_file, files))


def pair_folders(
    source: PathName, target: PathName, languages: LanguagePair | None
) -> tuple[list[FilePair], list[Path]]:
    """The pairs, and the files without a partner. The two folders may be one, if its names tell the sides apart."""
    if is_one := Path(source).samefile(target):
        left = _divided(Path(source), languages)
        target = source
    else:
        left = [files_in(source, but=target), files_in(target, but=source)]
    pairs: list[FilePair] = []
    # Names that agree more closely go first. A file with two equally good partners gets none.
    for removed, same_format in ((count, same) for count in (0, 1, None) for same in (True, False)):
        found: list[defaultdict[tuple[str, ...], dict[Path, str]]] = [defaultdict(dict), defaultdict(dict)]
        for side, folder in enumerate((source, target)):
            for file in left[side]:
                stem = _stem(file.relative_to(folder).as_posix())
                for name in _without_marks(stem, removed, languages and languages[side]):
                    words = _WORD.findall(name.casefold()) if removed != 0 else [name]
                    found[side][suffix_of(file) * same_format, *words][file] = name
        matches = {
            (one, other): name
            for key, files in found[0].items()
            for one, name in files.items()
            for other in found[1].get(key, ())
        }
        counts = Counter(file for match in matches for file in match)
        sure = [FilePair(name, *match) for match, name in matches.items() if counts[match[0]] == counts[match[1]] == 1]
        pairs += sure
        taken = {file for pair in sure for file in pair[1:]}
        left = [[file for file in files if file not in taken] for files in left]
    if not pairs:
        remedy = "name each pair alike, as report.en.docx and report.de.docx; --languages picks two of several"
        raise InputError(f"no file of {source} has one partner in {target}; {remedy}")
    if is_one:  # A paired document's translation into a third language lacks nothing.
        names = {pair.name for pair in pairs}
        left[0] = [file for file in left[0] if not _is_further_language(file.relative_to(source), names, languages)]
    return _named_apart(sorted(pairs, key=lambda pair: Path(pair.source)), source), [*left[0], *left[1]]


def shared_name(source: PathName, target: PathName) -> str:
    one, other = (_stem(Path(path).name) for path in (source, target))
    if one == other:
        return one
    others = set(_without_marks(other, 1, None))
    return next((name for name in _without_marks(one, 1, None) if name and name in others), one)


def _is_further_language(file: Path, names: set[str], languages: LanguagePair | None) -> bool:
    stem = _stem(file.as_posix(), keep_marks=True)
    return any(
        _cut(stem, [mark]) in names and not any(_fits(mark.meaning, language) for language in languages or [None])
        for mark in _marks(stem)
    )


def _named_apart(pairs: list[FilePair], folder: PathName) -> list[FilePair]:
    counts = Counter(pair.name.casefold() for pair in pairs)
    return [
        pair
        if counts[pair.name.casefold()] == 1 and pair.name
        else pair._replace(name=Path(pair.source).relative_to(folder).as_posix())
        for pair in pairs
    ]


def _divided(folder: Path, languages: LanguagePair | None) -> list[list[Path]]:
    """The source and the target files of one folder. An original often has no mark, or a word like one: "fix-it"."""
    marks = {
        file: [mark.meaning for mark in _marks(_stem(file.relative_to(folder).as_posix(), keep_marks=True))]
        for file in files_in(folder)
    }
    has_roles = {SOURCE, TARGET} <= {own[-1] for own in marks.values() if own}
    if languages is None and not has_roles:
        raise UsageError(f"to pair the files within {folder}, name the two languages, as in --languages en,de")
    sides: list[list[Path]] = [[], []]
    for file, own in marks.items():
        fitting = [side for meaning in own for side in (0, 1) if languages and _fits(meaning, languages[side])]
        if own[-1:] in ([SOURCE], [TARGET]) and (has_roles or not fitting):
            fitting = [int(own[-1] == TARGET)]
        sides[fitting[-1] if fitting else 0].append(file)
    return sides


def _may_be_text(name: str) -> bool:
    suffix = suffix_of(name)
    return suffix in SUFFIXES or suffix in ("", ".txt", ".text", ".tok") or _meaning(suffix[1:]) is not None


def _stem(path: PathName, *, keep_marks: bool = False) -> str:
    """Without the suffixes of compression and format. A last suffix such as .en may be kept."""
    name = unicodedata.normalize("NFC", os.fspath(path))
    name = name.rpartition(".")[0] if name.endswith(COMPRESSED) else name
    suffix = suffix_of(name)
    is_kept = keep_marks and suffix not in SUFFIXES and _meaning(suffix[1:])
    return name if is_kept else name[: len(name) - len(suffix)]


def _without_marks(name: str, count: int | None, language: str | None) -> Iterator[str]:
    """The name, and the name without each of its marks, or without all for a count of None."""
    if count is not None:
        yield name
    if count != 0:
        marks = [mark for mark in _marks(name) if mark.meaning in (SOURCE, TARGET) or _fits(mark.meaning, language)]
        for chosen in [marks] if count is None else [[mark] for mark in marks]:
            yield _cut(name, chosen)


def _cut(name: str, marks: Sequence[_Mark]) -> str:
    for start, end, _ in reversed(marks):
        before, after = name[:start].rstrip(" ._-(["), name[end:].lstrip(")]")
        name = before + (after.lstrip(" ._-/") if before[-1:] in ("", "/") else after)
    return name.strip("/")


def _fits(meaning: str, language: str | None) -> bool:
    return language is None or pick_pair((language, "und"), [meaning, None]) == (0, 1)


def _marks(name: str) -> list[_Mark]:
    """A mark has up to three words, as in zh-Hant-TW or "Brazilian Portuguese"."""
    words, marks, k = list(_WORD.finditer(name)), [], 0
    while k < len(words):
        for last in reversed(words[k : k + 3]):
            text = name[words[k].start() : last.end()]
            if "/" not in text and (meaning := _meaning(text + ")" * ("(" in text))):
                marks.append(_Mark(words[k].start(), last.end(), meaning))
                k = words.index(last)
                break
        k += 1
    return marks


@lru_cache(1 << 12)
def _meaning(text: str) -> str | None:
    folded = text.casefold()
    if not text or folded in _MONTHS:
        return None
    if known := _ROLES.get(folded) or _COUNTRIES.get(folded):
        return known
    code = language_code(text)
    # In "en-001" and "de-part", only a real region or script belongs to the mark.
    return code if code and all(map(_is_subtag, code.split("-")[1:])) else None


def _is_subtag(tag: str) -> bool:
    from babel import Locale

    english = Locale("en")
    return tag in ("UK", "419") or tag in english.scripts or (tag.isalpha() and tag in english.territories)
