"""The files that a corpus is in: one, several, a folder or a zip."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from syntalign.corpus import json_array
from syntalign.corpus.archives import zipped_files
from syntalign.corpus.bilingual import ROOT
from syntalign.corpus.files import Batch, CorpusFile, Request, is_path, is_pipe
from syntalign.corpus.registry import FORMATS, distinct_format, format_of
from syntalign.corpus.sides import read_sides
from syntalign.errors import InputError
from syntalign.runtime.manifest import MANIFEST
from syntalign.runtime.output import COMPRESSED, PathName
from syntalign.runtime.output_guard import format_suffix
from syntalign.runtime.progress import log
from syntalign.text.languages import (
    LanguagePair,
    NoPairsError,
    as_code,
    base_of,
    language_code,
    pick_pair,
    pick_variants,
    same_language,
)
from syntalign.text.lines import display_name

_LITTER = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_NOTES = re.compile(r"(?:read.?me|licen[cs]e|copying|notice|_about|citation|dataset_(?:info|dict))s?(?:[._-]|$)", re.I)
# OPUS names the sides of a pair as in Books.de-en.de.
_OPUS_NAME = re.compile(r".*\.(\w+)-(\w+)\.(\1|\2)")
_ROLES = dict.fromkeys(["src", "source"], "source") | dict.fromkeys(["tgt", "trg", "target"], "target")
_MOST_NOTICES = 10


class Part(NamedTuple):
    """A file with both sides, or one for each side. The keys are their paths within the folder or zip."""

    files: dict[str, PathName]
    languages: tuple[str | None, str | None] = (None, None)  # What their paths say.


class Contents(NamedTuple):
    parts: list[Part]
    notes: dict[str, PathName]  # Such as README and LICENSE.
    others: list[str]
    is_collection: bool  # As against one file, or one for each side.


def are_files(source: object, target: object) -> bool:
    """Two files count if each holds both sides. Otherwise they are a source and a target."""
    if isinstance(source, list | tuple) and target is None:
        return all(map(is_path, source)) and any(map(_names_a_file, source[:2]))
    if is_path(source) and is_path(target):
        return os.fspath(source) != os.fspath(target) and _holds_both_sides(source) and _holds_both_sides(target)
    return is_path(source) and target is None


def contents_of(source: Any, target: Any, languages: LanguagePair | None) -> Contents:
    if not are_files(source, target):
        return Contents([Part({"source": source, "target": target})], {}, [], False)
    given = [source, *filter(None, [target])] if is_path(source) else list(source)
    places = [Path(os.path.abspath(path)) for path in given]  # noqa: PTH100 - Links keep their names.
    if len(set(places)) < len(places):
        raise InputError("the file is given twice", display_name(max(places, key=places.count)))
    top, found = Path(os.path.commonpath(places)), Contents([], {}, [], len(given) > 1)
    for path, place in zip(given, places, strict=True):
        if (files := _files_in(path)) is None:
            name = place.name if place == top else place.relative_to(top).as_posix()
            found.parts.append(Part({name: path}, (None, _language_in(name) if found.is_collection else None)))
            continue
        within = place.relative_to(top)
        files = {(within / name).as_posix(): file for name, file in sorted(files.items()) if not _LITTER.search(name)}
        notes = {name: file for name, file in files.items() if _is_note(name)}
        parts = _parts({name: file for name, file in files.items() if name not in notes}, languages, display_name(path))
        others = sorted(files.keys() - notes.keys() - {name for part in parts for name in part.files})
        found = Contents(found.parts + parts, found.notes | notes, found.others + others, True)
    return found


def read_files(source: Any, target: Any, request: Request) -> Iterator[Batch]:
    parts, _, others, _ = contents_of(source, target, request.languages)
    if others:
        log.info(f"Not reading {_listed(others)}.")
    if len(parts) == 1:
        return _in_one_direction(read_part(parts[0], request), request.languages)
    if request.size == 1:
        raise InputError("--flush reads one file, or one for each side")
    batches: list[Batch] = []
    lacking: list[NoPairsError] = []
    with _fewer_notices():
        for part in parts:
            try:
                batches += _in_one_direction(read_part(part, replace(request, size=None)), request.languages)
            except NoPairsError as error:
                lacking.append(error)
    if lacking and not batches:
        raise lacking[0]
    chosen = _best_catalogues(batches, request.languages) if request.languages else batches
    unread = [str(error.file) for error in lacking] + [_name(batch) for batch in batches if batch not in chosen]
    chosen = list(_in_one_direction(chosen, request.languages))
    if unread:
        log.warning(f"Not reading what is untranslated or in other languages: {_listed(unread)}.")
    log.info(f"Read {sum(len(batch.source.text) for batch in chosen):,} pairs from {_listed(map(_name, chosen))}.")
    return iter(chosen)


def _names_a_file(path: PathName) -> bool:
    """A list of strings may be sentences too."""
    is_named_so = any(format_suffix(path) in row.suffixes for row in FORMATS)
    return not isinstance(path, str) or is_named_so or os.path.lexists(path)


def read_part(part: Part, request: Request) -> Iterator[Batch]:
    path, *others = part.files.values()
    if not others:
        kind = format_of(file := CorpusFile(path, request, language=part.languages[1]))
        if request.size == 1 and not kind.can_flush:
            raise InputError("--flush needs lines with ||| or a tab and no header, JSON Lines, or two files", file.name)
        yield from kind.read(file)
        return
    log.info(f"Reading {display_name(path)} as the source, and {display_name(others[0])} as the target.")
    for *sides, origins in read_sides(path, others[0], request):
        source, target = (
            side._replace(text=replace(side.text, language=language))
            for side, language in zip(sides, part.languages, strict=True)
        )
        yield Batch(source, target, origins)


def _holds_both_sides(path: PathName) -> bool:
    if is_pipe(path):
        return False
    if os.path.isdir(path):  # noqa: PTH112 - It never raises.
        return True
    file = None
    with suppress(InputError):
        file = CorpusFile(path, Request())
        if distinct_format(file):
            return True
        # Sentences may look like rows or objects, so here the name must agree.
        kind = format_of(file) if any(file.suffix in row.suffixes for row in FORMATS) else None
        return kind is not None and (kind is not FORMATS[-1] or (file.suffix == ".tsv" and "\t" in file.head))
    # Its columns or its encoding may need the user's options.
    return file is not None and file.suffix in (".csv", ".tsv") and bool(re.search("[\t,;]", file.head))


def _files_in(path: PathName) -> dict[str, PathName] | None:
    """Of a folder or a zip. Folders within it that hold syntalign's own results are left out."""
    if is_pipe(path):
        return None
    if not os.path.isdir(path):  # noqa: PTH112
        return zipped_files(path, display_name(path))

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot be read: {error.strerror}", error.filename)

    files: dict[str, PathName] = {}
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = [name for name in inner if name[0] != "." and not Path(folder, name, MANIFEST).exists()]
        found = (Path(folder, name) for name in names)
        files.update({file.relative_to(path).as_posix(): file for file in found if not is_pipe(file)})
    return files


