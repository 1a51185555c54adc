"""From parallel text to word links."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from syntalign.alignment.contract import BOTH, Iteration, Model, Training, Weighted
from syntalign.alignment.decoding import Decoding, decode
from syntalign.alignment.discriminative.options import MODEL as DISCRIMINATIVE
from syntalign.alignment.models import DEFAULT_MODEL, load_model, train_model, with_encoder
from syntalign.alignment.searching import Searching, scoring_model
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold
from syntalign.errors import UsageError
from syntalign.formats.jsonl import write_jsonl
from syntalign.formats.pharaoh import write_links
from syntalign.recipes.aids import Aids
from syntalign.recipes.glossary import Glossary
from syntalign.recipes.links import Links
from syntalign.recipes.reading import Corpus, as_bitext, read
from syntalign.runtime import store
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.runtime.remarks import Remarks

if TYPE_CHECKING:
    from syntalign.embedding.bilingual import BilingualVectors

# Where `run` keeps the model in its folder.
MODEL_FOLDER = "model"
FORMATS = ("pharaoh", "jsonl", "offsets")
_COMPARED_WORDS = 2000


class Aligner:
    """A trained model, from `train` or `load`. A pair's links depend on the model and on that pair alone."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<Aligner: {self.model}>"

    @property
    def model(self) -> str:
        """The model's name."""
        return self._model.name

    @property
    def history(self) -> list[Iteration]:
        """Each training pass's `stage`, `direction`, `log_likelihood` and number of generated `words`."""
        return list(self._model.history)

    @property
    def weights(self) -> dict[str, float]:
        """A discriminative model's weight for each feature. A network's is its mean slope on the gold pairs."""
        if not isinstance(self._model, Weighted):
            raise UsageError(f"a {self.model} model has no feature weights; train one with --gold")
        return dict(self._model.weights)

    def align(
        self,
        source: Corpus,
        target: Corpus | None = None,
        *,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        search: str | None = None,
        prune: str | None = None,
        cohesion_penalty: float | None = None,
        tree_side: str = "source",
        threads: int | None = None,
    ) -> Alignments:
        """Align a corpus, without learning from it. The arguments are those of `syntalign.align`."""
        searching = Searching(search, prune, cohesion_penalty, tree_side)
        decoding = Decoding(direction, symmetrize, threshold, searching=searching)
        return _all_links(self._model, as_bitext(source, target), decoding, thread_count(threads))

    def align_pair(self, source: Sequence[str], target: Sequence[str], *, threshold: float | None = None) -> list[Link]:
        """The links of one pair of token lists, as (source position, target position)."""
        return self.align([source], [target], threshold=threshold, threads=1)[0]

    def save(self, folder: PathName) -> None:
        """Store the model in a folder, replacing any model there."""
        store.save(self._model.stored(), folder)


