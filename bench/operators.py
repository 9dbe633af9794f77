"""Times single operators from Python, beside PyTorch's. Both allocate their results. See bench/cases/operators.txt."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

import method
import tenon
import torch
from getitem import turn
from torch import Tensor
from torch.nn import functional

Call = Callable[[], Tensor]
# PyTorch's call and Tenon's. The numbers are those that follow the shape in a case.
Contest = Callable[[Tensor, bool, Sequence[int]], tuple[Call, Call]]
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16, "f64": torch.float64}
TOLERANCES = {torch.float32: 1e-3, torch.bfloat16: 3e-2, torch.float16: 4e-3, torch.float64: 1e-10}
aten = torch.ops.aten


def glu(x: Tensor, backward: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    (axis,) = numbers or [-1]
    dy = functional.glu(x, axis)
    if backward:
        return lambda: aten.glu_backward(dy, x, axis), lambda: tenon.glu_backward(x, dy, axis=axis)
    return lambda: functional.glu(x, axis), lambda: tenon.glu(x, axis=axis)


def rope(x: Tensor, backward: bool, _: Sequence[int]) -> tuple[Call, Call]:
    """x is [batch, positions, heads, width]. PyTorch has no such operator, and is quickest on complex numbers."""
    angles = 100 * torch.rand(x.shape[1], 1, x.shape[3] // 2)
    turns = torch.polar(torch.ones_like(angles), -angles if backward else angles)
    cos, sin = (table.repeat_interleave(2, -1) for table in (angles.cos(), angles.sin()))

    def theirs() -> Tensor:
        return (
            torch.view_as_real(torch.view_as_complex(x.float().unflatten(-1, (-1, 2))) * turns).flatten(-2).to(x.dtype)
        )

    return theirs, lambda: (tenon.rope_backward if backward else tenon.rope)(x, cos, sin)


def kth_value(x: Tensor, _: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    (axis,) = numbers or [-1]
    k = x.shape[axis] // 3 + 1
    return lambda: x.kthvalue(k, axis)[0], lambda: tenon.kth_value(x, k, axis=axis)[0]


def soft_margin(x: Tensor, backward: bool, _: Sequence[int]) -> tuple[Call, Call]:
    target, dloss, scale = torch.randn_like(x).sign(), torch.ones((), dtype=x.dtype), 1 / x.numel()
    if backward:
        return lambda: aten.soft_margin_loss_backward(dloss, x, target, 1), lambda: tenon.soft_margin_loss_backward(
            x, target, dloss, scale=scale
        )
    return lambda: functional.soft_margin_loss(x, target), lambda: tenon.soft_margin_loss(
        x, target, sum=True, scale=scale
    )


def multi_margin(x: Tensor, backward: bool, _: Sequence[int]) -> tuple[Call, Call]:
    labels, dloss = torch.randint(x.shape[1], x.shape[:1]), torch.rand(len(x))
    if backward:
        return lambda: aten.multi_margin_loss_backward(
            dloss, x, labels, 1, 1, None, 0
        ), lambda: tenon.multi_margin_loss_backward(x, labels, dloss)
    return lambda: functional.multi_margin_loss(x, labels, reduction="none"), lambda: tenon.multi_margin_loss(x, labels)


def ctc(x: Tensor, backward: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    """From logits, with as many labels for each sample as the case's number. `bwd` is the loss and its gradient."""
    (steps, batch, classes), (count,) = x.shape, numbers or [len(x) // 5]
    labels, counts, lengths = (
        torch.randint(1, classes, (batch, count)),
        torch.full((batch,), count),
        torch.full((batch,), steps),
    )
    leaf = x.detach().requires_grad_(backward)

    def theirs() -> Tensor:
        loss = functional.ctc_loss(leaf.log_softmax(2), labels, lengths, counts, reduction="none")
        return torch.autograd.grad(loss.sum(), leaf)[0] if backward else loss

    return theirs, lambda: tenon.ctc_loss(x, labels, counts, lengths, out=(None, None if backward else False))[backward]


def dropout(x: Tensor, backward: bool, _: Sequence[int]) -> tuple[Call, Call]:
    """The two draw differently, so of the forward pass only the greatest result of many ones is compared."""
    mask, ones = torch.rand(x.shape) > 0.1, torch.ones_like(x)
    if backward:
        return lambda: aten.native_dropout_backward(x, mask, 1 / 0.9), lambda: tenon.masked_dropout(x, mask, 0.1)
    return lambda: functional.dropout(ones, 0.1).flatten()[:64].max(), lambda: tenon.dropout(ones, 0.1).flatten()[
        :64
    ].max()


def adam(amsgrad: bool, x: Tensor, _: bool, __: Sequence[int]) -> tuple[Call, Call]:
    ours, fused = ([x.clone(), *(x.abs() for _ in range(3))] for _ in range(2))
    step = torch.tensor(9.0)
    settings = {"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.01, "eps": 1e-8, "maximize": False}

    def theirs() -> Tensor:
        weights, mean, square, greatest = ([state] for state in fused)
        torch._fused_adamw_(weights, [x], mean, square, greatest * amsgrad, [step], amsgrad=amsgrad, **settings)
        return fused[0]

    def mine() -> Tensor:
        tenon.adamw(x, 9, ours[0], ours[1], ours[2], weight_decay=0.01, max_mean_square=ours[3] if amsgrad else None)
        return ours[0]

    return theirs, mine


def group_norm(x: Tensor, _: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    (groups,), (scale, shift) = numbers or [1], torch.randn(2, x.shape[1]).to(x.dtype)
    return partial(functional.group_norm, x, groups, scale, shift), partial(tenon.group_norm, x, groups, scale, shift)


def rms_norm(x: Tensor, backward: bool, _: Sequence[int]) -> tuple[Call, Call]:
    scale, dy = torch.randn(x.shape[-1]).to(x.dtype), torch.randn_like(x)
    if not backward:
        return partial(functional.rms_norm, x, scale.shape, scale, 1e-5), partial(tenon.rms_norm, x, scale)
    leaves = [tensor.detach().requires_grad_() for tensor in (x, scale)]
    y = functional.rms_norm(leaves[0], scale.shape, leaves[1], 1e-5)
    mean_square = tenon.rms_norm(x, return_statistics=True)[1]

    def theirs() -> Tensor:
        return torch.autograd.grad(y, leaves, dy, retain_graph=True)[0]

    return theirs, lambda: tenon.rms_norm_backward(x, mean_square, dy, scale, out=(None, None, False))[0]


def concat(x: Tensor, _: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    """Of three tensors in the case's shape."""
    (axis,), inputs = numbers or [-1], [x, x + 1, x + 2]
    return partial(torch.cat, inputs, axis), partial(tenon.concat, inputs, axis=axis)


def reduction(name: str, x: Tensor, _: bool, numbers: Sequence[int]) -> tuple[Call, Call]:
    (axis,) = numbers or [-1]
    return {
        "sum": (lambda: x.sum(axis), lambda: tenon.reduce("sum", x, axis=axis)),
        "nansum": (lambda: x.nansum(axis), lambda: tenon.reduce("sum", x, axis=axis, nan_as=0)),
        "amax": (lambda: x.norm(torch.inf, axis), lambda: tenon.reduce("maximum", x, axis=axis, magnitudes=True)),
        "argmax": (lambda: x.argmax(axis), lambda: tenon.arg_max(x, axis=axis)),
    }[name]


CONTESTS: dict[str, Contest] = {
    **{contest.__name__: contest for contest in (glu, rope, kth_value, soft_margin, multi_margin, ctc, dropout)},
    **{contest.__name__: contest for contest in (group_norm, rms_norm, concat)},
    **{name: partial(adam, name == "amsgrad") for name in ("adamw", "amsgrad")},
    **{name: partial(reduction, name) for name in ("sum", "nansum", "amax", "argmax")},
}


def time_case(case: str, options: argparse.Namespace) -> float:
    """Prints the case's row, and returns its ratio."""
    _, name, direction, kind, sizes, *numbers = case.split()
    torch.manual_seed(0)
    x = torch.randn([int(size) for size in sizes.split("x")]).to(TYPES[kind])
    calls = CONTESTS[name](x, direction == "bwd", [int(number) for number in numbers])
    wanted, found = (call().double() for call in calls)
    if not (found - wanted).abs().max() <= TOLERANCES[x.dtype] * wanted.abs().max():
        sys.exit(f"{case}: Tenon's result differs from PyTorch's")
    del wanted, found
    turns = {who: partial(turn, call, options.seconds) for who, call in zip(["PyTorch", "Tenon"], calls, strict=True)}
    times = method.take_turns(turns, options.rounds)
    ratio: float = times["PyTorch"] / times["Tenon"]
    method.print_row(case, [*map(method.microseconds, times.values()), f"{ratio:.2f}"])
    return ratio


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("list", metavar="LIST")
    options = parser.parse_args()
    os.environ |= method.isa_settings(options.isa)
    cases = method.read_cases(options.list, options.only)
    for threads in options.threads:
        torch.set_num_threads(threads)
        print(f"\n{options.list}, {threads} thread(s), run in us")
        method.print_row("", [f"PyTorch {torch.__version__.rsplit('.', 1)[0]}", "Tenon", "ratio"])
        ratios = [time_case(case, options) for case in method.progress(cases)]
        print(f"{options.list}: {method.summary(ratios)}")
        method.record(options.list, threads, ratios, options)


if __name__ == "__main__":
    main()
