"""Corpora in files rather than in memory: prepared, spilled and sampled."""

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.api.run import read_sample
from syntalign.cli.main import app
from syntalign.data.sampling import sampled
from syntalign.errors import InputError, UsageError
from syntalign.runtime import mapped
from syntalign.runtime.fingerprint import fingerprint
from tests.scale.corpus import outcome, write_corpus
from tests.toy_corpus import toy_corpus

FIXTURE = Path(__file__).parents[1] / "fixtures" / "prepared-1"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("model", ["joint", "ibm5", "syntactic-hmm"])
def test_a_corpus_that_spills_to_disk_gives_the_same_bits(model, monkeypatch):
    monkeypatch.setattr(mapped, "SPAN", 300)
    expected = outcome(read_sample(), model)
    monkeypatch.setattr(mapped, "LARGE", 500)
    monkeypatch.setattr("syntalign.alignment.joint.training._MOST_CHUNKS_IN_MEMORY", 0)
    bitext = read_sample()
    assert mapped.mapping_of(bitext.source.tokens.values) and mapped.mapping_of(bitext.source.trees.tags)
    assert outcome(bitext, model) == expected


def test_a_spilled_run_writes_the_same_files(tmp_path, monkeypatch):
    def run(name):
        sample = read_sample()
        bitext = replace(sample, target=replace(sample.target, trees=None))
        syntalign.run(bitext, output=tmp_path / name, threads=1)
        again = syntalign.embed(bitext, links=tmp_path / name / "links.txt", model="depbiwe", epochs=1, threads=1)
        files = ("links.txt", "dictionary.tsv", "target.vec")
        return again.target.matrix.tobytes(), *((tmp_path / name / file).read_bytes() for file in files)

    monkeypatch.setattr(mapped, "SPAN", 300)
    expected = run("in memory")
    monkeypatch.setattr(mapped, "LARGE", 500)
    assert run("spilled") == expected


def test_raw_text_is_tokenized_alike_span_by_span(tmp_path, monkeypatch):
    raw = tmp_path / "raw"
    raw.write_text("Don't go, Tom. ||| Geh nicht, Tom!\n ||| \n(Yes.) ||| Ja.\n" * 40)
    expected = fingerprint(syntalign.read(raw, tokenize=True))
    monkeypatch.setattr(mapped, "LARGE", 50)
    monkeypatch.setattr("syntalign.text.tokenizing._CHUNK_TOKENS", 7)
    assert fingerprint(syntalign.read(raw, tokenize=True)) == expected


def test_a_prepared_corpus_stands_for_its_files(tmp_path):
    files, folder = write_corpus(tmp_path), tmp_path / "prepared"
    assert invoke("prepare", *files, "-o", folder, "--languages", "en,de").exit_code == 0
    assert invoke("align", folder).stdout == invoke("align", *files).stdout
    assert invoke("align", folder, "--languages", "DE,en").stdout == invoke("align", *files[::-1]).stdout
    assert "is en and de" in invoke("align", folder, "--languages", "en,fr").stderr
    assert "give it alone" in invoke("align", folder, files[1]).stderr


def test_a_prepared_corpus_keeps_trees_and_can_be_replaced_by_one_without(tmp_path):
    assert fingerprint(syntalign.prepare(read_sample(), output=tmp_path / "p")) == fingerprint(read_sample())
    assert syntalign.prepare([["a"]], [["b"]], output=tmp_path / "p").source.trees is None


def test_a_corpus_prepared_by_version_1_opens():
    bitext = syntalign.read(FIXTURE)
    assert [bitext.target.sentence(n) for n in range(2)] == [["die", "Bären", "schlafen"], ["ja"]]
    assert bitext.languages == ("en", "de")
    assert bitext.source.trees.heads[0].tolist() == [1, -1, 1]
    assert bitext.source.trees.constituents.spans[0][:, :2].tolist() == [[0, 2], [0, 3]]


