"""One source with several targets, as in `--languages en,de,fr`: a public function runs once for each.

Each target gets its own files (links.de.txt) and folders (model/de), which a later call with the same names finds
again. Only JSON Lines go to one place for all, since a row can name its languages.
"""

import inspect
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import IO, Any, ParamSpec, TypeVar, cast

from syntalign.alignment.registry import ENCODER, flag
from syntalign.api.options import reading_of
from syntalign.corpus.collection import are_files
from syntalign.corpus.files import is_path, is_pipe
from syntalign.corpus.prepared import is_prepared
from syntalign.corpus.reading import SOURCES
from syntalign.corpus.writing import rereadable
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError
from syntalign.formats.links import JSON_FORMATS, is_named_json
from syntalign.linking.aligner import Aligner, aligner_file
from syntalign.linking.given import check_one_standard_input
from syntalign.runtime.jobs import long_job
from syntalign.runtime.model_archive import ARCHIVE
from syntalign.runtime.output import COMPRESSED, PathName, is_file_name, open_output, real_path
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.text.languages import as_code

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# From the name that the user gave and a target language, to that target's name.
Naming = Callable[[PathName, str], Path]

_PAIRS_TO_TELL = 1000
_DOC = """With several targets, as in `languages="en,de,fr"`, this runs for each, and returns a dict by target language.
Files are then named as in links.de.txt, and folders as in model/de."""

# The stream that all targets' JSON Lines go to, if any, and the fields that tell the present target's rows.
_rows: ContextVar[tuple[IO[bytes] | None, dict[str, str]]] = ContextVar("rows")


def folder_for(path: PathName, language: str) -> Path:
    return Path(path, _tag(language))


def file_for(path: PathName, language: str) -> Path:
    """The language goes before the suffix, as in links.de.txt.gz."""
    path = Path(path)
    packing = path.suffix if path.suffix in COMPRESSED else ""
    bare = Path(path.name.removesuffix(packing))
    return path.parent / f"{bare.stem}.{_tag(language)}{bare.suffix}{packing}"


def file_or_folder_for(path: PathName, language: str) -> Path:
    return (file_for if Path(path).suffix else folder_for)(path, language)


# The inputs that belong to one target.
_INPUTS: dict[str, Naming] = {
    **dict.fromkeys(("load", "vectors", "target_parser"), folder_for),
    **dict.fromkeys(("links", "gold", "compare", "target_trees", "target_text", "target_vectors"), file_for),
}


