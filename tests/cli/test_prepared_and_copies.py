import codecs

import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app

SOURCE, TARGET = ["The house, the dog.", "The dog."], ["Das Haus, der Hund.", "Der Hund."]
TABLE = "en;de\r\nThe café.;Das Café.\r\nThe dog.;Der Hund.\r\n"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_offsets_need_the_raw_text_that_a_tokenized_corpus_has_lost(tmp_path):
    for name, lines in (("en", SOURCE), ("de", TARGET)):
        (tmp_path / name).write_text("\n".join(lines))
    tokenized = syntalign.read(tmp_path / "en", tmp_path / "de", tokenize=True)
    syntalign.prepare(tokenized, output=tmp_path / "corpus")
    for corpus in (tokenized, tmp_path / "corpus"):
        with pytest.raises(syntalign.UsageError, match="needs the raw text"):
            syntalign.link_offsets(corpus)
    result = invoke("align", tmp_path / "corpus", "--format", "offsets")
    assert (result.exit_code, result.stdout) == (2, "")
    assert syntalign.dictionary(tmp_path / "corpus").translations("dog")
    kept = syntalign.read(SOURCE, TARGET, tokenize=True, keep_text=True)
    assert syntalign.link_offsets(kept, links=[[(2, 2)], []])[0] == [((9, 10), (8, 9))]


def test_a_corpus_prepared_from_tokens_has_offsets(tmp_path):
    syntalign.prepare([["a", "house"]], [["ein", "Haus"]], output=tmp_path)
    assert syntalign.link_offsets(tmp_path, links=[[(1, 1)]]) == [[((2, 7), (4, 8))]]
    assert "filter the original files" in invoke("filter", tmp_path).stderr


@pytest.mark.parametrize(
    ("encoding", "options", "marked"),
    [("utf-8", [], False), ("utf-8-sig", [], True), ("utf-16", [], True), ("cp1252", ["--encoding", "cp1252"], True)],
)
def test_a_filtered_table_opens_in_a_spreadsheet_as_its_original_did(encoding, options, marked, tmp_path):
    (tmp_path / "in.csv").write_bytes(TABLE.encode(encoding))
    result = invoke("filter", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--threshold", 0, *options)
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 * marked + TABLE.encode()
    assert "convert" not in result.stderr


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    (tmp_path / "in.csv").write_bytes(TABLE.encode())
    for command in ("filter", "project"):
        assert ".tmx promises" in invoke(command, tmp_path / "in.csv", "-o", tmp_path / "out.TMX").stderr


def test_translate_reads_the_file_that_dictionary_wrote(tmp_path):
    (tmp_path / "in.csv").write_bytes(TABLE.encode())
    result = invoke("dictionary", tmp_path / "in.csv", "-o", tmp_path / "terms.csv")
    assert "too few" in result.stderr and "Wrote" in result.stderr
    assert syntalign.translate(tmp_path / "terms.csv", "dog")[0].translations[0].target == "Hund"
