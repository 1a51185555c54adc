"""From a trained model and a bitext to links, chunk by chunk."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from syntalign.alignment.contract import (
    BOTH,
    DIRECTIONS,
    FORWARD,
    REVERSE,
    ChunkSizingScorer,
    KeepsOptions,
    Model,
    RawScoring,
    Scorer,
    SelfSearching,
    SymmetricScorer,
)
from syntalign.alignment.registry import MODELS, flag
from syntalign.alignment.searching import Searcher, SearchOptions
from syntalign.alignment.twins import TwinLinker
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.link_sets import take_links
from syntalign.data.matrices import Matrices
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.errors import UsageError, check_choice
from syntalign.runtime.checkpoints import checkpoint_depends_on, checkpoint_depends_on_large
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.pair_notices import PairNotices, collect_pair_notices, note_pairs
from syntalign.runtime.passes import results_over
from syntalign.runtime.progress import progress
from syntalign.search.posteriors import COMBINATIONS, links_above, links_from_posteriors
from syntalign.search.symmetrize import HEURISTICS, symmetrize

DEFAULT_THRESHOLD = 0.5

_CELLS_IN_A_CHUNK = 1 << 18
_CELLS_IN_A_SEARCHED_CHUNK = 1 << 14  # A search is slower, and Ctrl-C waits for it.
_EITHER = (FORWARD, REVERSE)
_KEPT: dict[str, type] = {
    **dict.fromkeys(("direction", "symmetrize", "search", "prune", "tree_side"), str),
    **dict.fromkeys(("threshold", "cohesion_penalty"), float),
}


@dataclass(frozen=True)
class DecodingOptions:
    """How to choose links. None leaves a choice to the model."""

    direction: str | None = None
    symmetrize: str | None = None
    threshold: float | None = None
    # A symmetrizing heuristic needs a second pass for confidences, so a caller that drops them says so.
    confidences: bool = True
    searching: SearchOptions = field(default_factory=SearchOptions)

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

    def as_settings(self) -> dict[str, Any]:
        """The choices that a stored model keeps, as JSON values."""
        chosen = {name: getattr(self, name) for name in ("direction", "symmetrize", "threshold")}
        chosen |= asdict(self.searching)
        return {name: _KEPT[name](value) for name, value in chosen.items() if value is not None}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "DecodingOptions":
        """The reverse of `as_settings`. Raises ValueError or TypeError for damage."""
        if not isinstance(settings, Mapping):
            raise TypeError("its way to decode cannot be read")
        rest = {}
        for name, value in settings.items():
            if name not in _KEPT or type(value) not in ((str,) if _KEPT[name] is str else (int, float)):
                raise TypeError(f"its setting {name!r} cannot be read")
            rest[name] = value
        own = [rest.pop(name, None) for name in ("direction", "symmetrize", "threshold")]
        try:
            return cls(own[0], own[1], own[2], searching=SearchOptions(**rest))
        except (OverflowError, UsageError) as error:
            raise ValueError(str(error)) from error

    def over(self, stored: "DecodingOptions") -> "DecodingOptions":
        """These choices, and the stored ones wherever they still make sense."""
        if stored == _NO_CHOICES:  # Usual, and worth sparing a single pair the rest.
            return self
        now, then = self.searching, stored.searching
        search = now.search or (None if self.symmetrize else then.search)
        kept = asdict(then)
        if search != then.search:
            # Beside a search without a chart, `prune` was for training alone.
            usable = SearchOptions(search).used() & {"tree_side", *then.used()}
            kept = {name: kept[name] for name in usable}
        kept |= {name: value for name, value in asdict(now).items() if value is not None}
        return DecodingOptions(
            self.direction or (None if self.symmetrize and stored.direction in _EITHER else stored.direction),
            self.symmetrize or (None if search or self.direction in _EITHER else stored.symmetrize),
            stored.threshold if self.threshold is None else self.threshold,
            self.confidences,
            replace(SearchOptions(**kept), search=search),
        )

    def check_for(self, model: str) -> None:
        """Refuse what no model of this name can do, so that nobody waits for its training first."""
        if self.searching.cohesion_penalty is not None and "cohesion_penalty" not in self.searching.used():
            raise UsageError("a cohesion penalty needs a search that follows a tree: dependency, d-itg or hd-itg")
        if MODELS[model].undirected and (self.symmetrize or self.direction in _EITHER):
            raise UsageError(f"{model} scores have no directions; choose a --search, not --direction or --symmetrize")
        if model in MODELS[model].one_way and (self.symmetrize or self.direction == BOTH):
            raise UsageError(
                f"{model} aligns in one direction; leave out --symmetrize and --direction both, or run it with "
                "each --tree-side and join the links with `syntalign symmetrize`"
            )

    def settled(self, model: Model) -> "DecodingOptions":
        """These options with the model's own choices filled in."""
        self.check_for(model.name)
        self._check_used(model)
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

    def _check_used(self, model: Model) -> None:
        used = self.searching.used() if self.searches(model) else set()
        for name, example in (("prune", "itg"), ("tree_side", "d-itg")):
            value = getattr(self.searching, name)
            if value is None or name in used or (isinstance(model, KeepsOptions) and model.keeps(name, value)):
                continue
            raise UsageError(
                f"{flag(name)} {value} would do nothing: this {model.name} model was not trained with it; "
                f"leave it out, train again, or add another search that uses it, such as --search {example}"
            )

    def searches(self, model: Model) -> bool:
        """Whether the model's scores go to a search that is not its own."""
        if self.searching.search is None:
            return isinstance(model, RawScoring)
        if isinstance(model, SelfSearching) and self.searching.search == model.search_name:
            return self.searching.cohesion_penalty is not None
        return True


