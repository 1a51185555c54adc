"""Every derivation of the syntactic models, one by one.

A derivation is a list of the rules that it uses, as (table, row, outcome), and each generated word's given position,
or None. A tree is a `Node`.
"""

from itertools import combinations, permutations, product
from typing import NamedTuple


class Node(NamedTuple):
    label: int
    word: int | None = None
    children: tuple = ()

    def nodes(self):
        return [node for child in self.children for node in child.nodes()] + [self]

    def words(self):
        return [node.word for node in self.nodes() if not node.children]


A, B, C = range(3)


def _bracketed(order):
    """The nonterminal and the rules of an order's canonical derivation, or None if no ITG reaches it."""
    if len(order) == 1:
        return C, []
    for cut in range(len(order) - 1, 0, -1):
        left, right = order[:cut], order[cut:]
        parent = A if max(left) < min(right) else B if min(left) > max(right) else None
        if parent is not None:
            halves = _bracketed(left), _bracketed(right)
            if None in halves:
                return None
            (x, left_rules), (y, right_rules) = halves
            return parent, [("binary", parent, 3 * x + y), *left_rules, *right_rules]
    return None


def itg(words, length):
    for size in range(min(len(words), length) + 1):
        for linked, order in product(combinations(range(len(words)), size), permutations(range(length), size)):
            top = _bracketed(order) if size else (3, [])
            if top is not None:
                rules = [("start", 0, top[0]), *top[1], *[("terminal", 0, 0)] * len(words)]
                rules += [("terminal", 0, 1)] * (length - size)
                rules += [("words", word, int(i not in linked)) for i, word in enumerate(words)]
                yield rules, [dict(zip(order, linked, strict=True)).get(j) for j in range(length)]


def tree_to_string(root, words, length, row_of, other, cloning):
    """Fractions stand among the rules as plain numbers."""
    parents = {child: node.label for node in root.nodes() for child in node.children}

    def outputs(node, clones):
        cores = []
        if not node.children:
            cores = [([("words", words[node.word], 1)], []), ([("words", words[node.word], 0)], [node.word])]
        below = [outputs(child, clones) for child in node.children]
        for number, order in enumerate(permutations(below) if below else []):
            for parts in product(*order):
                strings = [string for _, string in parts]
                size = sum(map(len, strings))
                if size > length:
                    continue
                rules = [("reorder", row_of(node.children), number), *(rule for used, _ in parts for rule in used)]
                cores.append(([*rules, *([("clone", 0, 0)] if clones else [])], [i for s in strings for i in s]))
                for (copied, copy), slot in product(clones, range(len(parts) + 1)):
                    if size + len(copy) <= length:
                        chance = 1 / (len(parts) + 1) / len(root.nodes())
                        string = [i for s in [*strings[:slot], copy, *strings[slot:]] for i in s]
                        cores.append(([*rules, ("clone", 0, 1), chance, *copied], string))
        row = parents.get(node, other) * (other + 1) + node.label
        return [
            ([*rules, ("insert", row, side)], longer)
            for rules, string in cores
            for side, longer in enumerate([string, [None, *string], [*string, None]])
            if len(longer) <= length
        ]

    clones = [output for node in root.nodes() for output in outputs(node, []) if output[1]] if cloning else []
    return [output for output in outputs(root, clones) if len(output[1]) == length]


def _elementary(node):
    yield 0, node.children or (node,)
    for index, child in enumerate(node.children):
        if child.children:
            yield index + 1, (*node.children[:index], *child.children, *node.children[index + 1 :])


def tree_to_tree(root, target, words, row_of, cloning):
    insert, end = 5, 6

    def added(y, may_copy):
        plain = [([("clone", 0, 0)] if cloning else [], [None] * len(y.words()))]
        copies = [pair for x in root.nodes() for pair in paired(x, y)] if cloning and may_copy else []
        return plain + [([("clone", 0, 1), 1 / len(root.nodes()), *rules], links) for rules, links in copies]

    def aligned(xs, ys, placed, may_copy):
        row = row_of(xs) * 32 + placed
        if not ys:
            left = [i for index, x in enumerate(xs) if not placed >> index & 1 for i in x.words()]
            return [([("align", row, end), *(("words", words[i], 1) for i in left)], [])]
        steps = [(insert, placed, added(ys[0], may_copy))]
        steps += [(k, placed | 1 << k, paired(x, ys[0])) for k, x in enumerate(xs) if not placed >> k & 1]
        return [
            ([("align", row, step), *rules, *later_rules], links + later_links)
            for step, then, firsts in steps
            for (rules, links), (later_rules, later_links) in product(firsts, aligned(xs, ys[1:], then, may_copy))
        ]

    def paired(a, b):
        if not a.children and not b.children:
            return [([("words", words[a.word], 0)], [a.word])]
        return [
            ([("merge", row_of(a.children or (a,)), merge), *rules], links)
            for (merge, xs), (_, ys) in product(_elementary(a), _elementary(b))
            for rules, links in aligned(xs, ys, 0, bool(b.children))
        ]

    return paired(root, target)


def _path(node, word):
    """The phrases above a word, from the top, each with the index of the child to take."""
    for index, child in enumerate(node.children):
        if word in child.words():
            return [(node, index), *_path(child, word)]
    return []


def walk(root, origin, goal):
    """The steps between two words; None is the sentence's start or end. Each is a rule and the rules it vies with."""
    up, down = _path(root, origin), _path(root, goal)
    tag = [node.label for node in root.nodes() if origin is not None and node.word == origin]

    def pop(row, outcome):
        return ("pop", row, outcome), None

    def row(node, index):
        return 3 * node.label + (index == len(node.children) - 1)

    def choice(table, node, chosen, options, column):
        return (table, node.label, column(chosen)), [(table, node.label, column(option)) for option in options]

    if origin == goal:
        return [pop(3 * tag[0] + 2, 0)]
    while up and down and up[0] == down[0]:
        up, down = up[1:], down[1:]
    steps = [pop(3 * label + 2, 1) for label in tag]
    if up and down:
        (node, left), (_, entered), up, down = up[0], down[0], up[1:], down[1:]
        offsets = [index - left for index in range(len(node.children)) if index != left]
        steps += [
            pop(row(node, left), 0),
            choice("move", node, entered - left, offsets, lambda d: 5 + max(-5, min(d, 5))),
        ]
    steps += [pop(row(node, index), 1) for node, index in up]
    return steps + [choice("push", node, k, range(len(node.children)), lambda k: min(k, 5)) for node, k in down]
