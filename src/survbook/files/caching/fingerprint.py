"""A key for any values, code included, that is the same in every kernel."""

import dis
import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from survbook.files.caching.store import (
    PRESENTATION,
    code_version,
    edited_since_start,
    files_version,
    is_library,
)

# Python adds these to a class. They say nothing of what it does, and differ between kernels.
BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"}
DATA = (pd.DataFrame, pd.Series, np.ndarray, dict, list, tuple, str, int, float)
UNDESCRIBABLE = (
    pickle.PicklingError,
    AttributeError,
    ImportError,
    RecursionError,
    TypeError,
    ValueError,
)


def fingerprint(*values: Any) -> str | None:
    """The key, or None if the values cannot be described, so that nothing is stored for them."""
    with suppress(*UNDESCRIBABLE):
        return _digest(values)
    return None


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    _Describer(SimpleNamespace(write=digest.update)).dump(value)
    return digest.hexdigest()


class _Describer(cloudpickle.Pickler):
    """Pickles as for a worker, but without what differs between kernels for equal values."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # equal values must give equal bytes, whether or not they are shared
        self.described: list[Any] = []
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if type(value) is pd.DataFrame:
            return value.index, value.columns, value.attrs, [c.array for _, c in value.items()]
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        if type(value) in (set, frozenset):
            return type(value), sorted(map(_digest, value))
        if value is np.random.mtrand._rand:  # SciPy's distributions refer to it
            return "NumPy's global generator"
        if isinstance(value, CodeType):
            return value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
        if isinstance(value, ModuleType):
            return self._module(value.__name__)
        if isinstance(value, type | FunctionType | type(cache(len))):
            return self._definition(value)
        return None

    def _module(self, name: str) -> Any:
        """A user's module also counts by its variables, which it may have read from a file."""
        package, _, rest = name.partition(".")
        if package == "survbook" and rest.partition(".")[0] in PRESENTATION:
            return name, _presentation_version()
        if not (files := _own_files(package)) or name in self.modules:
            return name
        if edited_since_start(files):
            raise pickle.PicklingError(f"The module {name} may differ from its file.")
        self.modules.add(name)  # its variables may refer to it
        variables = vars(sys.modules[name]).items()
        data = {key: each for key, each in variables if isinstance(each, DATA) and key[:2] != "__"}
        return name, _version_of(files), data

    def _definition(self, value: Any) -> Any:
        """A library's function or class by its name, and a notebook's by all that it holds."""
        if _is_importable(value):
            return value.__qualname__, self._module(value.__module__)
        if value in self.described:  # it may refer to itself
            return "described", self.described.index(value)
        self.described.append(value)
        if isinstance(value, type):
            members = {name: each for name, each in vars(value).items() if name not in BOOKKEEPING}
            return value.__qualname__, type(value), value.__bases__, members
        if not isinstance(value, FunctionType):
            return "memoised", value.__wrapped__
        used = value.__globals__.keys() & set(_names(value.__code__, "LOAD_GLOBAL", "LOAD_NAME"))
        return (
            value.__code__,
            (value.__defaults__, value.__kwdefaults__, vars(value)),
            [cell.cell_contents for cell in value.__closure__ or ()],
            {name: value.__globals__[name] for name in sorted(used)},
            [import_module(name) for name in _names(value.__code__, "IMPORT_NAME")],
        )


def _is_importable(value: Any) -> bool:
    if isinstance(value, type) and value.__module__ == "builtins":
        return True
    with suppress(AttributeError, KeyError):
        found = reduce(getattr, value.__qualname__.split("."), sys.modules[value.__module__])
        return found is value and value.__module__ != "__main__"
    return False


def _names(code: CodeType, *operations: str) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner, *operations)


@cache
def _own_files(package: str) -> tuple[Path, ...]:
    """None for survbook and the libraries, whose versions name the store's folder."""
    if package == "survbook" or package in sys.stdlib_module_names:
        return ()
    file = getattr(sys.modules.get(package), "__file__", None)
    if file is None or package == "__main__":
        raise pickle.PicklingError(f"The module {package} has no file.")
    pattern = "**/*.py" if file.endswith("__init__.py") else "*.py"
    return () if is_library(Path(file)) else (Path(file), *Path(file).parent.glob(pattern))


@cache  # a kernel keeps the code that it imported
def _version_of(files: tuple[Path, ...]) -> str:
    return files_version(files[0].parent, files)


@cache
def _presentation_version() -> str:
    return code_version(presentation=True)
