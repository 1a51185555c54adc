import pytest

from tests.scale.corpus import SMALL_CHUNKS


@pytest.fixture
def small_chunks(monkeypatch):
    for name, size in SMALL_CHUNKS.items():
        monkeypatch.setattr(name, size)
