"""What each classical model provides: one stage of a training schedule."""

from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from syntalign.alignment.classical.corpus import Corpus
from syntalign.alignment.classical.grid import Grid
from syntalign.alignment.classical.lexicon import Lexicon
from syntalign.alignment.classical.shelf import Arrays, Shelf


class Inference(NamedTuple):
    posteriors: np.ndarray  # A grid's cells; each row sums to 1.
    log_likelihoods: np.ndarray  # By pair.


class Step(NamedTuple):
    """The parameters after one iteration, and the corpus's log-likelihood before it."""

    stage: "Stage"
    lexicon: Lexicon
    log_likelihood: float


class Stage(Protocol):
    """A model's parameters other than the lexicon. They never change: an iteration returns new ones."""

    name: ClassVar[str]

    @classmethod
    def start(cls, previous: "Stage | None", lexicon: Lexicon, corpus: Corpus) -> "Stage":
        """The first parameters, taking over from the stage before."""

    @classmethod
    def restore(cls, shelf: Shelf, seed: "Stage | None") -> "Stage":
        """Read what `arrays` gave. Models 3 to 5 are handed the stage whose alignments they start from."""

    def arrays(self) -> Arrays: ...

    def iterate(self, lexicon: Lexicon, corpus: Corpus) -> Step: ...

    def infer(self, grid: Grid) -> Inference: ...

    def best_links(self, grid: Grid) -> np.ndarray:
        """Each generated word's link, as int64, in the likeliest alignment."""

    def decode(self, grid: Grid) -> tuple[np.ndarray, Inference]:
        """Both `best_links` and `infer`, sharing what work they can."""
        return self.best_links(grid), self.infer(grid)
