"""JSON Lines: an object for each pair, with its tokens, its links and their confidences."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from json.encoder import encode_basestring
from typing import IO, Any

import numpy as np

from syntalign.corpus.inline import Markup, places_in_string
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_file import LARGEST_POSITION, LinkFile
from syntalign.data.origins import Origins
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.formats.pieces import Pieces, joined, pieces_in, side_by_side
from syntalign.runtime.chunks import map_in_order
from syntalign.text.spans import Span, sentence_spans, spans_between_spaces, written_sentence

JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:')

_CONFIDENCE_STEPS = 10_000
_LINKS_AT_A_TIME = 1 << 15
# JSON allows these inside a string, but many readers of lines would split there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_line(record: dict[str, Any]) -> str:
    """An object on one line, without a line end."""
    return _unbroken(_encode(record))


def _unbroken(text: str) -> str:
    for code, escape in _LINE_BREAKS.items():
        text = text.replace(chr(code), escape)
    return text


def write_jsonl(
    bitext: Bitext,
    batches: Iterable[tuple[int, Alignments]],
    stream: IO[bytes],
    *,
    offsets: bool = False,
    fields: Mapping[str, str] | None = None,
    threads: int = 1,
) -> None:
    """Write "file", "id", "source", "target", "links" and any "confidence". A batch comes with its first pair's number.

    With `offsets`, add "source_text" and "target_text", and each link's two spans in them as "offsets". Each
    object begins with any `fields`.
    """
    texts = bitext.source, bitext.target
    words = [_pieces(map(encode_basestring, text.vocabulary.words)) for text in texts]
    opening = "{" + "".join(f"{_encode(name)}: {_encode(value)}, " for name, value in (fields or {}).items())

    def printed(part: tuple[int, Alignments]) -> np.ndarray:
        first, links = part
        pairs = range(first, first + len(links))
        columns: list[Pieces | bytes] = [_pieces(_starts(opening, bitext.origins, pairs))]
        for name, text, own in zip((b'"source": [', b'], "target": ['), texts, words, strict=True):
            ends = text.tokens.offsets[pairs.start : pairs.stop + 1]
            columns += name, joined(own, text.tokens.values[ends[0] : ends[-1]], ends, b", ")
        columns += b'], "links": [', _numbers(links.links, links.offsets, "[{}", "{}]")
        if links.scores is not None:
            steps = np.rint(np.nan_to_num(links.scores).astype(float).clip(0, 1) * _CONFIDENCE_STEPS)
            columns += b'], "confidence": [', joined(_confidence_pieces(), steps, links.offsets, b", ")
        if offsets:
            (source, ours), (target, theirs) = (_linked_spans(texts[side], pairs, links, side) for side in (0, 1))
            columns += b'], "source_text": ', source, b', "target_text": ', target, b', "offsets": ['
            columns.append(_numbers(np.hstack([ours, theirs]), links.offsets, "[[{}", "{}]", "[{}", "{}]]"))
        return side_by_side([*columns, b"]}\n"], len(pairs))

    parts = (
        (first + chunk.start, links if chunk.size == len(links) else links[chunk.start : chunk.stop])
        for first, links in batches
        for chunk in links.chunks(_LINKS_AT_A_TIME)
    )
    for lines in map_in_order(printed, parts, threads):
        stream.write(lines.data)


def _pieces(parts: Iterable[str]) -> Pieces:
    """Parts of JSON. A file's name among them may be no UTF-8."""
    return pieces_in(_unbroken("\n".join([*parts, ""])).encode(errors="backslashreplace"))


def _starts(opening: str, origins: Origins | None, pairs: range) -> list[str]:
    if origins is None:
        return [opening] * len(pairs)
    files, keys = origins.files_and_ids(pairs)
    starts = {file: f'{opening}"file": {_encode(file)}, "id": ' for file in set(files)}
    ids = [key if isinstance(key, int) else _encode(key) for key in keys]
    return [f"{starts[file]}{key}, " for file, key in zip(files, ids, strict=True)]


@cache
def _confidence_pieces() -> Pieces:
    return _pieces(repr(step / _CONFIDENCE_STEPS) for step in range(_CONFIDENCE_STEPS + 1))


