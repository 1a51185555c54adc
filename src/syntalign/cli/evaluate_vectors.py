"""`syntalign evaluate similarity`, `induction`, `classification` and `word-order`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from syntalign.cli.linking import GlossaryFile, LinksFile, Load
from syntalign.cli.options import Encoding, Quiet, Seed, Source, Target, Threads
from syntalign.cli.reading import Reading, with_text_reading
from syntalign.errors import UsageError

_VECTORS_HELP = "A file of word2vec, fastText or GloVe vectors, or a folder with source.vec and target.vec."
_DOCUMENTS_HELP = "The documents to {}: a table of labels and texts, or a folder with one for each label."
_IDF_HELP = "The {} language's idf values.  [default: counted on its documents]"
_REUTERS_HELP = "{} is one of MLDoc's indices into this folder of the Reuters corpus."
_WORDNET_HELP = "Build the dictionary: DICTIONARY is a .tab file of the Open Multilingual Wordnet, and this the other."
_CORPUS_HELP = "With --target-wordnet: the {} text, in which to count words."
_MIN_COUNT_HELP = "With --source: leave out words seen less often.  [default: 1,000 for each 50 million tokens]"
_TOKENIZE_HELP = "Split punctuation from words.  [default: yes for tables, no for folders]"


def _argument(name: str, help: str) -> Any:
    return typer.Argument(metavar=name, readable=False, help=help)


def _file(flag: str, help: str, metavar: str = "FILE") -> Any:
    return typer.Option(flag, metavar=metavar, readable=False, help=help)


Vectors = Annotated[Path, _argument("VECTORS", _VECTORS_HELP)]
TargetVectors = Annotated[Path | None, _argument("TARGET_VECTORS", "A file of the second language's vectors.")]
MaxWords = Annotated[
    int | None, typer.Option("--max-words", metavar="N", min=1, help="Use only each language's first N vectors.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def similarity(
    ratings: Annotated[Path, _argument("RATINGS", "Word pairs with ratings, such as SimLex-999 or SemEval-2017.")],
    vectors: Vectors,
    target_vectors: TargetVectors = None,
    keys: Annotated[Path | None, _file("--keys", "A rating for each pair, where RATINGS has only the words.")] = None,
    max_words: MaxWords = None,
    as_json: Json = False,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Spearman's correlation of cosines with people's ratings, in one language or across two.

    With a folder of vectors, each column of words gets the side that knows more of them.
    """
    from syntalign.api.evaluate.similarity import evaluate_similarity

    scores = evaluate_similarity(ratings, vectors, target_vectors, keys=keys, max_words=max_words, encoding=encoding)
    figures = {"Spearman": scores.spearman, "Coverage": scores.coverage}
    sides = "{} with {} vectors".format(*scores.sides)
    _print(scores, as_json, figures, f"Pairs: {scores.covered:,} of {scores.pairs:,}, {sides}")


@with_text_reading
def induction(
    dictionary: Annotated[Path, _argument("DICTIONARY", "Words and their translations: MUSE, Upadhyay or a table.")],
    vectors: Vectors,
    target_vectors: TargetVectors = None,
    retrieval: Annotated[
        str, typer.Option("--retrieval", metavar="NAME", help="cosine, or csls to mark down words near everything.")
    ] = "cosine",
    reverse: Annotated[bool, typer.Option("--reverse", help="Translate the second column into the first.")] = False,
    keep_identical: Annotated[
        bool, typer.Option("--keep-identical", help="Count a word as its own translation where DICTIONARY does.")
    ] = False,
    max_words: MaxWords = None,
    target_wordnet: Annotated[Path | None, _file("--target-wordnet", _WORDNET_HELP)] = None,
    source: Annotated[Path | None, _file("--source", _CORPUS_HELP.format("source"))] = None,
    target: Annotated[Path | None, _file("--target", _CORPUS_HELP.format("target"))] = None,
    min_count: Annotated[int | None, typer.Option("--min-count", metavar="N", min=1, help=_MIN_COUNT_HELP)] = None,
    save: Annotated[Path | None, _file("--save-dictionary", "With --target-wordnet: keep the dictionary.")] = None,
    as_json: Json = False,
    *,
    reading: Reading,
    quiet: Quiet = False,
) -> None:
    """P@1, P@10 and mean reciprocal rank (MRR) of listed translations among a word's nearest, in percent."""
    from syntalign.api.evaluate.induction import RETRIEVALS, evaluate_induction, wordnet_dictionary
    from syntalign.api.evaluate.vector_sides import vector_files
    from syntalign.errors import check_choice
    from syntalign.runtime.output import check_not_an_input

    check_choice("retrieval", retrieval, RETRIEVALS)
    entries: Any = dictionary
    if target_wordnet is not None:
        check_not_an_input(save, source, target, *vector_files(vectors, target_vectors))
        corpus = (source, target) if source is None else (reading.read(source, target), None)
        entries = wordnet_dictionary(
            dictionary, target_wordnet, *corpus, min_count=min_count, output=save, encoding=reading.encoding
        )
    elif any(option is not None for option in (source, target, min_count, save)):
        raise UsageError("--source, --target, --min-count and --save-dictionary go with --target-wordnet")
    scores = evaluate_induction(
        entries,
        vectors,
        target_vectors,
        retrieval=retrieval,
        reverse=reverse,
        keep_identical=keep_identical,
        max_words=max_words,
        languages=reading.languages,
        encoding=reading.encoding,
    )
    figures = {"P@1": scores.precision_at_1, "P@10": scores.precision_at_10, "MRR": scores.mrr}
    identical = f"; {scores.identical:,} others are only their own translation" if scores.identical else ""
    _print(
        scores,
        as_json,
        figures | {"Coverage": scores.coverage},
        f"Words: {scores.covered:,} of {scores.words:,}{identical}",
        f"Search: {scores.sides[0]} to {scores.sides[1]}, by {scores.retrieval} among {scores.candidates:,} words",
    )


