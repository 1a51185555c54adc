"""One number for each pair, from 0 (not a translation) to 1.

A pair may be bad in four ways: its sides are unrelated, or one is incomplete, untranslated or unknown text. The log
odds of each are a weighted sum of features, and together they give the probability that the pair is sound. That is
all but 1 for any long, sound pair, so the score is the probability times a factor for how literal the translation is.

With an encoder, the first two log odds have other weights and more features, as far as the encoder is trusted.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.alignment.encoder.encoding import open_encoder
from syntalign.alignment.joint.model import JointModel, joint_and_encoder
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.errors import UsageError
from syntalign.quality.encoder_evidence import EncoderCheck, EncoderEvidence
from syntalign.quality.evidence import ChunkTokens, LanguageCheck, LanguageEvidence, LinkCheck, SideEvidence
from syntalign.quality.verdicts import Fault, Side, Verdicts
from syntalign.runtime.checkpoints import checkpoint_depends_on_large
from syntalign.runtime.chunks import Chunk, split_by_cost
from syntalign.runtime.passes import results_over
from syntalign.runtime.progress import progress

# benchmarks/score_fitting.py prints these.
UNRELATED = np.array([1.12, -1.26, -0.59, 1.91, -2.8])
INCOMPLETE = np.array([-10.27, -2.04, -0.38, 5.42, 0.12, 2.54, 12.46, -1.61, 3.67, 2.04, 4.52])
UNRELATED_WITH_ENCODER = np.array([-4.65, -2.41, -0.34, 1.67, -1.85, 3.09, 4.81, -0.76, -2.58, 0.76, 0.52])
INCOMPLETE_WITH_ENCODER = np.array(
    [-2.35, -2.1, -2.1, 4.79, 0.56, 2.92, 2.76, 0.04, 0.78, 0.43, 0.12, -3.04, 0.63, -2.21, 2.26, 1.22, 0.01]
)

_FOREIGN_WEIGHT = 10.0
# The foreignness at which a pair is as likely bad as not, if its sides have the same words and if they do not.
_FOREIGN_IF_SAME = 0.5
_FOREIGN_OTHERWISE = 1.2
# Unknown words align with anything, so a side that has little else needs a rule of its own.
_STRANGE_WEIGHT = 2.0
_STRANGE_WORDS = 2.8
# An encoder reads words that the model has never met. So the rule fades as such words become usual, up to this share.
_MOSTLY_NEW_WORDS = 0.4
_UNDECIDED = 0.7  # The best score for sides with the same words, such as names: nothing shows that they are translated.
_LITERAL_SHARE = 0.05  # How much of a sound pair's score depends on its words' having links.
_LONGEST = 80  # The weights were fitted on few longer sentences, so these count as this long.
_CELLS_IN_A_CHUNK = 1 << 19
_TOKENS_IN_A_CHUNK = 1 << 20


class PairFeatures(NamedTuple):
    """A row or a value for each pair."""

    unrelated: np.ndarray
    incomplete: np.ndarray
    coverage: np.ndarray
    foreignness: np.ndarray
    strangeness: np.ndarray
    same_words: np.ndarray
    trust: np.ndarray | None = None  # In the encoder, from 0 to 1. Its features follow the others in both tables.


def can_score(model: Model) -> bool:
    return joint_and_encoder(model)[0] is not None


def check_can_score(model: Model) -> None:
    """Refuse a model without the default aligner, or with an encoder that cannot run."""
    joint, encoder = joint_and_encoder(model)
    if joint is None:
        raise UsageError(
            f"this {model.name} model cannot score pairs; load a default model, with or without an encoder, "
            "or leave out --load"
        )
    if encoder is not None:
        open_encoder(encoder)


def judge_pairs(bitext: Bitext, model_for: Callable[[Bitext], Model], *, trains: bool, threads: int) -> Verdicts:
    """`model_for` is called once. It gives a loaded model or, if it `trains`, one of the text that it is given."""
    return _verdicts(model_for(without_copies(bitext) if trains else bitext), bitext, threads)


def score_pairs(model: Model, bitext: Bitext, threads: int) -> np.ndarray:
    """A float32 score for each pair; 0 where a side is empty or too long. It rests on the model and that pair alone."""
    return _verdicts(model, bitext, threads).scores


def _verdicts(model: Model, bitext: Bitext, threads: int) -> Verdicts:
    checkpoint_depends_on_large("corpus", bitext)
    checkpoint_depends_on_large("model", model, model.stored)
    scorer = PairScorer(model, bitext)
    scores, faults, sides = (np.zeros(len(bitext), kind) for kind in (np.float32, np.uint8, np.uint8))
    with progress("Scoring", len(bitext)) as advance:
        results = results_over(scorer.chunks, scorer, threads=threads, description="judging")
        for chunk, found in zip(scorer.chunks, results, strict=True):
            scores[slice(*chunk)], faults[slice(*chunk)], sides[slice(*chunk)] = found
            advance(chunk.size)
    for side, text in ((Side.SOURCE, bitext.source), (Side.TARGET, bitext.target)):
        is_empty = text.tokens.lengths == 0
        faults[is_empty], sides[is_empty] = Fault.EMPTY, side
    return Verdicts(scores, faults, sides, model)


class PairScorer:
    """A model bound to a bitext. Threads or a cluster's workers call it at once, on its `chunks`."""

    def __init__(self, model: Model, bitext: Bitext) -> None:
        check_can_score(model)
        joint, encoder = joint_and_encoder(model)
        assert joint is not None
        scorer = joint.scorer(bitext)
        self._links, self._languages = LinkCheck(joint, scorer, bitext), LanguageCheck(joint, scorer, bitext)
        self._lengths = bitext.alignable_lengths()[0]
        self._encoder: EncoderCheck | None = None
        if encoder is None:
            self.chunks = bitext.chunks(_CELLS_IN_A_CHUNK, per_pair=1)
        else:
            opened = open_encoder(encoder)
            self._encoder, self.chunks = EncoderCheck(opened, joint, bitext), opened.chunks(bitext)
            self._excused = min(_new_share(joint) / _MOSTLY_NEW_WORDS, 1)

    def __call__(self, chunk: Chunk) -> list[np.ndarray]:
        scores, faults = weigh(self.features(chunk))
        scores = (scores * (self._lengths[chunk.start : chunk.stop] > 0)).astype(np.float32)
        return [scores, faults, np.full(chunk.size, Side.NEITHER, np.uint8)]

    def features(self, chunk: Chunk) -> PairFeatures:
        languages, encoded = self._languages(chunk), None
        if self._encoder is not None:
            encoded = self._encoder(chunk)
            languages = languages._replace(strangeness=languages.strangeness * (1 - self._excused * encoded.trust))
        return _features(*self._links(chunk), self._links.usual_share, languages, encoded)


