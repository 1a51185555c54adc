from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import syntalign
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.shared.lexicon import WordCounts, known_pairs
from syntalign.cli.main import app
from syntalign.data.bitext import Bitext
from syntalign.data.priors import Priors
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.linking.glossary import with_glossary_priors
from tests.toy_corpus import toy_corpus, write_lines

STRAIGHT, CROSSED = {"ONE": "vvv", "two": "zzz"}, {"ONE": "zzz", "two": "vvv"}


def ambiguous():
    """The corpus cannot tell which of the first pair's words go together."""
    source, target, _ = toy_corpus(100, 20)
    return [["one", "two"], *source], [["vvv", "zzz"], *target]


def with_chains(text):
    heads = np.concatenate([np.arange(length) - 1 for length in text.tokens.lengths]).astype(np.int32)
    labels = np.zeros_like(heads), Vocabulary(["X"])
    return replace(text, trees=Trees(Ragged(heads, text.tokens.offsets), *labels, *labels))


@pytest.mark.parametrize(
    "model", ["joint", "ibm1", "diagonal", "hmm", "ibm4", "syntactic-hmm", "itg", "tree-to-string", "phi2", "dice"]
)
def test_a_glossary_decides_the_links_in_every_family(tmp_path, model):
    plain = Bitext.from_tokens(*ambiguous())
    bitext = Bitext(with_chains(plain.source), plain.target)
    assert syntalign.align(bitext, model=model, glossary=STRAIGHT)[0] == [(0, 0), (1, 1)]
    syntalign.train(bitext, model=model, glossary=CROSSED).save(tmp_path)
    assert syntalign.load(tmp_path).align(bitext)[0] == [(0, 1), (1, 0)]


def test_the_option_takes_a_file_with_multiword_terms_either_way_round(tmp_path):
    source, target = ambiguous()
    source[0] = ["one", "more", "two"]
    texts = write_lines(tmp_path / "a", source), write_lines(tmp_path / "b", target)
    for text in ("One more,zzz\ntwo,vvv\n", "zzz;one more\nvvv;two\n"):
        (tmp_path / "terms.csv").write_text(text)
        result = CliRunner().invoke(app, ["align", *texts, "--glossary", str(tmp_path / "terms.csv")])
        assert result.stdout.splitlines()[0] in ("0-1 1-1 2-0", "1-1 2-0")


def priors(glossary, source, target):
    return with_glossary_priors(
        TrainingPlan("joint"), glossary, Bitext.from_tokens([source.split()], [target.split()])
    ).priors.lexical


def test_terms_are_split_as_the_corpus_is():
    assert set(priors({"long-term": "l'an"}, "long - term", "l' an")) == {
        (a, b) for a in ("long", "term") for b in ("l'", "an")
    }
    assert set(priors({"long-term": "l'an"}, "long-term", "l'an")) == {("long-term", "l'an")}
    assert set(priors({"Japan": "日本"}, "Japan", "日 本")) == {("japan", "日"), ("japan", "本")}


def test_a_function_word_inside_a_term_gets_little():
    counts = priors({"court of justice": "Gerichtshof"}, "court justice" + " of" * 200, "Gerichtshof")
    assert counts["court", "gerichtshof"] == counts["justice", "gerichtshof"] > 5 * counts["of", "gerichtshof"]


def test_a_glossary_of_other_languages_is_noticed(caplog):
    priors([("maison", "casa")], "house", "Haus")
    assert "none of its entries" in caplog.text


@pytest.mark.parametrize("glossary", [["ab"], [("a", "")], [("a", ["b"])]])
def test_entries_must_be_pairs_of_strings(glossary):
    with pytest.raises(syntalign.InputError, match="entry 1"):
        priors(glossary, "a", "b")


def test_known_pairs_join_the_counts_whether_listed_or_not():
    lexical = {
        ("a", "x"): 1,
        ("A", "x"): 2,
        ("b", "x"): 4,
        ("a", "y"): 8,
        ("b", "z"): 16,
        ("c", "x"): 1,
        (None, "x"): 1,
    }
    known = known_pairs(Priors(lexical), Vocabulary(["a", "b"]), Vocabulary(["x", "y", "z"]), forward=True)
    found = WordCounts(
        np.array([0, 2, 2, 3, 3]), np.array([3, 0, 0], np.uint32), np.full(3, 0.5), np.array([2, 0, 0, 1])
    )
    starts, given, counts, partners = known.added_to(found)
    table = np.zeros((4, 4))
    table[np.repeat(np.arange(4), np.diff(starts)), given] = counts
    assert table.tolist() == [[3.5, 4, 0, 0.5], [8, 0, 0, 0], [0.5, 16, 0, 0], [0, 0, 0, 0]]
    assert partners.tolist() == [3, 2, 0, 1]


def test_a_term_of_several_words_holds_for_their_inflections():
    counts = priors({"database": "база данных"}, "database " * 9, "база базе базе базе " + "данных " * 4 + "бар")
    assert counts["database", "базе"] == counts["database", "данных"] > counts["database", "база"]
    assert ("database", "бар") not in counts


def test_the_corpus_tells_which_words_of_two_phrases_go_together():
    pairs = [("red key", "clé rouge"), ("red", "rouge"), ("key", "clé")]
    bitext = Bitext.from_tokens(*([text.split() for text in side] for side in zip(*pairs, strict=True)))
    counts = with_glossary_priors(TrainingPlan("joint"), pairs[:1], bitext).priors.lexical
    assert counts["red", "rouge"] == counts["key", "clé"] > 5 * counts["red", "clé"]
