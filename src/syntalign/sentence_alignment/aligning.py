"""Sentence alignment of any number of document pairs, which learn together.

The first pass knows lengths, punctuation and equal strings. Each later one learns a word table and the translator's
habits from the beads of the one before, until the beads settle. A pass scores every bead in a band around the anchors
and the last path, and then looks closely at the likely ones.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.ragged import offsets_from
from syntalign.runtime.chunks import map_in_order, thread_count
from syntalign.sentence_alignment import anchors, form, lattice
from syntalign.sentence_alignment.beads import Beads, DocumentSentences
from syntalign.sentence_alignment.copies import find_copies, without_copies
from syntalign.sentence_alignment.cue_times import Clock, learn_clock, sentence_times
from syntalign.sentence_alignment.encoder_scores import Encode, encoder_scores
from syntalign.sentence_alignment.lattice import IMPOSSIBLE, SHAPES, Band, Gaps
from syntalign.sentence_alignment.settings import Settings
from syntalign.sentence_alignment.table import given_counts, learn_table
from syntalign.sentence_alignment.word_scores import add_word_scores, languages, placed_scores
from syntalign.sentence_alignment.words import Stems

_MOST_PASSES = 7
_SETTLED = 0.95  # The share of beads that a pass must leave as they were.
_WIDE_CORNERS = 1_500_000  # What a pass may spend on stretches without anchors.
_NARROWEST_REACH, _WIDEST_REACH = 20, 500
_TRIAL_CORNERS = 400_000
_LIKELY = 1e-5  # A bead with a lower posterior gets no close look.
_MOST_GAPS = 0.04  # For each bead. A higher rate would feed on itself.
_PARALLEL_LOG_ODDS = 2.5  # Two documents that a user gives as a pair usually are one.
_LEFT_OUT_LOG_ODDS = 8  # Against a pair where little of the shorter document finds a partner.
_PLAIN_SPREAD = 0.6
_PLAIN_LONG_GAP = -10.0


def align_documents(
    pairs: Sequence[tuple[DocumentSentences, DocumentSentences]],
    *,
    translations: Iterable[tuple[str, str, float]] = (),
    encode: Encode | None = None,
    threads: int | None = None,
) -> list[Beads]:
    """The beads of each pair. `translations` are known terms, each pair with the number of times that it counts."""
    workers = thread_count(threads)
    filled = [pair for pair in pairs if all(map(len, pair))]
    found = iter(_Passes(filled, translations, Settings(), workers).run(encode) if filled else ())
    return [next(found) if all(map(len, pair)) else _unrelated(*map(len, pair)) for pair in pairs]


def _unrelated(sources: int, targets: int) -> Beads:
    steps = np.arange(sources + targets + 1)
    corners = np.stack([np.minimum(steps, sources), np.maximum(steps - sources, 0)], axis=1)
    return Beads(corners, np.ones(sources + targets), parallel=False)


class _Path(NamedTuple):
    """Sentences are numbered through all the documents."""

    corners: np.ndarray
    posteriors: np.ndarray
    shapes: np.ndarray  # Expected counts, as in `Style`.
    score: float  # The expected sum of its beads' scores, apart from layout, which unrelated documents may share.
    plain_score: float = 0.0  # The log ratio of the band by what is known beforehand. Only the last pass finds it.

    @classmethod
    def joined(cls, parts: Sequence["_Path"]) -> "_Path":
        return cls(
            np.vstack([parts[0].corners[:1], *(part.corners[1:] for part in parts)]),
            np.concatenate([part.posteriors for part in parts]),
            np.sum([part.shapes for part in parts], axis=0),
            sum(part.score for part in parts),
            sum(part.plain_score for part in parts),
        )

    @property
    def paired_sentences(self) -> float:
        """As expected, on both sides together."""
        return float(self.shapes[: len(SHAPES)] @ SHAPES.sum(axis=1))

    @property
    def paired(self) -> np.ndarray:
        return np.asarray((np.diff(self.corners, axis=0) > 0).all(axis=1))

    @property
    def spans(self) -> np.ndarray:
        """The first source and target sentence of each bead with two sides, and the ones after its last."""
        return np.hstack([self.corners[:-1], self.corners[1:]])[self.paired]


@dataclass
class _Pair:
    """Two documents, and what the passes have found out about them."""

    documents: tuple[DocumentSentences, DocumentSentences]
    path: _Path
    style: form.Style
    times: tuple[np.ndarray | None, np.ndarray | None]
    clock: Clock | None = None


class _Passes:
    def __init__(
        self,
        pairs: Sequence[tuple[DocumentSentences, DocumentSentences]],
        translations: Iterable[tuple[str, str, float]],
        settings: Settings,
        threads: int,
    ) -> None:
        self.settings, self.threads = settings, threads
        stems = Stems()
        self.source, self.target = stems.read([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        self.known = given_counts(stems, self.source, self.target, translations)
        self.classes = form.mark_classes(pairs, self.source, self.target)
        self.index = anchors.Index(self.target)
        self.styles = form.first_styles(self.source, self.target)
        ends = np.stack([offsets_from([len(pair[k]) for pair in pairs]) for k in (0, 1)], axis=1)
        self.pairs = [
            _Pair(
                pair,
                _Path(ends[k : k + 2], np.zeros(1), np.zeros(len(SHAPES) + 2), 0.0),
                self.styles[0],
                (sentence_times(pair[0]), sentence_times(pair[1])),
            )
            for k, pair in enumerate(pairs)
        ]

    def run(self, encode: Encode | None) -> list[Beads]:
        self.settle()
        self.search(self.bands(), last=True, encode=encode)
        return [self.beads(pair, encode is not None) for pair in self.pairs]

    def settle(self) -> None:
        """Every pass but the last, and what they teach."""
        self.learn()
        self.plain_languages, self.plain_marks = self.languages, self.marks.without_structure()
        bands = self.bands(first=True)
        self.choose_style(bands)
        self.search(bands)
        for _ in range(_MOST_PASSES - 2):
            before = self.corner_keys()
            self.learn()
            self.search(self.bands())
            if np.isin(self.corner_keys(), before).mean() >= _SETTLED:
                break
        self.learn()

    def corner_keys(self) -> np.ndarray:
        return np.concatenate([pair.path.corners @ [1 << 32, 1] for pair in self.pairs])

    def choose_style(self, bands: Sequence[tuple[_Pair, Band]]) -> None:
        """Keep the first guess at the style that explains the first documents best."""
        if len(self.styles) > 1:
            tried = bands[: int(np.searchsorted(np.cumsum([band.size for _, band in bands]), _TRIAL_CORNERS)) + 1]
            totals = np.zeros(len(self.styles))
            for pair, band in tried:
                words = self.word_scores(band)
                for k, style in enumerate(self.styles):
                    pair.style = style
                    scores = words + self.form_scores(pair, band)
                    totals[k] += lattice.posteriors(band, scores, self.gaps(pair)).log_total
            self.styles = [self.styles[totals.argmax()]]
        for pair in self.pairs:
            pair.style = self.styles[0]

    def learn(self) -> None:
        source, target, settings = self.source, self.target, self.settings
        lessons, copies = [], []
        for pair in self.pairs:
            spans, weights = pair.path.spans, pair.path.posteriors[pair.path.paired]
            copied = find_copies(source, target, spans)
            useful = (weights > 0) & ~copied
            copies.append(spans[copied])
            lessons.append((spans[useful], weights[useful]))
        spans, weights = (np.concatenate(part) for part in zip(*lessons, strict=True))
        untranslated = np.concatenate(copies)
        translated = without_copies(source, untranslated[:, ::2]), without_copies(target, untranslated[:, 1::2])
        self.table = learn_table(*translated, spans, weights, self.known, settings)
        self.languages = languages(source, target, self.table)
        self.marks = form.learn_marks(self.classes, spans, weights, settings)
        paired = sum(pair.path.paired_sentences for pair in self.pairs)
        self.usual_score = max(sum(pair.path.score for pair in self.pairs), 0) / (paired + 1)
        shapes = np.sum([pair.path.shapes for pair in self.pairs], axis=0)
        common = form.learn_style(source, target, spans, weights, shapes, self.styles[0], settings)
        for pair, (spans, weights) in zip(self.pairs, lessons, strict=True):
            if len(self.pairs) > 1:
                pair.style = form.learn_style(source, target, spans, weights, pair.path.shapes, common, settings)
            else:
                pair.style = common
            if pair.times[0] is not None and pair.times[1] is not None:
                pair.clock = learn_clock(pair.times[0], pair.times[1], spans[:, :2] - pair.path.corners[0])

    def bands(self, first: bool = False) -> list[tuple[_Pair, Band]]:
        chains = [self.index.anchors(self.source, self.table.best, pair.path.corners) for pair in self.pairs]
        sizes = np.concatenate([np.diff(chain, axis=0) for chain in chains])
        wide_rows = sizes[sizes[:, 1] > _NARROWEST_REACH, 0].sum()
        reach = int(np.clip(_WIDE_CORNERS / 2 / (wide_rows + 1), _NARROWEST_REACH, _WIDEST_REACH))
        found = []
        for pair, chain in zip(self.pairs, chains, strict=True):
            starts, lasts = anchors.corridor(chain, 2 if first else 1, reach)
            if not first:
                low, high = anchors.corridor(pair.path.corners, self.settings.margin, _NARROWEST_REACH)
                starts, lasts = np.minimum(starts, low), np.maximum(lasts, high)
            found += [(pair, band) for band in anchors.pieces(starts, lasts, chain)]
        return found

    def search(self, bands: Sequence[tuple[_Pair, Band]], *, last: bool = False, encode: Encode | None = None) -> None:
        parts: dict[int, list[_Path]] = {}
        # An encoder has threads of its own.
        paths = map_in_order(lambda job: self.path(*job, last, encode), bands, 1 if encode else self.threads)
        for (pair, _), path in zip(bands, paths, strict=True):
            parts.setdefault(id(pair), []).append(path)
        for pair in self.pairs:
            pair.path = _Path.joined(parts[id(pair)])

    def form_scores(self, pair: _Pair, band: Band) -> np.ndarray:
        times = None
        if pair.clock is not None:
            rows, columns = (np.stack(band.corners(np.arange(band.size)), axis=1) - pair.path.corners[0]).T
            times = pair.clock.scores(rows, columns, 0), pair.clock.scores(rows - 1, columns - 1, 1)
        return form.form_scores(band, self.source, self.target, pair.style, self.marks, times, self.settings)

    def word_scores(self, band: Band) -> np.ndarray:
        scores = np.zeros((band.size, len(SHAPES)), np.float32)
        add_word_scores(band, *self.languages, self.settings.words, scores)
        return scores

    def gaps(self, pair: _Pair, last: bool = False) -> Gaps:
        settings = self.settings
        rates = np.minimum(pair.style.shapes[-2:] * math.exp(last * settings.last_gap_open), _MOST_GAPS)
        # The search finds some likeness even in unrelated passages, and more of it the richer the table is.
        unrelated = settings.long_extend + settings.unrelated * min(self.usual_score, 4)
        return Gaps(np.append(np.log(rates), [settings.long_open] * 2), np.repeat([settings.gap_extend, unrelated], 2))

    def plain_score(self, pair: _Pair, band: Band) -> float:
        """Nothing here was learned from the beads but one ratio, so unrelated documents cannot score well by habit."""
        style = self.styles[0]._replace(ratio=pair.style.ratio, spread=_PLAIN_SPREAD)
        scores = form.form_scores(band, self.source, self.target, style, self.plain_marks, None, self.settings)
        add_word_scores(band, *self.plain_languages, self.settings.words, scores)
        gaps = Gaps(np.append(np.log(style.shapes[-2:]), [_PLAIN_LONG_GAP] * 2), np.repeat([-1.0, 0.0], 2))
        return lattice.posteriors(band, scores, gaps).log_total

    def path(self, pair: _Pair, band: Band, last: bool, encode: Encode | None) -> _Path:
        settings, scores = self.settings, self.form_scores(pair, band)
        likely = lattice.posteriors(band, scores + self.word_scores(band), self.gaps(pair)).beads > _LIKELY
        numbers, shapes = np.divmod(np.flatnonzero(likely), len(SHAPES))
        ends = np.stack(band.corners(numbers), axis=1)
        spans = np.hstack([ends - SHAPES[shapes], ends])
        local = spans - np.tile(pair.path.corners[0], 2)
        form_weight, word_weight = (settings.last_form, settings.last_placed) if last else (1, settings.placed)
        if encode is not None:
            word_weight = settings.placed_with_encoder
        close = form_weight * scores[numbers, shapes] + word_weight * placed_scores(spans, *self.languages, settings)
        if encode is not None and len(spans):
            sources, targets = (document.texts for document in pair.documents)
            close += settings.encoder * encoder_scores(local, sources, targets, encode, settings)
        scores[:] = IMPOSSIBLE
        scores[numbers, shapes] = close
        found = lattice.posteriors(band, scores, self.gaps(pair, last))

        layout = self.marks.structure_scores(spans)
        if pair.clock is not None and not pair.clock.is_telling:
            layout += pair.clock.scores(local[:, 0], local[:, 1], 0)
            layout += pair.clock.scores(local[:, 2] - 1, local[:, 3] - 1, 1)
        shares = found.beads[numbers, shapes].astype(float)
        opened = [np.diff(one, prepend=0).clip(0).sum() for one in (found.unpaired_sources, found.unpaired_targets)]
        return _Path(
            *lattice.best_path(band, found, settings.price),
            np.append(np.bincount(shapes, shares, len(SHAPES)), opened),
            float((shares * (close - form_weight * layout)).sum()),
            self.plain_score(pair, band) if last else 0.0,
        )

    def parallel_log_odds(self, pair: _Pair, with_encoder: bool) -> float:
        """The mean of the plain and the learned evidence, less what the search would find in unrelated text."""
        path, sentences = pair.path, len(self.source.endings) + len(self.target.endings)
        by_chance = min(max(0.2 * math.log(sentences / 30), 0), 0.9) + 0.8 * with_encoder  # For each sentence.
        left_out = max(1 - path.paired_sentences / (2 * min(map(len, pair.documents))), 0)
        evidence = (path.plain_score + path.score - by_chance * path.paired_sentences) / 2
        return _PARALLEL_LOG_ODDS + evidence - _LEFT_OUT_LOG_ODDS * left_out

    def beads(self, pair: _Pair, with_encoder: bool) -> Beads:
        path, settings = pair.path, self.settings
        copied = find_copies(self.source, self.target, path.spans)
        log_odds = self.parallel_log_odds(pair, with_encoder)
        if log_odds < 0 or copied.all():
            return _unrelated(*map(len, pair.documents))
        odds = np.clip(path.posteriors, 1e-4, 1 - 1e-4)
        odds = (odds / (1 - odds)) ** settings.calibration_slope * math.exp(settings.calibration_shift)
        confidences, paired = odds / (1 + odds), np.flatnonzero(path.paired)
        confidences[paired] *= ~copied / (1 + math.exp(-log_odds))
        return Beads(path.corners - path.corners[0], confidences, parallel=True)
