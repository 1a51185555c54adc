"""Slow, obvious twins of the measures of vectors and word order, and of `clc`'s counts."""

from collections import Counter

import numpy as np


def gradient(loss, array, step=1e-5):
    """Central differences of `loss()`, which reads the array."""
    found = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        value = array[index]
        array[index] = value + step
        above = loss()
        array[index] = value - step
        found[index] = (above - loss()) / (2 * step)
        array[index] = value
    return found


def cooccurrences(texts, links, window, word_side, context_side):
    counts = Counter()
    for pair, (words, contexts) in enumerate(zip(texts[word_side], texts[context_side], strict=True)):
        if word_side != context_side and links is None:
            counts.update((word, context) for word in words for context in contexts)
            continue
        if word_side == context_side:
            centres = [(position, position) for position in range(len(words))]
        else:
            centres = [(link[word_side], link[context_side]) for link in links[pair]]
        for position, centre in centres:
            for place, context in enumerate(contexts):
                if 0 < abs(place - centre) <= window:
                    counts[words[position], context] += 1 / abs(place - centre)
    return counts


def neighbours(source, target, links, window):
    """The numbers of neighbours, of linked ones, and of those linked into the partner's window."""
    total = linked = kept = 0
    for one, other, forward in zip(source, target, links, strict=True):
        for sentence, pairs in ((one, set(forward)), (other, {(j, i) for i, j in forward})):
            for i, j in pairs:
                for near in [k for k in range(len(sentence)) if 0 < abs(k - i) <= window]:
                    partners = [partner for k, partner in pairs if k == near]
                    total += 1
                    linked += bool(partners)
                    kept += any(0 < abs(partner - j) <= window for partner in partners)
    return total, linked, kept


def ranks(gold, source, target, csls):
    def cosine(one, other):
        return one @ other / np.linalg.norm(one) / np.linalg.norm(other)

    def closeness(vector, foreign):
        return np.mean(sorted(cosine(vector, each) for each in foreign.matrix)[-10:]) if csls else 0

    hubs = {word: closeness(target[word], source) for word in target}
    for word, right in gold.items():
        own = closeness(source[word], target)
        ranked = sorted(target, key=lambda each: own + hubs[each] - 2 * cosine(source[word], target[each]))
        yield 1 + min(map(ranked.index, right))


def perceptron(documents, labels, order):
    weights = np.zeros((max(labels) + 1, documents.shape[1]))
    history = []
    for document in order:
        scores = weights @ documents[document]
        guess = max(range(len(weights)), key=lambda label: (scores[label], label != labels[document], -label))
        if guess != labels[document]:
            weights[labels[document]] += documents[document]
            weights[guess] -= documents[document]
        history.append(weights.copy())
    return np.mean(history, axis=0)
