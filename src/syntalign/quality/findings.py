"""All the checks of a corpus together: what is wrong with which pair, for `check` to list and `filter` to act on."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from syntalign.alignment.decoding import DecodingOptions, decode
from syntalign.alignment.joint.model import joint_and_encoder
from syntalign.corpus.building import PairBuilder
from syntalign.corpus.inline import text_of
from syntalign.corpus.reading import ReadOptions
from syntalign.corpus.rereading import WrittenPair, WrittenPairs
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.findings import KINDS, Finding, Remark, Span, TokenRuns
from syntalign.data.sampling import bitext_rows
from syntalign.data.stored_rows import StoredRows, in_lists
from syntalign.formats.findings import findings_frame
from syntalign.formats.glossary import GlossaryEntry
from syntalign.formats.scores import DECIMALS
from syntalign.linking.in_step import Slip, describe
from syntalign.quality.conflicts import CONFLICT_KINDS, Conflict, ConflictCheck
from syntalign.quality.consistency import inconsistent_terms
from syntalign.quality.repeats import Repeats, with_repeated_source
from syntalign.quality.required_terms import RequiredTerms
from syntalign.quality.scoring import judge_pairs
from syntalign.quality.sorting import sorted_shares
from syntalign.quality.verdicts import Fault, FaultySide, Verdicts
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.mapped import (
    ArrayBuilder,
    block_slices,
    joined_blocks,
    mapped_zeros,
    release_pages,
    rows_where,
    slices_by_block,
)
from syntalign.runtime.pair_notices import PairNotices
from syntalign.runtime.terminal import escape_unsafe
from syntalign.text.spans import token_spans

FAULT_KINDS = {
    Fault.EMPTY: "empty",
    Fault.UNRELATED: "unrelated",
    Fault.WRONG_LANGUAGE: "language",
    Fault.UNTRANSLATED: "untranslated",
    Fault.TRUNCATED: "truncated",
    Fault.NUMBER: "number",
    Fault.PLACEHOLDER: "placeholder",
    Fault.TAG: "tag",
    Fault.NEGATION: "negation",
}
GLOSSARY_KINDS = ("forbidden-term", "missing-term")
REPEAT_KINDS = ("conflict", "duplicate")

_CODE_KINDS = ("placeholder", "tag")
_BITS = {kind: 1 << place for place, kind in enumerate(KINDS)}
# Of such a pair, nothing more is worth saying.
_NO_TRANSLATION = ("empty", "language", "untranslated")
# By the side at fault: neither, the source or the target.
_REASONS = {
    "empty": ("a side is empty", "the source is empty", "the target is empty"),
    "unrelated": ("too few of the words translate each other",) * 3,
    "language": tuple(f"{side} is in the wrong language" for side in ("a side", "the source", "the target")),
    "untranslated": ("the target repeats the source", "the source repeats the target", "the target repeats the source"),
    "truncated": (
        "one side says much less than the other",
        "the source lacks part of the target",
        "the target lacks part of the source",
    ),
}
# A form for zero or two may say "no files" or use a dual.
_FREE_IN_RARE_FORMS = ("unrelated", "truncated", "number", "placeholder", "negation")
_TAG = re.compile(r"<(bpt|ept|ph|it|ut)\b[^<>]*(?<!/)>[^<>]*</\1>|</?[A-Za-z][^<>]*>")
_PAIRS_AT_ONCE = 1 << 14
_LONGEST_NOTE = 1000


class Findings(Sequence[Finding]):
    """What `check` found: the gravest kind first, and within a kind those of one term or one source together.

    Attributes:
        counts: How many there are of each kind that has any.
        pairs: How many pairs were checked.
    """

    def __init__(self, findings: Iterable[Finding], pairs: int) -> None:
        self.counts: dict[str, int] = {}
        self.pairs = pairs

        def counted(finding: Finding) -> tuple[Any, ...]:
            self.counts[finding.kind] = self.counts.get(finding.kind, 0) + 1
            return tuple(finding)

        self._rows = StoredRows(map(counted, findings))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(rows := range(len(self))[index], range):
            return [self[row] for row in rows]
        return Finding._make(self._rows[rows])

    def __iter__(self) -> Iterator[Finding]:
        return map(Finding._make, self._rows)

    def __repr__(self) -> str:
        return f"<Findings: {len(self):,} in {self.pairs:,} pairs>"

    def to_frame(self, library: str | None = None) -> Any:
        """The columns of the table, and `pair`, for "pandas", "polars" or "pyarrow"; by default the first installed."""
        return findings_frame(self, library)


class _Remarks:
    """Those of one check, out of memory. They were made in the order of the pairs."""

    def __init__(self, remarks: Iterable[Remark]) -> None:
        pairs, groups, bits = ArrayBuilder(np.int64), ArrayBuilder(np.uint64), ArrayBuilder(np.uint16)
        self._kinds = set[str]()

        def rows() -> Iterator[tuple[Any, ...]]:
            for part in in_lists(remarks):
                kinds, own_pairs, *_, own_groups = zip(*part, strict=True)
                self._kinds.update(kinds)
                pairs.add(np.array(own_pairs))
                groups.add(np.array(own_groups))
                bits.add(np.array([_BITS[kind] for kind in kinds]))
                yield from map(tuple, part)

        self._rows = StoredRows(rows())
        self.pairs, self._groups, self.bits = pairs.array(), groups.array(), bits.array()

    def of_kind(self, kind: str) -> Iterator[list[Remark]]:
        """By group, some at a time."""

        def keys(span: slice) -> np.ndarray:
            rows = np.flatnonzero(self.bits[span] == _BITS[kind])
            return np.asarray(self._groups[span][rows] << np.uint64(32) | (span.start + rows).astype(np.uint64))

        for share in sorted_shares(joined_blocks(len(self._rows) * (kind in self._kinds), np.uint64, keys)):
            for span in block_slices(len(share), _PAIRS_AT_ONCE):
                yield list(map(Remark._make, self._rows.take(share[span].astype(np.uint32).astype(np.int64))))

    def of_pair(self, pair: int) -> list[Remark]:
        return [Remark._make(self._rows[row]) for row in range(*self.pairs.searchsorted([pair, pair + 1]))]


class Checks(NamedTuple):
    """What to look for, and with what."""

    kinds: Collection[str]
    threshold: float
    glossary: Sequence[GlossaryEntry]
    reading: ReadOptions
    slips: Sequence[Slip] = ()


class Review:
    """A corpus's findings of the chosen kinds. The scorer's are those of the pairs that score under the threshold.

    `files` are the corpus as it was given. The text of all pairs that have a finding is fetched only with `quotes`.
    """

    def __init__(
        self, bitext: Bitext, verdicts: Verdicts, checks: Checks, files: tuple[Any, Any], *, quotes: bool = False
    ) -> None:
        self.bitext, self._verdicts, self._checks, self.slips = bitext, verdicts, checks, checks.slips
        self._threads, self._kinds = thread_count(checks.reading.threads), set(checks.kinds)
        self.is_faulty = _under_threshold(bitext, verdicts.scores, checks.threshold)
        self._bits = mapped_zeros(len(bitext), np.uint16)  # Of each pair's kinds.
        self._remarks: list[_Remarks] = []
        self._add_faults(quotes)
        # Emptiness counts even if it is not asked for.
        is_skipped = self.having(["empty", *self._kinds.intersection(_NO_TRANSLATION)]) if checks.glossary else None
        for span in block_slices(len(bitext)):
            self._bits[span] &= _bits_of(self._kinds)
        # A list names a slip once, but each of its pairs is rejected or marked.
        self._add(
            Remark("out-of-step", pair, describe(slip, bitext).removesuffix(".") if quotes else cause_of(slip, bitext))
            for slip in (self.slips if "out-of-step" in self._kinds else ())
            for pair in range(slip.start, slip.start + 1 if quotes else slip.stop)
        )
        terms = RequiredTerms(checks.glossary, bitext) if checks.glossary else None
        if terms and is_skipped is not None and self._kinds.intersection(GLOSSARY_KINDS):
            self._add(terms.remarks(is_skipped))
        if "inconsistent-term" in self._kinds:
            self._add(inconsistent_terms(bitext, self.is_faulty, self._links, terms.settles if terms else None))
        wants_repeats = self._kinds.intersection(REPEAT_KINDS)
        repeated = with_repeated_source(bitext) if wants_repeats else mapped_zeros(len(bitext), bool)
        wanted = joined_blocks(len(bitext), bool, lambda span: repeated[span] | (self._bits[span] > 0) & quotes)
        self._written = WrittenPairs(*files, checks.reading.request(), bitext, wanted)
        repeats = Repeats(bitext, repeated, self._written)
        self._add(repeats.conflicts(self.is_faulty) if "conflict" in self._kinds else ())
        self._add(repeats.duplicates() if "duplicate" in self._kinds else ())
        self._of_forms: dict[int, list[Finding]] = {}
        self._add_plural_forms()
        self._bits[self._written.exempt] = 0

    def having(self, kinds: Iterable[str]) -> np.ndarray:
        """Whether each pair has a finding of one of these kinds."""
        bits = _bits_of(kinds)
        return joined_blocks(len(self._bits), bool, lambda span: self._bits[span] & bits > 0)

    def free_of(self, kinds: Iterable[str]) -> np.ndarray:
        bits = _bits_of(kinds)
        return joined_blocks(len(self._bits), bool, lambda span: self._bits[span] & bits == 0)

    def count(self, kinds: Iterable[str], *, without: Iterable[str] = (), within: slice = slice(None)) -> int:
        """How many pairs have a finding of one of these kinds, and none of the others."""
        own, wanted, barred = self._bits[within], _bits_of(kinds), _bits_of(without)
        parts = (own[span] for span in block_slices(len(own)))
        return sum(int(np.count_nonzero((part & wanted > 0) & (part & barred == 0))) for part in parts)

    def note(self, pair: int, kinds: Collection[str]) -> str:
        """A line that says what is wrong with a pair; empty if nothing is."""
        if not self._bits[pair]:
            return ""
        own = [*self._faults_of(pair), *(remark for each in self._remarks for remark in each.of_pair(pair))]
        reasons = [(each.kind, each.reason) for each in (*own, *self._of_forms.get(pair, ())) if each.kind in kinds]
        note = "; ".join(f"{kind}: {reason}" for kind, reason in sorted(reasons, key=lambda each: _BITS[each[0]]))
        return escape_unsafe(note, lines=False)[:_LONGEST_NOTE]

    def findings(self) -> Iterator[Finding]:
        exempt = set(self._written.exempt)
        for kind in filter(self._kinds.__contains__, KINDS):
            if kind in FAULT_KINDS.values():
                pairs = rows_where(len(self._bits), self.having([kind]).__getitem__)
                for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                    yield from self._faults(kind, pairs[start : start + _PAIRS_AT_ONCE])
            for part in (part for remarks in self._remarks for part in remarks.of_kind(kind)):
                listed = [remark for remark in part if remark.pair not in exempt]
                yield from map(self._finding, listed, self._written.take(np.array([each.pair for each in listed], int)))
            yield from (each for own in self._of_forms.values() for each in own if each.kind == kind)

    def _add(self, remarks: Iterable[Remark]) -> None:
        self._remarks.append(own := _Remarks(remark for remark in remarks if remark.kind in self._kinds))
        for at in slices_by_block(own.pairs, len(self._bits)):
            np.bitwise_or.at(self._bits, own.pairs[at], own.bits[at])

    def _add_faults(self, quotes: bool) -> None:
        of_fault = np.array([_BITS[FAULT_KINDS[fault]] for fault in sorted(Fault)], np.uint16)
        for span in block_slices(len(self._bits)):
            self._bits[span] = of_fault[self._verdicts.faults[span]] * self.is_faulty[span]
        # To reject a pair, one finding is enough.
        settling = 0 if quotes else _bits_of(self._kinds)
        count = len(self._bits) if self._kinds.intersection(CONFLICT_KINDS) else 0
        self._explained = rows_where(count, lambda span: self.is_faulty[span] & (self._bits[span] & settling == 0))

        def explanations() -> Iterator[list[tuple[Any, ...]]]:
            for pair in map(int, self._explained):
                if conflicts := self._explain(pair):
                    self._bits[pair] |= _bits_of(conflict.kind for conflict in conflicts)
                yield list(map(tuple, conflicts))

        self._explanations = StoredRows(explanations())

    @cached_property
    def _conflicts(self) -> ConflictCheck:
        joint = joint_and_encoder(self._verdicts.model)[0]
        assert joint is not None
        return ConflictCheck(joint, self.bitext)

    def _explain(self, pair: int) -> list[Conflict]:
        """Its conflicts, if that is its fault. A wrong placeholder or tag breaks a program in any case."""
        if (kind := FAULT_KINDS[self._verdicts.faults.item(pair)]) in CONFLICT_KINDS:
            return self._conflicts.explain(pair)
        is_wanted = kind != "empty" and not self._kinds.isdisjoint(_CODE_KINDS)
        return self._conflicts.explain(pair, _CODE_KINDS) if is_wanted else []

    def _conflicts_of(self, pair: int) -> list[Conflict]:
        row = int(self._explained.searchsorted(pair))
        if row == len(self._explained) or self._explained[row] != pair:
            return self._explain(pair)
        return list(map(Conflict._make, self._explanations[row]))

    def _links(self, bitext: Bitext) -> Alignments:
        unheard = PairNotices()  # They would count and number only these few of the user's pairs.
        chunks = decode(self._verdicts.model, bitext, DecodingOptions(confidences=True), self._threads, unheard)
        return Alignments.concatenate(links for _, links in chunks)

    def _faults_of(self, pair: int) -> Sequence[Remark | Conflict]:
        """Its likeliest fault, and its conflicts."""
        if not self.is_faulty[pair]:
            return []
        if (kind := FAULT_KINDS[self._verdicts.faults.item(pair)]) in CONFLICT_KINDS:
            return self._conflicts_of(pair) or [Remark(kind, pair, KINDS[kind].lower())]
        reason = _REASONS[kind][self._verdicts.sides[pair]]
        place = bisect_right(self.slips, pair, key=lambda slip: slip.start) - 1
        if kind in ("unrelated", "truncated") and place >= 0 and pair < self.slips[place].stop:
            reason += f", as {cause_of(self.slips[place], self.bitext)}"
        return [Remark(kind, pair, reason), *self._conflicts_of(pair)]

    def _faults(self, kind: str, pairs: np.ndarray) -> Iterator[Finding]:
        links = self._links(bitext_rows(self.bitext, pairs)) if kind == "truncated" else None
        for row, (pair, written) in enumerate(zip(pairs.tolist(), self._written.take(pairs), strict=True)):
            for fault in (each for each in self._faults_of(pair) if each.kind == kind):
                if isinstance(fault, Conflict):
                    found = self._finding(Remark(kind, pair, fault.reason), written)
                    source, target = fault.spans(found.source, found.target)
                    yield found._replace(source_spans=tuple(source), target_spans=tuple(target))
                else:
                    yield self._finding(fault if links is None else self._with_omission(fault, links, row), written)

    def _with_omission(self, remark: Remark, links: Alignments, row: int) -> Remark:
        """The words that are missing from one side are the other side's longest run without links."""
        sentences = [text.sentence(remark.pair) for text in (self.bitext.source, self.bitext.target)]
        lengths = list(map(len, sentences))
        short = self._verdicts.sides[remark.pair]
        side = int(short == FaultySide.SOURCE if short else lengths[1] > lengths[0])
        linked = sorted({-1, *links.links[links.offsets[row] : links.offsets[row + 1], side].tolist(), lengths[side]})
        is_word = [any(map(str.isalnum, token)) for token in sentences[side]]
        gaps = ([place for place in range(a + 1, b) if is_word[place]] for a, b in pairwise(linked))
        runs = ((words[0], words[-1] + 1),) if (words := max(gaps, key=len)) else ()
        return remark._replace(target=runs) if side else remark._replace(source=runs)

    def _finding(self, remark: Remark, written: WrittenPair) -> Finding:
        release_pages()  # A group's pairs lie all over the corpus.
        pair, source, target = remark.pair, written.source, written.target
        in_source = _spans(source, self.bitext.source, pair, remark.source)
        in_target = _spans(target, self.bitext.target, pair, remark.target)
        place, line = self.bitext.file_and_id(pair), self.bitext.origin(pair).line
        return Finding(remark.kind, pair, *place, source, target, in_source, in_target, remark.reason, line)

    def _add_plural_forms(self) -> None:
        """A catalogue's forms that are no pairs of the corpus are judged by its model, and speak for their entry."""
        forms = [(pair, form) for pair in self._written.with_other_forms for form in self._written[pair].other_forms]
        if not forms:
            return
        builder, reading = PairBuilder(None, keep_text=True), self._checks.reading
        for line, (pair, form) in enumerate(forms, 1):
            sides = self._written[pair].source, form.text
            builder.add(text_of(sides[0]), text_of(sides[1]), line, contents=sides)
        batch = builder.batch(self.bitext.languages)
        more = Bitext(*(reading.tokenized(side, place, notices=False) for place, side in enumerate(batch[:2])))
        verdicts = judge_pairs(more, lambda _: self._verdicts.model, trains=False, threads=self._threads)
        kinds = self._kinds.intersection([*FAULT_KINDS.values(), *GLOSSARY_KINDS])
        checks = self._checks._replace(kinds=kinds, slips=())
        for found in Review(more, verdicts, checks, (more, None), quotes=True).findings():
            pair, form = forms[found.pair]
            is_free = form.is_for_few and found.kind in _FREE_IN_RARE_FORMS
            if not is_free and form.text != self._written[pair].target:
                (file, key), line = self.bitext.file_and_id(pair), self.bitext.origin(pair).line
                own = found._replace(pair=pair, file=file, id=key, line=line, reason=f"in {form.name}, {found.reason}")
                self._of_forms.setdefault(pair, []).append(own)
                self._bits[pair] |= _BITS[found.kind]


