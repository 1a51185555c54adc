"""Keeping a pair from vouching for itself: a model has memorised the rare words of its training text, good or bad."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.passes import PassSettings
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.table import ONE_LINK, SoftLinks, no_links, unpack
from syntalign.alignment.joint.words import WORD, JointVocabulary
from syntalign.data.bitext import Bitext, Text
from syntalign.data.sampling import bitext_rows
from syntalign.quality.judged_text import ChunkTokens, JudgedText
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import joined_blocks, release_pages, rows_where
from syntalign.runtime.passes import results_over

_ONE_ROUND = PassSettings(rounds=1)  # More rounds give better links, but no better scores.
_SURER = 1.5  # Training had more rounds, so its links were up to this much surer.
_CELLS_IN_A_CHUNK = 1 << 19
_TOKENS_AT_ONCE = 1 << 18


class LinkEnds(NamedTuple):
    """One side's end of each soft link, and for each pair the log likelihood of that side."""

    pairs: np.ndarray
    positions: np.ndarray
    other_positions: np.ndarray
    counts: np.ndarray
    log_likelihoods: np.ndarray


def links_by_the_others(scorer: JointScorer, chunk: Chunk) -> tuple[LinkEnds, LinkEnds]:
    """Each pair is aligned twice, the second time with its own links taken out of the counts."""
    found = scorer.e_step(chunk, _ONE_ROUND, _own_links(scorer, chunk), count_jumps=False)
    pairs, rows, columns, counts = _unpacked(found.links)
    forward, reverse = found.log_likelihoods
    return LinkEnds(pairs, rows, columns, counts, reverse), LinkEnds(pairs, columns, rows, counts, forward)


def _own_links(scorer: JointScorer, chunk: Chunk) -> SoftLinks:
    return scorer.e_step(chunk, _ONE_ROUND, no_links(chunk.size), count_jumps=False).links


def _unpacked(links: SoftLinks) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rows, columns, counts = unpack.py_func(links.packed)  # type: ignore[attr-defined]
    return np.repeat(np.arange(len(links.offsets) - 1), np.diff(links.offsets)), rows, columns, counts / ONE_LINK


def without_repeats(model: JointModel, bitext: Bitext, judged: JudgedText, threads: int) -> JointModel:
    """A loaded model, less what it learned from this text's repeats and copies, if it was trained on them."""
    rows = rows_where(len(bitext), judged.needless)
    if not len(rows):
        return model
    source, target = _thinned(model.source, bitext.source, judged), _thinned(model.target, bitext.target, judged)
    if source is None or target is None:
        return model
    extra = bitext_rows(bitext, rows)
    times = joined_blocks(len(bitext), np.int64, lambda span: (own := judged.needless(span))[own > 0])
    keys, counts = model.pairs.sources.astype(np.int64) << 32 | model.pairs.targets, model.pairs.counts.copy()
    order = np.argsort(keys)
    keys = np.append(keys[order], -1)
    work, chunks = partial(_linked_words, model.scorer(extra), times), extra.chunks(_CELLS_IN_A_CHUNK)
    for linked, amounts in results_over(chunks, work, threads=threads, description="aligning repeats"):
        places = np.searchsorted(keys[:-1], linked)
        is_known = keys[places] == linked
        np.subtract.at(counts, order[places[is_known]], amounts[is_known])
    return replace(model, source=source, target=target, pairs=model.pairs._replace(counts=np.maximum(counts, 0)))


def _thinned(language: JointVocabulary, text: Text, judged: JudgedText) -> JointVocabulary | None:
    """Less the occurrences in needless sentences; None if it has not met their words so often."""
    words = language.words.ids(text.vocabulary.forms_among(language.words.index)) + 1  # The unknown come first.
    extra = np.zeros(len(language.words) + 1)
    for chunk in text.tokens.chunks(_TOKENS_AT_ONCE):
        tokens = ChunkTokens.of(text, chunk)
        extra += np.bincount(words[tokens.ids], judged.needless(slice(*chunk))[tokens.pairs], len(extra))
        release_pages()
    # A repeat may differ in its numbers and marks from the pair that stands for it here.
    is_word = np.array([True] + [word.isalpha() for word in language.words.words])
    if np.maximum(extra - np.append(0, language.occurrences), 0) @ is_word > 0.01 * extra.sum():
        return None
    thinned = copy(language)
    thinned.occurrences = np.maximum(language.occurrences - extra[1:], 1)
    return thinned


def _linked_words(scorer: JointScorer, times: np.ndarray, chunk: Chunk) -> list[np.ndarray]:
    pairs, rows, columns, counts = _unpacked(_own_links(scorer, chunk))
    pairs += chunk.start
    sources, targets = (
        side.entries[side.tokens[side.offsets[pairs] + places], WORD].astype(np.int64)
        for side, places in ((scorer.source, rows), (scorer.target, columns))
    )
    return [sources << 32 | targets, (np.minimum(counts * _SURER, 1) * times[pairs] * ONE_LINK).astype(np.int64)]
