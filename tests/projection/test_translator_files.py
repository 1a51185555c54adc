import random
import re
import shutil
import subprocess
import zipfile
from itertools import count

import pytest
from lxml import etree

import syntalign
from syntalign.corpus.inline import parse_segment
from syntalign.text.tokenizing import tokenize

PAIRS = [
    ("Open the file.", "Öffnen Sie die Datei."),
    ("Close the window.", "Schließen Sie das Fenster."),
    ("Delete the directory.", "Löschen Sie das Verzeichnis."),
    *zip(
        ["file", "window", "directory", "Open", "Close", "Delete"],
        ["Datei", "Fenster", "Verzeichnis", "Öffnen", "Schließen", "Löschen"],
        strict=True,
    ),
    ("files", "Dateien"),
]


@pytest.fixture(scope="module")
def aligner():
    return syntalign.train(PAIRS * 30, languages="en,de", threads=1)


@pytest.fixture
def tagged(tmp_path):
    """The text of a file after `project`, which a second run must leave as it is."""
    numbers = count()

    def run(text, suffix=".xlf", encoding="utf-8", links=None, **options):
        first, second, third = (tmp_path / f"{next(numbers)}{suffix}" for _ in range(3))
        first.write_bytes(text.encode(encoding))
        if links is not None:
            options["links"] = [[tuple(map(int, link.split("-"))) for link in pair.split()] for pair in links]
        syntalign.project(first, output=second, threads=1, **options)
        syntalign.project(second, output=third, threads=1, **options)
        assert third.read_bytes() == second.read_bytes()
        return second.read_bytes().decode(encoding)

    return run


def xliff(*units, more=""):
    body = "".join(f'<trans-unit id="{number}"{more}>{unit}</trans-unit>\r\n' for number, unit in enumerate(units, 1))
    spaces = 'xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
    file = f"<file source-language='en' target-language='de'><body>{body}</body></file>"
    return f"<xliff version='1.2' {spaces}>{file}</xliff>"


def xliff_2(*parts):
    start = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">'
    return f'{start}<file id="f"><unit id="u">{"".join(parts)}</unit></file></xliff>'


def sides(source, target, around=""):
    inner = f"<source>{source}</source><target>{target}</target>"
    return f"<{around}>{inner}</{around}>" if around else inner


def both(text):
    """What is ⟦so marked⟧ is to be added."""
    return re.sub("⟦.*?⟧", "", text), re.sub("[⟦⟧]", "", text)


