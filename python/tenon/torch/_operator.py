"""Turns one description of an operator into a pair of custom operators, and into a shorter way for eager calls."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_exporting

from tenon.torch._tensors import FLOATS, is_aligned, is_dense, is_plain

Gradients = Sequence[Tensor | None]

_library = torch.library.Library("tenon", "DEF")


def accepts(x: Tensor, *parameters: Tensor | None) -> bool:
    """Whether Tenon can stand in for PyTorch on these tensors, here and now."""
    if _is_transformed() or not is_plain(x) or (dtype := x.dtype) not in FLOATS or x.numel() == 0:
        return False
    for parameter in parameters:
        if parameter is not None and not (is_dense(parameter) and parameter.dtype is dtype and is_aligned(parameter)):
            return False
    return True


def _is_transformed() -> bool:
    """Whether PyTorch is casting, mapping, differentiating forwards or recording its own operators."""
    if torch.is_autocast_enabled("cpu") or torch._C._are_functorch_transforms_active():
        return True
    if forward_ad._current_level >= 0:
        return True
    return bool(is_exporting() if is_compiling() else torch._C._is_tracing() or torch._C._len_torch_dispatch_stack())


def needs_gradient(arguments: Sequence[Any]) -> bool:
    if torch.is_grad_enabled():
        for argument in arguments:
            if argument is not None and argument.requires_grad:
                return True
    return False


def or_omit(gradient: Tensor | None) -> Any:
    """An entry of `out`, where False leaves a result out."""
    return False if gradient is None else gradient


class Operator(ABC):
    """Defines `tenon::NAME(ARGUMENTS)`, which returns y and the tensors that it saves, and `tenon::NAME_backward`.

    The arguments start with the tensors. Each method takes them all, after its own.
    """

    def __init__(self, name: str, arguments: str, saves: int = 0) -> None:
        self.tensor_count = arguments.count("Tensor")
        self.saves = saves
        results = ", ".join(["Tensor"] * (1 + saves))
        self.custom = _define(name, f"({arguments}) -> ({results})", self._run, self._allocate)
        self.custom_backward = _define(
            f"{name}_backward",
            f"(Tensor dy, Tensor[] saved, bool[] needs, {arguments}) -> Tensor[]",
            self._run_backward,
            lambda dy, saved, needs, *rest: _present(_allocate_gradients(dy, needs, rest)),
        )
        torch.library.register_autograd(self.custom, self._differentiate, setup_context=self._remember, lib=_library)

        def forward(context: Any, *arguments: Any) -> Any:
            results = self._run(*arguments)
            if not self.backward_reads_first(context.needs_input_grad):  # Only its layout is kept.
                arguments = (torch.empty_like(arguments[0], device="meta"), *arguments[1:])
            self._remember(context, arguments, results)
            return results

        methods = {"forward": staticmethod(forward), "backward": staticmethod(self._differentiate)}
        self.function: Any = type(f"Tenon{type(self).__name__}", (torch.autograd.Function,), methods)

    @abstractmethod
    def reference(self, *arguments: Any, **_: Any) -> Tensor:
        """y by PyTorch's own operators, which give the second derivatives."""

    @abstractmethod
    def output(self, *arguments: Any, **_: Any) -> Tensor:
        """An empty y."""

    def saved(self, *arguments: Any, **_: Any) -> Sequence[Tensor]:
        """Given y, the empty tensors that `forward` fills for `backward`."""
        return ()

    @abstractmethod
    def forward(self, *arguments: Any, **_: Any) -> None:
        """Given y and the saved tensors, fills them. In inference none is saved."""

    @abstractmethod
    def backward(self, *arguments: Any, **_: Any) -> None:
        """Given dy, the saved tensors and a gradient or None for each tensor argument, fills the gradients."""

    def backward_reads_first(self, needs: Sequence[bool]) -> bool:
        """Whether these gradients depend on the values of the first argument. If not, a model may overwrite it."""
        return True

    def __call__(self, *arguments: Any) -> Tensor:
        if is_compiling() or needs_gradient(arguments[: self.tensor_count]):
            results = self.results(*arguments)
            return results[0] if self.saves else results
        return self.infer(*arguments)

    def infer(self, *arguments: Any) -> Tensor:
        """y alone, unseen by autograd. The weights may be packed."""
        y = self.output(*arguments)
        self.forward(y, (), *arguments)
        return y

    def results(self, *arguments: Any) -> Any:
        """As the custom operator. An eager call goes round the dispatcher, which takes longer than a small layer."""
        return self.custom(*arguments) if is_compiling() else self.function.apply(*arguments)

    def _allocate(self, *arguments: Any) -> Any:
        y = self.output(*arguments)
        return (y, *self.saved(y, *arguments)) if self.saves else y

    def _run(self, *arguments: Any) -> Any:
        y = self.output(*arguments)
        saved = self.saved(y, *arguments)
        self.forward(y, saved, *arguments)
        return (y, *saved) if saved else y

    def _run_backward(self, dy: Tensor, saved: Sequence[Tensor], needs: Sequence[bool], *rest: Any) -> list[Tensor]:
        gradients = _allocate_gradients(dy, needs, rest)
        self.backward(dy, saved, gradients, *rest)
        return _present(gradients)

    def _remember(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        saved = output[1:] if self.saves else ()
        ctx.save_for_backward(*saved, *inputs[: self.tensor_count])
        ctx.mark_non_differentiable(*saved)
        ctx.set_materialize_grads(False)
        ctx.options = inputs[self.tensor_count :]

    def _differentiate(self, context: Any, dy: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        needs = context.needs_input_grad
        if dy is None:
            return (None,) * len(needs)
        tensors = context.saved_tensors
        saved, arguments = tensors[: self.saves], (*tensors[self.saves :], *context.options)
        is_ordinary = not torch.is_grad_enabled() and torch._C._has_storage(dy)
        if is_ordinary and not _is_transformed() and is_plain(dy):
            gradients = self._run_backward(dy, saved, needs[: self.tensor_count], *arguments)
        else:
            if arguments[0].is_meta:
                arguments = (torch.zeros_like(arguments[0], device=dy.device, requires_grad=needs[0]), *arguments[1:])
            if is_ordinary:
                gradients = self.custom_backward(dy, saved, needs[: self.tensor_count], *arguments)
            else:
                gradients = self._reference_gradients(dy, needs, arguments)
        remaining = iter(gradients)
        return tuple(next(remaining) if needed else None for needed in needs)

    def _reference_gradients(self, dy: Tensor, needs: Sequence[bool], arguments: Sequence[Any]) -> Any:
        """For `create_graph`, and for a `dy` that is batched or sparse."""
        create_graph = torch.is_grad_enabled()
        with torch.enable_grad():
            # Aliases, so that a tensor which is passed twice, or feeds another argument, is not counted twice.
            arguments = [item.view_as(item) if needed else item for item, needed in zip(arguments, needs, strict=True)]
            wanted = [item for item, needed in zip(arguments, needs, strict=True) if needed]
            return torch.autograd.grad(self.reference(*arguments), wanted, dy, create_graph=create_graph)


def _define(name: str, schema: str, run: Any, allocate: Any) -> Any:
    _library.define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
    _library.impl(name, run, "CPU")
    torch.library.register_fake(f"tenon::{name}", allocate, lib=_library)
    return getattr(torch.ops.tenon, name).default


def _allocate_gradients(dy: Tensor, needs: Sequence[bool], arguments: Sequence[Any]) -> Gradients:
    pairs = zip(needs, arguments, strict=False)
    return [torch.empty_like(argument, device=dy.device) if needed else None for needed, argument in pairs]


def _present(gradients: Gradients) -> list[Tensor]:
    return [gradient for gradient in gradients if gradient is not None]
