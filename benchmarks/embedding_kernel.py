"""The trainer's speed on europarl-en-fr with `--preset paper`, against the processor's multiply-add peak.

    python benchmarks/embedding_kernel.py DATA_FOLDER

Words are the tokens of both sides, before subsampling, in all epochs. The work counted is what the method needs: three
multiply-adds in each dimension for every pair of a word and a context, and of a word and one of its 30 negatives.
Padding, and the negatives that a batch draws beyond those, count as waste. The peak is that of a loop of independent
multiply-adds on as many threads. "Whole" is all of `embed` but reading and aligning; "kernel" leaves out the making
of examples too. Memory is the peak of what `embed` allocates.
"""

import argparse
import time
import tracemalloc
from pathlib import Path
from unittest import mock

import embedding_sets as sets
import numpy as np

from syntalign.api.embed import embed
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.embedding import skipgram, trainer
from syntalign.embedding.settings import PRESETS
from syntalign.runtime.chunks import map_in_order
from syntalign.runtime.jit import kernel
from syntalign.runtime.wide_lanes import WIDE, load_wide, multiply_add_wide, store_totals

_SUMS, _TURNS = 10, 50_000_000


@kernel
def multiply_adds(values: np.ndarray, turns: int, sums: np.ndarray) -> None:
    """Sums in the widest registers: more than two units with a latency of four cycles can keep in flight."""
    a, b, c, d = load_wide(values, 0), load_wide(values, 1), load_wide(values, 2), load_wide(values, 3)
    e, f, g, h = load_wide(values, 4), load_wide(values, 5), load_wide(values, 6), load_wide(values, 7)
    i, j, x, y = load_wide(values, 8), load_wide(values, 9), load_wide(values, 10), load_wide(values, 11)
    for _ in range(turns):
        a, b, c = multiply_add_wide(x, y, a), multiply_add_wide(x, y, b), multiply_add_wide(x, y, c)
        d, e, f = multiply_add_wide(x, y, d), multiply_add_wide(x, y, e), multiply_add_wide(x, y, f)
        g, h, i = multiply_add_wide(x, y, g), multiply_add_wide(x, y, h), multiply_add_wide(x, y, i)
        j = multiply_add_wide(x, y, j)
    store_totals(sums, 0, (a, b, c, d, e, f, g, h))
    store_totals(sums, 8, (i, j))


def peak(threads: int) -> float:
    """Multiply-adds for each second of processor time: the best of five tries."""
    values, seconds = np.ones(3 * WIDE, np.float32), []
    for _ in range(5):
        start = time.process_time()
        list(
            map_in_order(lambda _: multiply_adds(values, _TURNS, np.zeros(_SUMS, np.float32)), range(threads), threads)
        )
        seconds.append(time.process_time() - start)
    return threads * _TURNS * _SUMS * WIDE / min(seconds)


def measure(model: str, bitext: Bitext, links: Alignments, epochs: int, threads: int) -> None:
    calls = []

    def counted(matrices, examples, drawn, negatives, rate):
        start = time.thread_time()
        skipgram.descend(matrices, examples, drawn, negatives, rate)
        pairs = int((examples.stops - examples.starts).sum()) + len(examples.words) * negatives
        calls.append((3 * PRESETS["paper"]["dimensions"] * pairs, time.thread_time() - start))

    best = peak(threads)
    with mock.patch.object(trainer, "descend", counted):
        wall, cpu = time.perf_counter(), time.process_time()
        embed(bitext, links=links, model=model, preset="paper", epochs=epochs, threads=threads)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    work, in_kernel = np.sum(calls, axis=0)
    words = epochs * (len(bitext.source.tokens.values) + len(bitext.target.tokens.values))
    shares = (100 * work / seconds / best for seconds in (cpu, in_kernel))
    sets.print_row(model, wall, cpu, words / wall / 1000, best / 1e9, *shares)


def print_memory(bitext: Bitext, links: Alignments, threads: int) -> None:
    """The widest window makes several times the pairs of the narrowest, from the same words."""
    sets.print_header("Memory, MB")
    for window in (1, 10):
        tracemalloc.start()
        embed(bitext, links=links, model="biskip", window=window, epochs=1, threads=threads)
        sets.print_row(f"biskip, window {window}", tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=PRESETS["paper"]["epochs"])
    parser.add_argument("--links", type=Path, help="use these links, not the default aligner's")
    options = parser.parse_args()
    bitext, links = sets.linked_corpus(options.data, "europarl-en-fr", options.links, options.threads)
    embed([["a", "b"]] * 5, [["c"]] * 5, links="monotonic", model="biskip", min_count=1, epochs=1)  # Compiles.
    sets.print_header(
        "Seconds", "CPU seconds", "Thousand words a second", "Peak a core, billions", "Whole, %", "Kernel, %"
    )
    for model in ("biskip", "depbiwe"):
        measure(model, bitext, links, options.epochs, options.threads)
    print_memory(bitext, links, options.threads)


if __name__ == "__main__":
    main()
