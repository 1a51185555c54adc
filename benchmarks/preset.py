"""Fit the weights of `--preset accurate`, and measure them on languages that they were not fitted on.

    python benchmarks/preset.py DATA            # leave out each language, and score its test (or else dev) set
    python benchmarks/preset.py DATA --write    # fit on all six, and replace the shipped weights

Only dev sets are fitted on, and no French. Each gives about as many links, so that no one's habits prevail.
"""

import argparse
import tempfile
from pathlib import Path

from corpora import write_set

import syntalign
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.discriminative import stacking
from syntalign.alignment.discriminative.feature_inputs import BoundEvidence, ChunkView
from syntalign.alignment.discriminative.gold_cells import GoldCells
from syntalign.alignment.discriminative.groups import NEUTRAL
from syntalign.alignment.discriminative.model import DiscriminativeModel
from syntalign.alignment.discriminative.stacking import Preset
from syntalign.alignment.discriminative.training import gather
from syntalign.alignment.searching import SearchOptions
from syntalign.linking.given import read_gold
from syntalign.reproduction.corpora import leading
from syntalign.runtime.chunks import Chunk, thread_count

DEV_PAIRS = {"en-cs": 400, "en-ja": 200, "en-ro": 200, "en-sv": 300, "en-de": 100, "en-es": 100}


class Set:
    """A benchmark set with the default aligner trained on it. Its dev pairs follow its test pairs."""

    def __init__(self, data: Path, name: str, threads: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            test, dev = (write_set(data, name, Path(folder), part) for part in ("test", "dev"))
            scored = test if test.gold.stat().st_size else dev
            bitext, self.gold = syntalign.read(scored.source, scored.target), read_gold(scored.gold)
            dev_text, dev_gold = syntalign.read(dev.source, dev.target), read_gold(dev.gold)
        self.evidence = gather(bitext, TrainingPlan("discriminative", threads=threads), NEUTRAL)
        self.scored = leading(bitext, len(self.gold.sure))
        pairs = DEV_PAIRS.get(name, 1)
        view = ChunkView(BoundEvidence(self.evidence, leading(dev_text, pairs)), Chunk(0, pairs))
        self.examples = GoldCells.of(view, dev_gold.part(0, pairs))

    def error(self, preset: Preset | None) -> float:
        model = self.evidence.models["joint"]
        if preset is not None:
            stack, decision, weights = preset
            model = DiscriminativeModel(
                self.evidence, list(NEUTRAL), stack, decision, SearchOptions("threshold"), weights
            )
        return syntalign.evaluate_links(self.gold, syntalign.Aligner(model).align(self.scored)).aer


def fitted(sets: list[Set], threads: int) -> Preset:
    stack, decision, weights, _ = stacking.fit([each.examples for each in sets], NEUTRAL, stages=1, threads=threads)
    return Preset(stack, decision, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    threads = thread_count(options.threads)
    sets = {name: Set(options.data, name, threads) for name in DEV_PAIRS}
    if options.write:
        fitted(list(sets.values()), threads).save()
        return
    print("| Set | Default aligner | Preset, fitted without it |\n|---|--:|--:|")
    for name, scored in {"hansards-100k": Set(options.data, "hansards-100k", threads), **sets}.items():
        preset = fitted([each for each in sets.values() if each is not scored], threads)
        print(f"| {name} | {scored.error(None):.1f} | {scored.error(preset):.1f} |", flush=True)


if __name__ == "__main__":
    main()
