import ctypes

import pytest
import torch
from helpers import assert_close, blank, each_float, each_layout, leaves, pairs, randn, refused
from layers import convolution
from miopen import OUT, miopen
from torch.nn import functional

HANDLE = miopen.handle
# x, w, and the arguments of PyTorch's function.
CASES = {
    "3x3": ((2, 32, 20, 20), (32, 32, 3, 3), {"padding": 1}),
    "strided": ((2, 3, 11, 9), (5, 3, 3, 2), {"stride": 2, "padding": 2, "dilation": 2}),
    "groups": ((2, 6, 7, 7), (4, 3, 3, 3), {"groups": 2}),
    "depthwise": ((2, 6, 7, 7), (6, 1, 3, 3), {"groups": 6, "padding": 1}),
    "3-D": ((2, 3, 5, 6, 7), (4, 3, 2, 3, 3), {"stride": 2, "padding": 1}),
    "transposed": ((2, 4, 5, 6), (4, 3, 3, 3), {"stride": 2, "padding": 1, "output_padding": 1, "groups": 2}),
    "transposed 3-D": ((1, 2, 3, 4, 5), (2, 3, 2, 2, 2), {"stride": 2, "output_padding": 0}),
}


class Solution(ctypes.Structure):
    _fields_ = [
        ("time", ctypes.c_float),
        ("room", ctypes.c_size_t),
        ("id", ctypes.c_uint64),
        ("algorithm", ctypes.c_int),
    ]


class Performance(ctypes.Structure):
    _fields_ = [("algorithm", ctypes.c_int), ("time", ctypes.c_float), ("room", ctypes.c_size_t)]


def passes(name, dtype=torch.float32, layout="first"):
    """The descriptor, and for each direction its two inputs, in the order of its Find call, and its result."""
    x_shape, w_shape, options = CASES[name]
    descriptor, function = convolution(len(x_shape) - 2, **options)
    x, w = randn(*x_shape, dtype=dtype, layout=layout), randn(*w_shape, dtype=dtype, layout=layout)
    y = function(*(inputs := leaves(x, w)))
    dy = randn(*y.shape, dtype=dtype, layout=layout)
    dx, dw = torch.autograd.grad(y, inputs, dy.double())
    return descriptor, {"Forward": (x, w, y), "BackwardData": (dy, w, dx), "BackwardWeights": (dy, x, dw)}


@each_float
@each_layout
@pytest.mark.parametrize("name", CASES)
def test_the_find_flow(dtype, layout, name):
    descriptor, directions = passes(name, dtype, layout)
    for direction, (a, b, expected) in directions.items():
        out, found = blank(expected, dtype, layout), (Performance * 5)()
        first = (b, a) if direction == "Forward" else (a, b)
        assert getattr(miopen, f"Convolution{direction}GetWorkSpaceSize")(HANDLE, *first, descriptor, out, OUT) == 0
        find = getattr(miopen, f"FindConvolution{direction}Algorithm")
        count = find(HANDLE, *pairs(a, b), descriptor, out, out, 5, OUT, found, None, 0, False)
        times = [entry.time for entry in found[:count]]
        assert times == sorted(times)
        assert times[0] > 0
        for algorithm in {entry.algorithm for entry in found[:count]} | {miopen.miopenConvolutionAlgoGEMM}:
            out.fill_(torch.nan)
            getattr(miopen, f"Convolution{direction}")(
                HANDLE, 1.0, *pairs(a, b), descriptor, algorithm, 0.0, out, out, None, 0
            )
            assert_close(out, expected)


@pytest.mark.parametrize("name", CASES)
def test_the_immediate_flow(name):
    descriptor, directions = passes(name)
    for direction, (a, b, expected) in directions.items():
        out, found = blank(expected, torch.float32), (Solution * 10)()
        first = (b, a) if direction == "Forward" else (a, b)
        problem = HANDLE, *first, descriptor, out
        call = {
            step: getattr(miopen, f"Convolution{direction}{step}")
            for step in ("GetSolutionCount", "GetSolution", "GetSolutionWorkspaceSize", "CompileSolution", "Immediate")
        }
        count = call["GetSolutionCount"](*problem, OUT)
        assert 1 <= count == call["GetSolution"](*problem, 10, OUT, found)
        assert found[count - 1].id == 1
        for solution in (1, 2):
            assert call["GetSolutionWorkspaceSize"](*problem, solution, OUT) == 0
            call["CompileSolution"](*problem, solution)
            call["Immediate"](HANDLE, *pairs(*first), descriptor, out.fill_(torch.nan), out, None, 0, solution)
            assert_close(out, expected)
        with refused("names no solution", out):
            call["Immediate"](HANDLE, *pairs(*first), descriptor, out, out, None, 0, 0)


