"""Making two directions agree (Liang, Taskar and Klein 2006, "Alignment by Agreement")."""

import numpy as np

from syntalign.alignment.classical.grid import Grid, shape_of
from syntalign.runtime.jit import kernel


@kernel
def agree(grid: Grid, posteriors: np.ndarray, opposite: Grid, opposite_posteriors: np.ndarray) -> None:
    """Replace each link's two posteriors by their product. NULL keeps its own."""
    for pair in range(len(grid.starts) - 1):
        shape, other = shape_of(grid, pair), shape_of(opposite, pair)
        for j in range(shape.generated):
            for i in range(shape.given):
                cell = np.uint64(shape.first_cell + j * shape.width + i)
                mirrored = np.uint64(other.first_cell + i * other.width + j)
                # In float64, because a float32 product may be a denormal, which is slow.
                product = np.float64(posteriors[cell]) * opposite_posteriors[mirrored]
                posteriors[cell] = opposite_posteriors[mirrored] = product if product > 1e-30 else 0.0
