"""Keep the signatures on the API pages short."""

import re
from typing import Any

from numpy.typing import ArrayLike
from sphinx.application import Sphinx
from sphinx.util.typing import stringify_annotation

# ArrayLike is a long union, whose `str` moves to the front in `str | ArrayLike`.
_ARRAY = re.escape(stringify_annotation(ArrayLike, "smart")).replace(r"\ str\ \|", r"(?: str \|)?")


def shorten(signature: str) -> str:
    """A signature with ``ArrayLike`` by its name, and with defaults that are Python.

    A default such as ``<function f>`` is not, and Sphinx then prints raw types.
    """
    signature = re.sub(_ARRAY, "~numpy.typing.ArrayLike", signature)
    signature = re.sub(r"<(?:function|class) '?(?:[\w.]+\.)?(\w+)'?>", r"\1", signature)
    return re.sub(r"<factory>|<function [\w.]*<lambda>>", "...", signature)


def _shorten_signature(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, signature: str, returns: str
) -> tuple[str, str]:
    return signature and shorten(signature), returns


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _shorten_signature)
