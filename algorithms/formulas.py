"""Text that a spreadsheet would run as a formula, which is written after an apostrophe and read without it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# GDAL writes text that starts with "of:=" into an OpenDocument sheet as a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]|of:=")
_NUMBER = re.compile(r"\s*[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")


def escaped(cell: Any) -> Any:
    """Return a cell as it is safe in a CSV file. A number stays one, also if it is held as text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unescaped(cell: Any) -> Any:
    """Return the cell that `escaped` was given."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def unescaped_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table of text with its headers and cells unescaped."""
    frame = frame.set_axis([unescaped(name) for name in frame.columns], axis=1)
    for name, column in frame.items():
        if "'" in "".join(column.to_numpy().tolist()):
            frame[name] = column.map({cell: unescaped(cell) for cell in column.unique()}).astype(column.dtype)
    return frame
