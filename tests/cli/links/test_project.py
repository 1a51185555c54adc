import json
import random
import re
from collections import Counter
from xml.etree import ElementTree

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import syntalign
from syntalign.projection.tags import read_line
from syntalign.text.tokenizing import tokenize
from tests.toy_corpus import toy_corpus


def parsed(links):
    return [[tuple(map(int, link.split("-"))) for link in links.split()]]


def xml(line):
    return ElementTree.fromstring(f"<root>{line}</root>")


def has_text(line, text):
    """Beside a tag that stands for a word, there may be one more space."""
    pieces = [
        " ?".join(["", re.escape(piece.removeprefix(" ").removesuffix(" ")), ""]) for piece in xml(line).itertext()
    ]
    return re.fullmatch("".join(pieces), text) is not None


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("the <b>red</b> car.", "la voiture rouge.", "0-0 1-2 2-1 3-3", "la voiture <b>rouge</b>."),
        ("<a x='1'>the <b>red</b></a> car", "a  b c", "0-1 1-2 2-0", "a  <a x='1'>b <b>c</b></a>"),
        ("<p>all of it</p>", "« tout »", "0-1", "<p>« tout »</p>"),
        ("<x/>one two<y/>", "deux un", "0-1 1-0", "<x/>deux un<y/>"),
        ("a<x/> b <y/>c", "C B A", "0-2 1-1 2-0", "<y/>C B A<x/>"),
        ("<b>R&amp;D</b> 1 < 2", "F&E <i> 2", "0-0", "<b>F&amp;E</b> &lt;i&gt; 2"),
        ("a <b>b</b> c", "A X C", "0-0 2-2", "A <b>X</b> C"),
        ("a <b>b</b> c", "A C", "0-0 2-1", "A <b></b>C"),
        ("<b>a b c</b> d e f", "A B D E F C", "0-0 1-1 2-5 3-2 4-3 5-4", "<b>A B</b> D E F C"),
        ("a<br>b", "A B", "0-0 1-1", "A<br/> B"),
        ("a <B>b</b> <i>c", "A B C", "0-0 1-1 2-2", "A <B>B</B> <i>C</i>"),
        ("a</i> b", "A B", "0-0 1-1", "<i>A</i> B"),
        ("<b>a <i>b</b> c</i>", "A B C", "0-0 1-1 2-2", "<b>A <i>B</i></b> C"),
        ('<a href="?x&y" id=k>a</a> b', "B A", "0-1 1-0", 'B <a href="?x&amp;y" id="k">A</a>'),
        ('<a t="1>0">a</a> b', "B A", "0-1 1-0", 'B <a t="1>0">A</a>'),
        ('<bpt i="1">{</bpt>a<ept i="1">}</ept> b', "B A", "0-1 1-0", 'B <bpt i="1">{</bpt>A<ept i="1">}</ept>'),
        ("a <ph>b c</ph> d", "A B C D", "0-0 1-1 2-2 3-3", "A <ph>B C</ph> D"),
        ('<ph id="k">a <it pos="x">b</it></ph> c', "C A B", "0-1 1-2 2-0", 'C <ph id="k">A <it pos="x">B</it></ph>'),
        ('<ph id="1">&lt;img alt="x"&gt;</ph>a b', "A B", "0-0 1-1", '<ph id="1">&lt;img alt="x"&gt;</ph>A B'),
        ('a <ph id="1">[b c]</ph>', "A B C", "0-0 2-1 3-2", 'A <ph id="1">B C</ph>'),
        ('a <ph outputclass="ui">[b]</ph>', "A B", "0-0 2-1", 'A <ph outputclass="ui">B</ph>'),
        ('a <ph id="k">%</ph>', "% A", "0-1 1-0", '<ph id="k">%</ph> A'),
        ('<bx id="1"/>a<ex id="1"/> b<bx id="2"/>', "B A", "0-1 1-0", 'B <bx id="1"/>A<ex id="1"/><bx id="2"/>'),
        ('<sc id="1"/>a<ec startRef="1"/> <sc>b</sc>', "B A", "0-1 1-0", '<sc>B</sc> <sc id="1"/>A<ec startRef="1"/>'),
        ("<b>a</b> b", "", "", "<b></b>"),
    ],
)
def test_tags(source, target, links, expected):
    assert syntalign.project([source], [target], links=parsed(links), tokenize=True) == [expected]


