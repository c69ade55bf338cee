"""The entries of the lists of learners, rankers and selectors, and estimators made from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..errors import InputError


@dataclass(frozen=True)
class Method:
    """A class or function that is imported on first use, which keeps QGIS's start quick.

    It is `name` in `module`, a path below the package `algorithms`. Reports call it `title`, or `label` for short.
    """

    module: str
    name: str
    title: str = ""
    label: str = ""

    def load(self) -> Any:
        """Import and return the class or function."""
        return getattr(import_module(f"..{self.module}", __package__), self.name)


def configure(estimator: Any, word: str, settings: Mapping[str, Any], ignore_unknown: bool) -> Any:
    """Apply the settings that are not None, and return the estimator. Any estimator may be given a `seed`."""
    known = estimator.get_params(deep=False)
    unknown = [key for key in settings if key not in known and key != "seed"]
    if unknown and not ignore_unknown:
        raise InputError(f"“{word}” has no setting “{unknown[0]}”. Its settings are: {', '.join(known) or 'none'}.")
    return estimator.set_params(**{key: settings[key] for key in known if settings.get(key) is not None})
