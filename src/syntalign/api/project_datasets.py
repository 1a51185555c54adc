"""`project` on datasets: SQuAD's answers, spans of characters, and tokens with labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from syntalign.api.project_lines import count_error, listed, raw_side, read_translation, read_translation_file
from syntalign.corpus import json_lines
from syntalign.corpus.conllu import is_conllu
from syntalign.corpus.files import CorpusFile, Side, is_path
from syntalign.corpus.frames import index_of
from syntalign.data.bitext import Bitext
from syntalign.data.raw_sentences import RawSentences
from syntalign.data.sampling import first_sentences
from syntalign.errors import InputError, UsageError
from syntalign.formats.jsonl import JSON_OBJECT
from syntalign.linking.source import LinkSource
from syntalign.projection.datasets import (
    ARRAY,
    LINES,
    PARQUET,
    Dataset,
    dataset_in_memory,
    holds_records,
    in_own_kind,
    layout_of,
    read_dataset,
    write_dataset,
)
from syntalign.projection.passages import Passages
from syntalign.projection.placing import Mark, Place
from syntalign.projection.records import Record, RecordText, Rewriting, text_key, tokens_key
from syntalign.projection.tags import has_tags
from syntalign.projection.token_labels import Column, token_columns
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, format_suffix
from syntalign.runtime.progress import log
from syntalign.text.languages import as_code, language_pair
from syntalign.text.spans import written_sentence

_LAYOUTS = {".parquet": PARQUET, ".jsonl": LINES, ".ndjson": LINES}
_MOST_NAMED = 100


class _Translations(NamedTuple):
    """For a record's number: its translation, and the record with any other fields translated."""

    get: Callable[[int, Record], tuple[RecordText, Record]]
    name: str
    side: Side | None = None  # If it was read as sentences, one for each record.
    has_questions: bool = False


def source_dataset(given: Any, format: str | None, stack: ExitStack) -> Dataset | None:
    """None for lines of any other format. `given` is a `CorpusFile`, a list, or what holds records."""
    if format not in (None, "spans"):
        if holds_records(given):
            raise UsageError(f"--format {format} reads lines of text, and the source is a dataset; leave it out")
        return None
    if isinstance(given, CorpusFile):
        layout = _layout(given) or (LINES if format else None)
        return read_dataset(given, layout, stack) if layout else None
    is_json = isinstance(given, list) and all(isinstance(line, str) for line in given) and (format or _is_json(given))
    return dataset_in_memory(given, "the source") if is_json or holds_records(given) else None


def project_dataset(
    dataset: Dataset,
    target: Any,
    output: PathName | None,
    labels: Sequence[str] | None,
    linking: LinkSource,
    stack: ExitStack,
    *,
    is_raw: bool,
) -> Any:
    check_suffix(output, "a dataset", [".parquet"])
    lengths = _each(dataset, lambda record: (record, len(RecordText.of(record).spans) if tokens_key(record) else -1))
    columns = token_columns((each for each in lengths if each[1] >= 0), dataset.class_names, labels)
    translations = _translations(dataset, target, linking, stack)
    reading = replace(linking.reading_for(dataset.name, dataset.name), tokenize=is_raw)
    side = translations.side
    as_given = linking.links is not None or linking.gold is not None or any(reading.files)
    as_given |= side is not None and not side.is_plain
    passages = Passages(as_given=as_given)
    for number, (source, marks) in enumerate(_each(dataset, partial(_marks, columns))):
        passages.add(source, translations.get(number, dataset.records[number])[0].text, marks)

    def read(sources: RawSentences, targets: RawSentences) -> Bitext:
        has_tokens = as_given and not text_key(dataset.records[0])
        own = raw_side(sources, dataset.name)._replace(is_plain=not has_tokens)
        other = side if as_given and side is not None else raw_side(targets, translations.name)
        texts = reading.tokenized(own, 0), first_sentences(reading.tokenized(other, 1), len(sources))
        return replace(linking.reading, tokenize=False).read(*texts)

    languages = [as_code(name) for name in language_pair(reading.languages) or reading.model_languages]
    passages.place(read, linking, languages, whole_tokens=bool(columns))
    results = _results(dataset, translations, passages, columns, languages[1])
    if output is None:
        return in_own_kind(dataset, results)
    suffix = format_suffix(output)
    is_array = dataset.layout == ARRAY or dataset.articles or (suffix == ".json" and dataset.layout != LINES)
    default = ARRAY if is_array else PARQUET if dataset.layout == PARQUET and str(output) != "-" else LINES
    with open_output(output) as stream:
        write_dataset(dataset, results, _LAYOUTS.get(suffix, default), stream)
    return None