def cause_of(slip: Slip, bitext: Bitext) -> str:
    file, line, _ = bitext.origin(slip.start)
    start = f" from line {line:,} of {file}" if file else f" from pair {slip.start + 1:,}"
    return ("the text is not parallel" if slip.offset is None else "the sides are out of step") + start * (
        slip.start > 0
    )


def _bits_of(kinds: Iterable[str]) -> int:
    return sum({_BITS[kind] for kind in kinds})


def _under_threshold(bitext: Bitext, scores: np.ndarray, threshold: float) -> np.ndarray:
    """By the scores as they are printed. Nothing is known of a pair that is too long to align."""
    return joined_blocks(
        len(bitext),
        bool,
        lambda span: (scores[span].astype(float).round(DECIMALS) < threshold) & ~too_long(bitext, span),
    )


def too_long(bitext: Bitext, span: slice) -> np.ndarray:
    has_both = (bitext.source.tokens.lengths_in(span) > 0) & (bitext.target.tokens.lengths_in(span) > 0)
    return np.asarray(has_both & (bitext.alignable_lengths()[0][span] == 0))


def _spans(written: str, text: Text, pair: int, runs: TokenRuns) -> tuple[Span, ...]:
    """Where runs of tokens lie in the text as it is written, which may have tags between them."""
    if not runs:
        return ()
    tokens = text.sentence(pair)
    if "<" not in "".join(tokens):
        written = _TAG.sub(lambda tag: " " * len(tag[0]), written)
    places = token_spans(written, tokens)
    return tuple(sorted({(places[start][0], places[stop - 1][1]) for start, stop in runs}))
