"""The best links under a matrix of scores, within one of the spaces that Cherry and Lin (2006) compare.

An alignment scores the sum of its links, less any penalties. Only links that score above 0 are ever chosen.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import offsets_from
from syntalign.errors import UsageError, check_choice
from syntalign.search import competitive_linking, itg
from syntalign.search.brackets import BracketRules
from syntalign.search.phrases import Phrases, phrases_from_heads
from syntalign.search.posteriors import links_above

LONGEST_BLOCK = 4
# Every link that scores above 0, and d-itg with a finite cohesion penalty.
THRESHOLD, SOFT_D_ITG = "threshold", "soft-d-itg"


class SearchSpace(NamedTuple):
    needs_tree: bool = False
    chart: bool = False
    head_driven: bool = False
    longest_block: int = 1


_CHARTS = {
    "itg": SearchSpace(chart=True),
    "d-itg": SearchSpace(True, True),
    "hd-itg": SearchSpace(True, True, head_driven=True),
}
SPACES = {
    **dict.fromkeys(("greedy", "beam", "matching"), SearchSpace()),
    "dependency": SearchSpace(needs_tree=True),
    **_CHARTS,
    **{f"block-{name}": space._replace(longest_block=LONGEST_BLOCK) for name, space in _CHARTS.items()},
}
SEARCHES = {THRESHOLD: SearchSpace(), **SPACES, SOFT_D_ITG: SPACES["d-itg"]}


@dataclass(frozen=True)
class Search:
    """A space and how to search it."""

    name: str
    exact: bool = True  # Otherwise a chart is pruned.
    cohesion_penalty: float = math.inf  # For each invalid span; in the dependency space, for each broken phrase.
    inversion_penalty: float = 0.0

    def __post_init__(self) -> None:
        check_choice("search", self.name, SEARCHES)
        for penalty in (self.cohesion_penalty, self.inversion_penalty):
            if not penalty >= 0:
                raise UsageError(f"a penalty must be 0 or more, not {penalty}")

    @property
    def space(self) -> SearchSpace:
        return SEARCHES[self.name]


class SearchResult(NamedTuple):
    links: Alignments
    chosen: np.ndarray  # Whether each cell of the matrices is a link.
    fell_back: np.ndarray  # Whether each pair was too large to be searched as asked.
    totals: np.ndarray | None = None  # From a chart: each pair's score, less its penalties.


def search_links(scores: Matrices, search: Search, phrases: Phrases | None = None) -> SearchResult:
    """Each pair's best links. `phrases` are those of the rows' side; a pair without rows may have any."""
    space = search.space
    if search.name == THRESHOLD:
        links = links_above(scores, 0)
        return SearchResult(
            Alignments(links.links, links.offsets), scores.values > 0, np.zeros(len(scores.rows), np.bool_)
        )
    if not space.needs_tree:
        phrases = phrases_from_heads(np.full(scores.rows.sum(), -1, np.int32), offsets_from(scores.rows))
    if phrases is None or ((np.diff(phrases.offsets) != scores.rows) & (scores.rows > 0)).any():
        raise ValueError(f"the {search.name} search needs a tree that fits each matrix")
    if not (scores.values < np.inf).all():
        raise ValueError("a score is infinite or not a number")
    chosen, fell_back = np.zeros(len(scores.values), np.bool_), np.zeros(len(scores.rows), np.bool_)
    totals = np.zeros(len(scores.rows)) if space.chart else None
    if search.name == "matching":
        _match(scores, chosen)
    elif len(chosen) and space.chart:
        invalid = float(search.cohesion_penalty) if space.needs_tree else math.inf
        grammar = BracketRules(space.head_driven, invalid, float(search.inversion_penalty), space.longest_block)
        fell_back, totals = itg.parse(scores, phrases, grammar, search.exact, chosen)
    elif len(chosen):
        penalty = float(search.cohesion_penalty) if space.needs_tree else 0.0
        fell_back = competitive_linking.link(
            scores, phrases, penalty, 0 if search.name == "greedy" else competitive_linking.BEAM_WIDTH, chosen
        )
    links = links_above(scores._replace(values=chosen), 0)
    return SearchResult(Alignments(links.links, links.offsets), chosen, fell_back, totals)


def _match(scores: Matrices, chosen: np.ndarray) -> None:
    from scipy.optimize import linear_sum_assignment

    gains = scores._replace(values=np.maximum(scores.values, 0))
    for pair in np.flatnonzero(scores.rows).tolist():
        links = linear_sum_assignment(gains.matrix(pair), maximize=True)
        scores._replace(values=chosen).matrix(pair)[links] = True
    chosen &= scores.values > 0
