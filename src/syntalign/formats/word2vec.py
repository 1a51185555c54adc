"""word2vec's vector files, which gensim, fastText and most other tools read.

A header gives the numbers of words and dimensions. Each row is a word, a space, and the vector: as decimals, or in
the binary form as little-endian float32. Some writers leave out the header of text, or the newline of binary rows.

A word cannot hold a space, a tab or a line end there, so these are written as in URLs: `%20`, `%09`, `%0A`, `%0D`.
A percent sign stays as it is, unless it would read as one of these or as `%25`; then it becomes `%25`.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import chain, islice
from typing import IO

import numpy as np

from syntalign.data.vectors import Vectors
from syntalign.errors import InputError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.text.lines import MAX_LINE_BYTES, display_name, read_pieces

MAX_DIMENSIONS = 1 << 20

_TO_ESCAPE = re.compile(r"[ \t\n\r]|%(?=20|09|0A|0D|25)")
_ESCAPED = re.compile(r"%(20|09|0A|0D|25)")
_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,9})\s*")
_TEXT_ROW = re.compile(r"([^ \t]*)[ \t]*(.*)", re.DOTALL)
_GAP = re.compile(r"([ \t]+)")
_UNDECODED = re.compile("[\udc80-\udcff]")
_BINARY_WORD = re.compile(rb"\n?([^ ]*) ")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_DECIMALS = re.compile(rb"[^ \t]*((?:[ \t]+[-+]?[\d.,]+(?:[eE][-+]?\d+)?)+)\s*")
_DIGITS = re.compile(r"[-+.,]*\d[-+.,\deE]*")
_FLOAT = np.dtype("<f4")
_MAX_WORD_BYTES = 1 << 16
_SNIFFED_BYTES = 1 << 16
_VALUES_AT_ONCE = 1 << 17
_PICKLE = "this is a pickle, such as gensim's own model; write the vectors with its save_word2vec_format"
_OTHER_FORMATS = {
    (793712314).to_bytes(4, "little"): "this is a whole fastText model; give the .vec file that comes with it",
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
}


def write_vectors(vectors: Vectors, stream: IO[bytes], *, binary: bool = False) -> None:
    """Text has six decimals, as word2vec's own has; the binary form is exact."""
    count, dimensions = vectors.matrix.shape
    if not np.isfinite(vectors.matrix).all():
        raise ValueError("vectors must be finite")
    stream.write(f"{count} {dimensions}\n".encode())
    block = max(1, _VALUES_AT_ONCE // dimensions)
    for start in range(0, count, block):
        matrix = vectors.matrix[start : start + block]
        rows = [b" " + row.tobytes() for row in matrix.astype(_FLOAT)] if binary else _decimal_rows(matrix)
        words = [_escaped(word).encode() for word in vectors.words[start : start + block]]
        stream.write(b"".join(word + row + b"\n" for word, row in zip(words, rows, strict=True)))


def read_vectors(path: PathName, *, limit: int | None = None) -> Vectors:
    """Read a text or binary file, plain or compressed, or its first rows. Of a word listed twice, the first counts."""
    name = display_name(path)
    with closing(read_pieces(path)) as rest:
        start = next(rest, b"")
        for magic, remedy in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise InputError(remedy, name)
        pieces = chain([start], rest)
        if _is_binary(start[:_SNIFFED_BYTES]):
            words, matrix = _read_binary(pieces, name, limit)
        else:
            words, matrix = _read_text(_lines(pieces, start, name), name, limit)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"the vector of {words[finite.argmin()]!r} holds NaN or infinity; train again", name)
    rows: dict[str, int] = {}
    whole = [row for row, word in enumerate(words) if not _is_cut(word, row, name)]
    for row in whole:
        rows.setdefault(_unescaped(words[row]), row)
    if cut := len(words) - len(whole):
        log.warning(f"{name}: ignoring {cut:,} of its words, cut short inside a character, as word2vec cuts long ones")
    if repeated := len(whole) - len(rows):
        log.warning(f"{name}: ignoring {repeated:,} rows whose word was listed before")
    return Vectors(list(rows), matrix[list(rows.values())] if cut or repeated else matrix)


