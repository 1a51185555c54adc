"""The kept and the rejected pairs of a corpus, written again in the corpus's own format."""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from xopen import xopen

from syntalign.corpus.collection import Part, contents_of
from syntalign.corpus.files import CorpusFile, Request, is_path, is_pipe
from syntalign.corpus.registry import FORMATS, LINES, Format, SideFormat, format_of, side_format_of
from syntalign.corpus.units import KeepFlags, Pairing
from syntalign.data.origins import Origins
from syntalign.documents.names import are_documents
from syntalign.errors import UsageError
from syntalign.runtime.chunks import at_once
from syntalign.runtime.output import PathName, open_output, output_folder, real_path
from syntalign.runtime.output_guard import check_suffix, format_suffix, guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.temporary import temporary_folder
from syntalign.text.lines import display_name, open_input, read_pieces

# From a file, its format and the numbers of its pairs in the corpus, to the kept and the rejected copy.
WriteCopies = Callable[[CorpusFile, Format | SideFormat, range, IO[bytes], IO[bytes]], None]


class _Spooled(os.PathLike[str]):
    """A pipe's content in a file, which messages still call by the pipe's name."""

    def __init__(self, file: Path, copied_from: PathName) -> None:
        self.file, self.copied_from = file, copied_from

    def __fspath__(self) -> str:
        return os.fspath(self.file)

    def fill(self) -> None:
        with open_input(self.copied_from) as stream, self.file.open("wb") as copy:
            shutil.copyfileobj(stream, copy)


@contextmanager
def rereadable(source: Any, target: Any = None) -> Iterator[tuple[Any, Any]]:
    """The two inputs, with any pipe replaced by a temporary file that can be read twice."""
    if isinstance(source, list | tuple) and any(map(is_pipe, source)):
        raise UsageError("a pipe cannot be copied as one of several files; save it first")
    piped = [is_pipe(source), is_pipe(target)]
    if not any(piped) or str(source) == str(target):  # `read` explains that a pipe cannot be both sides.
        yield source, target
        return
    with temporary_folder() as folder:
        sides = [
            _Spooled(folder / name, side) if is_piped else side
            for name, side, is_piped in zip(("source", "target"), (source, target), piped, strict=True)
        ]
        at_once([side.fill for side in sides if isinstance(side, _Spooled)])
        yield sides[0], sides[1]


def pairs_of_parts(parts: Sequence[Part], origins: Origins) -> Iterator[tuple[Part, range]]:
    """The numbers that each part's pairs have in the corpus. A part that was not read has none."""
    counts, done = origins.counts(), 0
    for part in parts:
        count = len(origins) if len(parts) == 1 else counts.get(display_name(next(iter(part.files.values()))), 0)
        yield part, range(done, done + count)
        done += count


