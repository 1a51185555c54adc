"""Links in the user's own units: characters of the raw text, or the tokens of another tokenizer."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import numpy as np

from syntalign.api.options import LinkOptions, TextOptions, link_source, shared_options
from syntalign.corpus.files import Request
from syntalign.corpus.reading import Corpus, Sentences
from syntalign.corpus.sides import read_side
from syntalign.corpus.token_lists import read_token_lists
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_sets import take_links
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.errors import InputError, UsageError, missing_extra
from syntalign.formats.jsonl import offsets_in_input
from syntalign.formats.pharaoh import write_links
from syntalign.linking.given import check_one_standard_input
from syntalign.linking.source import LinkSource
from syntalign.projection.retokenizing import Cover, Tokenization, cover, retokenized_links
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log, progress
from syntalign.text.lines import display_name, open_input
from syntalign.text.spans import Span, check_written, link_spans, written_sentence

_MODEL_SUFFIXES = (".model", ".spm")
_TOKENS_IN_A_CHUNK = 1 << 19
_MOST_DIFFERING = 0.1  # With a larger share of different sentences, a file is of another text or out of step.


class _Options(LinkOptions, TextOptions):
    pass


@shared_options
def link_offsets(
    source: Corpus, target: Corpus | None = None, **options: Unpack[_Options]
) -> list[list[tuple[Span, Span]]]:
    """Each pair's links as ((source start, source end), (target start, target end)), to slice its sentences with."""
    linking = link_source(options)
    bitext = linking.read(source, target, keep_text=True)
    check_written(bitext.source, bitext.target)
    links = enumerate(linking.alignments(bitext))
    if isinstance(source, Bitext):  # Its user has `written` to slice, which has no tags.
        return [link_spans(bitext, pair, found) for pair, found in links]
    return [offsets_in_input(bitext, pair, found)[2] for pair, found in links]


@shared_options
def retokenize(
    source: Corpus,
    target: Corpus | None = None,
    *,
    to_source: Sentences | None = None,
    to_target: Sentences | None = None,
    output: PathName | None = None,
    drop_eos: bool = False,
    **options: Unpack[_Options],
) -> Alignments:
    """A corpus's links, moved onto another tokenization of the same text.

    Args:
        source: The text whose tokens the links count, as for `read`.
        target: Its translation.
        to_source: The source in the new tokens (a file or token lists), or a SentencePiece model, named *.model or
            *.spm, to split it with. Without it, the source keeps its tokens.
        to_target: The same for the target.
        output: A file to write the links to as well; "-" is standard output.
        drop_eos: Allow links to the position after a sentence's last token, as Marian writes them, and drop them.
    """
    if to_source is None and to_target is None:
        raise UsageError("give the new tokens, or a SentencePiece model, with --to-source, --to-target or both")
    if drop_eos and options.get("links") is None:
        raise UsageError("--drop-eos applies to the links of a translation system; give them with --links")
    linking = link_source(options)
    check_one_standard_input(source, target, to_source, to_target, *linking.files)
    with guard_outputs(inputs=[source, target, to_source, to_target, linking], files=[output]):
        check_suffix(output, "links")
        sides = [
            None if given is None else _NewTokens(given, side, linking.reading.encoding)
            for side, given in (("source", to_source), ("target", to_target))
        ]
        # SentencePiece splits the text as written, and either of two files may be CoNLL-U.
        keep_text = isinstance(target, str | os.PathLike) or any(side.splits for side in sides if side)
        bitext = linking.read(source, target, keep_text=keep_text)
        for side, text in zip(sides, (bitext.source, bitext.target), strict=True):
            if side:
                side.bind(text)
        links = _without_eos(linking, bitext) if drop_eos else linking.alignments(bitext)
        result = Alignments.concatenate(_moved_chunks(links, bitext, sides))
        if output is not None:
            with open_output(output) as stream:
                write_links(result, stream)
    return result


