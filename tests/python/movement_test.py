"""Operators that only move elements."""

import numpy as np
import pytest
import tenon
from numpy.testing import assert_array_equal
from support import FLOATS, assert_close, drawn

IDS = np.array([[2, -1], [0, 2]])
MASK = np.arange(12).reshape(3, 4) % 3 == 0
S = np.s_
SUBSCRIPTS = [
    *[1, np.int8(-1), np.array(2), None, ..., (), True, [], [2, 2, 0], [True, False, True], IDS, MASK],
    *[S[1:], S[:, -100:100:2, None], S[..., -1], S[2:1], S[:: 10**30], S[-(10**30) : 10**30], S[0, 1, 2]],
    *[S[IDS, :2], S[:, IDS.astype(np.int32), [1, 4]], S[IDS, :, IDS], S[MASK, 1:], S[(0, 1), (1, 2)]],
]


@pytest.mark.parametrize("subscript", SUBSCRIPTS, ids=repr)
def test_getitem_and_its_gradient(subscript):
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    y = tenon.getitem(x, subscript)
    assert_array_equal(y, x[subscript], strict=True)
    assert not np.shares_memory(x, y)
    expected = np.zeros_like(x)
    np.add.at(expected, subscript, y)
    assert_array_equal(tenon.getitem_backward(y, subscript, x.shape), expected, strict=True)
    assert_array_equal(tenon.getitem_backward(y, subscript, x.shape, accumulate=True, out=x.copy()), x + expected)


def test_an_error_vector_takes_the_place_of_the_exception():
    errors = np.zeros(1, np.int32)
    assert tenon.getitem(np.float32([5, 6]), [1, 2], errors=errors).tolist() == [6, 0]
    assert errors.tolist() == [-1]
    assert tenon.getitem_backward(np.float32([5, 6]), [1, 2], [2], errors=errors).tolist() == [0, 5]


@drawn
def test_copy_converts_between_any_layouts(draw):
    shape, dtype = draw.shape(0, 5, least_size=0), draw.choice(*FLOATS, np.float64, np.bool_)
    x, out = draw.array(shape), draw.array((2, *shape), dtype)
    assert_array_equal(tenon.copy(x, dtype=dtype), x.astype(dtype), strict=True)
    assert_array_equal(tenon.copy(x, out=out), np.broadcast_to(x.astype(dtype), out.shape))
    tenon.fill(out, 1)
    assert_array_equal(out, np.ones_like(out))
    tenon.transfer(x, out)
    assert_array_equal(out[1], x.astype(dtype))
    assert_close(tenon.copy(x, epilogue=["square"]), x * x)


@drawn
def test_concat(draw):
    shape = draw.shape(least_size=0)
    axis = draw.integer(-len(shape), len(shape) - 1)
    inputs = [draw.array(shape), np.repeat(draw.array(shape), 2, axis)]
    assert_array_equal(tenon.concat(inputs, axis=axis), np.concatenate(inputs, axis), strict=True)


@drawn
def test_channel_shuffle_and_its_inverse(draw):
    groups, members = draw.integers(2, 1, 4)
    x = draw.array((2, 3, groups * members))
    y = tenon.channel_shuffle(x, groups, axis=-1)
    assert_array_equal(y, x.reshape(2, 3, groups, members).swapaxes(2, 3).reshape(x.shape), strict=True)
    assert_array_equal(tenon.channel_shuffle_backward(y, groups, axis=-1), x)
