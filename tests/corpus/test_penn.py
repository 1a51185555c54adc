import gzip

import pytest

from syntalign.corpus.penn import MAX_DEPTH
from syntalign.corpus.reading import read
from syntalign.corpus.tree_files import read_trees
from syntalign.errors import InputError, UsageError

CAT = "(S (NP (DT the) (NN cat)) (VP (VBZ sleeps)))"
DOG = "(S (NP (DT a) (NN dog)) (VP (VBZ sees) (NP (PRP it))))"
SENTENCES = ["the cat sleeps", "a dog sees it"]


@pytest.fixture
def with_trees(tmp_path):
    def attached(trees, sentences=SENTENCES):
        (tmp_path / "trees").write_bytes(trees if isinstance(trees, bytes) else trees.encode())
        tokens = [sentence.split() for sentence in sentences]
        return read(tokens, tokens, source_trees=tmp_path / "trees").source

    return attached


def described(text):
    trees, constituents = text.trees, text.trees.constituents
    spans = [[(a, b, constituents.label_names[c]) for a, b, c in constituents.spans[k]] for k in range(len(text))]
    return trees.heads.values.tolist(), [trees.tag_names[tag] for tag in trees.tags], spans


def test_brackets_give_heads_tags_and_phrases(with_trees):
    assert described(with_trees(f"{CAT}\n{DOG}\n")) == (
        [1, 2, -1, 1, 2, -1, 2],
        ["DT", "NN", "VBZ", "DT", "NN", "VBZ", "PRP"],
        [[(0, 2, "NP"), (0, 3, "S")], [(0, 2, "NP"), (2, 4, "VP"), (0, 4, "S")]],
    )


@pytest.mark.parametrize(
    "variant",
    [
        f"\ufeff{CAT}\r\n\r\n{DOG}",
        f"( {CAT} )\n(ROOT {DOG})\n\n\n",
        f"# parsed\n{CAT}{DOG}",
        f"{CAT}\n{DOG}".replace(" (", "\n\t("),
        f"{CAT}\n{DOG}".replace("(NP ", "(NP-SBJ-1 ").replace("(VP ", "(VP=2 "),
        f"{CAT}\n{DOG}".replace("(VP ", "(VP (NP (-NONE- *T*-1)) (-NONE- 0) "),
        f"{CAT}\n{DOG}".replace("the", "The"),
        gzip.compress(f"{CAT}\n{DOG}".encode()),
    ],
)
def test_ordinary_variants_read_alike(with_trees, variant):
    assert described(with_trees(variant)) == described(with_trees(f"{CAT}\n{DOG}"))


@pytest.mark.parametrize("sentence", ['( 1/2 ) "', "-LRB- 1\\/2 -RRB- ''"])
@pytest.mark.parametrize("brackets", [("-LRB-", "-RRB-"), ("(", ")")])
def test_escapes_match_the_text_which_stays_as_it_is(with_trees, sentence, brackets):
    text = with_trees("(PRN (-LRB- {}) (CD 1\\/2) (-RRB- {}) ('' ''))".format(*brackets), [sentence])
    assert text.sentence(0) == sentence.split()
    assert text.trees.heads.values.tolist() == [1, -1, 1, 1]


@pytest.mark.parametrize("gap", ["", "(())"])
def test_an_empty_sentence_needs_no_tree(with_trees, gap):
    text = with_trees(f"{CAT}\n{gap}\n{DOG}", [SENTENCES[0], "", SENTENCES[1]])
    assert [len(spans) for spans in described(text)[2]] == [2, 0, 3]


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        (f"{CAT}\n\n{DOG.replace('dog', 'fox')}", "line 3: .* sentence 2 of the source: word 2 is 'fox' in the tree"),
        (f"{CAT}\n(NP (DT a) (NN dog))", "line 2: .*the tree has 2 words and the sentence 4"),
        (f"{CAT}\n(())", "line 2: .*no words"),
        (DOG, "line 1: .*word 1 is 'a'"),
        (CAT, "1 trees for the 2 sentences"),
        (f"{CAT}\n{DOG}\n{DOG}", "3 trees for the 2 sentences"),
        (f"{CAT[:-1]}\n{DOG}", r"line 1: .*\) is missing"),
        (f"{CAT})\n{DOG}", "line 1: .*outside any tree"),
        ("the cat sleeps", "line 1: 'the' stands outside any tree"),
        ("", "no trees"),
        ("(" * (MAX_DEPTH + 1), "line 1: .*limit of 2,000"),
    ],
)
def test_faults_are_named_with_their_line(with_trees, trees, message):
    with pytest.raises(InputError, match=message):
        with_trees(trees)


def test_the_deepest_tree_is_read(with_trees):
    depth = MAX_DEPTH - 1
    assert len(described(with_trees("(S (X w) " * depth + ")" * depth, ["w " * depth]))[2][0]) == depth - 1


def test_conllu_serves_as_a_file_of_trees(with_trees):
    conllu = "# text = x\n1\ta\t_\tDET\t_\t_\t2\tdet\t_\t_\n2\tdog\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n" * 2
    assert with_trees(conllu, ["a dog", "a dog"]).trees.heads.values.tolist() == [1, -1, 1, -1]
    with pytest.raises(InputError, match=r"line 6: .*word 2 is 'dog' in the tree and 'cat'"):
        with_trees(conllu, ["a dog", "a cat"])


def test_a_side_takes_trees_or_a_parser():
    with pytest.raises(UsageError, match="both a parser and a file of trees"):
        read([["a"]], [["b"]], target_trees="trees", target_parser="model")


def test_the_berkeley_aligners_trees(shared_data):
    folder = shared_data / "formats" / "links" / "berkeley"
    text = read_trees(folder / "trial.etrees")
    lines = (folder / "trial.e").read_text().splitlines()
    assert [text.sentence(k) for k in range(len(text))] == [line.split()[2:-1] for line in lines]
    assert (text.trees.heads.values == -1).sum() == len(lines)
