"""Slow, obvious twins of the embedding kernels."""

import math

import numba
import numpy as np

from syntalign.embedding.skipgram import MAX_STEP


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def bounded(step):
    return step * min(1, MAX_STEP / max(np.linalg.norm(step), 1e-30))


def descend(words, contexts, examples, drawn, negatives, rate, batch_size):
    """The kernel's update, one pair at a time. A batch sees its words and negatives as they were at its start."""
    for batch, noise in enumerate(drawn):
        old_words, old_contexts = words.copy(), contexts.copy()
        noise_steps = np.zeros((len(noise), words.shape[1]))
        for example in range(batch * batch_size, min((batch + 1) * batch_size, len(examples.words))):
            word = old_words[examples.words[example]]
            scale = rate * examples.weights[example]
            own = examples.contexts[examples.starts[example] : examples.stops[example]]
            step = np.zeros(len(word))
            for start in range(0, len(own), 8):
                group = own[start : start + 8]
                for context, gain in [(c, scale * (1 - sigmoid(word @ contexts[c]))) for c in group]:
                    step += gain * contexts[context]
                    contexts[context] += gain * word
                    for slot, negative in enumerate(noise):
                        gain = -scale * negatives / len(noise) * sigmoid(word @ old_contexts[negative])
                        step += gain * old_contexts[negative]
                        noise_steps[slot] += gain * word
            words[examples.words[example]] += bounded(step)
        for negative, step in zip(noise, noise_steps, strict=True):
            contexts[negative] += bounded(step)


def loss(words, contexts, pairs, noise, negatives):
    """Equations 3 and 4 of Xu et al. for (word, context, weight) pairs, averaging over the negatives in `noise`."""
    return -sum(
        weight * math.log(sigmoid(words[word] @ contexts[context]))
        + weight * negatives * np.mean([math.log(sigmoid(-words[word] @ contexts[other])) for other in noise])
        for word, context, weight in pairs
    )


@numba.njit(nogil=True, fastmath=True)
def descend_pair_by_pair(words, contexts, examples, drawn, negatives, rate, space):
    """word2vec's own loop, in the kernel's place: each pair picks its negatives, and is applied before the next."""
    pool = drawn.ravel()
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


def tree_contexts(sentence, heads, relations, position):
    found = [(sentence[k], relations[k], "modifier") for k, head in enumerate(heads) if head == position]
    if heads[position] >= 0:
        found.append((sentence[heads[position]], relations[position], "head"))
    return found
