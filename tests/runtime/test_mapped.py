import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from syntalign.data.raw_sentences import RawSentences
from syntalign.errors import OutputError
from syntalign.runtime import mapped
from syntalign.runtime.temporary import temporary_files_in


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(mapped, "LARGE", 100)
    monkeypatch.setattr(mapped, "SPAN", 7)


@pytest.mark.parametrize("rows", [0, 3, 500])
def test_a_column_gives_back_its_rows_from_memory_or_a_file(rows):
    expected, column = np.arange(2 * rows, dtype=np.int32).reshape(-1, 2), mapped.ArrayBuilder(np.int32, 2)
    for part in np.array_split(expected, 9):
        column.add(part)
    array = column.array()
    mapped.release_pages(now=True)
    assert np.array_equal(array, expected) and array.dtype == np.int32 and array.flags.writeable
    assert (mapped.mapping_of(array[1:]) is not None) == (rows == 500)


def test_what_is_written_into_long_zeros_survives_a_release():
    array = mapped.mapped_zeros(5000, np.int64)
    array[::1000] = 7
    mapped.release_pages(now=True)
    assert mapped.mapping_of(array) is not None and array.sum() == 35


def test_offsets_and_look_ups_cross_spans():
    offsets = mapped.OffsetsBuilder()
    for lengths in ([], [2, 0], [1] * 30):
        offsets.add(np.array(lengths))
    assert offsets.array().tolist() == [0, 2, *range(2, 33)]
    assert mapped.take_in_blocks(np.array([5, 6, 7]), np.arange(100) % 3).tolist() == [5 + n % 3 for n in range(100)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_release_takes_a_files_pages_out_of_the_process(tmp_path):
    def resident_kilobytes():
        entry = Path("/proc/self/smaps").read_text().partition(str(tmp_path / "array"))[2]
        return int(entry.partition("Rss:")[2].split()[0])

    np.ones(1 << 20, np.int32).tofile(tmp_path / "array")
    array = mapped.map_file(tmp_path / "array", np.int32)
    assert array.sum() == 1 << 20 and resident_kilobytes() == 4096
    mapped.release_pages(now=True)
    assert resident_kilobytes() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_pages_are_released_by_their_amount_and_not_by_the_clock(tmp_path, monkeypatch):
    def resident_megabytes():
        entry = Path("/proc/self/smaps").read_text().partition(str(tmp_path / "array"))[2]
        return int(entry.partition("Rss:")[2].split()[0]) >> 10

    monkeypatch.setattr(mapped, "_SECONDS_BETWEEN_LOOKS", 1e6)
    monkeypatch.setattr(mapped, "_CALLS_BETWEEN_LOOKS", 2)
    monkeypatch.setattr(mapped, "_SECONDS_BETWEEN_RELEASES", 1e6)
    monkeypatch.setattr(mapped, "_MOST_RESIDENT", 10 << 20)
    monkeypatch.setattr(mapped._pages, "next_look", 0)  # Puts the real one back afterwards.
    np.ones(40 << 20, np.uint8).tofile(tmp_path / "array")
    array, seen = mapped.map_file(tmp_path / "array", np.uint8), []
    mapped.release_pages(now=True)
    for part in np.split(array, 40):
        assert part.all()
        mapped.release_pages()
        seen.append(resident_megabytes())
    assert 6 <= max(seen) <= 16


def test_rows_are_found_and_visited_a_block_at_a_time():
    values = np.arange(100) % 3
    rows = mapped.rows_where(100, lambda span: values[span] == 1)
    assert rows.tolist() == list(range(1, 100, 3)) and mapped.mapping_of(rows) is not None
    parts = [rows[at] for at in mapped.slices_by_block(rows, 100)]
    assert np.array_equal(np.concatenate(parts), rows) and all(len(set(part // 7)) <= 1 for part in parts)


def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path):
    with temporary_files_in(tmp_path / "gone"), pytest.raises(OutputError, match=r"temporary files in .*gone"):
        mapped.ArrayBuilder(np.int64).add(np.arange(50))


def test_raw_sentences_are_the_same_in_files_while_they_grow_and_as_copies():
    sentences, expected = RawSentences(), []
    for number in range(60):
        expected += ["é\n" * (number % 5), f"line {number}", ""]
        sentences.append(expected[-3])
        sentences.add_lines(f"line {number}\n\n".encode())
        assert list(sentences) == expected == [sentences[row] for row in range(-len(sentences), 0)]
    assert mapped.mapping_of(sentences._earlier_bytes) is not None
    assert list(sentences[::-2]) == expected[::-2]
    copied = pickle.loads(pickle.dumps(sentences))
    copied.append("long" * 50)
    assert (list(copied), list(sentences)) == ([*expected, "long" * 50], expected)
