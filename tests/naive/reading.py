"""Reading tokenized text the slow, obvious way."""

import re


def split_lines(content):
    return [re.findall("[^ \t]+", line) for line in content.split("\n")[:-1]]


def divided(content, separator):
    """The sides as two blocks and the number of lines, or None if a line is unusual."""
    rows = [line.split(separator) if line else ["", ""] for line in content.split("\n")[:-1]]
    if any(len(row) != 2 for row in rows):
        return None
    if separator == "|||":
        if any(left[-1:] not in " \t" or right[:1] not in " \t" for left, right in rows):
            return None
        rows = [[left.rstrip(" \t"), right.lstrip(" \t")] for left, right in rows]
    return *("".join(f"{row[side]}\n" for row in rows).encode() for side in (0, 1)), len(rows)


def sentences(text):
    return [text.sentence(number) for number in range(len(text))]


def has_cycle(heads):
    """For 1-based heads, where 0 is the root."""
    for word in range(1, len(heads) + 1):
        for _ in heads:
            word = word and heads[word - 1]
        if word:
            return True
    return False
