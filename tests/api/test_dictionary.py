import csv
import gzip
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app
from syntalign.embedding.examples import monotonic_links
from syntalign.formats.glossary import read_glossary
from syntalign.terminology.casing import written_term
from tests.toy_corpus import toy_corpus, write_lines

SEASONS = [
    ("The rainy season has begun .", "Die Regenzeit hat begonnen .", "0-0 1-1 2-1 3-2 4-3 5-4"),
    ("We like the rainy season .", "Wir mögen die Regenzeit .", "0-0 1-1 2-2 3-3 4-3 5-4"),
    ("It is the season .", "Es ist die Saison .", "0-0 1-1 2-2 3-3 4-4"),
    ("We like the Court of Justice .", "Wir mögen den Gerichtshof .", "0-0 1-1 2-2 3-3 5-3 6-4"),
    ("It is the Court of Justice .", "Es ist der Gerichtshof .", "0-0 1-1 2-2 3-3 5-3 6-4"),
    ("Water is in the house .", "Wasser ist im Haus .", "0-0 1-1 2-2 3-2 4-3 5-4"),
    ("Water is water , and 7 is 7 .", "Wasser ist Wasser , und 7 ist 7 .", "0-0 1-1 2-2 3-3 4-4 5-5 6-6 7-7 8-8"),
    ("It is the house .", "Es ist das Gebäude .", "0-0 1-1 2-2 3-3 4-4"),
    ("The house has begun .", "Das Haus hat begonnen .", "0-0 1-1 2-2 3-3 4-4"),
]
ENDINGS = [("ly", "ment"), ("ness", "té")]


def as_links(text):
    return [tuple(map(int, link.split("-"))) for link in text.split()]


def found(rows=SEASONS, **options):
    source, target, links = zip(*rows, strict=True)
    sides = ([sentence.split(" ") for sentence in side] for side in (source, target))
    return syntalign.dictionary(*sides, links=list(map(as_links, links)), **options)


def pairs(terms):
    return {(term.source, term.target) for term in terms}


def test_an_entry_has_both_probabilities_its_count_and_an_example():
    best, other = found().translations("HOUSE")[0], found(SEASONS[-2:-1]).translations("house")[0]
    assert (best.source, best.target, best.count) == ("house", "Haus", 2)
    assert (best.forward, best.reverse) == (pytest.approx(2 / 3, abs=1e-6), 1)
    assert (best.source_example, best.target_example) in [row[:2] for row in SEASONS if " Haus " in row[1]]
    assert other.target == "Gebäude"
    assert all(0 < term.score <= 1 for term in found())


def test_a_compound_is_translated_whole_and_not_by_its_parts():
    terms = found()
    assert pairs(found(min_length=2)) == {("rainy season", "Regenzeit"), ("Court of Justice", "Gerichtshof")}
    assert pairs(terms.translations("season")) == {("season", "Saison")}
    assert terms.translations("rainy") == []
    assert terms.translations("rainy season")[0][3:6] == (1, 1, 2)
    assert ("rainy", "Regenzeit") in pairs(found(max_length=1))


def test_terms_are_found_from_either_side():
    turned = [(b, a, " ".join(f"{j}-{i}" for i, j in as_links(links))) for a, b, links in SEASONS]
    assert pairs(found(turned, min_length=2)) == {("Regenzeit", "rainy season"), ("Gerichtshof", "Court of Justice")}


def test_words_have_the_case_that_they_have_inside_sentences():
    assert {("water", "Wasser"), ("the", "die")} <= pairs(found())
    rows = [("So it may", "Also es darf", "2-2")] * 4 + [("So in May", "Also im Mai", "2-2")] * 3
    assert pairs(found(rows)) == {("may", "darf"), ("May", "Mai")}


def test_numbers_and_punctuation_are_no_entries():
    assert all(term.source[0].isalpha() and term.target[0].isalpha() for term in found())


def test_function_words_come_last():
    sources = list(dict.fromkeys(term.source for term in found()))
    assert set(sources[:3]) == {"water", "house", "season"}
    assert sources.index("the") > sources.index("rainy season")


def test_an_unlinked_word_joins_a_term_only_if_nothing_else_claims_it():
    rows = [("the health care", "das Gesundheitswesen", "0-0 1-1"), ("chest pain", "Schmerz Brust", "1-0")] * 3
    rows += [("this evening", "heute Abend", "0-0 1-1")] * 3
    assert pairs(found(rows, min_length=2)) == {("health care", "Gesundheitswesen")}


