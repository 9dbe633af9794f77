"""Which tensors Tenon can read, and how its images are laid out."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.compiler import is_compiling

FLOATS = (torch.float32, torch.bfloat16, torch.float16)
_CLASSES = (Tensor, torch.nn.Parameter)
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def is_dense(parameter: Tensor) -> bool:
    """Whether a parameter is nothing but strided memory on the CPU."""
    return type(parameter) in _CLASSES and parameter.is_cpu and parameter.layout is torch.strided


def is_aligned(tensor: Tensor) -> bool:
    """A tensor that is mapped from a checkpoint can start at any byte."""
    return bool(is_compiling() or tensor.data_ptr() % tensor.itemsize == 0)


def is_plain(x: Tensor) -> bool:
    """Whether Tenon can read this data, which can take more forms than a parameter."""
    return is_dense(x) and not x.is_nested and is_aligned(x) and (is_compiling() or not x.is_neg())


def image_format(*sources: Tensor) -> torch.memory_format:
    """Channels last if any of `sources` is, as in PyTorch: a model's `view` may depend on it."""
    for source in sources:
        steps = source.stride()
        if len(steps) in _CHANNELS_LAST and steps[1] <= steps[-1] <= steps[-2] <= steps[0] and steps[1] < steps[2]:
            return _CHANNELS_LAST[len(steps)]
    return torch.contiguous_format


def empty_image(shape: Sequence[int], x: Tensor, *others: Tensor) -> Tensor:
    return torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=image_format(x, *others))
