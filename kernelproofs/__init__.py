"""Prove or refute kernel formulas, generate code from them, and train SVMs that can be checked.

`__init__.pyi` lists the public names. Each loads its module on first use, so symbolic work never waits for
scikit-learn or Numba.
"""

import ast as _ast
import pkgutil as _pkgutil
from typing import Any

from kernelproofs_solvers import tasks as _tasks

__version__ = "0.4.0"
_STUB = _ast.parse(_pkgutil.get_data(__name__, "__init__.pyi"))
_HOMES = {alias.name: line.module for line in _STUB.body if isinstance(line, _ast.ImportFrom) for alias in line.names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(_tasks.load(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
