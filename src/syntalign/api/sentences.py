"""From a document and its translation to pairs of sentences."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from syntalign.corpus.workbook import check_can_write
from syntalign.documents.aligning import UNTRANSLATED, DocumentFiles, align_files, summary
from syntalign.documents.pairs import SentencePairs
from syntalign.documents.reading import suffix_of
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.sentence_pairs import TABLES, PairTable, write_beads, write_lines, write_tmx, write_xliff
from syntalign.linking.aligner import Aligner
from syntalign.linking.glossary import Glossary, check_exists
from syntalign.linking.sentence_help import known_translations, sentence_encoder
from syntalign.linking.source import LinkSource, Trained
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.text.languages import language_pair, same_language

_SUFFIXES = {
    "tmx": [".tmx"],
    "xliff": [".xlf", ".xliff"],
    "tsv": [".tsv"],
    "xlsx": [".xlsx"],
    "jsonl": [".jsonl", ".ndjson"],
    "beads": [".beads"],
    "lines": [],
}
_WITHOUT_UNPAIRED = ("tmx", "lines")


@naming_arguments
def sentences(
    source: PathName,
    target: PathName | None = None,
    *,
    output: PathName | Sequence[PathName] | None = None,
    format: str | None = None,
    unpaired: PathName | None = None,
    threshold: float | None = None,
    lines: bool = False,
    languages: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    load: Trained | None = None,
    glossary: Glossary | None = None,
    encoder: PathName | None = None,
    threads: int | None = None,
    force: bool = False,
) -> SentencePairs:
    """Pair the sentences of a document and its translation. The result can be passed to any call as its corpus.

    Args:
        source: A docx, odt, HTML, EPUB, Markdown, PDF, subtitle or plain text file, or a folder of such.
        target: Its translation. The files of two folders are paired by name, whatever language marks those carry.
            Without it, `source` is a folder with both languages.
        output: A file whose name tells its format; or two, for the source's and the target's lines. For the beads
            of folders, a folder.
        format: "tmx", "xliff", "tsv", "xlsx", "jsonl", "lines" or "beads", where the name does not tell.
        unpaired: A table (TSV, xlsx or JSON Lines) for the sentences without a partner, which TMX and lines lack.
        threshold: Leave sentences unpaired if their pair's confidence is below this. By default only text that was
            left untranslated is, and not even that in beads.
        lines: The files are plain text with one sentence on each line.
        languages: The source and the target language, as "en,de". By default the files' names or words tell.
        encoding: The encoding of files that are text and do not state their own.
        load: A trained aligner or its folder, whose translations help.
        glossary: Terms and their translations (a file, pairs or a mapping), likewise.
        encoder: A multilingual encoder's name or folder, likewise.
        threads: How many cores to use; all by default. The result does not depend on it.
        force: Replace files in the folder for beads that syntalign did not write.
    """
    if not all(isinstance(file, str | os.PathLike) for file in (source, source if target is None else target)):
        raise UsageError("give the names of two documents or folders; for text in memory, write it to files first")
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    outputs = [output] if isinstance(output, str | os.PathLike) else list(output or ())
    format, unpaired_format = _format_of(outputs, format), _format_of([unpaired] if unpaired else [], None)
    if unpaired_format not in TABLES:
        raise UsageError(f"--unpaired writes a table; end {unpaired} in .tsv, .xlsx or .jsonl")
    if [os.fspath(file) for file in (*outputs, unpaired) if file].count("-") > 1:
        raise UsageError("only one result can go to standard output; give the others a file each")
    if "xlsx" in (format, unpaired_format):
        check_can_write()
    pair = language_pair(languages)
    model = None if load is None else LinkSource(load=load)
    check_exists(glossary)
    files = DocumentFiles.of(source, target, pair)
    folders = {}
    if format == "beads" and outputs and (files.folders or Path(outputs[0]).is_dir()):
        if os.fspath(outputs[0]) == "-":
            raise UsageError("the beads of folders go into a folder, a file for each pair; name it with -o")
        folders = {outputs[0]: [f"{each.name}.beads" for each in files.pairs]}
        outputs = [Path(outputs[0], name) for name in folders[outputs[0]]]
    named = [unpaired] if folders else [*outputs, unpaired]
    with guard_outputs(inputs=[files, model, glossary], files=named, folders=folders, force=force):
        aligner, encode = model.loaded if model else None, sentence_encoder(encoder, threads)
        pairs = align_files(
            files,
            languages=pair,
            encoding=encoding,
            lines=lines,
            needs_languages=not (lines and outputs and format == "beads" and glossary is None),
            threshold=(0 if format == "beads" else UNTRANSLATED) if threshold is None else threshold,
            translations=partial(_translations, aligner, glossary, encoding),
            encode=encode,
            threads=threads,
        )
        if outputs:
            _write(pairs, outputs, format)
        if unpaired:
            with open_output(unpaired) as stream:
                TABLES[unpaired_format](PairTable(pairs.unpaired, pairs.languages), stream)
    log.info(summary(pairs))
    if outputs and format in _WITHOUT_UNPAIRED and not unpaired and pairs.unpaired:
        log.info("This format has no place for sentences without a partner; --unpaired FILE writes them.")
    return pairs


def _translations(
    aligner: Aligner | None, glossary: Glossary | None, encoding: str, languages: tuple[str | None, str | None]
) -> Iterable[tuple[str, str, float]]:
    known = [code for code in (aligner.languages if aligner else ()) if code]
    for language in filter(None, languages if len(known) == 2 else ()):
        if not any(same_language(language, code) for code in known):
            remedy = "load a model of these languages, or none"
            raise InputError(f"the model is for {' and '.join(known)}, and a document is in {language}; {remedy}")
    return known_translations(aligner, glossary, languages=languages, encoding=encoding)


def _format_of(outputs: list[PathName], format: str | None) -> str:
    if format is not None:
        check_choice("format", format, _SUFFIXES)
    named = (name for name, suffixes in _SUFFIXES.items() for file in outputs if suffix_of(file) in suffixes)
    format = format or ("lines" if len(outputs) == 2 else next(named, "tsv"))
    if outputs and len(outputs) != 1 + (format == "lines"):
        raise UsageError("give -o once; or twice for lines of text, as in -o pairs.en -o pairs.de")
    for file in outputs:
        check_suffix(file, f"sentence pairs as {format}", _SUFFIXES[format])
    return format


def _write(pairs: SentencePairs, outputs: list[PathName], format: str) -> None:
    if format == "beads":
        for documents, file in zip(pairs._documents, outputs, strict=True):
            with open_output(file) as stream:
                write_beads(documents, stream)
    elif format == "lines":
        with open_output(outputs[0]) as source, open_output(outputs[1]) as target:
            write_lines(pairs, source, target)
    elif format in TABLES:
        with open_output(outputs[0]) as stream:
            TABLES[format](PairTable(pairs.everything(), pairs.languages), stream)
    else:
        if not all(side.language for each in pairs._documents for side in (each.source, each.target)):
            log.warning("There is too little text to tell its language, which is written as und; give --languages.")
        with open_output(outputs[0]) as stream:
            (write_tmx if format == "tmx" else write_xliff)(pairs, stream)
