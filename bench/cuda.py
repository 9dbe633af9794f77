"""Times Tenon's CUDA back end beside PyTorch, on the same tensors and stream. scripts/gpu-check runs it."""

import argparse
import ctypes
import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import getitem
import method
import torch

Call = Callable[[], object]

TYPES = [torch.float32, torch.float64, torch.bfloat16, torch.float16, torch.int64, torch.int32]  # As in tenon::Type.
OPERATORS = ["prelu fwd", "prelu bwd", "getitem bwd", "ip fwd", "ip bwd_d", "ip bwd_w", "matmul"]  # As in the bridge.
CALLS_IN_A_BATCH = 5


@dataclass
class Contest:
    """One case: Tenon's tensors, and PyTorch's way to the same results."""

    inputs: list[torch.Tensor]
    outputs: list[torch.Tensor]
    peer: Call
    expected: list[torch.Tensor]
    bytes_moved: int = 0  # Where memory is the limit.


def bind(library: ctypes.CDLL, case: str, tensors: list[torch.Tensor]) -> Call:
    words: list[int] = []
    for tensor in tensors:
        unused = [0] * (4 - tensor.dim())
        words += [tensor.data_ptr(), TYPES.index(tensor.dtype), tensor.get_device(), tensor.dim()]
        words += [*tensor.shape, *unused, *tensor.stride(), *unused]
    stream = torch.cuda.current_stream().cuda_stream if tensors[0].is_cuda else None
    operator = next(number for number, name in enumerate(OPERATORS) if case.startswith(name))
    arguments = (operator, (ctypes.c_int64 * len(words))(*words), ctypes.c_void_p(stream))
    return partial(library.tenon_bench_run, *arguments)


def random(shape: list[int], kind: str, device: str) -> torch.Tensor:
    return torch.empty(shape, dtype=getitem.DATA_TYPES[kind], device=device).uniform_(-1, 1)


def prelu(case: str, device: str) -> Contest:
    _, direction, kind, layout, dims, alpha_dims = case.split()
    order = torch.channels_last if layout == "nhwc" else torch.contiguous_format
    x = random([int(size) for size in dims.split("x")], kind, device).contiguous(memory_format=order)
    alpha = random([int(alpha_dims.split("x")[1])], kind, device)
    size = x.numel() * x.element_size()
    if direction == "fwd":
        forward = partial(torch.prelu, x, alpha)
        return Contest([x, alpha], [torch.empty_like(x)], forward, [forward()], 2 * size)
    dy = torch.empty_like(x).uniform_(-1, 1)
    leaves = [x.detach().requires_grad_(), alpha.detach().requires_grad_()]
    backward = partial(torch.autograd.grad, torch.prelu(*leaves), leaves, dy, retain_graph=True)
    terms = x.clamp(max=0).float().mul_(dy)
    dalpha = terms.sum((0, 2, 3)) if len(alpha) > 1 else terms.sum().reshape(1)
    outputs = [torch.empty_like(x), torch.empty_like(alpha)]
    return Contest([x, alpha, dy], outputs, backward, [backward()[0], dalpha], 3 * size)


def index_gradient(case: str, device: str) -> Contest:
    dx, index, dy = (tensor.to(device) for tensor in getitem.draw(case))
    expected = torch.zeros_like(dx, dtype=torch.float32).index_add_(0, index, dy.float())
    return Contest([dy, index], [dx], partial(dx.index_put_, (index,), dy, accumulate=True), [expected])


def inner_product(case: str, device: str) -> Contest:
    _, direction, kind, _, sizes = case.split()
    batch, inputs, outputs = map(int, sizes.split("x"))
    x, w, b, dy = (
        random(shape, kind, device) for shape in ([batch, inputs], [outputs, inputs], [outputs], [batch, outputs])
    )
    passes: dict[str, tuple[list[torch.Tensor], Callable[[], list[torch.Tensor]]]] = {
        "fwd": ([x, w, b], lambda: [torch.nn.functional.linear(x, w, b)]),
        "bwd_d": ([dy, w], lambda: [dy @ w]),
        "bwd_w": ([x, dy], lambda: [dy.T @ x, dy.sum(0)]),
    }
    tensors, peer = passes[direction]
    expected = peer()
    return Contest(tensors, [torch.empty_like(result) for result in expected], peer, expected)


