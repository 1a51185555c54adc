"""The bilingual models. They share one objective, equation 4 of Xu et al. (2018), and differ in their contexts.

Each word predicts its own contexts with weight 1, and those of every word linked to it with the cross-lingual
weight. Words that translate each other thus predict the same things, and their vectors meet.

- BiSkip (Luong, Pham and Manning 2015): a word's contexts are the words around it.
- DepBiWE (Xu, Ouyang, Ren, Wang and Jiang 2018): they are its head and modifiers, each with its relation.
"""

from collections.abc import Callable

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.contexts import Contexts, TreeContexts, WindowContexts
from syntalign.embedding.language import Language
from syntalign.embedding.settings import Settings
from syntalign.embedding.streams import Stream
from syntalign.embedding.trainer import train
from syntalign.errors import InputError
from syntalign.runtime.progress import log

SIDES = ("source", "target")

ContextKind = Callable[[Language, Settings], Contexts]
MODELS: dict[str, ContextKind] = {"biskip": WindowContexts, "depbiwe": TreeContexts}


def context_kinds(bitext: Bitext, model: str | None) -> list[ContextKind]:
    """Each side's kind of context. With no model named, a side uses its trees if it has any."""
    parsed = [text.trees is not None for text in (bitext.source, bitext.target)]
    if model is None:
        if any(parsed) and not all(parsed):
            log.info(f"Only the {SIDES[parsed.index(True)]} has trees; the other side's contexts are nearby words.")
        return [TreeContexts if has_trees else WindowContexts for has_trees in parsed]
    if MODELS[model] is TreeContexts and not all(parsed):
        lacking = [side for side, has_trees in zip(SIDES, parsed, strict=True) if not has_trees]
        raise InputError(
            f"{model} needs dependency trees, and there are none for the {' or the '.join(lacking)}; give CoNLL-U, "
            f"parse with {' and '.join(f'--{side}-parser' for side in lacking)}, or use --model biskip"
        )
    return [MODELS[model]] * 2


def train_bilingual(
    languages: list[Language],
    kinds: list[ContextKind],
    links: Alignments,
    settings: Settings,
    *,
    seed: int,
    threads: int,
) -> BilingualVectors:
    """Train on links that fit the languages' texts."""
    if not len(links.links):
        log.warning("There are no links, so nothing ties the two languages' vectors together.")
    streams = [
        Stream(side, kind(language, settings), links, settings.cross_weight)
        for side, (language, kind) in enumerate(zip(languages, kinds, strict=True))
    ]
    return BilingualVectors(*map(_centred, train(languages, streams, settings, seed=seed, threads=threads)))


def _centred(vectors: Vectors) -> Vectors:
    """Negative sampling pushes all of a language's words one way, and the languages not quite the same way."""
    if len(vectors) > 1:
        vectors.matrix -= vectors.matrix.mean(axis=0, dtype="float64")
    return vectors
