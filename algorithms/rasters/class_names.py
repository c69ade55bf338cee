"""The names of a raster's classes, from its file or from the legend of its layer."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from osgeo import gdal

from ..text import level_label

# Redstart's copies of a raster carry its class names as JSON under this metadata key.
CLASSES_KEY = "REDSTART_CLASSES"
# Each class's code and name.
ClassNames = tuple[tuple[str, str], ...]
# A longer attribute table lists map units or objects, which no figure could name.
_MOST_CLASSES = 5_000


def names_in_file(band: Any) -> ClassNames:
    """Return a GDAL band's category names, or else those of its attribute table."""
    with suppress(TypeError, ValueError):
        return named_classes(json.loads(band.GetMetadataItem(CLASSES_KEY)))
    return named_classes(enumerate(band.GetCategoryNames() or ())) or _from_table(band.GetDefaultRAT())


def _from_table(table: Any) -> ClassNames:
    if table is None or table.GetRowCount() > _MOST_CLASSES:
        return ()
    columns = range(table.GetColumnCount())
    texts = [at for at in columns if table.GetTypeOfCol(at) == gdal.GFT_String]
    if not texts:
        return ()

    def likely(at: int) -> tuple[bool, bool]:
        called = re.search("(?i)name|label|class|desc", table.GetNameOfCol(at))
        return table.GetUsageOfCol(at) == gdal.GFU_Name, bool(called)

    values = [
        at for at in columns if table.GetUsageOfCol(at) == gdal.GFU_MinMax or table.GetNameOfCol(at).lower() == "value"
    ]
    name, rows = max(texts, key=likely), range(table.GetRowCount())
    if values:
        return named_classes(
            (table.GetValueAsDouble(row, values[0]), table.GetValueAsString(row, name)) for row in rows
        )
    # Without a column of values, the rows are even steps of them, as in an ERDAS file.
    even, first, step = table.GetLinearBinning()
    return named_classes((first + row * step, table.GetValueAsString(row, name)) for row in rows) if even else ()


def named_classes(pairs: Iterable[tuple[Any, Any]]) -> ClassNames:
    """Return the classes whose name is more than their code."""
    tidy = ((level_label(code), " ".join(str(name).encode(errors="replace").decode().split())) for code, name in pairs)
    return tuple((code, name) for code, name in tidy if name and level_label(name) != code)
