import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# As in the command. Compiling makes very many objects, and each search for cycles would visit all of PyTorch's too.
gc.set_threshold(200_000)

# The first example may wait for a kernel to compile, hence no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora, which is not part of the repository."""
    folder = Path(os.environ.get("SYNTALIGN_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no data folder; set SYNTALIGN_DATA")
    return folder


def pytest_make_parametrize_id(val, argname):
    """The processes that share out the tests must name them alike, and gzip's header holds the time."""
    return f"gzipped-{argname}" if isinstance(val, bytes) and val.startswith(b"\x1f\x8b") else None
