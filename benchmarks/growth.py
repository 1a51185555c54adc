"""Corpora that are made from a real one, with more pairs or more distinct words."""

import html
import math
import random
import string
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from syntalign.data.bitext import Text

_TOKENS_AT_ONCE = 1 << 20
_LINES_FOR_A_TAG = 10


def write_grown(text: Text, copies: int, path: Path) -> int:
    """Copies of the text, whose vocabulary grows as the real one's does. Returns the number of distinct words.

    The real text's vocabulary follows Heaps' law, V = K n^b, with b taken from its first tenth and its whole. Each
    further copy respells as many of its rarest words as that law asks for.
    """
    tokens, words = text.tokens.values, text.vocabulary.words
    exponent = math.log10(len(words) / (int(tokens[: len(tokens) // 10].max()) + 1))  # Ids go by first appearance.
    rarest_first, total = np.argsort(text.word_counts(), kind="stable").tolist(), 0
    with path.open("wb") as file:
        for copy in range(copies):
            new = round(len(words) * (copy + 1) ** exponent) - total
            total += new
            spellings = np.array([f"{word} ".encode() for word in words] + [b"\n"], object)
            for word in rarest_first[: new if copy else 0]:
                # Inside the stem, so that stems are new as well.
                spellings[word] = f"{words[word][:2]}{chr(ord('a') + copy % 26)}{copy}{words[word][2:]} ".encode()
            for start, stop in text.tokens.chunks(_TOKENS_AT_ONCE):
                offsets = text.tokens.offsets[start : stop + 1]
                lines = np.insert(tokens[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], len(words))
                file.write(b"".join(spellings[lines].tolist()))
    return total


def write_repeated(real: Path, path: Path, lines: int, tokens: int | None, *, tagged: bool = False) -> None:
    """So many lines of a file, from its start again if need be, each cut to so many tokens."""
    made = []
    with real.open("rb") as text:
        for number, line in enumerate(islice(text, lines)):
            words = (html.escape(line.decode(), quote=False) if tagged else line.decode()).split()[:tokens]
            if tagged and len(words) > 1 and number % _LINES_FOR_A_TAG == 0:
                words[1] = f'<a id="{number}">{words[1]}</a>'
            made.append(f"{' '.join(words)}\n".encode())
    with path.open("wb") as file:
        file.writelines(islice(cycle(made), lines))


def add_unique_tokens(path: Path, per_line: int, seed: int, *, among_words: bool) -> None:
    """Put random strings, like the ids and addresses of crawled text, among each line's words or in their place."""
    draw, lines = random.Random(seed), []
    for line in path.read_bytes().splitlines():
        words = line.split() if among_words else []
        for _ in range(per_line):
            token = "".join(draw.choices(string.ascii_letters + string.digits, k=draw.randint(6, 14)))
            words.insert(draw.randint(0, len(words)), token.encode())
        lines.append(b" ".join(words) + b"\n")
    path.write_bytes(b"".join(lines))