@pytest.mark.parametrize("name", sorted(entry.name for entry in FIXTURE.glob("*")))
def test_a_file_that_is_cut_short_is_noticed(name, tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "p")
    (tmp_path / "p" / name).write_bytes((FIXTURE / name).read_bytes()[:-4])
    with pytest.raises(InputError, match=r"damaged.*prepare it again"):
        syntalign.read(tmp_path / "p")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("source.tokens", [0, 1, 2, 99]),
        ("source.heads", [1, 0, -1, -1]),
        ("source.heads", [1, 2, -1, 1]),
        ("source.tags", [0, 0, 0]),
        ("source.spans", [0, 2, 0, 1, 3, 0]),
    ],
)
def test_wrong_values_under_a_right_checksum_reach_no_kernel(name, values, tmp_path):
    folder, content = shutil.copytree(FIXTURE, tmp_path / "p"), np.array(values, "<i4").tobytes()
    header = json.loads((folder / "corpus.json").read_text())
    header["files"][name] = {"bytes": len(content), "crc32": zlib.crc32(content)}
    (folder / name).write_bytes(content)
    (folder / "corpus.json").write_text(json.dumps(header))
    with pytest.raises(InputError, match="damaged"):
        syntalign.read(folder)


def test_a_sample_has_whole_pairs_from_all_over_the_corpus(monkeypatch):
    monkeypatch.setattr("syntalign.data.sampling._PAIRS_AT_ONCE", 64)
    numbered = [[str(n)] * (1 + n % 3) for n in range(1000)]
    sample = sampled(syntalign.read(numbered, numbered[::-1]), 105, seed=3, first=5)
    numbers = [int(sample.source.sentence(n)[0]) for n in range(len(sample))]
    assert (
        numbers[:5] == [0, 1, 2, 3, 4]
        and len(numbers) == 105
        and 0 < np.diff(numbers).min() < np.diff(numbers).max() < 20
    )
    assert [sample.target.sentence(n) for n in range(105)] == [numbered[999 - number] for number in numbers]


def test_sample_trains_on_some_pairs_and_aligns_them_all():
    source, target, truth = toy_corpus(1000, 30)
    words = syntalign.train(source, target, sample=300).history[-1].words
    assert 0.25 < words / sum(map(len, source)) < 0.35
    assert list(syntalign.align(source, target, sample=300)) == truth
    assert outcome(read_sample())[1] == list(syntalign.align(read_sample(), sample=10**6))
    with pytest.raises(UsageError, match="sample"):
        syntalign.align(source, target, sample=0)


def test_jobs_give_the_same_from_files_and_in_small_parts(tmp_path, monkeypatch):
    sample = read_sample()
    rows = [*range(300), *range(0, 300, 7)]
    source = [sample.source.sentence(row) for row in rows * 2]
    target = [sample.target.sentence(row)[: 5 if row % 5 == 0 else None] for row in rows]
    target += [sample.target.sentence(row) for row in rows]
    treebank, model = Path(syntalign.__file__).with_name("sample") / "sample.en.conllu", tmp_path / "model"
    translation = [sample.target.sentence(row) for row in range(len(sample))]
    syntalign.align(source, target, save=model)
    links = syntalign.align(sample, load=model)

    def results():
        found = syntalign.check(source, target, load=model)
        assert {"truncated", "conflict", "duplicate"} <= set(found.counts)
        terms = syntalign.dictionary(source, target, load=model)
        return list(found), list(terms), syntalign.project(treebank, translation, links=links)

    expected = results()
    for name, size in {
        "runtime.mapped.LARGE": 500,
        "runtime.mapped.SPAN": 300,
        "quality.sorting._KEYS_IN_A_SHARE": 128,
        "quality.findings._PAIRS_AT_ONCE": 100,
        "quality.repeats._ROWS_AT_ONCE": 100,
        "data.tally._ROWS_IN_A_PASS": 500,
    }.items():
        monkeypatch.setattr(f"syntalign.{name}", size)
    assert results() == expected