class _NewTokens:
    """One side's new tokenization."""

    def __init__(self, given: Sentences, side: str, encoding: str) -> None:
        self.side = side
        self.name = display_name(given) if isinstance(given, str | os.PathLike) else f"to_{side}"
        self.differing: list[int] = []
        if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() in _MODEL_SUFFIXES:
            self._new: Tokenization | _SentencePiece = _SentencePiece(given)
        elif isinstance(given, str | os.PathLike):
            self._new = Tokenization(read_side(given, Request(encoding=encoding, keep_text=True)).text)
        else:
            self._new = Tokenization(given if isinstance(given, Text) else read_token_lists(given, self.name, raw=True))
        self.splits = isinstance(self._new, _SentencePiece)

    def bind(self, text: Text) -> None:
        if isinstance(self._new, Tokenization) and len(self._new.text) != len(text):
            raise InputError(
                f"there are {len(self._new.text):,} sentences, and the {self.side} has {len(text):,}; "
                "each sentence needs its line",
                self.name,
            )
        if self.splits:
            check_written(text)
        self._old = Tokenization(text)

    def cover(self, chunk: Chunk) -> Cover:
        if isinstance(self._new, Tokenization):
            found = cover(self._old, self._new, chunk, chunk)
        else:
            pieces = self._new.split([written_sentence(self._old.text, number) for number in range(*chunk)])
            found = cover(self._old, Tokenization(pieces), chunk, Chunk(0, chunk.size))
        self.differing += [chunk.start + sentence for sentence in found.differing]
        if len(self.differing) > _MOST_DIFFERING * max(chunk.stop, min(len(self._old.text), 1000)):
            raise InputError(
                f"this is not the text of the {self.side}'s sentence, nor is it in {len(self.differing) - 1:,} later "
                "lines; give the same sentences in the same order",
                self.name,
                self.differing[0] + 1,
            )
        return found

    def notice_differing(self) -> None:
        if self.differing:
            log.warning(
                f"{self.name}: lines that do not hold the text of the {self.side}'s sentence get no links: "
                f"{len(self.differing):,}, of which the first is line {self.differing[0] + 1:,}."
            )


class _SentencePiece:
    def __init__(self, path: PathName) -> None:
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError:
            raise missing_extra(f"splitting text with {path} needs sentencepiece", "subwords") from None
        with open_input(path) as stream:
            model = stream.read()
        self._processor = SentencePieceProcessor()
        try:
            self._processor.LoadFromSerializedProto(model)
        except (RuntimeError, ValueError):
            raise InputError("this is not a SentencePiece model; name a file of tokens otherwise", path) from None

    def split(self, sentences: list[str]) -> Text:
        return Text.from_tokens([self._processor.encode(sentence, out_type=str) for sentence in sentences])


def _moved_chunks(links: Alignments, bitext: Bitext, sides: list[_NewTokens | None]) -> Iterator[Alignments]:
    texts = bitext.source, bitext.target
    with progress("Moving links", len(bitext)) as advance:
        for chunk in split_by_cost(texts[0].tokens.lengths + texts[1].tokens.lengths + 1, _TOKENS_IN_A_CHUNK):
            covers = (
                side.cover(chunk) if side else Cover.unchanged(text, chunk)
                for side, text in zip(sides, texts, strict=True)
            )
            yield retokenized_links(links[chunk.start : chunk.stop], *covers)
            advance(chunk.size)
    for side in filter(None, sides):
        side.notice_differing()


def _without_eos(linking: LinkSource, bitext: Bitext) -> Alignments:
    texts = bitext.source, bitext.target
    links = linking.alignments(Bitext(*map(_one_longer, texts)))
    lengths = np.column_stack([text.tokens.lengths for text in texts])[links.pair_numbers()]
    return take_links(links, np.flatnonzero((links.links < lengths).all(axis=1)))


def _one_longer(text: Text) -> Text:
    """A text with one more token in each sentence, to check links against."""
    offsets = offsets_from(text.tokens.lengths + 1)
    return Text(Ragged(np.zeros(offsets[-1], np.int32), offsets), Text.from_tokens([["</s>"]]).vocabulary)
