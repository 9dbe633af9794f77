"""The custom operators, and the rest of PyTorch's machinery around optimised layers."""

import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from twins import assert_near, optimized, passes

IMAGE, CHANNELS = (2, 4, 6, 6), (4,)
WINDOW = ([3, 3], [2, 2], [1, 1])
# A tuple stands for a tensor of that shape.
CALLS = [
    ("linear", (2, 3, 5), (4, 5), CHANNELS),
    ("linear", (5,), (4, 5), None),
    ("convolution", IMAGE, (4, 2, 3, 3), CHANNELS, False, [0, 0], [2, 1], [1, 0], [1, 1], 2, True),
    ("convolution", IMAGE, (4, 3, 3, 3), None, True, [1, 0], [2, 2], [1, 0], [1, 2], 1, False),
    ("embedding", (5, 3), torch.tensor([[0, 4], [4, 1]]), 1),
    ("prelu", IMAGE, CHANNELS),
    ("gelu", IMAGE, "tanh"),
    ("batch_norm", IMAGE, CHANNELS, CHANNELS, 1e-5),
    ("batch_norm_inference", IMAGE, CHANNELS, None, torch.randn(4), torch.rand(4) + 1, 1e-5),
    ("group_norm", IMAGE, CHANNELS, CHANNELS, 2, 1e-5),
    ("layer_norm", IMAGE, (6, 6), None, 2, 1e-5),
    ("rms_norm", IMAGE, (6,), 1, 1e-5),
    ("max_pool", IMAGE, True, *WINDOW, [1, 1]),
    ("average_pool", IMAGE, False, True, *WINDOW),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_opcheck(call):
    arguments = [torch.randn(item, requires_grad=True) if isinstance(item, tuple) else item for item in call[1:]]
    torch.library.opcheck(getattr(torch.ops.tenon, call[0]).default, arguments)


def network():
    """Every operator but the embedding."""
    return nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1),
        nn.PReLU(4),
        nn.BatchNorm2d(4),
        nn.MaxPool2d(2),
        nn.ConvTranspose2d(4, 4, 2, 2),
        nn.GroupNorm(2, 4),
        nn.AvgPool2d(2),
        nn.BatchNorm2d(4).eval(),
        nn.LayerNorm(4, 0.1),  # Its rows are nearly constant, so a small epsilon would magnify rounding errors.
        nn.Linear(4, 6),
        nn.GELU(),
        nn.RMSNorm(6, 1e-3),
    )


def images(batch=2):
    return torch.randn(batch, 3, 8, 8)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_compile_makes_one_graph_of_tenons_operators(layout):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph.code)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    torch.compiler.reset()
    model = network().to(memory_format=layout)
    compiled = torch.compile(optimized(model), backend=backend, fullgraph=True)
    for batch in (2, 3, 5):  # The second makes the batch symbolic.
        x = images(batch).to(memory_format=layout)
        for pair in zip(passes(compiled, x), passes(model, x), strict=True):
            assert_near(*pair, 1e-4)
    assert [graph.count("torch.ops.tenon") for graph in graphs] == [len(model)] * 2


def test_second_derivatives():
    def penalty_gradients(model):
        (dx,) = torch.autograd.grad(model(x).sin().sum(), x, create_graph=True)
        return torch.cat([item.flatten() for item in torch.autograd.grad(dx.square().sum(), list(model.parameters()))])

    model, x = network(), images().requires_grad_()
    assert_near(penalty_gradients(optimized(model)), penalty_gradients(model))


def test_second_derivatives_of_a_layer_that_is_used_twice():
    def gradient(layer):
        return torch.autograd.grad(layer(layer(x)).sum(), layer.weight, create_graph=True)[0]

    layer, x = nn.Linear(3, 3), torch.randn(2, 3)
    assert_near(gradient(optimized(layer)), gradient(layer))


def tangent(model, x):
    with forward_ad.dual_level(), torch.no_grad():
        return forward_ad.unpack_dual(model(forward_ad.make_dual(x, x))).tangent


