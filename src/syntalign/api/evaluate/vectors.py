"""Scoring vectors by people's ratings of word pairs, by a dictionary, or by a classifier of documents."""

import math
import os
from collections.abc import Container, Iterable
from itertools import product
from numbers import Integral
from pathlib import Path
from typing import TypeAlias, Unpack

from syntalign.api.options import TextOptions, reading_of, shared_options
from syntalign.corpus.reading import Corpus, as_bitext
from syntalign.data.bitext import Text
from syntalign.data.vectors import Vectors
from syntalign.data.vocabulary import fold
from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE, BilingualVectors, check_one_run
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.evaluation.classification import ClassificationScores, DocumentSet, check_labels, classification_scores
from syntalign.evaluation.induction import (
    RETRIEVALS,
    InductionScores,
    frequent_words,
    induction_scores,
    scaled_cut_off,
    single_words,
)
from syntalign.evaluation.similarity import SimilarityScores, similarity_scores
from syntalign.evaluation.vector_lookup import LanguageVectors, VectorsByLanguage
from syntalign.formats.labelled_documents import REUTERS_TOPICS, LabelledDocument, read_documents, read_idf
from syntalign.formats.ratings import Rating, read_ratings
from syntalign.formats.word2vec import read_vectors
from syntalign.formats.word_pairs import WordPair, read_word_pairs, read_wordnet, write_word_pairs
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.text import tokenizing
from syntalign.text.languages import language_pair
from syntalign.text.lines import display_name
from syntalign.text.spelling import folding_of
from syntalign.text.whole_words import whole_words

# A file of one language's vectors, a folder with both languages', or either in memory.
AnyVectors: TypeAlias = PathName | Vectors | BilingualVectors
Documents: TypeAlias = PathName | Iterable[tuple[str, str]]


@naming_arguments
def evaluate_similarity(
    ratings: PathName | Iterable[Rating],
    vectors: AnyVectors,
    target_vectors: AnyVectors | None = None,
    *,
    keys: PathName | None = None,
    max_words: int | None = None,
    encoding: str = "utf-8",
) -> SimilarityScores:
    """Spearman's correlation between the cosines of word pairs and their ratings, within a language or across two.

    Args:
        ratings: A file of word pairs with ratings, or (word, word, rating) triples.
        vectors: One language's vectors, as a file or `Vectors`. Or both languages', as a folder or
            `BilingualVectors`; each column of words then gets the side that knows more of them.
        target_vectors: The vectors of the second words, if those are of another language.
        keys: A file with a rating for each pair, where `ratings` has only the words.
        max_words: Use only each language's first vectors.
        encoding: The encoding of the ratings.
    """
    _check_not_vectors(ratings, "ratings")
    check_one_standard_input(ratings, keys, vectors, target_vectors)
    name = None
    if isinstance(ratings, str | os.PathLike):
        name, ratings = display_name(ratings), read_ratings(ratings, keys, encoding)
    elif keys is not None:
        raise UsageError("keys go with a file of word pairs")
    rated = [(first, second, float(rating)) for first, second, rating in ratings]
    if not all(math.isfinite(rating) for _, _, rating in rated):
        raise InputError("each rating must be a finite number")
    scores = similarity_scores(rated, _load_vectors(vectors, target_vectors, max_words))
    if scores.covered < 2:
        remedy = "check the languages, and give two languages' vectors in the order of the columns"
        raise InputError(f"only {scores.covered} of {scores.pairs:,} pairs have vectors for both words; {remedy}", name)
    if math.isnan(scores.spearman):
        raise InputError(
            "the covered pairs' ratings, or their cosines, are all equal, so there is no correlation", name
        )
    return scores