def align(
    source: Corpus,
    target: Corpus | None = None,
    *,
    model: str = DEFAULT_MODEL,
    schedule: str | None = None,
    direction: str | None = None,
    symmetrize: str | None = None,
    threshold: float | None = None,
    scores: str | None = None,
    search: str | None = None,
    prune: str | None = None,
    cohesion_penalty: float | None = None,
    tree_side: str = "source",
    insertion_probability: float | None = None,
    gold: Links | None = None,
    features: Sequence[str] | str | None = None,
    learner: str | None = None,
    preset: str | None = None,
    vectors: "PathName | BilingualVectors | None" = None,
    encoder: PathName | None = None,
    glossary: Glossary | None = None,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Alignments:
    """Train a model on a corpus and return that corpus's links.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        model: The model's name, as in `syntalign align --help`.
        schedule: For a classical model, the models to train in turn, such as "ibm1:5,hmm:5".
        direction: "forward" gives each target word one link at most, "reverse" each source word; "both" joins them.
        symmetrize: How to join the directions, such as "intersect" or "soft-union"; each model has a default.
        threshold: Keep the links whose confidence is above this. Lower gives more links, higher gives surer ones.
        scores: What a search maximises: the model's "posterior", or "phi2" or "dice", which replace the model.
        search: Choose links within a space, such as "matching", "itg" or "d-itg".
        prune: How charts are pruned: "posterior" (the default), "tic-tac-toe" or "none".
        cohesion_penalty: What a search pays for breaking a phrase of the tree. By default it may not.
        tree_side: Whose trees a model or search follows: "source" or "target".
        insertion_probability: Fix a tree model's probability of inserting a word, rather than learn it.
        gold: The right links of the corpus's first pairs, from which the "discriminative" model learns.
        features: That model's feature groups by name, such as ["default", "dice"] or "taskar".
        learner: How it learns: "network", or "margin" for the papers' linear model.
        preset: "accurate" uses shipped weights in place of gold.
        vectors: Bilingual vectors, or their folder, whose cosines become a feature.
        encoder: A multilingual encoder's name or folder, to assist the model.
        glossary: Terms and their translations, as a file, pairs or a mapping, to guide training.
        sample: Train on so many random pairs, and align them all.
        seed: The same seed gives the same links.
        threads: How many cores to use; all by default. The result does not depend on it.

    Raises:
        InputError: The corpus cannot be read, or has no pair to train on.
        UsageError: An option is unknown or out of range.
    """
    searching = Searching(search, prune, cohesion_penalty, tree_side)
    decoding = Decoding(direction, symmetrize, threshold, searching=searching)
    aids = Aids(
        gold=gold,
        features=features,
        learner=learner,
        preset=preset,
        vectors=vectors,
        encoder=encoder,
        glossary=glossary,
    )
    model = aids.model(scoring_model(scores, None if model == DEFAULT_MODEL else model))
    prune = searching.training_prune(model, kept=False)
    direction, threads = direction or BOTH, thread_count(threads)
    training = Training(
        model, schedule, direction, threads, seed, tree_side, prune, insertion_probability, sample=sample, search=search
    )
    training = aids.checked(training)
    decoding.check_for(model)
    bitext = read(source, target, threads=threads)
    searching.trees(bitext)
    return _all_links(train_model(bitext, aids.fitted(training, bitext)), bitext, decoding, training.threads)


def train(
    source: Corpus,
    target: Corpus | None = None,
    *,
    model: str = DEFAULT_MODEL,
    schedule: str | None = None,
    direction: str = BOTH,
    prune: str = "posterior",
    tree_side: str = "source",
    insertion_probability: float | None = None,
    search: str | None = None,
    gold: Links | None = None,
    features: Sequence[str] | str | None = None,
    learner: str | None = None,
    preset: str | None = None,
    vectors: "PathName | BilingualVectors | None" = None,
    encoder: PathName | None = None,
    glossary: Glossary | None = None,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Aligner:
    """Train a model that can align any text and be saved.

    The arguments are those of `align`. For association scores, `model` is "phi2" or "dice". Only the discriminative
    model is trained for a `search`, and keeps it.
    """
    aids = Aids(
        gold=gold,
        features=features,
        learner=learner,
        preset=preset,
        vectors=vectors,
        encoder=encoder,
        glossary=glossary,
    )
    model, threads = aids.model(None if model == DEFAULT_MODEL else model), thread_count(threads)
    if search is not None and model != DISCRIMINATIVE:
        raise UsageError(f"the {model} model is not trained for a search; give that to the aligner's `align`")
    training = Training(
        model, schedule, direction, threads, seed, tree_side, prune, insertion_probability, sample=sample, search=search
    )
    training = aids.checked(training)
    bitext = read(source, target, threads=threads)
    return Aligner(train_model(bitext, aids.fitted(training, bitext)))


def load(folder: PathName, *, encoder: PathName | None = None) -> Aligner:
    """Open a model that `Aligner.save`, `syntalign align --save` or `syntalign run` stored. This runs no stored code.

    An `encoder` assists the default model, or stands in for the one that a model was trained with.

    Raises:
        InputError: The model is missing, damaged, or from a newer release.
    """
    return Aligner(stored_model(folder, encoder))


def stored_model(folder: PathName, encoder: PathName | None = None) -> Model:
    """The model in this folder, or else the one that `run` put below it."""
    below = Path(folder, MODEL_FOLDER)
    model = load_model(below if not Path(folder, store.ARCHIVE).exists() and below.is_dir() else folder)
    return model if encoder is None else with_encoder(model, os.fspath(encoder))


def notice_swapped(model: Model, bitext: Bitext) -> None:
    """A model takes the other language's words for unknown ones, and links them by spelling and position alone."""
    known = model.stored().words
    if "source" not in known:
        return
    source, target = (set(known[side][:_COMPARED_WORDS]) for side in ("source", "target"))
    first, second = (set(map(fold, text.vocabulary.words[:_COMPARED_WORDS])) for text in (bitext.source, bitext.target))
    only_source, only_target = source - target, target - source
    straight = len(first & only_source) + len(second & only_target)
    if len(first & only_target) + len(second & only_source) > 4 * straight + 3:
        log.warning("The model knows SOURCE's words as target words, and TARGET's as source words; exchange the two.")


def write_decoded(
    model: Model, batches: Iterable[Bitext], decoding: Decoding, threads: int, stream: IO[bytes], form: str = "pharaoh"
) -> None:
    """Write links as they are found, so that a large corpus's are never all in memory. Each batch is flushed."""
    remarks = Remarks()
    for bitext in batches:
        for chunk, links in decode(model, bitext, decoding, threads, remarks):
            if form == "pharaoh":
                write_links(links, stream)
            else:
                write_jsonl(bitext, links, stream, chunk.start, offsets=form == "offsets")
        stream.flush()
    remarks.report()


def _all_links(model: Model, bitext: Bitext, decoding: Decoding, threads: int) -> Alignments:
    return Alignments.concatenate(links for _, links in decode(model, bitext, decoding, threads))
