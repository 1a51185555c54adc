"""Where a job that starts from links gets them: a file, a stored model, or the default aligner trained on the spot."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from syntalign.alignment.contract import Model, Training
from syntalign.alignment.decoding import Decoding, decode
from syntalign.alignment.registry import DEFAULT_MODEL, plan_training, train_model
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.linking.aligner import MODEL_FOLDER, Aligner, notice_swapped, stored_model
from syntalign.linking.given import Links, links_for
from syntalign.linking.glossary import Glossary, check_exists, guided
from syntalign.runtime.chunks import Chunk, thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.store import ARCHIVE

# A folder that holds a model, or what `train` or `load` returned.
Trained = PathName | Aligner


@dataclass(frozen=True, kw_only=True)
class LinkSource:
    """Make this before reading the corpus: it refuses options that do not go together, and files that are missing.

    `encoding` is that of the files of links and of the glossary.
    """

    links: Links | None = None
    load: Trained | None = None
    glossary: Glossary | None = None
    sample: int | None = None
    seed: int = 0
    threads: int | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.links is not None and self.load is not None:
            raise UsageError("--links and --load each supply the links; give one of the two")
        if self.glossary is not None and not (self.links is None and self.load is None):
            raise UsageError("a glossary guides training, and with --links or --load nothing is trained; leave one out")
        _ = self._training
        for file in (self.links, self.glossary):
            check_exists(file)
        _ = self.loaded

    @property
    def files(self) -> list[PathName]:
        """The inputs, which no output may replace."""
        files: list[PathName] = [file for file in (self.links, self.glossary) if isinstance(file, str | os.PathLike)]
        if isinstance(self.load, str | os.PathLike):
            files += [Path(self.load, ARCHIVE), Path(self.load, MODEL_FOLDER, ARCHIVE)]
        return files

    def alignments(self, bitext: Bitext, *, confidences: bool = False) -> Alignments:
        """Links that fit the text. Given links keep the confidences that they have, or have not."""
        return Alignments.concatenate(links for _, links in self.chunks(bitext, confidences=confidences))

    def chunks(self, bitext: Bitext, *, confidences: bool = False) -> Iterator[tuple[Chunk, Alignments]]:
        """The same, for a run of pairs at a time. Any training is done before this returns."""
        if self.links is not None:
            return iter([(Chunk(0, len(bitext)), links_for(bitext, self.links, encoding=self.encoding))])
        return decode(self.model(bitext), bitext, Decoding(confidences=confidences), thread_count(self.threads))

    def model(self, bitext: Bitext) -> Model:
        """The loaded model, or else the default one, trained on this text by each call."""
        if self.loaded is not None:
            notice_swapped(self.loaded, bitext)
            return self.loaded
        return train_model(bitext, guided(self._training, self.glossary, bitext, encoding=self.encoding))

    @property
    def _training(self) -> Training:
        return plan_training(DEFAULT_MODEL, {}, threads=thread_count(self.threads), seed=self.seed, sample=self.sample)

    @cached_property
    def loaded(self) -> Model | None:
        if isinstance(self.load, Aligner):
            return self.load._model
        return None if self.load is None else stored_model(self.load)
