"""Tensor operations, activations, softmax, cat, GLU and RoPE."""

import pytest
import torch
from helpers import FLOATS, assert_close, blank, each_float, each_layout, leaves, pairs, randn, refused
from layers import ACTIVATIONS, activation, mode_of
from miopen import OUT, miopen
from torch.nn import functional

HANDLE = miopen.handle
OPERATIONS = {"Add": torch.add, "Mul": torch.mul, "Min": torch.minimum, "Max": torch.maximum}


@each_float
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("b_shape", [(2, 3, 4, 5), (1, 3, 1, 1), (1, 1, 1, 1)])
def test_op_tensor(dtype, name, b_shape):
    a, b, c = (
        randn(6, 20, dtype=dtype, layout="gaps"),
        randn(*b_shape, dtype=dtype),
        randn(2, 3, 4, 5, dtype=dtype, layout="last"),
    )
    operation = getattr(miopen, f"miopenTensorOp{name}")
    expected = OPERATIONS[name](2 * a.double().reshape(c.shape), -0.5 * b.double()) + 0.25 * c.double()
    miopen.OpTensor(HANDLE, operation, 2.0, a, a, -0.5, b, b, 0.25, c, c)
    assert_close(c, expected)
    expected = OPERATIONS[name](c.double(), b.double())
    miopen.OpTensor(HANDLE, operation, 1.0, c, c, 1.0, b, b, 0.0, c, c)
    assert_close(c, expected)


def test_op_tensor_broadcasts_only_b():
    whole, row, c = randn(2, 3), randn(1, 3), randn(2, 3)
    for a, b, reason in [(row, whole, "element counts"), (whole, row[0], "each length"), (whole, whole.half(), "f16")]:
        with refused(reason, c):
            miopen.OpTensor(HANDLE, 0, 1.0, a, a, 1.0, b, b, 0.0, c, c)


@pytest.mark.parametrize("dtype", [*FLOATS, torch.float64, torch.int8, torch.int32, torch.int64])
def test_set_and_scale_take_a_value_of_the_tensors_type(dtype):
    value = {torch.float64: 1 + 2**-40, torch.int32: 2**24 + 1, torch.int64: 2**40 + 1}.get(dtype, 5)
    whole = torch.zeros(3, 40, dtype=dtype)
    y = whole[:, ::2]
    miopen.SetTensor(HANDLE, y, y, torch.tensor(value, dtype=dtype))
    miopen.ScaleTensor(HANDLE, y, y, torch.tensor(3, dtype=dtype))
    assert (y == 3 * value).all()
    assert not whole[:, 1::2].any()


@each_layout
@pytest.mark.parametrize("dtype", [*FLOATS, torch.float64])
@pytest.mark.parametrize("scalars", [(1, 0), (0.1, 0), (2, -0.3)])
def test_transform(dtype, layout, scalars):
    x = randn(2, 19, 5, 70, dtype=dtype)
    y = randn(*x.shape, dtype=dtype, layout=layout) if scalars[1] else blank(x, layout=layout)
    alpha, beta = torch.tensor(scalars, dtype=dtype if dtype == torch.float64 else torch.float32)
    expected = alpha * x.double() + beta * y.double().nan_to_num()
    miopen.TransformTensor(HANDLE, alpha, x, x, beta, y, y)
    assert_close(y, expected)


def test_transform_pads_the_channels_of_int8():
    x = torch.randint(-128, 128, (2, 5, 3, 3), dtype=torch.int8)
    padded, back = torch.full((2, 8, 3, 3), 9, dtype=torch.int8), blank(x)
    with refused("only 1 and 0", padded):
        miopen.TransformTensor(HANDLE, 2.0, x, x, 0.0, padded, padded)
    with refused("multiple of 4", padded):
        miopen.TransformTensor(HANDLE, 1.0, x, x, 0.0, *pairs(padded[:, :7]))
    miopen.TransformTensor(HANDLE, 1.0, x, x, 0.0, padded, padded)
    assert torch.equal(padded, functional.pad(x, (0, 0, 0, 0, 0, 3)))
    miopen.TransformTensor(HANDLE, 1.0, padded, padded, 0.0, back, back)
    assert torch.equal(back, x)


@each_float
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activation(dtype, name):
    descriptor, function = activation(name)
    assert miopen.GetActivationDescriptor(descriptor, *[OUT] * 4) == (mode_of(name), *ACTIVATIONS[name][0])
    x, dy = randn(2, 5, 7, 9, dtype=dtype, layout="last"), randn(2, 5, 7, 9, dtype=dtype)
    y, dx, (leaf,) = blank(x, layout="gaps"), blank(x), leaves(x)
    miopen.ActivationForward(HANDLE, descriptor, 1.0, x, x, 0.0, y, y)
    assert_close(y, function(leaf))
    miopen.ActivationBackward(HANDLE, descriptor, 1.0, *pairs(y, dy, x), 0.0, dx, dx)
    assert_close(dx, *torch.autograd.grad(function(leaf), leaf, dy.double()))
    miopen.ActivationForward(HANDLE, descriptor, 1.0, x, x, 0.0, x, x)
    assert torch.equal(x, y)


