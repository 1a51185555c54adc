"""Ratings, test dictionaries, wordnets and labelled documents, in their own layouts and as people save them."""

import re

import pytest

from syntalign.errors import InputError
from syntalign.formats.labelled_documents import read_documents, read_idf
from syntalign.formats.ratings import read_ratings
from syntalign.formats.word_pairs import read_word_pairs, read_wordnet


@pytest.fixture
def saved(tmp_path):
    def save(text, name="set.txt", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "old\tnew\t1.5\nnan\tschön\t9\n",
        "old new 1.5\nnan  schön 9",
        "Wort A;Wort B;Urteil\nold;new;1,5\nnan;schön;9",
        "old new 1,5\nnan schön 9,0",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\r\nold\tnew\tA\t1.5\t2\r\nnan\tschön\tN\t9\t3\r\n",
        "word 1\tword 2\tscore\rold\tnew\t1.5\rnan\tschön\t9",
        ",word1,word2,similarity\n0,old,new,1.5\n1,nan,schön,9\n",
        "old\tnew\t1.5\t1\t2\nnan\tschön\t9\t9\t8\t10\n",
        "old\tnew\tV\t1.5\tANTONYMS\nnan\tschön\tV\t9\tNONE\n",
        "# a comment\n# Word 1\tWord 2\tHuman (mean)\nold\tnew\t1.5\n#more\nnan\tschön\t9\n",
        '\ufeffsep=;\nMy set;;\n;;\nWord1;Word2;Score\n"old"; new ;"1,5"\n\nnan;schön;9\n',
        "Rating,SD,Word 2,Word 1\n1.5,0.1,new,old\n9,0.2,schön,nan\n",
        "1\told\tj\tnew\tj\t<b> old </b> ,\ta <b> new </b>\t1.5\t1\n2\tnan\tn\tschön\tj\t<b> nan </b>\t<b>\t9\t8\n",
    ],
)
def test_ratings(saved, text):
    assert read_ratings(saved(text)) == [("old", "new", 1.5), ("nan", "schön", 9)]


def test_semevals_keys_are_found_or_given(saved):
    pairs = saved("New York\tStadt\ndog\tHund\n", "data/en-de.trial.data.txt")
    with pytest.raises(InputError, match="--keys"):
        read_ratings(pairs)
    saved("2\n3,5\n\n", "keys/en-de.trial.gold.txt")
    assert read_ratings(pairs) == [("New York", "Stadt", 2), ("dog", "Hund", 3.5)]
    with pytest.raises(InputError, match="1 ratings for the 2 pairs"):
        read_ratings(pairs, saved("1\n"))


@pytest.mark.parametrize(
    "text",
    [
        "way weise\nway art\n#the #der\n",
        "way\tweise\r\nway art\r\n#the\t#der",
        "way \tweise art\n#the \t#der\n",
        "# made by a script\nway weise 0.5\nway art 0.25\n#the #der 1\n",
        "A list of words\nEnglish;German;\nway;weise art;\n#the;#der;\n",
        "count,target,source\n2,weise,way\n1,art,way\n1,#der,#the\n",
        "1,way,weise\n2,way,art\n3,#the,#der\n",
    ],
)
def test_dictionaries(saved, text):
    assert read_word_pairs(saved(text)) == [("way", "weise"), ("way", "art"), ("#the", "#der")]


def test_a_wordnet_gives_its_lemmas(saved):
    text = "# W\tdeu\turl\n00000001-s\tdeu:lemma\tgut\n00000001-a\tlemma\tsehr gut\n00000002-n\tdeu:def\t0\tx\n"
    assert read_wordnet(saved(text)) == {"00000001-a": ["gut", "sehr gut"]}


@pytest.mark.parametrize(
    "text",
    [
        'index_id\tcategory\ttext\n7\tE\t"Öl, ""Gas"" und Geld"\n3\tG\tDie Wahl\n',
        'E\tÖl, "Gas" und Geld\nG\tDie Wahl\n',
        'News\t\nE\tÖl, "Gas" und Geld\nG\tDie Wahl\n',
        'Öl, "Gas" und Geld\tE\r\nDie Wahl\tG\r\n',
        'E\tb\'\\xc3\\x96l, "Gas" und Geld\'\nG\tb"Die Wahl"\n',
        'News;\n\nText;Label\n"Öl, ""Gas"" und Geld";E\n;\nDie Wahl ;G\n',
    ],
)
def test_tables_of_documents(saved, text):
    assert [row[:2] for row in read_documents(saved(text))] == [("E", 'Öl, "Gas" und Geld'), ("G", "Die Wahl")]


