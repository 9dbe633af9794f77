"""The stubs, the docstrings and the demo."""

import ast
import functools
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tenon

HEADERS = Path(__file__).parents[2] / "include/tenon"


@functools.cache
def stubs():
    """The signatures of each function in the stub file, one for each overload. Their annotations are text."""
    signatures = {}
    for node in ast.parse(Path(tenon.__file__).with_name("_core.pyi").read_text()).body:
        if isinstance(node, ast.FunctionDef):
            scope = {}
            exec(f"from __future__ import annotations\ndef function({ast.unparse(node.args)}): ...", scope)
            signatures.setdefault(node.name, []).append(inspect.signature(scope["function"]))
    return signatures


def test_the_stubs_have_the_functions_of_the_extension():
    assert set(stubs()) == {name for name in dir(tenon._core) if name[0].islower()}


@pytest.mark.parametrize("name", stubs())
def test_a_stub_has_the_parameters_and_defaults_of_its_function(name):
    ((text, doc, defaults),) = getattr(tenon, name).__nb_signature__
    actual = re.sub(r"\\=?(\d+)", lambda match: repr(defaults[int(match[1])]), text)
    scope = {}
    exec(f"from __future__ import annotations\n{actual}: ...", scope)
    signatures = inspect.signature(scope[name]), stubs()[name][0]
    ours, theirs = ([(p.name, p.kind, p.default) for p in each.parameters.values()] for each in signatures)
    assert ours == theirs
    assert doc


def test_every_native_operator_is_offered():
    native = set(re.findall(r"TENON_API void (\w+)\(", "".join(path.read_text() for path in HEADERS.glob("*.hpp"))))
    assert native - set(stubs()) == {"synchronize", "operator"}  # An array's own library waits for its device.


def demo(*arguments):
    return subprocess.run([sys.executable, "-B", "-m", "tenon", *arguments], capture_output=True, text=True)


def test_the_demo_learns(tmp_path):
    (tmp_path / "text").write_bytes(b"A tenon fits its mortise \xff\x1b[2J. " * 140)
    result = demo(tmp_path / "text", "--seconds", "1000")
    loss, from_frequencies = map(float, re.search(r"loss: (\S+), against (\S+)", result.stdout).groups())
    assert loss < from_frequencies / 4
    assert "fits its mortise" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(("content", "reason"), [(None, "No such file"), (b"", "is empty"), (b"abc", "has 3 bytes")])
def test_the_demo_says_what_is_wrong_with_a_file(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "text").write_bytes(content)
    result = demo(tmp_path / "text")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert reason in result.stderr