def test_activation_refusals():
    descriptor, _ = activation("RELU")
    x, y = randn(2, 3), randn(2, 3)
    with refused("only 1 and 0", y, status="UnknownError"):
        miopen.ActivationForward(HANDLE, descriptor, 1.0, x, x, 1.0, y, y)
    with refused("it is 2x3 but x is 3x2", y):
        miopen.ActivationForward(HANDLE, descriptor, 1.0, x.T, x, 0.0, y, y)
    with refused("f64", status="NotImplemented"):
        miopen.ActivationForward(HANDLE, descriptor, 1.0, *pairs(x.double()), 0.0, *pairs(y.double()))


@each_float
@each_layout
@pytest.mark.parametrize("algorithm", ["FAST", "ACCURATE", "LOG"])
@pytest.mark.parametrize("mode", ["CHANNEL", "INSTANCE"])
@pytest.mark.parametrize(("alpha", "beta"), [(1.0, 0.0), (2.0, 0.5)])
def test_softmax(dtype, layout, algorithm, mode, alpha, beta):
    how = getattr(miopen, f"MIOPEN_SOFTMAX_{algorithm}"), getattr(miopen, f"MIOPEN_SOFTMAX_MODE_{mode}")
    x = randn(3, 5, 2, 7, dtype=dtype)
    y, dy, dx = (randn(*x.shape, dtype=dtype, layout=layout) for _ in range(3))
    (leaf,) = leaves(x)
    lines = leaf.flatten(1) if mode == "INSTANCE" else leaf
    plain = (lines.log_softmax(1) if algorithm == "LOG" else lines.softmax(1)).view(x.shape)
    expected = alpha * plain + beta * y.double()
    miopen.SoftmaxForward_V2(HANDLE, alpha, x, x, beta, y, y, *how)
    assert_close(y, expected)
    expected = alpha * torch.autograd.grad(plain, leaf, dy.double())[0] + beta * dx.double()
    miopen.SoftmaxBackward_V2(HANDLE, alpha, *pairs(y.copy_(plain.detach()), dy), beta, dx, dx, *how)
    assert_close(dx, expected)


def test_the_plain_softmax_is_over_the_channels():
    x, dy = randn(3, 5, 2, 7), randn(3, 5, 2, 7)
    y, dx, (leaf,) = blank(x), blank(x), leaves(x)
    miopen.SoftmaxForward(HANDLE, 1.0, x, x, 0.0, y, y)
    miopen.SoftmaxBackward(HANDLE, 1.0, *pairs(y, dy), 0.0, dx, dx)
    assert_close(y, leaf.softmax(1))
    assert_close(dx, *torch.autograd.grad(leaf.softmax(1), leaf, dy.double()))


@each_float
@pytest.mark.parametrize("dim", range(3))
def test_cat(dtype, dim):
    inputs = [
        randn(*(size if axis == dim else 4 for axis in range(3)), dtype=dtype, layout="gaps") for size in range(1, 11)
    ]
    y = blank(torch.cat(inputs, dim))
    with refused("no such axis", y):
        miopen.CatForward(HANDLE, len(inputs), inputs, inputs, y, y, -1)
    with refused("concat", y):
        miopen.CatForward(HANDLE, 9, inputs, inputs, y, y, dim)
    miopen.CatForward(HANDLE, len(inputs), inputs, inputs, y, y, dim)
    assert torch.equal(y, torch.cat(inputs, dim))


@each_float
@pytest.mark.parametrize("dim", range(3))
def test_glu(dtype, dim):
    x = randn(4, 6, 70, dtype=dtype)
    (leaf,) = leaves(x)
    expected = functional.glu(leaf, dim)
    y, dy, dx = blank(expected, dtype), randn(*expected.shape, dtype=dtype), blank(x)
    miopen.GLUForward(HANDLE, *pairs(x, y), dim)
    miopen.GLUBackward(HANDLE, *pairs(x, dy, dx), dim)
    assert_close(y, expected)
    assert_close(dx, *torch.autograd.grad(expected, leaf, dy.double()))


@each_float
@pytest.mark.parametrize("table", [(5, 3, 8), (8,), (14,), (7,), (1,), (500,)])
def test_rope(dtype, table):
    x, dy = randn(2, 5, 3, 8, dtype=dtype, layout="last"), randn(2, 5, 3, 8, dtype=dtype)
    cos, sin = randn(*table, dtype=dtype), randn(*table, dtype=dtype)
    y, dx, (leaf,) = blank(x), blank(x, layout="gaps"), leaves(x)
    c, s = (each.double().flatten()[torch.arange(x.numel()) % each.numel()].view(x.shape) for each in (cos, sin))
    expected = leaf * c + torch.stack((-leaf[..., 1::2], leaf[..., ::2]), -1).flatten(-2) * s
    miopen.RoPEForward(HANDLE, *pairs(x, cos, sin, y))
    miopen.RoPEBackward(HANDLE, *pairs(dy, cos, sin, dx))
    assert_close(y, expected)
    assert_close(dx, *torch.autograd.grad(expected, leaf, dy.double()))
