"""Word alignments, bilingual word vectors and dictionaries from parallel text.

The names in `__all__` are the public API; every submodule is private.
"""

__version__ = "0.1.0"
