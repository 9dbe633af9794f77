"""Margin and CTC losses, GLU, RoPE, dropout and the k-th value."""

import itertools

import numpy as np
import pytest
import tenon
from support import assert_close, assert_gradients, drawn, wide


@drawn
def test_glu(draw):
    def reference(x):
        a, b = np.split(x, 2, axis)
        return a / (1 + np.exp(-b))

    shape = draw.shape()
    axis = draw.integer(-len(shape), len(shape) - 1)
    x, dy = np.concatenate([draw.array(shape), draw.array(shape)], axis), draw.array(shape)
    assert_close(tenon.glu(x, axis=axis), reference(*wide(x)))
    assert_gradients(draw, reference, [x], dy, [tenon.glu_backward(x, dy, axis=axis)])


@drawn
def test_rope(draw):
    def reference(x):
        return x * cos + np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape) * sin

    shape = (*draw.shape(), 2 * draw.integer(1, 9))
    x, dy, cos, sin = draw.array(shape), draw.array(shape), draw.array(shape[1:]), draw.array(shape[-1:])
    assert_close(tenon.rope(x, cos, sin), reference(*wide(x)))
    assert_gradients(draw, reference, [x], dy, [tenon.rope_backward(dy, cos, sin)])


def test_dropout():
    x, mask = np.ones(4000, np.float32), np.empty(4000, bool)
    y = tenon.dropout(x, 0.75, seed=3, offset=2**63, mask=mask)
    assert 0.2 < mask.mean() < 0.3
    assert_close(y, 4.0 * mask)
    assert_close(tenon.masked_dropout(x, mask, 0.75), y)
    assert (tenon.dropout(x, 0.75, seed=3) != y).any()


@drawn
def test_kth_value(draw):
    x = draw.array(draw.shape())
    axis = draw.integer(-x.ndim, x.ndim - 1)
    k = draw.integer(1, x.shape[axis])
    values, indices = tenon.kth_value(x, k, axis=axis)
    assert_close(values, np.sort(x, axis).take(k - 1, axis))
    np.testing.assert_array_equal(indices, np.argsort(x, axis).take(k - 1, axis))


def test_reductions_of_doubles_and_past_nans():
    x = np.array([1 + 2**-40, np.nan, -3])
    assert tenon.reduce("sum", x, nan_as=0).item() == 2**-40 - 2
    assert tenon.arg_max(x, magnitudes=True, nan_as=0) == 2


@drawn
def test_soft_margin_loss(draw):
    def reference(x):
        return 0.5 * np.log1p(np.exp(-x * target))

    shape = draw.shape()
    x, target, dloss = (draw.array(shape) for _ in range(3))
    assert_close(tenon.soft_margin_loss(x, target, scale=0.5), reference(*wide(x)))
    assert_close(tenon.soft_margin_loss(x, target, sum=True, scale=0.5), reference(*wide(x)).sum())
    assert_gradients(draw, reference, [x], dloss, [tenon.soft_margin_loss_backward(x, target, dloss, scale=0.5)])


@drawn
def test_multi_margin_loss(draw):
    def reference(x):
        violations = np.maximum(0, 0.5 - x[np.arange(rows), labels, None] + x) ** power
        return weights[labels] * (violations.sum(1) - 0.5**power) / classes

    (rows, classes), power = draw.shape(2, 2), draw.integer(1, 2)
    x, dloss, weights = draw.array((rows, classes)), draw.array((rows,)), draw.array((classes,))
    labels, options = draw.random.integers(classes, size=rows), {"power": power, "margin": 0.5, "weights": weights}
    assert_close(tenon.multi_margin_loss(x, labels, **options), reference(*wide(x)))
    assert_gradients(draw, reference, [x], dloss, [tenon.multi_margin_loss_backward(x, labels, dloss, **options)])
    with pytest.raises(IndexError):
        tenon.multi_margin_loss(x, labels + classes)


@drawn
def test_ctc_loss_sums_over_every_path(draw):
    def reference(x):
        probabilities = np.exp(x[:, 0]) / np.exp(x[:, 0]).sum(1, keepdims=True)
        paths = itertools.product(range(3), repeat=len(x))
        spelling = [path for path in paths if [key for key, _ in itertools.groupby(path) if key] == list(labels)]
        return -np.log([probabilities[np.arange(len(x)), spelling].prod(1).sum()])

    x, labels = draw.array((5, 1, 3)), np.array(draw.integers(draw.integer(1, 3), 1, 2))
    arguments = x, labels, np.array([len(labels)]), np.array([5])
    loss, dx = tenon.ctc_loss(*arguments)
    assert_close(loss, reference(*wide(x)))
    assert_gradients(draw, reference, [x], 1, [dx])
    assert tenon.ctc_loss(*arguments, out=(None, False)) == (loss, None)
