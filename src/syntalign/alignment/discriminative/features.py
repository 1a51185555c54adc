"""Features of a link's two words and of its surroundings, beyond those of the papers."""

import unicodedata
from typing import TYPE_CHECKING, cast

import numpy as np

from syntalign.alignment.cells import Axis, Cells, append_zero, link_counts, spelling_similarities
from syntalign.alignment.discriminative.columns import Features, Labels
from syntalign.alignment.discriminative.feature_inputs import (
    ENCODER,
    JOINT,
    ChunkView,
    ChunkWords,
    TextSide,
)
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.words import ENDING_LETTERS, STEM, WORD
from syntalign.data.trees import ROOT
from syntalign.data.vectors import Vectors, unit_length
from syntalign.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    from syntalign.alignment.encoder.scoring import AssistedScorer


# Features of a link's surroundings, given a probability for every candidate.
#
# They are first computed on the unsupervised posteriors, and then again on what each network has found.

_AROUND = (
    *((down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right),
    *((0, -2), (0, 2), (-2, 0), (2, 0)),
)
_FURTHER = {"in order": ((1, 2), (2, 1), (2, 2)), "crossing": ((1, -2), (2, -1), (2, -2))}
_TINY = np.float32(1e-4)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.log((probabilities + _TINY) / (np.maximum(1 - probabilities, 0) + _TINY))
    return odds


def neighbours(view: ChunkView, cells: Cells, links: np.ndarray) -> Features:
    """The links around this one, its rivals, and where the neighbouring words' links go."""
    padded = append_zero(links)

    def at(down: int, right: int) -> np.ndarray:
        values: np.ndarray = padded.take(cells.around(down, right))
        return values

    features: Features = {"log-odds": log_odds(links), "probability": links}
    features |= {f"link at {down:+},{right:+}": at(down, right) for down, right in _AROUND}
    for name, steps in _FURTHER.items():
        features[f"earlier links {name}"] = sum(at(-down, -right) for down, right in steps)  # type: ignore[assignment]
        features[f"later links {name}"] = sum(at(down, right) for down, right in steps)  # type: ignore[assignment]
    for side, axis, other in (("source", cells.source, cells.target), ("target", cells.target, cells.source)):
        sums, best, partners = axis.sums(links), axis.maxima(links), _best_partners(axis, other, links)
        features[f"{side} word's other links"] = np.minimum(sums[axis.words] - links, 3)
        features[f"{side} word's best link"] = best[axis.words]
        features[f"share of {side} word's best"] = links / (best[axis.words] + _TINY)
        way = _squashed(partners[axis.words] - other.positions)
        features[f"way to {side} word's best"], features[f"distance to {side} word's best"] = way, np.abs(way)
        for step, name in ((-1, "previous"), (1, "next")):
            strength = axis.beside(best, step)
            features[f"{name} {side} word's best link"] = strength
            way = _squashed(axis.beside(partners, step) - other.positions)
            features[f"way to {name} {side} word's best"] = strength * way
            features[f"distance to {name} {side} word's best"] = strength * np.abs(way)
    return features


def source_heads(view: ChunkView, cells: Cells, links: np.ndarray) -> Features:
    return _relatives(cells, links, _head_steps(view.source, cells.source), down=True)


def target_heads(view: ChunkView, cells: Cells, links: np.ndarray) -> Features:
    return _relatives(cells, links, _head_steps(view.target, cells.target), down=False)


def both_heads(view: ChunkView, cells: Cells, links: np.ndarray) -> Features:
    """Whether the two words' heads are linked, and their dependents."""
    down, right = _head_steps(view.source, cells.source), _head_steps(view.target, cells.target)
    above = cells.numbers(np.where((down != 0) & (right != 0), cells.moved(down, right), -1))
    return {"link of heads": append_zero(links)[above], "links of dependents": _sent(above, links)}


def _relatives(cells: Cells, links: np.ndarray, steps: np.ndarray, *, down: bool) -> Features:
    """How a word's head and dependents are linked to the cell's other word."""
    axis, other = (cells.source, cells.target) if down else (cells.target, cells.source)
    above = cells.numbers(np.where(steps != 0, cells.moved(steps, 0) if down else cells.moved(0, steps), -1))
    heads = axis.words + steps
    strength = axis.maxima(links)[heads] * (steps != 0)
    way = _squashed(_best_partners(axis, other, links)[heads] - other.positions)
    return {
        "head's link": append_zero(links)[above],
        "dependents' links": _sent(above, links),
        "head's best link": strength,
        "way to head's best": strength * way,
        "distance to head's best": strength * np.abs(way),
    }


def _head_steps(words: ChunkWords, axis: Axis) -> np.ndarray:
    """For each cell, how far on its word's head is; 0 for a root."""
    trees = words.language.text.trees
    assert trees is not None
    heads = trees.heads.values[words.places]
    return np.where(heads == ROOT, 0, heads - words.positions)[axis.words]


def _sent(receivers: np.ndarray, links: np.ndarray) -> np.ndarray:
    return np.bincount(receivers, links, len(links) + 1)[:-1]


def _best_partners(axis: Axis, other: Axis, links: np.ndarray) -> np.ndarray:
    """For each word, the position of its likeliest link."""
    is_best = links == axis.maxima(links)[axis.words]
    return axis.maxima(other.positions * is_best)


def _squashed(distances: np.ndarray) -> np.ndarray:
    """From -1 to 1, telling short distances apart best."""
    signed = distances.astype(np.float32)
    squashed: np.ndarray = signed / (np.abs(signed) + 3)
    return squashed


# Features of a link's two words, beyond those of the papers.

# A word is its own label if it is among so many commonest ones; a rarer one goes by its ending.
_COMMON_WORDS = 300
_PAIRED_WORDS = 60
_CELLS_AT_ONCE = 1 << 14


def best_posteriors(view: ChunkView) -> Features:
    return _posteriors(view, ENCODER if ENCODER in view.bound.scorers else JOINT)


def _posteriors(view: ChunkView, model: str) -> Features:
    """Each direction's probability for the link, and for leaving either word unlinked."""
    cells, features = view.cells, Features()
    for name, matrices, axis in zip(
        ("forward", "reverse"), view.posteriors(model), (cells.target, cells.source), strict=True
    ):
        values = matrices.values[cells.places]
        linked = np.minimum(axis.sums(values), 1)
        features |= {name: values, f"{name} log-odds": log_odds(values), f"{name} linked": linked[axis.words]}
    return features


def stems(view: ChunkView) -> Features:
    """How often the corpus links the two words, and their stems; and how often it links each at all."""
    scorer, features = cast(JointScorer, view.bound.scorers[JOINT]), Features()
    parameters, (source, target) = scorer.parameters, _tokens(view)
    for level, name in ((WORD, "word"), (STEM, "stem")):
        entries = scorer.source.entries[source, level], scorer.target.entries[target, level]
        counts = link_counts(parameters.table, *entries)
        features[f"{name} links"] = np.log(counts + np.float32(0.1))
        for side, statistics, entry in zip(
            ("source", "target"), (parameters.source, parameters.target), entries, strict=True
        ):
            features[f"share of {side} {name}'s links"] = np.sqrt(counts / (statistics.links[entry] + 1))
            features[f"{side} {name}'s links"] = np.log1p(statistics.links[entry])
    for (side, words, axis), sentences, statistics in zip(
        view.sides(view.cells), (scorer.source, scorer.target), (parameters.source, parameters.target), strict=True
    ):
        entries = sentences.entries[words.ids, WORD]
        for name, values in (("rarity", statistics.rarity), ("unlinked", statistics.null)):
            logs = np.log(values[entries] + np.float32(1e-6))
            features[f"{side} {name}"] = logs[axis.words]
            features[f"previous {side} {name}"] = axis.beside(logs, -1)
            features[f"next {side} {name}"] = axis.beside(logs, 1)
    return features


def shapes(view: ChunkView) -> Features:
    """How alike the words are spelled, what kind of token each is, and where the link lies."""
    scorer, cells = cast(JointScorer, view.bound.scorers[JOINT]), view.cells
    features: Features = {
        "likeness": spelling_similarities(scorer.source.spellings, scorer.target.spellings, *_tokens(view))
    }
    shares = []
    for side, words, axis in view.sides(cells):
        for name, values in words.language.table(_kinds).items():
            features[f"{side} {name}"] = values[words.ids][axis.words]
        features[f"{side} length"] = np.log(axis.lengths, dtype=np.float32)
        features[f"{side} first"], features[f"{side} last"] = axis.positions == 0, axis.positions == axis.lengths - 1
        shares.append((axis.positions + np.float32(0.5)) / axis.lengths)
    return features | {"distance": np.abs(shares[0] - shares[1])}


def words(view: ChunkView) -> Features:
    """The two words and their neighbours by name, so that the gold can teach how each common word is linked."""
    features, paired = Features(), []
    for side, own, axis in view.sides(view.cells):
        labels = own.language.table(_word_labels).at(own.ids).compact()
        features |= _with_neighbours(side, labels, axis)
        scripts = own.language.table(_script_labels).at(own.ids)
        features |= _with_neighbours(f"{side} script", scripts, axis)
        paired.append(own.language.table(_paired_labels).at(own.ids[axis.words]))
    return features | {"pair": paired[0].paired(paired[1])}


def source_syntax(view: ChunkView) -> Features:
    return _syntax(view.source, view.cells.source)


def target_syntax(view: ChunkView) -> Features:
    return _syntax(view.target, view.cells.target)


def paired_syntax(view: ChunkView) -> Features:
    source, target = source_syntax(view), target_syntax(view)
    return {f"{name}s": cast(Labels, source[name]).paired(cast(Labels, target[name])) for name in ("tag", "relation")}


def vectors(view: ChunkView) -> Features:
    """The cosine of the two words' vectors, and how far it trails each word's best candidate."""
    cells, matrices = view.cells, []
    assert view.bound.evidence.vectors is not None
    for own, known in zip((view.source, view.target), view.bound.evidence.vectors, strict=True):
        used, numbers = np.unique(own.ids, return_inverse=True)
        matrices.append(_unit_vectors(known, [own.language.text.vocabulary[word] for word in used.tolist()])[numbers])
    cosines = np.zeros(len(cells), np.float32)
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        part = slice(start, start + _CELLS_AT_ONCE)
        cosines[part] = (matrices[0][cells.source.words[part]] * matrices[1][cells.target.words[part]]).sum(axis=1)
    return {"cosine": cosines, "known": cosines != 0} | _behind_best(view, cosines)


def encoder(view: ChunkView) -> Features:
    """An encoder's similarity, and the posteriors of the default aligner without its help."""
    cells, scorer = view.cells, cast("AssistedScorer", view.bound.scorers[ENCODER])
    features = _posteriors(view, JOINT)
    similarities = append_zero(scorer.similarities(view.chunk).values)
    cosines = similarities[cells.places]
    features |= {"cosine": cosines} | _behind_best(view, cosines)
    for down, right in ((-1, -1), (1, 1), (0, -1), (0, 1), (-1, 0), (1, 0)):
        features[f"cosine at {down:+},{right:+}"] = similarities[cells.moved(down, right)]
    return features


def _behind_best(view: ChunkView, cosines: np.ndarray) -> Features:
    features = Features()
    for side, _, axis in view.sides(view.cells):
        behind = axis.maxima(cosines)[axis.words] - cosines
        closeness = np.exp(-20 * behind)
        features[f"behind {side} word's best"] = behind
        features[f"{side} word's choice"] = closeness / np.maximum(axis.sums(closeness), 1)[axis.words]
    return features


def _tokens(view: ChunkView) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's two words, as ids of the text."""
    return view.source.ids[view.cells.source.words], view.target.ids[view.cells.target.words]


def _with_neighbours(name: str, labels: Labels, axis: Axis) -> Features:
    names, edge = [*labels.names, "(edge)"], len(labels.names)
    return {
        name: labels.at(axis.words),
        f"previous {name}": Labels(axis.beside(labels.ids, -1, edge), names),
        f"next {name}": Labels(axis.beside(labels.ids, 1, edge), names),
    }


def _syntax(own: ChunkWords, axis: Axis) -> Features:
    trees = own.language.text.trees
    assert trees is not None
    return {
        "tag": Labels(trees.tags[own.places][axis.words], trees.tag_names.words),
        "relation": Labels(trees.relations[own.places][axis.words], trees.relation_names.words),
    }


def _unit_vectors(known: Vectors, written: list[str]) -> np.ndarray:
    """Zeros for a word that has no vector."""
    matrix = np.zeros((len(written), known.matrix.shape[1]), np.float32)
    found = [number for number, word in enumerate(written) if word in known]
    matrix[found] = unit_length(known.matrix[[known.row(written[number]) for number in found]])
    return matrix


def _kinds(language: TextSide) -> dict[str, np.ndarray]:
    written = language.text.vocabulary.words
    return {
        "letters": np.log1p([len(form) for form in language.forms], dtype=np.float32),
        "capital": np.array([word[:1].isupper() for word in written], np.bool_),
        "number": np.array([word[:1].isdigit() for word in written], np.bool_),
        "punctuation": np.array([not any(map(str.isalnum, word)) for word in written], np.bool_),
    }


def _labels(names: list[str]) -> Labels:
    distinct, ids = Vocabulary.encode(names)
    return Labels(ids, distinct.words)


def _word_labels(language: TextSide) -> Labels:
    common = (language.ranks < min(_COMMON_WORDS, len(language.known))).tolist()
    return _labels([f if own else f"*{f[-ENDING_LETTERS:]}" for f, own in zip(language.forms, common, strict=True)])


def _paired_labels(language: TextSide) -> Labels:
    common = language.known.words[:_PAIRED_WORDS]
    return Labels(np.minimum(language.ranks, len(common)), [*common, "(other)"])


def _script_labels(language: TextSide) -> Labels:
    """The first word of the last letter's Unicode name: LATIN, HIRAGANA, CJK, DIGIT, COMMA..."""
    return _labels([unicodedata.name(form[-1:] or " ", "").partition(" ")[0] for form in language.forms])
