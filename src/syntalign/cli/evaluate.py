"""`syntalign evaluate`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import syntalign
from syntalign.cli.links import base_option, file_argument
from syntalign.cli.options import Encoding, Quiet, Seed, Source, Target
from syntalign.cli.shared_options import LINKS, TEXT, with_options

if TYPE_CHECKING:
    from syntalign.evaluation.cohesion import Cohesion
    from syntalign.evaluation.links import LinkComparison, LinkScores

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Score results against a reference.")

_TREES_HELP = "Count cohesion violations and extractable subtrees of these trees. GOLD may then be left out."
_VECTORS_HELP = "A file of word2vec, fastText or GloVe vectors, or a folder with source.vec and target.vec."
_DOCUMENTS_HELP = "The documents to {}: a table of labels and texts, or a folder with one for each label."
_IDF_HELP = "The {} language's idf values.  [default: counted on its documents]"
_REUTERS_HELP = "{} is one of MLDoc's indices into this folder of the Reuters corpus."
_WORDNET_HELP = "Build the dictionary: DICTIONARY is a .tab file of the Open Multilingual Wordnet, and this the other."
_CORPUS_HELP = "With --target-wordnet: the {} text, in which to count words."
_MIN_COUNT_HELP = "With --source: leave out words seen less often.  [default: 1,000 for each 50 million tokens]"
_TOKENIZE_HELP = "Split punctuation from words.  [default: yes for tables, no for folders]"


def _file(flag: str, help: str, metavar: str = "FILE") -> Any:
    return typer.Option(flag, metavar=metavar, readable=False, help=help)


Vectors = Annotated[Path, file_argument("VECTORS", _VECTORS_HELP)]
TargetVectors = Annotated[Path | None, file_argument("TARGET_VECTORS", "A file of the second language's vectors.")]
MaxWords = Annotated[
    int | None, typer.Option("--max-words", metavar="N", min=1, help="Use only each language's first N vectors.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@app.command()
def links(
    gold: Annotated[Path, file_argument("GOLD", "Sure and possible links. They may cover only the first pairs.")],
    links: Annotated[Path | None, file_argument("LINKS", "The links to score; - is standard input.")] = None,
    second: Annotated[Path | None, file_argument("LINKS2", "Another system's links, to compare with.")] = None,
    as_json: Json = False,
    gold_base: Annotated[int | None, base_option("--gold-base", "GOLD")] = None,
    links_base: Annotated[int | None, base_option("--links-base", "LINKS and LINKS2")] = None,
    invert_gold: Annotated[bool, typer.Option("--invert-gold", help="GOLD is written target-source.")] = False,
    trees: Annotated[Path | None, typer.Option("--trees", metavar="FILE", readable=False, help=_TREES_HELP)] = None,
    tree_side: Annotated[
        str, typer.Option("--tree-side", metavar="NAME", help="Whose trees: source or target.")
    ] = "source",
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Precision, recall, F and alignment error rate (AER), in percent.

    Files may be Pharaoh, NAACL, GIZA++ or JSON Lines. Two systems get a paired bootstrap interval for their difference.
    """
    options: dict[str, Any] = {"gold_base": gold_base, "links_base": links_base, "invert_gold": invert_gold}
    options |= {"trees": trees, "tree_side": tree_side, "encoding": encoding, "seed": seed}
    if links is None:
        counts = syntalign.evaluate_links(None, gold, **options)
        print(json.dumps({"cohesion": asdict(counts)}) if as_json else "\n".join(_cohesion_rows([counts])))
    elif second is None:
        scores = syntalign.evaluate_links(gold, links, **options)
        print(_as_json(scores) if as_json else _report(scores))
    else:
        comparison = syntalign.evaluate_links(gold, links, second, **options)
        print(_as_json(comparison) if as_json else _comparison_report(comparison, links, second))