def _new_share(model: JointModel) -> float:
    """About what share of the words of further text have a stem that the model has not met, on the worse side."""
    stems = [np.bincount(side.stem_entries, side.occurrences) for side in (model.source, model.target)]
    return max(float(counts[counts <= 1].sum() / counts.sum()) for counts in stems)


def weigh(features: PairFeatures) -> tuple[np.ndarray, np.ndarray]:
    log_odds = [
        np.zeros_like(features.coverage),
        _log_odds(features.unrelated, UNRELATED, UNRELATED_WITH_ENCODER, features.trust),
        _log_odds(features.incomplete, INCOMPLETE, INCOMPLETE_WITH_ENCODER, features.trust),
        _FOREIGN_WEIGHT * (features.foreignness - np.where(features.same_words, _FOREIGN_IF_SAME, _FOREIGN_OTHERWISE)),
        _STRANGE_WEIGHT * (features.strangeness - _STRANGE_WORDS),
    ]
    scores = np.exp(-np.logaddexp.reduce(log_odds)) * (1 - _LITERAL_SHARE * (1 - features.coverage))
    faults = np.array([Fault.UNRELATED, Fault.TRUNCATED, Fault.UNTRANSLATED, Fault.WRONG_LANGUAGE], np.uint8)
    likeliest = faults[np.argmax(log_odds[1:], axis=0)]
    return np.where(features.same_words, np.minimum(scores, _UNDECIDED), scores), likeliest


def _log_odds(table: np.ndarray, alone: np.ndarray, with_encoder: np.ndarray, trust: np.ndarray | None) -> np.ndarray:
    plain: np.ndarray = (table[:, : len(alone)] * alone).sum(axis=1)
    return plain if trust is None else plain + trust * ((table * with_encoder).sum(axis=1) - plain)


def _features(
    source: SideEvidence,
    target: SideEvidence,
    usual_share: float,
    languages: LanguageEvidence,
    encoded: EncoderEvidence | None,
) -> PairFeatures:
    letter_ratio = np.log((target.letters + 3) / (source.letters + 3))
    target_is_longer = letter_ratio + np.log((target.words + 1) / (source.words + 1)) > 0
    longer = SideEvidence(*(np.where(target_is_longer, *pair) for pair in zip(target, source, strict=True)))
    shorter = SideEvidence(*(np.where(target_is_longer, *pair) for pair in zip(source, target, strict=True)))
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
    trust = None
    if encoded is not None:
        trust, likeness = encoded.trust, encoded.likeness
        long, short = np.where(target_is_longer, [encoded.target, encoded.source], [encoded.source, encoded.target])
        (long_matched, long_gap, long_last_gap), short_matched = long, short[0]
        unrelated += [
            usual_share * gain,
            np.log(words),
            likeness,
            likeness * np.log(words),
            encoded.spread,
            np.maximum(long_matched, short_matched),
        ]
        incomplete += [
            usual_share * ones,
            likeness,
            long_matched,
            short_matched,
            np.log1p(long_gap),
            np.log1p(long_last_gap),
        ]
    return PairFeatures(np.column_stack(unrelated), np.column_stack(incomplete), coverage, *languages, trust)


def without_copies(bitext: Bitext) -> Bitext:
    """The text to train on when its own pairs are to be scored: pairs with equal sides are emptied, unless all are.

    They would teach a model that words translate as themselves, and blur which language a word belongs to.
    """
    copies = _copies(bitext)
    if not copies.any() or not bitext.alignable_lengths()[0][~copies].any():
        return bitext
    return Bitext(_emptied(bitext.source, copies), _emptied(bitext.target, copies))


def _copies(bitext: Bitext) -> np.ndarray:
    as_target = bitext.target.vocabulary.ids(bitext.source.vocabulary.words)
    lengths = bitext.source.tokens.lengths
    copies = lengths == bitext.target.tokens.lengths
    for chunk in split_by_cost(lengths, _TOKENS_IN_A_CHUNK):
        source, target = ChunkTokens.of(bitext.source, chunk), ChunkTokens.of(bitext.target, chunk)
        found = copies[chunk.start : chunk.stop]
        compared = found[source.pairs]
        differs = as_target[source.ids[compared]] != target.ids[found[target.pairs]]
        found[source.pairs[compared][differs]] = False
    return copies


def _emptied(text: Text, sentences: np.ndarray) -> Text:
    lengths = text.tokens.lengths
    kept = text.tokens.values[np.repeat(~sentences, lengths)]
    return Text(Ragged(kept, offsets_from(lengths * ~sentences)), text.vocabulary)