WORDS = st.sampled_from(["a", "bb", "c.", " ", " ", "  ", "é", "&amp;", "&", "< ", ">", "]]>"])
TREES = st.recursive(
    WORDS | st.just("<x/>"),
    lambda inner: st.tuples(st.sampled_from("biu"), st.lists(inner, max_size=4)).map(
        lambda node: f"<{node[0]}>{''.join(node[1])}</{node[0]}>"
    ),
    max_leaves=8,
)
SOUP = WORDS | st.sampled_from(
    [
        "<b>",
        "</b>",
        "</B >",
        "<i x=1 x=2>",
        "</i>",
        "<br>",
        "</br>",
        "<x/>",
        "<u a='<'>",
        "<!-- -- --->",
        "</u z>",
        "</x/>",
    ]
)
TRANSLATIONS = st.text("xy. <>&\"'\n\r", max_size=14)


def projected_at_random(source, target, chance):
    tagless = read_line(source).text
    lengths = [len(tokenize(text)) for text in (tagless, target)]
    links = [(i, j) for i in range(lengths[0]) for j in range(lengths[1]) if chance.random() < 0.25]
    (result,) = syntalign.project([source], [target], format="tags", links=[links], tokenize=True)
    assert has_text(result, target) and len(result.splitlines()) <= 1
    return result


@settings(max_examples=100)
@given(st.lists(TREES, max_size=4).map("".join), TRANSLATIONS, st.randoms())
def test_every_element_stays_in_its_parent(source, target, chance):
    def shape(element):
        return element.tag, sorted(map(shape, element))

    valid = source.replace("&", "").replace("< ", "").replace("]]>", "")
    assert shape(xml(projected_at_random(source, target, chance))) == shape(xml(valid))


@settings(max_examples=100)
@given(st.lists(SOUP, max_size=12).map("".join), TRANSLATIONS, st.randoms())
def test_any_markup_comes_out_well_formed_with_all_its_tags(source, target, chance):
    elements = Counter(element.tag.lower() for element in xml(projected_at_random(source, target, chance)).iter())
    assert Counter(re.findall(r"<([a-z]+)[ />]", source)) <= elements


def test_from_raw_files_without_links(run):
    source, target, links = toy_corpus()
    tagged = "".join(f"{' '.join(words[:-1])} <b>{words[-1]}</b>.\n" for words in source)
    printed = run("project s t", s=tagged, t="".join(" ".join(words) + ".\n" for words in target)).stdout
    found = [xml(line).find("b").text for line in printed.splitlines()]
    expected = [words[pair[-1][1]] for words, pair in zip(target, links, strict=True)]
    assert sum(a == b for a, b in zip(found, expected, strict=True)) > 290


def test_a_loaded_models_tokens_and_languages_apply(run):
    source, target, _ = toy_corpus()
    raw = [[" ".join(words) + "." for words in side] for side in (source, target)]
    syntalign.train(syntalign.read(*raw, tokenize=True, languages="en,de"), threads=1).save("model")
    files = {"s": "".join(f"{word} O\n" for word in source[0]), "t": f"{raw[1][0]}\n"}
    assert run("project s t --load model", **files).stdout.split()[::2] == [*target[0], "."]
    assert run("project s t --load model --no-tokenize").stdout.split()[::2] == raw[1][0].split()
    assert "target language is de" in run("project s t --load model --languages en,fr").stderr


