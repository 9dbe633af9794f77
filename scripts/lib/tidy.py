"""Runs clang-tidy on batches of sources that share their flags.

Nearly all of its time on a single file goes to the system's headers, which a batch reads once. Sources need not be
written for this: those whose private names clash are moved to another batch.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Flags = tuple[str, ...]
# The check that is left out would object to the batch itself.
TIDY = ["clang-tidy-14", "--quiet", "--checks=-bugprone-suspicious-include"]


def read_batches(folder: Path, only: str) -> dict[Flags, list[str]]:
    """The sources in a build folder's compilation database whose paths match `only`, by their flags."""
    batches = defaultdict(list)
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        flags = words[: words.index("-o")]
        if cross := re.fullmatch(r"(\w+-linux-gnu)-.*", Path(compiler).name):
            flags += [f"--target={cross[1]}"]
        if Path(compiler).name != "clang++-14":
            flags += ["-Wno-ignored-optimization-argument", "-Wno-unknown-warning-option", "-Wno-shadow"]
        if re.search(only, entry["file"]):
            batches[tuple(flags)].append(entry["file"])
    return batches


def complaints(command: list[str]) -> str:
    """What a command printed, if it failed."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or f"{command[0]} ended with status {result.returncode}\n"


def lint(flags: Flags, sources: list[str]) -> str:
    """The findings in `sources`. One that lies in a source is confirmed on that source alone."""
    if not sources:
        return ""
    *others, main = sources
    arguments = [*flags, "-ferror-limit=0", *(word for source in others for word in ("-include", source))]
    clashes = complaints(["clang-14", "-fsyntax-only", "-Werror", *arguments, main]) if others else ""
    findings = clashes or complaints([*TIDY, main, "--", *arguments])
    blamed = [source for source in sources if re.search(rf"^{re.escape(source)}:\d+:\d+: error", findings, re.M)]
    if not others or not (clashes or blamed):
        return findings

    if clashes and len(blamed) in (0, len(sources)):
        blamed = sources[::2]
    rest = [source for source in sources if source not in blamed]
    apart = [blamed] if clashes else [[source] for source in blamed]
    return "".join(lint(flags, batch) for batch in [*apart, rest])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="build folders with a compile_commands.json")
    parser.add_argument("--only", metavar="REGEX", default="", help="lint only the sources whose paths match")
    options = parser.parse_args()

    batches = [batch for folder in options.folders for batch in read_batches(folder, options.only).items()]
    if not batches:
        parser.error("there is no source to lint")
    batches.sort(key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = "".join(pool.map(lambda batch: lint(*batch), batches))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
