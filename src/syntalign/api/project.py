"""Annotation carried from sentences to their translations."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple, Unpack

import numpy as np

from syntalign.api.options import LinkOptions, TextOptions, link_source, shared_options
from syntalign.api.targets import file_for, for_each_target
from syntalign.corpus.building import cell_text
from syntalign.corpus.conllu import is_conllu, read_conllu
from syntalign.corpus.files import CorpusFile, Request, Side
from syntalign.corpus.frames import as_list, index_of, is_missing
from syntalign.corpus.in_memory import InMemory, read_in_memory
from syntalign.corpus.plain import read_plain
from syntalign.corpus.reading import Corpus, Sentences
from syntalign.corpus.registry import CONLLU, distinct_format
from syntalign.corpus.token_lists import are_strings, read_token_lists
from syntalign.data.bitext import Bitext, Text
from syntalign.data.origins import Origins
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.sampling import first_sentences
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.jsonl import JSON_OBJECT, json_line
from syntalign.formats.links import is_named_json
from syntalign.linking.given import check_one_standard_input
from syntalign.linking.source import LinkSource
from syntalign.projection.bio import BioLabels, has_label_column
from syntalign.projection.conllu import Treebank
from syntalign.projection.placing import Placer
from syntalign.projection.spans import CharacterSpans
from syntalign.projection.tags import InlineTags, has_tags
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log, progress
from syntalign.text.lines import display_name, lines_in, read_lines

FORMATS = ("tags", "bio", "spans", "conllu")

_Annotation = InlineTags | BioLabels | CharacterSpans | Treebank
_SUFFIXES = {InlineTags: (".html", ".xml"), Treebank: (".conllu",)}
_SAMPLE_LINES = 100
_LINES_IN_A_BLOCK = 2000


class _Translation(NamedTuple):
    side: Side
    conllu_lines: list[str]  # Empty for any other format.


class _Options(LinkOptions, TextOptions):
    pass


@for_each_target(output=file_for)
@shared_options
def project(
    source: PathName | Sequence[str] | InMemory,
    target: Sentences | Sequence[str] | InMemory | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    **options: Unpack[_Options],
) -> list[str]:
    """Carry each sentence's annotation to its translation, and return each translation in the source's format.

    The translation's words never change. Text with tags or spans is taken as raw, unless links or gold are given.

    Args:
        source: A file with annotation, or a string in the same format for each sentence. Without `target`, a file
            or frame with both sides and inline tags, such as TMX or XLIFF.
        target: The translation: a file, or a string or token list for each sentence. A null is an empty sentence.
        output: A file to write the results to as well; "-" is standard output. If it is named .jsonl, each result
            is in an object with its pair's "file" and "id".
        format: "tags", "bio", "spans" or "conllu". By default the source's structure tells.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    # Given links count the tokens that the user made. Else text with tags or spans is raw, whatever a model's was.
    is_raw = options.get("tokenize")
    if is_raw is None:
        is_raw = options.get("links") is None and options.get("gold") is None
    linking = link_source({**options, "tokenize": True} if is_raw and target is None else options)
    check_one_standard_input(source, target, *linking.files)
    with guard_outputs(inputs=[source, target, linking], files=[output]):
        annotation: _Annotation
        if target is not None:
            labels = _labels(source, target)
            sides = _listed(source, "the source"), _listed(target, "the target")
            annotation, bitext = _read_two(*sides, format, linking, is_raw)
            bitext = bitext if labels is None else replace(bitext, origins=labels.take(np.arange(len(bitext))))
        elif format in (None, "tags") and not _are_lines(source):
            annotation, bitext = _read_both_sides(source, linking, is_raw)
        else:
            raise UsageError("the translation is missing; only a file with inline tags can hold both sides")
        check_suffix(output, "the annotated translations alone", _SUFFIXES.get(type(annotation), ()))
        if isinstance(annotation, Treebank):
            found, results = annotation.project(bitext, linking.alignments(bitext)), []
        else:
            found, results = annotation.project(Placer(bitext, linking)), []
        with progress("Projecting", len(bitext)) as advance:
            for result in found:
                results.append(result)
                advance(1)
        if output is not None:
            as_rows = is_named_json(output) and not isinstance(annotation, CharacterSpans)
            file = display_name(source) if isinstance(source, str | os.PathLike) else None
            if target is not None and file is not None:
                bitext = replace(bitext, origins=Origins.counted(file, len(bitext)))
            with open_output(output) as stream:
                lines = _rows(results, bitext) if as_rows else results
                stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)
    return results


def _rows(results: list[str], bitext: Bitext) -> Iterator[str]:
    for pair, result in enumerate(results):
        file, key = bitext.file_and_id(pair)
        yield json_line({"file": file, "id": key, "text": result})


def _labels(source: Any, target: Any) -> Origins | None:
    """The index of two pandas Series, which must not be out of step."""
    if not (index_of(source) and index_of(target)):
        return None
    return next(read_in_memory(source, target, Request())).origins