def classification(
    train: Annotated[Path, _argument("TRAIN", _DOCUMENTS_HELP.format("learn from"))],
    test: Annotated[Path, _argument("TEST", _DOCUMENTS_HELP.format("label"))],
    vectors: Vectors,
    target_vectors: TargetVectors = None,
    train_idf: Annotated[Path | None, _file("--train-idf", _IDF_HELP.format("training"))] = None,
    test_idf: Annotated[Path | None, _file("--test-idf", _IDF_HELP.format("test"))] = None,
    train_reuters: Annotated[Path | None, _file("--train-reuters", _REUTERS_HELP.format("TRAIN"), "DIR")] = None,
    test_reuters: Annotated[Path | None, _file("--test-reuters", _REUTERS_HELP.format("TEST"), "DIR")] = None,
    tokenize: Annotated[bool | None, typer.Option("--tokenize/--no-tokenize", help=_TOKENIZE_HELP)] = None,
    max_words: MaxWords = None,
    as_json: Json = False,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Accuracy of a document classifier that learns in one language and is tested in the other, in percent.

    A document is the idf-weighted sum of its words' vectors, and the classifier an averaged perceptron.
    """
    from syntalign.api.evaluate.classification import evaluate_classification

    scores = evaluate_classification(
        train,
        test,
        vectors,
        target_vectors,
        train_idf=train_idf,
        test_idf=test_idf,
        train_reuters=train_reuters,
        test_reuters=test_reuters,
        tokenize=tokenize,
        max_words=max_words,
        seed=seed,
        encoding=encoding,
    )
    _print(
        scores,
        as_json,
        {"Accuracy": scores.accuracy, "Majority": scores.majority},
        f"Train: {scores.train_documents:,} documents with {scores.labels:,} labels, "
        f"{scores.sides[0]} vectors for {scores.train_coverage:.1f}% of tokens",
        f"Test: {scores.test_documents:,} documents, "
        f"{scores.sides[1]} vectors for {scores.test_coverage:.1f}% of tokens",
    )


@with_text_reading
def word_order(
    source: Source,
    target: Target = None,
    links: LinksFile = None,
    load: Load = None,
    glossary: GlossaryFile = None,
    window: Annotated[int, typer.Option("--window", metavar="N", help="Neighbours on each side of a word.")] = 5,
    as_json: Json = False,
    *,
    reading: Reading,
    threads: Threads = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """How alike two languages order their words, in percent.

    That is the share of a linked word's neighbours which are linked into its partner's window.
    """
    from syntalign.api.evaluate import word_order as evaluating_word_order
    from syntalign.linking.given import check_one_standard_input
    from syntalign.linking.source import LinkSource

    evaluating_word_order.check_window(window)
    check_one_standard_input(source, target, links, glossary)
    linking = LinkSource(
        links=links, load=load, glossary=glossary, seed=seed, threads=threads, encoding=reading.encoding
    )
    bitext = reading.read(source, target, threads=threads)
    order = evaluating_word_order.word_order(bitext, linking.alignments(bitext), window)
    figures = {"Kept": order.kept, "Of linked": order.kept_of_linked}
    _print(order, as_json, figures, f"Neighbours: {order.neighbours:,} within {window} words of {order.links:,} links")


def _print(scores: Any, as_json: bool, figures: dict[str, float], *notes: str) -> None:
    if as_json:
        print(json.dumps({**asdict(scores), "scale": "percent"}))
    else:
        print(*(f"{name:<9}{value:10.2f}" for name, value in figures.items()), *notes, sep="\n")
