"""The method that every list shares: taking turns, ratios and the report. docs/performance.md explains it."""

import argparse
import os
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

CASES = Path(__file__).parent / "cases"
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


def parser(description: str) -> argparse.ArgumentParser:
    """The options that every list takes."""
    options = argparse.ArgumentParser(prog="scripts/bench", description=description)
    options.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    options.add_argument("--only", metavar="REGEX", default="", help="time only the cases that match")
    options.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    options.add_argument("--isa", choices=ISA_CAPS, help="cap every library's instruction set")
    options.add_argument("--rounds", type=int, default=7)
    options.add_argument("--seconds", type=float, default=0.02, help="the least length of one library's turn")
    return options


def isa_settings(isa: str | None) -> dict[str, str]:
    """The environment that caps every library at `isa`."""
    if isa is None:
        return {}
    onednn, torch = ISA_CAPS[isa]
    return {"TENON_ISA": isa, "ONEDNN_MAX_CPU_ISA": onednn, "ATEN_CPU_CAPABILITY": torch}


def read_cases(name: str, only: str) -> list[str]:
    """The lines that match `only`, from a list in bench/cases or from a file."""
    listed = CASES / f"{name}.txt"
    lines = (listed if listed.is_file() else Path(name)).read_text(encoding="utf-8-sig").splitlines()
    cases = [" ".join(line.partition("#")[0].split()) for line in lines]
    return [case for case in cases if case and re.search(only, case)]


def take_turns(turns: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender's best round. A turn returns the lower quartile of its times."""
    results = [{name: turn() for name, turn in turns.items()} for _ in range(rounds)]
    return {name: min(result[name] for result in results) for name in turns}


def summary(ratios: Sequence[float], cap: float = RATIO_CAP) -> str:
    """A list's figure, and its worst case."""
    if not ratios:
        return "no case has a peer"
    mean = statistics.geometric_mean(min(ratio, cap) for ratio in ratios)
    return f"{mean:.2f}x over {len(ratios)} cases, lowest {min(ratios):.2f}x"


def microseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.2f}"


def print_row(case: str, cells: Sequence[str]) -> None:
    print(f"{case:<48}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
