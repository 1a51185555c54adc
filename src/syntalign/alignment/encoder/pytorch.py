"""The one place that knows PyTorch and transformers: a `Backend`, from rows of pieces to a vector for each piece."""

import platform
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

# By name, because transformers imports lazily, and a broken installation must not look like a damaged encoder.
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoConfig, AutoModel, AutoTokenizer

from syntalign.alignment.encoder.fetching import broken_library, first_line, unusable
from syntalign.errors import InputError, SyntalignError

# Words are most alike across languages this far up, in layer 8 of 12. The layers above are never loaded.
DEPTH = 2 / 3

_WIDEST_WINDOW = 512
_RESERVED_POSITIONS = 2  # RoBERTa's kin count their positions from 2.
_PIECES_IN_A_BATCH = {"cpu": 768, "cuda": 16384, "mps": 4096}
_ONLY_FILES = {"local_files_only": True, "trust_remote_code": False}
# Weights are often padded with a few rows that no piece uses. More than both of these mean another's tokenizer.
_SPARE_ROWS, _SPARE_SHARE = 128, 0.1


class PyTorchBackend:
    """The lower layers of the encoder in this folder. Errors call it by `name`."""

    pads = True

    def __init__(self, folder: Path, name: str) -> None:
        self._name = name
        with _quietly():
            config = _load_config(folder, name)
            tokenizer = _load_tokenizer(folder, name, config)
            model = _load_weights(folder, name, config)
        self.tokenizer = tokenizer.backend_tokenizer
        self.unknown_piece: int = tokenizer.unk_token_id or 0
        self._padding: int = tokenizer.pad_token_id or 0
        positions = getattr(config, "max_position_embeddings", _WIDEST_WINDOW) - _RESERVED_POSITIONS
        self.longest_row: int = min(positions, _WIDEST_WINDOW)
        self.device = best_device()
        self.pieces_in_a_batch = _PIECES_IN_A_BATCH[self.device]
        with self._running():
            self._model = model.eval().requires_grad_(False).to(self.device)
            if self.device == "cpu":
                _pack_weights(self._model)
        self._usual_threads = torch.get_num_threads()
        self._gpu = threading.Lock()

    def states(self, batches: Sequence[Sequence[list[int]]]) -> list[np.ndarray]:
        with self._one_core() if self.device == "cpu" else self._gpu, self._running(), torch.inference_mode():
            return [self._forward(rows) for rows in batches]

    def _forward(self, rows: Sequence[list[int]]) -> np.ndarray:
        ids = torch.tensor([row + [self._padding] * (len(rows[0]) - len(row)) for row in rows], device=self.device)
        mask = torch.arange(len(rows[0])) < torch.tensor([[len(row)] for row in rows])
        output = self._model(input_ids=ids, attention_mask=mask.long().to(self.device))
        states: np.ndarray = output.last_hidden_state.cpu().numpy()
        return states

    @contextmanager
    def _running(self) -> Iterator[None]:
        without_gpu = ", or set CUDA_VISIBLE_DEVICES=-1 to run without it" if self.device == "cuda" else ""
        try:
            yield
        except (MemoryError, torch.OutOfMemoryError) as error:
            whose = "this machine" if self.device == "cpu" else "the GPU"
            raise SyntalignError(
                f"{whose} has too little free memory for the encoder {self._name}; "
                f"close other programs that use it, or choose a smaller encoder{without_gpu}"
            ) from error
        except Exception as error:  # Drivers and foreign architectures fail in many ways.
            if self.device == "cpu":
                raise unusable(self._name, "it fails when it is run", error) from error
            raise SyntalignError(
                f"the encoder {self._name} failed on the GPU ({first_line(error)}); "
                f"check that PyTorch fits the GPU and its driver{without_gpu}"
            ) from error

    @contextmanager
    def _one_core(self) -> Iterator[None]:
        """Our own threads share out the chunks. PyTorch's would add up in an order that depends on their number."""
        torch.get_num_threads()  # A new thread takes on the process's setting at its first call, which must come now.
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(self._usual_threads)


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _load_config(folder: Path, name: str) -> Any:
    """Its settings, less the layers that we leave out."""
    with _reading(name, "its config.json cannot be read"):
        config = AutoConfig.from_pretrained(folder, **_ONLY_FILES)
        if config.is_encoder_decoder:
            kind = "an encoder-decoder"
        elif getattr(config, "is_decoder", False) or type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
            kind = "a decoder, or a model of something other than text"
        elif config.num_hidden_layers < 1:
            raise unusable(name, "it has no layers")
        else:
            config.num_hidden_layers = max(round(config.num_hidden_layers * DEPTH), 1)
            return config
    raise InputError(
        f"this {config.model_type} model is {kind}, and no text encoder of BERT's kind; "
        "choose another, such as small or large",
        name,
    )


def _load_tokenizer(folder: Path, name: str, config: Any) -> Any:
    with _reading(name, "its tokenizer cannot be read"):
        tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True, **_ONLY_FILES)
        pieces, rows = len(tokenizer), config.vocab_size
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise unusable(name, "its tokenizer has no form that the tokenizers library runs")
    if not 0 <= rows - pieces <= max(_SPARE_ROWS, _SPARE_SHARE * rows):
        raise unusable(name, f"its tokenizer has {pieces:,} pieces and its weights are for {rows:,}")
    return tokenizer


def _load_weights(folder: Path, name: str, config: Any) -> Any:
    with _reading(name, "its weights cannot be read"):
        model, report = AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            ignore_mismatched_sizes=True,  # Its own error points to a report that nobody is shown.
            output_loading_info=True,
            **_ONLY_FILES,
        )
    # transformers fills both kinds with random numbers. We never use the pooler.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise unusable(name, f"its weights lack {missing[0]}, which its config.json calls for")
    if misshapen := sorted(key for key, *_ in report["mismatched_keys"]):
        raise unusable(name, f"its weights {misshapen[0]} are not of the size that its config.json gives")
    return model


@contextmanager
def _reading(name: str, fault: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, SyntalignError):
        raise
    except ImportError as error:  # transformers imports each architecture's code when it meets it.
        raise broken_library(error) from error
    except Exception as error:  # Damaged files fail in many ways.
        raise unusable(name, fault, error) from error


class _PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, as torch.compile would do with a C++ compiler."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _PIECES_IN_A_BATCH["cpu"])
        self.bias = layer.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")
        return result


def _pack_weights(model: Any) -> None:
    """Only in the families that are known to call their linear layers, and never to read their weights."""
    known = model.config.model_type in ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
    if not (known and torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")):
        return
    if not all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise")):
        return
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, torch.nn.Linear):
                setattr(parent, name, _PackedLinear(child))


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would draw a bar, and list the layers that we leave out on purpose."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
