"""Times whole models in Debian's PyTorch, on Tenon's libdnnl.so.2 and on oneDNN's. See bench/cases/models.txt."""

import argparse
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import method
from primitives import Client, start

CLIENT = ["/usr/bin/python3", str(Path(__file__).with_name("model_client.py"))]
# Of the largest result. A quantised network turns one different rounding into whole steps.
TOLERANCE, INT8_TOLERANCE = 2e-3, 0.1


def require_alike(case: str, peer: Client, tenon: Client) -> None:
    wanted, found = ([float(value) for value in client.ask("result")] for client in (peer, tenon))
    limit = (INT8_TOLERANCE if case.startswith("int8") else TOLERANCE) * max(map(abs, wanted))
    if not all(abs(a - b) <= limit for a, b in zip(wanted, found, strict=True)):
        sys.exit(f"{case}: Tenon's result differs from oneDNN's by more than {limit:.3g}")


def time_case(case: str, threads: int, options: argparse.Namespace) -> float:
    """Prints the case's row, and returns its ratio."""
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true"} | method.isa_settings(options.isa)
    ours = {"LD_LIBRARY_PATH": str(options.library), "TENON_CONV": "auto" if case.endswith(" auto") else "direct"}
    command = [*CLIENT, *case.split()[:4]]
    with ExitStack() as stack:
        clients = {
            name: stack.enter_context(start(command, settings | extra))
            for name, extra in [("oneDNN", {}), ("Tenon", ours)]
        }
        require_alike(case, *clients.values())
        turns = {name: partial(client.seconds, f"time {options.seconds}") for name, client in clients.items()}
        times = method.take_turns(turns, options.rounds)
        peaks = [f"{int(client.ask('memory')[0]) / 2**20:.0f}" for client in clients.values()]
    ratio = times["oneDNN"] / times["Tenon"]
    method.print_row(case, [*(f"{time * 1e3:.2f}" for time in times.values()), f"{ratio:.2f}", *peaks])
    return ratio


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("list", metavar="LIST")
    parser.set_defaults(seconds=0.2)
    options = parser.parse_args()
    cases = method.read_cases(options.list, options.only)
    for threads in options.threads:
        print(f"\n{options.list}, {threads} thread(s), run in ms and peak memory in MiB")
        method.print_row("", ["oneDNN 2", "Tenon", "ratio", "oneDNN 2", "Tenon"])
        ratios = [time_case(case, threads, options) for case in method.progress(cases)]
        print(f"{options.list}: {method.summary(ratios)}")
        method.record(options.list, threads, ratios, options)


if __name__ == "__main__":
    main()
