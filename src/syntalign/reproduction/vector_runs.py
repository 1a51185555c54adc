"""Training and scoring the embedding paper's models: each once for a corpus and a seed, whichever tables show it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from syntalign.api.embed import embed
from syntalign.counting.linked_words import count_links
from syntalign.data.bitext import Bitext
from syntalign.data.tally import ranks_within, totals
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import fold
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.trained import VectorModel
from syntalign.evaluation import classification
from syntalign.evaluation.classification import DocumentSet, classification_scores, label_numbers
from syntalign.evaluation.induction import induction_scores
from syntalign.evaluation.similarity import similarity_scores
from syntalign.evaluation.vector_lookup import LanguageVectors, VectorsByLanguage
from syntalign.reproduction.cache import NUMBERS, VECTORS, ResultCache
from syntalign.reproduction.corpora import Setup
from syntalign.reproduction.vector_data import ENGLISH_RATINGS, PairData
from syntalign.runtime.progress import log
from syntalign.text.spacy_model import find_model

# The text that stands in for Wikipedia is some four times the corpus, so fewer passes serve.
PRETRAINING_EPOCHS = 2

Scores = dict[str, float]

# Classification from English to the other language, and back.
_DIRECTIONS = ("forward", "backward")

# What `embed` is asked, beside the settings and the corpus's links.
_PLAIN: dict[str, dict[str, Any]] = {
    "clc-wa": {"model": "clc", "links": "none"},
    "clc+wa": {"model": "clc"},
    "biskip-ma": {"model": "biskip", "links": "monotonic"},
    "biskip": {"model": "biskip"},
    "depbiwe-ma": {"model": "depbiwe", "links": "monotonic"},
    "depbiwe": {"model": "depbiwe"},
    "depbiwe-r": {"model": "depbiwe-r"},
    "klementiev": {"model": "klementiev"},
    "bicvm": {"model": "bicvm", "links": "none"},
    "bilbowa": {"model": "bilbowa", "links": "none"},
    "mixed": {"model": "mixed", "preset": None},
}
_MONOLINGUAL = ("sgns", "depwe")
_BASELINES = ("majority", "translation")
_DEPBOW = {"depbow-window": "window", "depbow-tree": "tree", "depbow-sum": "sum"}
_PRETRAINED = ("depbiwe-wv", *_DEPBOW)


class System(NamedTuple):
    """What a row of a table scores."""

    language: str
    model: str


@dataclass
class Experiment:
    """`settings` holds what the user changed of the paper's."""

    setup: Setup
    seeds: range
    settings: dict[str, int]
    cache: ResultCache
    _pairs: dict[str, PairData] = field(default_factory=dict)
    _scores: dict[tuple[System, int], Scores] = field(default_factory=dict)
    _pretrained: dict[str, list[Vectors]] = field(default_factory=dict)

    def pair(self, language: str) -> PairData:
        return self._pairs.setdefault(language, PairData(language, self.setup, self.cache))

    def check(self, systems: Iterable[System]) -> None:
        """Refuse a missing file or parser before any long work."""
        for system in systems:
            missing = [seed for seed in self.seeds if self._finished(system, seed) is None]
            if missing and not self.pair(system.language).sources.has_trees:
                find_model(self.setup.parser)

    def finish(self, systems: Iterable[System]) -> None:
        """A seed at a time, so that a run which is cut short has whole tables for its first seeds."""
        # DepBiWE+WV comes first, since it scores DepBiWE on the way.
        ordered = sorted(dict.fromkeys(systems), key=lambda system: system.model != "depbiwe-wv")
        for seed in self.seeds:
            for system in ordered:
                if self._finished(system, seed) is None:
                    log.info(f"Seed {seed}, en-{system.language}: {system.model}")
                    for model, scores in self._trained_and_scored(system, seed).items():
                        done = System(system.language, model)
                        self._scores[done, seed] = scores
                        self.cache.put(NUMBERS, *self._key(done, seed), scores)

    def scores(self, system: System) -> list[Scores]:
        """A finished system's scores for each seed."""
        return [self._scores[system, seed] for seed in self.seeds]

    def _finished(self, system: System, seed: int) -> Scores | None:
        if (system, seed) not in self._scores and (kept := self.cache.find(NUMBERS, *self._key(system, seed))):
            self._scores[system, seed] = kept
        return self._scores.get((system, seed))

    def _key(self, system: System, seed: int) -> tuple[str, object]:
        pair = self.pair(system.language)
        pretraining = pair.more_text_conditions if system.model in _PRETRAINED else None
        return f"{pair.name}.{system.model}.seed-{seed}", [pair.conditions, self.settings, pretraining]

    def _trained_and_scored(self, system: System, seed: int) -> dict[str, Scores]:
        """The system's scores, and those of the others that the same training gives."""
        pair = self.pair(system.language)
        if system.model in _BASELINES:
            return baseline_scores(pair, seed)
        return {
            model: vector_scores(pair, each, seed) for model, each in self._trained(pair, system.model, seed).items()
        }

    def _trained(self, pair: PairData, model: str, seed: int) -> dict[str, BilingualVectors]:
        options: dict[str, Any] = {"preset": "paper", "seed": seed, "threads": self.setup.threads, **self.settings}
        if model in _MONOLINGUAL:
            return {model: embed(pair.bitext.source, model=model, **options)}
        train = partial(embed, pair.bitext, links=pair.links, **options)
        if model in _PLAIN:
            return {model: train(**_PLAIN[model])}
        source, target = self._pretrained_vectors(pair)
        if model == "depbiwe-wv":
            plain = train(model="depbiwe")
            return {"depbiwe": plain, model: cast(VectorModel, plain.model).plus(source, target).vectors()}
        both = cast(VectorModel, train(model="depbow", source_vectors=source, target_vectors=target).model)
        return {name: both.vectors(matrix) for name, matrix in _DEPBOW.items()}

    def _pretrained_vectors(self, pair: PairData) -> list[Vectors]:
        """Each language's own skip-gram vectors, which all seeds share as they would a download."""
        options: dict[str, Any] = {**self.settings, "epochs": PRETRAINING_EPOCHS}

        def train(side: int) -> Vectors:
            text = pair.more_text(side)
            return embed(text, model="sgns", preset="paper", seed=side, threads=self.setup.threads, **options).source

        if pair.language not in self._pretrained:
            conditions = [pair.more_text_conditions, options]
            self._pretrained[pair.language] = [
                self.cache.get(VECTORS, f"{pair.name}.pretrained-{language}", conditions, partial(train, side))
                for side, language in enumerate(("en", pair.language))
            ]
        return self._pretrained[pair.language]


