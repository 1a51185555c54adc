"""fast_align's training and forced alignment on the diagonal model, with its output and its log."""

import math
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

import numpy as np

from syntalign.alignment.classical.diagonal import Diagonal, PositionGroups
from syntalign.alignment.shared.corpus import CELLS_A_CHUNK, Corpus, corpus_sides
from syntalign.alignment.shared.em import PassTotals, e_step_by_word
from syntalign.alignment.shared.grid import MAX_TENSION, NULL_AS_A_WORD, Sentences, cell_counts
from syntalign.alignment.shared.lexicon import LEAST_PROBABILITY, LexicalTable
from syntalign.alignment.shared.scoring import word_ids
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.ragged import offsets_from
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.formats import fast_align as files
from syntalign.formats.pharaoh import write_links
from syntalign.linking.in_step import notice_slips
from syntalign.linking.source import notice_few_pairs
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost, thread_count
from syntalign.runtime.output import open_output
from syntalign.runtime.progress import log, progress

_UNSEEN = 1e-9


@dataclass(frozen=True)
class FastAlignSettings:
    """fast_align's options, under their long names."""

    input: str
    reverse: bool = False
    iterations: int = 5
    favor_diagonal: bool = False
    optimize_tension: bool = False
    variational_bayes: bool = False
    alpha: float = 0.01
    p0: float = 0.08
    diagonal_tension: float = 4.0
    no_null_word: bool = False
    conditional_probabilities: str = ""
    beam_threshold: float = -4.0
    force_align: str = ""
    mean_srclen_multiplier: float = 1.0
    thread_buffer_size: int = 10_000  # Has no effect.
    print_scores: bool = False

    def __post_init__(self) -> None:
        limits = {
            "-I must be 1 or more": self.iterations >= 1 or bool(self.force_align),
            "--alpha must be > 0": self.alpha > 0 or not self.variational_bayes,
            "-q must be at least 0 and below 1": 0 <= self.p0 < 1,
            f"-T must be from 0 to {MAX_TENSION:g}": 0 <= self.diagonal_tension <= MAX_TENSION,
            "-m must be 0 or more": self.mean_srclen_multiplier >= 0,
        }
        for message, holds in limits.items():
            if not holds:
                raise InputError(message)

    def first_stage(self) -> Diagonal:
        null = 0.0 if self.no_null_word else self.p0 if self.favor_diagonal else NULL_AS_A_WORD
        tension = self.diagonal_tension if self.favor_diagonal else 0.0
        return Diagonal(tension, null, self.alpha if self.variational_bayes else None)

    @property
    def loss_a_word(self) -> float:
        """With -d and -N, fast_align still sets NULL's share of the probability aside."""
        return math.log1p(-self.p0) if self.favor_diagonal and self.no_null_word else 0.0


class FastAlignModel(NamedTuple):
    given: Vocabulary
    generated: Vocabulary
    stage: Diagonal
    lexicon: LexicalTable
    length_ratio: float


class _Aligned(NamedTuple):
    """Consecutive pairs' results. A pair that cannot be aligned has no links and a score of -inf."""

    links: Alignments  # In the order of the generated words.
    scores: np.ndarray
    log_likelihood: float


def run(settings: FastAlignSettings) -> None:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    threads = thread_count(int(asked) or None if asked.isdecimal() else None)
    (_force_align if settings.force_align else _train_and_align)(settings, threads)


def _train_and_align(settings: FastAlignSettings, threads: int) -> None:
    bitext = files.read_corpus(settings.input)
    corpus = Corpus(*corpus_sides(bitext.swapped() if settings.reverse else bitext, str), threads)
    notice_unalignable(bitext, 0)
    notice_few_pairs(bitext)
    notice_slips(bitext)
    with progress("Aligning", settings.iterations) as advance, open_output(None) as output:
        corpus = replace(corpus, advance=advance)
        model = _train(settings, corpus)
        _say(f"ITERATION {settings.iterations} (FINAL)")
        log_likelihood = 0.0
        for aligned in align_pairs(bitext, model, settings, threads):
            log_likelihood += aligned.log_likelihood
            advance(len(aligned.scores) / len(bitext))
            if settings.print_scores:
                lines = zip(aligned.links, aligned.scores.tolist(), strict=True)
                _write(output, [f"{' '.join(_spelt(links))} ||| {score:g}\n" for links, score in lines])
            else:
                write_links(aligned.links, output)
        _report(PassTotals(log_likelihood, 0.0, 0.0), corpus)
    if settings.conditional_probabilities:
        _say(f"conditional probabilities: {settings.conditional_probabilities}")
        with open_output(settings.conditional_probabilities) as stream:
            files.write_table(_as_table(model, settings.beam_threshold), stream)


