"""Which child heads a phrase, for Penn Treebank labels.

The preferences are in the manner of Collins (1999), "Head-Driven Statistical Models for Natural Language Parsing".
A phrase with any other label is headed by its first child that is not punctuation.
"""

from collections.abc import Sequence
from functools import lru_cache

_FIRST, _LAST = 1, -1
_VERBS = "VBD VBN MD VBZ VB VBG VBP AUX AUXG"
_NOUNS = "NN NNS NNP NNPS NX NML POS JJR"
_NOUN_PHRASE = [(_LAST, _NOUNS), (_FIRST, "NP"), (_LAST, "$ ADJP PRN"), (_LAST, "CD"), (_LAST, "JJ JJS RB QP")]
_PREPOSITIONAL = [(_FIRST, "IN TO VBG VBN RP FW"), (_FIRST, "PP")]
_PUNCTUATION = {".", ",", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "PU", "PUNC", "PUNCT", "PONCT"}

# For each label, the searches to try in turn: the end to start from, and the labels to look for.
_SEARCHES = {
    "S": [(_FIRST, "VP"), (_FIRST, "S"), (_FIRST, "SBAR SQ SINV"), (_FIRST, "ADJP"), (_LAST, "NP")],
    "SBAR": [(_FIRST, "WHNP WHPP WHADVP WHADJP IN DT"), (_FIRST, "S SQ SINV SBAR FRAG")],
    "SBARQ": [(_FIRST, "SQ"), (_FIRST, "S SINV SBARQ FRAG")],
    "SINV": [(_FIRST, _VERBS), (_FIRST, "VP"), (_FIRST, "S SINV")],
    "SQ": [(_FIRST, _VERBS), (_FIRST, "VP"), (_FIRST, "SQ")],
    "VP": [(_FIRST, f"TO {_VERBS}"), (_FIRST, "VP"), (_FIRST, "ADJP NN NNS NP")],
    "NP": [*_NOUN_PHRASE, (_LAST, "")],
    "NML": [*_NOUN_PHRASE, (_LAST, "")],
    "NX": [*_NOUN_PHRASE, (_LAST, "")],
    "NAC": _NOUN_PHRASE,
    "WHNP": [(_FIRST, "WDT WP WP$ WHADJP WHPP WHNP")],
    "PP": _PREPOSITIONAL,
    "WHPP": _PREPOSITIONAL,
    "ADJP": [(_LAST, "JJ JJR JJS VBN VBG"), (_FIRST, "ADJP"), (_LAST, "")],
    "ADVP": [(_LAST, "RB RBR RBS"), (_FIRST, "ADVP"), (_LAST, "")],
    "WHADJP": [(_LAST, "JJ ADJP")],
    "WHADVP": [(_LAST, "WRB")],
    "QP": [(_FIRST, "$"), (_LAST, "CD")],
    "PRT": [(_LAST, "RP")],
}


@lru_cache(maxsize=1 << 16)
def head_child(label: str, children: Sequence[str]) -> int:
    """The head's index among the children's labels. A search for no label takes anything but punctuation."""
    for step, wanted in [*_SEARCHES.get(label, []), (_FIRST, "")]:
        for index in range(len(children))[::step]:
            if children[index] in wanted.split() if wanted else children[index] not in _PUNCTUATION:
                return index
    return 0
