"""Starting from vectors that were trained elsewhere."""

from collections.abc import Sequence

import numpy as np

from syntalign.data.alignments import Alignments
from syntalign.data.spelling import word_form
from syntalign.data.vectors import Vectors, unit_length
from syntalign.embedding.contexts import TrainingText
from syntalign.embedding.examples import linked_positions
from syntalign.errors import InputError
from syntalign.runtime.chunks import split_by_cost
from syntalign.runtime.progress import log
from syntalign.text.spelling import case_folding

# Far above any trained value, and far below those whose products would overflow.
LARGEST_VALUE = 1_000_000

_CHUNK_LINKS = 1 << 20


def copy_known(vectors: Vectors, side: str, words: Sequence[str], matrix: np.ndarray, keep_case: bool) -> np.ndarray:
    """Fill the rows of the words that `vectors` has, and return which those are.

    A word takes the vector of its own spelling, or else that of the first word with its form (`haus` of `Haus`).
    """
    form, by_form = word_form(keep_case) if keep_case else case_folding(vectors.words), {}
    for row in reversed(range(len(vectors))):
        by_form[form(vectors.words[row])] = row
    rows = np.array([vectors.row(word) if word in vectors else by_form.get(word, -1) for word in words], np.int64)
    dimensions = vectors.matrix.shape[1]
    if dimensions != matrix.shape[1]:
        raise InputError(f"the {side} vectors have {dimensions} dimensions, and the model has {matrix.shape[1]}")
    found = rows >= 0
    if not found.any():
        raise InputError(f"the {side} vectors have none of the text's words; check their language")
    matrix[found] = vectors.matrix[rows[found]]
    if np.abs(matrix).max() > LARGEST_VALUE:
        raise InputError(
            f"the {side} vectors hold values above {LARGEST_VALUE:,}; scale them down, or train them again"
        )
    log.info(f"{found.sum():,} of {len(words):,} {side} words have a pretrained vector.")
    return found


def rotation(
    languages: Sequence[TrainingText], links: Alignments, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """The orthogonal map that best turns the target's vectors onto those of the source words linked to them.

    Vectors that were trained apart lie at any angle to each other, which slow fine-tuning would never undo. This is
    the orthogonal Procrustes problem. Rows of zero take no part, and frequent words are thinned out as in training.
    """
    from scipy.sparse import csr_array

    random, counts = np.random.default_rng(0), csr_array((len(source), len(target)), dtype=np.float32)
    for chunk in split_by_cost(np.diff(links.offsets), _CHUNK_LINKS):
        passages = [language.passage(chunk, random) for language in languages]
        ends = list(zip(passages, linked_positions(links, chunk, passages), strict=True))
        kept = np.all([passage.kept[positions] for passage, positions in ends], axis=0)
        words = tuple(passage.words[positions[kept]] for passage, positions in ends)
        counts = counts + csr_array((np.ones(kept.sum(), np.float32), words), shape=counts.shape)
    left, _, right = np.linalg.svd((counts.sqrt() @ unit_length(target)).T @ unit_length(source))
    return left @ right
