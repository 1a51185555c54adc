"""Reading, writing, converting, combining and checking links."""

from dataclasses import replace
from typing import Unpack

from syntalign.api.options import TextOptions, reading_of, shared_options
from syntalign.api.targets import for_each_target
from syntalign.corpus.reading import Corpus
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import shared_link_mask
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.evaluation.link_faults import check_links, likely_cause, link_faults
from syntalign.evaluation.misreadings import find_misreading
from syntalign.formats import giza, jsonl, naacl, pharaoh
from syntalign.formats.links import FORMATS, check_base, format_by_name
from syntalign.linking.given import (
    Links,
    as_link_file,
    check_one_standard_input,
    notice_base,
    whole_link_file,
)
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.search import symmetrize as search
from syntalign.search.posteriors import COMBINATIONS


@naming_arguments
def read_links(path: PathName, *, base: int | None = None, encoding: str = "utf-8") -> Alignments:
    """Read Pharaoh, NAACL, GIZA++ or JSON Lines links, sure and possible alike.

    `base` is the file's first position: 0 in Pharaoh files and 1 in NAACL files unless given. The result counts from 0.
    """
    return whole_link_file(path, "links", base, encoding).links


@naming_arguments
def write_links(links: Links, path: PathName | None = None) -> None:
    """Write `i-j` links from 0, a line for each pair, to a file or to standard output. `convert` has other formats."""
    convert(links, path, to="pharaoh")


@shared_options
def convert(
    links: Links,
    output: PathName | None = None,
    *,
    to: str | None = None,
    base: int | None = None,
    output_base: int | None = None,
    invert: bool = False,
    sure_only: bool = False,
    possible_mark: str = "?",
    source: Corpus | None = None,
    target: Corpus | None = None,
    **options: Unpack[TextOptions],
) -> None:
    """Write links as "pharaoh", "naacl", "giza", "jsonl" or "offsets", to a file or to standard output.

    The last three hold the sentences, which come from `source` and `target` or else from the links' own file. They are
    the source and target of the links as given; `invert` exchanges them too. The default is "jsonl" for an `output`
    whose name ends so, and else "pharaoh".
    """
    to = format_by_name(output, to, "pharaoh", (*FORMATS, "offsets"))
    check_choice("mark for possible links", possible_mark, pharaoh.POSSIBLE_MARKS)
    check_base("jsonl" if to == "offsets" else to, output_base)
    if to == "naacl" and output_base == 0:
        raise UsageError("the naacl format counts from 1, since 0 is the NULL word; give no output base")
    if source is None and target is not None:
        raise UsageError("--target needs --source")
    if possible_mark != "?" and (to != "pharaoh" or sure_only):
        log.warning(f"--possible-mark has no effect with {'--sure-only' if sure_only else f'--to {to}'}.")
    reading = reading_of(options)
    if source is None and (reading.languages or reading.tokenize is not None):
        log.warning(f"--{'languages' if reading.languages else 'tokenize'} has no effect without --source.")
    check_one_standard_input(links, source, target)
    check_suffix(output, "links")
    needs_text = to in ("giza", "jsonl", "offsets")
    with guard_outputs(inputs=[links, source, target], files=[output]):
        if source is None:
            file = whole_link_file(links, "links", base, reading.encoding, with_text=needs_text)
        else:
            bitext = reading.read(source, target, keep_text=to == "offsets")
            file, bitext = _beside_text(as_link_file(links, "links", base, reading.encoding), bitext)
            file = replace(file, text=bitext)
        if file.text is not None:
            check_links(file, file.text)
        elif needs_text:
            raise UsageError(f"{to} output holds the sentences, and {file.name} has none; give --source and --target")
        file = file.only_sure() if sure_only else file
        file = file.inverted() if invert else file
        if needs_text and not file.sure.all():
            log.warning(f"{to} output cannot mark possible links, so they become sure; --sure-only leaves them out.")
        with open_output(output) as stream:
            if to == "giza" and file.text is not None:
                giza.write_giza(file.links, file.text, stream)
            elif needs_text and file.text is not None:
                jsonl.write_jsonl(file.text, [(0, file.links)], stream, offsets=to == "offsets")
            elif to == "naacl":
                naacl.write_naacl(file, stream)
            else:
                pharaoh.write_marked_links(file, stream, base=output_base or 0, mark=possible_mark)


