"""Annotation carried from sentences to their translations."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Unpack

from syntalign.api.options import link_source, reading_of, shared_options
from syntalign.api.project_datasets import project_dataset, source_dataset
from syntalign.api.project_files import ProjectOptions, may_write_back, project_files
from syntalign.api.project_lines import listed, project_lines
from syntalign.api.targets import file_for, for_each_target
from syntalign.corpus.files import CorpusFile, is_path
from syntalign.corpus.in_memory import InMemory
from syntalign.corpus.reading import Sentences
from syntalign.corpus.writing import rereadable
from syntalign.errors import UsageError, check_choice
from syntalign.linking.given import check_one_standard_input
from syntalign.projection.datasets import holds_records
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs

FORMATS = ("tags", "bio", "spans", "conllu")


@shared_options
def project(
    source: PathName | Sequence[str] | InMemory,
    target: Sentences | Sequence[str] | InMemory | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    labels: str | Sequence[str] | None = None,
    **options: Unpack[ProjectOptions],
) -> Any:
    """Carry each sentence's annotation to its translation, and give the translations in the source's format.

    The translation's words never change. Text with tags or spans is taken as raw, unless links or gold are given.

    With several targets, as in `languages="en,de,fr"`, a translator's file gets the tags of all. Otherwise this runs
    for each, and returns a dict by target language; files are then named as in tagged.de.txt.

    Args:
        source: A file with annotation, a string in the same format for each sentence, or a dataset as dicts or a
            frame. Without `target`, a file, folder or frame with both sides and inline tags, such as XLIFF, TMX or PO.
        target: The translation: a file, or a string or token list for each sentence. A null is an empty sentence. For
            a dataset, it may also be the same dataset with its texts and questions translated.
        output: A file to write the results to; "-" is standard output. XLIFF, TMX and PO are copied there with the
            tags that their targets lack. If it is named .jsonl, each line is in an object with its "file" and "id".
        format: "tags", "bio", "spans" (any dataset) or "conllu". By default the source's structure tells. With
            "tags", a translator's file gives lines too.
        labels: The names of the class numbers in `ner_tags`, as "O,B-PER,I-PER", if the dataset does not hold them.

    Returns:
        A string for each translation; for dicts or a frame, the same kind. With `output`, nothing.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    check_one_standard_input(source, target, *(options.get(name) for name in ("links", "gold", "glossary")))
    with ExitStack() as stack:
        if labels is None and format is None and output is not None and may_write_back(source, target, output):
            source, target = stack.enter_context(rereadable(source, target))
            if project_files(source, target, output, dict(options)):
                return None
        return _project(source, target, output=output, format=format, labels=labels, **options)


@for_each_target(output=file_for)
@shared_options
def _project(
    source: Any,
    target: Any = None,
    *,
    output: PathName | None,
    format: str | None,
    labels: str | Sequence[str] | None,
    **options: Unpack[ProjectOptions],
) -> Any:
    # Given links count the tokens that the user made. Else text with tags or spans is raw, whatever a model's was.
    is_raw = options.get("tokenize")
    if is_raw is None:
        is_raw = options.get("links") is None and options.get("gold") is None
    linking = link_source({**options, "tokenize": True} if is_raw and target is None else options)
    check_one_standard_input(source, target, *linking.files)
    with guard_outputs(inputs=[source, target, linking], files=[output]), ExitStack() as stack:
        given, dataset = source, None
        if target is not None:
            request = reading_of(options).request()
            if not holds_records(source):
                given = CorpusFile(source, request) if is_path(source) else listed(source, "the source")
            dataset = source_dataset(given, format, stack)
        if dataset is not None:
            names = [name.strip() for name in labels.split(",")] if isinstance(labels, str) else labels
            return project_dataset(dataset, target, output, names, linking, stack, is_raw=is_raw)
        if labels is not None:
            raise UsageError("--labels names the class numbers of a dataset, and this is none; leave it out")
        return project_lines(source, given, target, output, format, linking, is_raw=is_raw)
