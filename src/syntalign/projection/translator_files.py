"""XLIFF, TMX and PO files, copied with the tags that their targets lack. Nothing is ever taken out or moved."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import tee
from typing import IO, Any, NamedTuple

from syntalign.corpus import bilingual, po
from syntalign.corpus.editing import Edit, WrittenUnit, edit_xml, edited
from syntalign.corpus.files import CorpusFile, Request
from syntalign.corpus.inline import PlainText, Segment, parse_segment
from syntalign.corpus.units import UNTRANSLATABLE, Pairing, Unit, states_languages
from syntalign.data.bitext import Bitext, Text
from syntalign.errors import InputError, UsageError
from syntalign.linking.source import LinkSource
from syntalign.projection.lacking import FittedTag, Lack, fitted, keeps_arguments, lack_of
from syntalign.projection.placeholders import OUT_OF_PLACE
from syntalign.projection.placing import Placer
from syntalign.projection.tags import Insertion, tag_insertions, with_right_arguments
from syntalign.projection.written import Addition, WrittenSegment, po_string, tag_as_text, xml_edits
from syntalign.projection.xliff_codes import edits_between_segments, is_locked, is_plural_form, tags_to_add
from syntalign.runtime.progress import log
from syntalign.text.lines import read_pieces
from syntalign.text.placeholders import is_placeholder

FORMATS = ("XLIFF", "TMX", "PO")

_MOST_NAMED = 100
_FLAGS = re.compile(r"^#,.*", re.MULTILINE)
_FORMAT = re.compile(r"([\w+-]+)-format\b")
_MAY_BE_PROSE = re.compile(r"\$\w+$|\{\.+\}")
_FIXED = re.compile(r'canReorder="(?:no|firstNo)"')
_EMPTIED = "Tags are left empty, since their words are within the target's own tags"
_REORDERED = "Targets that need their tags in an order which canReorder forbids are left as they are"
_WRONG_ARGUMENTS = "Targets whose tags hold placeholders that would get the wrong arguments are left as they are"
_LOCKED = "Locked segments lack tags, and are left as they are"
_CONFLICTING = "Targets with other tags than their source's are left as they are"
_REVERSED = "Segments of files that translate the other way are left as they are"
_SUB_FLOWS = "Tags were copied with a <sub> that is still in the source's language, and needs translating"


class _Job(NamedTuple):
    """A target that lacks something."""

    tagger: "Tagger"
    pair: int
    unit: Unit
    source: Any
    target: Any
    lack: Lack
    insertions: list[Insertion]

    @property
    def placeholders(self) -> list[str]:
        return [each.text.strip() for each in self.insertions if not each.is_markup and each.text.strip()]

    @property
    def needs_placeholders(self) -> bool:
        """A translator may have dropped a "$name" in prose, or have written "％s" or "{…}"."""
        may_be_meant = any(_MAY_BE_PROSE.match(text) for text in self.placeholders) or "％s" in self.lack.target.text
        return not (may_be_meant and self.unit.skip is None)

    def additions(self, tags: Sequence[int], formats: Sequence[str] = (), *, placeholders: bool) -> list[FittedTag]:
        """Such that the program which fills in the message still works."""
        insertions, have_moved = with_right_arguments(self.insertions, formats)
        placeholders &= self.needs_placeholders
        found = fitted(self.lack, insertions, tags, placeholders=placeholders)
        if not keeps_arguments(self.lack, found):
            self.tagger.notice(_WRONG_ARGUMENTS, self.pair)
            return []
        if have_moved and placeholders:
            self.tagger.notice(OUT_OF_PLACE, self.pair)
        return found


class Tagger:
    """The additions to one language's targets, for one unit of the corpus after another."""

    def __init__(self, bitext: Bitext, linking: LinkSource, request: Request) -> None:
        self.bitext, self.request, self._pair, self._changed = bitext, request, 0, 0
        self._counts = bitext.origins.counts() if bitext.origins else {}
        self._pairing: Pairing | None = None
        self._noticed, self._named = Counter[str](), dict[str, list[int]]()
        self._lacks, ahead = tee(map(self._lack, range(len(bitext))))
        segments = (lack.segment if lack and not lack.is_in_conflict else None for lack in ahead)
        self._insertions = tag_insertions(Placer(bitext, linking), segments, as_placed=True)

    def start(self, file: CorpusFile, *, is_stated: bool) -> None:
        pairing = Pairing(file.name, self.request.languages, states_languages=is_stated, drafts=self.request.drafts)
        self._pairing = pairing if file.name in self._counts else None

    @property
    def has_file(self) -> bool:
        return self._pairing is not None

    def jobs(self, unit: Unit, *, has_one_target: bool) -> Iterator[_Job]:
        if self._pairing is None:
            return
        done = set()  # A unit may have its source in two varieties.
        for source, target, (i, j) in self._pairing.pairs(unit):
            pair, self._pair = self._pair, self._pair + 1
            read = [text.written[pair] for text in self._sides if text.written and pair < len(text)]
            if read not in ([source, target], [target, source]):
                raise InputError("the file has changed since it was read", self._pairing.name)
            if has_one_target and i:
                raise UsageError(
                    f"{self.bitext.origin(pair).file} translates the other way, and only its targets can get tags; "
                    "name its source first in --languages, and load no model of the other direction"
                )
            lack, insertions = next(self._lacks), next(self._insertions)
            if read[0] != source:
                self.notice(_REVERSED, pair)
            elif lack and lack.is_in_conflict:
                self.notice(_CONFLICTING, pair)
            elif lack and insertions and j not in done and not isinstance(unit.contents[j], PlainText):
                yield _Job(self, pair, unit, unit.contents[i], unit.contents[j], lack, insertions)
            done.add(j)

    def count(self, job: _Job, added: list[FittedTag]) -> None:
        self._changed += 1
        places = {each.tag: each.place for each in added}
        offsets = {job.lack.tags[each.tag]: each.offset for each in job.insertions if each.tag is not None}
        pairs = ((tag, other) for tag in offsets if (other := job.lack.source.tags[tag].partner) in offsets)
        if any(
            tag in places and places[tag] == places[other] and offsets[tag] != offsets[other] for tag, other in pairs
        ):
            self.notice(_EMPTIED, job.pair)

    def notice(self, what: str, pair: int) -> None:
        self._noticed[what] += 1
        if self._noticed[what] <= _MOST_NAMED:
            self._named.setdefault(what, []).append(pair)

    def report(self) -> None:
        if next(self._insertions, None) is not None:  # At their end, they name the tags that found no words.
            raise InputError("the file has changed since it was read", self.bitext.origin(self._pair).file)
        for what, count in self._noticed.items():
            named = [f"{file}, id {key!r}" for file, key in map(self.bitext.file_and_id, self._named[what])]
            more = f"; and {count - len(named):,} more" * (count > len(named))
            log.warning(f"{what}: {count:,}. {'; '.join(named)}{more}.")
        language = f" in {code}" if (code := self.bitext.target.language) else ""
        log.info(f"Added tags or placeholders to {self._changed:,} of {len(self.bitext):,} targets{language}.")

    @property
    def _sides(self) -> tuple[Text, Text]:
        return self.bitext.source, self.bitext.target

    def _lack(self, pair: int) -> Lack | None:
        if self.bitext.source.markup is None:  # The sentences of documents are plain text.
            return None
        source, target = (_segment(text, pair) for text in self._sides)
        lack = lack_of(source, target)
        ours, theirs = (sum(map(is_placeholder, text.sentence(pair))) for text in self._sides)
        return lack if lack.tags or lack.is_in_conflict or ours > theirs else None


