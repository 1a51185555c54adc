"""A trained model: the vectors as training left them, with all that is needed to train on.

The default model's last step blends each word's vector with three other estimates of it:

1. Its context vector is added, as in GloVe.
2. The vector that its character n-grams give is added to its direction.
3. The mean direction of its translations is added to that one's. Words with a translation in common draw together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.data.ragged import check_ids
from syntalign.data.tally import totals
from syntalign.data.vectors import Ngrams, Vectors, unit_length
from syntalign.data.vocabulary import UNKNOWN, Vocabulary
from syntalign.embedding.bilingual import BilingualVectors
from syntalign.embedding.models import MODELS, SIDES
from syntalign.embedding.pretrained import LARGEST_VALUE, copy_known
from syntalign.embedding.settings import chosen_settings
from syntalign.errors import UsageError, check_choice
from syntalign.runtime import model_archive
from syntalign.runtime.output import PathName

KIND, VERSION = "vectors", 1
MATRICES = ("sum", "tree", "window")

# The source's and the target's.
VectorPair = Sequence[Vectors]


class LinkCounts(NamedTuple):
    """Source word `pairs[k, 0]` was linked to target word `pairs[k, 1]` so often, with doubtful links discounted."""

    pairs: np.ndarray = np.zeros((0, 2), np.int32)
    counts: np.ndarray = np.zeros(0, np.float32)

    @classmethod
    def of(cls, bitext: Bitext, links: Alignments, words: Sequence[list[str]]) -> "LinkCounts":
        """The links between these source and target words, by their numbers. Their confidences play no part."""
        linked = count_links(bitext, Alignments(links.links, links.offsets)).without_strays()
        # The rounding and the order decide the vectors' last bits, which a seed must keep from release to release.
        of_source, of_target = (totals(side, linked.counts) for side in (linked.sources, linked.targets))
        shares = np.round(linked.weights / of_source, 6)
        order = np.lexsort((-of_target, -linked.counts, -shares, linked.sources, -of_source))
        every = cls(np.column_stack(linked[:2])[order], (shares * of_source)[order].astype(np.float32))
        return every.renumbered([bitext.source.vocabulary.words, bitext.target.vocabulary.words], words)

    def renumbered(self, old: Sequence[list[str]], new: Sequence[list[str]]) -> "LinkCounts":
        pairs = np.column_stack([Vocabulary(new[side]).ids(old[side])[self.pairs[:, side]] for side in (0, 1)])
        known = (pairs != UNKNOWN).all(axis=1)
        return LinkCounts(pairs[known], self.counts[known])

    def plus(self, other: "LinkCounts") -> "LinkCounts":
        pairs, places = np.unique(np.concatenate([self.pairs, other.pairs]), axis=0, return_inverse=True)
        counts = np.bincount(places.ravel(), np.concatenate([self.counts, other.counts]))
        return LinkCounts(pairs, counts.astype(np.float32))


def centred_sum(spaces: Sequence[Vectors]) -> Vectors:
    """Negative sampling pushes all of a language's words one way, and the languages not quite the same way."""
    matrix = sum(space.matrix for space in spaces[1:]) + spaces[0].matrix
    if len(matrix) > 1:
        matrix -= matrix.mean(axis=0, dtype="float64")
    return Vectors(spaces[0].words, matrix)


def with_spelling(vectors: Vectors) -> Vectors:
    directions = unit_length(vectors.matrix)
    directions += Ngrams(vectors.words, directions).of_all()
    return Vectors(vectors.words, directions)


def with_translations(sides: Sequence[Vectors], links: LinkCounts) -> list[Vectors]:
    """A translation weighs as its count squared, so that the usual one stays the nearest. The rows have length 1."""
    from scipy.sparse import csr_array

    directions, blended = [unit_length(side.matrix) for side in sides], []
    for side, other in ((0, 1), (1, 0)):
        rows, weights = links.pairs[:, side], links.counts.astype(np.float64) ** 2 + 1e-12
        shares = (weights / np.bincount(rows, weights)[rows]).astype(np.float32)
        means = csr_array((shares, (rows, links.pairs[:, other])), shape=(len(sides[side]), len(sides[other])))
        blended.append(Vectors(sides[side].words, unit_length(directions[side] + means @ directions[other])))
    return blended


