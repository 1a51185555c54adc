"""How often the checks for conflicts flag real pairs, and how many planted faults they catch.

    python benchmarks/conflicts.py DATA CATALOGUES [--fit]

CATALOGUES has a folder of PO files for each language. `--fit` prints the weights of `quality/negation.py`, from the
tuning sets alone. Real pairs have real faults too, so the share that is flagged is an upper bound on false alarms.
"""

import argparse
import logging
import lzma
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_tables import print_header, print_row
from planted_conflicts import PLANTERS
from scipy.optimize import minimize
from scipy.special import expit

import syntalign
from syntalign.alignment.joint.model import JointModel
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError
from syntalign.quality.conflicts import CONFLICT_KINDS, ConflictCheck
from syntalign.runtime.chunks import Chunk

# The files, with {} for a language; the target's language; whether they are raw; and how many pairs are read.
TUNING_PROSE = [
    ("mixed-en-de/train.{}.xz", "de", False, 10_000),
    ("europarl-en-fr/raw-20k.{}.xz", "fr", True, 5000),
    ("czenali-en-cs/train.{}.xz", "cs", False, 5000),
    ("kftt-en-ja/train.{}.xz", "ja", False, 5000),
    ("terms/tico19-en-zh/corpus.{}", "zh", True, 5000),
    ("tags/eurlex/dev-eurlex.{}", "hu", True, 5000),
    ("tags/salesforce/dev.en-ja.{}", "ja", True, 5000),
]
TEST_PROSE = [
    ("hansards-en-fr/train.{}.xz", "fr", False, 6000),
    ("europarl-en-es/train.{}.xz", "es", False, 5000),
    ("europarl-en-sv/dev.{}", "sv", False, 5000),
    ("terms/wmt23-en-de/corpus.{}", "de", True, 5000),
    ("terms/tico19-en-fr/corpus.{}", "fr", True, 5000),
    ("tags/eurlex/test-eurlex.{}", "de", True, 5000),
]
TUNING_CATALOGUES = ["de", "fr", "ru", "ja", "tr", "fi", "zh_CN"]
# No weight was fitted on the test sets. False alarms in them led to some rules, and in the last ten to one threshold.
TEST_CATALOGUES = ["es", "it", "pl", "cs", "ko", "vi", "hu", "nl", "uk", "sv", "el", "ar", "he", "hi", "lt", "id"]
TEST_CATALOGUES += ["pt_BR", "da", "ro", "sk", "bg", "sr", "nb", "zh_TW", "th", "fa", "et", "ca"]
TEST_CATALOGUES += ["ka", "eu", "ta", "gl", "mr"]  # These have no list of negators, nor have the last seven below.
TEST_CATALOGUES += ["hr", "sl", "lv", "be", "eo", "ga", "ms", "bn", "te", "oc"]

_PLANTED, _FEWEST_PLANTED = 300, 20
_LARGEST_CATALOGUE, _CATALOGUE_BYTES = 400_000, 1_300_000
_FALSE_ALARM_COST = 80  # Against one missed fault, if there were as many faults as sound pairs.
_MOST_FALSE_ALARMS = 0.005


class Corpus(NamedTuple):
    name: str
    language: str
    bitext: Bitext
    model: JointModel

    def planted(self, kind: str) -> Bitext | None:
        chance, text, pairs = random.Random(0), self.bitext, []
        if kind == "wrong tag" and text.source.tags is not None:  # They are not among its tokens.
            return None
        for pair in chance.sample(range(len(text)), len(text)):
            source = text.source.sentence(pair)
            if target := PLANTERS[kind](source, text.target.sentence(pair), self.language, chance):
                pairs.append((source, target))
            if len(pairs) == _PLANTED:
                break
        if len(pairs) < _FEWEST_PLANTED:
            return None
        planted = Bitext.from_tokens(*zip(*pairs, strict=True))
        return Bitext(
            replace(planted.source, language=text.source.language),
            replace(planted.target, language=text.target.language),
        )

    def flags(self, bitext: Bitext) -> np.ndarray:
        return ConflictCheck(self.model, bitext)(Chunk(0, len(bitext)))

    def negation_features(self, bitext: Bitext) -> np.ndarray:
        check = ConflictCheck(self.model, bitext).negation
        pairs = np.flatnonzero(bitext.alignable_lengths()[0])
        found = (check.candidate(bitext.source.tokens[pair], bitext.target.tokens[pair]) for pair in pairs)
        return np.array([each.features for each in found if each], float)


