"""From parallel text to a dictionary of words and multiword terms."""

from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from syntalign.api.options import LinkOptions, TextOptions, TreeOptions, link_source, shared_options
from syntalign.api.targets import file_for, for_each_target
from syntalign.corpus.reading import Corpus
from syntalign.data.bitext import Bitext
from syntalign.embedding.bilingual import BilingualVectors, as_vectors, vector_files
from syntalign.errors import UsageError
from syntalign.formats.dictionary import format_for
from syntalign.linking.glossary import Glosses, glossary_entries, glossary_name
from syntalign.linking.source import LinkSource
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.terminology.dictionary import Dictionary, Limits, extract_dictionary
from syntalign.terminology.glossary import facing, ruling_out


class _Options(LinkOptions, TextOptions, TreeOptions):
    pass


@for_each_target(output=file_for)
@shared_options
def dictionary(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName | None = None,
    format: str | None = None,
    min_count: int = 1,
    min_length: int = 1,
    max_length: int = 5,
    top: int | None = None,
    vectors: PathName | BilingualVectors | None = None,
    **options: Unpack[_Options],
) -> Dictionary:
    """Find a corpus's words and multiword terms, with their translations. On a side with trees, terms are noun phrases.

    What a `glossary` rejects or forbids is left out, in any inflection.

    Args:
        source: A file, a list of token lists, or what `read` returned. With `keep_text`, examples are as written.
        target: The translation of `source`, unless that holds both sides.
        output: A file to write as well; "-" is standard output.
        format: "tsv", "csv", "xlsx", "tbx" or "muse", which has single words only. By default the suffix tells.
        min_count: Leave out pairs that were aligned less often. A multiword term needs 2 in any case.
        min_length: Leave out entries with fewer words than this on both sides; 2 gives multiword terms only.
        max_length: The most words in a term.
        top: The most translations of a term; by default all the likely ones.
        vectors: What `embed` returned, or a folder of `embed` or `run`. They help to rank rare words' translations.
    """
    form, limits = format_for(output, format), Limits(min_count, min_length, max_length, top)
    if output is None and format is not None:
        raise UsageError("a format is for the output; give `output` too, or pass the format to the result's `save`")
    if form == "muse":
        if min_length > 1:
            raise UsageError("the muse format holds single words only; leave out --min-length or choose another")
        if max_length not in (1, Limits.max_length):
            log.warning("--max-length changes nothing here, since the muse format holds single words only.")
        limits = replace(limits, max_length=1)
    linking = link_source(options)
    with guard_outputs(inputs=[source, target, linking, *vector_files(vectors)], files=[output]):
        sides = None if vectors is None else as_vectors(vectors).sides
        bitext = linking.read(source, target, keep_text=form != "muse" and not isinstance(source, Bitext))
        linking, is_ruled_out = bound_by_glossary(linking, bitext)
        links = linking.alignments(bitext, confidences=True)
        terms = extract_dictionary(bitext, links, limits, sides, is_ruled_out=is_ruled_out)
        if not terms:
            log.warning("No pair of terms is aligned often enough, so the dictionary is empty.")
        if output is not None:
            terms.save(output, format=form)
    return terms


def bound_by_glossary(linking: LinkSource, bitext: Bitext) -> tuple[LinkSource, Callable[[str, str], bool] | None]:
    """The source with its glossary read, which a pipe allows only once, and a test for the pairs that it rules out."""
    if linking.glossary is None:
        return linking, None
    name = glossary_name(linking.glossary)
    entries = facing(glossary_entries(linking.glossary, bitext.languages, linking.reading.encoding), bitext, name)
    return replace(linking, glossary=Glosses(entries, name)), ruling_out(entries, bitext)  # type: ignore[arg-type]
