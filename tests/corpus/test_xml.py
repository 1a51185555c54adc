import gzip
from itertools import compress, product

import pytest
from lxml import etree

from syntalign.corpus import xml_stream
from syntalign.corpus.bilingual import xml_units
from syntalign.corpus.reading import read
from syntalign.errors import InputError
from tests.translators_files import FILES, copy_pairs, pairs, saved, tmx, xliff1, xliff2

MANY = {"fr-CA": "fr", "en-US": "us", "en-GB": "gb", "de": "de"}


@pytest.mark.parametrize(
    ("languages", "expected"),
    [("en-US,de", ("us", "de")), ("en_gb,FR", ("gb", "fr")), ("en,en-US", ("gb", "us")), ("ger,fra", ("de", "fr"))],
)
def test_languages_pick_from_a_multilingual_memory(tmp_path, languages, expected):
    assert pairs(saved(tmp_path, tmx(MANY, dict(reversed(MANY.items())))), languages=languages) == [expected] * 2


def test_every_variant_that_fits_best_is_read(tmp_path):
    path = saved(tmp_path, tmx(MANY))
    assert pairs(path, languages="en,de") == [("us", "de"), ("gb", "de")]
    assert read(path, languages="en,de").languages == ("en", "de")
    assert pairs(saved(tmp_path, tmx({"en": "a", "de-CH": "z", "de": "x", "DE": "y"}))) == [("a", "x"), ("a", "y")]


@pytest.mark.parametrize("code", ["fas", "prs", "srp", "cnr", "hbs", "aka", "twi", "zh", "yue"])
def test_a_language_is_not_taken_for_its_neighbour(tmp_path, code):
    codes = ["en", "zh", "yue", "fas", "prs", "srp", "cnr", "hbs", "aka", "twi"]
    assert pairs(saved(tmp_path, tmx({name: name for name in codes})), languages=("en", code)) == [("en", code)]


@pytest.mark.parametrize("step", [1, -1])
def test_targets_in_another_or_an_unstated_language_are_skipped(tmp_path, caplog, step):
    french = unit(on_target='xml:lang="fr"').replace(">y<", ">oui<")
    files = [
        f'<file source-language="en" target-language="de"><body>{unit()}{french}</body></file>',
        f'<file source-language="en"><body>{unit().replace(">y<", ">non<")}</body></file>',
    ]
    path = saved(tmp_path, f'<xliff version="1.2">{"".join(files[::step])}</xliff>')
    assert pairs(path, languages="en,de") == [("b", "y")]
    assert "1 without both languages" in caplog.text and "1 in an unstated language" in caplog.text
    copy_pairs(path, None, [False], [tmp_path / "kept"], languages="en,de")
    assert [target.text for target in etree.parse(tmp_path / "kept").iter("target")] == ["oui", "non"][::step]


def test_units_have_their_ids():
    def ids(content):
        return [unit.id for unit in xml_units([content.encode()], "name", "utf-8")]

    assert ids(tmx(MANY, MANY).replace("<tu>", '<tu tuid="7">', 1)) == [("7",), ()]
    assert ids(FILES["trados.sdlxliff"]) == [("a", "1", "1"), ("a", "1", "2"), ("a", "2", ""), ("a", "3", "")]
    assert ids(FILES["second.xlf"]) == [("f", "1", "1"), ("f", "1", "2"), ("f", "2", "1"), ("f", "3", "1")]


def test_a_third_language_needs_a_choice(tmp_path, caplog):
    path = saved(tmp_path, tmx({"en": "a", "de": "x"}, {"en": "b", "fr": "y"}))
    with pytest.raises(InputError, match=r'line 5: the file has en, de, fr; .*languages="en,de"'):
        read(path)
    assert pairs(path, languages="en,fr") == [("b", "y")]
    assert "1 without both languages" in caplog.text


def test_varieties_are_not_mixed(tmp_path):
    path = saved(tmp_path, tmx({"en": "a", "pt-PT": "x"}, {"en": "b", "pt-BR": "y"}))
    assert pairs(path, languages="en,pt-BR") == [("b", "y")]
    assert pairs(saved(tmp_path, tmx({"en-GB": "colour", "en-US": "color"}))) == [("color", "colour")]


@pytest.mark.parametrize(("source", "expected"), [("EN", ("a", "x")), ("*all*", ("x", "a"))])
def test_the_header_names_the_source(tmp_path, source, expected):
    old = tmx({"de": "x", "en-US": "a"}, header=f'srclang="{source}"').replace("xml:lang", "lang")
    assert pairs(saved(tmp_path, old)) == [expected]