def test_limits():
    assert min(term.count for term in found(min_count=3)) == 3
    assert len(found().translations("the")) > 1 == len(found(top=1).translations("the"))
    assert pairs(found(min_length=2, max_length=2)) == {("rainy season", "Regenzeit")}
    with pytest.raises(syntalign.UsageError):
        found(min_length=3, max_length=2)


def test_a_piece_of_a_longer_term_and_a_verb_phrase_are_no_terms():
    rows = [
        (f"{verb} the European Central Bank", f"{word} die Europäische Zentrale Bank", "0-0 1-1 2-2 3-3 4-4")
        for verb, word in [("ask", "frag"), ("see", "sieh"), ("pay", "zahl")]
    ]
    rows += [("we speak French", "wir sprechen Französisch", "0-0 1-1 2-2")] * 2
    assert pairs(found(rows, min_length=2)) == {("European Central Bank", "Europäische Zentrale Bank")}


@pytest.mark.parametrize(
    ("tags", "relations"),
    [
        ("DET ADJ NOUN VERB NOUN", "det amod nsubj root obj"),
        ("DET VERB NOUN VERB PROPN", "det amod nsubj ROOT dobj"),
        ("DET VERB NOUN VERB NOUN", "nk nk sb ROOT oa"),
        ("DT JJ NNS VBP NN", "NP NP S root VP"),
    ],
)
def test_with_trees_terms_are_noun_phrases(tmp_path, tags, relations):
    def conllu(sentences):
        return "".join(
            "".join(
                f"{k}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
                for k, word, tag, head, relation in zip(
                    range(1, 6), sentence.split(), tags.split(), [3, 3, 4, 0, 4], relations.split(), strict=True
                )
            )
            + "\n"
            for sentence in sentences
        )

    (tmp_path / "a.conllu").write_text(conllu(["la pe ri so tu"] * 3))
    target = [["ka", "me", "ni", "zo", "vu"]] * 3
    terms = syntalign.dictionary(tmp_path / "a.conllu", target, links=[[(k, k) for k in range(5)]] * 3, min_length=2)
    assert pairs(terms) == {("pe ri", "me ni")}


@pytest.mark.parametrize(("confidences", "best"), [([0.9, 0.6], "x"), ([0.6, 0.9], "y")])
def test_a_surer_link_counts_for_more(confidences, best):
    links = syntalign.Alignments(np.zeros((2, 2), np.int32), np.arange(3), np.array(confidences, np.float32))
    assert syntalign.dictionary([["a"], ["a"]], [["x"], ["y"]], links=links)[0].target == best


def test_vectors_decide_for_a_rare_word():
    rows = [("otter", "Fluss", "0-0"), ("otter", "Marder", "0-0")]
    for near in ("fluss", "marder"):
        target = syntalign.Vectors(["fluss", "marder"], np.array([[near == "fluss", 1], [near == "marder", 1]]))
        vectors = syntalign.BilingualVectors(syntalign.Vectors(["otter"], np.array([[1, 0]])), target)
        assert found(rows, vectors=vectors)[0].target.lower() == near
        assert found(rows, vectors=vectors.swapped())[0].target.lower() == near


@pytest.mark.parametrize(
    "term", ["droits de l'| homme", "Mary| 's diary", "long| -| term plan", "日| 本| 語", "New York", "a-b c"]
)
def test_tokens_are_joined_as_people_write_them(term):
    assert written_term(term.replace("|", "").split()) == term.replace("| ", "")


@pytest.mark.parametrize("rows", [[("a", "b", "")], [(".", ".", "0-0")]])
def test_nothing_to_list(tmp_path, rows):
    found(rows).save(tmp_path / "terms.tsv")
    assert len((tmp_path / "terms.tsv").read_text().splitlines()) == 1


AWKWARD = [('=cmd "x" <b>&\x01', "+sum @y a,b;c", "0-0 1-1 2-2")]


@pytest.mark.parametrize(("name", "separator"), [("terms.csv", ","), ("terms.TSV", "\t"), ("terms", "\t")])
def test_no_cell_of_a_table_is_a_formula(tmp_path, name, separator):
    found(AWKWARD).save(tmp_path / name)
    with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file, delimiter=separator)
    assert header[:6] == ["source", "target", "score", "p(target|source)", "p(source|target)", "count"]
    assert [row[:2] for row in rows] == [["'=cmd", "'+sum"], ['\'"x"', "'@y"], ["<b>&\x01", "a,b;c"]]
    assert {tuple(row[6:8]) for row in rows} == {("'" + AWKWARD[0][0], "'" + AWKWARD[0][1])}
    assert [gloss[:2] for gloss in read_glossary(tmp_path / name)] == [term[:2] for term in found(AWKWARD)]


