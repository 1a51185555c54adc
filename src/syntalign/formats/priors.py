"""eflomal's priors files. Each line has tab-separated fields, the last of them a pseudo-count:

LEX   source word   target word     FERF  source word  fertility     HMMF  jump
                                    FERR  target word  fertility     HMMR  jump
"""

from collections.abc import Iterator
from typing import IO, Any

from syntalign.data.priors import Priors
from syntalign.data.vocabulary import fold
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.text.lines import display_name, read_lines

# Far above any real count, and small enough for sums in float32.
LARGEST_COUNT = 1e15

_NULL = "<NULL>"
_LARGEST_NUMBER = 2**31 - 1
_FIELDS = {
    "LEX": "two words",
    "FERF": "a word, a fertility",
    "FERR": "a word, a fertility",
    "HMMF": "a jump",
    "HMMR": "a jump",
}


def read_priors(path: PathName) -> Priors:
    """Words come out in lower case, and counts for the same thing add up."""
    priors = Priors()
    tables = _tables(priors)
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        kind, *fields = line.split()
        kind = kind.upper()
        if kind not in tables:
            raise InputError(f"a line must begin with one of {', '.join(tables)}", display_name(path), number)
        try:
            key, count = _key(kind, fields[:-1]), float(fields[-1])
        except ValueError:
            raise InputError(
                f"{kind} takes {_FIELDS[kind]} and a count, between tabs", display_name(path), number
            ) from None
        if not 0 <= count <= LARGEST_COUNT:
            raise InputError(f"a count must lie between 0 and {LARGEST_COUNT:g}", display_name(path), number)
        tables[kind][key] = tables[kind].get(key, 0.0) + count
    return priors


def write_priors(priors: Priors, stream: IO[bytes]) -> None:
    for kind, table in _tables(priors).items():
        for *fields, count in sorted(_rows(table)):
            stream.write(("\t".join([kind, *map(str, fields), f"{count:g}"]) + "\n").encode())


def _tables(priors: Priors) -> dict[str, dict[Any, float]]:
    return {
        "LEX": priors.lexical,
        "FERF": priors.source_fertility,
        "FERR": priors.target_fertility,
        "HMMF": priors.forward_jumps,
        "HMMR": priors.reverse_jumps,
    }


def _key(kind: str, fields: list[str]) -> object:
    """Raises ValueError for fields that do not fit the kind."""
    if kind == "LEX":
        source, target = (None if word == _NULL else fold(word) for word in fields)
        return source, target
    if kind.startswith("FER"):
        word, fertility = fields
        return fold(word), _whole_number(fertility, lowest=0)
    (jump,) = fields
    return _whole_number(jump, lowest=-_LARGEST_NUMBER)


def _whole_number(field: str, lowest: int) -> int:
    if not lowest <= int(field) <= _LARGEST_NUMBER:
        raise ValueError(field)
    return int(field)


def _rows(table: dict[Any, float]) -> Iterator[tuple[Any, ...]]:
    for key, count in table.items():
        fields = key if isinstance(key, tuple) else (key,)
        yield *(_NULL if field is None else field for field in fields), count
