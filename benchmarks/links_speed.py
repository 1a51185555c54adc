"""CPU seconds to write, read and symmetrize links, on one thread."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from syntalign.api.links import read_links, write_links
from syntalign.data.alignments import Alignments
from syntalign.data.link_sets import normalized
from syntalign.search.symmetrize import symmetrize

LENGTH = 20


def direction(pairs: int, seed: int) -> Alignments:
    """A link for each target word: on the diagonal, or for three words in ten somewhere near it."""
    generator = np.random.default_rng(seed)
    target = np.tile(np.arange(LENGTH, dtype=np.int32), pairs)
    moves = generator.integers(-3, 4, len(target), np.int32) * (generator.random(len(target)) < 0.3)
    links = np.column_stack([(target + moves).clip(0, LENGTH - 1), target])
    return normalized(Alignments(links, np.arange(pairs + 1) * LENGTH))


def jobs(pairs: int, file: Path) -> dict[str, Callable[[], object]]:
    forward, reverse = direction(pairs, 0), direction(pairs, 1).inverted()
    methods = ("intersect", "grow-diag-final-and", "moses-grow-diag-final-and")
    return {
        "write": partial(write_links, forward, file),
        "read": partial(read_links, file),
        **{method: partial(symmetrize, forward, reverse, method) for method in methods},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="?", default=1_000_000)
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "links.txt")
        for warm_up in jobs(10, file).values():
            warm_up()
        print(f"{pairs * LENGTH:,} links in each direction")
        for name, job in jobs(pairs, file).items():
            started = time.process_time()
            job()
            print(f"{name:<28}{time.process_time() - started:6.2f} s")


if __name__ == "__main__":
    main()