def matmul(case: str, device: str) -> Contest:
    _, kind, *operands = case.split()
    factors = [random([int(size) for size in text.removesuffix(":t").split("x")], kind, device) for text in operands]
    a, b = (x.mT.contiguous().mT if text.endswith(":t") else x for x, text in zip(factors, operands, strict=True))
    peer = partial(torch.matmul, a, b)
    expected = peer()
    return Contest([a, b], [torch.empty_like(expected)], peer, [expected])


def check(case: str, contest: Contest, tenon: Call) -> None:
    """Exits unless Tenon's result is right, and has the same bits twice."""
    runs = []
    for _ in range(2):
        for output in contest.outputs:
            output.zero_()
        if not tenon():
            sys.exit(f"{case}: Tenon failed")
        runs.append([output.clone() for output in contest.outputs])
    for first, second, expected in zip(*runs, contest.expected, strict=True):
        tolerance = max(4 * torch.finfo(first.dtype).eps, 1e-3) * float(expected.abs().max())
        if not torch.equal(first, second) or not float((first - expected).abs().max()) <= tolerance:
            sys.exit(f"{case}: Tenon's result is wrong, or changes from run to run")


def turn(call: Call, wait: Call, seconds: float) -> float:
    """The lower quartile of a call's times, from batches that are queued and then waited for."""

    def batch() -> None:
        for _ in range(CALLS_IN_A_BATCH):
            call()
        wait()

    wait()
    return getitem.turn(batch, seconds) / CALLS_IN_A_BATCH


def time_case(case: str, library: ctypes.CDLL, options: argparse.Namespace) -> dict[str, float]:
    families = {"prelu": prelu, "getitem": index_gradient, "ip": inner_product, "matmul": matmul}
    contest = families[case.split()[0]](case, options.device)
    tenon = bind(library, case, contest.inputs + contest.outputs)
    check(case, contest, tenon)
    calls = {"PyTorch": contest.peer, "Tenon": tenon}
    if contest.bytes_moved:
        source = torch.zeros(contest.bytes_moved // 2, dtype=torch.uint8, device=options.device)
        calls["copy"] = partial(torch.empty_like(source).copy_, source)
    wait = torch.cuda.synchronize if options.device == "cuda" else lambda: None
    turns = {name: partial(turn, call, wait, options.seconds) for name, call in calls.items()}
    return method.take_turns(turns, options.rounds)


def lists() -> Iterator[tuple[str, list[str]]]:
    for direction in ("fwd", "bwd"):
        shapes = [f"{layout} 512x64x112x112 1x{slopes}x1x1" for layout in ("nchw", "nhwc") for slopes in (1, 64)]
        yield f"prelu {direction}", [f"prelu {direction} f16 {shape}" for shape in shapes]
    yield "getitem", method.read_cases("getitem", "")
    layers = method.read_cases("inner_product_f32", "plain")
    for kind in ("f32", "bf16"):
        yield f"inner product {kind}", [case.replace("f32", kind) for case in layers]
    yield "matmul", method.read_cases("matmul", r"^matmul (f32|bf16)( [\dx]+(:t)?){2}$")
    large = ["4096x4096 4096x4096", "32x12x512x64 32x12x64x512:t", "32x512x768 768x3072", "64x1x64x64 1x16x64x64"]
    yield "large matmul", [f"matmul {kind} {shapes}" for kind in ("f32", "bf16") for shapes in large]


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries this script out")
    parser.set_defaults(rounds=3)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = False
    library = ctypes.CDLL(str(Path(options.library, "libtenon_cuda_bench.so")))
    library.tenon_bench_run.restype = ctypes.c_bool
    for name, cases in lists():
        method.print_row(f"\n{name}, in us".ljust(49), ["PyTorch", "Tenon", "ratio", "of a copy"])
        ratios = []
        for case in filter(re.compile(options.only).search, cases):
            times = time_case(case, library, options)
            ratios.append(times["PyTorch"] / times["Tenon"])
            share = f"{times['copy'] / times['Tenon']:.0%}" if "copy" in times else "-"
            cells = [method.microseconds(times[contender]) for contender in ("PyTorch", "Tenon")]
            method.print_row(case, [*cells, f"{ratios[-1]:.2f}", share])
        print(f"{name}: {method.summary(ratios)}; uncapped {method.summary(ratios, math.inf)}")


if __name__ == "__main__":
    main()
