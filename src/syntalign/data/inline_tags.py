"""Which inline tags stood in each sentence. They are no tokens, and this is kept even where the raw text is not."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from syntalign.data.ragged import check_ids
from syntalign.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class InlineTags(Sequence[list[str]]):
    """Each sentence's tags by short names, such as `<b>` and `<x id="1"/>`, in alphabetical order."""

    ids: np.ndarray  # int32: for each sentence one of `lists`, or -1 if it has no tags.
    lists: Vocabulary  # A name on each line.

    def __post_init__(self) -> None:
        check_ids(self.ids, len(self.lists), -1)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, sentence: Any) -> Any:
        return self.lists[found].split("\n") if (found := self.ids[sentence]) >= 0 else []

    def take(self, rows: np.ndarray) -> "InlineTags":
        return InlineTags(self.ids[rows], self.lists)


class InlineTagsBuilder:
    def __init__(self) -> None:
        self._rows, self._ids, self._lists = array("q"), array("i"), dict[str, int]()

    def add(self, sentence: int, names: Sequence[str]) -> None:
        if names:
            self._rows.append(sentence)
            self._ids.append(self._lists.setdefault("\n".join(sorted(names)), len(self._lists)))

    def extend(self, first: int, tags: InlineTags | None) -> None:
        if tags is not None:
            for sentence in np.flatnonzero(tags.ids >= 0).tolist():
                self.add(first + sentence, tags[sentence])

    def tags(self, sentences: int) -> InlineTags | None:
        if not self._rows:
            return None
        ids = np.full(sentences, -1, np.int32)
        ids[np.asarray(self._rows)] = self._ids
        return InlineTags(ids, Vocabulary(list(self._lists)))
