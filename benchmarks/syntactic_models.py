"""Accuracy and time of the syntactic models: python benchmarks/syntactic_models.py DATA

Every model runs with its default settings on hansards-10k, and syntactic-hmm also runs beside the default aligner on
hansards-100k. A time is the whole command's, from reading CoNLL-U to writing the links, with the kernels compiled.
"""

import argparse
import lzma
import tempfile
from pathlib import Path

from corpora import SETS, Corpus
from peers import run_syntalign

import syntalign
from syntalign.alignment.syntactic.options import HMM, MODELS
from syntalign.runtime.chunks import thread_count

RUNS = {"hansards-10k": ("joint", *MODELS), "hansards-100k": ("joint", HMM)}


def write_parsed_set(data: Path, name: str, into: Path, pairs: int | None = None) -> Corpus:
    """A set as CoNLL-U, cut to `pairs` sentences in all."""
    folder = data / SETS[name].folder
    corpus = Corpus(into / f"{name}-{pairs}.en.conllu", into / f"{name}-{pairs}.fr.conllu", folder / "test.gold")
    for path, language in ((corpus.source, "en"), (corpus.target, "fr")):
        parts = [(folder / f"{part}.{language}.conllu").read_bytes() for part in ("test", "dev")]
        parts.append(lzma.decompress((folder / f"train-100k.{language}.conllu.xz").read_bytes()))
        test, dev, training = (part.strip().split(b"\n\n") for part in parts)
        path.write_bytes(b"\n\n".join([*test, *dev, *training[: SETS[name].training_pairs]][:pairs]) + b"\n\n")
    return corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=RUNS, action="append", dest="sets")
    parser.add_argument("--only", choices=("joint", *MODELS), action="append")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    options = parser.parse_args()
    print("| Set | Model | AER | Precision | Recall | Seconds | Peak MB |\n|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        links = Path(folder, "links")
        for name in options.sets or RUNS:
            warming, corpus = (write_parsed_set(options.data, name, Path(folder), pairs) for pairs in (20, None))
            for model in (model for model in RUNS[name] if model in (options.only or RUNS[name])):
                run_syntalign(warming, links, options.threads, "--model", model)
                seconds, megabytes = run_syntalign(corpus, links, options.threads, "--model", model)
                scores = syntalign.evaluate_links(corpus.gold, links)
                accuracy = f"{scores.aer:.1f} | {scores.precision:.1f} | {scores.recall:.1f}"
                print(f"| {name} | {model} | {accuracy} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
