"""From a trained model and a bitext to links, chunk by chunk."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from syntalign.alignment.contract import (
    BOTH,
    DIRECTIONS,
    FORWARD,
    REVERSE,
    Chunking,
    Model,
    Reporting,
    Scorer,
    SelfSearching,
    SymmetricScorer,
)
from syntalign.alignment.models import ASSOCIATIONS, MODELS
from syntalign.alignment.searching import Searcher, Searching
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.link_sets import picked
from syntalign.data.matrices import Matrices
from syntalign.errors import UsageError, check_choice
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import log, progress
from syntalign.search.posteriors import COMBINATIONS, links_above, links_from_posteriors
from syntalign.search.symmetrize import HEURISTICS, symmetrize

DEFAULT_THRESHOLD = 0.5

_CELLS_IN_A_CHUNK = 1 << 18
_CELLS_IN_A_SEARCHED_CHUNK = 1 << 14  # A search is slower, and Ctrl-C waits for it.
_EITHER = (FORWARD, REVERSE)


@dataclass(frozen=True)
class Decoding:
    """How to choose links. None leaves a choice to the model."""

    direction: str | None = None
    symmetrize: str | None = None
    threshold: float | None = None
    # A symmetrizing heuristic needs a second pass for confidences, so a caller that drops them says so.
    confidences: bool = True
    searching: Searching = field(default_factory=Searching)

    def __post_init__(self) -> None:
        if self.direction is not None:
            check_choice("direction", self.direction, DIRECTIONS)
        if self.symmetrize is not None:
            check_choice("way to symmetrize", self.symmetrize, (*HEURISTICS, *COMBINATIONS))
            if self.searching.search is not None:
                raise UsageError("a search joins the two directions itself; leave out --symmetrize or --search")
            if self.direction in _EITHER:
                raise UsageError(f"symmetrizing needs both directions, not only the {self.direction} one")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise UsageError(f"the threshold must lie between 0 and 1, not {self.threshold}")

    def check_for(self, model: str) -> None:
        """Refuse what no model of this name can do, so that nobody waits for its training first."""
        if MODELS[model].undirected and (self.symmetrize or self.direction in _EITHER):
            raise UsageError(f"{model} scores have no directions; choose a --search, not --direction or --symmetrize")
        if MODELS[model].one_way and (self.symmetrize or self.direction == BOTH):
            raise UsageError(
                f"{model} aligns in one direction; leave out --symmetrize and --direction both, or run it with "
                "each --tree-side and join the links with `syntalign symmetrize`"
            )

    def settled(self, model: Model) -> "Decoding":
        """These options with the model's own choices filled in."""
        self.check_for(model.name)
        trained = BOTH if len(model.directions) == 2 else model.directions[0]
        direction = self.direction or (BOTH if self.symmetrize else trained)
        if trained not in (BOTH, direction):
            raise UsageError(f"this model knows only the {trained} direction; train it with --direction {direction}")
        method = self.symmetrize
        if direction == BOTH and method is None and not self.searches(model):
            method = MODELS[model.name].symmetrize
            if method in HEURISTICS and self.threshold is not None:
                method = "soft-union"  # A heuristic could only lose links to a threshold, never gain any.
        return replace(self, direction=direction, symmetrize=method)

    def searches(self, model: Model) -> bool:
        """Whether the model's scores go to a search that is not its own."""
        if isinstance(model, SelfSearching) and self.searching.search == model.search_name:
            return self.searching.cohesion_penalty is not None
        return self.searching.search is not None or model.name in ASSOCIATIONS


def decode(model: Model, bitext: Bitext, decoding: Decoding, threads: int) -> Iterator[tuple[Chunk, Alignments]]:
    """The links of each chunk of pairs, in order."""
    decoding = decoding.settled(model)
    source_lengths, target_lengths = bitext.alignable_lengths()
    if not source_lengths.all():
        _notice_unaligned(bitext, source_lengths == 0)
    costs = source_lengths * target_lengths + 1
    searcher = None
    if decoding.searches(model):
        searcher = Searcher(model, bitext, decoding.searching, str(decoding.direction), decoding.threshold)
    scorer = searcher.scorer if searcher else model.scorer(bitext)
    if isinstance(scorer, Chunking):
        chunks = scorer.chunks()
    else:
        chunks = split_by_cost(costs, _CELLS_IN_A_SEARCHED_CHUNK if searcher else _CELLS_IN_A_CHUNK)
    links_of = searcher or partial(_links, scorer, decoding=decoding)
    results = map_in_order(links_of, chunks, threads if len(chunks) > 1 else 1)
    with progress("Aligning", len(bitext)) as advance:
        for chunk, links in zip(chunks, results, strict=True):
            yield chunk, links
            advance(chunk.size)
    if isinstance(scorer, Reporting):
        scorer.report()
    if searcher:
        searcher.bound.notice_fallbacks()


def _links(scorer: Scorer, chunk: Chunk, decoding: Decoding) -> Alignments:
    method, threshold = decoding.symmetrize, decoding.threshold
    if method is None and decoding.direction == BOTH:
        return cast(SymmetricScorer, scorer).symmetric_links(chunk, threshold)
    if method is None:
        directions = [str(decoding.direction)]
        if threshold is None:
            return scorer.best_links(chunk, directions)[0]
        return links_above(scorer.posteriors(chunk, directions)[0], threshold)
    if method in COMBINATIONS:
        forward, reverse = scorer.posteriors(chunk, _EITHER)
        return links_from_posteriors(forward, reverse, method, DEFAULT_THRESHOLD if threshold is None else threshold)
    forward_links, reverse_links = scorer.best_links(chunk, _EITHER)
    links = symmetrize(forward_links, reverse_links, method)
    if threshold is None and not decoding.confidences:
        return links
    return _with_confidences(links, scorer.posteriors(chunk, _EITHER), threshold)


def _with_confidences(links: Alignments, posteriors: list[Matrices], threshold: float | None) -> Alignments:
    """Give each link the mean of its two posteriors, and keep those above the threshold."""
    forward, reverse = posteriors
    pairs = links.pair_numbers()
    cells = forward.offsets[pairs] + links.links[:, 0] * forward.columns[pairs] + links.links[:, 1]
    scores = np.minimum((forward.values[cells] + reverse.values[cells]) / 2, 1)
    scored = Alignments(links.links, links.offsets, scores)
    return scored if threshold is None else picked(scored, np.flatnonzero(scores > threshold))


def _notice_unaligned(bitext: Bitext, unaligned: np.ndarray) -> None:
    too_long = np.maximum(bitext.source.tokens.lengths, bitext.target.tokens.lengths) > MAX_LENGTH
    for pairs, fault in (
        (unaligned & ~too_long, "an empty side"),
        (too_long, f"more than {MAX_LENGTH:,} tokens a side"),
    ):
        if count := np.count_nonzero(pairs):
            subject = "1 pair has" if count == 1 else f"{count:,} pairs have"
            log.warning(f"{subject} {fault}, and so no links; the first is pair {pairs.argmax() + 1:,}.")