def write_tagged(file: CorpusFile, format: str, taggers: Sequence[Tagger], output: IO[bytes]) -> None:
    """Copy the next file of the taggers' corpus."""
    units = () if format == "PO" else bilingual.xml_units(read_pieces(file.path), file.name, file.encoding)
    is_stated, units_in = any(map(states_languages, units)), bilingual.unit_reader()
    for tagger in taggers:
        tagger.start(file, is_stated=is_stated)

    def jobs(units: list[Unit]) -> list[_Job]:
        return [job for unit in units for each in taggers for job in each.jobs(unit, has_one_target=format != "TMX")]

    def edits(unit: WrittenUnit) -> list[Edit]:
        found = jobs(units := units_in(unit.element))
        if format == "TMX":
            return [edit for job in found for edit in _segment_edits(unit, job, job.lack.tags)]
        return _xliff_edits(unit, units, found) if any(tagger.has_file for tagger in taggers) else []

    if format == "PO":
        file.request = taggers[0].request  # It says whether all plural forms were read.
        po.edit_po(file, lambda entry, units: _tagged_entry(entry, units, jobs(units)), output)
    else:
        edit_xml(file, edits, output)


def _segment(text: Text, pair: int) -> Segment:
    markup = (text.markup or ())[pair]
    return parse_segment(markup) if "<" in markup or "&" in markup else Segment(markup)


