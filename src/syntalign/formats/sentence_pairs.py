"""Writing the sentence pairs of documents: for a translator's tools, for spreadsheets, and for scripts."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from itertools import chain, count
from typing import IO, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from syntalign import __version__
from syntalign.corpus.workbook import write_sheet
from syntalign.documents.pairs import AlignedDocuments, SentencePair, SentencePairs
from syntalign.documents.paragraphs import tidy
from syntalign.formats.dictionary import escape_formula

COLUMNS = [field.name for field in fields(SentencePair)]

_UNDETERMINED = "und"
_WIDTHS = (7, 70, 70, 11, 20, 16, 20, 16)

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_TMX_HEAD = """<tmx version="1.4">
  <header creationtool="syntalign" creationtoolversion="{}" segtype="sentence" o-tmf="syntalign" adminlang="en"
    srclang={} datatype="plaintext"/>
  <body>
"""
_TMX_UNIT = """    <tu tuid="{}">
      <prop type="x-confidence">{}</prop>
{}{}    </tu>
"""
_TMX_VARIANT = """      <tuv xml:lang={}>
        <prop type="x-file">{}</prop><prop type="x-place">{}</prop>
        <seg>{}</seg>
      </tuv>
"""
_XLIFF_FILE = '  <file original={} source-language={} target-language={} datatype="plaintext">\n    <body>\n'
_XLIFF_UNIT = """      <trans-unit id="{}">
        <source>{}</source>{}
        <context-group purpose="information">{}</context-group>
      </trans-unit>
"""


def write_tmx(pairs: SentencePairs, stream: IO[bytes]) -> None:
    """TMX 1.4b. A unit needs two languages, so sentences without a partner are left out."""
    source = pairs.languages[0] and _languages(pairs._documents[0])[0]
    is_shared = all(_languages(each)[0] == source for each in pairs._documents)
    stream.write((_DECLARATION + _TMX_HEAD.format(__version__, source if is_shared else '"*all*"')).encode())
    numbers = count(1)
    for documents in pairs._documents:
        first, second = _languages(documents)
        for pair in map(documents.pair, documents.beads):
            if pair.source and pair.target:
                one = _TMX_VARIANT.format(first, _text(pair.source_file), _text(pair.source_place), _text(pair.source))
                two = _TMX_VARIANT.format(second, _text(pair.target_file), _text(pair.target_place), _text(pair.target))
                stream.write(_TMX_UNIT.format(next(numbers), pair.confidence, one, two).encode())
    stream.write(b"  </body>\n</tmx>\n")


def write_xliff(pairs: SentencePairs, stream: IO[bytes]) -> None:
    """XLIFF 1.2. A sentence without a partner has no target, or an empty source."""
    stream.write(f'{_DECLARATION}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'.encode())
    numbers = count(1)
    for documents in pairs._documents:
        stream.write(_XLIFF_FILE.format(quoteattr(tidy(documents.source.name)), *_languages(documents)).encode())
        for pair in filter(any, map(documents.pair, documents.beads)):
            state = "translated" if pair.source else "needs-review-translation"
            target = f'\n        <target state="{state}">{_text(pair.target)}</target>' if pair.target else ""
            contexts = "".join(
                f'\n          <context context-type="x-{name.replace("_", "-")}">{_text(str(value))}</context>'
                for name in COLUMNS[2:]
                if (value := getattr(pair, name)) != ""
            )
            stream.write(
                _XLIFF_UNIT.format(next(numbers), _text(pair.source), target, contexts + "\n        ").encode()
            )
        stream.write(b"    </body>\n  </file>\n")
    stream.write(b"</xliff>\n")


def _languages(documents: AlignedDocuments) -> list[str]:
    return [quoteattr(side.language or _UNDETERMINED) for side in (documents.source, documents.target)]


def _text(text: str) -> str:
    return escape(text if text.isprintable() else tidy(text))


class PairTable(NamedTuple):
    pairs: Iterable[SentencePair]
    languages: tuple[str | None, str | None]

    def header(self) -> list[str]:
        sides = (f"{side} ({code})" if code else side for side, code in zip(COLUMNS, self.languages, strict=False))
        return ["id", *sides, *COLUMNS[2:]]

    def rows(self) -> Iterator[list[str | float]]:
        for number, pair in enumerate(self.pairs, 1):
            yield [number, *(getattr(pair, name) for name in COLUMNS)]


def write_tsv(table: PairTable, stream: IO[bytes]) -> None:
    stream.write(("\t".join(table.header()) + "\n").encode())
    for row in table.rows():
        cells = (escape_formula(cell if cell.isprintable() else tidy(cell)) for cell in map(str, row))
        stream.write(("\t".join(cells) + "\n").encode())


def write_jsonl(table: PairTable, stream: IO[bytes]) -> None:
    for row in table.rows():
        stream.write((json.dumps(dict(zip(["id", *COLUMNS], row, strict=True)), ensure_ascii=False) + "\n").encode())


def write_xlsx(table: PairTable, stream: IO[bytes]) -> None:
    write_sheet("Sentences", chain([table.header()], table.rows()), _WIDTHS, stream, wraps=True)


def write_lines(pairs: SentencePairs, source: IO[bytes], target: IO[bytes]) -> None:
    for pair in pairs:
        source.write(f"{pair.source}\n".encode())
        target.write(f"{pair.target}\n".encode())


def write_beads(documents: AlignedDocuments, stream: IO[bytes]) -> None:
    """As Vecalign and Bleualign's gold have them: the numbers of each bead's sentences, from 0."""
    stream.writelines(f"{list(source)}:{list(target)}\n".encode() for source, target, _ in documents.beads)


TABLES: dict[str, Callable[[PairTable, IO[bytes]], None]] = {"tsv": write_tsv, "xlsx": write_xlsx, "jsonl": write_jsonl}
