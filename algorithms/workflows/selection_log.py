"""A log of which selection chose which predictors on which rows, so that an evaluation can repeat it in its folds.

Each entry is a small JSON file. Rows are known only by hashes of whole groups of presences, which single out no record.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from ..errors import InputError
from ..runtime.monitor import quietly, warn
from ..runtime.outputs import Outputs
from ..samples.samples import Samples, is_categorical
from ..selection.base import Selector
from ..selection.chain import Chain
from ..text import listing
from .sample_table import SampleTable
from .selector_settings import from_settings, to_settings

_FORMAT, _MAX_ENTRIES = 1, 2000
# The presences are hashed in groups, so that a table is still known after some rows were edited or removed. A group
# of fewer rows could be found by trying the cells of a raster.
_MAX_GROUPS, _ROWS_IN_GROUP, _MIN_ROWS = 64, 12, 5


@dataclass(frozen=True)
class SelectionLog:
    """The folder that holds the entries."""

    folder: Path

    def add(self, samples: Samples, selector: Selector, selected: Sequence[str]) -> None:
        """Record that `selector` chose `selected` from the predictors of `samples`."""
        if not selected or set(selected) == set(samples.names):
            return
        groups = min(max(samples.presences // _ROWS_IN_GROUP, 1), _MAX_GROUPS)
        entry = {
            "format": _FORMAT,
            "candidates": samples.names,
            "categorical": samples.categorical,
            "groups": groups,
            "rows": sorted(_group_hashes(samples, groups)),
            "selected_rows": sorted(_group_hashes(samples.keep(selected), 1)),
        }
        self._store(entry, selector, selected)

    def _store(self, entry: dict[str, Any], selector: Selector, selected: Sequence[str]) -> None:
        entry = {**entry, "selector": to_settings(selector)}
        name = f"{_hash(selected)}-{_hash([*entry['candidates'], *entry['rows']])}.json"
        try:
            with Outputs() as outputs:
                outputs.stage(self.folder / name).write_text(json.dumps(entry), encoding="utf-8")
        except (InputError, OSError):
            warn(
                f"The selection cannot be recorded in {self.folder}. To score it with “Evaluate a model”, leave "
                "the fields empty there and name the selection method."
            )
        for old in self._newest_first("*.json")[_MAX_ENTRIES:]:
            with suppress(OSError):
                old.unlink()

    def _steps_behind(self, chosen: Samples, source: SampleTable) -> tuple[Samples, list[Selector]]:
        """Return the first candidates, and the selections that led from them to the predictors of `chosen`."""
        for entry, selector in self._entries(chosen.names):
            try:
                with quietly():
                    candidates = replace(source, fields=entry["candidates"], categorical=entry["categorical"]).read()
            except InputError as error:
                if not selector.uses_response or _group_hashes(chosen, 1).isdisjoint(entry["selected_rows"]):
                    continue
                raise InputError(
                    f"The fields were chosen on these rows from {listing(entry['candidates'])}, so a fair score must "
                    "repeat that choice, but not all of those can be read here. Use the table that they were chosen "
                    "from, or set the selection to “none” for a score that is too high."
                ) from error
            if not _group_hashes(candidates, entry["groups"]).isdisjoint(entry["rows"]):
                first, earlier = self._steps_behind(candidates, source)
                return first, [*earlier, selector]
        return chosen, []

    def selection_behind(self, chosen: Samples, source: SampleTable) -> tuple[Samples, Selector] | None:
        """Return the candidates and the whole selection behind `chosen`, if it saw the response and can be repeated."""
        with suppress(InputError):
            candidates, steps = self._steps_behind(chosen, source)
            if any(step.uses_response for step in steps):
                return candidates, Chain(steps)
        return None

    def whole_selection(self, source: SampleTable, then: Selector) -> tuple[Samples, Selector]:
        """Return the samples and the selector to cross-validate, so that every choice behind the fields is tested.

        `then` is the selection that the evaluation itself adds.
        """
        chosen = source.samples
        source = replace(source, absence_type=chosen.absence_type)
        candidates, steps = self._steps_behind(chosen, source)
        if not any(step.uses_response for step in steps):
            with suppress(InputError):
                with quietly():
                    everything = replace(source, fields=(), categorical=()).read()
                if source.fields and set(candidates.names) < set(everything.names):
                    warn(
                        "The fields are some of the table's predictors, and no selection on these rows is on record. "
                        "If they were chosen by how well they fit these rows, the score is too high: leave the fields "
                        "empty and name a selection method instead."
                    )
            return chosen, then
        words = " and then ".join(f"“{step.method_name}”" for step in steps)
        warn(
            f"The fields were chosen on these rows by {words}, so scoring them as they are would flatter them. The "
            "selection was repeated in each fold instead, with its own settings. If you had chosen them beforehand, "
            "set the selection to “none”."
        )
        steps += [] if then.method_name == "none" else [then]
        return candidates, steps[0] if len(steps) == 1 else Chain(steps)

    def _entries(self, selected: Sequence[str]) -> Iterator[tuple[dict[str, Any], Selector]]:
        for path in self._newest_first(f"{_hash(selected)}-*.json"):
            try:
                entry = json.loads(path.read_text(encoding="utf-8"))
                whole = {"categorical", "groups", "rows", "selected_rows"} < set(entry)
                usable = whole and entry["format"] == _FORMAT and set(selected) < set(entry["candidates"])
                selector = from_settings(entry["selector"])
            except (OSError, ValueError, LookupError, TypeError, InputError):
                continue
            if usable:
                yield entry, selector

    def _newest_first(self, pattern: str) -> list[Path]:
        dated = []
        for path in self.folder.glob(pattern):
            with suppress(OSError):
                dated.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(dated, reverse=True)]


class MemoryLog(SelectionLog):
    """A log that lasts as long as the process. It takes any selector, also one that JSON cannot describe."""

    def __init__(self) -> None:
        self._kept: deque[tuple[set[str], dict[str, Any], Selector]] = deque(maxlen=_MAX_ENTRIES)

    def _store(self, entry: dict[str, Any], selector: Selector, selected: Sequence[str]) -> None:
        self._kept.appendleft((set(selected), entry, clone(selector)))

    def _entries(self, selected: Sequence[str]) -> Iterator[tuple[dict[str, Any], Selector]]:
        return ((entry, selector) for names, entry, selector in list(self._kept) if names == set(selected))


def _group_hashes(samples: Samples, groups: int) -> set[str]:
    """Return a hash for each group of presences. Six digits of a value count, which every file format keeps."""
    X = samples.X[samples.y == 1]
    cells = (X[name].astype(object if is_categorical(X[name]) else "float32").map(_cell) for name in sorted(X.columns))
    rows = pd.Series(list(map("\t".join, zip(*cells))), dtype=object)
    parts = rows.groupby([zlib.crc32(row.encode()) % groups for row in rows])
    return {_hash(list(part)) for _, part in parts if len(part) >= _MIN_ROWS}


def _cell(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _hash(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(texts)).encode()).hexdigest()[:16]
