"""Each classical model's P(f, a | e), straight from its formula. `a[j]` is a position in e, or len(e) for NULL."""

import math
from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np

from syntalign.alignment.classical import climbing, fertility, hmm, ibm5


def alignments(e, f):
    return list(product(range(len(e) + 1), repeat=len(f)))


def neighbours(e, a):
    """Every other alignment that one move or one swap reaches."""
    moves = {(*a[:j], i, *a[j + 1 :]) for j in range(len(a)) for i in range(len(e) + 1)}
    swaps = {(*a[:j], a[k], *a[j + 1 : k], a[j], *a[k + 1 :]) for j, k in combinations(range(len(a)), 2)}
    return (moves | swaps) - {a}


def dense(lexicon):
    """t[e, f], with the unknown words and NULL last."""
    table = np.repeat(lexicon.unlisted[:, None].astype(float), len(lexicon.starts) - 1, axis=1)
    for word, (start, stop) in enumerate(pairwise(lexicon.starts)):
        table[lexicon.given[start:stop], word] = lexicon.probabilities[start:stop]
    return table


def probability(stage, t, e, f, a):
    translation = math.prod(t[e[i] if i < len(e) else -1, word] for i, word in zip(a, f, strict=True))
    return translation * _STORIES[stage.name](stage, e, f, a)


def slanted(tension, null, given, generated, j):
    weights = np.exp(-tension * np.abs(np.arange(1, given + 1) / given - (j + 1) / generated))
    return np.append((1 - null) * weights / weights.sum(), null)


def position_counts(positions, given, generated):
    start = 0
    for shape in zip(positions.given_lengths.tolist(), positions.generated_lengths.tolist(), strict=True):
        size = math.ceil((shape[0] + 1) / 8) * 8 * shape[1]
        if shape == (given, generated):
            return positions.counts[start : start + size].reshape(generated, -1)[:, : given + 1].astype(float)
        start += size
    return np.zeros((generated, given + 1))


def _position_table(positions, given, generated, axis):
    prior = np.array([slanted(positions.tension, 0.08, given, generated, j) for j in range(generated)])
    table = position_counts(positions, given, generated) + positions.prior_count * prior / prior.sum(
        axis, keepdims=True
    )
    return table / table.sum(axis, keepdims=True)


def jumps(e, a):
    """Each (previous position, position) of the links to real words."""
    return list(pairwise([-1, *(i for i in a if i < len(e))]))


def cepts(e, a):
    return [[j for j, link in enumerate(a) if link == i] for i in range(len(e))]


def centre(cept):
    return math.ceil(sum(cept) / len(cept))


def offset_events(stage, e, f, a):
    """Model 4's (context, class, offset) for each word that is placed."""
    events, context, origin = [], climbing.FIRST_CEPT, -1
    for word, cept in zip(e, cepts(e, a), strict=True):
        if cept:
            events.append((context, stage.generated_classes[f[cept[0]]], cept[0] - origin))
            events += [(climbing.SAME_CEPT, stage.generated_classes[f[j]], j - k) for k, j in pairwise(cept)]
            context, origin = stage.given_classes[word], centre(cept)
    return events


def vacancy_events(stage, e, f, a):
    """Model 5's (kind, class, difference, the differences that were open) for each word that is placed."""
    events, vacant, origin = [], list(range(len(f))), -1
    for cept in filter(None, cepts(e, a)):
        for k, j in enumerate(cept):
            base = sum(position <= (cept[k - 1] if k else origin) for position in vacant)
            roomy = vacant[: len(vacant) - (len(cept) - k - 1)]
            steps = [number - base for number, position in enumerate(roomy, 1) if k == 0 or position > cept[k - 1]]
            word_class = stage.model4.generated_classes[f[j]]
            events.append((ibm5.LATER if k else ibm5.HEAD, word_class, vacant.index(j) + 1 - base, steps))
            vacant.remove(j)
        origin = centre(cept)
    return events


def column(offset):
    return min(max(offset + climbing.REACH + 1, 0), climbing.SPAN - 1)


def word_fertility(stage, word, phi):
    overflow = math.prod(fertility.OVERFLOW / k for k in range(fertility.MOST + 1, phi + 1))
    return float(stage.fertility.table[word, min(phi, fertility.MOST)]) * overflow


def null_fertility(stage, real, spurious):
    p1 = stage.fertility.spurious
    return math.comb(real, spurious) * p1**spurious * (1 - p1) ** (real - spurious)


def _fertilities(stage, e, a):
    spurious = a.count(len(e))
    words = math.prod(word_fertility(stage, word, a.count(i)) for i, word in enumerate(e))
    return words * null_fertility(stage, len(a) - spurious, spurious)


def _ibm1(stage, e, f, a):
    return (len(e) + 1) ** -len(f)


def _diagonal(stage, e, f, a):
    return math.prod(slanted(stage.tension, stage.null, len(e), len(f), j)[i] for j, i in enumerate(a))


def _ibm2(stage, e, f, a):
    return _position_table(stage.positions, len(e), len(f), 1)[range(len(f)), a].prod()


def _hmm(stage, e, f, a):
    weights, null, smoothing = stage.jumps
    result = null ** a.count(len(e))
    for previous, i in jumps(e, a):
        row = weights[hmm.STAY - previous :][: len(e)].astype(float)
        result *= (1 - null) * ((1 - smoothing) * row[i] / row.sum() + smoothing / len(e))
    return result


def _ibm3(stage, e, f, a):
    table = _position_table(stage.positions, len(e), len(f), 0)
    orders = math.prod(math.factorial(len(cept)) for cept in cepts(e, a))
    return _fertilities(stage, e, a) * orders * math.prod(table[j, i] for j, i in enumerate(a) if i < len(e))


def _ibm4(stage, e, f, a):
    result = _fertilities(stage, e, a)
    for context, word_class, offset in offset_events(stage, e, f, a):
        choices = len(f) if context == climbing.SAME_CEPT else 2 * len(f)
        learned = float(stage.offsets[context, word_class, column(offset)])
        result *= (1 - stage.smoothing) * learned + stage.smoothing / choices
    return result


def _ibm5(stage, e, f, a):
    result = _fertilities(stage, e, a)
    for kind, word_class, step, steps in vacancy_events(stage, e, f, a):
        row = stage.weights[kind, word_class].astype(float)
        learned = row[column(step)] / sum(row[column(other)] for other in steps)
        result *= (1 - stage.smoothing) * learned + stage.smoothing / len(steps)
    return result


_STORIES = {
    "ibm1": _ibm1,
    "diagonal": _diagonal,
    "ibm2": _ibm2,
    "hmm": _hmm,
    "ibm3": _ibm3,
    "ibm4": _ibm4,
    "ibm5": _ibm5,
}


def class_bigram_score(sentences, classes):
    """What the exchange algorithm raises."""
    rows = [["edge", *(classes[word] for word in sentence), "edge"] for sentence in sentences]
    bigrams = Counter(bigram for row in rows for bigram in pairwise(row))
    sizes = Counter(name for row in rows for name in row[1:])
    return sum(n * math.log(n) for n in bigrams.values()) - 2 * sum(n * math.log(n) for n in sizes.values())
