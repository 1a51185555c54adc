"""Finding an encoder's files: in a folder, in the Hugging Face cache, or else on the hub."""

from importlib.util import find_spec
from pathlib import Path

from syntalign.errors import InputError, SyntalignError
from syntalign.runtime.progress import log

USUAL_ENCODER = "google-bert/bert-base-multilingual-cased"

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
    if not all(map(find_spec, ("torch", "transformers"))):
        raise SyntalignError(
            "an encoder needs PyTorch and transformers; install them with `pip install 'syntalign[neural]'`"
        )
    if not name_or_folder:
        raise InputError(f"the encoder's name is empty; give a folder, or a name such as {USUAL_ENCODER}")
    folder = Path(name_or_folder)
    if not folder.exists():
        folder = _from_hub(name_or_folder)
    if fault := _fault(folder):
        raise InputError(fault, name_or_folder)
    return folder


def _fault(folder: Path) -> str | None:
    def has(patterns: tuple[str, ...]) -> bool:
        return any(any(folder.glob(pattern)) for pattern in patterns)

    if not (folder / "config.json").is_file():
        return "this is not an encoder; give the folder that holds its config.json, weights and tokenizer"
    if not has(_WEIGHTS):
        return (
            "this encoder has no model.safetensors, and pickled weights are never opened; "
            "if you trust them, load them with transformers and call save_pretrained"
        )
    if not has(_TOKENIZERS):
        return "this encoder has no tokenizer; add it with the tokenizer's save_pretrained"
    return None


def _from_hub(name: str) -> Path:
    import huggingface_hub
    from huggingface_hub import errors

    def snapshot(*, cached: bool) -> Path:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=list(_FILES), local_files_only=cached))

    try:
        if not _fault(folder := snapshot(cached=True)):
            return folder
    except errors.HFValidationError:
        raise InputError(f"no such encoder folder; give one, or a name such as {USUAL_ENCODER}", name) from None
    except OSError:
        pass  # Not in the cache, or not all of it.
    log.info(f"Downloading the encoder {name}. That happens once.")
    try:
        return snapshot(cached=False)
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            "no such encoder folder, and the Hugging Face hub has no open model of this name; "
            f"check the spelling (as in {USUAL_ENCODER}), or run `hf auth login` for a private one",
            name,
        ) from error
    except Exception as error:  # The HTTP client's errors have no base in common with the hub's.
        raise InputError(
            f"no such encoder folder, and the Hugging Face hub did not give it ({first_line(error)}); "
            "check the name and the connection, or download it elsewhere and give its folder",
            name,
        ) from error


def first_line(error: Exception) -> str:
    """The gist of another library's long message."""
    return str(error).strip().partition("\n")[0].partition(". ")[0] or type(error).__name__