def checkpointed(model, x):
    return torch.autograd.grad(
        torch.utils.checkpoint.checkpoint(model, x.requires_grad_(), use_reentrant=False)[0, 0, 0, 0], x
    )[0]


USES = {
    "autocast": lambda model, x: torch.autocast("cpu", torch.bfloat16)(model[:2])(x),
    "f64": lambda model, x: model.double()(x.double()),
    "empty batch": lambda model, x: model(x[:0]),
    "no batch": lambda model, x: model[0](x[0]),
    "vmap": lambda model, x: torch.vmap(model)(x[:, None]),
    "func.grad": lambda model, x: torch.func.grad(lambda x: model(x).sum())(x),
    "batched gradients": lambda model, x: torch.autograd.functional.jacobian(model, x[:1], vectorize=True),
    "forward mode": tangent,
    "checkpoint": checkpointed,
    "fx": lambda model, x: torch.fx.symbolic_trace(model)(x),
    "export": lambda model, x: torch.export.export(model, (x,)).module()(x),
    "in-place successor": lambda model, x: passes(nn.Sequential(*model[:10], nn.ReLU(inplace=True)), x)[1],
    "negated view": lambda model, x: model(torch.complex(x, x).conj().imag),
}


@pytest.mark.parametrize("use", USES)
def test_gives_pytorchs_result_under(use):
    model, x = network().eval(), images()
    found, wanted = USES[use](optimized(model), x), USES[use](model, x)
    assert found.dtype == wanted.dtype
    assert_near(found, wanted, 1e-4)


def test_runs_on_the_meta_device():
    assert optimized(network()).to("meta")(images().to("meta")).shape == (2, 4, 4, 6)


def test_computes_only_the_gradients_that_are_needed():
    for needed in range(len(list(network().parameters()))):
        model = network().requires_grad_(False)
        list(model.parameters())[needed].requires_grad_()
        ours, x = optimized(model), images()
        for twin in (ours, model):
            twin(x).sin().sum().backward()
        for found, wanted in zip(ours.parameters(), model.parameters(), strict=True):
            assert_near(found.grad, wanted.grad, 1e-4)


@pytest.mark.parametrize("layer", [nn.Linear(8, 8).requires_grad_(False), nn.AdaptiveAvgPool2d(1)], ids=str)
@pytest.mark.parametrize("create_graph", [False, True])
def test_an_input_that_pytorch_does_not_save_may_be_overwritten(layer, create_graph):
    def gradient(layer):
        h = x * 2
        h += layer(h)
        return torch.autograd.grad(h.sin().sum(), x, create_graph=create_graph)[0]

    x = images().requires_grad_()
    assert_near(gradient(optimized(layer)), gradient(layer))


def test_an_embedding_may_change_before_its_backward_pass():
    layer = optimized(nn.Embedding(2, 1))
    y = layer(torch.tensor([1, 1]))
    nn.init.zeros_(layer.weight)
    y.sum().backward()
    assert layer.weight.grad.tolist() == [[0], [2]]


THREADS = """
import os, re, {first}, torch, tenon.torch
layer, x = torch.nn.Linear(512, 512), torch.empty(512, 512)
tenon.torch.optimize(layer)
for threads in (1, 3):
    torch.set_num_threads(threads)
    before = len(os.listdir("/proc/self/task"))
    layer(x)
    print(len(os.listdir("/proc/self/task")) - before)
before = len(os.listdir("/proc/self/task"))
x.exp()
print(len(os.listdir("/proc/self/task")) - before)
print(len({{line.split()[-1] for line in open("/proc/self/maps") if re.search("/lib[gi]?omp", line)}}))
"""


@pytest.mark.parametrize("first", ["torch", "tenon"])
def test_shares_pytorchs_threads(first):
    """Tenon starts as many threads as PyTorch allows, and PyTorch then finds them started."""
    output = subprocess.check_output([sys.executable, "-c", THREADS.format(first=first)], text=True)
    assert output.split() == ["0", "2", "0", "1"]
