"""Listing what is wrong with a corpus."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from syntalign.alignment.joint.model import joint_and_encoder
from syntalign.api.options import ModelOptions, TextOptions, link_source, shared_options
from syntalign.api.targets import file_for, for_each_target, open_rows
from syntalign.corpus.files import title_of
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import Corpus
from syntalign.corpus.rereading import can_reread, is_xliff
from syntalign.corpus.writing import rereadable
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.data.findings import KINDS, LEAST_SOUND_SCORE, kinds_named
from syntalign.data.terms import ACCEPTED, FORBIDDEN
from syntalign.errors import UsageError
from syntalign.formats.findings import format_for, text_lines, write_findings
from syntalign.formats.glossary import GlossaryEntry
from syntalign.linking.given import check_one_standard_input
from syntalign.linking.glossary import check_exists, glossary_entries
from syntalign.linking.in_step import Slip, find_slips
from syntalign.linking.source import LinkSource
from syntalign.quality.findings import GLOSSARY_KINDS, REPEAT_KINDS, Checks, Findings, Review, too_long
from syntalign.quality.required_terms import binding
from syntalign.quality.scoring import check_can_score, judge_pairs
from syntalign.quality.verdicts import Verdicts
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.jobs import long_job
from syntalign.runtime.mapped import rows_where
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.terminology.glossary import facing

_FEW_TO_JUDGE = 50


class JudgingOptions(ModelOptions, TextOptions):
    pass


@for_each_target(json_lines=True, prints=True, output=file_for)
@shared_options
def check(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    kinds: str | Iterable[str] | None = None,
    threshold: float = LEAST_SOUND_SCORE,
    resume: bool = False,
    cluster: str | None = None,
    **options: Unpack[JudgingOptions],
) -> Findings:
    """Find what is wrong with a corpus: each finding has its kind, its place, both texts, the words and a reason.

    A `glossary` is enforced here, also with `load`. It does not guide training. In XLIFF, translations that
    await a review are checked too.

    Args:
        source: A file, a folder, a frame, or a list of sentences.
        target: The translation of `source`, unless that holds both sides.
        output: A file to write as well; "-" is standard output.
        format: "text", "tsv", "csv", "xlsx", "jsonl" or "html". By default the suffix tells.
        kinds: The kinds to look for, as "number,tag" or a list; by default all. They are out-of-step; empty,
            unrelated, language, untranslated, truncated, number, placeholder, tag and negation; forbidden-term,
            missing-term and inconsistent-term; conflict and duplicate.
        threshold: A pair that scores less has one of the kinds from empty to negation.
        resume: Go on from the checkpoint that an interrupted run left beside `output`.
        cluster: The address of a Dask scheduler to work on, or "local".
    """
    if output is None and format is not None:
        raise UsageError("a format is for a file; give `output`, or leave out `format`")
    form, checker = format_for(output, format), Checker(options, kinds, KINDS, threshold)
    with (
        guard_outputs(inputs=[source, target, *checker.files], files=[output]),
        rereadable(source, target) as files,
        long_job(output, resume=resume, cluster=cluster, threads=checker.linking.threads),
    ):
        review = checker.review(*files, quotes=True)
        findings = Findings(review.findings(), len(review.bitext))
        if output is not None:
            _write(findings, output, form, title_of(source, target, otherwise="Findings"), review.bitext)
    flagged = review.count(KINDS)
    log.info(f"{flagged:,} of {findings.pairs:,} pairs have findings{summary(findings.counts)}")
    return findings


class Checker:
    """What `check` and `filter` share. Making it refuses options that are wrong, before any text is read."""

    def __init__(
        self, options: JudgingOptions, kinds: str | Iterable[str] | None, default: Iterable[str], threshold: float
    ) -> None:
        if not 0 <= threshold <= 1:
            raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
        self.kinds, self._threshold = set(default if kinds is None else kinds_named(kinds)), threshold
        self._glossary = options.get("glossary")
        if not self.kinds:
            raise UsageError("--kinds leaves no kind of finding to look for")
        if self._glossary is None and self.kinds <= set(GLOSSARY_KINDS):
            raise UsageError(f"only a --glossary tells what is a {' or a '.join(sorted(self.kinds))}; give one")
        check_exists(self._glossary)
        self.linking = scoring_source({**options, "glossary": None})
        self.files = [self.linking, self._glossary]

    def review(self, source: Any, target: Any, *, quotes: bool = False, guided: bool = False) -> Review:
        """With `guided`, the glossary also helps any training, as it does for `score`."""
        check_one_standard_input(source, self._glossary)
        is_read, linking = isinstance(source, Bitext) or is_prepared(source), self.linking
        # Drafts are what a reviewer checks. A fuzzy PO entry is none: it translates an older source, and is not used.
        if quotes and not is_read and is_xliff(source, target, linking.reading_for(source, target).request()):
            linking = replace(linking, reading=replace(linking.reading, drafts=True))
        needs_text = quotes or not self.kinds.isdisjoint(REPEAT_KINDS)
        bitext = linking.read(source, target, keep_text=needs_text and not (is_read or can_reread(source, target)))
        reading, entries = linking.reading_for(source, target), []
        if self._glossary is not None:
            entries = facing(glossary_entries(self._glossary, bitext.languages, reading.encoding), bitext)
            _say_what_binds(entries := binding(entries))
            linking = replace(linking, glossary=entries) if guided and linking.trains else linking
        unjudged = f"Pairs with more than {MAX_LENGTH:,} tokens a side are kept without being judged"
        notice(unjudged, partial(too_long, bitext), bitext)
        checks = Checks(self.kinds, self._threshold, entries, reading, find_slips(bitext))
        verdicts = verdicts_on(bitext, linking, checks.slips)
        is_alone = linking.trains and joint_and_encoder(verdicts.model)[1] is None
        if (
            is_alone
            and len(bitext) < _FEW_TO_JUDGE
            and not self.kinds.isdisjoint(("unrelated", "language", "negation"))
        ):
            log.warning("Among so few pairs, a wrong translation, language or negation may well go unnoticed.")
        return Review(bitext, verdicts, checks, (source, target), quotes=quotes)


def _say_what_binds(entries: list[GlossaryEntry]) -> None:
    """A column that was not understood must not pass for a glossary that is kept to."""
    counts = Counter(entry.status for entry in entries)
    if not counts[ACCEPTED] + counts[FORBIDDEN]:
        log.warning("No entry of the glossary has the status accepted or forbidden, so it asks for nothing.")
        return
    undecided = f" Entries without a status ask for nothing: {counts['']:,}." * bool(counts[""])
    log.info(
        f"Translations in the glossary: {counts[ACCEPTED]:,} accepted, {counts[FORBIDDEN]:,} forbidden.{undecided}"
    )


def scoring_source(options: Any) -> LinkSource:
    """Where the model comes from. This refuses a model that cannot score before any text is read."""
    linking = link_source(options)
    if linking.loaded is not None:
        check_can_score(linking.loaded._model)
    return linking


def verdicts_on(bitext: Bitext, linking: LinkSource, slips: Sequence[Slip] | None = None) -> Verdicts:
    threads = thread_count(linking.threads)
    return judge_pairs(
        bitext, lambda text: linking.aligner(text)._model, trains=linking.trains, threads=threads, slips=slips
    )


def notice(text: str, holds: Callable[[slice], np.ndarray], bitext: Bitext) -> None:
    if len(pairs := rows_where(len(bitext), holds)):
        log.warning(f"{text}: {len(pairs):,}, of which the first is {bitext.pair_name(int(pairs[0]))}.")


def summary(counts: dict[str, int]) -> str:
    """The end of a sentence, with a line for each kind."""
    lines = [f"\n{count:>9,}  {KINDS[kind].lower()} ({kind})" for kind, count in counts.items() if count]
    return ":" + "".join(lines) if lines else "."


def _write(findings: Findings, output: PathName, form: str, title: str, bitext: Bitext) -> None:
    if form == "text" and str(output) == "-" and sys.stdout.isatty():
        from rich.console import Console
        from rich.text import Text

        console = Console(soft_wrap=True)
        for line in text_lines(findings, findings.counts):
            console.print(Text.assemble(*line))
        return
    with open_rows(output) as (stream, fields):
        if form == "html":
            from syntalign.report.findings import findings_page

            page = findings_page(findings, title=title, pairs=findings.pairs, languages=bitext.languages)
            stream.write(page.encode())
        elif form == "text":
            lines = text_lines(findings, findings.counts)
            stream.writelines(("".join(piece for piece, _ in line) + "\n").encode() for line in lines)
        else:
            write_findings(findings, form, stream, fields)
