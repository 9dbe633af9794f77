# The docstrings are in the extension. A test holds these parameters and defaults against it.
# fmt: off
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypeVar, overload

from tenon._options import (
    Activation,
    ActivationKind,
    Array,
    BinaryKind,
    Context,
    Operand,
    Quantization,
    Rnn,
    RnnCell,
    RnnWeights,
    Step,
)

_A = TypeVar("_A", bound=Array)
_Outs: TypeAlias = tuple[_A | Literal[False] | None, ...]
_Sizes: TypeAlias = int | Sequence[int]
_Algorithm: TypeAlias = Literal["fastest", "direct", "winograd"]
_Reduction: TypeAlias = Literal["sum", "mean", "product", "minimum", "maximum", "power_sum", "norm"]

__version__: str

class UnsupportedError(TypeError, NotImplementedError): ...

class PackedWeights:
    def __init__(self, weights: Array, *, context: Context | None = None) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

def instruction_set() -> str: ...
def cuda_device_count() -> int: ...
def release_memory() -> None: ...

# Products
def inner_product(
    src: _A, weights: Array | PackedWeights, bias: Array | None = None, *, src_quantization: Quantization | None = None,
    weights_quantization: Quantization | None = None, dst_quantization: Quantization | None = None,
    epilogue: Sequence[Step] = (), dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def inner_product_backward_data(
    diff_dst: _A, weights: Array, *, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def inner_product_backward_weights(
    src: _A, diff_dst: Array, *, accumulate: bool = False, out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A]: ...
def matmul(
    a: _A, b: Array, bias: Array | None = None, *, alpha: float = 1.0, beta: float = 0.0,
    a_quantization: Quantization | None = None, b_quantization: Quantization | None = None,
    c_quantization: Quantization | None = None, epilogue: Sequence[Step] = (), dtype: object = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...

# Convolutions
def convolution(
    src: _A, weights: Array, bias: Array | None = None, *, stride: _Sizes = 1, dilation: _Sizes = 1,
    padding: _Sizes = 0, padding_after: _Sizes | None = None, groups: int = 1, algorithm: _Algorithm = "fastest",
    src_quantization: Quantization | None = None, weights_quantization: Quantization | None = None,
    dst_quantization: Quantization | None = None, epilogue: Sequence[Step] = (), dtype: object = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def convolution_backward_data(
    diff_dst: _A, weights: Array, shape: Sequence[int], *, stride: _Sizes = 1, dilation: _Sizes = 1,
    padding: _Sizes = 0, padding_after: _Sizes | None = None, groups: int = 1, algorithm: _Algorithm = "fastest",
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def convolution_backward_weights(
    src: _A, diff_dst: Array, shape: Sequence[int], *, stride: _Sizes = 1, dilation: _Sizes = 1, padding: _Sizes = 0,
    padding_after: _Sizes | None = None, groups: int = 1, algorithm: _Algorithm = "fastest", accumulate: bool = False,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A]: ...
def transposed_convolution(
    src: _A, weights: Array, bias: Array | None = None, *, shape: Sequence[int] | None = None, stride: _Sizes = 1,
    dilation: _Sizes = 1, padding: _Sizes = 0, padding_after: _Sizes | None = None, groups: int = 1,
    algorithm: _Algorithm = "fastest", src_quantization: Quantization | None = None,
    weights_quantization: Quantization | None = None, dst_quantization: Quantization | None = None,
    epilogue: Sequence[Step] = (), dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def transposed_convolution_backward_data(
    diff_dst: _A, weights: Array, shape: Sequence[int], *, stride: _Sizes = 1, dilation: _Sizes = 1,
    padding: _Sizes = 0, padding_after: _Sizes | None = None, groups: int = 1, algorithm: _Algorithm = "fastest",
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def transposed_convolution_backward_weights(
    src: _A, diff_dst: Array, shape: Sequence[int], *, stride: _Sizes = 1, dilation: _Sizes = 1, padding: _Sizes = 0,
    padding_after: _Sizes | None = None, groups: int = 1, algorithm: _Algorithm = "fastest", accumulate: bool = False,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A]: ...

# Elementwise
def activation(
    function: ActivationKind | Activation, x: _A, *, epilogue: Sequence[Step] = (), dtype: object = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def activation_backward(
    function: ActivationKind | Activation, saved: _A, dy: Array, *, from_output: bool = False, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def prelu(
    x: _A, alpha: Operand, *, axis: int | None = None, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def prelu_backward(
    x: _A, alpha: Operand, dy: Array, *, axis: int | None = None, accumulate: bool = False,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A]: ...
@overload
def binary(
    kind: BinaryKind, a: _A, b: Operand, *, a_scale: float = 1.0, b_scale: float = 1.0, epilogue: Sequence[Step] = (),
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
@overload
def binary(
    kind: BinaryKind, a: float, b: _A, *, a_scale: float = 1.0, b_scale: float = 1.0, epilogue: Sequence[Step] = (),
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def weighted_sum(
    inputs: Sequence[_A], weights: Sequence[float] | None = None, *, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def adam(
    gradient: Array, step: int, weights: Array, mean: Array, mean_square: Array, *, rate: float = 0.001,
    beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-8, weight_decay: float = 0.0,
    gradient_scale: float = 1.0, max_mean_square: Array | None = None, step_size: float | None = None,
    context: Context | None = None,
) -> None: ...
def adamw(
    gradient: Array, step: int, weights: Array, mean: Array, mean_square: Array, *, rate: float = 0.001,
    beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-8, weight_decay: float = 0.0,
    gradient_scale: float = 1.0, max_mean_square: Array | None = None, step_size: float | None = None,
    context: Context | None = None,
) -> None: ...

# Moving elements
def copy(
    src: _A, *, epilogue: Sequence[Step] = (), dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def transfer(src: Array, dst: Array, *, context: Context | None = None) -> None: ...
def fill(dst: Array, value: float, *, context: Context | None = None) -> None: ...
def concat(
    inputs: Sequence[_A], *, axis: int = 0, dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def channel_shuffle(
    x: _A, groups: int, *, axis: int = 1, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def channel_shuffle_backward(
    dy: _A, groups: int, *, axis: int = 1, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def getitem(
    x: _A, subscript: object, *, errors: Array | None = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def getitem_backward(
    dy: _A, subscript: object, shape: Sequence[int], *, accumulate: bool = False, errors: Array | None = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...

# Normalisations
@overload
def batch_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, relu: bool = False,
    relu_slope: float = 0.0, relu_mask: Array | None = None, return_statistics: Literal[False] = False,
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
@overload
def batch_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, relu: bool = False,
    relu_slope: float = 0.0, relu_mask: Array | None = None, return_statistics: Literal[True], dtype: object = None,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
def batch_norm_inference(
    x: _A, mean: Array, variance: Array, scale: Array | None = None, shift: Array | None = None, *,
    epsilon: float = 1e-5, relu: bool = False, relu_slope: float = 0.0, relu_mask: Array | None = None,
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def batch_norm_backward(
    x: _A, mean: Array, variance: Array, dy: Array, scale: Array | None = None, *, epsilon: float = 1e-5,
    fixed_statistics: bool = False, relu_mask: Array | None = None, accumulate: bool = False,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
@overload
def group_norm(
    x: _A, groups: int, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5,
    return_statistics: Literal[False] = False, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
@overload
def group_norm(
    x: _A, groups: int, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5,
    return_statistics: Literal[True], dtype: object = None, out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
def group_norm_backward(
    x: _A, groups: int, mean: Array, variance: Array, dy: Array, scale: Array | None = None, *, epsilon: float = 1e-5,
    accumulate: bool = False, out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
@overload
def layer_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, axis: int = -1,
    return_statistics: Literal[False] = False, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
@overload
def layer_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, axis: int = -1,
    return_statistics: Literal[True], dtype: object = None, out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
def layer_norm_backward(
    x: _A, mean: Array, variance: Array, dy: Array, scale: Array | None = None, *, epsilon: float = 1e-5,
    axis: int = -1, accumulate: bool = False, out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A]: ...
@overload
def rms_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, axis: int = -1,
    return_statistics: Literal[False] = False, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
@overload
def rms_norm(
    x: _A, scale: Array | None = None, shift: Array | None = None, *, epsilon: float = 1e-5, axis: int = -1,
    return_statistics: Literal[True], dtype: object = None, out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A]: ...
def rms_norm_backward(
    x: _A, mean_square: Array, dy: Array, scale: Array | None = None, *, epsilon: float = 1e-5, axis: int = -1,
    accumulate: bool = False, out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A]: ...

# Reductions
def reduce(
    kind: _Reduction, x: _A, *, axis: _Sizes | None = None, keepdims: bool = False, p: float = 2.0,
    epsilon: float = 0.0, floor: float = 0.0, magnitudes: bool = False, nan_as: float | None = None,
    epilogue: Sequence[Step] = (), dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def arg_max(
    x: _A, *, axis: int = -1, keepdims: bool = False, magnitudes: bool = False, nan_as: float | None = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def arg_min(
    x: _A, *, axis: int = -1, keepdims: bool = False, magnitudes: bool = False, nan_as: float | None = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def kth_value(
    x: _A, k: int, *, axis: int = -1, keepdims: bool = False, out: tuple[_A | None, _A | None] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A]: ...
def softmax(
    x: _A, *, axis: int = -1, scale: float = 1.0, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def softmax_backward(
    y: _A, dy: Array, *, axis: int = -1, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def log_softmax(
    x: _A, *, axis: int = -1, scale: float = 1.0, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def log_softmax_backward(
    y: _A, dy: Array, *, axis: int = -1, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def softmax_cross_entropy(
    logits: _A, labels: Array, *, axis: int = -1, ignored_label: int | None = None, dtype: object = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def softmax_cross_entropy_backward(
    logits: _A, labels: Array, dloss: Operand, *, axis: int = -1, ignored_label: int | None = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...

# Other losses
def soft_margin_loss(
    x: _A, target: Array, *, sum: bool = False, scale: float = 1.0, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def soft_margin_loss_backward(
    x: _A, target: Array, dloss: Operand, *, scale: float = 1.0, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def multi_margin_loss(
    x: _A, labels: Array, *, power: int = 1, margin: float = 1.0, weights: Array | None = None,
    errors: Array | None = None, dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def multi_margin_loss_backward(
    x: _A, labels: Array, dloss: Operand, *, power: int = 1, margin: float = 1.0, weights: Array | None = None,
    errors: Array | None = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def ctc_loss(
    x: _A, labels: Array, label_lengths: Array, input_lengths: Array, *, blank: int = 0,
    scores: Literal["logits", "log_probabilities", "logged_probabilities"] = "logits", out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A | None]: ...

# Gates, rotations and masks
def glu(
    x: _A, *, axis: int = -1, dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def glu_backward(x: _A, dy: Array, *, axis: int = -1, out: _A | None = None, context: Context | None = None) -> _A: ...
def rope(
    x: _A, cos: Array, sin: Array, *, dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def rope_backward(
    dy: _A, cos: Array, sin: Array, *, dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def dropout(
    x: _A, probability: float, *, seed: int = 0, offset: int = 0, mask: Array | None = None, dtype: object = None,
    out: _A | None = None, context: Context | None = None,
) -> _A: ...
def masked_dropout(
    x: _A, mask: Array, probability: float, *, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...

# Windows
@overload
def max_pool(
    x: _A, size: _Sizes, *, stride: _Sizes | None = None, dilation: _Sizes = 1, padding: _Sizes = 0,
    padding_after: _Sizes | None = None, return_indices: Literal[False] = False, epilogue: Sequence[Step] = (),
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
@overload
def max_pool(
    x: _A, size: _Sizes, *, stride: _Sizes | None = None, dilation: _Sizes = 1, padding: _Sizes = 0,
    padding_after: _Sizes | None = None, return_indices: Literal[True], epilogue: Sequence[Step] = (),
    dtype: object = None, out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A]: ...
def max_pool_backward(
    dy: _A, indices: Array, shape: Sequence[int], size: _Sizes, *, stride: _Sizes | None = None, dilation: _Sizes = 1,
    padding: _Sizes = 0, padding_after: _Sizes | None = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def average_pool(
    x: _A, size: _Sizes, *, stride: _Sizes | None = None, dilation: _Sizes = 1, padding: _Sizes = 0,
    padding_after: _Sizes | None = None, count_padding: bool = False, epilogue: Sequence[Step] = (),
    dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def average_pool_backward(
    dy: _A, shape: Sequence[int], size: _Sizes, *, stride: _Sizes | None = None, dilation: _Sizes = 1,
    padding: _Sizes = 0, padding_after: _Sizes | None = None, count_padding: bool = False, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def resample(
    x: _A, shape: Sequence[int], *, interpolation: Literal["nearest", "linear"] = "linear",
    epilogue: Sequence[Step] = (), dtype: object = None, out: _A | None = None, context: Context | None = None,
) -> _A: ...
def resample_backward(
    dy: _A, shape: Sequence[int], *, interpolation: Literal["nearest", "linear"] = "linear", out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def lrn(
    x: _A, *, size: int = 5, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, within_channel: bool = False,
    longer_ahead: bool = False, normalizer: Array | None = None, dtype: object = None, out: _A | None = None,
    context: Context | None = None,
) -> _A: ...
def lrn_backward(
    x: _A, dy: Array, *, size: int = 5, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0,
    within_channel: bool = False, longer_ahead: bool = False, out: _A | None = None, context: Context | None = None,
) -> _A: ...

# Recurrent networks
@overload
def rnn(
    network: RnnCell | Rnn, x: _A, weights: Sequence[RnnWeights[Array]], *, lengths: Array | None = None,
    attention: Array | None = None, initial_h: Array | None = None, initial_c: Array | None = None,
    dropout: float = 0.0, seed: int = 0, offset: int = 0,
    return_workspace: Literal[False] = False, dtype: object = None, out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A, _A | None]: ...
@overload
def rnn(
    network: RnnCell | Rnn, x: _A, weights: Sequence[RnnWeights[Array]], *, lengths: Array | None = None,
    attention: Array | None = None, initial_h: Array | None = None, initial_c: Array | None = None,
    dropout: float = 0.0, seed: int = 0, offset: int = 0,
    return_workspace: Literal[True], dtype: object = None, out: _Outs[_A] | None = None,
    context: Context | None = None,
) -> tuple[_A, _A, _A | None, _A]: ...
def rnn_backward_data(
    network: RnnCell | Rnn, dy: _A, weights: Sequence[RnnWeights[Array]], workspace: Array, *,
    lengths: Array | None = None, attention: Array | None = None, diff_final_h: Array | None = None,
    diff_final_c: Array | None = None, dropout: float = 0.0, seed: int = 0, offset: int = 0,
    out: _Outs[_A] | None = None, context: Context | None = None,
) -> tuple[_A, _A, _A | None, _A | None]: ...
def rnn_backward_weights(
    network: RnnCell | Rnn, x: _A, weights: Sequence[RnnWeights[Array]], workspace: Array, *,
    lengths: Array | None = None, accumulate: bool = False,
    out: Sequence[RnnWeights[_A | Literal[False]]] | None = None, context: Context | None = None,
) -> list[RnnWeights[_A]]: ...
