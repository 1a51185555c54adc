"""Moses's tables from their definitions. A corpus is a list of (source tokens, target tokens, links)."""

import math
from collections import Counter, defaultdict
from itertools import combinations


def spans(source_length, target_length, links, longest):
    """Each consistent (source start, source stop, target start, target stop)."""
    for a, b in combinations(range(source_length + 1), 2):
        for c, d in combinations(range(target_length + 1), 2):
            touching = [(a <= i < b, c <= j < d) for i, j in links if a <= i < b or c <= j < d]
            if b - a <= longest and d - c <= longest and touching and all(map(all, touching)):
                yield a, b, c, d


def extract(corpus, longest):
    for source, target, links in corpus:
        for a, b, c, d in spans(len(source), len(target), links, longest):
            inside = sorted(((i - a, j - c) for i, j in links if a <= i < b), key=lambda link: link[::-1])
            yield tuple(source[a:b]), tuple(target[c:d]), tuple(inside)


def lexical_tables(corpus):
    """p(e|f) and p(f|e), each by (word, given word). None is the empty word."""
    counts = Counter()
    for source, target, links in corpus:
        if source and target:
            counts.update((source[i], target[j]) for i, j in links)
            counts.update((f, None) for i, f in enumerate(source) if all(i != link[0] for link in links))
            counts.update((None, e) for j, e in enumerate(target) if all(j != link[1] for link in links))
    f2e = {(e, f): n / sum(m for pair, m in counts.items() if pair[0] == f) for (f, e), n in counts.items()}
    e2f = {(f, e): n / sum(m for pair, m in counts.items() if pair[1] == e) for (f, e), n in counts.items()}
    return f2e, e2f


def lexical_weight(words, given, links, table):
    partners = [[given[i] for i, j in links if j == place] or [None] for place in range(len(words))]
    return math.prod(sum(table[word, one] for one in own) / len(own) for word, own in zip(words, partners, strict=True))


def phrase_table(corpus, longest):
    """By (source, target): the pair's counts, and the four scores under each of its commonest sets of links."""
    f2e, e2f = lexical_tables(corpus)
    seen, sources, targets = defaultdict(Counter), Counter(), Counter()
    for f, e, links in extract(corpus, longest):
        seen[f, e][links] += 1
        sources[f] += 1
        targets[e] += 1
    table = {}
    for (f, e), variants in seen.items():
        count = variants.total()
        scores = {
            links: (
                count / targets[e],
                lexical_weight(f, e, [link[::-1] for link in links], e2f),
                count / sources[f],
                lexical_weight(e, f, links, f2e),
            )
            for links, times in variants.items()
            if times == max(variants.values())
        }
        table[f, e] = (targets[e], sources[f], count), scores
    return table
