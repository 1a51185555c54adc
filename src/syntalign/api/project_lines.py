"""`project` on lines of text: inline tags, BIO labels and CoNLL-U."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np

from syntalign.corpus.building import cell_text
from syntalign.corpus.collection import are_files
from syntalign.corpus.conllu import is_conllu, read_conllu
from syntalign.corpus.files import CorpusFile, Request, Side
from syntalign.corpus.frames import as_list, index_of, is_missing
from syntalign.corpus.in_memory import read_in_memory
from syntalign.corpus.plain import read_plain
from syntalign.corpus.reading import Corpus, Sentences
from syntalign.corpus.registry import CONLLU, distinct_format
from syntalign.corpus.token_lists import are_strings, read_token_lists
from syntalign.data.bitext import Bitext, Text
from syntalign.data.origins import Origins
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.sampling import first_sentences
from syntalign.errors import InputError, UsageError
from syntalign.formats.jsonl import json_line
from syntalign.formats.links import is_named_json
from syntalign.linking.source import LinkSource
from syntalign.projection.bio import BioLabels, has_label_column
from syntalign.projection.conllu import Treebank
from syntalign.projection.placing import Placer
from syntalign.projection.tags import TaggedLines, has_tags
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix
from syntalign.runtime.progress import log, progress
from syntalign.text.lines import display_name

_Annotation = TaggedLines | BioLabels | Treebank
_SUFFIXES = {TaggedLines: (".html", ".xml"), Treebank: (".conllu",)}
_SAMPLE_LINES = 100
_LINES_IN_A_BLOCK = 2000


class _Translation(NamedTuple):
    side: Side
    conllu_lines: Sequence[str]  # Empty for any other format.


def project_lines(
    source: Any,
    opened: Any,
    target: Any,
    output: PathName | None,
    format: str | None,
    linking: LinkSource,
    *,
    is_raw: bool,
) -> list[str] | None:
    """With a target, `opened` is the source as a `CorpusFile` or a list."""
    annotation: _Annotation
    if target is not None:
        labels = series_labels(source, target)
        annotation, bitext = _read_two(opened, listed(target, "the target"), format, linking, is_raw)
        bitext = bitext if labels is None else replace(bitext, origins=labels.take(np.arange(len(bitext))))
    elif format in (None, "tags") and not (are_lines(source) and not are_files(source, None)):
        annotation, bitext = _read_both_sides(source, linking, is_raw)
    else:
        raise UsageError("the translation is missing; only a file with inline tags can hold both sides")
    check_suffix(output, "the annotated translations alone", _SUFFIXES.get(type(annotation), ()))
    if isinstance(annotation, Treebank):
        results = _counted(annotation.project(bitext, linking.alignments(bitext)), len(bitext))
    else:
        results = _counted(annotation.project(Placer(bitext, linking)), len(bitext))
    if output is None:
        return list(results)
    if isinstance(opened, CorpusFile):
        bitext = replace(bitext, origins=Origins.counted(opened.name, len(bitext)))
    with open_output(output) as stream:
        lines = _rows(results, bitext) if is_named_json(output) else results
        stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)
    return None


def _counted(results: Iterator[str], count: int) -> Iterator[str]:
    with progress("Projecting", count) as advance:
        for result in results:
            yield result
            advance(1)


def _rows(results: Iterator[str], bitext: Bitext) -> Iterator[str]:
    for pair, result in enumerate(results):
        file, key = bitext.file_and_id(pair)
        yield json_line({"file": file, "id": key, "text": result})


def series_labels(source: Any, target: Any) -> Origins | None:
    """The index of two pandas Series, which must not be out of step."""
    if not (index_of(source) and index_of(target)):
        return None
    return next(read_in_memory(source, target, Request())).origins


def listed(given: Any, name: str) -> Any:
    """A Series or any other column of strings as a list, in which a null is an empty sentence."""
    if isinstance(given, str | os.PathLike | Text):
        return given
    sentences = as_list(given, name)
    if not (are_strings(sentences) or all(map(is_missing, sentences))):
        return sentences
    return [each if isinstance(each, str) else "" if is_missing(each) else cell_text(each) for each in sentences]


def _read_two(
    source: Any,
    target: Sentences | Sequence[str],
    format: str | None,
    linking: LinkSource,
    is_raw: bool,
) -> tuple[_Annotation, Bitext]:
    lines: Sequence[str]
    if isinstance(source, CorpusFile):
        name, lines = source.name, _lines(source.blocks())
    elif all(isinstance(sentence, str) for sentence in source):
        name = "the source"
        lines = [line.removesuffix("\r") for sentence in source for line in [*sentence.split("\n"), ""]]
    else:
        raise UsageError("the source must be a file's name, or a string for each sentence")
    translation = read_translation(target, linking.reading.encoding)
    format = format or _format_of(name, lines, translation.side.text)
    sentences = lines if isinstance(source, CorpusFile) else source

    annotation: _Annotation
    if format == "tags":
        annotation = TaggedLines(sentences, translation.side.text.written or (), name, are_segments=False)
    elif format == "bio":
        annotation = BioLabels(lines, name)
    else:
        annotation = Treebank(read_conllu(_blocks(lines), name), lines, name, translation.conllu_lines)

    if isinstance(annotation.source, Text):
        text, other = annotation.source, _tokens_of(translation.side, target, linking)
    else:
        reading = replace(linking.reading_for(name, name), tokenize=is_raw)
        text, other = reading.tokenized(raw_side(annotation.source, name), 0), reading.tokenized(translation.side, 1)
    # Blank lines at the end of either side are dropped where the other has ended.
    count = min(len(text), len(other))
    if not count or any(side.tokens.offsets[count] != side.tokens.offsets[-1] for side in (text, other)):
        raise count_error(name, len(text), translation.side.name, len(other), format)
    return annotation, replace(linking.reading, tokenize=False).read(
        first_sentences(text, count), first_sentences(other, count)
    )


def count_error(name: str, count: int, other: str, other_count: int, format: str) -> InputError:
    return InputError(
        f"{name} has {count:,} sentences and {other} has {other_count:,}; "
        f"each sentence needs exactly one translation, on a line of its own. The source was read with --format {format}"
    )


def _tokens_of(side: Side, given: Sentences | Sequence[str], linking: LinkSource) -> Text:
    """The translation of a source that is in tokens. Lines are split as a loaded model's were."""
    tokenize, reading = linking.reading.tokenize, linking.reading_for(side.name, side.name)
    if tokenize is not None or not (isinstance(given, str | os.PathLike) or are_lines(given)):
        return replace(reading, tokenize=tokenize).tokenized(side, 1)
    text = reading.tokenized(side, 1)
    if text.tokenizer and text.was_split:
        log.info(f"{side.name} is tokenized as the model's text was. If it holds tokens already, pass --no-tokenize.")
    return text


