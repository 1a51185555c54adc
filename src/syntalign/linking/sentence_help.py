"""A trained aligner, a glossary and an encoder, in the plain form that the sentence aligner takes."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from syntalign.alignment.encoder.encoding import open_encoder
from syntalign.alignment.joint.model import joint_and_encoder
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.data.bitext import MAX_LENGTH, Bitext, Text
from syntalign.errors import UsageError
from syntalign.linking.aligner import Aligner
from syntalign.linking.glossary import Glossary, glossary_entries
from syntalign.runtime.chunks import map_in_order, thread_count
from syntalign.runtime.output import PathName
from syntalign.sentence_alignment.encoder_scores import Encode
from syntalign.terminology.glossary import LINKS_A_TERM
from syntalign.text.tokenizing import tokenize

_FEWEST_LINKS = 0.5
_LEAST_SHARE = 0.002  # Of the commoner word's links.


def known_translations(
    aligner: Aligner | None,
    glossary: Glossary | None,
    *,
    languages: tuple[str | None, str | None] = (None, None),
    encoding: str = "utf-8",
) -> Iterator[tuple[str, str, float]]:
    """Pairs of terms and their counts. Either source may have its languages the other way round."""
    entries = [] if glossary is None else glossary_entries(glossary, languages, encoding)
    terms = [(one.source, one.target, LINKS_A_TERM * one.score) for one in entries if one.is_translation]
    return chain(terms, () if aligner is None else _linked_words(aligner))


def _linked_words(aligner: Aligner) -> Iterator[tuple[str, str, float]]:
    model, _ = joint_and_encoder(aligner._model)
    if model is None:
        raise UsageError(f"this {aligner.model} model cannot help to align sentences; load a default model, or none")
    sources, targets, counts = model.pairs
    links = counts / ONE_LINK
    commoner = np.maximum(model.word_links.source[sources], model.word_links.target[targets])
    kept = links >= np.maximum(_FEWEST_LINKS, _LEAST_SHARE * commoner)
    return zip(
        map(model.source.words.__getitem__, sources[kept].tolist()),
        map(model.target.words.__getitem__, targets[kept].tolist()),
        links[kept].tolist(),
        strict=True,
    )


def sentence_encoder(name_or_folder: PathName | None, threads: int | None = None) -> Encode | None:
    """The encoder is opened at once, so that one that cannot run fails before any work."""
    if name_or_folder is None:
        return None
    encoder, workers = open_encoder(name_or_folder), thread_count(threads)

    def encode(sentences: Sequence[str]) -> Iterator[np.ndarray]:
        text = Text.from_tokens([tokenize(sentence)[:MAX_LENGTH] or ["."] for sentence in sentences])
        bitext = Bitext(text, text)  # Equal sentences are encoded once.
        for found in map_in_order(lambda chunk: encoder.encode(bitext, chunk)[0], encoder.chunks(bitext), workers):
            yield from (pair[0].states for pair in found if pair)

    return encode
