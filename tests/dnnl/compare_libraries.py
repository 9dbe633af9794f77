"""Runs a client on oneDNN and on Tenon, and fails unless it prints the same.

usage: compare_libraries.py CLIENT TENON_LIBRARY_FOLDER

A line "PROBLEM ~ TOLERANCE VALUES..." may differ by that share of each value, or of 1 where that is more; a tolerance
of 1 is one unit. oneDNN may answer "PROBLEM ~ refused", as it does for types that the CPU lacks. Tenon may not.
"""

import os
import subprocess
import sys

client, tenon_folder = sys.argv[1:]


def output_on(folder):
    # The client steps around the faults of oneDNN's kernels up to this instruction set, on this many threads.
    settings = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_BF16", **os.environ, "OMP_NUM_THREADS": "2"}
    return subprocess.check_output(client, env={**settings, "LD_LIBRARY_PATH": folder}, text=True).splitlines()


def is_refusal(line):
    return " ~ refused" in line


def difference(their_line, our_line):
    problem, _, theirs = their_line.partition(" ~ ")
    our_problem, _, ours = our_line.partition(" ~ ")
    if is_refusal(our_line):
        return our_line
    if their_line == our_line or is_refusal(their_line):
        return None
    if problem != our_problem:
        return f"oneDNN: {problem}\nTenon:  {our_problem}"
    tolerance, *expected = map(float, theirs.split())
    for position, (wanted, found) in enumerate(zip(expected, map(float, ours.split()[1:]), strict=True)):
        if not abs(found - wanted) <= tolerance * (1 if tolerance == 1 else max(abs(wanted), 1)):
            return f"{problem}: value {position} is {found}, but {wanted} in oneDNN"
    return None


(their_hash, *their_lines), (our_hash, *our_lines) = output_on(""), output_on(tenon_folder)
assert our_hash == "tenon" != their_hash, "the two runs did not use different libraries"
differences = [found for pair in zip(their_lines, our_lines, strict=True) if (found := difference(*pair))]
problems = sum(" ~ " in line for line in their_lines)
refused = sum(map(is_refusal, their_lines))
for found in differences[:40]:
    print(found)
print(f"{len(differences)} of {len(our_lines)} lines differ; oneDNN refused {refused} of {problems} problems")
sys.exit(bool(differences) or 2 * refused > problems)
