"""The search spaces by their definitions. Links are (source, target), and heads are projective unless said."""

import math
from functools import cache
from itertools import combinations, permutations, product


def matchings(rows, columns):
    for size in range(min(rows, columns) + 1):
        for sources, targets in product(combinations(range(rows), size), permutations(range(columns), size)):
            yield list(zip(sources, targets, strict=True))


def subtree(heads, word):
    return {word}.union(*(subtree(heads, child) for child, head in enumerate(heads) if head == word))


def phrase(heads, word):
    """The unbroken run of descendants around a word of any tree."""
    below, left, right = subtree(heads, word), word, word + 1
    while left - 1 in below:
        left -= 1
    while right in below:
        right += 1
    return left, right


def avoids_inside_out(links):
    order = [target for _, target in sorted(links)]
    return not any(c < a < d < b or b < d < a < c for a, b, c, d in combinations(order, 4))


def broken_phrases(links, heads):
    count = 0
    for word in range(len(heads)):
        left, right = phrase(heads, word)
        own = [target for source, target in links if left <= source < right]
        others = [target for source, target in links if not left <= source < right]
        count += len(set(own)) > 1 and any(min(own) <= target <= max(own) for target in others)
    return count


def is_invalid(heads, s, t, head_driven):
    phrases = [phrase(heads, word) for word in range(len(heads))]
    if any(s < left < t < right or left < s < right < t for left, right in phrases):
        return True
    around = [word for word, (left, right) in enumerate(phrases) if left <= s and t <= right]
    if not head_driven or not around:
        return False
    return not s <= min(around, key=lambda word: phrases[word][1] - phrases[word][0]) < t


def derivation_cost(links, heads, head_driven=False, invalid=math.inf, inversion=0.0, longest=1):
    """The least penalty of any bracketing that yields just these links; infinite if none does."""

    @cache
    def cost(s, t):
        own = {(i, j) for i, j in links if s <= i < t}
        targets = sorted({j for _, j in own})
        block = own == set(product(range(s, t), range(targets[0], targets[-1] + 1))) if own else t - s == 1
        best = 0.0 if block and len(own) <= longest and (t - s == 1 or len(targets) == 1) else math.inf
        for middle in range(s + 1, t):
            left, right = [j for i, j in own if i < middle], [j for i, j in own if i >= middle]
            if not left or not right or max(left) < min(right):
                best = min(best, cost(s, middle) + cost(middle, t))
            elif max(right) < min(left):
                best = min(best, cost(s, middle) + cost(middle, t) + inversion)
        return best + (invalid if is_invalid(heads, s, t, head_driven) else 0.0)

    return cost(0, len(heads))


def competitive_linking(matrix):
    links = []
    for i, j in sorted(product(*map(range, matrix.shape)), key=lambda link: -matrix[link]):
        if matrix[i, j] > 0 and all(i != source and j != target for source, target in links):
            links.append((i, j))
    return sorted(links)


def random_heads(generator, words):
    """Any forest, most often not projective."""
    order, heads = generator.permutation(words).tolist(), [-1] * words
    for place in range(1, words):
        if generator.random() > 0.1:
            heads[order[place]] = order[generator.integers(place)]
    return heads
