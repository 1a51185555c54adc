"""The rules of tree projection, one sentence and one word at a time."""


def project(heads, relations, tags, length, links):
    """(head, relation, tag) for each target word."""

    def ancestors(word):
        return [] if heads[word] < 0 else [heads[word], *ancestors(heads[word])]

    origins = {}
    for source, target in sorted(links, key=lambda link: (len(ancestors(link[0])), link[0])):
        origins.setdefault(target, source)
    stand_ins = {origins[target]: target for target in sorted(origins)}
    above = {
        target: next((stand_ins[word] for word in ancestors(source) if word in stand_ins), None)
        for source, target in stand_ins.items()
    }
    headless = sorted(target for target, head in above.items() if head is None)
    root = min(headless, key=lambda target: len(ancestors(origins[target])), default=length - 1)

    def arc(word):
        if word == root:
            return -1, "root"
        if word not in origins:
            return min((target for target in origins if target > word), default=root), "dep"
        if word not in above:
            return stand_ins[origins[word]], "dep"
        return (root, "dep") if above[word] is None else (above[word], relations[origins[word]])

    return [(*arc(word), tags[origins[word]] if word in origins else "X") for word in range(length)]
