import pytest

from syntalign.corpus.reading import as_bitext
from syntalign.errors import InputError
from syntalign.formats.glossary import GlossaryEntry, read_glossary
from syntalign.terminology.glossary import glossary_priors

TERMS = [("house", "Haus"), ("rainy season", "Regenzeit"), ("size", "Größe")]
TBX_2008 = '<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcdv04.dtd"><martif><text><body>{}</body></text></martif>'
CONCEPT_2008 = (
    '<termEntry><langSet xml:lang="de-DE"><ntig><termGrp><term>{1}</term></termGrp></ntig></langSet>'
    '<langSet xml:lang="fr"><tig><term>mot</term></tig></langSet>'
    '<langSet xml:lang="EN"><tig><term><hi>{0}</hi></term></tig></langSet></termEntry>'
)
TBX_2019 = '<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body>{}</body></text></tbx>'
CONCEPT_2019 = (
    '<conceptEntry><langSec xml:lang="en"><termSec><term>{}</term></termSec></langSec>'
    '<langSec xml:lang="de"><termSec><term>{}</term></termSec></langSec></conceptEntry>'
)


def rows(form):
    return "".join(form.format(*pair) for pair in TERMS)


def read(tmp_path, text, name="terms.txt", languages=("en", "de"), encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return [gloss[:2] for gloss in read_glossary(tmp_path / name, languages)]


@pytest.mark.parametrize(
    "text",
    [
        rows("{}\t{}\n"),
        "\ufeff" + rows("{},{}\r\n"),
        rows('"{}";"{}";\r\n;;\r\n'),
        rows(" {} \t {} \ta note, with commas\n\n"),
        rows("7,{},{}\n"),
        rows("{} = {}\n"),
        rows("{} - {}\n"),
        rows("{} ||| {}\n"),
        "# Glossary in tab-separated format -*- coding: utf-8 -*-\n" + rows("{}\t{}\n"),
        "Our terms\n\n" + rows("{}\t{}\n"),
        "Term,Translation\n" + rows("{},{}\n"),
        "Our terms;;\n;;\nID;German;English\n" + rows("1;{1};{0}\n"),
        "fr\ten\tde\n" + rows("mot\t{}\t{}\n") + "mot\tuntranslated\t\n",
        "sep=;\nTarget;Source\n" + rows("{1};{0}\n"),
        TBX_2008.format(rows(CONCEPT_2008)),
        TBX_2019.format(rows(CONCEPT_2019)),
    ],
)
def test_glossaries_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == TERMS


def test_utf16(tmp_path):
    assert read(tmp_path, rows("{}\t{}\r\n"), encoding="utf-16") == TERMS
    assert read(tmp_path, TBX_2019.format(rows(CONCEPT_2019)), "terms.tbx", None, "utf-16") == TERMS


def test_muse(tmp_path):
    assert read(tmp_path, "it es\n1,000 tausend\nc# c#\n") == [("it", "es"), ("1,000", "tausend"), ("c#", "c#")]


def test_synonyms(tmp_path):
    assert read(tmp_path, "car\tAuto; Wagen|PKW\n") == [("car", "Auto"), ("car", "Wagen"), ("car", "PKW")]


@pytest.mark.parametrize("languages", [("en", "de"), None])
def test_each_concept_may_name_its_languages_differently(tmp_path, languages):
    codes = [("en", "de"), ("en-US", "de-DE"), ("eng", "DE")]
    concepts = (
        CONCEPT_2019.format(*pair).replace('"en"', f'"{source}"').replace('"de"', f'"{target}"')
        for pair, (source, target) in zip(TERMS, codes, strict=True)
    )
    assert read(tmp_path, TBX_2019.format("".join(concepts)), languages=languages) == TERMS


@pytest.mark.parametrize(
    "section",
    [
        '<tig>{}<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>',
        '<tig>{}<termNote type="normativeAuthorization"> supersededTerm </termNote></tig>',
        '<ntig><termGrp>{}<termNoteGrp><termNote type="usageStatus">obsolete</termNote></termNoteGrp></termGrp></ntig>',
        '<termSec>{}<m:administrativeStatus xmlns:m="min">supersededTerm-admn-sts</m:administrativeStatus></termSec>',
        "<termSec>{}<termStatus>notRecommended</termStatus></termSec>",
        '<tig>{}<termNote type="forbidden">true</termNote></tig>',
    ],
)
def test_a_deprecated_term_is_forbidden_and_no_translation(tmp_path, section):
    good = '<termNote type="administrativeStatus">preferredTerm-admn-sts</termNote><note>Obsolete: Gift</note>'
    german = f"<tig><term>Geschenk</term>{good}</tig>{section.format('<term>Gift</term>')}"
    sides = f'<langSet xml:lang="en"><tig><term>gift</term></tig></langSet><langSet xml:lang="de">{german}</langSet>'
    path = tmp_path / "terms.tbx"
    path.write_text(TBX_2008.format(f"<termEntry>{sides}</termEntry>"), encoding="utf-8")
    glosses = read_glossary(path, ("en", "de"))
    assert [gloss[:4] for gloss in glosses] == [("gift", "Geschenk", 1, "accepted"), ("gift", "Gift", 1, "forbidden")]
    assert read_glossary(path, ("de", "en")) == [gloss.turned() for gloss in glosses]
    priors = glossary_priors(glosses, as_bitext([["gift"]], [["Geschenk", "Gift"]]), "terms")
    assert priors.lexical == {("gift", "geschenk"): 5}


def test_a_table_may_have_a_column_for_status(tmp_path):
    (tmp_path / "terms").write_text("en,de,Status\ngift,Geschenk,preferred\ngift,Gift,Deprecated\n", encoding="utf-8")
    assert [gloss.is_translation for gloss in read_glossary(tmp_path / "terms")] == [True, False]


def test_scores_of_our_own_dictionary_are_kept(tmp_path):
    (tmp_path / "terms").write_text("source;target;score;count\nhouse;Haus;0,25;3\nsize;Maß;;\n", encoding="utf-8")
    assert read_glossary(tmp_path / "terms") == [
        GlossaryEntry("house", "Haus", 0.25, ""),
        GlossaryEntry("size", "Maß", 1),
    ]


@pytest.mark.parametrize(
    ("text", "languages", "message"),
    [
        ("", None, "found no terms"),
        ("house\nsize\n", None, "found no terms"),
        ("house Haus\nrainy season Regenzeit\n", None, "line 2: cannot tell the term"),
        ("en,fr,de\na,b,c\n", None, "--languages"),
        (TBX_2008.format(rows(CONCEPT_2008)), None, "--languages"),
        (TBX_2008.format(rows(CONCEPT_2008)), ("en", "sv"), "de-DE, fr, en, not en and sv"),
        (TBX_2008.format("<termEntry>"), None, "not well-formed"),
        ('<?xml version="1.0"?><html/>', None, "<html>"),
        ('<!DOCTYPE tbx [<!ENTITY own SYSTEM "terms.txt">]><tbx>&own;</tbx>', None, "entity"),
    ],
)
def test_what_cannot_be_read_is_explained(tmp_path, text, languages, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, languages=languages)


def test_a_termbase_with_retyped_titles_and_a_row_of_totals(tmp_path):
    (tmp_path / "terms.csv").write_text(
        "Source,Target,Status,Score,Count,Rejected Term,Rejected Equivalent\n"
        "key,Taste,ａｃｃｅｐｔｅｄ,0.6,3,,\nline,Zeile,,0.7,4,,\n,,rejected,,,file,Datei\nTotal,,,1.3,7,,\n",
        encoding="utf-8",
    )
    assert [(*one[:2], one.status, one.notes) for one in read_glossary(tmp_path / "terms.csv")] == [
        *(("key", "Taste", "accepted", ()), ("line", "Zeile", "", ()), ("file", "Datei", "rejected", ()))
    ]
