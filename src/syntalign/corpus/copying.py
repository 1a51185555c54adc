"""A corpus file divided in two: the rejected pairs, and everything else. Each format's module does its own part."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

import numpy as np

from syntalign.corpus import po, table
from syntalign.corpus.bilingual import PO, XML, write_xml_back, xml_units
from syntalign.corpus.files import CONLLU, open_corpus
from syntalign.corpus.units import KeepFlags, Pairing, states_languages
from syntalign.runtime.output import PathName
from syntalign.text.languages import LanguagePair
from syntalign.text.lines import open_input, read_pieces, stated_encoding

_CONLLU_SENTENCE = re.compile(r"\d+\t|# text =|# sent_i")
_UTF8 = ("utf-8", "utf-8-sig")


def divide_file(
    path: PathName,
    encoding: str,
    languages: LanguagePair | None,
    keep: np.ndarray,
    kept: IO[bytes],
    rejected: IO[bytes],
    *,
    is_one_side: bool,
) -> None:
    name, kind, pieces, blocks = open_corpus(path, encoding, lambda size: None)
    is_stated = kind == XML and any(map(states_languages, xml_units(pieces, name, encoding)))
    verdicts = KeepFlags(keep, Pairing(name, languages if kind else None, states_languages=is_stated))
    start = next(read_pieces(path), b"")
    if kind == XML:
        write_xml_back(read_pieces(path), name, encoding, verdicts, kept, rejected)
    else:
        encoding = stated_encoding(start, po.file_encoding(start, encoding, name) if kind == PO else encoding)
        lines = _lines_as_written(path, start, encoding)
        if kind == PO:
            po.write_back(lines, name, encoding, verdicts, kept, rejected)
        elif kind == CONLLU:
            _divide_sentences(lines, verdicts, kept, rejected)
        elif not is_one_side and (layout := table.find_table(blocks, name, languages)[0]):
            if start.startswith(codecs.BOM_UTF8) or codecs.lookup(encoding).name not in _UTF8:
                for stream in (kept, rejected):
                    stream.write(codecs.BOM_UTF8)  # Without it, Excel would not read the copy as UTF-8.
            table.write_back(lines, layout, name, verdicts, kept, rejected)
        else:
            _divide_lines(lines, verdicts, kept, rejected)
    verdicts.check_used_up()


def _lines_as_written(path: PathName, start: bytes, encoding: str) -> Iterator[str]:
    """The lines that reading finds, each with its LF or CRLF. One that had neither gets LF."""
    sample = start.decode(encoding, "ignore")
    ends_at_returns = "\n" not in sample and "\r" in sample[:-1]
    with (
        open_input(path) as stream,
        io.TextIOWrapper(stream, encoding, newline=None if ends_at_returns else "\n") as text,
    ):
        for marked in text:
            if line := marked.removeprefix("\ufeff"):
                yield line if line[-1] == "\n" else f"{line}\n"


def _divide_lines(lines: Iterable[str], verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    for line in lines:
        # Blank lines past the end of the other file are left out, so that the two copies have equal lengths.
        if line.strip() or not verdicts.are_used_up:
            (kept if verdicts.next() else rejected).write(line.encode())


def _divide_sentences(lines: Iterable[str], verdicts: KeepFlags, kept: IO[bytes], rejected: IO[bytes]) -> None:
    """CoNLL-U. A sentence goes with its comments and the blank lines below it."""
    stream, is_open = kept, False
    for is_blank, run in groupby(lines, lambda line: not line.strip(" \t\r\n")):
        paragraph, is_open = list(run), not is_blank
        if not is_blank:
            stream = rejected if any(map(_CONLLU_SENTENCE.match, paragraph)) and not verdicts.next() else kept
        stream.write("".join(paragraph).encode())
    if is_open:
        stream.write(b"\n")
