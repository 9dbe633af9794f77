"""GPU arrays, on the host emulation of CUDA. It runs a stream's work only when that stream is waited for.

This module stands in for CuPy: it has what the package asks of that library.
"""

import contextlib
import ctypes
import sys
import types

import numpy as np
import pytest
import tenon

runtime = ctypes.CDLL("libcuda_emulator.so")
capsule_pointer = ctypes.pythonapi.PyCapsule_GetPointer
capsule_pointer.restype, capsule_pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
CPU, CUDA, ROCM = 1, 2, 10
NON_BLOCKING = 1


def relabelled(capsule, device):
    """In DLPack 1 a header of 32 bytes and the data's address come before the device's type and index."""
    (ctypes.c_int32 * 2).from_address(capsule_pointer(capsule, b"dltensor_versioned") + 40)[:] = device
    return capsule


class GpuArray:
    """Host memory, which the emulation can reach as well."""

    device = contextlib.nullcontext()

    def __init__(self, values, place=(CUDA, 0)):
        self.values, self.place, self.streams = values, place, []

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, stream=None, max_version=None):
        self.streams.append(stream)
        return relabelled(self.values.__dlpack__(max_version=max_version), self.place)


def from_dlpack(source):
    place = source.__dlpack_device__()
    capsule = relabelled(source.__dlpack__(stream=1, max_version=(1, 0)), (CPU, 0))
    on_host = types.SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (CPU, 0))
    return GpuArray(np.from_dlpack(on_host), place)


def new_stream():
    stream = ctypes.c_void_p()
    assert runtime.cudaStreamCreateWithFlags(ctypes.byref(stream), NON_BLOCKING) == 0
    return stream


@pytest.fixture
def current(monkeypatch):
    stream = new_stream()
    cuda = types.SimpleNamespace(get_current_stream=lambda: types.SimpleNamespace(ptr=stream.value))
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=GpuArray, cuda=cuda))
    return stream


@pytest.mark.parametrize("is_given", [False, True])
def test_work_goes_to_the_given_or_else_the_current_stream(current, is_given):
    stream, other = (new_stream(), current) if is_given else (current, new_stream())
    x, alpha, y = (GpuArray(np.float32(values)) for values in ([-4, 4], [0.5], [0, 0]))
    tenon.prelu(x, alpha, out=y, context=tenon.Context(stream=stream.value if is_given else None))
    assert x.streams == alpha.streams == y.streams == [stream.value]
    runtime.cudaStreamSynchronize(None)
    runtime.cudaStreamSynchronize(other)
    assert y.values.tolist() == [0, 0]
    runtime.cudaStreamSynchronize(stream)
    assert y.values.tolist() == [-2, 4]


def test_a_result_is_made_on_the_device_of_its_input():
    x, ids = GpuArray(np.float32([[1, 2], [3, 4]]), (CUDA, 1)), GpuArray(np.array([1, 1, 0]), (CUDA, 1))
    y = tenon.getitem(x, ids)
    assert (type(y), tuple(y.place), x.streams) == (GpuArray, (CUDA, 1), [1])
    on_host = np.zeros((3, 2), np.float32)
    tenon.transfer(y, on_host)
    assert on_host.tolist() == [[3, 4], [3, 4], [1, 2]]


def test_a_mask_needs_out_to_count_it():
    x, mask, y = GpuArray(np.float32([1, 2, 3])), GpuArray(np.array([True, False, True])), np.zeros(2, np.float32)
    with pytest.raises(tenon.UnsupportedError, match="counting a mask"):
        tenon.getitem(x, mask)
    tenon.getitem(x, mask, out=GpuArray(y))
    runtime.cudaDeviceSynchronize()
    assert y.tolist() == [1, 3]


def test_a_wrong_device_is_named():
    x = np.ones(2, np.float32)
    with pytest.raises(ValueError, match="cuda:0"):
        tenon.prelu(GpuArray(x), x)
    with pytest.raises(ValueError, match="neither a CPU nor an NVIDIA GPU"):
        tenon.copy(GpuArray(x, (ROCM, 0)))
    with pytest.raises(tenon.UnsupportedError, match="softmax"):
        tenon.softmax(GpuArray(x))
