"""Reports as single HTML files. Templates escape everything, so users' text stays text.

A report is made to be sent, so every value that a template shows loses its credentials and local folders.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..rasters.labels import Labels
from ..redaction import shareable
from ..runtime.monitor import current
from ..text import count, km2, listing, rounded
from ..verdict import VERDICT_LABEL


def _redacted(value: object) -> object:
    """Return a value without credentials and local folders. Markup, which comes from our own templates, stays."""
    if isinstance(value, PurePath):
        return value.name
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return shareable(value)
    return value


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    finalize=_redacted,
    undefined=StrictUndefined,
    lstrip_blocks=True,
)


Settings = Mapping[str, str]


def fixed(value: float, places: int = 2) -> str:
    return "–" if math.isnan(value) else f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def _label_and_parameter(setting: str) -> tuple[str, str]:
    """Return the parts of a setting's name, such as "Random seed (SEED)"."""
    found = re.fullmatch(r"(.+) \(([A-Z][A-Z_\d]*)\)", setting)
    return (found[1], found[2]) if found else (setting, "")


_TEMPLATES.filters["label_and_parameter"] = _label_and_parameter
_TEMPLATES.filters.update(
    fixed=fixed, listing=listing, counted=count, km2=km2, rounded=rounded, thousands="{:,}".format
)


# A report gives the verdict a place of its own, so it is not repeated among the warnings.
_TEMPLATES.tests["is_verdict"] = lambda text: text.startswith(VERDICT_LABEL)


def write_page(path: Path, template: str, **content: Any) -> None:
    """Render a template into a file. Every page repeats the warnings that the run has given so far.

    Templates name predictors through `labels`, which is the content's own, or else that of its `samples`.
    """
    content = {"labels": getattr(content.get("samples"), "labels", Labels()), **content}
    page = _TEMPLATES.get_template(template).render(warnings=current().warnings, **content)
    path.write_text(re.sub(r"\n\s*\n", "\n", page), encoding="utf-8")
