"""What all operators share: the arrays that they take and give, `out`, threads and references."""

import array
import itertools
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
import tenon
from numpy.testing import assert_array_equal
from support import BFLOAT16


class Foreign:
    """An array of a library that speaks only DLPack. This module is the library."""

    def __init__(self, values):
        self.values = values

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


def from_dlpack(source):
    return Foreign(np.from_dlpack(source))


@pytest.mark.parametrize("kind", [Foreign, OldForeign])
def test_a_result_belongs_to_the_library_of_the_first_array(kind):
    x = np.arange(-6, 6, dtype=np.float32).reshape(3, 4).T[::-1]
    y = tenon.binary("subtract", 1, kind(x))
    assert type(y) is Foreign
    assert_array_equal(y.values, 1 - x, strict=True)
    assert type(tenon.binary("add", x, kind(x))) is np.ndarray
    out = kind(np.zeros_like(x))
    assert tenon.copy(x, out=out) is out
    assert_array_equal(out.values, x)


def test_buffers_are_used_where_they_lie():
    x = array.array("f", [-4, 1, -8, 2])
    assert_array_equal(tenon.prelu(x, 0.5), np.float32([-2, 1, -4, 2]), strict=True)
    tenon.fill(memoryview(x)[::2], 7)
    assert x.tolist() == [7, 1, 7, 2]
    assert tenon.copy(b"\x01\xff", dtype="bfloat16").tolist() == [1, 255]


@pytest.mark.parametrize("number", [2, 2.0, np.float64(2), np.int64(2), np.float16(2)])
def test_a_number_is_an_array_without_axes(number):
    assert_array_equal(tenon.binary("multiply", number, np.float16([1, 3])), np.float16([2, 6]), strict=True)


def test_read_only_arrays_are_read_but_not_written():
    x = np.broadcast_to(np.float32(3), (2,))
    for given in (x, Foreign(x), memoryview(x)):
        assert tenon.copy(given, out=np.empty(2)).tolist() == [3, 3]
        with pytest.raises(ValueError, match="copy: out is read-only"):
            tenon.copy(x, out=given)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_a_result_has_the_order_of_its_input(order):
    x = np.ones((2, 3, 4, 5), np.float32).transpose(order)
    assert tenon.activation("relu", x).strides == x.strides


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (1, 3, 4, 5), (2, 3, 1, 5)])
def test_channels_stay_last(shape):
    x = np.ones(np.take(shape, [0, 2, 3, 1]), np.float32).transpose(0, 3, 1, 2)
    weights = np.ones((6, 3, 1, 1), np.float32)
    for y in (tenon.convolution(x, weights, padding=1), tenon.max_pool(x, 2, padding=1), tenon.concat([x, x], axis=1)):
        assert y.transpose(0, 2, 3, 1).flags.c_contiguous


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [(BFLOAT16, BFLOAT16, BFLOAT16), (np.float16, BFLOAT16, np.float32), (np.int8, np.int8, np.float32)],
)
def test_the_type_of_a_result(a, b, result):
    assert tenon.binary("add", np.ones(2, a), np.ones(2, b)).dtype == result
    assert tenon.binary("add", np.ones(2, result), 1.5).dtype == result
    assert tenon.binary("add", np.ones(2, a), np.ones(2, b), dtype=b).dtype == b


def test_out_gives_allocates_or_leaves_out_each_result():
    x, dalpha = np.float32([-2, 3]), np.float32([10])
    dx, same = tenon.prelu_backward(x, np.float32([0.5]), x, accumulate=True, out=(None, dalpha))
    assert (dx.tolist(), dalpha.tolist()) == ([-1, 3], [14])
    assert same is dalpha
    assert tenon.prelu_backward(x, 0.5, x, out=(x, False))[1] is None
    assert x.tolist() == [-1, 3]


def test_no_reference_outlives_a_call():
    x = np.ones((2, 2), np.float32)
    count = sys.getrefcount(x)
    for given in (x, Foreign(x), memoryview(x)):
        result = weakref.ref(tenon.matmul(x, given, epilogue=[tenon.Binary("add", given)]))
        assert result() is None
        with pytest.raises(ValueError, match="axis"):
            tenon.concat([given, given], axis=5)
    del given
    assert sys.getrefcount(x) == count


def test_other_threads_run_during_a_call():
    """With so long a switch interval, the other thread can only run while a call has released the GIL."""
    x, wake, woken = np.ones((256, 256), np.float32), threading.Lock(), []
    wake.acquire()
    thread = threading.Thread(target=lambda: woken.append(wake.acquire()))
    out, interval = x.copy(), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        wake.release()
        assert any(tenon.matmul(x, x, out=out) is out and woken for _ in range(10000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("src", ["x", "memoryview(x[:1, :4].copy())"])
def test_the_interpreter_ends_quietly_while_a_thread_computes(src):
    program = f"""if True:
        import threading, numpy, tenon
        def compute(x, packed):
            while True:
                tenon.inner_product(x, packed)
                busy.set()
        x, busy = numpy.ones((512, 4), "float32"), threading.Event()
        threading.Thread(target=compute, args=({src}, tenon.PackedWeights(x[:4])), daemon=True).start()
        busy.wait()"""
    result = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_context_changes_no_bit():
    x = np.random.default_rng(0).random((300, 300), np.float32)
    assert_array_equal(tenon.matmul(x, x, context=tenon.Context(max_threads=1)), tenon.matmul(x, x))
