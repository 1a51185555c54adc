"""Annotation carried from sentences to their translations. Each format has a class in a file of its own."""

import os
from collections.abc import Iterator, Sequence

from syntalign.corpus.conllu import is_conllu
from syntalign.errors import UsageError, check_choice
from syntalign.formats.jsonl import JSON_OBJECT
from syntalign.linking.given import Links, check_one_standard_input
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.projection.bio import is_bio
from syntalign.projection.inputs import Given, Projection, Translation
from syntalign.projection.spans import BioProjection, SpanProjection
from syntalign.projection.tags import TagProjection
from syntalign.projection.words import WordProjection
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log, progress
from syntalign.text.lines import display_name, read_lines

FORMATS: dict[str, type[Projection]] = {
    "tags": TagProjection,
    "bio": BioProjection,
    "spans": SpanProjection,
    "conllu": WordProjection,
}

_FEW_PAIRS = 300


def project(
    source: PathName | Sequence[str],
    target: Translation | None = None,
    *,
    format: str | None = None,
    links: Links | None = None,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
) -> list[str]:
    """Carry each sentence's annotation to its translation, and return each translation in the source's format.

    Args:
        source: A file with annotation, or a string in the same format for each sentence. Without `target`, a file
            with both sides and inline tags, such as TMX or XLIFF.
        target: The translation: a file, or a string or token list for each sentence.
        format: "tags", "bio", "spans" or "conllu". By default the source's content tells.
        links: The corpus's links. Without them it is aligned, by the model `load` or else by training.
        tokenize: The text is raw. That goes without saying for tags and spans, unless `links` are given.
    """
    linking = LinkSource(links=links, load=load, glossary=glossary, seed=seed, threads=threads, encoding=encoding)
    return list(projected(source, target, format, linking, languages=languages, tokenize=tokenize))


def projected(
    source: PathName | Sequence[str],
    target: Translation | None,
    format: str | None,
    linking: LinkSource,
    *,
    languages: str | Sequence[str] | None,
    tokenize: bool,
) -> Iterator[str]:
    """Each sentence's result; a sentence of several lines ends in a line break."""
    if format is not None:
        check_choice("format", format, FORMATS)
    check_one_standard_input(source, target, linking.links, linking.glossary)
    if target is None and (format not in (None, "tags") or not isinstance(source, str | os.PathLike)):
        raise UsageError("the translation is missing; only a file with inline tags can hold both sides")
    name, lines = "the source", []
    if isinstance(source, str | os.PathLike):
        name = display_name(source)
        lines = [] if target is None else list(read_lines(source, linking.encoding))
    elif not all(isinstance(sentence, str) for sentence in source):
        raise UsageError("the source must be a file's name, or a string for each sentence")
    else:
        format = format or _format_of(name, [line for sentence in source[:100] for line in _block(sentence)])
        is_in_blocks = format in ("bio", "conllu")
        lines = [line for sentence in source for line in _block(sentence)] if is_in_blocks else list(source)
    format = format or _format_of(name, lines)
    kind = FORMATS[format]
    tokenize = tokenize or (kind.is_raw and linking.links is None)
    both_sides = source if target is None and isinstance(source, str | os.PathLike) else None
    projection = kind(Given(name, format, lines, target, both_sides, languages, tokenize, linking.encoding))
    bitext = projection.bitext
    if linking.links is None and linking.load is None and len(bitext) < _FEW_PAIRS:
        log.warning(f"Links learned from fewer than {_FEW_PAIRS} pairs are poor; --load a model of more text.")
    links = linking.alignments(bitext)
    with progress("Projecting", len(bitext)) as advance:
        for result in projection.results(links):
            yield result
            advance(1)


def _block(sentence: str) -> list[str]:
    return [*(line.removesuffix("\r") for line in sentence.split("\n")), ""]


def _format_of(name: str, lines: list[str]) -> str:
    start = "".join(f"{line}\n" for line in lines[:100])
    # Some files of labels have CoNLL-U's comments, but not its ten columns.
    if is_conllu(name, start.encode(errors="replace")) and (
        any(line.count("\t") >= 9 for line in lines[:100]) or not is_bio(lines)
    ):
        return "conllu"
    if JSON_OBJECT.match(next((line for line in lines if line.strip()), "")):
        return "spans"
    return "bio" if is_bio(lines) else "tags"
