"""Small corpora with trees."""

import random
from dataclasses import replace

import numpy as np

from syntalign.alignment.syntactic.tree import Tree, build_tree
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from tests.naive.syntactic import Node


def parsed(sentences, heads, tags=None):
    """Without tags, a word's tag is its first letter."""
    text = Text.from_tokens(sentences)
    names, ids = Vocabulary.encode(tags or [word[0] for sentence in sentences for word in sentence])
    flat = np.array([head for row in heads for head in row], np.int32)
    return replace(text, trees=Trees(Ragged(flat, text.tokens.offsets), ids, names, ids, names))


def random_heads(length, rng):
    """Any forest: it may have crossing arcs and several roots."""
    order, heads = rng.sample(range(length), length), [-1] * length
    for place, word in enumerate(order[1:], 1):
        heads[word] = rng.choice(order[:place]) if rng.random() < 0.9 else -1
    return heads


def nested(phrases, sentence, length, most_children, start=0):
    tree = Tree.fitting(length)
    count = build_tree(phrases, sentence, start, start + length, most_children, tree)

    def node(number):
        children = tuple(map(node, tree.children[tree.firsts[number] : tree.firsts[number + 1]]))
        return Node(int(tree.labels[number]), None if children else int(number), children)

    return node(count - 1)


def clauses(count, seed=0):
    """`adjective noun verb determiner noun`, translated with the adjective after its noun; and the true links."""
    rng, sources, targets = random.Random(seed), [], []
    for _ in range(count):
        nouns = rng.sample(range(12), 2)
        words = [f"a{rng.randrange(6)}", f"n{nouns[0]}", f"v{rng.randrange(6)}", f"d{rng.randrange(4)}", f"n{nouns[1]}"]
        sources.append(words)
        targets.append([f"{words[i][0]}é{words[i][1:] * 3}" for i in (1, 0, 2, 3, 4)])
    bitext = Bitext(parsed(sources, [[1, 2, -1, 4, 2]] * count), parsed(targets, [[2, 0, -1, 4, 2]] * count))
    return bitext, [(0, 1), (1, 0), (2, 2), (3, 3), (4, 4)]
