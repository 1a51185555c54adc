"""Time and memory of reading large corpora: `python benchmarks/reading_speed.py DATA_FOLDER [--threads N]`."""

import argparse
import html
import lzma
import multiprocessing
import resource
import shutil
import tempfile
import time
from pathlib import Path

import pyarrow
from corpora import write_set
from pyarrow import parquet


def measure(name: str, paths: list[Path], threads: int, tokenize: bool) -> None:
    from syntalign.corpus.reading import read

    with tempfile.TemporaryDirectory() as folder:  # Load the kernels first, on each file's first lines.
        heads = [Path(folder, path.name) for path in paths]
        for path, head in zip(paths, heads, strict=True):
            if path.suffix == ".parquet":
                parquet.write_table(next(map(pyarrow.table, parquet.ParquetFile(path).iter_batches(9))), head)
                continue
            with path.open("rb") as stream:
                lines = stream.read(1 << 14)
            first = lines[: lines.index(b"\n\n" if path.suffix == ".conllu" else b"\n")]
            head.write_bytes(first + b"</body></tmx>" if path.suffix == ".tmx" else first)
        read(*heads, tokenize=tokenize)
    memory, cpu, wall = peak_megabytes(), time.process_time(), time.perf_counter()
    bitext = read(*paths, threads=threads, tokenize=tokenize)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    tokens = len(bitext.source.tokens.values) + len(bitext.target.tokens.values)
    size = sum(path.stat().st_size for path in paths)
    added = peak_megabytes() - memory
    print(f"| {name} | {size / 1e6:.0f} | {tokens / 1e6:.1f}M | {wall:.2f} | {cpu:.2f} | {added:.0f} |", flush=True)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def unpacked(path: Path, into: Path) -> Path:
    with lzma.open(path) as packed, (into / path.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return into / path.stem


def as_tmx(source: Path, target: Path, path: Path) -> Path:
    with source.open("rb") as english, target.open("rb") as french, path.open("w", encoding="utf-8") as memory:
        memory.write('<tmx version="1.4"><header srclang="en"/><body>')
        for pair in zip(english, french, strict=True):
            left, right = (html.escape(" ".join(line.decode().split())) for line in pair)
            memory.write(
                f'<tu><tuv xml:lang="en"><seg>{left}</seg></tuv><tuv xml:lang="fr"><seg>{right}</seg></tuv></tu>\n'
            )
        memory.write("</body></tmx>")
    return path


def as_parquet(source: Path, target: Path, path: Path) -> Path:
    """In Hugging Face's layout."""
    english, french = (file.read_bytes().decode().split("\n")[:-1] for file in (source, target))
    pairs = pyarrow.StructArray.from_arrays([pyarrow.array(english), pyarrow.array(french)], ["en", "fr"])
    parquet.write_table(pyarrow.table({"translation": pairs}), path, row_group_size=100_000)
    return path


def write_inputs(data: Path, into: Path) -> list[tuple[str, list[Path], bool]]:
    hansards = write_set(data, "hansards-all", into)
    with (
        hansards.source.open("rb") as source,
        hansards.target.open("rb") as target,
        (into / "pairs").open("wb") as both,
    ):
        both.writelines(left[:-1] + b" ||| " + right for left, right in zip(source, target, strict=True))
    smaller = write_set(data, "hansards-100k", into)
    trees = [unpacked(data / "europarl-en-fr" / f"train.{side}.conllu.xz", into) for side in ("en", "fr")]
    return [
        ("hansards-all, two files", [hansards.source, hansards.target], False),
        ("hansards-all, one file", [into / "pairs"], False),
        ("hansards-all, `--tokenize`", [hansards.source, hansards.target], True),
        ("hansards-all, Parquet (raw text)", [as_parquet(hansards.source, hansards.target, into / "a.parquet")], True),
        ("hansards-100k, TMX", [as_tmx(smaller.source, smaller.target, into / "memory.tmx")], False),
        ("europarl-en-fr, CoNLL-U", trees, False),
    ]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("--threads", type=int, default=2)
    arguments = options.parse_args()
    print("| Input | MB | Tokens | Seconds | CPU seconds | Added peak MB |\n|---|---|---|---|---|---|", flush=True)
    # A new process for each step, so that each peak is its own.
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for name, paths, tokenize in pool.apply(write_inputs, (arguments.data, Path(folder))):
            pool.apply(measure, (name, paths, arguments.threads, tokenize))


if __name__ == "__main__":
    main()
