"""Times calls from Python on tiny arrays, beside numpy.add. LIST is a name in bench/cases, or a file."""

import os
import statistics
import timeit
from functools import partial

import method
import numpy as np
import tenon

# Each takes `x` and `y` of the case's shape.
CALLS = {
    "add": "tenon.binary('add', x, y{})",
    "relu": "tenon.activation('relu', x{})",
    "prelu": "tenon.prelu(x, y{})",
    "copy": "tenon.copy(x{})",
    "softmax": "tenon.softmax(x{})",
    "sum": "tenon.reduce('sum', x, axis=1{})",
    "layer_norm": "tenon.layer_norm(x{})",
    "matmul": "tenon.matmul(x, transposed{})",
    "inner_product": "tenon.inner_product(x, y{})",
    "getitem": "tenon.getitem(x, ids{})",
}
CALLS_PER_READING = 200  # Enough to hide the cost of reading the clock.


def turn(timer: timeit.Timer, seconds: float) -> float:
    """The lower quartile of a call's times."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        times.append(timer.timeit(CALLS_PER_READING))
    return statistics.quantiles(times, method="inclusive")[0] / CALLS_PER_READING


def time_case(case: str, rounds: int, seconds: float) -> dict[str, float]:
    _, operator, sizes, *words = case.split()
    x, y = np.random.default_rng(0).random((2, *map(int, sizes.split("x"))), dtype=np.float32)
    names = {"numpy": np, "tenon": tenon, "x": x, "y": y, "transposed": y.T.copy(), "ids": np.arange(len(x))}
    turns = {}
    for name, form in {"numpy.add": "numpy.add(x, y{})", "Tenon": CALLS[operator]}.items():
        result = eval(form.format(""), names)
        timer = timeit.Timer(form.format(", out=result" if "out" in words else ""), globals=names | {"result": result})
        turns[name] = partial(turn, timer, seconds)
    return method.take_turns(turns, rounds)


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("lists", metavar="LIST", nargs="+")
    options = parser.parse_args()
    os.environ |= method.isa_settings(options.isa)
    for name in options.lists:
        method.print_row(f"\n{name}, call in us".ljust(49), ["numpy.add", "Tenon", "over add"])
        ratios = []
        for case in method.progress(method.read_cases(name, options.only)):
            times = time_case(case, options.rounds, options.seconds)
            ratios.append(times["Tenon"] / times["numpy.add"])
            method.print_row(case, [*map(method.microseconds, times.values()), f"{ratios[-1]:.2f}"])
        if ratios:
            print(f"{name}: {statistics.geometric_mean(ratios):.2f} times numpy.add's time, highest {max(ratios):.2f}")


if __name__ == "__main__":
    main()