def _train(settings: FastAlignSettings, corpus: Corpus) -> FastAlignModel:
    """All iterations but the last, which only aligns."""
    given, generated = corpus.given, corpus.generated
    ratio = float(np.mean(generated.sentences.lengths / given.sentences.lengths))
    _say("INITIAL PASS ", f"expected target length = source length * {ratio:g}")
    stage, words = settings.first_stage(), len(generated.sentences.words)
    lexicon = LexicalTable.constant(len(given.vocabulary), len(generated.vocabulary), _UNSEEN)
    for iteration in range(1, settings.iterations):
        _say(f"ITERATION {iteration}")
        counts, totals = e_step_by_word(lexicon, corpus, stage.tension, stage.null, origin=0.0)
        _report(totals._replace(log_likelihood=totals.log_likelihood + words * settings.loss_a_word), corpus)
        if settings.favor_diagonal and settings.optimize_tension and iteration > 1:
            stage = replace(
                stage, tension=_next_tension(PositionGroups.of(corpus), stage.tension, totals.distance / words)
            )
        lexicon = stage.estimate(counts, corpus.threads)
    return FastAlignModel(given.vocabulary, generated.vocabulary, stage, lexicon.indexed(), ratio)


def _next_tension(rows: PositionGroups, tension: float, mean_distance: float) -> float:
    """fast_align's gradient steps with their known slips, since its links depend on where they end.

    It measures distances from one position too early (hence `origin=0`), and divides by the Z of exchanged lengths,
    in which a negative number of terms wraps around.
    """
    exchanged = PositionGroups.at(rows.generated, rows.given, rows.position, rows.words)
    exchanged = exchanged._replace(above=exchanged.above % 2**32)
    for step in range(1, 9):
        usable = max(tension, 1e-3)
        expected = float(np.average(rows.moments(usable)[1] / exchanged.moments(usable)[0], weights=rows.words))
        _say(f"  {step}  model al-feat: {-expected:g} (tension={tension:g})")
        tension = min(max(tension + 20 * (expected - mean_distance), 0.1), 14.0)
    _say(f"     final tension: {tension:g}")
    return tension


def _force_align(settings: FastAlignSettings, threads: int) -> None:
    table = files.read_table(settings.force_align)
    _say(f"Loaded {len(table.given)} translation parameters.")
    model = model_from_table(table, settings)
    total, lines_before = 0.0, 0
    with open_output(None) as output:
        for block in files.blocks_on_arrival(settings.input):
            bitext = files.divide_lines([block])
            lines: list[str] = []
            notice_unalignable(bitext, lines_before)
            for aligned in align_pairs(bitext, model, settings, threads if len(bitext) > 100 else 1):
                total += aligned.scores[np.isfinite(aligned.scores)].sum()
                for links, score in zip(aligned.links, aligned.scores.tolist(), strict=True):
                    source, target = bitext.source.sentence(len(lines)), bitext.target.sentence(len(lines))
                    lines.append(" ".join([*source, "|||", *target, "|||", *_spelt(links), "|||", f"{score:g}\n"]))
            _write(output, lines)
            output.flush()
            lines_before += len(lines)
    _say(f"TOTAL LOG PROB {total:g}")


def align_pairs(bitext: Bitext, model: FastAlignModel, settings: FastAlignSettings, threads: int) -> Iterator[_Aligned]:
    bitext = bitext.swapped() if settings.reverse else bitext
    lengths = bitext.alignable_lengths()
    kept = lengths[0] > 0
    kept_before = offsets_from(kept)
    given = Sentences.select(bitext.source, kept, word_ids(bitext.source.vocabulary.words, model.given))
    generated = Sentences.select(bitext.target, kept, word_ids(bitext.target.vocabulary.words, model.generated))

    def align_chunk(chunk: Chunk) -> _Aligned:
        pairs, scores = np.flatnonzero(kept[chunk.start : chunk.stop]), np.full(chunk.size, -np.inf)
        if not len(pairs):
            return _Aligned(Alignments.from_lists([[]] * chunk.size), scores, 0.0)
        part = Chunk(kept_before[chunk.start], kept_before[chunk.stop])
        grid = model.lexicon.look_up(given.part(part), generated.part(part))[0]
        choices, inference = model.stage.decode(grid)
        words = grid.generated.lengths
        log_likelihoods = inference.log_likelihoods + words * settings.loss_a_word
        scores[pairs] = log_likelihoods + _log_poisson(words, 0.05 + model.length_ratio * grid.given.lengths)
        linked = choices < np.repeat(grid.given.lengths, words)
        positions = np.arange(len(choices)) - np.repeat(grid.generated.starts[:-1], words)
        links = np.stack((positions, choices) if settings.reverse else (choices, positions), axis=1)[linked]
        offsets = offsets_from(np.bincount(np.repeat(pairs, words)[linked], minlength=chunk.size))
        return _Aligned(Alignments(links.astype(np.int32), offsets), scores, float(log_likelihoods.sum()))

    return map_in_order(align_chunk, split_by_cost(cell_counts(*lengths) + 1, 2 * CELLS_A_CHUNK), threads)


