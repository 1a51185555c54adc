import pickle

import numpy as np
import pytest

import syntalign
from syntalign.api.run import read_sample
from syntalign.data.bitext import Bitext
from syntalign.data.sampling import bitext_rows
from syntalign.quality.conflicts import CONFLICT_KINDS, ConflictCheck
from syntalign.quality.negation import Sentence, signs_of_an_answer, untranslated
from syntalign.quality.translations import Translations
from syntalign.runtime.chunks import Chunk


@pytest.fixture(scope="module")
def sample():
    read = read_sample()
    return Bitext.from_tokens(*([text.sentence(n) for n in range(len(read))] for text in (read.source, read.target)))


@pytest.fixture(scope="module")
def model(sample):
    return syntalign.train(sample, threads=1)._model


def conflicts(model, source, target, language="de"):
    bitext = syntalign.read([source], [target], tokenize=True, languages=f"en,{language}")
    return ConflictCheck(model, bitext).explain(0)


SOUND = [
    ("It costs 1,000.5 euros.", "Il coûte 1 000,5 euros.", "fr"),
    ("It costs 1,234,567.50 euros.", "Es kostet 1'234'567.5 Euro.", "de"),
    ("It costs 100,000 rupees.", "इसकी कीमत 1,00,000 रुपये है।", "hi"),
    ("Wait ten seconds.", "Warte 10 Sekunden.", "de"),
    ("Wait 21 seconds, then two.", "Warte einundzwanzig Sekunden, dann 2.", "de"),
    ("With 2 files", "С двумя файлами", "ru"),
    ("Wait 10 seconds.", "Itxaron hamar segundo.", "eu"),
    ("Page 35 of 120", "صفحة ٣٥ من ١٢٠", "ar"),
    ("Page 35", "３５ページ", "ja"),
    ("In 2019, 35 people came.", "二〇一九年来了三十五人。", "zh"),
    ("120 million people and 35,000 cars", "1億2000万人と3万5千台の車", "ja"),
    ("1.5 billion in 3 years", "1 500 Millionen in 3 Jahren", "de"),
    ("From 8.30 p.m. to 11 p.m.", "Von 20.30 Uhr bis 23:00 Uhr", "de"),
    ("On March 5, 1999", "Am 05.03.99", "de"),
    ("On 2021-12-31", "Am 31.12.2021", "de"),
    ("The 19th century, part 2", "Le XIXe siècle, partie II", "fr"),
    ("5% of 1%", "%1'in %5'i", "tr"),
    ("Copy %s to %d", "Nach %2$d wird %1$s kopiert", "de"),
    ("%-10s: %i%%", "%-14s: %d %%", "de"),
    ("{name} has {0}", "{0} gehört {name}", "de"),
    ("%d file deleted", "Eine Datei gelöscht", "de"),
    ("One file deleted", "Удалён %d файл", "ru"),
    ("Page %u", "صفحة %Iu", "ar"),
    ("%b %e, %Y", "%d.%m.%Y", "de"),
    ("{n, plural, one {# file} other {# files}}", "{n, plural, one {# plik} few {# pliki} other {# plików}}", "pl"),
    ('<b>Open</b> <a href="a.html">it</a>', '<a href="de/a.html">Es</a> <b>öffnen</b>', "de"),
    ("copy <file>", "kopiere <Datei>", "de"),
    ("The house is not big.", "Das Haus ist nicht groß.", "de"),
    ("The file is not valid.", "Die Datei ist ungültig.", "de"),
    ("The house is not only big.", "Das Haus ist groß.", "de"),
    ("The house is not big: error code 5", "Fehler: Das Haus ist groß: Fehler 5", "de"),
    ("The house is time-independent.", "Das Haus ist nicht zeitabhängig.", "de"),
    ("Why not the big house?", "Das große Haus!", "de"),
    ("The house lacks a door.", "La maison n'a pas de porte.", "fr"),
]
FAULTY = [
    ("Wait 10 seconds.", "Warte 90 Sekunden.", "de", "the source has 10, the target 90"),
    ("Wait ten seconds.", "Warte 90 Sekunden.", "de", "the source has ten, the target 90"),
    ("Wait ten seconds.", "Warte neun Sekunden.", "de", "the source has ten, the target neun"),
    ("Wait 90 seconds.", "等待十秒。", "zh", "the source has 90, the target 十"),
    ("Page 35", "صفحة ٣٦", "ar", "the source has 35, the target ٣٦"),
    ("Take 2.5 mg.", "Nimm 25 mg.", "de", "the source has 2.5, the target 25"),
    ("Take 2.5 mg.", "Nimm 5,2 mg.", "de", "the source has 2.5, the target 5,2"),
    ("Version 4.0", "Version 4.2", "de", "the source has 4.0, the target 4.2"),
    ("It costs 1,000.5 euros.", "Es kostet 1.000,6 Euro.", "de", "the source has 1,000.5, the target 1.000,6"),
    ("It costs 1,000.5 euros.", "Il coûte 2 000,5 euros.", "fr", "the source has 1,000.5, the target 2 000,5"),
    ("It costs 1,000 euros.", "Es kostet 10.000 Euro.", "de", "the source has 1,000, the target 10.000"),
    ("5 million", "50 Millionen", "de", "the source has 5, the target 50"),
    ("10 of 10", "10 von 90", "de", "the source has 10, the target 90"),
    ("The house 1984 is big.", "Das Haus ist groß.", "de", "the source has 1984, which the target lacks"),
    ("Cannot open %s", "%d kann nicht geöffnet werden", "de", "the source has %s, the target %d"),
    ("%s has %d", "%d hat %s", "de", "the source has %s and %d, the target %d and %s, in that order"),
    ("Copy %s to %s", "Kopiere eine nach %s", "de", "the source has %s, which the target lacks"),
    ("%d files", "Dateien", "de", "the source has %d, which the target lacks"),
    ("Hello {name}", "Hallo {Name}", "de", "the source has {name}, the target {Name}"),
    ("<b>Open</b> it", "<b>Öffne es", "de", "the source has </b>, which the target lacks"),
    ("Open it", 'Öffne <x id="1"/> es', "de", 'the target has <x id="1"/>, which the source lacks'),
    ("The house is not big.", "Das Haus ist groß.", "de", 'the source is negated by "not", and the target is not'),
    ("The house is big.", "Das Haus ist nicht groß.", "de", 'the target is negated by "nicht", and the source is not'),
]


