"""The data that the page's script reads; assets/corpus.js is the other end."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from syntalign import __version__
from syntalign.data.vectors import Vectors
from syntalign.evaluation.links import score_links
from syntalign.report.characters import counted, visible
from syntalign.report.pairs import Pair, Sentence, pairs_of
from syntalign.report.sampling import Sample
from syntalign.report.subject import Reference, Subject
from syntalign.report.words import Entry, form_of

_SCORE_BINS = 20
_PLAIN_SCORES = "A pair's score is the share of its words that have a link."
# For each language, at a byte a dimension.
_VECTOR_BYTES = 500_000


def page_contents(subject: Subject, sample: Sample, chosen: int, vectors: Sequence[Vectors] | None) -> dict[str, Any]:
    """`chosen` is how many pairs the sample was drawn from."""
    pairs = list(pairs_of(subject, sample.rows))
    labels: dict[str, int] = {}
    records = [_pair(pair, subject.references, labels) for pair in pairs]
    sides = []
    for side, (name, text) in enumerate((("source", subject.bitext.source), ("target", subject.bitext.target))):
        spellings = _spellings([(pair.source, pair.target)[side].words for pair in pairs])
        entries = sample.translations.entries(side, spellings)
        sides.append(
            {
                "name": name,
                "language": text.language and visible(text.language),
                "entries": [[spellings[form], *entry] for form, entry in entries.items()],
                "vectors": _vectors(vectors[side], entries) if vectors else None,
            }
        )
    return {
        "version": __version__,
        "facts": _facts(subject),
        "notes": _sampling(subject, sample, chosen) + ([] if subject.scored_by_model else [_PLAIN_SCORES]),
        "histogram": np.histogram(subject.scores, _SCORE_BINS, (0, 1))[0].tolist(),
        "references": [{"name": visible(each.name), "gold": each.is_gold} for each in subject.references],
        "labels": list(labels),
        "sides": sides,
        "pairs": records,
    }


def _pair(pair: Pair, references: Sequence[Reference], labels: dict[str, int]) -> dict[str, Any]:
    record: dict[str, Any] = {
        "number": pair.number + 1,
        "score": round(pair.score, 3),
        "sides": [_sentence(sentence, labels) for sentence in (pair.source, pair.target)],
        "links": [[*link, colour] for link, colour in zip(pair.links, pair.colours, strict=True)],
    }
    if pair.confidences is not None:
        record["percents"] = [round(100 * confidence) for confidence in pair.confidences]
    if pair.differences:
        found = {each.reference.is_gold: each[1:] for each in pair.differences}
        record["differences"] = [found.get(reference.is_gold) for reference in references]
    return record


def _sentence(sentence: Sentence, labels: dict[str, int]) -> dict[str, Any]:
    fields = sentence._asdict()
    for name in ("relations", "tags"):
        fields[name] = [labels.setdefault(label, len(labels)) for label in fields[name]]
    return {name: value for name, value in fields.items() if value or name == "words"}


def _spellings(sentences: list[list[str]]) -> dict[str, str]:
    """Each form's usual spelling. The first word of a sentence counts only where there is no other."""
    later = Counter(word for words in sentences for word in words[1:])
    firsts = [words[0] for words in sentences if words]
    return {form_of(word): word for word in [*firsts, *(word for word, _ in reversed(later.most_common()))]}


def _vectors(vectors: Vectors, entries: dict[str, Entry]) -> dict[str, Any]:
    """The most frequent words' vectors, each scaled to fill a signed byte; cosines move by about 0.001."""
    rows: dict[str, int] = {}
    for row, word in enumerate(vectors.words):
        rows.setdefault(form_of(word), row)
    dimensions = vectors.matrix.shape[1]
    forms = [form for form in entries if form in rows][: _VECTOR_BYTES // max(dimensions, 1)]
    matrix = vectors.matrix[[rows[form] for form in forms]]
    scaled = np.round(127 * (matrix / np.abs(matrix).max(axis=1, keepdims=True, initial=1e-30))).astype(np.int8)
    return {"forms": forms, "dimensions": dimensions, "bytes": b64encode(scaled.tobytes()).decode()}


def _facts(subject: Subject) -> list[tuple[str, str]]:
    facts = [(f"{subject.total:,}", "pair" if subject.total == 1 else "pairs")]
    of = "" if len(subject) == subject.total else f" in {len(subject):,} pairs"
    facts.append((f"{len(subject.links.links):,}", f"links{of}"))
    if len(subject):
        facts.append((f"{subject.scores.mean():.2f}", "mean score"))
    for name, is_gold, links in subject.references:
        scores = score_links(links, subject.links[: len(links.sure)])
        on = "" if scores.pairs == subject.total else f", {counted(scores.pairs, 'pair')}"
        if is_gold:
            facts += [(f"{scores.aer:.1f}", f"AER{on}"), (f"{scores.precision:.1f}", "precision")]
            facts.append((f"{scores.recall:.1f}", "recall"))
        else:
            facts.append((f"{100 - scores.aer:.1f}%", f"agreement with {visible(name)}{on}"))
    return facts


def _sampling(subject: Subject, sample: Sample, chosen: int) -> list[str]:
    """A headline, then whatever else the reader should know of what the page leaves out."""
    held = len(sample.rows)
    if held == subject.total:
        return ["This page holds every pair."]
    notes = [f"This page holds {held:,} of the {subject.total:,} pairs."]
    if chosen < len(subject):
        notes.append(f"{counted(chosen, 'pair')} matched what was asked for.")
    if sample.reasons:
        notes.append(f"The sample: {', '.join(f'{count:,} {reason}' for reason, count in sample.reasons.items())}.")
    if len(subject) < subject.total:
        notes.append(f"Only a sample of {len(subject):,} pairs was scored.")
    if sample.translations.pairs < subject.total:
        notes.append(f"Words and translations were counted in a sample of {sample.translations.pairs:,} pairs.")
    return notes
