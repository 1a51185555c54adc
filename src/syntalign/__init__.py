"""Word alignments, bilingual word vectors and dictionaries from parallel text.

The names in `__all__` are the public API; every submodule is private.
"""

import lazy_loader

__version__ = "0.1.0"

# The names are listed in __init__.pyi, and imported on first use, so that `--help` waits for neither NumPy nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
