"""Three results on what small transformers can represent and learn.

Each part of the book has its own flat API: :mod:`twoheads.selection`, :mod:`twoheads.markov` and
:mod:`twoheads.mixtures`. Names that a part's ``__all__`` does not list are internal.
"""

from twoheads.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "__version__"]
