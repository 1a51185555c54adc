"""`syntalign demo`."""

import shlex
from pathlib import Path

from syntalign.cli.options import OutputFolder, Quiet, Threads
from syntalign.cli.translate import print_lookups

_SHOWN_PAIRS = 3
_SHOWN_WORDS = ("house", "dog", "small", "Wasser")


def demo(
    output: OutputFolder = Path("syntalign-demo"),
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Try the main job on a small English-German sample."""
    from syntalign.api import demo as sample
    from syntalign.api.run import REPORT_FILE
    from syntalign.api.translate import translate

    bitext = sample.read_sample()
    results = sample.demo(output, threads=threads)
    print(f"Learned from {len(bitext):,} model-written English-German sentence pairs, and nothing else.\n\nLinks\n")
    for pair in range(_SHOWN_PAIRS):
        source, target, links = bitext.source.sentence(pair), bitext.target.sentence(pair), results.links[pair]
        print(f"  {' '.join(source)}\n  {' '.join(target)}")
        print("  " + " ".join(f"{i}-{j}" for i, j in links))
        print("  " + "  ".join(f"{source[i]}={target[j]}" for i, j in links), end="\n\n")
    print("Translations\n")
    print_lookups(translate(output, _SHOWN_WORDS, top=3))
    print(f"\nThe links, model, vectors and dictionary are in {output}.")
    print(f"Open {output / REPORT_FILE} in a browser to explore them, or try:")
    print(f"  syntalign translate {shlex.quote(str(output))} garden Zug")
