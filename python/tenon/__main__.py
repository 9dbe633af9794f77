"""Trains a next-byte language model with Tenon and NumPy."""

import argparse
import math
import pydoc_data.topics
import sys
import time

import numpy as np

import tenon
from tenon._demo import CONTEXT, VOCABULARY, Integers, Model

LEAST_BYTES = 4096
MOST_BYTES = 64 << 20
STRETCH = 256  # Every tenth stretch of this many bytes is held back, so that both parts cover the whole file.
BATCH = 512
PEAK_RATE = 6e-3
MOST_PASSES = 10  # A short text is done sooner: more passes than this would only memorise it.
REPORTS = 10


def read_text(path: str | None) -> bytes:
    if path is None:
        return "\n".join(pydoc_data.topics.topics.values()).encode()
    try:
        with open(path, "rb") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        sys.exit(f"tenon: cannot open {path}: {error.strerror}")
    if not text:
        sys.exit(f"tenon: {path} is empty")
    if len(text) < LEAST_BYTES:
        sys.exit(f"tenon: {path} is too short: it has {len(text)} bytes, and training needs {LEAST_BYTES}")
    if len(text) > MOST_BYTES:
        sys.exit(f"tenon: {path} is too long: the limit is {MOST_BYTES >> 20} MiB")
    return text


class Text:
    """Row i of `windows` has the bytes from i on: a context, and then the byte to predict."""

    def __init__(self, text: bytes) -> None:
        self.windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(text, np.uint8), CONTEXT + 1)
        rows = np.arange(len(self.windows), dtype=np.int32)
        is_held_back = (rows + CONTEXT) // STRETCH % 10 == 5
        self.training, self.held_back = rows[~is_held_back], rows[is_held_back]

    def examples(self, rows: Integers) -> tuple[Integers, Integers]:
        windows = self.windows[rows].astype(np.int32)
        return windows[:, :-1], windows[:, -1]

    def held_back_loss(self, model: Model, most: int) -> float:
        """On an even sample of at most `most` bytes."""
        return model.loss(*self.examples(self.held_back[:: 1 + len(self.held_back) // most]))

    def frequency_loss(self) -> float:
        """The held-back loss of a model that knows only how often each byte occurs."""
        labels = self.windows[:, -1]
        counts = 1 + np.bincount(labels[self.training], minlength=VOCABULARY)
        return float(-np.log2(counts / counts.sum())[labels[self.held_back]].mean())


def train(model: Model, text: Text, seconds: float, random: np.random.Generator) -> None:
    most_steps = MOST_PASSES * len(text.training) / BATCH
    start = time.monotonic()
    progress = 0.0
    print(f"{'seconds':>8} {'steps':>8} {'training loss':>14} {'held-back loss':>15}")
    for report in range(1, REPORTS + 1):
        losses: list[float] = []
        while not losses or progress < report / REPORTS:
            rows = text.training[random.integers(len(text.training), size=BATCH)]
            losses.append(model.train(*text.examples(rows), rate=PEAK_RATE * max(1 - progress, 0)))
            progress = max((time.monotonic() - start) / seconds, model.steps / most_steps)
        elapsed, held_back = time.monotonic() - start, text.held_back_loss(model, 4096)
        print(f"{elapsed:8.1f} {model.steps:8} {np.mean(losses):14.3f} {held_back:15.3f}", flush=True)


def printable(text: bytes) -> str:
    """`text` with a '?' for each character that the terminal lacks or might take for a command."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text.decode(errors="replace") if c != "\r")
    return shown.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tenon", description=__doc__)
    parser.add_argument("file", metavar="TEXT_FILE", nargs="?", help="the default is Python's own help texts")
    parser.add_argument("--seconds", type=float, default=20, help="how long to train (default: 20)")
    options = parser.parse_args()
    if not 0 < options.seconds < math.inf:
        parser.error("--seconds must be a positive number")
    content = read_text(options.file)
    text = Text(content)
    print(f"Tenon {tenon.__version__}, instruction set {tenon.instruction_set()}")
    print(f"Learning from {len(text.training)} bytes, with {len(text.held_back)} held back.", end=" ")
    print("Losses are in bits per byte.\n")

    random = np.random.default_rng(1)
    model = Model(random)
    train(model, text, options.seconds, random)
    loss = text.held_back_loss(model, 1 << 15)
    print(f"\nHeld-back loss: {loss:.3f}, against {text.frequency_loss():.3f} from byte frequencies alone.")
    print(f"\nSample:\n{printable(model.write(content[:CONTEXT], 400, 0.7, random))}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
