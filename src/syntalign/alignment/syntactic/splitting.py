"""Cutting a pair that no chart holds into two smaller ones."""

import numpy as np

# The pair's number, and the start and stop of its given and of its generated words.
Bounds = tuple[int, int, int, int, int]

# Among equally good cuts, prefer the one nearest the diagonal.
_DIAGONAL_PULL = 1e-3


def split(bounds: Bounds, guide: np.ndarray) -> list[Bounds]:
    """Cut after the confident link that the fewest others cross; the halves may change places.

    `guide` has the pair's link probabilities by generated and given word. Each side needs two words at least. The
    longer side is cut within its middle half, so that a few cuts are enough for any pair.
    """
    pair, s, t, u, v = bounds
    links = guide[u:v, s:t].T.astype(np.float64)
    given, generated = links.shape
    sums = links.cumsum(axis=0).cumsum(axis=1)
    corner, rows, columns = sums[:-1, :-1], sums[:-1, -1:], sums[-1:, :-1]
    crossing = rows + columns - 2 * corner
    along, across = np.ogrid[1:given, 1:generated]
    along, across = along / given, across / generated
    straight = crossing - links[:-1, :-1] + _DIAGONAL_PULL * abs(along - across)
    inverted = sums[-1, -1] - crossing - links[:-1, 1:] + _DIAGONAL_PULL * (1 + abs(along + across - 1))
    off_centre = abs((along if given >= generated else across) - 0.5) > 0.25
    costs = np.where(off_centre, np.inf, np.stack([straight, inverted]))
    inverts, i, j = (int(index) for index in np.unravel_index(costs.argmin(), costs.shape))
    first, second = (u, u + j + 1), (u + j + 1, v)
    first, second = (second, first) if inverts else (first, second)
    return [(pair, s, s + i + 1, *first), (pair, s + i + 1, t, *second)]