def vector_scores(pair: PairData, vectors: BilingualVectors, seed: int) -> Scores:
    """A measure's name with `_covered` is the number of its test items that count. English alone has only ratings."""
    english, foreign = LanguageVectors("source", vectors.source), LanguageVectors("target", vectors.target)
    across = VectorsByLanguage(english, foreign, unassigned=False)
    scores: Scores = {}
    for name, ratings in pair.ratings.items():
        found = similarity_scores(ratings, replace(across, target=english) if name in ENGLISH_RATINGS else across)
        scores |= {name: found.spearman, f"{name}_covered": found.covered}
    if not len(vectors.target):
        return scores
    wordnet, muse = (induction_scores(entries, across) for entries in (pair.wordnet, pair.muse))
    scores |= {"cldi": wordnet.precision_at_10, "mrr": wordnet.mrr, "cldi_covered": wordnet.covered}
    scores |= {"muse": muse.precision_at_1, "muse_covered": muse.covered}
    back = VectorsByLanguage(foreign, english, unassigned=False)
    for direction, (train, test), sides in zip(_DIRECTIONS, pair.documents, (across, back), strict=True):
        scores[direction] = classification_scores(train, test, sides, seed).accuracy
    return scores


def baseline_scores(pair: PairData, seed: int) -> dict[str, Scores]:
    """The commonest label; and the perceptron on idf-weighted words, tested on a word-by-word translation."""
    scores: dict[str, Scores] = {"majority": {}, "translation": {}}
    for direction, (train, test), into_training in zip(_DIRECTIONS, pair.documents, _glosses(pair)[::-1], strict=True):
        known, unseen = label_numbers(train, test)
        learned, tested = _words_as_features(train, test, into_training)
        weights = classification.train_perceptron(learned, known, seed=seed)
        scores["majority"][direction] = 100 * classification.majority_accuracy(known, unseen)
        scores["translation"][direction] = 100 * classification.accuracy(weights, tested, unseen)
    return scores


def _glosses(pair: PairData) -> list[dict[str, str]]:
    """For each side, the word that each of its words is most firmly linked to."""
    texts = pair.bitext.source.merged(fold), pair.bitext.target.merged(fold)
    linked, glosses = count_links(Bitext(*texts), pair.links).without_strays(), []
    for side, other in ((0, 1), (1, 0)):
        ranks = ranks_within(linked[side], linked.weights, linked.counts, totals(linked[other], linked.counts))
        best = zip(linked[side][ranks == 0], linked[other][ranks == 0], strict=True)
        glosses.append({texts[side].vocabulary[word]: texts[other].vocabulary[gloss] for word, gloss in best})
    return glosses


def _words_as_features(train: DocumentSet, test: DocumentSet, glosses: dict[str, str]) -> tuple[np.ndarray, np.ndarray]:
    """A column for each word of the training documents. A word without a translation, often a name, stays as it is."""
    from scipy.sparse import csr_array

    translated = test.text.merged(lambda word: glosses.get(fold(word), word))
    columns = train.text.vocabulary.ids(translated.vocabulary.words)
    shared = np.flatnonzero(columns >= 0)
    counts = np.zeros((len(translated), len(train.text.vocabulary)))
    counts[:, columns[shared]] = classification.term_counts(translated)[:, shared].toarray()
    idf = train.word_idf()
    learned, tested = (classification.term_weights(each, idf) for each in (train.counts, csr_array(counts)))
    return learned.toarray(), tested.toarray()
