"""The text that a tokenizer's pieces stand for."""

import html
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from syntalign.data.bitext import Text
from syntalign.text.spans import plain_form

_BYTE = re.compile("<0x([0-9A-F]{2})>")
_UNKNOWN = ("<unk>", "[UNK]", "⁇")
_MOSES = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,5});|(?<!@)@([-,./])@")
# A scheme is in use if this share of the tokens has its mark. A line of Chinese has one mark, at its start.
_LEAST_SHARE = 0.005


class Piece(NamedTuple):
    """What a token covers."""

    text: bytes  # UTF-8, which may begin or end within a character.
    is_prefix: bool = False  # It is only the mark of a word's start, and goes with the piece after it.


class _Scheme(NamedTuple):
    mark: re.Pattern[str]
    read: Callable[[str], bytes]


def pieces_of(text: Text) -> list[Piece]:
    """A piece for each word of the vocabulary, without the marks of whichever scheme the text follows."""
    words, counts = text.vocabulary.words, text.word_counts().tolist()

    def marked(scheme: _Scheme) -> int:
        return sum(count for word, count in zip(words, counts, strict=True) if scheme.mark.search(word))

    most, scheme = max(((marked(scheme), scheme) for scheme in _SCHEMES), key=lambda found: found[0])
    if not most or most < _LEAST_SHARE * sum(counts):
        return [Piece(_plain(word.encode())) for word in words]
    return [Piece(_plain(read), is_prefix=read.isspace()) for read in map(scheme.read, words)]


def is_unknown(token: str) -> bool:
    return token in _UNKNOWN


def without_moses_escapes(token: str) -> str:
    """`&apos;s` is `'s`, and `@-@` is `-`."""
    return _MOSES.sub(lambda found: found[1] or html.unescape(found[0]) or found[0], token)


def _plain(text: bytes) -> bytes:
    """The bytes of split characters pass unchanged."""
    return plain_form(without_moses_escapes(text.decode(errors="surrogateescape"))).encode(errors="surrogateescape")


def _sentencepiece(token: str) -> bytes:
    return bytes.fromhex(byte[1]) if (byte := _BYTE.fullmatch(token)) else token.replace("▁", " ").encode()


def _byte_level(token: str) -> bytes:
    table = _byte_table()
    return b"".join(table.get(character) or character.encode() for character in token)


@cache
def _byte_table() -> dict[str, bytes]:
    """Byte-level BPE writes a printable Latin-1 byte as itself, and the others, in order, from U+0100 on."""
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    others = [byte for byte in range(256) if byte not in printable]
    return {
        chr(code): bytes([byte]) for code, byte in [*zip(printable, printable, strict=True), *enumerate(others, 256)]
    }


def _without(pattern: str) -> _Scheme:
    mark = re.compile(pattern)
    return _Scheme(mark, lambda token: mark.sub("", token).encode())


_SCHEMES = (
    _Scheme(re.compile(f"▁|^{_BYTE.pattern}$"), _sentencepiece),
    _Scheme(re.compile("^Ġ"), _byte_level),
    _without("(?<=.)@@$"),  # subword-nmt and fastBPE
    _without("^##(?=.)"),  # WordPiece
    _without("</w>$"),
    _without("￭"),  # OpenNMT's joiner
)
