"""Reading tokenized text the slow, obvious way."""

import re


def split_lines(content):
    return [re.findall("[^ \t]+", line) for line in content.split("\n")[:-1]]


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
