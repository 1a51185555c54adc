"""From parallel text to bilingual word vectors."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from syntalign.api.embedding_plan import MONOTONIC, NO_LINKS, Plan, Pretrained
from syntalign.corpus.files import is_pipe
from syntalign.corpus.reading import Corpus, Sentences, read, read_text
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.contexts import TrainingText
from syntalign.embedding.models import MODELS, SIDES, check_trees
from syntalign.embedding.settings import VectorSettings, chosen_settings, settings_for
from syntalign.embedding.streams import monotonic_links
from syntalign.embedding.trained import VectorModel
from syntalign.embedding.training import VectorTraining
from syntalign.errors import InputError, check_choice
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.projection.trees import with_projected_trees
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log

# With fewer frequent words than this on a side, a corpus is a toy, and its user wants to see every word.
_FEWEST_WORDS = 10
_FEWEST_TOKENS_FOR_PRESET = 100_000


def embed(
    source: Corpus,
    target: Corpus | None = None,
    *,
    links: Links | None = None,
    glossary: Glossary | None = None,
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
    load: PathName | VectorModel | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> BilingualVectors:
    """Train word vectors for both languages in one space.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides. "sgns" and "depwe" need none.
        links: The corpus's word links, as a file, `Alignments` or lists. Without them, the default aligner runs first.
            "monotonic" links words along the diagonal, and "none" trains "clc" without links.
        glossary: Terms and their translations, to guide the aligner.
        model: "mixed" (the default), "biskip", "depbiwe", "depbiwe-r", "depbiwe-wv", "depbow", "sgns", "depwe" or
            "clc". If only one side has trees, the links carry them over to the other.
        preset: "paper" for the settings of Xu et al. (2018). A setting that is given overrides it.
        dimensions: The length of a vector; by default 200, or that of the pretrained vectors.
        epochs: Passes over the corpus; by default 10, and up to 100 on a small corpus.
        negatives: Negative samples for each context; 5 by default.
        window: How many words on each side may be a context; 3 by default.
        min_count: Words seen less often get no vector. The default is 5, or 1 for a corpus of a few sentences.
        keep_case: Do not put words in lower case.
        source_text: For "depbow": more text in the source language, without a translation.
        target_text: The same for the target.
        source_vectors: Pretrained vectors, or their file, that start "depbow"'s window space or that "depbiwe-wv" adds.
        target_vectors: The same for the target.
        window_rate: For "depbow": the window space's first learning rate; 0.000025 for pretrained vectors by default.
        matrix: Which vectors of "depbow" or "depbiwe-wv" to return: "tree", "window" or their "sum".
        load: A model to train on from: the `model` of earlier vectors, or the folder where it was saved.
        seed: With one thread, the same seed gives the same vectors.
        threads: How many cores to use; all by default.

    Raises:
        InputError: The corpus or the links cannot be used, the model needs trees that are missing, or no word is
            frequent enough.
    """
    counts = {"dimensions": dimensions, "epochs": epochs, "negatives": negatives, "window": window}
    plan = Plan(
        model=model,
        asked={"preset": preset, **counts, "min_count": min_count, "window_rate": window_rate},
        keep_case=keep_case,
        links=links,
        glossary=glossary,
        texts=(source_text, target_text),
        vectors=(source_vectors, target_vectors),
        matrix=matrix,
        load=load,
        seed=seed,
        threads=threads,
    )
    corpus: Bitext | Text
    if isinstance(source, Bitext):
        corpus = source if target is None else read(source, target)
    elif target is None and not plan.bilingual:
        corpus = pairs_or_text(source, lambda: read(source, threads=threads), lambda: read_text(source))
    else:
        corpus = read(source, target, threads=threads)
    return carry_out(plan, corpus)


def pairs_or_text(source: Sentences, read_pairs: Callable[[], Bitext], read_one: Callable[[], Text]) -> Bitext | Text:
    """A monolingual model's lone input is one language, unless it is a file of pairs. A pipe can be tried only once."""
    if isinstance(source, str | os.PathLike) and not is_pipe(source):
        try:
            return read_pairs()
        except InputError:
            if "|||" in (text := read_one()).vocabulary:
                raise
            return text
    if "|||" in (text := read_one()).vocabulary:
        raise InputError("this input is read as one language, and it holds |||; give the pairs as a file")
    return text


