"""What a multilingual encoder shows of a pair, whichever encoder it is.

Encoders differ in how alike they find any two words, so similarities are measured against those of unrelated sentences.
And one that does not know a language finds every pair unrelated, so it is first tried on the model's own dictionary.
Neither test looks at the text that is scored.
"""

from itertools import combinations

import numpy as np

from syntalign.alignment.encoder.encoding import Encoder
from syntalign.alignment.encoder.scoring import pick_probabilities
from syntalign.alignment.joint.model import JointModel
from syntalign.alignment.joint.table import ONE_LINK
from syntalign.data.bitext import Bitext, Text
from syntalign.quality.evidence import PairFeatures
from syntalign.quality.judged_text import ChunkTokens, max_run_sums
from syntalign.runtime.chunks import Chunk

# Model-written. The classifier for encoders was fitted with these.
_UNRELATED_SENTENCES = (
    "The ferry will not leave the harbour until the storm has passed .",
    "Please enter a new password and restart your computer .",
    "Meine Großmutter backt jeden Sonntag einen Kuchen mit Äpfeln .",
    "Der Ausschuss hat den Bericht über die Steuern abgelehnt .",
    "Pourquoi les enfants ont -ils oublié leurs livres à la gare ?",
    "Ce médicament peut provoquer de la fièvre chez certains patients .",
    "El equipo marcó tres goles en la segunda parte del partido .",
    "Nunca habíamos visto tantas estrellas como aquella noche .",
)
# These three are in the unit of those sentences' similarities.
_SHARPNESS = 2.0
_NULL_SIMILARITY = 2.2
_LEAST_SIMILARITY = 0.5
_SUREST = 15.0  # in log odds
_MARK_WEIGHT = 0.1  # Unrelated sentences have the same punctuation.

# The encoder must find each entry's translation in a short list, which it reads as a sentence.
_ENTRIES = 96
_ENTRIES_IN_A_LIST = 12
_LEAST_LINKS = 2.0
_DISTRUSTED_SHARE, _TRUSTED_SHARE = 0.12, 0.25  # The share that it must find.
# A few pairs give next to no dictionary. So a guess counts as this many entries: a tokenizer breaks the words of a
# language that it was not made for into pieces of about two bytes.
_GUESSED_ENTRIES = 2.5
_FOREIGN_PIECE, _FAMILIAR_PIECE = 2.2, 2.7
_SPLIT_WORDS = 1000


