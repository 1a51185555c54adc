"""The encoders `small` and `large`: which they are, and their download and conversion on first use."""

import json
import os
import shutil
import struct
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from syntalign.alignment.encoder.fetching import first_line
from syntalign.errors import SyntalignError, missing_extra
from syntalign.runtime.jit import cache_folder
from syntalign.runtime.progress import log, progress

EXTRA = "encoder"


class ChosenEncoder(NamedTuple):
    """A BERT on the Hugging Face hub. Stored models name these, so another revision or depth needs another name."""

    repository: str
    revision: str
    sublayers: int  # Each layer has two, attention and feed-forward. Those above would make the links no better.
    download_bytes: int


CHOSEN = {
    "small": ChosenEncoder(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        13,
        479_723_763,
    ),
    "large": ChosenEncoder(
        "sentence-transformers/LaBSE", "836121a0533e5664b21c7aacc5d22951f2b8b25b", 16, 1_893_356_704
    ),
}

TOKENIZER = "tokenizer.json"
_DOWNLOADS = ("config.json", TOKENIZER, "model.safetensors")
_CONVERSION = 1  # Part of the folder's name: raise it when `convert` writes something else.
_ROWS_AT_ONCE = 1 << 14


def stored_version(encoder: str | None) -> int:
    """Of a model that names this encoder. Version 2 added the names in `CHOSEN`, and nothing else."""
    return 2 if encoder in CHOSEN else 1


def converted_folder(name: str) -> Path:
    """The folder with this encoder in int8. Only its first use leads to the network."""
    for library in ("ctranslate2", "tokenizers", "safetensors", "huggingface_hub"):
        if not find_spec(library):
            raise missing_extra(f"the {name} encoder needs {library}", EXTRA)
    chosen = CHOSEN[name]
    root = cache_folder() / "encoders"
    folder = root / f"{name}-{chosen.revision[:8]}-{chosen.sublayers}-{_CONVERSION}"
    try:
        if not folder.is_dir():
            root.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder.with_suffix(".lock"))
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                log.info(f"Waiting for another process, which is fetching the {name} encoder.")
                held = lock.acquire()
            with held:
                if not folder.is_dir():
                    _prepare(name, folder)
    except OSError as error:
        raise SyntalignError(
            f"the {name} encoder cannot be stored in {root} ({error.strerror or first_line(error)}); "
            "free some space there, or set SYNTALIGN_CACHE to another folder"
        ) from error
    return folder


