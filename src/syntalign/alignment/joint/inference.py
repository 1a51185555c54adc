"""Link posteriors of one pair in both directions, over several rounds.

An HMM knows neither how many words already link to a position nor what the other direction found. So each round after
the first runs forward-backward again, with every emission multiplied by

- support: the other direction's posterior for the link, or for a link next to it, as within a phrase;
- fertility: a factor that falls with the expected number of the position's other links.
"""

import numpy as np

from syntalign.alignment.joint.chain import forward_backward
from syntalign.alignment.joint.settings import Settings
from syntalign.alignment.joint.workspace import Parameters, Side, Workspace, transpose
from syntalign.runtime.jit import inlined, subroutine
from syntalign.runtime.simd import LANES, broadcast, load, minimum, multiply_add, padded, square_root, store


@subroutine
def infer(work: Workspace, parameters: Parameters, rows: int, columns: int, rounds: int, counts: np.ndarray) -> None:
    """From the emissions of a framed pair, fill each side's posteriors, and its mirror with the other side's.

    The last round's expected jumps are added to `counts`: the forward direction's, then the reverse one's.
    """
    source, target = work.source, work.target
    for cell in range(0, padded(rows) * padded(columns), LANES):
        store(source.chain.weights, cell, load(source.emissions, cell))
        store(target.chain.weights, cell, load(target.emissions, cell))
    for remaining in range(rounds - 1, -1, -1):
        forward_counts, reverse_counts = (work.no_counts, work.no_counts) if remaining else (counts[0], counts[1])
        forward_backward(target.chain, columns, rows, parameters.forward_jumps, forward_counts)
        forward_backward(source.chain, rows, columns, parameters.reverse_jumps, reverse_counts)
        transpose(target.chain.posteriors, columns, rows, source.mirror)
        if remaining:
            transpose(source.chain.posteriors, rows, columns, target.mirror)
            _reweigh(target, columns, padded(rows), parameters.settings)
            _reweigh(source, rows, padded(columns), parameters.settings)


@inlined
def _reweigh(side: Side, steps: int, width: int, settings: Settings) -> None:
    posteriors, other = side.chain.posteriors, side.mirror
    one, least, lent = broadcast(1), broadcast(settings.least_support), broadcast(settings.neighbour_support)
    scale = broadcast(1 / settings.even_support)
    for lane in range(0, width, LANES):
        fertility = broadcast(0)
        for step in range(1, steps - 1):
            fertility += load(posteriors, step * width + lane)
        for step in range(1, steps - 1):
            cell = step * width + lane
            support = multiply_add(load(other, cell - width) + load(other, cell + width), lent, load(other, cell))
            crowding = multiply_add(minimum(fertility - load(posteriors, cell), one), broadcast(settings.crowding), one)
            store(
                side.chain.weights, cell, load(side.emissions, cell) * square_root((support + least) * scale) / crowding
            )
