"""Where a job gets its links: from a file, from a stored model, or from an aligner that it trains on the spot."""

import os
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.alignment.contract import TREE_SIDES, TrainingPlan
from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.registry import MODELS, check_loaded, flag, plan_training, refuse_training_options, train_model
from syntalign.alignment.searching import SearchOptions
from syntalign.corpus.reading import Corpus, ReadOptions
from syntalign.data.alignments import Alignments, Gold
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import take_links
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.link_faults import check_links
from syntalign.formats import naacl
from syntalign.linking.aligner import MODEL_FILES, Aligner, load_aligner, reconfigured
from syntalign.linking.given import Links, as_link_file, check_one_standard_input, links_for, notice_base
from syntalign.linking.glossary import Glossary, check_exists, with_glossary_priors
from syntalign.linking.in_step import notice_slips
from syntalign.linking.profile import ModelProfile
from syntalign.linking.updating import check_updatable
from syntalign.runtime.chunks import Chunk, at_once, thread_count
from syntalign.runtime.mapped import SPAN, block_slices
from syntalign.runtime.output import PathName, real_path
from syntalign.runtime.progress import log

# A folder that holds a model, or what `train` or `load` returned.
Trained = PathName | Aligner

FEW_PAIRS = 1000

_FOR_DECODING_ONLY = ("symmetrize", "cohesion_penalty")
_PAIRS_WORTH_A_THREAD = 50_000