class EncoderCheck:
    """An encoder bound to a bitext. Threads call it at once, on chunks of pairs."""

    def __init__(self, encoder: Encoder, model: JointModel, bitext: Bitext) -> None:
        self._encoder, self._bitext = encoder, bitext
        self._weights = _word_weights(bitext.source), _word_weights(bitext.target)
        self._unit = _unrelated_similarity(encoder)
        self.trust = _trust(encoder, model)

    def features(self, log_odds: np.ndarray, plain: PairFeatures, chunk: Chunk) -> tuple[PairFeatures, np.ndarray]:
        """What the classifier for encoders reads, to revise `log_odds`; and the trust in that, from 0 to 1.

        A side of one word has no similarities, and so gets 0.
        """
        found = self._encoder.similarities(self._bitext, chunk)
        found = found._replace(values=found.values / self._unit)
        mutual = found._replace(values=np.sqrt(pick_probabilities(found, _SHARPNESS, _NULL_SIMILARITY).prod(axis=0)))
        sides = ChunkTokens.of(self._bitext.source, chunk), ChunkTokens.of(self._bitext.target, chunk)
        spread = np.zeros(chunk.size)
        best, matched = ([np.zeros(len(tokens.ids)) for tokens in sides] for _ in range(2))
        for pair in np.flatnonzero(found.rows).tolist():
            matrix = found.matrix(pair)
            spread[pair] = np.sqrt(np.square(matrix).mean())
            for side, tokens in enumerate(sides):
                own = slice(tokens.offsets[pair], tokens.offsets[pair + 1])
                best[side][own] = matrix.max(axis=1 - side)
                matched[side][own] = np.minimum(mutual.matrix(pair).sum(axis=1 - side), 1)
        unrelated, *of_sides = log_odds.clip(-_SUREST, _SUREST)
        likeness, features = np.zeros(chunk.size), []
        for side, tokens in enumerate(sides):
            weights = self._weights[side][tokens.ids]
            total = np.maximum(tokens.sums(weights), _MARK_WEIGHT)
            likeness += tokens.sums(weights * best[side]) / total / 2
            gaps = np.log1p(max_run_sums(tokens, weights * (0.5 - matched[side])))
            features.append(
                {
                    "matched": tokens.sums(weights * matched[side]) / total,
                    **dict(zip(("gap", "first gap", "last gap"), gaps, strict=True)),
                    "truncated": of_sides[side * len(of_sides) // 2],
                    "more letters": plain[side]["more letters"],
                }
            )
        # The logs of ratios to what unrelated sentences have: of each word's best similarity, and of all similarities.
        likeness, log_spread = np.log(np.add([likeness, spread], _LEAST_SIMILARITY))
        both = {name: plain.both[name] for name in ("length", "training text")}
        both |= {"likeness": likeness, "sure likeness": likeness * both["length"], "spread": log_spread}
        # What a model of a few pairs says counts for less.
        both |= {"unrelated": unrelated, "unrelated by a few": unrelated / both["training text"]}
        trust = self.trust * (spread > 0) * ~plain.both["same words"]
        return PairFeatures(features[0], features[1], both), trust


def _word_weights(text: Text) -> np.ndarray:
    return np.array([1 if any(map(str.isalnum, word)) else _MARK_WEIGHT for word in text.vocabulary.words], float)


def _matrices(encoder: Encoder, pairs: list[tuple[list[str], list[str]]]) -> list[np.ndarray]:
    bitext = Bitext.from_tokens([source for source, _ in pairs], [target for _, target in pairs])
    found = encoder.similarities(bitext, Chunk(0, len(pairs)))
    return [found.matrix(pair) for pair in range(len(pairs))]


def _unrelated_similarity(encoder: Encoder) -> float:
    """The root mean square of the similarities between sentences that have nothing to do with each other."""
    matrices = _matrices(encoder, list(combinations(map(str.split, _UNRELATED_SENTENCES), 2)))
    squares = np.concatenate([np.square(matrix[1:-1, 1:-1]).ravel() for matrix in matrices])
    return max(float(np.sqrt(squares.mean())), 1e-3)


def _trust(encoder: Encoder, model: JointModel) -> float:
    """How far the encoder knows the model's two languages, from 0 to 1."""
    entries = _surest_translations(model)
    lists = [entries[start : start + _ENTRIES_IN_A_LIST] for start in range(0, len(entries), _ENTRIES_IN_A_LIST)]
    # Halves change places, so that a word's position gives no hint.
    orders = [np.roll(np.arange(len(own)), len(own) // 2) for own in lists]
    pairs = [
        ([source for source, _ in own], [own[at][1] for at in order]) for own, order in zip(lists, orders, strict=True)
    ]
    right = 0.0
    for matrix, order in zip(_matrices(encoder, pairs), orders, strict=True):
        right += (np.sum(matrix.argmax(axis=0) == order) + np.sum(order[matrix.argmax(axis=1)] == np.sort(order))) / 2
    piece = min(_bytes_in_a_piece(encoder, side.words.words, side.occurrences) for side in (model.source, model.target))
    guess = np.interp(piece, (_FOREIGN_PIECE, _FAMILIAR_PIECE), (0, 1))
    by_chance = len(lists)
    share = (right - by_chance + guess * _GUESSED_ENTRIES) / (len(entries) - by_chance + _GUESSED_ENTRIES)
    return float(np.interp(share, (_DISTRUSTED_SHARE, _TRUSTED_SHARE), (0, 1)))


def _bytes_in_a_piece(encoder: Encoder, words: list[str], occurrences: np.ndarray) -> float:
    """In running text, by its commonest words."""
    sizes = [
        (count * len(word.encode(errors="replace")), count * encoder.count_pieces(word))
        for word, count in zip(words[:_SPLIT_WORDS], occurrences, strict=False)
        if word[:1].isalpha()
    ]
    return float(sum(size for size, _ in sizes) / max(sum(pieces for _, pieces in sizes), 1))


def _surest_translations(model: JointModel) -> list[tuple[str, str]]:
    """Common words that are mostly linked to each other, but for those that are spelled alike."""
    sources, targets, counts = model.pairs
    links = counts / ONE_LINK
    dice = 2 * links / (model.source.occurrences[sources] + model.target.occurrences[targets])
    sure = np.flatnonzero((links >= _LEAST_LINKS) & (dice > 0.5))
    entries: dict[str, str] = {}
    for at in sure[np.argsort(-links[sure], kind="stable")].tolist():
        source, target = model.source.words.words[sources[at]], model.target.words.words[targets[at]]
        if (
            source[:1].isalpha()
            and target[:1].isalpha()
            and source[:3] != target[:3]
            and target not in entries.values()
        ):
            entries.setdefault(source, target)
            if len(entries) == _ENTRIES:
                break
    return list(entries.items())
