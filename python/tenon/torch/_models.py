"""Moves the layers of a model onto Tenon, and back."""

from collections import Counter
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.modules.linear import NonDynamicallyQuantizableLinear
from torch.nn.utils.parametrize import is_parametrized

from tenon.torch import _layers
from tenon.torch._tensors import FLOATS, is_aligned, is_dense

_SPATIAL_KINDS = {
    "Conv": _layers.Convolution,
    "ConvTranspose": _layers.TransposedConvolution,
    "BatchNorm": _layers.BatchNorm,
    "InstanceNorm": _layers.InstanceNorm,
    "MaxPool": _layers.MaxPool,
    "AvgPool": _layers.AveragePool,
    "AdaptiveMaxPool": _layers.AdaptiveMaxPool,
    "AdaptiveAvgPool": _layers.AdaptiveAveragePool,
}
_TORCH_KINDS: dict[type, type[_layers.Layer]] = {
    nn.Linear: _layers.Linear,
    nn.Embedding: _layers.Embedding,
    nn.PReLU: _layers.Prelu,
    nn.GELU: _layers.Gelu,
    nn.GroupNorm: _layers.GroupNorm,
    nn.LayerNorm: _layers.LayerNorm,
    nn.RMSNorm: _layers.RmsNorm,
} | {getattr(nn, f"{name}{axes}d"): kind for name, kind in _SPATIAL_KINDS.items() for axes in (1, 2, 3)}
# By name, so that transformers need not be installed.
_NAMED_KINDS = {
    "transformers.pytorch_utils.Conv1D": _layers.InputMajorLinear,
    "transformers.activations.GELUActivation": _layers.Gelu,
    "transformers.activations.GELUTanh": _layers.TanhGelu,
    "transformers.activations.NewGELUActivation": _layers.TanhGelu,
}
# The methods that hold a layer's arithmetic.
_ARITHMETIC = ("forward", "_conv_forward", "_apply_instance_norm")


@dataclass
class Report:
    """What `optimize` did, by the names of `named_modules`. Layers of kinds that Tenon lacks are in neither."""

    moved: dict[str, str] = field(default_factory=dict)
    """The class of each layer that is on Tenon."""
    left: dict[str, str] = field(default_factory=dict)
    """Why each of the others is not."""

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {kind}" for kind, count in Counter(self.moved.values()).most_common())
        reasons = [f"Left alone: {name or 'the model'} ({reason})" for name, reason in self.left.items()]
        return "\n".join([f"On Tenon: {counts or 'nothing'}", *reasons])


def optimize(model: nn.Module, *, winograd: bool = True) -> Report:
    """Moves the layers of `model` onto Tenon, in place. Each stays the same object, with its parameters and hooks.

    With `winograd`, 3x3 convolutions may take a faster method, whose error is up to 3e-5 of the largest output.
    """
    report = Report()
    for name, layer in model.named_modules():
        if not isinstance(layer, _layers.Layer):
            if not (match := _match(type(layer))):
                continue
            known, kind = match
            if reason := _obstacle(layer, known) or _move(layer, kind):
                report.left[name] = reason
                continue
        _align(layer)
        if isinstance(layer, _layers.Convolution):
            layer.winograd = winograd
        report.moved[name] = type(layer).__name__
    return report


def freeze(model: nn.Module) -> None:
    """Gives each optimised layer that can use one a packed copy of its weights, for calls that need no gradient.

    A layer drops its copy, with a warning, when its weights change or it runs for training. A write through `.data` or
    NumPy leaves no trace: freeze again after one.
    """
    if not any(isinstance(layer, _layers.Layer) for layer in model.modules()):
        raise ValueError("freeze: no layer of this model is on Tenon; call optimize first")
    for layer in model.modules():
        if isinstance(layer, _layers.Product):
            layer.freeze()


def restore(model: nn.Module) -> None:
    """Undoes `optimize` and `freeze`, but for a layer that has been parametrised since."""
    for layer in model.modules():
        if isinstance(layer, _layers.Layer) and not is_parametrized(layer):
            _move_back(layer)


def _match(own: type) -> tuple[type, type[_layers.Layer]] | None:
    """The nearest base of `own` that Tenon knows, and its kind."""
    for base in own.__mro__:
        if kind := _TORCH_KINDS.get(base) or _NAMED_KINDS.get(f"{base.__module__}.{base.__qualname__}"):
            return base, kind
    return None


def _obstacle(layer: nn.Module, known: type) -> str | None:
    for method in _ARITHMETIC:
        if method in vars(layer) or getattr(type(layer), method, None) is not getattr(known, method, None):
            return f"{type(layer).__name__} has its own {method}"
    if is_parametrized(layer) or isinstance(layer, LazyModuleMixin):
        return "PyTorch will change its class"
    if isinstance(layer, NonDynamicallyQuantizableLinear):
        return "its owner reads the weights and never calls it"
    for name, parameter in layer.named_parameters(recurse=False):
        if not is_dense(parameter) or parameter.dtype not in FLOATS:
            return f"{name} is a {type(parameter).__name__} of {parameter.dtype} on {parameter.device}"
    return None


def _move(layer: nn.Module, kind: type[_layers.Layer]) -> str | None:
    """Moves `layer`, or names the option that keeps it where it is."""
    layer.__class__ = _layers.moved_class(kind, type(layer))
    reason: str | None = layer.obstacle()
    if reason:
        _move_back(layer)
    return reason


def _align(layer: nn.Module) -> None:
    for tensor in (*layer.parameters(recurse=False), *layer.buffers(recurse=False)):
        if is_dense(tensor) and not is_aligned(tensor):
            with torch.inference_mode(tensor.is_inference()):
                tensor.data = tensor.data.clone()


def _move_back(layer: nn.Module) -> None:
    layer.__class__ = type(layer).__bases__[1]
    for name in ("_frozen", "winograd"):
        vars(layer).pop(name, None)
