"""From parallel text to bilingual word vectors."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from syntalign.data.bitext import Bitext
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.language import Language
from syntalign.embedding.models import MODELS, SIDES, context_kinds, train_bilingual
from syntalign.embedding.settings import Settings, chosen_settings, settings_for
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.recipes.links import Links, links_for
from syntalign.recipes.reading import Corpus, read
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.progress import log

# With fewer frequent words than this on a side, a corpus is a toy, and its user wants to see every word.
_FEWEST_WORDS = 10
_FEWEST_TOKENS_FOR_PRESET = 100_000


def embed(
    source: Corpus,
    target: Corpus | None = None,
    *,
    links: Links | None = None,
    model: str | None = None,
    preset: str | None = None,
    dimensions: int | None = None,
    epochs: int | None = None,
    negatives: int | None = None,
    window: int | None = None,
    min_count: int | None = None,
    keep_case: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> BilingualVectors:
    """Train word vectors for both languages in one space.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        links: The corpus's word links, as a file, `Alignments` or lists. Without them, the default aligner runs first.
        model: "biskip" for nearby words as contexts, "depbiwe" for dependency contexts. By default, each side
            uses its trees if it has any.
        preset: "paper" for the settings of Xu et al. (2018). A setting that is given overrides it.
        dimensions: The length of a vector; 200 by default.
        epochs: Passes over the corpus; by default 10, and up to 100 on a small corpus.
        negatives: Negative samples for each context; 5 by default.
        window: How many words on each side may be a context, where trees are not used; 3 by default.
        min_count: Words seen less often get no vector. The default is 5, or 1 for a corpus of a few sentences.
        keep_case: Do not put words in lower case.
        seed: With one thread, the same seed gives the same vectors.
        threads: How many cores to use; all by default.

    Raises:
        InputError: The corpus or the links cannot be used, the model needs trees that are missing, or no word is
            frequent enough.
    """
    chosen = check_options(
        model, preset, dimensions=dimensions, epochs=epochs, negatives=negatives, window=window, min_count=min_count
    )
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {seed}")
    threads = thread_count(threads)

    bitext = source if isinstance(source, Bitext) and target is None else read(source, target, threads=threads)
    kinds = context_kinds(bitext, model)
    tokens = (len(bitext.source.tokens.values) + len(bitext.target.tokens.values)) // 2
    if preset is not None and tokens < _FEWEST_TOKENS_FOR_PRESET:
        log.warning(f"The {preset} preset is for millions of words. With {tokens:,}, the defaults learn much more.")
    settings = settings_for(tokens, chosen)
    languages = _languages(bitext, settings, keep_case)
    if min_count is None and min(map(len, languages)) < _FEWEST_WORDS:
        log.warning(f"Few words occur {settings.min_count} times, so all get a vector. Good vectors need more text.")
        settings = replace(settings, min_count=1)
        languages = _languages(bitext, settings, keep_case)
    for side, language in zip(SIDES, languages, strict=True):
        if not len(language):
            raise InputError(f"no {side} word occurs {settings.min_count:,} times; lower --min-count, or use more text")

    if links is None:
        from syntalign.recipes.aligning import align

        alignments = align(bitext, threads=threads, seed=seed)
    else:
        alignments = links_for(bitext, links)
    return train_bilingual(languages, kinds, alignments, settings, seed=seed, threads=threads)


def check_options(model: str | None, preset: str | None, **settings: int | None) -> dict[str, Any]:
    """Refuse bad options before any long work, and return the settings that they fix."""
    if model is not None:
        check_choice("model", model, MODELS)
    return chosen_settings(preset, **settings)


def _languages(bitext: Bitext, settings: Settings, keep_case: bool) -> list[Language]:
    texts = (bitext.source, bitext.target)
    for side, text in zip(SIDES, texts, strict=True):
        if not len(text.tokens.values):
            raise InputError(f"the {side} has no words; vectors need text in both languages")
    return [Language(text, settings, keep_case=keep_case) for text in texts]
