"""Kernels compile again for each type of argument, and to Numba every literal is a type of its own."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

# Makes a literal or an unsigned number an ordinary integer.
plain = cast(Callable[[Any], int], np.int64)
