"""A table of samples together with the roles of its fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..rasters.labels import label_predictors
from ..records.roles import RESPONSE_FIELD
from ..samples.folds import FoldSettings, with_folds
from ..samples.leakage import without_leaking_predictors
from ..samples.reading import read_samples
from ..samples.samples import Samples
from ..tables.table import Table
from ..text import find_name


@dataclass(frozen=True)
class SampleTable:
    """A table, and how to read samples from it.

    Empty `fields`, `categorical` and `absence_type` leave the choice to the table. The predictors in `keep` stay even
    if they give the response away. `labels` are the user's own, for predictors and classes.
    """

    table: Table
    response: str = RESPONSE_FIELD
    fields: Sequence[str] = ()
    categorical: Sequence[str] = ()
    absence_type: str = ""
    keep: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)

    def read(self, labelled: bool = True) -> Samples:
        """Return the complete rows, however few. Unless `labelled`, the response may be missing."""
        samples = read_samples(
            self.table, self.response, self.fields, self.categorical, self.absence_type, labelled=labelled
        )
        return replace(samples, labels=label_predictors(samples.X).with_own(self.labels, list(self.table.frame)))

    @cached_property
    def samples(self) -> Samples:
        """The samples for a model: enough rows, and no predictor that gives the response away."""
        samples = self.read()
        samples.require_enough()
        keep = [name for name in samples.names if find_name(name, map(str.strip, self.keep))]
        return without_leaking_predictors(samples, keep)

    def folded(self, folds: FoldSettings, seed: int) -> Samples:
        """Return the samples for a model, in the table's own folds or else in new ones."""
        return with_folds(self.samples, folds, seed)
