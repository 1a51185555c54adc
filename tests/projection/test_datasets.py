import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import syntalign
from syntalign.projection import passages

TEXT, FRENCH = "We met in London.", "Nous nous sommes réunis à Londres."
LINKS = [(0, 0), (0, 1), (1, 2), (1, 3), (2, 4), (3, 5), (4, 6)]
TOKENS, MAYOR = ["Mayor", "of", "York", "spoke"], "Sprach Herr Bürgermeister von Alt York"
MAYOR_LINKS = [(0, 1), (0, 2), (1, 3), (2, 4), (2, 5), (3, 0)]


def plain(value):
    """Without the confidences, which must be probabilities."""
    if isinstance(value, list):
        return list(map(plain, value))
    if not isinstance(value, dict):
        return value
    for key in filter(lambda key: key.endswith("confidence"), value):
        assert all(0 <= each <= 1 for each in (value[key] if isinstance(value[key], list) else [value[key]]))
    return {key: plain(each) for key, each in value.items() if not key.endswith("confidence")}


def projected(record, translation=FRENCH, links=LINKS, **options):
    return syntalign.project([record], [translation], links=[links], tokenize=True, **options)[0]


def entity(word, start, token, **more):
    return {"word": word, "start": start, "end": start + len(word), "token_start": token, "token_end": token} | more


@pytest.mark.parametrize(
    "fields",
    [
        lambda word, at, _: {"answers": {"text": [word], "answer_start": [at]}},
        lambda word, at, _: {"answers": [{"text": word, "answer_start": at, "answer_end": at + len(word)}] * 2},
        lambda word, at, _: {"answer": word, "answer_start": at},
        lambda word, at, token: {"entities": [entity(word, at, token, entity_group="LOC")]},
        lambda word, at, token: {"mentions": [entity(word, at, token, token_end=token + 1)]},
        lambda word, at, _: {"entities": {"start": [at], "end": [at + len(word)], "label": ["LOC"]}},
        lambda word, at, _: {
            "label": [[at, at + len(word), "LOC"]],
            "labels": ["news"],
            "times": [{"start": 0, "end": 99}],
        },
    ],
)
def test_every_dependent_field_is_rewritten(fields):
    (result,) = syntalign.project(
        [json.dumps({"text": TEXT} | fields("London", 10, 3))], [FRENCH], links=[LINKS], tokenize=True
    )
    assert plain(json.loads(result)) == {"text": FRENCH} | fields("Londres", 26, 5) and "confidence" in result


def test_answers_without_offsets():
    assert plain(projected({"context": TEXT, "answers": ["London"]})) == {"context": FRENCH, "answers": ["Londres"]}


def test_values_as_exports_leave_them(tmp_path):
    assert plain(projected({"text": TEXT, "spans": [["10", 16.0, "X"]]}))["spans"] == [[26, 33, "X"]]
    row = {"context": TEXT, "answer": "London", "answer_start": float("nan")}
    assert projected(row)["answer_start"] == 26
    assert syntalign.project([row], [{"context": None}], links=[[]])[0]["lost"] == 1
    (tmp_path / "s.jsonl").write_text('# A title\n{"text": "a"}\n')
    with pytest.raises(syntalign.InputError, match="line 1: not JSON"):
        syntalign.project(tmp_path / "s.jsonl", ["A"], links=[[]])


def test_prodigys_tokens_and_relations():
    def record(text, words, first, second):
        tokens = [{"text": word, "start": text.index(word), "id": number} for number, word in enumerate(words)]
        spans = [entity(words[token], tokens[token]["start"], token) for token in (first, second)]
        relation = {"head": first, "child": second, "head_span": spans[0], "child_span": spans[1]}
        return {"text": text, "tokens": tokens, "spans": spans, "relations": [relation]}

    result = projected(record("a b", "ab", 0, 1) | {"_input_hash": 1}, "B A C", [(0, 1), (1, 0)])
    assert plain(result) == record("B A C", "BAC", 1, 0)


