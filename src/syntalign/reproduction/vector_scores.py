"""Every measure of the embedding paper's tables, for one set of vectors or for the baselines without vectors."""

from dataclasses import replace

import numpy as np

from syntalign.api.evaluate.classification import Collection, classification_scores, label_numbers
from syntalign.api.evaluate.induction import induction_scores
from syntalign.api.evaluate.similarity import similarity_scores
from syntalign.api.evaluate.vector_sides import Side, Sides
from syntalign.counting.lexicon import build_lexicon
from syntalign.data.lexicon import Lexicon
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.evaluation import classification
from syntalign.reproduction.vector_data import ENGLISH_RATINGS, LanguagePair

Scores = dict[str, float]

# Classification from English to the other language, and back.
WAYS = ("forward", "backward")


def vector_scores(pair: LanguagePair, vectors: BilingualVectors, seed: int) -> Scores:
    """A measure's name with `_covered` is the number of its test items that count. English alone has only ratings."""
    english, foreign = Side("source", vectors.source), Side("target", vectors.target)
    across = Sides(english, foreign, is_open=False)
    scores: Scores = {}
    for name, ratings in pair.ratings.items():
        found = similarity_scores(ratings, replace(across, target=english) if name in ENGLISH_RATINGS else across)
        scores |= {name: found.spearman, f"{name}_covered": found.covered}
    if not len(vectors.target):
        return scores
    wordnet, muse = (induction_scores(entries, across) for entries in (pair.wordnet, pair.muse))
    scores |= {"cldi": wordnet.precision_at_10, "mrr": wordnet.mrr, "cldi_covered": wordnet.covered}
    scores |= {"muse": muse.precision_at_1, "muse_covered": muse.covered}
    back = Sides(foreign, english, is_open=False)
    for way, (train, test), sides in zip(WAYS, pair.documents, (across, back), strict=True):
        scores[way] = classification_scores(train, test, sides, seed).accuracy
    return scores


def baseline_scores(pair: LanguagePair, seed: int) -> dict[str, Scores]:
    """The commonest label; and the perceptron on idf-weighted words, tested on a word-by-word translation."""
    lexicon = build_lexicon(pair.bitext, pair.links)
    scores: dict[str, Scores] = {"majority": {}, "translation": {}}
    for way, (train, test), into_training in zip(WAYS, pair.documents, (lexicon.inverted(), lexicon), strict=True):
        known, unseen = label_numbers(train, test)
        learned, tested = _words_as_features(train, test, into_training)
        weights = classification.train_perceptron(learned, known, seed=seed)
        scores["majority"][way] = 100 * classification.majority_accuracy(known, unseen)
        scores["translation"][way] = 100 * classification.accuracy(weights, tested, unseen)
    return scores


def _words_as_features(train: Collection, test: Collection, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """A column for each word of the training documents. A word without a translation, often a name, stays as it is."""
    from scipy.sparse import csr_array

    translated = test.text.merged(lambda word: next((entry.target for entry in lexicon.translations(word)), word))
    columns = train.text.vocabulary.ids(translated.vocabulary.words)
    shared = np.flatnonzero(columns >= 0)
    counts = np.zeros((len(translated), len(train.text.vocabulary)))
    counts[:, columns[shared]] = classification.term_counts(translated)[:, shared].toarray()
    idf = train.word_idf()
    learned, tested = (classification.term_weights(each, idf) for each in (train.counts, csr_array(counts)))
    return learned.toarray(), tested.toarray()
