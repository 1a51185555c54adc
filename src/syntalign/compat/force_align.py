"""fast_align's force_align.py: align new pairs with the tables of both directions, and symmetrize their links."""

from collections.abc import Sequence

from syntalign.compat import fast_align
from syntalign.data.alignments import Alignments
from syntalign.data.link_sets import normalized
from syntalign.errors import InputError, check_choice
from syntalign.formats.fast_align import blocks_on_arrival, divide_lines, read_log, read_table
from syntalign.formats.pharaoh import write_links
from syntalign.runtime.output import open_output
from syntalign.search.symmetrize import HEURISTICS, symmetrize


def run(tables: Sequence[str], logs: Sequence[str], heuristic: str = "grow-diag-final-and") -> None:
    """Answer each line of standard input as soon as it arrives. The forward direction's files come first."""
    check_choice("heuristic", heuristic, HEURISTICS)
    directions = []
    for reverse, path, log in zip((False, True), tables, logs, strict=True):
        tension, ratio = read_log(log)
        try:
            settings = fast_align.FastAlignSettings(
                "-", reverse, favor_diagonal=True, diagonal_tension=tension, mean_srclen_multiplier=ratio
            )
        except InputError as error:
            raise InputError(f"its final tension cannot be used: {error}", log) from None
        directions.append((fast_align.model_from_table(read_table(path), settings), settings))
    lines_before = 0
    with open_output(None) as output:
        for block in blocks_on_arrival("-"):
            bitext = divide_lines([block])
            fast_align.notice_unalignable(bitext, lines_before)
            forward, backward = (
                normalized(Alignments.concatenate([part.links for part in fast_align.align_pairs(bitext, *each, 1)]))
                for each in directions
            )
            write_links(symmetrize(forward, backward, heuristic), output)
            output.flush()
            lines_before += len(bitext)
