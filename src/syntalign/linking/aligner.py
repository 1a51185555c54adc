"""A trained model as users hold it: aligning with it, saving and loading it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from syntalign.alignment.contract import Iteration, Model, Weighted
from syntalign.alignment.decoding import Decoding, decode
from syntalign.alignment.registry import load_model, with_encoder
from syntalign.alignment.searching import Searching
from syntalign.corpus.reading import Corpus, as_bitext
from syntalign.data.alignments import Alignments, Link
from syntalign.data.bitext import Bitext
from syntalign.data.vocabulary import fold
from syntalign.errors import UsageError
from syntalign.formats.jsonl import write_jsonl
from syntalign.formats.pharaoh import write_links
from syntalign.runtime import store
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.runtime.remarks import Remarks

if TYPE_CHECKING:
    pass

# Where `run` keeps the model in its folder.
MODEL_FOLDER = "model"

FORMATS = ("pharaoh", "jsonl", "offsets")

_COMPARED_WORDS = 2000


class Aligner:
    """A trained model, from `train` or `load`. A pair's links depend on the model and on that pair alone."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<Aligner: {self.model}>"

    @property
    def model(self) -> str:
        """The model's name."""
        return self._model.name

    @property
    def history(self) -> list[Iteration]:
        """Each training pass's `stage`, `direction`, `log_likelihood` and number of generated `words`."""
        return list(self._model.history)

    @property
    def weights(self) -> dict[str, float]:
        """A discriminative model's weight for each feature. A network's is its mean slope on the gold pairs."""
        if not isinstance(self._model, Weighted):
            raise UsageError(f"a {self.model} model has no feature weights; train one with --gold")
        return dict(self._model.weights)

    def align(
        self,
        source: Corpus,
        target: Corpus | None = None,
        *,
        direction: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        search: str | None = None,
        prune: str | None = None,
        cohesion_penalty: float | None = None,
        tree_side: str | None = None,
        threads: int | None = None,
    ) -> Alignments:
        """Align a corpus, without learning from it. The arguments are those of `syntalign.align`."""
        searching = Searching(search, prune, cohesion_penalty, tree_side)
        decoding = Decoding(direction, symmetrize, threshold, searching=searching)
        return all_links(self._model, as_bitext(source, target), decoding, thread_count(threads))

    def align_pair(self, source: Sequence[str], target: Sequence[str], *, threshold: float | None = None) -> list[Link]:
        """The links of one pair of token lists, as (source position, target position)."""
        return self.align([source], [target], threshold=threshold, threads=1)[0]

    def save(self, folder: PathName) -> None:
        """Store the model in a folder, replacing any model there."""
        store.save(self._model.stored(), folder)


def stored_model(folder: PathName, encoder: PathName | None = None) -> Model:
    """The model in this folder, or else the one that `run` put below it."""
    below = Path(folder, MODEL_FOLDER)
    model = load_model(below if not Path(folder, store.ARCHIVE).exists() and below.is_dir() else folder)
    return model if encoder is None else with_encoder(model, os.fspath(encoder))


def notice_swapped(model: Model, bitext: Bitext) -> None:
    """A model takes the other language's words for unknown ones, and links them by spelling and position alone."""
    known = model.stored().words
    if "source" not in known:
        return
    source, target = (set(known[side][:_COMPARED_WORDS]) for side in ("source", "target"))
    first, second = (set(map(fold, text.vocabulary.words[:_COMPARED_WORDS])) for text in (bitext.source, bitext.target))
    only_source, only_target = source - target, target - source
    straight = len(first & only_source) + len(second & only_target)
    if len(first & only_target) + len(second & only_source) > 4 * straight + 3:
        log.warning("The model knows SOURCE's words as target words, and TARGET's as source words; exchange the two.")


def write_decoded(
    model: Model, batches: Iterable[Bitext], decoding: Decoding, threads: int, stream: IO[bytes], form: str = "pharaoh"
) -> None:
    """Write links as they are found, so that a large corpus's are never all in memory. Each batch is flushed."""
    remarks = Remarks()
    for bitext in batches:
        for chunk, links in decode(model, bitext, decoding, threads, remarks):
            if form == "pharaoh":
                write_links(links, stream)
            else:
                write_jsonl(bitext, links, stream, chunk.start, offsets=form == "offsets")
        stream.flush()
    remarks.report()


def all_links(model: Model, bitext: Bitext, decoding: Decoding, threads: int) -> Alignments:
    return Alignments.concatenate(links for _, links in decode(model, bitext, decoding, threads))
