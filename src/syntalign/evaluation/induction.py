"""Dictionary induction: how often a word's nearest foreign words hold a listed translation."""

from collections.abc import Container, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.vectors import Vectors, unit_length
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError
from syntalign.evaluation.vector_lookup import VectorsByLanguage
from syntalign.formats.word_pairs import MAX_SYNONYMS, WordPair
from syntalign.runtime.progress import log, progress

RETRIEVALS = ("cosine", "csls")
CSLS_NEIGHBOURS = 10

_SCORES_AT_ONCE = 1 << 23
# Xu et al. (2018) keep the words seen 1,000 times in about 50 million.
_TOKENS_FOR_EACH_OCCURRENCE = 50_000


@dataclass(frozen=True)
class InductionScores:
    """Scores in percent, over the `covered` words. `coverage` is their percentage of the dictionary's `words`.

    `identical` words are left out because their only translation with a vector is the same string. Each covered word
    was compared with all the `candidates`. `sides` says whose vectors the words and their translations got.
    """

    precision_at_1: float
    precision_at_10: float
    mrr: float
    coverage: float
    covered: int
    words: int
    identical: int
    candidates: int
    retrieval: str
    sides: tuple[str, str]


class RankingMetrics(NamedTuple):
    precision_at_1: float
    precision_at_10: float
    words: int
    mrr: float


def induction_scores(
    pairs: list[WordPair],
    sides: VectorsByLanguage,
    *,
    retrieval: str = "cosine",
    reverse: bool = False,
    keep_identical: bool = False,
) -> InductionScores:
    """With no covered word, the scores are NaN."""
    columns = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    source, target = sides.choose(*columns, across=True)
    if (source, target) != VectorsByLanguage(source, target, unassigned=True).choose(*columns, across=True):
        log.warning("The vectors know more of the dictionary's words the other way round; are the two files swapped?")
    if reverse:
        source, target, pairs = target, source, [(translation, word) for word, translation in pairs]
    forms = [(source.form(word), target.form(translation)) for word, translation in pairs]
    known = [(word, translation) for word, translation in forms if word and translation]
    gold = in_vocabulary_gold(known, source.words, target.words, keep_identical=keep_identical)
    found = rank_translations(gold, source.vectors, target.vectors, csls=retrieval == "csls")
    words = len({source.form(word) or fold(word) for word, _ in pairs})
    return InductionScores(
        precision_at_1=100 * found.precision_at_1,
        precision_at_10=100 * found.precision_at_10,
        mrr=100 * found.mrr,
        coverage=100 * found.words / max(words, 1),
        covered=found.words,
        words=words,
        identical=len({word for word, _ in known}) - len(gold),
        candidates=len(target.vectors),
        retrieval=retrieval,
        sides=(source.name, target.name),
    )


def in_vocabulary_gold(
    entries: Iterable[WordPair],
    source_words: Container[str],
    target_words: Container[str],
    *,
    keep_identical: bool = False,
) -> dict[str, set[str]]:
    """Each known source word's known translations. A word that is its own translation tests nothing."""
    gold: dict[str, set[str]] = {}
    for word, translation in entries:
        if (keep_identical or word != translation) and word in source_words and translation in target_words:
            gold.setdefault(word, set()).add(translation)
    return gold


def rank_translations(
    gold: Mapping[str, Set[str]], source: Vectors, target: Vectors, *, csls: bool = False
) -> RankingMetrics:
    """Rank all target words for each word of `gold`, which `in_vocabulary_gold` made. Ties count against the word.

    CSLS (Conneau et al. 2018) is 2 cos(x, y) - r(x) - r(y), where r is a word's mean cosine with its nearest foreign
    words. It marks down the hubs that are near everything. r(x) changes no ranking, and is left out.
    """
    if not gold:
        return RankingMetrics(float("nan"), float("nan"), 0, float("nan"))
    words, candidates = list(gold), unit_length(target.matrix)
    penalties = _hubness(candidates, unit_length(source.matrix)) / 2 if csls else 0
    found = []
    at_once = max(1, _SCORES_AT_ONCE // len(candidates))
    for start in range(0, len(words), at_once):
        queries = words[start : start + at_once]
        cosines = unit_length(np.array([source[word] for word in queries])) @ candidates.T
        for word, scores in zip(queries, cosines - penalties, strict=True):
            right = list({target.row(translation) for translation in gold[word]})
            best = scores[right].max()
            found.append(1 + np.count_nonzero(scores >= best) - np.count_nonzero(scores[right] == best))
    ranks = np.array(found)
    return RankingMetrics(
        float(np.mean(ranks == 1)), float(np.mean(ranks <= 10)), len(ranks), float(np.mean(1 / ranks))
    )


def _hubness(words: np.ndarray, foreign: np.ndarray) -> np.ndarray:
    """Each word's mean cosine with its nearest foreign words. Both matrices have rows of length 1."""
    nearest = min(CSLS_NEIGHBOURS, len(foreign))
    at_once = max(1, _SCORES_AT_ONCE // len(foreign))
    means = np.empty(len(words), np.float32)
    with progress("Finding hubs", len(words)) as advance:
        for start in range(0, len(words), at_once):
            cosines = words[start : start + at_once] @ foreign.T
            cosines.partition(-nearest)
            means[start : start + at_once] = cosines[:, -nearest:].mean(axis=1)
            advance(len(cosines))
    return means


def scaled_cut_off(text: Text) -> int:
    return max(round(len(text.tokens.values) / _TOKENS_FOR_EACH_OCCURRENCE), 1)


def frequent_words(text: Text, cut_off: int) -> set[str]:
    forms, form_ids = text.vocabulary.merged(fold)
    return {forms[form] for form in np.flatnonzero(np.bincount(form_ids, text.word_counts()) >= cut_off).tolist()}


def single_words(wordnet: dict[str, list[str]], frequent: Container[str] | None, name: str) -> dict[str, set[str]]:
    """Each synset's lemmas of one word, in lower case."""
    synsets = {}
    for synset, lemmas in wordnet.items():
        words = {fold(lemma) for lemma in lemmas if len(lemma.split()) == 1}
        synsets[synset] = words if frequent is None else {word for word in words if word in frequent}
        if len(synsets[synset]) > MAX_SYNONYMS:
            raise InputError(f"synset {synset} has more than {MAX_SYNONYMS} words; is this a wordnet?", name)
    return synsets
