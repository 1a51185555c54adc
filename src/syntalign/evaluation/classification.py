"""Cross-lingual document classification, as Klementiev, Titov and Bhattarai (2012) set it up.

A document is the idf-weighted sum of its words' vectors, divided by the summed idf of its distinct words. An averaged
perceptron learns from one language's documents, and labels the other's.
"""

from typing import Any

import numpy as np

from syntalign.data.bitext import Text

EPOCHS = 10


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


def train_perceptron(documents: np.ndarray, labels: np.ndarray, *, epochs: int = EPOCHS, seed: int = 0) -> np.ndarray:
    """A row of weights for each label: the mean of the weights after each step. A tie counts as a mistake."""
    random = np.random.default_rng(seed)
    weights, mean = np.zeros((2, labels.max() + 1, documents.shape[1]))
    steps = epochs * len(documents)
    order = (document for _ in range(epochs) for document in random.permutation(len(documents)).tolist())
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
