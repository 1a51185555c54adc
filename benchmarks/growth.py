"""A corpus several times as long as a real one, whose vocabulary grows as the real one's does.

The real text's vocabulary follows Heaps' law, V = K n^b, with b taken from its first tenth and its whole. Each further
copy of the text respells as many of its rarest words as that law asks for.
"""

import math
from pathlib import Path

import numpy as np

from syntalign.data.bitext import Text

_TOKENS_AT_ONCE = 1 << 20


def write_grown(text: Text, copies: int, path: Path) -> int:
    """Returns the number of distinct words."""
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
