"""From parallel text to the tables of Moses and Marian."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from syntalign.alignment.registry import flag
from syntalign.api.options import LinkOptions, TextOptions, link_source, shared_options
from syntalign.api.targets import folder_for, for_each_target
from syntalign.corpus.reading import Corpus
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.translation_tables.writing import USUAL_KINDS, TableOptions, named_kinds

_USED_BY = {"max_length": ("phrase-table", "extract"), "top": ("shortlist",), "memory": ("phrase-table",)}


class _Options(LinkOptions, TextOptions):
    pass


@for_each_target(output=folder_for)
@shared_options
def tables(
    source: Corpus,
    target: Corpus | None = None,
    *,
    output: PathName,
    kinds: str | Iterable[str] = USUAL_KINDS,
    max_length: int | None = None,
    top: int | None = None,
    memory: int | None = None,
    force: bool = False,
    **options: Unpack[_Options],
) -> list[Path]:
    """Write translation tables into a folder, all of them or none, and return their paths.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        output: The folder. Sorting takes room there for a while.
        kinds: Any of "lex" (Moses's lex.f2e and lex.e2f), "shortlist" (Marian's lex.s2t and lex.t2s), "extract" (every
            phrase pair, in extract and extract.inv) and "phrase-table".
        max_length: The most words in a phrase; 7 by default.
        top: The most translations of a word in a shortlist; 100 by default.
        memory: About how many megabytes the phrase table may take beside the corpus and its links; 512 by default.
        force: Replace files in the folder that are not ours, or were edited.
    """
    limits = {"max_length": max_length, "top": top, "memory": memory}
    given = {name: value for name, value in limits.items() if value is not None}
    job = TableOptions(Path(output), named_kinds(kinds), **given)
    for name in given:
        if not set(job.kinds) & set(_USED_BY[name]):
            log.warning(f"{flag(name)} changes nothing here, since it is for --kinds {' or '.join(_USED_BY[name])}.")
    linking = link_source(options)
    with guard_outputs(inputs=[source, target, linking], folders={output: job.names}, force=force):
        bitext = linking.read(source, target)
        job.write(bitext, linking.alignments(bitext))
    return [Path(output, name) for name in job.names]
