"""Embeddings and activations."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

import tenon
from tenon.torch._operator import Operator, or_omit

_GELUS: dict[str, Literal["gelu", "gelu_tanh"]] = {"none": "gelu", "tanh": "gelu_tanh"}


class Embedding(Operator):
    def reference(self, weight: Tensor, ids: Tensor, padding_id: int | None) -> Tensor:
        return functional.embedding(ids, weight, padding_id)

    def output(self, weight: Tensor, ids: Tensor, padding_id: int | None) -> Tensor:
        return weight.new_empty((*ids.shape, weight.shape[1]))

    def forward(self, y: Tensor, saved: Any, weight: Tensor, ids: Tensor, padding_id: int | None) -> None:
        if ids.numel() and (least := int(ids.min())) < 0:  # In a subscript it would count from the end.
            raise IndexError(f"embedding: the index {least} is negative")
        tenon.getitem(weight, ids, out=y)

    def backward_reads_first(self, needs: Sequence[bool]) -> bool:
        return False

    def backward(
        self, dy: Tensor, saved: Any, gradients: Any, weight: Tensor, ids: Tensor, padding_id: int | None
    ) -> None:
        tenon.getitem_backward(dy, ids, weight.shape, out=gradients[0])
        if padding_id is not None:
            gradients[0][padding_id] = 0


def _slope_axis(weight: Tensor) -> int | None:
    return 1 if weight.numel() > 1 else None


class Prelu(Operator):
    def reference(self, x: Tensor, weight: Tensor) -> Tensor:
        return torch.prelu(x, weight)

    def output(self, x: Tensor, weight: Tensor) -> Tensor:
        return torch.empty_like(x)

    def forward(self, y: Tensor, saved: Any, x: Tensor, weight: Tensor) -> None:
        tenon.prelu(x, weight, axis=_slope_axis(weight), out=y)

    def backward(self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, weight: Tensor) -> None:
        dx, dweight = gradients
        tenon.prelu_backward(x, weight, dy, axis=_slope_axis(weight), out=(or_omit(dx), or_omit(dweight)))


class Gelu(Operator):
    def reference(self, x: Tensor, approximate: str) -> Tensor:
        return functional.gelu(x, approximate=approximate)

    def output(self, x: Tensor, approximate: str) -> Tensor:
        return torch.empty_like(x)

    def forward(self, y: Tensor, saved: Any, x: Tensor, approximate: str) -> None:
        tenon.activation(_GELUS[approximate], x, out=y)

    def backward(self, dy: Tensor, saved: Any, gradients: Any, x: Tensor, approximate: str) -> None:
        tenon.activation_backward(_GELUS[approximate], x, dy, out=gradients[0])


embedding = Embedding("embedding", "Tensor weight, Tensor ids, SymInt? padding_id")
prelu = Prelu("prelu", "Tensor x, Tensor weight")
gelu = Gelu("gelu", "Tensor x, str approximate")
