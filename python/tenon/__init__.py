"""Deep-learning primitives, forward and backward, on any array that speaks DLPack or the buffer protocol.

    h = tenon.inner_product(x, weights, bias, epilogue=["gelu"])
    dx, dalpha = tenon.prelu_backward(x, alpha, dy, axis=1)

Arrays are used where they lie, with any strides. A result is of the first array's kind, or is written to `out`. Where
there are several, `out` is a tuple, in which None asks for a new array. `tenon.torch` adds PyTorch's autograd.
"""

# NumPy loads first, so that an environment with a newer C++ library of its own, as conda has, gets that one.
import numpy as _numpy  # noqa: F401

from tenon._core import *  # noqa: F403
from tenon._core import __version__ as __version__
from tenon._options import Accumulate as Accumulate
from tenon._options import Activation as Activation
from tenon._options import Binary as Binary
from tenon._options import Context as Context
from tenon._options import Prelu as Prelu
from tenon._options import Quantization as Quantization
from tenon._options import Rnn as Rnn
from tenon._options import RnnWeights as RnnWeights
