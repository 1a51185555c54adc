"""What TMX and XLIFF share as corpus formats: an XML file whose elements are units."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from syntalign.corpus import tmx, xliff
from syntalign.corpus.files import Batch, CorpusFile
from syntalign.corpus.inline import PlainText, local_name
from syntalign.corpus.units import Unit, read_units
from syntalign.corpus.xml_stream import unit_elements

ROOT = re.compile(r"<(?:!DOCTYPE\s+|\w+:)?(tmx|xliff)[\s>]")

_START = re.compile(rf"\s*+(?:<!--(?>.*?-->)\s*+)*+(?:<\?xml\s|{ROOT.pattern})", re.S)
_WRITTEN_BY_SENTENCES = ".//*[@type='x-place' or @context-type='x-source-place' or @context-type='x-target-place']"


def is_xml(file: CorpusFile) -> bool:
    is_named = file.suffix.endswith((".tmx", ".xlf", "xliff"))
    return bool(_START.match(file.head)) or (is_named and file.head.lstrip().startswith("<"))


def is_tmx(file: CorpusFile) -> bool:
    return is_xml(file) and (root[1] == "tmx" if (root := ROOT.search(file.head)) else file.suffix == ".tmx")


def read(file: CorpusFile) -> Iterator[Batch]:
    return read_units(xml_units(file.pieces(), file.name, file.encoding), file)


def units_in_context(file: CorpusFile) -> Iterator[Unit]:
    return (xliff.in_context(unit) for unit in xml_units(file.pieces(), file.name, file.encoding))


def xml_encoding(encoding: str) -> str | None:
    """What overrides the file's own declaration: nothing, unless the user names another encoding than the default."""
    name = codecs.lookup(encoding).name
    return None if name.startswith(("utf-8", "utf-16")) else name.replace("iso8859", "iso-8859").replace("_", "-")


def xml_units(pieces: Iterable[bytes], name: str, encoding: str) -> Iterator[Unit]:
    return chain.from_iterable(map(unit_reader(), unit_elements(pieces, name, xml_encoding(encoding))))


def unit_reader() -> Callable[[Any], list[Unit]]:
    """For the elements of one file in turn, since the first tells of the others."""
    source, is_plain = None, False

    def units_in(element: Any) -> list[Unit]:
        nonlocal source, is_plain
        if source is None:
            source, is_plain = tmx.default_source(element), bool(element.xpath(_WRITTEN_BY_SENTENCES))
        units = tmx.units_in(element, source) if local_name(element) == "tu" else xliff.units_in(element)
        return list(map(_as_plain_text, units)) if is_plain else units

    return units_in


def _as_plain_text(unit: Unit) -> Unit:
    """Unless another tool has put inline codes in it since."""
    if any(not isinstance(side, str) and len(side) for side in unit.contents):
        return unit
    return unit._replace(
        contents=[PlainText(side if isinstance(side, str) else side.text or "") for side in unit.contents]
    )