def test_other_ways_to_write_the_same_are_sound(model):
    assert [(case, found) for case in SOUND if (found := conflicts(model, *case))] == []


def test_conflicts_are_explained(model):
    found = [[conflict.reason for conflict in conflicts(model, *case[:3])] for case in FAULTY]
    assert found == [[reason] for *_, reason in FAULTY]


@pytest.mark.parametrize(
    ("source", "target", "marked"),
    [
        ("Wait 10 of 100 seconds.", "Warte 90 von 100 Sekunden.", [["10"], ["90"]]),
        ("The house isn’t big.", "Das Haus ist groß.", [["n’t"], []]),
        ('<a href="x">Open</a> <abbr>it</abbr>', "Öffne <abbr>es</abbr>", [['<a href="x">', "</a>"], []]),
    ],
)
def test_spans_mark_the_words_at_fault(model, source, target, marked):
    (conflict,) = conflicts(model, source, target)
    spans = conflict.spans(source, target)
    assert [[text[slice(*span)] for span in own] for text, own in zip((source, target), spans, strict=True)] == marked


def test_flags_agree_with_explanations_in_any_chunks_and_languages_are_told_by_their_words(model, sample):
    source, target = ([text.sentence(pair) for pair in range(len(sample))] for text in (sample.source, sample.target))
    lost = [pair for pair, words in enumerate(target) if "nicht" in words and "not" in source[pair]]
    for pair in lost:
        target[pair].remove("nicht")
    check = pickle.loads(pickle.dumps(ConflictCheck(model, Bitext.from_tokens(source, target))))
    flags = check(Chunk(0, len(source)))
    assert flags.tolist() == [*check(Chunk(0, 7)), *check(Chunk(7, len(source)))]
    assert all(flags[pair] == sum(1 << CONFLICT_KINDS.index(c.kind) for c in check.explain(pair)) for pair in lost)
    assert np.mean(flags[lost] > 0) > 0.6
    assert np.mean(np.delete(flags, lost) > 0) < 0.01


