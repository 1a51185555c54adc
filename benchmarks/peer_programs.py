"""Peers that are Python libraries, as programs.

Each writes its two directions' links, source position first. One that joins them itself writes the same links twice.
"""

import argparse
import tempfile
from pathlib import Path

Sentences = list[list[str]]
Links = list[list[tuple[int, int]]]

MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"


def systran_align(source: Sentences, target: Sentences) -> tuple[Links, Links]:
    """fast_align's -dov. Its only output is grow-diag-final-and."""
    from systran_align import Aligner, generate_alignment_probabilities

    with tempfile.TemporaryDirectory() as folder:
        joined, *tables = (str(Path(folder, name)) for name in ("joined", "forward", "reverse"))
        lines = (f"{' '.join(left)} ||| {' '.join(right)}\n" for left, right in zip(source, target, strict=True))
        Path(joined).write_text("".join(lines), encoding="utf-8")
        generate_alignment_probabilities(
            joined, *tables, favor_diagonal=True, optimize_tension=True, variational_bayes=True
        )
        aligner = Aligner(*tables)
        links = [aligner.align(*pair)["alignments"] for pair in zip(source, target, strict=True)]
    return links, links


def thot_model(given: Sentences, generated: Sentences, on_ready=lambda: None):
    """Model 4, on GIZA++'s usual schedule."""
    from thot.alignment import HmmAlignmentModel, Ibm1AlignmentModel, Ibm3AlignmentModel, Ibm4AlignmentModel

    model = Ibm1AlignmentModel()
    for pair in zip(given, generated, strict=True):
        model.add_sentence_pair(*pair)
    on_ready()
    for stage, iterations in ((None, 5), (HmmAlignmentModel, 5), (Ibm3AlignmentModel, 3), (Ibm4AlignmentModel, 3)):
        model = stage(model) if stage else model
        model.start_training()
        for _ in range(iterations):
            model.train()
        model.end_training()
    return model


def sil_thot(source: Sentences, target: Sentences) -> tuple[Links, Links]:
    def one_way(given: Sentences, generated: Sentences) -> Links:
        found = thot_model(given, generated).get_best_alignments(given, generated)
        return [list(zip(*matrix.to_numpy().nonzero(), strict=True)) for _, matrix in found]

    return one_way(source, target), [[(i, j) for j, i in links] for links in one_way(target, source)]


def simalign(source: Sentences, target: Sentences) -> tuple[Links, Links]:
    """Argmax, its quickest method and its best on Hansards."""
    from simalign import SentenceAligner

    aligner = SentenceAligner(MULTILINGUAL_BERT, matching_methods="a")
    links = [aligner.get_word_aligns(*pair)["inter"] for pair in zip(source, target, strict=True)]
    return links, links


PEERS = {"systran-align": systran_align, "sil-thot": sil_thot, "SimAlign": simalign}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=PEERS)
    for file in ("source", "target", "forward", "reverse"):
        parser.add_argument(file, type=Path)
    options = parser.parse_args()
    name = options.name
    texts = [path.read_bytes().decode() for path in (options.source, options.target)]
    # The encoder is cased; the others do better without case.
    sides = [
        [line.split() for line in (text if name == "SimAlign" else text.lower()).split("\n")[:-1]] for text in texts
    ]
    for path, found in zip((options.forward, options.reverse), PEERS[name](*sides), strict=True):
        path.write_text("".join(" ".join(f"{i}-{j}" for i, j in links) + "\n" for links in found))


if __name__ == "__main__":
    main()
