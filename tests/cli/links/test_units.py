import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntalign
from tests.toy_corpus import toy_corpus, write_lines

DIAGONAL = [[(0, 0), (1, 1), (2, 2)]]
XYZ = [["x", "y", "z"]]


def test_offsets_slice_the_raw_text():
    source, target = ["  😀 Hello,\u00a0world!"], ["Hallo, Welt!"]
    (links,) = syntalign.link_offsets(source, target, links=[[(1, 0), (3, 2)]], tokenize=True)
    assert [(source[0][slice(*left)], target[0][slice(*right)]) for left, right in links] == [
        ("Hello", "Hallo"),
        ("world", "Welt"),
    ]


def test_offsets_from_the_commands(run, tmp_path):
    source, target, _ = toy_corpus(60)
    raw = {name: "".join("  ".join(words) + ".\r\n" for words in side) for name, side in (("s", source), ("t", target))}
    printed = run("align s t --tokenize --format offsets", **raw).stdout
    records = [json.loads(line) for line in printed.splitlines()]
    assert [record["source_text"] for record in records] == raw["s"].splitlines()
    assert sum(len(record["links"]) for record in records) > 200
    for record in records:
        for (i, j), (left, right) in zip(record["links"], record["offsets"], strict=True):
            assert record["source_text"][slice(*left)] == record["source"][i]
            assert record["target_text"][slice(*right)] == record["target"][j]
    assert run("convert links --to offsets --source s --target t --tokenize", links=printed).stdout == printed


@pytest.mark.parametrize(
    ("words", "pieces", "owners"),
    [
        ("The house ,", "▁The ▁ho use ,", "0 1 1 2"),
        ("a 日 b", "▁a ▁ <0xE6> <0x97> <0xA5> ▁b", "0 1 1 1 1 2"),
        ("a ü b", "▁a ▁ <0xC3> <0xBC> ▁b", "0 1 1 1 2"),
        ("ﬁne ２½ …", "▁f ine ▁2 1 ⁄ 2 ▁ . ..", "0 0 1 1 1 1 2 2 2"),
        ("one § two", "▁one ▁ <unk> ▁two", "0 1 1 2"),
        ("The house ,", "the ho@@ use ,", "0 1 1 2"),
        ("l' eau &", "l&apos; e@@ au &amp;", "0 1 1 2"),
        ("Café 日本 b", "ca ##fe [UNK] b", "0 0 1 2"),
        ("a über b", "a ĠÃ ¼ber Ġb", "0 1 1 2"),
        ("The house ,", "The</w> ho use</w> ,</w>", "0 1 1 2"),
        ("The house ,", "The ho￭ use ￭,", "0 1 1 2"),
    ],
)
def test_words_to_pieces_and_back(words, pieces, owners):
    words, pieces = [words.split()], [pieces.split()]
    moved = syntalign.retokenize(words, XYZ, to_source=pieces, links=DIAGONAL)
    assert moved[0] == list(enumerate(map(int, owners.split())))
    assert list(syntalign.retokenize(pieces, XYZ, to_source=words, links=moved)) == DIAGONAL


@given(st.randoms(use_true_random=False))
def test_against_characters(chance):
    def split(text):
        cuts = [0, *(at for at in range(1, len(text)) if chance.random() < 0.4), len(text)]
        return [range(start, stop) for start, stop in zip(cuts, cuts[1:], strict=False) if stop > start]  # noqa: RUF007

    texts = [["".join(chance.choices("abé日", k=chance.randint(0, 9))) for _ in range(4)] for _ in range(2)]
    old, new = ([[split(text) for text in side] for side in texts] for _ in range(2))
    links = [
        [(i, j) for i in range(len(s)) for j in range(len(t)) if chance.random() < 0.3]
        for s, t in zip(*old, strict=True)
    ]

    def tokens(cuts, side):
        return [[text[r.start : r.stop] for r in runs] for text, runs in zip(texts[side], cuts[side], strict=True)]

    def covering(side, pair, token):
        return [number for number, run in enumerate(new[side][pair]) if set(run) & set(old[side][pair][token])]

    expected = [
        sorted({(a, b) for i, j in found for a in covering(0, pair, i) for b in covering(1, pair, j)})
        for pair, found in enumerate(links)
    ]
    moved = syntalign.retokenize(
        tokens(old, 0), tokens(old, 1), to_source=tokens(new, 0), to_target=tokens(new, 1), links=links
    )
    assert list(moved) == expected


