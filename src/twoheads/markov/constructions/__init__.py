"""Induction heads built by hand, and the checks that they must pass."""
