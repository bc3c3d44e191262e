"""What a sweep knows of an experiment: the values that it takes, and how a run becomes rows.

Each part's ``sweeps`` module has ``LAYOUTS``, with an entry for each of its experiments' functions.
"""

import inspect
import json
import math
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from numbers import Real
from types import NoneType, UnionType
from typing import Any

from twoheads.artifact import paths
from twoheads.artifact.experiment import Experiment
from twoheads.artifact.store import Parameters, Run
from twoheads.errors import InputError

REQUIRED = inspect.Parameter.empty
_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Takes:
    """A parameter's meaning, and its range or its choices."""

    meaning: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: Sequence[Any] = ()
    infinite: bool = False  # whether inf is a value too


@dataclass(frozen=True)
class Column:
    """A result. ``read`` gives a value for each seed, or one for all; by default, that array."""

    meaning: str
    read: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Layout:
    takes: Mapping[str, Takes] = field(default_factory=dict)
    # A name in <brackets> stands for several columns, which its ``read`` returns as a dict.
    columns: Mapping[str, Column] = field(default_factory=dict)
    check: Callable[[Parameters], object] = lambda setting: None  # for what no one range can say
    implied: Callable[[Parameters], Parameters] = lambda given: {}  # defaults that follow others
    ignored: Sequence[str] = ()  # parameters that change no column


#: For parameters that mean the same in every part.
COMMON = {
    "steps": Takes("training steps", 1),
    "rate": Takes("the learning rate", 1e-12),
    "dtype": Takes("the type of the numbers", choices=("float32", "float64")),
    "seed": Takes("the first seed, or a list of seeds", 0, 2**32),
    "seeds": Takes("how many seeds, or a list of them", 1, 2**32),
}


def layout_of(experiment: Experiment) -> Layout:
    """The declared layout. Without one, each array with a value for each seed is a column."""
    for part in paths.PARTS:
        if experiment.name.startswith(part) and find_spec(f"twoheads.{part}.sweeps"):
            declared = import_module(f"twoheads.{part}.sweeps").LAYOUTS
            if experiment.run in declared:
                return declared[experiment.run]

    def flat(run: Run) -> dict[str, Any]:
        shapes = ((), (run.parameters.get("seeds", 1),))
        return {name: array for name, array in run.items() if array.shape in shapes}

    return Layout(columns={"<array>": Column("each array with one value a seed", flat)})


@dataclass(frozen=True)
class Parameter:
    name: str
    kinds: tuple[type, ...]  # of the value or, if there are ``many``, of each item
    many: bool
    default: Any
    takes: Takes

    @property
    def allowed(self) -> str:
        low, high = self.takes.low, self.takes.high
        words = _WORDS.get(self.kinds[0], "a dictionary")
        if self.takes.choices:
            words = f"one of {', '.join(map(str, self.takes.choices))}"
        elif math.isfinite(low):
            words += f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
        words += ", or inf" * self.takes.infinite + ", or None" * (NoneType in self.kinds)
        return f"a list, each item {words}" if self.many else words

    def checked(self, value: Any) -> Any:
        """The value as plain data of the declared type."""
        try:
            if not self.many:
                return self._item(value)
            if not isinstance(value, list | tuple):
                raise ValueError
            return [self._item(item) for item in value]
        except (ValueError, OverflowError):
            raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.") from None

    def _item(self, value: Any) -> Any:
        if isinstance(value, Real) and not isinstance(value, bool):
            if self.takes.infinite and value == math.inf:
                return math.inf
            if not (math.isfinite(value) and self.takes.low <= float(value) <= self.takes.high):
                raise ValueError
            whole = int in self.kinds and value == math.floor(value)
            value = math.floor(value) if whole else float(value)
        if type(value) not in self.kinds:
            raise ValueError
        if self.takes.choices and value not in self.takes.choices:
            raise ValueError
        return value

    def parse(self, word: str) -> list[Any]:
        """The values that one word of a command line stands for."""
        if dict in self.kinds:
            try:
                return [json.loads(word)]
            except ValueError:
                raise InputError(f"{self.name} must be a JSON object, not {word!r}.") from None
        texts = word.strip().removeprefix("[").removesuffix("]").split(",")
        items = [self._parse(text.strip().strip("'\"")) for text in texts if text.strip()]
        return [items] if self.many else items

    def _parse(self, text: str) -> Any:
        words = {"true": True, "false": False, "none": None}
        if text.lower() in words and type(words[text.lower()]) in self.kinds:
            return words[text.lower()]
        for number in () if str in self.kinds else (int, float):
            try:
                return number(text)
            except ValueError:
                continue
        return text


def parameters(experiment: Experiment) -> dict[str, Parameter]:
    """A value that all of the published runs share is the default, as two hops are in two-hop."""
    takes, hints = COMMON | dict(layout_of(experiment).takes), typing.get_type_hints(experiment.run)
    published, found = [experiment.complete(job) for job in experiment.jobs], {}
    for name, declared in inspect.signature(experiment.run).parameters.items():
        if name == "device":
            continue
        values = [job[name] for job in published]
        shared = values and all(value == values[0] for value in values)
        default = values[0] if shared else declared.default
        default = list(default) if isinstance(default, tuple) else default
        hint = hints.get(name, type(declared.default))
        origin = typing.get_origin(hint) or hint
        many = origin in (Sequence, list)
        kinds = typing.get_args(hint) if many or origin in (UnionType, typing.Union) else (origin,)
        found[name] = Parameter(name, kinds, many, default, takes.get(name, Takes()))
    return found
