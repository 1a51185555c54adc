"""Fit the classifier in quality/classifier.py, on text that benchmarks/filtering.py does not report on."""

import argparse
import logging
import random
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from noise import (
    FITTED,
    SENTENCE,
    UNTOUCHED,
    Corpus,
    Noisy,
    Pair,
    damage,
    encoding_each_pair_once,
    prose,
    rearranged,
    strings,
    words_of,
)
from scipy.special import softmax

import syntalign
from syntalign.alignment.encoder.encoding import open_encoder
from syntalign.alignment.joint.model import JointModel
from syntalign.quality.classifier import CLASSES, FOR_ENCODERS, PLAIN, Classifier, feature_names, tables
from syntalign.quality.encoder_evidence import EncoderCheck
from syntalign.quality.evidence import PairEvidence, PairFeatures
from syntalign.quality.judged_text import JudgedText, to_learn_from
from syntalign.quality.scoring import USUAL_SHARE, plain_log_odds
from syntalign.quality.verdicts import Fault, FaultySide
from syntalign.runtime.chunks import Chunk

# A corpus, its first pair, how many pairs may be used, and the corpus and first pair of its foreign text.
PROSE = [
    ("hansards-fr", 110_000, 40_000, "europarl-es", 0),
    ("mixed-de", 110_000, 60_000, "europarl-fr", 10_000),
    ("europarl-es", 0, 10_000, "europarl-fr", 10_000),
    ("czenali-cs", 0, 5_000, "mixed-de", 170_000),
    ("kftt-ja", 0, 5_000, "europarl-es", 0),
]
# A language of the catalogues, and that of its foreign text.
STRINGS = [("es", "pt_BR"), ("ru", "uk"), ("nl", "de"), ("pl", "cs"), ("ja", "zh_CN"), ("fi", "hu"), ("tr", "it")]
MORE_STRINGS = [("sk", "cs"), ("ca", "es"), ("vi", "id"), ("nb", "nl"), ("zh_TW", "ja")]  # For `subtle_trials`.
TERMS = [
    ("terms/wmt23-en-de/glossary.tsv", "\t"),
    ("dictionaries/muse/en-de.0-5000.txt", None),
    ("dictionaries/muse/en-fr.0-5000.txt", None),
]
SIZES = (5, 8, 12, 20, 30, 60, 100, 300, 1_000, 1_000, 3_000, 8_000, 30_000)
SHARES = (0, 0.01, 0.02, 0.04, 0.08)
HIGHEST_SHARE = 0.9  # The classifier is told of more unrelated pairs than usual, up to this share.
MOST_UNTOUCHED = 4_000  # A larger corpus gives a sample of its untouched pairs.
UNNOTICED = 0.1  # Untouched text has bad pairs too: about so many for each that is planted.
HIDDEN, STEPS, BATCH, DECAY = (48, 24), 20_000, 256, 0.03
# For encoders, so many short pairs of each corpus are judged in memories of these sizes, and by models of other text.
ENCODED_PAIRS, SHORT, MEMORIES, MORE_PAIRS = 160, 25, (8, 40, 160), 2_000


class Trial(NamedTuple):
    name: str
    noisy: Noisy
    original: Corpus
    other_text: Corpus | None = None  # To train on, if not the noisy text itself.


class Examples(NamedTuple):
    features: np.ndarray  # As `tables` gives them.
    classes: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray  # What is added to the log odds of each of `CLASSES`.


def part(corpus: Corpus, size: int, chance: random.Random) -> Corpus:
    start = chance.randrange(max(len(corpus.pairs) - size, 0) + 1)
    return Corpus(corpus.name, corpus.pairs[start : start + size], corpus.foreign[start : start + size])


def fitting_corpora(data: Path, catalogues: Path) -> list[Corpus]:
    corpora = [prose(data, *row) for row in PROSE]
    return corpora + [strings(catalogues, language, 100_000, foreign) for language, foreign in STRINGS]


