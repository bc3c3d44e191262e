"""What a parameter of an experiment or of a figure means, and which values it takes."""

import inspect
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from twoheads.errors import InputError

REQUIRED = inspect.Parameter.empty
_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Parameter:
    """Written into a signature as ``heads: Annotated[int, Parameter("attention heads", 1, 64)]``.

    :func:`declared` fills in the ``name``, ``hint`` and ``default`` from there.

    >>> Parameter("widths", 1, 64, name="width", hint=list[int]).read("8, 16")
    [8, 16]
    """

    meaning: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: Sequence[Any] = ()
    _: KW_ONLY
    infinite: bool = False  # whether inf is a value too
    name: str = ""
    hint: Any = str
    default: Any = REQUIRED

    @property
    def many(self) -> bool:
        """Whether one value is a list."""
        return (get_origin(self.hint) or self.hint) in (Sequence, list)

    @property
    def kinds(self) -> tuple[type, ...]:
        """The types of the value or, if there are ``many``, of each item."""
        origin = get_origin(self.hint) or self.hint
        return get_args(self.hint) if self.many or origin in (UnionType, Union) else (origin,)

    @property
    def allowed(self) -> str:
        low, high = self.low, self.high
        words = _WORDS.get(self.kinds[0], "a dictionary")
        if self.choices:
            words = f"one of {', '.join(map(str, self.choices))}"
        elif math.isfinite(low):
            words += f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
        words += ", or inf" * self.infinite + ", or None" * (NoneType in self.kinds)
        return f"a list, each item {words}" if self.many else words

    def checked(self, value: Any) -> Any:
        """The value as plain data of the declared type."""
        with suppress(ValueError, OverflowError):
            if not self.many:
                return self._item(value)
            if isinstance(value, list | tuple):
                return [self._item(item) for item in value]
        raise InputError(f"{self.name} must be {self.allowed}, not {value!r}.")

    def _item(self, value: Any) -> Any:
        if isinstance(value, Real) and not isinstance(value, bool):
            if self.infinite and value == math.inf:
                return math.inf
            if not (math.isfinite(value) and self.low <= float(value) <= self.high):
                raise ValueError
            whole = int in self.kinds and value == math.floor(value)
            value = math.floor(value) if whole else float(value)
        if type(value) not in self.kinds or (self.choices and value not in self.choices):
            raise ValueError
        return value

    def read(self, text: str) -> Any:
        """The one checked value that this text stands for. A list is separated by commas."""
        return self.checked(self.parse(text)[0] if self.many else self._parse(text))

    def parse(self, word: str) -> list[Any]:
        """The values, not yet checked, that one word of a command line stands for."""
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
            with suppress(ValueError):
                return number(text)
        return text


def declared(function: Callable[..., Any]) -> dict[str, Parameter]:
    """A function's parameters. One with no annotation has the type of its default."""
    found = {}
    for name, each in inspect.signature(function, eval_str=True).parameters.items():
        hint = type(each.default) if each.annotation is each.empty else each.annotation
        hint, about = get_args(hint) if get_origin(hint) is Annotated else (hint, Parameter())
        default = list(each.default) if isinstance(each.default, tuple) else each.default
        found[name] = replace(about, name=name, hint=hint, default=default)
    return found


# These mean the same in every experiment.
Steps = Annotated[int, Parameter("training steps", 1)]
Rate = Annotated[float, Parameter("the learning rate", 1e-12)]
Dtype = Annotated[str, Parameter("the type of the numbers", choices=("float32", "float64"))]
Seed = Annotated[int, Parameter("the first seed, or a list of seeds", 0, 2**32)]
Seeds = Annotated[int, Parameter("how many seeds, or a list of them", 1, 2**32)]
