"""One number for each pair, from 0 (not a translation) to 1, and its likeliest fault.

The classifier gives the log odds of each fault, and rules add those of conflicts. Together they give the probability
that the pair is sound. That is all but 1 for any long, sound pair, so the score is the probability times a factor for
how literal the translation is.

In a corpus of unrelated pairs, the model learns nothing by which to tell that a pair is unrelated. But the slight
evidence of many pairs adds up: the more of a corpus or of a stretch is bad, the more a pair must prove.
"""

from collections.abc import Callable, Sequence

import numpy as np

from syntalign.alignment.contract import Model
from syntalign.alignment.encoder.encoding import open_encoder
from syntalign.alignment.joint.model import joint_and_encoder
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.linking.in_step import Slip, find_slips
from syntalign.quality.classifier import ADDED_ODDS, CLASSES, FOR_ENCODERS, PLAIN, fitted_classifier, tables
from syntalign.quality.conflicts import CONFLICT_KINDS, ConflictCheck
from syntalign.quality.evidence import PairEvidence, PairFeatures
from syntalign.quality.judged_text import PAIRS_AT_ONCE, JudgedText, to_learn_from
from syntalign.quality.odds import expit, logit
from syntalign.quality.own_links import without_repeats
from syntalign.quality.verdicts import Fault, FaultySide, Verdicts
from syntalign.runtime.checkpoints import checkpoint_depends_on_large, checkpoint_of_version_1
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.mapped import block_slices, mapped_zeros
from syntalign.runtime.passes import results_over
from syntalign.runtime.progress import log, progress

USUAL_SHARE = 0.1  # Of unrelated pairs, in the text that the classifier was fitted on.
# Added to the classifier's log odds, so that about 98% of the dev sets' untouched pairs score 0.5 or more.
_STRICTNESS = {Fault.UNRELATED: 0.0, Fault.TRUNCATED: -0.7, Fault.WRONG_LANGUAGE: 0.4, Fault.UNTRANSLATED: 0.3}
# Taken off them under a model of the fewer tokens, which knows next to nothing. Nothing is, from the more on.
_BENEFIT_OF_DOUBT, _FEW_TOKENS = 2.0, (30, 2000)
_MOST_FOR_REPEATS = 2.0  # A pair that repeats is most often a set phrase. That excuses anything but being unrelated.
_FOR_A_COUNT = 4.0  # What the classifier makes of a lost placeholder, which is no fault in a singular.
_NAME_ODDS = -4.0  # For a copy with no more than one word in lower case, and none that belongs to one language.
# Added where the sides are out of step, or not parallel.
_SLIP_ODDS = 3.5
_CONFLICT_ODDS = {Fault.PLACEHOLDER: 4.0, Fault.TAG: 3.5, Fault.NUMBER: 3.0, Fault.NEGATION: 1.5}
_SURE = 2.0  # A fault with higher log odds than this is named before a conflict.
_WORDLESS_ODDS, _WORDS_OF_A_NUMBER = 6.0, 3  # For a side without words, where the other has more than a number takes.
_UNDECIDED = 0.7  # The best score for sides with the same words, such as names: nothing shows that they are translated.
_LITERAL_SHARE = 0.05  # How much of a sound pair's score depends on its words' having links.

_NEIGHBOURS = 25  # On either side of a pair.
_USUAL_PAIRS, _CORPUS_PAIRS = 10, 2  # For how many pairs the usual share counts in a corpus, and that in a stretch.
_MANY_BAD = 0.25  # Up to this share, a pair is judged by itself.
_ROUNDS = 30
# Where less than this share of the pairs surely have one of these faults, it takes higher log odds, by up to so much.
# In a clean corpus, a slight sign of one is nearly always a free translation. The share counts as so many pairs.
_RARE_FAULTS = {Fault.UNRELATED: 0.7, Fault.TRUNCATED: 3.0, Fault.WRONG_LANGUAGE: 1.0}
_RARE_SHARE, _RARE_PAIRS, _BEYOND_DOUBT = 0.005, 200, 4.0
_STEEPNESS = 1.5  # Over 1, since false alarms make up much of a low share.
_CELLS_IN_A_CHUNK, _CELLS_FOR_A_PAIR = 1 << 20, 200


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


