"""Penn Treebank brackets, such as `(S (NP (DT the) (NN cat)) (VP (VBZ sleeps)))`.

A tree may take many lines. Empty elements (-NONE-) and function tags are dropped, and a chain of single children is
one node: a word keeps its tag, and a phrase its lowest label. Heads come from `head_rules`, and a word's relation is
the label of the largest phrase that it heads.
"""

import re
from array import array
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from syntalign.corpus.head_rules import head_child
from syntalign.data.bitext import Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged
from syntalign.data.trees import ROOT, Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError

MAX_DEPTH = 2000
_EMPTY_ELEMENT = "-NONE-"
_NO_LABEL = "X"
_COMMENTS = ("#", "*x*", ";;", "%%")
_EXPECTED = "each tree should look like (S (NP (DT the) (NN cat)) (VP (VBZ sleeps))), with as many ) as ("
_TOKEN = re.compile(r"[()]|[^ \t()]+")
_ESCAPE = re.compile(r"-[LR][RSC]B-|\\[/*]", re.IGNORECASE)
_ESCAPED = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/", "\\*": "*"}
# Some parsers leave a bracket unescaped where it is a word: `(-LRB- ()`.
_BARE_BRACKET = re.compile(r"\((-[LR][RSC]B-) +([()])\)")


def unescaped(word: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED[match[0].upper()], word)


class _Node(NamedTuple):
    label: str
    start: int
    head: int


class _Open:
    """A bracket that has not closed yet."""

    __slots__ = ("children", "label")

    def __init__(self) -> None:
        self.label: str | None = None
        self.children: list[_Node] = []


class _Builder:
    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.labels: dict[str, int] = {}
        self.tokens, self.tags, self.heads, self.relations, self.spans = (array("i") for _ in range(5))
        self.token_ends, self.span_ends = array("q", [0]), array("q", [0])

    def _id(self, label: str) -> int:
        return self.labels.setdefault(label, len(self.labels))

    def word(self, word: str, tag: str) -> _Node:
        position = len(self.tokens) - self.token_ends[-1]
        self.tokens.append(self.words.setdefault(word, len(self.words)))
        self.tags.append(self._id(tag))
        self.heads.append(ROOT)
        self.relations.append(self._id("ROOT"))
        return _Node(tag, position, position)

    def phrase(self, label: str, children: list[_Node]) -> _Node:
        if len(children) == 1:
            return children[0]._replace(label=label)
        first, head = self.token_ends[-1], children[head_child(label, tuple(node.label for node in children))].head
        for node in children:
            if node.head != head:
                self.heads[first + node.head], self.relations[first + node.head] = head, self._id(node.label)
        self.spans.extend((children[0].start, len(self.tokens) - first, self._id(label)))
        return _Node(label, children[0].start, head)

    def end_sentence(self) -> None:
        self.token_ends.append(len(self.tokens))
        self.span_ends.append(len(self.spans) // 3)

    def text(self) -> Text:
        tokens, tags, heads, relations, spans = (
            np.array(column, np.int32) for column in (self.tokens, self.tags, self.heads, self.relations, self.spans)
        )
        offsets, names = np.array(self.token_ends, np.int64), Vocabulary(list(self.labels))
        constituents = Constituents(Ragged(spans.reshape(-1, 3), np.array(self.span_ends, np.int64)), names)
        trees = Trees(Ragged(heads, offsets), relations, names, tags, names, constituents)
        return Text(Ragged(tokens, offsets), Vocabulary(list(self.words)), trees)


def read_penn(lines: Iterable[str], name: str) -> tuple[Text, np.ndarray]:
    """The trees over their words as written, and the line on which each tree starts. `(())` is a tree of no words."""
    builder, first_lines, stack = _Builder(), array("q"), list[_Open]()
    for number, line in enumerate(lines, 1):
        if not stack and line.lstrip().startswith(_COMMENTS):
            continue
        for token in _TOKEN.findall(_BARE_BRACKET.sub(_escape_bracket, line)):
            if token == "(":
                if not stack:
                    first_lines.append(number)
                elif len(stack) >= MAX_DEPTH:
                    fault = f"the tree that starts here nests deeper than the limit of {MAX_DEPTH:,}; is a ) missing?"
                    raise InputError(fault, name, first_lines[-1])
                elif stack[-1].label is None:
                    stack[-1].label = _NO_LABEL
                stack.append(_Open())
            elif not stack:
                raise InputError(f"{token[:40]!r} stands outside any tree; {_EXPECTED}", name, number)
            elif token == ")":
                closed = stack.pop()
                if closed.children:
                    node = builder.phrase(closed.label or _NO_LABEL, closed.children)
                    if stack:
                        stack[-1].children.append(node)
                if not stack:
                    builder.end_sentence()
            elif stack[-1].label is None:
                stack[-1].label = _plain_label(token)
            elif stack[-1].label != _EMPTY_ELEMENT:
                stack[-1].children.append(builder.word(token, stack[-1].label))
    if stack:
        raise InputError("the tree that starts here never ends; a ) is missing", name, first_lines[-1])
    return builder.text(), np.array(first_lines, np.int64)


def _escape_bracket(match: re.Match[str]) -> str:
    return f"({match[1]} {'-LRB-' if match[2] == '(' else '-RRB-'})"


@lru_cache(maxsize=1 << 12)
def _plain_label(label: str) -> str:
    """NP for NP-SBJ-1 or NP=2."""
    return label if label.startswith("-") else re.split(r"(?<=.)[-=]", label)[0]
