"""What each kind of layer does once it is on Tenon. A call that Tenon cannot take goes to the layer's own `forward`."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling

import tenon
from tenon.torch import _elementwise, _norms, _pools, _products
from tenon.torch._operator import accepts, needs_gradient
from tenon.torch._tensors import is_plain


class Layer(nn.Module):
    """Goes in front of a layer's own class, in the class that `moved_class` makes."""

    def obstacle(self) -> str | None:
        """The option of this layer that Tenon lacks."""
        return None

    def _get_name(self) -> str:
        return f"tenon.{type(self).__name__}"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        state: Any = self.__getstate__()
        state.pop("_frozen", None)
        return _new_layer, type(self).__bases__, state


_moved_classes: dict[type, type] = {}


def moved_class(kind: type[Layer], original: type) -> type:
    if original not in _moved_classes:
        # Libraries tell layers apart by the name of their class, and torch.fx by its module.
        attributes = {"__module__": original.__module__, "axes": _axes(original)}
        _moved_classes[original] = type(original.__name__, (kind, original), attributes)
    return _moved_classes[original]


def _axes(original: type) -> int | None:
    """The number of spatial axes, which only the name of PyTorch's class tells."""
    names = [base.__name__ for base in original.__mro__ if base.__module__.startswith("torch.nn.modules.")]
    return {"1d": 1, "2d": 2, "3d": 3}.get(names[0][-2:])


def _new_layer(kind: type[Layer], original: type) -> Any:
    return object.__new__(moved_class(kind, original))


