"""Every feature group by name, and those that users add."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from syntalign.alignment.discriminative import features, paper_features
from syntalign.alignment.discriminative.columns import Features
from syntalign.alignment.discriminative.feature_inputs import (
    DICE,
    ENCODER,
    IBM4,
    JOINT,
    LINK_PROBABILITIES,
    PHI2,
    SOURCE_TREES,
    TARGET_TREES,
    VECTORS,
    Cells,
    ChunkView,
)
from syntalign.data.bitext import Bitext
from syntalign.errors import InputError, UsageError, check_choice

PairFeatures = Callable[[list[str], list[str]], Mapping[str, ArrayLike]]


class Group(NamedTuple):
    needs: tuple[str, ...] = ()
    of_words: Callable[[ChunkView], Features] | None = None
    of_links: Callable[[ChunkView, Cells, np.ndarray], Features] | None = None


GROUPS = {
    "posteriors": Group((JOINT,), features.best_posteriors),
    "neighbours": Group((JOINT,), of_links=features.neighbours),
    "stems": Group((JOINT,), features.stems),
    "shapes": Group((JOINT,), features.shapes),
    "words": Group((), features.words),
    "source-tree": Group((JOINT, SOURCE_TREES), features.source_syntax, features.source_heads),
    "target-tree": Group((JOINT, TARGET_TREES), features.target_syntax, features.target_heads),
    "both-trees": Group((JOINT, SOURCE_TREES, TARGET_TREES), features.paired_syntax, features.both_heads),
    "vectors": Group((VECTORS,), features.vectors),
    "encoder": Group((JOINT, ENCODER), features.encoder),
    "dice": Group((DICE,), paper_features.dice),
    "dice-rivals": Group((DICE,), paper_features.dice_rivals),
    "phi2": Group((PHI2,), paper_features.phi2),
    "link-probability": Group((LINK_PROBABILITIES,), paper_features.link_probability),
    "position": Group((), paper_features.position),
    "spelling": Group((), paper_features.spelling),
    "common-words": Group((), paper_features.common_words),
    "ibm4": Group((IBM4,), paper_features.ibm4),
}
DEFAULT = "default"
PAPER_SHARED = ("position", "spelling", "common-words")
NEUTRAL = ("posteriors", "neighbours", "stems", "shapes")
SETS = {
    # Of these, the default set has the ones whose needs are met.
    DEFAULT: (*NEUTRAL, "words", "source-tree", "target-tree", "both-trees"),
    "taskar": ("dice", *PAPER_SHARED),
    "taskar-ibm4": ("dice", *PAPER_SHARED, "ibm4"),
    "cherry-lin": ("link-probability", *PAPER_SHARED),
}
_TREES = {"source": SOURCE_TREES, "target": TARGET_TREES}
_BUILT_IN = frozenset((*GROUPS, *SETS))
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")


def register_features(name: str, function: PairFeatures) -> None:
    """Add a feature group, which `features=["default", name]` then selects.

    `function(source, target)` gets a pair's tokens and returns its features by name. Each is a matrix with a row for
    each source token and a column for each target token, or anything that broadcasts to one. Several threads may call
    it at once. A saved model keeps only the group's name, so register it again before aligning with that model.
    """
    if not isinstance(name, str) or not _NAME.fullmatch(name) or name in _BUILT_IN:
        raise UsageError(f"{name!r} cannot name a feature group; choose a new name of a-z, 0-9, - and _")
    if not callable(function):
        raise UsageError("a feature group is a function of a pair's source tokens and target tokens")
    GROUPS[name] = Group((), partial(_by_pair, name, function))


def check_features(names: Sequence[str], supplied: Sequence[str]) -> None:
    """Refuse names that are unknown, and groups whose option is missing."""
    if not names:
        raise UsageError("name at least one feature group, such as default")
    for name in names:
        check_choice("feature group", name, (*SETS, *GROUPS))
        if name in (VECTORS, ENCODER) and name not in supplied:
            raise UsageError(f"the {name} features need --{name}")


def takes_priors(names: Sequence[str]) -> bool:
    """Whether these groups, or sets of them, need an aligner that a glossary can teach."""
    return bool(needs(group for name in names for group in SETS.get(name, (name,))) & {JOINT, IBM4})


def chosen_groups(names: Sequence[str] | None, supplied: Sequence[str], bitext: Bitext) -> list[str]:
    """The groups that the user named, and those of any vectors or encoder."""
    groups: list[str] = []
    for name in names or (DEFAULT,):
        members = SETS.get(name, (name,))
        groups += [group for group in members if name != DEFAULT or needs([group]) <= {JOINT, *_trees_of(bitext)}]
    return list(dict.fromkeys([*groups, *supplied]))


def check_text(groups: Sequence[str], bitext: Bitext) -> None:
    """Refuse what would stop these groups from being computed on this text."""
    for name in groups:
        if name not in GROUPS:
            raise UsageError(
                f"the model uses the feature group {name!r}, which was added from Python and is not stored with it; "
                "call syntalign.register_features for it first"
            )
    for side, trees in _TREES.items():
        if trees in needs(groups) - _trees_of(bitext):
            raise InputError(
                f"the model's features need the {side}'s trees; "
                f"give the {side} as CoNLL-U, or add --{side}-trees or --{side}-parser"
            )


def needs(groups: Iterable[str]) -> set[str]:
    return {need for group in groups for need in GROUPS[group].needs}


def missing_evidence(groups: Iterable[str], held: set[str]) -> set[str]:
    return needs(groups) - held - set(_TREES.values())


def _trees_of(bitext: Bitext) -> set[str]:
    return {trees for side, trees in _TREES.items() if getattr(bitext, side).trees is not None}


def features_of_words(groups: Sequence[str], view: ChunkView) -> Features:
    """The features of the view's cells that do not depend on other links."""
    found = Features()
    for name in groups:
        if of_words := GROUPS[name].of_words:
            found |= _prefixed(name, of_words(view))
    return found


