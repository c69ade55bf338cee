"""The other species of a layer as each one's background."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..records.locating import LocatedTable
from ..tables.columns import as_text
from ..tables.table import Fields
from ..text import match_names

# Fewer other species, or fewer of their cells, show those species' niches more than where people looked.
_MIN_SPECIES = 5
MIN_CELLS = 100


class TargetGroups:
    """The sites of each group of species.

    `codes` numbers each row's species. A species is in the group that most of its records name.
    """

    def __init__(self, table: LocatedTable, codes: np.ndarray, field: str) -> None:
        named = pd.Series("", table.frame.index)
        if field:
            named = as_text(table.frame[match_names([field], list(table.frame.columns), "group field", "fields")[0]])
        rows = pd.DataFrame({"species": codes, "group": named.str.casefold().to_numpy(), "cell": table.cell_keys})
        rows = rows[table.placed & (codes >= 0)]
        votes = rows[(rows["group"] != "") | (not field)].groupby(["species", "group"]).size()
        self.group_of: dict[int, str] = dict(votes.sort_values(kind="stable").index)
        rows = rows.assign(group=rows["species"].map(self.group_of)).dropna()
        self.sites: dict[str, LocatedTable] = {}
        self._enough: set[int] = set()
        bare = replace(table, frame=table.frame[[]], fields=Fields(), presence=None, stray_absences=False)
        for group, members in rows.groupby("group"):
            self.sites[group] = bare.take(table.one_per_cell(members.index.to_numpy()))
            pairs = members.drop_duplicates(["species", "cell"])
            own = pairs.groupby("species").size()
            alone = pairs.drop_duplicates("cell", keep=False).groupby("species").size().reindex(own.index, fill_value=0)
            if len(own) > _MIN_SPECIES:
                self._enough |= set(own.index[len(self.sites[group]) - alone >= own.clip(lower=MIN_CELLS)])

    def usable(self, species: int) -> str | None:
        """Return the species' group, if the others in it have enough cells."""
        return self.group_of[species] if species in self._enough else None
