"""CoNLL-U sentences with every column and comment, to be changed and written again. `conllu` checks the lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from syntalign.text.spans import token_spans

FORM, UPOS, FEATS, HEAD, DEPREL, DEPS = 1, 3, 5, 6, 7, 8
NOTHING = "_"


def sentence_blocks(lines: Iterable[str]) -> Iterator[str]:
    """The lines of each sentence that `read_conllu` counts, joined."""
    for _, group in groupby(lines, lambda line: not line.strip(" \t")):
        block = list(group)
        if any(line[:1].isdigit() or line.startswith(("# text =", "# sent_i")) for line in block):
            yield "\n".join(block)


def plain_block(number: int, text: str, tokens: Sequence[str]) -> str:
    """A sentence without annotation."""
    lines = [f"# sent_id = {number}", f"# text = {' '.join(text.split())}".rstrip()]
    spans = token_spans(text, tokens)
    for position, token in enumerate(tokens, 1):
        is_glued = position < len(tokens) and spans[position - 1][1] == spans[position][0]
        lines.append("\t".join([str(position), token, *NOTHING * 7, "SpaceAfter=No" if is_glued else NOTHING]))
    return "\n".join(lines)


class Rows:
    """A sentence's lines in cells. `words` are those of its syntactic words, and may be changed in place."""

    def __init__(self, block: str) -> None:
        self._rows = [line.split("\t") for line in block.split("\n")]
        self.words = [row for row in self._rows if row[0].isdigit()]

    def drop_enhanced_graph(self) -> None:
        self._rows = [row for row in self._rows if row[0].startswith("#") or "." not in row[0]]
        for word in self.words:
            word[DEPS] = NOTHING

    def __str__(self) -> str:
        return "".join("\t".join(row) + "\n" for row in self._rows)