@pytest.mark.parametrize(("output", "message"), [("t", "also an input"), ("l", "also an input"), ("o.xlf", "promises")])
def test_outputs_that_are_refused(run, tmp_path, output, message):
    files = {"s": "<b>a</b>\n", "t": "A\n", "l": "0-0\n"}
    assert message in run(f"project s t --links l -o {output}", **files).stderr
    assert message in run(f"retokenize s t --to-target t --links l -o {output}").stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_translators_files(run):
    unit = '<trans-unit id="1"><source><g id="1">a</g> b</source><target>B &amp; A</target></trans-unit>'
    xliff = f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{unit}</body></file></xliff>'
    assert (
        run("project m.xlf --links l --format tags", l="0-2 1-0\n", **{"m.xlf": xliff}).stdout
        == 'B &amp; <g id="1">A</g>\n'
    )
    assert (
        run("project m.po --links l --format tags", **{"m.po": 'msgid "<b>a</b> b"\nmsgstr "B & A"\n'}).stdout
        == "B &amp; <b>A</b>\n"
    )
    assert run("project both --links l", both="<b>a</b> b ||| B & A\n").stdout == "B &amp; <b>A</b>\n"


def test_code_in_a_translators_file_is_carried_and_a_tracked_deletion_is_not(run):
    source = '<ph id="1">count</ph> a <mrk mtype="x-sdl-deleted">old words</mrk>b'
    unit = f'<trans-unit id="1"><source>{source}</source><target>A B</target></trans-unit>'
    xliff = f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{unit}</body></file></xliff>'
    assert (
        run("project m.xlf --links l --format tags", l="0-0 1-1\n", **{"m.xlf": xliff}).stdout
        == '<ph id="1">count</ph> A B\n'
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["Today I support the <b>Commission</b>."],
        ["<b>Annex</b> I", "<b>Annex</b> B", "Part I"],
        ["Send <b>an</b> e-mail", "", "Make a U-turn"],
        ["Today I support it."],
        ["# text = <b>a</b>"],
        ['{"a": 1} is <b>JSON</b>'],
    ],
)
def test_words_that_look_like_another_format(run, lines):
    targets = ["x y" * bool(line) for line in lines]
    printed = run("project s t --links l", s="\n".join(lines), t="\n".join(targets), l="\n" * len(lines)).stdout
    assert ["".join(xml(line).itertext()) for line in printed.splitlines()] == targets
    assert syntalign.project(lines, targets, links=[[]] * len(lines)) == printed.splitlines()


def test_labelled_tokens_may_be_tags(run):
    assert run("project s t --links l", s="<b>a</b> B-X\n<br> O\n", t="x y\n", l="0-1\n").stdout == "x\tO\ny\tB-X\n\n"


@pytest.mark.parametrize(
    "source",
    [
        "New B-LOC\nYork I-LOC\n# O\nAnn B-PER\nBo B-PER\n",
        "\ufeff-DOCSTART- -X- O O\r\n\r\nNew N O I-LOC\r\nYork N O I-LOC\r\n# . O O\r\nAnn N O I-PER\r\nBo N O B-PER",
        'Token;Label\n"New";B-LOC\nYork;I-LOC\n";";O\nAnn;B-PER\nBo;B-PER\n;\n',
        "\n\nNew\tB-LOC\nYork\tE-LOC\n#\tO\nAnn\tS-PER\nBo\tU-PER\n\t\n\n",
        "# text = x O\n1\tNew\tB-LOC\t-\n2\tYork\tI-LOC\t-\n3\t#\tO\t-\n4\tAnn\tB-PER\t-\n5\tBo\tB-PER\t-\n",
    ],
)
def test_bio(run, source):
    result = run("project s t --links l", s=source, t="Bo Ann # York Nueva\n", l="0-4 1-3 2-2 3-1 4-0\n")
    assert result.stdout == "Bo\tB-PER\nAnn\tB-PER\n#\tO\nYork\tB-LOC\nNueva\tI-LOC\n\n"


