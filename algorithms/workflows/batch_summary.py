"""The summary table of a batch, with a row for each species."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ..errors import InputError
from ..runtime.monitor import note, warn
from ..text import listing

MODELLED, TOO_FEW, FAILED = "modelled", "too few records", "failed"

_LEAK_WARNINGS = {
    "left_out": "“{}” gives the response away for {}, so it is left out there.",
    "suspect": "Check “{}”: it may have been made from the records of {}. Their reports say more.",
}

_COLUMNS = {
    **dict.fromkeys(("species", "group", "status", "reason"), object),
    **dict.fromkeys(("records", "presences"), "Int64"),
    **dict.fromkeys(("auc", "auc_low", "auc_high", "tss", "boyce", "evidence_p", "threshold", "extrapolated"), float),
    **dict.fromkeys(
        ("skill", "selected", "supported", "background", "model", "map", "binary", "range", "report"), object
    ),
    **dict.fromkeys(
        ("range_km2", "range_low_km2", "range_high_km2", "suitable_km2", "no_analogue_km2", "mapped_km2"), float
    ),
}


def summarise_batch(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Return the summary table, and log the totals. Fail if no species was modelled."""
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    counts = table["status"].value_counts()
    if MODELLED not in counts:
        worst = table.sort_values("records", ascending=False, kind="stable").iloc[0]
        raise InputError(
            f"No species could be modelled. The one with the most records is {worst['species']}: {worst['reason']}"
        )
    reused = sum(row.get("reused", False) for row in rows)
    note(f"Species: {', '.join(f'{n:,} {status}' for status, n in counts.items())}; {reused:,} were done already.")
    for key, finding in _LEAK_WARNINGS.items():
        for name in dict.fromkeys(name for row in rows for name in row.get(key, ())):
            warn(finding.format(name, listing([row["species"] for row in rows if name in row.get(key, ())], 5)))
    if FAILED in counts:
        warn(f"{counts[FAILED]:,} species failed. The summary gives each one's reason.")
    return table