@shared_options
def evaluate_induction(
    dictionary: PathName | Iterable[WordPair],
    vectors: AnyVectors,
    target_vectors: AnyVectors | None = None,
    *,
    retrieval: str = "cosine",
    reverse: bool = False,
    keep_identical: bool = False,
    max_words: int | None = None,
    target_wordnet: PathName | None = None,
    source: Corpus | None = None,
    target: Corpus | None = None,
    min_count: int | None = None,
    save_dictionary: PathName | None = None,
    **options: Unpack[TextOptions],
) -> InductionScores:
    """How often a word's nearest words of the other language hold one of its listed translations.

    Args:
        dictionary: A file in MUSE's or Upadhyay's format, a table, or (word, translation) pairs.
        vectors: Both languages' vectors, as a folder or `BilingualVectors`. Or those of the dictionary's first
            language, as a file or `Vectors`.
        target_vectors: Those of its second language, unless `vectors` has both.
        retrieval: "cosine", or "csls" to mark down words that are near everything.
        reverse: Translate from the dictionary's second language into its first.
        keep_identical: Count a word as its own translation where the dictionary does, as MUSE's scorer does.
        max_words: Use only each language's first vectors.
        target_wordnet: Build the dictionary as `wordnet_dictionary` does, from the wordnet `dictionary` and this one.
        source: With the wordnets, the corpus in which to count words.
        target: The translation of `source`, unless that holds both sides.
        min_count: With the corpus, leave out words seen less often.
        save_dictionary: With the wordnets, a file to write the dictionary to.
    """
    check_choice("retrieval", retrieval, RETRIEVALS)
    _check_not_vectors(dictionary, "dictionary")
    check_one_standard_input(dictionary, vectors, target_vectors, target_wordnet, source, target)
    reading = reading_of(options)
    if target_wordnet is None and any(each is not None for each in (source, target, min_count, save_dictionary)):
        raise UsageError("--source, --target, --min-count and --save-dictionary go with --target-wordnet")
    is_file = isinstance(dictionary, str | os.PathLike)
    if source is None and (reading.tokenize is not None or (reading.languages and (target_wordnet or not is_file))):
        log.warning(f"--{'languages' if reading.tokenize is None else 'tokenize'} has no effect without --source.")
    check_suffix(save_dictionary, "a word and its translation on each line")
    files = [each for given in (vectors, target_vectors) if given is not None for each in _languages(given)]
    with guard_outputs(inputs=[dictionary, target_wordnet, source, target, *files], files=[save_dictionary]):
        name = None
        if not isinstance(dictionary, str | os.PathLike):
            if target_wordnet is not None:
                raise UsageError("with a target wordnet, the dictionary must be the file of the source's wordnet")
            pairs = [(word, translation) for word, translation in dictionary]
        elif target_wordnet is None:
            name = display_name(dictionary)
            pairs = read_word_pairs(dictionary, reading.encoding, language_pair(reading.languages))
        else:
            corpus = (None, target) if source is None else (reading.read(source, target), None)
            pairs = wordnet_dictionary(
                dictionary,
                target_wordnet,
                *corpus,
                min_count=min_count,
                output=save_dictionary,
                encoding=reading.encoding,
            )
        sides = _load_vectors(vectors, target_vectors, max_words)
        if sides.source is sides.target:
            raise UsageError("induction needs two languages' vectors: a folder with both, or a file for each")
        scores = induction_scores(pairs, sides, retrieval=retrieval, reverse=reverse, keep_identical=keep_identical)
        if not scores.covered:
            if scores.identical:
                raise InputError("each known word's only translation is itself; --keep-identical counts those", name)
            remedy = "check the languages, and give the vectors in the order of the columns"
            raise InputError(f"none of {scores.words:,} words has a vector and a translation with one; {remedy}", name)
        return scores


@naming_arguments
def wordnet_dictionary(
    source_wordnet: PathName,
    target_wordnet: PathName,
    source: Corpus | None = None,
    target: Corpus | None = None,
    *,
    min_count: int | None = None,
    output: PathName | None = None,
    encoding: str = "utf-8",
) -> list[WordPair]:
    """The gold dictionary of Xu et al. (2018): the pairs of frequent single words that share a synset, in lower case.

    Args:
        source_wordnet: A .tab file of the Open Multilingual Wordnet.
        target_wordnet: The other language's.
        source: The corpus in which to count words. Without one, rare words are kept too.
        target: The translation of `source`, unless that holds both sides.
        min_count: Leave out words seen less often. By default 1,000 for each 50 million tokens of a side.
        output: A file to write the pairs to as well, in MUSE's format.
        encoding: The encoding of the wordnets.
    """
    if min_count is not None and (not isinstance(min_count, Integral) or min_count < 1):
        raise UsageError(f"min count must be a whole number from 1, not {min_count}")
    if source is None and (min_count is not None or target is not None):
        raise UsageError("words are counted in a corpus; give it with --source and --target")
    check_one_standard_input(source_wordnet, target_wordnet, source, target)
    check_suffix(output, "a word and its translation on each line")
    with guard_outputs(inputs=[source_wordnet, target_wordnet, source, target], files=[output]):
        wordnets = [read_wordnet(path, encoding) for path in (source_wordnet, target_wordnet)]
        frequent: list[Container[str] | None] = [None, None]
        kept = "however rare"
        if source is not None:
            bitext = as_bitext(source, target)
            cut_offs = [min_count or scaled_cut_off(text) for text in (bitext.source, bitext.target)]
            frequent = list(map(frequent_words, (bitext.source, bitext.target), cut_offs))
            kept = f"seen at least {cut_offs[0]:,} times in the source and {cut_offs[1]:,} in the target"
        first, second = map(single_words, wordnets, frequent, map(display_name, (source_wordnet, target_wordnet)))
        pairs = sorted({pair for synset, words in first.items() for pair in product(words, second.get(synset, ()))})
        if not pairs:
            raise InputError(f"the wordnets share no synset of words {kept}; check their order, or lower --min-count")
        log.info(f"The dictionary has {len(pairs):,} pairs for {len(dict(pairs)):,} words, {kept}.")
        if output is not None:
            with open_output(output) as stream:
                write_word_pairs(pairs, stream)
        return pairs