@dataclass(frozen=True, eq=False, repr=False)
class VectorModel:
    """What `embed` learned. `embed(..., load=model)` trains on from it, and leaves it as it is.

    `words` and `contexts` each hold a (source, target) pair of `Vectors`, not centred. A model with a window space
    beside its tree space has a second pair.
    """

    name: str
    words: Sequence[VectorPair]
    contexts: Sequence[VectorPair]
    keep_case: bool = False
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings that the user fixed
    pretrained: Sequence[list[str]] = ([], [])  # each side's words whose window vector came from outside
    links: LinkCounts = field(default_factory=LinkCounts)  # for a model that blends
    profile: dict[str, Any] | None = None  # the languages and tokenization of its text
    layers: Sequence[VectorPair] = ()  # the other weights of a neural model

    def __repr__(self) -> str:
        return f"<VectorModel: {self.name}, {' and '.join(f'{len(side):,}' for side in self.words[0])} words>"

    @property
    def dimensions(self) -> int:
        return int(self.words[0][0].matrix.shape[1])

    def vectors(self, matrix: str = "sum") -> BilingualVectors:
        """The word vectors. Of a model with two spaces: those of the "tree" or the "window" space, or their "sum"."""
        check_matrix(matrix, len(self.words))
        if MODELS[self.name].blends:
            sides = [with_spelling(centred_sum(side)) for side in zip(self.words[0], self.contexts[0], strict=True)]
            source, target = with_translations(sides, self.links)
        else:
            spaces = {"sum": self.words, "tree": self.words[:1], "window": self.words[1:]}[matrix]
            source, target = map(centred_sum, zip(*spaces, strict=True))
        return BilingualVectors(source, target, self)

    def plus(self, source: Vectors, target: Vectors) -> "VectorModel":
        """DepBiWE+WV from a `depbiwe` model: these vectors become its window space, with zero for words they lack."""
        if self.name not in ("depbiwe", "depbiwe-wv"):
            raise UsageError(f"pretrained vectors are added to a depbiwe model, and this one is {self.name}")
        added = [Vectors(own.words, np.zeros_like(own.matrix)) for own in self.words[0]]
        for side, vectors, pretrained in zip(SIDES, added, (source, target), strict=True):
            copy_known(pretrained, side, vectors.words, vectors.matrix, self.keep_case)
        return replace(self, name="depbiwe-wv", words=[self.words[0], added])

    def save(self, folder: PathName, *, force: bool = False) -> None:
        """Store the model in a folder, replacing any model there. `force` replaces a model.zip that is none of ours."""
        stored = model_archive.ModelArchive(
            KIND, VERSION, {"model": self.name, "keep_case": self.keep_case, "chosen": self.chosen}
        )
        for role, pairs in (("words", self.words), ("contexts", self.contexts), ("layers", self.layers)):
            for number, pair in enumerate(pairs):
                for side, vectors in zip(SIDES, pair, strict=True):
                    stored.words[f"{side}_{role}_{number}"] = vectors.words
                    stored.arrays[f"{side}_{role}_{number}"] = vectors.matrix
        stored.words.update({f"{side}_pretrained": words for side, words in zip(SIDES, self.pretrained, strict=True)})
        stored.arrays.update(link_pairs=self.links.pairs, link_counts=self.links.counts)
        with model_archive.guard_model(folder, vectors=True, force=force):
            model_archive.save(replace(stored, profile=self.profile), folder)

    @classmethod
    def load(cls, folder: PathName) -> "VectorModel":
        """Read what `save` or `embed --save` wrote."""
        stored = model_archive.load(folder, {KIND: VERSION})
        try:
            name, model = stored.settings["model"], MODELS[stored.settings["model"]]
            if not model.contexts and model.objective is None:
                raise ValueError(f"{name} is never saved")
            dimensions = stored.array("source_words_0", np.float32, None, None).shape[1]
            chosen_settings(None, dimensions=dimensions)
            words = [_pair(stored, f"words_{number}", dimensions) for number in range(model.spaces)]
            contexts = [_pair(stored, f"contexts_{number}", dimensions) for number in range(len(model.contexts))]
            widths = model.objective.LAYER_WIDTHS if model.objective else ()
            for pair in words + contexts * model.blends:
                if [side.words for side in pair] != [side.words for side in words[0]]:
                    raise ValueError("its matrices have different words")
            chosen_settings(**stored.settings["chosen"])
            return cls(
                name,
                words,
                contexts,
                bool(stored.settings["keep_case"]),
                stored.settings["chosen"],
                [stored.words[f"{side}_pretrained"] for side in SIDES],
                _links(stored, words[0]),
                stored.profile,
                [_pair(stored, f"layers_{number}", width) for number, width in enumerate(widths)],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise model_archive.damaged_model(folder, error) from error


def holds_other_model(folder: PathName) -> bool:
    """Whether this is a stored aligner, or the folder of `run`. For anything else, `load` says what is wrong."""
    file = Path(folder, model_archive.ARCHIVE) if Path(folder).is_dir() else Path(folder)
    return model_archive.holds_vectors(file if file.exists() else Path(folder, "model", model_archive.ARCHIVE)) is False


def check_matrix(matrix: str, spaces: int) -> None:
    check_choice("matrix", matrix, MATRICES)
    if matrix != "sum" and spaces < 2:
        raise UsageError(f"only depbow and depbiwe-wv have a {matrix} matrix beside another; leave out --matrix")


def _pair(stored: model_archive.ModelArchive, name: str, dimensions: int) -> VectorPair:
    keys = [f"{side}_{name}" for side in SIDES]
    pair = [Vectors(stored.words[key], stored.array(key, np.float32, None, dimensions)) for key in keys]
    if any(np.abs(side.matrix).max(initial=0) > 2 * LARGEST_VALUE for side in pair):
        raise ValueError("its vectors are far too long")
    return pair


def _links(stored: model_archive.ModelArchive, words: VectorPair) -> LinkCounts:
    pairs = stored.array("link_pairs", np.int32, None, 2)
    for side, vectors in enumerate(words):
        check_ids(pairs[:, side], len(vectors))
    return LinkCounts(pairs, stored.array("link_counts", np.float32, len(pairs)))
