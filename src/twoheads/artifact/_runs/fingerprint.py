"""A digest of a reader's function and of all that it reaches, the same in every process.

The reader's own code counts by its bytecode, so a comment, a line number or a cell's number does
not. An installed library counts by its version and the date of its installation.
"""

import copyreg
import dis
import functools
import hashlib
import io
import itertools
import os
import sys
import sysconfig
import types
import weakref
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import numpy as np

from twoheads.artifact._runs.workers import loaded_identity

_ATOMS = {type(None), type(...), bool, int, float, complex, str, range}
_BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"}
_HEAP_TYPE = 1 << 9  # the flag of a class that a `class` statement made
_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]) + os.sep, "<frozen")


class Opaque(Exception):
    """Something holds state that cannot be read."""


def _installed(file: str) -> bool:
    return file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file


@functools.cache
def _library(top: str) -> str | None:
    """What tells one installation of this package from another, or None for the reader's own."""
    if top == "twoheads":
        return loaded_identity()
    try:
        spec = None if top == "__main__" else find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if spec.origin in ("built-in", "frozen"):
        return top
    file = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    if not _installed(file):
        return None
    stamp = top
    with suppress(OSError, metadata.PackageNotFoundError):
        stamp += f" {os.stat(file).st_mtime_ns}"
        stamp += f" {metadata.version(top)}"
    return stamp


def _home(module: str | None) -> str | None:
    return _library(str(module).partition(".")[0])


class Fingerprint:
    """Call it on anything. ``own`` collects the modules of the reader's that it passed through."""

    def __init__(self) -> None:
        self.own: set[types.ModuleType] = set()
        self.imported: dict[str, types.ModuleType] = {}  # those that a function imports as it runs
        self._seen: dict[int, tuple[Any, str]] = {}  # holding each object keeps its id unique

    def __call__(self, value: Any) -> str:
        try:
            return self._digest(value)
        except RecursionError:
            raise Opaque("an object that is nested too deeply") from None

    def _digest(self, value: Any) -> str:
        if type(value) in _ATOMS:
            return repr(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, f"circle {len(self._seen)}"
            parts = [type(value).__name__, *map(self._digest, self._parts(value))]
            self._seen[id(value)] = value, hashlib.sha256(ascii(parts).encode()).hexdigest()
        return self._seen[id(value)][1]

    def _note(self, name: str | None) -> None:
        if name != "__main__" and name in sys.modules and not _home(name):
            self.own.add(sys.modules[name])

    def _parts(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return value
        if kind in (dict, types.MappingProxyType):
            return [part for pair in value.items() for part in pair]
        if isinstance(value, set | frozenset):
            return sorted(map(self._digest, value))
        if kind is np.ndarray:
            data = value.tolist() if value.dtype.hasobject else value.tobytes()
            return [str(value.dtype), value.shape, data]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return self._tensor(value, torch)
        if kind is types.FunctionType:
            return list(self._function(value))
        if kind is types.CodeType:
            names = (value.co_names, value.co_varnames, value.co_freevars)
            counts = (value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount)
            return [value.co_code, value.co_consts, value.co_exceptiontable, names, counts]
        if isinstance(value, types.ModuleType):
            if home := _home(value.__name__):
                return [home, value.__name__]
            self._note(value.__name__)
            return sorted((k, v) for k, v in vars(value).items() if not k.startswith("__"))
        if isinstance(value, type):
            anonymous = value.__module__ == "builtins" and value.__flags__ & _HEAP_TYPE  # by exec
            if (home := _home(value.__module__)) and not anonymous:
                return [home, value.__module__, value.__qualname__]
            self._note(value.__module__)
            members = sorted((k, v) for k, v in vars(value).items() if k not in _BOOKKEEPING)
            return [value.__qualname__, kind, value.__bases__, *members]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget, value.fset, value.fdel]
        if isinstance(value, weakref.ref):
            return [value()]
        if kind.__module__ == "_thread" and "lock" in kind.__name__.lower():
            return []
        if isinstance(value, io.IOBase) and not value.readable():  # a log, or a terminal
            return []
        return self._reduced(value)

    def _tensor(self, tensor: Any, torch: Any) -> list[Any]:
        try:
            flat = tensor.detach().cpu().to_dense().resolve_conj().flatten()
            data = flat.clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy()
        except (RuntimeError, TypeError) as error:
            raise Opaque("a tensor of a special kind") from error
        return [str(tensor.dtype), tuple(tensor.shape), tensor.requires_grad, data]

    def _reduced(self, value: Any) -> list[Any]:
        """What a copy of the object would be made from."""
        try:
            special = copyreg.dispatch_table.get(type(value))
            reduced = special(value) if special else value.__reduce_ex__(4)
        except Exception as error:
            raise Opaque(f"an object of type {type(value).__name__}") from error
        if isinstance(reduced, str):  # known by its name, as a cached or a compiled function is
            module = getattr(value, "__module__", None)
            if wrapped := getattr(value, "__wrapped__", None):
                return [reduced, wrapped]
            if module in sys.modules and not _home(module):  # the reader's own compiled code
                with suppress(AttributeError, OSError, TypeError):
                    return [reduced, Path(sys.modules[module].__file__ or "").read_bytes()]
            return [reduced, module, _home(module)]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]

    def _function(self, function: types.FunctionType) -> Iterator[Any]:
        code = function.__code__
        if _installed(code.co_filename) and (home := _home(function.__globals__.get("__name__"))):
            yield home, code.co_qualname, function.__globals__["__name__"]
            if "<locals>" not in code.co_qualname:  # else it may wrap something of the reader's
                return
        else:
            self._note(function.__module__)
            yield code
            yield from self._used(code, function.__globals__)
        yield function.__defaults__, function.__kwdefaults__, vars(function)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                yield cell.cell_contents

    def _imported(self, name: str, names: tuple[str, ...]) -> list[types.ModuleType]:
        __import__(name, fromlist=names)  # those may be modules too
        chain = list(itertools.accumulate(name.split("."), "{}.{}".format))
        self.imported |= {each: sys.modules[each] for each in chain}
        return [sys.modules[each] for each in chain]

    def _used(self, code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
        """The globals that the code reads, and the modules that it imports."""
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for place, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                if step.argval in scope:
                    yield step.argval, scope[step.argval]
                elif step.argval in ("globals", "eval", "exec"):
                    raise Opaque(f"{step.argval}()")
            elif step.opname == "IMPORT_NAME":
                level, names = (each.argval for each in steps[place - 2 : place])
                with suppress(ImportError):
                    name = resolve_name("." * level + step.argval, scope.get("__package__"))
                    yield _home(name) or self._imported(name, names or ())
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from self._used(constant, scope)