def judge_pairs(
    bitext: Bitext,
    model_for: Callable[[Bitext], Model],
    *,
    trains: bool,
    threads: int,
    slips: Sequence[Slip] | None = None,
) -> Verdicts:
    """`model_for` is called once. It gives a loaded model or, if it `trains`, one of the text that it is given."""
    if checkpoint := checkpoint_of_version_1():
        log.info("The checkpoint's scores are those of an older release, so the pairs are scored anew.")
        checkpoint.forget_the_rest()
    judged = JudgedText(bitext)
    model = model_for(to_learn_from(bitext, judged) if trains else bitext)
    checkpoint_depends_on_large("corpus", bitext)
    checkpoint_depends_on_large("model", model, model.stored)
    scorer = PairScorer(model, bitext, judged, threads=threads, is_loaded=not trains)
    odds, reasons = mapped_zeros(len(bitext), np.float32, 4), mapped_zeros(len(bitext), np.uint8, 2)
    with progress("Scoring", len(bitext)) as advance:
        results = results_over(scorer.chunks, scorer, threads=threads, description="judging")
        for chunk, found in zip(scorer.chunks, results, strict=True):
            odds[slice(*chunk)], reasons[slice(*chunk)] = found
            advance(chunk.size)
    scores, faults, sides = (mapped_zeros(len(bitext), dtype) for dtype in (np.float32, np.uint8, np.uint8))
    slips = find_slips(bitext) if slips is None else slips
    for span in block_slices(len(bitext), PAIRS_AT_ONCE):
        own, is_judged = odds[span], bitext.alignable_lengths()[0][span] > 0
        own[:, 1] -= np.log(judged.times[span], dtype=np.float32).clip(0, _MOST_FOR_REPEATS) * ~judged.is_copy[span]
        own[:, 0] += _surroundings(own[:, 0] - np.logaddexp(0, own[:, 1]), judged.teaches(span))
        for slip in slips:
            own[max(slip.start - span.start, 0) : max(slip.stop - span.start, 0), 0] += _SLIP_ODDS
        own[:, :2] -= _rarity(own, reasons[span])
        scores[span], faults[span], sides[span] = conclude(own, reasons[span])
        scores[span] *= is_judged
        for side, text in ((FaultySide.SOURCE, bitext.source), (FaultySide.TARGET, bitext.target)):
            is_empty = text.tokens.lengths_in(span) == 0
            faults[span][is_empty], sides[span][is_empty] = Fault.EMPTY, side
    return Verdicts(scores, faults, sides, model)


def score_pairs(model: Model, bitext: Bitext, threads: int) -> np.ndarray:
    """The scores alone, by a model that is trained already."""
    return judge_pairs(bitext, lambda _: model, trains=False, threads=threads).scores


class PairScorer:
    """A model bound to a bitext. Threads or a cluster's workers call it at once, on its `chunks`."""

    def __init__(self, model: Model, bitext: Bitext, judged: JudgedText, *, threads: int, is_loaded: bool) -> None:
        check_can_score(model)
        joint, encoder = joint_and_encoder(model)
        assert joint is not None
        self._conflicts = ConflictCheck(joint, bitext)
        if is_loaded:
            joint = without_repeats(joint, bitext, judged, threads)
        self._evidence = PairEvidence(joint, judged)
        self._encoder = None
        if encoder is None:
            self.chunks = bitext.chunks(_CELLS_IN_A_CHUNK, per_pair=_CELLS_FOR_A_PAIR)
        else:
            from syntalign.quality.encoder_evidence import EncoderCheck  # It imports SciPy, which is slow.

            opened = open_encoder(encoder)
            self._encoder, self.chunks = EncoderCheck(opened, joint, judged.bitext), opened.chunks(judged.bitext)

    def __call__(self, chunk: Chunk) -> list[np.ndarray]:
        features = self._evidence(chunk)
        log_odds = plain_log_odds(features)
        if self._encoder is not None:
            encoded, trust = self._encoder.features(log_odds, features, chunk)
            log_odds += trust * fitted_classifier(FOR_ENCODERS).log_odds(tables(encoded))
        log_odds -= _FOR_A_COUNT * self._conflicts.lacks_only_its_count(chunk, log_odds.max(axis=0) > -_FOR_A_COUNT)
        return weigh(log_odds, features, self._conflicts(chunk))


def plain_log_odds(features: PairFeatures) -> np.ndarray:
    """Without an encoder."""
    doubt = np.interp(features.both["training text"], np.log(_FEW_TOKENS), (_BENEFIT_OF_DOUBT, 0))
    return np.asarray(fitted_classifier(PLAIN).log_odds(tables(features)) - doubt)


