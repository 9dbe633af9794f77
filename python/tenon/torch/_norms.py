"""Normalisations. Each saves its statistics as f32."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import tenon
from tenon.torch._operator import Operator, or_omit
from tenon.torch._tensors import image_format


def _statistics(x: Tensor, shape: Sequence[int], count: int = 2) -> list[Tensor]:
    return [x.new_empty(tuple(shape), dtype=torch.float32) for _ in range(count)]


def _results(y: Tensor, saved: Sequence[Tensor]) -> dict[str, Any]:
    return {"out": (y, *saved), "return_statistics": True} if saved else {"out": y}


def _gradients(dx: Tensor | None, dweight: Tensor | None, dbias: Tensor | None = None, *_: None) -> Any:
    return dx, or_omit(dweight), or_omit(dbias)


class ChannelNorm(Operator):
    def output(self, x: Tensor, *_: Any) -> Tensor:
        return torch.empty_like(x, memory_format=image_format(x))


class BatchNorm(ChannelNorm):
    def reference(self, x: Tensor, weight: Any, bias: Any, epsilon: float) -> Tensor:
        return functional.batch_norm(x, None, None, weight, bias, training=True, eps=epsilon)

    def saved(self, y: Tensor, *_: Any) -> list[Tensor]:
        return _statistics(y, y.shape[1:2])

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, bias: Any, epsilon: float) -> None:
        tenon.batch_norm(x, weight, bias, epsilon=epsilon, **_results(y, saved))

    def backward(
        self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, weight: Any, bias: Any, epsilon: float
    ) -> None:
        mean, variance = saved
        tenon.batch_norm_backward(x, mean, variance, dy, weight, epsilon=epsilon, out=_gradients(*gradients))


class BatchNormInference(ChannelNorm):
    def reference(self, x: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, epsilon: float) -> Tensor:
        return functional.batch_norm(x, mean, variance, weight, bias, eps=epsilon)

    def forward(self, y: Tensor, saved: Any, *arguments: Any) -> None:
        x, weight, bias, mean, variance, epsilon = arguments
        tenon.batch_norm_inference(x, mean.float(), variance.float(), weight, bias, epsilon=epsilon, out=y)

    def backward(self, dy: Tensor, saved: Any, gradients: Any, *arguments: Any) -> None:
        x, weight, _, mean, variance, epsilon = arguments
        if any(gradient is not None for gradient in gradients[3:]):
            raise RuntimeError("batch_norm_inference: the mean and the variance have no gradient")
        out = _gradients(*gradients)
        tenon.batch_norm_backward(
            x, mean.float(), variance.float(), dy, weight, epsilon=epsilon, fixed_statistics=True, out=out
        )


class GroupNorm(ChannelNorm):
    def reference(self, x: Tensor, weight: Any, bias: Any, groups: int, epsilon: float) -> Tensor:
        return functional.group_norm(x, groups, weight, bias, epsilon)

    def saved(self, y: Tensor, x: Tensor, weight: Any, bias: Any, groups: int, epsilon: float) -> list[Tensor]:
        return _statistics(x, (x.shape[0], groups))

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, bias: Any, groups: int, epsilon: float) -> None:
        tenon.group_norm(x, groups, weight, bias, epsilon=epsilon, **_results(y, saved))

    def backward(self, dy: Tensor, saved: Any, gradients: Any, *arguments: Any) -> None:
        (mean, variance), (x, weight, _, groups, epsilon) = saved, arguments
        tenon.group_norm_backward(x, groups, mean, variance, dy, weight, epsilon=epsilon, out=_gradients(*gradients))


class LayerNorm(Operator):
    def reference(self, x: Tensor, weight: Any, bias: Any, axes: int, epsilon: float) -> Tensor:
        return functional.layer_norm(x, x.shape[-axes:], weight, bias, epsilon)

    def output(self, x: Tensor, *_: Any) -> Tensor:
        return torch.empty_like(x, memory_format=torch.contiguous_format)

    def saved(self, y: Tensor, x: Tensor, weight: Any, bias: Any, axes: int, epsilon: float) -> list[Tensor]:
        return _statistics(x, x.shape[:-axes])

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, bias: Any, axes: int, epsilon: float) -> None:
        tenon.layer_norm(x, weight, bias, epsilon=epsilon, axis=-axes, **_results(y, saved))

    def backward(self, dy: Tensor, saved: Any, gradients: Any, *arguments: Any) -> None:
        (mean, variance), (x, weight, _, axes, epsilon) = saved, arguments
        out = _gradients(*gradients)
        tenon.layer_norm_backward(x, mean, variance, dy, weight, epsilon=epsilon, axis=-axes, out=out)


class RmsNorm(Operator):
    def reference(self, x: Tensor, weight: Any, axes: int, epsilon: float) -> Tensor:
        return functional.rms_norm(x, x.shape[-axes:], weight, epsilon)

    def output(self, x: Tensor, *_: Any) -> Tensor:
        return torch.empty_like(x, memory_format=torch.contiguous_format)

    def saved(self, y: Tensor, x: Tensor, weight: Any, axes: int, epsilon: float) -> list[Tensor]:
        return _statistics(x, x.shape[:-axes], 1)

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, axes: int, epsilon: float) -> None:
        tenon.rms_norm(x, weight, epsilon=epsilon, axis=-axes, **_results(y, saved))

    def backward(
        self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, weight: Any, axes: int, epsilon: float
    ) -> None:
        tenon.rms_norm_backward(x, saved[0], dy, weight, epsilon=epsilon, axis=-axes, out=_gradients(*gradients))


_AFFINE = "Tensor x, Tensor? weight, Tensor? bias"
batch_norm = BatchNorm("batch_norm", f"{_AFFINE}, float epsilon", saves=2)
batch_norm_inference = BatchNormInference(
    "batch_norm_inference", f"{_AFFINE}, Tensor mean, Tensor variance, float epsilon"
)
group_norm = GroupNorm("group_norm", f"{_AFFINE}, SymInt groups, float epsilon", saves=2)
layer_norm = LayerNorm("layer_norm", f"{_AFFINE}, int axes, float epsilon", saves=2)
rms_norm = RmsNorm("rms_norm", "Tensor x, Tensor? weight, int axes, float epsilon", saves=1)
