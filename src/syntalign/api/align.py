"""From parallel text to word links."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from syntalign.alignment.contract import BOTH
from syntalign.alignment.decoding import Decoding
from syntalign.alignment.discriminative.options import MODEL as DISCRIMINATIVE
from syntalign.alignment.registry import DEFAULT_MODEL, train_model
from syntalign.alignment.searching import Searching
from syntalign.corpus.reading import Corpus, read
from syntalign.data.alignments import Alignments
from syntalign.errors import UsageError
from syntalign.linking.aids import Aids
from syntalign.linking.aligner import Aligner, all_links, stored_model
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName

if TYPE_CHECKING:
    from syntalign.embedding.bilingual import BilingualVectors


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
    tree_side: str | None = None,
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
    options = {
        "schedule": schedule,
        "direction": direction,
        "tree_side": tree_side,
        "prune": prune,
        "search": search,
        "insertion_probability": insertion_probability,
        "scores": scores,
    }
    named, threads = None if model == DEFAULT_MODEL else model, thread_count(threads)
    training = aids.planned(named, options, threads=threads, seed=seed, sample=sample, saved=False)
    decoding.check_for(training.model)
    bitext = read(source, target, threads=threads)
    searching.trees(bitext)
    return all_links(train_model(bitext, aids.fitted(training, bitext)), bitext, decoding, training.threads)


def train(
    source: Corpus,
    target: Corpus | None = None,
    *,
    model: str = DEFAULT_MODEL,
    schedule: str | None = None,
    direction: str = BOTH,
    prune: str | None = None,
    tree_side: str | None = None,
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
    options = {
        "schedule": schedule,
        "direction": direction,
        "tree_side": tree_side,
        "prune": prune,
        "search": search,
        "insertion_probability": insertion_probability,
    }
    named, threads = None if model == DEFAULT_MODEL else model, thread_count(threads)
    training = aids.planned(named, options, threads=threads, seed=seed, sample=sample)
    if search is not None and training.model != DISCRIMINATIVE:
        raise UsageError(f"the {training.model} model is not trained for a search; give that to the aligner's `align`")
    bitext = read(source, target, threads=threads)
    return Aligner(train_model(bitext, aids.fitted(training, bitext)))


def load(folder: PathName, *, encoder: PathName | None = None) -> Aligner:
    """Open a model that `Aligner.save`, `syntalign align --save` or `syntalign run` stored. This runs no stored code.

    An `encoder` assists the default model, or stands in for the one that a model was trained with.

    Raises:
        InputError: The model is missing, damaged, or from a newer release.
    """
    return Aligner(stored_model(folder, encoder))
