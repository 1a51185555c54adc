"""The sentence aligner by its definition: every path listed, and every score summed in plain Python."""

import math
from collections import Counter
from itertools import product

import numpy as np

from syntalign.sentence_alignment import table as layout
from syntalign.sentence_alignment.form import ENDING, OPENING, STRUCTURE
from syntalign.sentence_alignment.lattice import SHAPES


def corners_of(band):
    rows = enumerate(zip(band.starts, band.stops, strict=True), band.first)
    return [(i, j) for i, (start, stop) in rows for j in range(start, stop)]


def beads_of(band):
    """The corner's number, the shape's number, and (first source, first target, source stop, target stop)."""
    corners = corners_of(band)
    return [
        (number, shape, (i - a, j - b, i, j))
        for (number, (i, j)), (shape, (a, b)) in product(enumerate(corners), enumerate(SHAPES.tolist()))
        if (i - a, j - b) in corners
    ]


def every_path(band, scores, gaps):
    """Each path as its score and its steps, where a step is the two corners that it joins."""
    corners = corners_of(band)
    beads = {span: float(scores[number, shape]) for number, shape, span in beads_of(band)}

    def onward(corner, open_gap):
        if corner == corners[-1]:
            yield 0.0, ()
        ways = [(score, span, None) for span, score in beads.items() if span[:2] == corner]
        for gap in range(4):
            span = (*corner, corner[0] + 1 - gap % 2, corner[1] + gap % 2)
            if span[2:] in corners:
                ways += [(gaps.opening[gap], span, gap)] + [(gaps.extending[gap], span, gap)] * (gap == open_gap)
        for score, span, gap in ways:
            for rest, steps in onward(span[2:], gap):
                yield score + rest, (span, *steps)

    return list(onward(corners[0], None))


def tokens_of(side, first, stop):
    """Each token's stem and sentence."""
    return [(stem, k) for k in range(first, stop) for stem in side.stems[side.offsets[k] : side.offsets[k + 1]]]


def strength(rows, stem, partner, sentence):
    entries = range(rows.offsets[stem], rows.offsets[stem + 1])
    return sum(float(rows.strengths[rows.folds[sentence], k]) for k in entries if rows.partners[k] == partner)


def rest(rows, stem, sentence):
    return float(rows.rests[rows.folds[sentence], stem])


def word_score(span, source, target):
    one, other = tokens_of(source, *span[::2]), tokens_of(target, *span[1::2])
    return sum(
        math.log(rest(side.rows, w, j) + sum(strength(given.rows, v, w, i) / len(tokens) for v, i in tokens))
        for given, tokens, side, generated in ((source, one, target, other), (target, other, source, one))
        for w, j in generated
    )


def placed_score(span, source, target, tension, floor):
    one, other = tokens_of(source, *span[::2]), tokens_of(target, *span[1::2])
    links = np.array([[strength(source.rows, v, w, i) for w, _ in other] for v, i in one]).reshape(len(one), len(other))
    everywhere, total = (np.arange(4000) + 0.5) / 4000, 0
    for side, tokens, rows in ((source, one, links), (target, other, links.T)):
        for k, ((stem, sentence), row) in enumerate(zip(tokens, rows, strict=True)):
            place, places = (k + 0.5) / len(tokens), (np.arange(len(row)) + 0.5) / max(len(row), 1)
            near, usual = (floor + np.exp(-tension * abs(place - each)) for each in (places, everywhere))
            total += math.log(rest(side.rows, stem, sentence) + (row * near).sum() / max(len(row), 1) / usual.mean())
    return total


def joint_form_score(span, source, target, style, marks, settings):
    """What depends on both sides of a bead that is no copy."""
    top, left, bottom, right = span
    one = (source.characters[bottom] - source.characters[top]) * math.sqrt(style.ratio)
    other = (target.characters[right] - target.characters[left]) / math.sqrt(style.ratio)
    tails, variance = settings.tails, style.spread * (int((one + other) / 2) + 10) ** settings.power
    density = math.gamma((tails + 1) / 2) / math.gamma(tails / 2) / math.sqrt(math.pi * tails * variance)
    density *= (1 + (one - other) ** 2 / variance / tails) ** (-(tails + 1) / 2)
    edges = {ENDING: (bottom - 1, right - 1), OPENING: (top, left), STRUCTURE: (top, left)}
    agreement = sum(marks.agreement[k, marks.source[k, i], marks.target[k, j]] for k, (i, j) in edges.items())
    return math.log(density * style.shapes[SHAPES.tolist().index([bottom - top, right - left])]) + agreement


def link_counts(beads, weights, totals, known, steps, unseen):
    """EM over beads, each two lists of stems. `totals` are how often each language's stems occur."""
    sizes = [sum(len(bead[k]) for bead in beads) for k in (0, 1)]
    links, counts = None, None
    for _ in range(steps):
        new = []
        for number, (one, other) in enumerate(beads):
            seen = totals[0][one][:, None], totals[1][other][None]
            places = [(np.arange(len(side)) + 0.5) / len(side) for side in (one, other)]
            forward = backward = np.exp(-layout._TENSION * abs(places[0][:, None] - places[1]))
            if links is not None:
                held = np.array([[counts[v, w] for w in other] for v in one]) - links[number]
                weight = forward * (np.maximum(held, 0) + unseen)
                forward, backward = weight / (seen[0] + 2), weight / (seen[1] + 2)
            forward = forward / (forward.sum(axis=0) + layout._NULL * len(one) * (seen[1] + 1) / sizes[1])
            backward = backward / (backward.sum(axis=1)[:, None] + layout._NULL * len(other) * (seen[0] + 1) / sizes[0])
            new.append(weights[number] * np.sqrt(forward * backward))
        links, counts = new, Counter(known)
        for (one, other), own in zip(beads, links, strict=True):
            for (i, v), (j, w) in product(enumerate(one), enumerate(other)):
                counts[v, w] += own[i, j]
    return counts
