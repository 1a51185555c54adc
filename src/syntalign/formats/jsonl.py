"""JSON Lines: an object for each pair, with its tokens, its links and their confidences."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import IO, Any

import numpy as np

from syntalign.corpus.inline import Markup, places_in_string
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.link_file import LARGEST_POSITION, LinkFile
from syntalign.data.ragged import offsets_from
from syntalign.errors import InputError
from syntalign.text.spans import Span, sentence_spans, written_sentence

JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:')

_CONFIDENCE_DIGITS = 4
# JSON allows these inside a string, but many readers of lines would split there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_line(record: dict[str, Any]) -> str:
    """An object on one line, without a line end."""
    line = _encode(record)
    for code, escape in _LINE_BREAKS.items():
        line = line.replace(chr(code), escape)
    return line


def write_jsonl(
    bitext: Bitext,
    alignments: Alignments,
    stream: IO[bytes],
    first: int = 0,
    *,
    offsets: bool = False,
    fields: Mapping[str, str] | None = None,
) -> None:
    """Write "file", "id", "source", "target", "links" and any "confidence". The links start at the pair `first`.

    With `offsets`, add "source_text" and "target_text", and each link's two spans in them as "offsets". Each
    object begins with any `fields`.
    """
    for pair, (start, stop) in enumerate(pairwise(alignments.offsets.tolist()), first):
        links = alignments.links[start:stop].tolist()
        record: dict[str, Any] = dict(fields or {})
        if bitext.origins is not None:
            record["file"], _, record["id"] = bitext.origins[pair]
        record |= {"source": bitext.source.sentence(pair), "target": bitext.target.sentence(pair), "links": links}
        if alignments.scores is not None:
            record["confidence"] = alignments.scores[start:stop].astype(float).round(_CONFIDENCE_DIGITS).tolist()
        if offsets:
            record["source_text"], record["target_text"], record["offsets"] = offsets_in_input(bitext, pair, links)
        stream.write(f"{json_line(record)}\n".encode(errors="backslashreplace"))  # A file's name may be no UTF-8.


def offsets_in_input(
    bitext: Bitext, pair: int, links: Iterable[Sequence[int]]
) -> tuple[str, str, list[tuple[Span, Span]]]:
    """A pair's sentences, and its links' spans in them. A cell or a PO string is as written, with any HTML in it."""
    (source, source_spans), (target, target_spans) = _as_written(bitext.source, pair), _as_written(bitext.target, pair)
    return source, target, [(source_spans[i], target_spans[j]) for i, j in links]


def _as_written(text: Text, number: int) -> tuple[str, list[Span]]:
    spans = sentence_spans(text, number)
    if not (isinstance(text.markup, Markup) and text.markup.is_escaped and "&lt;" in text.markup[number]):
        return written_sentence(text, number), spans
    cell, places = places_in_string(text.markup[number])
    return cell, [(places[start], places[end - 1] + 1 if end > start else places[start]) for start, end in spans]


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
