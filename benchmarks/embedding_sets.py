"""The corpora, the test sets and the scores of the embedding benchmarks, from a data folder."""

from pathlib import Path

import markdown_tables

from syntalign.corpus.reading import ReadOptions, read
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.evaluation.induction import in_vocabulary_gold, rank_translations
from syntalign.evaluation.similarity import correlate_ratings
from syntalign.formats.ratings import read_ratings
from syntalign.formats.word_pairs import read_word_pairs, read_wordnet
from syntalign.linking.source import LinkSource

CORPUS = "mixed-en-de"
RATINGS = {
    "SimLex": "SimLex-999.txt",
    "SemEval": "semeval17-en-de.csv",
    "SCWS": "scws-1762.txt",
    "RW": "rw.txt",
    "German SimLex": "simlex-german.txt",
}
# The sets of each side: SemEval pairs an English word with a German one.
_SIDES = {"SemEval": (0, 1), "German SimLex": (1, 1)}


def linked_corpus(data: Path, name: str, links: Path | None, threads: int) -> tuple[Bitext, Alignments]:
    bitext = read(*(data / name / f"train.{language}.conllu.xz" for language in name.split("-")[1:]), threads=threads)
    return bitext, LinkSource(links=links, reading=ReadOptions(threads=threads)).alignments(bitext)


def muse(data: Path) -> list[tuple[str, str]]:
    return _word_pairs(data / "dictionaries" / "muse" / "en-de.0-5000.txt")


def dev_dictionary(data: Path) -> list[tuple[str, str]]:
    """Wiktionary's words that share a synset, and Upadhyay's dictionary."""
    english, german = (read_wordnet(data / "dictionaries" / "omw" / f"wn-wikt-{code}.tab") for code in ("eng", "deu"))
    shared = [(a.lower(), b.lower()) for synset in english for a in english[synset] for b in german.get(synset, ())]
    return shared + _word_pairs(data / "dictionaries" / "upadhyay2016" / "en.de.dict")


def _word_pairs(path: Path) -> list[tuple[str, str]]:
    return [(english.lower(), german.lower()) for english, german in read_word_pairs(path)]


def precisions(entries: list[tuple[str, str]], source: Vectors, target: Vectors) -> tuple[float, float]:
    score = rank_translations(in_vocabulary_gold(entries, set(source), set(target)), source, target)
    return 100 * score.precision_at_1, 100 * score.precision_at_10


def similarity(data: Path, name: str, vectors: BilingualVectors) -> float:
    sides = [(vectors.source, vectors.target)[side] for side in _SIDES.get(name, (0, 0))]
    return 100 * correlate_ratings(read_ratings(data / "similarity" / RATINGS[name]), *sides).spearman


def print_header(*titles: str) -> None:
    markdown_tables.print_header("", *titles)


def print_row(name: str, *values: float) -> None:
    markdown_tables.print_row(name, *map(float, values))
