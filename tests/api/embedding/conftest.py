from importlib.resources import files

import pytest

from syntalign.api.align import align
from syntalign.api.embed import embed
from syntalign.corpus.reading import read


@pytest.fixture(scope="package")
def sample():
    return read(*(str(files("syntalign") / "sample" / f"sample.{language}.conllu") for language in ("en", "de")))


@pytest.fixture(scope="package")
def train(sample):
    links = align(sample, threads=1)
    return lambda bitext=sample, **options: embed(bitext, links=links, **{"threads": 1, "dimensions": 48, **options})
