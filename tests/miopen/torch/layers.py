"""Descriptors of layers, each with the same function in PyTorch."""

import torch
from miopen import OUT, miopen
from torch.nn import functional

# Each has its alpha, beta and gamma.
ACTIVATIONS = {
    "PASTHRU": ((0.0, 0.0, 0.0), lambda x: x + 0),
    "LOGISTIC": ((0.0, 0.0, 0.0), torch.sigmoid),
    "TANH": ((0.5, 1.5, 0.0), lambda x: 1.5 * torch.tanh(0.5 * x)),
    "RELU": ((0.0, 0.0, 0.0), torch.relu),
    "SOFTRELU": ((0.0, 0.0, 0.0), functional.softplus),
    "ABS": ((0.0, 0.0, 0.0), torch.abs),
    "POWER": ((1.0, 0.5, 2.5), lambda x: (1 + 0.5 * x).clamp(min=0) ** 2.5),
    "CLIPPEDRELU": ((0.7, 0.0, 0.0), lambda x: x.clamp(0, 0.7)),
    "LEAKYRELU": ((0.25, 0.0, 0.0), lambda x: functional.leaky_relu(x, 0.25)),
    "ELU": ((0.5, 0.0, 0.0), lambda x: functional.elu(x, 0.5)),
    "CLAMP": ((-0.3, 0.7, 0.0), lambda x: x.clamp(-0.3, 0.7)),
}


def mode_of(name):
    return getattr(miopen, f"miopenActivation{name}")


def activation(name):
    """Its descriptor, and its function."""
    numbers, function = ACTIVATIONS[name]
    descriptor = miopen.CreateActivationDescriptor(OUT)
    miopen.SetActivationDescriptor(descriptor, mode_of(name), *numbers)
    return descriptor, function


def convolution(axes=2, **options):
    """Its descriptor, and its function."""
    transposed = "output_padding" in options
    lists = ([options.get(name, usual)] * axes for name, usual in [("padding", 0), ("stride", 1), ("dilation", 1)])
    descriptor = miopen.CreateConvolutionDescriptor(OUT)
    miopen.InitConvolutionNdDescriptor(descriptor, axes, *lists, int(transposed))
    miopen.SetConvolutionGroupCount(descriptor, options.get("groups", 1))
    if transposed:
        miopen.SetTransposeConvNdOutputPadding(descriptor, axes, [options["output_padding"]] * axes)
    function = getattr(functional, f"conv{'_transpose' if transposed else ''}{axes}d")
    return descriptor, lambda x, w: function(x, w, **options)
