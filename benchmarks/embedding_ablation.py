"""Why dependency contexts lose at induction: each of their differences from a window, switched by itself.

    python benchmarks/embedding_ablation.py DATA_FOLDER

Tree contexts differ from windows in where they come from, in their labels, and in that frequent words are not thinned
out of them. All scores are on the dev sets of embedding_quality.py. "Rare" words are those after the 3,000 commonest.
"Common contexts" is the share of the English pairs whose context is one of the 100 commonest words. The runs are
short, with 96 dimensions and 5 epochs.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import mean

import embedding_sets as sets
import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import UNKNOWN
from syntalign.embedding.contexts import ContextSpans, Passage, TrainingText, TreeContexts, WindowContexts
from syntalign.embedding.models import Architecture, ContextKind
from syntalign.embedding.settings import VectorSettings
from syntalign.embedding.trained import VectorModel
from syntalign.embedding.training import VectorTraining
from syntalign.runtime.chunks import Chunk

COMMON, RARE = 100, 3000
SETTINGS = VectorSettings(dimensions=96, epochs=5)


class UnthinnedWindow(WindowContexts):
    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans:
        return super().at(passage._replace(kept=passage.words != UNKNOWN), positions, random)


class Tree(TreeContexts):
    def __init__(self, language: TrainingText, settings: VectorSettings, *, labelled: bool, thinned: bool) -> None:
        self._thinned = False
        super().__init__(language, settings)
        self._thinned, self._names = thinned, super().names()
        if not labelled:
            self._context_ids[:] = np.arange(len(language))[:, None]
            self.counts, self._names = language.counts, language.vocabulary.words

    def names(self) -> list[str]:
        return self._names

    def at(self, passage: Passage, positions: np.ndarray, random: np.random.Generator) -> ContextSpans:
        if self._thinned:
            passage = passage._replace(words=np.where(passage.kept, passage.words, np.int32(UNKNOWN)))
        return super().at(passage, positions, random)


KINDS: dict[str, ContextKind] = {
    "window": WindowContexts,
    "window-unthinned": UnthinnedWindow,
    "tree-unlabelled-thinned": partial(Tree, labelled=False, thinned=True),
    "tree-unlabelled": partial(Tree, labelled=False, thinned=False),
    "tree-thinned": partial(Tree, labelled=True, thinned=True),
    "tree": TreeContexts,
}


def context_figures(kind: ContextKind, language: TrainingText) -> list[float]:
    """Contexts for each kept word, and the share of common ones."""
    contexts, random = kind(language, SETTINGS), np.random.default_rng(0)
    passage = language.passage(Chunk(0, len(language.text)), random)
    spans = contexts.at(passage, np.flatnonzero(passage.kept), random)
    words = [name if name in language.vocabulary else name.partition("_")[2] for name in contexts.names()]
    ranks = language.vocabulary.ids(words)[spans.contexts[: spans.stops[-1]]]
    return [len(ranks) / len(spans.stops), 100 * np.mean(ranks < COMMON)]


def measure(name: str, data: Path, bitext: Bitext, links: Alignments, seed: int, threads: int) -> None:
    languages = [TrainingText(text, SETTINGS) for text in (bitext.source, bitext.target)]
    training = VectorTraining(Architecture([KINDS[name]]), languages, links, SETTINGS)
    model = training.run(VectorModel("biskip", [], []), seed=seed, threads=threads)
    vectors, entries = model.vectors(), sets.dev_dictionary(data)
    rare = set(vectors.source.words[RARE:])
    bands = [[entry for entry in entries if (entry[0] in rare) == wanted] for wanted in (False, True)]
    sets.print_row(
        name,
        *context_figures(KINDS[name], languages[0]),
        *(sets.precisions(band, vectors.source, vectors.target)[0] for band in bands),
        sets.precisions(bands[1], *model.words[0])[0],
        mean(sets.similarity(data, ratings, vectors) for ratings in ("SCWS", "RW", "German SimLex")),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--links", type=Path, help="use these links, not the default aligner's")
    parser.add_argument("--only", nargs="*", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    bitext, links = sets.linked_corpus(options.data, sets.CORPUS, options.links, options.threads)
    sets.print_header("Contexts a word", "Common contexts", "P@1, frequent", "P@1, rare", "Not centred", "Similarity")
    for name in options.only:
        measure(name, options.data, bitext, links, options.seed, options.threads)


if __name__ == "__main__":
    main()
