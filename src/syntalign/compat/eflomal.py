"""What eflomal-align and eflomal-makepriors do, with the default model in place of eflomal's sampler."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np

from syntalign.alignment.contract import FORWARD, REVERSE, TrainingPlan
from syntalign.corpus.plain import TextBuilder, read_plain
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import MAX_LENGTH, Bitext, Text
from syntalign.data.link_file import LinkFile
from syntalign.data.origins import Origins
from syntalign.data.priors import Priors
from syntalign.data.tally import pair_keys, split_keys
from syntalign.errors import InputError
from syntalign.evaluation.link_faults import check_links
from syntalign.formats.pharaoh import read_parts, write_links
from syntalign.formats.priors import read_priors, write_priors
from syntalign.linking.in_step import notice_slips
from syntalign.linking.source import notice_few_pairs
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost, thread_count
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.progress import log, progress
from syntalign.text.lines import display_name, read_blocks
from syntalign.text.tokenizing import split_words

# Plain digits, since `sort -n` and awk would read "inf" as 0, which is a very good score.
WORST_SCORE = 999999.0

_SEPARATOR = " ||| "
_CELLS_IN_A_CHUNK = 1 << 20


def read_corpus(joint: PathName | None, source: PathName, target: PathName) -> Bitext:
    """Read the joint file, or else the other two. Tokens end at any Unicode space, and lines at CR too."""
    texts = _read_joint(joint) if joint else [read_plain(_blocks(path)) for path in (source, target)]
    if len(texts[0]) != len(texts[1]):
        raise InputError(
            f"{display_name(source)} has {len(texts[0]):,} lines and {display_name(target)} has {len(texts[1]):,}; "
            "each sentence needs exactly one translation"
        )
    origins = Origins.counted(display_name(joint or source), len(texts[0]))
    return Bitext(*(split_words(text, str.split) for text in texts), origins=origins)


def _blocks(path: PathName) -> Iterator[bytes]:
    return (block.replace(b"\r", b"\n") for block in read_blocks(path))


def _read_joint(path: PathName) -> list[Text]:
    builders, lines_read = (TextBuilder(), TextBuilder()), 0
    for block in _blocks(path):
        pairs = [_sides(line) for line in block.decode().split("\n")[:-1]]
        for number, sides in enumerate(pairs, lines_read + 1):
            if len(sides) != 2:
                found = f"found {len(sides) - 1}"
                raise InputError(f"expected one ||| with a space on each side, {found}", display_name(path), number)
        for side, builder in enumerate(builders):
            builder.add("".join(f"{sides[side]}\n" for sides in pairs).encode())
        lines_read += len(pairs)
    return [builder.text() for builder in builders]


def _sides(line: str) -> list[str]:
    """eflomal stops at an empty side; here such a pair gets an empty line, as it does there from two files."""
    line = line.strip()
    sides = line.split(_SEPARATOR)
    return sides if len(sides) > 1 else f" {line or '|||'} ".split(_SEPARATOR)


def align(bitext: Bitext, priors: PathName | None, links: Sequence[str | None], scores: Sequence[str | None]) -> None:
    """Train both directions together, and write each one's links and scores to its file, the forward ones first."""
    from syntalign.alignment.joint.training import train

    source_lengths, target_lengths = bitext.alignable_lengths()
    if not source_lengths.any():
        raise InputError(f"the corpus has no pair with 1 to {MAX_LENGTH:,} tokens on both sides")
    if skipped := np.count_nonzero(source_lengths == 0):
        log.warning(f"{skipped:,} pairs have a side that is empty or over {MAX_LENGTH:,} tokens, and get no links.")
    notice_few_pairs(bitext)
    notice_slips(bitext)
    threads = thread_count(None)
    model = train(bitext, TrainingPlan("joint", threads=threads, priors=read_priors(priors) if priors else None))
    scorer = model.scorer(bitext)
    generated = {FORWARD: target_lengths, REVERSE: source_lengths}
    linked = {direction: path for direction, path in zip(generated, links, strict=True) if path}
    scored = {direction: path for direction, path in zip(generated, scores, strict=True) if path}

    def decode(chunk: Chunk) -> tuple[Chunk, list[Alignments], list[np.ndarray]]:
        best = scorer.best_links(chunk, list(linked)) if linked else []
        return chunk, best, scorer.log_likelihoods(chunk, list(scored)) if scored else []

    chunks = split_by_cost(source_lengths * target_lengths + 1, _CELLS_IN_A_CHUNK)
    with ExitStack() as opened, progress("Aligning", len(bitext)) as advance:
        link_streams = [opened.enter_context(open_output(path)) for path in linked.values()]
        score_streams = [opened.enter_context(open_output(path)) for path in scored.values()]
        for chunk, best, likelihoods in map_in_order(decode, chunks, threads):
            for direction, stream, found in zip(linked, link_streams, best, strict=True):
                write_links(_in_target_order(found) if direction == FORWARD else found, stream)
            for direction, stream, values in zip(scored, score_streams, likelihoods, strict=True):
                stream.write(_score_lines(values, generated[direction][chunk.start : chunk.stop]))
            advance(chunk.size)


