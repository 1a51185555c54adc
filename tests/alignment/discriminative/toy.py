"""A toy language with a habit that only gold can teach."""

from tests.toy_corpus import toy_corpus


def particles(pairs=300):
    """The target follows some words with "wa", which the gold links to that word, and others with "no", unlinked."""
    source, target, links = toy_corpus(pairs)
    for number, (words, own) in enumerate(zip(target, links, strict=True)):
        for particle, place in (("no", len(words) - 1), ("wa", number % 2)):
            words.insert(place + 1, particle)
            own[:] = [(i, j + (j > place)) for i, j in own]
            own += [(i, j + 1) for i, j in own if j == place and particle == "wa"]
        own.sort()
    return source, target, links
