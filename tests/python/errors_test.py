"""A mistake raises what NumPy's users expect, with the reason."""

import inspect

import numpy as np
import pytest
import tenon
from interface_test import stubs

X = np.ones((2, 4), np.float32)
MISTAKES = [
    (TypeError, "x must be an array, not list", lambda: tenon.softmax([1.0])),
    (TypeError, "f64", lambda: tenon.softmax(np.ones(2))),
    (TypeError, "f64", lambda: tenon.matmul(np.ones((2, 2)), np.ones((2, 2)))),
    (TypeError, "f64", lambda: tenon.layer_norm(np.ones((2, 2)))),
    (TypeError, "complex64", lambda: tenon.copy(X.astype(np.complex64))),
    (TypeError, "object", lambda: tenon.copy(X.astype(object))),
    (TypeError, ">f4", lambda: tenon.copy(X.astype(">f4"))),
    (TypeError, "int16", lambda: tenon.copy(X, dtype=np.int16)),
    (TypeError, "dtype is f16", lambda: tenon.copy(X, dtype=np.float16, out=X.copy())),
    (TypeError, "different types", lambda: tenon.concat([X, X.astype(np.int8)])),
    (TypeError, "epilogue must be a list", lambda: tenon.copy(X, epilogue="relu")),
    (TypeError, "must be a Context", lambda: tenon.copy(X, context=1)),
    (TypeError, "size must be an integer", lambda: tenon.max_pool(X[None], 1.5)),
    (TypeError, "out must be a tuple", lambda: tenon.prelu_backward(X, 1, X, out=X)),
    (TypeError, "an array or None", lambda: tenon.inner_product_backward_weights(X, X, out=(False, None))),
    (ValueError, "2x4", lambda: tenon.matmul(X, X)),
    (ValueError, "out is 4x2, but the result is 2x4", lambda: tenon.softmax(X, out=X.T.copy())),
    (ValueError, "out has 1 entries", lambda: tenon.prelu_backward(X, 1, X, out=(None,))),
    (ValueError, "overlaps", lambda: tenon.copy(X, out=X[::-1])),
    (ValueError, "axis", lambda: tenon.layer_norm(X, axis=2, return_statistics=True)),
    (ValueError, "one of relu, elu", lambda: tenon.activation("rleu", X)),
    (ValueError, "one of strict", lambda: tenon.copy(X, context=tenon.Context(math_mode="fast"))),
    (ValueError, "13 axes", lambda: tenon.copy(np.ones([1] * 13))),
    (ValueError, "not aligned", lambda: tenon.copy(np.zeros(9, np.uint8)[1:].view(np.float32))),
    (ValueError, "negative size", lambda: tenon.resample(X[None], (1, 2, -1))),
    (ValueError, "beta reads a result", lambda: tenon.matmul(X, X.T, beta=1)),
    (ValueError, "Accumulate reads the result", lambda: tenon.copy(X, epilogue=[tenon.Accumulate()])),
    (ValueError, "accumulate reads a result", lambda: tenon.inner_product_backward_weights(X, X, accumulate=True)),
    (ValueError, "must be positive", lambda: tenon.getitem(X, np.s_[::-1])),
    (ValueError, "zero", lambda: tenon.getitem(X, np.s_[::0])),
    (IndexError, "2", lambda: tenon.getitem(X, 2)),
    (IndexError, "-3", lambda: tenon.getitem(X, [0, -3])),
    (IndexError, "index-sized", lambda: tenon.getitem(X, 10**30)),
    (IndexError, "getitem", lambda: tenon.getitem(X, (0, 0, 0))),
    (IndexError, "mask", lambda: tenon.getitem(X, [True])),
    (IndexError, "f32", lambda: tenon.getitem(X, 0.5)),
    (IndexError, "7", lambda: tenon.getitem_backward(X, [0, 7], X.shape)),
    (IndexError, "4", lambda: tenon.softmax_cross_entropy(X, np.array([0, 4]))),
    (MemoryError, "allocate", lambda: tenon.resample(X[None], (1, 2, 1 << 55))),
]


@pytest.mark.parametrize(("exception", "reason", "call"), MISTAKES)
def test_a_mistake(exception, reason, call):
    with pytest.raises(exception, match=reason):
        call()


SHAPES = [(), (0,), (2,), (2, 2), (2, 0), (2, 2, 2), (2, 2, 2, 2), (0, 2, 2), (2, 2, 0), (1,) * 12]
TYPES = [np.float32] * 6 + [np.float16, np.float64, np.int64, np.int32, np.uint8, np.bool_]
NUMBERS = [0, 1, 2, 2, -1, -5, 13, 2**31 - 1, 2**63 - 1, -(2**63), 2**64, 0.5, float("nan")]
NAMES = {"Activation": "elu", "Binary": "add", "Reduction": "sum", "RnnCell": "plain"}
OTHERS = [None, False, True, "relu", "add", "sum", "nearest", "\ud800", object(), [], (None, None), [[1]], ..., b""]


@pytest.mark.parametrize("name", [name for name, (first, *_) in stubs().items() if first.parameters])
def test_nonsense_raises_or_gives_a_result(name):
    random = np.random.default_rng(0)

    def pick(values):
        return values[random.integers(len(values))]

    def value(parameter, usual_shape):
        hint = "" if random.random() < 0.05 else parameter.annotation
        if "Sequence[int]" in hint:
            return pick([usual_shape, pick(SHAPES), [pick(NUMBERS) for _ in usual_shape]])
        if "RnnWeights" in hint:
            shapes = [(1, 2, 2), (1, 2, 2), pick(SHAPES)]
            return [tenon.RnnWeights(*(np.ones(pick(shapes), pick(TYPES)) for _ in range(pick([1, 2, 2, 2, 6]))))]
        if any(word in hint for word in ("_A", "Array", "Operand", "object")):
            array = np.ones(pick([usual_shape, usual_shape, pick(SHAPES)]), pick(TYPES))
            return [array, array] if "Sequence" in hint else array
        names = [word for kind, word in NAMES.items() if kind in hint]
        return pick(names or (NUMBERS if hint in ("int", "float", "_Sizes") else NUMBERS + OTHERS))

    messages = []
    for _ in range(300):
        shape, parameters = pick(SHAPES), stubs()[name][0].parameters.values()
        chosen = [p for p in parameters if p.default is inspect.Parameter.empty or random.random() < 0.1]
        try:
            getattr(tenon, name)(**{parameter.name: value(parameter, shape) for parameter in chosen})
        except (TypeError, ValueError, IndexError, OverflowError, MemoryError) as error:
            messages.append(str(error))
    assert all(messages)
