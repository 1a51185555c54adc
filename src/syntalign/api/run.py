"""The main job: parallel text in; links, a model, vectors, a dictionary and a report out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Unpack

from syntalign.alignment.encoder.encoding import keeping_similarities
from syntalign.api.dictionary import bound_by_glossary
from syntalign.api.embed import embed
from syntalign.api.options import LinkOptions, TextOptions, TreeOptions, link_source, shared_options
from syntalign.api.targets import folder_for, for_each_target
from syntalign.api.view import report_of
from syntalign.corpus import documents
from syntalign.corpus.files import title_of
from syntalign.corpus.reading import Corpus, read
from syntalign.data.bitext import Bitext
from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE, BilingualVectors
from syntalign.embedding.settings import chosen_settings
from syntalign.errors import UsageError
from syntalign.formats.dictionary import DICTIONARY_FILE, write_run_dictionary
from syntalign.formats.pharaoh import write_links
from syntalign.formats.sentence_pairs import write_tmx
from syntalign.linking.aligner import MODEL_FILES, MODEL_FOLDER, Aligner
from syntalign.linking.results import AlignedCorpus, rereading
from syntalign.runtime.jobs import long_job
from syntalign.runtime.manifest import read_manifest
from syntalign.runtime.model_archive import ARCHIVE, holds_vectors
from syntalign.runtime.output import PathName, open_output, output_folder
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.terminology.dictionary import extract_dictionary

LINKS_FILE = "links.txt"
REPORT_FILE = "report.html"
SENTENCES_FILE = "sentences.tmx"
_SAMPLE = tuple(Path(__file__).parent.parent / "sample" / f"sample.{code}.conllu" for code in ("en", "de"))


@dataclass(frozen=True)
class Results:
    """What `run` made. `translate(results.folder, word)` looks words up in its dictionary."""

    folder: Path
    links: AlignedCorpus
    _aligner: Aligner | None = field(repr=False)
    vectors: BilingualVectors

    @property
    def aligner(self) -> Aligner:
        """The model that was trained or loaded."""
        if self._aligner is None:
            raise UsageError("this run was given its links, so it has no aligner; make one with `train`")
        return self._aligner


class _Options(LinkOptions, TextOptions, TreeOptions, total=False):
    sample: Annotated[int | None, "Train the aligner on so many random pairs, and align them all."]


@for_each_target(output=folder_for)
@shared_options
def run(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName,
    preset: str | None = None,
    min_count: int | None = None,
    keep_case: bool = False,
    binary: bool = False,
    force: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[_Options],
) -> Results:
    """Align a corpus, train its word vectors and extract its dictionary.

    The folder `output` gets links.txt, model/, source.vec, target.vec, dictionary.tsv and report.html, all of them or
    none. Given `links`, there is no model; given documents, sentences.tmx has the pairs that the links belong to. A
    side that has trees gets syntactic contexts for its vectors. `force` replaces files there that are not ours, or were
    edited. `resume` and `cluster` are those of `align`; `preset`, `min_count`, `keep_case` and `binary` are those of
    `embed`. The dictionary is that of `dictionary`, with its terms in lower case unless `keep_case`, and with the best
    entry of each linked word that would otherwise have none.
    """
    chosen_settings(preset, min_count=min_count)
    linking = link_source(options, job_uses_seed=True)
    seed, threads, model_file = linking.seed, linking.threads, f"{MODEL_FOLDER}/{ARCHIVE}"
    # A model that is loaded from this very folder stays as it is.
    saves_model = linking.links is None and Path(output, model_file).resolve() not in (
        Path(file).resolve() for file in linking.files
    )
    names = [LINKS_FILE, DICTIONARY_FILE, SOURCE_FILE, TARGET_FILE, REPORT_FILE, *[model_file] * saves_model]
    names += [SENTENCES_FILE] * documents.accepts(source, target)
    with (
        guard_outputs(inputs=[source, target, linking], folders={output: names}, force=force),
        long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=threads),
    ):
        bitext = linking.read(source, target)
        linking, is_ruled_out = bound_by_glossary(linking, bitext)
        if linking.links is not None:
            _notice_other_models(Path(output), model_file)
        aligner = linking.aligner(bitext) if linking.links is None else None
        with keeping_similarities(bitext):  # for the report's scores
            links = linking.alignments(bitext) if aligner is None else aligner.align(bitext, threads=threads)
            vectors = embed(
                bitext, links=links, preset=preset, min_count=min_count, keep_case=keep_case, seed=seed, threads=threads
            )
            with output_folder(output, supersedes=[SENTENCES_FILE, *[model_file] * (aligner is None)]) as folder:
                if (pairs := documents.documents_of(bitext)) is not None:
                    with open_output(folder / SENTENCES_FILE) as stream:
                        write_tmx(pairs, stream)
                with open_output(folder / LINKS_FILE) as stream:
                    write_links(links, stream)
                with open_output(folder / DICTIONARY_FILE) as stream:
                    entries = extract_dictionary(bitext, links, every_word=True, is_ruled_out=is_ruled_out)
                    write_run_dictionary(entries, stream, keep_case=keep_case)
                if aligner is not None and saves_model:
                    aligner.save(folder / MODEL_FOLDER)
                vectors.save(folder, binary=binary)
                report_of(bitext, links, aligner, vectors, title_of(source, target), linking).save(folder / REPORT_FILE)
        reread = rereading(linking.reading_for(source, target), source, target)
    return Results(Path(output), AlignedCorpus(links, bitext, reread), aligner, vectors)


def _notice_other_models(folder: Path, superseded: str) -> None:
    """An earlier run's model goes, if it is untouched. Any other is the user's."""
    entry = read_manifest(folder).get(superseded)
    for name in MODEL_FILES:
        if holds_vectors(file := folder / name) is False and not (
            name == superseded and entry and entry.describes(file)
        ):
            log.warning(f"{file} stays, and --load will take it, though it did not make these links.")


def read_sample() -> Bitext:
    return read(*_SAMPLE)


def demo(output: PathName = "syntalign-demo", *, force: bool = False, threads: int | None = None) -> Results:
    """`run` on about 1,000 model-written English-German pairs, with spaCy's trees. It downloads nothing."""
    return run(*_SAMPLE, output=output, languages="en,de", force=force, threads=threads)
