"""Cases that use PyTorch as programs do: whole models, odd shapes, training, threads and processes."""

import copy
import ctypes
import os
import random
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch
import torch.nn.quantized as nnq
from operators import MODEL_TOL, PHOTO, add, as_frozen, as_mkldnn, check, inference, int8, layer, reference, small_cnn
from torch import nn
from torchvision import models


def as_is(model):
    return model


def as_channels_last(model):
    model.to(memory_format=torch.channels_last)
    return lambda x: model(x.contiguous(memory_format=torch.channels_last))


FAMILIES = {
    "alexnet_features": lambda: models.alexnet().features,
    "convnext_tiny": models.convnext_tiny,
    "densenet121": models.densenet121,
    "efficientnet_b0": models.efficientnet_b0,
    "mnasnet0_5": models.mnasnet0_5,
    "mobilenet_v3_small": models.mobilenet_v3_small,
    "regnet_y_400mf": models.regnet_y_400mf,
    "shufflenet_v2_x0_5": models.shufflenet_v2_x0_5,
    "squeezenet1_1": models.squeezenet1_1,
    "vgg11_features": lambda: models.vgg.make_layers(models.vgg.cfgs["A"]),
}
for name, make in FAMILIES.items():
    add(f"family.{name}", inference, make, (2, 3, 67, 75), as_is)
for name in ("efficientnet_b0", "regnet_y_400mf"):
    add(f"family.channels_last.{name}", inference, FAMILIES[name], (2, 3, 67, 75), as_channels_last)
add("family.video", inference, models.video.r2plus1d_18, (1, 3, 4, 33, 35), as_is)

# oneDNN 2.6.3 gets these wrong.
add("jit.mobilenet_v3", inference, models.mobilenet_v3_small, PHOTO, as_frozen)
for channels in (16, 23):
    block = partial(lambda count: nn.Sequential(nn.Conv2d(8, count, 3), nn.PReLU(count)), channels)
    add(f"training.conv_prelu_{channels}", layer, block, (2, 8, 9, 11))


