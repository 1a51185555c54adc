import numpy as np

from syntalign.runtime import simd
from syntalign.runtime.jit import kernel


@kernel
def arithmetic(left, right, results) -> float:
    a, b = simd.load(left, 1), simd.load(right, 1)
    simd.store(results, 0, (a + b) * a - b / simd.broadcast(3))
    simd.store(results, 8, simd.multiply_add(a, b, a))
    simd.store(results, 16, simd.square_root(simd.maximum(a, b)) + simd.minimum(a, b))
    return simd.total(a)


@kernel
def transposed(matrix, result):
    simd.transpose_block(matrix, 2, 11, result, 0, 8)


@kernel
def search(values, key) -> tuple[int, int]:
    return simd.first_equal(values, 1, key), simd.count_ones(key)


def test_arithmetic_against_numpy():
    left, right = np.random.default_rng(0).random((2, 9), np.float32)
    results = np.zeros((3, 8), np.float32)
    total = arithmetic(left, right, results)
    a, b = left[1:], right[1:]
    expected = [(a + b) * a - b / 3, a * b + a, np.sqrt(np.maximum(a, b)) + np.minimum(a, b)]
    np.testing.assert_allclose(results, expected, atol=1e-6)
    np.testing.assert_allclose(total, a.sum(), rtol=1e-6)


def test_transpose_block():
    matrix, result = np.arange(88, dtype=np.float32).reshape(8, 11), np.zeros((8, 8), np.float32)
    transposed(matrix, result)
    assert np.array_equal(result, matrix[:, 2:10].T)


def test_first_equal_and_count_ones():
    values = np.array([9, 5, 7, 7, 1, 2, 3, 4, 6], np.int32)
    assert [search(values, key) for key in (5, 7, 9, -1)] == [(0, 2), (1, 3), (7, 2), (7, 64)]


def test_aligned_zeros_start_on_a_cache_line():
    assert {simd.aligned_zeros(3, size).ctypes.data % 64 for size in range(1, 20)} == {0}