def trials(corpora: list[Corpus]) -> Iterator[Trial]:
    chance = random.Random(0)
    for number, whole in enumerate(corpora):
        for size in SIZES:
            if size > 1.5 * len(whole.pairs) or (size == SIZES[-1] and number not in (0, 1, 5, 9)):
                continue
            corpus = part(whole, size, chance)
            shares = {kind: chance.choice(SHARES[1:]) if size >= 100 else chance.choice((0, 0.1)) for kind in FITTED}
            shares["language"] = chance.choice(SHARES) if size >= 100 else shares["language"] / 2
            shares["truncated"] = min(3 * shares["truncated"], 0.12)  # It is the hardest to learn.
            shares["swapped"] = shares["neighbour"] * (size >= 100)  # Or only a copied target would be suspect.
            yield Trial("own", damage(corpus, shares, chance.getrandbits(32)), corpus)
        for size, share in zip((200, 1_000, 1_000, 2_500), chance.sample((0.4, 0.7, 0.9, 1), 4), strict=True):
            corpus = part(whole, size, chance)
            yield Trial("much", rearranged(corpus, share, slip=chance.random() < 0.5), corpus)
        middle = len(whole.pairs) // 2
        known, new = (
            Corpus(whole.name, whole.pairs[half], whole.foreign[half]) for half in (slice(middle), slice(middle, None))
        )
        known = part(known, chance.choice((1_000, 3_000, 8_000)), chance)
        for size in (10, 10, 10, 20, 20, 30, 30, 500):
            corpus = part(new, size, chance)
            yield Trial("loaded", damage(corpus, dict.fromkeys(FITTED, 0.06), chance.getrandbits(32)), corpus, known)
    for whole in corpora[len(PROSE) :]:  # A close language is hard to tell, and so gets more examples.
        for size, share in ((1_000, 0.1), (2_500, 0.04)):
            corpus = part(whole, size, chance)
            yield Trial("close", damage(corpus, {"language": share, "truncated": 0.05}), corpus)


def subtle_trials(corpora: list[Corpus], catalogues: Path) -> Iterator[Trial]:
    """More examples of what is hardest to tell from a free translation, in more languages."""
    chance = random.Random(2)
    for whole in corpora + [strings(catalogues, language, 100_000, foreign) for language, foreign in MORE_STRINGS]:
        for size in (1_000, 3_000, 9_000):
            corpus = part(whole, size, chance)
            shares = {"truncated": 0.09, "neighbour": 0.03, "swapped": 0.02, "unrelated": 0.02, "untranslated": 0.01}
            shares["language"] = chance.choice(SHARES[:-1])
            yield Trial("own", damage(corpus, shares, chance.getrandbits(32)), corpus)


def sparse_trials(data: Path, corpora: list[Corpus]) -> Iterator[Trial]:
    """Where little can be known: lists of terms, and text under a model of a few other pairs."""
    chance, lists = random.Random(1), []
    for name, separator in TERMS:
        rows = (data / name).read_text("utf-8").splitlines()[1:]
        pairs = [(cells[0], cells[1]) for row in rows if len(cells := row.split(separator)) > 1]
        lists.append(Corpus(name, pairs, [None] * len(pairs)))
    for whole in corpora[len(PROSE) :]:
        rows = [row for row, (source, _) in enumerate(whole.pairs) if len(source.split()) <= 2]
        lists.append(Corpus(whole.name, *([column[row] for row in rows] for column in whole[1:])))
    for whole in lists:
        for size in (10, 50, 200, 600, 1_500):
            corpus, shares = part(whole, size, chance), {"unrelated": 0.04, "language": chance.choice((0, 0, 0.03))}
            yield Trial("terms", damage(corpus, shares), corpus)
    for whole in corpora:
        for size in (3, 15, 100):
            corpus = part(whole, 100, chance)
            yield Trial("loaded", damage(corpus, dict.fromkeys(FITTED, 0.04)), corpus, part(whole, size, chance))


def trained(trial: Trial, models: dict[tuple[Pair, ...], JointModel]) -> JointModel:
    """`models` keeps the last one, which the next trial may load too."""
    text = trial.noisy if trial.other_text is None else damage(trial.other_text, {})
    if (key := tuple(text.pairs)) not in models:
        bitext = text.read()
        models.clear()
        models[key] = syntalign.train(to_learn_from(bitext, JudgedText(bitext)), threads=1)._model
    return models[key]