def _layout(file: CorpusFile) -> str | None:
    if found := layout_of(file):
        return found
    start = [line for line in file.first_block.decode().split("\n", 100)[:100] if line.strip()]
    is_treebank = is_conllu(file.name, file.first_block) and any(line.count("\t") >= 9 for line in start)
    is_named = file.suffix in json_lines.SUFFIXES and any(map(JSON_OBJECT.match, start))
    return LINES if is_named or (_is_json(start) and not is_treebank) else None


def _is_json(lines: list[str]) -> bool:
    first = next((line.strip() for line in lines if line.strip()), "")
    return bool(JSON_OBJECT.match(first)) and (first.endswith("}") or not any(map(has_tags, lines[:100])))


def _each(dataset: Dataset, function: Callable[[Record], Any]) -> Iterator[Any]:
    for number in range(len(dataset.records)):
        try:
            yield function(dataset.records[number])
        except UnicodeError:
            raise dataset.error("a string holds half of a surrogate pair", number) from None
        except ValueError as error:
            raise dataset.error(str(error), number) from None


def _marks(columns: dict[str, Column], record: Record) -> tuple[str, list[Mark]]:
    source, marks = RecordText.of(record), []
    source.text.encode()

    def note(mark: Mark) -> Place:
        marks.append(mark)
        return Place(mark.start, mark.end, 1.0)

    Rewriting(record, source, note, columns).result()
    return source.text, marks


def _results(
    dataset: Dataset, translations: _Translations, passages: Passages, columns: dict[str, Column], language: str | None
) -> Iterator[Record]:
    named: list[str] = []
    counts: Counter[str] = Counter()
    dropped: dict[str, None] = {}
    for number in range(len(dataset.records)):
        translation, record = translations.get(number, dataset.records[number])
        translation = translation.find_tokens_by(partial(passages.tokens, number))
        rewriting = Rewriting(record, translation, passages.places(number), columns, language)
        result = rewriting.result()
        if dataset.layout == LINES and not dataset.articles:
            result |= {"file": result.get("file", dataset.name), "id": result.get("id", dataset.lines[number])}
        counts.update(
            spans=rewriting.count, lost=len(rewriting.lost), questions=bool({"question", "qas"} & record.keys())
        )
        lost = rewriting.lost[: _MOST_NAMED - len(named)]
        named += [f"{text[:80]!r} in {dataset.place(number, key)}" for text, key in lost]
        dropped |= dict.fromkeys(rewriting.dropped)
        yield result
    if counts["lost"]:
        more = f"; and {counts['lost'] - len(named):,} more" * (counts["lost"] > len(named))
        log.warning(
            f"Spans with no words in the translation are left out: {counts['lost']:,} of {counts['spans']:,}. Their "
            f'records count them under "lost". {"; ".join(named)}{more}.'
        )
    if dropped:
        log.warning(f"Fields that only fit the source's tokens are left out: {', '.join(dropped)}.")
    if counts["questions"] and not translations.has_questions:
        log.warning(
            "The questions stay in the source's language. To replace them, give the translated dataset as TARGET."
        )
    if not counts["spans"] and not columns:
        log.warning(f"{dataset.name} has no answers, spans or labels of tokens to carry.")


