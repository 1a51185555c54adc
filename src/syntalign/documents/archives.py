"""The zip archives that docx, odt and EPUB files are. Nothing outside the archive is ever read."""

import io
import zipfile
import zlib
from typing import Any

from syntalign.errors import InputError

MAX_UNPACKED_BYTES = 256 << 20  # Of the parts that hold text; pictures are not unpacked.

DAMAGED = "the file is damaged or cut short; get it again, or open it and save a copy"
LOCKED = "the file is locked with a password or DRM; save a copy without that"


class Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._left = MAX_UNPACKED_BYTES
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(DAMAGED, name) from None
        self._members = {member.filename.lower(): member for member in self._zip.infolist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def read(self, part: str) -> bytes:
        if (member := self._members.get(part.lower())) is None:
            raise InputError(f"{part} is missing, so {DAMAGED}", self.name)
        if member.flag_bits & 1:
            raise InputError(LOCKED, self.name)
        self._left -= member.file_size
        if self._left < 0:
            limit = f"{MAX_UNPACKED_BYTES >> 20} MiB"
            raise InputError(f"its text unpacks to more than the limit of {limit}; divide the document", self.name)
        # These formats allow no other method, and only with these does `zipfile` stop at the size that is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(DAMAGED, self.name)
        try:
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
            raise InputError(DAMAGED, self.name) from None

    def xml(self, part: str) -> Any:
        from lxml import etree

        parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True)
        try:
            root = etree.fromstring(self.read(part), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"{part} cannot be parsed ({error.msg}), so {DAMAGED}", self.name) from None
        if (entity := next(root.iter(etree.Entity), None)) is not None:
            raise InputError(f"{part} uses the entity {entity.text}, which is not read; save a copy", self.name)
        return root


def local(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Any, name: str) -> str | None:
    """By its local name, since Word's strict and transitional files differ only in their namespaces."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), None)