@naming_arguments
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
    _check_not_vectors(train, "two sets of documents")
    check_one_standard_input(train, test, train_idf, test_idf, vectors, target_vectors)
    learned, tested = (
        read_document_set(documents, idf=idf, reuters=reuters, tokenize=tokenize, encoding=encoding)
        for documents, idf, reuters in ((train, train_idf, train_reuters), (test, test_idf, test_reuters))
    )
    check_labels(learned, tested)
    scores = classification_scores(learned, tested, _load_vectors(vectors, target_vectors, max_words), seed)
    for document_set, coverage in ((learned, scores.train_coverage), (tested, scores.test_coverage)):
        if not coverage:
            remedy = "give the training language's vectors, and then the test language's"
            raise InputError(f"no word has a vector and an idf; {remedy}", document_set.name)
    return scores


def read_document_set(
    given: Documents,
    *,
    idf: PathName | None = None,
    reuters: PathName | None = None,
    tokenize: bool | None = None,
    encoding: str = "utf-8",
) -> DocumentSet:
    if reuters is not None and (not isinstance(given, str | os.PathLike) or Path(given).is_dir()):
        raise UsageError("--train-reuters and --test-reuters go with an index of MLDoc's")
    if isinstance(given, str | os.PathLike):
        name, documents = display_name(given), read_documents(given, encoding, reuters)
        tokenize = not Path(given).is_dir() if tokenize is None else tokenize
    else:
        name, documents = "the documents", [LabelledDocument(str(label), text) for label, text in given]
        if not documents:
            raise InputError("there are no documents")
    text = Text.from_tokens([document.text.split() for document in documents])
    if tokenize is not False:
        text = whole_words(tokenizing.split_text(text, tokenizing.DEFAULT_TOKENIZER)).text
    values = None if idf is None else {fold(word): value for word, value in reversed(read_idf(idf, encoding).items())}
    labels, ids = [_label(document.label) for document in documents], [document.id for document in documents]
    return DocumentSet(name, text.merged(folding_of(text)), labels, ids, values)


def _label(label: str) -> str:
    """Klementiev's layout calls MLDoc's CCAT just C."""
    return fold(label[0] if label.upper() in REUTERS_TOPICS else label)


def _load_vectors(
    vectors: AnyVectors, target_vectors: AnyVectors | None, max_words: int | None = None
) -> VectorsByLanguage:
    if max_words is not None and (not isinstance(max_words, Integral) or max_words < 1):
        raise UsageError(f"max words must be a whole number from 1, not {max_words}")
    given = [_languages(each) for each in (vectors, target_vectors) if each is not None]
    if len(given) == 2 and any(len(languages) == 2 for languages in given):
        raise UsageError("give one folder with both languages' vectors, or a file for each language")
    inputs = [each for languages in given for each in languages]
    # Vectors that were trained on one language alone have an empty other side.
    loaded = [found for found in (_loaded(each, max_words) for each in inputs) if len(found)]
    if not loaded or len(loaded) < len(given):
        raise InputError("there are no vectors to evaluate")
    sides = [LanguageVectors(name, each) for name, each in zip(("source", "target"), loaded, strict=False)]
    source, target = (side.vectors.matrix.shape[1] for side in (sides[0], sides[-1]))
    if source != target:
        raise InputError(
            f"the source vectors have {source} dimensions and the target's {target}; they must share a space"
        )
    return VectorsByLanguage(sides[0], sides[-1], unassigned=len(given) < len(sides))


def _check_not_vectors(test_set: object, role: str) -> None:
    """The commands take the test set first, as `evaluate links` takes the gold; say so to whoever does otherwise."""
    if isinstance(test_set, Vectors | BilingualVectors) or (
        isinstance(test_set, str | os.PathLike)
        and (Path(test_set).suffix in (".vec", ".bin") or Path(test_set, SOURCE_FILE).is_file())
    ):
        raise UsageError(f"give the {role} first, and then the vectors")


def _languages(vectors: AnyVectors) -> list[PathName | Vectors]:
    if isinstance(vectors, BilingualVectors):
        return [vectors.source, vectors.target]
    if not isinstance(vectors, Vectors | str | os.PathLike):
        raise UsageError("vectors must be a file, a folder, BilingualVectors or Vectors(words, matrix)")
    if isinstance(vectors, Vectors) or not Path(vectors).is_dir():
        return [vectors]
    check_one_run(vectors)
    target = Path(vectors, TARGET_FILE)
    return [Path(vectors, SOURCE_FILE), *([target] if target.exists() else [])]


def _loaded(vectors: PathName | Vectors, max_words: int | None) -> Vectors:
    if not isinstance(vectors, Vectors):
        return read_vectors(vectors, limit=max_words)
    return vectors if max_words is None else Vectors(vectors.words[:max_words], vectors.matrix[:max_words])
