"""Part-of-speech tags for a translation, from the source's tags and the links.

Links err, and many words have none. So each word's links all over the corpus vote on its tag, and the vote settles
what one sentence's links leave open.
"""

import unicodedata

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import Vocabulary, fold

NO_ORIGIN = -1

# A link is overruled if less than this share of its word's links give that tag.
_LEAST_SHARE = 0.2


def project_tags(bitext: Bitext, links: Alignments, tags: np.ndarray, names: Vocabulary) -> tuple[np.ndarray, ...]:
    """Each target token's tag, and the source token that it has it from, or NO_ORIGIN. Both count in the whole text."""
    target = bitext.target.merged(fold)
    words, pairs = target.tokens.values, links.pair_numbers()
    sources = bitext.source.tokens.offsets[pairs] + links.links[:, 0]
    tokens = target.tokens.offsets[pairs] + links.links[:, 1]
    # Votes are sparse: a tag set may have hundreds of tags.
    keys, of_link = np.unique(words[tokens].astype(np.int64) * len(names) + tags[sources], return_inverse=True)
    votes = np.bincount(of_link, 1 / np.bincount(tokens, minlength=len(words))[tokens])
    voters, voted = np.divmod(keys, len(names))
    shares = (votes / np.bincount(voters, votes)[voters])[of_link]

    usual = _guesses(target.vocabulary, tags, bitext, names)
    chosen = _best_of_each(voters, votes)
    usual[voters[chosen]] = voted[chosen]
    origins = np.full(len(words), NO_ORIGIN)
    chosen = _best_of_each(tokens, shares)
    chosen = chosen[shares[chosen] >= _LEAST_SHARE]
    origins[tokens[chosen]] = sources[chosen]
    return np.where(origins == NO_ORIGIN, usual[words], tags[origins]), origins


def _best_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index of each group's highest value."""
    order = np.lexsort((-values, groups))
    return order[np.diff(groups[order], prepend=-1) != 0]


def _guesses(words: Vocabulary, tags: np.ndarray, bitext: Bitext, names: Vocabulary) -> np.ndarray:
    """For a word that never has a link: the tag of most source words that begin with the same kind of character."""
    kinds, ids = Vocabulary.encode(map(_kind, bitext.source.vocabulary.words + words.words))
    source = bitext.source.tokens.values
    counts = np.zeros((len(kinds), len(names)))
    np.add.at(counts, (ids[source], tags), 1 / bitext.source.word_counts()[source])
    counts += counts.sum(axis=0) / (2 * counts.sum())  # For a kind that the source lacks.
    return counts.argmax(axis=1)[ids[len(bitext.source.vocabulary) :]]


def _kind(word: str) -> str:
    return unicodedata.category(word[:1] or " ")[0]
