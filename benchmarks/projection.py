"""How well `project` carries tags, labelled spans, placeholders and trees to translations.

Tags and spans: the translation is given bare, and the aligner sees only that file's pairs. A tagged line is right if
each element holds just the translator's words, punctuation at its edges aside, and the text is unchanged but for
spaces. Spans have exact F1. The networks were fitted on the sets named dev, and on no other of these.

Placeholders: they are taken out of real translations, with the spaces that would betray their places.

Trees: parts of speech and heads go from English onto PUD's translations. The aligner sees PUD's 1,000 pairs, followed
by --pairs pairs of other text. To measure another aligner, write that text with --write FOLDER, align each
LANGUAGE.source with LANGUAGE.target, and pass --links 'FOLDER/{language}.links'.
"""

import argparse
import logging
import re
import shlex
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from annotated_sets import LABELS, TAGS, labelled, read_set, tagged
from corpora import SETS, Corpus
from markdown_tables import print_header, print_row
from noise import read_slice
from peers import run_eflomal, run_syntalign

import syntalign
from syntalign.corpus.conllu import HEAD, UPOS, word_rows
from syntalign.data.bitext import Bitext
from syntalign.linking.source import LinkSource
from syntalign.projection.placing import Mark, Placer
from syntalign.text.placeholders import PLACEHOLDER

PARTS = ("tags", "spans", "confidence", "placeholders", "trees")
CONFIDENCES = (0, 0.3, 0.5, 0.7, 0.9, 0.97, 1.01)
CATALOGUE_PAIRS = 10_000
TRAINING_SETS = {"de": "en-de", "es": "en-es", "fr": "hansards-all"}


def held(sentence, element) -> tuple[str, str]:
    return element.name, re.sub(r"^[\W_]+|[\W_]+$", "", sentence.text[element.start : element.end])


def contents(sentence) -> tuple[str, Counter]:
    return "".join(sentence.text.split()), Counter(held(sentence, element) for element in sentence.elements)


def tags_right(data: Path, name: str, **options) -> tuple[int, float]:
    sources, targets = read_set(data, name)
    lines = syntalign.project([one.written for one in sources], [one.text for one in targets], format="tags", **options)
    right = [
        contents(tagged(line)) == contents(target)
        for source, target, line in zip(sources, targets, lines, strict=True)
        if source.elements
    ]
    return len(right), 100 * np.mean(right)


def tokens_of(sentences) -> list[list[str]]:
    return [[row.split("\t")[0] for row in one.written.split("\n")] for one in sentences]


def span_f1(data: Path, name: str, **options) -> tuple[int, float]:
    sources, targets = read_set(data, name)
    results = syntalign.project([one.written for one in sources], tokens_of(targets), format="bio", **options)
    found, gold = (
        {(number, element) for number, one in enumerate(side) for element in one.elements}
        for side in ([labelled(result.splitlines()) for result in results], targets)
    )
    return len(gold), 200 * len(found & gold) / (len(found) + len(gold))


def confidences(data: Path, name: str) -> list[tuple[float, bool]]:
    """Each placed span's confidence, and whether it is right."""
    sources, targets = read_set(data, name)
    sides = ([one.text for one in side] for side in (sources, targets))
    bitext = syntalign.read(*sides, tokenize=name in TAGS, keep_text=True)
    marks = ([Mark(*element[:2]) for element in one.elements] for one in sources)
    found = Placer(bitext, LinkSource()).places(marks, whole_tokens=name in LABELS)
    return [
        (place.confidence, held(target, element._replace(start=place.start, end=place.end)) in contents(target)[1])
        for source, target, places in zip(sources, targets, found, strict=True)
        for element, place in zip(source.elements, places, strict=True)
        if not place.is_lost
    ]


def placeholders_right(folder: Path, **options) -> tuple[int, float, float]:
    """Of the messages with placeholders: those with all in their places, and those with the right spaces too."""
    corpus = syntalign.read(folder, keep_text=True)
    pairs = sorted({pair for pair in zip(corpus.source.written, corpus.target.written, strict=True) if is_plain(*pair)})
    pairs = [[" ".join(side.split()) for side in pair] for pair in pairs[:: len(pairs) // CATALOGUE_PAIRS + 1]]
    bare = [re.sub(r" (?=[.,)])", "", " ".join(re.sub(f"(?x){PLACEHOLDER}", "", own).split())) for _, own in pairs]
    lines = syntalign.project([source for source, _ in pairs], bare, format="tags", **options)
    found = [
        [re.sub(r"%\d\$", "%", own) for own in (line, target)]
        for line, (source, target) in zip(lines, pairs, strict=True)
        if re.search(f"(?x){PLACEHOLDER}", source)
    ]
    placed = np.mean([line.replace(" ", "") == target.replace(" ", "") for line, target in found])
    return len(found), 100 * placed, 100 * np.mean([line == target for line, target in found])


def is_plain(source: str, target: str) -> bool:
    return len(source.split()) > 2 and not re.search("[<>&]", source + target)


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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--sets", default="", metavar="PATTERN", help="of the names of the sets of tags and spans")
    parser.add_argument("--encoder", help="also measure tags and spans with this encoder")
    parser.add_argument("--catalogues", nargs="+", default=[], type=Path, help="a folder of PO files for each language")
    parser.add_argument("--languages", nargs="+", default=list(TRAINING_SETS), choices=TRAINING_SETS)
    parser.add_argument("--pairs", type=int, default=20_000, help="pairs of other text to train on")
    parser.add_argument("--align", action="append", metavar="OPTIONS", help="as in --align='--model hmm'; repeatable")
    parser.add_argument("--eflomal", action="store_true", help="run eflomal too, with grow-diag-final-and")
    parser.add_argument("--links", action="append", default=[], help="links that begin with PUD's; repeatable")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="write the text to align, and stop")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    logging.getLogger("syntalign").setLevel(logging.ERROR)
    parts, encoders = ["trees"] if arguments.write else arguments.only, [None, *filter(None, [arguments.encoder])]
    names = [name for name in (*TAGS, *LABELS) if re.search(arguments.sets, name)]
    for part, sets, unit, score in (("tags", TAGS, "Lines", tags_right), ("spans", LABELS, "Spans", span_f1)):
        if part in parts:
            print_header("Set", unit, "Text alone", *(f"`--encoder {encoder}`" for encoder in encoders[1:]))
            for name in filter(sets.__contains__, names):
                scores = [score(arguments.data, name, encoder=own, threads=arguments.threads) for own in encoders]
                print_row(name, f"{scores[0][0]:,}", *(value for _, value in scores))
    if "confidence" in parts:
        unseen = [name for name in names if " dev " not in name and "markup" not in name]
        chances, right = np.array([span for name in unseen for span in confidences(arguments.data, name)]).T
        print_header("Confidence from", "Spans", "Mean confidence", "Right")
        for band, least in enumerate(CONFIDENCES[:-1], 1):
            own = np.digitize(chances, CONFIDENCES) == band
            print_row(str(least), f"{own.sum():,}", 100 * chances[own].mean(), 100 * right[own].mean())
    if "placeholders" in parts and arguments.catalogues:
        print_header("Catalogues", "Messages", "In their places", "With their spaces too")
        for folder in arguments.catalogues:
            count, *shares = placeholders_right(folder, threads=arguments.threads)
            print_row(folder.name, f"{count:,}", *shares)
    if "trees" in parts:
        trees(arguments)


def trees(arguments: argparse.Namespace) -> None:
    if not arguments.write:
        print("\n| Language | Links | Tags | Words linked | Tags by links alone | Heads |\n" + "|---" * 6 + "|")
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
