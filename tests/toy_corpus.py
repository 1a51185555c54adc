"""A made-up language pair whose true links are known."""

import random
import string


def toy_corpus(pairs=300, words=60, seed=0):
    """Source and target token lists and true links. Translations are spelled unalike, and some neighbours swap."""
    chance = random.Random(seed)
    source_words = ["".join(chance.choices(string.ascii_lowercase[:13], k=6)) for _ in range(words)]
    target_words = ["".join(chance.choices(string.ascii_lowercase[13:], k=6)) for _ in range(words)]
    source, target, links = [], [], []
    for _ in range(pairs):
        sentence = chance.sample(range(words), chance.randint(3, 10))
        order = list(range(len(sentence)))
        swap = chance.randrange(len(order) - 1)
        order[swap], order[swap + 1] = order[swap + 1], order[swap]
        source.append([source_words[word] for word in sentence])
        target.append([target_words[sentence[position]] for position in order])
        links.append(sorted((position, place) for place, position in enumerate(order)))
    return source, target, links


def write_lines(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
    return str(path)