def _in_target_order(links: Alignments) -> Alignments:
    return Alignments(links.inverted().links[:, ::-1], links.offsets)


def _score_lines(log_likelihoods: np.ndarray, lengths: np.ndarray) -> bytes:
    scores = np.where(lengths > 0, -log_likelihoods / np.maximum(lengths, 1), WORST_SCORE)
    return "".join(f"{score:g}\n" for score in np.fmin(scores, WORST_SCORE).tolist()).encode()


def make_priors(bitext: Bitext, forward: PathName, reverse: PathName, output: PathName) -> None:
    priors = count_priors(bitext, _links_as_written(forward, bitext), _links_as_written(reverse, bitext))
    with open_output(output) as stream:
        write_priors(priors, stream)


def _links_as_written(path: PathName, bitext: Bitext) -> Alignments:
    """Unsorted, since the jumps that eflomal counts depend on the order."""
    links = Alignments.concatenate([part.links for part in read_parts(_blocks(path), display_name(path))])
    check_links(LinkFile.all_sure(display_name(path), links), bitext)
    return links


def count_priors(bitext: Bitext, forward: Alignments, reverse: Alignments) -> Priors:
    """Count links that fit the text. Word pairs come from the forward links, and nothing is counted for NULL."""
    source, target = bitext.source, bitext.target
    linked = source.tokens.values[_tokens(source, forward, 0)], target.tokens.values[_tokens(target, forward, 1)]
    return Priors(
        lexical={(source.vocabulary[i], target.vocabulary[j]): count for i, j, count in _count_pairs(*linked)},
        forward_jumps=_jumps(source, forward, 0),
        reverse_jumps=_jumps(target, reverse, 1),
        source_fertility=_fertilities(source, forward, 0),
        target_fertility=_fertilities(target, reverse, 1),
    )


def _tokens(text: Text, links: Alignments, side: int) -> np.ndarray:
    """Where in the whole text each link's token on that side stands."""
    tokens: np.ndarray = text.tokens.offsets[links.pair_numbers()] + links.links[:, side]
    return tokens


def _count_pairs(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[int, int, int]]:
    keys, counts = np.unique(pair_keys(first, second), return_counts=True)
    firsts, seconds = split_keys(keys)
    return zip(firsts.tolist(), seconds.tolist(), counts.tolist(), strict=True)


def _fertilities(text: Text, links: Alignments, side: int) -> dict[tuple[str, int], float]:
    tokens, fertilities = np.unique(_tokens(text, links, side), return_counts=True)
    counted = _count_pairs(text.tokens.values[tokens], fertilities)
    return {(text.vocabulary[word], fertility): count for word, fertility, count in counted}


def _jumps(text: Text, links: Alignments, side: int) -> dict[int, float]:
    """The steps through `text` while the other side is read in order, from before its first word to past its last.

    A word with several links is entered at the first of them in the file, and left from the last.
    """
    pairs = links.pair_numbers()
    order = np.lexsort((links.links[:, 1 - side], pairs))
    positions, generated = links.links[order, side], links.links[order, 1 - side]
    starts_pair = np.diff(pairs, prepend=-1) != 0
    starts_word = starts_pair | (np.diff(generated, prepend=-1) != 0)
    steps = positions - np.where(starts_pair, -1, np.roll(positions, 1))
    last_positions = np.full(len(links), -1)
    linked = np.diff(links.offsets) > 0
    last_positions[linked] = positions[links.offsets[1:][linked] - 1]
    jumps, counts = np.unique(np.append(steps[starts_word], text.tokens.lengths - last_positions), return_counts=True)
    return dict(zip(jumps.tolist(), counts.tolist(), strict=True))
