"""The default aligner by its definition: dictionaries, float64, and every alignment listed."""

import itertools
import math
from collections import Counter

import numpy as np

from syntalign.alignment.joint import chain as layout
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.alignment.joint.words import spell, stem


def common_subsequence(first, second):
    lengths = np.zeros((len(first) + 1, len(second) + 1), int)
    for (i, a), (j, b) in itertools.product(enumerate(first), enumerate(second)):
        lengths[i + 1, j + 1] = lengths[i, j] + 1 if a == b else max(lengths[i, j + 1], lengths[i + 1, j])
    return lengths[-1, -1]


def spelling_similarity(first, second):
    first, second = spell(first), spell(second)
    if min(len(first), len(second)) < 3:
        return float(first == second)
    return 2 * common_subsequence(first, second) / (len(first) + len(second))


def emissions(model, source, target, own=None):
    """Forward and reverse emissions, both as (source, target). `own` holds the link counts to leave out."""
    settings = model.settings
    own = np.zeros((len(source), len(target))) if own is None else own
    languages = (model.source, model.target)
    levels = []
    for form, smoothing in ((stem, settings.stem_smoothing), (str, settings.word_smoothing)):
        pairs, links, occurrences = Counter(), (Counter(), Counter()), (Counter(), Counter())
        for first, second, count in zip(*model.pairs, strict=True):
            words = form(model.source.words[first]), form(model.target.words[second])
            pairs[words] += count / ONE_LINK
            for side in range(2):
                links[side][words[side]] += count / ONE_LINK
        for side, language in enumerate(languages):
            for word, count in zip(language.words.words, language.occurrences, strict=True):
                occurrences[side][form(word)] += count
        levels.append((form, smoothing, pairs, links, occurrences))

    def rarity(occurrences, word):
        return occurrences.total() / max(occurrences[word], 1)

    result = np.zeros((2, len(source), len(target)))
    for (i, e), (j, f) in itertools.product(enumerate(source), enumerate(target)):
        excess = max(spelling_similarity(e, f) - settings.least_likeness, 0) / (1 - settings.least_likeness)
        both = math.sqrt(rarity(levels[1][4][0], e) * rarity(levels[1][4][1], f))
        forward = reverse = settings.unrelated_ratio + settings.spelling_weight * excess**2 * both
        for form, smoothing, pairs, links, occurrences in levels:
            count = max(pairs[form(e), form(f)] - own[i, j], 0)
            source_links = max(links[0][form(e)] - own[i].sum(), 0)
            target_links = max(links[1][form(f)] - own[:, j].sum(), 0)
            forward = (count * rarity(occurrences[1], form(f)) + smoothing * forward) / (source_links + smoothing)
            reverse = (count * rarity(occurrences[0], form(e)) + smoothing * reverse) / (target_links + smoothing)
        result[:, i, j] = forward, reverse
    return result


def enumerate_chain(weights, nulls, classes, jumps):
    """The summed weight, the posteriors and the expected jumps. `weights` is (generated word, position), unframed."""
    steps, positions = weights.shape
    classes = [layout.BOUNDARY, *classes, layout.BOUNDARY]
    total, posteriors, counts = 0.0, np.zeros(weights.shape), np.zeros(jumps.shape)
    for alignment in itertools.product([None, *range(positions)], repeat=steps):
        weight, here, used = 1.0, -1, []
        for step, position in enumerate([*alignment, positions]):
            if position is None:
                weight *= nulls[step]
                continue
            column = position - here + layout.BACK
            column = column if 0 <= column < layout.NEAR else layout.FAR
            factors = [(layout.CURRENT, classes[step + 1], column), (layout.PREVIOUS, classes[step], column)]
            weight *= math.prod(float(jumps[factor]) for factor in factors)
            weight *= float(weights[step, position]) if step < steps else 1
            used += factors
            here = position
        total += weight
        for step, position in enumerate(alignment):
            if position is not None:
                posteriors[step, position] += weight
        for factor in used:
            counts[factor] += weight
    return total, posteriors / total, counts / total


def reweighed(emitted, own, other, settings):
    """One direction's weights for a further round. All three matrices are (generated word, position)."""
    framed = np.pad(other, ((1, 1), (0, 0)))
    support = other + settings.neighbour_support * (framed[:-2] + framed[2:]) + settings.least_support
    crowding = 1 + settings.crowding * np.minimum(own.sum(axis=0) - own, 1)
    return emitted * np.sqrt(support / settings.even_support) / crowding


def quick_round(own, other, settings):
    """The posteriors after a quick round: each generated word's links are reweighed, and its having none is not."""
    weights = reweighed(own, own, other, settings)
    return weights / (1 - own.sum(axis=1, keepdims=True) + weights.sum(axis=1, keepdims=True))
