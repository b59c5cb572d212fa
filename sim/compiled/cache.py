"""Compiled code on disk. A cache that is stale, damaged or unwritable costs a compilation, and no more.

numba's own cache misses an edit to a callee or a constant in another file, and runs whatever it reads.
"""

import contextlib
import hashlib
import os
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps
from numba.core.types import BaseTuple

_DIGEST_SIZE = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):
    """A file for each signature, named after all that was compiled into it, and led by a checksum."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(dispatcher.py_func)  # type: ignore[no-untyped-call]
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):  # no such file, or this numba has other internals
            path = self._path(sig, target_context.codegen())
            data = path.read_bytes()
            checksum, code = data[:_DIGEST_SIZE], data[_DIGEST_SIZE:]
            if checksum == _checksum(path, code):
                target_context.refresh()
                return self._impl.rebuild(target_context, pickle.loads(code))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or other internals
            if self._impl.check_cachable(data):
                path = self._path(sig, data.codegen)
                code = dumps(self._impl.reduce(data))  # type: ignore[no-untyped-call]
                draft = path.with_suffix(f".{os.getpid()}.tmp")
                try:
                    draft.write_bytes(_checksum(path, code) + code)
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)

    def _path(self, sig: Any, codegen: Any) -> Path:
        inputs = (numba.__version__, np.__version__, codegen.magic_tuple(), tuple(sig), self._dispatcher)
        key = hashlib.sha256("\n".join(_describe(inputs, (), set())).encode()).hexdigest()[:16]
        name = re.sub(r"-\d+", "", self._impl.filename_base)  # less the line, which most edits move
        return Path(self.cache_path, f"{name}.{key}.nbc")


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """All that the compiler takes from a value, when code that mentions `names` uses it.

    It reads what is in memory, because a file may have been edited since it was imported.
    """
    parts: list[Any] = []
    if isinstance(value, Dispatcher):
        yield str(sorted((k, sorted(v) if isinstance(v, set) else v) for k, v in value.targetoptions.items()))
        parts = [value.py_func]
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen:
            seen.add(value)
            names = tuple(_names(value.__code__))
            parts = [value.__code__, value.__defaults__, *map(value.__globals__.get, names)]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
        parts = list(value.co_consts)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if (value, names) not in seen and value is not np:  # numpy's names come and go as it is used
            seen.add((value, names))
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, BaseTuple):
        yield str(value)
        parts = [getattr(value, "instance_class", None), *value.types]  # type: ignore[attr-defined]
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)}"
        parts = [type(value), *value]
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    elif hasattr(value, "__qualname__"):
        yield f"{value.__module__}.{value.__qualname__} {getattr(value, '_fields', '')}"
    else:
        yield repr(value)
    for part in parts:
        yield from _describe(part, names, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
