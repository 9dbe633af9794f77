"""Pooling and LRN."""

import pytest
import torch
from helpers import assert_close, blank, each_float, each_layout, laid, leaves, pairs, randn, refused
from miopen import OUT, miopen
from torch.nn import functional

HANDLE = miopen.handle
INDEX_TYPES = [torch.uint8, torch.uint16, torch.int32, torch.int64]
# The image, the window, the padding and the stride.
WINDOWS = [
    ((9, 11), (3, 2), (1, 0), (2, 1)),
    ((3, 2), (3, 4), (1, 2), (1, 1)),
    ((4, 5, 6), (2, 3, 2), (1, 1, 0), (2, 1, 2)),
]


def pooling(mode, window, padding, stride):
    descriptor = miopen.CreatePoolingDescriptor(OUT)
    miopen.SetNdPoolingDescriptor(
        descriptor, getattr(miopen, f"miopenPooling{mode}"), len(window), window, padding, stride
    )
    return descriptor


def both_passes(descriptor, x, expected, leaf, layout, workspace=None):
    y, dy, dx = blank(expected, x.dtype, layout), randn(*expected.shape, dtype=x.dtype), blank(x, layout=layout)
    size = miopen.PoolingGetWorkSpaceSizeV2(descriptor, y, OUT)
    assert size == (0 if workspace is None else workspace.nbytes)
    for do_backward in (False, True):
        miopen.PoolingForward(HANDLE, descriptor, 1.0, x, x, 0.0, y.fill_(torch.nan), y, do_backward, workspace, size)
        assert_close(y, expected)
    miopen.PoolingBackward(HANDLE, descriptor, 1.0, *pairs(y, dy, x), 0.0, dx, dx, workspace)
    assert_close(dx, *torch.autograd.grad(expected, leaf, dy.double()))


@each_layout
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("index_type", range(4))
@pytest.mark.parametrize("of_image", [False, True])
@pytest.mark.parametrize(("image", "window", "padding", "stride"), WINDOWS)
def test_max(dtype, layout, index_type, of_image, image, window, padding, stride):
    descriptor = pooling("Max", window, padding, stride)
    assert miopen.GetPoolingWorkSpaceIndexMode(descriptor, OUT) == len(image) - 2
    miopen.SetPoolingIndexType(descriptor, index_type)
    miopen.SetPoolingWorkSpaceIndexMode(descriptor, int(of_image))
    x = laid(torch.randint(6, (2, 19, *image)).to(dtype), layout)
    (leaf,) = leaves(x)
    expected, positions = getattr(functional, f"max_pool{len(image)}d")(
        leaf, window, stride, padding, return_indices=True
    )
    workspace = torch.zeros(expected.shape, dtype=INDEX_TYPES[index_type])
    both_passes(descriptor, x, expected, leaf, layout, workspace)

    taps, outputs = 0, torch.meshgrid(*map(torch.arange, expected.shape[2:]), indexing="ij")
    for axis, place in enumerate(torch.unravel_index(positions, image)):
        taps = taps * window[axis] + place - outputs[axis] * stride[axis] + padding[axis]
    assert torch.equal(workspace.long(), positions if of_image else taps)


def test_the_indices_must_fit_their_type_and_the_workspace():
    descriptor = pooling("Max", (2, 2), (0, 0), (2, 2))
    miopen.SetPoolingWorkSpaceIndexMode(descriptor, miopen.miopenPoolingWorkspaceIndexImage)
    x = randn(1, 1, 200, 300)
    (leaf,) = leaves(x)
    y, workspace = randn(1, 1, 100, 150), torch.zeros(100 * 150, dtype=torch.uint16)
    with refused("fewer than 255 places, but the image has 60000", y):
        miopen.PoolingForward(HANDLE, descriptor, 1.0, x, x, 0.0, y, y, True, workspace, workspace.nbytes)
    miopen.SetPoolingIndexType(descriptor, miopen.miopenIndexUint16)
    with refused("at least 30000", y):
        miopen.PoolingForward(HANDLE, descriptor, 1.0, x, x, 0.0, y, y, True, workspace, workspace.nbytes - 1)
    both_passes(descriptor, x, functional.max_pool2d(leaf, 2), leaf, "first", workspace)


@each_float
@each_layout
@pytest.mark.parametrize("mode", ["Average", "AverageInclusive"])
@pytest.mark.parametrize(("image", "window", "padding", "stride"), WINDOWS)
def test_average(dtype, layout, mode, image, window, padding, stride):
    x = randn(2, 19, *image, dtype=dtype, layout=layout)
    (leaf,) = leaves(x)
    expected = getattr(functional, f"avg_pool{len(image)}d")(
        leaf, window, stride, padding, count_include_pad=mode != "Average"
    )
    both_passes(pooling(mode, window, padding, stride), x, expected, leaf, layout)


def test_a_window_larger_than_the_image_gives_one_output():
    descriptor = miopen.CreatePoolingDescriptor(OUT)
    miopen.Set2dPoolingDescriptor(descriptor, miopen.miopenPoolingAverage, 5, 6, 0, 0, 2, 3)
    assert miopen.Get2dPoolingDescriptor(descriptor, *[OUT] * 7) == (miopen.miopenPoolingAverage, 5, 6, 0, 0, 2, 3)
    x = randn(2, 3, 4, 4)
    (leaf,) = leaves(x)
    assert miopen.GetPoolingForwardOutputDim(descriptor, x, *[OUT] * 4) == (2, 3, 1, 1)
    both_passes(descriptor, x, leaf.mean((2, 3), keepdim=True), leaf, "first")


@each_float
@each_layout
@pytest.mark.parametrize("size", [1, 2, 4, 5])
@pytest.mark.parametrize("across", [False, True])
def test_lrn(dtype, layout, size, across):
    descriptor = miopen.CreateLRNDescriptor(OUT)
    miopen.SetLRNDescriptor(descriptor, int(across), size, 0.5, 0.75, 2.0)
    assert miopen.GetLRNDescriptor(descriptor, *[OUT] * 5) == (across, size, 0.5, 0.75, 2.0)
    x, dy = randn(2, 7, 6, 9, dtype=dtype, layout=layout), randn(2, 7, 6, 9, dtype=dtype)
    y, dx, (leaf,) = blank(x, layout=layout), blank(x), leaves(x)
    reach, window = ((size - 1) // 2, size // 2), (size, 1, 1) if across else (1, size, size)
    padded = functional.pad(leaf**2, (0, 0, 0, 0, *reach) if across else reach * 2)
    scale = 2 + 0.5 * functional.avg_pool3d(padded[:, None], window, 1)[:, 0]
    expected = leaf * scale**-0.75

    workspace = torch.zeros(miopen.LRNGetWorkSpaceSize(y, OUT) // 4)
    miopen.LRNForward(HANDLE, descriptor, 3.0, x, x, 3.0, y, y, True, workspace)
    miopen.LRNBackward(HANDLE, descriptor, 3.0, *pairs(y, dy, x), 3.0, dx, dx, workspace)
    assert_close(y, expected)
    assert_close(workspace.as_strided(y.shape, y.stride()), scale)
    assert_close(dx, *torch.autograd.grad(expected, leaf, dy.double()))
