"""What every alignment model provides.

The *forward* direction generates the target from the source, so each target word has at most one link; *reverse* is
the other way round. Links and matrices are (source, target) in both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.priors import Priors
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.model_archive import ModelArchive

FORWARD = "forward"
REVERSE = "reverse"
BOTH = "both"
DIRECTIONS = (FORWARD, REVERSE, BOTH)
PRUNINGS = ("posterior", "tic-tac-toe", "none")
TREE_SIDES = ("source", "target")
MOST_ITERATIONS = 1000  # Of one model in a schedule.


# A checkpoint leaves out the settings that have these values, so that spelling out a default changes nothing.
_USUAL = {"seed": 0, "direction": BOTH, "tree_side": "source", "prune": "posterior"}


@dataclass(frozen=True)
class TrainingPlan:
    """How to train. `registry.plan_training` makes one from a user's options, and checks them."""

    model: str
    options: Mapping[str, Any] = field(default_factory=dict)  # A family reads its own with `FamilyOptions.of`.
    threads: int = 1
    seed: int = 0
    sample: int | None = None  # How many pairs to train on, if not all.
    # These two are added once the corpus has been read.
    priors: Priors | None = None
    gold: Gold | None = None  # The links of the first pairs, which must fit them.

    def identity(self) -> dict[str, object]:
        """What a resumed run must have in common with its checkpoint, under the names that checkpoints use."""
        settings = {name: getattr(self, name) for name in ("model", "seed", "sample", "priors", "gold")}
        settings |= {name.removesuffix("_probability"): value for name, value in self.options.items()}
        return without_defaults(settings)


def without_defaults(settings: Mapping[str, object]) -> dict[str, object]:
    return {
        name: value
        for name, value in settings.items()
        if value is not None and (name not in _USUAL or value != _USUAL[name])
    }


@dataclass(frozen=True)
class FamilyOptions:
    """The base of each family's options, whose fields are named as in `syntalign.align` and checked on creation."""

    model: str

    @classmethod
    def of(cls, training: TrainingPlan) -> Self:
        own = {one.name for one in fields(cls)}
        return cls(training.model, **{name: value for name, value in training.options.items() if name in own})

    @classmethod
    def completed(cls, given: Mapping[str, Any], *, saved: bool) -> Mapping[str, Any]:
        """The user's options in their standard form, with any that follow from them."""
        return given

    def used(self, *, saved: bool) -> set[str]:
        """The options that make a difference to this training. The registry refuses the others."""
        return {"glossary", "sample", *(one.name for one in fields(self))}


class Iteration(NamedTuple):
    """One pass of training: the natural-log likelihood of the words that it generated, before its update."""

    stage: str
    direction: str
    log_likelihood: float
    words: int


def restore_history(stored: ModelArchive) -> list[Iteration]:
    """The iterations that a model stored as lists under "history"."""
    rows = stored.settings["history"]
    return [Iteration(str(stage), str(way), float(value), int(words)) for stage, way, value, words in rows]


class Scorer(Protocol):
    """A model bound to one bitext. Threads call it at once, on chunks of pairs.

    A pair's result depends on the model and that pair alone. Each method returns one result for each of
    `directions`, sized by `Bitext.alignable_lengths`.
    """

    def posteriors(self, chunk: Chunk, directions: Sequence[str]) -> list[Matrices]:
        """The probability of every link."""

    def best_links(self, chunk: Chunk, directions: Sequence[str]) -> list[Alignments]:
        """Each direction's own links, sorted by source and then target position."""


class SymmetricScorer(Scorer, Protocol):
    """The scorer of a model that has its own way to join the directions."""

    def symmetric_links(self, chunk: Chunk, threshold: float | None) -> Alignments:
        """The links whose confidence is above the threshold, or above the model's own default."""


@runtime_checkable
class ChunkSizingScorer(Protocol):
    """A scorer that knows better than the usual rule how much work makes a chunk."""

    def chunks(self) -> list[Chunk]:
        """Every pair, in order."""


@runtime_checkable
class SelfSearching(Protocol):
    """A model that was trained for one search, which its `SymmetricScorer` carries out."""

    @property
    def search_name(self) -> str: ...

    @property
    def threshold(self) -> float:
        """The confidence above which it wants a link."""


@runtime_checkable
class RawScoring(Protocol):
    """A model whose scores are no probabilities, so that only a search can make links of them."""

    @property
    def pruning_model(self) -> "Model | None":
        """The aligner whose posteriors prune a chart, if one was trained."""


@runtime_checkable
class KeepsOptions(Protocol):
    """A model that goes on pruning, or following one side's trees, as it did in training."""

    def keeps(self, option: str, value: str) -> bool:
        """Whether it was trained with this value of "prune" or "tree_side"."""


@runtime_checkable
class HasFeatureWeights(Protocol):
    """A model that weighs named features."""

    @property
    def weights(self) -> Mapping[str, float]: ...


class Model(Protocol):
    """A trained model, which its family's `training.train(bitext, training)` and `model.restore(stored)` return.

    `restore` checks whatever its kernels take on trust, and raises ValueError, TypeError or KeyError for damage.
    """

    @property
    def name(self) -> str: ...

    @property
    def directions(self) -> tuple[str, ...]:
        """FORWARD, REVERSE or both: those that were trained."""

    @property
    def history(self) -> list[Iteration]: ...

    def scorer(self, bitext: Bitext) -> Scorer: ...

    def stored(self) -> ModelArchive: ...
