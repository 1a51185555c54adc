"""Projecting CoNLL-U annotation: tags, features, heads and relations."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.ragged import Ragged
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.projection.conllu_rows import DEPREL, FEATS, HEAD, NOTHING, UPOS, Rows, plain_block, sentence_blocks
from syntalign.projection.inputs import Given, conllu_text
from syntalign.projection.trees import project_trees
from syntalign.projection.word_tags import NO_ORIGIN, project_tags
from syntalign.text.spans import written_sentence


class WordProjection:
    is_raw: ClassVar[bool] = False

    def __init__(self, given: Given) -> None:
        source = conllu_text(given.lines, given.name)
        if not len(source.tokens.values):
            raise InputError("there are no words with annotation", given.name)
        self._tag_names, self._tags = _column(given.lines, UPOS)
        self._feature_names, self._features = _column(given.lines, FEATS)
        target, lines = given.read_target()
        self._blocks = list(sentence_blocks(lines))  # The target's own, if it is CoNLL-U.
        self.bitext = given.beside(source, target)

    def results(self, links: Alignments) -> Iterator[str]:
        source, target = self.bitext.source, self.bitext.target
        offsets = target.tokens.offsets
        tags, origins = (
            Ragged(values, offsets) for values in project_tags(self.bitext, links, self._tags, self._tag_names)
        )
        trees = source.trees and project_trees(source.trees, offsets, links)
        for pair in range(len(target)):
            if self._blocks:
                rows = Rows(self._blocks[pair])
            else:
                rows = Rows(plain_block(pair + 1, written_sentence(target, pair), target.sentence(pair)))
            for word, tag, origin in zip(rows.words, tags[pair].tolist(), origins[pair].tolist(), strict=True):
                word[UPOS] = self._tag_names[tag]
                word[FEATS] = NOTHING if origin == NO_ORIGIN else self._feature_names[self._features[origin]]
            if trees:
                rows.drop_enhanced_graph()
                relations = trees.relations[offsets[pair] : offsets[pair + 1]]
                for word, head, relation in zip(
                    rows.words, trees.heads[pair].tolist(), relations.tolist(), strict=True
                ):
                    word[HEAD], word[DEPREL] = str(head + 1), trees.relation_names[relation]
            yield str(rows)


def _column(lines: list[str], column: int) -> tuple[Vocabulary, np.ndarray]:
    return Vocabulary.encode(word[column] or NOTHING for block in sentence_blocks(lines) for word in Rows(block).words)