XLIFF = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1"><source>A <g id="1">b</g><x id="2"/></source>
<target><x id="2"/><g id="1">B</g> a</target></trans-unit>
<trans-unit id="2"><source>A <g id="1">b</g><x id="2"/></source><target>A <g id="1">b</g></target></trans-unit>
<trans-unit id="3"><source>A b</source><target>A <mrk mtype="term">b</mrk></target></trans-unit>
</body></file></xliff>"""
TMX = """<tmx version="1.4"><header srclang="en"/><body><tu><tuv xml:lang="en"><seg>A b</seg></tuv>
<tuv xml:lang="de"><seg>A <bpt i="1">&lt;b&gt;</bpt>b<ept i="1">&lt;/b&gt;</ept></seg></tuv></tu></body></tmx>"""


def test_inline_tags_count_though_they_are_no_tokens(model, tmp_path):
    (tmp_path / "a.xlf").write_text(XLIFF)
    (tmp_path / "b.tmx").write_text(TMX)
    files = [tmp_path / "a.xlf", tmp_path / "b.tmx"]
    syntalign.prepare(files, output=tmp_path / "prepared")
    expected = [[], [("tag", ('<x id="2"/>',), ())], [], [("tag", (), ("</b>", "<b>"))]]
    for bitext in (syntalign.read(files), syntalign.read(tmp_path / "prepared")):
        assert list(map(ConflictCheck(model, bitext).explain, range(4))) == expected
        assert ConflictCheck(model, bitext_rows(bitext, np.array([1]))).explain(0) == expected[1]


def test_tags_in_a_parquet_file_keep_their_rows(tmp_path):
    pandas = pytest.importorskip("pandas")
    pandas.DataFrame({"en": ["a", "<b>b</b>", "c < d", "e<br>"], "de": list("abcd")}).to_parquet(tmp_path / "a.parquet")
    assert list(syntalign.read(tmp_path / "a.parquet").source.tags) == [[], ["</b>", "<b>"], [], ["<br>"]]


def test_a_singular_form_may_leave_out_its_count(model, tmp_path):
    plural = 'msgid "Every %d day"\nmsgid_plural "Every %d days"\nmsgstr[0] "Täglich"\nmsgstr[1] "Alle Tage"\n'
    (tmp_path / "de.po").write_text(plural, encoding="utf-8")
    assert ConflictCheck(model, syntalign.read(tmp_path / "de.po"))(Chunk(0, 2)).tolist() == [0, 2]


def test_translations_between_sentences_against_a_slow_twin(sample, model):
    known = Translations(model)
    rows = np.repeat(np.arange(len(known._rows) - 1), np.diff(known._rows))
    stems = set(zip(rows.tolist(), known._columns.tolist(), strict=True))
    text = Bitext.from_tokens(
        *([[*own.sentence(n), "Xylofon"] for n in range(40)] for own in (sample.source, sample.target))
    )
    source, target = known.words(0, text.source.vocabulary), known.words(1, text.target.vocabulary)
    for pair in range(len(text)):
        ours, theirs = text.source.tokens[pair], text.target.tokens[pair]
        assert known.between(source, ours, target, theirs).tolist() == [
            [(source.stems[i], target.stems[j]) in stems or source.forms[i][:4] == target.forms[j][:4] for j in theirs]
            for i in ours
        ]


def slow_signs(table, negated, plain, is_near):
    ours, theirs, table = negated.ids, plain.ids, table & ~negated.is_marked[:, None]
    times = (plain.starts[theirs, None] == plain.starts[theirs]).all(axis=2).sum(axis=0)
    is_free = (table[negated.is_implicit[ours] & (negated.starts[ours, 1] != 0)].sum(axis=0) < times) & ~plain.is_marked
    left = negated.regularity[ours] * (~table.any(axis=1) & ~negated.is_marked)
    spare = plain.regularity[theirs] * (~table.any(axis=0) & ~plain.is_marked)
    is_negative, places = plain.is_implicit[theirs] & is_free, np.flatnonzero(negated.is_marked) / len(ours)
    nearness = np.exp(-0.1 * np.abs(np.arange(len(theirs))[:, None] - places * len(theirs)).min(axis=1))
    return [
        *(is_negative.any(), (is_negative & (spare != 0)).any(), (is_negative * nearness).max()),
        *np.sqrt([(plain.negativity[theirs] * is_free * nearness).max(), spare.clip(0).sum(), (spare < 0).sum()]),
        *(left.clip(0).sum() ** 0.5, left[is_near].clip(0).sum(), (left[is_near] < 0).sum()),
    ]


def test_features_of_a_negation_against_a_slow_twin():
    chance = np.random.default_rng(0)

    def sentence(length):
        traits = chance.integers(0, 2, (9, 2)), chance.choice([-1, 0, 0.3, 0.8], 9), chance.random(9)
        ids, is_marked = chance.integers(0, 9, length, np.int32), chance.random(length) < 0.2
        return Sentence(ids, is_marked, *traits, chance.random(9) < 0.5)

    for lengths in chance.integers(1, 9, (200, 2)):
        negated, plain = map(sentence, lengths)
        negated.is_marked[chance.integers(lengths[0])] = True
        table, is_near = chance.random(lengths) < 0.25, chance.random(lengths[0]) < 0.5
        found = *signs_of_an_answer(table, negated, plain), *untranslated(table, negated, plain, is_near)
        np.testing.assert_allclose(found, slow_signs(table, negated, plain, is_near), atol=1e-12)
