"""The one guard for all outputs."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from syntalign.errors import UsageError
from syntalign.runtime.output import PathName, check_file_writable, check_folder_writable, check_not_an_input
from syntalign.runtime.output_names import check_distinct

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_STRUCTURED = {
    *(".tmx", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff", ".po", ".pot", ".mo", ".tbx", ".xml", ".html", ".svg"),
    *(".csv", ".xlsx", ".xls", ".ods", ".parquet", ".docx", ".odt", ".rtf", ".pdf", ".png", ".zip", ".conllu"),
}
_SPELLINGS = {".xliff": ".xlf", ".htm": ".html", ".xhtml": ".html"}


@contextmanager
def guard_outputs(
    *,
    inputs: Iterable[object] = (),
    files: Iterable[object] = (),
    folders: Mapping[Any, Iterable[str]] | None = None,
    force: bool = False,
) -> Iterator[None]:
    """Refuse outputs that would cost the user a file, before the work in the block starts."""
    read = [*_paths(inputs), *(path for each in inputs for path in _paths(getattr(each, "files", ())))]
    written = _paths(files)
    for folder, names in (folders or {}).items():
        for path in _paths([folder]):
            check_folder_writable(path)
            written += [path / name for name in names]
    check_distinct(*written)
    for path in written:
        check_not_an_input(path, *read)
        check_file_writable(path)
    yield


def check_suffix(output: PathName | None, content: str, allowed: Collection[Any] = ()) -> None:
    """Refuse an output whose name promises a structured format that it will not have.

    `content` says what it gets, such as "links". `allowed` holds suffixes, or the names of the files whose format the
    output shares: lines of Polish from corpus.po may go to kept.po.
    """
    promised = _format_suffix(output) if output is not None else ""
    if promised in _STRUCTURED and promised not in {_format_suffix(name) for name in _paths(allowed)}:
        raise UsageError(f"{output} would get {content}, not the format that {promised} promises; choose another name")


def _format_suffix(path: PathName) -> str:
    name = Path(path).name.lower()
    if name.endswith(_COMPRESSED):
        name = name.rpartition(".")[0]
    suffix = name[name.rfind(".") :] if "." in name else ""
    return _SPELLINGS.get(suffix, suffix)


def _paths(values: Iterable[object]) -> list[Path]:
    return [Path(value) for value in values if isinstance(value, str | os.PathLike) and str(value) != "-"]