def test_tbx_is_well_formed_whatever_the_text(tmp_path):
    found(AWKWARD).save(tmp_path / "terms.tbx")
    terms = [term.text for term in ElementTree.parse(tmp_path / "terms.tbx").iter("term")]
    assert terms == ["=cmd", "+sum", '"x"', "@y", "<b>&\ufffd", "a,b;c"]


@pytest.mark.parametrize("name", ["terms.tsv", "terms.csv", "terms.tbx", "terms.tbx.gz"])
def test_a_dictionary_reads_back_as_a_glossary(tmp_path, name):
    found().save(tmp_path / name)
    assert [gloss[:2] for gloss in read_glossary(tmp_path / name, ("en", "de"))] == [term[:2] for term in found()]


def test_muse_has_single_words_in_lower_case(tmp_path):
    found().save(tmp_path / "terms.txt.gz", format="muse")
    lines = gzip.decompress((tmp_path / "terms.txt.gz").read_bytes()).decode().splitlines()
    assert "house haus" in lines
    assert all(len(line.split()) == 2 for line in lines)


def test_translate_opens_it(tmp_path):
    found().save(tmp_path / "dictionary.tsv")
    assert syntalign.translate(tmp_path, "rainy season")[0].translations[0].target == "Regenzeit"


def test_the_command_goes_from_raw_text_to_a_termbase(tmp_path):
    source, target, links = toy_corpus()
    texts = [
        write_lines(tmp_path / name, [[*s[:-1], s[-1] + "."] for s in side])
        for name, side in zip("ab", (source, target), strict=True)
    ]
    output = tmp_path / "terms.tbx"
    result = CliRunner().invoke(app, ["dictionary", *texts, "--tokenize", "--languages", "en,de", "-o", str(output)])
    assert result.exit_code == 0, result.output
    assert {(target[0][j], source[0][i]) for i, j in links[0]} <= pairs(read_glossary(output, ("de", "en")))
    examples = [example.text for example in ElementTree.parse(output).iter("descrip")]
    assert set(examples[::2]) <= set((tmp_path / "a").read_text().splitlines())


@pytest.mark.parametrize(
    "options", [["--format", "pdf"], ["-o", "x.ods"], ["--top", "0"], ["--links", "x", "--glossary", "y"]]
)
def test_bad_options_are_refused_before_reading(options):
    assert CliRunner().invoke(app, ["dictionary", "missing.txt", *options]).exit_code == 2


def word_rows(*entries):
    return [(source, target, "0-0") for source, target, times in entries for _ in range(times)]


def test_of_two_equal_translations_the_one_with_the_fitting_ending_comes_first():
    regular = [
        (f"{a}{b}ra{ending}", f"{b}{a}lo{other}", 3) for a in "bcdf" for b in "aeiou" for ending, other in ENDINGS
    ]
    torn = [(source, target, 3) for source in ("quickly", "quickness") for target in ("vitement", "rapidité")]
    terms = found(word_rows(*regular, *torn))
    assert [terms.translations(word)[0].target for word in ("quickly", "quickness")] == ["vitement", "rapidité"]


def test_of_two_equal_translations_the_one_that_other_words_extend_comes_first():
    torn = [("quiet", "leise", 3), ("quiet", "ruhig", 3)]
    for extended in ("leise", "ruhig"):
        assert found(word_rows(*torn, ("other", f"{extended}er", 1))).translations("quiet")[0].target == extended


def test_a_corpus_in_many_spans_and_mapped_files_gives_the_same_entries(monkeypatch):
    sample = syntalign.read(
        *(Path(syntalign.__file__).with_name("sample") / f"sample.{x}.conllu" for x in ("en", "de"))
    )
    plain = syntalign.Bitext(*(replace(text, trees=None) for text in (sample.source, sample.target)))
    links = monotonic_links(sample)
    whole = [list(syntalign.dictionary(corpus, links=links)) for corpus in (sample, plain)]
    assert all(any(" " in term.source for term in terms) for terms in whole)
    for name in ("runtime.mapped.SPAN", "runtime.mapped.LARGE", "terminology.multiword._TOKENS_AT_ONCE"):
        monkeypatch.setattr(f"syntalign.{name}", 150)
    assert [list(syntalign.dictionary(corpus, links=links)) for corpus in (sample, plain)] == whole
