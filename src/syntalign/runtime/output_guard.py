"""The one guard for all outputs."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from syntalign.errors import UsageError
from syntalign.runtime.inputs import paths_among
from syntalign.runtime.output import (
    COMPRESSED,
    PathName,
    check_file_writable,
    check_folder_writable,
    is_file_name,
    real_path,
)
from syntalign.runtime.temporary import temporary_place
from syntalign.runtime.transaction import Output, Transaction, transaction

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
    """Refuse outputs that would cost the user a file, before the work in the block starts and again at its end.

    Whatever the block writes appears at its end, together or not at all. A guard inside another one joins it. None,
    "-" and values that are no paths are ignored.

    Args:
        inputs: Files and folders that are read, or objects that list such in `files`. None of them is ever replaced.
        files: Outputs that the user named one by one. They replace any other file.
        folders: Output folders, with the files to be written in each. Those replace only our own untouched files.
        force: Replace other files in the folders too.
    """
    with transaction() as job:
        before = job.guarded, job.forced
        job.guarded, job.forced = True, job.forced or force
        try:
            job.inputs.add(inputs)
            outputs = [Output(path, real_path(path)) for path in paths_among(files)]
            for key, names in (folders or {}).items():
                for folder in paths_among([key]):
                    check_folder_writable(folder)
                    final = real_path(folder)
                    outputs += [Output(folder / name, final / name, final, name, not job.forced) for name in names]
            _announce(job, [output for output in outputs if not job.stands_for(output.final)])
            yield
        finally:
            job.guarded, job.forced = before


def _announce(job: Transaction, outputs: list[Output]) -> None:
    places: dict[Path, Output] = {}
    for output in outputs:
        check_file_writable(output.shown)
        if not output.shown.is_char_device() and places.setdefault(real_path(output.final), output) is not output:
            raise UsageError(f"two results would be written to {output.shown}; give each its own name")
    for place, output in places.items():
        if any(place in other.parents for other in places):
            raise UsageError(f"two results would be written to {output.shown}; give each its own name")
        if is_file_name(output.shown):
            job.visit(output.folder or place.parent)
            job.visit(place.parent)
        if output.folder or place not in job.announced:
            job.announced[place] = output
    for path in job.inputs.paths:  # A killed run may have replaced only one of them.
        with suppress(OSError, ValueError):
            if path.exists():
                job.visit(real_path(path if path.is_dir() else path.parent))
    with suppress(OSError):  # There may be no usable TMPDIR, and no need of one.
        job.visit(temporary_place())
    job.check(*job.announced.values())


def check_suffix(output: PathName | None, content: str, allowed: Collection[Any] = ()) -> None:
    """Refuse an output whose name promises a structured format that it will not have.

    `content` says what it gets, such as "links". `allowed` holds suffixes, or the names of the files whose format the
    output shares: lines of Polish from corpus.po may go to kept.po.
    """
    promised = format_suffix(output) if output is not None else ""
    if promised in _STRUCTURED and promised not in {format_suffix(name) for name in paths_among(allowed)}:
        raise UsageError(f"{output} would get {content}, not the format that {promised} promises; choose another name")


def format_suffix(path: PathName) -> str:
    """In lower case and its usual spelling, and without that of a compression."""
    name = Path(path).name.lower()
    if name.endswith(COMPRESSED):
        name = name.rpartition(".")[0]
    suffix = name[name.rfind(".") :] if "." in name else ""
    return _SPELLINGS.get(suffix, suffix)