def _translations(dataset: Dataset, target: Any, linking: LinkSource, stack: ExitStack) -> _Translations:
    if None not in (indexes := [index_of(dataset.given), index_of(target)]) and indexes[0] != indexes[1]:
        raise InputError("the source and the target have different indexes, and so are out of step; sort both alike")
    if holds_records(target):
        return _from_dataset(dataset, dataset_in_memory(target, "the target"))
    if is_path(target):
        file = CorpusFile(target, linking.reading.request())
        if layout := _layout(file):
            return _from_dataset(dataset, read_dataset(file, layout, stack))
        side, has_tokens = read_translation_file(file).side, False
    else:
        sentences = listed(target, "the target")
        side = read_translation(sentences, linking.reading.encoding).side
        has_tokens = not (isinstance(sentences, list) and any(isinstance(each, str) for each in sentences))
    text, count = side.text, len(dataset.records)

    def fits(wanted: int) -> bool:  # Blank lines at the end do not count.
        return 0 < wanted <= len(text) and text.tokens.offsets[wanted] == text.tokens.offsets[-1]

    lines: Sequence[int] = range(count)
    if not fits(count):  # A context that has several questions may be translated once.
        numbers: dict[int, int] = {}
        lines = [
            numbers.setdefault(key, len(numbers)) for key in _each(dataset, lambda each: hash(RecordText.of(each).text))
        ]
        if not fits(len(numbers)) or not side.is_plain:
            raise count_error(dataset.name, count, side.name, len(text), "spans")

    def get(number: int, record: Record) -> tuple[RecordText, Record]:
        tokens = text.sentence(lines[number]) if has_tokens else None
        return RecordText(written_sentence(text, lines[number]), tokens), record

    return _Translations(get, side.name, side if isinstance(lines, range) else None)


def _from_dataset(dataset: Dataset, other: Dataset) -> _Translations:
    """Records go together by their ids if those are unique and the same, and else by their order."""
    ours, theirs = (
        list(_each(each, lambda record: RecordText.of(record) and _id_of(record))) for each in (dataset, other)
    )
    for _ in _each(other, lambda record: RecordText.of(record).text.encode()):
        pass
    numbers = {key: number for number, key in enumerate(theirs)}
    order: Sequence[int] = range(len(ours))
    if ours != theirs and None not in numbers and len(numbers) == len(theirs) and not numbers.keys().isdisjoint(ours):
        if (missing := next((number for number, key in enumerate(ours) if key not in numbers), None)) is not None:
            raise dataset.error(
                f"{other.name} has no record with the id {ours[missing]}; add it, or remove this", missing
            )
        order = [numbers[key] for key in ours]
    elif len(ours) != len(theirs) or not ours:
        raise InputError(
            f"{dataset.name} has {len(ours):,} records and {other.name} has {len(theirs):,}; each needs one translation"
        )
    titles = [other.articles[number][0] for number, (_, size) in enumerate(other.articles) for _ in range(size)]
    first = 0
    for number, (article, size) in enumerate(dataset.articles if titles else ()):
        dataset.articles[number] = (_with_strings(article, titles[order[first]]) if size else article), size
        first += size

    def get(number: int, record: Record) -> tuple[RecordText, Record]:
        translated = other.records[order[number]]
        return RecordText.of(translated), _with_strings(record, translated)

    has_questions = bool({"question", "qas"} & other.records[0].keys())
    return _Translations(get, other.name, has_questions=has_questions)


def _id_of(record: Record) -> str | None:
    """A paragraph of SQuAD goes by its questions."""
    holders = record["qas"] if isinstance(record.get("qas"), list) else [record]
    keys = [str(each["id"]) for each in holders if isinstance(each, dict) and each.get("id") is not None]
    return min(keys, default=None)


def _with_strings(record: Record, translated: Record) -> Record:
    """With the translation's question, title and the like. Its text and answers are not those of the source."""
    kept = {"id", "file", "answer", "answers", "answer_text", "text", text_key(record)}
    keys = (key for key in record.keys() - kept if isinstance(record[key], str))
    result = record | {key: translated[key] for key in keys if isinstance(translated.get(key), str)}
    if isinstance(own := record.get("qas"), list) and isinstance(others := translated.get("qas"), list):
        others = [each for each in others if isinstance(each, dict)]
        by_id = {str(each["id"]): each for each in others if "id" in each}
        in_order = others if len(others) == len(own) else [{}] * len(own)
        result["qas"] = [
            _with_strings(each, by_id.get(str(each.get("id")), other)) if isinstance(each, dict) else each
            for each, other in zip(own, in_order, strict=True)
        ]
    return result
