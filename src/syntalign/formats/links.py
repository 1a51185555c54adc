"""Any file of links. Its first lines tell its format."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from syntalign.data.link_file import LinkFile, OnFault, raise_fault
from syntalign.errors import UsageError
from syntalign.formats import giza, jsonl, naacl, pharaoh
from syntalign.runtime.output import PathName
from syntalign.text.lines import display_name, lines_in, read_blocks

FORMATS = ("pharaoh", "naacl", "giza", "jsonl")

# These formats say where positions start.
_FIXED_BASES = {"giza": 1, "jsonl": 0}


def read_link_file(
    path: PathName,
    base: int | None = None,
    encoding: str = "utf-8",
    *,
    with_text: bool = False,
    on_fault: OnFault = raise_fault,
) -> LinkFile:
    """Without a base, each format has its usual one. `with_text` keeps the sentences, if the file has them."""
    name = display_name(path)
    rest = read_blocks(path, encoding)
    first = next(rest, b"")
    blocks: Iterable[bytes] = chain([first] if first else [], rest)
    format = _format_of(first)
    check_base(format, base)
    if format == "giza":
        return giza.read_giza(lines_in(blocks), name, with_text=with_text)
    if format == "jsonl":
        return jsonl.read_jsonl(lines_in(blocks), name, with_text=with_text)
    if format == "naacl":
        return naacl.read_naacl(lines_in(blocks), name, 1 if base is None else base, on_fault)
    if not with_text:
        return pharaoh.read_pharaoh(blocks, name, base or 0, on_fault)
    blocks = list(blocks)
    return replace(pharaoh.read_pharaoh(blocks, name, base or 0, on_fault), text=pharaoh.sentences_beside_links(blocks))


def check_base(format: str, base: int | None) -> None:
    if base not in (None, 0, 1):
        raise UsageError(f"a base must be 0 or 1, not {base}")
    if base is not None and _FIXED_BASES.get(format, base) != base:
        raise UsageError(f"positions in the {format} format always count from {_FIXED_BASES[format]}; give no base")


def _format_of(block: bytes) -> str:
    for line in lines_in([block]):
        if giza.HEADER.match(line):
            return "giza"
        if line.strip() and not line.startswith("#"):
            return "jsonl" if jsonl.JSON_OBJECT.match(line) else "naacl" if naacl.LINK.fullmatch(line) else "pharaoh"
    return "pharaoh"
