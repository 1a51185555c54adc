"""The corpora in a data folder. Each begins with its test pairs, which the gold links cover, and then its dev pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from syntalign.api.parse import parse
from syntalign.corpus.reading import read
from syntalign.data.alignments import Gold
from syntalign.data.bitext import Bitext, Text
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.sampling import bitext_rows
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.linking.given import read_gold

_HANSARDS = "hansards-en-fr"
_KYOTO = "kftt-en-ja"


@dataclass(frozen=True)
class Setup:
    """What the user asked for."""

    data: Path
    pairs: int | None  # Training pairs at most, in place of each paper's number.
    threads: int
    parser: str  # The spaCy model for English text that comes without trees.
    seed: int = 0

    def file(self, folder: str, name: str) -> Path:
        """A file of the data folder, plain or compressed."""
        for suffix in ("", ".xz", ".gz"):
            if (path := self.data / folder / (name + suffix)).is_file():
                return path
        raise InputError(f"{folder}/{name} is missing; docs/results.md lists what the folder holds", self.data)

    def gold(self, folder: str) -> Gold:
        return read_gold(self.file(folder, "test.gold"))

    @cached_property
    def hansards_training(self) -> Bitext:
        return self.hansards_part("train-100k")

    def hansards_part(self, part: str) -> Bitext:
        files = (self.file(_HANSARDS, f"{part}.{language}.conllu") for language in ("en", "fr"))
        return read(*files, threads=self.threads)


def hansards(setup: Setup, pairs: int, longest: int | None = None) -> tuple[Bitext, Gold]:
    """English and French with trees, ending in the first `pairs` training pairs of up to `longest` words a side."""
    parts = [setup.hansards_part("test"), setup.hansards_part("dev")]
    if pairs:
        parts.append(leading(setup.hansards_training, min(pairs, setup.pairs or pairs), longest))
    return _joined(parts), setup.gold(_HANSARDS)


def all_hansards(setup: Setup) -> tuple[Bitext, Gold]:
    """English and French without trees, ending in every training pair."""
    test, dev, training = _plain_parts(setup, _HANSARDS, "fr")
    return _joined([test, dev, leading(training, setup.pairs or len(training))]), setup.gold(_HANSARDS)


def _plain_parts(setup: Setup, folder: str, language: str) -> list[Bitext]:
    return [
        read(setup.file(folder, f"{part}.en"), setup.file(folder, f"{part}.{language}"), threads=setup.threads)
        for part in ("test", "dev", "train")
    ]


def japanese_corpus(setup: Setup, pairs: int, longest: int | None = None) -> tuple[Bitext, Gold]:
    """English, parsed, and Japanese; cut as `hansards` is."""
    test, dev, training = _plain_parts(setup, _KYOTO, "ja")
    bitext = _joined([test, dev, leading(training, min(pairs, setup.pairs or pairs), longest)])
    return Bitext(parse(bitext.source, parser=setup.parser, threads=setup.threads), bitext.target), setup.gold(_KYOTO)


def leading(bitext: Bitext, pairs: int, longest: int | None = None) -> Bitext:
    """The first pairs, of those with up to `longest` words a side."""
    lengths = np.maximum(bitext.source.tokens.lengths, bitext.target.tokens.lengths)
    return bitext_rows(bitext, np.flatnonzero(lengths <= (longest or np.inf))[:pairs])


def _joined(parts: Sequence[Bitext]) -> Bitext:
    return Bitext(_joined_text([part.source for part in parts]), _joined_text([part.target for part in parts]))


def _joined_text(texts: Sequence[Text]) -> Text:
    offsets = offsets_from(np.concatenate([text.tokens.lengths for text in texts]))
    tokens, vocabulary = _renumbered([(text.tokens.values, text.vocabulary) for text in texts])
    trees = [text.trees for text in texts if text.trees is not None]
    if len(trees) < len(texts):
        return Text(Ragged(tokens, offsets), vocabulary)
    heads = Ragged(np.concatenate([each.heads.values for each in trees]), offsets)
    relations = _renumbered([(each.relations, each.relation_names) for each in trees])
    tags = _renumbered([(each.tags, each.tag_names) for each in trees])
    return Text(Ragged(tokens, offsets), vocabulary, Trees(heads, *relations, *tags))


def _renumbered(parts: Sequence[tuple[np.ndarray, Vocabulary]]) -> tuple[np.ndarray, Vocabulary]:
    """All the parts' ids, over one vocabulary."""
    vocabulary, _ = Vocabulary.encode(word for _, names in parts for word in names.words)
    return np.concatenate([vocabulary.ids(names.words)[ids] for ids, names in parts]), vocabulary
