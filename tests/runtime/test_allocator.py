import ctypes
import sys
from unittest.mock import Mock

import pytest

from syntalign.runtime import allocator


@pytest.mark.skipif(sys.platform != "linux", reason="glibc")
@pytest.mark.parametrize("is_ours", [False, True])
def test_only_a_process_of_our_own_gets_a_setting_of_the_allocator(monkeypatch, is_ours):
    glibc = Mock()
    monkeypatch.setattr(ctypes, "CDLL", lambda name: glibc)
    monkeypatch.setattr(allocator, "owns_process", is_ours)
    allocator.release_freed_memory()
    assert glibc.malloc_trim.called and glibc.mallopt.called == is_ours