def test_what_is_lost_is_named(tmp_path, caplog):
    answers = {"text": ["London", "Paris"], "answer_start": [8, 0]}
    rows = [{"id": "q1", "context": TEXT, "answers": answers}, {"text": TEXT, "spans": [[0, 2, "X"]]}]
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    first, second = map(
        json.loads, syntalign.project(tmp_path / "s.jsonl", [FRENCH, ""], links=[LINKS, []], tokenize=True)
    )
    assert (first["answers"]["text"], first["lost"], second["spans"], second["lost"]) == (
        ["Londres"],
        1,
        [],
        1,
    )
    assert f"'Paris' in {tmp_path / 's.jsonl'}, id 'q1'; 'We' in {tmp_path / 's.jsonl'}, line 2" in caplog.text


def squad(title, context, question, answer):
    answers = [{"text": answer, "answer_start": context.index(answer)}] if answer else []
    unanswerable = {"id": "b", "question": question, "answers": [], "plausible_answers": answers, "is_impossible": True}
    paragraph = {"qas": [{"id": "a", "question": question, "answers": answers}, unanswerable], "context": context}
    return {"version": "v2.0", "data": [{"title": title, "paragraphs": [paragraph]}], "notes": [1]}


@pytest.mark.parametrize("first", [{}, {"notes": [1]}])
def test_squad_with_its_translation(tmp_path, caplog, first):
    given, expected = first | squad("Town", TEXT, "Where?", "London"), squad("Ville", FRENCH, "Où ?", "Londres")
    translated, options = squad("Ville", FRENCH, "Où ?", None), {"links": [LINKS], "tokenize": True}
    translated["data"][0]["paragraphs"][0]["qas"].reverse()
    assert plain(syntalign.project(given, translated, **options)) == expected
    for name, content in (("en.json", given), ("fr.json", translated)):
        (tmp_path / name).write_text(json.dumps(content, indent=2), encoding="utf-8-sig")
    syntalign.project(tmp_path / "en.json", tmp_path / "fr.json", output=tmp_path / "out.json", **options)
    assert plain(json.loads((tmp_path / "out.json").read_text())) == expected and not caplog.text
    assert plain(syntalign.project(given, [FRENCH], **options)) == squad("Town", FRENCH, "Where?", "Londres")
    assert "questions stay" in caplog.text


def test_translated_records_are_found_by_their_ids():
    rows = [{"id": key, "text": key, "spans": [[0, 1, "X"]]} for key in "ab"]
    translated = [{"id": key, "text": key.upper()} for key in "cba"]
    assert [row["text"] for row in syntalign.project(rows, translated, links=[[(0, 0)]] * 2)] == ["A", "B"]
    with pytest.raises(syntalign.InputError, match="id 'a': the target has no record"):
        syntalign.project(rows, translated[:2], links=[[(0, 0)]] * 2)


@pytest.mark.parametrize(
    ("given", "expected", "labels"),
    [
        ("B-PER O B-LOC O", "O B-PER I-PER O B-LOC I-LOC", None),
        ("B-PER I-PER E-PER S-X", "S-X B-PER I-PER I-PER I-PER E-PER", None),
        ("PER O LOC O", "O PER PER O LOC LOC", None),
        ("1 0 5 0", "0 1 2 0 5 6", None),
        ("2 0 4 0", "0 2 2 0 4 4", None),
        ("1 4 0 4", "4 1 3 4 0 2", "B-LOC,B-PER,I-LOC,I-PER,O"),
    ],
)
def test_labels_of_tokens(given, expected, labels):
    given, expected = ([int(each) if each.isdigit() else each for each in text.split()] for text in (given, expected))
    result = projected({"tokens": TOKENS, "ner_tags": given}, MAYOR, MAYOR_LINKS, labels=labels)
    assert plain(result) == {"tokens": MAYOR.split(), "ner_tags": expected} and len(result["ner_tags_confidence"]) == 2


