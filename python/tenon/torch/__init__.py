"""Tenon for PyTorch 2: `optimize` moves a model's layers onto Tenon. Importing it defines `torch.ops.tenon`."""

from tenon.torch._models import Report, freeze, optimize, restore

__all__ = ["Report", "freeze", "optimize", "restore"]