def _is_note(name: str) -> bool:
    """license.po is a catalogue like any other."""
    is_corpus = any(format_suffix(name) in row.suffixes for row in FORMATS if not row.is_lines)
    return bool(_NOTES.match(PurePosixPath(name).name)) and (not is_corpus or format_suffix(name) == ".json")


def _parts(files: dict[str, PathName], languages: LanguagePair | None, place: str) -> list[Part]:
    """The files of the surest kind. So a table of statistics beside translation memories is not taken for pairs."""

    def having(*suffixes: str) -> list[Part]:
        names = [name for name in files if format_suffix(name) in suffixes and _is_corpus(files[name])]
        return [Part({name: files[name]}, (None, _language_in(name))) for name in names]

    tables = {suffix for row in FORMATS if row.may_be_stray for suffix in row.suffixes}
    sure = {suffix for row in FORMATS for suffix in row.suffixes} - tables - {".pot"}
    parts = having(*sure) or _sides(files, languages, place) or having(*tables) or _arrays(files) or having(".txt")
    parts = parts or having(".arrow")  # Reading says how to save a dataset so that we can.
    if not parts and len(files) != 1:
        found = f"it holds {_listed(files)}" if files else "it holds no files but notes"
        needed = "TMX, XLIFF, PO, Parquet, JSON, tables, or two files named as in text.en and text.de"
        raise InputError(f"found no corpus ({found}); a folder or zip needs {needed}", place)
    return parts or [Part(files)]


def _is_corpus(path: PathName) -> bool:
    """Most .xml and .json files are something else."""
    if (suffix := format_suffix(path)) not in (".xml", ".json"):
        return True
    head = CorpusFile(path, Request()).head
    return bool(ROOT.search(head[:2000]) if suffix == ".xml" else re.match(r"\s*\{.*\}\s*\n\s*\{", head))


def _arrays(files: dict[str, PathName]) -> list[Part]:
    names = [name for name in files if format_suffix(name) == ".json"]
    return [Part({name: files[name]}) for name in names if json_array.matches(CorpusFile(files[name], Request()))]