def features_of(model: JointModel, judged: JudgedText) -> PairFeatures:
    parts = list(map(PairEvidence(model, judged), judged.bitext.chunks(1 << 20, per_pair=1)))
    return PairFeatures(
        *({name: np.concatenate([each[name] for each in own]) for name in own[0]} for own in zip(*parts, strict=True))
    )


def class_of(kind: str, pair: tuple[str, str], original: tuple[str, str]) -> int:
    """Its place in `CLASSES` plus 1; 0 if it is sound, and -1 if it teaches nothing."""
    if kind == UNTOUCHED:
        words = [word for word in pair[0].split() if word.isalpha() and word.islower()]
        return -1 if len(words) >= SENTENCE - 1 and words_of(pair[0]) == words_of(pair[1]) else 0
    found = {
        "unrelated": (Fault.UNRELATED, FaultySide.NEITHER),
        "neighbour": (Fault.UNRELATED, FaultySide.NEITHER),
        "swapped": (Fault.UNRELATED, FaultySide.NEITHER),
        "language": (Fault.WRONG_LANGUAGE, FaultySide.TARGET),
        "truncated": (Fault.TRUNCATED, FaultySide.TARGET if pair[0] == original[0] else FaultySide.SOURCE),
        "untranslated": (Fault.UNTRANSLATED, FaultySide.TARGET),
    }
    return CLASSES.index(found[kind]) + 1 if kind else -1


def examples_of(trial: Trial, features: PairFeatures, judged: JudgedText) -> Examples:
    """A large corpus counts for more than a small one, though not in proportion."""
    pairs, kinds = trial.noisy
    classes = np.array(list(map(class_of, kinds, pairs, trial.original.pairs)))
    share = np.clip((classes == 1).mean(), USUAL_SHARE, HIGHEST_SHARE) if trial.name == "much" else USUAL_SHARE
    offset = np.log(share / (1 - share) * (1 - USUAL_SHARE) / USUAL_SHARE)
    rate = min(MOST_UNTOUCHED / len(pairs), 1)
    is_kept = (classes > 0) | (np.random.default_rng(0).random(len(pairs)) < rate)
    rows = np.flatnonzero(is_kept & (classes >= 0) & judged.is_first & (judged.bitext.alignable_lengths()[0] > 0))
    weights = np.where(classes > 0, 1, 1 / rate) * (max(len(pairs), 1_000) / 1_000) ** -0.5
    return Examples(
        tables(features)[:, rows],
        classes[rows],
        weights[rows],
        np.tile(offset * np.eye(len(CLASSES))[0], (len(rows), 1)),
    )


def encoded_examples(whole: Corpus, encoder: str) -> Iterator[tuple[Examples, list[str]]]:
    chance = random.Random(0)
    rows = [row for row, (source, _) in enumerate(whole.pairs) if row >= MORE_PAIRS and len(source.split()) <= SHORT]
    start = chance.randrange(len(rows) - 4 * ENCODED_PAIRS)
    pairs = [whole.pairs[row] for row in rows[start : start + 4 * ENCODED_PAIRS : 4]]
    noisy = damage(Corpus("", pairs, []), {"unrelated": 0.2, "truncated": 0.12})
    spans = [slice(start, start + size) for size in MEMORIES for start in range(0, len(pairs), size)]
    texts = [noisy.pairs[span] for span in spans] + [whole.pairs[:5], noisy.pairs + whole.pairs[:MORE_PAIRS]]
    for span, text in zip([*spans, slice(None), slice(None)], texts, strict=True):
        own = Noisy(noisy.pairs[span], noisy.kinds[span])
        model = trained(Trial("own", Noisy(text, own.kinds), whole), {})
        judged = JudgedText(own.read())
        plain = features_of(model, judged)
        log_odds = plain_log_odds(plain)
        check = EncoderCheck(open_encoder(encoder), model, judged.bitext)
        features, trust = check.features(log_odds, plain, Chunk(0, len(own.pairs)))
        classes = np.array(list(map(class_of, own.kinds, own.pairs, pairs[span])))
        # Those who ask for an encoder want unrelated pairs found, and it finds them surely, so they count for more.
        weights = trust * np.select([classes == 1, classes > 1], [1.5, 0.5], classes == 0)
        weights *= 2 if len(text) > MORE_PAIRS else 1  # It is the only trial with a model of much text.
        yield Examples(tables(features), classes.clip(0), weights, log_odds.T), feature_names(features)