def _is_cut(word: str, row: int, name: str) -> bool:
    """Whether the word's bytes end inside a character. Any other fault in them speaks of another encoding."""
    if word.isascii() or not _UNDECODED.search(word):
        return False
    try:
        codecs.getincrementaldecoder("utf-8")().decode(word.encode(errors="surrogateescape"))
    except UnicodeDecodeError:
        raise InputError(f"word {row + 1:,} is not UTF-8; save the vectors again as UTF-8 text", name) from None
    return True


def _escaped(word: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"%{ord(match[0]):02X}", word)


def _unescaped(word: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), word)


def _decimal_rows(matrix: np.ndarray) -> list[bytes]:
    """Each value with a space before it. Three table look-ups a value are ten times faster than formatting it."""
    if np.abs(matrix).max() >= 99:
        return [b"".join(b" %.6f" % value for value in row) for row in matrix.tolist()]
    wholes, thousandths, millionths = _digit_tables()
    scaled = np.rint(np.abs(matrix) * np.float64(1e6)).astype(np.int32)
    upper = scaled // 1000
    whole = upper // 1000
    pieces = [
        wholes.take(whole + 100 * np.signbit(matrix)),
        thousandths.take(upper - 1000 * whole),
        millionths.take(scaled - 1000 * upper),
    ]
    return [row.tobytes().translate(None, b"\0") for row in np.stack(pieces, axis=-1)]


@cache
def _digit_tables() -> tuple[np.ndarray, ...]:
    """The pieces of a number, padded to four bytes with NUL."""
    wholes = [f" {sign}{whole}" for sign in ("", "-") for whole in range(100)]
    groups = [f"{group:03}" for group in range(1000)]
    return tuple(np.array(table, "S4").view(np.uint32) for table in (wholes, [f".{g}" for g in groups], groups))


def _is_binary(start: bytes) -> bool:
    header, _, rows = start.partition(b"\n")
    if not (size := _HEADER.fullmatch(header.decode("latin-1"))):
        return False
    first_row = rows.lstrip(b"\r\n").partition(b"\n")[0]
    if (decimals := _DECIMALS.fullmatch(first_row)) and len(decimals[1].split()) >= int(size[2]):
        return False
    # A text file whose first row is faulty should get the text reader's message.
    return bool(_CONTROL_BYTE.search(rows)) or not rows.partition(b" ")[2][: _FLOAT.itemsize * int(size[2])].isascii()


def _read_binary(pieces: Iterator[bytes], name: str, limit: int | None) -> tuple[list[str], np.ndarray]:
    """Only as much is read as the header accounts for, whatever a compressed file would grow to."""
    header, _, data = next(pieces).partition(b"\n")
    count, dimensions = map(int, header.split())
    size, at = dimensions * _FLOAT.itemsize, 0
    if dimensions > MAX_DIMENSIONS:
        raise InputError(f"the header promises {dimensions:,} dimensions, and the limit is {MAX_DIMENSIONS:,}", name)
    words: list[str] = []
    values = bytearray()
    for _ in range(min(count, limit or count)):
        while len(data) - at < _MAX_WORD_BYTES + size and (piece := next(pieces, b"")):
            data, at = data[at:] + piece, 0
        word = _BINARY_WORD.match(data, at, at + _MAX_WORD_BYTES)
        if not word or (at := word.end() + size) > len(data):
            raise InputError(f"the header promises {count:,} vectors, and the file ends after {len(words):,}", name)
        words.append(word[1].decode(errors="surrogateescape"))
        values += data[word.end() : at]
    if not count or not dimensions or (len(words) == count and (data[at:] + next(pieces, b"")).strip()):
        raise InputError(f"the header promises {count:,} vectors of {dimensions}, which the rest does not fit", name)
    return words, np.frombuffer(values, _FLOAT).reshape(len(words), dimensions)


