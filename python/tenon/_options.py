"""The options that several operators share."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias


class _SpeaksDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


Array: TypeAlias = _SpeaksDLPack | _Buffer
Operand: TypeAlias = Array | float

ActivationKind: TypeAlias = Literal[
    "relu", "elu", "gelu", "gelu_tanh", "swish", "hardswish", "mish", "sigmoid", "log_sigmoid", "softplus", "tanh",
    "exp", "log", "sqrt", "square", "abs", "round", "linear", "clip", "pow", "erf",
]  # fmt: skip
BinaryKind: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "minimum", "maximum",
    "equal", "not_equal", "less", "less_equal", "greater", "greater_equal",
]  # fmt: skip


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
