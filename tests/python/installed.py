"""Checks an installed package: it is whole, stands alone, and brings no OpenMP library of its own."""

import importlib.metadata
from pathlib import Path

import numpy as np
import tenon

sources = Path(__file__).parents[2] / "python/tenon"
package = Path(tenon.__file__).parent
loaded = {Path(line.split()[-1]) for line in Path("/proc/self/maps").read_text().splitlines() if ".so" in line}

assert tenon.__version__ == importlib.metadata.version("tenon-dnn")
assert all((package / path.relative_to(sources)).is_file() for path in sources.glob("**/*.py"))
assert all((package / name).is_file() for name in ["py.typed", "_core.pyi"])
assert {path.parent for path in loaded if path.name.startswith("libtenon")} == {package.resolve()}
assert not list(package.glob("**/*omp*.so*"))
assert tenon.prelu(np.float32([-4, 4]), 0.25).tolist() == [-1, 4]
