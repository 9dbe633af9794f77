"""What the tests draw, and how they compare. A reference is NumPy in float64."""

import inspect

import ml_dtypes
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float32), np.dtype(np.float16), BFLOAT16]
TOLERANCES = dict(zip(FLOATS, [1e-5, 2e-3, 2e-2], strict=True))


class Draw:
    """Hypothesis chooses sizes and options, and seeds the values and layouts."""

    def __init__(self, data):
        self.data = data
        self.random = np.random.default_rng(self.integer(0, 1 << 16))

    def integer(self, least, most):
        return self.data.draw(st.integers(least, most))

    def choice(self, *values):
        return self.data.draw(st.sampled_from(values))

    def integers(self, count, least, most):
        return tuple(self.integer(least, most) for _ in range(count))

    def shape(self, least_rank=1, most_rank=4, least_size=1):
        return self.integers(self.integer(least_rank, most_rank), least_size, 5)

    def scattered(self, values):
        """A copy of `values` whose axes lie in any order, with gaps, and run in either direction."""
        values = np.asarray(values)
        order = self.random.permutation(values.ndim)
        steps = self.random.choice([1, 1, 2, -1], values.ndim)
        room = np.zeros([values.shape[axis] * abs(steps[axis]) for axis in order], values.dtype)
        array = room.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
        array[...] = values
        return array

    def array(self, shape, dtype=np.float32):
        return self.scattered(self.random.standard_normal(shape).astype(dtype))


def drawn(test):
    """Runs `test(draw, ...)` on cases that are the same in every run."""

    def run(**parameters):
        @settings(derandomize=True, database=None, deadline=None, max_examples=12)
        @given(st.data())
        def case(data):
            test(Draw(data), **parameters)

        case()

    run.__signature__ = (whole := inspect.signature(test)).replace(parameters=list(whole.parameters.values())[1:])
    run.__name__ = test.__name__
    return run


def wide(*arrays):
    return [np.asarray(array, np.float64) for array in arrays]


def assert_close(actual, expected, dtype=np.float32):
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (dtype, np.shape(expected))
    tolerance = TOLERANCES[actual.dtype]
    scale = max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(actual.astype(np.float64), expected, rtol=tolerance, atol=tolerance * scale)


def assert_gradients(draw, reference, inputs, dy, gradients):
    """Holds each gradient against a central difference of `reference` in a random direction."""
    step = 1e-6
    assert len(gradients) == len(inputs)
    for place, gradient in enumerate(gradients):
        assert gradient.shape == inputs[place].shape
        direction = draw.random.standard_normal(gradient.shape)
        sums = []
        for sign in (1, -1):
            moved = wide(*inputs)
            moved[place] = moved[place] + sign * step * direction
            sums.append(np.sum(reference(*moved) * dy))
        terms = gradient * direction
        assert abs(terms.sum() - (sums[0] - sums[1]) / (2 * step)) <= 1e-3 * (1 + np.abs(terms).sum())


def windows(x, size, stride, dilation, padding, padding_after, fill):
    """[batch, channels, positions..., taps]"""
    padded = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding_after, strict=True)], constant_values=fill)
    reach = [(taps - 1) * gap + 1 for taps, gap in zip(size, dilation, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, reach, tuple(range(2, x.ndim)))
    views = views[(..., *(slice(None, None, step) for step in (*stride, *dilation)))]
    return views.reshape(*views.shape[: x.ndim], -1)
