"""The main job on the English-German sample that ships with the package."""

from pathlib import Path

from syntalign.data.bitext import Bitext
from syntalign.recipes.linking import Linking
from syntalign.recipes.reading import read
from syntalign.recipes.running import Job, Results
from syntalign.runtime.output import PathName

_SAMPLE = Path(__file__).parent.parent / "sample"


def read_sample() -> Bitext:
    return read(_SAMPLE / "sample.en.conllu", _SAMPLE / "sample.de.conllu")


def demo(output: PathName = "syntalign-demo", *, threads: int | None = None) -> Results:
    """`run` on about 1,000 model-written English-German pairs, with spaCy's trees. It downloads nothing."""
    return Job(output, Linking(threads=threads)).run(read_sample(), "The English-German sample")
