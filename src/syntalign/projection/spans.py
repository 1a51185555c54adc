"""JSON Lines of a text and spans of its characters, as Prodigy, doccano and spaCy's examples keep them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, tee
from typing import Any, NamedTuple

from syntalign.errors import InputError
from syntalign.formats.jsonl import json_line
from syntalign.projection.placing import Losses, Mark, Placer
from syntalign.text.spans import Span, written_sentence

_KEYS = ("spans", "entities", "ents", "labels", "label")
_EDGES = (("start", "end"), ("start_offset", "end_offset"))
# These describe the source's tokens, and would be wrong for the translation.
_OF_TOKENS = ("tokens", "token_start", "token_end")
# These repeat the text that a span covers.
_COVERED = ("text", "word")


class CharacterSpans:
    def __init__(self, lines: Sequence[str], name: str, *, is_file: bool = False) -> None:
        self._lines, self._name, self._is_file = lines, name, is_file
        self.source: list[str] = [record["text"] for _, (record, _) in _read(lines, name)]

    def project(self, placer: Placer) -> Iterator[str]:
        """The same objects with the translation's text, and without the spans that find no place in it.

        Those of a file also get its name as "file" and their line as "id", unless they have these keys.
        """
        bitext, lost = placer.bitext, Losses("Spans with no words left in the translation are left out")
        records, ahead = tee(islice(_read(self._lines, self._name), len(bitext)))
        found = placer.places(annotated.marks() for _, annotated in ahead)
        for pair, ((line, annotated), places) in enumerate(zip(records, found, strict=True)):
            record, text, rest = annotated.record, written_sentence(bitext.target, pair), iter(places)
            lost.add(places, partial(annotated.describe, line))
            result = _without_tokens(record) | {"text": text}
            if self._is_file:
                result |= {"file": result.get("file", self._name), "id": result.get("id", line)}
            for key in annotated.spans:
                placed = zip(record[key], rest, strict=False)
                result[key] = [_moved(item, place[:2], text) for item, place in placed if not place.is_lost]
            yield json_line(result)
        lost.report()


class _Annotated(NamedTuple):
    record: dict[str, Any]
    spans: dict[str, list[Span]]  # By the key of their list.

    def marks(self) -> list[Mark]:
        return [Mark(*span, layer=key) for key, spans in self.spans.items() for span in spans]

    def describe(self, line: int, number: int) -> str:
        mark = self.marks()[number]
        return f"{self.record['text'][mark.start : mark.end]!r} in line {line:,}"


def _read(lines: Iterable[str], name: str) -> Iterator[tuple[int, _Annotated]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield number, _annotated(json.loads(line))
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON ({error.msg}); each line needs one object", name, number) from None
        except UnicodeError:
            raise InputError("a string holds half of a surrogate pair", name, number) from None
        except (ValueError, RecursionError) as error:
            raise InputError(str(error), name, number) from None


def _annotated(record: Any) -> _Annotated:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ValueError('each object needs a "text", and its "spans" as in [{"start": 0, "end": 5, "label": "LOC"}]')
    json_line(record).encode()
    lists = {key: record[key] for key in _KEYS if isinstance(record.get(key), list)}
    # A list of strings holds the labels of the whole text.
    lists = {key: items for key, items in lists.items() if any(isinstance(item, list | dict) for item in items)}
    return _Annotated(record, {key: [_span(item, record["text"]) for item in items] for key, items in lists.items()})


def _span(item: Any, text: str) -> Span:
    edges = [item.get(key) for key in _edge_keys(item)] if isinstance(item, dict) else item
    if not isinstance(edges, list) or len(edges) < 2 or not all(map(_is_whole, edges[:2])):
        raise ValueError('a span is [start, end, label], or an object with a whole number for "start" and for "end"')
    if not 0 <= edges[0] <= edges[1] <= len(text):
        raise ValueError(
            f"the span from {edges[0]} to {edges[1]} does not lie in the text, which has {len(text)} characters; "
            "offsets count code points from 0, not bytes or UTF-16 units"
        )
    return int(edges[0]), int(edges[1])


def _is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _edge_keys(item: dict[str, Any]) -> tuple[str, str]:
    return next((keys for keys in _EDGES if keys[0] in item), _EDGES[0])


def _moved(item: Any, span: Span, text: str) -> Any:
    if isinstance(item, list):
        return [*span, *item[2:]]
    covered = {key: text[span[0] : span[1]] for key in _COVERED if key in item}
    return _without_tokens(item) | dict(zip(_edge_keys(item), span, strict=True)) | covered


def _without_tokens(item: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in item.items() if key not in _OF_TOKENS}