def test_declared_and_given_encodings(tmp_path):
    declared = tmx({"en": "door", "de": "„Tür“"}, prologue='<?xml version="1.0" encoding="windows-1252"?>')
    assert pairs(saved(tmp_path, declared.encode("cp1252"))) == [("door", "„Tür“")]
    path = saved(tmp_path, tmx({"en": "door", "de": "Tür"}).encode("cp1252"))
    assert pairs(path, encoding="cp1252") == pairs(path, encoding="latin-1") == [("door", "Tür")]
    with pytest.raises(InputError, match="`encoding`"):
        read(path)
    resaved = tmx({"en": "door", "de": "Tür"}, prologue='<?xml version="1.0" encoding="UTF-16"?>')
    assert pairs(saved(tmp_path, resaved)) == pairs(saved(tmp_path, resaved.encode("utf-8-sig"))) == [("door", "Tür")]


def unit(on_unit="", on_target="", trados=None):
    if trados is None:
        return f"<trans-unit {on_unit}><source>b</source><target {on_target}>y</target></trans-unit>"
    return (
        '<trans-unit><source>b</source><seg-source><mrk mtype="seg" mid="1_x0020_a">b</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="1_x0020_a">y</mrk></target>'
        f'<sdl:seg-defs><sdl:seg id="1 a" {trados}/></sdl:seg-defs></trans-unit>'
    )


@pytest.mark.parametrize(
    ("second", "skipped"),
    [
        (unit(on_target='state="translated" state-qualifier="fuzzy-match"'), None),
        (unit(on_target='state-qualifier="fuzzy-match"'), "fuzzy"),
        (unit(on_target='state="needs-review-translation"'), "fuzzy"),
        (unit(on_target='state="new"'), "untranslated"),
        (unit(on_target='state="translated" state-qualifier="rejected-inaccurate"'), "marked as rejected"),
        (unit(on_target='state="needs-translation"'), "untranslated"),
        (unit('approved="no"'), None),
        (unit(on_target='equiv-trans="no"'), "marked as no direct translation"),
        (f'<group merged-trans="yes">{unit()}</group>', "marked as no direct translation"),
        (f'<group translate="no">{unit()}</group>', "marked as not for translation"),
        ('<group translate="no">' + unit('translate="yes"') + "</group>", None),
        (unit('mq:status="ManuallyConfirmed" mq:percent="75"'), None),
        (unit('mq:status="PreTranslated" mq:percent="101"'), None),
        (unit('mq:status="PreTranslated" mq:percent="85"'), "fuzzy"),
        (unit('mq:status="PartiallyEdited"'), "fuzzy"),
        (unit('mq:status="NotStarted"'), "untranslated"),
        (unit(trados='conf="Translated" origin="source"'), None),
        (unit(trados='conf="Draft" percent="85"'), "fuzzy"),
        (unit(trados='origin="source"'), "untranslated"),
        ('<trans-unit><source>b</source><target> <x id="1"/></target></trans-unit>', "untranslated"),
        ("<trans-unit><source>b</source><alt-trans><target>y</target></alt-trans></trans-unit>", "untranslated"),
    ],
)
def test_states_of_xliff_1(tmp_path, caplog, second, skipped):
    assert len(read(saved(tmp_path, xliff1(unit() + second)))) == (1 if skipped else 2)
    assert f"skipped units: 1 {skipped}" in caplog.text if skipped else "skipped" not in caplog.text


def test_a_file_with_nothing_translated_says_so(tmp_path):
    body = '<unit id="1"><segment state="initial"><source>a</source><target>x</target></segment></unit>'
    with pytest.raises(InputError, match=r"no translated pair.*1 fuzzy"):
        read(saved(tmp_path, xliff2(body)))


def test_xliff_may_leave_out_the_target_language(tmp_path):
    path = saved(tmp_path, xliff1(unit(), 'source-language="en"'))
    assert (read(path).languages, pairs(path, languages="de,en")) == (("en", None), [("y", "b")])


def test_a_named_dtd_is_not_opened(tmp_path):
    dtd = saved(tmp_path, '<!ENTITY word "secret"> <!BROKEN', "tmx14.dtd")
    path = saved(tmp_path, tmx({"en": "a&nbsp;b", "de": "&word;"}, prologue=f'<!DOCTYPE tmx SYSTEM "{dtd}">'))
    assert pairs(path) == [("a\xa0b", "&word;")]


@pytest.mark.parametrize(
    "declarations",
    [
        '<!ENTITY e SYSTEM "{file}">',
        '<!ENTITY % outer SYSTEM "{file}"> %outer;',
        '<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
        + '<!ENTITY e "&e12;">',
    ],
)
@pytest.mark.parametrize("header", ["", 'srclang="&e;"'])
def test_declared_entities_are_refused(tmp_path, declarations, header):
    prologue = f"<!DOCTYPE tmx [{declarations.format(file=saved(tmp_path, '<secret', 'other'))}]>"
    with pytest.raises(InputError, match="entities are refused"):
        read(saved(tmp_path, tmx({"en": "&e;", "de": "x"}, header=header, prologue=prologue)))


