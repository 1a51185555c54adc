"""Scoring vectors against a dictionary, and building one from two wordnets."""

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Integral

import numpy as np

from syntalign.api.evaluate.vector_sides import AnyVectors, Sides, check_not_vectors, load_sides
from syntalign.corpus.reading import Corpus, as_bitext
from syntalign.data.bitext import Text
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.evaluation.induction import answerable, score_induction
from syntalign.formats.word_pairs import MAX_SYNONYMS, WordPair, read_word_pairs, read_wordnet, write_word_pairs
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.output import PathName, check_file_writable, check_not_an_input, open_output
from syntalign.runtime.progress import log
from syntalign.text.languages import language_pair
from syntalign.text.lines import display_name

RETRIEVALS = ("cosine", "csls")

# Xu et al. (2018) keep the words seen 1,000 times in about 50 million.
_TOKENS_FOR_EACH_OCCURRENCE = 50_000


@dataclass(frozen=True)
class InductionScores:
    """Scores in percent, over the `covered` words. `coverage` is their percentage of the dictionary's `words`.

    `identical` words are left out because their only translation with a vector is the same string. Each covered word
    was compared with all the `candidates`. `sides` says whose vectors the words and their translations got.
    """

    precision_at_1: float
    precision_at_10: float
    mrr: float
    coverage: float
    covered: int
    words: int
    identical: int
    candidates: int
    retrieval: str
    sides: tuple[str, str]


def evaluate_induction(
    dictionary: PathName | Iterable[WordPair],
    vectors: AnyVectors,
    target_vectors: AnyVectors | None = None,
    *,
    retrieval: str = "cosine",
    reverse: bool = False,
    keep_identical: bool = False,
    max_words: int | None = None,
    languages: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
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
        languages: Which two columns of a table with a header, as in "en,de".
        encoding: The encoding of the dictionary.
    """
    check_choice("retrieval", retrieval, RETRIEVALS)
    check_not_vectors(dictionary, "dictionary")
    check_one_standard_input(dictionary, vectors, target_vectors)
    name = None
    if isinstance(dictionary, str | os.PathLike):
        name, dictionary = display_name(dictionary), read_word_pairs(dictionary, encoding, language_pair(languages))
    pairs = [(word, translation) for word, translation in dictionary]
    sides = load_sides(vectors, target_vectors, max_words)
    if sides.source is sides.target:
        raise UsageError("induction needs two languages' vectors: a folder with both, or a file for each")
    scores = induction_scores(pairs, sides, retrieval=retrieval, reverse=reverse, keep_identical=keep_identical)
    if not scores.covered:
        if scores.identical:
            raise InputError("each known word's only translation is itself; --keep-identical counts those", name)
        remedy = "check the languages, and give the vectors in the order of the columns"
        raise InputError(f"none of {scores.words:,} words has a vector and a translation with one; {remedy}", name)
    return scores


def induction_scores(
    pairs: list[WordPair],
    sides: Sides,
    *,
    retrieval: str = "cosine",
    reverse: bool = False,
    keep_identical: bool = False,
) -> InductionScores:
    """With no covered word, the scores are NaN."""
    columns = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    source, target = sides.choose(*columns, across=True)
    if (source, target) != Sides(source, target, is_open=True).choose(*columns, across=True):
        log.warning("The vectors know more of the dictionary's words the other way round; are the two files swapped?")
    if reverse:
        source, target, pairs = target, source, [(translation, word) for word, translation in pairs]
    forms = [(source.form(word), target.form(translation)) for word, translation in pairs]
    known = [(word, translation) for word, translation in forms if word and translation]
    gold = answerable(known, source.words, target.words, keep_identical=keep_identical)
    found = score_induction(gold, source.vectors, target.vectors, csls=retrieval == "csls")
    words = len({source.form(word) or fold(word) for word, _ in pairs})
    return InductionScores(
        precision_at_1=100 * found.precision_at_1,
        precision_at_10=100 * found.precision_at_10,
        mrr=100 * found.mrr,
        coverage=100 * found.words / max(words, 1),
        covered=found.words,
        words=words,
        identical=len({word for word, _ in known}) - len(gold),
        candidates=len(target.vectors),
        retrieval=retrieval,
        sides=(source.name, target.name),
    )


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
    check_file_writable(output)
    inputs = (source_wordnet, target_wordnet, source, target)
    check_not_an_input(output, *(each for each in inputs if isinstance(each, str | os.PathLike)))
    wordnets = [read_wordnet(path, encoding) for path in (source_wordnet, target_wordnet)]

    frequent: list[Container[str] | None] = [None, None]
    kept = "however rare"
    if source is not None:
        bitext = as_bitext(source, target)
        cut_offs = [min_count or scaled_cut_off(text) for text in (bitext.source, bitext.target)]
        frequent = list(map(_frequent_words, (bitext.source, bitext.target), cut_offs))
        kept = f"seen at least {cut_offs[0]:,} times in the source and {cut_offs[1]:,} in the target"
    first, second = map(_single_words, wordnets, frequent, (source_wordnet, target_wordnet))
    pairs = sorted({pair for synset, words in first.items() for pair in product(words, second.get(synset, ()))})
    if not pairs:
        raise InputError(f"the wordnets share no synset of words {kept}; check their order, or lower --min-count")
    log.info(f"The dictionary has {len(pairs):,} pairs for {len(dict(pairs)):,} words, {kept}.")
    if output is not None:
        with open_output(output) as stream:
            write_word_pairs(pairs, stream)
    return pairs


def scaled_cut_off(text: Text) -> int:
    return max(round(len(text.tokens.values) / _TOKENS_FOR_EACH_OCCURRENCE), 1)


def _frequent_words(text: Text, cut_off: int) -> set[str]:
    forms, form_ids = text.vocabulary.merged(fold)
    return {forms[form] for form in np.flatnonzero(np.bincount(form_ids, text.word_counts()) >= cut_off).tolist()}


def _single_words(
    wordnet: dict[str, list[str]], frequent: Container[str] | None, path: PathName
) -> dict[str, set[str]]:
    synsets = {}
    for synset, lemmas in wordnet.items():
        words = {fold(lemma) for lemma in lemmas if len(lemma.split()) == 1}
        synsets[synset] = words if frequent is None else {word for word in words if word in frequent}
        if len(synsets[synset]) > MAX_SYNONYMS:
            raise InputError(
                f"synset {synset} has more than {MAX_SYNONYMS} words; is this a wordnet?", display_name(path)
            )
    return synsets