def test_a_sentencepiece_model_on_raw_text(run, tmp_path):
    sentencepiece = pytest.importorskip("sentencepiece")
    model, sentences = io.BytesIO(), [" ".join(words) for words in toy_corpus(100)[0]]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences), model_writer=model, vocab_size=300, byte_fallback=True, minloglevel=2
    )
    split = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode
    chance, odd = random.Random(0), ["ﬁg", "日本語", "Über", "😀", "ｂａｄ", "e\u0301"]
    words = [chance.sample(sentence.split() + odd, 6) for sentence in sentences]
    write_lines(tmp_path / "s", words)
    files = {"v.spm": model.getvalue(), "t": "a b c d e f\n" * 100, "links": "0-0 1-1 2-2 3-3 4-4 5-5\n" * 100}
    printed = run("retokenize s t --links links --to-source v.spm", **files).stdout.splitlines()
    owners = [[number for number, word in enumerate(sentence) for _ in split(word)] for sentence in words]
    assert printed == [" ".join(f"{piece}-{word}" for piece, word in enumerate(row)) for row in owners]
    assert "not a SentencePiece model" in run("retokenize s t --to-source b.spm", **{"b.spm": "a b\n"}).stderr


def test_links_to_the_end_of_sentence(run):
    files = {"s": "▁a b\n", "t": "▁x\n", "w": "ab\n", "links": "1-0 2-1\n"}
    assert run("retokenize s t --links links --to-source w", **files).exit_code == 1
    assert run("retokenize s t --links links --to-source w --drop-eos").stdout == "0-0\n"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "--to-source"),
        ("--to-source short", 1, "short: there are 1 sentences, and the source has 2"),
        ("--to-source other -o out", 1, "other, line 2: this is not the text of the source's sentence"),
        ("--to-source other -o other", 1, "also an input"),
    ],
)
def test_refusals(run, tmp_path, options, status, message):
    files = {"s": "one\ntwo\n", "t": "x\ny\n", "links": "0-0\n0-0\n", "short": "one\n", "other": "o ne\nfive\n"}
    result = run(f"retokenize s t --links links {options}", **files)
    assert result.exit_code == status and message in result.stderr
    assert not (tmp_path / "out").exists()


def test_one_different_line_among_many_gets_no_links(caplog):
    words = [["one"]] * 30
    moved = syntalign.retokenize(words, words, to_target=[["o", "ne"]] * 29 + [["six"]], links=[[(0, 0)]] * 30)
    assert list(moved) == [[(0, 0), (0, 1)]] * 29 + [[]]
    assert "line 30" in caplog.text


MULTIWORD = "".join(
    f"{number}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"
    for number, form, misc in map(str.split, ["1-2 Im _", "1 In _", "2 dem _", "3 Haus SpaceAfter=No", "4 . _"])
)


@pytest.mark.parametrize(
    ("pieces", "links"), [("▁I m ▁Haus .", "0-0 0-1 1-0 1-1 2-2 3-3"), ("▁In ▁de m ▁Haus .", "0-0 1-1 1-2 2-3 3-4")]
)
def test_the_words_of_a_multiword_token_cover_all_of_it(run, pieces, links):
    files = {"s": "In the house .\n", "t": MULTIWORD, "l": "0-0 1-1 2-2 3-3\n", "new": f"{pieces}\n"}
    assert run("retokenize s t --links l --to-target new", **files).stdout == f"{links}\n"
    assert [spans[1] for spans in syntalign.link_offsets("s", "t", links="l")[0]] == [(0, 2), (0, 2), (3, 7), (7, 8)]
    assert run("retokenize s raw --links l2 --to-target t", raw="Im Haus.\n", l2="0-0\n").stdout == "0-0 0-1\n"
