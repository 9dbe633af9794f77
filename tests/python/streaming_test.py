"""Elementwise operators, reductions, softmax and Adam."""

import math
import typing

import numpy as np
import pytest
import tenon
from support import FLOATS, assert_close, assert_gradients, drawn, wide
from tenon._options import ActivationKind, BinaryKind

ALPHA, BETA = 0.5, 1.5
erf = np.vectorize(math.erf)
ACTIVATIONS = {
    "relu": lambda x: np.where(x > 0, x, ALPHA * x),
    "elu": lambda x: np.where(x > 0, x, ALPHA * np.expm1(x)),
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "swish": lambda x: x / (1 + np.exp(-ALPHA * x)),
    "hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "log_sigmoid": lambda x: -np.logaddexp(0, -x),
    "softplus": lambda x: np.logaddexp(0, x),
    "linear": lambda x: ALPHA * x + BETA,
    "clip": lambda x: np.clip(x, ALPHA, BETA),
    "pow": lambda x: ALPHA * x**BETA,
    "erf": erf,
    "threshold_pow": lambda x: (x > ALPHA) * x**BETA,
} | {name: getattr(np, name) for name in ["tanh", "exp", "log", "sqrt", "square", "abs", "round"]}


@pytest.mark.parametrize("kind", typing.get_args(ActivationKind))
def test_each_activation(kind):
    x = np.linspace(0.1 if kind in ("log", "sqrt", "pow", "threshold_pow") else -4.1, 4.2, 37, dtype=np.float32)
    function, reference = tenon.Activation(kind, ALPHA, BETA), ACTIVATIONS[kind]
    (exact,) = wide(x)
    assert_close(tenon.activation(function, x), reference(exact))
    if kind != "round":
        slope = (reference(exact + 1e-6) - reference(exact - 1e-6)) / 2e-6
        assert_close(tenon.activation_backward(function, x, x), slope * x)


def test_an_activation_by_name_has_its_defaults():
    x = np.float32([-2, 3])
    assert tenon.activation("relu", x).tolist() == tenon.activation(tenon.Activation("relu"), x).tolist() == [0, 3]
    assert tenon.activation_backward("exp", x, x, from_output=True).tolist() == [4, 9]


@pytest.mark.parametrize("kind", typing.get_args(BinaryKind))
def test_each_binary_operator(kind):
    a, b = np.float32([[1], [2], [3]]), np.float32([2, 4, 6])
    assert_close(tenon.binary(kind, a, b, a_scale=4, b_scale=2), getattr(np, kind)(4 * a, 2 * b))


@drawn
def test_weighted_sum_broadcasts(draw):
    shape, dtype = draw.shape(least_size=0), draw.choice(*FLOATS)
    a, b = draw.array(shape[-1:], dtype), draw.array(shape, dtype)
    assert_close(tenon.weighted_sum([a, b]), np.add(*wide(a, b)), dtype)
    assert_close(tenon.weighted_sum([a, b], [2, -0.5]), 2 * wide(a)[0] - 0.5 * wide(b)[0], dtype)


@drawn
def test_prelu_and_its_gradients(draw):
    def reference(x, alpha):
        return np.where(x > 0, x, np.moveaxis(np.moveaxis(x, axis, -1) * alpha, -1, axis))

    shape, dtype = draw.shape(), draw.choice(*FLOATS)
    axis = draw.integer(-len(shape), len(shape) - 1)
    x, alpha, dy = draw.array(shape, dtype), draw.array(shape[axis]), draw.array(shape)
    assert_close(tenon.prelu(x, alpha, axis=axis), reference(*wide(x, alpha)), dtype)
    assert_gradients(draw, reference, [x, alpha], dy, tenon.prelu_backward(x, alpha, dy, axis=axis))


REDUCTIONS = {
    "sum": np.sum,
    "mean": np.mean,
    "product": np.prod,
    "minimum": np.min,
    "maximum": np.max,
    "power_sum": lambda x, **options: np.maximum(0.5 + np.sum(np.abs(x) ** 3, **options), 1),
    "norm": lambda x, **options: REDUCTIONS["power_sum"](x, **options) ** (1 / 3),
}


@pytest.mark.parametrize("kind", REDUCTIONS)
@drawn
def test_reduce(draw, kind):
    x = draw.array(draw.shape(2, 3))
    options = {"axis": draw.choice(None, 0, -1, (0, -1), ()), "keepdims": draw.choice(False, True)}
    assert_close(tenon.reduce(kind, x, p=3, epsilon=0.5, floor=1, **options), REDUCTIONS[kind](*wide(x), **options))


@drawn
def test_arg_max_and_arg_min(draw):
    x = draw.array(draw.shape())
    options = {"axis": draw.integer(-x.ndim, x.ndim - 1), "keepdims": draw.choice(False, True)}
    np.testing.assert_array_equal(tenon.arg_max(x, **options), x.argmax(**options), strict=True)
    np.testing.assert_array_equal(tenon.arg_min(x, **options), x.argmin(**options), strict=True)


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@drawn
def test_softmax_and_its_gradient(draw, name):
    def reference(x):
        return np.exp(log_softmax(x, axis)) if name == "softmax" else log_softmax(x, axis)

    shape, forward, backward = draw.shape(), getattr(tenon, name), getattr(tenon, f"{name}_backward")
    x, dy, axis = draw.array(shape), draw.array(shape), draw.integer(-len(shape), len(shape) - 1)
    assert_close(forward(x, axis=axis, scale=2), 2 * reference(*wide(x)))
    assert_gradients(draw, reference, [x], dy, [backward(forward(x, axis=axis), dy, axis=axis)])


@drawn
def test_cross_entropy_and_its_gradient(draw):
    def reference(logits):
        chosen = np.take_along_axis(log_softmax(logits, axis), np.expand_dims(labels, axis), axis)
        return np.where(labels == -1, 0, -chosen.squeeze(axis))

    logits = draw.array(draw.shape(2, 3))
    axis = draw.integer(-logits.ndim, logits.ndim - 1)
    labels = draw.scattered(draw.random.integers(-1, logits.shape[axis], np.delete(logits.shape, axis)))
    dloss, options = draw.array(labels.shape), {"axis": axis, "ignored_label": -1}
    assert_close(tenon.softmax_cross_entropy(logits, labels, **options), reference(*wide(logits)))
    dlogits = tenon.softmax_cross_entropy_backward(logits, labels, dloss, **options)
    assert_gradients(draw, reference, [logits], dloss, [dlogits])


@pytest.mark.parametrize("name", ["adam", "adamw"])
@drawn
def test_adam_updates_in_place(draw, name):
    shape = draw.shape()
    gradient, *state = (draw.scattered(np.abs(draw.array(shape))) for _ in range(4))
    g, weights, mean, mean_square = wide(gradient, *state)
    g, weights = (g + 0.3 * weights, weights) if name == "adam" else (g, weights * (1 - 0.1 * 0.3))
    mean, mean_square = 0.8 * mean + 0.2 * g, 0.7 * mean_square + 0.3 * g**2
    weights -= 0.1 * mean / (1 - 0.8**3) / (np.sqrt(mean_square / (1 - 0.7**3)) + 0.01)
    getattr(tenon, name)(gradient, 3, *state, rate=0.1, beta1=0.8, beta2=0.7, epsilon=0.01, weight_decay=0.3)
    for actual, expected in zip(state, [weights, mean, mean_square], strict=True):
        assert_close(actual, expected)
