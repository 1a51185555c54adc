import io
import lzma
from itertools import product

import pytest

from syntalign.corpus.conllu import is_conllu, read_conllu, write_conllu
from syntalign.data.bitext import Text
from syntalign.errors import InputError
from syntalign.text.lines import read_blocks
from tests.naive.reading import has_cycle, sentences


def word(number, form="x", head=0, relation="dep", tag="X"):
    return f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"


SAMPLE = "".join(
    [
        "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n\n",
        "# sent_id = 1\n# text = zum Haus\n",
        word("1-2", "zum", "_", "_", "_"),
        word(1, "zu", 3, "case", "ADP"),
        word(2, "dem", 3, "det", "DET"),
        word("2.1", "_", "_", "_", "_"),
        word(3, "Haus", 0, "root", "NOUN"),
        "\n# sent_id = 2\n# text =\n\n\n",
        word(1, "10 000", 0, "root", "NUM"),
        word(2, "#", 0, "root", "SYM"),
        word(3, "_", 2, "punct", "PUNCT"),
    ]
)


def read(content):
    return read_conllu([content.encode()], "trees")


def rows(text):
    trees = text.trees
    columns = (
        [text.vocabulary[token] for token in text.tokens.values],
        (trees.heads.values + 1).tolist(),
        [trees.relation_names[relation] for relation in trees.relations],
        [trees.tag_names[tag] for tag in trees.tags],
    )
    return list(zip(*columns, strict=True)), text.tokens.lengths.tolist()


def rows_by_peer(content):
    parsed = pytest.importorskip("conllu").parse(content)
    trees = [[token for token in tree if isinstance(token["id"], int)] for tree in parsed]
    found = [(token["form"], token["head"], token["deprel"], token["upos"]) for tree in trees for token in tree]
    return found, [len(tree) for tree in trees]


def test_words_and_trees():
    text = read(SAMPLE)
    assert sentences(text) == [["zu", "dem", "Haus"], [], ["10 000", "#", "_"]]
    assert text.trees.heads.values.tolist() == [2, 2, -1, -1, -1, 1]
    assert rows(text)[0][0] == ("zu", 3, "case", "ADP")


def test_blocks_may_end_after_any_line():
    assert rows(read_conllu(SAMPLE.encode().splitlines(keepends=True), "trees")) == rows(read(SAMPLE))


def test_rows_padded_by_a_spreadsheet():
    padded = "".join(line + "\t" * (10 - line.count("\t")) + "\n" for line in SAMPLE.splitlines())
    assert rows(read(padded)) == rows(read(SAMPLE))


def test_written_file_reads_back_here_and_in_the_conllu_package():
    write_conllu(read(SAMPLE), stream := io.BytesIO())
    written = stream.getvalue().decode()
    assert rows(read(written)) == rows(read(SAMPLE)) == rows_by_peer(written)


def test_text_without_trees_reads_back(caplog):
    tokens = [[], ["a", "b"], [], []]
    write_conllu(Text.from_tokens(tokens), stream := io.BytesIO())
    text = read(stream.getvalue().decode())
    assert (sentences(text), text.trees) == (tokens, None)
    assert "without trees" in caplog.text


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ([word(1), word(2).replace("\t", " ")], 2, "10 columns"),
        ([word(1), word(2)[:-3] + "\n"], 2, "10 columns"),
        ([word(1), word(3)], 2, "ID"),
        ([word(1), word(1)], 2, "blank line"),
        ([word(0)], 1, "ID"),
        ([word("a-b")], 1, "ID"),
        ([word(1, form="")], 1, "empty"),
        ([word(1), word(2, head=3)], 2, "HEAD must"),
        ([word(1, head=-1)], 1, "HEAD must"),
        ([word(1, head="")], 1, "HEAD must"),
        ([word(1, head=2**32 + 1)], 1, "HEAD must"),
        ([word(1), word(2, head="_")], 2, "HEAD is _"),
        ([word(1), word(2, head=2)], 2, "cycle"),
        ([word(1, head=2), word(2, head=3), word(3, head=2)], 2, "cycle"),
    ],
)
def test_faults_name_their_line(lines, line, cause):
    content = (SAMPLE + "\n" + "".join(lines)).encode()
    line += SAMPLE.count("\n") + 1
    for blocks in ([content], content.splitlines(keepends=True)):
        with pytest.raises(InputError, match=f"trees, line {line}: .*{cause}"):
            read_conllu(blocks, "trees")


def test_cycles_are_found_in_every_small_sentence():
    for heads in product(range(5), repeat=4):
        content = "".join(word(number, head=head) for number, head in enumerate(heads, 1))
        if has_cycle(heads):
            with pytest.raises(InputError, match="cycle"):
                read(content)
        else:
            assert read(content).trees.heads.values.tolist() == [head - 1 for head in heads]


def test_recognised_by_name_or_content():
    assert is_conllu("trees.CoNLLU.gz", b"")
    for content in (SAMPLE, word(1), "# newdoc\n\n" + word("1-2"), "My trees\n" + word(1)):
        assert is_conllu("-", content.encode())
    for content in ("# a hashtag\nand text\n", "1\tone\n", "1 2 3 4 5 6 7 8 9 10\n"):
        assert not is_conllu("-", content.encode())


def test_treebanks_read_as_in_the_conllu_package(shared_data):
    folder = shared_data / "treebanks"
    paths = [folder / "pud.de.conllu.xz", folder / "pud.fr.conllu.xz", *folder.glob("ud-valid-cases/*.conllu")]
    for path in paths:
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        assert rows(read_conllu(read_blocks(path), path.name)) == rows_by_peer(content.decode()), path
