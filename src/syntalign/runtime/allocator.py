"""Getting freed memory back from glibc, which keeps arrays of up to 32 MB that are of no use to larger ones."""

import sys

_M_MMAP_THRESHOLD = -3  # From malloc.h.
_LARGEST_KEPT = 3 << 20

# The command line sets this. A setting of the allocator cannot be undone, so a caller's process must not get one.
owns_process = False


def release_freed_memory() -> None:
    """In a process of our own, only small arrays are kept from now on."""
    import ctypes

    if sys.platform == "linux" and hasattr(glibc := ctypes.CDLL(None), "malloc_trim"):
        glibc.malloc_trim(0)
        if owns_process:
            glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
