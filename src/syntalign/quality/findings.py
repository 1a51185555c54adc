"""All the checks of a corpus together: what is wrong with which pair, for `check` to list and `filter` to act on."""

import re
from array import array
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
from syntalign.corpus.rereading import WrittenPairs
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.findings import KINDS, Finding, Remark, Span, TokenRuns
from syntalign.data.sampling import bitext_rows
from syntalign.data.stored_rows import StoredRows
from syntalign.formats.findings import findings_frame
from syntalign.formats.glossary import GlossaryEntry
from syntalign.formats.scores import DECIMALS
from syntalign.linking.in_step import Slip, describe
from syntalign.quality.conflicts import CONFLICT_KINDS, Conflict, ConflictCheck
from syntalign.quality.consistency import inconsistent_terms
from syntalign.quality.repeats import Repeats, with_repeated_source
from syntalign.quality.required_terms import RequiredTerms
from syntalign.quality.scoring import judge_pairs
from syntalign.quality.verdicts import Fault, FaultySide, Verdicts
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.mapped import block_slices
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

        def counted(finding: Finding) -> Finding:
            self.counts[finding.kind] = self.counts.get(finding.kind, 0) + 1
            return finding

        self._rows = StoredRows(map(counted, findings))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(rows := range(len(self))[index], range):
            return [self[row] for row in rows]
        found = Finding(*self._rows[rows])
        return found._replace(source_spans=_tuples(found.source_spans), target_spans=_tuples(found.target_spans))

    def __repr__(self) -> str:
        return f"<Findings: {len(self):,} in {self.pairs:,} pairs>"

    def to_frame(self, library: str | None = None) -> Any:
        """The columns of the table, and `pair`, for "pandas", "polars" or "pyarrow"; by default the first installed."""
        return findings_frame(self, library)


def _tuples(runs: Iterable[Sequence[int]]) -> tuple[Span, ...]:
    return tuple((start, stop) for start, stop in runs)


