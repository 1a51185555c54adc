"""What holds for every kind of translator's file."""

import gzip
import io
import sys

import pytest
from typer.testing import CliRunner

from syntalign.cli.main import app
from syntalign.corpus.reading import read, read_text
from syntalign.errors import InputError
from tests.translators_files import FILES, PAIRS, pairs, saved, tmx

SAVED_AS = {
    "clean": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "compressed": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, caplog, name, way):
    assert pairs(saved(tmp_path, SAVED_AS[way](FILES[name]))) == PAIRS
    assert name.startswith("table") or "read 3 pairs; skipped units: 1 untranslated" in caplog.text


@pytest.mark.parametrize("name", FILES)
def test_a_pipe_is_read_as_raw_text(monkeypatch, name):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(FILES[name].encode())))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert read("-").source.sentence(0) == ["The", "house", ",", "at", "last", "."]


@pytest.mark.parametrize("name", [name for name in FILES if name != "table.tsv"])
def test_languages_choose_the_direction(tmp_path, name):
    path = saved(tmp_path, FILES[name], name)
    assert pairs(path, languages="DE,en") == [pair[::-1] for pair in PAIRS]
    assert read_text(path, languages=["German", "English"]).sentence(2) == ["Grüner", "Tee"]
    with pytest.raises(InputError, match=r"en and fr; .* de"):
        read(path, languages="en,fr")


@pytest.mark.parametrize("name", ["memory.tmx", "second.xlf", "messages.po"])
def test_such_a_file_is_not_one_side(tmp_path, name):
    path = saved(tmp_path, FILES[name])
    with pytest.raises(InputError, match="holds both languages"):
        read(path, path)


def test_text_that_only_resembles_these_formats_stays_text(tmp_path):
    assert len(read(saved(tmp_path, "dom\n", "text.po"), saved(tmp_path, "house\n"))) == 1
    assert pairs(saved(tmp_path, '<b>a</b> ||| x\nmsgid "b" ||| y\n')) == [("<b>a</b>", "x"), ('msgid "b"', "y")]


def test_japanese_is_split_into_characters(tmp_path):
    assert read(saved(tmp_path, tmx({"en": "Tokyo", "ja": "東京タワー"}))).target.sentence(0) == ["東", "京", "タワー"]


def test_commands_take_languages(tmp_path):
    path = saved(tmp_path, tmx(*[{"fr": "Oui.", "en": "Yes.", "de": "Ja."}] * 3))
    result = CliRunner().invoke(app, ["align", str(path), "--languages", "en,de", "--format", "jsonl"])
    assert result.stdout.count('"Ja"') == 3
    assert CliRunner().invoke(app, ["align", str(path), "--languages", "en"]).exit_code == 2


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("tico19.en-fr.tmx", 300),
        ("trados7-utf16.en-fr.tmx", 11),
        ("omegat2.en-fr.tmx", 25),
        ("trados-studio.en-nl.sdlxliff", 54),
        ("symfony-1.2.en-de.xlf", 116),
        ("matecat-2.0-inline.en-fr.xlf", 2),
        ("okapi-2.0-segments.en-fr.xlf", 2),
        ("wtforms.en-de.po", 31),
    ],
)
def test_files_from_real_tools(shared_data, name, count):
    bitext = read(shared_data / "formats" / "memories" / name)
    assert len(bitext) == count
    assert "href" not in bitext.source.vocabulary
