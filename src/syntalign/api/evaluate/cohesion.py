"""Scoring links against trees, which needs no gold links."""

from typing import NamedTuple

from syntalign.alignment.contract import TREE_SIDES
from syntalign.corpus.tree_files import read_tree_file
from syntalign.data.bitext import Text
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import extents
from syntalign.data.trees import Trees
from syntalign.errors import InputError, check_choice
from syntalign.evaluation.cohesion import Cohesion, measure_cohesion
from syntalign.formats import naacl
from syntalign.linking.given import Links, as_link_file, check_one_standard_input
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log


class Parsed(NamedTuple):
    name: str
    trees: Trees
    side: str


def evaluate_cohesion(
    links: Links, trees: PathName | Text, *, tree_side: str = "source", base: int | None = None, encoding: str = "utf-8"
) -> Cohesion:
    """Count the subtrees whose cohesion the links violate, and those that can be extracted with a translation.

    Args:
        links: A file of links, or links in memory.
        trees: A file of trees, or a parsed text. It may cover only the first pairs, or go on past the last.
        tree_side: Whose trees they are: "source" or "target".
        base: The first position in the file of links, if it is not that of its format.
        encoding: The encoding of the files.
    """
    check_one_standard_input(links, trees)
    parsed = read_trees(trees, tree_side, encoding)
    file = naacl.placed(as_link_file(links, "the links", base, encoding), len(parsed.trees.heads))
    pairs = min(len(file), len(parsed.trees.heads))
    if len(file) != len(parsed.trees.heads):
        sizes = f"{file.name} has {len(file):,} pairs and {parsed.name} {len(parsed.trees.heads):,}"
        log.warning(f"{sizes}; counting the first {pairs:,}.")
    return cohesion_of(file, pairs, parsed)


def read_trees(trees: PathName | Text, tree_side: str, encoding: str) -> Parsed:
    check_choice("tree side", tree_side, TREE_SIDES)
    text, name = (trees, "the trees") if isinstance(trees, Text) else read_tree_file(trees, encoding)[:2]
    if text.trees is None:
        raise InputError("this text has no trees; `syntalign.parse` adds them", name)
    return Parsed(name, text.trees, tree_side)


def cohesion_of(file: LinkFile, pairs: int, parsed: Parsed) -> Cohesion:
    """The cohesion of the first pairs' links, once it is certain that they fit the trees."""
    lengths = parsed.trees.heads.lengths[:pairs]
    if len(lengths) < pairs:
        raise InputError(f"there are {len(lengths):,} trees, and each of the {pairs:,} pairs needs one", parsed.name)
    links = file.links[:pairs] if parsed.side == "source" else file.links[:pairs].inverted()
    needed = extents(links)[:, 0]
    if (needed > lengths).any():
        pair = int((needed > lengths).argmax())
        raise InputError(
            f"pair {pair + 1:,} needs {needed[pair]} {parsed.side} words, but its tree in {parsed.name} has "
            f"{lengths[pair]}; the trees must be of the same tokens, and of the side that --tree-side names",
            file.name,
            file.line_of(file.links.offsets[pair]),
        )
    return measure_cohesion(links, parsed.trees)
