"""The corpus and the test sets of the embedding benchmarks, from a data folder."""

import csv
from pathlib import Path

from syntalign.formats.lines import read_lines

CORPUS = "mixed-en-de"

Rating = tuple[str, str, float]


def muse(data: Path) -> list[tuple[str, str]]:
    lines = read_lines(data / "dictionaries" / "muse" / "en-de.0-5000.txt")
    return [(english, german) for english, german in map(str.split, lines)]


def simlex(data: Path) -> list[Rating]:
    rows = csv.DictReader(read_lines(data / "similarity" / "SimLex-999.txt"), delimiter="\t")
    return [(row["word1"], row["word2"], float(row["SimLex999"])) for row in rows]


def scws(data: Path) -> list[Rating]:
    return _first_columns(data / "similarity" / "scws-1762.txt")


def rare_words(data: Path) -> list[Rating]:
    return _first_columns(data / "similarity" / "rw.txt")


def _first_columns(path: Path) -> list[Rating]:
    return [(one, other, float(rating)) for one, other, rating, *_ in csv.reader(read_lines(path), delimiter="\t")]


def semeval(data: Path) -> list[Rating]:
    rows = csv.DictReader(read_lines(data / "similarity" / "semeval17-en-de.csv"))
    return [(row["word1"], row["word2"], float(row["similarity"])) for row in rows]