def test_the_other_lists_beside_tokens(caplog):
    record = {"tokens": TOKENS, "ner_tags": ["O", "O", "B-LOC", "O"], "spans": ["LOC: York"], "langs": ["en"] * 4}
    record |= {"pos_tags": [1, 2, 3, 4], "lemmas": ["mayor", "of", "York", "speak"]}
    result = projected(record, MAYOR.split(), MAYOR_LINKS, languages="en,de")
    assert (result["spans"], result["langs"], result["pos_tags"]) == (["LOC: Alt York"], ["de"] * 6, [4, 1, 1, 2, 3, 3])
    assert "lemmas" not in result and "left out: lemmas" in caplog.text
    with pytest.raises(syntalign.InputError, match='"ner_tags" has 3 values for 4 tokens'):
        projected({"tokens": TOKENS, "ner_tags": ["O"] * 3}, MAYOR, MAYOR_LINKS)


@pytest.mark.parametrize(
    ("make", "rows"),
    [
        (dict, lambda columns: [{key: cells[0] for key, cells in columns.items()}]),
        (lambda columns: pa.table(columns).to_pandas().set_axis([7]), lambda frame: [frame.loc[7].to_dict()]),
        (pl.DataFrame, pl.DataFrame.to_dicts),
        (pa.table, pa.Table.to_pylist),
    ],
)
def test_a_frame_gives_a_frame(make, rows):
    given = make({"n": [3], "context": [TEXT], "answers": [{"text": ["London"], "answer_start": [10]}]})
    target = pd.Series([FRENCH], [7]) if isinstance(given, pd.DataFrame) else [FRENCH]
    result = syntalign.project(given, target, links=[LINKS], tokenize=True)
    expected = {"n": 3, "context": FRENCH, "answers": {"text": ["Londres"], "answer_start": [26]}}
    assert type(result) is type(given) and plain(rows(result)) == [expected]


def test_hugging_faces_class_names_are_used_and_kept(tmp_path):
    import datasets

    given = datasets.Dataset.from_dict({"tokens": [TOKENS], "ner_tags": [[1, 4, 0, 4]]})
    names = datasets.List(datasets.ClassLabel(names=["B-LOC", "B-PER", "I-LOC", "I-PER", "O"]))
    given = given.cast_column("ner_tags", names)
    given.to_parquet(tmp_path / "in.parquet")
    syntalign.project(tmp_path / "in.parquet", [MAYOR], links=[MAYOR_LINKS], output=tmp_path / "out.parquet")
    stored = datasets.Dataset(parquet.read_table(tmp_path / "out.parquet"))
    for result in (syntalign.project(given, [MAYOR], links=[MAYOR_LINKS]), stored):
        assert result[0]["ner_tags"] == [4, 1, 3, 4, 0, 2] and result.features["ner_tags"] == names


def test_a_long_context_is_aligned_once_and_by_sentences(monkeypatch):
    numbers = range(1000, 1160)
    context = " ".join(f"The house {n} stands at the {'old ' * (n % 3)}river." for n in numbers)
    german = " ".join(f"Das Haus {n} steht am {'alten ' * (n % 3)}Fluss." for n in numbers if n != 1050)
    answers = ["1003", "1159", "1100 stands at the old old river. The house 1101"]
    rows = [
        {"context": context, "answers": {"text": [text], "answer_start": [context.index(text)]}} for text in answers
    ]
    sizes, placer = [], passages.Placer
    monkeypatch.setattr(
        passages, "Placer", lambda bitext, linking: sizes.append(len(bitext)) or placer(bitext, linking)
    )
    found = [row["answers"] for row in syntalign.project(rows, [german], threads=1)]
    assert [each["text"] for each in found] == [["1003"], ["1159"], ["1100 steht am alten alten Fluss. Das Haus 1101"]]
    assert all(german.startswith(each["text"][0], each["answer_start"][0]) for each in found) and 100 < sizes[0] < 160


@pytest.mark.parametrize(
    "fields",
    [{"answers": {"text": ["London"], "answer_start": [10]}}, {"spans": [(10, 16, "LOC")]}, {"tokens": TOKENS}],
)
@pytest.mark.parametrize("spell", [str, json.dumps])
def test_values_that_a_csv_file_turned_into_strings_are_not_copied_with_their_old_offsets(fields, spell):
    with pytest.raises(syntalign.InputError, match="is a string that only spells out"):
        projected({"text": TEXT} | {key: spell(value) for key, value in fields.items()})