def _numbers(numbers: np.ndarray, offsets: np.ndarray, *layouts: str) -> Pieces:
    """Each link has a row of numbers, and each column a layout."""
    distinct, ids = np.unique(numbers, return_inverse=True)
    pieces = _pieces(piece for layout in layouts for piece in map(layout.format, distinct.tolist()))
    ids = ids.reshape(numbers.shape) + len(distinct) * np.arange(len(layouts))
    return joined(pieces, ids, offsets * len(layouts), b", ")


def _linked_spans(text: Text, pairs: range, links: Alignments, side: int) -> tuple[Pieces, np.ndarray]:
    """One side's sentences as written, and each link's span there."""
    found = None if any(_has_html(text, pair) for pair in pairs) else spans_between_spaces(text, pairs)
    if found is None:
        sentences, each = zip(*(_as_written(text, pair) for pair in pairs), strict=True)
        found = list(sentences), np.array([*chain.from_iterable(each)], np.int64).reshape(-1, 2)
    starts = text.tokens.offsets[pairs.start : pairs.stop] - text.tokens.offsets[pairs.start]
    return _pieces(map(encode_basestring, found[0])), found[1][starts[links.pair_numbers()] + links.links[:, side]]


def offsets_in_input(
    bitext: Bitext, pair: int, links: Iterable[Sequence[int]]
) -> tuple[str, str, list[tuple[Span, Span]]]:
    """A pair's sentences, and its links' spans in them. A cell or a PO string is as written, with any HTML in it."""
    (source, source_spans), (target, target_spans) = _as_written(bitext.source, pair), _as_written(bitext.target, pair)
    return source, target, [(source_spans[i], target_spans[j]) for i, j in links]


def _as_written(text: Text, number: int) -> tuple[str, list[Span]]:
    spans = sentence_spans(text, number)
    if text.markup is None or not _has_html(text, number):
        return written_sentence(text, number), spans
    cell, places = places_in_string(text.markup[number])
    return cell, [(places[start], places[end - 1] + 1 if end > start else places[start]) for start, end in spans]


def _has_html(text: Text, number: int) -> bool:
    return isinstance(text.markup, Markup) and text.markup.is_escaped and "&lt;" in text.markup[number]


def read_jsonl(lines: Iterable[str], name: str, *, with_text: bool = False) -> LinkFile:
    """Read the "links" of each object, their "confidence" if all have one, and on request the tokens."""
    links, line_numbers, scores = [np.empty((0, 2), np.int32)], [], []
    sentences: dict[str, list[list[str]]] = {"source": [], "target": []}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            links.append(_links(record))
            scores.append(_confidences(record))
        except (ValueError, RecursionError) as error:
            cause = f"not JSON ({error.msg}); each line needs one object" if hasattr(error, "msg") else str(error)
            raise InputError(cause, name, number) from None
        line_numbers.append(number)
        for side, tokens in sentences.items():
            if with_text and _is_list_of(record.get(side), str):
                tokens.append(record[side])
    counts = [len(pair) for pair in links[1:]]
    flat_scores = np.array([score for pair in scores for score in pair], np.float32)
    complete = 0 < len(flat_scores) == sum(counts)
    alignments = Alignments(np.concatenate(links), offsets_from(counts), flat_scores if complete else None)
    has_text = with_text and all(len(tokens) == len(counts) for tokens in sentences.values())
    return replace(
        LinkFile.all_sure(name, alignments),
        format="jsonl",
        lines=np.repeat(line_numbers, counts),
        text=Bitext.from_tokens(sentences["source"], sentences["target"]) if has_text else None,
    ).normalized()


def _links(record: Any) -> np.ndarray:
    links = record.get("links") if isinstance(record, dict) else None
    if not isinstance(links, list) or not all(_is_list_of(link, int) and len(link) == 2 for link in links):
        raise ValueError('each object needs "links", a list of pairs of positions such as [[0, 0], [1, 2]]')
    if not all(0 <= position <= LARGEST_POSITION for link in links for position in link):
        raise ValueError(f"positions must lie between 0 and {LARGEST_POSITION:,}")
    return np.array(links, np.int32).reshape(-1, 2)


def _confidences(record: dict[str, Any]) -> list[float]:
    scores = record.get("confidence")
    if scores is None:
        return []
    if (
        not _is_list_of(scores, int, float)
        or len(scores) != len(record["links"])
        or not all(0 <= s <= 1 for s in scores)
    ):
        raise ValueError('"confidence" needs a number from 0 to 1 for each link')
    return list(scores)


def _is_list_of(value: Any, *kinds: type) -> bool:
    return isinstance(value, list) and all(type(item) in kinds for item in value)
