import csv
import io
from functools import cache

import openpyxl
import pytest
from lxml import etree
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.data.terms import Variant
from syntalign.formats.glossary import read_glossary
from tests.terminology.corpus import GERMAN, RUSSIAN, linked


@cache
def german():
    return linked(GERMAN)


def terms(**options):
    bitext, links = german()
    return syntalign.terms(bitext, links=links, **options)


def rows(found):
    return [variant[:3] for concept in found for variant in concept.variants]


def test_concepts_have_citation_forms_synonyms_and_examples():
    found = terms()
    assert found.languages == ("en", "de")
    by_source = {concept.source: [variant[1::2][:2] for variant in concept.variants] for concept in found}
    assert by_source["current branch"] == [("aktueller Branch", 3)]
    assert by_source["command line"] == [("Befehlszeile", 4), ("Kommandozeile", 3)]
    assert by_source["file"] == [("Datei", 3)] and by_source["line"] == [("Zeile", 2)]
    assert by_source["submodule"] == [("Submodul", 2)]
    assert not {"would", "files", "command", "the", "current"} & set(by_source)
    assert [concept.score for concept in found] == sorted((concept.score for concept in found), reverse=True)
    assert list(by_source).index("command line") < list(by_source).index("line")
    for example in next(concept for concept in found if concept.source == "file").variants[0].examples:
        assert example.target[slice(*example.target_span)] in ("Datei", "Dateien")
        assert example.source == " ".join(german()[0].source.sentence(example.id))
    assert rows(terms(best=2)) == rows(found[:2])


def test_russian_agrees_in_forms_that_the_text_lacks():
    bitext, links = linked(RUSSIAN, "en,ru")
    found = {concept.source: concept.target for concept in syntalign.terms(bitext, links=links)}
    assert found["command line"] == "командная строка"
    assert found["database"] == "база данных"
    assert found["environment variable"] == "переменная окружения"


def test_english_may_be_the_target():
    bitext, links = german()
    found = syntalign.terms(bitext.swapped(), links=[[(j, i) for i, j in own] for own in links])
    assert [(b, a) for a, b, _ in rows(found)] == [row[:2] for row in rows(terms())]


REVIEW = {
    "Befehlszeile": {"status": "Accepted ", "Comment": "=our word, agreed: 3 May"},
    "Kommandozeile": {"status": "forbidden"},
    "aktueller Branch": {"target": "aktueller Zweig", "status": "accepted"},
    "Datei": {"status": "rejected", "Comment": "too plain"},
    "Zeile": {"target": "Textzeile", "definition": "Text up to a line end"},
}


def reviewed(separator=";"):
    """As a spreadsheet in German saves it, with a column and a row added."""
    table = terms().to_frame("pandas").to_dict("records")
    table = [row | {"score": str(row["score"]).replace(".", ",")} | REVIEW.get(row["target"], {}) for row in table]
    table.append({"source": "Copy", "target": "kopieren"})
    writer = csv.DictWriter(
        text := io.StringIO(),
        [*table[0].keys() - {"Comment", "definition"}, "Comment", "definition"],
        delimiter=separator,
    )
    writer.writeheader(), writer.writerows(table)
    return "\ufeff" + text.getvalue()


@pytest.fixture(scope="module")
def second_round(tmp_path_factory):
    path = tmp_path_factory.mktemp("terms") / "reviewed.csv"
    path.write_text(reviewed(), encoding="utf-8", newline="")
    return terms(glossary=path)


def test_a_reviewed_table_binds(second_round):
    by_source = {concept.source: concept.variants for concept in second_round}
    assert [one[1:4] for one in by_source["command line"]] == [
        ("Befehlszeile", "accepted", 4),
        ("Kommandozeile", "forbidden", 3),
    ]
    assert by_source["command line"][0].notes == (("Comment", "=our word, agreed: 3 May"),)
    assert [one[1:4] for one in by_source["current branch"]] == [
        ("aktueller Zweig", "accepted", 0),
        ("aktueller Branch", "", 3),
    ]
    assert by_source["line"][0][1:3] == ("Textzeile", "")
    assert by_source["Copy"][0][1:4] == ("kopieren", "accepted", 1)
    assert "file" not in by_source and [one[:3] for one in second_round.rejected] == [("file", "Datei", "rejected")]


