"""Any model's link scores, searched in any space."""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np

from syntalign.alignment.contract import (
    BOTH,
    FORWARD,
    PRUNINGS,
    REVERSE,
    TREE_SIDES,
    Model,
    RawScoring,
    SelfSearching,
    without_defaults,
)
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.matrices import Matrices
from syntalign.data.trees import Trees
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.pair_notices import note_pairs
from syntalign.search.phrases import phrases_of
from syntalign.search.spaces import SOFT_D_ITG, Search, SearchResult, search_links

# A link's score is its posterior less this, unless a threshold is given.
POSTERIOR_THRESHOLD = 0.5
# Pruning by posteriors rules out a link that is below this in both directions (Haghighi et al., 2009).
LEAST_POSTERIOR = 1e-4

# What soft-d-itg pays for an invalid span, unless that is given or learned.
SOFT_PENALTY = 0.1

_EITHER = (FORWARD, REVERSE)


@dataclass(frozen=True)
class SearchOptions:
    """A user's choice of search; None is a default."""

    search: str | None = None
    prune: str | None = None
    cohesion_penalty: float | None = None
    tree_side: str | None = None

    def __post_init__(self) -> None:
        if self.tree_side is not None:
            check_choice("tree side", self.tree_side, TREE_SIDES)
        if self.prune is not None:
            check_choice("way to prune", self.prune, PRUNINGS)
        self.chosen()

    def identity(self) -> dict[str, object]:
        return without_defaults(asdict(self))

    def chosen(self) -> Search:
        usual = SOFT_PENALTY if self.search == SOFT_D_ITG else math.inf
        penalty = usual if self.cohesion_penalty is None else self.cohesion_penalty
        return Search("matching" if self.search is None else self.search, self.prune == "none", penalty)

    def used(self) -> set[str]:
        """The options that make a difference to this search."""
        space = self.chosen().space
        return ({"prune"} if space.chart else set()) | (
            {"tree_side", "cohesion_penalty"} if space.needs_tree else set()
        )

    def trees(self, bitext: Bitext) -> Trees | None:
        """The trees that the search follows. Raises InputError if it needs some and the corpus has none."""
        if not self.chosen().space.needs_tree:
            return None
        side, other = TREE_SIDES[::-1] if self.tree_side == "target" else TREE_SIDES
        trees: Trees | None = getattr(bitext, side).trees
        if trees is None:
            hint = f", or use the {other}'s with --tree-side {other}" if getattr(bitext, other).trees else ""
            raise InputError(
                f"the {self.search} search needs the {side}'s trees; "
                f"give the {side} as CoNLL-U, or add --{side}-trees or --{side}-parser{hint}"
            )
        return trees


class Searcher:
    """Finds the links of one bitext. Threads call it at once, on chunks of pairs."""

    def __init__(
        self, model: Model, bitext: Bitext, searching: SearchOptions, direction: str, threshold: float | None
    ) -> None:
        self.bound = BoundSearch(bitext, searching)
        self._directions = _EITHER if direction == BOTH else (direction,)
        usual = 0.0 if isinstance(model, RawScoring) else POSTERIOR_THRESHOLD
        usual = model.threshold if isinstance(model, SelfSearching) else usual
        self._threshold = np.float32(usual if threshold is None else threshold)
        self.scorer = model.scorer(bitext)
        pruning = _pruning_model(model, searching)
        self._pruning = pruning.scorer(bitext) if pruning else None

    def __call__(self, chunk: Chunk) -> Alignments:
        first, *others = self.scorer.posteriors(chunk, self._directions)
        values = (first.values + others[0].values) * np.float32(0.5) if others else first.values
        if self._pruning is not None:
            forward, reverse = self._pruning.posteriors(chunk, _EITHER)
            values = values * (np.maximum(forward.values, reverse.values) >= LEAST_POSTERIOR)
        scores = first._replace(values=values)
        found = self.bound.find(chunk, scores._replace(values=values - self._threshold))
        return Alignments(found.links.links, found.links.offsets, np.minimum(values[found.chosen], np.float32(1)))


class BoundSearch:
    """A search in one bitext, which follows either side's trees and notes the pairs that were too large."""

    def __init__(self, bitext: Bitext, searching: SearchOptions) -> None:
        self._search, self._trees = searching.chosen(), searching.trees(bitext)
        self._swapped = self._trees is not None and searching.tree_side == "target"

    def find(self, chunk: Chunk, scores: Matrices, **penalties: float) -> SearchResult:
        """The best links of the chunk's pairs. Penalties are named as in `Search`, and replace the usual ones."""
        search = replace(self._search, **penalties)  # type: ignore[arg-type]
        phrases = None if self._trees is None else phrases_of(self._trees, *chunk)
        if self._swapped:
            found = search_links(_transposed(scores), search, phrases)
            chosen = _transposed(Matrices(found.chosen, scores.offsets, scores.columns, scores.rows)).values
            found = found._replace(links=found.links.inverted(), chosen=chosen)
        else:
            found = search_links(scores, search, phrases)
        fallen = chunk.start + np.flatnonzero(found.fell_back)
        note_pairs(f"fell back to a narrower {search.name} search, being too long or too bushy", fallen)
        return found


def _pruning_model(model: Model, searching: SearchOptions) -> Model | None:
    """The aligner whose posteriors prune an association's chart. Any other model's scores are its own posteriors."""
    if not isinstance(model, RawScoring) or not searching.chosen().space.chart:
        return None
    if searching.prune == "posterior" and model.pruning_model is None:
        raise UsageError("this model was trained without --prune posterior; choose tic-tac-toe or none")
    return model.pruning_model if searching.prune in (None, "posterior") else None


def _transposed(scores: Matrices) -> Matrices:
    values = np.concatenate([scores.matrix(pair).T.ravel() for pair in range(len(scores.rows))])
    return Matrices(values, scores.offsets, scores.columns, scores.rows)