def _tagged_entry(entry: po.Entry, units: list[Unit], jobs: list[_Job]) -> str:
    if not jobs:
        return entry.text
    # "Eine Datei" beside "%d Dateien" has not lost its number. The second unit is the general plural.
    is_plural_whole = len(units) > 1 and not any(job.unit is units[1] and job.placeholders for job in jobs)
    places, edits = po.string_places(entry), []
    formats = _FORMAT.findall(" ".join(_FLAGS.findall(entry.text)))
    placeholders = not (is_plural_whole or (formats and all(name.startswith("no-") for name in formats)))
    formats = [name for name in formats if not name.startswith("no-")]
    for job in jobs:
        if found := job.additions(job.lack.tags, formats, placeholders=placeholders):
            (start, end), additions = places[job.unit.key], [_as_text(job.lack, each) for each in found]
            edits.append(Edit(start, end, po_string(entry.text[start:end], job.target, job.lack.target, additions)))
            job.tagger.count(job, found)
    return edited(entry.text, edits)


def _as_text(lack: Lack, each: FittedTag) -> Addition:
    return Addition(each.place, each.text if each.tag is None else tag_as_text(lack.source.tags[each.tag]) or "")


def _segment_edits(unit: WrittenUnit, job: _Job, tags: Sequence[int], *, placeholders: bool = True) -> list[Edit]:
    if not (found := job.additions(tags, placeholders=placeholders)):
        return []
    if is_locked(unit.element, job.target):
        job.tagger.notice(_LOCKED, job.pair)
        return []
    fixed = [each.tag for each in found if each.tag is not None and _FIXED.search(job.lack.source.tags[each.tag].xml)]
    if fixed != sorted(fixed):
        job.tagger.notice(_REORDERED, job.pair)
        return []
    written, additions, has_sub_flow = WrittenSegment.of(job.lack.source, job.source, unit), [], False
    for each in found:
        if each.tag is None or (piece := written.tags[each.tag]).element is None:
            additions.append(_as_text(job.lack, each))
            continue
        xml = unit.text[piece.start : piece.end]
        has_sub_flow |= any("".join(sub.itertext()).strip() for sub in piece.element.iterchildren("{*}sub"))
        additions.append(Addition(each.place, _with_namespaces(xml, job.source, job.target), is_xml=True))
    if has_sub_flow:
        job.tagger.notice(_SUB_FLOWS, job.pair)
    job.tagger.count(job, found)
    return list(xml_edits(unit, job.target, job.lack.target, additions))


def _with_namespaces(tag: str, source: Any, target: Any) -> str:
    """Those that the source itself declares are unknown in the target."""
    for prefix, uri in source.nsmap.items() - target.nsmap.items():
        if prefix and f"{prefix}:" in tag and f"xmlns:{prefix}" not in tag and (name := re.match(r"<[^\s/>]+", tag)):
            tag = f'{name[0]} xmlns:{prefix}="{escape(uri)}"{tag[name.end() :]}'
    return tag


def _xliff_edits(unit: WrittenUnit, units: list[Unit], jobs: list[_Job]) -> list[Edit]:
    edits, placeholders = [], not is_plural_form(unit.element)
    chosen = tags_to_add(unit, [(job.source, job.target, job.lack) for job in jobs]) if jobs else []
    for job, tags in zip(jobs, chosen, strict=True):
        edits += _segment_edits(unit, job, tags, placeholders=placeholders)
    if any(each.skip == UNTRANSLATABLE for each in units):
        return edits
    return edits + edits_between_segments(unit)