@dataclass(frozen=True, kw_only=True)
class LinkSource:
    """Make this before reading the corpus: it refuses options that do not go together, and files that are missing.

    The fields are the public options of those names. `aligner_options` holds those that only `align` and `train` take.
    """

    links: Links | None = None
    load: Trained | None = None
    encoder: PathName | None = None
    gold: Links | None = None
    glossary: Glossary | None = None
    threshold: float | None = None
    sample: int | None = None
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)
    aligner_options: Mapping[str, Any] = field(default_factory=dict)
    keeps_model: bool = True  # Whether the model outlives the job, and may meet another search.
    job_uses_seed: bool = False
    update: bool = False  # Whether the loaded model learns from the corpus,
    force: bool = False  # even if that seems to be in other languages.
    updated_file: Path | None = None  # The real path of the stored model, if it is updated in place.

    def __post_init__(self) -> None:
        check_one_standard_input(*self.files)
        _ = self.decoding
        if self.update:
            self._check_update()
        if self.links is not None:
            self._check_given_links()
        elif self.loaded is None:
            self.decoding.check_for(self._training.model)
        for file in (self.links, self.glossary):
            check_exists(file)
        if self.seed and not (self.trains or self.update or self.job_uses_seed):
            log.warning("--seed changes nothing here, since nothing is trained.")

    @property
    def threads(self) -> int | None:
        return self.reading.threads

    @property
    def trains(self) -> bool:
        return self.links is None and self.load is None

    @property
    def files(self) -> list[PathName]:
        """The inputs besides the corpus, which no output may replace."""
        given = [self.links, self.glossary, self.gold, self.aligner_options.get("vectors"), *self.reading.files]
        given += [file for file in model_files(self.load) if real_path(file) != self.updated_file]
        return [file for file in given if isinstance(file, str | os.PathLike)]

    @property
    def tree_sides(self) -> tuple[str, ...]:
        """The sides whose trees the model or its search may look at."""
        model = self._training.model if self.loaded is None else self.loaded.model
        if MODELS[model].package in ("syntactic", "discriminative") and model != "itg":
            return TREE_SIDES
        searching = (self.decoding if self.loaded is None else self.loaded._profile.decoding).searching
        return (searching.tree_side or "source",) if "tree_side" in searching.used() else ()

    @cached_property
    def decoding(self) -> DecodingOptions:
        """What the user chose now. A loaded model fills in the rest."""
        given = self.aligner_options.get
        searching = SearchOptions(given("search"), given("prune"), given("cohesion_penalty"), given("tree_side"))
        return DecodingOptions(given("direction"), given("symmetrize"), self.threshold, searching=searching)

    @cached_property
    def loaded(self) -> Aligner | None:
        if self.load is None:
            return None
        refuse_training_options(self._training_options, self.sample)
        aligner = self.load if isinstance(self.load, Aligner) else load_aligner(self.load)
        check_loaded(aligner._model, self.aligner_options.get("model"), self.aligner_options.get("scores"))
        if self.update:
            check_updatable(aligner._model)
        return reconfigured(aligner, self.encoder, self.decoding)

    def reading_for(self, source: Corpus, target: Corpus | None = None) -> ReadOptions:
        """The reading options, with a loaded model's languages and tokenization where the user left those open."""
        return self.reading if self.loaded is None else self.loaded._profile.reading_for(self.reading, source, target)

    def read(self, source: Corpus, target: Corpus | None = None, *, keep_text: bool = False) -> Bitext:
        check_one_standard_input(source, *self.files)
        if self.loaded is None:
            return self.reading.read(source, target, keep_text=keep_text)
        return self.loaded._profile.read(self.reading, source, target, keep_text=keep_text)

    def batches(self, source: Corpus, target: Corpus | None, *, one_by_one: bool, keep_text: bool) -> Iterator[Bitext]:
        """The corpus in pieces if it comes through a pipe, and no training needs it whole."""
        if self.loaded is None or self.update:
            return iter([self.read(source, target, keep_text=keep_text)])
        check_one_standard_input(source, *self.files)
        return self.reading_for(source, target).batches(source, target, one_by_one=one_by_one, keep_text=keep_text)

    def alignments(self, bitext: Bitext, *, confidences: bool = False) -> Alignments:
        """Links that fit the text. Given links keep the confidences that they have, or have not."""
        return Alignments.concatenate(links for _, links in self.chunks(bitext, confidences=confidences))

    def chunks(self, bitext: Bitext, *, confidences: bool = False) -> Iterator[tuple[Chunk, Alignments]]:
        """The same, for a run of pairs at a time. Any training is done before this returns."""
        if self.links is not None:
            return iter([(Chunk(0, len(bitext)), self._given_links(self.links, bitext))])
        aligner = self.aligner(bitext)
        decoding = replace(aligner._profile.decoding, confidences=confidences)
        return decode(aligner._model, bitext, decoding, thread_count(self.threads))

    def aligner(self, bitext: Bitext) -> Aligner:
        """The loaded model, once it is known to be for this text; or else one that each call trains or updates."""
        if self.loaded is not None and self.update:
            self.loaded._profile.decoding.searching.trees(bitext)
            aligner = copy(self.loaded)
            plan = plan_training(None, {}, threads=thread_count(self.threads), seed=self.seed)
            aligner._learn(bitext, plan, force=self.force)
            return aligner
        if self.loaded is not None:
            self.loaded._profile.check_languages(bitext)
            self.loaded._profile.notice_other_words(bitext)
            return self.loaded
        self.decoding.searching.trees(bitext)
        training = replace(self._training, gold=self._fitting_gold(bitext))
        training = with_glossary_priors(training, self.glossary, bitext, encoding=self.reading.encoding)
        if training.threads > 1 and len(bitext) > _PAIRS_WORTH_A_THREAD:
            jobs: list[Callable[[], Any]] = [partial(train_model, bitext, training), partial(notice_slips, bitext)]
            model = at_once(jobs)[0]
        else:
            notice_slips(bitext)
            model = train_model(bitext, training)
        if self.encoder is None:
            notice_few_pairs(bitext, self.sample)
        return Aligner(model, ModelProfile.of(bitext, self.decoding))

    @property
    def _training_options(self) -> dict[str, Any]:
        own = {
            name: value for name, value in self.aligner_options.items() if name not in ("model", *_FOR_DECODING_ONLY)
        }
        return own | {"gold": self.gold, "glossary": self.glossary, "encoder": self.encoder}

    @cached_property
    def _training(self) -> TrainingPlan:
        """All that does not depend on the corpus, so that whatever would fail later is refused now."""
        training = plan_training(
            self.aligner_options.get("model"),
            self._training_options,
            threads=thread_count(self.threads),
            seed=self.seed,
            sample=self.sample,
            saved=self.keeps_model,
        )
        if (vectors := training.options.get("vectors")) is not None:
            from syntalign.embedding.bilingual import BilingualVectors

            vectors = vectors if isinstance(vectors, BilingualVectors) else BilingualVectors.load(vectors)
            training = replace(training, options={**training.options, "vectors": (vectors.source, vectors.target)})
        if self._gold is not None and not self._gold.sure.any():
            raise InputError("there are no sure links to learn from; write them as 0-0 1-2", self._gold.name)
        if self.encoder is not None:
            from syntalign.alignment.encoder.encoding import open_encoder

            open_encoder(self.encoder)
        return training

    @cached_property
    def _gold(self) -> LinkFile | None:
        return (
            None
            if self.gold is None
            else naacl.resolve_numbering(as_link_file(self.gold, "the gold", None, self.reading.encoding))
        )

    def _fitting_gold(self, bitext: Bitext) -> Gold | None:
        if self._gold is None:
            return None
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
        return gold.gold()

    def _check_update(self) -> None:
        if self.load is None:
            raise UsageError("--update adds the text to a trained model; name that with --load, or leave out --update")
        if self.glossary is not None:
            raise UsageError(
                "--update takes no --glossary; the model keeps the one that it was trained with, "
                "and new terms can be added as pairs of the text"
            )
        for name in ("gold", "sample"):
            if getattr(self, name) is not None:
                raise UsageError(f"--update learns from all of the text and from nothing else; leave out {flag(name)}")

    def _check_given_links(self) -> None:
        if self.load is not None:
            raise UsageError("--links and --load each supply the links; give one of the two")
        for name in ("glossary", "gold", "encoder", "sample"):
            if getattr(self, name) is not None:
                raise UsageError(f"{flag(name)} is for aligning, and with --links nothing is aligned; leave one out")

    def _given_links(self, given: Links, bitext: Bitext) -> Alignments:
        links = links_for(bitext, given, encoding=self.reading.encoding)
        if self.threshold is None:
            return links
        if links.scores is None:
            raise UsageError("these links have no confidences for --threshold; give those of `align --format jsonl`")
        parts = (links[start:stop] for start, stop in links.chunks(SPAN))
        return Alignments.concatenate(
            take_links(part, np.flatnonzero(np.asarray(part.scores) > self.threshold)) for part in parts
        )


def model_files(load: Trained | None) -> list[Path]:
    """The files that `load` may stand for."""
    if not isinstance(load, str | os.PathLike):
        return []
    return [Path(load)] if Path(load).is_file() else [Path(load, name) for name in MODEL_FILES]


def notice_few_pairs(bitext: Bitext, sample: int | None = None) -> None:
    counts = (int(np.count_nonzero(bitext.alignable_lengths()[0][span])) for span in block_slices(len(bitext)))
    pairs = min(sum(counts), sample or len(bitext))
    if pairs < FEW_PAIRS:
        log.warning(
            f"Training on {pairs:,} pair{'s' * (pairs != 1)} is too few for good links. Add --encoder "
            "small, which needs no corpus, or use a model of more text."
        )
