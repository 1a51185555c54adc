"""Scoring links against gold links or trees, and measuring by links how alike two word orders are."""

from dataclasses import replace
from numbers import Integral
from typing import TypedDict, Unpack, overload

from syntalign.alignment.contract import TREE_SIDES
from syntalign.api.options import LinkOptions, TextOptions, link_source, shared_options
from syntalign.api.targets import for_each_target
from syntalign.corpus.reading import Corpus
from syntalign.corpus.tree_files import read_tree_file
from syntalign.data.bitext import MAX_LENGTH, Text
from syntalign.data.trees import Trees
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.evaluation.cohesion import Cohesion, measure_file_cohesion
from syntalign.evaluation.links import LinkComparison, LinkScores, compare_systems, score_links
from syntalign.evaluation.misreadings import Conventions, match_to_gold
from syntalign.evaluation.word_order import WINDOW, WordOrder, word_order
from syntalign.formats import naacl
from syntalign.linking.given import Links, as_link_file, check_one_standard_input, notice_base
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments


class _ScoringOptions(TypedDict, total=False):
    gold_base: int | None
    links_base: int | None
    invert_gold: bool
    trees: PathName | Text | None
    tree_side: str
    encoding: str
    seed: int


@overload
def evaluate_links(
    gold: Links, links: Links, second: None = None, **options: Unpack[_ScoringOptions]
) -> LinkScores: ...
@overload
def evaluate_links(gold: Links, links: Links, second: Links, **options: Unpack[_ScoringOptions]) -> LinkComparison: ...
@overload
def evaluate_links(gold: None, links: Links, second: None = None, **options: Unpack[_ScoringOptions]) -> Cohesion: ...
@naming_arguments  # type: ignore[misc]
def evaluate_links(
    gold: Links | None,
    links: Links,
    second: Links | None = None,
    *,
    gold_base: int | None = None,
    links_base: int | None = None,
    invert_gold: bool = False,
    trees: PathName | Text | None = None,
    tree_side: str = "source",
    encoding: str = "utf-8",
    seed: int = 0,
) -> LinkScores | LinkComparison | Cohesion:
    """Precision, recall, F and alignment error rate, in percent. The gold may cover only the first pairs of the links.

    A base is a file's first position: 0 in Pharaoh files and 1 in NAACL files unless given. `invert_gold` says that
    the gold is (target, source). With one side's `trees`, the result also has the `cohesion` of the scored pairs.
    With a `second` system's links, the result is that of `compare_links`; with no gold, that of `evaluate_cohesion`.
    """
    if seed < 0:
        raise UsageError(f"the seed must be 0 or more, not {seed}")
    if seed and second is None:
        log.warning("--seed has no effect without a second system to compare with.")
    if trees is None and tree_side != "source":
        raise UsageError("--tree-side says whose trees --trees holds; give the trees, or leave it out")
    if gold is None:
        if trees is None or second is not None:
            raise UsageError("give GOLD and LINKS, or LINKS and --trees")
        if gold_base is not None or invert_gold:
            raise UsageError("--gold-base and --invert-gold need GOLD; for LINKS, there is --links-base")
        return evaluate_cohesion(links, trees, tree_side=tree_side, base=links_base, encoding=encoding)

    check_one_standard_input(gold, links, second, trees)
    reference, files = match_to_gold(
        as_link_file(gold, "the gold", gold_base, encoding),
        [
            as_link_file(each, "the links", links_base, encoding)
            for each in ([links] if second is None else [links, second])
        ],
        Conventions(gold_base, links_base, invert_gold),
    )
    for file in files:
        notice_base(file, links_base, "--links-base")
    notice_base(reference, gold_base, "--gold-base")
    parsed = None if trees is None else _read_trees(trees, tree_side, encoding)
    cohesions = [measure_file_cohesion(file, len(reference), *parsed, tree_side) if parsed else None for file in files]
    found = [file.links[: len(reference)] for file in files]
    if second is None:
        return replace(score_links(reference.gold(), found[0]), cohesion=cohesions[0])
    result = compare_systems(reference.gold(), found[0], found[1], seed)
    return replace(
        result, first=replace(result.first, cohesion=cohesions[0]), second=replace(result.second, cohesion=cohesions[1])
    )


@naming_arguments
def compare_links(
    gold: Links,
    first: Links,
    second: Links,
    *,
    gold_base: int | None = None,
    links_base: int | None = None,
    invert_gold: bool = False,
    trees: PathName | Text | None = None,
    tree_side: str = "source",
    encoding: str = "utf-8",
    seed: int = 0,
) -> LinkComparison:
    """Score two systems as `evaluate_links` does, with a paired bootstrap interval for their difference in AER."""
    options: _ScoringOptions = {"gold_base": gold_base, "links_base": links_base, "invert_gold": invert_gold}
    options |= {"trees": trees, "tree_side": tree_side, "encoding": encoding, "seed": seed}
    return evaluate_links(gold, first, second, **options)


@naming_arguments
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
    parsed, name = _read_trees(trees, tree_side, encoding)
    file = naacl.resolve_numbering(as_link_file(links, "the links", base, encoding), len(parsed.heads))
    pairs = min(len(file), len(parsed.heads))
    if len(file) != len(parsed.heads):
        sizes = f"{file.name} has {len(file):,} pairs and {name} {len(parsed.heads):,}"
        log.warning(f"{sizes}; counting the first {pairs:,}.")
    return measure_file_cohesion(file, pairs, parsed, name, tree_side)


def _read_trees(trees: PathName | Text, tree_side: str, encoding: str) -> tuple[Trees, str]:
    check_choice("tree side", tree_side, TREE_SIDES)
    text, name = (trees, "the trees") if isinstance(trees, Text) else read_tree_file(trees, encoding)[:2]
    if text.trees is None:
        raise InputError("this text has no trees; `syntalign.parse` adds them", name)
    return text.trees, name


class _WordOrderOptions(LinkOptions, TextOptions):
    pass


@for_each_target()
@shared_options
def evaluate_word_order(
    source: Corpus, target: Corpus | None = None, *, window: int = WINDOW, **options: Unpack[_WordOrderOptions]
) -> WordOrder:
    """The share of a word's neighbours that stay its neighbours in translation. Higher means a more alike word order.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        window: How many words on each side are neighbours.
    """
    if not isinstance(window, Integral) or not 1 <= window <= MAX_LENGTH:
        raise UsageError(f"window must be a whole number from 1 to {MAX_LENGTH:,}, not {window}")
    linking = link_source(options)
    bitext = linking.read(source, target)
    return word_order(bitext, linking.alignments(bitext), window)