def test_machine_translated_segments_get_tags_too(tagged, aligner):
    states = ['state="translated"', 'state="needs-review-translation" state-qualifier="mt-suggestion"', 'state="new"']
    units = (
        "<source>{}</source><target {}>{}</target>".format(
            re.sub(r"(\w+)\.", r'<g id="1">\1</g>.', source),
            state,
            re.sub(r"(\w+)\.", r'⟦<g id="1">⟧\1⟦</g>⟧.', target),
        )
        for (source, target), state in zip(PAIRS, states, strict=False)
    )
    given, expected = both(xliff(*units, "<source>New <x id='1'/></source><target/>"))
    assert tagged(given, load=aligner) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("a <g id='1' sdl:x='y' >b</g > c", "&#65; ⟦<g id='1' sdl:x='y' >⟧&#x42;⟦</g >⟧<!-- -->\r\nC"),
        ('a <g id="1">b</g> c', '<![CDATA[A ⟦]]><g id="1"><![CDATA[⟧B⟦]]></g><![CDATA[⟧ C]]>'),
        ('<g id="1">a b c</g>', '⟦<g id="1">⟧<![CDATA[A B C]]>⟦</g>⟧'),
        ("a &lt;b>b&lt;/b> c", "A ⟦&lt;b&gt;⟧B⟦&lt;/b&gt;⟧ C"),
        ("<![CDATA[<b>a</b> b c]]>", "<![CDATA[⟦<b>⟧A⟦</b>⟧ B C]]>"),
        ('a <bpt id="1">&lt;b></bpt>b<ept id="1">}</ept> c', 'A ⟦<bpt id="1">&lt;b></bpt>⟧B⟦<ept id="1">}</ept>⟧ C'),
        ('a <g id="1">b</g> c', '<ph id="2">&amp;Auml;</ph> ⟦<g id="1">⟧B⟦</g>⟧ C'),
        ('<mrk mtype="x-sdl-comment">a</mrk> <mrk mtype="term">b</mrk> c', 'A ⟦<mrk mtype="term">⟧B⟦</mrk>⟧ C'),
        # The translator's own tags stay where they are, right or wrong.
        ('<g id="1">a</g> b c', 'A B <g id="1">C</g>'),
        ('<g id="1">a</g> <g id="2">b</g> c', 'A ⟦<g id="2">⟧B⟦</g>⟧ <g id="1">C</g>'),
        ('a <g id="1"><g id="2">b</g></g> c', 'A ⟦<g id="1">⟧<g id="2">B</g>⟦</g>⟧ C'),
        ('a <g id="1"><g id="2">b</g></g> c', 'A <g id="1">⟦<g id="2">⟧B⟦</g>⟧</g> C'),
        ('<g id="1">a b</g> <g id="2">c</g>', '⟦<g id="1">⟧A⟦</g>⟧ <g id="2">B C</g>'),
        ('a<x id="1" ctype="lb"/>b <g id="2">c</g>', 'A<x id="1" ctype="lb"/>B ⟦<g id="2">⟧C⟦</g>⟧'),
        ('<g id="1">a</g> <mrk mtype="term">b</mrk> c', '<g id="1">A</g> B C'),
    ],
)
def test_tags_are_copied_as_written_and_nothing_else_changes(tagged, source, target):
    given, expected = both(xliff(sides(source, target)))
    assert tagged(given, links=["0-0 1-1 2-2"]) == expected


@pytest.mark.parametrize(
    "codes", [('<x id="START_LINK_1"/>', '<x id="CLOSE_LINK"/>'), ("<ph>&lt;b></ph>", "<ph>&lt;/b></ph>")]
)
def test_two_codes_that_are_halves_of_one_pair(tagged, codes):
    given, expected = both(xliff(sides("a {}b c{} d".format(*codes), "D ⟦{}⟧C B⟦{}⟧ A".format(*codes))))
    assert tagged(given, links=["0-3 1-2 2-1 3-0"]) == expected


def test_given_links_may_be_for_all_segments_or_for_the_finished_ones(tagged):
    unit = sides('<g id="1">a</g>', '⟦<g id="1">⟧A⟦</g>⟧')
    given, expected = both(xliff(unit.replace("<target>", '<target state="needs-review-translation">'), unit))
    assert tagged(given, links=["0-0"] * 2) == expected
    assert re.findall("<target.*?>(.*?)</target>", tagged(given, links=["0-0"])) == ["A", '<g id="1">A</g>']


def test_an_emptied_tag_and_a_forbidden_order_are_named(tagged, caplog):
    source = '<pc id="1" canReorder="firstNo">a</pc> <pc id="2" canReorder="no">b</pc>'
    given = xliff_2(sides(source, "B A", "segment"))
    assert tagged(given, links=["0-1 1-0"]) == given and "canReorder forbids" in caplog.text
    given, expected = both(xliff(sides('<g id="1">a <g id="2">b</g></g>', '<g id="1">A⟦<g id="2"></g>⟧</g> B')))
    assert tagged(given, links=["0-0 1-1"]) == expected and re.search("left empty.* id '1'", caplog.text)


def test_what_is_left_alone_is_named(tagged, caplog):
    source = "<g id='1'>a</g> <g id='2'>b</g>"
    marked = (
        f"<seg-source><mrk mtype='seg' mid='1'>{source}</mrk></seg-source><target><mrk mtype='seg' mid='1'>A B</mrk>"
    )
    locked = f"<source/>{marked}</target><sdl:seg-defs><sdl:seg id='1' locked='true'/></sdl:seg-defs>"
    given = xliff(sides(source, "<g id='7'>A</g> B"), locked)
    assert tagged(given, links=["0-0 1-1"] * 2) == given
    assert re.search(r"other tags .* 1\. \S*0.xlf, id '1'", caplog.text)
    assert re.search(r"Locked .* 1\. \S*0.xlf, id '2/1'", caplog.text)
    given = xliff(sides("a", "A"), sides(source, "A B")).replace('id="2"', 'id="2" translate="no"')
    assert tagged(given, links=["0-0"]) == given