def carry_out(plan: Plan, corpus: Bitext | Text) -> BilingualVectors:
    """`embed`, once the options are checked and the corpus is read."""
    start, model = plan.start, MODELS[plan.start.name]
    texts = _texts(start.name, corpus)
    extras, pretrained = plan.read_texts(), plan.read_vectors()
    settings, languages = _languages(plan, texts, extras, plan.settings(pretrained))
    links = _links(plan, corpus) if model.bilingual and isinstance(corpus, Bitext) else None
    if links is not None and model.uses_trees and (texts[0].trees is None) != (texts[1].trees is None):
        log.info(f"Only the {SIDES[texts[0].trees is None]} has trees; the links carry them over to the other side.")
        parsed = with_projected_trees(Bitext(*texts), links)
        languages[0].text, languages[1].text = parsed.source, parsed.target

    if start.name == "clc":
        from syntalign.embedding.clc import train_clc

        source, target = train_clc(languages, links, settings, seed=plan.seed, threads=plan.thread_count)
        return BilingualVectors(source, target)
    trained = VectorTraining(model, languages, links, settings).run(
        start, pretrained, seed=plan.seed, threads=plan.thread_count
    )
    if start.name == "depbiwe-wv":
        trained = trained.plus(*(vectors for vectors in pretrained if isinstance(vectors, Vectors)))
    return trained.vectors(plan.matrix)


def check_options(model: str | None, preset: str | None, **settings: int | None) -> None:
    """Refuse bad options before any long work."""
    if model is not None:
        check_choice("model", model, MODELS)
    chosen_settings(preset, **settings)


def _texts(name: str, corpus: Bitext | Text) -> list[Text]:
    texts = [corpus.source, corpus.target] if isinstance(corpus, Bitext) else [corpus]
    for side, text in zip(SIDES, texts, strict=False):
        if not len(text.tokens.values):
            raise InputError(f"the {side} has no words; vectors need text")
    check_trees(name, texts)
    if len(texts) > 1 and not MODELS[name].bilingual:
        log.info(f"{name} trains each language by itself, so words will not lie near their translations.")
    return texts


def _languages(
    plan: Plan, texts: Sequence[Text], extras: Sequence[Text | None], chosen: dict[str, float]
) -> tuple[VectorSettings, list[TrainingText]]:
    tokens = sum(len(text.tokens.values) for text in texts) // len(texts)
    if (preset := plan.asked["preset"]) is not None and tokens < _FEWEST_TOKENS_FOR_PRESET:
        log.warning(f"The {preset} preset is for millions of words. With {tokens:,}, the defaults learn much more.")
    known = [set(side.words) for side in plan.start.words[0]] if plan.start.words else [set(), set()]

    def languages_with(settings: VectorSettings) -> list[TrainingText]:
        return [
            TrainingText(text, settings, keep_case=plan.start.keep_case, extra=extra, known=words)
            for text, extra, words in zip(texts, extras, known, strict=False)
        ]

    settings = replace(settings_for(tokens, chosen), min_draws=MODELS[plan.start.name].min_draws)
    languages = languages_with(settings)
    if "min_count" not in chosen and min(map(len, languages)) < _FEWEST_WORDS:
        log.warning(f"Few words occur {settings.min_count} times, so all get a vector. Good vectors need more text.")
        settings = replace(settings, min_count=1)
        languages = languages_with(settings)
    for side, language in zip(SIDES, languages, strict=False):
        if not len(language):
            raise InputError(f"no {side} word occurs {settings.min_count:,} times; lower --min-count, or use more text")
    return settings, languages


def _links(plan: Plan, bitext: Bitext) -> Alignments | None:
    if plan.link_rule == NO_LINKS:
        return None
    links = monotonic_links(bitext) if plan.link_rule == MONOTONIC else plan.linking.alignments(bitext)
    if not len(links.links):
        log.warning("There are no links, so nothing ties the two languages' vectors together.")
    return links
