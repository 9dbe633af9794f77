"""What the extension needs to know about arrays other than NumPy's. It imports no library that the caller has not."""

import sys
from typing import Any

import numpy as np

# DLPack's numbers for a GPU's own and managed memory, and for CUDA's default stream.
_ON_GPU = (2, 13)
_DEFAULT_STREAM = 1


def _torch_of(array: object) -> Any:
    """PyTorch, if `array` is one of its tensors."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(array, torch.Tensor) else None


def _library_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    return sys.modules.get(type(array).__module__.partition(".")[0])


def current_stream(array: Any) -> int:
    """The stream on which the library of a GPU's array queues its work, where it has such a notion."""
    if torch := _torch_of(array):
        return int(torch.cuda.current_stream(array.device).cuda_stream)
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(array, cupy.ndarray):
        with array.device:
            return int(cupy.cuda.get_current_stream().ptr)
    return 0


def export(array: Any, stream: int | None, function: str, name: str) -> object:
    """A DLPack capsule or a NumPy array over the memory of `array`, which is ready for work on `stream`."""
    if torch := _torch_of(array):
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{function}: {name} requires a gradient: detach it, or use tenon.torch")
        if not (array.is_cpu or array.is_cuda) or array.layout != torch.strided or array.is_neg():
            raise ValueError(f"{function}: {name} must be a plain strided tensor on the CPU or an NVIDIA GPU")
        # The extension refuses a null pointer, but cannot tell one that has an offset added.
        if (offset := array.storage_offset()) and array.data_ptr() == offset * array.element_size():
            raise ValueError(f"{function}: {name} is a view of a tensor that has no memory")
        if stream is None or array.is_cpu or stream == current_stream(array):
            return torch.utils.dlpack.to_dlpack(array)  # Several times as fast as __dlpack__.
        array = array.detach()

    if isinstance(array, int | float | np.generic):
        return _constant(array)
    if hasattr(array, "__dlpack__"):
        options = {}
        if array.__dlpack_device__()[0] in _ON_GPU:
            options["stream"] = (current_stream(array) if stream is None else stream) or _DEFAULT_STREAM
        try:
            return array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # This is how DLPack has a consumer find that a library predates version 1.
            return array.__dlpack__(**options)
    try:
        return np.asarray(memoryview(array))
    except TypeError:
        raise TypeError(f"{function}: {name} must be an array, not {type(array).__name__}") from None


def _constant(number: Any) -> object:
    """The 64-bit types, which Python's numbers have and arithmetic does not take, are narrowed."""
    array = np.array(number)
    if array.dtype in (np.float64, np.int64):
        array = np.array(array.item(), np.float32 if isinstance(number, float) else np.int32)
    array.flags.writeable = False
    return array


def index_array(values: list[Any]) -> object:
    """A list that stands in a subscript."""
    array = np.array(values)
    return array if array.size else array.astype(np.int64)


def empty(model: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str) -> tuple[object, int] | None:
    """A new array like `model`, and its address, if its library lets others fill one."""
    if torch := _torch_of(model):
        array = torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=model.device)
        return array, array.data_ptr()
    return None


def adopt(model: object, array: Any) -> object:
    """`array`, which speaks DLPack, as one of the library of `model`, or else of NumPy."""
    return getattr(_library_of(model), "from_dlpack", np.from_dlpack)(array)


def numpy_bfloat16() -> object:
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


def type_name(dtype: Any) -> str:
    name = str(dtype)
    if name.startswith("torch.") or name == "bfloat16":
        return name.removeprefix("torch.")
    return str(np.dtype(dtype).name)