def test_text_within_a_code_is_named(tagged, caplog):
    code = '<ph id="1">&lt;img alt="<sub>A cat</sub>"></ph>'
    assert code in tagged(xliff(sides(f"{code} a", "A")), links=["0-0"]).partition("<target>")[2]
    assert re.search("<sub> .* id '1'", caplog.text)


def test_the_segments_of_trados_and_the_codes_around_them(tagged):
    layout = '⟦<g id="1">⟧<mrk mtype="seg" mid="1">{}</mrk>⟦</g>⟧ ⟦<x id="3"/>⟧<mrk mtype="seg" mid="2">{}</mrk>'
    source = both(layout.format('a <g id="2">b</g>', '<g id="2">c</g> d'))[1]
    target = layout.format('⟦<g id="2">⟧B⟦</g>⟧ A', 'D ⟦<g id="2">⟧C⟦</g>⟧')
    given, expected = both(xliff(f"<source>a b c d</source><seg-source>{source}</seg-source><target>{target}</target>"))
    assert tagged(given, links=["0-1 1-0"] * 2) == expected


@pytest.mark.parametrize(
    "parts",
    [
        [('<pc id="1" dataRefStart="d">a</pc> b', '⟦<pc id="1" dataRefStart="d">⟧A⟦</pc>⟧ B')],
        [('<pc id="1">a</pc> b', '<sc id="1"/>A<ec startRef="1"/> B')],
        [('<sc id="1"/>a b', '⟦<sc id="1"/>⟧A B'), ('a b<ec startRef="1"/>', 'A B⟦<ec startRef="1"/>⟧')],
        [('<sc id="1"/>a b', "A B"), ('a b<ec startRef="1"/>', "")],
        [('<pc id="1">a</pc> b', "A B"), ("a b", '<pc id="1">A</pc> B')],
    ],
)
def test_ids_and_pairs_stay_valid_across_a_units_segments(tagged, parts):
    ignorable = sides('<ph id="9"/> ', '⟦<ph id="9"/>⟧ ', "ignorable")
    given, expected = both(xliff_2(*(sides(*part, "segment") for part in parts), ignorable))
    assert tagged(given, links=["0-0 1-1" for _, target in parts if target]) == expected


def test_all_the_languages_of_a_memory_go_into_one_file(tagged):
    bold = '<bpt i="1" x="1">&lt;b></bpt>{}<ept i="1">&lt;/b></ept>'
    segments = {"de": f"⟦{bold.format('⟧Haus⟦')}⟧", "en": bold.format("house"), "fr": f"⟦{bold.format('⟧maison⟦')}⟧"}
    segments["es"] = bold.replace('i="1"', 'i="5"').format("casa")
    unit = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in segments.items())
    given, expected = both(f'\ufeff<tmx version="1.4"><header srclang="en"/><body><tu>{unit}</tu></body></tmx>')
    assert tagged(given, ".tmx", "utf-16-le") == tagged(given, ".tmx", languages="en,fr,de") == expected
    assert tagged(given, ".tmx", languages="en,fr").count("<bpt") == 3


CATALOGUE = (
    r"""msgid ""
msgstr "Content-Type: text/plain; charset=CHARSET\nLanguage: de\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2;\n"

#: a.c:1
#, fuzzy
msgid "Open the <a href=\"x\">file</a>.\n"
msgstr ""
"Öffnen Sie die "
"⟦<a href=\"x\">⟧Datei⟦</a>⟧.\n"

msgid "\n<b>Close the window.</b>\n"
msgstr  "\n⟦<b>⟧Schließen Sie das Fenster.⟦</b>⟧\n"

msgid "<i>file</i>"
msgid_plural "<i>%d files</i>"
msgstr[0] "⟦<i>⟧Datei⟦</i>⟧"
msgstr[1] "⟦<i>⟧Dateien⟦</i>⟧"
msgstr[2] "⟦<i>⟧%d Dateien⟦</i>⟧"

#~ msgid "<b>old</b>"
#~ msgstr "alt"
msgid "<b>new</b>"
msgstr """
    '""'
)


