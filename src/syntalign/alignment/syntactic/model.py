"""Trained syntactic models, how they score a bitext, and how they are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.contract import FORWARD, PRUNINGS, REVERSE, Iteration, restore_history
from syntalign.alignment.registry import prefixed, restore_inside, store_inside
from syntalign.alignment.shared.em import GridModel
from syntalign.alignment.shared.lexicon import LexicalTable, StoredDirection
from syntalign.alignment.shared.scoring import GridScorer
from syntalign.alignment.syntactic.chart import POSTERIOR, Pruning
from syntalign.alignment.syntactic.options import HMM, MODELS, TO_STRING, SyntacticOptions, tree_direction
from syntalign.alignment.syntactic.parser import ChunkParser, Grammar, Parser
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.tree import MOST_LABELS, labelled_phrases, trees_of
from syntalign.alignment.syntactic.walk import Walk, walk_tables
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.model_archive import ModelArchive

KIND = "syntactic"
VERSION = 1


@dataclass(frozen=True, eq=False)
class SyntacticParameters:
    """What every syntactic model has."""

    source: Vocabulary
    target: Vocabulary
    lexicons: dict[str, LexicalTable]  # By direction.
    rules: Rules
    history: list[Iteration]

    def stored(self, settings: dict[str, Any], direction: str, labels: Vocabulary) -> ModelArchive:
        """`direction` is the one that the rules belong to."""
        arrays = prefixed(direction, self.rules.arrays())
        for name, lexicon in self.lexicons.items():
            arrays |= prefixed(name, lexicon.arrays())
        words = {"source": self.source.words, "target": self.target.words, "labels": labels.words}
        return ModelArchive(KIND, VERSION, settings | {"history": [list(row) for row in self.history]}, arrays, words)

    def scorer(self, bitext: Bitext, stage: Callable[[Chunk, str], GridModel]) -> GridScorer:
        return GridScorer(bitext, self.source, self.target, self.lexicons, stage)


@dataclass(frozen=True, eq=False)
class SyntacticHmm:
    """The side with the tree is walked through; in the other direction, this is a plain HMM."""

    tree_side: str
    labels: Vocabulary
    plain: Hmm
    learned: SyntacticParameters

    name = HMM
    directions = (FORWARD, REVERSE)

    @property
    def history(self) -> list[Iteration]:
        return self.learned.history

    def keeps(self, option: str, value: str) -> bool:
        return (option, value) == ("tree_side", self.tree_side)

    def scorer(self, bitext: Bitext) -> GridScorer:
        kept = bitext.alignable_lengths()[0] > 0
        phrases = labelled_phrases(trees_of(bitext, self.tree_side, HMM), kept, self.labels)[0]
        walk = Walk(self.learned.rules, self.plain.jumps.null, self.plain.jumps.smoothing, phrases)
        kept_before = offsets_from(kept)

        def stage_for(chunk: Chunk, direction: str) -> Walk | Hmm:
            if direction != tree_direction(self.tree_side):
                return self.plain
            return walk.part(Chunk(kept_before[chunk.start], kept_before[chunk.stop]))

        return self.learned.scorer(bitext, stage_for)

    def stored(self) -> ModelArchive:
        walked = tree_direction(self.tree_side)
        stored = self.learned.stored({"model": HMM, "tree_side": self.tree_side}, walked, self.labels)
        stored.arrays.update(prefixed(opposite(walked), self.plain.arrays()))
        return stored


@dataclass(frozen=True, eq=False)
class ChartModel:
    grammar: Grammar
    learned: SyntacticParameters

    @property
    def name(self) -> str:
        return self.grammar.name

    @property
    def directions(self) -> tuple[str, ...]:
        return (self.grammar.direction,)

    @property
    def history(self) -> list[Iteration]:
        return self.learned.history

    def keeps(self, option: str, value: str) -> bool:
        if option == "prune":
            return value == PRUNINGS[self.grammar.pruning.method]
        return tree_direction(value) == self.grammar.direction

    def scorer(self, bitext: Bitext) -> GridScorer:
        parser, rules = Parser(self.grammar, bitext), self.learned.rules
        return self.learned.scorer(bitext, lambda chunk, _: ChunkParser(parser, rules, chunk))

    def stored(self) -> ModelArchive:
        grammar = self.grammar
        settings = {"model": self.name, "direction": grammar.direction, "pruning": list(grammar.pruning)}
        stored = self.learned.stored(settings | {"insertion": grammar.insertion}, grammar.direction, grammar.labels)
        stored.arrays["sequences"] = grammar.keys
        return store_inside(stored, grammar.pruning_model)


def opposite(direction: str) -> str:
    return REVERSE if direction == FORWARD else FORWARD


def restore(stored: ModelArchive) -> SyntacticHmm | ChartModel:
    settings = stored.settings
    source, target, labels = (Vocabulary(stored.words[name]) for name in ("source", "target", "labels"))
    if settings["model"] not in MODELS or len(labels) > MOST_LABELS:
        raise ValueError("its name or its labels cannot be read")
    saved = {
        FORWARD: StoredDirection(stored, FORWARD, len(source), len(target)),
        REVERSE: StoredDirection(stored, REVERSE, len(target), len(source)),
    }

    def learned(directions: list[str], rules: Rules) -> SyntacticParameters:
        lexicons = {name: LexicalTable.restore(saved[name]).indexed() for name in directions}
        return SyntacticParameters(source, target, lexicons, rules, restore_history(stored))

    if settings["model"] == HMM:
        SyntacticOptions(HMM, tree_side=settings["tree_side"])
        walked = tree_direction(settings["tree_side"])
        rules = Rules.initial(walk_tables(len(labels) + 1)).restored(saved[walked])
        plain = Hmm.restore(saved[opposite(walked)], None)
        return SyntacticHmm(settings["tree_side"], labels, plain, learned([FORWARD, REVERSE], rules))
    name, direction, insertion = (settings[key] for key in ("model", "direction", "insertion"))
    if insertion is not None and name not in TO_STRING:
        raise ValueError("it cannot have an insertion probability")
    SyntacticOptions(name, insertion_probability=insertion)
    method, beam, least_link = settings["pruning"]
    pruning = Pruning(int(method), float(beam), float(least_link))
    if not (0 <= pruning.method < len(PRUNINGS) and pruning.beam >= 0 and 0 <= pruning.least_link < 1):
        raise ValueError("its pruning cannot be read")
    pruning_model = restore_inside(stored) if pruning.method == POSTERIOR else None
    grammar = Grammar(
        name, direction, pruning, insertion, labels, stored.array("sequences", np.int64, None), pruning_model
    )
    rules = grammar.initial_rules(saved[direction].given_words).restored(saved[direction])
    return ChartModel(grammar, learned([direction], rules))
