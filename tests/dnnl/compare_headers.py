"""Checks every enum value, constant, struct size and field offset of oneDNN's headers against ours.

usage: compare_headers.py COMPILER ONEDNN_INCLUDE OUR_INCLUDE
"""

import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

compiler, theirs, ours = sys.argv[1:]


def without_comments(name):
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", Path(theirs, "oneapi/dnnl", name).read_text())


def c_facts():
    text = without_comments("dnnl_types.h")
    for body, name in re.findall(r"typedef enum \{(.*?)\} (\w+);", text, re.S):
        yield f"sizeof({name})"
        yield from re.findall(r"(?:^|,)\s*(dnnl_\w+)", body)
    for body, name in re.findall(r"typedef struct \{(.*?)\n\} (\w+);", text, re.S):
        yield from (f"sizeof({name})", f"alignof({name})")
        for field in re.findall(r"(\w+)(?:\[\w+\])?[;,]", re.sub(r"union \{.*?\}", "", body, flags=re.S)):
            yield from (f"offsetof({name}, {field})", f"sizeof({name}::{field})")
    yield from (name for name in re.findall(r"#define (DNNL_\w+)\s", text) if "F32" not in name)
    yield from ("DNNL_RUNTIME_F32_VAL_REP.u", "DNNL_ARG_ATTR_MULTIPLE_POST_OP(3)")
    yield from (f"DNNL_VERSION_{part}" for part in ("MAJOR", "MINOR", "PATCH"))


def cpp_facts():
    text = without_comments("dnnl.hpp")
    for found in re.finditer(r"^( *)enum class (\w+)[^{]*\{(.*?)\};", text, re.S | re.M):
        indent, name, body = found.groups()
        owner = re.findall(r"^struct (\w+) :", text[: found.start()], re.M)[-1] + "::" if indent else ""
        yield from (f"dnnl::{owner}{name}::{entry}" for entry in re.findall(r"(?:^|,)\s*(\w+)", body))
    for name, body in re.findall(r"^struct (\w+) :(.*?)^\};", text, re.S | re.M):
        yield f"sizeof(dnnl::{name})"
        yield from (f"sizeof(dnnl::{name}::{inner})" for inner in re.findall(r"^    struct (\w+)", body, re.M))


def evaluate(facts, include):
    rows = "".join(f'{{"{fact}", (long long)({fact})}},\n' for fact in facts)
    source = f"""#include <cstddef>
        #include <cstdio>
        #include <dnnl.hpp>
        const struct {{ const char* name; long long value; }} facts[] = {{{rows}}};
        int main() {{ for (auto fact : facts) std::printf("%s = %lld\\n", fact.name, fact.value); }}"""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "facts")
        command = [compiler, "-std=c++11", "-I", include, "-xc++", "-", "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output(program, text=True).splitlines()


facts = [*c_facts(), *cpp_facts()]
assert len(facts) > 2500, f"only {len(facts)} facts were found in oneDNN's headers"
differences = list(difflib.unified_diff(evaluate(facts, theirs), evaluate(facts, ours), "oneDNN", "Tenon", n=0))
print("\n".join(differences) or f"{len(facts)} facts agree")
sys.exit(bool(differences))
