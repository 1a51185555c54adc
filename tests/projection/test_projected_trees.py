import numpy as np
import pytest

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.projection import trees
from tests.naive import tree_projection as naive


def parsed(heads, relations, tags):
    text = Text.from_tokens(tags)
    names, ids = Vocabulary.encode(relation for row in relations for relation in row)
    flat = Ragged(np.array([head for row in heads for head in row], np.int32), text.tokens.offsets)
    return Text(text.tokens, text.vocabulary, Trees(flat, ids, names, text.tokens.values, text.vocabulary))


def rows_of(found):
    relations = [found.relation_names[relation] for relation in found.relations]
    rows = list(zip(found.heads.values.tolist(), relations, [found.tag_names[tag] for tag in found.tags], strict=True))
    return [rows[start:stop] for start, stop in zip(found.heads.offsets, found.heads.offsets[1:], strict=False)]


def random_forest(random, length):
    order, heads = random.permutation(length).tolist(), [-1] * length
    for rank, word in enumerate(order[1:], 1):
        heads[word] = -1 if random.random() < 0.1 else order[random.integers(max(rank - 3, 0), rank)]
    return heads


@pytest.mark.parametrize("parsed_side", ["source", "target"])
def test_a_tree_follows_its_links_in_either_direction(parsed_side):
    english = parsed([[2, 2, -1, 2]], [["nsubj", "aux", "ROOT", "obj"]], [["PRON", "AUX", "VERB", "NOUN"]])
    bitext = Bitext(english, Text.from_tokens([["wir", "die", "Wörter", "wiederholen"]]))
    links = Alignments.from_lists([[(0, 0), (2, 3), (3, 2)]])
    if parsed_side == "source":
        result = trees.with_projected_trees(bitext, links)
    else:
        result = trees.with_projected_trees(bitext.swapped(), links.inverted()).swapped()
    assert result.source is english
    assert rows_of(result.target.trees) == [
        [(3, "nsubj", "PRON"), (2, "dep", "X"), (3, "obj", "NOUN"), (-1, "ROOT", "VERB")]
    ]


@pytest.mark.parametrize(("density", "chunk"), [(0, 50), (0.1, 1), (0.1, 50), (0.5, 10**6)])
def test_any_links_give_the_twins_trees_with_one_root_and_no_cycle(density, chunk, monkeypatch):
    monkeypatch.setattr(trees, "_CHUNK_TOKENS", chunk)
    random = np.random.default_rng(chunk)
    sizes = random.integers(0, 14, (200, 2)).tolist()
    heads = [random_forest(random, size) for size, _ in sizes]
    relations = [["root" if head < 0 else f"r{word}" for word, head in enumerate(row)] for row in heads]
    tags = [[f"t{word}" for word in range(len(row))] for row in heads]
    links = [list(map(tuple, np.argwhere(random.random(size) < density).tolist())) for size in sizes]
    bitext = Bitext(parsed(heads, relations, tags), Text.from_tokens([["w"] * length for _, length in sizes]))
    found = rows_of(trees.with_projected_trees(bitext, Alignments.from_lists(links)).target.trees)
    for number, row in enumerate(found):
        assert row == naive.project(heads[number], relations[number], tags[number], sizes[number][1], links[number])
        assert [head for head, _, _ in row].count(-1) == min(len(row), 1)
        climbing = list(range(len(row)))
        for _ in row:
            climbing = [row[word][0] for word in climbing if row[word][0] >= 0]
        assert not climbing
