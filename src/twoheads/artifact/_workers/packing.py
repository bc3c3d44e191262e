"""A function as bytes, so that another process runs it as this one would."""

import functools
import io
import pickle
import random
import sys
import sysconfig
from collections.abc import Callable
from contextlib import ExitStack
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from twoheads.errors import InputError, parameter

try:
    import cloudpickle
except ImportError:  # older versions of joblib carry their own copy
    from joblib.externals import cloudpickle

Work = Callable[[int], Any]
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)


def _cached(function: Any, options: Any) -> Any:
    return functools.lru_cache(**options)(function)


class _Pickler(cloudpickle.Pickler):
    """It notes the names that the packed code uses, and the generators that travel with it."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.names: set[str] = set()
        self.generators: list[Any] = []

    def reducer_override(self, obj: Any) -> Any:
        torch = sys.modules.get("torch")
        if isinstance(obj, CodeType):
            self.names.update(name.partition(".")[0] for name in obj.co_names)
        elif isinstance(obj, _GENERATORS) or (torch and isinstance(obj, torch.Generator)):
            self.generators.append(obj)
        elif isinstance(obj, functools._lru_cache_wrapper) and _own(obj.__module__):
            # It would travel by its name, which a notebook's workers do not know.
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        return super().reducer_override(obj)


def _own(name: str) -> bool:
    """Whether a module is the reader's, and not an installed library."""
    module = sys.modules.get(name)
    if not isinstance(module, ModuleType) or name.partition(".")[0] == "twoheads":
        return False
    file = str(vars(module).get("__file__"))
    library = file.startswith(sysconfig.get_path("stdlib")) or "-packages" in file
    return name == "__main__" or (file.endswith(".py") and not library and module.__name__ == name)


def _dump(work: Work, own: list[str]) -> bytes:
    pickler, modules = _Pickler(buffer := io.BytesIO()), dict[str, ModuleType]()
    with ExitStack() as undo:
        for name in set(own) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        pickler.dump(work)
        # The code may import these as it runs, and they others in turn.
        while more := {x for x in own if x.partition(".")[0] in pickler.names} - modules.keys():
            modules |= {name: sys.modules[name] for name in more}
            pickler.dump(list(modules.values()))
        pickler.dump((work, modules, pickler.generators))
    return buffer.getvalue()


def pack(work: Work) -> bytes:
    """The reader's modules travel as they are in memory: a worker may find other files, or none.

    If one of them cannot be copied, they all travel by name.
    """
    for own in ([name for name in list(sys.modules) if name != "__main__" and _own(name)], []):
        try:
            return _dump(work, own)
        except Exception as error:
            cause = error
    raise InputError(
        f"The function cannot be sent to a worker: {cause}. Make that object inside the "
        f"function, or run it here with {parameter('jobs', 1)}."
    ) from cause


@functools.lru_cache(maxsize=1)
def unpack(packed: bytes) -> tuple[Work, list[Any]]:
    """The work, and its copies of the sender's generators."""
    unpickler = pickle.Unpickler(io.BytesIO(packed))
    while not isinstance(last := unpickler.load(), tuple):
        continue
    work, modules, generators = last
    sys.modules.update(modules)
    return work, generators
