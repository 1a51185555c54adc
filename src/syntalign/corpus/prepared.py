"""A prepared corpus: a folder of flat little-endian arrays, which open by memory mapping and are read shard by shard.

`corpus.json` gives the format's version, each side's language, the sides that were split from raw text, and each file's
size and CRC-32. For each side there are `.words.json` (the vocabulary), `.tokens` (int32 ids) and `.offsets` (int64,
where each sentence starts and the last one ends). Trees add `.heads`, `.relations` and `.tags`, and Penn brackets
`.spans` and `.span-offsets`, with a `.*-names.json` for each kind of label.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.mapped import block_slices, map_file
from syntalign.runtime.output import PathName, output_folder

HEADER = "corpus.json"
VERSION = 1

_FORMAT = "syntalign corpus"
_SIDES = ("source", "target")


def is_prepared(path: PathName) -> bool:
    return Path(path, HEADER).is_file()


def write_prepared(bitext: Bitext, folder: PathName) -> None:
    files = {}
    with output_folder(folder) as partial:
        for side, text in zip(_SIDES, (bitext.source, bitext.target), strict=True):
            for suffix, content in _contents(text):
                array = content if isinstance(content, np.ndarray) else _encoded(content)
                with (partial / f"{side}.{suffix}").open("wb") as file:
                    for span in block_slices(len(array)):
                        file.write(np.ascontiguousarray(array[span], array.dtype.newbyteorder("<")).data)
                files[f"{side}.{suffix}"] = _summary(map_file(partial / f"{side}.{suffix}", np.uint8))
        split = [side for side in _SIDES if getattr(bitext, side).was_split]
        header = {"format": _FORMAT, "version": VERSION, "languages": bitext.languages, "split": split, "files": files}
        (partial / HEADER).write_text(json.dumps(header, indent=1), encoding="utf-8")


def read_prepared(folder: PathName) -> Bitext:
    try:
        header = json.loads(Path(folder, HEADER).read_bytes())
        if header["format"] != _FORMAT:
            raise ValueError(f"{HEADER} is not ours")
        if header["version"] <= VERSION:
            sides = zip(_SIDES, header["languages"], strict=True)
            files, split = header["files"], header.get("split", ())
            return Bitext(*(_Side(Path(folder), side, files).text(language, side in split) for side, language in sides))
    except (KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the prepared corpus is damaged ({error}); copy or prepare it again", folder) from error
    raise InputError("a newer syntalign prepared this corpus; upgrade syntalign to read it", folder)


def _contents(text: Text) -> Iterator[tuple[str, np.ndarray | Vocabulary]]:
    yield "words.json", text.vocabulary
    yield from {"tokens": text.tokens.values, "offsets": text.tokens.offsets}.items()
    if trees := text.trees:
        yield from {"heads": trees.heads.values, "relations": trees.relations, "tags": trees.tags}.items()
        yield from {"relation-names.json": trees.relation_names, "tag-names.json": trees.tag_names}.items()
        if brackets := trees.constituents:
            yield from {"spans": brackets.spans.values, "span-offsets": brackets.spans.offsets}.items()
            yield "span-names.json", brackets.label_names


def _encoded(vocabulary: Vocabulary) -> np.ndarray:
    return np.frombuffer(json.dumps(vocabulary.words).encode(), np.uint8)


def _summary(data: np.ndarray) -> dict[str, int]:
    checksum = 0
    for span in block_slices(len(data)):
        checksum = zlib.crc32(data[span].data, checksum)
    return {"bytes": len(data), "crc32": checksum}


class _Side:
    def __init__(self, folder: Path, name: str, files: dict[str, Any]) -> None:
        self._folder, self._name, self._files = folder, name, files

    def text(self, language: object, was_split: bool) -> Text:
        if not isinstance(language, str | None):
            raise ValueError("a language is not a name")
        tokens = Ragged(self._array("tokens"), self._array("offsets", "<i8"))
        trees = self._trees(tokens.offsets) if f"{self._name}.heads" in self._files else None
        return Text(tokens, self._words("words.json"), trees, language=language, was_split=was_split)

    def _trees(self, offsets: np.ndarray) -> Trees:
        brackets = None
        if f"{self._name}.spans" in self._files:
            phrases = Ragged(self._array("spans").reshape(-1, 3), self._array("span-offsets", "<i8"))
            brackets = Constituents(phrases, self._words("span-names.json"))
        relations = self._array("relations"), self._words("relation-names.json")
        tags = self._array("tags"), self._words("tag-names.json")
        trees = Trees(Ragged(self._array("heads"), offsets), *relations, *tags, brackets)
        trees.check_shapes()
        return trees

    def _array(self, suffix: str, dtype: str = "<i4") -> np.ndarray:
        name = f"{self._name}.{suffix}"
        data = map_file(self._folder / name, np.uint8)
        if _summary(data) != self._files[name]:
            raise ValueError(f"{name} has the wrong size or checksum")
        return data.view(dtype)

    def _words(self, suffix: str) -> Vocabulary:
        words = json.loads(self._array(suffix, "u1").tobytes())
        if not isinstance(words, list) or not all(isinstance(word, str) and word for word in words):
            raise ValueError(f"{self._name}.{suffix} is not a list of words")
        return Vocabulary(words)