@given(st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"]), min_size=1), st.integers(1, 9), st.randoms())
def test_bio_output_is_valid(labels, length, chance):
    links = [(i, j) for i in range(len(labels)) for j in range(length) if chance.random() < 0.2]
    (result,) = syntalign.project(["\n".join(f"w {label}" for label in labels)], [["v"] * length], links=[links])
    found = [line.split("\t")[1] for line in result.splitlines()]
    assert len(found) == length
    assert all(label[0] != "I" or before[2:] == label[2:] for before, label in zip(["O", *found], found, strict=False))


def rows(*lines):
    return "".join("\t".join((line.split() + ["_"] * 10)[:10]) + "\n" for line in lines)


TREE = rows("1 red _ ADJ _ Degree=Pos 2 amod", "2 car _ NOUN _ Number=Sing 0 root", "3 . _ PUNCT _ _ 2 punct")


def test_conllu_onto_raw_text(run):
    (sentence,) = conllu.parse(run("project s t --links l --tokenize", s=TREE, t="auto rojo!\n", l="0-1 1-0\n").stdout)
    assert [(word["form"], word["upos"], word["head"]) for word in sentence] == [
        ("auto", "NOUN", 0),
        ("rojo", "ADJ", 1),
        ("!", "PUNCT", 1),
    ]
    assert sentence[1]["feats"] == {"Degree": "Pos"} and sentence[1]["misc"] == {"SpaceAfter": "No"}
    assert sentence.metadata["text"] == "auto rojo!"


def test_a_conllu_target_keeps_its_own_lines(run):
    target = "# sent_id = a\n" + rows("1-2 ab", "1 a lemma", "2 b")
    expected = rows("1-2 ab", "1 a lemma NOUN _ Number=Sing 0 root", "2 b _ ADJ _ Degree=Pos 1 amod")
    assert run("project s t --links l", s=TREE, t=target, l="0-1 1-0\n").stdout == f"# sent_id = a\n{expected}\n"


def test_a_words_other_links_tag_it_where_it_has_none_or_a_stray_one():
    links = [[(0, 0)]] * 8 + [[(1, 0)], []]
    results = syntalign.project([rows("1 red _ ADJ", "2 car _ NOUN")] * 10, [["rojo"]] * 10, links=links)
    assert {conllu.parse(result)[0][0]["upos"] for result in results} == {"ADJ"}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("a O\nb O\nc LOC\n", "", "s, line 3: the line needs a token and a label"),
        ("a b\n", "--format bio", "no column holds BIO labels"),
        ('{"text": "a", "spans": [[0, 5, "X"]]}\n', "", "s, line 1: the span from 0 to 5 does not lie in the text"),
        ('{"text": "\\ud800"}\n', "", "surrogate"),
        ('{"words": []}\n', "", 'needs a "text"'),
        ("<b>a</b>\nb\n", "", "s has 2 sentences and t has 1"),
        ("", "", "s has 0 sentences"),
        ("<b>" * 101 + "a\n", "", "nest more than 100"),
        ("<x/>" * 2001 + "a\n", "", "more than 2,000 tags"),
    ],
)
def test_refusals(run, source, options, message):
    result = run(f"project s t {options}", s=source, t="x\n")
    assert result.exit_code == 1 and message in result.stderr


NAMES = "b a span br img ph keyword uicontrol xref g x mrk pc sc ec sm em bx ex bpt ept it ut hi sub cp seg".split()  # noqa: SIM905
# No source word is in any translation, and each has a q.
SOURCE_WORDS = ["quick", "Iraq", "q", "q2", "e-q", "q&amp;a"]
TARGET_WORDS = [
    "zum",
    "I",
    "O",
    "l'eau",
    "R&D",
    "<b>",
    "1\u00a0000",
    "Haus.",
    "(x)",
    "日本語",
    "#",
    "_",
    "e\u0301",
    "&amp;",
]


