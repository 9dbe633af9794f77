"""Compares a model on Tenon with its twin on PyTorch."""

import copy

import tenon.torch
import torch


def optimized(model, **options):
    twin = copy.deepcopy(model)
    tenon.torch.optimize(twin, **options)
    return twin


def assert_near(found, wanted, tolerance=1e-5, floor=1.0):
    """To within `tolerance` of the largest value, or of `floor`."""
    assert (found is None) == (wanted is None)
    if wanted is not None:
        scale = max(float(wanted.detach().abs().max()), floor) if wanted.numel() else floor
        torch.testing.assert_close(found, wanted, rtol=0, atol=tolerance * scale, check_dtype=False)


def passes(model, x):
    """The output, the gradients of `x` and the parameters, and the buffers."""
    x = x.detach().requires_grad_(x.is_floating_point())
    y = model(x)
    dy = torch.randint(-8, 9, y.shape, generator=torch.Generator().manual_seed(1)) / 8
    y.backward(dy.to(y.dtype))
    return [y, x.grad, *(parameter.grad for parameter in model.parameters()), *model.buffers()]


def ran_on_tenon(y):
    return y.grad_fn.name().startswith("Tenon")


def assert_same_passes(layer, x, tolerance=1e-5):
    """Against PyTorch in f64. Returns Tenon's output."""
    ours, exact = optimized(layer), copy.deepcopy(layer).double()
    found = passes(ours, x)
    wanted = passes(exact, x.double().contiguous() if x.is_floating_point() else x)
    for pair in zip(found, wanted, strict=True):
        assert_near(*pair, tolerance)
    with torch.no_grad():
        assert_near(ours(x), wanted[0], tolerance)
    return found[0]
