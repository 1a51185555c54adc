"""`syntalign evaluate`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from syntalign.cli import evaluate_vectors
from syntalign.cli.link_options import base_option, links_argument
from syntalign.cli.options import Encoding, Quiet, Seed
from syntalign.errors import UsageError

if TYPE_CHECKING:
    from syntalign.evaluation.cohesion import Cohesion
    from syntalign.evaluation.links import LinkComparison, LinkScores

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Score results against a reference.")

_TREES_HELP = "Count cohesion violations and extractable subtrees of these trees. GOLD may then be left out."


@app.command()
def links(
    gold: Annotated[Path, links_argument("GOLD", "Sure and possible links. They may cover only the first pairs.")],
    links: Annotated[Path | None, links_argument("LINKS", "The links to score; - is standard input.")] = None,
    second: Annotated[Path | None, links_argument("LINKS2", "Another system's links, to compare with.")] = None,
    as_json: evaluate_vectors.Json = False,
    gold_base: Annotated[int | None, base_option("--gold-base", "GOLD")] = None,
    links_base: Annotated[int | None, base_option("--links-base", "LINKS and LINKS2")] = None,
    invert_gold: Annotated[bool, typer.Option("--invert-gold", help="GOLD is written target-source.")] = False,
    trees: Annotated[Path | None, typer.Option("--trees", metavar="FILE", readable=False, help=_TREES_HELP)] = None,
    tree_side: Annotated[
        str, typer.Option("--tree-side", metavar="NAME", help="Whose trees: source or target.")
    ] = "source",
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Precision, recall, F and alignment error rate (AER), in percent.

    Files may be Pharaoh, NAACL, GIZA++ or JSON Lines. Two systems get a paired bootstrap interval for their difference.
    """
    from syntalign.api.evaluate.cohesion import evaluate_cohesion
    from syntalign.api.evaluate.links import compare_links, evaluate_links

    options: dict[str, Any] = {
        "gold_base": gold_base,
        "links_base": links_base,
        "invert_gold": invert_gold,
        "trees": trees,
        "tree_side": tree_side,
        "encoding": encoding,
    }
    if links is None:
        if trees is None:
            raise UsageError("give GOLD and LINKS, or LINKS and --trees")
        counts = evaluate_cohesion(gold, trees, tree_side=tree_side, base=links_base, encoding=encoding)
        print(json.dumps({"cohesion": asdict(counts)}) if as_json else "\n".join(_cohesion_rows([counts])))
    elif second is None:
        scores = evaluate_links(gold, links, **options)
        print(_as_json(scores) if as_json else _report(scores))
    else:
        comparison = compare_links(gold, links, second, seed=seed, **options)
        print(_as_json(comparison) if as_json else _comparison_report(comparison, links, second))


app.command()(evaluate_vectors.similarity)
app.command()(evaluate_vectors.induction)
app.command()(evaluate_vectors.classification)
app.command()(evaluate_vectors.word_order)


def _as_json(result: "LinkScores | LinkComparison") -> str:
    fields = asdict(result, dict_factory=lambda items: {name: value for name, value in items if value is not None})
    return json.dumps({**fields, "scale": "percent"})


def _rows(*systems: "LinkScores") -> list[str]:
    names = {"precision": "Precision", "recall": "Recall", "f": "F", "aer": "AER"}
    rows = [f"{name:<9}" + "".join(f"{getattr(each, key):10.2f}" for each in systems) for key, name in names.items()]
    rows.append("Links    " + "".join(f"{each.links:10,}" for each in systems))
    return rows + _cohesion_rows([each.cohesion for each in systems if each.cohesion])


def _cohesion_rows(systems: "list[Cohesion]") -> list[str]:
    names = {
        "subtrees": "Subtrees",
        "violations": "Cohesion violations",
        "pairs_with_violations": "Pairs with violations",
        "extractable": "Extractable subtrees",
        "extractable_multiword": "  of several words",
    }
    counts = {name: "".join(f"{getattr(each, key):10,}" for each in systems) for key, name in names.items()}
    return [f"{name:<21}{row}" for name, row in counts.items() if row]


def _gold_line(scores: "LinkScores") -> str:
    return f"Gold: {scores.pairs:,} pairs, {scores.sure:,} sure links, {scores.possible - scores.sure:,} only possible"


def _report(scores: "LinkScores") -> str:
    return "\n".join([*_rows(scores), _gold_line(scores), f"Signature: {scores.signature}"])


def _comparison_report(comparison: "LinkComparison", first: Path, second: Path) -> str:
    low, high = comparison.interval
    verdict = f"{second} is better" if high < 0 else f"{first} is better" if low > 0 else "no clear difference"
    return "\n".join(
        [
            f"{'first':>19}{'second':>10}",
            *_rows(comparison.first, comparison.second),
            _gold_line(comparison.first),
            f"AER, second less first: {comparison.difference:+.2f}, 95% interval {low:+.2f} to {high:+.2f}, "
            f"p = {comparison.p_value:.3f}: {verdict}",
            f"Signature: {comparison.signature}",
        ]
    )
