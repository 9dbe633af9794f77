import pytest
import torch
from helpers import assert_close, blank, each_float, each_layout, leaves, pairs, randn, refused
from layers import activation
from miopen import OUT, miopen
from torch.nn import functional

HANDLE = miopen.handle
EPSILON = 1e-3
each_mode = pytest.mark.parametrize("spatial", [False, True])
each_activation = pytest.mark.parametrize("name", [None, "RELU", "LEAKYRELU", "CLAMP", "LOGISTIC"])


class BatchNorm:
    """Random tensors of one layer, and what PyTorch makes of them."""

    def __init__(self, spatial, dtype=torch.float32, layout="first", name=None, shape=(6, 5, 3, 4)):
        self.mode = int(spatial)
        self.x = randn(*shape, dtype=dtype, layout=layout)
        self.y = blank(self.x, layout=layout)
        each = (1, shape[1], *(1 if spatial else size for size in shape[2:]))
        self.scale, self.bias, self.mean = (randn(*each) for _ in range(3))
        self.variance = torch.rand(each) + 0.5
        self.saved = [blank(self.mean), blank(self.mean)]
        self.activation, self.function = activation(name or "PASTHRU")
        self.leaves = leaves(self.x, self.scale, self.bias)
        self.running = [self.mean.double().flatten(), self.variance.double().flatten()]
        self.axes = (0, *range(2, len(shape))) if spatial else (0,)
        self.start = HANDLE, self.mode, 1.0, 0.0, *pairs(self.x, self.y)
        self.descriptors = [self.scale] * 4

    def expected(self, training):
        x, scale, bias = self.leaves
        y = functional.batch_norm(
            x if self.mode else x.flatten(1), *self.running, scale.flatten(), bias.flatten(), training, 0.25, EPSILON
        )
        return self.function(y.view(x.shape))

    def statistics(self):
        variance, mean = torch.var_mean(self.x.double(), self.axes, correction=0, keepdim=True)
        return mean, (variance + EPSILON).rsqrt()


@each_float
@each_layout
@each_mode
@each_activation
def test_batch_norm_training(dtype, layout, spatial, name):
    layer = BatchNorm(spatial, dtype, layout, name)
    middle = layer.scale, layer.bias, 0.25, layer.mean, layer.variance, EPSILON, *layer.saved
    if name:
        miopen.BatchNormForwardTrainingActivation(*layer.start, *layer.descriptors, *middle, layer.activation)
    else:
        miopen.BatchNormalizationForwardTraining(*layer.start, layer.scale, *middle)
    assert_close(layer.y, expected := layer.expected(True))
    for found, wanted in zip(
        [layer.mean, layer.variance, *layer.saved], [*layer.running, *layer.statistics()], strict=True
    ):
        assert_close(found, wanted.view(found.shape))

    dy = randn(*layer.x.shape, dtype=dtype)
    gradients = torch.autograd.grad(expected, layer.leaves, dy.double())
    for saved in (layer.saved, [None, layer.saved[1]]):
        dx, dscale, dbias = blank(layer.x, layout=layout), blank(layer.scale), blank(layer.scale)
        start = HANDLE, layer.mode, 1.0, 0.0, 1.0, 0.0, *pairs(layer.x, dy, dx)
        if name:
            miopen.BatchNormBackwardActivation(
                *start, *layer.descriptors, layer.scale, layer.bias, dscale, dbias, EPSILON, *saved, layer.activation
            )
        else:
            miopen.BatchNormalizationBackward(*start, *pairs(layer.scale), dscale, dbias, EPSILON, *saved)
        for found, wanted in zip((dx, dscale, dbias), gradients, strict=True):
            assert_close(found, wanted)


