"""Matrix products and convolutions, with their epilogues and quantisation."""

import numpy as np
import pytest
import tenon
from support import FLOATS, assert_close, assert_gradients, drawn, wide, windows


def inner_product(src, weights, bias):
    return src.reshape(len(src), -1) @ weights.reshape(len(weights), -1).T + bias


@drawn
def test_inner_product_and_its_gradients(draw):
    inputs, (batch, outputs) = draw.shape(1, 3), draw.integers(2, 1, 40)
    src, weights, bias = draw.array((batch, *inputs)), draw.array((outputs, *inputs)), draw.array(outputs)
    expected = inner_product(*wide(src, weights, bias))
    packed = tenon.PackedWeights(weights)
    assert packed.shape == weights.shape
    assert_close(tenon.inner_product(src, weights, bias), expected)
    assert_close(tenon.inner_product(src, packed, bias), expected)

    dy = draw.array(expected.shape)
    gradients = tenon.inner_product_backward_data(dy, weights), *tenon.inner_product_backward_weights(src, dy)
    assert_gradients(draw, inner_product, [src, weights, bias], dy, gradients)


@drawn
def test_matmul_broadcasts_scales_and_adds(draw):
    dtype, (rows, depth, columns) = draw.choice(*FLOATS), draw.integers(3, 0, 20)
    a, b = draw.array((2, 1, rows, depth), dtype), draw.array((1, 3, depth, columns), dtype)
    bias, c = draw.array(columns), draw.array((2, 3, rows, columns))
    product = np.matmul(*wide(a, b))
    assert_close(tenon.matmul(a, b), product, dtype)
    expected = 2 * product + bias + 0.5 * c
    assert_close(tenon.matmul(a, b, bias, alpha=2, beta=0.5, out=c), expected)


@drawn
def test_an_epilogue_runs_its_steps_in_order(draw):
    a, b, slopes, operand, out = (draw.array(shape) for shape in [(5, 7), (7, 9), (1, 9), (5, 1), (5, 9)])
    expected = np.clip(np.tanh(np.matmul(*wide(a, b))), -0.5, 0.75) - operand
    expected = np.where(expected > 0, expected, slopes * expected) * 3 + 2 * out
    clip, subtract = tenon.Activation("clip", -0.5, 0.75), tenon.Binary("subtract", operand)
    steps = ["tanh", clip, subtract, tenon.Prelu(slopes), tenon.Binary("multiply", 3), tenon.Accumulate(2)]
    assert_close(tenon.matmul(a, b, epilogue=steps, out=out), expected)


@pytest.mark.parametrize("operator", ["matmul", "inner_product", "convolution"])
@drawn
def test_quantised_products(draw, operator):
    def multiply(*quantizations, **options):
        names = "abc" if operator == "matmul" else ["src", "weights", "dst"]
        options |= {f"{name}_quantization": value for name, value in zip(names, quantizations, strict=False)}
        if operator == "convolution":
            return tenon.convolution(src[..., None], weights[..., None], **options)[..., 0]
        return getattr(tenon, operator)(src, weights.T if operator == "matmul" else weights, **options)

    src = draw.scattered(draw.random.integers(0, 256, (6, 33), np.uint8))
    weights = draw.scattered(draw.random.integers(-128, 128, (5, 33), np.int8))
    np.testing.assert_array_equal(multiply(dtype=np.int32), src.astype(np.int32) @ weights.T, strict=True)

    scales = np.float32([1, 2, 3, 4, 5]) / 256
    of_src = tenon.Quantization(0.125, 100)
    of_weights = tenon.Quantization(scales, axis={"matmul": 1}.get(operator, 0))
    real = 0.125 * (src - 100.0) @ weights.T * scales
    assert_close(multiply(of_src, of_weights), real)
    stored = multiply(of_src, of_weights, tenon.Quantization(2, 7), dtype="int8")
    np.testing.assert_array_equal(stored, np.clip(np.rint(real / 2 + 7), -128, 127).astype(np.int8), strict=True)


def convolution(src, weights, groups, **geometry):
    taps = windows(src, weights.shape[2:], fill=0, **geometry)
    taps = taps.reshape(len(src), groups, -1, *taps.shape[2:])
    grouped = weights.reshape(groups, -1, weights.shape[1], taps.shape[-1])
    sums = np.einsum("ngi...k,goik->ngo...", taps, grouped)
    return sums.reshape(len(src), -1, *sums.shape[3:])


def per_channel(bias, image):
    return bias.reshape(-1, *[1] * (image.ndim - 2))


def draw_layer(draw):
    rank, groups, inputs, outputs = draw.integers(4, 1, 3)
    geometry = {name: draw.integers(rank, 1, 2) for name in ("stride", "dilation")}
    geometry |= {name: draw.integers(rank, 0, 2) for name in ("padding", "padding_after")}
    src = draw.array((2, groups * inputs, *draw.integers(rank, 5, 7)))
    return src, draw.array((groups * outputs, inputs, *draw.integers(rank, 1, 3))), geometry | {"groups": groups}


@drawn
def test_convolution_and_its_gradients(draw):
    def reference(src, weights, bias):
        return convolution(src, weights, **geometry) + per_channel(bias, src)

    src, weights, geometry = draw_layer(draw)
    bias, algorithm = draw.array(len(weights)), draw.choice("fastest", "direct")
    expected = reference(*wide(src, weights, bias))
    assert_close(tenon.convolution(src, weights, bias, algorithm=algorithm, **geometry), expected)

    dy = draw.array(expected.shape)
    diff_src = tenon.convolution_backward_data(dy, weights, src.shape, **geometry)
    diff_weights, diff_bias = tenon.convolution_backward_weights(src, dy, weights.shape, **geometry)
    assert_gradients(draw, reference, [src, weights, bias], dy, [diff_src, diff_weights, diff_bias])


@drawn
def test_transposed_convolution_is_the_adjoint(draw):
    dy, weights, geometry = draw_layer(draw)
    diff_src = convolution(*wide(dy, weights), **geometry)
    src, bias = draw.array(diff_src.shape), draw.array(dy.shape[1])
    dst = tenon.transposed_convolution(src, weights, bias, shape=dy.shape, **geometry)
    diff_weights, diff_bias = tenon.transposed_convolution_backward_weights(src, dy, weights.shape, **geometry)
    gradients = [dst - per_channel(bias, dst), diff_weights]
    assert_gradients(draw, lambda *layer: convolution(*layer, **geometry), [dy, weights], src, gradients)
    assert_close(diff_bias, wide(dy)[0].sum((0, *range(2, dy.ndim))))
    assert_close(tenon.transposed_convolution_backward_data(dy, weights, src.shape, **geometry), diff_src)


def test_one_number_serves_every_spatial_axis():
    src, weights = np.ones((1, 2, 4, 5), np.float32), np.ones((2, 3, 3, 3), np.float32)
    assert tenon.transposed_convolution(src, weights, stride=2, padding=1).shape == (1, 3, 7, 9)


def test_the_algorithm_is_passed_on():
    random = np.random.default_rng(0)
    src, weights = (random.standard_normal(shape, np.float32) for shape in [(1, 32, 16, 16), (32, 32, 3, 3)])
    direct, winograd = (tenon.convolution(src, weights, algorithm=name) for name in ("direct", "winograd"))
    assert 0 < np.abs(direct - winograd).max() < 1e-2
