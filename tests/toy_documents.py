"""A made-up document and its translation, whose true beads are known."""

import random
import string


def toy_words(count=400):
    """Pairs of words, spelled unalike. The first are the commonest."""
    chance = random.Random(0)
    halves = string.ascii_lowercase[:13], string.ascii_lowercase[13:]
    return [tuple("".join(chance.choices(half, k=chance.randint(4, 8))) for half in halves) for _ in range(count)]


def toy_documents(beads=200, seed=0, lengths=(3, 18), shapes=((1, 1),) * 7 + ((1, 2), (2, 1), (1, 3))):
    """The source's sentences, the target's, and the beads as pairs of ranges."""
    chance, words = random.Random(seed), toy_words()
    sides, gold = ([], []), []
    for _ in range(beads):
        shape = chance.choice(shapes)
        size = sum(chance.randint(*lengths) for _ in range(max(shape)))
        said = chance.choices(words, [1 / (rank + 5) for rank in range(len(words))], k=size)
        gold.append(tuple(range(len(side), len(side) + count) for side, count in zip(sides, shape, strict=True)))
        for k, count in enumerate(shape):
            cuts = [size * part // count for part in range(count + 1)]
            sides[k].extend(" ".join(pair[k] for pair in said[cuts[n] : cuts[n + 1]]) + "." for n in range(count))
    return *sides, gold
