"""What `embed` is asked for: checked before the corpus is read, and then turned into training."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from syntalign.corpus.reading import Sentences
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Text
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.contexts import TrainingText, TreeContexts
from syntalign.embedding.models import DEFAULT_MODEL, MODELS, SIDES, Architecture, check_trees
from syntalign.embedding.settings import VectorSettings, chosen_settings, settings_for
from syntalign.embedding.trained import VectorModel, check_matrix
from syntalign.embedding.training import VectorTraining
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.word2vec import read_vectors
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.whole_words import WholeWords, links_of_words, whole_words

MONOTONIC, NO_LINKS = "monotonic", "none"

# Vectors, or a file of them in word2vec's text or binary format.
Pretrained = PathName | Vectors

# With fewer frequent words than this on a side, a corpus is a toy, and its user wants to see every word.
_FEWEST_WORDS = 10
_FEWEST_TOKENS_FOR_PRESET = 100_000


@dataclass(frozen=True, kw_only=True)
class EmbeddingPlan:
    """Arguments of `embed`. `asked` has the preset and the settings, with None for those left open."""

    model: str | None
    asked: dict[str, Any]
    keep_case: bool
    link_rule: str | None  # MONOTONIC or NO_LINKS, in place of links.
    link_flags: Sequence[str]  # The options given for getting links.
    texts: Sequence[Sentences | None]  # For each side.
    vectors: Sequence[Pretrained | None]
    matrix: str
    load: PathName | VectorModel | None
    seed: int

    def __post_init__(self) -> None:
        if self.model is not None:
            check_choice("model", self.model, MODELS)
        chosen_settings(**self.asked)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise UsageError(f"the seed must be a whole number from 0, not {self.seed}")
        check_matrix(self.matrix, self.architecture.spaces)
        self._check_links()
        self._check_window_space()
        for name, idle in (
            ("window", self.architecture.contexts == [TreeContexts] or self.start.name == "bicvm"),
            ("negatives", self.start.name in ("clc", "klementiev")),
        ):
            if idle and self.asked[name] is not None:
                log.warning(f"--{name} changes nothing here, since {self.start.name} has none.")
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

    @property
    def architecture(self) -> Architecture:
        return MODELS[self.start.name]

    def prepared(
        self, texts: Sequence[Text], extras: Sequence[Text | None]
    ) -> tuple[VectorSettings, list[TrainingText]]:
        """The settings for these texts, and their words that get a vector. Whatever they lack shows before aligning."""
        for side, text in zip(SIDES, texts, strict=False):
            if not len(text.tokens.values):
                raise InputError(f"the {side} has no words; vectors need text")
        check_trees(self.start.name, texts)
        if len(texts) > 1 and not self.architecture.bilingual:
            log.info(
                f"{self.start.name} trains each language by itself, so words will not lie near their translations."
            )
        tokens, chosen = sum(len(text.tokens.values) for text in texts) // len(texts), self._fixed_settings()
        if (preset := self.asked["preset"]) is not None and tokens < _FEWEST_TOKENS_FOR_PRESET:
            log.warning(f"The {preset} preset is for millions of words. With {tokens:,}, the defaults learn much more.")
        known = [set(side.words) for side in self.start.words[0]] if self.start.words else [set(), set()]
        # Trees are carried over to tokens, and a model of release 0.1.0 has vectors of characters.
        joins = all(text.trees is None for text in texts) and not texts[0].vocabulary.literal
        wholes = [whole_words(text) if joins else WholeWords.of_tokens(text) for text in texts]
        extras = [whole_words(extra).text if joins and extra is not None else extra for extra in extras]

        def languages_with(settings: VectorSettings) -> list[TrainingText]:
            return [
                TrainingText(whole, settings, keep_case=self.start.keep_case, extra=extra, known=words)
                for whole, extra, words in zip(wholes, extras, known, strict=False)
            ]

        settings = replace(settings_for(tokens, chosen), min_draws=self.architecture.min_draws)
        languages = languages_with(settings)
        if "min_count" not in chosen and min(map(len, languages)) < _FEWEST_WORDS:
            log.warning(
                f"Few words occur {settings.min_count} times, so all get a vector. Good vectors need more text."
            )
            settings = replace(settings, min_count=1)
            languages = languages_with(settings)
        for side, language in zip(SIDES, languages, strict=False):
            if not len(language):
                raise InputError(
                    f"no {side} word occurs {settings.min_count:,} times; lower --min-count, or use more text"
                )
        return settings, languages

    def train(
        self,
        settings: VectorSettings,
        languages: Sequence[TrainingText],
        links: Alignments | None,
        profile: dict[str, Any],
        threads: int,
    ) -> BilingualVectors:
        if links is not None and not len(links.links):
            log.warning("There are no links, so nothing ties the two languages' vectors together.")
        if links is not None:
            links = links_of_words(links, languages[0].words, languages[1].words)
        if self.start.name == "clc":
            from syntalign.embedding.clc import train_clc

            source, target = train_clc(languages, links, settings, seed=self.seed, threads=threads)
            return BilingualVectors(source, target)
        training = VectorTraining(self.architecture, languages, links, settings)
        trained = training.run(replace(self.start, profile=profile), self._pretrained, seed=self.seed, threads=threads)
        if self.start.name == "depbiwe-wv":
            trained = trained.plus(*(vectors for vectors in self._pretrained if vectors is not None))
        return trained.vectors(self.matrix)

    @cached_property
    def _pretrained(self) -> list[Vectors | None]:
        return [given if given is None or isinstance(given, Vectors) else read_vectors(given) for given in self.vectors]

    def _fixed_settings(self) -> dict[str, Any]:
        """Pretrained vectors fix the dimensions, even against a preset."""
        chosen = dict(self.start.chosen)
        for vectors in self._pretrained:
            if vectors is not None and chosen.setdefault("dimensions", found := vectors.matrix.shape[1]) != found:
                raise InputError(
                    f"some pretrained vectors have {found} dimensions, where {chosen['dimensions']} are needed; "
                    "both sides' vectors and --dimensions must agree"
                )
        return chosen_settings(**chosen)

    def _check_links(self) -> None:
        name, linked, flags = self.start.name, self.architecture.uses_links, " and ".join(self.link_flags)
        if self.link_rule == NO_LINKS and linked and name != "clc":
            raise UsageError(
                f"{name} needs links; --links none is for clc, and sgns, depwe, bicvm and bilbowa use none"
            )
        if not linked and (flags or self.link_rule == MONOTONIC):
            raise UsageError(f"{name} uses no links; leave out {flags or '--links'}, or choose a model that does")
        if self.link_rule and flags:
            raise UsageError(f"with --links {self.link_rule} no aligner runs; leave out that, or {flags}")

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
