"""Finding an encoder in a folder, in the Hugging Face cache or else on the hub; and the errors of opening it."""

import os
from importlib.util import find_spec
from pathlib import Path

from syntalign.errors import InputError, SyntalignError, missing_extra
from syntalign.runtime.progress import log

_EXTRA = "neural"
_CHOICES = "small, large, a folder, or a name such as google-bert/bert-base-multilingual-cased"
_WEIGHTS = ("model*.safetensors",)
_TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
# Settings, vocabularies and plain tensors: nothing that could run.
_FILES = (
    *_WEIGHTS,
    *_TOKENIZERS,
    *("config.json", "model.safetensors.index.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt"),
)


def encoder_folder(name_or_folder: str) -> Path:
    """A folder with the encoder's files. Only a name that is not in the cache yet leads to the network."""
    for library in ("torch", "transformers"):
        if not find_spec(library):
            raise missing_extra(f"an encoder other than small or large needs {library}", _EXTRA)
    if not name_or_folder:
        raise InputError(f"the encoder's name is empty; give {_CHOICES}")
    folder = Path(name_or_folder)
    if not os.path.exists(folder):  # noqa: PTH110 (never raises)
        folder = _from_hub(name_or_folder)
    if fault := _fault(folder):
        raise InputError(fault, name_or_folder)
    return folder


def _fault(folder: Path) -> str | None:
    def has(patterns: tuple[str, ...]) -> bool:
        return any(any(folder.glob(pattern)) for pattern in patterns)

    if not has(("config.json",)):
        return "this is not an encoder; give the folder that holds its config.json, weights and tokenizer"
    if not has(_WEIGHTS):
        return (
            "this encoder has no model.safetensors; get it again, or, as pickled weights are never opened, "
            "load any that you trust with transformers and call save_pretrained"
        )
    if not has(_TOKENIZERS):
        return "this encoder has no tokenizer; add it with the tokenizer's save_pretrained"
    return None


def _from_hub(name: str) -> Path:
    try:
        from huggingface_hub import errors, snapshot_download
    except ImportError as error:
        raise broken_library(error) from error

    def snapshot(*, cached: bool) -> Path:
        return Path(snapshot_download(name, allow_patterns=list(_FILES), local_files_only=cached))

    try:
        if not _fault(folder := snapshot(cached=True)):
            return folder
    except errors.HFValidationError:
        raise InputError(f"no such encoder folder; give {_CHOICES}", name) from None
    except OSError:
        pass  # Not in the cache, or not all of it.
    log.info(f"Downloading the encoder {name}. That happens once.")
    try:
        return snapshot(cached=False)
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            "no such encoder folder, and the Hugging Face hub has no open model of this name; "
            f"give {_CHOICES}, or run `hf auth login` for a private one",
            name,
        ) from error
    except Exception as error:  # The HTTP client's errors have no base in common with the hub's.
        raise InputError(
            f"no such encoder folder, and the Hugging Face hub did not give it ({first_line(error)}); "
            "check the name, the connection and the free disk space, or download it elsewhere and give its folder",
            name,
        ) from error


def broken_library(error: Exception, extra: str = _EXTRA) -> SyntalignError:
    cause = first_line(error.__cause__ or error)  # transformers wraps the error that says what is wrong.
    return missing_extra(f"a library that an encoder needs does not load ({cause})", extra)


def unusable(name: str, fault: str, error: Exception | None = None) -> InputError:
    cause = f" ({first_line(error)})" if error else ""
    return InputError(
        f"this encoder cannot be used: {fault}{cause}; get its files again, or choose small or large", name
    )


def first_line(error: BaseException) -> str:
    """The gist of another library's long message."""
    return str(error).strip().partition("\n")[0].partition(". ")[0] or type(error).__name__