def test_klementievs_folders(saved, tmp_path):
    for name, text in {"G/2.xml.txt": "die\nwahl", "E/1.xml.txt": "öl", "E/.DS_Store": "\xff", "notes": ""}.items():
        saved(text, f"train/DE100/{name}", "latin-1")
    assert [row[:2] for row in read_documents(tmp_path / "train/DE100", "latin-1")] == [("E", "öl"), ("G", "die wahl")]
    with pytest.raises(InputError, match="lie deeper"):
        read_documents(tmp_path / "train")
    assert read_idf(saved("öl\t12\t2.5\r\n\r\nwahl 3 4\n")) == {"öl": 2.5, "wahl": 4}


def test_mldocs_index(saved, tmp_path):
    story = """<?xml version="1.0" encoding="iso-8859-1"?><newsitem><title>No</title><text><p>Öl</p><p>a &amp; b</p>
    </text><metadata><codes class="bip:countries:1.0"><code code="GCAT"/></codes>
    <codes class="bip:topics:1.0"><code code="E12"/><code code="ECAT"/></codes></metadata></newsitem>"""
    saved(story, "rcv/FDCH5/39373.xml", "latin-1")
    index = saved("FDCH5-39373\n")
    assert [row[:2] for row in read_documents(index, reuters=tmp_path / "rcv")] == [("ECAT", "Öl a & b")]
    with pytest.raises(InputError, match="--train-reuters"):
        read_documents(index)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_ratings, "", "found no rows"),
        (read_ratings, "a\tb\t1\nc\td\tn/a\n", "line 2: expected two words and a rating"),
        (read_ratings, "word1,word2,score\na,b,1,5\n", "line 2: .* decimal point"),
        (read_ratings, "word1,word2,anna,ben\na,b,1,5\n", "line 1: any of anna, ben"),
        (read_ratings, "a\tb\tn/a\nc\td\t1\n", "line 1: expected two words and a rating"),
        (read_ratings, "word1,word2,score\na,b,high\nc,d,1\n", "line 2: expected two words and a rating"),
        (read_ratings, "word1,POS,score\na,N,1\n", "only one of word1 and word2"),
        (read_documents, "id,label\n12,oil\n", "no column holds text"),
        (read_word_pairs, "\n", "empty"),
        (read_word_pairs, "a x\nice cream Eis\n", "line 2: expected a word and its translation"),
        (read_word_pairs, "a\tx\nb\t\n", "line 2"),
        (read_word_pairs, "# W\tdeu\n00000001-n\tdeu:lemma\tx\n", "--target-wordnet"),
        (read_wordnet, "dog hund\n", "found no lemmas"),
        (read_wordnet, "00000001-n\tlemma\ta\ndog hund\n", "line 2"),
        (read_documents, "label\ttext\n", "found no documents"),
        (read_documents, "E\tsome text\nmore text\nG\tother text\n", "line 2: expected a label and a text"),
        (read_documents, "label,text\nE,oil, gas\n", "line 2: the row has more than 2 cells"),
        (read_documents, "label\ttext\n\toil\n", "line 2: the document has no label"),
        (read_documents, "E\tb'\\xff oil'\n", "line 1: .* not UTF-8"),
        (read_idf, "oil 2\n", "line 1: expected a word"),
    ],
)
def test_faults_are_named(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_the_real_sets(shared_data):
    sizes = {
        "SimLex-999.txt": 999,
        "simlex-german.txt": 999,
        "rw.txt": 2034,
        "scws-1762.txt": 1762,
        "rg65_EN-FR.txt": 100,
        "semeval17-en-de.csv": 914,
        "semeval17-en-es.csv": 978,
        "semeval17-trial/data/en-de.trial.data.txt": 34,
        "semeval17-trial/data/en-es.trial.data.txt": 34,
    }
    assert {name: len(read_ratings(shared_data / "similarity" / name)) for name in sizes} == sizes
    for file in shared_data.glob("dictionaries/muse/en-*.txt"):
        assert read_word_pairs(file) == [tuple(line.split()) for line in file.read_text("utf-8").splitlines()]
    for file in shared_data.glob("dictionaries/upadhyay2016/*.dict"):
        rows = [line.split("\t") for line in file.read_text("utf-8").splitlines()]
        assert read_word_pairs(file) == [(a, b) for left, right in rows for a in left.split() for b in right.split()]
    for file in shared_data.glob("dictionaries/omw/*.tab"):
        assert sum(map(len, read_wordnet(file).values())) == len(re.findall(r":lemma\t\S", file.read_text("utf-8")))
    for file in shared_data.glob("classification/sib200/*/*.tsv"):
        documents = read_documents(file)
        assert len(documents) == {"train": 701, "dev": 99, "test": 204}[file.stem]
        assert {document.label for document in documents} == set(file.with_name("labels.txt").read_text().split())
