"""A language model that predicts a byte from those before it: getitem, inner product, PReLU, inner product."""

import math

import numpy as np
from numpy.typing import NDArray

import tenon

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

CONTEXT = 12
VOCABULARY = 256
EMBEDDING_SIZE = 24
HIDDEN_SIZE = 512


class Model:
    """Its methods take `tokens`, which has a row of CONTEXT bytes for each prediction."""

    def __init__(self, random: np.random.Generator) -> None:
        def normal(mean: float, spread: float, *shape: int) -> Floats:
            return random.normal(mean, spread, shape).astype(np.float32)

        self.parameters = {
            "embedding": normal(0, 1, VOCABULARY, EMBEDDING_SIZE),
            "weights1": normal(0, 0.05, HIDDEN_SIZE, CONTEXT, EMBEDDING_SIZE),
            "bias1": normal(0, 0, HIDDEN_SIZE),
            "slopes": normal(0.25, 0, HIDDEN_SIZE),
            "weights2": normal(0, 0.02, VOCABULARY, HIDDEN_SIZE),
            "bias2": normal(0, 0, VOCABULARY),
        }
        self.moments = {name: np.zeros((2, *values.shape), np.float32) for name, values in self.parameters.items()}
        self.steps = 0

    def forward(self, tokens: Integers) -> tuple[Floats, Floats, Floats, Floats]:
        """What each layer gives. The last has a score for each byte."""
        p = self.parameters
        embedded = tenon.getitem(p["embedding"], tokens)
        hidden = tenon.inner_product(embedded, p["weights1"], p["bias1"])
        activated = tenon.prelu(hidden, p["slopes"], axis=1)
        return embedded, hidden, activated, tenon.inner_product(activated, p["weights2"], p["bias2"])

    def loss(self, tokens: Integers, labels: Integers) -> float:
        """The mean, in bits."""
        return _bits(self.forward(tokens)[-1], labels)

    def train(self, tokens: Integers, labels: Integers, rate: float) -> float:
        """Learns from one batch, and gives its loss beforehand."""
        p = self.parameters
        embedded, hidden, activated, scores = self.forward(tokens)
        bits = _bits(scores, labels)

        # The gradient of each activation takes its place.
        gradients = {}
        diff = tenon.softmax_cross_entropy_backward(scores, labels, 1 / len(labels), out=scores)
        gradients["weights2"], gradients["bias2"] = tenon.inner_product_backward_weights(activated, diff)
        diff = tenon.inner_product_backward_data(diff, p["weights2"], out=activated)
        diff, gradients["slopes"] = tenon.prelu_backward(hidden, p["slopes"], diff, axis=1, out=(diff, None))
        gradients["weights1"], gradients["bias1"] = tenon.inner_product_backward_weights(embedded, diff)
        diff = tenon.inner_product_backward_data(diff, p["weights1"], out=embedded)
        gradients["embedding"] = tenon.getitem_backward(diff, tokens, p["embedding"].shape)

        self.steps += 1
        for name, gradient in gradients.items():
            mean, mean_square = self.moments[name]
            tenon.adamw(gradient, self.steps, p[name], mean, mean_square, rate=rate, beta2=0.99, weight_decay=0.1)
        return bits

    def write(self, start: bytes, length: int, temperature: float, random: np.random.Generator) -> bytes:
        written = list(start)
        while len(written) < length:
            scores = self.forward(np.array([written[-CONTEXT:]], np.int32))[-1]
            odds = tenon.softmax(scores[0] / np.float32(temperature)).astype(float)
            written.append(random.choice(VOCABULARY, p=odds / odds.sum()))
        return bytes(written)


def _bits(scores: Floats, labels: Integers) -> float:
    return float(tenon.softmax_cross_entropy(scores, labels).mean()) / math.log(2)
