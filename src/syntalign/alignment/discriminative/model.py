"""A trained discriminative model, how it finds links, and how it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, ChunkSizingScorer, Iteration, Model
from syntalign.alignment.discriminative.feature_inputs import ENCODER, JOINT, BoundEvidence, ChunkView, CorpusEvidence
from syntalign.alignment.discriminative.gold_cells import Decision
from syntalign.alignment.discriminative.groups import GROUPS, check_text, missing_evidence
from syntalign.alignment.discriminative.margin import Linear
from syntalign.alignment.discriminative.options import MARGIN, MODEL, NETWORK
from syntalign.alignment.discriminative.stacking import Stack
from syntalign.alignment.encoder.chosen import stored_version
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.registry import DEFAULT_MODEL
from syntalign.alignment.searching import BoundSearch, SearchOptions
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.errors import UsageError
from syntalign.runtime.chunks import Chunk, split_long
from syntalign.runtime.model_archive import ModelArchive

# So that a chunk's features stay in the cache, and Ctrl-C need not wait long for a chart.
_CELLS_IN_A_CHUNK = 1 << 16
_NEVER = -1e4  # The score of a cell that is no candidate.


@dataclass(frozen=True, eq=False)
class DiscriminativeModel:
    evidence: CorpusEvidence
    groups: list[str]
    learner: Stack | Linear
    decision: Decision
    searching: SearchOptions
    weights: dict[str, float]

    name = MODEL
    directions = (FORWARD, REVERSE)

    @property
    def joint(self) -> JointModel | None:
        return held if isinstance(held := self.evidence.models.get(DEFAULT_MODEL), JointModel) else None

    @property
    def encoder(self) -> str | None:
        return self.evidence.encoder

    @property
    def history(self) -> list[Iteration]:
        return [iteration for model in self.evidence.models.values() for iteration in model.history]

    @property
    def search_name(self) -> str:
        return str(self.searching.search)

    @property
    def threshold(self) -> float:
        return float(self.decision.calibration.confidences(np.array(self.decision.cut)))

    def keeps(self, option: str, value: str) -> bool:
        return option in self.searching.used() and value == getattr(self.searching, option)

    def scorer(self, bitext: Bitext) -> "DiscriminativeScorer":
        check_text(self.groups, bitext)
        return DiscriminativeScorer(self, BoundEvidence(self.evidence, bitext), BoundSearch(bitext, self.searching))

    def stored(self) -> ModelArchive:
        settings = {
            "groups": self.groups,
            "learner": MARGIN if isinstance(self.learner, Linear) else NETWORK,
            **{name: getattr(self.searching, name) for name in ("search", "prune", "tree_side")},
            "weights": self.weights,
        }
        stored = ModelArchive(MODEL, stored_version(self.evidence.encoder), settings)
        for part in (self.evidence, self.learner, self.decision):
            part.store(stored)
        return stored


@dataclass(frozen=True, eq=False)
class DiscriminativeScorer:
    model: DiscriminativeModel
    bound: BoundEvidence
    search: BoundSearch

    def chunks(self) -> list[Chunk]:
        if isinstance(assisted := self.bound.scorers.get(ENCODER), ChunkSizingScorer):
            return assisted.chunks()
        rows, columns = self.bound.source.lengths, self.bound.target.lengths
        return split_long(len(rows), lambda pairs: rows[pairs] * columns[pairs] + 1, _CELLS_IN_A_CHUNK)

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        """Confidences, which have no direction."""
        scores = self._scores(chunk)
        return [scores._replace(values=self.model.decision.calibration.confidences(scores.values))] * len(directions)

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        return [self.symmetric_links(chunk, None)] * len(directions)

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        model, (cut, calibration), scores = self.model, self.model.decision, self._scores(chunk)
        gains = scores.values - np.float32(cut if threshold is None else calibration.score(threshold))
        penalties = model.learner.penalties(model.searching) if isinstance(model.learner, Linear) else {}
        found = self.search.find(chunk, scores._replace(values=gains), **penalties)
        return Alignments(found.links.links, found.links.offsets, calibration.confidences(scores.values[found.chosen]))

    def _scores(self, chunk: Chunk) -> Matrices:
        view = ChunkView(self.bound, chunk)
        if not len(view.cells):
            return view.cells.spread(np.empty(0), _NEVER)
        cells, scores = self.model.learner.scores(self.model.groups, view)
        return cells.spread(scores, _NEVER)


def with_encoder(model: Model, encoder: str) -> Model:
    """The same model, with its encoder found under another name or folder."""
    from syntalign.alignment.encoder.encoding import absolute_name

    assert isinstance(model, DiscriminativeModel)
    if model.evidence.encoder is None:
        raise UsageError("this model was trained without an encoder; leave out --encoder, or train it again with one")
    return replace(model, evidence=replace(model.evidence, encoder=absolute_name(encoder)))


def restore(stored: ModelArchive) -> DiscriminativeModel:
    settings, evidence = stored.settings, CorpusEvidence.restore(stored)
    groups = [str(name) for name in settings["groups"]]
    if missing_evidence([name for name in groups if name in GROUPS], evidence.held):
        raise ValueError("what its features need is missing")
    if evidence.encoder is not None and JOINT not in evidence.models:
        raise ValueError("the aligner that its encoder assists is missing")
    kinds: dict[str, type[Stack] | type[Linear]] = {NETWORK: Stack, MARGIN: Linear}
    learner = kinds[settings["learner"]].restore(stored)
    searching = SearchOptions(str(settings["search"]), settings["prune"], None, settings["tree_side"])
    weights = {str(name): float(weight) for name, weight in dict(settings["weights"]).items()}
    return DiscriminativeModel(evidence, groups, learner, Decision.restore(stored), searching, weights)
