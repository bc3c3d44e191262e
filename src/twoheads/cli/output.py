"""What the commands print, and the checks that they share."""

import json
import re
import sys
from importlib.util import find_spec
from typing import Any

from twoheads.errors import InputError

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _harmless(text: str) -> str:
    """A terminal would obey a control character in a user's text."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_harmless(text).encode(encoding, "backslashreplace").decode(encoding))


def notice(text: str) -> None:
    print(_harmless(text).replace("\n", "\\n"), file=sys.stderr)


def emit_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def need_book_tools() -> None:
    if not all(find_spec(name) for name in ("papermill", "ipykernel", "jupyter_book")):
        raise InputError(
            "This command needs the book's tools. In a clone of twoheads, run: "
            "pip install '.[book]'"
        )


def check_updatable() -> None:
    from twoheads.artifact import paths

    if paths.INSTALLED:
        raise InputError("--update rewrites the book's sources, so it works only in a checkout.")
