"""The page of `terms`. assets/terms.js reads its data."""

from collections.abc import Sequence
from typing import Any

from syntalign.data.terms import Concept, Example, Variant
from syntalign.report.page import fact, page_html, plain_sides
from syntalign.report.pairs import LONGEST_NAME, file_names, visible
from syntalign.report.units import marked_text, unit_of

MOST_CONCEPTS = 20_000


def terms_page(concepts: Sequence[Concept], *, title: str, languages: Sequence[str | None] = (None, None)) -> str:
    """The concepts come best first."""
    held = concepts[:MOST_CONCEPTS]
    names = file_names(example.file for one in held for variant in one.variants for example in variant.examples)
    notes = ["This page holds every term."]
    if len(held) < len(concepts):
        notes = [f"This page holds the best {len(held):,} terms.", "A table, such as -o terms.csv, has them all."]
    contents = {
        "facts": [fact(len(concepts), "term"), fact(sum(len(one.variants) for one in concepts), "variant")],
        "notes": notes,
        "sides": plain_sides(languages),
        "terms": [[round(one.score, 3), [_variant(variant, names) for variant in one.variants]] for one in held],
    }
    return page_html(title, contents)


def _variant(variant: Variant, names: dict[str, str]) -> dict[str, Any]:
    return {
        "terms": [visible(term, LONGEST_NAME) for term in (variant.source, variant.target)],
        "status": visible(variant.status),
        "count": int(variant.count),
        "notes": [[visible(title), marked_text(text)] for title, text in variant.notes],
        "examples": [_example(example, names) for example in variant.examples],
    }


def _example(example: Example, names: dict[str, str]) -> list[Any]:
    sides = (example.source, example.source_span), (example.target, example.target_span)
    texts = [marked_text(text, [span] if span else []) for text, span in sides]
    return [*unit_of(example, names), texts]
