"""A trained default aligner, and how it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, Iteration, Model, restore_history
from syntalign.alignment.joint.chain import CLASSES, COLUMNS
from syntalign.alignment.joint.emissions import Parameters
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.table import ONE_LINK, PairCounts, build_table
from syntalign.alignment.joint.words import JointVocabulary
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import check_ids
from syntalign.runtime.allocator import release_freed_memory
from syntalign.runtime.mapped import block_slices
from syntalign.runtime.model_archive import ModelArchive

KIND = "joint"
VERSION = 1

_MOST_ROUNDS = 100
_MANY_ENTRIES = 1 << 19


class WordLinks(NamedTuple):
    """Each word's expected number of links."""

    source: np.ndarray
    target: np.ndarray


@dataclass(frozen=True, eq=False)
class JointModel:
    settings: JointSettings
    source: JointVocabulary
    target: JointVocabulary
    pairs: PairCounts
    jumps: np.ndarray  # The forward table, then the reverse one.
    history: list[Iteration]

    name = KIND
    directions = (FORWARD, REVERSE)

    @cached_property
    def word_links(self) -> WordLinks:
        sources, targets, counts = self.pairs
        links = WordLinks(np.zeros(len(self.source.words)), np.zeros(len(self.target.words)))
        for span in block_slices(len(counts)):
            for sums, words in zip(links, (sources, targets), strict=True):
                sums += np.bincount(words[span], counts[span], len(sums))
        return WordLinks(links.source / ONE_LINK, links.target / ONE_LINK)

    @cached_property
    def parameters(self) -> Parameters:
        """Everything that follows from the counts."""
        return self.parameters_with(None)

    def parameters_with(
        self,
        other_links: WordLinks | None,
        seen: Sequence[np.ndarray | None] = (None, None),
        *,
        leaves_out: bool = False,
    ) -> Parameters:
        """The same, where words also have links that the table need not hold, or only some occurrences were `seen`.

        With `leaves_out`, they serve a pass that takes each pair's own links out of the counts.
        """
        source, target, pairs = self.source, self.target, self.pairs
        source_links, target_links = map(np.add, self.word_links, other_links or (0, 0))
        statistics = (
            source.statistics(source_links, self.settings, seen[0]),
            target.statistics(target_links, self.settings, seen[1]),
        )
        if source.size + target.size > _MANY_ENTRIES:
            release_freed_memory()
        return Parameters(self.settings, build_table(pairs, source, target, leaves_out), *statistics, self.jumps)

    def scorer(self, bitext: Bitext) -> JointScorer:
        source_lengths, target_lengths = bitext.alignable_lengths()
        source = self.source.sentences(bitext.source, source_lengths)
        return JointScorer(self.parameters, source, self.target.sentences(bitext.target, target_lengths))

    def stored(self) -> ModelArchive:
        settings = {"constants": self.settings._asdict(), "history": [list(iteration) for iteration in self.history]}
        arrays = self.pairs._asdict() | {
            "source_occurrences": self.source.occurrences,
            "target_occurrences": self.target.occurrences,
            "jumps": self.jumps,
        }
        words = {"source": self.source.words.words, "target": self.target.words.words}
        return ModelArchive(KIND, VERSION, settings, arrays, words)


@runtime_checkable
class HoldsDefaultAligner(Protocol):
    """A model that is built on the default aligner, on an encoder, or on both."""

    @property
    def joint(self) -> JointModel | None: ...

    @property
    def encoder(self) -> str | None: ...


def joint_and_encoder(model: Model) -> tuple[JointModel | None, str | None]:
    """A model's default aligner and its encoder, where it has them."""
    if isinstance(model, HoldsDefaultAligner):
        return model.joint, model.encoder
    return model if isinstance(model, JointModel) else None, None


def restore(stored: ModelArchive) -> JointModel:
    source, target = (_restore_language(stored, side) for side in ("source", "target"))
    counts = stored.array("counts", np.int64, None)
    pairs = PairCounts(
        stored.array("sources", np.int32, len(counts)), stored.array("targets", np.int32, len(counts)), counts
    )
    check_ids(pairs.sources, len(source.words))
    check_ids(pairs.targets, len(target.words))
    jumps = stored.array("jumps", np.float32, 2, 2, CLASSES, COLUMNS)
    constants = stored.settings["constants"]
    settings = JointSettings(
        **{name: type(usual)(constants[name]) for name, usual in JointSettings()._asdict().items()}
    )
    if (counts < 0).any() or (jumps <= 0).any() or not all(0 <= value < np.inf for value in settings):
        raise ValueError("a count or a weight is out of range")
    if not 1 <= settings.rounds <= _MOST_ROUNDS:
        raise ValueError("the number of rounds is out of range")
    return JointModel(settings, source, target, pairs, jumps, restore_history(stored))


def _restore_language(stored: ModelArchive, side: str) -> JointVocabulary:
    words = stored.words[side]
    occurrences = stored.array(f"{side}_occurrences", np.float64, len(words))
    if not words or occurrences.min() <= 0:
        raise ValueError(f"the {side} has no words, or a word that never occurs")
    return JointVocabulary(words, occurrences)