def for_each_target(
    *, json_lines: bool = False, prints: bool = False, **outputs: Naming
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Let a function of `source`, `target` and `languages` take several target languages.

    Args:
        json_lines: It has a `format` "jsonl", and writes with `open_rows`.
        prints: What it prints is for people, so one target's may follow another's.
        outputs: Its arguments that name outputs, each with the way to name a target's.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = inspect.signature(function)

        @naming_arguments
        @wraps(function)
        def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            given: dict[str, Any] = dict(keywords)
            names = _listed(given.get("languages"))
            if len(names) <= 2:
                return function(*arguments, **_with_one_model(given, names))
            given = dict(signature.bind(*arguments, **keywords).arguments)
            return cast(Result, _run_each(function, given, names, outputs, json_lines, prints))

        summary, _, rest = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
        run.__doc__ = f"{summary}\n\n{_DOC}\n\n{rest}"
        return run

    return decorate


@contextmanager
def open_rows(output: PathName) -> Iterator[tuple[IO[bytes], dict[str, str]]]:
    """`open_output`, and the fields that each row of JSON Lines must begin with."""
    shared, fields = _rows.get((None, {}))
    with open_output(output) if shared is None else nullcontext(shared) as stream:
        yield stream, fields


def is_one_of_several() -> bool:
    return _rows.get(None) is not None


def _run_each(
    function: Callable[..., Any],
    given: dict[str, Any],
    names: list[Any],
    outputs: Mapping[str, Naming],
    json_lines: bool,
    prints: bool,
) -> dict[str, Any] | None:
    source, *targets = names = [str(name) for name in names]
    if not all(names) or len({_tag(name).casefold() for name in names}) < len(names):
        raise UsageError(
            f"--languages needs a source and its targets, each once, as in en,de,fr; not {','.join(names)}"
        )
    if given.get("flush"):
        raise UsageError("--flush follows one pair of languages; give --languages just two")
    if given.get("update") and _same_place(given.get("load"), given.get("save")):
        raise UsageError(f"models are updated in place one at a time, as with --languages {source},{targets[0]}")
    output = given.get("output")
    shares_rows = json_lines and output is not None and _wants_rows(output, given.get("format"))
    if shares_rows:
        given["format"] = given.get("format") or "jsonl"
    own = {name: naming for name, naming in outputs.items() if not (shares_rows and name == "output")}
    inputs = {name: value for name, value in given.items() if name not in outputs}
    check_one_standard_input(*inputs.values())
    with ExitStack() as stack:
        given |= {name: stack.enter_context(_reusable(inputs[name])) for name in inputs.keys() - _INPUTS.keys()}
        calls = {
            target: given
            | _corpus_for(given, names, target)
            | {name: _input_for(name, given[name], target) for name in _INPUTS if name in given}
            | {name: _output_for(name, given[name], target, own[name], prints) for name in own if name in given}
            for target in targets
        }
        stack.enter_context(guard_outputs(inputs=[given["source"]], files=[output] * shares_rows))
        for (
            call
        ) in calls.values():  # Each call guards its own too, but only when the earlier ones have done their work.
            stack.enter_context(guard_outputs(files=[call.get(name) for name in own if own[name] is file_for]))
            _check_has_target(call)
        if "resume" in inspect.signature(function).parameters:
            job = {name: given[name] for name in ("resume", "cluster", "threads") if name in given}
            first = next(iter(output), None) if isinstance(output, list | tuple) else output
            is_folder = first is not None and outputs["output"](first, source) == folder_for(first, source)
            stack.enter_context(long_job(first, is_folder=is_folder, **job))
            calls = {target: call | {"resume": False, "cluster": None} for target, call in calls.items()}
        stream = stack.enter_context(open_output(output)) if shares_rows else None
        results = {}
        for target, call in calls.items():
            log.info(f"From {source} to {target}:")
            token = _rows.set((stream, {"source_language": source, "target_language": target}))
            try:
                results[target] = function(**call)
            finally:
                _rows.reset(token)
    return None if all(result is None for result in results.values()) else results


def _listed(value: Any) -> list[Any]:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else list(value or ())


def _tag(language: str) -> str:
    """A language in the name of a file. `German` and `de` are the same."""
    return re.sub(r"[^\w-]", "_", as_code(language) or language)


def _same_place(first: object, second: object) -> bool:
    return is_path(first) and is_path(second) and real_path(first) == real_path(second)


def _wants_rows(output: PathName, format: str | None) -> bool:
    """A stream has no name to tell the targets by, so there JSON Lines are the default."""
    return format in JSON_FORMATS if format else is_named_json(output) or not is_file_name(output)


def _with_one_model(given: dict[str, Any], names: Sequence[Any]) -> dict[str, Any]:
    """`load` may be what a call for several targets made."""
    load = given.get("load")
    if isinstance(load, Mapping):
        models = dict(load)
    elif is_path(load) and Path(load).is_dir():
        models = {folder.name: folder for folder in sorted(Path(load).glob("*")) if _holds_model(folder)}
        models.pop("model", None)  # That of `run`.
    else:
        return given
    model = _of_language(models, str(names[1])) if len(names) == 2 else None
    if not isinstance(load, Mapping) and (not models or _holds_model(Path(load))):
        if model is None or _written_at(Path(load)) > _written_at(model):
            return given
    elif model is None:
        raise UsageError(
            f"--load holds a model for each of {', '.join(models)}; name the source and any of those with --languages"
        )
    return given | {"load": model} | ({"save": model} if _same_place(load, given.get("save")) else {})


def _holds_model(folder: Path) -> bool:
    return aligner_file(folder) is not None or (folder / ARCHIVE).is_file()


def _written_at(folder: Path) -> int:
    return (aligner_file(folder) or folder / ARCHIVE).stat().st_mtime_ns


def _of_language(values: Mapping[Any, Any], language: str) -> Any:
    return next((value for name, value in values.items() if _tag(str(name)) == _tag(language)), None)


@contextmanager
def _reusable(value: Any) -> Iterator[Any]:
    """Pipes, iterators and streams of Arrow batches can be read only once."""
    if is_pipe(value) or (isinstance(value, list | tuple) and value and isinstance(value[0], os.PathLike)):
        with rereadable(value) as (file, _):
            yield file
    elif hasattr(value, "read_all"):
        yield value.read_all()
    else:
        yield list(value) if isinstance(value, Iterator) else value


def _corpus_for(given: Mapping[str, Any], names: list[str], language: str) -> dict[str, Any]:
    source, target, place = given["source"], given.get("target"), names.index(language)
    if target is not None and not are_files(source, target):
        raise UsageError(f"SOURCE and TARGET are two languages, and --languages names {len(names)}; give one for each")
    chosen: dict[str, Any] = {"languages": (names[0], language)}
    if columns := _listed(given.get("columns")):
        if len(columns) != len(names):
            raise UsageError(f"--columns needs a column for each of the {len(names)} languages")
        return chosen | {"columns": (columns[0], columns[place])}
    if isinstance(source, Mapping) and isinstance(bitext := _of_language(source, language), Bitext):
        return chosen | {"source": bitext}
    if is_path(source) and target is None and is_prepared(folder := folder_for(source, language)):
        return chosen | {"source": folder}
    is_list = isinstance(source, list | tuple) and len(source) == len(names) and are_files(source, target)
    if is_list and not are_files(source[0], source[1]):
        # A file for each language. Their names count before their order, which a shell's * decides.
        named = [[file for file in source if name in Path(file).name.split(".")] for name in names]
        files = [file for (file,) in named] if all(len(found) == 1 for found in named) else source
        return chosen | {"source": files[0], "target": files[place]}
    return chosen


def _check_has_target(call: Mapping[str, Any]) -> None:
    """A corpus of two unnamed languages would pass for any target. Only its start is read."""
    source, target = call["source"], call.get("target")
    if target is not None and not are_files(source, target):
        return
    request = replace(reading_of(call).request(), size=_PAIRS_TO_TELL)

    def is_shown(record: logging.LogRecord) -> bool:
        return False  # The whole reading will say it again.

    log.addFilter(is_shown)
    try:
        first = next(
            iter(next(row for row in SOURCES if row.accepts(source, target)).read(source, target, request)), None
        )
    finally:
        log.removeFilter(is_shown)
    if first is not None and not first.target.text.language and not request.columns:
        raise UsageError(
            "this corpus names no target language, so --languages cannot pick several from it; "
            "give a table whose titles are languages, or a column for each with --columns"
        )


def _input_for(name: str, value: Any, language: str) -> Any:
    is_for_all = value is None or value is False or (isinstance(value, Aligner) and value.model == ENCODER)
    if is_for_all or (name == "links" and isinstance(value, str) and value in ("monotonic", "none")):
        return value
    if isinstance(value, Mapping):
        if (own := _of_language(value, language)) is None:
            raise UsageError(f"`{name}` has nothing for {language}, only for {', '.join(map(str, value))}")
        return own
    if not is_path(value):
        raise UsageError(f"`{name}` is for one target; give a dict that has one for each target language")
    if not (own := _INPUTS[name](value, language)).exists():
        raise UsageError(f"{flag(name)} is for one target, and each needs its own; there is no {own}")
    return own


def _output_for(name: str, value: Any, language: str, naming: Naming, prints: bool) -> Any:
    if isinstance(value, list | tuple):
        return [_output_for(name, each, language, naming, prints) for each in value]
    if value is None or os.fspath(value) == os.devnull or (prints and str(value) == "-"):
        return value
    if not is_file_name(value):
        raise UsageError(f"each target gets its own result, so {flag(name)} needs a name: out.txt gives out.de.txt")
    return naming(value, language)
