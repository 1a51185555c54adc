"""A trained model as users hold it: aligning with it, saving and loading it."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import overload

from syntalign.alignment.contract import HasFeatureWeights, Iteration, Model, TrainingPlan
from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.registry import DEFAULT_MODEL, FAMILIES, restore_model, with_encoder
from syntalign.alignment.searching import SearchOptions
from syntalign.corpus.files import Side
from syntalign.corpus.frames import is_missing
from syntalign.corpus.in_memory import is_table
from syntalign.corpus.reading import Corpus, ReadOptions, as_bitext
from syntalign.corpus.token_lists import are_strings, read_token_lists
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError, UsageError
from syntalign.linking.profile import ModelProfile
from syntalign.linking.results import AlignedCorpus, AlignedPair, LinksOfWords, rereading
from syntalign.linking.updating import check_updatable, updated
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.manifest import newest
from syntalign.runtime.output import PathName
from syntalign.runtime.pair_notices import PairNotices
from syntalign.runtime.progress import showing_progress
from syntalign.runtime.wording import naming_arguments
from syntalign.text.tokenizing import DEFAULT_TOKENIZER, TOKENIZERS, with_forms_of

# Where `run` keeps the model in its folder.
MODEL_FOLDER = "model"
MODEL_FILES = (model_archive.ARCHIVE, f"{MODEL_FOLDER}/{model_archive.ARCHIVE}")

# Shared, since an aligner with a lock of its own could be neither copied nor pickled.
_updating = threading.Lock()


class Aligner:
    """A trained model, from `train` or `load`. A pair's links depend on the model and on that pair alone."""

    def __init__(self, model: Model, profile: ModelProfile | None = None) -> None:
        self._model = model
        self._profile = profile or ModelProfile()

    def __repr__(self) -> str:
        languages = " for {} and {}".format(*self.languages) if all(self.languages) else ""
        return f"<Aligner: {self.model}{languages}>"

    @property
    def model(self) -> str:
        """The model's name."""
        return self._model.name

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The codes of its source and target language; None where the training text named none."""
        return self._profile.languages

    @property
    def history(self) -> list[Iteration]:
        """Each training pass's `stage`, `direction`, `log_likelihood` and number of generated `words`."""
        return list(self._model.history)

    @property
    def weights(self) -> dict[str, float]:
        """A discriminative model's weight for each feature. A network's is its mean slope on the gold pairs."""
        if not isinstance(self._model, HasFeatureWeights):
            raise UsageError(f"a {self.model} model has no feature weights; train one with --gold")
        return dict(self._model.weights)

    @naming_arguments
    def align(
        self,
        source: Corpus,
        target: Corpus | None = None,
        *,
        languages: str | Sequence[str] | None = None,
        columns: str | Sequence[str | int] | None = None,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        search: str | None = None,
        prune: str | None = None,
        cohesion_penalty: float | None = None,
        tree_side: str | None = None,
        threads: int | None = None,
    ) -> AlignedCorpus:
        """Align a corpus, without learning from it. The arguments are those of `syntalign.align`.

        What is left open is done as in training, and files are read as the training text was.
        """
        searching = SearchOptions(search, prune, cohesion_penalty, tree_side)
        decoding = DecodingOptions(direction, symmetrize, threshold, searching=searching)
        if isinstance(source, Bitext) and target is None and languages is None and columns is None:
            return AlignedCorpus(self._links(source, decoding, threads), source)
        reading = ReadOptions(languages=languages, columns=columns, threads=threads)
        if _are_token_lists(source) and _are_token_lists(target) and languages is None and columns is None:
            bitext = as_bitext(source, target)
        else:
            bitext = self._profile.read(reading, source, target, keep_text=is_table(source, target))
            self._profile.notice_other_words(bitext)
        reread = rereading(self._profile.reading_for(reading, source, target), source, target)
        return AlignedCorpus(self._links(bitext, decoding, threads), bitext, reread)

    def _links(
        self, bitext: Bitext, decoding: DecodingOptions, threads: int | None, unheard: PairNotices | None = None
    ) -> Alignments:
        self._profile.check_languages(bitext)
        name = self._profile.tokenizer or self._profile.tokenizer_of_its_time
        bitext = replace(bitext, source=with_forms_of(name, bitext.source), target=with_forms_of(name, bitext.target))
        chunks = decode(self._model, bitext, decoding.over(self._profile.decoding), thread_count(threads), unheard)
        return Alignments.concatenate(links for _, links in chunks)

    @overload
    def align_pair(  # type: ignore[overload-overlap]
        self, source: str, target: str, *, languages: str | Sequence[str] | None = None, threshold: float | None = None
    ) -> AlignedPair: ...

    @overload
    def align_pair(
        self,
        source: Sequence[str],
        target: Sequence[str],
        *,
        languages: str | Sequence[str] | None = None,
        threshold: float | None = None,
    ) -> list[Link]: ...

    @naming_arguments
    def align_pair(
        self,
        source: Sequence[str],
        target: Sequence[str],
        *,
        languages: str | Sequence[str] | None = None,
        threshold: float | None = None,
    ) -> AlignedPair | list[Link]:
        """Align one sentence with its translation.

        Two strings are raw text, and give an `AlignedPair`: words, offsets into the strings, links and confidences.
        Two token lists give just the links, as (source position, target position). `languages`, such as "en,ja", is
        for a model that has none of its own, as an encoder alone. None or NaN is an empty sentence.
        """
        empty = "" if all(isinstance(side, str) or is_missing(side) for side in (source, target)) else []
        source, target = (empty if is_missing(side) else side for side in (source, target))
        if isinstance(source, str) != isinstance(target, str):
            kinds = f"{type(source).__name__} and {type(target).__name__}"
            raise InputError(f"a pair is two strings or two lists of tokens, not {kinds}")
        if isinstance(source, str) and isinstance(target, str):
            bitext = self._read_pair(source, target, languages)
        else:
            bitext = as_bitext([source], [target])
        # That an empty sentence has no links needs no notice.
        unheard = None if len(bitext.source.tokens.values) and len(bitext.target.tokens.values) else PairNotices()
        with showing_progress(False):
            links = self._links(bitext, DecodingOptions(threshold=threshold), 1, unheard)
        return LinksOfWords(bitext, links).pair(0) if isinstance(source, str) else links[0]

    def _read_pair(self, source: str, target: str, languages: str | Sequence[str] | None) -> Bitext:
        """What `read` would give. Its way of tokenizing pays off for a corpus, and would double a pair's time."""
        reading = self._profile.reading_for(ReadOptions(languages=languages), [source], [target])
        tokenize, texts = TOKENIZERS[reading.tokenizer or DEFAULT_TOKENIZER], []
        for position, (sentence, name) in enumerate(((source, "the source"), (target, "the target"))):
            text = replace(read_token_lists([tokenize(" ".join(sentence.split()))], name), written=[sentence])
            text = replace(text, was_split=True)  # So that its characters may be joined into words.
            texts.append(reading.tokenized(Side(text, name, is_plain=False), position))
        return Bitext(texts[0], texts[1])

    @naming_arguments
    def update(
        self,
        source: Corpus,
        target: Corpus | None = None,
        *,
        languages: str | Sequence[str] | None = None,
        columns: str | Sequence[str | int] | None = None,
        force: bool = False,
        threads: int | None = None,
    ) -> None:
        """Learn from more pairs, without the earlier text. This changes the aligner, and no stored model until `save`.

        Only the default model can, with or without an encoder. The text is read as `align` reads it. Threads may go
        on aligning meanwhile, each call by the model before or the one after; their updates take turns. After an error
        the aligner is as it was. To keep the earlier model too, take `copy.copy(aligner)` first, which costs nothing.

        Raises:
            InputError: The text is in other languages than the model's, or its sides are exchanged. Where only its
                words show that, `force` adds it anyway.
            UsageError: The model is of another kind.
        """
        check_updatable(self._model)
        bitext = self._profile.read(ReadOptions(languages=languages, columns=columns, threads=threads), source, target)
        self._learn(bitext, TrainingPlan(DEFAULT_MODEL, threads=thread_count(threads)), force=force)

    def _learn(self, bitext: Bitext, training: TrainingPlan, *, force: bool) -> None:
        with _updating:
            self._model, self._profile = updated(self._model, self._profile, bitext, training, force=force)

    @naming_arguments
    def save(self, folder: PathName, *, force: bool = False) -> None:
        """Store the model in a folder, replacing any aligner there. `force` replaces any other model.zip too."""
        with model_archive.guard_model(folder, vectors=False, force=force):
            model_archive.save(replace(self._model.stored(), profile=self._profile.as_settings()), folder)


def _are_token_lists(sentences: object) -> bool:
    return isinstance(sentences, list) and not are_strings(sentences)


def aligner_file(folder: PathName) -> Path | None:
    """The aligner in this folder, or the one that `run` put below it if that is newer."""
    names = [name for name in MODEL_FILES if not model_archive.holds_vectors(Path(folder, name))]
    return Path(folder, name) if (name := newest(folder, names)) else None


def load_aligner(folder: PathName) -> Aligner:
    place = file.parent if (file := aligner_file(folder)) else folder
    stored = model_archive.load(place, {kind: family.version for kind, family in FAMILIES.items()})
    try:
        return Aligner(restore_model(stored), ModelProfile.restore(stored, place))
    except InputError:
        raise
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise model_archive.damaged_model(place, error) from error


def reconfigured(aligner: Aligner, encoder: PathName | None, decoding: DecodingOptions) -> Aligner:
    """The same model with another encoder or other ways to choose links, once it is certain that those suit it."""
    model = aligner._model if encoder is None else with_encoder(aligner._model, encoder)
    decoding = decoding.over(aligner._profile.decoding)
    decoding.settled(model)
    return Aligner(model, replace(aligner._profile, decoding=decoding))
