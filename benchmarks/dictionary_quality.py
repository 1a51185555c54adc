"""The dictionary's precision and speed, and what a glossary does for links.

python benchmarks/dictionary_quality.py DATA [--vectors DIR] [--only precision glossary]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Mapping, Set
from pathlib import Path

import numpy as np
from corpora import write_set

import syntalign
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vocabulary import fold
from syntalign.evaluation.induction import in_vocabulary_gold
from syntalign.formats.word_pairs import read_word_pairs, read_wordnet

GLOSSARY_PAIRS = 1000
GLOSSARY_MODELS = ("joint", "ibm1", "diagonal", "hmm", "ibm4")


def words_seen(text: Text, least: float = 1, most: float = np.inf) -> set[str]:
    folded = text.merged(fold)
    return {word for word, n in zip(folded.vocabulary.words, folded.word_counts(), strict=True) if least <= n <= most}


def gold_sets(data: Path, bitext: Bitext) -> dict[str, dict[str, set[str]]]:
    muse = read_word_pairs(data / "dictionaries" / "muse" / "en-de.0-5000.txt")
    english, german = (read_wordnet(data / "dictionaries" / "omw" / f"wn-wikt-{code}.tab") for code in ("eng", "deu"))
    listed = {word for word, _ in muse}
    others = [(fold(a), fold(b)) for synset, words in english.items() for a in words for b in german.get(synset, ())]
    others = [pair for pair in others if pair[0] not in listed]
    return {
        "MUSE": in_vocabulary_gold(muse, words_seen(bitext.source, 5), words_seen(bitext.target, 5)),
        "Wiktionary, seen 5-15 times": in_vocabulary_gold(
            others, words_seen(bitext.source, 5, 15), words_seen(bitext.target)
        ),
        "Wiktionary, seen 1-4 times": in_vocabulary_gold(
            others, words_seen(bitext.source, 1, 4), words_seen(bitext.target)
        ),
    }


def precision_at_1(translations: Callable, gold: Mapping[str, Set[str]]) -> float:
    """A word without an entry, or whose first translation has several words, is a miss."""
    return 100 * np.mean([any(fold(one.target) in right for one in translations(w)[:1]) for w, right in gold.items()])


def report_precision(data: Path, parsed: Bitext, links: syntalign.Alignments, vectors: Path | None) -> None:
    plain = Bitext(*(Text(text.tokens, text.vocabulary) for text in (parsed.source, parsed.target)))
    runs = {
        "dictionary": lambda: syntalign.dictionary(plain, links=links),
        "dictionary --max-length 1": lambda: syntalign.dictionary(plain, links=links, max_length=1),
        "dictionary, with trees": lambda: syntalign.dictionary(parsed, links=links),
    }
    if vectors:
        runs["dictionary --vectors"] = lambda: syntalign.dictionary(plain, links=links, vectors=vectors)
    sets = gold_sets(data, plain)
    titles = " | ".join(f"{name} ({len(gold):,} words)" for name, gold in sets.items())
    print(f"| P@1 | {titles} | Entries | CPU seconds after aligning |\n" + "|---" * (len(sets) + 3) + "|")
    for name, run in runs.items():
        start = time.process_time()
        found = run()
        seconds = time.process_time() - start
        scores = " | ".join(f"{precision_at_1(found.translations, gold):.1f}" for gold in sets.values())
        print(f"| {name} | {scores} | {len(found):,} | {seconds:.1f} |", flush=True)


def report_glossary(data: Path, threads: int) -> None:
    print(f"\n| AER, {GLOSSARY_PAIRS:,} Hansards pairs | No glossary | MUSE's en-fr list |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(data, "hansards-10k", Path(folder), pairs=GLOSSARY_PAIRS)
        bitext, scored = syntalign.read(corpus.source, corpus.target), len(syntalign.read_links(corpus.gold))
        for model in GLOSSARY_MODELS:
            glossaries = None, data / "dictionaries" / "muse" / "en-fr.0-5000.txt"
            runs = (syntalign.align(bitext, model=model, glossary=one, threads=threads) for one in glossaries)
            rates = " | ".join(f"{syntalign.evaluate_links(corpus.gold, links[:scored]).aer:.1f}" for links in runs)
            print(f"| {model} | {rates} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, help="what `syntalign embed` wrote for mixed-en-de")
    parser.add_argument("--only", nargs="*", choices=("precision", "glossary"), default=("precision", "glossary"))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if "precision" in options.only:
        files = (options.data / "mixed-en-de" / f"train.{language}.conllu.xz" for language in ("en", "de"))
        bitext = syntalign.read(*files, threads=options.threads)
        report_precision(options.data, bitext, syntalign.align(bitext, threads=options.threads), options.vectors)
    if "glossary" in options.only:
        report_glossary(options.data, options.threads)


if __name__ == "__main__":
    main()
