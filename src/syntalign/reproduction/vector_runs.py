"""Training the embedding paper's models: each once for a corpus and a seed, whichever tables show it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

from syntalign.api.embed import embed
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.trained import VectorModel
from syntalign.reproduction.corpora import Run
from syntalign.reproduction.keeping import NUMBERS, VECTORS, Keeper
from syntalign.reproduction.vector_data import LanguagePair
from syntalign.reproduction.vector_scores import Scores, baseline_scores, vector_scores
from syntalign.runtime.progress import log
from syntalign.text.spacy_model import find_model

# The text that stands in for Wikipedia is some four times the corpus, so fewer passes serve.
PRETRAINING_EPOCHS = 2

# What `embed` is asked, beside the settings and the corpus's links.
_PLAIN: dict[str, dict[str, Any]] = {
    "clc-wa": {"model": "clc", "links": "none"},
    "clc+wa": {"model": "clc"},
    "biskip-ma": {"model": "biskip", "links": "monotonic"},
    "biskip": {"model": "biskip"},
    "depbiwe-ma": {"model": "depbiwe", "links": "monotonic"},
    "depbiwe": {"model": "depbiwe"},
    "depbiwe-r": {"model": "depbiwe-r"},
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

    run: Run
    seeds: range
    settings: dict[str, int]
    keeper: Keeper
    _pairs: dict[str, LanguagePair] = field(default_factory=dict)
    _scores: dict[tuple[System, int], Scores] = field(default_factory=dict)
    _pretrained: dict[str, list[Vectors]] = field(default_factory=dict)

    def pair(self, language: str) -> LanguagePair:
        return self._pairs.setdefault(language, LanguagePair(language, self.run, self.keeper))

    def check(self, systems: Iterable[System]) -> None:
        """Refuse a missing file or parser before any long work."""
        for system in systems:
            missing = [seed for seed in self.seeds if self._finished(system, seed) is None]
            if missing and not self.pair(system.language).sources.has_trees:
                find_model(self.run.parser)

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
                        self.keeper.put(NUMBERS, *self._key(done, seed), scores)

    def scores(self, system: System) -> list[Scores]:
        """A finished system's scores for each seed."""
        return [self._scores[system, seed] for seed in self.seeds]

    def _finished(self, system: System, seed: int) -> Scores | None:
        if (system, seed) not in self._scores and (kept := self.keeper.find(NUMBERS, *self._key(system, seed))):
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

    def _trained(self, pair: LanguagePair, model: str, seed: int) -> dict[str, BilingualVectors]:
        options: dict[str, Any] = {"preset": "paper", "seed": seed, "threads": self.run.threads, **self.settings}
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

    def _pretrained_vectors(self, pair: LanguagePair) -> list[Vectors]:
        """Each language's own skip-gram vectors, which all seeds share as they would a download."""
        options: dict[str, Any] = {**self.settings, "epochs": PRETRAINING_EPOCHS}

        def train(side: int) -> Vectors:
            text = pair.more_text(side)
            return embed(text, model="sgns", preset="paper", seed=side, threads=self.run.threads, **options).source

        if pair.language not in self._pretrained:
            conditions = [pair.more_text_conditions, options]
            self._pretrained[pair.language] = [
                self.keeper.get(VECTORS, f"{pair.name}.pretrained-{language}", conditions, partial(train, side))
                for side, language in enumerate(("en", pair.language))
            ]
        return self._pretrained[pair.language]