@pytest.mark.parametrize("form", ["tsv", "csv", "xlsx", "tbx", "frame", "result"])
def test_nothing_is_lost_on_a_round_trip(second_round, tmp_path, form):
    glossary = {"frame": second_round.to_frame(), "result": second_round}.get(form, tmp_path / f"terms.{form}")
    if form not in ("frame", "result"):
        second_round.save(glossary)
    if form == "xlsx":
        openpyxl.load_workbook(glossary).save(glossary)
    again = terms(glossary=glossary)

    def typed(found):
        return [[(*one[:4], set(one.notes)) for one in concept.variants] for concept in found], found.rejected

    assert typed(again) == typed(second_round)


def test_best_counts_what_is_left_to_review():
    glossary = [Variant("files", "Dateien", "rejected"), ("submodule", "Submodul")]
    found = rows(terms(glossary=glossary, best=1))
    assert ("submodule", "Submodul", "accepted") in found and len({source for source, *_ in found}) == 2
    assert "file" not in {source for source, *_ in rows(terms(glossary=glossary))}


def test_a_rejected_pair_is_no_term_in_any_file(second_round, tmp_path):
    second_round.save(tmp_path / "terms.tsv"), second_round.save(tmp_path / "terms.tbx")
    table = list(csv.DictReader((tmp_path / "terms.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
    assert "Datei" not in [row["target"] for row in table]
    assert "Datei" not in etree.parse(tmp_path / "terms.tbx").xpath("//term/text()")


def test_tbx_has_an_entry_for_each_concept_and_only_basic_categories(second_round, tmp_path):
    second_round.save(tmp_path / "terms.tbx")
    root = etree.parse(tmp_path / "terms.tbx").getroot()
    assert root.get("type") == "TBX-Basic" and len(root.findall(".//termEntry")) == len(second_round)
    (entry,) = root.xpath("//termEntry[.//term='command line']")
    assert entry.xpath("langSet[@xml:lang='de']/tig/*[self::term or @type='administrativeStatus']/text()") == [
        *("Befehlszeile", "preferredTerm-admn-sts", "Kommandozeile", "deprecatedTerm-admn-sts")
    ]
    assert {(each.getparent().tag, each.tag, each.get("type")) for each in root.xpath("//body//*[@type]")} == {
        *(("tig", "termNote", "partOfSpeech"), ("tig", "termNote", "administrativeStatus")),
        *(
            ("descripGrp", "descrip", "context"),
            ("descripGrp", "admin", "source"),
            ("termEntry", "descrip", "definition"),
        ),
    }


def test_a_concept_that_is_no_grid_of_synonyms_keeps_its_pairs_in_tbx(tmp_path):
    (tmp_path / "in.csv").write_text(
        "concept,source,target,status\n1,dir,Ordner,forbidden\n1,folder,Ordner,accepted\n1,dir,Verzeichnis,maybe\n"
    )
    terms(glossary=tmp_path / "in.csv", output=tmp_path / "out.tbx")
    pairs = [{one[:2]: one.status for one in read_glossary(tmp_path / name)} for name in ("in.csv", "out.tbx")]
    assert pairs[0].items() <= pairs[1].items() and ("folder", "Verzeichnis") not in pairs[1]


def test_the_command_takes_plain_files_for_raw_text_and_writes_a_page(tmp_path):
    for name, text in (("en", "The key.\nThe key?\nThe house.\nThe house!\n"), ("xx", "Zork.\nZork?\nBlub.\nBlub!\n")):
        (tmp_path / name).write_text(text * 3)
    (tmp_path / "known").write_text("key\tZork\n")
    arguments = ["terms", *(str(tmp_path / name) for name in ("en", "xx")), "--threads", "1", "--languages", "en,zu"]
    assert "\nhouse\tblub\t" in CliRunner().invoke(app, arguments).stdout.lower()
    CliRunner().invoke(app, [*arguments, "--glossary", str(tmp_path / "known"), "-o", str(tmp_path / "terms.html")])
    assert '"accepted"' in (tmp_path / "terms.html").read_text("utf-8")


@pytest.mark.parametrize("pair", [("1 2", "3 4"), ("house", "Haus"), ("", "")])
def test_a_text_without_terms(pair, caplog):
    assert not syntalign.terms(*([side.split()] for side in pair), links=[[(0, 0)] * bool(pair[0])])
    assert "termbase is empty" in caplog.text


@pytest.mark.parametrize("options", [{"best": 0}, {"max_length": 13}, {"format": "tbx"}, {"output": "terms.ods"}])
def test_wrong_options_are_refused(options):
    with pytest.raises(syntalign.UsageError):
        terms(**options)


def test_tbx_is_never_written_without_the_entry_that_its_schema_demands(tmp_path):
    with pytest.raises(syntalign.InputError, match="needs at least one"):
        syntalign.terms([["house"]], [["Haus"]], links=[[(0, 0)]], output=tmp_path / "terms.tbx")
    assert not list(tmp_path.iterdir())


def test_the_dictionary_leaves_out_what_was_rejected_or_forbidden():
    def pairs(*glossary):
        sources = [["file"], ["files"], ["line"], ["line"], ["line"], ["key"], ["keys"], ["word"], ["word-list"]] * 5
        targets = [[word] for word in "Datei Dateien Linie Linie Zeile Taste Tasten Wort Wortliste".split()] * 5  # noqa: SIM905
        found = syntalign.dictionary(sources, targets, languages="en,de", glossary=iter(glossary), top=1, threads=1)
        return {term[:2] for term in found}

    assert {("file", "Datei"), ("files", "Dateien"), ("line", "Linie"), ("word", "Wort")} < pairs()
    assert pairs(
        Variant("file", "Datei", "rejected"),
        Variant("line", "Linie", "forbidden"),
        Variant("word", "", "rejected"),
        Variant("keys", "Tasten", "forbidden"),
        Variant("key", "Taste", "accepted"),
    ) == {("line", "Zeile"), ("key", "Taste"), ("word-list", "Wortliste")}


def test_the_dictionary_of_a_run_leaves_them_out_too(tmp_path):
    sources, targets = [["red", "file"], ["red", "key"]] * 9, [["rote", "Datei"], ["rote", "Taste"]] * 9
    syntalign.run(sources, targets, output=tmp_path, glossary=[Variant("file", "Datei", "rejected")], threads=1)
    rows = (tmp_path / "dictionary.tsv").read_text(encoding="utf-8")
    assert "\nkey\ttaste\t" in rows
    assert "\nfile\tdatei\t" not in rows


def test_turkish_terms_keep_the_suffixes_that_derive_them():
    lines = """
    The= tab=sekme
    The= tabs=sekmeler
    The= configuration=yapılandırma
    The= configuration=yapılandırması
    The= structure=yapı
    The= structure=yapısı
    The= command=komut line=satırı
    The= command=komut line=satırında
    """
    bitext, links = linked(lines, "en,tr")
    found = {concept.source: concept.target for concept in syntalign.terms(bitext, links=links)}
    expected = {"tab": "sekme", "configuration": "yapılandırma", "structure": "yapı", "command line": "komut satırı"}
    assert expected.items() <= found.items()


def test_a_name_lends_no_capital_to_a_common_word():
    lines = "See=Siehe the=die Public=Public License=License\n" + "the=der public=öffentliche key=Schlüssel\n" * 3
    bitext, links = linked(lines, "en,de")
    assert "public key" in [concept.source for concept in syntalign.terms(bitext, links=links)]
