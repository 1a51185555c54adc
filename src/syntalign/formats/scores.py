"""A score for each pair: bare, or with the file and id that join it to the input."""

import csv
import io
from collections.abc import Mapping
from typing import IO

import numpy as np

from syntalign.data.bitext import Bitext
from syntalign.formats.dictionary import escape_formula
from syntalign.formats.jsonl import json_line
from syntalign.runtime.mapped import block_slices

FORMATS = ("plain", "jsonl", "tsv", "csv")
DECIMALS = 6

_COLUMNS = ("file", "id", "score")
_LINES_IN_A_BLOCK = 1 << 16


def write_scores(scores: np.ndarray, bitext: Bitext, form: str, stream: IO[bytes], fields: Mapping[str, str]) -> None:
    """Each object of JSON Lines begins with `fields`. A table's cells are guarded as the dictionary's are."""
    for span in block_slices(len(scores), _LINES_IN_A_BLOCK):
        start, block, text = span.start, scores[span].tolist(), io.StringIO()
        rows = ((*bitext.file_and_id(pair), score) for pair, score in enumerate(block, start))
        if form == "plain":
            text.writelines(f"{score:.{DECIMALS}f}\n" for score in block)
        elif form == "jsonl":
            text.writelines(json_line({**fields, **dict(zip(_COLUMNS, row, strict=True))}) + "\n" for row in rows)
        else:
            table = csv.writer(text) if form == "csv" else csv.writer(text, delimiter="\t", lineterminator="\n")
            table.writerows([_COLUMNS] * (start == 0))
            for *cells, score in rows:
                guarded = (escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)
                table.writerow([*guarded, f"{score:.{DECIMALS}f}"])
        stream.write(text.getvalue().encode(errors="backslashreplace"))  # A file's name may be no UTF-8.