@pytest.mark.parametrize(
    ("start", "encoding", "line_end"), [("", "utf-8", "\n"), ("", "iso-8859-1", "\r\n"), ("\ufeff", "utf-8", "\r\n")]
)
def test_a_catalogue(tagged, aligner, start, encoding, line_end):
    given, expected = both(start + CATALOGUE.replace("CHARSET", encoding).replace("\n", line_end))
    assert tagged(given, ".po", encoding, load=aligner) == expected
    if shutil.which("msgfmt") and not start:
        subprocess.run(
            ["msgfmt", "-c", "-o", "-", "-"], input=expected.encode(encoding), capture_output=True, check=True
        )


def test_placeholders_are_carried_unless_the_translator_meant_to_drop_them(tagged):
    given, expected = both(
        '#, c-format\nmsgid "a %s b %d c"\nmsgstr "B C A"\n\n'
        'msgid "%d a"\nmsgid_plural "%d b"\nmsgstr[0] "Ein A"\nmsgstr[1] "%d B"\n\n'
        'msgid "%d c"\nmsgid_plural "%d d"\nmsgstr[0] "⟦%d ⟧C"\nmsgstr[1] "⟦%d ⟧D"\n\n'
        'msgid "%I:%M %p"\nmsgstr "%I:%M"\n\nmsgid "a $line"\nmsgstr "A Zeile"\n\n'
        '#, no-c-format\nmsgid "a %d"\nmsgstr "A"\n'
    )
    result = tagged(given, ".po", links=["0-2 2-0 4-1", "1-1", "0-0 1-1", "1-0", "1-0", "", "0-0", "0-0"])
    assert result.partition("\n\n")[2] == expected.partition("\n\n")[2]
    assert re.findall(r"%[\w$]+", result.split("\n")[2]) in (["%s", "%d"], ["%2$d", "%1$s"])


@pytest.mark.parametrize(
    ("flags", "first", "second", "expected"),
    [
        ("c-format", "%d", "%s", "Datei %2$s, Zeile %1$d"),
        ("fuzzy, no-python-format, c-format", "%a", "%S", "Datei %2$S, Zeile %1$a"),
        ("python-brace-format", "{}", "{}", "Datei {1}, Zeile {0}"),
        ("python-format", "%(a)d", "%(b)s", "Datei %(b)s, Zeile %(a)d"),
        ("python-format", "%d", "%s", None),
        ("python-format", "%d", "%r", None),
        ("c-format, python-format", "%d", "%s", None),
        ("lua-format", "%d", "%s", None),
        ("no-wrap", "%d", "%s", None),
        ("c-format", "%*d", "%s", None),
    ],
)
def test_placeholders_are_numbered_only_where_the_format_allows(tagged, caplog, flags, first, second, expected):
    entry = f'#, {flags}\nmsgctxt "here"\nmsgid "line {first}, file {second}"\nmsgstr "Datei, Zeile"\n'
    result = tagged(entry, ".po", links=["0-2 2-1 3-0"])
    assert result == entry.replace("Datei, Zeile", expected or f"Datei {first}, Zeile {second}")
    assert ("keep the source's order" in caplog.text and "here" in caplog.text) == (expected is None)


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("<a href='%s'>line</a> file %s", "Datei Zeile", "0-1 1-0", None),
        ("<a href='%s'>line</a> file %s", "Datei %s Zeile", "0-2 1-0 2-1", None),
        ("<a href='%s'>line</a> <a href='%s'>file</a>", "Datei Zeile", "0-1 1-0", None),
        ("<a href='%s'>line</a> file %s", "Zeile Datei", "0-0 1-1", "<a href='%s'>Zeile</a> Datei %s"),
        ("<a href='%d0%b0'>line</a> file %s", "Datei Zeile", "0-1 1-0", "Datei %s <a href='%d0%b0'>Zeile</a>"),
    ],
)
def test_placeholders_within_tags_keep_their_arguments(tagged, caplog, source, target, links, expected):
    result = tagged(f'#, c-format\nmsgid "{source}"\nmsgstr "{target}"\n', ".po", links=[links])
    assert result.endswith(f'msgstr "{expected or target}"\n')
    assert ("the wrong arguments" in caplog.text) == (expected is None)


