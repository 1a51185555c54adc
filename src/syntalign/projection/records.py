"""A dataset's record for its translation: answers, spans of characters, labels of tokens, and what depends on them.

A record is rewritten twice by the same code. The first time, its own text stands for the translation, and what is asked
to be placed is noted. The second time, those places are known.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from syntalign.corpus.frames import is_missing
from syntalign.projection.placing import Mark, Place
from syntalign.projection.token_labels import Column, Constant, SpanLabels, WordClasses
from syntalign.text.spans import Span, token_spans, tokens_within
from syntalign.text.tokenizing import tokenize

Record = dict[str, Any]

_TEXTS, _TOKENS = ("text", "context", "sentence", "passage", "paragraph"), ("tokens", "words")
_SPANS, _ANSWERS = ("spans", "entities", "ents", "labels", "label"), ("answers", "plausible_answers", "answer")
_EDGES = (("start", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"), ("begin", "end"))
# These repeat the text that a span covers.
_COVERED = ("text", "word", "mention", "surface")
_FLAT_ANSWER = ("answer_text", "answer", "answers")
# Prodigy takes records with equal hashes for duplicates, and makes missing ones again.
_HASHES = ("_input_hash", "_task_hash")
_DIGITS = 4
# What a CSV file has made of a list or an object.
_AS_STRING = re.compile(r"""\s*[\[{].*?["'](?:answer_)?start["']\s*:|\s*\[\s*[\[(]\s*\d+\s*,\s*\d+\s*,""", re.DOTALL)


class RecordText:
    """A record's text, and its tokens: its own, or else those that `find_tokens` gives."""

    def __init__(
        self, text: str, tokens: Sequence[str] | None = None, find_tokens: Callable[[], list[Span]] | None = None
    ) -> None:
        self.text, self._tokens, self._find_tokens = text, tokens, find_tokens

    @classmethod
    def of(cls, record: Any) -> "RecordText":
        if not isinstance(record, dict):
            record = {}
        for key in (*_ANSWERS, *_SPANS, *_TOKENS, "qas"):
            value = record.get(key)
            if isinstance(value, str) and (
                value.startswith(("['", '["')) if key in _TOKENS else _AS_STRING.match(value)
            ):
                raise ValueError(
                    f'"{key}" is a string that only spells out its values, as after a CSV file; parse it first, '
                    "with json.loads or ast.literal_eval"
                )
        tokens = record.get(tokens_key(record) or "")
        tokens = [each["text"] if isinstance(each, dict) else each for each in tokens] if tokens is not None else None
        if name := text_key(record):
            return cls(record[name], tokens or None)
        if tokens is None and any(key in record and record[key] is None for key in _TEXTS):
            return cls("")
        if tokens is None or (not tokens and len(record) == 1):
            raise ValueError(
                'each object needs a "text" and its "spans", as in [{"start": 0, "end": 5, "label": "LOC"}]; '
                'a "context" and its "answers"; or "tokens" and their "ner_tags"'
            )
        return cls.of_tokens(tokens)

    @classmethod
    def of_tokens(cls, tokens: Sequence[str]) -> "RecordText":
        return cls(" ".join(map(_one_word, tokens)), tokens)

    @cached_property
    def spans(self) -> list[Span]:
        if self._tokens is None:
            return self._find_tokens() if self._find_tokens else token_spans(self.text, tokenize(self.text))
        words = list(map(_one_word, self._tokens))
        return token_spans(self.text, words if self.text == " ".join(words) else self._tokens)

    @property
    def tokens(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans] if self._tokens is None else list(self._tokens)

    def find_tokens_by(self, find_tokens: Callable[[], list[Span]]) -> "RecordText":
        return RecordText(self.text, self._tokens, find_tokens)


def text_key(record: Mapping[str, Any]) -> str | None:
    """Beside a context, "text" is at most its answer."""
    has_answers = any(key in record for key in ("qas", "answer_start", "question"))
    return next((key for key in ("context",) * has_answers + _TEXTS if isinstance(record.get(key), str)), None)


def tokens_key(record: Mapping[str, Any]) -> str | None:
    def are_tokens(values: Any) -> bool:
        texts = (each.get("text") if isinstance(each, dict) else each for each in values)
        return all(isinstance(text, str) for text in texts)

    return next((key for key in _TOKENS if isinstance(record.get(key), list) and are_tokens(record[key])), None)


def _one_word(token: str) -> str:
    return re.sub(r"\s", "_", token) or "_"


class Rewriting:
    """One record. After `result`, `lost` has each text that found no place with its id, and `dropped` whole fields."""

    def __init__(
        self,
        record: Record,
        translation: RecordText,
        place: Callable[[Mark], Place],
        columns: Mapping[str, Column],
        language: str | None = None,
    ) -> None:
        self._record, self._source, self._target = record, RecordText.of(record), translation
        self._place, self._columns, self._language = place, columns, language
        self._lost_ids: list[Any] = []
        self._runs: list[list[range]] = []  # For each list of labels, the tokens that each of its spans has got.
        self.lost: list[tuple[str, Any]] = []
        self.dropped: list[str] = []
        self.count = 0

    def result(self) -> Record:
        record = self._record
        result = {key: value for key, value in self._with_answers(record).items() if key not in _HASHES}
        if key := text_key(record):
            result[key] = self._target.text
        for key, value in record.items():
            if key == tokens_key(record):
                result[key] = self._tokens(value)
            elif key in self._columns and isinstance(value, list):
                self._label_tokens(result, key)
            elif key == "qas" and isinstance(value, list):
                result[key] = [self._with_answers(each) if isinstance(each, dict) else each for each in value]
            elif key not in _ANSWERS and self._are_spans(key, items := _as_rows(value)):
                result |= self._spans(key, items, value)
        if isinstance(relations := record.get("relations"), list):
            result["relations"] = [moved for each in relations if (moved := self._relation(each)) is not None]
        if self._runs and isinstance(named := record.get("spans"), list) and all(map(_names_an_entity, named)):
            tokens, runs = self._target.tokens, max(self._runs, key=lambda runs: len(runs) == len(named))
            kinds = [
                (run.start, run.stop, each.partition(": ")[0]) for run, each in zip(runs, named, strict=False) if run
            ]
            result["spans"] = [f"{kind}: {' '.join(tokens[start:stop])}" for start, stop, kind in sorted(kinds)]
        own = sum(key is None for _, key in self.lost)
        return result | ({"lost": own} if own else {})

    def _placed(self, span: Span, layer: Any, holder: Record | None = None) -> Place | None:
        self.count += 1
        if not (place := self._place(Mark(*span, layer=layer))).is_lost:
            return place._replace(confidence=round(place.confidence, _DIGITS))
        self._lose(self._source.text[slice(*span)], holder)
        return None

    def _lose(self, text: str, holder: Record | None = None) -> None:
        self.lost.append((text, None if holder is None or holder is self._record else holder.get("id", "")))

    def _with_answers(self, holder: Record) -> Record:
        """Of a record or of one of its questions."""
        result, before = dict(holder), len(self.lost)
        for key in _ANSWERS:
            items = _as_rows(value := holder.get(key))
            if items and all(isinstance(item, dict) and {"answer_start", "start"} & item.keys() for item in items):
                moved = list(filter(None, (self._answer(item, "text", holder) for item in items)))
                result[key] = _like(value, moved)
            elif isinstance(value, dict) and value.get("answer_start") == []:
                result[key] = _like(value, [])
            elif "answer_start" not in holder and "context" in self._record and self._are_quotes(items):
                bare = (self._answer({"text": text, "start": None}, "text", holder) for text in items)
                moved = list(filter(None, bare))
                result |= {
                    key: [each["text"] for each in moved],
                    f"{key}_confidence": [each["confidence"] for each in moved],
                }
        if "answer_start" in holder and (name := next(filter(holder.__contains__, (*_FLAT_ANSWER, "text")), None)):
            flat = {key: holder[key] for key in (name, "answer_start", "answer_end") if key in holder}
            moved = [self._answer(item, name, holder) or {name: "", "answer_start": -1} for item in _as_rows(flat)]
            result |= _like(flat, [dict.fromkeys(flat, -1) | {"confidence": 0.0} | item for item in moved])
        if holder is not self._record and (own := len(self.lost) - before):
            result["lost"] = own
        return result

    def _are_quotes(self, answers: list[Any]) -> bool:
        """Answers without offsets may also be free text, such as "yes"."""
        return all(isinstance(text, str) for text in answers) and any(text in self._source.text for text in answers)

    def _answer(self, item: Record, name: str, holder: Record) -> Record | None:
        first, last = ("answer_start", "answer_end") if "answer_start" in item else ("start", "end")
        text, start = item.get(name), item[first]
        if not text or not isinstance(text, str):  # The question has no answer.
            return item | {"confidence": 1.0}
        start = None if is_missing(start) else start
        if start is not None and not _is_whole(start):
            raise ValueError(f'"{first}" needs a whole number, and not {start!r}')
        # Many published offsets are off by a little.
        near, context = max(int(start or 0), 0), self._source.text
        starts = {context.find(text, near), context.rfind(text, 0, near + len(text))} - {-1}
        if not starts:
            self.count += 1
            self._lose(text, holder)
            return None
        own = min(starts, key=lambda each: (abs(each - near), each))
        if (place := self._placed(span := (own, own + len(text)), span, holder)) is None:
            return None
        moved = {name: self._target.text[place.start : place.end], first: place.start, "confidence": place.confidence}
        return item | moved | ({last: place.end - (item[last] == span[1] - 1)} if last in item else {})

    def _are_spans(self, key: str, items: list[Any]) -> bool:
        """A list of strings holds the labels of the whole text. Under an unusual key, spans must quote their text."""
        if key in _SPANS:
            return any(
                isinstance(item, list | tuple) or (isinstance(item, dict) and _has_offsets(item)) for item in items
            )
        return bool(items) and all(isinstance(item, dict) and self._quotes_its_text(item) for item in items)

    def _quotes_its_text(self, item: Record) -> bool:
        start, end = map(item.get, _edge_keys(item))
        return type(start) is type(end) is int and self._source.text[start:end] in map(item.get, _COVERED)

    def _spans(self, key: str, items: list[Any], value: Any) -> Record:
        layer = hash(spans := tuple(map(self._span, items)))
        placed = [(item, span, self._placed(span, layer)) for item, span in zip(items, spans, strict=True)]
        self._lost_ids += [item["id"] for item, _, place in placed if not place and "id" in item]
        moved = [self._moved(item, span, place) for item, span, place in placed if place]
        if all(isinstance(item, dict) for item in items):
            return {key: _like(value, moved)}
        # Readers of [start, end, label] take no fourth value.
        return {key: moved, f"{key}_confidence": [place.confidence for _, _, place in placed if place]}

    def _span(self, item: Any) -> Span:
        edges, text = [item.get(key) for key in _edge_keys(item)] if isinstance(item, dict) else item, self._source.text
        if tokens_key(self._record) and not text_key(self._record):
            raise ValueError('spans count the characters of a "text", and there are only tokens; add the text')
        if not isinstance(edges, list | tuple) or len(edges) < 2 or not all(map(_is_whole, edges[:2])):
            raise ValueError(
                'a span is [start, end, label], or an object with a whole number for "start" and for "end"'
            )
        start, end = map(int, edges[:2])
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"the span from {start} to {end} does not lie in the text, which has {len(text)} characters; "
                "offsets count code points from 0, not bytes or UTF-16 units"
            )
        return start, end

    def _moved(self, item: Any, span: Span, place: Place) -> Any:
        if not isinstance(item, dict):
            return type(item)([place.start, place.end, *item[2:]])
        moved: Record = dict(zip(_edge_keys(item), (place.start, place.end), strict=True), confidence=place.confidence)
        moved |= {key: self._target.text[place.start : place.end] for key in _COVERED if key in item}
        if item.get("token_start") is not None:
            tokens = tokens_within(self._target.spans, (place.start, place.end))
            moved["token_start"] = tokens.start
            if _is_whole(item["token_start"]) and _is_whole(item.get("token_end")):
                # For Prodigy it is the last token, and for others the one after.
                size = len(tokens_within(self._source.spans, span))
                moved["token_end"] = tokens.stop - (int(item["token_end"]) - int(item["token_start"]) < size)
        return item | moved

    def _relation(self, relation: Any) -> Any:
        """doccano names its two spans by their ids, and Prodigy repeats them."""
        if not isinstance(relation, dict):
            return relation
        if any(key in relation and relation[key] in self._lost_ids for key in ("from_id", "to_id")):
            return None
        for end in ("head", "child"):
            if isinstance(item := relation.get(f"{end}_span"), dict):
                span, listed = self._span(item), tuple(map(self._span, self._record.get("spans") or ()))
                if (place := self._placed(span, hash(listed) if span in listed else span)) is None:
                    return None
                moved = self._moved(item, span, place)
                relation = relation | {f"{end}_span": moved, end: moved.get("token_end")}
        return relation

    def _tokens(self, own: list[Any]) -> list[Any]:
        if not own or not isinstance(own[0], dict):
            return self._target.tokens if own or not text_key(self._record) else []
        text, tokens = self._target.text, []
        for number, (start, end) in enumerate(self._target.spans):
            token = {
                "text": text[start:end],
                "start": start,
                "end": end,
                "id": number,
                "ws": text[end : end + 1] == " ",
            }
            tokens.append({key: token[key] for key in own[0] if key in token})
        return tokens

    def _label_tokens(self, result: Record, key: str) -> None:
        column, values, tokens = self._columns[key], self._record[key], self._source.spans
        if column is None or (isinstance(column, Constant) and not (self._language and values)):
            self.dropped.append(key)
            del result[key]
        elif len(values) != len(tokens):
            raise ValueError(f'"{key}" has {len(values):,} values for {len(tokens):,} tokens; each token needs one')
        elif isinstance(column, SpanLabels):
            result[key], result[f"{key}_confidence"] = self._span_labels(column, column.spans(values))
        elif isinstance(column, WordClasses):
            places = [self._place(Mark(*token, layer=token)) for token in tokens]
            ranked = sorted((each for each in zip(places, values, strict=True) if not each[0].is_lost), key=_confidence)
            found = {at: value for place, value in ranked for at in tokens_within(self._target.spans, place[:2])}
            result[key] = column.completed(self._target.tokens, found)
        else:
            result[key] = [self._language] * len(self._target.spans)

    def _span_labels(self, column: SpanLabels, named: list[tuple[range, str]]) -> tuple[list[Any], list[float]]:
        """The labels, and a confidence for each span in the translation's order."""
        spans = tuple((self._source.spans[run[0]][0], self._source.spans[run[-1]][1]) for run, _ in named)
        layer = hash(spans)
        labels, taken, runs, confidences = [column.outside] * len(self._target.spans), set[int](), [], {}
        for span, (_, name) in zip(spans, named, strict=True):
            runs.append(range(0))
            if place := self._placed(span, layer):
                # Two spans may lie within one of the tokens that the user gave.
                if free := [at for at in tokens_within(self._target.spans, place[:2]) if at not in taken]:
                    runs[-1], confidences[free[0]] = range(free[0], free[-1] + 1), place.confidence
                    labels[free[0] : free[-1] + 1] = column.labels(name, len(runs[-1]))
                    taken.update(free)
                else:
                    self._lose(self._source.text[slice(*span)])
        self._runs.append(runs)
        return labels, [confidences[start] for start in sorted(confidences)]


def _confidence(placed: tuple[Place, Any]) -> float:
    return placed[0].confidence


def _names_an_entity(value: Any) -> bool:
    """WikiANN repeats its entities as "LOC: New York"."""
    return isinstance(value, str) and ": " in value


def _as_rows(value: Any) -> list[Any]:
    """A list as it is, and one object in a list. Hugging Face keeps a list of objects as an object of lists."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    lists = {key: each for key, each in value.items() if isinstance(each, list)}
    if not _has_lists(value):
        return [value]
    if len(set(map(len, lists.values()))) > 1:
        raise ValueError(f"the lists {' and '.join(lists)} differ in length; each span needs a value in each")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _like(value: Any, rows: list[Record]) -> Any:
    if not isinstance(value, dict):
        return rows
    if not _has_lists(value):
        return rows[0] if rows else None
    keys = [key for key, each in value.items() if isinstance(each, list)]
    return value | {key: [row.get(key) for row in rows] for key in [*keys, "confidence"]}


def _has_lists(value: Record) -> bool:
    return any(isinstance(value.get(key), list) for key in ("answer_start", *(first for first, _ in _EDGES)))


def _has_offsets(item: Record) -> bool:
    return any(key in item for keys in _EDGES for key in keys)


def _edge_keys(item: Record) -> tuple[str, str]:
    return next((keys for keys in _EDGES if keys[0] in item), _EDGES[0])


def _is_whole(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer()) or str(value).isdecimal()
