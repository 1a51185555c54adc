"""Cross-lingual document classification, as Klementiev, Titov and Bhattarai (2012) set it up.

A document is the idf-weighted sum of its words' vectors, divided by the summed idf of its distinct words. An averaged
perceptron learns from one language's documents, and labels the other's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from syntalign.data.bitext import Text
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.errors import InputError
from syntalign.evaluation.vector_lookup import LanguageVectors, VectorsByLanguage
from syntalign.runtime.progress import log

EPOCHS = 10
MAX_LABELS = 10_000


@dataclass(frozen=True)
class ClassificationScores:
    """In percent: the accuracy, that of always giving the commonest training label, and the tokens with a vector.

    `sides` says whose vectors the training and the test documents got: each is "source" or "target".
    """

    accuracy: float
    majority: float
    train_coverage: float
    test_coverage: float
    train_documents: int
    test_documents: int
    labels: int
    sides: tuple[str, str]


@dataclass(frozen=True, eq=False)
class DocumentSet:
    """One language's documents as words in lower case. Without `idf`, it is counted on these documents."""

    name: str
    text: Text
    labels: list[str]
    ids: list[str | None]
    idf: Mapping[str, float] | None = None

    @cached_property
    def counts(self) -> Any:
        return term_counts(self.text)

    def word_idf(self) -> np.ndarray:
        if self.idf is None:
            return inverse_document_frequencies(self.counts)
        return np.array([self.idf.get(word, 0.0) for word in self.text.vocabulary.words])


def classification_scores(
    train: DocumentSet, test: DocumentSet, sides: VectorsByLanguage, seed: int
) -> ClassificationScores:
    chosen = sides.choose(train.text.vocabulary.words, test.text.vocabulary.words)
    (learned, train_coverage), (tested, test_coverage) = map(_document_vectors, (train, test), chosen)
    known, unseen = label_numbers(train, test)
    weights = train_perceptron(learned, known, seed=seed)
    return ClassificationScores(
        accuracy=100 * accuracy(weights, tested, unseen),
        majority=100 * majority_accuracy(known, unseen),
        train_coverage=train_coverage,
        test_coverage=test_coverage,
        train_documents=len(known),
        test_documents=len(unseen),
        labels=len(weights),
        sides=(chosen[0].name, chosen[1].name),
    )


def label_numbers(train: DocumentSet, test: DocumentSet) -> tuple[np.ndarray, np.ndarray]:
    """The training labels are numbered in sorted order. Other labels are UNKNOWN, which no classifier gives."""
    labels = Vocabulary(sorted(set(train.labels)))
    return labels.ids(train.labels), labels.ids(test.labels)


def check_labels(train: DocumentSet, test: DocumentSet) -> None:
    labels = set(train.labels)
    if not 2 <= len(labels) <= MAX_LABELS:
        problem = f"a classifier needs from 2 to {MAX_LABELS:,} different labels, and there are {len(labels):,}"
        raise InputError(f"{problem}; name the table's columns label and text", train.name)
    unseen = [label for label in test.labels if label not in labels]
    if len(unseen) == len(test.labels):
        raise InputError(f"no label is one of the training documents', such as {train.labels[0]!r}", test.name)
    if unseen:
        log.warning(
            f"{len(unseen):,} test documents count as wrong: training lacks their label, such as {unseen[0]!r}."
        )
    seen = {(id, label) for id, label in zip(train.ids, train.labels, strict=True) if id is not None}
    if seen.issuperset(zip(test.ids, test.labels, strict=True)):
        log.warning("The test documents have the ids and labels of training documents, so the accuracy may flatter.")


def _document_vectors(document_set: DocumentSet, side: LanguageVectors) -> tuple[np.ndarray, float]:
    """A row for each document, and the percentage of tokens that are not skipped."""
    words = document_set.text.vocabulary.words
    forms = [side.form(word) if document_set.idf is None or word in document_set.idf else None for word in words]
    rows = np.array([side.vectors.row(form) if form else UNKNOWN for form in forms], np.int64)
    known = rows != UNKNOWN
    weights = term_weights(document_set.counts, document_set.word_idf() * known)
    tokens = document_set.text.word_counts()
    return weights @ side.vectors.matrix[rows], float(100 * tokens[known].sum() / max(tokens.sum(), 1))


def term_counts(documents: Text) -> Any:
    """A sparse matrix of documents by words."""
    from scipy.sparse import csr_array

    tokens = documents.tokens
    shape = (len(documents), len(documents.vocabulary))
    counts = csr_array((np.ones(len(tokens.values)), tokens.values, tokens.offsets), shape, copy=True)
    counts.sum_duplicates()
    return counts


def inverse_document_frequencies(counts: Any) -> np.ndarray:
    """ln(documents / documents with the word), and 0 for a word that none has."""
    having = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log(counts.shape[0] / np.maximum(having, 1)) * (having > 0)


def term_weights(counts: Any, idf: np.ndarray) -> Any:
    """Each word's weight in each document. A word that is to be skipped has an idf of 0."""
    totals = counts.sign() @ idf
    return counts.multiply(idf).multiply(1 / np.where(totals != 0, totals, 1)[:, None]).tocsr()


def train_perceptron(documents: np.ndarray, labels: np.ndarray, *, seed: int) -> np.ndarray:
    """A row of weights for each label: the mean of the weights after each step. A tie counts as a mistake."""
    random = np.random.default_rng(seed)
    weights, mean = np.zeros((2, labels.max() + 1, documents.shape[1]))
    steps = EPOCHS * len(documents)
    order = (document for _ in range(EPOCHS) for document in random.permutation(len(documents)).tolist())
    for step, document in enumerate(order):
        vector, right = documents[document], labels[document]
        scores = weights @ vector
        own, scores[right] = scores[right], -np.inf
        rival = scores.argmax()
        if scores[rival] >= own:
            # A change lasts for all the steps that are left.
            for matrix, change in ((weights, vector), (mean, vector * (1 - step / steps))):
                matrix[right] += change
                matrix[rival] -= change
    return mean


def accuracy(weights: np.ndarray, documents: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean((documents @ weights.T).argmax(axis=1) == labels))


def majority_accuracy(training_labels: np.ndarray, labels: np.ndarray) -> float:
    """The accuracy of always giving the commonest label of the training documents."""
    return float(np.mean(labels == np.bincount(training_labels).argmax()))
