"""Times Tenon's libdnnl.so.2 beside oneDNN. LIST is a name in bench/cases, or a file of such cases."""

import argparse
import math
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import method

ONEDNN_ISA = {
    "baseline": "SSE41",
    "avx2": "AVX2",
    "avx2_vnni": "AVX2_VNNI",
    "avx512": "AVX512_CORE",
    "avx512_vnni": "AVX512_CORE_VNNI",
    "avx512_bf16": "AVX512_CORE_BF16",
}


class Client:
    """One library in a process of its own, stopped between turns so that its idle threads cannot spin."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, command: str) -> list[str]:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(command, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().split()
        if not answer:
            sys.exit(f"{self.process.args!r} gave no answer to: {command}")
        self.process.send_signal(signal.SIGSTOP)
        return list(answer)

    def seconds(self, command: str) -> float:
        return float(self.ask(command)[0])


@contextmanager
def start(program: Path, settings: Mapping[str, str]) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **settings}) as process:
        try:
            yield Client(process)
        finally:
            process.kill()


def time_case(case: str, clients: Mapping[str, Client], options: argparse.Namespace) -> dict[str, float]:
    """The times of the libraries that get `case` right, and of its limit."""
    answers = {name: client.ask(f"load {case}") for name, client in clients.items() if name != "limit"}
    if answers["Tenon"][0] != "ok":
        sys.exit(f"{case}: Tenon: {' '.join(answers['Tenon'])}")
    right = [name for name, answer in answers.items() if answer[0] == "ok"]
    if options.setup:
        return {name: clients[name].seconds("setup") for name in right}
    clients["limit"].ask(f"limit {' '.join(answers['Tenon'][1:])}")
    turns = {name: partial(clients[name].seconds, f"time {options.seconds}") for name in [*right, "limit"]}
    return method.take_turns(turns, options.rounds)


def run_list(name: str, threads: int, options: argparse.Namespace) -> None:
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true"}
    if options.isa:
        settings |= {"TENON_ISA": options.isa, "ONEDNN_MAX_CPU_ISA": ONEDNN_ISA[options.isa]}
    peers = {f"oneDNN {major}": path for major, path in [(2, options.client2), (3, options.client3)] if path}

    with ExitStack() as stack:
        clients = {peer: stack.enter_context(start(path, settings)) for peer, path in peers.items()}
        swapped = settings | {"LD_LIBRARY_PATH": str(options.library)}
        clients["Tenon"] = stack.enter_context(start(options.client2, swapped))
        clients["limit"] = stack.enter_context(start(options.client2, settings))

        what = "set-up" if options.setup else "run"
        method.print_row(
            f"\n{name}, {threads} thread(s), {what} in us".ljust(49), [*peers, "Tenon", "ratio", "of limit"]
        )
        ratios = []
        for case in method.read_cases(name, options.only):
            times = time_case(case, clients, options)
            paces = [times[peer] / times["Tenon"] for peer in peers if peer in times]
            ratios += [min(paces)] if paces else []
            cells = [method.microseconds(times.get(library)) for library in [*peers, "Tenon"]]
            share = f"{times['limit'] / times['Tenon']:.0%}" if "limit" in times else "-"
            method.print_row(case, [*cells, f"{min(paces):.2f}" if paces else "-", share])
        print(f"{name}: {method.summary(ratios, math.inf if options.setup else method.RATIO_CAP)}")


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("lists", metavar="LIST", nargs="+")
    parser.add_argument("--setup", action="store_true", help="time the set-up of new shapes instead")
    parser.add_argument("--client2", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--client3", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not (options.library / "libdnnl.so.2").exists():
        parser.error(f"{options.library} has no libdnnl.so.2")
    for name in options.lists:
        for threads in options.threads:
            run_list(name, threads, options)


if __name__ == "__main__":
    main()
