"""One HTML file that holds its data, script and styles, and may load nothing else. assets/corpus.js reads the data."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from syntalign import __version__
from syntalign.data.findings import KINDS
from syntalign.data.vectors import Vectors
from syntalign.evaluation.links import score_links
from syntalign.report.corpus import Reference, ScoredCorpus
from syntalign.report.documents import documents_contents
from syntalign.report.pairs import ShownPair, ShownSentence, counted, pairs_of, visible
from syntalign.report.sampling import PageSample, WordSummary, form_of

# Joined in this order, the scripts share one scope.
_SCRIPTS = (
    "elements",
    "corpus",
    "search",
    "units",
    "highlight",
    "arcs",
    "links",
    "matrix",
    "pair",
    "map",
    "word",
    "documents",
    "findings",
    "terms",
    "list",
    "address",
    "app",
)
_STYLES = ("theme", "layout", "diagrams", "documents", "units")
_LONGEST_TITLE = 200
_SCORE_BINS = 20
_PLAIN_SCORES = "A pair's score is the share of its words that have a link."
# For each language, at a byte a dimension.
_VECTOR_BYTES = 500_000


def page_html(title: str, contents: dict[str, Any]) -> str:
    """The contents are pairs, findings or terms, with the `facts`, `notes` and `sides` that every page has."""
    contents = {"version": __version__, "pairs": [], "references": [], **contents}
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, no text can end the script element or open a comment in it.
    data = json.dumps(contents, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        title=escape(visible(title, _LONGEST_TITLE)), policy=policy, style=style, data=data, script=script
    )


def _asset(name: str) -> str:
    return files("syntalign.report").joinpath("assets", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def fact(count: int, noun: str) -> tuple[str, str]:
    return f"{count:,}", noun if count == 1 else f"{noun}s"


def plain_sides(languages: Sequence[str | None]) -> list[dict[str, Any]]:
    return [
        {"name": name, "language": language and visible(language), "entries": []}
        for name, language in zip(("source", "target"), languages, strict=True)
    ]


def page_contents(
    corpus: ScoredCorpus, sample: PageSample, chosen: int, vectors: Sequence[Vectors] | None
) -> dict[str, Any]:
    """`chosen` is how many pairs the sample was drawn from."""
    pairs = list(pairs_of(corpus, sample.rows))
    labels: dict[str, int] = {}
    records = [_pair(pair, corpus.references, labels) for pair in pairs]
    for row, record in zip(sample.rows.tolist(), records, strict=True):
        if corpus.faults and row in corpus.faults:
            record["fault"] = KINDS[corpus.faults[row]]
    sides = plain_sides([corpus.bitext.source.language, corpus.bitext.target.language])
    for side, record in enumerate(sides):
        spellings = _spellings([(pair.source, pair.target)[side].words for pair in pairs])
        entries = sample.translations.entries(side, spellings)
        record["entries"] = [[spellings[form], *entry] for form, entry in entries.items()]
        record["vectors"] = _vectors(vectors[side], entries) if vectors else None
    return {
        "facts": _facts(corpus),
        "notes": _sampling(corpus, sample, chosen) + [_PLAIN_SCORES] * (corpus.faults is None),
        "histogram": np.histogram(corpus.scores, _SCORE_BINS, (0, 1))[0].tolist(),
        "references": [{"name": visible(each.name), "gold": each.is_gold} for each in corpus.references],
        "labels": list(labels),
        "sides": sides,
        "pairs": records,
        # A page of chosen pairs must not give away the rest of the text.
        "documents": documents_contents(corpus.documents) if corpus.documents and chosen == len(corpus) else None,
    }


def _pair(pair: ShownPair, references: Sequence[Reference], labels: dict[str, int]) -> dict[str, Any]:
    record: dict[str, Any] = {
        "number": pair.number + 1,
        "score": round(pair.score or 0.0, 3),
        "sides": [_sentence(sentence, labels) for sentence in (pair.source, pair.target)],
        "links": [[*link, colour] for link, colour in zip(pair.links, pair.colours, strict=True)],
    }
    if pair.origin:
        record["origin"] = pair.origin
    if pair.confidences is not None:
        record["percents"] = [round(100 * confidence) for confidence in pair.confidences]
    if pair.differences:
        found = {each.reference.is_gold: each[1:] for each in pair.differences}
        record["differences"] = [found.get(reference.is_gold) for reference in references]
    return record


def _sentence(sentence: ShownSentence, labels: dict[str, int]) -> dict[str, Any]:
    fields = sentence._asdict()
    for name in ("relations", "tags"):
        fields[name] = [labels.setdefault(label, len(labels)) for label in fields[name]]
    return {name: value for name, value in fields.items() if value or name == "words"}


def _spellings(sentences: list[list[str]]) -> dict[str, str]:
    """Each form's usual spelling. The first word of a sentence counts only where there is no other."""
    later = Counter(word for words in sentences for word in words[1:])
    firsts = [words[0] for words in sentences if words]
    return {form_of(word): word for word in [*firsts, *(word for word, _ in reversed(later.most_common()))]}