def _log_poisson(counts: np.ndarray, means: np.ndarray) -> np.ndarray:
    log_probabilities: np.ndarray = counts * np.log(means) - means - [math.lgamma(n + 1) for n in counts.tolist()]
    return log_probabilities


def _as_table(model: FastAlignModel, beam_threshold: float) -> files.ProbabilityTable:
    """The entries within the beam of their given word's best, NULL's first."""
    lexicon, logs = model.lexicon, np.log(model.lexicon.probabilities, dtype=np.float64)
    best = np.full(len(lexicon.unlisted), -np.inf)
    np.maximum.at(best, lexicon.given, logs)
    # A real word spelt like NULL would be read back as NULL.
    kept = (logs >= -beam_threshold * best[lexicon.given]) & (lexicon.given != model.given.index.get(files.NULL_WORD))
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort((lexicon.given[rows] + 1) % len(best), kind="stable")]
    generated = np.searchsorted(lexicon.starts, rows, side="right") - 1
    given_words = Vocabulary([*model.given.words, "", files.NULL_WORD])
    return files.ProbabilityTable(given_words, model.generated, lexicon.given[rows], generated, logs[rows])


def model_from_table(table: files.ProbabilityTable, settings: FastAlignSettings) -> FastAlignModel:
    blank = LexicalTable.constant(len(table.given_words), len(table.generated_words), _UNSEEN)
    given = np.where(table.given == table.given_words.index.get(files.NULL_WORD), blank.null, table.given)
    order = np.argsort(table.generated, kind="stable")
    starts = offsets_from(np.bincount(table.generated, minlength=len(blank.starts) - 1))
    probabilities = np.maximum(np.exp(table.log_probabilities[order]), LEAST_PROBABILITY)
    lexicon = LexicalTable(starts, given[order].astype(np.uint32), probabilities.astype(np.float32), blank.unlisted)
    stage, ratio = settings.first_stage(), settings.mean_srclen_multiplier
    return FastAlignModel(table.given_words, table.generated_words, stage, lexicon.indexed(), ratio)


def _report(totals: PassTotals, corpus: Corpus) -> None:
    words, bits = len(corpus.generated.sentences.words), totals.log_likelihood / math.log(2)
    _say(
        f"  log_e likelihood: {totals.log_likelihood:g}",
        f"  log_2 likelihood: {bits:g}",
        f"     cross entropy: {-bits / words:g}",
        f"        perplexity: {2 ** (-bits / words):g}",
        f"      posterior p0: {totals.null_links / words:g}",
        f" posterior al-feat: {0 - totals.distance / words:g}",
        f"       size counts: {len(corpus.shapes[0])}",
    )


def notice_unalignable(bitext: Bitext, lines_before: int) -> None:
    skipped = np.flatnonzero(bitext.alignable_lengths()[0] == 0)
    if len(skipped):
        log.warning(
            f"No links for {len(skipped):,} of the pairs, first in line {lines_before + skipped[0] + 1:,}: "
            f"each needs a ||| or tab with 1 to {MAX_LENGTH:,} words on either side."
        )


def _spelt(links: list[tuple[int, int]]) -> list[str]:
    return [f"{source}-{target}" for source, target in links]


def _write(output: IO[bytes], lines: list[str]) -> None:
    output.write("".join(lines).encode(files.BYTES))


def _say(*lines: str) -> None:
    """Scripts read these lines, so nothing may silence them."""
    print(*lines, sep="\n", file=sys.stderr, flush=True)
