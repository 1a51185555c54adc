"""Scoring vectors by a classifier of documents that learns in one language and is tested in the other."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from syntalign.api.evaluate.vector_sides import AnyVectors, Side, Sides, check_not_vectors, load_sides
from syntalign.data.bitext import Text
from syntalign.data.vocabulary import UNKNOWN, Vocabulary, fold
from syntalign.errors import InputError, UsageError
from syntalign.evaluation import classification
from syntalign.formats.labelled_documents import REUTERS_TOPICS, Document, read_documents, read_idf
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text import tokenizing
from syntalign.text.lines import display_name

Documents: TypeAlias = PathName | Iterable[tuple[str, str]]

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
class Collection:
    """One language's documents as words in lower case. Without `idf`, it is counted on these documents."""

    name: str
    text: Text
    labels: list[str]
    ids: list[str | None]
    idf: Mapping[str, float] | None = None

    @cached_property
    def counts(self) -> Any:
        return classification.term_counts(self.text)

    def word_idf(self) -> np.ndarray:
        if self.idf is None:
            return classification.inverse_document_frequencies(self.counts)
        return np.array([self.idf.get(word, 0.0) for word in self.text.vocabulary.words])


def evaluate_classification(
    train: Documents,
    test: Documents,
    vectors: AnyVectors,
    target_vectors: AnyVectors | None = None,
    *,
    train_idf: PathName | None = None,
    test_idf: PathName | None = None,
    train_reuters: PathName | None = None,
    test_reuters: PathName | None = None,
    tokenize: bool | None = None,
    max_words: int | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> ClassificationScores:
    """Train an averaged perceptron on idf-weighted sums of word vectors, and test it on other documents.

    Args:
        train: A table of labels and texts, a folder with one for each label, or (label, text) pairs.
        test: The same for the documents to label, usually of the other language.
        vectors: Both languages' vectors, as a folder or `BilingualVectors`; each set of documents then gets the side
            that knows more of its words. Or the training language's, as a file or `Vectors`.
        target_vectors: The test language's vectors, if `vectors` lacks them.
        train_idf: A file of the training language's idf values. By default they are counted on its documents.
        test_idf: The same for the test language.
        train_reuters: The folder of the Reuters corpus, if `train` is one of MLDoc's indices.
        test_reuters: The same for `test`.
        tokenize: Whether to split punctuation from words. By default, all but the documents of a folder are raw.
        max_words: Use only each language's first vectors.
        seed: Decides the order in which the perceptron sees the documents.
        encoding: The encoding of the documents and the idf values.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {seed}")
    check_not_vectors(train, "two sets of documents")
    check_one_standard_input(train, test, train_idf, test_idf, vectors, target_vectors)
    learned, tested = (
        read_collection(documents, idf=idf, reuters=reuters, tokenize=tokenize, encoding=encoding)
        for documents, idf, reuters in ((train, train_idf, train_reuters), (test, test_idf, test_reuters))
    )
    _check_labels(learned, tested)
    scores = classification_scores(learned, tested, load_sides(vectors, target_vectors, max_words), seed)
    for collection, coverage in ((learned, scores.train_coverage), (tested, scores.test_coverage)):
        if not coverage:
            remedy = "give the training language's vectors, and then the test language's"
            raise InputError(f"no word has a vector and an idf; {remedy}", collection.name)
    return scores


def read_collection(
    given: Documents,
    *,
    idf: PathName | None = None,
    reuters: PathName | None = None,
    tokenize: bool | None = None,
    encoding: str = "utf-8",
) -> Collection:
    if isinstance(given, str | os.PathLike):
        name, documents = display_name(given), read_documents(given, encoding, reuters)
        tokenize = not Path(given).is_dir() if tokenize is None else tokenize
    else:
        name, documents = "the documents", [Document(str(label), text) for label, text in given]
        if not documents:
            raise InputError("there are no documents")
    text = Text.from_tokens([document.text.split() for document in documents])
    if tokenize is not False:
        text = tokenizing.split_words(text, tokenizing.tokenize)
    values = None if idf is None else {fold(word): value for word, value in reversed(read_idf(idf, encoding).items())}
    labels, ids = [_label(document.label) for document in documents], [document.id for document in documents]
    return Collection(name, text.merged(fold), labels, ids, values)


def classification_scores(train: Collection, test: Collection, sides: Sides, seed: int) -> ClassificationScores:
    chosen = sides.choose(train.text.vocabulary.words, test.text.vocabulary.words)
    (learned, train_coverage), (tested, test_coverage) = map(_document_vectors, (train, test), chosen)
    known, unseen = label_numbers(train, test)
    weights = classification.train_perceptron(learned, known, seed=seed)
    return ClassificationScores(
        accuracy=100 * classification.accuracy(weights, tested, unseen),
        majority=100 * classification.majority_accuracy(known, unseen),
        train_coverage=train_coverage,
        test_coverage=test_coverage,
        train_documents=len(known),
        test_documents=len(unseen),
        labels=len(weights),
        sides=(chosen[0].name, chosen[1].name),
    )


def label_numbers(train: Collection, test: Collection) -> tuple[np.ndarray, np.ndarray]:
    """The training labels are numbered in sorted order. Other labels are UNKNOWN, which no classifier gives."""
    labels = Vocabulary(sorted(set(train.labels)))
    return labels.ids(train.labels), labels.ids(test.labels)


def _label(label: str) -> str:
    """Klementiev's layout calls MLDoc's CCAT just C."""
    return fold(label[0] if label.upper() in REUTERS_TOPICS else label)


def _check_labels(train: Collection, test: Collection) -> None:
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


def _document_vectors(collection: Collection, side: Side) -> tuple[np.ndarray, float]:
    """A row for each document, and the percentage of tokens that are not skipped."""
    words = collection.text.vocabulary.words
    forms = [side.form(word) if collection.idf is None or word in collection.idf else None for word in words]
    rows = np.array([side.vectors.row(form) if form else UNKNOWN for form in forms], np.int64)
    known = rows != UNKNOWN
    weights = classification.term_weights(collection.counts, collection.word_idf() * known)
    tokens = collection.text.word_counts()
    return weights @ side.vectors.matrix[rows], float(100 * tokens[known].sum() / max(tokens.sum(), 1))