def _lines(pieces: Iterator[bytes], start: bytes, name: str) -> Iterator[str]:
    """Unlike a corpus's lines, these may start with a U+FEFF that is a word, or hold a word that is not UTF-8."""
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    end, rest = "\r" if b"\r" in start and b"\n" not in start else "\n", ""
    for text in codecs.iterdecode(pieces, *(("utf-16", "replace") if is_utf16 else ("utf-8-sig", "surrogateescape"))):
        *lines, rest = (rest + text).split(end)
        yield from lines
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB; give a file of word vectors", name)
    yield rest


def _read_text(text: Iterator[str], name: str, limit: int | None) -> tuple[list[str], np.ndarray]:
    lines = ((number, kept) for number, line in enumerate(text, 1) if (kept := line.rstrip(" \t\r")))
    if (first := next(lines, None)) is None:
        raise InputError("the file holds no vectors", name)
    header = _HEADER.fullmatch(first[1])
    dimensions = int(header[2]) if header else len(_GAP.findall(first[1].lstrip(" \t")))
    rows = islice(lines if header else chain([first], lines), limit)
    words: list[str] = []
    blocks = []
    while block := list(islice(rows, 1024)):
        parts = [_TEXT_ROW.findall(line)[0] for _, line in block]
        if (matrix := _matrix([values for _, values in parts], dimensions)) is None:
            parts = [_word_and_values(line, dimensions) for _, line in block]
            if (matrix := _matrix([values for _, values in parts], dimensions)) is None:
                row = next(row for row, (_, values) in enumerate(parts) if _matrix([values], dimensions) is None)
                raise InputError(_row_fault(parts[row][1], dimensions), name, block[row][0])
        words += (word for word, _ in parts)
        blocks.append(matrix)
    if not words:
        raise InputError("the file holds no vectors", name)
    if header and len(words) not in (int(header[1]), limit):
        raise InputError(
            f"the header promises {int(header[1]):,} vectors, and the file has {len(words):,}; "
            "copy it again if it was cut short, or mend or delete the header",
            name,
        )
    return words, np.concatenate(blocks)


def _word_and_values(line: str, dimensions: int) -> tuple[str, str]:
    """A row with too many fields may be indented, or have spaces in its word, as GloVe's `. . .` has."""
    parts = _GAP.split(line)  # Fields, with the gaps between them.
    word = parts[: -2 * dimensions]
    if word and (len(word) == 1 or not "".join(word[:-1]).strip() or not _DIGITS.fullmatch(word[-1])):
        return "".join(word).lstrip(" \t"), "".join(parts[len(word) :])
    return parts[0], "".join(parts[1:])


def _row_fault(values: str, dimensions: int) -> str:
    found = len(values.split())
    problem = f"expected a word and {dimensions or 'its'} numbers, and found {found} fields after the word"
    if found == dimensions and found:
        problem = "a value is not a number such as -0.25"
    return f"{problem}; word2vec text has a word and its vector on each line"


def _matrix(rows: list[str], dimensions: int) -> np.ndarray | None:
    if any(not row or row.isspace() for row in rows):
        return None
    with suppress(ValueError):
        if _have_six_decimals(rows):  # As ours do. Whole numbers parse three times faster.
            millionths = np.loadtxt([row.replace(".", "") for row in rows], np.int64, comments=None, ndmin=2)
            return (millionths / 1e6).astype(np.float32) if millionths.shape == (len(rows), dimensions) else None
    with suppress(ValueError):
        matrix = np.loadtxt(rows, np.float32, comments=None, ndmin=2)
        return matrix if matrix.shape == (len(rows), dimensions) else None
    return None


def _have_six_decimals(rows: list[str]) -> bool:
    """Whether each value ends in a point and six digits, and has no other point."""
    text = np.frombuffer(" ".join([*rows, ""]).encode("ascii"), np.uint8)
    points, ends, others = text == ord("."), text <= ord(" "), (text < ord("0")) | (text > ord("9"))
    if ends[:7].any() or points[-7:].any() or not np.array_equal(points[:-7], ends[7:]):
        return False
    return not any((points[:-7] & others[place : place - 7]).any() for place in range(1, 7))
