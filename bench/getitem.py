"""Times Tenon's libMIOpen.so.1 beside PyTorch's three ways to add rows. LIST is a name in bench/cases, or a file."""

import argparse
import ctypes
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import method
import numpy as np
import torch

DATA_TYPES = {"f32": torch.float32, "f64": torch.float64, "bf16": torch.bfloat16, "f16": torch.float16}
MIOPEN_TYPES = {torch.float16: 0, torch.float32: 1, torch.int32: 2, torch.bfloat16: 5, torch.float64: 6, torch.int64: 9}
PEERS = ["index_put_", "index_add_", "scatter_add_"]
ZIPF_EXPONENT = 1.1

Call = Callable[[], object]


def converted(argument: object) -> object:
    """`argument` in the form that ctypes would otherwise give it anew on every call."""
    return ctypes.c_void_p.from_param(argument.value) if isinstance(argument, ctypes.c_void_p) else argument


class Miopen:
    """The few calls of MIOpen's API that the list needs."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.tenon_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.check(self.library.miopenCreate(ctypes.byref(self.handle)))

    def check(self, status: int) -> None:
        if status != 0:
            sys.exit(self.library.tenon_last_error().decode())

    @contextmanager
    def described(self, tensor: torch.Tensor) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_void_p]]:
        """A packed tensor's descriptor and data."""
        descriptor = ctypes.c_void_p()
        self.check(self.library.miopenCreateTensorDescriptor(ctypes.byref(descriptor)))
        lengths = (ctypes.c_int * tensor.dim())(*tensor.shape)
        kind = MIOPEN_TYPES[tensor.dtype]
        self.check(self.library.miopenSetTensorDescriptor(descriptor, kind, tensor.dim(), lengths, None))
        yield descriptor, ctypes.c_void_p(tensor.data_ptr())
        self.check(self.library.miopenDestroyTensorDescriptor(descriptor))

    @contextmanager
    def getitem_backward(self, dx: torch.Tensor, index: torch.Tensor, dy: torch.Tensor) -> Iterator[Call]:
        """A call that adds `dy` into `dx[index]`."""
        error = torch.zeros(1, dtype=torch.int32)
        with ExitStack() as stack:
            rows, table, flags, ids = (stack.enter_context(self.described(t)) for t in (dy, dx, error, index))
            indices = (1, ctypes.byref(ids[0]), ctypes.byref(ids[1]))
            no_workspace, axes, no_slices = (None, ctypes.c_size_t()), (1, (ctypes.c_int32 * 1)(0)), (0, None, 0)
            arguments = (self.handle, *no_workspace, *rows, *indices, *table, *flags, *axes, *no_slices)
            call = partial(self.library.miopenGetitemBackward, *map(converted, arguments))
            self.check(call())
            yield call


def draw(case: str) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """dx, the int64 index and dy. Rows of width 1 are vectors, which PyTorch adds fastest."""
    _, _, kind, distribution, sizes = case.split()
    count, rows, width = map(int, sizes.split("x"))
    random = np.random.default_rng(0)
    index = random.integers(rows, size=count) if distribution == "uniform" else random.zipf(ZIPF_EXPONENT, count) - 1
    row = (width,) if width > 1 else ()
    dy = torch.from_numpy(random.random((count, *row), dtype=np.float32) * 2 - 1).to(DATA_TYPES[kind])
    return torch.zeros((rows, *row), dtype=dy.dtype), torch.from_numpy(index % rows), dy


def checker(dx: torch.Tensor, index: torch.Tensor, dy: torch.Tensor) -> Callable[[Call], bool]:
    """Tells whether a call computes the gradient, to within a few roundings of the largest sum."""
    rows, compact = index.unique(return_inverse=True)
    wide = torch.promote_types(dy.dtype, torch.float32)
    expected = torch.zeros((len(rows), *dy.shape[1:]), dtype=wide).index_add_(0, compact, dy.to(wide))
    tolerance = max(4 * torch.finfo(dy.dtype).eps, 1e-4) * float(expected.abs().max())

    def is_right(call: Call) -> bool:
        dx.index_fill_(0, rows, 0)
        call()
        return bool((dx[rows].to(wide) - expected).abs().max() <= tolerance)

    return is_right


def plain_copy(dx: torch.Tensor, index: torch.Tensor, dy: torch.Tensor) -> Call:
    """A copy that reads and writes as many bytes as the gradient must."""
    moved = dy.nbytes + index.nbytes + 2 * len(index.unique()) * dx[0].nbytes
    source = torch.ones(moved // 8)
    return partial(torch.empty_like(source).copy_, source)


def turn(call: Call, seconds: float) -> float:
    """The lower quartile of a call's times."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.quantiles(times, method="inclusive")[0]


def time_case(case: str, miopen: Miopen, options: argparse.Namespace) -> tuple[dict[str, float], list[str]]:
    """Every contender's time, and the peers that get `case` right. All read the same indices and buffers."""
    dx, index, dy = draw(case)
    is_right = checker(dx, index, dy)
    spread = index if dy.dim() == 1 else index[:, None].expand_as(dy)
    with miopen.getitem_backward(dx, index, dy) as tenon:
        calls: dict[str, Call] = {
            "index_put_": partial(dx.index_put_, (index,), dy, accumulate=True),
            "index_add_": partial(dx.index_add_, 0, index, dy),
            "scatter_add_": partial(dx.scatter_add_, 0, spread, dy),
            "Tenon": tenon,
            "limit": plain_copy(dx, index, dy),
        }
        if not is_right(tenon):
            sys.exit(f"{case}: Tenon's result is wrong")
        right = [peer for peer in PEERS if is_right(calls[peer])]
        turns = {name: partial(turn, call, options.seconds) for name, call in calls.items()}
        return method.take_turns(turns, options.rounds), right


def run_list(name: str, threads: int, miopen: Miopen, options: argparse.Namespace) -> None:
    torch.set_num_threads(threads)
    miopen.library.omp_set_num_threads(threads)  # Found in whichever OpenMP library Tenon loaded.
    heading = f"\n{name}, {threads} thread(s), run in us".ljust(49)
    method.print_row(heading, [*PEERS, "Tenon", "index_put_", "fastest", "of limit"])
    ratios: dict[str, list[float]] = {"index_put_": [], "the fastest": []}
    for case in method.progress(method.read_cases(name, options.only)):
        times, right = time_case(case, miopen, options)
        cells = [method.microseconds(times[peer]) + ("" if peer in right else "*") for peer in PEERS]
        cells.append(method.microseconds(times["Tenon"]))
        for against, peers in {"index_put_": {"index_put_"} & set(right), "the fastest": set(right)}.items():
            paces = [times[peer] / times["Tenon"] for peer in peers]
            ratios[against] += [min(paces)] if paces else []
            cells.append(f"{min(paces):.2f}" if paces else "-")
        method.print_row(case, [*cells, f"{times['limit'] / times['Tenon']:.0%}"])
    for against, values in ratios.items():
        print(f"{name} against {against}: {method.summary(values)}; uncapped {method.summary(values, math.inf)}")
    method.record(name, threads, ratios["the fastest"], options)


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("lists", metavar="LIST", nargs="+")
    options = parser.parse_args()
    os.environ |= method.isa_settings(options.isa)
    miopen = Miopen(options.library / "libMIOpen.so.1")
    for name in options.lists:
        for threads in options.threads:
            run_list(name, threads, miopen, options)
    print("* The result is wrong, so it sets no pace.")


if __name__ == "__main__":
    main()
