"""The one place that knows CTranslate2: a `Backend` for the encoders in `chosen`, in int8 and without PyTorch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from syntalign.alignment.encoder.chosen import TOKENIZER
from syntalign.alignment.encoder.fetching import first_line
from syntalign.errors import SyntalignError
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.progress import log

_PIECES_IN_A_BATCH = {"cpu": 512, "cuda": 16384}


class Int8Backend:
    """The converted encoder in this folder. Errors call it by `name`."""

    longest_row = 510
    # Padding changes the order of a sum, and rounding to int8 would blow that up: states would depend on the batch.
    pads = False

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        # Its threads do not survive a fork, so each process has a model of its own.
        self._models: dict[int, Any] = {}
        self.device = "cuda" if ctranslate2.get_cuda_device_count() else "cpu"
        if self.device == "cuda":
            try:
                self._forward([[0]])
            except (RuntimeError, ValueError) as error:  # Most often, CUDA's own libraries are not installed.
                log.warning(f"The {name} encoder runs on the CPU, because the GPU failed: {first_line(error)}.")
                self._models.clear()
                self.device = "cpu"
        self.pieces_in_a_batch = _PIECES_IN_A_BATCH[self.device]
        try:
            self._model()
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise SyntalignError(
                f"the {name} encoder cannot be read ({first_line(error)}); delete {folder}, and it is made anew"
            ) from error
        self.unknown_piece: int = self.tokenizer.token_to_id("<unk>") or self.tokenizer.token_to_id("[UNK]") or 0

    def states(self, batches: Sequence[Sequence[list[int]]]) -> list[np.ndarray]:
        try:
            if self.device == "cpu" and list(map(len, batches)) == [1, 1]:
                # A lone pair gives other threads nothing to do, and somebody is waiting for it.
                with ThreadPoolExecutor(1, thread_name_prefix="syntalign") as pool:
                    second = pool.submit(self._forward, batches[1])
                    return [self._forward(batches[0]), second.result()]
            return [self._forward(rows) for rows in batches]
        except (MemoryError, RuntimeError) as error:
            without_gpu = ", or set CUDA_VISIBLE_DEVICES=-1 to run without the GPU" if self.device == "cuda" else ""
            raise SyntalignError(
                f"the {self._name} encoder failed ({first_line(error)}); "
                f"close other programs if memory is short{without_gpu}"
            ) from error

    def _forward(self, rows: Sequence[list[int]]) -> np.ndarray:
        states = self._model().forward_batch(list(rows)).last_hidden_state
        return np.array(states if self.device == "cpu" else states.to_device(ctranslate2.Device.cpu))

    def _model(self) -> Any:
        if os.getpid() not in self._models:
            # Each of our threads keeps one worker busy. Workers share the weights; idle ones cost next to nothing.
            workers = thread_count(None) if self.device == "cpu" else 1
            # A GPU without int8 gets floats.
            supported = ctranslate2.get_supported_compute_types(self.device)
            kind = "int8_float32" if "int8_float32" in supported else "float32"
            model = ctranslate2.Encoder(
                str(self._folder), self.device, compute_type=kind, inter_threads=workers, intra_threads=1
            )
            self._models.setdefault(os.getpid(), model)
        return self._models[os.getpid()]