class _Remarks:
    """Those of one check, out of memory."""

    def __init__(self, remarks: Iterable[Remark]) -> None:
        pairs, groups, bits = array("I"), array("I"), array("H")

        def noted(remark: Remark) -> Remark:
            pairs.append(remark.pair)
            groups.append(remark.group)
            bits.append(_BITS[remark.kind])
            return remark

        self._rows = StoredRows(map(noted, remarks))
        self.pairs, self._groups, self.bits = map(np.asarray, (pairs, groups, bits))

    def of_kind(self, kind: str) -> Iterator[Remark]:
        is_own = self.bits == _BITS[kind]
        rows = np.argsort(self._groups, kind="stable") if is_own.any() else ()
        return (Remark(*self._rows[row]) for row in rows if is_own[row])

    def of_pair(self, pair: int) -> list[Remark]:
        """They were made in the order of the pairs."""
        ends = self.pairs.searchsorted(np.array([pair, pair + 1], self.pairs.dtype))
        return [Remark(*self._rows[row]) for row in range(*ends)]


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
        self._bits = np.zeros(len(bitext), np.uint16)  # Of each pair's kinds.
        self._remarks: list[_Remarks] = []
        self._add_faults(quotes)
        is_empty = self.having(["empty"])
        self._bits &= _bits_of(self._kinds)
        # A list names a slip once, but each of its pairs is rejected or marked.
        self._add(
            Remark("out-of-step", pair, describe(slip, bitext).removesuffix(".") if quotes else cause_of(slip, bitext))
            for slip in (self.slips if "out-of-step" in self._kinds else ())
            for pair in range(slip.start, slip.start + 1 if quotes else slip.stop)
        )
        terms = RequiredTerms(checks.glossary, bitext) if checks.glossary else None
        if terms and self._kinds.intersection(GLOSSARY_KINDS):
            self._add(terms.remarks(is_empty | self.having(_NO_TRANSLATION)))
        if "inconsistent-term" in self._kinds:
            self._add(inconsistent_terms(bitext, ~self.is_faulty, self._links, terms.settles if terms else None))
        wants_repeats = self._kinds.intersection(REPEAT_KINDS)
        repeated = with_repeated_source(bitext) if wants_repeats else np.zeros(len(bitext), bool)
        wanted = repeated | (self._bits > 0) if quotes else repeated
        self._written = WrittenPairs(*files, checks.reading.request(), bitext, wanted)
        repeats = Repeats(bitext, np.flatnonzero(repeated), self._written)
        self._add(repeats.conflicts(self.is_faulty) if "conflict" in self._kinds else ())
        self._add(repeats.duplicates() if "duplicate" in self._kinds else ())
        self._of_forms: dict[int, list[Finding]] = {}
        self._add_plural_forms()
        self._bits[self._written.exempt] = 0

    def having(self, kinds: Iterable[str]) -> np.ndarray:
        """Whether each pair has a finding of one of these kinds."""
        return (self._bits & _bits_of(kinds)) > 0

    def note(self, pair: int, kinds: Collection[str]) -> str:
        """A line that says what is wrong with a pair; empty if nothing is."""
        if not self._bits[pair]:
            return ""
        own = [*self._faults_of(pair), *(remark for each in self._remarks for remark in each.of_pair(pair))]
        reasons = [(each.kind, each.reason) for each in (*own, *self._of_forms.get(pair, ())) if each.kind in kinds]
        note = "; ".join(f"{kind}: {reason}" for kind, reason in sorted(reasons, key=lambda each: _BITS[each[0]]))
        return escape_unsafe(note, lines=False)[:_LONGEST_NOTE]

    def findings(self) -> Iterator[Finding]:
        for kind in filter(self._kinds.__contains__, KINDS):
            if kind in FAULT_KINDS.values():
                pairs = np.flatnonzero(self.having([kind]))
                for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                    yield from self._faults(kind, pairs[start : start + _PAIRS_AT_ONCE])
            for remarks in self._remarks:
                yield from (self._finding(remark) for remark in remarks.of_kind(kind) if self._bits[remark.pair])
            yield from (each for own in self._of_forms.values() for each in own if each.kind == kind)

    def _add(self, remarks: Iterable[Remark]) -> None:
        self._remarks.append(own := _Remarks(remark for remark in remarks if remark.kind in self._kinds))
        np.bitwise_or.at(self._bits, own.pairs, own.bits)

    def _add_faults(self, quotes: bool) -> None:
        of_fault = np.array([_BITS[FAULT_KINDS[fault]] for fault in sorted(Fault)], np.uint16)
        self._bits[self.is_faulty] = of_fault[self._verdicts.faults[self.is_faulty]]
        # To reject a pair, one finding is enough.
        unsettled = self.is_faulty if quotes else self.is_faulty & ~self.having(self._kinds)
        self._explained = np.flatnonzero(unsettled if self._kinds.intersection(CONFLICT_KINDS) else ())
        self._explanations = StoredRows(map(self._explain, map(int, self._explained)))
        for pair in map(int, self._explained):
            self._bits[pair] |= _bits_of(fault.kind for fault in self._faults_of(pair))

    @cached_property
    def _conflicts(self) -> ConflictCheck:
        joint = joint_and_encoder(self._verdicts.model)[0]
        assert joint is not None
        return ConflictCheck(joint, self.bitext)

    def _explain(self, pair: int) -> list[Conflict]:
        """Its conflicts, if that is its fault. A wrong placeholder or tag breaks a program in any case."""
        if (kind := FAULT_KINDS[Fault(self._verdicts.faults[pair])]) in CONFLICT_KINDS:
            return self._conflicts.explain(pair)
        is_wanted = kind != "empty" and not self._kinds.isdisjoint(_CODE_KINDS)
        return self._conflicts.explain(pair, _CODE_KINDS) if is_wanted else []

    def _conflicts_of(self, pair: int) -> list[Conflict]:
        row = int(self._explained.searchsorted(pair))
        if pair not in self._explained[row : row + 1]:
            return self._explain(pair)
        return [Conflict(kind, tuple(source), tuple(target)) for kind, source, target in self._explanations[row]]

    def _links(self, bitext: Bitext) -> Alignments:
        chunks = decode(self._verdicts.model, bitext, DecodingOptions(confidences=True), self._threads)
        return Alignments.concatenate(links for _, links in chunks)

    def _faults_of(self, pair: int) -> Sequence[Remark | Conflict]:
        """Its likeliest fault, and its conflicts."""
        if not self.is_faulty[pair]:
            return []
        if (kind := FAULT_KINDS[Fault(self._verdicts.faults[pair])]) in CONFLICT_KINDS:
            return self._conflicts_of(pair) or [Remark(kind, pair, KINDS[kind].lower())]
        reason = _REASONS[kind][self._verdicts.sides[pair]]
        place = bisect_right(self.slips, pair, key=lambda slip: slip.start) - 1
        if kind in ("unrelated", "truncated") and place >= 0 and pair < self.slips[place].stop:
            reason += f", as {cause_of(self.slips[place], self.bitext)}"
        return [Remark(kind, pair, reason), *self._conflicts_of(pair)]

    def _faults(self, kind: str, pairs: np.ndarray) -> Iterator[Finding]:
        links = self._links(bitext_rows(self.bitext, pairs)) if kind == "truncated" else None
        for row, pair in enumerate(pairs.tolist()):
            for fault in (each for each in self._faults_of(pair) if each.kind == kind):
                if isinstance(fault, Conflict):
                    found = self._finding(Remark(kind, pair, fault.reason))
                    source, target = fault.spans(found.source, found.target)
                    yield found._replace(source_spans=tuple(source), target_spans=tuple(target))
                else:
                    yield self._finding(fault if links is None else self._with_omission(fault, links, row))

    def _with_omission(self, remark: Remark, links: Alignments, row: int) -> Remark:
        """The words that are missing from one side are the other side's longest run without links."""
        sentences = [text.sentence(remark.pair) for text in (self.bitext.source, self.bitext.target)]
        lengths = list(map(len, sentences))
        short = self._verdicts.sides[remark.pair]
        side = int(short == FaultySide.SOURCE if short else lengths[1] > lengths[0])
        linked = np.unique([-1, *links.links[slice(*links.offsets[row : row + 2]), side], lengths[side]])
        is_word = [any(map(str.isalnum, token)) for token in sentences[side]]
        gaps = ([place for place in range(a + 1, b) if is_word[place]] for a, b in pairwise(linked.tolist()))
        runs = ((words[0], words[-1] + 1),) if (words := max(gaps, key=len)) else ()
        return remark._replace(target=runs) if side else remark._replace(source=runs)

    def _finding(self, remark: Remark) -> Finding:
        pair, (source, target, *_) = remark.pair, self._written[remark.pair]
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
    found = np.zeros(len(bitext), bool)
    for span in block_slices(len(bitext)):
        found[span] = scores[span].astype(float).round(DECIMALS) < threshold
    return found & ~too_long(bitext)


def too_long(bitext: Bitext) -> np.ndarray:
    found: np.ndarray = bitext.alignable_lengths()[0] == 0
    for span in block_slices(len(bitext)):
        found[span] &= (bitext.source.tokens.lengths_in(span) > 0) & (bitext.target.tokens.lengths_in(span) > 0)
    return found


def _spans(written: str, text: Text, pair: int, runs: TokenRuns) -> tuple[Span, ...]:
    """Where runs of tokens lie in the text as it is written, which may have tags between them."""
    if not runs:
        return ()
    tokens = text.sentence(pair)
    if "<" not in "".join(tokens):
        written = _TAG.sub(lambda tag: " " * len(tag[0]), written)
    places = token_spans(written, tokens)
    return tuple(sorted({(places[start][0], places[stop - 1][1]) for start, stop in runs}))
