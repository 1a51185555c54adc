"""What the features know beyond the pair itself: all of it comes from the unlabelled corpus, or from the user."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.alignment.guide import add_guide, restore_guide
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.store import Stored

JOINT, DICE, PHI2, IBM4 = "joint", "dice", "phi2", "ibm4"
LINK_PROBABILITIES, VECTORS, ENCODER = "link probabilities", "vectors", "encoder"
SOURCE_TREES, TARGET_TREES = "source trees", "target trees"
SIDES = ("source", "target")


class LinkProbabilities(NamedTuple):
    """How often two words are linked when they occur together."""

    keys: np.ndarray  # int64 and rising: the source word's rank << 32 | the target word's
    values: np.ndarray  # float32

    @staticmethod
    def key(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        keys: np.ndarray = sources.astype(np.int64) << 32 | targets
        return keys

    def of(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        keys = self.key(sources, targets)
        if not len(self.keys):
            return np.zeros(len(keys), np.float32)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        probabilities: np.ndarray = self.values[places] * (self.keys[places] == keys)
        return probabilities


@dataclass(frozen=True, eq=False)
class Evidence:
    source: Vocabulary  # Folded words, the commonest first.
    target: Vocabulary
    models: dict[str, Model] = field(default_factory=dict)  # by their names
    link_probabilities: LinkProbabilities | None = None
    vectors: tuple[Vectors, Vectors] | None = None
    encoder: str | None = None

    @property
    def held(self) -> set[str]:
        parts = {LINK_PROBABILITIES: self.link_probabilities, VECTORS: self.vectors, ENCODER: self.encoder}
        return {*self.models, *(name for name, part in parts.items() if part is not None)}

    def store(self, stored: Stored) -> None:
        stored.words.update(source=self.source.words, target=self.target.words)
        stored.settings.update(models=list(self.models), encoder=self.encoder)
        for name, model in self.models.items():
            add_guide(stored, model, name)
        if self.link_probabilities is not None:
            stored.arrays["link_keys"], stored.arrays["link_probabilities"] = self.link_probabilities
        for side, vectors in zip(SIDES, self.vectors or (), strict=False):
            stored.words[f"vectors.{side}"], stored.arrays[f"vectors.{side}"] = vectors.words, vectors.matrix

    @classmethod
    def restore(cls, stored: Stored) -> "Evidence":
        models = {name: restore_guide(stored, name) for name in stored.settings["models"]}
        if any(model.name != name or len(model.directions) != 2 for name, model in models.items()):
            raise ValueError("a model inside it is not what it should be")
        if JOINT in models and stored.settings[JOINT]["kind"] != JOINT:
            raise ValueError("the default aligner inside it is not what it should be")
        links = vectors = None
        if "link_keys" in stored.arrays:
            keys = stored.array("link_keys", np.int64, None)
            links = LinkProbabilities(keys, stored.array("link_probabilities", np.float32, len(keys)))
        if "vectors.source" in stored.arrays:
            source = stored.array("vectors.source", np.float32, None, None)
            target = stored.array("vectors.target", np.float32, None, source.shape[1])
            vectors = Vectors(stored.words["vectors.source"], source), Vectors(stored.words["vectors.target"], target)
        encoder = stored.settings["encoder"]
        source_words, target_words = (Vocabulary(stored.words[side]) for side in SIDES)
        return cls(source_words, target_words, models, links, vectors, None if encoder is None else str(encoder))