def _sides(files: dict[str, PathName], languages: LanguagePair | None, place: str) -> list[Part]:
    """Files whose names differ only in a language, as text.en and text.de, or in a role, as a.src and a.tgt."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in files:
        bare = re.sub(
            rf"(?:\.txt|\.conllu)?(?:{'|'.join(map(re.escape, COMPRESSED))})?$", "", name, flags=re.IGNORECASE
        )
        tag = re.split("[./]", bare)[-1]
        code = as_code(tag) if _OPUS_NAME.fullmatch(bare) else _code(tag)
        if not code and (".txt" in name.removeprefix(bare).lower() or tag in _ROLES):
            tag, code = _typed_side(tag, files[name])
        if code:
            groups[bare.removesuffix(tag) + name.removeprefix(bare)][code] = name
    parts, groups = [], {key: group for key, group in groups.items() if len(group) > 1}
    for group in groups.values():
        codes = list(group)
        if set(codes) == {"source", "target"}:
            parts.append(Part({group[role]: files[group[role]] for role in ("source", "target")}))
            continue
        if languages is None and len(codes) > 2:
            example = ",".join(codes[:2])
            raise InputError(f"it has {', '.join(codes)}; choose two, as with --languages {example}", place)
        if chosen := (0, 1) if languages is None else pick_pair(languages, codes):
            source, target = (codes[position] for position in chosen)
            parts.append(Part({group[code]: files[group[code]] for code in (source, target)}, (source, target)))
    if groups and languages and not parts:
        there = ", ".join(dict.fromkeys(code for group in groups.values() for code in group))
        raise NoPairsError(f"no files are in {' and '.join(languages)}; there are {there}", place, None, languages)
    return parts


def _typed_side(stem: str, path: PathName) -> tuple[str, str | None]:
    """The end of a name that a person gave to one side, as in Text_EN or English; and its language or role."""
    for start in (0, *(found.end() for found in re.finditer("[-_ ]", stem))):
        if code := _ROLES.get(stem[start:].lower()) or language_code(stem[start:]):
            has_two_sides = re.match(r"\s*\S.*(?:\t| \|\|\| ).*\S", CorpusFile(path, Request()).head)
            return stem[start:], None if has_two_sides else code
    return stem, None


def _code(tag: str) -> str | None:
    return language_code(tag) if re.fullmatch(r"[a-z]{2,3}(?:[-_@]\w{2,8})*", tag) else None


def _language_in(name: str) -> str | None:
    """As in locale/de/LC_MESSAGES/app.po, po/pt_BR.po and app.de.po."""
    return next(filter(None, map(_code, re.split("[./]", name)[-2::-1])), None)


def _languages(batch: Batch) -> tuple[str | None, str | None]:
    return batch.source.text.language, batch.target.text.language


def _name(batch: Batch) -> str:
    return str(batch.origins.files[0]) if batch.origins is not None else batch.source.name


def _in_one_direction(batches: Iterable[Batch], wanted: LanguagePair | None) -> Iterator[Batch]:
    """Unless languages are asked for, the first file or sheet that names some decides."""
    known: list[str | None] = [None, None]
    for batch in batches:
        own = _languages(batch)
        if wanted is None and is_turned(own, known):
            batch, own = batch._replace(source=batch.target, target=batch.source), own[::-1]
        elif wanted is None and not all(_agreements(own, known)):
            ours, theirs = (" and ".join(filter(None, codes)) for codes in (own, known))
            remedy = f"choose two languages, as with --languages {known[0] or 'en'},{known[1] or 'en'}"
            raise InputError(f"this has {ours}, and what comes before it has {theirs}; {remedy}", _name(batch))
        known = [old or new for old, new in zip(known, own, strict=True)]
        yield batch


def is_turned(own: Sequence[str | None], known: Sequence[str | None]) -> bool:
    """Whether a file's two languages are the corpus's the other way round."""
    straight, crossed = _agreements(own, known), _agreements(own[::-1], known)
    return not (straight and all(straight)) and bool(crossed) and all(crossed)


def _agreements(own: Sequence[str | None], known: Sequence[str | None]) -> list[bool]:
    return [same_language(a, b) for a, b in zip(known, own, strict=True) if a and b]


def _best_catalogues(batches: list[Batch], wanted: LanguagePair) -> list[Batch]:
    """Catalogues seldom name their source language, so one into either wanted language fits. They cannot both."""
    named = [[each for each in batches if _languages(each)[side] and not _languages(each)[1 - side]] for side in (0, 1)]
    side = int(bool(named[1]))
    if all(named):
        if "en" not in (bases := [base_of(as_code(name) or name) for name in wanted]):
            found = f"some files translate into {wanted[0]} and some into {wanted[1]}, from a language that they omit"
            raise InputError(f"{found}; name that and one of the two, as with --languages en,{wanted[1]}")
        side = 1 - bases.index("en")
    variants = pick_variants(wanted, [*(_languages(batch)[side] for batch in named[side]), wanted[1 - side]])
    best = [batch for k, batch in enumerate(named[side]) if variants is None or k in variants[side]]
    return [batch for batch in batches if batch in best or not any(batch in each for each in named)]


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


@contextmanager
def _fewer_notices() -> Iterator[None]:
    """A folder may hold thousands of files, each with a count of skipped units."""
    count = 0

    def is_shown(record: logging.LogRecord) -> bool:
        nonlocal count
        count += 1
        return count <= _MOST_NOTICES

    log.addFilter(is_shown)
    try:
        yield
    finally:
        log.removeFilter(is_shown)
    if count > _MOST_NOTICES:
        log.warning(f"Leaving out {count - _MOST_NOTICES:,} more notices about single files.")