def random_convolution(draw, kinds):
    """A factory for a layer of any geometry, and an input shape that it takes."""
    axes, groups = draw.choice([1, 2, 2, 2, 3]), draw.choice([1, 1, 2, 3, 19])
    inputs, outputs = (groups * draw.choice([1, 1, 3, 4, 17] + [70] * (groups == 1)) for _ in range(2))
    taps, stride, padding, dilation = (
        tuple(draw.choice(values) for _ in range(axes))
        for values in ([1, 2, 3, 3, 5], [1, 1, 2, 3], [0, 1, 2], [1, 1, 2])
    )
    sizes = [(k - 1) * d + draw.randint(3, 24 // axes) for k, d in zip(taps, dilation, strict=True)]
    make = partial(kinds[axes - 1], inputs, outputs, taps, stride, padding, groups=groups, dilation=dilation)
    return partial(make, bias=draw.random() < 0.7), (draw.randint(2, 3), inputs, *sizes)


def odd_convolutions(layout):
    draw = random.Random(layout)
    for _ in range(40):
        make, shape = random_convolution(draw, (nn.Conv1d, nn.Conv2d, nn.Conv3d))
        try:
            if layout == "packed":
                inference(make, shape, as_mkldnn)
            elif layout == "int8":
                int8(make, (nnq.Conv1d, nnq.Conv2d, nnq.Conv3d)[len(shape) - 3], [shape], per_channel=True)
            else:
                layer(make, shape, layout if len(shape) == 4 else "dense")
        except Exception as error:
            raise AssertionError(f"{make()} on {shape}: {error}") from error


for layout in ("dense", "nhwc", "mkldnn", "packed", "int8"):
    add(f"odd.convolutions.{layout}", odd_convolutions, layout)


def training(make, tensors):
    """A few steps give the losses that PyTorch's own kernels give."""
    start, x, labels = make(), torch.randn(4, 3, 40, 36), torch.arange(4)

    def losses(convert):
        model = copy.deepcopy(start)
        optimiser, found = torch.optim.SGD(model.parameters(), lr=1e-3), []
        for _ in range(3):
            optimiser.zero_grad()
            scores = model(convert(x))
            loss = nn.functional.cross_entropy(scores.to_dense() if scores.is_mkldnn else scores, labels)
            loss.backward()
            optimiser.step()
            found.append(loss.detach())
        return torch.stack(found)

    with reference():
        want = losses(as_is)
    check("losses", losses(tensors), want, 2e-2)


add("training.resnet18", training, models.resnet18, as_is)
add("training.resnet18_mkldnn", training, models.resnet18, torch.Tensor.to_mkldnn)
add("training.shufflenet", training, models.shufflenet_v2_x0_5, partial(torch.clone, memory_format=torch.channels_last))


@torch.no_grad()
def quantised(make):
    """Each quantised layer is within a step of float arithmetic on the same operands."""
    torch.backends.quantized.engine = "onednn"
    model, x = make(), torch.randn(2, 3, 64, 64)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = None
    model.train()(x)
    model.eval().fuse_model()
    model.qconfig = torch.ao.quantization.get_default_qconfig("onednn")
    torch.ao.quantization.prepare(model, inplace=True)(x)
    torch.ao.quantization.convert(model, inplace=True)

    def compare(conv, inputs, output):
        with reference():
            operands = inputs[0].dequantize(), conv.weight().dequantize(), conv.bias()
            want = nn.functional.conv2d(*operands, conv.stride, conv.padding, conv.dilation, conv.groups)
        want = ((want.relu() if "ReLU" in type(conv).__name__ else want) / conv.scale + conv.zero_point).clamp(0, 255)
        check(str(conv), output.int_repr(), want, 0.51 / want.max().item())
        compared.append(conv)

    compared, layers = [], [module for module in model.modules() if isinstance(module, nnq.Conv2d)]
    for conv in layers:
        conv.register_forward_hook(compare)
    model(x)
    assert len(compared) == len(layers) > 0


add("int8.resnet18", quantised, models.quantization.resnet18)
add("int8.mobilenet_v2", quantised, models.quantization.mobilenet_v2)


def threads():
    """Python threads that share a model, and so a stream, get what one thread gets."""
    model = small_cnn().eval().requires_grad_(False)
    images = [torch.randn(2, 3, 20 + i, 40 - i) for i in range(12)] * 8
    for run in (model, lambda x, packed=as_mkldnn(copy.deepcopy(model)): packed(x).to_dense()):  # noqa: B008
        with ThreadPoolExecutor(4) as pool:
            for x, got in zip(images, list(pool.map(run, images)), strict=True):
                with reference():
                    check("output", got, model(x), MODEL_TOL)


def forked():
    """The child of a process whose threads have run a convolution gets the same bits."""
    conv, x = nn.Conv2d(32, 32, 3, stride=4).requires_grad_(False), torch.randn(2, 32, 96, 96)
    want = conv(x).numpy()
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(0 if (conv(x).numpy() == want).all() else 1)
    assert os.waitpid(child, 0)[1] == 0


def held_kib():
    """Resident memory, less the free pages that glibc keeps, which vary by several MiB from run to run."""
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 1024


@torch.no_grad()
def flat_memory():
    """Over 5,000 image sizes. PyTorch's own cache of descriptors is full after the first 1,024."""
    conv, pixels = nn.Conv2d(8, 16, 3), torch.randn(2 * 8 * 90 * 90)
    held = []
    for i in range(5000):
        height, width = 90 - i // 70, 90 - i % 70
        conv(pixels[: 16 * height * width].view(2, 8, height, width))
        if i in (1200, 4999):
            held.append(held_kib())
    assert held[1] - held[0] < 2048, f"memory grew from {held[0]} to {held[1]} KiB"


add("process.threads", threads)
add("process.forked", forked)
add("process.flat_memory", flat_memory)
