"""Links that do not fit their text."""

from collections.abc import Iterator

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.link_file import LinkFile
from syntalign.data.link_sets import distinct_order, extents
from syntalign.errors import InputError
from syntalign.runtime.mapped import SPAN, release_pages

_LINKS_NAMED = 5


def link_faults(file: LinkFile, bitext: Bitext) -> Iterator[InputError]:
    """An error for a wrong number of pairs, then one for each line with a wrong token count or a link out of range."""
    pairs = min(len(file), len(bitext))
    if len(file) != len(bitext):
        counts = f"there are links for {len(file):,} pairs, and the text has {len(bitext):,}"
        remedy = (
            "each pair needs its line, an empty one if it has no links" if file.lines is None else "they must agree"
        )
        yield InputError(f"{counts}; {remedy}", file.name, pairs + 1 if file.lines is None else None)
    lengths = _lengths(bitext)[:pairs]
    if file.text is not None:
        yield from _other_tokens(file, bitext, _lengths(file.text)[:pairs], lengths)
    needed = extents(file.links)[:pairs]
    for pair in np.flatnonzero((needed > lengths).any(axis=1)).tolist():
        yield from _out_of_range(file, bitext, pair, *lengths[pair].tolist())


def likely_cause(file: LinkFile, bitext: Bitext) -> str | None:
    """The one mistake that would explain every link out of range, if there is one."""
    needed, lengths = extents(file.links), _lengths(bitext)
    if len(file) != len(bitext) or (needed <= lengths).all():
        return None
    shiftable = file.format == "pharaoh" and file.base == 0 and file.links.links.min() > 0
    if shiftable and (needed - 1 <= lengths).all():
        return "all the links would fit if they were 1-based, which `syntalign convert --base 1` mends"
    if (needed[:, ::-1] <= lengths).all():
        return "all the links would fit with source and target exchanged, which `syntalign convert --invert` does"
    if shiftable and (needed[:, ::-1] - 1 <= lengths).all():
        return "all the links would fit after `syntalign convert --base 1 --invert`"
    return None


def are_sound(links: Alignments, bitext: Bitext) -> bool:
    """Whether each pair has links that are in range, sorted and distinct, and some link has a position 0.

    It looks at a chunk at a time, and so spares a large corpus's own links a copy in memory.
    """
    if len(links) != len(bitext):
        return False
    from_0 = False
    for chunk in links.chunks(SPAN):
        part, pairs = links[chunk.start : chunk.stop], slice(*chunk)
        lengths = np.column_stack([text.tokens.lengths_in(pairs) for text in (bitext.source, bitext.target)])
        if (extents(part) > lengths).any() or distinct_order(part) is not None:
            return False
        from_0 = from_0 or not part.links.all()
        release_pages()
    return from_0


def check_links(file: LinkFile, bitext: Bitext) -> None:
    """Raise the first fault."""
    for fault in link_faults(file, bitext):
        if len(file) == len(bitext):
            cause = likely_cause(file, bitext) or "the links must come from this very text, with the same tokens"
            fault.args = (f"{fault}; {cause}",)
        raise fault


def _lengths(bitext: Bitext) -> np.ndarray:
    return np.column_stack([bitext.source.tokens.lengths, bitext.target.tokens.lengths])


def _other_tokens(file: LinkFile, bitext: Bitext, own: np.ndarray, lengths: np.ndarray) -> Iterator[InputError]:
    for pair in np.flatnonzero((own != lengths).any(axis=1)).tolist():
        start, stop = file.links.offsets[pair : pair + 2]
        here, there = (f"{source} and {target}" for source, target in (own[pair], lengths[pair]))
        message = f"{bitext.pair_name(pair)} has {here} tokens here, but {there} in the text"
        yield InputError(message, file.name, file.line_of(start) if start < stop else None)


def _out_of_range(
    file: LinkFile, bitext: Bitext, pair: int, source_length: int, target_length: int
) -> Iterator[InputError]:
    by_line: dict[int, list[str]] = {}
    for link, (i, j) in enumerate(file.links[pair], file.links.offsets[pair]):
        if i >= source_length or j >= target_length:
            by_line.setdefault(file.line_of(link), []).append(f"{i + file.base}-{j + file.base}")
    for line, links in by_line.items():
        more = f" and {len(links) - _LINKS_NAMED:,} more" if len(links) > _LINKS_NAMED else ""
        named = f"link {links[0]} is" if len(links) == 1 else f"links {' '.join(links[:_LINKS_NAMED])}{more} are"
        sizes = f"the source has {source_length} tokens and the target {target_length}"
        where = f" in {name}" if "(" in (name := bitext.pair_name(pair)) else ""  # Or else the line says it all.
        yield InputError(f"{named} out of range{where}: {sizes}", file.name, line)
