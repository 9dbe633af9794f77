"""What all the functions have in common."""

import subprocess
import sys
from pathlib import Path

import pytest
from miopen import FUNCTIONS, SCALARS, Failure, miopen, parameter_types

ANSWER_WITHOUT_POINTERS = {"miopenGetErrorString", "miopenGetVersion", "miopenSetDebugFlag"}


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - ANSWER_WITHOUT_POINTERS))
@pytest.mark.parametrize("with_handle", [False, True])
def test_null_arguments_are_refused_with_the_reason_on_stderr(name, with_handle, capfd):
    kinds = parameter_types(name)
    arguments = [0 if kind in SCALARS else None for kind in kinds]
    function = getattr(miopen, name.removeprefix("miopen"))
    if "Destroy" in name:
        assert function(*arguments) == ()
        return
    if with_handle and kinds[0] == "miopenHandle_t" and FUNCTIONS[name]["family"] != "handle":
        arguments[0] = miopen.handle
    with pytest.raises(Failure, match="BadParm|InvalidValue"):
        function(*arguments)
    assert capfd.readouterr().err.startswith(f"MIOpen Error: {name}: ")


@pytest.mark.parametrize("setting", ["1", "0"])
def test_logging(setting, monkeypatch):
    monkeypatch.setenv("MIOPEN_ENABLE_LOGGING", setting)
    program = (
        "import torch; from miopen import miopen; x = torch.ones(2, 3); miopen.SetTensor(miopen.handle, x, x, 0.0)"
    )
    log = subprocess.run(
        [sys.executable, "-B", "-c", program], cwd=Path(__file__).parent, capture_output=True, text=True, check=True
    ).stderr
    assert ("MIOpen: miopenSetTensor\nMIOpen: miopenSetTensor: y is f32 2x3, strides (3, 1)\n" in log) == (
        setting == "1"
    )
