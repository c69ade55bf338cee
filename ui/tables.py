"""The tables of results that the panel reads."""

from __future__ import annotations

import csv
from collections.abc import Collection
from pathlib import Path

from ..algorithms.formulas import unescaped


def read_rows(path: Path, columns: Collection[str] = ()) -> list[dict[str, str]]:
    """Return the rows of a CSV file that an algorithm wrote. Raise `ValueError` if it lacks one of the columns."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            if missing := set(columns).difference(reader.fieldnames or ()):
                raise ValueError(f"{path.name} lacks {missing}")
            return [{name: unescaped(cell) for name, cell in row.items()} for row in reader]
    except csv.Error as error:
        raise ValueError(str(error)) from error


def number_in(row: dict[str, str], column: str) -> float | None:
    """Return the number in a row's cell, or None if there is none."""
    try:
        return float(row.get(column, ""))
    except ValueError:
        return None
