"""The method that every list shares: taking turns, ratios and the report. docs/performance.md explains it."""

import argparse
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import forms

CASES = Path(__file__).parent / "cases"
RESULTS = Path(__file__).parent.parent / "build/bench-results.json"
RATIO_CAP = 4.0
# Each value of TENON_ISA, with the same cap for oneDNN and the nearest for PyTorch.
ISA_CAPS = {
    "baseline": ("SSE41", "default"),
    "avx2": ("AVX2", "avx2"),
    "avx2_vnni": ("AVX2_VNNI", "avx2"),
    "avx512": ("AVX512_CORE", "avx512"),
    "avx512_vnni": ("AVX512_CORE_VNNI", "avx512"),
    "avx512_bf16": ("AVX512_CORE_BF16", "avx512"),
}


def pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is no positive number")
    return int(text)


def parser(description: str) -> argparse.ArgumentParser:
    """The options that every list takes."""
    options = argparse.ArgumentParser(prog="scripts/bench", description=description)
    options.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    options.add_argument("--only", metavar="REGEX", type=pattern, default="", help="time only the cases that match")
    options.add_argument("--threads", type=positive, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    options.add_argument("--isa", choices=ISA_CAPS, help="cap every library's instruction set")
    options.add_argument("--rounds", type=positive, default=7)
    options.add_argument("--seconds", type=float, default=0.02, help="the least length of one library's turn")
    return options


def isa_settings(isa: str | None) -> dict[str, str]:
    """The environment that caps every library at `isa`."""
    if isa is None:
        return {}
    onednn, torch = ISA_CAPS[isa]
    return {"TENON_ISA": isa, "ONEDNN_MAX_CPU_ISA": onednn, "ATEN_CPU_CAPABILITY": torch}


def list_file(name: str) -> Path | None:
    """The list in bench/cases, or else the file, that has this name."""
    return next((file for file in (CASES / f"{name}.txt", Path(name)) if os.path.isfile(file)), None)


def read_cases(name: str, only: str) -> list[str]:
    """The lines that match `only`, from a list in bench/cases, a file or a single case. A mistyped one ends the run."""
    file = list_file(name)
    if not file and len(name.split()) < 2:
        names = ", ".join(sorted(listed.stem for listed in CASES.glob("*.txt")))
        sys.exit(f"bench: '{name}' is no list, file or case; a case goes in quotes. The lists are: {names}")
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if file else [name]
    cases = [" ".join(line.partition("#")[0].split()) for line in lines]
    for number, case in enumerate(cases, 1):
        if mistake := line_mistake(case):
            sys.exit(f"{file}:{number}: {mistake}" if file else f"bench: {mistake}")
    return [case for case in cases if case and re.search(only, case)]


def line_mistake(line: str) -> str | None:
    if line.startswith("isa "):
        return None if line.removeprefix("isa ") in ISA_CAPS else f"'{line}' names none of {', '.join(ISA_CAPS)}"
    return next(filter(None, map(forms.mistake, line.split(" / ", 1))), None) if line else None


def show_status(text: str) -> None:
    """Replaces the terminal's last line, which is there until the next row of a table."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text[: (os.get_terminal_size(2).columns or 80) - 1]}", end="", file=sys.stderr, flush=True)


def progress(cases: Sequence[str]) -> Iterator[str]:
    """Yields each case, while the terminal shows how far the list has come."""
    start = time.monotonic()
    for done, case in enumerate(cases):
        left = f", about {(time.monotonic() - start) / done * (len(cases) - done):.0f} s left" if done else ""
        show_status(f"[{done + 1} of {len(cases)}{left}] {case}")
        yield case
    show_status("")


def take_turns(turns: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender's best round. A turn returns the lower quartile of its times."""
    results = [{name: turn() for name, turn in turns.items()} for _ in range(rounds)]
    return {name: min(result[name] for result in results) for name in turns}


def capped_mean(ratios: Sequence[float], cap: float) -> float:
    return statistics.geometric_mean(min(ratio, cap) for ratio in ratios)


def summary(ratios: Sequence[float], cap: float = RATIO_CAP) -> str:
    """A list's figure, and its worst case."""
    if not ratios:
        return "no case has a peer"
    return f"{capped_mean(ratios, cap):.2f}x over {len(ratios)} cases, lowest {min(ratios):.2f}x"


class Result(NamedTuple):
    name: str
    threads: int
    mean: float
    lowest: float


def recorded() -> list[Result]:
    return [Result(**entry) for entry in json.loads(RESULTS.read_text())] if RESULTS.exists() else []


def record(
    name: str, threads: int, ratios: Sequence[float], options: argparse.Namespace, cap: float = RATIO_CAP
) -> None:
    """Keeps a list's summary for the chart, in place of the last one. A part of a list does not stand for it."""
    file = list_file(name)
    if not file or options.only or not ratios:
        return
    label = ", ".join(filter(None, [file.stem, options.isa, "set-up" if vars(options).get("setup") else None]))
    results = {(result.name, result.threads): result for result in recorded()}
    results[label, threads] = Result(label, threads, capped_mean(ratios, cap), min(ratios))
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps([result._asdict() for result in results.values()], indent=1))


def microseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.2f}"


def print_row(case: str, cells: Sequence[str]) -> None:
    show_status("")
    print(f"{case:<48}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


if __name__ == "__main__":
    # Finds a mistyped list or case before anything is built.
    for argument in sys.argv[1:]:
        read_cases(argument, "")
