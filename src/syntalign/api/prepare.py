"""Encoding a corpus once, for any number of later runs."""

from typing import Any, Unpack

from syntalign.api.options import TextOptions, TreeOptions, reading_of, shared_options
from syntalign.api.targets import folder_for, for_each_target
from syntalign.corpus.prepared import HEADER, read_prepared, write_prepared
from syntalign.corpus.reading import Corpus
from syntalign.data.bitext import Bitext
from syntalign.runtime.jobs import long_job
from syntalign.runtime.output import PathName, output_folder
from syntalign.runtime.output_guard import guard_outputs

_TREES = ("heads", "relations", "tags", "relation-names.json", "tag-names.json")
_PARTS = ("words.json", "tokens", "offsets", *_TREES, "spans", "span-offsets", "span-names.json")
_FILES = [HEADER, *(f"{side}.{part}" for side in ("source", "target") for part in _PARTS)]
_FILES += ["source.origins", "source.ids", "source.id-offsets"]


class _Options(TextOptions, TreeOptions):
    pass


@shared_options
def prepare(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName,
    force: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[_Options],
) -> Bitext:
    """Store a corpus's tokens and trees in a folder, which then stands for the corpus in every call and command.

    The result is the stored corpus, memory-mapped. Several target languages get a subfolder each, and give a dict.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        output: The folder.
        force: Replace files in the folder that syntalign did not write, or that were changed since.
        resume: Go on from the checkpoint of an interrupted run with this `output`.
        cluster: Parse on the Dask cluster of this scheduler; "local" starts one.
    """
    # The files can be opened only when those of all targets have their names.
    folders: Any = _store(source, target, output=output, force=force, resume=resume, cluster=cluster, **options)
    if isinstance(folders, dict):
        return {language: read_prepared(folder) for language, folder in folders.items()}  # type: ignore[return-value]
    return read_prepared(folders)


@for_each_target(output=folder_for)
@shared_options
def _store(
    source: Corpus,
    target: Corpus | None,
    *,
    output: PathName,
    force: bool,
    resume: bool,
    cluster: str | None,
    **options: Unpack[_Options],
) -> PathName:
    reading = reading_of(options)
    with (
        guard_outputs(inputs=[source, target, reading], folders={output: _FILES}, force=force),
        long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=reading.threads),
    ):
        bitext = reading.read(source, target)
        with output_folder(output, supersedes=_FILES) as folder:
            write_prepared(bitext, folder)
    return output