def _read_both_sides(path: Corpus, linking: LinkSource, is_raw: bool) -> tuple[TaggedLines, Bitext]:
    try:
        both = linking.read(path, keep_text=True)
    except InputError as error:
        if re.search(r"\b(?:answers|spans|entities|ner_tags)\b", str(error)):  # It lists the columns.
            error.args = (f"{error}. A dataset needs its translation as a second input",)
        raise
    name, markup = display_name(path) if isinstance(path, str | os.PathLike) else "the table", both.source.markup
    tags = TaggedLines(
        markup or both.source.written or (), both.target.written or (), name, are_segments=bool(markup), bitext=both
    )
    if markup is None:  # Plain lines were read with their tags as words.
        side, reading = raw_side(tags.source, name), replace(linking.reading_for(path), tokenize=is_raw)
        side = side._replace(text=replace(side.text, language=both.source.language))
        both = replace(both, source=reading.tokenized(side, 0, notices=False))
    return tags, both


def read_translation(given: Any, encoding: str) -> _Translation:
    """It may be a pipe, and so is read once."""
    name = "the target"
    if isinstance(given, Text):
        return _Translation(Side(given, name, is_plain=given.trees is None), [])
    if are_lines(given):
        return _Translation(raw_side(given, name), [])
    if not isinstance(given, str | os.PathLike):
        return _Translation(Side(read_token_lists(given, name, raw=True, keep_text=True), name, is_plain=True), [])
    return read_translation_file(CorpusFile(given, Request(encoding=encoding)))


def read_translation_file(file: CorpusFile) -> _Translation:
    if kind := distinct_format(file):
        raise InputError(
            f"a {kind.name} file holds both languages; give it alone, to project its inline tags", file.name
        )
    name, blocks = file.name, file.blocks()
    if CONLLU.matches(file):
        lines = _lines(blocks)
        return _Translation(Side(read_conllu(_blocks(lines), name, keep_text=True), name, is_plain=False), lines)
    return _Translation(Side(read_plain(blocks, keep_text=True), name, is_plain=True), [])


def are_lines(given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(line, str) for line in given)


def _format_of(name: str, lines: Sequence[str], translation: Text) -> str:
    """`lines` are a file's, or else those of each string with a blank one after it."""
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    is_tagged = any(map(has_tags, start))
    looks_like_conllu = is_conllu(name, "".join(f"{line}\n" for line in start).encode(errors="replace"))
    if looks_like_conllu and any(line.count("\t") >= 9 for line in start):
        return "conllu"
    if not has_label_column(lines):
        return "conllu" if looks_like_conllu and not is_tagged else "tags"
    # BIO has a paragraph for each translation, and tagged text has a line.
    runs = groupby(lines, lambda line: bool(line.strip()))
    paragraphs = Counter(sum(1 for _ in group) for is_filled, group in runs if is_filled)
    if max(paragraphs) == 1:  # Either sentences of one token, or whole sentences.
        are_columns = all("\t" in line or len(line.split()) == 2 for line in start)
        return "bio" if are_columns and not is_tagged else "tags"
    offsets = translation.tokens.offsets
    translations = max(offsets.searchsorted(offsets[-1]), 1)  # Without blank lines at the end.
    return "tags" if sum(size * count for size, count in paragraphs.items()) <= translations else "bio"


def raw_side(sentences: Sequence[str], name: str) -> Side:
    """Split at spaces, as the lines of a file are. Unlike those, a sentence may hold a line break."""
    written = sentences if isinstance(sentences, RawSentences) else RawSentences(sentences)
    return Side(replace(read_plain(_blocks(sentences)), written=written), name, is_plain=True)


def _lines(blocks: Iterable[bytes]) -> RawSentences:
    lines = RawSentences()
    for block in blocks:
        lines.add_lines(block)
    return lines


def _blocks(lines: Iterable[str]) -> Iterator[bytes]:
    rest = iter(lines)
    while block := "".join(line.replace("\n", " ") + "\n" for line in islice(rest, _LINES_IN_A_BLOCK)):
        yield block.encode()
