"""The main job on the English-German sample that ships with the package."""

from pathlib import Path

from syntalign.api.run import Job, Results
from syntalign.corpus.reading import read
from syntalign.data.bitext import Bitext
from syntalign.linking.source import LinkSource
from syntalign.runtime.output import PathName

_SAMPLE = Path(__file__).parent.parent / "sample"


def read_sample() -> Bitext:
    return read(_SAMPLE / "sample.en.conllu", _SAMPLE / "sample.de.conllu")


def demo(output: PathName = "syntalign-demo", *, threads: int | None = None) -> Results:
    """`run` on about 1,000 model-written English-German pairs, with spaCy's trees. It downloads nothing."""
    return Job(output, LinkSource(threads=threads)).run(read_sample(), "The English-German sample")
