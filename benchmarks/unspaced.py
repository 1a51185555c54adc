"""Are the links of Japanese and Chinese better made on characters or on words? Both are scored as whole words."""

import argparse
import csv
import lzma
import re
from pathlib import Path

import syntalign
from syntalign.data.bitext import Bitext, Text
from syntalign.text.spans import token_spans
from syntalign.text.whole_words import in_whole_words, whole_words

# The gold's morphemes, joined back: a space stays only between Latin letters or digits.
_ADDED_SPACE = re.compile(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])")


def lines(path: Path) -> list[str]:
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).decode().splitlines()


def both_ways(source: Text, raw: list[str], threads: int) -> dict[str, tuple[Bitext, syntalign.Alignments]]:
    characters = syntalign.read(raw, raw, tokenize=True).target
    words = whole_words(characters).text
    by_words = Bitext(source, Text(words.tokens, words.vocabulary))
    return {
        name: (bitext, syntalign.align(bitext, threads=threads))
        for name, bitext in (("characters", Bitext(source, characters)), ("words", by_words))
    }


def report_kftt(folder: Path, part: str, pairs: int, threads: int) -> None:
    english, japanese = (lines(folder / f"{part}.{x}") + lines(folder / f"train.{x}.xz")[:pairs] for x in ("en", "ja"))
    raw, gold = [_ADDED_SPACE.sub("", line) for line in japanese], syntalign.read_links(folder / f"{part}.gold")
    for name, found in both_ways(Text.from_tokens([line.split() for line in english]), raw, threads).items():
        bitext, links = in_whole_words(*found)
        right = total = 0
        for pair in range(len(gold)):
            morphemes, words = (
                token_spans(raw[pair], x) for x in (japanese[pair].split(), bitext.target.sentence(pair))
            )
            moved = {
                (i, number)
                for i, j in links[pair]
                for number, (start, end) in enumerate(morphemes)
                if start < words[j][1] and words[j][0] < end
            }
            right, total = right + len(moved & set(gold[pair])), total + len(moved) + len(gold[pair])
        print(f"kftt {part}, on {name}: AER {100 - 200 * right / total:.1f}")


def report_terms(folder: Path, threads: int) -> None:
    def key(source: str, target: str) -> tuple:
        return tuple(word[:4] for word in source.lower().split()), target.lower().replace(" ", "")

    rows = list(csv.reader(lines(folder / "glossary.tsv"), delimiter="\t"))[1:]
    gold, english = {key(*row[:2]) for row in rows if int(row[-1]) >= 2}, lines(folder / "corpus.en")
    source = syntalign.read(english, english, tokenize=True).source
    for name, (bitext, links) in both_ways(source, lines(folder / "corpus.zh"), threads).items():
        entries = [key(term.source, term.target) for term in syntalign.dictionary(bitext, links=links)]
        first, more, every = (len(gold.intersection(entries[:top])) for top in (500, 2000, None))
        print(f"{len(gold)} Chinese terms, on {name}: {first} in 500 entries, {more} in 2,000, {every} in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--pairs", type=int, default=30_000, help="pairs of other text to train on")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    report_kftt(arguments.data / "kftt-en-ja", arguments.part, arguments.pairs, arguments.threads)
    report_terms(arguments.data / "terms" / "tico19-en-zh", arguments.threads)


if __name__ == "__main__":
    main()
