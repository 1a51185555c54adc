"""`project` on translators' files, which come back as they are but for the tags in their targets."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any, Unpack

from syntalign.alignment.registry import flag
from syntalign.api.options import LinkOptions, TextOptions, link_source, reading_of, shared_options
from syntalign.api.targets import for_each_target
from syntalign.corpus.bilingual import xml_units
from syntalign.corpus.collection import are_files, contents_of
from syntalign.corpus.files import CorpusFile, Request, is_pipe
from syntalign.corpus.registry import Format, SideFormat, distinct_format
from syntalign.corpus.writing import Copies
from syntalign.data.origins import Origins
from syntalign.errors import InputError
from syntalign.formats.links import is_named_json
from syntalign.linking.given import as_link_file
from syntalign.linking.source import LinkSource
from syntalign.projection.translator_files import FORMATS, Tagger, write_tagged
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import format_suffix, guard_outputs
from syntalign.runtime.progress import log
from syntalign.text.languages import as_code, base_of, language_code

# These are numbered by the pairs that every other command reads.
_NUMBERED = ("links", "gold", "source_trees", "target_trees")


class ProjectOptions(LinkOptions, TextOptions):
    pass


def may_write_back(source: Any, target: Any, output: PathName) -> bool:
    """An output that is named for lines, as tagged.txt or tagged.de, gets lines."""
    suffix = format_suffix(output)
    is_for_lines = is_named_json(output) or suffix in (".txt", ".html") or language_code(suffix[1:]) is not None
    return not is_for_lines and are_files(source, target)


def project_files(source: Any, target: Any, output: PathName, options: dict[str, Any]) -> bool:
    """False, with nothing done, if these are no translators' files."""
    request = replace(reading_of(options), languages=None).request()
    try:
        parts = contents_of(source, target, None).parts
    except InputError:  # It may be a folder of plain text, in which languages must be chosen.
        return False
    files = [path for part in parts for path in part.files.values()]
    kinds = {getattr(distinct_format(CorpusFile(path, request)), "name", None) for path in files}
    if not kinds.issubset(FORMATS):
        return False
    copies = Copies(source, target, [] if str(output) == "-" else [output], [], request)
    if kinds == {"TMX"} and all(options.get(name) is None for name in ("languages", "load", "glossary", *_NUMBERED)):
        options["languages"] = _all_languages(files, request)
    inputs = [options.get(name) for name in ("glossary", *_NUMBERED)]
    with guard_outputs(inputs=[source, target, *inputs], files=copies.files, folders=copies.folders):
        found = _tagger(source, target, **options)
        taggers = list(found.values()) if isinstance(found, dict) else [found]

        def write(file: CorpusFile, kind: Format | SideFormat, pairs: range, copy: IO[bytes], _: IO[bytes]) -> None:
            write_tagged(file, kind.name, taggers, copy)

        copies.write_each(write, Origins.concatenate([each.bitext.origins for each in taggers if each.bitext.origins]))
        for tagger in taggers:
            tagger.report()
    return True


@for_each_target()
@shared_options
def _tagger(source: Any, target: Any, **options: Unpack[ProjectOptions]) -> Tagger:
    linking = link_source({**options, "drafts": True})
    with guard_outputs(inputs=[linking]):
        numbered = [name for name in _NUMBERED if options.get(name) is not None]
        bitext = None if set(numbered) - {"links"} else linking.read(source, target, keep_text=True)
        if bitext is None or (numbered and not _has_links_for_all(linking, len(bitext))):
            log.info(f"{flag(numbered[0])} follows the finished segments, so fuzzy and machine-made ones get no tags.")
            linking = link_source(options)
            bitext = linking.read(source, target, keep_text=True)
        return Tagger(bitext, linking, linking.reading_for(source, target).request())


def _has_links_for_all(linking: LinkSource, count: int) -> bool:
    """A pipe could not be read again, and is taken to come from `align`."""
    if linking.links is None or is_pipe(linking.links) or isinstance(linking.links, Iterator):
        return False
    return len(as_link_file(linking.links, "links", None, linking.reading.encoding)) == count


def _all_languages(files: list[PathName], request: Request) -> list[str] | None:
    """The source and all the targets of memories that have several."""
    sources: Counter[str] = Counter()
    found: dict[str, None] = {}
    for path in files:
        file = CorpusFile(path, request)
        for unit in xml_units(file.pieces(), file.name, file.encoding):
            codes = [base_of(code) for code in map(as_code, unit.languages) if code]
            sources.update(codes[:1])
            found |= dict.fromkeys(codes)
    return list(dict.fromkeys([sources.most_common(1)[0][0], *found])) if len(found) > 2 else None
