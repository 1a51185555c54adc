"""What another model says about each link, weighed into the emissions before inference."""

from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.workspace import Workspace
from syntalign.runtime.jit import inlined
from syntalign.runtime.simd import padded


class Evidence(NamedTuple):
    """An emission e becomes `e ** power * factor`."""

    factors: np.ndarray  # float32, by direction; a chunk's matrices end to end, or nothing
    power: float


NO_EVIDENCE = Evidence(np.zeros((2, 0), np.float32), 1.0)


@inlined
def weigh_in(work: Workspace, evidence: Evidence, rows: int, columns: int, cell: int) -> None:
    """Change the emissions of a framed pair whose factors start at `cell`."""
    forward, reverse, power = work.target.emissions, work.source.emissions, np.float32(evidence.power)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            by_target, by_source = column * padded(rows) + row, row * padded(columns) + column
            forward[by_target] = forward[by_target] ** power * evidence.factors[0, cell]
            reverse[by_source] = reverse[by_source] ** power * evidence.factors[1, cell]
            cell += 1
