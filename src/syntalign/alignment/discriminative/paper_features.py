"""The features of Taskar, Lacoste-Julien and Klein (2005), and the variant of Cherry and Lin (2006)."""

import re
import unicodedata
from collections.abc import Callable
from itertools import islice

import numpy as np

from syntalign.alignment.cells import Cells, append_zero, spelling_similarities
from syntalign.alignment.contract import FORWARD, REVERSE
from syntalign.alignment.discriminative.columns import Features, Labels
from syntalign.alignment.discriminative.feature_inputs import DICE, IBM4, PHI2, ChunkView, TextSide
from syntalign.alignment.joint.words import Spellings, spell, spellings_of
from syntalign.data.vocabulary import Vocabulary

_COMMON_WORDS = 5
_SHORT = 3  # letters; the paper gives no figure
_VOWELS = re.compile("[aeiouy]")


def dice(view: ChunkView) -> Features:
    return _association(view.cells, view.posteriors(DICE)[0].values)


def dice_rivals(view: ChunkView) -> Features:
    """Not in the paper. Any two common words have a high Dice score, so these say how much one stands out."""
    scores = np.maximum(view.posteriors(DICE)[0].values[view.cells.places], 0)
    sides = view.sides(view.cells)
    rank = np.log1p(np.minimum(*(words.language.ranks[words.ids][axis.words] for _, words, axis in sides)))
    features: Features = {"commoner word's rank": rank, "score times rank": scores * rank}
    for side, _, axis in sides:
        features[f"share of {side} word's best"] = scores / (axis.maxima(scores)[axis.words] + 1e-6)
    return features


def phi2(view: ChunkView) -> Features:
    """The root is the correlation coefficient, which is spread more evenly."""
    return _association(view.cells, np.sqrt(np.maximum(view.posteriors(PHI2)[0].values, 0)))


def link_probability(view: ChunkView) -> Features:
    """Its root, which did better on the dev pairs."""
    table, every = view.bound.evidence.link_probabilities, Cells.every(view.cells.rows, view.cells.columns)
    assert table is not None
    ranks = [words.language.ranks[words.ids][axis.words] for _, words, axis in view.sides(every)]
    return _association(view.cells, np.sqrt(table.of(*ranks)))


def position(view: ChunkView) -> Features:
    distances = _distances(view.cells)
    return {"distance": distances, "square": distances * distances, "root": np.sqrt(distances)}


def spelling(view: ChunkView) -> Features:
    (source, source_ids), (target, target_ids) = (
        (words.language, words.ids[axis.words]) for _, words, axis in view.sides(view.cells)
    )
    features = Features()
    for name, forms in (("same", _forms), ("same without accents", _bare), ("same without vowels", _consonants)):
        keys = source.table(forms)[source_ids]
        features[name] = (keys == target.table(forms)[target_ids]) & (keys != 0)
    ranks = np.log1p(source.ranks)[source_ids], np.log1p(target.ranks)[target_ids]
    return features | {
        "common subsequence": spelling_similarities(
            source.table(_spellings), target.table(_spellings), source_ids, target_ids
        ),
        "both short": source.table(_short)[source_ids] & target.table(_short)[target_ids],
        "rank difference": np.abs(ranks[0] - ranks[1]),
    }


def common_words(view: ChunkView) -> Features:
    """Which two of each language's five commonest words these are, punctuation aside."""
    source, target = (
        words.language.table(_commonest).at(words.ids[axis.words]) for _, words, axis in view.sides(view.cells)
    )
    both = (source.ids > 0) & (target.ids > 0)
    return {"pair": source._replace(ids=source.ids * both).paired(target._replace(ids=target.ids * both))}


def ibm4(view: ChunkView) -> Features:
    cells = view.cells
    forward, reverse = (
        cells.holding(links) for links in view.bound.scorers[IBM4].best_links(view.chunk, (FORWARD, REVERSE))
    )
    return {"forward": forward, "reverse": reverse, "both": forward & reverse}


def _association(cells: Cells, scores: np.ndarray) -> Features:
    """`scores` has a value for every place."""
    own = scores[cells.places]
    return {
        "score": own,
        "times proximity": own * (1 - _distances(cells)),
        "of the next words": append_zero(scores)[cells.moved(1, 1)],
    }


def _distances(cells: Cells) -> np.ndarray:
    source, target = ((axis.positions + 1) / axis.lengths for axis in (cells.source, cells.target))
    distances: np.ndarray = np.abs(source - target).astype(np.float32)
    return distances


def _keys(language: TextSide, form: Callable[[str], str]) -> np.ndarray:
    """Numbers that are equal where the forms are, in either language, and 0 for an empty form. None is stored."""
    return np.array([hash(form(word)) for word in language.forms], np.int64)


def _without_accents(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))


def _forms(language: TextSide) -> np.ndarray:
    return _keys(language, str)


def _bare(language: TextSide) -> np.ndarray:
    return _keys(language, _without_accents)


def _consonants(language: TextSide) -> np.ndarray:
    return _keys(language, lambda word: _VOWELS.sub("", _without_accents(word)))


def _spellings(language: TextSide) -> Spellings:
    return spellings_of([spell(form) for form in language.forms])


def _short(language: TextSide) -> np.ndarray:
    return np.array([len(form) <= _SHORT for form in language.forms], np.bool_)


def _commonest(language: TextSide) -> Labels:
    """Label 0 is for all the other words."""
    common = list(islice((word for word in language.known.words if any(map(str.isalnum, word))), _COMMON_WORDS))
    return Labels(Vocabulary(common).ids(language.forms) + 1, ["(other)", *common])