_NO_CHOICES = DecodingOptions()


def decode(
    model: Model, bitext: Bitext, decoding: DecodingOptions, threads: int, notices: PairNotices | None = None
) -> Iterator[tuple[Chunk, Alignments]]:
    """The links of each chunk of pairs, in order. Whoever passes `notices` reports them, after its last batch."""
    decoding = decoding.settled(model)
    checkpoint_depends_on_large("corpus", bitext)
    checkpoint_depends_on_large("model", model, model.stored)
    checkpoint_depends_on("way to decode", decoding)
    searcher = None
    if decoding.searches(model):
        searcher = Searcher(model, bitext, decoding.searching, str(decoding.direction), decoding.threshold)
    scorer = searcher.scorer if searcher else model.scorer(bitext)
    if isinstance(scorer, ChunkSizingScorer):
        chunks = scorer.chunks()
    else:
        chunks = bitext.chunks(_CELLS_IN_A_SEARCHED_CHUNK if searcher else _CELLS_IN_A_CHUNK, per_pair=1)
    links_of = searcher or partial(_links, scorer, decoding=decoding)
    work = partial(_as_arrays, links_of, bitext.alignable_lengths()[0], bitext.source.tokens, bitext.target.tokens)
    heard, with_twins = notices or PairNotices(), TwinLinker(bitext)
    with progress("Aligning", len(bitext)) as advance:
        results = results_over(chunks, work, threads=threads, description="aligning")
        for chunk, (links, counts, scores, noted) in zip(chunks, results, strict=True):
            heard.add(noted, bitext.pair_name)
            confidences = None if scores.shape != (len(links),) else scores
            found = Alignments(links.astype(np.int32), offsets_from(counts), confidences)
            yield chunk, found if searcher else with_twins(chunk, found)  # A search's constraints come first.
            advance(chunk.size)
    heard.end_batch(len(bitext))
    if notices is None:
        heard.report()


def _as_arrays(
    links_of: Callable[[Chunk], Alignments], alignable: np.ndarray, source: Ragged, target: Ragged, chunk: Chunk
) -> list[np.ndarray]:
    """A chunk's links, their number for each pair, their confidences and any notices, small enough to store or send."""

    def work() -> Alignments:
        if not alignable[chunk.start : chunk.stop].all():
            _note_unaligned(source, target, chunk)
        return links_of(chunk)

    found, noted = collect_pair_notices(work)
    # Links without confidences get one value too many, which tells them from a chunk without links.
    scores = np.zeros(len(found.links) + 1, np.float32) if found.scores is None else found.scores
    return [found.links.astype(np.uint16), np.diff(found.offsets).astype(np.int32), scores, noted]


def _links(scorer: Scorer, chunk: Chunk, decoding: DecodingOptions) -> Alignments:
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
    return scored if threshold is None else take_links(scored, np.flatnonzero(scores > threshold))


def _note_unaligned(source: Ragged, target: Ragged, chunk: Chunk) -> None:
    lengths = np.array([side.lengths_in(slice(*chunk)) for side in (source, target)])
    too_long = lengths.max(axis=0) > MAX_LENGTH
    for pairs, fault in (
        ((lengths.min(axis=0) == 0) & ~too_long, "an empty side"),
        (too_long, f"more than {MAX_LENGTH:,} tokens a side"),
    ):
        note_pairs(f"have {fault}, and so no links", chunk.start + np.flatnonzero(pairs))
