"""Holds <miopen/miopen.h> and the library to the tables. usage: tables_test.py COMPILER INCLUDE_FOLDER LIBRARY"""

import csv
import re
import subprocess
import sys
from pathlib import Path

PRELUDE = """
#include <miopen/miopen.h>
#include <type_traits>
template <class A, class B> constexpr bool same = std::is_same_v<A, B>;
using default_arguments = decltype(miopenKthvalueForward({}, {}, {}, {}, {}, {}, {}, 1),
                                   miopenSoftMarginLossForward({}, {}, {}, {}, {}, {}, {}, {}));
"""


def table(name):
    with (Path(__file__).parent / "tables" / f"{name}.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def claims_about(kind, name, definition):
    if kind == "macro":
        yield f"static_assert({name} == {definition});"
    elif kind == "enum":
        yield f"static_assert(std::is_enum_v<{name}> && sizeof({name}) == 4);"
    elif kind == "struct":
        yield f"struct their_{name} {{ {definition.replace(',', ';')}; }};"
        yield f"static_assert(sizeof({name}) == sizeof(their_{name}));"
        for field in re.findall(r"(\w+)(?:[,;]|$)", definition):
            yield f"static_assert(offsetof({name}, {field}) == offsetof(their_{name}, {field}));"
            yield f"static_assert(same<decltype({name}::{field}), decltype(their_{name}::{field})>);"
    else:
        yield f"static_assert(same<{name}, {definition}>);"


def claims():
    for row in table("functions"):
        yield f"static_assert(same<decltype({row['name']}), {row['return']}({row['parameters']})>);"
    for row in table("enums"):
        name = row["enumerator"]
        yield f"static_assert(same<decltype({name}), {row['enum']}> && {name} == {row['value']});"
    for row in table("types"):
        yield from claims_about(row["kind"], row["name"], row["definition"])


def main(compiler, headers, library):
    command = [compiler, "-std=c++20", "-fsyntax-only", f"-I{headers}", "-xc++", "-"]
    subprocess.run(command, input=PRELUDE + "\n".join(claims()), text=True, check=True)
    symbols = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library], text=True
    )
    functions = {row["name"] for row in table("functions")}
    assert len(functions) == 274
    assert set(symbols.split()) ^ functions == {"tenon_last_error"}


if __name__ == "__main__":
    main(*sys.argv[1:])
