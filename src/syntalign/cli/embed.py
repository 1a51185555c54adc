"""`syntalign embed`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from syntalign.cli.jobs import Cluster, Resume
from syntalign.cli.linking import GlossaryFile
from syntalign.cli.options import Binary, KeepCase, MinCount, OutputFolder, Preset, Quiet, Seed, Source, Target, Threads
from syntalign.cli.outputs import folder_name
from syntalign.cli.reading import Reading, with_reading
from syntalign.errors import UsageError

if TYPE_CHECKING:
    from syntalign.data.bitext import Text

_MODEL_HELP = (
    "mixed, biskip, depbiwe, depbiwe-r, depbiwe-wv, depbow or clc; or sgns or depwe, which train each language "
    "by itself and need no TARGET.  [default: mixed]"
)
_LINKS_HELP = "The corpus's links; or monotonic, for the diagonal; or none, for clc.  [default: align it first]"
_TEXT_HELP = "For depbow: more text in the {} language, without a translation."
_VECTORS_HELP = "For depbow and depbiwe-wv: pretrained {} vectors, from word2vec or fastText (.vec)."
_RATE_HELP = "For depbow: the window space's learning rate.  [default: 0.000025 for pretrained vectors]"
_MATRIX_HELP = "For depbow and depbiwe-wv: write the tree vectors, the window vectors or their sum."


def _count(flag: str, text: str, default: str) -> Any:
    return typer.Option(flag, metavar="N", help=f"{text}  [default: {default}]")


def _path(flag: str, text: str, metavar: str = "FILE", **options: Any) -> Any:
    return typer.Option(flag, metavar=metavar, readable=False, help=text, **options)


@with_reading
def embed(
    source: Source,
    output: OutputFolder,
    target: Target = None,
    links: Annotated[str | None, typer.Option("--links", metavar="FILE", help=_LINKS_HELP)] = None,
    glossary: GlossaryFile = None,
    model: Annotated[str | None, typer.Option("--model", metavar="NAME", help=_MODEL_HELP)] = None,
    preset: Preset = None,
    dimensions: Annotated[int | None, _count("--dimensions", "The length of a vector.", "200")] = None,
    epochs: Annotated[int | None, _count("--epochs", "Passes over the corpus.", "10; more if it is small")] = None,
    negatives: Annotated[int | None, _count("--negatives", "Negative samples for each context.", "5")] = None,
    window: Annotated[int | None, _count("--window", "Context words on each side.", "3")] = None,
    min_count: MinCount = None,
    keep_case: KeepCase = False,
    source_text: Annotated[Path | None, _path("--source-text", _TEXT_HELP.format("source"))] = None,
    target_text: Annotated[Path | None, _path("--target-text", _TEXT_HELP.format("target"))] = None,
    source_vectors: Annotated[Path | None, _path("--source-vectors", _VECTORS_HELP.format("source"))] = None,
    target_vectors: Annotated[Path | None, _path("--target-vectors", _VECTORS_HELP.format("target"))] = None,
    window_rate: Annotated[float | None, typer.Option("--window-rate", metavar="RATE", help=_RATE_HELP)] = None,
    matrix: Annotated[str, typer.Option("--matrix", metavar="NAME", help=_MATRIX_HELP)] = "sum",
    binary: Binary = False,
    contexts: Annotated[bool, typer.Option("--contexts", help="Write the context vectors too.")] = False,
    save: Annotated[
        Path | None, _path("--save", "Store the model in this folder.", "DIR", callback=folder_name)
    ] = None,
    load: Annotated[Path | None, _path("--load", "Train on from the model that --save stored.", "DIR")] = None,
    *,
    resume: Resume = False,
    cluster: Cluster = None,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Train word vectors for both languages in one space.

    DIR gets source.vec and target.vec. With --threads 1, the same seed gives the same vectors.
    """
    from syntalign.api.embed import carry_out, pairs_or_text
    from syntalign.api.embedding_plan import Plan
    from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE
    from syntalign.linking.given import check_one_standard_input
    from syntalign.runtime.jobs import long_job
    from syntalign.runtime.output import check_folder_writable, check_not_an_input
    from syntalign.runtime.progress import log

    counts = {"dimensions": dimensions, "epochs": epochs, "negatives": negatives, "window": window}
    plan = Plan(
        model=model,
        asked={"preset": preset, **counts, "min_count": min_count, "window_rate": window_rate},
        keep_case=keep_case,
        links=links,
        glossary=glossary,
        texts=(source_text, target_text),
        vectors=(source_vectors, target_vectors),
        matrix=matrix,
        load=load,
        seed=seed,
        threads=threads,
        tokenize=reading.tokenize,
        encoding=reading.encoding,
    )
    if model == "clc" and (contexts or save):
        raise UsageError("clc keeps only its word vectors; leave out --contexts and --save")
    files = [source, target, links, glossary, source_text, target_text, source_vectors, target_vectors, *reading.files]
    check_one_standard_input(*files)
    for folder in (output, save or output):
        check_folder_writable(folder)
    for name in (SOURCE_FILE, TARGET_FILE):
        check_not_an_input(output / name, *files)

    read_pairs = partial(reading.read, source, target, threads=threads)
    with long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=threads):
        if target is None and not plan.bilingual:
            vectors = carry_out(
                plan, pairs_or_text(source, read_pairs, partial(_one_language, source, reading, threads))
            )
        else:
            vectors = carry_out(plan, read_pairs())
        vectors.save(output, binary=binary, contexts=contexts)
        if save and vectors.model:
            vectors.model.save(save)
    sizes = f"{len(vectors.source):,}" + f" source and {len(vectors.target):,} target" * bool(vectors.target)
    log.info(f"Wrote vectors of {sizes} words to {output}.")


def _one_language(source: Path, reading: Reading, threads: int | None) -> "Text":
    from syntalign.api.parse import parse
    from syntalign.corpus.reading import read_text
    from syntalign.corpus.tree_files import attach_trees, read_tree_file

    if reading.target_parser or reading.target_trees:
        raise UsageError("SOURCE is one language, and there is no TARGET for the target's trees; leave them out")
    if reading.source_parser and reading.source_trees:
        raise UsageError("--source-parser and --source-trees each supply the trees; give one of the two")
    options: dict[str, Any] = {"tokenize": reading.tokenize, "encoding": reading.encoding}
    if reading.source_parser:
        return parse(source, parser=reading.source_parser, threads=threads, **options)
    text = read_text(source, **options)
    if reading.source_trees:
        return attach_trees(text, read_tree_file(reading.source_trees, reading.encoding), "source")
    return text