@each_float
@pytest.mark.parametrize("name", ["3-D", "transposed 3-D", "groups"])
def test_only_three_axes_blend(dtype, name):
    descriptor, directions = passes(name, dtype)
    for direction, (a, b, result) in directions.items():
        out = randn(*result.shape, dtype=dtype)
        expected = 0.5 * result - 2 * out.double()
        arguments = HANDLE, 0.5, *pairs(a, b), descriptor, 1, -2.0, out, out, None, 0
        if a.dim() == 5:
            getattr(miopen, f"Convolution{direction}")(*arguments)
            assert_close(out, expected)
        else:
            with refused("only 1 and 0", out, status="NotImplemented"):
                getattr(miopen, f"Convolution{direction}")(*arguments)


@pytest.mark.parametrize("dtype", [torch.int32, torch.float32])
def test_int8_is_exact(dtype):
    descriptor, function = convolution(padding=1)
    x, w = (torch.randint(-128, 128, shape, dtype=torch.int8) for shape in [(2, 8, 5, 5), (8, 8, 3, 3)])
    y = blank(x, dtype)
    miopen.ConvolutionForward(HANDLE, 1.0, *pairs(x, w), descriptor, 1, 0.0, y, y, None, 0)
    assert torch.equal(y.double(), function(x.double(), w.double()))
    miopen.ConvolutionBackwardData(HANDLE, 1.0, *pairs(x, w), descriptor, 1, 0.0, y, y, None, 0)
    assert torch.equal(y.double(), functional.conv_transpose2d(x.double(), w.double(), padding=1))
    with refused("no weight gradient", w):
        miopen.ConvolutionBackwardWeights(HANDLE, 1.0, *pairs(x, x), descriptor, 1, 0.0, w, w, None, 0)


def test_the_descriptor():
    descriptor, _ = convolution()
    miopen.InitConvolutionDescriptor(descriptor, miopen.miopenDepthwise, 1, 2, 3, 4, 5, 6)
    with refused("the stride"):
        miopen.InitConvolutionDescriptor(descriptor, 0, 0, 0, 0, 1, 1, 1)
    assert miopen.GetConvolutionDescriptor(descriptor, *[OUT] * 7) == (miopen.miopenConvolution, 1, 2, 3, 4, 5, 6)
    assert miopen.GetConvolutionNdDescriptor(descriptor, 0, OUT, None, None, None, OUT) == (2, 0)
    x, w = randn(2, 3, 30, 4), randn(7, 3, 2, 3)
    assert miopen.GetConvolutionForwardOutputDim(descriptor, x, w, *[OUT] * 4) == (2, 7, 9, 1)
    y = randn(2, 7, 9, 2)
    with refused("it must be 2x7x9x1", y):
        miopen.ConvolutionForward(HANDLE, 1.0, *pairs(x, w), descriptor, 1, 0.0, y, y, None, 0)
    miopen.SetConvolutionAttribute(descriptor, miopen.MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 1)
    with refused("runs from 0 to 1"):
        miopen.SetConvolutionAttribute(descriptor, miopen.MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 2)
    assert miopen.GetConvolutionAttribute(descriptor, miopen.MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, OUT) == 1


@each_float
@each_layout
def test_the_bias(dtype, layout):
    y, b = randn(2, 5, 3, 4, dtype=dtype, layout=layout), randn(1, 5, 1, 1, dtype=dtype)
    for alpha, beta in [(1.0, 0.0), (0.5, 2.0)]:
        expected = alpha * (y.double() + b) + beta * y.double()
        miopen.ConvolutionForwardBias(HANDLE, alpha, b, b, beta, y, y)
        assert_close(y, expected)
    miopen.ConvolutionBackwardBias(HANDLE, 1.0, y, y, 0.0, b, b)
    assert_close(b, y.double().sum((0, 2, 3), keepdim=True))
