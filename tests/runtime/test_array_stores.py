import numpy as np

from syntalign.runtime import array_stores


def test_arrays_of_any_layout_come_back_from_their_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(array_stores, "_VALUES_TO_A_WRITE", 5)
    table = np.arange(24, dtype=np.float32).reshape(4, 6)
    arrays = [table, table.T, table[:, 1], table[:0], np.array(7), np.array(["é", "word"])]
    store = array_stores.FolderArrayStore(tmp_path / "store")
    store.save("all", arrays)
    for found, array in zip(store.load("all"), arrays, strict=True):
        np.testing.assert_array_equal(found, array, strict=True)
