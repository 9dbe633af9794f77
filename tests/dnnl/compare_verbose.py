"""Runs a client on oneDNN and on Tenon in verbose mode, and fails unless Tenon has each of oneDNN's lines.

usage: compare_verbose.py CLIENT TENON_LIBRARY_FOLDER

The implementation and the time differ. So do the layouts that `any` becomes, and with them most reorders. The client
starts with reorders between layouts of its own choice, which must match to the letter.
"""

import itertools
import os
import re
import subprocess
import sys

client, tenon_folder = sys.argv[1:]
LINE = re.compile(r"onednn_verbose,exec,(\w+,\w+),[^,]+,(.*),[\d.e-]+\n")


def lines_on(folder):
    settings = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ONEDNN_VERBOSE": "1", "OMP_NUM_THREADS": "2", "LD_LIBRARY_PATH": folder}
    return list(map(",".join, LINE.findall(subprocess.check_output(client, env=os.environ | settings, text=True))))


def is_reorder(line):
    return line.startswith("cpu,reorder,")


def without_layouts(line):
    return re.sub(r":p?:(?:blocked|rnn_packed):[\w*]*:f[a-z\d:.]+|(binary_\w+:\w+:\d+):\w+", r"\1", line)


theirs, ours = lines_on(""), lines_on(tenon_folder)
first_reorders = list(itertools.takewhile(is_reorder, theirs))[:-3]  # Not those for the first primitive's inputs.
others = {without_layouts(line) for line in theirs if not is_reorder(line)}
assert len(first_reorders) > 500 and len({line.split(",")[1] for line in others}) >= 18, "the client ran too little"
missing = sorted((set(first_reorders) - set(ours)) | (others - set(map(without_layouts, ours))))
print(*missing[:40], f"Tenon lacks {len(missing)} of {len(first_reorders) + len(others)} lines", sep="\n")
sys.exit(bool(missing))
