"""Seeded damage to files. SYNTALIGN_FUZZ=20 makes twenty times as many trials."""

import os
import random
import re
from contextlib import contextmanager

from syntalign.errors import SyntalignError

EFFORT = int(os.environ.get("SYNTALIGN_FUZZ", "1"))

_NUMBERS = [
    b"0",
    b"1",
    b"7",
    b"-1",
    b"65536",
    b"2147483648",
    b"9" * 20,
    b"9" * 5000,
    b"1e999",
    b"nan",
    b"",
    b"\xc2\xb2",
]
_INSERTS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'\\,;<>&#()[]{}-_.:|\x80\xff"),
    *(text.encode() for text in ("\n\n", " ||| ", "\ufeff", "\xa0", "\u2028", "İ", "٣", "\\ud800", "null", "[" * 2000)),
]


def mutants(content, seed, count):
    generator = random.Random(seed)
    for _ in range(count * EFFORT):
        mutant = content
        for _ in range(generator.choice([1, 1, 2, 4])):
            mutant = _mutated(mutant, generator)
        yield mutant


@contextmanager
def clear_error_or_none(damage):
    """Let our own errors pass; any other fails the test and names the damage."""
    try:
        yield
    except SyntalignError as error:
        assert str(error)
    except Exception as error:
        error.add_note(f"damage: {damage!r:.3000}")
        raise


def _mutated(content, generator):
    at = generator.randint(0, len(content))
    kind = generator.randrange(8)
    if kind == 0:
        return content[:at]
    if kind == 1:
        return content[:at] + generator.randbytes(1) + content[at + 1 :]
    if kind == 2:
        return content[:at] + generator.choice(_INSERTS) + content[at:]
    if kind == 3:
        return content[:at] + content[at + generator.randint(1, 12) :]
    pattern = (rb"\d+", rb"\w+", rb".*\n", rb"<[^<>]*>|\S+")[kind - 4]
    if not (found := list(re.finditer(pattern, content))):
        return content
    old, other = generator.choice(found), generator.choice(found)
    new = generator.choice(_NUMBERS if kind == 4 else [b"", other[0], old[0] * 2])
    return content[: old.start()] + new + content[old.end() :]