def fit(parts: list[Examples], names: list[str], hidden: tuple[int, ...] = HIDDEN, steps: int = STEPS) -> Classifier:
    """By Adam, with the gradient of `Classifier.log_odds` written out."""
    table = np.concatenate([part.features for part in parts], axis=1)
    classes, weights, offsets = (np.concatenate(column) for column in list(zip(*parts, strict=True))[1:])
    weights /= weights.mean()
    mean, spread = table.mean(axis=(0, 1)), table.std(axis=(0, 1)) + 1e-3
    table = (table - mean) / spread
    chance, sizes = np.random.default_rng(0), (len(mean), *hidden, (len(CLASSES) + 1) // 2)
    layers = [chance.normal(0, rows**-0.5, (rows + 1, columns)).astype(np.float32) for rows, columns in pairwise(sizes)]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    allowed = np.eye(len(CLASSES) + 1, dtype=np.float32)
    allowed[0, 1:] = UNNOTICED
    for step, rows in enumerate(chance.choice(len(classes), (steps, BATCH), p=weights / weights.sum())):
        inputs = [table[:, rows].reshape(2 * BATCH, -1)]
        for layer in layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        straight, exchanged = np.split(inputs[-1] @ layers[-1][:-1] + layers[-1][-1], 2)
        log_odds = np.column_stack([(straight[:, 0] + exchanged[:, 0]) / 2, straight[:, 1:], exchanged[:, 1:]])
        chances = softmax(np.column_stack([np.zeros(BATCH), log_odds + offsets[rows]]), axis=1)
        right = chances * allowed[classes[rows]] + 1e-12 * allowed[classes[rows]]
        errors = (chances - right / right.sum(axis=1, keepdims=True)).astype(np.float32)
        halves = np.split(errors[:, 2:], 2, axis=1)
        errors = np.vstack([np.column_stack([errors[:, 1] / 2, half]) for half in halves])
        rate = 0.004 * min((step + 1) / 100, 1 - step / steps)
        for layer, moment, below in zip(layers[::-1], moments[::-1], inputs[::-1], strict=True):
            gradient = np.vstack([below.T @ errors, errors.sum(axis=0)])
            errors = errors @ layer[:-1].T * (below > 0)
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += 0.01 * (gradient**2 - moment[1])
            layer -= rate * (moment[0] / (np.sqrt(moment[1]) + 1e-6) + DECAY * layer)
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Classifier(names, layers)


def fit_for_encoders(found: list[tuple[Examples, list[str]]]) -> Classifier:
    classifier = fit([examples for examples, _ in found], found[0][1], hidden=(), steps=STEPS // 4)
    classifier.layers[-1][:, 2:] = 0  # An encoder finds a copy or a third language as good as a translation.
    return classifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("catalogues", type=Path, help="a folder with a folder of PO files for each language")
    parser.add_argument("--encoders", nargs="+", help="fit the classifier for encoders instead, on all of these")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)  # Many of the corpora are meant to be too small, or not parallel.
    corpora = fitting_corpora(arguments.data, arguments.catalogues)
    if arguments.encoders:
        with encoding_each_pair_once():
            found = [each for name in arguments.encoders for whole in corpora for each in encoded_examples(whole, name)]
        fit_for_encoders(found).save(FOR_ENCODERS)
        return
    parts, models = [], {}
    for trial in chain(
        trials(corpora), sparse_trials(arguments.data, corpora), subtle_trials(corpora, arguments.catalogues)
    ):
        judged = JudgedText(trial.noisy.read())
        features = features_of(trained(trial, models), judged)
        parts.append(examples_of(trial, features, judged))
    fit(parts, feature_names(features)).save(PLAIN)


if __name__ == "__main__":
    main()
