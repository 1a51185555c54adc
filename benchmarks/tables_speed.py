"""Time and peak memory of `syntalign tables`, from links that are already there.

python benchmarks/tables_speed.py DATA [--set hansards-100k]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from corpora import SETS, write_set
from peers import measure, run_syntalign

RUNS = (("lex,shortlist", 512), ("extract", 512), ("phrase-table", 512), ("phrase-table", 64))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=SETS, default="hansards-100k")
    options = parser.parse_args()
    print("| --kinds | --memory | Lines | Seconds | Peak MB |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, links = write_set(options.data, options.set, folder), folder / "links"
        run_syntalign(corpus, links, 2)
        tables = [sys.executable, "-m", "syntalign", "tables", "--quiet", "-o", folder / "out"]
        small = write_set(options.data, options.set, folder, pairs=10)
        measure([*tables, small.source, small.target], 2)  # Compiles.
        for kinds, memory in RUNS:
            shutil.rmtree(folder / "out")
            choices = "--links", links, "--kinds", kinds, "--memory", str(memory)
            cost = measure([*tables, corpus.source, corpus.target, *choices], 2)
            lines = sum(map(count_lines, (folder / "out").glob("[!.]*")))  # Not the manifest.
            print(f"| {kinds} | {memory} | {lines:,} | {cost.seconds:.1f} | {cost.megabytes:.0f} |", flush=True)


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


if __name__ == "__main__":
    main()
