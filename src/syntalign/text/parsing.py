"""One dependency tree for each sentence of a text, parsed on several processes."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from syntalign.data.bitext import MAX_LENGTH, Text
from syntalign.data.ragged import Ragged
from syntalign.data.trees import ROOT, Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError, SyntalignError
from syntalign.runtime.checkpoints import checkpoint_depends_on
from syntalign.runtime.chunks import Chunk, PerThread, split_by_cost
from syntalign.runtime.mapped import ArrayBuilder
from syntalign.runtime.passes import active_cluster, results_over
from syntalign.runtime.progress import progress
from syntalign.text.spacy_model import Parse, SpacyModel, parse_batch
from syntalign.text.subwords import without_moses_escapes

_ParseBatch = Callable[[list[list[str]]], list[Parse]]

# Batches are cut by size alone, so that the trees do not depend on the number of processes.
_BATCH_TOKENS = 2000
# Starting a process and loading a model takes about as long as parsing this many batches.
_BATCHES_FOR_A_PROCESS = 8


def with_trees(text: Text, model: SpacyModel, threads: int, description: str) -> Text:
    checkpoint_depends_on("text", (text.tokens, text.vocabulary))
    checkpoint_depends_on("parser", model)
    chunks = text.tokens.chunks(_BATCH_TOKENS)
    # A cluster's workers are processes already.
    processes = 1 if active_cluster.get() else max(1, min(threads, len(chunks) // _BATCHES_FOR_A_PROCESS))
    heads, relations, tags = ArrayBuilder(np.int32), _Labels(), _Labels()
    with progress(description, len(text.tokens.values)) as advance, _parser(model, processes) as parse:
        work = partial(_parse_to_arrays, text, parse)
        parses = results_over(chunks, work, threads=processes, description=description.lower())
        with closing(parses):  # type: ignore[type-var]
            for found, relation_lines, tag_lines in parses:
                heads.add(found)
                relations.add(relation_lines)
                tags.add(tag_lines)
                advance(len(found))
    trees = Trees(Ragged(heads.array(), text.tokens.offsets), *relations.numbered(), *tags.numbered())
    return replace(text, trees=trees)


class _Labels:
    """Numbers each token's label, in the order in which labels first appear."""

    def __init__(self) -> None:
        self._index: dict[str, int] = {}
        self._ids = ArrayBuilder(np.int32)

    def add(self, lines: np.ndarray) -> None:
        names = lines.tobytes().decode().split("\n")[:-1]
        self._ids.add(np.array([self._index.setdefault(name, len(self._index)) for name in names]))

    def numbered(self) -> tuple[np.ndarray, Vocabulary]:
        return self._ids.array(), Vocabulary(list(self._index))


def _parse_to_arrays(text: Text, parse: _ParseBatch, chunk: Chunk) -> list[np.ndarray]:
    """The heads, then the relations and the tags as lines of UTF-8."""
    heads, *labels = _parse_chunk(text, parse, chunk)
    lines = ("".join(f"{name}\n" for name in names).encode() for names in labels)
    return [np.array(heads, np.int32), *(np.frombuffer(joined, np.uint8) for joined in lines)]


def _parse_chunk(text: Text, parse: _ParseBatch, chunk: Chunk) -> Parse:
    """The trees of some sentences, end to end. A very long sentence is parsed in pieces, which bounds the memory."""
    sentences = [list(map(without_moses_escapes, text.sentence(number))) for number in range(*chunk)]
    starts = [range(0, len(words), MAX_LENGTH) for words in sentences]
    pieces = [words[at : at + MAX_LENGTH] for words, cuts in zip(sentences, starts, strict=True) for at in cuts]
    # Only a chunk that has a very long sentence needs more than one batch.
    batches = split_by_cost(np.array([len(piece) for piece in pieces]), _BATCH_TOKENS + MAX_LENGTH)
    parses = (parsed for first, stop in batches if first < stop for parsed in parse(pieces[first:stop]))
    joined = Parse([], [], [])
    for cuts in starts:
        root = None
        for start in cuts:
            piece = next(parses)
            for position, (head, relation) in enumerate(zip(piece.heads, piece.relations, strict=True)):
                if head != position:
                    head += start
                elif root is None:
                    root, head = start + position, ROOT
                else:  # One tree a sentence: later roots hang from the first.
                    head, relation = root, "dep"
                joined.heads.append(head)
                joined.relations.append(relation)
            joined.tags.extend(piece.tags)
    return joined


@contextmanager
def _parser(model: SpacyModel, processes: int) -> Iterator[_ParseBatch]:
    """A function that parses a batch: here, or in a process of the calling thread's own."""
    if processes == 1:
        yield partial(parse_batch, model)
        return
    workers: list[_Worker] = []

    def start() -> _Worker:
        workers.append(worker := _Worker(model))
        return worker

    own = PerThread(start)
    try:
        yield lambda sentences: own.get().parse(sentences)
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A parsing process. `multiprocessing` would run the user's script again in it, or fork a threaded program."""

    def __init__(self, model: SpacyModel) -> None:
        self._model = model
        one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", parse_batch.__module__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | one_thread | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C reaches only this process, which then stops the others.
        )

    def parse(self, sentences: list[list[str]]) -> list[Parse]:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((self._model, sentences), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise SyntalignError("a parsing process died, perhaps for lack of memory; try fewer --threads") from None
        if isinstance(answer, str):
            raise InputError(answer)
        return [Parse(*parse) for parse in answer]

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
