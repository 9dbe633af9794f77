"""Checks that a library exports exactly the functions that oneDNN's dnnl.h and dnnl_debug.h declare.

usage: compare_symbols.py ONEDNN_INCLUDE NM LIBRARY
"""

import re
import subprocess
import sys
from pathlib import Path

theirs, nm, library = sys.argv[1:]

text = "".join(Path(theirs, "oneapi/dnnl", name).read_text() for name in ("dnnl.h", "dnnl_debug.h"))
declared = set(re.findall(r"DNNL_API[\s*]*(dnnl_\w+)\(", text))
assert len(declared) == text.count("DNNL_API") > 150, f"only {len(declared)} functions were found in oneDNN's headers"

table = subprocess.check_output([nm, "--dynamic", "--defined-only", library], text=True)
# Beside Tenon's own addition stands one that oneDNN too exports without declaring it.
exported = set(re.findall(r" T (\w+)", table)) - {"tenon_last_error", "dnnl_gemm_bf16bf16f32"}

problems = [f"{name} is {'missing' if name in declared else 'not in oneDNN'}" for name in sorted(declared ^ exported)]
print("\n".join(problems) or f"all {len(declared)} functions are exported")
sys.exit(bool(problems))