def weigh(log_odds: np.ndarray, features: PairFeatures, conflicts: np.ndarray) -> list[np.ndarray]:
    """Two tables with a row for each pair. The first has the log odds that it is unrelated, that it has another of
    the classifier's faults, and that it has a conflict; then its score if it is sound. The second has the likeliest
    fault, if it is not unrelated, and that fault's side.
    """
    source, target, both = features
    log_odds = log_odds + np.array([_STRICTNESS[fault] for fault, _ in CLASSES])[:, None]
    for side, own in ((FaultySide.SOURCE, source), (FaultySide.TARGET, target)):
        for fault, name in ADDED_ODDS.items():
            log_odds[CLASSES.index((fault, side))] += own[name]
    is_name = (source["shared in lower case"] < np.log1p(2)) & both["same words"]
    is_name &= np.maximum(source["of the other language"], target["of the other language"]) < 0.5
    log_odds[:, is_name] = np.minimum(log_odds[:, is_name], _NAME_ODDS)
    fewer, more = np.sort(np.expm1([source["words"], target["words"]]).round(), axis=0)
    is_wordless = (fewer == 0) & (more > _WORDS_OF_A_NUMBER)
    unrelated = np.where(is_wordless, np.maximum(log_odds.max(axis=0) + 1, _WORDLESS_ODDS), log_odds[0])
    others = np.logaddexp.reduce(log_odds[1:])
    reasons = np.array(CLASSES[1:], np.uint8)[log_odds[1:].argmax(axis=0)]
    conflict = np.full(len(others), -np.inf)
    for fault, odds in reversed(_CONFLICT_ODDS.items()):
        conflict[conflicts >> CONFLICT_KINDS.index(fault.name.lower()) & 1 > 0] = odds
        # A side that is cut short or foreign loses its numbers too, and that is not what is wrong with it.
        reasons[(conflict == odds) & (others < _SURE)] = fault, FaultySide.NEITHER
    best = 1 - _LITERAL_SHARE * (1 - (source["coverage"] + target["coverage"]) / 2)
    best = np.where(both["same words"], _UNDECIDED, best)
    return [np.column_stack([unrelated, others, conflict, best]).astype(np.float32), reasons]


def conclude(odds: np.ndarray, reasons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scores, faults and sides, from the tables of `weigh`."""
    unrelated, others, conflict, best = odds.T
    scores = expit(-np.logaddexp(np.logaddexp(unrelated, others), conflict))
    # Less than this is no sign of a fault, and so must not take a pair under the threshold.
    scores = np.where(scores > 0.5, 0.5 + (scores - 0.5) * (2 * best - 1), scores)
    is_unrelated = (unrelated > others) & (unrelated > np.minimum(conflict, _SURE))
    faults, sides = np.where(is_unrelated, np.array([[Fault.UNRELATED], [FaultySide.NEITHER]], np.uint8), reasons.T)
    return scores.astype(np.float32), faults, sides


def _rarity(odds: np.ndarray, reasons: np.ndarray) -> np.ndarray:
    """What comes off the first two columns of `odds`, where few of the pairs have that fault on that side."""
    doubt = np.zeros((len(odds), 2), np.float32)
    for fault, side in (each for each in CLASSES if each[0] in _RARE_FAULTS):
        column = int(fault != Fault.UNRELATED)
        rows = (reasons[:, 0] == fault) & (reasons[:, 1] == side) if column else np.ones(len(odds), bool)
        sure = np.count_nonzero(rows & (odds[:, column] > np.maximum(odds[:, 1 - column], _BEYOND_DOUBT)))
        share = (sure + _RARE_SHARE * _RARE_PAIRS) / (len(odds) + _RARE_PAIRS)
        doubt[rows, column] = np.clip(_STEEPNESS * np.log(_RARE_SHARE / share), 0, _RARE_FAULTS[fault])
    return doubt


def _surroundings(log_odds: np.ndarray, count: np.ndarray) -> np.ndarray:
    """What the share of unrelated pairs around a pair adds to its log odds. EM finds it, in those that `count`."""
    if not count.any():
        return np.zeros(len(log_odds))
    ratios = np.exp(np.clip(log_odds[count].astype(float) - logit(USUAL_SHARE), -30, 30))
    shares, near = np.full(len(ratios), USUAL_SHARE), _near(np.ones(len(ratios)))
    weight = _CORPUS_PAIRS + _USUAL_PAIRS * (1 - near / (2 * _NEIGHBOURS))
    for _ in range(_ROUNDS):
        bad = shares * ratios / (shares * ratios + 1 - shares)
        overall = (bad.sum() + _USUAL_PAIRS * USUAL_SHARE) / (len(bad) + _USUAL_PAIRS)
        shares = (_near(bad) + weight * overall) / (near + weight)
    return np.asarray(np.maximum(logit(shares) - logit(_MANY_BAD), 0)[np.maximum(np.cumsum(count) - 1, 0)])


def _near(values: np.ndarray) -> np.ndarray:
    """The sum over each one's neighbours."""
    running = np.cumsum(np.pad(values, (_NEIGHBOURS + 1, _NEIGHBOURS)))
    return np.asarray(running[2 * _NEIGHBOURS + 1 :] - running[: len(values)] - values)