def _listed(given: Any, name: str) -> Any:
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
    if isinstance(source, str | os.PathLike):
        name, lines = display_name(source), list(read_lines(source, linking.reading.encoding))
    elif all(isinstance(sentence, str) for sentence in source):
        name = "the source"
        lines = [line.removesuffix("\r") for sentence in source for line in [*sentence.split("\n"), ""]]
    else:
        raise UsageError("the source must be a file's name, or a string for each sentence")
    translation = _read_translation(target, linking.reading.encoding)
    format = format or _format_of(name, lines, translation.side.text)
    sentences = lines if isinstance(source, str | os.PathLike) else source

    annotation: _Annotation
    if format == "tags":
        annotation = InlineTags(sentences, translation.side.text.written or (), name, are_segments=False)
    elif format == "spans":
        annotation = CharacterSpans(sentences, name, is_file=isinstance(source, str | os.PathLike))
    elif format == "bio":
        annotation = BioLabels(lines, name)
    else:
        annotation = Treebank(read_conllu(_blocks(lines), name), lines, name, translation.conllu_lines)

    if isinstance(annotation.source, Text):
        text, other = annotation.source, _tokens_of(translation.side, target, linking)
    else:
        reading = replace(linking.reading_for(name, name), tokenize=is_raw)
        text, other = reading.tokenized(_raw_side(annotation.source, name), 0), reading.tokenized(translation.side, 1)
    # Blank lines at the end of either side are dropped where the other has ended.
    count = min(len(text), len(other))
    if not count or any(side.tokens.offsets[count] != side.tokens.offsets[-1] for side in (text, other)):
        raise InputError(
            f"{name} has {len(text):,} sentences and {translation.side.name} has {len(other):,}; "
            "each sentence needs exactly one translation, on a line of its own. "
            f"The source was read with --format {format}"
        )
    return annotation, replace(linking.reading, tokenize=False).read(
        first_sentences(text, count), first_sentences(other, count)
    )


def _tokens_of(side: Side, given: Sentences | Sequence[str], linking: LinkSource) -> Text:
    """The translation of a source that is in tokens. Lines are split as a loaded model's were."""
    tokenize, reading = linking.reading.tokenize, linking.reading_for(side.name, side.name)
    if tokenize is not None or not (isinstance(given, str | os.PathLike) or _are_lines(given)):
        return replace(reading, tokenize=tokenize).tokenized(side, 1)
    text = reading.tokenized(side, 1)
    if text.tokenizer and text.was_split:
        log.info(f"{side.name} is tokenized as the model's text was. If it holds tokens already, pass --no-tokenize.")
    return text


def _read_both_sides(path: Corpus, linking: LinkSource, is_raw: bool) -> tuple[InlineTags, Bitext]:
    both = linking.read(path, keep_text=True)
    name, markup = display_name(path) if isinstance(path, str | os.PathLike) else "the table", both.source.markup
    tags = InlineTags(
        markup or both.source.written or (), both.target.written or (), name, are_segments=bool(markup), bitext=both
    )
    if markup is None:  # Plain lines were read with their tags as words.
        side, reading = _raw_side(tags.source, name), replace(linking.reading_for(path), tokenize=is_raw)
        side = side._replace(text=replace(side.text, language=both.source.language))
        both = replace(both, source=reading.tokenized(side, 0, notices=False))
    return tags, both


def _read_translation(given: Any, encoding: str) -> _Translation:
    """It may be a pipe, and so is read once."""
    name = "the target"
    if isinstance(given, Text):
        return _Translation(Side(given, name, is_plain=given.trees is None), [])
    if _are_lines(given):
        return _Translation(_raw_side(given, name), [])
    if not isinstance(given, str | os.PathLike):
        return _Translation(Side(read_token_lists(given, name, raw=True, keep_text=True), name, is_plain=True), [])
    file = CorpusFile(given, Request(encoding=encoding))
    if kind := distinct_format(file):
        raise InputError(
            f"a {kind.name} file holds both languages; give it alone, to project its inline tags", file.name
        )
    name, blocks = file.name, file.blocks()
    if CONLLU.matches(file):
        lines = list(lines_in(blocks))
        return _Translation(Side(read_conllu(_blocks(lines), name, keep_text=True), name, is_plain=False), lines)
    return _Translation(Side(read_plain(blocks, keep_text=True), name, is_plain=True), [])


def _are_lines(given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(line, str) for line in given)


def _format_of(name: str, lines: list[str], translation: Text) -> str:
    """`lines` are a file's, or else those of each string with a blank one after it."""
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    is_tagged = any(map(has_tags, start))
    looks_like_conllu = is_conllu(name, "".join(f"{line}\n" for line in start).encode(errors="replace"))
    if looks_like_conllu and any(line.count("\t") >= 9 for line in start):
        return "conllu"
    if start and JSON_OBJECT.match(start[0]) and (start[0].rstrip().endswith("}") or not is_tagged):
        return "spans"
    if not has_label_column(lines):
        return "conllu" if looks_like_conllu and not is_tagged else "tags"
    # BIO has a paragraph for each translation, and tagged text has a line.
    paragraphs = [len(list(group)) for is_filled, group in groupby(lines, lambda line: bool(line.strip())) if is_filled]
    if max(paragraphs) == 1:  # Either sentences of one token, or whole sentences.
        are_columns = all("\t" in line or len(line.split()) == 2 for line in start)
        return "bio" if are_columns and not is_tagged else "tags"
    translations = np.flatnonzero(translation.tokens.lengths).max(initial=0) + 1  # Without blank lines at the end.
    return "tags" if sum(paragraphs) <= translations else "bio"


def _raw_side(sentences: Sequence[str], name: str) -> Side:
    """Split at spaces, as the lines of a file are. Unlike those, a sentence may hold a line break."""
    return Side(replace(read_plain(_blocks(sentences)), written=RawSentences(sentences)), name, is_plain=True)


def _blocks(lines: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(lines), _LINES_IN_A_BLOCK):
        yield "".join(line.replace("\n", " ") + "\n" for line in lines[start : start + _LINES_IN_A_BLOCK]).encode()
