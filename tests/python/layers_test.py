"""Normalisations, pooling and resampling."""

import numpy as np
import pytest
import tenon
from support import assert_close, assert_gradients, drawn, wide, windows

EPSILON = 0.25
# For an x of 2x6x3x4: further arguments, options, the shape in which `axes` are reduced, and that of the scale in x.
NORMS = {
    "batch_norm": ((), {}, (2, 6, 12), (0, 2), (6, 1, 1)),
    "group_norm": ((3,), {}, (2, 3, 24), (2,), (6, 1, 1)),
    "layer_norm": ((), {"axis": -2}, (2, 6, 12), (2,), (3, 4)),
    "rms_norm": ((), {"axis": 2}, (2, 6, 12), (2,), (3, 4)),
}


@pytest.mark.parametrize("name", NORMS)
@drawn
def test_norms_and_their_gradients(draw, name):
    arguments, options, grouping, axes, scale_shape = NORMS[name]

    def statistics(x):
        groups = x.reshape(grouping)
        mean = groups.mean(axes, keepdims=True) * (name != "rms_norm")
        return mean, np.square(groups - mean).mean(axes, keepdims=True)

    def reference(x, scale, shift):
        mean, variance = statistics(x)
        normal = ((x.reshape(grouping) - mean) / np.sqrt(variance + EPSILON)).reshape(x.shape)
        return normal * scale.reshape(scale_shape) + shift.reshape(scale_shape)

    x, dy = draw.array((2, 6, 3, 4)), draw.array((2, 6, 3, 4))
    scale, shift = (draw.array(scale_shape).squeeze() for _ in range(2))
    forward, backward = getattr(tenon, name), getattr(tenon, f"{name}_backward")
    y, *saved = forward(x, *arguments, scale, shift, epsilon=EPSILON, return_statistics=True, **options)
    assert_close(y, reference(*wide(x, scale, shift)))
    assert_close(forward(x, *arguments, scale, shift, epsilon=EPSILON, **options), y)
    for actual, expected in zip(saved, statistics(*wide(x))[name == "rms_norm" :], strict=True):
        assert_close(actual, expected.squeeze(axes))
    gradients = backward(x, *arguments, *saved, dy, scale, epsilon=EPSILON, **options)
    assert_gradients(draw, reference, [x, scale, shift], dy, gradients)


@drawn
def test_batch_norm_with_given_statistics_and_relu(draw):
    def reference(x, scale, shift, slope=0):
        y = (x - mean) / np.sqrt(variance + EPSILON) * scale + shift
        return np.where(y > 0, y, slope * y)

    x, dy, mask = draw.array((7, 5)), draw.array((7, 5)), np.empty((7, 5), np.uint8)
    mean, variance, scale, shift = draw.array(5), np.abs(draw.array(5)), draw.array(5), draw.array(5)
    arguments = x, mean, variance, scale, shift
    leaky = tenon.batch_norm_inference(*arguments, epsilon=EPSILON, relu=True, relu_slope=0.5)
    assert_close(leaky, reference(*wide(x, scale, shift), 0.5))
    options = {"epsilon": EPSILON, "relu_mask": mask}
    assert_close(tenon.batch_norm_inference(*arguments, relu=True, **options), reference(*wide(x, scale, shift)))
    gradients = tenon.batch_norm_backward(x, mean, variance, dy, scale, fixed_statistics=True, **options)
    assert_gradients(draw, reference, [x, scale, shift], dy, gradients)


def draw_window(draw):
    rank = draw.integer(1, 3)
    window = {name: draw.integers(rank, 1, 2) for name in ("stride", "dilation")}
    window |= {name: draw.integers(rank, 0, 1) for name in ("padding", "padding_after")}
    return draw.array((2, 3, *draw.integers(rank, 5, 7))), draw.integers(rank, 2, 3), window


@drawn
def test_max_pool_and_its_gradient(draw):
    def taps(x):
        return windows(x, size, fill=-np.inf, **window)

    x, size, window = draw_window(draw)
    y, indices = tenon.max_pool(x, size, return_indices=True, **window)
    assert_close(y, taps(x).max(-1))
    assert_close(tenon.max_pool(x, size, epilogue=["abs"], **window), np.abs(y))
    np.testing.assert_array_equal(indices, taps(x).argmax(-1))
    dy = draw.array(y.shape)
    dx = tenon.max_pool_backward(dy, indices, x.shape, size, **window)
    assert_gradients(draw, lambda x: taps(x).max(-1), [x], dy, [dx])


@drawn
def test_average_pool_and_its_gradient(draw):
    def reference(x):
        return np.nanmean(windows(x, size, fill=0 if count_padding else np.nan, **window), -1)

    (x, size, window), count_padding = draw_window(draw), draw.choice(False, True)
    y = tenon.average_pool(x, size, count_padding=count_padding, **window)
    assert_close(y, reference(*wide(x)))
    dy = draw.array(y.shape)
    dx = tenon.average_pool_backward(dy, x.shape, size, count_padding=count_padding, **window)
    assert_gradients(draw, reference, [x], dy, [dx])


def test_a_pool_steps_by_its_size():
    assert tenon.max_pool(np.ones((1, 1, 6, 9), np.float32), 3).shape == (1, 1, 2, 3)


@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
@drawn
def test_resample_and_its_gradient(draw, interpolation):
    def reference(x):
        places = (np.arange(new) + 0.5) * old / new - 0.5
        places = np.floor(places + 0.5) if interpolation == "nearest" else places
        return np.apply_along_axis(lambda row: np.interp(places, np.arange(old), row), -1, x)

    old, new = draw.integers(2, 1, 9)
    x, dy = draw.array((2, 3, old)), draw.array((2, 3, new))
    assert_close(tenon.resample(x, dy.shape, interpolation=interpolation), reference(*wide(x)))
    assert_gradients(draw, reference, [x], dy, [tenon.resample_backward(dy, x.shape, interpolation=interpolation)])


@pytest.mark.parametrize("within_channel", [False, True])
@drawn
def test_lrn_and_its_gradient(draw, within_channel):
    def reference(x):
        squares = np.square(x if within_channel else x.swapaxes(1, 2))
        means = windows(squares, [3], [1], [1], [1], [1], fill=0).mean(-1)
        return x * (2 + 0.5 * (means if within_channel else means.swapaxes(1, 2))) ** -0.6

    shape, options = draw.shape(3, 3), {"size": 3, "alpha": 0.5, "beta": 0.6, "k": 2, "within_channel": within_channel}
    x, dy = draw.array(shape), draw.array(shape)
    assert_close(tenon.lrn(x, **options), reference(*wide(x)))
    assert_gradients(draw, reference, [x], dy, [tenon.lrn_backward(x, dy, **options)])
