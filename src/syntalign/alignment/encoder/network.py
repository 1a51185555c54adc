"""The one place that knows PyTorch and transformers: from sentences of pieces to a vector for each piece."""

import platform
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from syntalign.alignment.encoder.pieces import Splitter, Window, batches, windows

# Words are most alike across languages this far up, in layer 8 of 12. The layers above are never loaded.
DEPTH = 2 / 3

_WIDEST_WINDOW = 512
_RESERVED_POSITIONS = 2  # RoBERTa's kin count their positions from 2.
_PIECES_IN_A_BATCH = {"cpu": 768, "cuda": 16384, "mps": 4096}
_ONLY_FILES = {"local_files_only": True, "trust_remote_code": False}


class Network:
    """An encoder's lower layers. Threads may call it at once. Raises ValueError for a model of another kind."""

    def __init__(self, folder: Path) -> None:
        with _quietly():
            config = transformers.AutoConfig.from_pretrained(folder, **_ONLY_FILES)
            if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
                raise ValueError(f"a {config.model_type} model is no text encoder of BERT's kind")
            config.num_hidden_layers = max(round(config.num_hidden_layers * DEPTH), 1)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True, **_ONLY_FILES)
            model, report = transformers.AutoModel.from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **_ONLY_FILES,
            )
        # transformers fills what is missing with random numbers.
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            raise ValueError(f"its weights lack {missing[0]}")
        if len(tokenizer) > config.vocab_size:
            raise ValueError("its tokenizer has more pieces than its weights")
        self.splitter = Splitter(tokenizer)
        positions = getattr(config, "max_position_embeddings", _WIDEST_WINDOW) - _RESERVED_POSITIONS
        self.width: int = min(positions, _WIDEST_WINDOW) - len(self.splitter.opening + self.splitter.closing)
        if self.width < 1:
            raise ValueError("it has no room for a word")
        self.device = best_device()
        self.model = model.eval().requires_grad_(False).to(self.device)
        if self.device == "cpu" and torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64"):
            _pack_weights(self.model)
        self._usual_threads = torch.get_num_threads()
        self._gpu = threading.Lock()

    def vectors(self, sentences: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """For each sentence, a float32 row for each of its pieces."""
        vectors = [np.empty((len(pieces), self.model.config.hidden_size), np.float32) for pieces in sentences]
        needed = [window for at, pieces in enumerate(sentences) for window in windows(at, len(pieces), self.width)]
        with self._one_core() if self.device == "cpu" else self._gpu, torch.inference_mode():
            for batch in batches(needed, _PIECES_IN_A_BATCH[self.device]):
                for (sentence, read, kept), states in zip(batch, self._states(batch, sentences), strict=True):
                    first = len(self.splitter.opening) + kept.start - read.start
                    vectors[sentence][kept.start : kept.stop] = states[first : first + len(kept)]
        return vectors

    def _states(self, batch: list[Window], sentences: Sequence[Sequence[int]]) -> np.ndarray:
        opening, closing = self.splitter.opening, self.splitter.closing
        rows = [[*opening, *sentences[sentence][read.start : read.stop], *closing] for sentence, read, _ in batch]
        ids = [row + [self.splitter.padding] * (len(rows[0]) - len(row)) for row in rows]
        mask = torch.arange(len(rows[0])) < torch.tensor([[len(row)] for row in rows])
        output = self.model(input_ids=torch.tensor(ids, device=self.device), attention_mask=mask.long().to(self.device))
        states: np.ndarray = output.last_hidden_state.cpu().numpy()
        return states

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
    if not known or not all(
        hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise")
    ):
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