def random_markup(chance, depth=0):
    parts = []
    for _ in range(chance.randint(1, 3)):
        name, attributes = chance.choice(NAMES), chance.choice(["", ' id="1"', ' i="1"', ' pos="begin"'])
        kind = chance.choice(["word", "word", "alone", "element", "element"] if depth < 3 else ["word"])
        inner = random_markup(chance, depth + 1) if kind == "element" else chance.choice(SOURCE_WORDS)
        parts.append(
            {"word": inner, "alone": f"<{name}{attributes}/>"}.get(kind, f"<{name}{attributes}>{inner}</{name}>")
        )
    return " ".join(parts)


def random_source(form, chance):
    """A sentence with annotation, and its number of tokens."""
    words = chance.choices(SOURCE_WORDS[:5], k=chance.randint(1, 6))
    if form == "tags":
        line = f"<b>q</b> {random_markup(chance)}"
        return line, len(tokenize(read_line(line).text))
    if form == "bio":
        return "".join(f"{word}\t{chance.choice(['O', 'B-X', 'I-X', 'B-Y'])}\n" for word in words), len(words)
    if form == "conllu":
        return rows(
            *(f"{n + 1} {word} {word} X _ _ {chance.randint(min(n, 1), n)} dep" for n, word in enumerate(words))
        ), len(words)
    text = " ".join(words)
    edges = [sorted(chance.sample(range(len(text) + 1), 2)) for _ in range(chance.randint(1, 3))]
    spans = [{"start": start, "end": end, "text": text[start:end], "word": text[start:end]} for start, end in edges]
    return json.dumps({"text": text, "spans": spans}), len(words)


def random_translation(is_conllu, chance):
    """Its lines in a file, its text as written, and the words that links count."""
    tokens = chance.choices(TARGET_WORDS, k=chance.randint(1, 6))
    if not is_conllu:
        text = chance.choice([" ", "  "]).join(tokens)
        return text, text, tokenize(text)
    lines, words = [], []
    for token in tokens:
        parts = ["zu", "dem"] if token == "zum" or chance.random() < 0.2 else [token]
        lines += [f"{len(words) + 1}-{len(words) + 2}\t{token}"] * (len(parts) - 1)
        lines += [f"{len(words) + number}\t{part}" for number, part in enumerate(parts, 1)]
        words += parts
    return "".join(line + "\t_" * 8 + "\n" for line in lines), " ".join(tokens), words


@pytest.mark.parametrize("is_conllu", [False, True])
@pytest.mark.parametrize("form", ["tags", "bio", "spans", "conllu"])
def test_the_translations_words_never_change(form, is_conllu, tmp_path):
    chance = random.Random(0)
    sources, lengths = zip(*(random_source(form, chance) for _ in range(400)), strict=True)
    targets, texts, words = zip(*(random_translation(is_conllu, chance) for _ in sources), strict=True)
    links = [
        [(i, j) for i in range(length) for j in range(len(tokens)) if chance.random() < 0.25]
        for length, tokens in zip(lengths, words, strict=True)
    ]
    for name, sentences in (("s", sources), ("t", targets)):
        (tmp_path / name).write_text("".join(f"{sentence}\n" for sentence in sentences), encoding="utf-8")
    results = syntalign.project(tmp_path / "s", tmp_path / "t", links=links, tokenize=True)
    syntalign.project(tmp_path / "s", tmp_path / "t", links=links, tokenize=True, output=tmp_path / "out")
    assert (tmp_path / "out").read_text(encoding="utf-8") == "".join(f"{result}\n" for result in results)
    for result, text, tokens in zip(results, texts, words, strict=True):
        assert "q" not in result
        cells = [line.split("\t") for line in result.splitlines()]
        if form == "tags":
            assert has_text(result, text)
        elif form == "spans":
            record = json.loads(result)
            assert record["text"] == text
            assert all(span["word"] == span["text"] == text[span["start"] : span["end"]] for span in record["spans"])
        elif form == "bio":
            assert [row[0] for row in cells] == tokens
        else:
            assert [row[1] for row in cells if row[0].isdigit()] == tokens
            assert is_conllu or cells[1] == [f"# text = {text}"]
