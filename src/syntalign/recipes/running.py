"""The main job: parallel text in; links, a model, vectors and a dictionary out."""

from dataclasses import dataclass
from pathlib import Path

from syntalign.alignment.decoding import Decoding
from syntalign.data.alignments import Alignments
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.extract.dictionary import build_lexicon
from syntalign.formats.dictionary import DICTIONARY_FILE, write_dictionary
from syntalign.formats.pharaoh import write_links
from syntalign.recipes.aligning import MODEL_FOLDER, Aligner, train
from syntalign.recipes.embedding import check_options, embed
from syntalign.recipes.reading import Corpus, read
from syntalign.runtime.output import PathName, check_folder_writable, open_output, output_folder

LINKS_FILE = "links.txt"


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
    threshold: float | None = None,
    preset: str | None = None,
    min_count: int | None = None,
    keep_case: bool = False,
    binary: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Results:
    """Align a corpus, train its word vectors and extract its dictionary.

    The folder `output` gets links.txt, model/, source.vec, target.vec and dictionary.tsv, all of them or none. A side
    that has trees gets syntactic contexts for its vectors. `threshold` is that of `align`; `preset`, `min_count` and
    `keep_case` are those of `embed`; `binary` writes the vectors in word2vec's binary format.
    """
    check_run(output, threshold, preset, min_count)
    bitext = read(source, target, threads=threads)
    aligner = train(bitext, seed=seed, threads=threads)
    links = aligner.align(bitext, threshold=threshold, threads=threads)
    vectors = embed(
        bitext, links=links, preset=preset, min_count=min_count, keep_case=keep_case, seed=seed, threads=threads
    )
    with output_folder(output) as folder:
        with open_output(folder / LINKS_FILE) as stream:
            write_links(links, stream)
        with open_output(folder / DICTIONARY_FILE) as stream:
            write_dictionary(build_lexicon(bitext, links, keep_case=keep_case), stream)
        aligner.save(folder / MODEL_FOLDER)
        vectors.save(folder, binary=binary)
    return Results(Path(output), links, aligner, vectors)


def check_run(output: PathName, threshold: float | None, preset: str | None, min_count: int | None) -> None:
    """Refuse bad options before any long work."""
    Decoding(threshold=threshold)
    check_options(None, preset, min_count=min_count)
    check_folder_writable(output)