@app.command()
def similarity(
    ratings: Annotated[Path, file_argument("RATINGS", "Word pairs with ratings, such as SimLex-999 or SemEval-2017.")],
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
    scores = syntalign.evaluate_similarity(
        ratings, vectors, target_vectors, keys=keys, max_words=max_words, encoding=encoding
    )
    figures = {"Spearman": scores.spearman, "Coverage": scores.coverage}
    sides = "{} with {} vectors".format(*scores.sides)
    _print(scores, as_json, figures, f"Pairs: {scores.covered:,} of {scores.pairs:,}, {sides}")


@app.command()
@with_options(TEXT)
def induction(
    dictionary: Annotated[
        Path, file_argument("DICTIONARY", "Words and their translations: MUSE, Upadhyay or a table.")
    ],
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
    save_dictionary: Annotated[
        Path | None, _file("--save-dictionary", "With --target-wordnet: keep the dictionary.")
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """P@1, P@10 and mean reciprocal rank (MRR) of listed translations among a word's nearest, in percent."""
    options |= {"retrieval": retrieval, "reverse": reverse, "keep_identical": keep_identical, "max_words": max_words}
    options |= {"target_wordnet": target_wordnet, "source": source, "target": target, "min_count": min_count}
    scores = syntalign.evaluate_induction(
        dictionary, vectors, target_vectors, save_dictionary=save_dictionary, **options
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


@app.command()
def classification(
    train: Annotated[Path, file_argument("TRAIN", _DOCUMENTS_HELP.format("learn from"))],
    test: Annotated[Path, file_argument("TEST", _DOCUMENTS_HELP.format("label"))],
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
    options: dict[str, Any] = {"tokenize": tokenize, "max_words": max_words, "seed": seed, "encoding": encoding}
    options |= {
        "train_idf": train_idf,
        "test_idf": test_idf,
        "train_reuters": train_reuters,
        "test_reuters": test_reuters,
    }
    scores = syntalign.evaluate_classification(train, test, vectors, target_vectors, **options)
    _print(
        scores,
        as_json,
        {"Accuracy": scores.accuracy, "Majority": scores.majority},
        f"Train: {scores.train_documents:,} documents with {scores.labels:,} labels, "
        f"{scores.sides[0]} vectors for {scores.train_coverage:.1f}% of tokens",
        f"Test: {scores.test_documents:,} documents, "
        f"{scores.sides[1]} vectors for {scores.test_coverage:.1f}% of tokens",
    )


@app.command()
@with_options(LINKS, TEXT)
def word_order(
    source: Source,
    target: Target = None,
    window: Annotated[int, typer.Option("--window", metavar="N", help="Neighbours on each side of a word.")] = 5,
    as_json: Json = False,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """How alike two languages order their words, in percent.

    That is the share of a linked word's neighbours which are linked into its partner's window.
    """
    found: Any = syntalign.evaluate_word_order(source, target, window=window, **options)
    for language, order in found.items() if isinstance(found, dict) else [(None, found)]:
        figures = {"Kept": order.kept, "Of linked": order.kept_of_linked}
        note = f"Neighbours: {order.neighbours:,} within {window} words of {order.links:,} links"
        _print(order, as_json, figures, note + f" to {language}" * bool(language), language=language)


def _print(scores: Any, as_json: bool, figures: dict[str, float], *notes: str, language: str | None = None) -> None:
    if as_json:
        print(json.dumps(({"target_language": language} if language else {}) | {**asdict(scores), "scale": "percent"}))
    else:
        print(*(f"{name:<9}{value:10.2f}" for name, value in figures.items()), *notes, sep="\n")


def _as_json(result: "LinkScores | LinkComparison") -> str:
    fields = asdict(result, dict_factory=lambda items: {name: value for name, value in items if value is not None})
    return json.dumps({**fields, "scale": "percent"})


def _rows(*systems: "LinkScores") -> list[str]:
    names = {"precision": "Precision", "recall": "Recall", "f": "F", "aer": "AER"}
    rows = [f"{name:<9}" + "".join(f"{getattr(each, key):10.2f}" for each in systems) for key, name in names.items()]
    rows.append("Links    " + "".join(f"{each.links:10,}" for each in systems))
    return rows + _cohesion_rows([each.cohesion for each in systems if each.cohesion])


def _cohesion_rows(systems: "list[Cohesion]") -> list[str]:
    names = {
        "subtrees": "Subtrees",
        "violations": "Cohesion violations",
        "pairs_with_violations": "Pairs with violations",
        "extractable": "Extractable subtrees",
        "extractable_multiword": "  of several words",
    }
    counts = {name: "".join(f"{getattr(each, key):10,}" for each in systems) for key, name in names.items()}
    return [f"{name:<21}{row}" for name, row in counts.items() if row]


def _gold_line(scores: "LinkScores") -> str:
    return f"Gold: {scores.pairs:,} pairs, {scores.sure:,} sure links, {scores.possible - scores.sure:,} only possible"


def _report(scores: "LinkScores") -> str:
    return "\n".join([*_rows(scores), _gold_line(scores), f"Signature: {scores.signature}"])


def _comparison_report(comparison: "LinkComparison", first: Path, second: Path) -> str:
    low, high = comparison.interval
    verdict = f"{second} is better" if high < 0 else f"{first} is better" if low > 0 else "no clear difference"
    return "\n".join(
        [
            f"{'first':>19}{'second':>10}",
            *_rows(comparison.first, comparison.second),
            _gold_line(comparison.first),
            f"AER, second less first: {comparison.difference:+.2f}, 95% interval {low:+.2f} to {high:+.2f}, "
            f"p = {comparison.p_value:.3f}: {verdict}",
            f"Signature: {comparison.signature}",
        ]
    )
