"""Small corpora whose links are written out, so that no test here has to train."""

import syntalign

SOURCE = [line.split() for line in ("the old dog sleeps", "a dog barks", "The house", "good morning")]
TARGET = [line.split() for line in ("der alte Hund schläft", "ein Köter bellt", "das Haus", "völlig anderer Satz")]
LINKS = [[(0, 0), (1, 1), (2, 2), (3, 3)], [(0, 0), (1, 1), (2, 2)], [(1, 1)], []]
# The first pair only. Against it, 1-1 is found though merely possible, 3-3 is wrong, and 3-2 is missed.
GOLD = "0-0 1?1 2-2 3-2 0?1\n"
# "sleeps" is linked into the midst of "the old dog".
INCOHESIVE = [[(0, 0), (2, 2), (3, 1)], *LINKS[1:]]
HEADS = [[3, 3, 4, 0], [2, 3, 0], [2, 0], [2, 0]]

MARKUP = [
    "</script><script>window.hit=1</script>",
    "<!--",
    '"><img/src=x/onerror=window.hit=1>',
    "]]>",
    "&amp;",
    "$data",
]
AWKWARD = [
    *MARKUP,
    "__proto__",
    "constructor",
    "[bold]",
    "100%",
    "#/",
    "\x1b[2J",
    "\x9b1m",
    "\x07",
    "\u202eabc",
    "\uffff",
]


def parsed(folder):
    """The corpus, with trees on its source side."""
    rows = [
        "".join(
            f"{k + 1}\t{word}\t_\tX\t_\t_\t{head}\t{'dep' if head else 'root'}\t_\t_\n"
            for k, (word, head) in enumerate(zip(words, heads, strict=True))
        )
        for words, heads in zip(SOURCE, HEADS, strict=True)
    ]
    (folder / "source.conllu").write_text("\n".join(rows) + "\n", encoding="utf-8")
    (folder / "target.txt").write_text("".join(" ".join(words) + "\n" for words in TARGET), encoding="utf-8")
    return syntalign.read(folder / "source.conllu", folder / "target.txt")


def gold_file(folder):
    (folder / "gold.txt").write_text(GOLD)
    return folder / "gold.txt"


def awkward_view(**options):
    """One pair of words that mean something to a terminal, to XML, to HTML or to JavaScript."""
    text = syntalign.Bitext.from_tokens([AWKWARD], [AWKWARD])
    return syntalign.view(text, links=[[(k, k) for k in range(len(AWKWARD))]], **options)


def view_with_ids(folder):
    """Two pairs from a table. An id is text like any other."""
    (folder / "memory.csv").write_text("id,en,de\nmenu.open,a dog,ein Hund\n<b>7\x1b,a cat,eine Katze\n")
    return syntalign.view(folder / "memory.csv", links=[[(1, 1)], [(1, 1)]])
