import pytest
import torch
from helpers import FLOATS, assert_close, blank, each_float, each_layout, laid, pairs, randn, refused
from miopen import OUT, miopen

HANDLE = miopen.handle
each_real = pytest.mark.parametrize("dtype", [*FLOATS, torch.float64])
# Over the last axis. Those that search also give the positions.
REDUCTIONS = {
    "ADD": lambda x: (x.sum(-1), None),
    "MUL": lambda x: (x.prod(-1), None),
    "MIN": lambda x: x.min(-1),
    "MAX": lambda x: x.max(-1),
    "AMAX": lambda x: x.abs().max(-1),
    "AVG": lambda x: (x.mean(-1), None),
    "NORM1": lambda x: (x.norm(1, -1), None),
    "NORM2": lambda x: (x.norm(2, -1), None),
}


def reduction(name, propagates=0, index_type=0):
    descriptor = miopen.CreateReduceTensorDescriptor(OUT)
    settings = getattr(miopen, f"MIOPEN_REDUCE_TENSOR_{name}"), miopen.miopenFloat, propagates, 1, index_type
    miopen.SetReduceTensorDescriptor(descriptor, *settings)
    assert miopen.GetReduceTensorDescriptor(descriptor, *[OUT] * 5) == settings
    return descriptor


def reduce(descriptor, a, c, scalars=(1, 0)):
    """Gives the indices."""
    indices = torch.full((miopen.GetReductionIndicesSize(HANDLE, descriptor, a, c, OUT) // 4,), -1, dtype=torch.int32)
    assert miopen.GetReductionWorkspaceSize(HANDLE, descriptor, a, c, OUT) == 0
    alpha, beta = torch.tensor(scalars, dtype=torch.float64 if a.dtype == torch.float64 else torch.float32)
    miopen.ReduceTensor(HANDLE, descriptor, indices, indices.nbytes, None, 0, alpha, a, a, beta, c, c)
    return indices.tolist()


@each_real
@each_layout
@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("axes", [(3,), (1,), (0, 2), (0, 1, 2, 3)])
def test_reduce_tensor(dtype, layout, name, axes):
    a = randn(3, 5, 4, 37, dtype=dtype)
    a = laid(1 + a / 64 if name == "MUL" else (4 * a).round() / 4, layout)
    values, positions = REDUCTIONS[name](a.double().movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes)))
    c = blank(a.sum(axes, keepdim=True), layout=layout)
    assert reduce(reduction(name), a, c) == ([] if positions is None else positions.flatten().tolist())
    assert_close(c, values.view(c.shape))
    expected = 0.5 * values.view(c.shape) + 2 * c.double()
    reduce(reduction(name), a, c, (0.5, 2))
    assert_close(c, expected)


@each_real
@pytest.mark.parametrize(("name", "value", "place"), [("MIN", -3, 2), ("MAX", 2, 3), ("AMAX", 3, 2)])
def test_a_nan_wins_only_if_it_propagates(dtype, name, value, place):
    a, c = torch.tensor([1, torch.nan, -3, 2], dtype=dtype), torch.zeros(1, dtype=dtype)
    assert (reduce(reduction(name), a, c), c.item()) == ([place], value)
    assert reduce(reduction(name, propagates=1), a, c) == [1]
    assert c.isnan()


@each_real
@pytest.mark.parametrize("length", [3, 200])
def test_a_nan_that_does_not_propagate_loses_to_a_magnitude_of_zero(dtype, length):
    a, c = torch.zeros(length, dtype=dtype), torch.ones(1, dtype=dtype)
    a[0] = torch.nan
    assert (reduce(reduction("AMAX"), a, c), c.item()) == ([1], 0)


def test_integers_are_exact():
    a, c = torch.tensor([2**24, 2**24 + 1, 2], dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    assert (reduce(reduction("MAX"), a, c), c.item()) == ([1], 2**24 + 1)
    reduce(reduction("ADD"), a, c)
    assert c == 2**25 + 3


def test_reduce_tensor_refusals():
    a, c, indices = randn(2, 3), randn(2, 1), torch.zeros(2, dtype=torch.int32)
    cases = [
        (0, 8, a, "no axis is reduced"),
        (0, 8, c.T, "each length"),
        (1, 16, c, "32 bits"),
        (0, 7, c, "at least 8"),
    ]
    for index_type, size, output, reason in cases:
        with refused(reason, c, indices):
            miopen.ReduceTensor(
                HANDLE, reduction("MAX", 0, index_type), indices, size, None, 0, 1.0, a, a, 0.0, output, c
            )


@each_real
@pytest.mark.parametrize("dim", range(3))
@pytest.mark.parametrize(("operation", "function"), [(1, torch.prod), (2, torch.sum)])
def test_calculation_takes_nans_for_zeros_when_told_to_propagate_them(dtype, dim, operation, function):
    x = randn(3, 5, 7, dtype=dtype)
    x[1, 2, 3] = torch.nan
    y = blank(x.sum(dim))
    assert miopen.GetReduceCalculationWorkspaceSize(HANDLE, x, dim, operation, y, OUT) == 0
    for flag, seen in [(0, x), (1, x.nan_to_num())]:
        miopen.ReduceCalculationForward(HANDLE, flag, None, 0, x, x, dim, operation, y, y)
        assert_close(y, function(seen.double(), dim))


@each_real
@pytest.mark.parametrize(
    ("shape", "dim"), [((3, 5, 37), 0), ((3, 5, 37), 2), ((3, 1, 4), 1), ((3, 1, 4), 2), ((50,), 0)]
)
@pytest.mark.parametrize("name", ["ARGMIN", "ARGMAX", "MIN", "MAX"])
def test_extreme(dtype, shape, dim, name):
    x = torch.randint(4, shape).to(dtype)
    values, positions = x.min(dim) if "MIN" in name else x.max(dim)
    y, indices = None if "ARG" in name else blank(values), blank(values, torch.int32)
    miopen.ReduceExtremeForward(HANDLE, x, x, dim, getattr(miopen, f"MIOPEN_REDUCE_EXTREME_{name}"), *pairs(y, indices))
    assert torch.equal(indices.long(), positions)
    assert y is None or torch.equal(y, values)


@each_float
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    ("shape", "dim", "k"), [((3, 5, 400), -1, 123), ((3, 5, 4), 1, 5), ((9000,), 0, 1), ((9000, 2), -2, 4500)]
)
def test_kthvalue(dtype, keep, shape, dim, k):
    x = randn(*shape, dtype=dtype)
    values, _ = x.kthvalue(k, dim, keep)
    y, indices = blank(values), blank(values, torch.int64)
    with refused("k is 0", y, indices):
        miopen.KthvalueForward(HANDLE, *pairs(x, y, indices), 0, dim, keep)
    miopen.KthvalueForward(HANDLE, *pairs(x, y, indices), k, dim, keep)
    assert torch.equal(y, values)
    assert torch.equal(x.gather(dim, indices if keep else indices.unsqueeze(dim)).view(y.shape), y)
