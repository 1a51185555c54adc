"""What `embed` is asked for, checked before the corpus is read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from syntalign.corpus.reading import Sentences, read_text
from syntalign.data.bitext import Text
from syntalign.data.vectors import Vectors
from syntalign.embedding.models import DEFAULT_MODEL, MODELS
from syntalign.embedding.settings import VectorSettings, chosen_settings
from syntalign.embedding.trained import VectorModel, check_matrix
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.word2vec import read_vectors
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName

MONOTONIC, NO_LINKS = "monotonic", "none"

# Vectors, or a file of them in word2vec's text or binary format.
Pretrained = PathName | Vectors


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The arguments of `embed`. `asked` has the preset and the settings, with None for those left open.

    `texts` and `vectors` have an entry for each side. `tokenize` is for those texts, `encoding` also for links and
    the glossary.
    """

    model: str | None
    asked: dict[str, Any]
    keep_case: bool
    links: Links | None
    glossary: Glossary | None
    texts: Sequence[Sentences | None]
    vectors: Sequence[Pretrained | None]
    matrix: str
    load: PathName | VectorModel | None
    seed: int
    threads: int | None
    tokenize: bool = False
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.model is not None:
            check_choice("model", self.model, MODELS)
        chosen_settings(**self.asked)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise UsageError(f"the seed must be a whole number from 0, not {self.seed}")
        check_matrix(self.matrix, MODELS[self.start.name].spaces)
        self._check_links()
        self._check_window_space()
        _ = self.linking
        for file in (*self.texts, *self.vectors):
            if isinstance(file, str | os.PathLike) and os.fspath(file) != "-" and not Path(file).exists():
                raise InputError("no such file; check the name and the folder", file)

    @cached_property
    def start(self) -> VectorModel:
        """The model to train on from, or an empty one. What is asked now overrides what was asked for it."""
        asked = {name: _plain(value) for name, value in self.asked.items() if value is not None}
        if self.load is None:
            return VectorModel(self.model or DEFAULT_MODEL, [], [], bool(self.keep_case), {"preset": None, **asked})
        loaded = self.load if isinstance(self.load, VectorModel) else VectorModel.load(self.load)
        for flag, wanted, held in (
            ("--model", self.model, loaded.name),
            ("--dimensions", self.asked["dimensions"], loaded.dimensions),
        ):
            if wanted not in (None, held):
                raise UsageError(f"the loaded model was trained with {flag} {held}; leave out {flag}, or --load")
        if self.keep_case and not loaded.keep_case:
            raise UsageError("the loaded model has its words in lower case; leave out --keep-case, or --load")
        # A small text gets no extra epochs here: they would pull its words away from those that it lacks.
        chosen = {**loaded.chosen, "epochs": VectorSettings().epochs, **asked, "dimensions": loaded.dimensions}
        return replace(loaded, chosen=chosen)

    @cached_property
    def linking(self) -> LinkSource:
        links = None if self.link_rule else self.links
        return LinkSource(
            links=links, glossary=self.glossary, seed=self.seed, threads=self.threads, encoding=self.encoding
        )

    @property
    def link_rule(self) -> str | None:
        return self.links if isinstance(self.links, str) and self.links in (MONOTONIC, NO_LINKS) else None

    @property
    def bilingual(self) -> bool:
        return MODELS[self.start.name].bilingual

    @property
    def thread_count(self) -> int:
        return thread_count(self.threads)

    def read_texts(self) -> list[Text | None]:
        return [
            None if text is None else read_text(text, tokenize=self.tokenize, encoding=self.encoding)
            for text in self.texts
        ]

    def read_vectors(self) -> list[Vectors | None]:
        return [given if given is None or isinstance(given, Vectors) else read_vectors(given) for given in self.vectors]

    def settings(self, pretrained: Sequence[Vectors | None]) -> dict[str, Any]:
        """The settings that are fixed. Pretrained vectors fix the dimensions, even against a preset."""
        chosen = dict(self.start.chosen)
        for vectors in pretrained:
            if vectors is not None and chosen.setdefault("dimensions", found := vectors.matrix.shape[1]) != found:
                raise InputError(
                    f"some pretrained vectors have {found} dimensions, where {chosen['dimensions']} are needed; "
                    "both sides' vectors and --dimensions must agree"
                )
        return chosen_settings(**chosen)

    def _check_links(self) -> None:
        name = self.start.name
        if self.link_rule == NO_LINKS and self.bilingual and name != "clc":
            raise UsageError(f"{name} needs links; --links none is for clc, and sgns and depwe use none")
        if not self.bilingual and (self.glossary is not None or not (self.links is None or self.link_rule == NO_LINKS)):
            raise UsageError(f"{name} uses no links; leave out --links and --glossary, or choose a bilingual model")
        if self.link_rule and self.glossary is not None:
            raise UsageError(
                f"a glossary guides the aligner, and with --links {self.link_rule} none runs; leave one out"
            )

    def _check_window_space(self) -> None:
        name, given = self.start.name, [vectors is not None for vectors in self.vectors]
        if name != "depbow" and any(value is not None for value in (*self.texts, self.asked["window_rate"])):
            raise UsageError("--source-text, --target-text and --window-rate are for --model depbow")
        if any(given) and MODELS[name].spaces < 2:
            raise UsageError("--source-vectors and --target-vectors are for --model depbow or depbiwe-wv")
        if name == "depbiwe-wv" and not all(given):
            raise UsageError("depbiwe-wv needs --source-vectors and --target-vectors; --model sgns can train them")
        if name == "depbow" and any(given) and self.load is not None:
            raise UsageError("pretrained vectors and --load each start the window space; give one of the two")


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, which JSON can store."""
    return value.item() if hasattr(value, "item") else value