def test_a_string_of_escaped_bytes_is_written_again(tagged):
    assert tagged('msgid "<b>a</b> b"\nmsgstr "\\303\\204 B"\n', ".po", links=["0-0 1-1"]).endswith('"<b>Ä</b> B"\n')


def test_a_folder_is_copied_with_its_other_languages(tmp_path, aligner):
    given, expected = both(CATALOGUE.replace("CHARSET", "utf-8"))
    files = {"de/a.po": given, "fr/a.po": given.replace("Language: de", "Language: fr"), "README": "Notes"}
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text, encoding="utf-8")
    syntalign.project(tmp_path / "in", output=tmp_path / "out.zip", load=aligner)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == files | {"de/a.po": expected}


def test_refusals_and_lines(tagged, tmp_path):
    given = xliff(sides("<g id='1'>a</g>", "A"))
    with pytest.raises(syntalign.UsageError, match="translates the other way"):
        tagged(given, links=["0-0"], languages="de,en")
    for output, message in (("0.xlf", "also an input"), ("o.tmx", "promises")):
        with pytest.raises(syntalign.SyntalignError, match=message):
            syntalign.project(tmp_path / "0.xlf", output=tmp_path / output, links=[[(0, 0)]])
    syntalign.project(tmp_path / "0.xlf", output=tmp_path / "tagged.de", links=[[(0, 0)]])
    assert (tmp_path / "tagged.de").read_text() == '<g id="1">A</g>\n'


def random_segment(chance, ids, words, depth=0):
    parts = []
    while ids and chance.random() < 0.7:
        key = ids.pop()
        is_pair = key % 3 and depth < 3
        parts.append(
            f'<g id="{key}">{random_segment(chance, ids, words, depth + 1)}</g>' if is_pair else f'<x id="{key}"/>'
        )
        parts += chance.choices(words, k=chance.randint(0, 2))
    return " ".join([*chance.choices(words, k=chance.randint(not depth, 2)), *parts])


def test_any_lacking_tags_nest_with_the_targets_own(tagged):
    chance, units, links = random.Random(0), [], []
    for _ in range(200):
        source = random_segment(chance, list(range(8)), ["a", "b."])
        kept = [int(key) for key in re.findall(r"\d", source) if chance.random() < 0.4]
        units.append((source, random_segment(chance, chance.sample(kept, len(kept)), ["A", "&amp;", "B,"])))
        sizes = [len(tokenize(parse_segment(side).text)) for side in units[-1]]
        links.append(" ".join(f"{i}-{j}" for i in range(sizes[0]) for j in range(sizes[1]) if chance.random() < 0.2))
    units, links = zip(
        *(
            (unit, own)
            for unit, own in zip(units, links, strict=True)
            if set(re.findall(r"<\w id=.\d", unit[1])) <= set(re.findall(r"<\w id=.\d", unit[0]))
        ),
        strict=True,
    )
    result = tagged(xliff(*(sides(*unit) for unit in units)), links=links)
    etree.fromstring(result)
    for (source, given), target in zip(units, re.findall("<target>(.*?)</target>", result), strict=True):
        assert sorted(re.findall(r"\d", target)) == sorted(re.findall(r"\d", source))
        rest = iter(re.findall("<.*?>|.", target))
        assert all(part in rest for part in re.findall("<.*?>|.", given))
        assert re.sub("<.*?>| ", "", target) == re.sub("<.*?>| ", "", given)
