"""What the tests share. A reference is PyTorch in float64, on the values that the tested type holds."""

from contextlib import contextmanager

import pytest
import torch
from miopen import Failure

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
TOLERANCES = {torch.float64: 1e-12, torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
each_float = pytest.mark.parametrize("dtype", FLOATS)
each_layout = pytest.mark.parametrize("layout", ["first", "last", "gaps"])


def laid(x, layout):
    """A copy with the channels first, last, or first with gaps between its rows."""
    if layout == "last":
        return x.movedim(1, -1).contiguous().movedim(-1, 1)
    if layout == "gaps":
        return x.new_zeros(*x.shape[:-1], x.shape[-1] + 3)[..., : x.shape[-1]].copy_(x)
    return x.clone(memory_format=torch.contiguous_format)


def randn(*shape, dtype=torch.float32, layout="first"):
    return laid(torch.randn(*shape, dtype=torch.float64).to(dtype), layout)


def blank(model, dtype=None, layout="first"):
    """An output that starts as NaN, or as 77."""
    dtype = dtype or model.dtype
    return laid(torch.full(model.shape, torch.nan if dtype.is_floating_point else 77, dtype=dtype), layout)


def pairs(*tensors):
    """Each as a descriptor, and then as data."""
    return [part for tensor in tensors for part in (tensor, tensor)]


def leaves(*tensors):
    return [tensor.detach().double().requires_grad_() for tensor in tensors]


def assert_close(actual, expected, slack=1):
    tolerance = slack * TOLERANCES.get(actual.dtype, 0)
    expected = expected.detach().double()
    scale = max(1, expected.nan_to_num(0, 0, 0).abs().max().item())
    torch.testing.assert_close(actual.double(), expected, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


@contextmanager
def refused(reason, *outputs, status="BadParm"):
    """The call fails, and leaves the outputs as they were."""
    before = [output.clone() for output in outputs]
    with pytest.raises(Failure, match=f"miopenStatus{status}: .*{reason}"):
        yield
    torch.testing.assert_close(list(outputs), before, rtol=0, atol=0, equal_nan=True)
