"""Measuring how alike the two sides of a corpus order their words."""

from dataclasses import dataclass
from numbers import Integral

from syntalign.corpus.reading import Corpus, as_bitext
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.errors import InputError, UsageError
from syntalign.evaluation.word_order import WINDOW, count_neighbours
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained


@dataclass(frozen=True)
class WordOrder:
    """`kept` is the percentage of linked words' `neighbours` that are linked into the partner's window.

    Neighbours without links lower it, so it depends on the aligner. `kept_of_linked` leaves those out.
    """

    kept: float
    kept_of_linked: float
    neighbours: int
    links: int
    window: int


def evaluate_word_order(
    source: Corpus,
    target: Corpus | None = None,
    *,
    links: Links | None = None,
    load: Trained | None = None,
    glossary: Glossary | None = None,
    window: int = WINDOW,
    seed: int = 0,
    threads: int | None = None,
) -> WordOrder:
    """The share of a word's neighbours that stay its neighbours in translation. Higher means a more alike word order.

    Args:
        source: A file, a list of token lists, or what `read` returned.
        target: The translation of `source`, unless that holds both sides.
        links: The corpus's word links. Without them or `load`, the default aligner runs first.
        load: A stored model to align with.
        glossary: Terms to guide the aligner's training.
        window: How many words on each side are neighbours.
        seed: Seed of the aligner's random choices.
        threads: How many cores to use; all by default.
    """
    check_window(window)
    linking = LinkSource(links=links, load=load, glossary=glossary, seed=seed, threads=threads)
    bitext = as_bitext(source, target)
    return word_order(bitext, linking.alignments(bitext), window)


def check_window(window: int) -> None:
    if not isinstance(window, Integral) or not 1 <= window <= MAX_LENGTH:
        raise UsageError(f"window must be a whole number from 1 to {MAX_LENGTH:,}, not {window}")


def word_order(bitext: Bitext, links: Alignments, window: int = WINDOW) -> WordOrder:
    total, linked, kept = count_neighbours(bitext, links, int(window))
    if not linked:
        raise InputError("no linked word has a linked neighbour, so there is no order to compare")
    return WordOrder(100 * kept / total, 100 * kept / linked, total, len(links.links), int(window))
