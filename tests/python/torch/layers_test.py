"""Each kind of layer, with drawn options, shapes and layouts, gives PyTorch's outputs and gradients."""

import copy

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch import nn
from twins import assert_near, assert_same_passes, optimized, passes, ran_on_tenon

axes = st.integers(1, 3)
sizes = st.integers(1, 6)
flags = st.booleans()


def per_axis(data, count, least, most):
    return data.draw(st.tuples(*[st.integers(least, most)] * count))


def layer_class(name, count):
    return getattr(nn, f"{name}{count}d")


def tensor(data, shape):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(data.draw(st.integers(0, 9))))
    layout = data.draw(st.sampled_from(["dense", "channels last", "gaps"])) if len(shape) > 1 else "dense"
    if layout == "channels last":
        return x.movedim(1, -1).contiguous().movedim(-1, 1)
    return torch.stack([x, x], -1)[..., 0] if layout == "gaps" else x


def check(layer, x, tolerance=1e-5):
    generator = torch.Generator().manual_seed(2)
    for parameter in layer.parameters():
        parameter.data.uniform_(-1, 1, generator=generator)
    try:
        wanted = copy.deepcopy(layer)(x)
    except (RuntimeError, ValueError):
        assume(False)
    y = assert_same_passes(layer, x, tolerance)
    assert ran_on_tenon(y)
    assert y.is_contiguous() or not wanted.is_contiguous(), "a model's .view would fail"


@given(st.data(), st.lists(sizes, max_size=3), st.integers(1, 70), st.integers(1, 70), flags)
def test_linear(data, batch, inputs, outputs, bias):
    check(nn.Linear(inputs, outputs, bias), tensor(data, [*batch, inputs]))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(st.data(), axes, st.integers(1, 3), sizes, sizes, flags)
def test_convolution(data, count, groups, inputs, outputs, bias):
    padding = data.draw(st.sampled_from(["same", "valid", per_axis(data, count, 0, 2)]))
    stride = 1 if padding == "same" else per_axis(data, count, 1, 3)
    mode = data.draw(st.sampled_from(["zeros", "zeros", "reflect", "replicate", "circular"]))
    taps, dilation = per_axis(data, count, 1, 4), per_axis(data, count, 1, 2)
    layer = layer_class("Conv", count)(
        groups * inputs, groups * outputs, taps, stride, padding, dilation, groups, bias, mode
    )
    check(layer, tensor(data, [2, groups * inputs, *per_axis(data, count, 3, 9)]), 3e-5)


@given(st.data(), axes, st.integers(1, 3), sizes, sizes, flags)
def test_transposed_convolution(data, count, groups, inputs, outputs, bias):
    taps, stride, padding = (per_axis(data, count, *ends) for ends in [(1, 4), (1, 3), (0, 1)])
    extra = tuple(data.draw(st.integers(0, step - 1)) for step in stride)
    layer = layer_class("ConvTranspose", count)(
        groups * inputs, groups * outputs, taps, stride, padding, extra, groups, bias, per_axis(data, count, 1, 2)
    )
    check(layer, tensor(data, [2, groups * inputs, *per_axis(data, count, 3, 6)]), 3e-5)


def test_transposed_convolution_takes_an_output_size():
    layer, x = nn.ConvTranspose2d(2, 3, 3, 2), torch.randn(1, 2, 4, 4)
    assert_near(optimized(layer)(x, output_size=[10, 9]), layer(x, output_size=[10, 9]))


@given(
    st.lists(st.integers(0, 6), max_size=3), st.sampled_from([None, 0, -2]), st.sampled_from([torch.int32, torch.int64])
)
def test_embedding(shape, padding, kind):
    ids = torch.randint(5, shape, dtype=kind, generator=torch.Generator().manual_seed(0))
    check(nn.Embedding(5, 19, padding), ids)


@pytest.mark.parametrize("bad", [-1, 5])
def test_embedding_refuses_an_index_outside_its_table(bad):
    with pytest.raises(IndexError):
        optimized(nn.Embedding(5, 3))(torch.tensor([0, bad]))


@given(st.data(), st.lists(sizes, max_size=5), flags)
def test_prelu(data, shape, shared):
    check(nn.PReLU(1 if shared or len(shape) < 2 else shape[1]), tensor(data, shape))


@given(st.data(), st.lists(sizes, max_size=4), st.sampled_from(["none", "tanh"]))
def test_gelu(data, shape, approximate):
    check(nn.GELU(approximate), tensor(data, shape).requires_grad_())


