"""Trained syntactic models, how they score a bitext, and how they are stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from syntalign.alignment.classical.hmm import Hmm
from syntalign.alignment.classical.lexicon import Lexicon
from syntalign.alignment.classical.scoring import ClassicalScorer, Direction
from syntalign.alignment.classical.shelf import Arrays, Shelf
from syntalign.alignment.classical.stage import Stage
from syntalign.alignment.contract import FORWARD, PRUNINGS, REVERSE, Iteration, Model, Training
from syntalign.alignment.models import FAMILIES, check_training, restore_model
from syntalign.alignment.syntactic.grammar import Grammar
from syntalign.alignment.syntactic.options import HMM, MODELS, tree_direction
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

_GUIDE = "guide."
Value = TypeVar("Value")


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
        arrays = _prefixed(f"{direction}.", self.rules.arrays())
        for name, lexicon in self.lexicons.items():
            arrays |= _prefixed(f"{name}.", lexicon.arrays())
        words = {"source": self.source.words, "target": self.target.words, "labels": labels.words}
        return Stored(KIND, VERSION, settings | {"history": [list(row) for row in self.history]}, arrays, words)


class SyntacticScorer(ClassicalScorer):
    """Takes each chunk's inference from `stage_for`, since that needs the chunk's trees."""

    def __init__(
        self, bitext: Bitext, learned: Learned, stage_for: Callable[[Chunk, str], object], parser: Parser | None = None
    ) -> None:
        directions = {name: Direction(cast(Stage, None), lexicon) for name, lexicon in learned.lexicons.items()}
        super().__init__(bitext, learned.source, learned.target, directions)
        self._stage_for = stage_for
        self.parser = parser

    def report(self) -> None:
        """Say how many of the pairs scored so far were split or fell back."""
        if self.parser is not None:
            self.parser.report()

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
        stored.arrays.update(_prefixed(f"{opposite(walked)}.", self.plain.arrays()))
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

    def scorer(self, bitext: Bitext) -> SyntacticScorer:
        parser, rules = Parser(self.grammar, bitext), self.learned.rules
        return SyntacticScorer(bitext, self.learned, lambda chunk, _: ChunkParser(parser, rules, chunk), parser)

    def stored(self) -> Stored:
        grammar = self.grammar
        settings = {"model": self.name, "direction": grammar.direction, "pruning": list(grammar.pruning)}
        stored = self.learned.stored(settings | {"insertion": grammar.insertion}, grammar.direction, grammar.labels)
        stored.arrays["sequences"] = grammar.keys
        if grammar.guide is not None:
            guide = grammar.guide.stored()
            stored.settings["guide"] = {"kind": guide.kind, "version": guide.version, "settings": guide.settings}
            stored.arrays.update(_prefixed(_GUIDE, guide.arrays))
            stored.words.update(_prefixed(_GUIDE, guide.words))
        return stored


def opposite(direction: str) -> str:
    return REVERSE if direction == FORWARD else FORWARD


def restore(stored: Stored) -> SyntacticHmm | ChartModel:
    """Raises KeyError, TypeError or ValueError for a damaged model."""
    settings = stored.settings
    source, target, labels = (Vocabulary(stored.words[name]) for name in ("source", "target", "labels"))
    if settings["model"] not in MODELS or len(labels) > MOST_LABELS:
        raise ValueError("its name or its labels cannot be read")
    shelves = {
        FORWARD: Shelf(stored, FORWARD, len(source), len(target)),
        REVERSE: Shelf(stored, REVERSE, len(target), len(source)),
    }
    history = [Iteration(str(stage), str(way), float(total), int(n)) for stage, way, total, n in settings["history"]]

    def learned(directions: list[str], rules: Rules) -> Learned:
        lexicons = {name: Lexicon.restore(shelves[name]).indexed() for name in directions}
        return Learned(source, target, lexicons, rules, history)

    if settings["model"] == HMM:
        check_training(Training(HMM, tree_side=settings["tree_side"]))
        walked = tree_direction(settings["tree_side"])
        rules = Rules.initial(walk_tables(len(labels) + 1)).restored(shelves[walked])
        plain = Hmm.restore(shelves[opposite(walked)], None)
        return SyntacticHmm(settings["tree_side"], labels, plain, learned([FORWARD, REVERSE], rules))
    name, direction, insertion = (settings[key] for key in ("model", "direction", "insertion"))
    check_training(Training(name, insertion=insertion))
    method, beam, least_link = settings["pruning"]
    pruning = Pruning(int(method), float(beam), float(least_link))
    if not (0 <= pruning.method < len(PRUNINGS) and pruning.beam >= 0 and 0 <= pruning.least_link < 1):
        raise ValueError("its pruning cannot be read")
    guide = _restore_guide(stored) if pruning.method == POSTERIOR else None
    grammar = Grammar(name, direction, pruning, insertion, labels, stored.array("sequences", np.int64, None), guide)
    rules = grammar.initial_rules(shelves[direction].given_words).restored(shelves[direction])
    return ChartModel(grammar, learned([direction], rules))


def _restore_guide(stored: Stored) -> Model:
    header = stored.settings["guide"]
    if header["version"] > FAMILIES[header["kind"]].version:
        raise ValueError("a newer syntalign saved its default aligner")
    arrays: Arrays = _within(_GUIDE, stored.arrays)
    words = _within(_GUIDE, stored.words)
    return restore_model(Stored(header["kind"], header["version"], header["settings"], arrays, words))


def _prefixed(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {prefix + name: value for name, value in named.items()}


def _within(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}
