"""Linear layers and convolutions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import tenon
from tenon.torch._operator import Operator, or_omit
from tenon.torch._tensors import empty_image


def _rows(tensor: Tensor) -> Tensor:
    """A view, if `tensor` is one of our outputs."""
    return tensor if tensor.dim() == 2 else tensor.reshape(-1, tensor.shape[-1])


class Linear(Operator):
    def reference(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return torch.nn.functional.linear(x, weight, bias)

    def output(self, x: Tensor, weight: Any, bias: Tensor | None) -> Tensor:
        return x.new_empty((*x.shape[:-1], weight.shape[0]))

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, bias: Tensor | None) -> None:
        tenon.inner_product(_rows(x), weight, bias, out=_rows(y))

    def backward_reads_first(self, needs: Sequence[bool]) -> bool:
        return needs[1]

    def backward(self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> None:
        dx, dweight, dbias = gradients
        dy = _rows(dy)
        if dweight is not None:
            tenon.inner_product_backward_weights(_rows(x), dy, out=(dweight, or_omit(dbias)))
        elif dbias is not None:
            torch.sum(dy, 0, out=dbias)
        if dx is not None and (dx.dim() == 2 or dx.is_contiguous()):
            tenon.inner_product_backward_data(dy, weight, out=_rows(dx))
        elif dx is not None:
            tenon.copy(tenon.inner_product_backward_data(dy, weight).view_as(dx), out=dx)


def _options(
    stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int], groups: int, winograd: bool
) -> dict[str, Any]:
    algorithm = "fastest" if winograd else "direct"
    return {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups, "algorithm": algorithm}


class Convolution(Operator):
    def reference(self, x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
        transposed, output_padding, stride, padding, dilation, groups, _ = options
        return torch.convolution(x, weight, bias, stride, padding, dilation, transposed, output_padding, groups)

    def output(self, x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
        transposed, output_padding, stride, padding, dilation, groups, _ = options
        sizes, filters = x.shape, weight.shape
        shape = [sizes[0], filters[1] * groups if transposed else filters[0]]
        for axis, (size, taps) in enumerate(zip(sizes[2:], filters[2:], strict=True)):
            lost = dilation[axis] * (taps - 1) + 1 - 2 * padding[axis]
            step = stride[axis]
            shape.append((size - 1) * step + lost + output_padding[axis] if transposed else (size - lost) // step + 1)
        return empty_image(shape, x, weight)

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Any, bias: Tensor | None, *options: Any) -> None:
        transposed, _, *geometry = options
        if transposed:
            tenon.transposed_convolution(x, weight, bias, shape=y.shape, out=y, **_options(*geometry))
        else:
            tenon.convolution(x, weight, bias, out=y, **_options(*geometry))

    def backward(
        self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any
    ) -> None:
        transposed, _, *geometry = options
        dx, dweight, dbias = gradients
        if dweight is not None:
            weights = (
                tenon.transposed_convolution_backward_weights if transposed else tenon.convolution_backward_weights
            )
            weights(x, dy, weight.shape, out=(dweight, or_omit(dbias)), **_options(*geometry))
        elif dbias is not None:
            torch.sum(dy, [0, *range(2, dy.dim())], out=dbias)
        if dx is not None:
            data = tenon.transposed_convolution_backward_data if transposed else tenon.convolution_backward_data
            data(dy, weight, x.shape, out=dx, **_options(*geometry))


linear = Linear("linear", "Tensor x, Tensor weight, Tensor? bias")
convolution = Convolution(
    "convolution",
    "Tensor x, Tensor weight, Tensor? bias, bool transposed, SymInt[] output_padding, SymInt[] stride, "
    "SymInt[] padding, SymInt[] dilation, SymInt groups, bool winograd",
)
