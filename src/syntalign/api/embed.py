"""From parallel text to bilingual word vectors."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from syntalign.api.options import (
    GivenLinksOptions,
    GoldOptions,
    TextOptions,
    TrainOptions,
    TreeOptions,
    link_source,
    shared_options,
)
from syntalign.api.targets import folder_for, for_each_target
from syntalign.corpus.collection import are_files
from syntalign.corpus.files import is_path, is_pipe
from syntalign.corpus.in_memory import has_columns
from syntalign.corpus.reading import Corpus, ReadOptions, Sentences
from syntalign.data.bitext import Bitext, Text
from syntalign.embedding.bilingual import VECTOR_FILES, BilingualVectors
from syntalign.embedding.examples import monotonic_links
from syntalign.embedding.models import SIDES
from syntalign.embedding.plan import MONOTONIC, NO_LINKS, EmbeddingPlan, Pretrained
from syntalign.embedding.trained import KIND, VERSION, VectorModel, holds_other_model
from syntalign.errors import InputError, UsageError
from syntalign.linking.aligner import Aligner
from syntalign.linking.given import check_one_standard_input
from syntalign.linking.in_step import notice_slips
from syntalign.linking.profile import ModelProfile
from syntalign.linking.source import LinkSource
from syntalign.projection.trees import with_projected_trees
from syntalign.runtime import model_archive
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.jobs import long_job
from syntalign.runtime.output import PathName, real_path
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log

_FOR_LINKS = ("links", "load", "encoder", "gold", "glossary", "threshold")


class _Options(GivenLinksOptions, GoldOptions, TrainOptions, TextOptions, TreeOptions):
    pass


@for_each_target(output=folder_for, save=folder_for)
@shared_options
def embed(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    model: str | None = None,
    preset: str | None = None,
    dimensions: int | None = None,
    epochs: int | None = None,
    negatives: int | None = None,
    window: int | None = None,
    min_count: int | None = None,
    keep_case: bool = False,
    source_text: Sentences | None = None,
    target_text: Sentences | None = None,
    source_vectors: Pretrained | None = None,
    target_vectors: Pretrained | None = None,
    window_rate: float | None = None,
    matrix: str = "sum",
    binary: bool = False,
    contexts: bool = False,
    save: PathName | None = None,
    load: PathName | VectorModel | Aligner | None = None,
    force: bool = False,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[_Options],
) -> BilingualVectors:
    """Train word vectors for both languages in one space.

    `links` may also be "monotonic", for links along the diagonal, or "none", to train "clc" without any. With one
    thread, the same seed gives the same vectors.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides. "sgns" and "depwe" need none.
        output: A folder for source.vec and target.vec.
        model: "mixed" (the default), "biskip", "depbiwe", "depbiwe-r", "depbiwe-wv", "depbow", "sgns", "depwe",
            "clc", "klementiev", or "bicvm" or "bilbowa", which need no links. If only one side has trees, the links
            carry them over to the other.
        preset: "paper" for the settings of Xu et al. (2018). A setting that is given overrides it.
        dimensions: The length of a vector; by default 200, or that of the pretrained vectors.
        epochs: Passes over the corpus; by default 10, and up to 100 on a small corpus.
        negatives: Negative samples for each context, or for each sentence of "bicvm"; 5 by default.
        window: How many words on each side may be a context; 3 by default.
        min_count: Words seen less often get no vector. The default is 5, or 1 for a corpus of a few sentences.
        keep_case: Do not put words in lower case.
        source_text: For "depbow": more text in the source language, without a translation.
        target_text: The same for the target.
        source_vectors: Pretrained vectors, or their file, that start "depbow"'s window space or that "depbiwe-wv" adds.
        target_vectors: The same for the target.
        window_rate: For "depbow": the window space's first learning rate; 0.000025 for pretrained vectors by default.
        matrix: Which vectors of "depbow" or "depbiwe-wv" to return: "tree", "window" or their "sum".
        binary: Write word2vec's binary format, not its text.
        contexts: Write the context vectors too.
        save: A folder to store the model in.
        load: A model to train on from: the `model` of earlier vectors, or the folder where it was saved. Or a trained
            aligner or its folder, to get the links from.
        force: Replace files in the folders that are not ours, or were edited.
        resume: Go on from the checkpoint of an interrupted run with this `output`.
        cluster: Parse and align on the Dask cluster of this scheduler; "local" starts one.

    Raises:
        InputError: The corpus or the links cannot be used, the model needs trees that are missing, or no word is
            frequent enough.
    """
    given: dict[str, Any] = dict(options)
    if isinstance(load, Aligner) or (isinstance(load, str | os.PathLike) and holds_other_model(load)):
        given["load"], load = load, None
    rule = (
        given.pop("links") if isinstance(links := given.get("links"), str) and links in (MONOTONIC, NO_LINKS) else None
    )
    counts = {"dimensions": dimensions, "epochs": epochs, "negatives": negatives, "window": window}
    plan = EmbeddingPlan(
        model=model,
        asked={"preset": preset, **counts, "min_count": min_count, "window_rate": window_rate},
        keep_case=keep_case,
        link_rule=rule,
        link_flags=[f"--{name}" for name in _FOR_LINKS if given.get(name) is not None],
        texts=(source_text, target_text),
        vectors=(source_vectors, target_vectors),
        matrix=matrix,
        load=load,
        seed=given.get("seed", 0),
    )
    if model == "clc" and (contexts or save):
        raise UsageError("clc keeps only its word vectors; leave out --contexts and --save")
    if contexts and not plan.architecture.contexts:
        raise UsageError(f"{plan.start.name} has no context vectors; leave out --contexts")
    if output is None and (binary or contexts):
        raise UsageError("`binary` and `contexts` are for the output; give `output` too")
    linking = link_source(given, job_uses_seed=True)
    check_one_standard_input(source, *linking.files, *plan.texts, *plan.vectors)
    earlier = Path(load, model_archive.ARCHIVE) if isinstance(load, str | os.PathLike) and Path(load).is_dir() else load
    if (
        save is not None
        and isinstance(earlier, Path)
        and real_path(earlier) == real_path(Path(save, model_archive.ARCHIVE))
    ):
        earlier = None  # The user asks to train on in place.
    names = VECTOR_FILES[: 2 + 2 * len(plan.architecture.contexts) * contexts]
    with (
        guard_outputs(
            inputs=[source, target, linking, earlier, *plan.texts, *plan.vectors], folders={output: names}, force=force
        ),
        model_archive.guard_model(save, vectors=True, force=force),
        long_job(output, is_folder=True, resume=resume, cluster=cluster, threads=linking.threads),
    ):
        vectors = _trained(source, target, plan, linking)
        if output is not None:
            vectors.save(output, binary=binary, contexts=contexts)
        if save is not None and vectors.model is not None:
            vectors.model.save(save, force=force)
    return vectors


def _trained(source: Corpus, target: Corpus | None, plan: EmbeddingPlan, linking: LinkSource) -> BilingualVectors:
    earlier, architecture = _profile(plan), plan.architecture
    reading = earlier.reading_for(linking.reading, source, target) if plan.load else linking.reading_for(source, target)
    if not architecture.uses_trees and any([*reading.files, reading.source_parser, reading.target_parser]):
        log.warning(f"Trees change nothing here, since {plan.start.name} uses none.")
    corpus: Bitext | Text
    if target is None and not architecture.bilingual and not isinstance(source, Bitext):
        corpus = _pairs_or_text(source, reading)
    else:
        corpus = earlier.read(linking.reading, source, target) if plan.load else linking.read(source, target)
    if isinstance(corpus, Bitext):
        earlier.check_languages(corpus)
        if plan.load:
            earlier.notice_other_words(corpus)
        texts, profile = [corpus.source, corpus.target], ModelProfile.of(corpus, earlier.decoding)
    else:
        texts, profile = [corpus], ModelProfile((corpus.language, None), corpus.tokenizer)
    first, second = texts[0].language, texts[-1].language
    alone = replace(reading, languages=None, columns=None, model_languages=(first, second))
    extras = [None if text is None else alone.read_text(text, position=side) for side, text in enumerate(plan.texts)]
    settings, languages = plan.prepared(texts, extras)

    links = None
    if architecture.bilingual and not architecture.uses_links and isinstance(corpus, Bitext):
        notice_slips(corpus)
    elif architecture.bilingual and plan.link_rule != NO_LINKS and isinstance(corpus, Bitext):
        if plan.link_rule == MONOTONIC or not linking.trains:  # Or else the aligner says it.
            notice_slips(corpus)
        links = monotonic_links(corpus) if plan.link_rule == MONOTONIC else linking.alignments(corpus)
        if architecture.uses_trees and (texts[0].trees is None) != (texts[1].trees is None):
            log.info(
                f"Only the {SIDES[texts[0].trees is None]} has trees; the links carry them over to the other side."
            )
            parsed = with_projected_trees(corpus, links)
            languages[0].text, languages[1].text = parsed.source, parsed.target
    first, second = (old or new for old, new in zip(earlier.languages, profile.languages, strict=True))
    profile = replace(profile, languages=(first, second), tokenizer=earlier.tokenizer or profile.tokenizer)
    return plan.train(settings, languages, links, profile.as_settings(), thread_count(linking.threads))


def _profile(plan: EmbeddingPlan) -> ModelProfile:
    """What the model to train on from is for."""
    folder = plan.load if isinstance(plan.load, str | os.PathLike) else "the loaded model"
    try:
        return ModelProfile.restore(model_archive.ModelArchive(KIND, VERSION, profile=plan.start.profile), folder)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise model_archive.damaged_model(folder, error) from error


def _pairs_or_text(source: Any, reading: ReadOptions) -> Bitext | Text:
    """A monolingual model's lone input is one language, unless it is a file of pairs. A pipe can be tried only once."""
    if has_columns(source):
        return reading.read(source)
    if reading.columns or (are_files(source, None) and not is_path(source)):
        return reading.read(source)
    if is_path(source) and not is_pipe(source):
        try:
            return reading.read(source)
        except InputError:
            if "|||" in (text := _one_language(source, reading)).vocabulary:
                raise
            return text
    if "|||" in (text := _one_language(source, reading)).vocabulary:
        raise InputError("this input is read as one language, and it holds |||; give the pairs as a file")
    return text


def _one_language(source: Sentences, reading: ReadOptions) -> Text:
    if reading.target_parser or reading.target_trees:
        raise UsageError("SOURCE is one language, and there is no TARGET for the target's trees; leave them out")
    text = replace(reading, languages=None).read_text(source)
    if reading.source_parser or reading.source_trees:
        return replace(reading, tokenize=False).read(text, text).source
    return text
