"""Text that a terminal shows, and does not obey."""

import codecs
import io
import re
from typing import IO, Any

# Control characters, line separators, the characters that turn the direction of the text after them, and what XML
# forbids. The joiners and direction marks that ordinary Persian or Hebrew text has are harmless, and stay.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_IN_A_WORD, _IN_LINES = re.compile(_UNSAFE), re.compile(f"(?![\t\n]|\r\n){_UNSAFE}")


def escape_unsafe(text: str, *, lines: bool = True) -> str:
    """The text with unsafe characters written as Python would. With `lines`, tabs and line ends stay."""
    return (_IN_LINES if lines else _IN_A_WORD).sub(lambda match: ascii(match[0])[1:-1], text)


class TerminalStream(io.BufferedIOBase):
    """Passes UTF-8 on, spelled out. Closing it leaves the terminal open."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        data = bytes(data)
        self._terminal.write(escape_unsafe(self._decoder.decode(data)).encode())
        return len(data)

    def flush(self) -> None:
        self._terminal.flush()

    def close(self) -> None:
        if not self.closed:
            self._terminal.write(self._decoder.decode(b"", final=True).encode())
        super().close()