@given(st.data(), axes, sizes, flags, flags, flags, st.sampled_from([None, 0.3]))
def test_batch_norm(data, count, channels, affine, tracks, training, momentum):
    layer = layer_class("BatchNorm", count)(channels, 1e-2, momentum, affine, tracks)
    spatial = per_axis(data, count, 1, 5) if count > 1 or data.draw(flags) else ()
    x = tensor(data, [3, channels, *spatial])
    layer(x * 2 + 1)
    check(layer.train(training), x)


@given(st.data(), sizes, sizes, st.lists(sizes, max_size=3), flags)
def test_group_norm(data, groups, width, spatial, affine):
    check(nn.GroupNorm(groups, groups * width, 1e-2, affine), tensor(data, [2, groups * width, *spatial]))


@given(st.data(), axes, sizes, flags)
def test_instance_norm(data, count, channels, affine):
    layer = layer_class("InstanceNorm", count)(channels, 1e-2, affine=affine)
    check(layer, tensor(data, [2, channels, *per_axis(data, count, 1, 5)]))


@given(st.data(), st.lists(sizes, max_size=2), st.lists(sizes, min_size=1, max_size=3), flags, flags)
def test_layer_norm(data, batch, shape, affine, bias):
    check(nn.LayerNorm(shape, 1e-2, affine, bias), tensor(data, batch + shape))


@given(st.data(), st.lists(sizes, max_size=2), st.lists(sizes, min_size=1, max_size=3), flags)
def test_rms_norm(data, batch, shape, affine):
    check(nn.RMSNorm(shape, 1e-2, affine), tensor(data, batch + shape))


@pytest.mark.parametrize("kind", [torch.float32, torch.bfloat16])
def test_rms_norm_has_the_default_epsilon(kind):
    layer, x = nn.RMSNorm(4, dtype=kind), torch.full((1, 4), 3e-4, dtype=kind)
    assert_near(optimized(layer)(x), layer(x), 1e-2)


def window(data, count):
    taps = per_axis(data, count, 1, 4)
    return taps, per_axis(data, count, 1, 3), tuple(data.draw(st.integers(0, size // 2)) for size in taps)


@given(st.data(), axes, sizes, flags, flags)
def test_max_pool(data, count, channels, ceil, ties):
    layer = layer_class("MaxPool", count)(*window(data, count), per_axis(data, count, 1, 2), ceil_mode=ceil)
    x = tensor(data, [2, channels, *per_axis(data, count, 3, 9)])
    check(layer, (x.round() if ties else x).requires_grad_())


@given(st.data(), axes, sizes, flags, flags)
def test_average_pool(data, count, channels, ceil, count_padding):
    layer = layer_class("AvgPool", count)(*window(data, count), ceil, count_padding)
    assume(not (ceil and count_padding and any(layer.padding)))
    check(layer, tensor(data, [2, channels, *per_axis(data, count, 3, 9)]))


@given(st.data(), axes, sizes, st.sampled_from(["AdaptiveAvgPool", "AdaptiveMaxPool"]))
def test_adaptive_pool(data, count, channels, name):
    outputs, taps = per_axis(data, count, 1, 3), per_axis(data, count, 1, 7)
    spatial = [output * size for output, size in zip(outputs, taps, strict=True)]
    check(layer_class(name, count)(outputs), tensor(data, [2, channels, *spatial]))


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    "layer",
    [nn.Linear(8, 9), nn.Conv2d(4, 5, 3), nn.PReLU(4), nn.GELU(), nn.BatchNorm2d(4), nn.BatchNorm2d(4).eval()]
    + [nn.GroupNorm(2, 4), nn.LayerNorm(8), nn.RMSNorm(8, 1e-3), nn.MaxPool2d(2), nn.AvgPool2d(2)],
    ids=str,
)
def test_16_bit_types_round_once(layer, kind):
    y = assert_same_passes(layer.to(kind), torch.randn(2, 4, 8, 8).to(kind), torch.finfo(kind).eps)
    assert ran_on_tenon(y) and y.dtype == kind


def test_winograd_can_be_forbidden():
    """Direct sums of small whole numbers are exact, and Winograd's are not."""
    layer, x = nn.Conv2d(64, 64, 3, padding=1, bias=False), torch.randint(-3, 4, (4, 64, 28, 28)).float()
    layer.weight.data = torch.randint(-3, 4, layer.weight.shape).float()
    wanted = passes(optimized(layer).double(), x.double())
    direct, fastest = (passes(optimized(layer, winograd=allowed), x) for allowed in (False, True))
    for exact, found, coarse in zip(wanted, direct, fastest, strict=True):
        assert_near(found, exact, 0)
        assert_near(coarse, exact, 3e-5)
    assert not torch.equal(direct[0], fastest[0])
