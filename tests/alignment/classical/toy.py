"""Small corpora for the classical models' tests."""

import random
from functools import cache
from itertools import pairwise

from syntalign.alignment.classical.training import train
from syntalign.alignment.contract import FORWARD, TrainingPlan
from syntalign.alignment.shared.corpus import Corpus, corpus_sides
from syntalign.data.bitext import Bitext


def cipher(pairs, longest=8, words=30, seed=0):
    """Word k of the source is word k of the target. Some neighbours change places, and some words are added."""
    generator = random.Random(seed)
    source, target = [], []
    for _ in range(pairs):
        numbers = generator.sample(range(words), generator.randint(1, longest))
        source.append([f"s{number}" for number in numbers])
        translation = [f"t{number}" for number in numbers]
        if len(numbers) > 1 and generator.random() < 0.3:
            at = generator.randrange(len(numbers) - 1)
            translation[at : at + 2] = translation[at + 1], translation[at]
        if generator.random() < 0.3:
            translation.insert(generator.randrange(len(numbers)), "filler")
        target.append(translation)
    return source, target


def noise(shapes, seed=0):
    """Pairs of these lengths over a few words, so that no alignment is negligible."""
    generator = random.Random(seed)
    source = [generator.choices(["a", "bb", "c", "ddd"], k=length) for length, _ in shapes]
    return Bitext.from_tokens(source, [generator.choices("xyz", k=length) for _, length in shapes])


# Lengths that are common enough for a block of positions, rare ones, and rows of one, two and three vectors.
TINY = noise([(2, 3)] * 6 + [(3, 4)] * 5 + [(1, 1), (1, 5), (4, 2), (7, 2), (8, 3), (17, 2)])


@cache
def tiny(model):
    """A model's forward stage and lexicon after training on TINY, and the corpus."""
    schedule = {"ibm1": "ibm1:1", "diagonal": "diagonal:1", "ibm2": "ibm2:2", "hmm": "hmm:2", "ibm3": "hmm:1,ibm3:1"}
    schedule |= {"ibm4": "ibm1:1,ibm4:1", "ibm5": "diagonal:1,hmm:1,ibm3:1,ibm4:1,ibm5:1"}
    stage, lexicon = train(TINY, TrainingPlan(model, {"schedule": schedule[model], "direction": FORWARD})).learned[
        FORWARD
    ]
    return stage, lexicon, Corpus(*corpus_sides(TINY, str))


def rows(sentences):
    return [sentences.words[start:stop].tolist() for start, stop in pairwise(sentences.starts)]


def pairs_of(grid):
    return list(zip(rows(grid.given), rows(grid.generated), strict=True))


def whole_grid(lexicon, corpus):
    return lexicon.look_up(corpus.given.sentences, corpus.generated.sentences)[0]


def matrix(grid, cells, pair):
    """One pair's cells, J by I + 1."""
    padded = cells[grid.starts[pair] : grid.starts[pair + 1]].reshape(grid.generated.lengths[pair], -1)
    return padded[:, : grid.given.lengths[pair] + 1]
