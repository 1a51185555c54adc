"""Part-of-speech tags and heads projected from English onto PUD's translations, against their gold annotation.

The aligner sees PUD's 1,000 pairs, followed by --pairs pairs of other text. To measure another aligner, write that text
with --write FOLDER, align each LANGUAGE.source with LANGUAGE.target, and pass --links 'FOLDER/{language}.links'.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

import numpy as np
from corpora import SETS, Corpus
from noise import read_slice
from peers import run_eflomal, run_syntalign

import syntalign
from syntalign.corpus.conllu import HEAD, UPOS, word_rows
from syntalign.data.bitext import Bitext

TRAINING_SETS = {"de": "en-de", "es": "en-es", "fr": "hansards-all"}


def write_corpus(data: Path, gold: Bitext, language: str, pairs: int, folder: Path) -> Corpus:
    corpus = Corpus(*(folder / f"{language}.{suffix}" for suffix in ("source", "target", "gold")))
    for path, text, code in ((corpus.source, gold.source, "en"), (corpus.target, gold.target, language)):
        sentences = [[word.replace(" ", "_") for word in text.sentence(number)] for number in range(len(text))]
        sentences += read_slice(data / SETS[TRAINING_SETS[language]].folder / f"train.{code}.xz", 0, pairs)
        path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
    return corpus


def measure(source: Path, gold: Bitext, links: syntalign.Alignments) -> list[float]:
    """In percent: all tags, the share of words with a link, the tags that their links alone give, and heads."""
    links, target = links[: len(gold)], gold.target
    assert gold.source.trees is not None and target.trees is not None
    projected = syntalign.project(source, [target.sentence(number) for number in range(len(gold))], links=links)
    words = word_rows([line.split("\t") for sentence in projected for line in sentence.split("\n")])
    source_tags, tags = (np.array(trees.tag_names.words)[trees.tags] for trees in (gold.source.trees, target.trees))
    pairs = links.pair_numbers()
    sources, tokens = (
        text.tokens.offsets[pairs] + links.links[:, side] for side, text in enumerate((gold.source, target))
    )
    votes = np.bincount(tokens, minlength=len(tags))
    return [
        100 * np.mean(tags == [word[UPOS] for word in words]),
        100 * np.mean(votes > 0),
        100 * np.average(source_tags[sources] == tags[tokens], weights=1 / votes[tokens]),
        100 * np.mean(target.trees.heads.values == [int(word[HEAD]) - 1 for word in words]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--languages", nargs="+", default=list(TRAINING_SETS), choices=TRAINING_SETS)
    parser.add_argument("--pairs", type=int, default=20_000, help="pairs of other text to train on")
    parser.add_argument("--align", action="append", metavar="OPTIONS", help="as in --align='--model hmm'; repeatable")
    parser.add_argument("--eflomal", action="store_true", help="run eflomal too, with grow-diag-final-and")
    parser.add_argument("--links", action="append", default=[], help="links that begin with PUD's; repeatable")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="write the text to align, and stop")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if not arguments.write:
        print("| Language | Links | Tags | Words linked | Tags by links alone | Heads |\n" + "|---" * 6 + "|")
    for language in arguments.languages:
        source, target = (arguments.data / "treebanks" / f"pud.{code}.conllu.xz" for code in ("en", language))
        gold, systems = syntalign.read(source, target), {}
        if arguments.write:
            arguments.write.mkdir(parents=True, exist_ok=True)
            write_corpus(arguments.data, gold, language, arguments.pairs, arguments.write)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            corpus = write_corpus(arguments.data, gold, language, arguments.pairs, Path(scratch))
            first, second = Path(scratch, "first"), Path(scratch, "second")
            for options in arguments.align or ([] if arguments.links else [""]):
                run_syntalign(corpus, first, arguments.threads, *shlex.split(options))
                systems[options or "default"] = syntalign.read_links(first)
            if arguments.eflomal:
                run_eflomal(corpus, first, second, arguments.threads)
                systems["eflomal"] = syntalign.symmetrize(first, second)
        systems |= {name: syntalign.read_links(name.format(language=language)) for name in arguments.links}
        for name, links in systems.items():
            print(f"| {language} | {name} |", *(f"{value:.1f} |" for value in measure(source, gold, links)), flush=True)


if __name__ == "__main__":
    main()
