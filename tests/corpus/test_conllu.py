import io
import lzma
from itertools import product

import pytest

from syntalign.corpus.conllu import is_conllu, read_conllu, write_conllu
from syntalign.data.bitext import Text
from syntalign.errors import InputError, UsageError
from syntalign.text.lines import read_blocks
from syntalign.text.spans import sentence_spans, written_sentence
from tests.naive.reading import has_cycle, sentences


def word(number, form="x", head=0, relation="dep", tag="X", misc="_"):
    return f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{misc}\n"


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


SURFACE = "".join(
    [
        word(1, "(", misc="Gloss=x|SpaceAfter=No"),
        word("2-3", "au", "_", misc=r"SpacesAfter=\s\t"),
        word(2, "à", misc="SpaceAfter=No"),
        word(3, "le"),
        word("3.1", "gap", "_"),
        word(4, "10 000"),
        word("5-6", "du", "_", misc="SpaceAfter=No"),
        word(5, "de"),
        word(6, "le"),
        word(7, ")", misc=r"SpacesAfter=\n"),
    ]
)


def surface(text, number=0):
    written = written_sentence(text, number)
    return written, [written[start:end] for start, end in sentence_spans(text, number)]


@pytest.mark.parametrize(
    ("comments", "written"),
    [
        ("", "(au \t10 000 du)"),
        ("# text = (au 10 000  du)\n# text_en = (to 10,000 of)\n", "(au 10 000  du)"),
        ("#text=(au 10 000 du)\t\t\n", "(au 10 000 du)"),
        ("# text = quite another sentence\n", "(au \t10 000 du)"),
    ],
)
def test_the_text_as_written(comments, written):
    content = f"{SAMPLE}\n{comments}{SURFACE}".encode()
    for blocks in ([content], content.splitlines(keepends=True)):
        text = read_conllu(blocks, "trees", keep_text=True)
        assert list(text.written) == ["zum Haus", "", "10 000 # _", written]
        assert surface(text, 3) == (written, ["(", "au", "au", "10 000", "du", "du", ")"])


def test_the_surface_is_written_back():
    write_conllu(read_conllu([SURFACE.encode()], "trees", keep_text=True), stream := io.BytesIO())
    lines = [line for line in stream.getvalue().splitlines(keepends=True) if not line.startswith(b"#")]
    assert surface(read_conllu(lines, "trees", keep_text=True))[0] == "(au \t10 000 du)"


@pytest.mark.parametrize("content", [SAMPLE, word(1, misc="A=b|SpaceAfter=No") + word(2)])
def test_words_do_not_pass_for_a_surface_that_was_not_kept(content):
    with pytest.raises(UsageError, match="keep_text"):
        written_sentence(read(content), 0)
    assert written_sentence(read(word(1) + word(2, misc="A=b")), 0) == "x x"


def test_treebanks_spell_their_text_comments(shared_data):
    for language in ("de", "fr"):
        lines = lzma.decompress((shared_data / "treebanks" / f"pud.{language}.conllu.xz").read_bytes()).splitlines(True)
        comments = [line[9:].decode().strip() for line in lines if line.startswith(b"# text = ")]
        text = read_conllu([b"".join(line for line in lines if not line.startswith(b"#"))], "pud", keep_text=True)
        assert [line.split() for line in text.written] == [line.split() for line in comments]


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
