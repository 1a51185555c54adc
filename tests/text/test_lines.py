import io
import os
import sys
import threading

import pytest
from xopen import xopen

from syntalign.errors import InputError, UsageError
from syntalign.text import lines
from syntalign.text.lines import read_lines

CLEAN = "das Haus\n\nschön 家\n"
LINES = ["das Haus", "", "schön 家"]
COMPRESSIONS = ["gz", "bz2", "xz", "zst"]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", name="text"):
        (tmp_path / name).write_bytes(content)
        return list(read_lines(tmp_path / name, encoding))

    return read


def compressed(folder, suffix, text=CLEAN):
    with xopen(folder / f"packed.{suffix}", "wb", threads=0) as stream:
        stream.write(text.encode())
    return (folder / f"packed.{suffix}").read_bytes()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN[:-1],
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\ufeffdas Haus\r\n\n\ufeffschön 家\r",
    ],
)
def test_ways_of_saving_give_the_same_lines(read, saved):
    assert read(saved.encode()) == LINES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("block_bytes", [1, 2, 3, 7])
def test_blocks_may_end_inside_a_character_or_a_line_end(read, monkeypatch, encoding, block_bytes):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", block_bytes)
    assert read(CLEAN.replace("\n", "\r\n").encode(encoding), encoding) == LINES


def test_only_lf_ends_a_line_in_a_file_that_has_one(read):
    assert read("a\rb\x85c\u2028d\x0ce\nf\n".encode()) == ["a\rb\x85c\u2028d\x0ce", "f"]


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_empty_file_has_no_lines(read, content):
    assert read(content) == []


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("good_lines", [2, 100_000])
def test_bad_bytes_name_the_file_the_line_and_the_option(read, line_end, good_lines):
    with pytest.raises(InputError, match=rf"text, line {good_lines + 1}: byte 0xF6 .*--encoding"):
        read((b"good" + line_end) * good_lines + b"sch\xf6n" + line_end)


def test_character_cut_off_at_the_end(read):
    with pytest.raises(InputError, match="line 2"):
        read(b"a\n\xe5\xae")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_read_with_a_byte_order_mark_and_named_without(read, encoding):
    with pytest.raises(InputError, match="--encoding utf-16"):
        read("the house\n".encode(encoding))
    assert read("\ufeffdie Tür\r\n".encode(encoding)) == ["die Tür"]


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_unknown_encoding(read, encoding):
    with pytest.raises(UsageError, match=encoding):
        read(b"a\n", encoding)


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compression_is_found_by_name_or_content(read, tmp_path, monkeypatch, suffix):
    content = compressed(tmp_path, suffix)
    assert read(content, name=f"text.{suffix}") == read(content) == LINES
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_lines("-")) == LINES


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compressed_named_pipe(tmp_path, suffix):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[compressed(tmp_path, suffix)], daemon=True).start()
    assert list(read_lines(pipe)) == LINES


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_damaged_compression(read, tmp_path, suffix):
    content = compressed(tmp_path, suffix, "".join(f"line {number}\n" for number in range(2000)))
    for damaged in (content[: len(content) // 2], content[:10] + b"\xff" * 200, b"plain text\n"):
        with pytest.raises(InputError, match="damaged"):
            read(damaged, name=f"text.{suffix}")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        list(read_lines(tmp_path / "absent"))
    with pytest.raises(InputError, match="is a folder"):
        list(read_lines(tmp_path))


def test_line_length_limit(read):
    assert len(read(b"a\n" + b"b" * lines.MAX_LINE_BYTES + b"\n")) == 2
    with pytest.raises(InputError, match="line 2: the line is longer than 16 MiB"):
        read(b"a\n" + b"b" * (lines.MAX_LINE_BYTES + 1) + b"\n")
