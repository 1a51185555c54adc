"""Links that a user gives, from a file or from memory."""

import os
from collections.abc import Iterable
from dataclasses import replace
from operator import index

import numpy as np

from syntalign.data.alignments import Alignments, Gold, Link
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LARGEST_POSITION, LinkFile, OnFault, raise_fault
from syntalign.data.link_sets import shared_link_mask
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.link_faults import are_sound, check_links
from syntalign.formats import naacl
from syntalign.formats.links import check_base, read_link_file
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.search import symmetrize as search

# A file in any of the formats, or each pair's (source position, target position) links.
Links = PathName | Alignments | Gold | Iterable[Iterable[Link]]


def read_gold(path: PathName, *, base: int | None = None, encoding: str = "utf-8") -> Gold:
    """Read a file as `read_links` does, and keep its sure links apart."""
    return whole_link_file(path, "gold", base, encoding).gold()


def links_for(bitext: Bitext, links: Links, *, encoding: str = "utf-8") -> Alignments:
    """The links, once it is certain that they fit the text."""
    if isinstance(links, Alignments) and are_sound(links, bitext):
        return links
    file = naacl.resolve_numbering(as_link_file(links, "links", None, encoding), len(bitext))
    if not are_sound(file.links, bitext):
        check_links(file, bitext)
        notice_base(file, None, "syntalign convert --base")
    return file.links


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
