"""CoNLL-U annotation: parts of speech, features, heads and relations.

Links err, and many words have none. So each word's links all over the corpus vote on its part of speech, and the vote
settles what one sentence's links leave open.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from syntalign.corpus.conllu import DEPREL, DEPS, FEATS, HEAD, ID, NOTHING, UPOS, joined_rows, sentence_rows, word_rows
from syntalign.counting.phrase_pairs import AlignedChunk, aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.tally import pair_keys, split_keys, sum_by_key, totals
from syntalign.data.vocabulary import Vocabulary, fold
from syntalign.errors import InputError
from syntalign.projection.trees import project_trees
from syntalign.runtime.mapped import block_slices, mapped_zeros, release_pages

_NO_ORIGIN = -1
# A link is overruled if less than this share of its word's links give that tag.
_LEAST_SHARE = 0.2


class Treebank:
    def __init__(self, source: Text, lines: Sequence[str], name: str, target_lines: Sequence[str]) -> None:
        """`source` was read from `lines`. A translation that is CoNLL-U too keeps its `target_lines`."""
        if not len(source.tokens.values):
            raise InputError("there are no words with annotation", name)
        self.source, self._target_lines = source, target_lines
        self._tag_names, self._tags = _column(lines, UPOS)
        self._feature_names, self._features = _column(lines, FEATS)

    def project(self, bitext: Bitext, links: Alignments) -> Iterator[str]:
        offsets, given = bitext.target.tokens.offsets, _sentences(self._target_lines)
        tags, origins = (Ragged(found, offsets) for found in _voted_tags(bitext, links, self._tags, self._tag_names))
        trees = bitext.source.trees and project_trees(bitext.source.trees, offsets, links)
        for pair in range(len(bitext)):
            rows = next(given) if self._target_lines else sentence_rows(bitext.target, pair)
            words = word_rows(rows)
            for word, tag, origin in zip(words, tags[pair].tolist(), origins[pair].tolist(), strict=True):
                word[UPOS] = self._tag_names[tag]
                word[FEATS] = NOTHING if origin == _NO_ORIGIN else self._feature_names[self._features[origin]]
            if trees:
                # The enhanced graph and its empty nodes belong to the translation's old tree.
                rows = [row for row in rows if row[ID].startswith("#") or "." not in row[ID]]
                relations = trees.relations[offsets[pair] : offsets[pair + 1]].tolist()
                for word, head, relation in zip(words, trees.heads[pair].tolist(), relations, strict=True):
                    word[HEAD], word[DEPREL], word[DEPS] = str(head + 1), trees.relation_names[relation], NOTHING
            yield joined_rows(rows)
            release_pages()


def _sentences(lines: Iterable[str]) -> Iterator[list[list[str]]]:
    """The lines of each sentence that `read_conllu` counts, in cells."""
    for _, group in groupby(lines, lambda line: not line.strip(" \t")):
        block = list(group)
        if any(line[:1].isdigit() or line.startswith(("# text =", "# sent_i")) for line in block):
            yield [line.split("\t") for line in block]


def _column(lines: Sequence[str], column: int) -> tuple[Vocabulary, np.ndarray]:
    text = Text.from_tokens([word[column] or NOTHING for word in word_rows(rows)] for rows in _sentences(lines))
    return text.vocabulary, text.tokens.values


def _voted_tags(bitext: Bitext, links: Alignments, tags: np.ndarray, names: Vocabulary) -> tuple[np.ndarray, ...]:
    """Each target token's tag, and the source token that gave it, if any. Both count in the whole text."""
    target = bitext.target.merged(fold)
    words = target.tokens.values

    def keys_of(chunk: AlignedChunk) -> np.ndarray:
        """For each link, its target word and its source's tag."""
        own, theirs = words[chunk.target.span][chunk.target.ends], tags[chunk.source.span][chunk.source.ends]
        return pair_keys(own, theirs)

    # Votes are sparse: a tag set may have hundreds of tags.
    (keys,) = sum_by_key(((keys_of(chunk),) for chunk in aligned_chunks(bitext, links)), ())
    votes = np.zeros(len(keys))
    for chunk in aligned_chunks(bitext, links):
        np.add.at(votes, keys.searchsorted(keys_of(chunk)), 1 / chunk.target.fertility[chunk.target.ends])
    voters, voted = split_keys(keys)
    of_key, usual = votes / totals(voters, votes), _guesses(target.vocabulary, tags, bitext, names)
    chosen = _best_of_each(voters, votes)
    usual[voters[chosen]] = voted[chosen]

    found, origins = mapped_zeros(len(words), np.int32), mapped_zeros(len(words), np.int64)
    for chunk in aligned_chunks(bitext, links):
        shares, span = of_key[keys.searchsorted(keys_of(chunk))], chunk.target.span
        chosen = _best_of_each(chunk.target.ends, shares)
        chosen = chosen[shares[chosen] >= _LEAST_SHARE]
        tokens, sources = chunk.target.ends[chosen], chunk.source.span.start + chunk.source.ends[chosen]
        found[span], origins[span] = usual[words[span]], _NO_ORIGIN
        found[span][tokens], origins[span][tokens] = tags[sources], sources
    return found, origins


def _best_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index of each group's highest value."""
    order = np.lexsort((-values, groups))
    return order[np.diff(groups[order], prepend=-1) != 0]


def _guesses(words: Vocabulary, tags: np.ndarray, bitext: Bitext, names: Vocabulary) -> np.ndarray:
    """For a word that never has a link: the tag of most source words that begin with the same kind of character."""
    kinds, ids = Vocabulary.encode(map(_kind, bitext.source.vocabulary.words + words.words))
    source, weights = bitext.source.tokens.values, 1 / bitext.source.word_counts().clip(1)
    counts = np.zeros((len(kinds), len(names)))
    for span in block_slices(len(source)):
        np.add.at(counts, (ids[source[span]], tags[span]), weights[source[span]])
    counts += counts.sum(axis=0) / (2 * counts.sum())  # For a kind that the source lacks.
    return counts.argmax(axis=1)[ids[len(bitext.source.vocabulary) :]]


def _kind(word: str) -> str:
    return unicodedata.category(word[:1] or " ")[0]
