"""Trained syntactic models, how they score a bitext, and how they are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.lexicon import Lexicon
from syntalign.alignment.classical.scoring import ClassicalScorer, Direction
from syntalign.alignment.classical.shelf import Shelf
from syntalign.alignment.classical.stage import Stage
from syntalign.alignment.contract import FORWARD, PRUNINGS, REVERSE, Iteration, restore_history
from syntalign.alignment.guide import add_guide, prefixed, restore_guide
from syntalign.alignment.syntactic.grammar import Grammar
from syntalign.alignment.syntactic.options import HMM, MODELS, TO_STRING, Options, tree_direction
from syntalign.alignment.syntactic.parser import ChunkParser, Parser
from syntalign.alignment.syntactic.phrases import MOST_LABELS, labelled_phrases, trees_of
from syntalign.alignment.syntactic.pruning import POSTERIOR, Pruning
from syntalign.alignment.syntactic.rules import Rules
from syntalign.alignment.syntactic.walk import Walk, walk_tables
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.store import Stored

KIND = "syntactic"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Learned:
    """What every syntactic model has."""

    source: Vocabulary
    target: Vocabulary
    lexicons: dict[str, Lexicon]  # By direction.
    rules: Rules
    history: list[Iteration]

    def stored(self, settings: dict[str, Any], direction: str, labels: Vocabulary) -> Stored:
        """`direction` is the one that the rules belong to."""
        arrays = prefixed(direction, self.rules.arrays())
        for name, lexicon in self.lexicons.items():
            arrays |= prefixed(name, lexicon.arrays())
        words = {"source": self.source.words, "target": self.target.words, "labels": labels.words}
        return Stored(KIND, VERSION, settings | {"history": [list(row) for row in self.history]}, arrays, words)


class SyntacticScorer(ClassicalScorer):
    """Takes each chunk's inference from `stage_for`, since that needs the chunk's trees."""

    def __init__(self, bitext: Bitext, learned: Learned, stage_for: Callable[[Chunk, str], object]) -> None:
        directions = {name: Direction(cast(Stage, None), lexicon) for name, lexicon in learned.lexicons.items()}
        super().__init__(bitext, learned.source, learned.target, directions)
        self._stage_for = stage_for

    def _stage(self, chunk: Chunk, direction: str) -> Stage:
        return cast(Stage, self._stage_for(chunk, direction))


@dataclass(frozen=True, eq=False)
class SyntacticHmm:
    """The side with the tree is walked through; in the other direction, this is a plain HMM."""

    tree_side: str
    labels: Vocabulary
    plain: Hmm
    learned: Learned

    name = HMM
    directions = (FORWARD, REVERSE)

    @property
    def history(self) -> list[Iteration]:
        return self.learned.history

    def keeps(self, option: str, value: str) -> bool:
        return (option, value) == ("tree_side", self.tree_side)

    def scorer(self, bitext: Bitext) -> SyntacticScorer:
        kept = bitext.alignable_lengths()[0] > 0
        phrases = labelled_phrases(trees_of(bitext, self.tree_side, HMM), kept, self.labels)[0]
        walk = Walk(self.learned.rules, self.plain.jumps.null, self.plain.jumps.smoothing, phrases)
        kept_before = offsets_from(kept)

        def stage_for(chunk: Chunk, direction: str) -> Walk | Hmm:
            if direction != tree_direction(self.tree_side):
                return self.plain
            return walk.part(Chunk(kept_before[chunk.start], kept_before[chunk.stop]))

        return SyntacticScorer(bitext, self.learned, stage_for)

    def stored(self) -> Stored:
        walked = tree_direction(self.tree_side)
        stored = self.learned.stored({"model": HMM, "tree_side": self.tree_side}, walked, self.labels)
        stored.arrays.update(prefixed(opposite(walked), self.plain.arrays()))
        return stored


@dataclass(frozen=True, eq=False)
class ChartModel:
    grammar: Grammar
    learned: Learned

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

    def scorer(self, bitext: Bitext) -> SyntacticScorer:
        parser, rules = Parser(self.grammar, bitext), self.learned.rules
        return SyntacticScorer(bitext, self.learned, lambda chunk, _: ChunkParser(parser, rules, chunk))

    def stored(self) -> Stored:
        grammar = self.grammar
        settings = {"model": self.name, "direction": grammar.direction, "pruning": list(grammar.pruning)}
        stored = self.learned.stored(settings | {"insertion": grammar.insertion}, grammar.direction, grammar.labels)
        stored.arrays["sequences"] = grammar.keys
        return add_guide(stored, grammar.guide)


def opposite(direction: str) -> str:
    return REVERSE if direction == FORWARD else FORWARD


def restore(stored: Stored) -> SyntacticHmm | ChartModel:
    settings = stored.settings
    source, target, labels = (Vocabulary(stored.words[name]) for name in ("source", "target", "labels"))
    if settings["model"] not in MODELS or len(labels) > MOST_LABELS:
        raise ValueError("its name or its labels cannot be read")
    shelves = {
        FORWARD: Shelf(stored, FORWARD, len(source), len(target)),
        REVERSE: Shelf(stored, REVERSE, len(target), len(source)),
    }

    def learned(directions: list[str], rules: Rules) -> Learned:
        lexicons = {name: Lexicon.restore(shelves[name]).indexed() for name in directions}
        return Learned(source, target, lexicons, rules, restore_history(stored))

    if settings["model"] == HMM:
        Options(HMM, tree_side=settings["tree_side"])
        walked = tree_direction(settings["tree_side"])
        rules = Rules.initial(walk_tables(len(labels) + 1)).restored(shelves[walked])
        plain = Hmm.restore(shelves[opposite(walked)], None)
        return SyntacticHmm(settings["tree_side"], labels, plain, learned([FORWARD, REVERSE], rules))
    name, direction, insertion = (settings[key] for key in ("model", "direction", "insertion"))
    if insertion is not None and name not in TO_STRING:
        raise ValueError("it cannot have an insertion probability")
    Options(name, insertion_probability=insertion)
    method, beam, least_link = settings["pruning"]
    pruning = Pruning(int(method), float(beam), float(least_link))
    if not (0 <= pruning.method < len(PRUNINGS) and pruning.beam >= 0 and 0 <= pruning.least_link < 1):
        raise ValueError("its pruning cannot be read")
    guide = restore_guide(stored) if pruning.method == POSTERIOR else None
    grammar = Grammar(name, direction, pruning, insertion, labels, stored.array("sequences", np.int64, None), guide)
    rules = grammar.initial_rules(shelves[direction].given_words).restored(shelves[direction])
    return ChartModel(grammar, learned([direction], rules))
