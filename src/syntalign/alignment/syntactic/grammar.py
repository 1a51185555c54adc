"""What is settled about a chart model before it is trained."""

from dataclasses import dataclass

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.alignment.syntactic import itg, tree_to_string, tree_to_tree
from syntalign.alignment.syntactic.batch import word_table
from syntalign.alignment.syntactic.options import ITG, TO_STRING
from syntalign.alignment.syntactic.pruning import Pruning
from syntalign.alignment.syntactic.rules import Rules
from syntalign.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Grammar:
    name: str
    direction: str
    pruning: Pruning
    insertion: float | None
    labels: Vocabulary
    keys: np.ndarray  # The common sequences of child labels.
    guide: Model | None  # The default aligner, if its posteriors prune.

    @property
    def cloning(self) -> bool:
        return self.name.endswith("-clone")

    def initial_rules(self, given_words: int) -> Rules:
        if self.name == ITG:
            tables = itg.tables()
        elif self.name in TO_STRING:
            tables = tree_to_string.tables(len(self.labels) + 1, self.keys, self.insertion)
        else:
            tables = tree_to_tree.tables(self.keys)
        return Rules.initial([word_table(given_words), *tables])
