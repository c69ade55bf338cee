"""Checks of plain arguments. In Processing, a parameter's definition does this work."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, Union

from ..algorithms.errors import InputError

PathLike = Union[str, "os.PathLike[str]"]
Names = Union[str, Iterable[str], None]


def check_number(name: str, value: Any, least: float = 0, most: float = 1e9, whole: bool = False) -> Any:
    """Return the argument called `name` as one of Python's own numbers, which must be from `least` to `most`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and least <= float(value) <= most):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"“{name}” must be {kind} from {least:,.0f} to {most:,.0f}, but it is {describe(value)}.")
    return int(value) if whole else float(value)


def check_seed(seed: object) -> int:
    return check_number("seed", seed, 0, 2**31 - 1, whole=True)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return the argument called `name`, which must be one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"“{name}” cannot be {describe(value)}. Choose one of {', '.join(choices)}.")
    return value


def as_names(names: Names) -> list[str]:
    """Return a list of names, from a list or from text joined by semicolons."""
    if names is None:
        return []
    if not isinstance(names, Iterable):
        raise InputError(f"A name or a list of names is needed, but {describe(names)} was given.")
    return [str(name) for name in (names.split(";") if isinstance(names, str) else names) if str(name).strip()]


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def as_path(value: Any, name: str, suffixes: tuple[str, ...] = ()) -> str:
    """Return the argument called `name` as a path, with any “~” spelt out. It must end in one of any `suffixes`."""
    if not is_path(value) or not os.fspath(value):
        raise InputError(f"“{name}” must be a path, but it is {describe(value)}.")
    path = os.path.expanduser(os.fspath(value))
    if suffixes and not path.lower().endswith(suffixes):
        raise InputError(f"The file {path} cannot have that ending. Give a name that ends in {' or '.join(suffixes)}.")
    return path


def describe(value: object) -> str:
    """Return what kind of thing a wrong argument is, for a message."""
    if isinstance(value, type):
        return f"the class {value.__name__}, without its brackets"
    return repr(value) if value is None or isinstance(value, (str, Real)) else f"of the type {type(value).__name__}"