@naming_arguments
def symmetrize(
    forward: Links,
    reverse: Links,
    *,
    method: str = "grow-diag-final-and",
    output: PathName | None = None,
    base: int | None = None,
    invert_reverse: bool = False,
    encoding: str = "utf-8",
) -> Alignments:
    """Combine the links of two directions, and write them to `output` if that is a file or "-" for standard output.

    `method` is "intersect", "union", or "grow-diag", "grow-diag-final" or "grow-diag-final-and" as atools does them,
    or one of those three after "moses-". Both directions are (source, target), unless `invert_reverse` says that the
    reverse is (target, source), which goes without saying for two GIZA++ files.
    """
    if method in COMBINATIONS:
        raise UsageError(f"{method} needs every link's probability; use `syntalign align --symmetrize {method}`")
    check_choice("symmetrization", method, search.HEURISTICS)
    check_one_standard_input(forward, reverse)
    check_suffix(output, "links")
    format_by_name(output, "pharaoh", "pharaoh", FORMATS)
    with guard_outputs(inputs=[forward, reverse], files=[output]):
        first = as_link_file(forward, "the forward links", base, encoding)
        second = as_link_file(reverse, "the reverse links", base, encoding)
        first, second = _in_the_same_order(*_of_the_same_pairs(first, second), invert_reverse)
        for file in (first, second):
            notice_base(file, base, "--base")
        both = search.symmetrize(first.links, second.links, method)
        if output is not None:
            with open_output(output) as stream:
                pharaoh.write_links(both, stream)
    return both


def _in_the_same_order(first: LinkFile, second: LinkFile, invert_reverse: bool) -> tuple[LinkFile, LinkFile]:
    if invert_reverse or _are_opposite_giza_runs(first, second):
        second = second.inverted()
    misreading = find_misreading(first, second)
    if misreading and misreading.mismatch.inverted:
        advice = f"{'leave out' if invert_reverse else 'pass'} --invert-reverse"
        log.warning(f"{second.name} seems to have source and target the other way round; if so, {advice}.")
    elif misreading:
        log.warning(f"{first.name} and {second.name} would agree far better if shifted; check their bases and lines.")
    return first, second


def _of_the_same_pairs(first: LinkFile, second: LinkFile) -> tuple[LinkFile, LinkFile]:
    if first.format == second.format == "naacl":
        start = min(first.first_number, second.first_number)
        pairs = max(file.first_number + len(file) for file in (first, second)) - start
        if pairs > len(first) + len(second) + naacl.MOST_UNLISTED_PAIRS:
            raise InputError(f"{first.name} and {second.name} number their sentences differently")
        return naacl.resolve_numbering(first.covering(start, pairs)), naacl.resolve_numbering(
            second.covering(start, pairs)
        )
    first, second = naacl.resolve_numbering(first, len(second)), naacl.resolve_numbering(second, len(first))
    if len(first) != len(second):
        raise InputError(
            f"{first.name} has links for {len(first):,} pairs and {second.name} for {len(second):,}; "
            "both directions must come from the same text"
        )
    return first, second


def _are_opposite_giza_runs(first: LinkFile, second: LinkFile) -> bool:
    """GIZA++ calls the words that it generates the target in either run, but a file may have been inverted since."""
    if first.format != "giza" or second.format != "giza":
        return False
    return bool(
        shared_link_mask(second.inverted().links, first.links).sum()
        >= shared_link_mask(second.links, first.links).sum()
    )


@for_each_target()
@shared_options
def validate(
    source: Corpus, target: Corpus | None, links: Links, *, base: int | None = None, **options: Unpack[TextOptions]
) -> list[InputError]:
    """Every fault of the links, in the order of their lines; none if they fit the text.

    Each has a `file` and a `line`, and reads as a message.
    """
    faults: list[InputError] = []
    check_one_standard_input(source, target, links)
    reading = reading_of(options)
    bitext = reading.read(source, target)
    file = as_link_file(links, "links", base, reading.encoding, with_text=True, on_fault=faults.append)
    file, bitext = _beside_text(file, bitext)
    faults += link_faults(file, bitext)
    if cause := likely_cause(file, bitext):
        log.warning(f"{file.name}: {cause}.")
    else:
        notice_base(file, base, "--base")
    return sorted(faults, key=lambda fault: fault.line or 0)


def _beside_text(file: LinkFile, bitext: Bitext) -> tuple[LinkFile, Bitext]:
    """Take the shared tasks' tags off the text, and line numbered links up with it."""
    (source, first_number), (target, _) = naacl.without_tags(bitext.source), naacl.without_tags(bitext.target)
    if file.format == "naacl" and first_number is not None and 0 <= file.first_number - first_number < len(bitext):
        return naacl.extended(file, first_number, len(bitext)), replace(bitext, source=source, target=target)
    return naacl.resolve_numbering(file, len(bitext)), replace(bitext, source=source, target=target)
