"""Slow, obvious twins of the embedding kernels."""

import math

import numba
import numpy as np

from syntalign.embedding.skipgram import BATCH, BLOCK, MAX_STEP


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def bounded(step):
    return step * min(1, MAX_STEP / max(np.linalg.norm(step), 1e-30))


def descend(matrices, examples, drawn, negatives, rate):
    """The kernel's update, one pair at a time. A batch sees its words as they were at its start."""
    words, contexts, paces = matrices
    for batch, (place, size) in enumerate(zip(drawn.starts, drawn.sizes, strict=True)):
        noise = drawn.rows[place : place + size]
        members = range(batch * BATCH, min((batch + 1) * BATCH, len(examples.words)))
        own = {e: examples.contexts[examples.starts[e] : examples.stops[e]].tolist() for e in members}
        before = {e: words[examples.words[e]].copy() for e in members}
        steps = {e: np.zeros(words.shape[1]) for e in members}
        # A round is scored at once. In it, each turn has a word, a row, its label and its share.
        rounds = [
            [(e, row, 0, len(own[e]) * negatives / len(noise)) for row in noise[start : start + BLOCK] for e in members]
            for start in range(0, len(noise), BLOCK)
        ]
        rounds.append([(e, row, 1, 1) for e in members for row in own[e]])
        for turns in rounds:
            scored = contexts.copy()
            for e, row, label, share in turns:
                gain = rate * examples.weights[e] * share * (label - sigmoid(before[e] @ scored[row]))
                gain *= min(1, MAX_STEP / max(np.linalg.norm(gain * before[e]), 1e-30))
                steps[e] += gain * contexts[row]
                contexts[row] += gain * before[e]
        for e in members:
            words[examples.words[e]] += bounded(paces[examples.words[e]] * steps[e])


def loss(words, contexts, pairs, noise, negatives):
    """Equations 3 and 4 of Xu et al. for (word, context, weight) pairs, averaging over the negatives in `noise`."""
    return -sum(
        weight * math.log(sigmoid(words[word] @ contexts[context]))
        + weight * negatives * np.mean([math.log(sigmoid(-words[word] @ contexts[other])) for other in noise])
        for word, context, weight in pairs
    )


@numba.njit(nogil=True, fastmath=True)
def descend_pair_by_pair(matrices, examples, drawn, negatives, rate):
    """word2vec's own loop, in the kernel's place: each pair picks its negatives, and is applied before the next."""
    words, contexts, pool = matrices.words, matrices.contexts, drawn.rows
    step = np.zeros(words.shape[1], np.float32)
    for example in range(len(examples.words)):
        word = words[examples.words[example]]
        for place in range(examples.starts[example], examples.stops[example]):
            step[:] = 0
            for draw in range(negatives + 1):
                context = contexts[pool[np.random.randint(len(pool))] if draw else examples.contexts[place]]
                score = np.float32(0)
                for k in range(len(word)):
                    score += word[k] * context[k]
                error = (draw == 0) - 1 / (1 + math.exp(-min(max(score, -30), 30)))
                gain = np.float32(rate * examples.weights[example] * error)
                for k in range(len(word)):
                    step[k] += gain * context[k]
                    context[k] += gain * word[k]
            word += step


def window_contexts(sentence, kept, position, reach):
    before = [word for word, keep in zip(sentence[:position], kept[:position], strict=True) if keep]
    after = [word for word, keep in zip(sentence[position + 1 :], kept[position + 1 :], strict=True) if keep]
    return before[-reach:] + after[:reach]


def examples(passages, links, side, first_rows, cross_weight, contexts):
    """(word, weight, contexts) for a short passage, by the number of contexts and then by position."""
    found = [(position, side, position, 1) for position in range(len(contexts))]
    for number, row in enumerate(links):
        for link in row:
            ends = [passage.offsets[number] + end for passage, end in zip(passages, link, strict=True)]
            found.append((ends[side], 1 - side, ends[1 - side], cross_weight))
    return [
        (passages[owner].words[place] + first_rows[owner], weight, contexts[position])
        for position, owner, place, weight in sorted(found, key=lambda each: (len(contexts[each[0]]), each[0]))
        if passages[owner].kept[place] and contexts[position]
    ]


def tree_contexts(sentence, heads, relations, position):
    found = [(sentence[k], relations[k], "modifier") for k, head in enumerate(heads) if head == position]
    if heads[position] >= 0:
        found.append((sentence[heads[position]], relations[position], "head"))
    return found


def aligned_phrases(source_heads, target_heads, links):
    """(word, head, word, head) positions for each link whose heads are linked too."""
    return [(i, source_heads[i], j, target_heads[j]) for i, j in links if (source_heads[i], target_heads[j]) in links]


def slopes(loss, matrix, columns):
    """The gradient of `loss()` in a float64 matrix's first columns, by central differences."""
    found = np.zeros((len(matrix), columns))
    for place in np.ndindex(found.shape):
        original, losses = matrix[place], []
        for shift in (1e-5, -1e-5):
            matrix[place] = original + shift
            losses.append(loss())
        matrix[place], found[place] = original, (losses[0] - losses[1]) / 2e-5
    return found