@each_float
@each_layout
@each_mode
@each_activation
def test_batch_norm_inference(dtype, layout, spatial, name):
    layer = BatchNorm(spatial, dtype, layout, name, shape=(3, 5, 2, 3, 4))
    start = *layer.start, *layer.descriptors, layer.scale, layer.bias, layer.mean
    inverse = (layer.variance + EPSILON).rsqrt()
    calls = {"": (layer.variance, EPSILON), "InvVariance": (inverse,)}
    for suffix, rest in calls.items():
        layer.y.fill_(torch.nan)
        if name:
            getattr(miopen, f"BatchNormForwardInferenceActivation{suffix}")(*start, *rest, layer.activation)
        else:
            getattr(miopen, f"BatchNormalizationForwardInference{suffix or '_V2'}")(*start, *rest)
        assert_close(layer.y, layer.expected(False))


@each_mode
def test_inference_without_statistics_uses_those_of_the_batch(spatial):
    layer = BatchNorm(spatial)
    miopen.BatchNormalizationForwardInference(*layer.start, *pairs(layer.scale), layer.bias, layer.mean, None, EPSILON)
    assert_close(layer.y, layer.expected(True))
    derived, lengths = miopen.CreateTensorDescriptor(OUT), torch.zeros(4, dtype=torch.int32)
    miopen.DeriveBNTensorDescriptor(derived, layer.x.half(), layer.mode)
    assert miopen.GetTensorDescriptor(derived, OUT, lengths, None) == miopen.miopenFloat
    assert tuple(lengths) == layer.scale.shape


@pytest.mark.parametrize("name", [None, "RELU"])
def test_running_statistics_can_go_to_other_buffers_and_types(name):
    layer = BatchNorm(True, name=name)
    previous = [layer.mean.half(), layer.variance.half()]
    layer.running = [each.double().flatten() for each in previous]
    following, saved = ([blank(each) for each in previous] for _ in range(2))
    arguments = (
        *layer.start,
        layer.scale,
        layer.bias,
        *previous,
        layer.scale,
        layer.bias,
        0.25,
        *previous,
        *following,
        EPSILON,
        *saved,
    )
    if name:
        miopen.BatchNormForwardTrainingActivation_V2(*arguments, layer.activation)
    else:
        miopen.BatchNormalizationForwardTraining_V3(*arguments)
    assert_close(layer.y, layer.expected(True))
    assert torch.equal(previous[0], layer.mean.half())
    for found, wanted in zip([*following, *saved], [*layer.running, *layer.statistics()], strict=True):
        assert_close(found, wanted.view(found.shape))


def test_batch_norm_refusals():
    layer = BatchNorm(True)
    outputs = layer.y, layer.mean, layer.variance, *layer.saved
    rest = layer.scale, layer.bias, 0.25, layer.mean, layer.variance, EPSILON, *layer.saved
    with refused("it is 1x4x1x1 but must be 1x5x1x1", *outputs):
        miopen.BatchNormalizationForwardTraining_V2(*layer.start, *layer.descriptors[:3], layer.mean[:, 1:], *rest)
    with refused("only 1 and 0", *outputs, status="UnknownError"):
        miopen.BatchNormalizationForwardTraining(HANDLE, 1, 2.0, *layer.start[3:], layer.scale, *rest)
    with refused("only 1 and 0", *outputs):
        miopen.BatchNormalizationForwardInference(
            HANDLE, 1, 2.0, *layer.start[3:], *pairs(layer.scale), layer.bias, None, None, EPSILON
        )


