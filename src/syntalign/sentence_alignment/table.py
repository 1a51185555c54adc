"""Which stems translate each other, learned from beads, and what that says about other beads.

A token w, given the n tokens v of a bead's other side, is `rest(w) + sum(strength(v, w)) / n` times as likely as it is
by chance. That is Model 1 over the unigram model, and it averages 1 in unrelated text. A table would confirm whatever
beads it came from, so the beads are dealt into folds, and each sentence is judged by counts that leave out its own.
"""

import math
from array import array
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.jit import kernel
from syntalign.sentence_alignment.settings import Settings
from syntalign.sentence_alignment.words import DocumentWords, Stems

_MOST_CELLS = 12_000_000  # Pairs of tokens to learn from. More text is sampled.
_MOST_BEAD_CELLS = 40_000
_LONGEST_TERM = 12
_NULL = 0.45  # The weight of a token having no link, against a link by chance.
_TENSION = 2.0  # Of the pull towards a bead's diagonal.
_ANCHOR_DICE = 0.24
_MOST_KNOWN = 30  # Given counts for one stem.


class StemCounts(NamedTuple):
    """Pairs of stems, and how often each is known to be a translation."""

    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray


class Rows(NamedTuple):
    """The table by the stems of one language."""

    offsets: np.ndarray
    partners: np.ndarray
    strengths: np.ndarray  # By fold and entry.
    rests: np.ndarray  # By fold and stem.
    folds: np.ndarray  # Of each sentence.


class StemTable(NamedTuple):
    source: Rows
    target: Rows
    best: np.ndarray  # Each source stem's likeliest translation, or -1.


class _Tokens(NamedTuple):
    """One side of the beads to learn from."""

    stems: np.ndarray
    offsets: np.ndarray


def given_counts(
    stems: Stems, source: DocumentWords, target: DocumentWords, translations: Iterable[tuple[str, str, float]]
) -> StemCounts:
    """Known terms as pairs of stems. The words of an entry share its count."""
    stems_of = cache(stems.known)
    rows = array("d")
    for one, other, count in translations:
        sources, targets = stems_of(one), stems_of(other)
        if max(len(sources), len(targets)) <= _LONGEST_TERM:
            for pair in product(sources, targets):
                rows.extend((*pair, count / max(len(sources), len(targets))))
    given = np.array(rows).reshape(-1, 3)
    ends, counts = given[:, :2].T.astype(np.int64), given[:, 2]
    # A large model's counts are scaled down, so that the documents can overrule them.
    totals = np.maximum(*((np.bincount(side + 1, counts) + _MOST_KNOWN)[side + 1] for side in ends))
    # Each pair is read in the direction in which the documents use it more. The last share is that of no stem.
    forward, backward = (np.minimum(source.shares[one], target.shares[other]) for one, other in (ends, ends[::-1]))
    ends, present = np.where(forward >= backward, ends, ends[::-1]), (ends >= 0).all(axis=0)
    return StemCounts(ends[0, present], ends[1, present], (counts * _MOST_KNOWN / totals)[present])


def _with_equal_stems(given: StemCounts, source: DocumentWords, target: DocumentWords, count: float) -> StemCounts:
    """Names, numbers and cognates. A stem that is far commoner in one language is probably a false friend."""
    equal = np.flatnonzero((source.counts > 0) & (target.counts > 0))
    ratios = source.shares[equal] / target.shares[equal]
    more = equal, equal, count * np.minimum(1, 2 * np.minimum(ratios, 1 / ratios))
    return StemCounts(*map(np.append, given, more))


