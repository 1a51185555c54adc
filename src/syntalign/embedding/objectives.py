"""Three models whose losses are not skip-gram's. Each takes its steps on the trainer's chunks, a minibatch at a time.

Each has a function that gives a minibatch's gradient, and a class that feeds it and takes the step.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding.contexts import Passage, TrainingText
from syntalign.embedding.settings import VectorSettings
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.indexing import unsigned_range
from syntalign.runtime.jit import kernel

# No update moves a number further, as in BilBOWA. So none can become infinite.
MAX_CHANGE = 0.1

_PAIRS_AT_ONCE = 64
_WORDS_AT_ONCE = 128


class NamedRows(NamedTuple):
    """One side's words, contexts or a layer's inputs, and a view of their rows of the weights."""

    names: list[str]
    matrix: np.ndarray


class Objective:
    """A loss beside skip-gram's, or in its place. The word matrix has the source's words, and then the target's."""

    LAYER_WIDTHS: ClassVar[tuple[int, ...]] = ()

    def __init__(self, languages: Sequence[TrainingText], settings: VectorSettings) -> None:
        self._languages, self._settings = languages, settings
        self._first_rows, self._words = (0, len(languages[0])), sum(map(len, languages))
        self.layers: list[list[NamedRows]] = []  # Weights that a stored model keeps: by layer, then by side.
        self.state: list[np.ndarray] = []  # All that a checkpoint keeps.

    def start(self, linked: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> None:
        """Source word `linked[k, 0]` has `counts[k]` links to target word `linked[k, 1]`."""

    def step(self, words: np.ndarray, passages: Sequence[Passage], rate: float, random: np.random.Generator) -> None:
        raise NotImplementedError

    def _bags(self, side: int, passage: Passage, counted: np.ndarray) -> Any:
        """Sentences by rows of the word matrix, with a 1 for each counted token."""
        from scipy.sparse import csr_array

        rows = passage.words[counted] + self._first_rows[side]
        starts = np.append(0, np.cumsum(counted))[passage.offsets]
        return csr_array((np.ones(len(rows), np.float32), rows, starts), (len(starts) - 1, self._words))


class BiCVM(Objective):
    """The ADD model of Hermann and Blunsom (2014), in which a sentence is the sum of its words.

    A source sentence a, its translation b and a random target sentence n cost max(0, m + |a - b|^2 - |a - n|^2). The
    margin m is the number of dimensions. Unlike the paper's, a minibatch shares its random sentences, the vectors
    start small, and AdaGrad keeps one history for each word.
    """

    RATE = 0.05
    L2 = 1.0

    def start(self, linked: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> None:
        self.state = [np.full(self._words, 1e-6, np.float32)]
        self._counts = np.concatenate([language.counts for language in self._languages]).astype(np.float32)

    def step(self, words: np.ndarray, passages: Sequence[Passage], rate: float, random: np.random.Generator) -> None:
        from scipy.sparse import vstack

        sides = [self._bags(side, passage, passage.words != UNKNOWN) for side, passage in enumerate(passages)]
        (histories,), dimensions = self.state, self._settings.dimensions
        for batch in _pair_batches(sides, random):
            rows, bags = _without_empty_columns(vstack([sides[0][batch], sides[1][batch], self._noise(random)], "csr"))
            vectors = words[rows]
            gradient = bags.T @ hinge_gradient(bags @ vectors, len(batch), dimensions)
            # A word's tokens share its L2 penalty, which so counts once in an epoch.
            tokens = np.bincount(bags.indices[: bags.indptr[2 * len(batch)]], minlength=len(rows)).astype(np.float32)
            gradient += (self.L2 * tokens / self._counts[rows])[:, None] * vectors
            histories[rows] += np.einsum("ij,ij->i", gradient, gradient) / dimensions
            gradient *= (self.RATE / np.sqrt(histories[rows]))[:, None]
            words[rows] -= _clipped(gradient)

    def _noise(self, random: np.random.Generator) -> Any:
        """Sentences from the whole corpus, since those of one chunk often share a topic."""
        target = self._languages[1]
        drawn = random.integers(len(target.text), size=self._settings.negatives).tolist()
        sentences = [target.passage(Chunk(number, number + 1), random).words for number in drawn]
        words = np.concatenate(sentences)
        passage = Passage(0, np.cumsum([0, *map(len, sentences)]), words, words != UNKNOWN)
        return self._bags(1, passage, passage.kept)


def hinge_gradient(sentences: np.ndarray, pairs: int, margin: float) -> np.ndarray:
    """The rows are so many source sentences, their translations, and then the random sentences."""
    source, target, noise = np.split(sentences, [pairs, 2 * pairs])
    own = (target * (target - 2 * source)).sum(axis=1)  # |a - b|^2 - |a|^2
    others = (noise * noise).sum(axis=1) - 2 * source @ noise.T
    short = (margin + own[:, None] > others).astype(sentences.dtype)
    by_pair, by_noise = short.sum(axis=1)[:, None], short.sum(axis=0)[:, None]
    return 2 * np.vstack(
        [short @ noise - by_pair * target, by_pair * (target - source), short.T @ source - by_noise * noise]
    )


class BilBOWA(Objective):
    """The cross-lingual loss of Gouws, Bengio and Corrado (2015), which goes beside each language's skip-gram.

    A pair costs the squared distance between the means of its two sentences' subsampled words. The paper runs the
    losses in separate threads, and skip-gram on other text; here they take turns on each chunk of the pairs.
    """

    WEIGHT = 16.0

    def step(self, words: np.ndarray, passages: Sequence[Passage], rate: float, random: np.random.Generator) -> None:
        sides = [self._bags(side, passage, passage.kept) for side, passage in enumerate(passages)]
        differences = mean_differences(*sides)
        for batch in _pair_batches(sides, random):
            rows, weights = _without_empty_columns(differences[batch])
            words[rows] -= _clipped(rate * self.WEIGHT * distance_gradient(weights, words[rows]))


def mean_differences(source: Any, target: Any) -> Any:
    """From each side's bags: the matrix that turns word vectors into each pair's source mean less its target mean."""
    means = [bags.multiply(1 / np.maximum(bags.sum(axis=1), 1)[:, None]).tocsr() for bags in (source, target)]
    return means[0] - means[1]


def distance_gradient(differences: Any, words: np.ndarray) -> np.ndarray:
    gradient: np.ndarray = differences.T @ (2 * (differences @ words))
    return gradient


class Klementiev(Objective):
    """Klementiev, Titov and Bhattarai (2012): a neural language model for each side, with each word a task.

    The `window` words before a word predict it through one hidden layer. A word's vector also follows the gradients of
    the words linked to it, by `interactions`. The paper's full softmax took days. Ours is over the words that the
    minibatch predicts, which samples it by frequency, and those words are subsampled.
    """

    HIDDEN = 64
    LAYER_WIDTHS = (HIDDEN, HIDDEN)
    # Every word of a minibatch moves the hidden layer. On dev sets, higher rates for the words gained nothing.
    HIDDEN_RATE_SHARE = 1 / 32

    def start(self, linked: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> None:
        self._followers = Followers.of(interactions(linked + self._first_rows, counts, self._words))
        self._alone = Followers.of(interactions(linked[:0], counts[:0], self._words))  # Outputs share nothing.
        places, columns = range(1, self._settings.window + 1), range(self._settings.dimensions)
        inputs = [f"{place}:{column}" for place in places for column in columns] + ["bias"]
        hidden = random.standard_normal((2, len(inputs), self.HIDDEN), np.float32) / np.float32(self.HIDDEN**0.5)
        hidden[:, -1] = 0
        self.layers = [
            [NamedRows(inputs, side) for side in hidden],
            [
                NamedRows(each.vocabulary.words, np.zeros((len(each), self.HIDDEN), np.float32))
                for each in self._languages
            ],
        ]
        self.state = [side.matrix for layer in self.layers for side in layer]

    def step(self, words: np.ndarray, passages: Sequence[Passage], rate: float, random: np.random.Generator) -> None:
        dimensions = self._settings.dimensions
        for side, passage in enumerate(passages):
            hidden, outputs = (layer[side].matrix for layer in self.layers)
            starts = np.repeat(passage.offsets[:-1], np.diff(passage.offsets))
            rows = np.where(passage.words == UNKNOWN, UNKNOWN, passage.words + self._first_rows[side])
            for batch in _batches(np.flatnonzero(passage.kept), _WORDS_AT_ONCE, random):
                places = batch[:, None] - np.arange(1, self._settings.window + 1)
                before = np.where(places >= starts[batch, None], rows.take(places, mode="clip"), UNKNOWN).ravel()
                predicted = passage.words[batch]
                inputs = words.take(before, axis=0, mode="clip")[:, :dimensions]
                inputs[before == UNKNOWN] = 0
                of_inputs, of_hidden, of_outputs = softmax_gradients(
                    inputs.reshape(len(batch), -1), hidden, outputs.take(predicted, axis=0)
                )
                of_hidden *= rate * self.HIDDEN_RATE_SHARE
                hidden -= _clipped(of_hidden)
                descend_shared(outputs, predicted, of_outputs, self._alone, rate)
                descend_shared(words, before, of_inputs.reshape(len(before), -1), self._followers, rate)


class Followers(NamedTuple):
    """For each k from `starts[w]` to `starts[w + 1]`, row `rows[k]` takes `shares[k]` of row w's gradient."""

    starts: np.ndarray
    rows: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, shares: Any) -> "Followers":
        """From a sparse matrix, as `interactions` gives."""
        columns = shares.tocsc()
        return cls(columns.indptr.astype(np.int64), columns.indices.astype(np.int32), columns.data)


@kernel
def descend_shared(
    matrix: np.ndarray, rows: np.ndarray, gradients: np.ndarray, followers: Followers, rate: float
) -> None:
    """Move the followers of each known row against its gradient. SciPy takes longer to set up such small products."""
    most = np.float32(MAX_CHANGE)
    for place in range(len(rows)):
        if rows[place] == UNKNOWN:
            continue
        for entry in range(followers.starts[rows[place]], followers.starts[rows[place] + 1]):
            vector, gradient = matrix[followers.rows[entry]], gradients[place]
            factor = np.float32(rate * followers.shares[entry])
            for column in unsigned_range(0, len(gradient)):
                vector[column] -= min(max(factor * gradient[column], -most), most)


def interactions(linked: np.ndarray, counts: np.ndarray, words: int, least: float = 0.05) -> Any:
    """The paper's estimate of the inverse interaction matrix: in row w, the share of each word's gradient that w takes.

    A linked word weighs as its links, and w itself as its most linked word, plus 1. Shares below `least` are dropped.
    """
    from scipy.sparse import csr_array

    own = np.ones(words)
    np.maximum.at(own, linked.ravel(), np.repeat(counts, 2) + 1)
    rows, columns = (np.concatenate([linked[:, side], linked[:, 1 - side], np.arange(words)]) for side in (0, 1))
    weights = np.concatenate([counts, counts, own])
    shares = (weights / np.bincount(rows, weights)[rows]).astype(np.float32)
    kept = (shares >= least) | (rows == columns)
    return csr_array((shares[kept], (rows[kept], columns[kept])), (words, words))


def softmax_gradients(inputs: np.ndarray, hidden: np.ndarray, outputs: np.ndarray) -> list[np.ndarray]:
    """One for each argument. Each row of the inputs is to choose its own output, and `hidden` ends in a bias."""
    units = np.tanh(inputs @ hidden[:-1] + hidden[-1])
    errors = units @ outputs.T
    errors -= errors.max(axis=1, keepdims=True)
    np.exp(errors, out=errors)
    errors *= 1 / errors.sum(axis=1, keepdims=True)
    errors.ravel()[:: len(errors) + 1] -= 1
    of_sums = (errors @ outputs) * (1 - units * units)
    return [of_sums @ hidden[:-1].T, np.vstack([inputs.T @ of_sums, of_sums.sum(axis=0)]), errors.T @ units]


def _batches(items: np.ndarray, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    items = random.permutation(items)
    return (items[start : start + size] for start in range(0, len(items), size))


def _pair_batches(sides: Sequence[Any], random: np.random.Generator) -> Iterator[np.ndarray]:
    """A pair with an empty bag says nothing of translations."""
    return _batches(np.flatnonzero(np.minimum(*(np.diff(bags.indptr) for bags in sides))), _PAIRS_AT_ONCE, random)


def _without_empty_columns(matrix: Any) -> tuple[np.ndarray, Any]:
    """The columns that are left, and the matrix of them. A step then costs the same with any vocabulary."""
    columns, places = np.unique(matrix.indices, return_inverse=True)
    return columns, type(matrix)((matrix.data, places, matrix.indptr), (matrix.shape[0], len(columns)))


def _clipped(change: np.ndarray) -> np.ndarray:
    return change.clip(-MAX_CHANGE, MAX_CHANGE, out=change)
