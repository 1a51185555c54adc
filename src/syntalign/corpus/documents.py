"""A corpus that is two documents, two folders of them, or the pairs that `sentences` found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from syntalign.corpus.building import PairBuilder, joined
from syntalign.corpus.files import Batch, Request
from syntalign.corpus.inline import PlainText
from syntalign.data.bitext import Bitext
from syntalign.data.origins import Origins
from syntalign.documents.names import are_documents
from syntalign.documents.pairs import AlignedDocuments, SentencePairs
from syntalign.documents.paragraphs import TIME
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.languages import ModelLanguages, pick_pair


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentOrigins(Origins):
    """With these, the viewer can show the documents that a whole corpus came from."""

    pairs: SentencePairs


def documents_of(bitext: Bitext) -> SentencePairs | None:
    return bitext.origins.pairs if isinstance(bitext.origins, DocumentOrigins) else None


def accepts(source: object, target: object) -> bool:
    return isinstance(source, SentencePairs) or are_documents(source, target)


def _paired(source: PathName, target: PathName, request: Request) -> SentencePairs:
    """By the text alone, so that every command finds the same pairs, and one's links fit another's."""
    from syntalign.documents.aligning import DocumentFiles, align_files, summary

    if request.columns:
        raise UsageError("--columns picks the two sides from one table, and these are documents; leave it out")
    # What a loaded model is for says nothing about the documents.
    languages = None if isinstance(request.languages, ModelLanguages) else request.languages
    files = DocumentFiles.of(source, target, languages)
    pairs = align_files(files, languages=languages, encoding=request.encoding, threads=request.threads)
    log.info(summary(pairs))
    return pairs


def read(source: Any, target: Any, request: Request) -> Iterator[Batch]:
    """A pair's line is its source's line, paragraph or page. Its id is that place, and the number of its sentence."""
    if isinstance(source, SentencePairs) and target is not None:
        raise UsageError("pairs of sentences hold both sides; pass them alone")
    pairs = source if isinstance(source, SentencePairs) else _paired(source, target, request)
    if not len(pairs):
        raise InputError("no sentence has a translation; check that the files are one document in two languages")
    batch = joined(
        [_batch(documents, request) for documents in pairs._documents if documents.filled().all(axis=1).any()]
    )
    if (
        source is pairs
        and request.languages
        and all(pairs.languages)
        and pick_pair(request.languages, pairs.languages) == (1, 0)
    ):
        yield batch._replace(source=batch.target, target=batch.source)
    else:
        yield batch._replace(origins=DocumentOrigins(**vars(batch.origins), pairs=pairs))


def _batch(documents: AlignedDocuments, request: Request) -> Batch:
    builder, source = PairBuilder(documents.path, request.keep_text), documents.source
    for bead in documents.beads:
        if all(pair := documents.pair(bead)):
            sentence = bead.source[0] + 1
            line = sentence if source.unit == TIME else int(source.firsts[sentence - 1])
            builder.add(
                PlainText(pair.source), PlainText(pair.target), line, f"{pair.source_place}, sentence {sentence}"
            )
    return builder.batch((source.language, documents.target.language))
