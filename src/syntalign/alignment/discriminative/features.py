"""Features of a link's two words, beyond those of the papers."""

import unicodedata
from typing import TYPE_CHECKING, cast

import numpy as np

from syntalign.alignment.discriminative.cells import Axis, or_zero
from syntalign.alignment.discriminative.columns import Features, Labels
from syntalign.alignment.discriminative.evidence import ENCODER, JOINT
from syntalign.alignment.discriminative.link_features import log_odds
from syntalign.alignment.discriminative.view import Language, View, Words
from syntalign.alignment.discriminative.word_pairs import likenesses, link_counts
from syntalign.alignment.joint.scoring import JointScorer
from syntalign.alignment.joint.words import ENDING_LETTERS, STEM, WORD
from syntalign.data.vectors import Vectors, unit_length
from syntalign.data.vocabulary import Vocabulary

if TYPE_CHECKING:
    from syntalign.alignment.encoder.scoring import AssistedScorer

# A word is its own label if it is among so many commonest ones; a rarer one goes by its ending.
_COMMON_WORDS = 300
_PAIRED_WORDS = 60
_CELLS_AT_ONCE = 1 << 14


def best_posteriors(view: View) -> Features:
    return _posteriors(view, ENCODER if ENCODER in view.reader.scorers else JOINT)


def _posteriors(view: View, model: str) -> Features:
    """Each direction's probability for the link, and for leaving either word unlinked."""
    cells, features = view.cells, Features()
    for name, matrices, axis in zip(
        ("forward", "reverse"), view.posteriors(model), (cells.target, cells.source), strict=True
    ):
        values = matrices.values[cells.places]
        linked = np.minimum(axis.sums(values), 1)
        features |= {name: values, f"{name} log-odds": log_odds(values), f"{name} linked": linked[axis.words]}
    return features


def stems(view: View) -> Features:
    """How often the corpus links the two words, and their stems; and how often it links each at all."""
    scorer, features = cast(JointScorer, view.reader.scorers[JOINT]), Features()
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


def shapes(view: View) -> Features:
    """How alike the words are spelled, what kind of token each is, and where the link lies."""
    scorer, cells = cast(JointScorer, view.reader.scorers[JOINT]), view.cells
    features: Features = {"likeness": likenesses(scorer.source.spellings, scorer.target.spellings, *_tokens(view))}
    shares = []
    for side, words, axis in view.sides(cells):
        for name, values in words.language.table(_kinds).items():
            features[f"{side} {name}"] = values[words.ids][axis.words]
        features[f"{side} length"] = np.log(axis.lengths, dtype=np.float32)
        features[f"{side} first"], features[f"{side} last"] = axis.positions == 0, axis.positions == axis.lengths - 1
        shares.append((axis.positions + np.float32(0.5)) / axis.lengths)
    return features | {"distance": np.abs(shares[0] - shares[1])}


def words(view: View) -> Features:
    """The two words and their neighbours by name, so that the gold can teach how each common word is linked."""
    features, paired = Features(), []
    for side, own, axis in view.sides(view.cells):
        labels = own.language.table(_word_labels).at(own.ids).compact()
        features |= _with_neighbours(side, labels, axis)
        scripts = own.language.table(_script_labels).at(own.ids)
        features |= _with_neighbours(f"{side} script", scripts, axis)
        paired.append(own.language.table(_paired_labels).at(own.ids[axis.words]))
    return features | {"pair": paired[0].paired(paired[1])}


def source_syntax(view: View) -> Features:
    return _syntax(view.source, view.cells.source)


def target_syntax(view: View) -> Features:
    return _syntax(view.target, view.cells.target)


def paired_syntax(view: View) -> Features:
    source, target = source_syntax(view), target_syntax(view)
    return {f"{name}s": cast(Labels, source[name]).paired(cast(Labels, target[name])) for name in ("tag", "relation")}


def vectors(view: View) -> Features:
    """The cosine of the two words' vectors, and how far it trails each word's best candidate."""
    cells, matrices = view.cells, []
    assert view.reader.evidence.vectors is not None
    for own, known in zip((view.source, view.target), view.reader.evidence.vectors, strict=True):
        used, numbers = np.unique(own.ids, return_inverse=True)
        matrices.append(_unit_vectors(known, [own.language.text.vocabulary[word] for word in used.tolist()])[numbers])
    cosines = np.zeros(len(cells), np.float32)
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        part = slice(start, start + _CELLS_AT_ONCE)
        cosines[part] = (matrices[0][cells.source.words[part]] * matrices[1][cells.target.words[part]]).sum(axis=1)
    return {"cosine": cosines, "known": cosines != 0} | _behind_best(view, cosines)


def encoder(view: View) -> Features:
    """An encoder's similarity, and the posteriors of the default aligner without its help."""
    cells, scorer = view.cells, cast("AssistedScorer", view.reader.scorers[ENCODER])
    features = _posteriors(view, JOINT)
    similarities = or_zero(scorer.similarities(view.chunk).values)
    cosines = similarities[cells.places]
    features |= {"cosine": cosines} | _behind_best(view, cosines)
    for down, right in ((-1, -1), (1, 1), (0, -1), (0, 1), (-1, 0), (1, 0)):
        features[f"cosine at {down:+},{right:+}"] = similarities[cells.moved(down, right)]
    return features


def _behind_best(view: View, cosines: np.ndarray) -> Features:
    features = Features()
    for side, _, axis in view.sides(view.cells):
        behind = axis.maxima(cosines)[axis.words] - cosines
        closeness = np.exp(-20 * behind)
        features[f"behind {side} word's best"] = behind
        features[f"{side} word's choice"] = closeness / np.maximum(axis.sums(closeness), 1)[axis.words]
    return features


def _tokens(view: View) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's two words, as ids of the text."""
    return view.source.ids[view.cells.source.words], view.target.ids[view.cells.target.words]


def _with_neighbours(name: str, labels: Labels, axis: Axis) -> Features:
    names, edge = [*labels.names, "(edge)"], len(labels.names)
    return {
        name: labels.at(axis.words),
        f"previous {name}": Labels(axis.beside(labels.ids, -1, edge), names),
        f"next {name}": Labels(axis.beside(labels.ids, 1, edge), names),
    }


def _syntax(own: Words, axis: Axis) -> Features:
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


def _kinds(language: Language) -> dict[str, np.ndarray]:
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


def _word_labels(language: Language) -> Labels:
    common = (language.ranks < min(_COMMON_WORDS, len(language.known))).tolist()
    return _labels([f if own else f"*{f[-ENDING_LETTERS:]}" for f, own in zip(language.forms, common, strict=True)])


def _paired_labels(language: Language) -> Labels:
    common = language.known.words[:_PAIRED_WORDS]
    return Labels(np.minimum(language.ranks, len(common)), [*common, "(other)"])


def _script_labels(language: Language) -> Labels:
    """The first word of the last letter's Unicode name: LATIN, HIRAGANA, CJK, DIGIT, COMMA..."""
    return _labels([unicodedata.name(form[-1:] or " ", "").partition(" ")[0] for form in language.forms])
