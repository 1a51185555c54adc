"""Pairs that show themselves: in a notebook, in the terminal, and in files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import overload

import numpy as np

from syntalign.data.alignments import Link
from syntalign.data.vectors import Vectors
from syntalign.errors import UsageError
from syntalign.report.corpus import ScoredCorpus
from syntalign.report.pairs import ShownPair, counted, pairs_of
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import NO_FORMULAS

PAGE_PAIRS = 5000

_FORMS = {".html": "html", ".htm": "html", ".svg": "svg", ".txt": "text"}
_NOTEBOOK_PAIRS = 5
_TEXT_WIDTH = 100


def form_of_file(path: PathName) -> str:
    """What a file's name asks for. A compressed file has one more suffix."""
    for suffix in reversed(Path(path).suffixes[-2:]):
        if form := _FORMS.get(suffix.lower()):
            return form
    raise UsageError(f"cannot tell what to write to {path}; end its name in .html, .svg or .txt")


class Drawn:
    """The ways in which one pair shows itself."""

    @property
    def _pair(self) -> ShownPair:
        raise NotImplementedError

    def svg(self) -> str:
        """The picture, as an SVG document."""
        from syntalign.report.svg import pair_svg

        return pair_svg(self._pair)

    def save(self, path: PathName) -> None:
        """Write the picture to an .svg file."""
        if ".svg" not in (suffix.lower() for suffix in Path(path).suffixes):
            raise UsageError(f"one pair is saved as SVG, and {path} is not named so; end its name in .svg")
        with open_output(path) as stream:
            stream.write(self.svg().encode())

    def __repr__(self) -> str:
        from syntalign.report.terminal import pair_lines

        return "\n".join(line.plain for line in pair_lines(self._pair, _TEXT_WIDTH))

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        """A long sentence scrolls, where the bare picture would shrink."""
        return f'<div class="{NO_FORMULAS}" style="overflow-x:auto">{self.svg()}</div>'


class PairView(Drawn):
    """One pair with its links. It displays itself in Jupyter, `print` shows it as text, and `save` writes SVG."""

    def __init__(self, pair: ShownPair) -> None:
        self._shown = pair

    @property
    def _pair(self) -> ShownPair:
        return self._shown

    @property
    def number(self) -> int:
        """The pair's place in the corpus, from 0. Displays count from 1, as a file's lines do."""
        return self._pair.number

    @property
    def score(self) -> float:
        """From 0, not a translation, to 1."""
        return self._pair.score or 0.0

    @property
    def links(self) -> list[Link]:
        return list(self._pair.links)


@dataclass(frozen=True, eq=False, repr=False)
class View(Sequence[PairView]):
    """The pairs that `view` chose, each a `PairView`. Jupyter displays the first few; a slice is a `View` too."""

    _corpus: ScoredCorpus
    _rows: np.ndarray
    _title: str
    _vectors: Callable[[], Sequence[Vectors] | None]  # Called only for a page, since it may train them.
    _sample: int = PAGE_PAIRS
    _seed: int = 0

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> PairView: ...
    @overload
    def __getitem__(self, index: slice) -> "View": ...
    def __getitem__(self, index: int | slice) -> "PairView | View":
        if isinstance(index, slice):
            return replace(self, _rows=self._rows[index])
        return PairView(next(pairs_of(self._corpus, self._rows[[range(len(self))[index]]])))

    def __iter__(self) -> Iterator[PairView]:
        return map(PairView, pairs_of(self._corpus, self._rows))

    def __repr__(self) -> str:
        return f"<View: {counted(len(self), 'pair')}>"

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def html(self) -> str:
        """The whole page."""
        from syntalign.report.page import page_contents, page_html
        from syntalign.report.sampling import sample_of

        sample = sample_of(self._corpus, self._rows, self._sample, self._seed)
        return page_html(self._title, page_contents(self._corpus, sample, len(self), self._vectors()))

    def save(self, path: PathName) -> None:
        """Write the page to an .html file, the text to a .txt file, or a view of just one pair to an .svg file."""
        form = form_of_file(path)
        if form == "svg":
            check_one_pair(len(self))
            return self[0].save(path)
        parts = [self.html()] if form == "html" else (f"{pair}\n\n" for pair in self)
        with guard_outputs(inputs=[self._corpus.bitext], files=[path]), open_output(path) as stream:
            stream.writelines(part.encode() for part in parts)

    def show(self) -> None:
        """Print the pairs, in colour if standard output is a terminal."""
        from rich.console import Console
        from rich.text import Text

        from syntalign.report.terminal import pair_lines

        console = Console(soft_wrap=True)
        for pair in pairs_of(self._corpus, self._rows):
            console.print(Text("\n").join(pair_lines(pair, console.width)), end="\n\n")

    def _repr_html_(self) -> str:
        pictures = [pair._repr_html_() for pair in islice(self, _NOTEBOOK_PAIRS)]
        more = len(self) - len(pictures)
        return "".join(pictures) + (f"<p>and {counted(more, 'more pair')}</p>" if more else "")


def check_one_pair(count: int) -> None:
    if count != 1:
        raise UsageError(f"an SVG file holds one pair, and {count:,} are chosen; choose one, as with --pairs 1")