class Copies:
    """The kept and the rejected copy of a corpus. Making this checks their names, and reads next to nothing.

    Each has a name for each file of the corpus; or, for several files, that of one folder or zip.
    """

    def __init__(
        self, source: Any, target: Any, kept: Sequence[PathName], rejected: Sequence[PathName], request: Request
    ) -> None:
        if are_documents(source, target):
            raise UsageError(
                "documents cannot be copied with some of their sentences left out; write their pairs with "
                "`syntalign sentences SOURCE TARGET -o pairs.tmx`, and filter that file"
            )
        self._request, self._contents = request, contents_of(source, target, request.languages)
        self._is_folder = is_path(source) and Path(source).is_dir()
        self._inputs = {name: file for part in self._contents.parts for name, file in part.files.items()}
        self._outputs = [kept or ["-"], *([rejected] if rejected else [])]
        self.files: list[PathName] = []
        self.folders: dict[PathName, list[str]] = {}
        if not kept and len(self._inputs) > 1:
            if self._contents.is_collection:
                raise UsageError("several files need a place for their copies; give a folder or a .zip with -o")
            raise UsageError("two files of text need two outputs; give -o twice, as in -o kept.en -o kept.de")
        for outputs, option in zip(self._outputs, ("-o", "--rejected"), strict=False):
            self._check(outputs, option)
        if sum(os.fspath(file) == "-" for file in self.files) > 1:
            raise UsageError("only one result can go to standard output; give the others a file each")

    def write(
        self,
        keep: np.ndarray | Sequence[bool],
        origins: Origins | None = None,
        notes: Callable[[int], str] | None = None,
        *,
        marks: bool = False,
    ) -> None:
        """Reject the pairs for which `keep` is false, and keep everything else. Several files need their `origins`.

        `notes` says what is wrong with a pair. That is written beside the rejected ones or, with `marks`, beside any.
        """
        flags = np.asarray(keep, bool)

        def divide(file: CorpusFile, kind: Format | SideFormat, pairs: range, good: IO[bytes], bad: IO[bytes]) -> None:
            own = None if notes is None else lambda number: notes(pairs.start + number)
            pairing = Pairing(file.name, self._request.languages)
            verdicts = KeepFlags(flags[pairs.start : pairs.stop], pairing, own, is_marking=marks)
            kind.write_back(file, verdicts, good, bad)
            verdicts.check_used_up()

        self.write_each(divide, origins or Origins.counted(None, len(flags)))

    def check_can_mark(self) -> None:
        for part in self._contents.parts:
            file, kind = self._open(part, next(iter(part.files)))
            if len(part.files) > 1 or (kind is FORMATS[-1] and "|||" in file.head.strip().partition("\n")[0]):
                raise UsageError(
                    f"the lines of {file.name} have no place for a mark; `syntalign check` lists the doubtful pairs"
                )

    def write_each(self, write: WriteCopies, origins: Origins) -> None:
        """Call `write` for each file that has pairs, and copy the others."""
        with guard_outputs(inputs=self._inputs.values(), files=self.files), ExitStack() as opened:
            kept, *rejected = (opened.enter_context(self._place(outputs)) for outputs in self._outputs)
            unjudged = dict(self._contents.notes) if self._is_collection(self._outputs[0]) else {}
            for part, pairs in pairs_of_parts(self._contents.parts, origins):
                if not pairs:
                    unjudged |= part.files
                for name in part.files if pairs else ():
                    with kept(name) as good, rejected[0](name) if rejected else Path(os.devnull).open("wb") as bad:
                        write(*self._open(part, name), pairs, good, bad)
            for name, path in unjudged.items():
                with kept(name) as copy:
                    copy.writelines(read_pieces(path))
        if self._contents.others:
            log.warning(f"The copies lack the {len(self._contents.others):,} other files, which were not read.")

    def _open(self, part: Part, name: str) -> tuple[CorpusFile, Format | SideFormat]:
        file = CorpusFile(part.files[name], self._request, language=part.languages[1])
        return file, format_of(file) if len(part.files) == 1 else side_format_of(file)

    def _is_collection(self, outputs: Sequence[PathName]) -> bool:
        is_file = len(self._inputs) == 1 and (str(outputs[0]) == "-" or format_suffix(outputs[0]) not in ("", ".zip"))
        return self._contents.is_collection and len(outputs) == 1 and not is_file

    def _check(self, outputs: Sequence[PathName], option: str) -> None:
        if self._is_collection(outputs):
            # pandas and Spark call a folder of Parquet files data.parquet.
            are_parquet = all(format_suffix(name) == ".parquet" for name in self._inputs)
            check_suffix(outputs[0], "a folder of copies", [".zip", *[".parquet"] * (are_parquet and self._is_folder)])
            if str(outputs[0]) == "-":
                raise UsageError(f"several files cannot go to standard output; give a folder or a .zip with {option}")
            if format_suffix(outputs[0]) == ".zip":
                self.files += outputs
            elif real_path(outputs[0]) in map(real_path, self.folders):
                raise UsageError(f"two results would be written to {outputs[0]}; give each its own name")
            else:
                self.folders[outputs[0]] = [*self._inputs, *(self._contents.notes if option == "-o" else ())]
            return
        if len(outputs) != (count := len(self._inputs)):
            needs = {1: "one file, so give {} once", 2: "two files, so give {} twice, first for the source"}
            several = f"{count:,} file{'s' * (count > 1)}, so give {{}} a folder, or once for each"
            raise UsageError(
                f"the corpus is in {several if self._contents.is_collection else needs[count]}".format(option)
            )
        self.files += outputs
        names = [(part, name) for part in self._contents.parts for name in part.files]
        for output, (part, name) in zip(outputs, names, strict=True):
            # Lines of Polish from corpus.po may go to kept.po.
            if (promised := format_suffix(output)) in ("", format_suffix(display_name(part.files[name]))):
                continue
            kind = self._open(part, name)[1]
            check_suffix(output, f"the pairs as {kind.name}", kind.suffixes)
            # Excel does not open a workbook with macros as .xlsx, or one without them as .xlsm.
            is_fit = promised in kind.suffixes and ".xlsm" not in (promised, format_suffix(name))
            if not is_fit and kind is not LINES and any(promised in row.suffixes for row in FORMATS):
                raise UsageError(
                    f"{output} would get the pairs as {kind.name}, not the format that {promised} promises"
                )

    @contextmanager
    def _place(self, outputs: Sequence[PathName]) -> Iterator[Callable[[str], AbstractContextManager[IO[bytes]]]]:
        """Yield a function that opens the copy of a file."""
        if not self._is_collection(outputs):
            files = dict(zip(self._inputs, outputs, strict=True))
            yield lambda name: open_output(files[name])
        elif outputs[0] in self.folders:
            with output_folder(outputs[0]) as folder:
                yield lambda name: open_output(folder / name)
        else:
            with open_output(outputs[0]) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
                yield partial(_open_member, archive)


@contextmanager
def _open_member(archive: zipfile.ZipFile, name: str) -> Iterator[IO[bytes]]:
    """By way of a file, which is compressed as its name says."""
    with temporary_folder() as folder:
        file = folder / f"member{Path(name).suffix}"
        with xopen(file, "wb", threads=0) as stream:
            yield stream
        entry = zipfile.ZipInfo(name)  # With no date, so that the same input gives the same bytes.
        entry.compress_type, entry.file_size, entry.external_attr = (
            archive.compression,
            file.stat().st_size,
            0o644 << 16,
        )
        with file.open("rb") as content, archive.open(entry, "w") as member:
            shutil.copyfileobj(content, member)