def _prepare(name: str, folder: Path) -> None:
    """The folder appears whole or not at all. The next try removes what a killed one left."""
    files, unfinished = _downloaded(name), folder.with_suffix(".unfinished")
    log.info(f"Converting the {name} encoder into {folder}. That happens once.")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    try:
        convert(files, CHOSEN[name].sublayers, unfinished)
        for path in unfinished.iterdir():
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        unfinished.rename(folder)
    except OSError:
        raise
    except Exception as error:  # Damaged files fail in many ways.
        raise SyntalignError(
            f"the download of the {name} encoder is damaged ({first_line(error)}); "
            f"remove it with `hf cache rm model/{CHOSEN[name].repository}`, and try again"
        ) from error
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _downloaded(name: str) -> Path:
    """The encoder's folder in the Hugging Face cache."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    repository, revision, _, size = CHOSEN[name]
    cached = [try_to_load_from_cache(repository, file, revision=revision) for file in _DOWNLOADS]
    if all(isinstance(path, str) for path in cached):
        return Path(cached[0]).parent
    log.info(
        f"Downloading the {name} encoder, {repository}, from the Hugging Face hub: {size / 1e6:,.0f} MB. "
        "That happens once; afterwards it works offline."
    )
    with progress(f"Downloading the {name} encoder", size) as advance:

        class Reporting(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(total=options.get("total"), disable=True)

            def update(self, n: float = 1) -> None:
                advance(n)

        try:
            paths = [hf_hub_download(repository, file, revision=revision, tqdm_class=Reporting) for file in _DOWNLOADS]
        except Exception as error:  # The HTTP client's errors have no base in common with the hub's.
            raise SyntalignError(
                f"the {name} encoder could not be downloaded ({first_line(error)}); check the connection and the free "
                "disk space, or copy the folder `encoders` from syntalign's cache on a machine that has used it"
            ) from error
    return Path(paths[0]).parent


# CTranslate2's model file, which its later releases promise to read. Its own writer imports PyTorch wherever that is
# installed, and holds several copies of all weights.

_BINARY_VERSION, _SPECIFICATION, _SPECIFICATION_REVISION = 6, "TransformerEncoderSpec", 1
_TYPES = ("float32", "int8", "int16")
_GELU = 3
_NARROWEST = 16

Variables = Iterator[tuple[str, np.ndarray]]


def convert(files: Path, sublayers: int, into: Path) -> None:
    """Write the lower layers of the BERT in `files`, in int8, and its tokenizer."""
    config = json.loads((files / "config.json").read_bytes())
    variables = list(_variables(files / "model.safetensors", sublayers, config["num_attention_heads"]))
    with (into / "model.bin").open("wb") as model:
        model.write(struct.pack("I", _BINARY_VERSION))
        _write_name(model, _SPECIFICATION)
        model.write(struct.pack("II", _SPECIFICATION_REVISION, len(variables)))
        for name, values in variables:
            _write_name(model, f"encoder/{name}")
            sizes = values.ndim, *values.shape, _TYPES.index(values.dtype.name), values.nbytes
            model.write(struct.pack(f"=B{values.ndim}IBI", *sizes))
            model.write(values.data)
        model.write(struct.pack("I", 0))  # No variable is another's alias.
    # It is given the pieces' numbers, and so needs no names for them.
    marks = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    (into / "vocabulary.json").write_text(json.dumps(list(marks.values())))
    (into / "config.json").write_text(json.dumps(marks | {"layer_norm_epsilon": config["layer_norm_eps"]}))
    shutil.copyfile(files / TOKENIZER, into / TOKENIZER)


def _write_name(model: IO[bytes], name: str) -> None:
    model.write(struct.pack("H", len(name) + 1) + name.encode() + b"\0")


def _variables(path: Path, sublayers: int, heads: int) -> Variables:
    from safetensors import safe_open

    def read(name: str, rows: slice = slice(None)) -> np.ndarray:
        # Opened anew each time, or all that was read of the mapped file would count as our memory.
        with safe_open(path, "numpy") as weights:
            tensor = weights.get_slice(name)
            start, stop, _ = rows.indices(tensor.get_shape()[0])
            return np.asarray(tensor[start:stop], np.float32)

    def matrix(name: str, *parts: str) -> Variables:
        """Each row is scaled by itself."""
        blocks, scales = [], []
        for part in parts:
            with safe_open(path, "numpy") as weights:
                rows = weights.get_slice(f"{part}.weight").get_shape()[0]
            for start in range(0, rows, _ROWS_AT_ONCE):
                block = read(f"{part}.weight", slice(start, start + _ROWS_AT_ONCE))
                scales.append(np.float32(127) / np.maximum(np.abs(block).max(axis=1), np.float32(1e-20)))
                blocks.append(np.rint(block * scales[-1][:, None]).astype(np.int8))
        yield f"{name}/weight", np.concatenate(blocks)
        yield f"{name}/weight_scale", np.concatenate(scales)

    def linear(name: str, *parts: str) -> Variables:
        yield from matrix(name, *parts)
        yield f"{name}/bias", np.concatenate([read(f"{part}.bias") for part in parts])

    def norm(name: str, part: str) -> Variables:
        yield f"{name}/gamma", read(f"{part}.LayerNorm.weight")
        yield f"{name}/beta", read(f"{part}.LayerNorm.bias")

    yield "num_heads", np.array(heads, np.int16)
    for name, value in {"pre_norm": 0, "activation": _GELU, "embeddings_merge": 0, "scale_embeddings": 0}.items():
        yield name, np.array(value, np.int8)
    yield from matrix("embeddings_0", "embeddings.word_embeddings")
    first_type = read("embeddings.token_type_embeddings.weight")[0]
    yield "position_encodings/encodings", read("embeddings.position_embeddings.weight") + first_type
    yield from norm("layernorm_embedding", "embeddings")
    for layer in range((sublayers + 1) // 2):
        attention, feed_forward = f"layer_{layer}/self_attention", f"layer_{layer}/ffn"
        theirs = f"encoder.layer.{layer}"
        yield from linear(
            f"{attention}/linear_0", *(f"{theirs}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        yield from linear(f"{attention}/linear_1", f"{theirs}.attention.output.dense")
        yield from norm(f"{attention}/layer_norm", f"{theirs}.attention.output")
        if 2 * layer + 1 < sublayers:
            yield from linear(f"{feed_forward}/linear_0", f"{theirs}.intermediate.dense")
            yield from linear(f"{feed_forward}/linear_1", f"{theirs}.output.dense")
        else:  # CTranslate2 wants one in every layer. This one adds nothing.
            for part, shape in enumerate([(_NARROWEST, len(first_type)), (len(first_type), _NARROWEST)]):
                yield f"{feed_forward}/linear_{part}/weight", np.zeros(shape, np.int8)
                yield f"{feed_forward}/linear_{part}/weight_scale", np.ones(shape[0], np.float32)
        yield from norm(f"{feed_forward}/layer_norm", f"{theirs}.output")
