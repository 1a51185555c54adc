"""The main job: parallel text in; links, a model, vectors, a dictionary and a report out."""

from dataclasses import dataclass
from pathlib import Path

from syntalign.alignment.decoding import Decoding
from syntalign.api.embed import check_options, embed
from syntalign.api.view import report_of, title_of
from syntalign.corpus.reading import Corpus, read
from syntalign.counting.lexicon import build_lexicon
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.formats.dictionary import DICTIONARY_FILE, write_dictionary
from syntalign.formats.pharaoh import write_links
from syntalign.linking.aligner import MODEL_FOLDER, Aligner
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource
from syntalign.runtime.output import PathName, check_folder_writable, check_not_an_input, open_output, output_folder

LINKS_FILE = "links.txt"
REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Results:
    """What `run` made. `translate(results.folder, word)` looks words up in its dictionary."""

    folder: Path
    links: Alignments
    aligner: Aligner
    vectors: BilingualVectors


def run(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName,
    glossary: Glossary | None = None,
    threshold: float | None = None,
    preset: str | None = None,
    min_count: int | None = None,
    keep_case: bool = False,
    binary: bool = False,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Results:
    """Align a corpus, train its word vectors and extract its dictionary.

    The folder `output` gets links.txt, model/, source.vec, target.vec, dictionary.tsv and report.html, all of them or
    none. A side that has trees gets syntactic contexts for its vectors. `glossary`, `threshold` and `sample` are
    those of `align`; `preset`, `min_count`, `keep_case` and `binary` are those of `embed` and its result's
    `save`.
    """
    linking = LinkSource(glossary=glossary, sample=sample, seed=seed, threads=threads)
    job = Job(output, linking, threshold, preset, min_count, keep_case, binary)
    return job.run(read(source, target, threads=threads), title_of(source, target))


@dataclass(frozen=True)
class Job:
    """The options of `run`. Make this before reading the corpus: it refuses bad ones."""

    output: PathName
    linking: LinkSource
    threshold: float | None = None
    preset: str | None = None
    min_count: int | None = None
    keep_case: bool = False
    binary: bool = False

    def __post_init__(self) -> None:
        Decoding(threshold=self.threshold)
        check_options(None, self.preset, min_count=self.min_count)
        check_folder_writable(self.output)
        # A dictionary that was corrected by hand makes a good glossary, and must not be written over.
        check_not_an_input(Path(self.output, DICTIONARY_FILE), *self.linking.files)

    def run(self, bitext: Bitext, title: str) -> Results:
        """The title is the report's."""
        seed, threads = self.linking.seed, self.linking.threads
        model = self.linking.model(bitext)
        aligner = Aligner(model)
        links = aligner.align(bitext, threshold=self.threshold, threads=threads)
        vectors = embed(
            bitext,
            links=links,
            preset=self.preset,
            min_count=self.min_count,
            keep_case=self.keep_case,
            seed=seed,
            threads=threads,
        )
        with output_folder(self.output) as folder:
            with open_output(folder / LINKS_FILE) as stream:
                write_links(links, stream)
            with open_output(folder / DICTIONARY_FILE) as stream:
                write_dictionary(build_lexicon(bitext, links, keep_case=self.keep_case), stream)
            aligner.save(folder / MODEL_FOLDER)
            vectors.save(folder, binary=self.binary)
            report_of(bitext, links, model, vectors, title, seed, threads).save(folder / REPORT_FILE)
        return Results(Path(self.output), links, aligner, vectors)