class Product(Layer):
    """A layer whose weights can be packed."""

    # The packed weights, the storage that they came from, and its stamp. Holding the storage keeps its address unique.
    _frozen: tuple[Any, Any, tuple[Any, ...]] | None = None

    def pack(self, weight: Tensor) -> Any:
        raise NotImplementedError

    def freeze(self) -> None:
        weight = self.weight
        self._frozen = (
            (self.pack(weight.detach()), weight.untyped_storage(), _stamp(weight)) if accepts(weight) else None
        )

    def packed(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
        """The packed weights, if they serve this call."""
        if is_compiling() or self._frozen is None:
            return None
        packed, _, stamp = self._frozen
        # A fused optimiser writes without a trace, so a pass that may lead to a step counts as a change.
        if stamp != _stamp(weight) or needs_gradient([weight]):
            self._frozen = None
            warnings.warn("A frozen layer was changed or run for training, so it is no longer frozen.", stacklevel=1)
            return None
        return None if needs_gradient([x, bias]) else packed


def _stamp(weight: Tensor) -> tuple[Any, ...]:
    return weight.data_ptr(), weight.stride(), weight.shape, None if weight.is_inference() else weight._version


class Linear(Product):
    def pack(self, weight: Tensor) -> Any:
        return tenon.PackedWeights(weight)

    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(input, weight, bias):
            return super().forward(input)
        if packed := self.packed(input, weight, bias):
            return _products.linear.infer(input, packed, bias)
        return _products.linear(input, weight, bias)


class InputMajorLinear(Product):
    """The `Conv1D` of transformers, whose weights are [inputs, outputs]."""

    def pack(self, weight: Tensor) -> Any:
        return tenon.PackedWeights(weight.t())

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(x, weight, bias):
            return super().forward(x)
        if packed := self.packed(x, weight, bias):
            return _products.linear.infer(x, packed, bias)
        return _products.linear(x, weight.t(), bias)


class Convolution(Layer):
    winograd = True

    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(input, weight, bias) or input.dim() != weight.dim():
            return super().forward(input)
        ends = self._reversed_padding_repeated_twice
        padding = ends[-2::-2] if isinstance(self.padding, str) else self.padding
        if self.padding_mode != "zeros" or ends[::2] != ends[1::2]:
            input = nn.functional.pad(input, ends, "constant" if self.padding_mode == "zeros" else self.padding_mode)
            padding = [0] * len(padding)
        return self.convolve(input, weight, bias, padding, self.output_padding)

    def convolve(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, padding: Sequence[int], output_padding: Sequence[int]
    ) -> Tensor:
        geometry = self.transposed, output_padding, self.stride, padding, self.dilation, self.groups
        return _products.convolution(x, weight, bias, *geometry, self.winograd)


class TransposedConvolution(Convolution):
    def obstacle(self) -> str | None:
        fits = all(extra < stride for extra, stride in zip(self.output_padding, self.stride, strict=True))
        return None if fits else "output_padding is not less than the stride"

    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(input, weight, bias) or input.dim() != weight.dim() or self.obstacle():
            return super(Convolution, self).forward(input, output_size)
        window = self.stride, self.padding, self.kernel_size, input.dim() - 2, self.dilation
        return self.convolve(input, weight, bias, self.padding, self._output_padding(input, output_size, *window))


class Embedding(Layer):
    def obstacle(self) -> str | None:
        if self.max_norm is not None:
            return "max_norm"
        return "sparse" if self.sparse else "scale_grad_by_freq" if self.scale_grad_by_freq else None

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        if not (accepts(weight) and is_plain(input) and input.dtype in (torch.int32, torch.int64)) or self.obstacle():
            return super().forward(input)
        return _elementwise.embedding(weight, input, self.padding_idx)


class Prelu(Layer):
    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        return _elementwise.prelu(input, weight) if accepts(input, weight) else super().forward(input)


class Gelu(Layer):
    approximate = "none"

    def forward(self, input: Tensor) -> Tensor:
        return _elementwise.gelu(input, self.approximate) if accepts(input) else super().forward(input)


class TanhGelu(Gelu):
    approximate = "tanh"


class BatchNorm(Layer):
    def forward(self, input: Tensor) -> Tensor:
        weight, bias, mean, variance = self.weight, self.bias, self.running_mean, self.running_var
        # PyTorch refuses one value for each channel in training, and says why.
        if not accepts(input, weight, bias, mean, variance) or input.dim() < 2 or input.numel() == input.shape[1]:
            return super().forward(input)
        self._check_input_dim(input)
        if not self.training and mean is not None:
            if torch.is_grad_enabled():  # A training pass may move them before the backward pass reads them.
                mean, variance = mean.clone(), variance.clone()
            return _norms.batch_norm_inference(input, weight, bias, mean, variance, self.eps)
        y, batch_mean, batch_variance = _norms.batch_norm.results(input, weight, bias, self.eps)
        if self.training and self.track_running_stats and mean is not None:
            self.track(batch_mean, batch_variance, input.numel() // input.shape[1])
        return y

    def track(self, mean: Tensor, variance: Tensor, count: int) -> None:
        self.num_batches_tracked.add_(1)
        share = 1 / float(self.num_batches_tracked) if self.momentum is None else self.momentum
        self.running_mean.mul_(1 - share).add_(mean, alpha=share)
        self.running_var.mul_(1 - share).add_(variance, alpha=share * count / (count - 1))


class GroupNorm(Layer):
    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(input, weight, bias):
            return super().forward(input)
        return _norms.group_norm(input, weight, bias, self.num_groups, self.eps)


class InstanceNorm(Layer):
    def obstacle(self) -> str | None:
        return "track_running_stats" if self.track_running_stats else None

    def forward(self, input: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if not accepts(input, weight, bias) or input.dim() != self.axes + 2 or self.obstacle():
            return super().forward(input)
        return _norms.group_norm(input.contiguous(), weight, bias, input.shape[1], self.eps)


class LayerNorm(Layer):
    def forward(self, input: Tensor) -> Tensor:
        weight, bias, axes = self.weight, self.bias, len(self.normalized_shape)
        if not accepts(input, weight, bias) or input.shape[-axes:] != self.normalized_shape:
            return super().forward(input)
        return _norms.layer_norm(input, weight, bias, axes, self.eps)


class RmsNorm(Layer):
    def forward(self, x: Tensor) -> Tensor:
        weight, axes = self.weight, len(self.normalized_shape)
        if not accepts(x, weight) or x.shape[-axes:] != self.normalized_shape:
            return super().forward(x)
        return _norms.rms_norm(x, weight, axes, torch.finfo(torch.float32).eps if self.eps is None else self.eps)


class Pool(Layer):
    def obstacle(self) -> str | None:
        return "return_indices" if getattr(self, "return_indices", False) else None

    def forward(self, input: Tensor) -> Tensor:
        usable = accepts(input) and input.dim() == self.axes + 2 and not self.obstacle()
        y = self.pool(input) if usable else None
        return super().forward(input) if y is None else y

    def pool(self, x: Tensor) -> Tensor | None:
        raise NotImplementedError

    def per_axis(self, value: Any) -> list[Any]:
        values = list(value) if isinstance(value, tuple | list) else [value]
        return values * int(self.axes) if len(values) == 1 else values

    def window(self) -> list[list[int]]:
        return [self.per_axis(value) for value in (self.kernel_size, self.stride or self.kernel_size, self.padding)]

    def even_window(self, x: Tensor) -> list[list[int]] | None:
        """The window of an adaptive layer, if all its windows are alike."""
        pairs = [
            (size, size if count is None else count)
            for size, count in zip(x.shape[2:], self.per_axis(self.output_size), strict=True)
        ]
        if any(count == 0 or size % count for size, count in pairs):
            return None
        sizes = [size // count for size, count in pairs]
        return [sizes, sizes, [0] * self.axes]


class MaxPool(Pool):
    def pool(self, x: Tensor) -> Tensor:
        return _pools.max_pool(x, self.ceil_mode, *self.window(), self.per_axis(self.dilation))


class AveragePool(Pool):
    def obstacle(self) -> str | None:
        if self.ceil_mode and self.count_include_pad and any(self.per_axis(self.padding)):
            return "ceil_mode with count_include_pad"
        return None if getattr(self, "divisor_override", None) is None else "divisor_override"

    def pool(self, x: Tensor) -> Tensor:
        return _pools.average_pool(x, self.ceil_mode, self.count_include_pad and not self.ceil_mode, *self.window())


class AdaptiveMaxPool(Pool):
    def pool(self, x: Tensor) -> Tensor | None:
        window = self.even_window(x)
        x = x.contiguous() if self.axes == 3 else x  # PyTorch's result is then row-major.
        return _pools.max_pool(x, False, *window, [1] * self.axes) if window else None


class AdaptiveAveragePool(Pool):
    def pool(self, x: Tensor) -> Tensor | None:
        window = self.even_window(x)
        return _pools.average_pool(x, False, False, *window) if window else None
