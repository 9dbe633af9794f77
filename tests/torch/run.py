"""Checks the libdnnl that Debian's PyTorch loads against PyTorch's own kernels. See `scripts/check torch`."""

import argparse
import ctypes
import os
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import programs  # noqa: F401  Adds its cases.
import torch
from operators import CASES

CASE_TIMEOUT_S = 300
SEED = 1


def run_isolated(body: Callable[[], None]) -> str:
    """Run one case in a child process. Returns "" or the reason it failed.

    The parent does no tensor work: libgomp's thread pool does not survive a fork.
    """
    reader, writer = os.pipe()
    sys.stdout.flush()
    pid = os.fork()
    if pid == 0:
        signal.alarm(CASE_TIMEOUT_S)
        torch.manual_seed(SEED)
        status = 1
        try:
            body()
            status = 0
        except Exception as error:
            os.write(writer, " ".join(f"{type(error).__name__}: {error}".split())[-300:].encode())
        finally:
            # C's exit() runs the static destructors but skips Python's slow finalisation.
            ctypes.PyDLL(None).exit(status)
    os.close(writer)
    with os.fdopen(reader, errors="replace") as pipe:
        reason = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if code < 0:
        return f"killed by {signal.Signals(-code).name}"
    return (reason or f"exit status {code}") if code else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="print the case names and exit")
    parser.add_argument("--only", default="", metavar="PREFIX", help="select cases by name prefix")
    args = parser.parse_args()
    names = [name for name in CASES if name.startswith(args.only)]
    if not names:
        parser.error(f"no case starts with {args.only!r}")
    if args.list:
        print("\n".join(names))
        return 0
    warnings.simplefilter("ignore")
    maps = Path("/proc/self/maps").read_text().splitlines()
    print("libdnnl:", *sorted({line.split(None, 5)[5] for line in maps if "/libdnnl.so" in line}))
    failures = 0
    for name in names:
        reason = run_isolated(CASES[name])
        failures += bool(reason)
        print(f"{'FAIL' if reason else 'ok':4} {name} {reason}".rstrip(), flush=True)
    print(f"{len(names) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