def learn_table(
    source: DocumentWords,
    target: DocumentWords,
    spans: np.ndarray,
    weights: np.ndarray,
    known: StemCounts,
    settings: Settings,
) -> StemTable:
    """`spans` has a row for each bead: its first source and target sentence, and the ones after its last."""
    known = _with_equal_stems(known, source, target, settings.equal_count)
    folds = np.arange(len(spans)) // settings.stretch % settings.folds
    sentence_folds = [
        np.append(0, folds)[np.searchsorted(spans[:, k], np.arange(len(side.endings)), side="right")].astype(np.int8)
        for k, side in enumerate((source, target))
    ]
    cells = np.diff(source.offsets[spans[:, ::2]])[:, 0] * np.diff(target.offsets[spans[:, 1::2]])[:, 0]
    chosen = np.flatnonzero((cells > 0) & (cells <= _MOST_BEAD_CELLS))
    if (total := cells[chosen].sum()) > _MOST_CELLS:
        chosen = chosen[np.random.default_rng(0).random(len(chosen)) < _MOST_CELLS / total]
    sources, targets = _Tokens(*source.tokens_of(spans[chosen, ::2])), _Tokens(*target.tokens_of(spans[chosen, 1::2]))
    weights, folds, stems = weights[chosen], folds[chosen], len(source.counts)
    cell_offsets = offsets_from(cells[chosen])
    entries, pairs = _number_pairs(sources, targets, cell_offsets, known, stems)

    seen = [_held_out_occurrences(side, weights, folds, settings.folds, stems) for side in (sources, targets)]
    given = [np.bincount(side, known.counts, stems) for side in (known.sources, known.targets)]
    totals = [one.sum(axis=0) / (settings.folds - 1) + more for one, more in zip(seen, given, strict=True)]
    counts, links = _count_links(sources, targets, weights, entries, totals, pairs.counts, settings)
    kept = np.flatnonzero(counts > settings.least_count)
    usual = np.sqrt(totals[0][pairs.sources[kept]] * totals[1][pairs.targets[kept]])
    kept = kept[counts[kept] > settings.least_share * usual]
    numbers = np.full(len(counts), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    within, squares = np.zeros((settings.folds, len(kept)), np.float32), np.zeros(len(kept), np.float32)
    _count_by_fold(cell_offsets, folds, entries, links, numbers, within, squares)
    held_out = _held_out(within, squares, pairs.counts[kept], settings.unseen)
    ends = pairs.sources[kept], pairs.targets[kept]
    # The smaller of two estimates of p(v, w) / p(v) p(w), so that neither language's ratios average more than 1.
    scales = []
    for occurrences, more, own, partners, other in zip(seen, given, ends, ends[::-1], (target, source), strict=True):
        linked = np.stack([np.bincount(own, fold, stems) for fold in held_out])
        total = np.maximum(occurrences + more, linked) + settings.smoothing
        scales.append(total.astype(np.float32).take(own, axis=1) * other.shares[partners].astype(np.float32))
    strengths = held_out * np.float32(settings.trust) / np.maximum(*scales)
    dice = 2 * counts[kept] / (totals[0][ends[0]] + totals[1][ends[1]] + 1)
    order = np.argsort(dice, kind="stable")
    order = order[dice[order] > _ANCHOR_DICE]
    best = np.full(stems, -1, np.int32)
    best[ends[0][order]] = ends[1][order]
    return StemTable(
        _rows(*ends, strengths, target.shares, sentence_folds[0]),
        _rows(*ends[::-1], strengths, source.shares, sentence_folds[1]),
        best,
    )


def _count_links(
    sources: _Tokens,
    targets: _Tokens,
    weights: np.ndarray,
    entries: np.ndarray,
    totals: list[np.ndarray],
    known: np.ndarray,
    settings: Settings,
) -> tuple[np.ndarray, np.ndarray]:
    """After EM, the count of each entry, and the probability of a link between each two tokens of a bead."""
    links, counts, unseen = np.zeros(len(entries), np.float32), known, np.float32(settings.unseen)
    scratch = np.zeros((6, max(np.diff(side.offsets).max(initial=0) for side in (sources, targets))), np.float32)
    for step in range(settings.iterations):
        before, counts = counts, known.copy()
        _expect(
            sources, targets, weights, entries, totals[0], totals[1], before, counts, links, scratch, step == 0, unseen
        )
    return counts, links


def _held_out(within: np.ndarray, squares: np.ndarray, known: np.ndarray, unseen: float) -> np.ndarray:
    """Each entry's count without each fold.

    Subtracting the fold is not enough: its links strengthened the same pair's links elsewhere. So those get the odds
    that they would have had without it, taking each to be of the entry's usual size.
    """
    total = within.sum(axis=0)
    link = np.minimum(squares / np.maximum(total, 1e-9), 0.9)
    others = np.maximum(total - within, 0)
    odds = (np.maximum(others - link, 0) + known + unseen) / (np.maximum(total - link, 0) + known + unseen)
    return np.asarray(known + others * odds / (1 - link + link * odds), np.float32)


def _held_out_occurrences(side: _Tokens, weights: np.ndarray, folds: np.ndarray, count: int, stems: int) -> np.ndarray:
    lengths = np.diff(side.offsets)
    within = np.bincount(np.repeat(folds, lengths) * stems + side.stems, np.repeat(weights, lengths), count * stems)
    within = within.reshape(count, stems)
    return np.asarray(within.sum(axis=0) - within, float)


def _number_pairs(
    sources: _Tokens, targets: _Tokens, cell_offsets: np.ndarray, known: StemCounts, stems: int
) -> tuple[np.ndarray, StemCounts]:
    """The entry of each pair of tokens in a bead, and each entry's stems and known count."""
    order = np.argsort(np.concatenate([sources.stems, known.sources]), kind="stable")
    beads = np.repeat(np.arange(len(sources.offsets) - 1), np.diff(sources.offsets))
    entries, most = np.empty(cell_offsets[-1], np.int32), cell_offsets[-1] + len(known.counts)
    pairs = StemCounts(np.empty(most, np.int32), np.empty(most, np.int32), np.zeros(most, np.float32))
    size = _fill_pairs(sources, targets, cell_offsets, known, order, beads, np.full(stems, -1), entries, pairs)
    return entries, StemCounts(*(column[:size] for column in pairs))


def _rows(own: np.ndarray, partners: np.ndarray, strengths: np.ndarray, shares: np.ndarray, folds: np.ndarray) -> Rows:
    order = np.argsort(own, kind="stable")
    explained = np.stack([np.bincount(own, fold * shares[partners], len(shares)) for fold in strengths])
    offsets = offsets_from(np.bincount(own, minlength=len(shares)))
    return Rows(offsets, partners[order], strengths.take(order, axis=1), (1 - explained).astype(np.float32), folds)


@kernel
def _fill_pairs(
    sources: _Tokens,
    targets: _Tokens,
    cell_offsets: np.ndarray,
    known: StemCounts,
    order: np.ndarray,
    beads: np.ndarray,
    latest: np.ndarray,
    entries: np.ndarray,
    pairs: StemCounts,
) -> int:
    """Visit source tokens and known pairs stem by stem, so that only a target stem's `latest` entry can match."""
    size, first, current = 0, 0, -1
    for at in order:
        given = at - len(beads)
        stem = sources.stems[at] if given < 0 else known.sources[given]
        if stem != current:
            first, current = size, stem
        start, count, cell = 0, 1, 0
        if given < 0:
            bead = beads[at]
            start, count = targets.offsets[bead], targets.offsets[bead + 1] - targets.offsets[bead]
            cell = cell_offsets[bead] + (at - sources.offsets[bead]) * count
        for k in range(count):
            partner = targets.stems[start + k] if given < 0 else known.targets[given]
            if latest[partner] < first:
                latest[partner], pairs.sources[size], pairs.targets[size] = size, stem, partner
                size += 1
            if given < 0:
                entries[cell + k] = latest[partner]
            else:
                pairs.counts[latest[partner]] += known.counts[given]
    return size


@kernel
def _expect(
    sources: _Tokens,
    targets: _Tokens,
    weights: np.ndarray,
    entries: np.ndarray,
    source_totals: np.ndarray,
    target_totals: np.ndarray,
    before: np.ndarray,
    counts: np.ndarray,
    links: np.ndarray,
    scratch: np.ndarray,
    first: bool,
    unseen: np.float32,
) -> None:
    """One step of EM. A link is as likely as both directions of Model 1 agree, and likelier near the diagonal."""
    cell = 0
    scale, across, down, rising, falling, held = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    for bead in range(len(weights)):
        v, w = sources.offsets[bead], targets.offsets[bead]
        n, m = sources.offsets[bead + 1] - v, targets.offsets[bead + 1] - w
        for j in range(m):
            seen = target_totals[targets.stems[w + j]]
            scale[j], down[j] = 1 if first else 1 / (seen + 2), _NULL * n * (seen + 1) / len(targets.stems)
            rising[j] = math.exp(_TENSION * (j + 0.5) / m)
            falling[j], held[j] = 1 / rising[j], 1
        for i in range(n):
            own, pairs = links[cell + i * m : cell + i * m + m], entries[cell + i * m : cell + i * m + m]
            seen = source_totals[sources.stems[v + i]]
            source_scale = np.float32(1 if first else 1 / (seen + 2))
            total = np.float32(_NULL * m * (seen + 1) / len(sources.stems))
            rise = np.float32(math.exp(_TENSION * (i + 0.5) / n))
            fall = np.float32(1) / rise
            if not first:
                # Without its own link, or a rare word would take whatever it happens to stand beside.
                for j in range(m):
                    held[j] = max(before[np.uint32(pairs[j])] - own[j], np.float32(0)) + unseen
            for j in range(m):
                own[j] = held[j] * min(rise * falling[j], fall * rising[j])
                down[j] += own[j] * source_scale
                total += own[j] * scale[j]
            across[i] = weights[bead] * math.sqrt(source_scale / total)
        for j in range(m):
            down[j] = math.sqrt(scale[j] / down[j])
        for i in range(n):
            own, pairs, share = links[cell : cell + m], entries[cell : cell + m], across[i]
            for j in range(m):
                own[j] *= share * down[j]
                counts[np.uint32(pairs[j])] += own[j]
            cell += m


@kernel
def _count_by_fold(
    offsets: np.ndarray,
    folds: np.ndarray,
    entries: np.ndarray,
    links: np.ndarray,
    kept: np.ndarray,
    counts: np.ndarray,
    squares: np.ndarray,
) -> None:
    for bead in range(len(folds)):
        for cell in range(offsets[bead], offsets[bead + 1]):
            entry = kept[entries[cell]]
            if entry >= 0:
                counts[folds[bead], entry] += links[cell]
                squares[entry] += links[cell] ** 2
