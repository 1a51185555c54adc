"""Links that a user gives, from a file or from memory."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import index

import numpy as np

from syntalign.data.alignments import Alignments, Gold, Link
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_file import LARGEST_POSITION, LinkFile, OnFault, raise_fault
from syntalign.data.link_sets import extents, shared_link_mask
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.link_faults import are_sound, check_links
from syntalign.formats import naacl
from syntalign.formats.links import check_base, read_link_file
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.search import symmetrize as search
from syntalign.text.segmenting import SOUTHEAST_ASIAN
from syntalign.text.tokenizing import DEFAULT_TOKENIZER, RELEASED_TOKENIZER, TOKENIZERS

# A file in any of the formats, or each pair's (source position, target position) links.
Links = PathName | Alignments | Gold | Iterable[Iterable[Link]]

_TELLING_LENGTH, _TELLING_PAIRS, _LEAST_REACH = 6, 5, 0.7
_LEAST_SHARE = 0.2
_ALIGN_AGAIN = "if it made these links, align the text again, or --load the model that made them"


def read_gold(path: PathName, *, base: int | None = None, encoding: str = "utf-8") -> Gold:
    """Read a file as `read_links` does, and keep its sure links apart."""
    return whole_link_file(path, "gold", base, encoding).gold()


def links_for(bitext: Bitext, links: Links, *, encoding: str = "utf-8") -> Alignments:
    """The links, once it is certain that they fit the text."""
    if isinstance(links, Alignments) and are_sound(links, bitext):
        return links
    file = naacl.resolve_numbering(as_link_file(links, "links", None, encoding), len(bitext))
    if not are_sound(file.links, bitext):
        with _explaining_placeholders(bitext):
            check_links(file, bitext)
        notice_base(file, None, "syntalign convert --base")
    if any(_count_phrases(file.links, text, side) for side, text in enumerate((bitext.source, bitext.target))):
        message = "the links reach only the first words of each sentence. Release 0.1.0 took a whole phrase of Thai"
        raise InputError(f"{message}, Lao, Khmer or Burmese for one token; {_ALIGN_AGAIN}", file.name)
    return file.links


@contextmanager
def _explaining_placeholders(bitext: Bitext) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        texts = (text for text in (bitext.source, bitext.target) if text.tokenizer == DEFAULT_TOKENIZER)
        if any(len(TOKENIZERS[RELEASED_TOKENIZER](word)) > 1 for text in texts for word in text.vocabulary.words):
            error.args = (f"{error}. Release 0.1.0 cut placeholders and entities into several tokens; {_ALIGN_AGAIN}",)
        raise


def _count_phrases(links: Alignments, text: Text, side: int) -> bool:
    """Whether the links seem to count the few long tokens that the released rules made of this text."""
    letters = "".join(text.vocabulary.words) if text.tokenizer == DEFAULT_TOKENIZER else ""
    if len(re.findall(f"[{SOUTHEAST_ASIAN}]", letters)) <= _LEAST_SHARE * len(letters):
        return False
    reach, lengths = extents(links)[:, side], text.tokens.lengths
    telling = (reach > 0) & (lengths >= _TELLING_LENGTH)
    return bool(telling.sum() >= _TELLING_PAIRS and reach[telling].sum() < _LEAST_REACH * lengths[telling].sum())


def as_link_file(
    links: Links,
    role: str,
    base: int | None,
    encoding: str,
    *,
    with_text: bool = False,
    on_fault: OnFault = raise_fault,
) -> LinkFile:
    """Links from a file or from memory; messages call the latter by their role."""
    if isinstance(links, str | os.PathLike):
        return read_link_file(links, base, encoding, with_text=with_text, on_fault=on_fault)
    check_base("pharaoh", base)
    if not isinstance(links, Gold):
        return replace(LinkFile.all_sure(role, _in_memory(links, role, base or 0)), base=base or 0).normalized()
    sure, possible = (_in_memory(part, role, base or 0) for part in links)
    if len(sure) != len(possible):
        raise InputError(f"there are sure links for {len(sure):,} pairs and possible ones for {len(possible):,}", role)
    every = search.symmetrize(sure, possible, "union")
    return LinkFile(role, every, shared_link_mask(every, sure), base=base or 0)


def notice_base(file: LinkFile, base: int | None, option: str) -> None:
    if base is None and file.seems_one_based():
        log.warning(f"{file.name} has no position 0. If it is 1-based, say so with `{option} 1`.")


def check_one_standard_input(*inputs: object) -> None:
    if sum(isinstance(each, str | os.PathLike) and os.fspath(each) == "-" for each in inputs) > 1:
        raise UsageError("only one input can be standard input")


def whole_link_file(links: Links, role: str, base: int | None, encoding: str, *, with_text: bool = False) -> LinkFile:
    file = naacl.resolve_numbering(as_link_file(links, role, base, encoding, with_text=with_text))
    notice_base(file, base, "--base")
    return file


def _in_memory(links: Alignments | Iterable[Iterable[Link]], role: str, base: int) -> Alignments:
    if isinstance(links, Alignments) and base == 0:
        return links
    try:
        pairs = [[(index(i) - base, index(j) - base) for i, j in pair] for pair in links]
    except (TypeError, ValueError):
        raise InputError("give a file's name, or for each pair a list of (source, target) positions", role) from None
    for number, pair in enumerate(pairs, 1):
        if not all(0 <= position <= LARGEST_POSITION for link in pair for position in link):
            raise InputError(f"positions must lie between {base} and {LARGEST_POSITION:,}", role, number)
    flat = np.array([link for pair in pairs for link in pair], np.int32).reshape(-1, 2)
    return Alignments(flat, offsets_from([len(pair) for pair in pairs]))
