"""Runs one whole model in Debian's PyTorch, on whichever libdnnl.so.2 the loader finds.

It answers each line of its input. To "result" it gives a sample of the model's result, to "time SECONDS" the lower
quartile of that long a run of calls, and to "memory" its peak resident bytes.
"""

import itertools
import resource
import sys
import time
import warnings
from collections.abc import Callable

import torch
import torchvision
from torch import Tensor, nn
from torch.utils.mkldnn import to_mkldnn

Step = Callable[[], Tensor]
SIDE = 224
SAMPLE = 1000


def network(name: str) -> nn.Module:
    """With random weights, and statistics that keep its activations near 1."""
    model = torchvision.models.get_model(name)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = None
    with torch.no_grad(), torch.backends.mkldnn.flags(enabled=False):
        model.train()(torch.randn(4, 3, 64, 64))
    return model.eval()


def photos(batch: int) -> Tensor:
    return torch.randn(batch, 3, SIDE, SIDE)


def inference(model: nn.Module, x: Tensor, tensors: str) -> Step:
    torch.set_grad_enabled(False)
    if tensors == "mkldnn":
        for module in model.modules():  # PyTorch has no ReLU6 for such tensors.
            for name, child in module.named_children():
                if isinstance(child, nn.ReLU6):
                    setattr(module, name, nn.ReLU(inplace=True))
        model = to_mkldnn(model)
        return lambda: model(x.to_mkldnn()).to_dense()
    if tensors == "channels_last":
        model, x = (item.to(memory_format=torch.channels_last) for item in (model, x))
    return lambda: model(x)


def training(model: nn.Module, x: Tensor, tensors: str) -> Step:
    optimiser = torch.optim.SGD(model.train().parameters(), lr=1e-4)
    labels = torch.arange(len(x)) % 10

    def step() -> Tensor:
        optimiser.zero_grad()
        scores = model(x.to_mkldnn()).to_dense() if tensors == "mkldnn" else model(x)
        nn.functional.cross_entropy(scores, labels).backward()
        optimiser.step()
        return scores.detach()

    return step


def mlp() -> nn.Module:
    return nn.Sequential(nn.Linear(784, 1024), nn.PReLU(), nn.Linear(1024, 1024), nn.PReLU(), nn.Linear(1024, 10))


def quantised(name: str) -> nn.Module:
    """With seven-bit activations, which oneDNN needs where there is no VNNI."""
    torch.backends.quantized.engine = "onednn"
    model = getattr(torchvision.models.quantization, name)().eval()
    model.fuse_model()
    model.qconfig = torch.ao.quantization.get_default_qconfig("fbgemm")
    torch.ao.quantization.prepare(model, inplace=True)
    with torch.no_grad(), torch.backends.mkldnn.flags(enabled=False):
        model(torch.randn(2, 3, 64, 64))
    return torch.ao.quantization.convert(model)


def small_cnn() -> nn.Module:
    layers = [
        (nn.Conv2d(a, b, 3, stride, 1), nn.ReLU())
        for a, b, stride in [(3, 16, 2), (16, 32, 1), (32, 64, 2), (64, 64, 1)]
    ]
    return nn.Sequential(*itertools.chain(*layers), nn.AdaptiveAvgPool2d(1))


def new_sizes(batch: int) -> Step:
    """Each call has an image size that no earlier one had, for 10,000 calls."""
    torch.set_grad_enabled(False)
    model, pixels = small_cnn(), torch.randn(batch * 3 * 132 * 132)
    sizes = itertools.cycle((32 + i % 100, 32 + (i // 100 + 37 * i) % 100) for i in range(10000))

    def step() -> Tensor:
        height, width = next(sizes)
        return model(pixels[: batch * 3 * height * width].view(batch, 3, height, width))

    return step


def load(work: str, name: str, tensors: str, batch: int) -> Step:
    if work == "sizes":
        return new_sizes(batch)
    if work == "int8":
        return inference(quantised(name), photos(batch), tensors)
    model, x = (mlp(), torch.randn(batch, 784)) if name == "prelu_mlp" else (network(name), photos(batch))
    return (training if work == "train" else inference)(model, x, tensors)


def time_of(step: Step, seconds: float, calls: int) -> float:
    times: list[float] = []
    while sum(times) <= seconds:
        start = time.perf_counter()
        for _ in range(calls):
            step()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 4] / calls


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    work, name, tensors, batch = sys.argv[1:]
    step = load(work, name, tensors, int(batch))
    for command, *arguments in map(str.split, sys.stdin):
        if command == "result":
            print(*step().flatten()[:SAMPLE].tolist(), flush=True)
        elif command == "memory":
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, flush=True)
        elif work == "sizes":  # Each turn has every height and every width once, and is the same for each library.
            print(time_of(step, 0, 100), flush=True)
        else:
            print(time_of(step, float(arguments[0]), 1), flush=True)


if __name__ == "__main__":
    main()
