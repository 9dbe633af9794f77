"""Pooling. A window is its size, stride, padding and dilation, each with a value for every spatial axis."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import tenon
from tenon.torch._operator import Operator
from tenon.torch._tensors import empty_image

_BYTE_TAPS = 256


def _shape(x: Tensor, window: Sequence[Sequence[int]], ceil_mode: bool) -> list[int]:
    batch, channels, *lengths = x.shape
    shape = [batch, channels]
    for length, size, stride, padding, dilation in zip(lengths, *window, strict=True):
        last_start = length + 2 * padding - dilation * (size - 1) - 1
        if ceil_mode:  # A window may overhang, but not start in the padding at the end.
            last_start = torch.sym_min(last_start + stride - 1, length + padding - 1)
        if last_start < 0:
            raise ValueError(f"pool: x is {tuple(x.shape)}, too small for a window of {window[0]}")
        shape.append(last_start // stride + 1)
    return shape


def _options(x: Tensor, y: Tensor, window: Sequence[Sequence[int]], ceil_mode: bool) -> dict[str, Any]:
    options = dict(zip(("size", "stride", "padding", "dilation"), window, strict=True))
    if ceil_mode:
        options["padding_after"] = [
            (count - 1) * stride + dilation * (size - 1) + 1 - length - padding
            for length, count, size, stride, padding, dilation in zip(x.shape[2:], y.shape[2:], *window, strict=True)
        ]
    return options


class MaxPool(Operator):
    def reference(self, x: Tensor, ceil_mode: bool, *window: Any) -> Tensor:
        return getattr(functional, f"max_pool{x.dim() - 2}d")(x, *window, ceil_mode=ceil_mode)

    def output(self, x: Tensor, ceil_mode: bool, *window: Any) -> Tensor:
        return empty_image(_shape(x, window, ceil_mode), x)

    def saved(self, y: Tensor, x: Tensor, ceil_mode: bool, *window: Any) -> list[Tensor]:
        return [torch.empty_like(y, dtype=torch.uint8 if math.prod(window[0]) <= _BYTE_TAPS else torch.int32)]

    def forward(self, y: Tensor, saved: Any, x: Tensor, ceil_mode: bool, *window: Any) -> None:
        results: dict[str, Any] = {"out": (y, *saved), "return_indices": True} if saved else {"out": y}
        tenon.max_pool(x, **_options(x, y, window, ceil_mode), **results)

    def backward(self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, ceil_mode: bool, *window: Any) -> None:
        tenon.max_pool_backward(dy, saved[0], x.shape, out=gradients[0], **_options(x, dy, window, ceil_mode))


class AveragePool(Operator):
    def reference(self, x: Tensor, ceil_mode: bool, count_padding: bool, *window: Any) -> Tensor:
        return getattr(functional, f"avg_pool{x.dim() - 2}d")(x, *window, ceil_mode, count_padding)

    def output(self, x: Tensor, ceil_mode: bool, count_padding: bool, *window: Any) -> Tensor:
        if ceil_mode and count_padding:
            raise tenon.UnsupportedError("average_pool: ceil_mode does not go with count_padding")
        shape = _shape(x, _undilated(window), ceil_mode)
        return empty_image(shape, x) if x.dim() == 4 else x.new_empty(shape)  # As PyTorch lays them out.

    def forward(self, y: Tensor, saved: Any, x: Tensor, ceil_mode: bool, count_padding: bool, *window: Any) -> None:
        tenon.average_pool(x, count_padding=count_padding, out=y, **_options(x, y, _undilated(window), ceil_mode))

    def backward_reads_first(self, needs: Sequence[bool]) -> bool:
        return False

    def backward(
        self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, ceil_mode: bool, count_padding: bool, *window: Any
    ) -> None:
        options = _options(x, dy, _undilated(window), ceil_mode)
        tenon.average_pool_backward(dy, x.shape, count_padding=count_padding, out=gradients[0], **options)


def _undilated(window: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    return [*window, [1] * len(window[0])]


_WINDOW = "SymInt[] size, SymInt[] stride, SymInt[] padding"
max_pool = MaxPool("max_pool", f"Tensor x, bool ceil_mode, {_WINDOW}, SymInt[] dilation", saves=1)
average_pool = AveragePool("average_pool", f"Tensor x, bool ceil_mode, bool count_padding, {_WINDOW}")
