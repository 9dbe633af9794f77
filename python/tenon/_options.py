"""The options that several operators share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar


class _SpeaksDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


Array: TypeAlias = _SpeaksDLPack | _Buffer
Operand: TypeAlias = Array | float

ActivationKind: TypeAlias = Literal[
    "relu", "elu", "gelu", "gelu_tanh", "swish", "hardswish", "mish", "sigmoid", "log_sigmoid", "softplus", "tanh",
    "exp", "log", "sqrt", "square", "abs", "round", "linear", "clip", "pow", "erf", "threshold_pow",
]  # fmt: skip
BinaryKind: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "minimum", "maximum",
    "equal", "not_equal", "less", "less_equal", "greater", "greater_equal",
]  # fmt: skip
RnnCell: TypeAlias = Literal["plain", "lstm", "gru", "gru_linear_before_reset"]

_Field = TypeVar("_Field", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Context:
    """How a call runs.

    max_threads: the most CPU threads to use. Zero leaves it to OpenMP's setting, which is never exceeded.
    math_mode: how far a matrix product may round its float32 inputs. A permission, never a demand.
    stream: the address of the CUDA stream to queue the work on, in place of the first array's current stream.
    """

    max_threads: int = 0
    math_mode: Literal["strict", "tf32", "bf16"] = "strict"
    stream: int | None = None


@dataclass(frozen=True, eq=False)
class Quantization:
    """What an array's elements stand for: real = scale * (stored - zero_point)

    Each is a number, a vector along `axis`, or broadcasts at the array's rank. They are float32 and int32.
    """

    scale: Operand | None = None
    zero_point: Operand | None = None
    axis: int | None = None


@dataclass(frozen=True)
class Activation:
    """x = kind(x). Where `alpha` and `beta` keep their defaults, the bare name will do.

    relu: x > 0 ? x : alpha * x             linear: alpha * x + beta
    elu: x > 0 ? x : alpha * (exp(x) - 1)   clip: min(max(x, alpha), beta)
    swish: x * sigmoid(alpha * x)           pow: alpha * x^beta

    `alpha` is 0 for relu and clip unless given, and otherwise 1.
    """

    kind: ActivationKind
    alpha: float | None = None
    beta: float = 0.0


@dataclass(frozen=True, eq=False)
class Binary:
    """The step x = x `kind` operand, where the operand broadcasts to the result. A comparison gives 1 or 0."""

    kind: BinaryKind
    operand: Operand


@dataclass(frozen=True, eq=False)
class Prelu:
    """The step x = x > 0 ? x : alpha * x, where `alpha` is a number or broadcasts at the result's rank."""

    alpha: Operand


@dataclass(frozen=True)
class Accumulate:
    """The step x += scale * (what `out` held before the call - zero_point)

    With `dtype`, the old contents are read as another type of the same size.
    """

    scale: float = 1.0
    zero_point: int = 0
    dtype: object = None


Step: TypeAlias = ActivationKind | Activation | Binary | Prelu | Accumulate


@dataclass(frozen=True)
class Rnn:
    """A kind of recurrent network. Where all else keeps its default, the cell's name will do.

    With W x + bias written as X, and R h + recurrent_bias as H, a step computes

    plain: h' = activation(X + H), which is tanh, sigmoid or relu
    lstm: i, f, o = sigmoid(X + H), g = tanh(X + H), c' = f * c + i * g, h' = o * tanh(c')
    gru: u, r = sigmoid(X + H), n = tanh(X + R (r * h) + recurrent_bias), h' = u * h + (1 - u) * n
    gru_linear_before_reset: the same, but n = tanh(X + r * H)

    separate_stacks: the two directions meet only in y. Otherwise each layer reads both.
    gate_positions: where i, f, g and o, or u, r and n, lie along the axis of gates. PyTorch's GRU has (1, 0, 2).
    """

    cell: RnnCell
    direction: Literal["forward", "reverse", "both_concat", "both_sum"] = "forward"
    separate_stacks: bool = False
    activation: ActivationKind | Activation = "tanh"
    gate_positions: Sequence[int] | None = None


@dataclass(frozen=True, eq=False)
class RnnWeights(Generic[_Field]):
    """The parameters of one layer in one direction, or their gradients. Only `recurrent` is needed.

    input: W, as [gates, hidden, inputs]. Without it the layer's input is added to every gate.
    recurrent: R, as [gates, hidden, outputs]. `outputs` is `hidden` unless there is a projection.
    bias, recurrent_bias: [gates, hidden]. For gru_linear_before_reset the second may be [hidden], that of n alone.
    peephole: for an LSTM, [3, hidden]. Its rows, times c, c and c', are added to i, f and o before their sigmoids.
    projection: for an LSTM, [outputs, hidden]. h' = projection (o * tanh(c'))
    """

    input: _Field | None = None
    recurrent: _Field | None = None
    bias: _Field | None = None
    recurrent_bias: _Field | None = None
    peephole: _Field | None = None
    projection: _Field | None = None