def features_of_links(groups: Sequence[str], view: ChunkView, cells: Cells, links: np.ndarray) -> Features:
    """The features that follow from these probabilities of the cells."""
    found = Features()
    for name in groups:
        if of_links := GROUPS[name].of_links:
            found |= _prefixed(name, of_links(view, cells, links))
    return found


def _prefixed(group: str, found: Features) -> Features:
    return {f"{group}: {name}": values for name, values in found.items()}


def _by_pair(group: str, function: PairFeatures, view: ChunkView) -> Features:
    cells, bitext = view.cells, view.bound.bitext
    found: dict[str, np.ndarray] = {}
    for count, pair in enumerate(np.flatnonzero(cells.rows).tolist()):
        number, part = view.chunk.start + pair, slice(cells.starts[pair], cells.starts[pair + 1])
        source, target = bitext.source.sentence(number), bitext.target.sentence(number)
        matrices = function(source, target)
        fault, which = f"the feature group {group} must return", bitext.pair_name(number)
        if not isinstance(matrices, Mapping) or not matrices or (count and matrices.keys() != found.keys()):
            raise UsageError(f"{fault} a dictionary with the same names for every pair; {which} differs")
        for name, matrix in matrices.items():
            try:
                values = np.broadcast_to(np.asarray(matrix, np.float32), (len(source), len(target)))
            except (TypeError, ValueError):
                raise UsageError(f"{fault} {len(source)} by {len(target)} numbers for {which}") from None
            if not np.isfinite(values).all():
                raise UsageError(f"{fault} finite numbers, and {name!r} is not for {which}")
            if name not in found:
                found[name] = np.zeros(len(cells), np.float32)
            found[name][part] = values[cells.source.positions[part], cells.target.positions[part]]
    return dict(found)
