"""What every alignment model provides.

The *forward* direction generates the target from the source, so each target word has at most one link; *reverse* is
the other way round. Links and matrices are (source, target) in both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.priors import Priors
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.store import Stored

if TYPE_CHECKING:
    from syntalign.data.vectors import Vectors

FORWARD = "forward"
REVERSE = "reverse"
BOTH = "both"
DIRECTIONS = (FORWARD, REVERSE, BOTH)
PRUNINGS = ("posterior", "tic-tac-toe", "none")
TREE_SIDES = ("source", "target")


@dataclass(frozen=True)
class Training:
    """How to train. Without a schedule a model follows its usual one."""

    model: str
    schedule: str | None = None
    direction: str = BOTH
    threads: int = 1
    seed: int = 0
    tree_side: str = "source"
    prune: str = "posterior"
    insertion: float | None = None  # A tree model's probability of inserting a word, if it is not to be learned.
    priors: Priors | None = None
    sample: int | None = None  # How many pairs to train on, if not all.
    encoder: str | None = None  # A multilingual encoder's name or folder.
    # The rest is for the discriminative model.
    gold: Gold | None = None  # The links of the first pairs, which must fit them.
    preset: str | None = None  # Shipped weights, in place of gold.
    features: tuple[str, ...] | None = None
    learner: str | None = None
    search: str | None = None
    vectors: "tuple[Vectors, Vectors] | None" = None


class Iteration(NamedTuple):
    """One pass of training: the natural-log likelihood of the words that it generated, before its update."""

    stage: str
    direction: str
    log_likelihood: float
    words: int


def restore_history(stored: Stored) -> list[Iteration]:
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
class Chunking(Protocol):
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
class Weighted(Protocol):
    """A model that weighs named features."""

    @property
    def weights(self) -> Mapping[str, float]: ...


class Model(Protocol):
    """A trained model. Its module has `train(bitext, training)` and `restore(stored)`, which both return one.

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

    def stored(self) -> Stored: ...