def _vectors(vectors: Vectors, entries: dict[str, WordSummary]) -> dict[str, Any]:
    """The most frequent words' vectors, each scaled to fill a signed byte; cosines move by about 0.001."""
    rows: dict[str, int] = {}
    for row, word in enumerate(vectors.words):
        rows.setdefault(form_of(word), row)
    dimensions = vectors.matrix.shape[1]
    forms = [form for form in entries if form in rows][: _VECTOR_BYTES // max(dimensions, 1)]
    matrix = vectors.matrix[[rows[form] for form in forms]]
    scaled = np.round(127 * (matrix / np.abs(matrix).max(axis=1, keepdims=True, initial=1e-30))).astype(np.int8)
    return {"forms": forms, "dimensions": dimensions, "bytes": b64encode(scaled.tobytes()).decode()}


def _facts(corpus: ScoredCorpus) -> list[tuple[str, str]]:
    facts = [fact(corpus.total, "pair")]
    of = "" if len(corpus) == corpus.total else f" in {len(corpus):,} pairs"
    facts.append((f"{len(corpus.links.links):,}", f"links{of}"))
    if len(corpus):
        facts.append((f"{corpus.scores.mean():.2f}", "mean score"))
    for name, is_gold, links in corpus.references:
        scores = score_links(links, corpus.links[: len(links.sure)])
        on = "" if scores.pairs == corpus.total else f", {counted(scores.pairs, 'pair')}"
        if is_gold:
            facts += [(f"{scores.aer:.1f}", f"AER{on}"), (f"{scores.precision:.1f}", "precision")]
            facts.append((f"{scores.recall:.1f}", "recall"))
        else:
            facts.append((f"{100 - scores.aer:.1f}%", f"agreement with {visible(name)}{on}"))
    return facts


def _sampling(corpus: ScoredCorpus, sample: PageSample, chosen: int) -> list[str]:
    """A headline, then whatever else the reader should know of what the page leaves out."""
    held = len(sample.rows)
    if held == corpus.total:
        return ["This page holds every pair."]
    notes = [f"This page holds {held:,} of the {corpus.total:,} pairs."]
    if chosen < len(corpus):
        notes.append(f"{counted(chosen, 'pair')} matched what was asked for.")
    if sample.reasons:
        notes.append(f"The sample: {', '.join(f'{count:,} {reason}' for reason, count in sample.reasons.items())}.")
    if len(corpus) < corpus.total:
        notes.append(f"Only a sample of {len(corpus):,} pairs was scored.")
    if sample.translations.pairs < corpus.total:
        notes.append(f"Words and translations were counted in a sample of {sample.translations.pairs:,} pairs.")
    return notes
