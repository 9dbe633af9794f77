"""Times Tenon's libdnnl.so.2 beside oneDNN. LIST is a name in bench/cases, a file of such cases, or one case.

A line "CASE / BASE" times Tenon against itself. A line "isa NAME" is the list's default for --isa. A case that ends in
"7bit" has 7-bit integers; in one that ends in "saturating", a peer sets the pace even if its result is wrong. In
one that has "auto", a peer's time is the shorter of those with and without that word.
"""

import argparse
import math
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import method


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
            method.show_status("")
            sys.exit(f"{self.process.args!r} gave no answer to: {command}")
        self.process.send_signal(signal.SIGSTOP)
        return list(answer)

    def seconds(self, command: str) -> float:
        return float(self.ask(command)[0])


@contextmanager
def start(program: Path | Sequence[str], settings: Mapping[str, str]) -> Iterator[Client]:
    pipe = subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **settings}) as process:
        try:
            yield Client(process)
        finally:
            process.kill()


Launch = Callable[[Path], Client]


def load_right(client: Client, case: str) -> list[str]:
    """Loads a case that Tenon must get right, and returns its work."""
    verdict, *work = client.ask(f"load {case}")
    if verdict != "ok":
        method.show_status("")
        sys.exit(f"{case}: Tenon: {verdict} {' '.join(work)}")
    return work


def time_in_turns(clients: Mapping[str, Client], options: argparse.Namespace) -> dict[str, float]:
    if options.setup:
        return {name: client.seconds("setup") for name, client in clients.items() if name != "limit"}
    turns = {name: partial(client.seconds, f"time {options.seconds}") for name, client in clients.items()}
    return method.take_turns(turns, options.rounds)


def against_peers(
    cases: Sequence[str], launch: Launch, launch_tenon: Launch, options: argparse.Namespace
) -> list[float]:
    programs = {"oneDNN 2": options.client2, "oneDNN 3": options.client3}
    peers = {name: launch(program) for name, program in programs.items() if program}
    has_auto = any(" auto" in case for case in cases)
    twins = {name: launch(program) for name, program in programs.items() if program and has_auto}
    tenon, limit = launch_tenon(options.client2), launch(options.client2)

    method.print_row("", [*peers, "Tenon", "ratio", "of limit"])
    ratios = []
    for case in method.progress(cases):
        limit.ask(f"limit {' '.join(load_right(tenon, case))}")
        verdicts = {name: peer.ask(f"load {case}")[0] for name, peer in peers.items()}
        accepted = ("ok", "wrong") if case.endswith(" saturating") else ("ok",)
        pacers = {name: peer for name, peer in peers.items() if verdicts[name] in accepted}
        plain_case = case.replace(" auto", "")
        direct = {
            f"{name} direct": twins[name]
            for name in pacers
            if plain_case != case and twins[name].ask(f"load {plain_case}")[0] in accepted
        }
        times = time_in_turns({**pacers, **direct, "Tenon": tenon, "limit": limit}, options)
        times |= {name: min(times[name], times.get(f"{name} direct", math.inf)) for name in pacers}

        cells = [
            method.microseconds(times[name]) + ("" if verdict == "ok" else "*") if name in pacers else verdict
            for name, verdict in verdicts.items()
        ]
        if pacers:
            ratios.append(min(times[name] for name in pacers) / times["Tenon"])
        share = f"{times['limit'] / times['Tenon']:.0%}" if "limit" in times else "-"
        ratio = f"{ratios[-1]:.2f}" if pacers else "-"
        method.print_row(case, [*cells, method.microseconds(times["Tenon"]), ratio, share])
    return ratios


def against_itself(pairs: Sequence[str], launch_tenon: Launch, options: argparse.Namespace) -> str:
    clients = {side: launch_tenon(options.client2) for side in ("case", "base")}
    method.print_row("", [*clients, "case / base"])
    costs = []
    for pair in method.progress(pairs):
        for client, case in zip(clients.values(), pair.split(" / "), strict=True):
            load_right(client, case)
        times = time_in_turns(clients, options)
        costs.append(times["case"] / times["base"])
        method.print_row(pair.partition(" / ")[0], [*map(method.microseconds, times.values()), f"{costs[-1]:.3f}"])
    mean = statistics.geometric_mean(costs)
    return f"{mean:.3f} times the base's time over {len(costs)} cases, highest {max(costs):.3f}"


def run_list(name: str, threads: int, options: argparse.Namespace) -> None:
    isa = options.isa or next((line.split()[1] for line in method.read_cases(name, "^isa ")), None)
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true"} | method.isa_settings(isa)
    lines = [line for line in method.read_cases(name, options.only) if not line.startswith("isa ")]
    pairs = [line for line in lines if " / " in line]
    cases = [line for line in lines if " / " not in line]

    with ExitStack() as stack:

        def launch(program: Path, **extra: str) -> Client:
            return stack.enter_context(start(program, settings | extra))

        launch_tenon = partial(launch, LD_LIBRARY_PATH=str(options.library))
        what = "set-up" if options.setup else "run"
        print(f"\n{name}, {threads} thread(s), {f'capped to {isa}, ' if isa else ''}{what} in us")
        if cases:
            ratios = against_peers(cases, launch, launch_tenon, options)
            cap = math.inf if options.setup else method.RATIO_CAP
            print(f"{name}: {method.summary(ratios, cap)}")
            method.record(name, threads, ratios, options, cap)
        if not lines:
            print(f"{name}: no case matches")
        if pairs:
            print(f"{name}: {against_itself(pairs, launch_tenon, options)}")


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