@pytest.mark.parametrize("depth", [200, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    for content in (
        tmx({"en": "<hi>" * depth + "a" + "</hi>" * depth, "de": "x"}),
        tmx({"en": "<ph><sub>" * depth + "a" + "</sub></ph>" * depth, "de": "x"}),
        xliff1("<group>" * depth + unit() + "</group>" * depth),
    ):
        with pytest.raises(InputError, match="nest more than 100 deep"):
            read(saved(tmp_path, content))


@pytest.mark.parametrize("filler", ["a", "<a/>"])
def test_an_endless_unit_is_refused(tmp_path, monkeypatch, filler):
    monkeypatch.setattr(xml_stream, "MAX_BYTES_FOR_A_UNIT", 1 << 20)
    monkeypatch.setattr(xml_stream, "MAX_TAGS_FOR_A_UNIT", 100_000)
    with pytest.raises(InputError, match="without a whole translation unit"):
        read(saved(tmp_path, gzip.compress(tmx({"en": filler * (1 << 21)}).encode(), 1)))


def test_an_embedded_document_may_be_large(tmp_path):
    assert len(read(saved(tmp_path, xliff1(unit()).replace("wider", "A" * 11_000_000)))) == 1


@pytest.mark.parametrize("content", [tmx(*[{"en": "a", "de": "x"}] * 2000), xliff1(f"<group>{unit()}</group>" * 2000)])
def test_units_are_forgotten_once_read(content):
    data = content.encode()
    elements = xml_stream.unit_elements((data[at : at + 500] for at in range(0, len(data), 500)), "name", None)
    sizes = [len(list(element.getroottree().iter())) for element in elements]
    assert len(sizes) == 2000 and max(sizes) < 60


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tmx({"en": "a", "de": "x"}, {"en": "a & b", "de": "y"}), "line 5: the XML is not well-formed"),
        (tmx({"en": "a", "de": "x"})[:-10], "cut short"),
        ('<?xml version="1.0"?><martif/>', "root <martif>"),
        (tmx(), "no units"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content))


def divided(folder, content, keep):
    outputs = folder / "kept", folder / "rejected"
    copy_pairs(saved(folder, content), None, keep, *([path] for path in outputs))
    return [etree.parse(path) for path in outputs]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_forms_of_a_plural_stay_together(tmp_path, encoding):
    def plural(name):
        forms = unit(f'id="{name}[0]"') + unit(f'id="{name}[1]"') + unit(f'id="{name}[2]" translate="no"')
        return f'<group restype="x-gettext-plurals"><note>{name}</note>{forms}</group>'

    content = xliff1(plural("a") + plural("b") + unit('id="c"')).encode(encoding)
    kept, rejected = divided(tmp_path, content, [True, False, True, True, True])
    assert (kept.xpath("//@id"), rejected.xpath("//@id")) == (["b[0]", "b[1]", "b[2]", "c"], ["a[0]", "a[1]", "a[2]"])
    assert [[note.text for note in copy.iterfind(".//{*}group/{*}note")] for copy in (kept, rejected)] == [["b"], ["a"]]


def test_a_unit_that_loses_a_segment_is_not_finished(tmp_path):
    marks = '<mrk mtype="seg" mid="1">a</mrk> <mrk mtype="seg" mid="2">b</mrk>'
    target = f'<target state="final" state-qualifier="fuzzy-match">{marks}</target>'
    body = f'<trans-unit approved="yes"><source>a b</source><seg-source>{marks}</seg-source>{target}</trans-unit>'
    for copy in divided(tmp_path, xliff1(body), [True, False]):
        assert copy.xpath("//@approved | //@state") == ["no", "needs-translation"]
    assert (pairs(tmp_path / "kept"), pairs(tmp_path / "rejected")) == ([("a", "a")], [("b", "b")])


@pytest.mark.parametrize("keep", list(product([True, False], repeat=4)))
@pytest.mark.parametrize("version", [1, 2])
def test_a_code_finds_its_sub_flow_in_each_copy(tmp_path, version, keep):
    def linked(name, other=None):
        code = f'<ph id="1" {"xid" if version == 1 else "subFlows"}="{other}"/>' if other else ""
        sides = f"<source>{name}{code}</source><target>x{code}</target>"
        if version == 1:
            return f'<trans-unit id="{name}">{sides}</trans-unit>'
        return f'<unit id="{name}"><segment state="final">{sides}</segment></unit>'

    body = linked("note", "title") + linked("text", "note") + linked("title") + linked("other")
    copies = divided(tmp_path, (xliff1, xliff2)[version - 1](body), keep)
    for copy, wanted in zip(copies, (True, False), strict=True):
        units = {each.get("id"): each for each in copy.iter("{*}unit", "{*}trans-unit")}
        translated = [name for name, each in units.items() if each.find(".//{*}target") is not None]
        assert translated == list(compress(["note", "text", "title", "other"], (flag == wanted for flag in keep)))
        assert set(units) == {*translated, *copy.xpath("//@xid | //@subFlows")}
        assert len(copy.xpath("//@state")) == (len(translated) if version == 2 else 0)
