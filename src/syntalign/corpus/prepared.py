"""A prepared corpus: a folder of flat little-endian arrays, which open by memory mapping and are read shard by shard.

`corpus.json` gives the format's version, each side's language and tokenizer, the sides that were split from raw text,
the files that the pairs came from, and each file's size and CRC-32. `source.origins` has the runs of `Origins`, and
`source.ids` and `source.id-offsets` any ids. Version 1 had no tokenizers and no origins, and versions 1 and 2
no inline tags.

For each side there are `.words.json` (the vocabulary), `.tokens` (int32 ids) and `.offsets` (int64,
where each sentence starts and the last one ends). Trees add `.heads`, `.relations` and `.tags`, and Penn brackets
`.spans` and `.span-offsets`, with a `.*-names.json` for each kind of label. Inline tags add `.inline-tags` and
`.inline-tags.json`.
"""

import json
import os
import zlib
from collections.abc import Iterator
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np

from syntalign.data.bitext import Bitext, Text
from syntalign.data.constituents import Constituents
from syntalign.data.inline_tags import InlineTags
from syntalign.data.origins import Origins
from syntalign.data.ragged import Ragged
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import Vocabulary
from syntalign.errors import InputError
from syntalign.runtime.mapped import block_slices, map_file
from syntalign.runtime.output import PathName, output_folder

HEADER = "corpus.json"
VERSION = 3

_FORMAT = "syntalign corpus"
_SIDES = ("source", "target")


def is_prepared(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isfile(Path(path, HEADER))  # noqa: PTH113 - It never raises.


def write_prepared(bitext: Bitext, folder: PathName) -> None:
    files = {}
    with output_folder(folder) as partial:
        for side, text in zip(_SIDES, (bitext.source, bitext.target), strict=True):
            for suffix, content in chain(_contents(text), _origins(bitext.origins if side == "source" else None)):
                array = content if isinstance(content, np.ndarray) else _encoded(content)
                with (partial / f"{side}.{suffix}").open("wb") as file:
                    for span in block_slices(len(array)):
                        file.write(np.ascontiguousarray(array[span], array.dtype.newbyteorder("<")).data)
                files[f"{side}.{suffix}"] = _summary(map_file(partial / f"{side}.{suffix}", np.uint8))
        split = [side for side in _SIDES if getattr(bitext, side).was_split]
        header = {"format": _FORMAT, "version": VERSION, "languages": bitext.languages, "split": split, "files": files}
        header["tokenizers"] = bitext.source.tokenizer, bitext.target.tokenizer
        header["origins"] = None if bitext.origins is None else bitext.origins.files
        (partial / HEADER).write_text(json.dumps(header, indent=1), encoding="utf-8")


def read_prepared(folder: PathName) -> Bitext:
    try:
        header = json.loads(Path(folder, HEADER).read_bytes())
        if header["format"] != _FORMAT:
            raise ValueError(f"{HEADER} is not ours")
        if header["version"] <= VERSION:
            split = [side in header.get("split", ()) for side in _SIDES]
            tokenizers = header["tokenizers"] if header["version"] > 1 else ["rules-1" if any(split) else None] * 2
            sides = [_Side(Path(folder), side, header["files"]) for side in _SIDES]
            source, target = starmap(_Side.text, zip(sides, header["languages"], tokenizers, split, strict=True))
            origins = sides[0].origins(header.get("origins"), len(source))
            return Bitext(source, target, origins=origins, files=(Path(folder).absolute(),))
    except (KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the prepared corpus is damaged ({error}); copy or prepare it again", folder) from error
    raise InputError("a newer syntalign prepared this corpus; upgrade syntalign to read it", folder)


def _contents(text: Text) -> Iterator[tuple[str, np.ndarray | Vocabulary]]:
    yield "words.json", text.vocabulary
    yield from {"tokens": text.tokens.values, "offsets": text.tokens.offsets}.items()
    if text.tags is not None:
        yield "inline-tags", text.tags.ids
        yield "inline-tags.json", text.tags.lists
    if trees := text.trees:
        yield from {"heads": trees.heads.values, "relations": trees.relations, "tags": trees.tags}.items()
        yield from {"relation-names.json": trees.relation_names, "tag-names.json": trees.tag_names}.items()
        if brackets := trees.constituents:
            yield from {"spans": brackets.spans.values, "span-offsets": brackets.spans.offsets}.items()
            yield "span-names.json", brackets.label_names


def _origins(origins: Origins | None) -> Iterator[tuple[str, np.ndarray]]:
    if origins is not None:
        yield "origins", origins.runs
        if origins.ids is not None:
            yield from {"ids": origins.ids.values, "id-offsets": origins.ids.offsets}.items()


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

    def text(self, language: object, tokenizer: object, was_split: bool) -> Text:
        if not (isinstance(language, str | None) and isinstance(tokenizer, str | None)):
            raise ValueError("a language or a tokenizer is not a name")
        tokens = Ragged(self._array("tokens"), self._array("offsets", "<i8"))
        trees = self._trees(tokens.offsets) if f"{self._name}.heads" in self._files else None
        words = self._words("words.json")
        has_tags = f"{self._name}.inline-tags" in self._files
        tags = InlineTags(self._array("inline-tags"), self._words("inline-tags.json")) if has_tags else None
        return Text(tokens, words, trees, language=language, tokenizer=tokenizer, was_split=was_split, tags=tags)

    def origins(self, files: list[str | None] | None, count: int) -> Origins | None:
        if files is None:
            return None
        has_ids = f"{self._name}.ids" in self._files
        ids = Ragged(self._array("ids", "u1"), self._array("id-offsets", "<i8")) if has_ids else None
        return Origins(count, tuple(files), self._array("origins", "<i8").reshape(-1, 3), ids)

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
