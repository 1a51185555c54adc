"""One number for each pair, from 0 (not a translation) to 1.

A pair may be bad in four ways: its sides are unrelated, or one is incomplete, untranslated or unknown text. The log
odds of each are a weighted sum of features, and together they give the probability that the pair is sound. That is
all but 1 for any long, sound pair, so the score is the probability times a factor for how literal the translation is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.alignment.joint.model import KIND, JointModel
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.quality.evidence import Evidence, Examiner
from syntalign.quality.languages import LanguageCheck, Languages
from syntalign.runtime.chunks import Chunk, map_in_order, split_by_cost
from syntalign.runtime.progress import progress

# benchmarks/score_fitting.py prints these.
UNRELATED = np.array([1.12, -1.26, -0.59, 1.91, -2.8])
INCOMPLETE = np.array([-10.27, -2.04, -0.38, 5.42, 0.12, 2.54, 12.46, -1.61, 3.67, 2.04, 4.52])

_FOREIGN_WEIGHT = 10.0
# The foreignness at which a pair is as likely bad as not, if its sides have the same words and if they do not.
_FOREIGN_IF_SAME = 0.5
_FOREIGN_OTHERWISE = 1.2
# Unknown words align with anything, so a side that has little else needs a rule of its own.
_STRANGE_WEIGHT = 2.0
_STRANGE_WORDS = 2.8
_UNDECIDED = 0.7  # The best score for sides with the same words, such as names: nothing shows that they are translated.
_LITERAL_SHARE = 0.05  # How much of a sound pair's score depends on its words' having links.
_LONGEST = 80  # The weights were fitted on few longer sentences, so these count as this long.
_CELLS_IN_A_CHUNK = 1 << 19


class Features(NamedTuple):
    """A row or a value for each pair."""

    unrelated: np.ndarray
    incomplete: np.ndarray
    coverage: np.ndarray
    foreignness: np.ndarray
    strangeness: np.ndarray
    same_words: np.ndarray


def can_score(model: Model) -> bool:
    return _joint_part(model) is not None


def check_can_score(model: Model) -> None:
    if not can_score(model):
        raise UsageError(f"this {model.name} model cannot score pairs; load a default model, or leave out --load")


def score_pairs(model: Model, bitext: Bitext, threads: int) -> np.ndarray:
    """A float32 score for each pair; 0 where a side is empty or too long. It rests on the model and that pair alone."""
    scores = np.zeros(len(bitext), np.float32)
    with progress("Scoring", len(bitext)) as advance:
        for chunk, features in pair_features(model, bitext, threads):
            scores[chunk.start : chunk.stop] = _weigh(features)
            advance(chunk.size)
    return scores * (bitext.alignable_lengths()[0] > 0)


def pair_features(model: Model, bitext: Bitext, threads: int) -> Iterator[tuple[Chunk, Features]]:
    check_can_score(model)
    joint = _joint_part(model)
    assert joint is not None
    scorer = joint.scorer(bitext)
    examine, check = Examiner(joint, scorer, bitext), LanguageCheck(joint, scorer, bitext)
    source_lengths, target_lengths = bitext.alignable_lengths()
    chunks = split_by_cost(source_lengths * target_lengths + 1, _CELLS_IN_A_CHUNK)

    def features_of(chunk: Chunk) -> Features:
        return _features(*examine(chunk), examine.usual_share, check(chunk))

    return zip(chunks, map_in_order(features_of, chunks, threads if len(chunks) > 1 else 1), strict=True)


def _weigh(features: Features) -> np.ndarray:
    log_odds = [
        np.zeros_like(features.coverage),
        (features.unrelated * UNRELATED).sum(axis=1),
        (features.incomplete * INCOMPLETE).sum(axis=1),
        _FOREIGN_WEIGHT * (features.foreignness - np.where(features.same_words, _FOREIGN_IF_SAME, _FOREIGN_OTHERWISE)),
        _STRANGE_WEIGHT * (features.strangeness - _STRANGE_WORDS),
    ]
    scores = np.exp(-np.logaddexp.reduce(log_odds)) * (1 - _LITERAL_SHARE * (1 - features.coverage))
    return np.where(features.same_words, np.minimum(scores, _UNDECIDED), scores)


def _features(source: Evidence, target: Evidence, usual_share: float, languages: Languages) -> Features:
    letter_ratio = np.log((target.letters + 3) / (source.letters + 3))
    target_is_longer = letter_ratio + np.log((target.words + 1) / (source.words + 1)) > 0
    longer = Evidence(*(np.where(target_is_longer, *pair) for pair in zip(target, source, strict=True)))
    shorter = Evidence(*(np.where(target_is_longer, *pair) for pair in zip(source, target, strict=True)))
    excess = np.where(target_is_longer, letter_ratio, -letter_ratio)
    words = np.clip((source.words + target.words) / 2, 1, _LONGEST)
    gain, ones = (source.gain + target.gain) / 2, np.ones_like(words)
    unrelated = [ones, gain, gain * np.sqrt(words), excess, usual_share * ones]
    incomplete = [
        ones,
        np.log(words),
        1 / np.sqrt(words),
        np.minimum(excess, 0.5),
        excess * np.sqrt(words),
        longer.closed > shorter.closed,
        usual_share * np.sqrt(longer.last_gap / (longer.words + 1)),
        np.log1p(longer.last_gap),
        np.log1p(longer.gap),
        shorter.linked,
        longer.linked,
    ]
    coverage = (source.coverage + target.coverage) / 2
    return Features(np.column_stack(unrelated), np.column_stack(incomplete), coverage, *languages)


def _joint_part(model: Model) -> JointModel | None:
    """The default aligner itself, or the one inside a model that an encoder assists or that learned from gold links."""
    inner = getattr(getattr(model, "evidence", None), "models", {}).get(KIND, model)
    inner = getattr(inner, "joint", inner)
    return inner if isinstance(inner, JointModel) else None
