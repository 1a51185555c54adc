"""Whatever a reader is given, it raises one of our errors or returns data that kernels can trust."""

import gzip
import lzma
import struct

import numpy as np
import pytest

import syntalign
from syntalign.corpus.inline import parse_segment
from syntalign.corpus.tree_files import read_trees
from syntalign.formats import fast_align
from syntalign.formats.dictionary import read_dictionary
from syntalign.formats.priors import read_priors
from syntalign.formats.word2vec import read_vectors
from syntalign.text.lines import MAX_LINE_BYTES
from tests.fuzzing.mutations import clear_error_or_none, mutants
from tests.translators_files import FILES, copy_pairs, saved

TRIALS = 120
SOURCE, TARGET = [["the", "cat", "sleeps"], ["yes"]], [["die", "Katze", "schläft"], ["ja"]]
CONLLU = (
    "# sent_id = 1\n1-2\tthecat\t_\t_\t_\t_\t_\t_\t_\t_\n1\tthe\t_\tDET\t_\t_\t2\tdet\t_\t_\n"
    "2\tcat\t_\tNOUN\t_\t_\t3\tnsubj\t_\t_\n3\tsleeps\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"
    "# text = yes\n1\tyes\t_\tINTJ\t_\t_\t0\troot\t_\t_\n\n"
)
PENN = "( (S (NP-SBJ (DT the) (NN cat))\n  (VP (VBZ sleeps) (-NONE- *))))\n(INTJ (UH yes))\n"
BARS = "the cat sleeps ||| die Katze schläft\n ||| \nyes ||| ja\n"
GIZA = (
    "# Sentence pair (1) source length 3 target length 3 alignment score : 0.1\ndie Katze schläft\n"
    "NULL ({ }) the ({ 1 }) cat ({ 2 }) sleeps ({ 3 })\n"
    "# Sentence pair (2) source length 1 target length 1 alignment score : 0.5\nja\nNULL ({ 1 }) yes ({ })\n"
)
JSONL = (
    '{"source": ["the", "cat", "sleeps"], "target": ["die", "Katze", "schläft"], "links": [[0, 0], [2, 1]], '
    '"confidence": [0.5, 1]}\n{"source": ["yes"], "target": ["ja"], "links": [], "confidence": []}\n'
)


def corpus(path):
    """Read, and copy: the two must agree on the number of pairs."""
    bitext = syntalign.read(path, keep_text=True)
    for text in (bitext.source, bitext.target):
        assert all(word and not {" ", "\t", "\n"} & set(word) for word in text.vocabulary.words)
    try:
        copy_pairs(path, None, np.arange(len(bitext)) != 1, [path.with_name("copy")])
        for markup, written in zip(bitext.source.markup or [], bitext.source.written, strict=False):
            assert parse_segment(markup).text == written
    except syntalign.SyntalignError as error:
        raise AssertionError("what was read cannot be used") from error


def two_files(path):
    check_trees(syntalign.read(path, path, tokenize=True, threads=1).source)


def trees(path):
    check_trees(read_trees(path))
    check_trees(syntalign.read(SOURCE, TARGET, source_trees=path).source)


def check_trees(text):
    for heads in text.trees.heads if text.trees else []:
        for word in range(len(heads)):
            for _ in heads:
                word = heads[word] if word >= 0 else word
            assert word == -1


def links(path):
    syntalign.validate(SOURCE, TARGET, path)
    alignments = syntalign.read_links(path)
    assert (alignments.links >= 0).all()
    syntalign.evaluate_links(path, path)
    syntalign.symmetrize(path, path)


def vectors(path):
    found = read_vectors(path)
    assert found.matrix.shape[0] == len(found.words) and np.isfinite(found.matrix).all()


def priors(path):
    assert all(0 <= count < np.inf for count in read_priors(path).lexical.values())


def table(path):
    found = fast_align.read_table(path)
    assert len(found.given) == len(found.generated) == len(found.log_probabilities)


def dictionary(path):
    assert all(0 <= entry.score <= 1 for entry in read_dictionary(path))


SAMPLES = {
    **{name: (corpus, content) for name, content in FILES.items()},
    "bars": (corpus, BARS),
    "tabs": (corpus, '"the ""cat"""\tdie Katze\n\nyes\tja\t\n'),
    "utf-16": (corpus, FILES["table.tsv"].encode("utf-16")),
    "gzip": (corpus, gzip.compress(FILES["memory.tmx"].encode(), mtime=0)),
    "xz": (corpus, lzma.compress(BARS.encode(), preset=0)),
    "plain": (two_files, "The cat's 3.5 lives.\n\n東京 http://a.b/c\n"),
    "text.conllu": (two_files, CONLLU),
    "conllu": (trees, CONLLU),
    "penn": (trees, PENN),
    "pharaoh": (links, "0-0 1?1 2p2\n0-0\n"),
    "naacl": (links, "0001 1 1 S 0.9\n0001 3 2 P\n0002 1 0\n"),
    "giza": (links, GIZA),
    "jsonl": (links, JSONL),
    "text-vectors": (vectors, "2 3\ncat 0.100000 -1.000000 2.500000\na%20b 0.000000 1.000000 3.000000\n"),
    "binary-vectors": (vectors, b"2 2\ncat " + struct.pack("<2f", 0.5, -1) + b"\ndog " + struct.pack("<2f", 2, 3)),
    "priors": (priors, "LEX\tcat\tKatze\t3\nFERF\tcat\t1\t2.5\nHMMR\t-1\t7\n"),
    "fast-align-corpus": (fast_align.read_corpus, BARS),
    "fast-align-table": (table, "<eps>\tdie\t-1.5\ncat\tKatze\t-0.25\n"),
    "dictionary": (dictionary, "source\ttarget\tscore\tcount\ncat\tKatze\t0.900000\t12\n'-\t'-\t1\t3\n"),
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(tmp_path, name):
    use, content = SAMPLES[name]
    use(saved(tmp_path, content, name))
    for mutant in mutants(as_bytes(content), name, TRIALS):
        with clear_error_or_none(mutant):
            use(saved(tmp_path, mutant, name))


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.partition(".")[2] not in ("tmx", "xlf", "sdlxliff")])
def test_a_line_that_decompresses_without_end_is_refused_before_its_end(tmp_path, name):
    use, content = SAMPLES[name]
    if isinstance(content, bytes) and name != "binary-vectors":
        content = BARS
    line = gzip.compress(b"a" * (1 << 20)) * (2 * MAX_LINE_BYTES >> 20)
    path = saved(tmp_path, gzip.compress(as_bytes(content)) + line + b"\x1f\x8bdamaged", "bomb.gz")
    with pytest.raises(syntalign.InputError, match=r"longer than 16 MiB|header promises"):
        use(path)


def test_a_chain_of_dependencies_may_have_any_depth(tmp_path):
    chain = "".join(f"{word}\ta\t_\tX\t_\t_\t{(word + 1) % 50_001}\tdep\t_\t_\n" for word in range(1, 50_001))
    assert read_trees(saved(tmp_path, chain)).trees.heads[0][-2:].tolist() == [49_999, -1]
