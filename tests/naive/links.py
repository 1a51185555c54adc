"""Symmetrization, thresholding, scoring, priors and Pharaoh text, on sets of tuples."""

import re
from collections import Counter

NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def symmetrize(forward, reverse, method):
    forward, reverse = set(forward), set(reverse)
    if method == "intersect":
        return sorted(forward & reverse)
    if method == "union":
        return sorted(forward | reverse)
    moses = method.startswith("moses-")
    if moses:
        forward, reverse = _flipped(forward), _flipped(reverse)
    accepted, union = forward & reverse, forward | reverse
    size = None
    while size != len(accepted):
        size = len(accepted)
        for link in sorted(union):
            around = [(link[0] + down, link[1] + right) for down, right in NEIGHBOURS]
            if moses and link in accepted:
                for other in around:
                    if other in union and any(_free(other, accepted)):
                        accepted.add(other)
            elif not moses and any(_free(link, accepted)) and accepted.intersection(around):
                accepted.add(link)
    if "final" in method:
        enough = all if method.endswith("-and") else any
        for link in sorted(forward) + sorted(reverse):
            if enough(_free(link, accepted)):
                accepted.add(link)
    return sorted(_flipped(accepted) if moses else accepted)


def _flipped(links):
    return {(j, i) for i, j in links}


def _free(link, accepted):
    return [all(other[side] != link[side] for other in accepted) for side in (0, 1)]


def links_from_posteriors(forward, reverse, method, threshold):
    """Each kept link with its score."""
    combine = {
        "soft-union": lambda a, b: (a + b) / 2,
        "hard-union": max,
        "soft-intersection": lambda a, b: a * b,
        "hard-intersection": min,
    }[method.removesuffix("-competitive")]
    scores = [list(map(combine, *rows)) for rows in zip(forward, reverse, strict=True)]

    def reaches_best(cells, at):
        best = [k for k, score in enumerate(cells) if score == max(cells)]
        return any(min(cells[min(at, k) : max(at, k) + 1]) > threshold for k in best)

    return {
        (i, j): score
        for i, row in enumerate(scores)
        for j, score in enumerate(row)
        if score > threshold
        if "competitive" not in method or (reaches_best(row, j) and reaches_best([other[j] for other in scores], i))
    }


def pharaoh_text(pairs, base=0):
    return "".join(" ".join(f"{i + base}-{j + base}" for i, j in links) + "\n" for links in pairs)


def parse_pharaoh_line(line):
    """The sure links and all links, or None for a line that is not links."""
    sure, possible = set(), set()
    for word in line.split():
        if not re.fullmatch(r"\d+(-\d+(-[SsPp])?|[?Pp]\d+)", word):
            return None
        link = tuple(map(int, re.findall(r"\d+", word)))
        possible.add(link)
        if not re.search("[?Pp]", word):
            sure.add(link)
    return sorted(sure), sorted(possible)


def scores(sure, possible, found):
    """Precision, recall and AER in percent."""
    sure, possible, found = (
        {(pair, *link) for pair, links in enumerate(pairs) for link in links} for pairs in (sure, possible, found)
    )
    possible |= sure
    aer = 1 - (len(found & sure) + len(found & possible)) / (len(found) + len(sure))
    return 100 * len(found & possible) / len(found), 100 * len(found & sure) / len(sure), 100 * aer


def priors(pairs):
    """The five tables of counts, from (source words, target words, forward links, reverse links) for each pair."""
    lexical, jumps, fertility = Counter(), (Counter(), Counter()), (Counter(), Counter())
    for *words, forward, reverse in pairs:
        lexical.update((words[0][i], words[1][j]) for i, j in forward)
        for side, links in enumerate([forward, [(j, i) for i, j in reverse]]):
            at = -1
            for generated in sorted({link[1] for link in links}):
                positions = [link[0] for link in links if link[1] == generated]
                jumps[side][positions[0] - at] += 1
                at = positions[-1]
            jumps[side][len(words[side]) - at] += 1
            fertility[side].update((words[side][k], n) for k, n in Counter(link[0] for link in links).items())
    return lexical, *jumps, *fertility
