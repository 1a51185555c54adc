"""What a user has besides the corpus, on its way into `Training`: gold links, a glossary, vectors, an encoder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from syntalign.alignment.contract import Training
from syntalign.alignment.registry import plan_training
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.errors import InputError
from syntalign.evaluation.link_faults import check_links
from syntalign.formats import naacl
from syntalign.linking.given import Links, as_link_file, notice_base
from syntalign.linking.glossary import Glossary, check_exists, guided
from syntalign.runtime.output import PathName

if TYPE_CHECKING:
    from syntalign.embedding.bilingual import BilingualVectors


@dataclass(frozen=True, kw_only=True)
class Aids:
    """The arguments are those of `syntalign.align`. `encoding` is that of the gold and the glossary."""

    gold: Links | None = None
    features: Sequence[str] | str | None = None
    learner: str | None = None
    preset: str | None = None
    vectors: "PathName | BilingualVectors | None" = None
    encoder: PathName | None = None
    glossary: Glossary | None = None
    encoding: str = "utf-8"

    @property
    def files(self) -> list[PathName]:
        """The inputs, which no output may replace."""
        return [file for file in (self.gold, self.glossary) if isinstance(file, str | os.PathLike)]

    def for_training_only(self) -> list[str]:
        """The flags that were given, and mean nothing to a trained model."""
        names = ("gold", "features", "learner", "preset", "vectors", "glossary")
        return [f"--{name}" for name in names if getattr(self, name) is not None]

    def planned(self, model: str | None, options: Mapping[str, Any], **settings: Any) -> Training:
        """Before the corpus is read: `plan_training` with these aids, refusing whatever would fail later."""
        names = ("gold", "features", "learner", "preset", "vectors", "encoder", "glossary")
        training = plan_training(model, {**options, **{name: getattr(self, name) for name in names}}, **settings)
        if self.vectors is not None:
            from syntalign.embedding.bilingual import BilingualVectors

            vectors = (
                self.vectors if isinstance(self.vectors, BilingualVectors) else BilingualVectors.load(self.vectors)
            )
            training = replace(training, options={**training.options, "vectors": (vectors.source, vectors.target)})
        check_exists(self.glossary)
        if self._gold is not None and not self._gold.sure.any():
            raise InputError("there are no sure links to learn from; write them as 0-0 1-2", self._gold.name)
        if self.encoder is not None:
            from syntalign.alignment.encoder.encoding import open_encoder

            open_encoder(os.fspath(self.encoder))
        return training

    def fitted(self, training: Training, bitext: Bitext) -> Training:
        """After the corpus is read: add the glossary's priors, and the gold once it is certain to fit."""
        if self._gold is not None:
            # Empty lines at the end mark no pair as unlinked; an editor may have left them.
            linked = int(self._gold.links.pair_numbers()[-1]) + 1
            gold = self._gold.covering(self._gold.first_number, linked)
            if len(gold) > len(bitext):
                raise InputError(
                    f"there are links for {len(gold):,} pairs, and the corpus has {len(bitext):,}; "
                    "put the gold's sentences first in the corpus",
                    gold.name,
                )
            check_links(gold.covering(gold.first_number, len(bitext)), bitext)
            notice_base(gold, None, "syntalign convert --base")
            training = replace(training, gold=gold.gold())
        return guided(training, self.glossary, bitext, encoding=self.encoding)

    @cached_property
    def _gold(self) -> LinkFile | None:
        return None if self.gold is None else naacl.placed(as_link_file(self.gold, "the gold", None, self.encoding))