@each_float
@pytest.mark.parametrize("affine", [0, 1])
@pytest.mark.parametrize("dim", range(3))
def test_layer_norm(dtype, affine, dim):
    x, x2, dy = (randn(3, 5, 37, dtype=dtype, layout="gaps") for _ in range(3))
    w, b = (randn(*x.shape[dim:], dtype=dtype) for _ in range(2))
    y, dx, dw, db = map(blank, (x, x, w, b))
    mean, rstd = (torch.full((x.numel() // w.numel(),), torch.nan, dtype=dtype) for _ in range(2))
    inputs = leaves(x, *((w, b) if affine else (torch.ones_like(w), torch.zeros_like(b))))
    parameters = pairs(w, b) if affine else [None] * 4

    def check(total):
        expected = functional.layer_norm(total, w.shape, *inputs[1:], EPSILON)
        variance, centre = torch.var_mean(total.reshape(len(mean), -1), 1, correction=0)
        for found, wanted in [(y, expected), (mean, centre), (rstd, (variance + EPSILON).rsqrt())]:
            assert_close(found, wanted)
        return expected

    miopen.AddLayerNormForward(HANDLE, 2 + affine, *pairs(x, x2), *parameters, EPSILON, dim, *pairs(y, mean, rstd))
    check(inputs[0] + x2)
    miopen.LayerNormForward(HANDLE, affine, x, x, *parameters, EPSILON, dim, *pairs(y, mean, rstd))
    gradients = torch.autograd.grad(check(inputs[0]), inputs, dy.double())
    assert miopen.GetLayerNormBackwardWorkspaceSize(HANDLE, affine, dy, x, w, mean, rstd, dim, dx, dw, db, OUT) == 0
    miopen.LayerNormBackward(
        HANDLE, affine, None, 0, *pairs(dy, x), *parameters[:2], *pairs(mean, rstd), dim, *pairs(dx, dw, db)
    )
    for found, wanted in zip((dx, dw, db), gradients, strict=True):
        assert_close(found, wanted)
    with refused("this call takes 2 or 3", y):
        miopen.AddLayerNormForward(HANDLE, affine, *pairs(x, x2), *parameters, EPSILON, dim, *pairs(y, mean, rstd))
    with refused("rstd: .* it must have the elements of", y):
        miopen.AddLayerNormForward(HANDLE, 2, *pairs(x, x2), *parameters, EPSILON, dim, *pairs(y, mean, dx))


@each_float
@each_layout
@pytest.mark.parametrize("affine", [0, 1])
def test_group_norm(dtype, layout, affine):
    x, w, b = randn(2, 6, 4, 5, dtype=dtype, layout=layout), randn(6, dtype=dtype), randn(6, dtype=dtype)
    y, mean, rstd = blank(x, layout=layout), randn(2, 3, dtype=dtype), randn(6, dtype=dtype)
    miopen.GroupNormForward(HANDLE, affine, *pairs(x, w, b), 3, EPSILON, *pairs(y, mean, rstd))
    assert_close(y, functional.group_norm(x.double(), 3, *(leaves(w, b) if affine else ()), eps=EPSILON))
    variance, centre = torch.var_mean(x.double().reshape(2, 3, -1), 2, correction=0)
    assert_close(mean, centre)
    assert_close(rstd, (variance + EPSILON).rsqrt().flatten())


@each_float
@pytest.mark.parametrize("affine", [0, 1])
def test_t5_norm(dtype, affine):
    x, dy, w = randn(3, 5, 37, dtype=dtype), randn(3, 5, 37, dtype=dtype), randn(37, dtype=dtype)
    y, dx, dw, rstd = map(blank, (x, x, w, x[..., 0]))
    inputs = leaves(x, w if affine else torch.ones(37))
    expected = functional.rms_norm(inputs[0], w.shape, inputs[1], EPSILON)
    miopen.T5LayerNormForward(HANDLE, 4 + affine, *pairs(x, w), EPSILON, *pairs(y, rstd))
    assert miopen.GetT5LayerNormBackwardWorkspaceSize(HANDLE, 4 + affine, dy, x, w, rstd, dx, dw, OUT) == 0
    miopen.T5LayerNormBackward(HANDLE, 4 + affine, None, 0, *pairs(dy, x, w, rstd, dx, dw))
    assert_close(rstd, ((inputs[0] ** 2).mean(2) + EPSILON).rsqrt())
    for found, wanted in zip((y, dx, dw), (expected, *torch.autograd.grad(expected, inputs, dy.double())), strict=True):
        assert_close(found, wanted)