def corpora(data: Path, catalogues: Path, *, tuning: bool) -> Iterator[Corpus]:
    for pattern, language, is_raw, count in TUNING_PROSE if tuning else TEST_PROSE:
        sides = [_lines(data / pattern.format(code), count) for code in ("en", language)]
        given = sides if is_raw else [[line.split() for line in side] for side in sides]
        yield _trained(f"{Path(pattern).parent.name}, {language}", language, syntalign.read(*given, tokenize=is_raw))
    for language in TUNING_CATALOGUES if tuning else TEST_CATALOGUES:
        if files := _some_catalogues(catalogues / language):
            yield _trained(f"catalogues, {language}", language[:2], syntalign.read(files, languages=f"en,{language}"))


def _lines(path: Path, count: int) -> list[str]:
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        return [line.decode().strip() for line in islice(stream, count)]


def _some_catalogues(folder: Path) -> list[Path]:
    files, chosen = [file for file in sorted(folder.glob("*.po")) if file.stat().st_size < _LARGEST_CATALOGUE], []
    random.Random(1).shuffle(files)
    for file in files:
        if sum(each.stat().st_size for each in chosen) < _CATALOGUE_BYTES:
            with suppress(InputError):
                syntalign.read(file, languages=f"en,{folder.name}")
                chosen.append(file)
    return chosen


def _trained(name: str, language: str, bitext: Bitext) -> Corpus:
    return Corpus(name, language, bitext, syntalign.train(bitext, threads=1)._model)


def report(title: str, sets: Iterator[Corpus]) -> None:
    print_header(title, "Pairs", "Flagged %", *(f"for a {kind}" for kind in CONFLICT_KINDS), *PLANTERS)
    for corpus in sets:
        flags = corpus.flags(corpus.bitext)
        real = [flags > 0, *(flags >> bit & 1 for bit in range(len(CONFLICT_KINDS)))]
        planted = map(corpus.planted, PLANTERS)
        caught = ["" if each is None else f"{100 * np.mean(corpus.flags(each) > 0):.0f}" for each in planted]
        print_row(corpus.name, f"{len(flags):,}", *(f"{100 * each.mean():.2f}" for each in real), *caught)


def fit(sets: Iterator[Corpus]) -> None:
    """Logistic regression, in which false alarms cost more and more in a corpus that has too many."""
    sound, faulty = [], []
    for corpus in sets:
        sound.append((corpus.negation_features(corpus.bitext), len(corpus.bitext)))
        planted = filter(None, map(corpus.planted, ("lost negation", "added negation")))
        faulty += [(corpus.negation_features(each), len(each)) for each in planted]
    features = np.vstack([table for table, _ in sound + faulty])
    sizes = [len(table) for table, _ in sound + faulty]
    labels = np.repeat([0] * len(sound) + [1] * len(faulty), sizes)
    costs = np.array([_FALSE_ALARM_COST / pairs for _, pairs in sound] + [0.5 / pairs for _, pairs in faulty])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, cost = features @ weights, np.repeat(costs, sizes)
        value = cost @ (np.logaddexp(0, odds) - labels * odds) + 1e-3 * weights @ weights
        return value, features.T @ (cost * (expit(odds) - labels)) + 2e-3 * weights

    weights = np.zeros(features.shape[1])
    for _ in range(10):
        weights = minimize(loss, weights, jac=True).x
        alarms = np.array([np.count_nonzero(table @ weights > 0) / pairs for table, pairs in sound])
        costs[: len(sound)] *= np.where(alarms > _MOST_FALSE_ALARMS, 1.15, 1)
    print(f"WEIGHTS = np.array({np.round(weights, 2).tolist()})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("catalogues", type=Path)
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    if given.fit:
        fit(corpora(given.data, given.catalogues, tuning=True))
    else:
        for title, tuning in (("Tuning sets", True), ("Test sets", False)):
            report(title, corpora(given.data, given.catalogues, tuning=tuning))


if __name__ == "__main__":
    main()
