"""Any file of links. Its first lines tell its format."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from syntalign.data.link_file import LinkFile, OnFault, raise_fault
from syntalign.errors import UsageError, check_choice
from syntalign.formats import giza, jsonl, naacl, pharaoh
from syntalign.runtime.output import PathName
from syntalign.runtime.output_guard import format_suffix
from syntalign.text.lines import display_name, lines_in, read_blocks

FORMATS = ("pharaoh", "naacl", "giza", "jsonl")
JSON_FORMATS = ("jsonl", "offsets")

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


def is_named_json(output: PathName | None) -> bool:
    return output is not None and format_suffix(output) in (".jsonl", ".ndjson", ".json")


def format_by_name(output: PathName | None, given: str | None, default: str, choices: Sequence[str]) -> str:
    """The format that was asked for, unless the output's name contradicts it; or else that of the name."""
    if given is None:
        return "jsonl" if is_named_json(output) else default
    check_choice("format", given, choices)
    if is_named_json(output) and given not in JSON_FORMATS:
        raise UsageError(f"{output} would get the {given} format, not the JSON that its name promises; rename it")
    return given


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
