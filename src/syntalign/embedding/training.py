"""One model's training: its streams and starting vectors for the trainer, and the trainer's result as a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.embedding.contexts import Contexts, TrainingText
from syntalign.embedding.examples import ExampleStream, PhraseRegulariser, WeightedSpace
from syntalign.embedding.models import SIDES, Architecture
from syntalign.embedding.objectives import NamedRows, Objective
from syntalign.embedding.pretrained import copy_known, rotation
from syntalign.embedding.settings import VectorSettings
from syntalign.embedding.trained import LinkCounts, VectorModel, VectorPair
from syntalign.embedding.trainer import SkipGramTrainer, TrainingCorpus, Weights
from syntalign.runtime.checkpoints import checkpoint_depends_on

# Section 4.4 of Xu et al. (2018).
PRETRAINED_RATE = 2.5e-5

_WINDOW_SPACE = 1


_RowsBySpace = list[list[NamedRows]]  # by space, then by side


@dataclass(frozen=True)
class VectorTraining:
    """The word matrix holds the source's words, then the target's, and the same again for a second space."""

    model: Architecture
    languages: Sequence[TrainingText]
    links: Alignments | None
    settings: VectorSettings

    def run(
        self, earlier: VectorModel, pretrained: Sequence[Vectors | None] = (None, None), *, seed: int, threads: int
    ) -> VectorModel:
        """Train on from a model, which may be empty. Its words and contexts that the text lacks stay as they are."""
        kinds = [[kind(language, self.settings) for language in self.languages] for kind in self.model.contexts]
        objective = self._objective(seed)
        layers = objective.layers if objective else []
        rate_factors = np.ones(max(len(kinds), 1) * sum(map(len, self.languages)), np.float32)
        trainer = SkipGramTrainer(self._parts(kinds, objective), rate_factors, self.settings, seed)
        weights = trainer.start()
        words, contexts = self._tables(weights, kinds)
        for tables, pairs in ((words, earlier.words), (contexts, earlier.contexts), (layers, earlier.layers)):
            for sides, pair in zip(tables, pairs, strict=False):
                for table, vectors in zip(sides, pair, strict=False):
                    _start_from(table, vectors)
        if len(kinds) > _WINDOW_SPACE:
            if any(pretrained):
                earlier = replace(earlier, pretrained=self._start_window(words[1], pretrained, earlier.keep_case))
            self._set_window_rates(rate_factors, earlier.pretrained)
        trainer.train(weights, threads)
        trained = replace(earlier, words=_pairs(words, earlier.words), contexts=_pairs(contexts, earlier.contexts))
        trained = replace(trained, layers=_pairs(layers, earlier.layers))
        if not self.model.blends:
            return trained
        return replace(trained, links=self._link_counts([side.words for side in trained.words[0]], earlier))

    def _objective(self, seed: int) -> Objective | None:
        if self.model.objective is None:
            return None
        objective = self.model.objective(self.languages, self.settings)
        linked = self._link_counts([language.vocabulary.words for language in self.languages])
        checkpoint_depends_on("alignment", self.links)
        objective.start(linked.pairs, linked.counts, np.random.default_rng(seed))
        return objective

    def _link_counts(self, words: list[list[str]], earlier: VectorModel | None = None) -> LinkCounts:
        if self.links is None:
            return LinkCounts()
        source, target = (each.text.merged(each.form) for each in self.languages)
        counts = LinkCounts.of(Bitext(source, target), self.links, words)
        if earlier is None or not earlier.words:
            return counts
        return counts.plus(earlier.links.renumbered([side.words for side in earlier.words[0]], words))

    def _rows(self, space: int, side: int) -> slice:
        bounds = [0, *accumulate(map(len, self.languages))]
        return slice(space * bounds[-1] + bounds[side], space * bounds[-1] + bounds[side + 1])

    def _parts(self, kinds: list[list[Contexts]], objective: Objective | None) -> list[TrainingCorpus]:
        settings, sides = self.settings, range(len(self.languages))
        first_rows = [self._rows(0, side).start for side in sides]
        spaces = [
            [
                WeightedSpace(self._rows(space, 0).start, 1.0 if space == own else settings.coupling)
                for space in range(len(kinds))
            ]
            for own in range(len(kinds))
        ]
        streams = [
            ExampleStream(side, kinds[own][side], self.links, settings.cross_weight, spaces[own])
            for own in range(len(kinds))
            for side in sides
        ]
        phrases = None
        if self.model.phrases and self.links is not None:
            trees = [language.text.trees for language in self.languages if language.text.trees]
            phrases = PhraseRegulariser(trees, self.links, settings.phrase_weight)
        return [
            TrainingCorpus(self.languages, first_rows, streams, phrases, objective),
            *(
                TrainingCorpus([extra], [first_rows[side]], [ExampleStream(0, kinds[-1][side], spaces=spaces[-1])])
                for side in sides
                if (extra := self.languages[side].extra) is not None
            ),
        ]

    def _tables(self, weights: Weights, kinds: list[list[Contexts]]) -> tuple[_RowsBySpace, _RowsBySpace]:
        columns = slice(self.settings.dimensions)
        words = [
            [
                NamedRows(language.vocabulary.words, weights.words[self._rows(space, side), columns])
                for side, language in enumerate(self.languages)
            ]
            for space in range(max(len(kinds), 1))
        ]
        return words, [
            [NamedRows(kind.names(), weights.contexts[kind][:, columns]) for kind in sides] for sides in kinds
        ]

    def _start_window(
        self, tables: list[NamedRows], pretrained: Sequence[Vectors | None], keep_case: bool
    ) -> list[list[str]]:
        """Put pretrained vectors into the window space, and return each side's words that got one."""
        found = [np.zeros(len(table.names), bool) for table in tables]
        for side, (table, vectors) in enumerate(zip(tables, pretrained, strict=True)):
            if vectors is not None:
                found[side] = copy_known(vectors, SIDES[side], table.names, table.matrix, keep_case)
        if all(pretrained) and self.links is not None:
            known = [table.matrix * mask[:, None] for table, mask in zip(tables, found, strict=True)]
            tables[1].matrix[:] = tables[1].matrix @ rotation(self.languages, self.links, *known)
        return [[table.names[row] for row in np.flatnonzero(mask)] for table, mask in zip(tables, found, strict=True)]

    def _set_window_rates(self, rate_factors: np.ndarray, pretrained: Sequence[list[str]]) -> None:
        """The window rate is for pretrained vectors, since the other words would never leave their random start.

        With no pretrained vectors at all, it is for the whole space.
        """
        rate = self.settings.window_rate
        for side, language in enumerate(self.languages):
            own = rate_factors[self._rows(_WINDOW_SPACE, side)]
            if any(pretrained):
                rows = language.vocabulary.ids(pretrained[side])
                own[rows[rows != UNKNOWN]] = (PRETRAINED_RATE if rate is None else rate) / self.settings.rate
            elif rate is not None:
                own[:] = rate / self.settings.rate


def _start_from(table: NamedRows, earlier: Vectors) -> None:
    rows = Vocabulary(earlier.words).ids(table.names)
    table.matrix[rows != UNKNOWN] = earlier.matrix[rows[rows != UNKNOWN]]


def _followed_by(table: NamedRows, earlier: Vectors) -> Vectors:
    absent = np.flatnonzero(Vocabulary(table.names).ids(earlier.words) == UNKNOWN)
    if not len(absent):
        return Vectors(*table)
    names = table.names + [earlier.words[row] for row in absent.tolist()]
    return Vectors(names, np.concatenate([table.matrix, earlier.matrix[absent]]))


def _pairs(tables: _RowsBySpace, earlier: Sequence[VectorPair]) -> list[VectorPair]:
    pairs: list[VectorPair] = []
    for number, sides in enumerate(tables):
        old = earlier[number] if earlier else [Vectors([], sides[0].matrix[:0])] * 2
        pairs.append([_followed_by(sides[side], old[side]) if side < len(sides) else old[side] for side in (0, 1)])
    return pairs
