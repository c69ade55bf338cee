"""Species records from GBIF's search service, which is asked in parts because it stalls on deep pages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from ..errors import Cancelled, InputError
from ..geodesy import WGS84
from ..runtime.monitor import advance, note, stage, warn
from ..tables.table import Table
from ..text import count, listing
from .gbif_names import CHECKLIST, current_names, matched_taxon
from .pages import KEPT_DAYS, PageCache
from .transport import Transport, fetch_json

MOST_RECORDS = 100_000
_PAGE = 300
# Pages past an offset of about 10,000 take longer than QGIS waits.
_DEEPEST = 9_900
_LONGITUDE, _LATITUDE = "decimalLongitude", "decimalLatitude"
_WORLD = {_LONGITUDE: (-180.0, 180.0), _LATITUDE: (-90.0, 90.0)}
# GBIF rounds coordinates to this, so a box of about this size is one point.
_STEP = 1e-6
_DATES = {"year": (1000, 2200), "month": (1, 12), "day": (1, 31)}
_TEXT = ["gbifID", "species", "scientificName", "eventDate", "basisOfRecord", "establishmentMeans"]
_TEXT += ["degreeOfEstablishment", "countryCode", "datasetKey", "license"]
_NUMBERS = [_LONGITUDE, _LATITUDE, "coordinateUncertaintyInMeters", "year"]

# GBIF's filters by name. A pair is a range that includes both its ends.
Search = dict[str, Any]


def download_records(
    transport: Transport,
    base: str,
    cache: Path,
    name: str,
    box: tuple[float, float, float, float] | None,
    most: int = 0,
) -> tuple[Table, pd.DataFrame]:
    """Return the presences with coordinates, and the count and licence of each dataset.

    `box` is west, south, east, north. A download that stops keeps its pages in `cache`, for the next try.
    """
    download = _Download(transport, base, PageCache(cache, [base, name, box]))
    key, accepted = matched_taxon(download.ask("v2/species/match", {"scientificName": name, "verbose": "true"}), name)
    filters = {"taxonKey": key, "hasCoordinate": "true", "hasGeospatialIssue": "false", "occurrenceStatus": "PRESENT"}
    parts = download.counted([{**filters, **area} for area in _areas(box)])
    total = sum(number for _, number in parts)
    if total == 0:
        raise InputError(
            f"GBIF has no record of {accepted} with coordinates{' in that area' * bool(box)}. Widen the search."
        )
    if total > MOST_RECORDS and not most:
        raise InputError(
            f"GBIF has {total:,} records of {accepted}, and its search gives at most {MOST_RECORDS:,}. "
            "Set a smaller area, or request a download on gbif.org and import that."
        )
    wanted = min(most or MOST_RECORDS, MOST_RECORDS, total)
    if wanted < total:
        warn(f"These are only {wanted:,} of {total:,} records, the first that GBIF lists, which is no random sample.")
    return _tables(pd.DataFrame(download.run(parts, wanted), columns=_TEXT + _NUMBERS), wanted)


class _Download:
    def __init__(self, transport: Transport, base: str, pages: PageCache) -> None:
        self._transport, self._base, self._pages = transport, base, pages
        self._records: dict[object, list[object]] = {}
        self._wanted, self._crowded = 1, False

    def ask(self, path: str, query: Search) -> dict[str, Any]:
        plain = {key: ",".join(map(_number, v)) if isinstance(v, tuple) else v for key, v in query.items()}
        url = f"{self._base.rstrip('/')}/{path}?{urlencode({**plain, 'checklistKey': CHECKLIST})}"
        with stage(self._done(), self._done()):
            reply = fetch_json(self._transport, url, "GBIF")
        if not isinstance(reply, dict) or not {"diagnostics", "count"} & set(reply):
            raise InputError(f"{self._base} does not answer as GBIF does. Check its address in the settings.")
        return reply

    def counted(self, searches: Sequence[Search]) -> list[tuple[Search, int]]:
        return [(search, int(self._search(search, limit=0)["count"])) for search in searches]

    def run(self, parts: list[tuple[Search, int]], wanted: int) -> list[list[object]]:
        """Fetch `wanted` distinct records. If that fails, the message says what is kept."""
        self._wanted = wanted
        try:
            self._collect(parts, sum(number for _, number in parts), wanted)
        except (InputError, Cancelled) as error:
            if not self._pages.exist():
                raise
            kept = f"What has arrived is kept for {KEPT_DAYS} days. Run the same search again to go on from there."
            raise (Cancelled(kept) if isinstance(error, Cancelled) else InputError(f"{error} {kept}")) from None
        if self._pages.reused:
            note(f"{count(self._pages.reused, 'page')} of records came from an earlier try.")
        if self._crowded and len(self._records) < wanted:
            warn(
                f"{count(wanted - len(self._records), 'record')} could not be fetched. They share one point with over "
                f"{_DEEPEST:,} others, and no date tells them apart. The point itself is among the records."
            )
        self._pages.discard()
        return list(self._records.values())[:wanted]

    def _collect(self, parts: list[tuple[Search, int]], total: int, wanted: int) -> None:
        """Take from each part its share of `wanted`, and split those whose share lies too deep."""
        before = 0
        for search, number in parts:
            share = min(wanted * (before + number) // total - wanted * before // total, number)
            before += number
            if share <= _DEEPEST:
                self._read(search, number, share)
                continue
            smaller = self.counted(self._split(search))
            covered = sum(found for _, found in smaller)
            self._collect(smaller, number, share)
            # No filter selects the records that lack a date, so they are sought among the first of the whole.
            if covered < number:
                self._read(search, number, _DEEPEST)
                self._crowded |= not smaller or "year" in smaller[0][0]

    def _split(self, search: Search) -> list[Search]:
        """Return searches that share the records: by place, within one point by dataset, and then by date."""
        spans = {name: search.get(name, whole) for name, whole in _WORLD.items()}
        name, (low, high) = max(spans.items(), key=lambda item: item[1][1] - item[1][0])
        if high - low > 3 * _STEP:
            # Between two steps, the border has no record on it that both halves would hold.
            middle = round((low + high) / 2, 6) + _STEP / 2
            return [{**search, **spans, name: half} for half in ((low, middle), (middle, high))]
        if "datasetKey" not in search and "year" not in search:
            facets = self._search(search, limit=0, facet="datasetKey", facetLimit=1000).get("facets") or [{}]
            if len(datasets := facets[0].get("counts") or []) > 1:
                return [{**search, "datasetKey": dataset["name"]} for dataset in datasets]
        for name, whole in _DATES.items():
            first, last = search.get(name, whole)
            if first < last:
                half = (first + last) // 2
                return [{**search, name: span} for span in ((first, half), (half + 1, last))]
        return []

    def _read(self, search: Search, number: int, wanted: int) -> None:
        """Read a search's first `wanted` records, page by page.

        A kept page serves only while its search has as many records, since a new one shifts all the pages.
        """
        offset = 0
        while offset < wanted:
            limit = min(_PAGE, wanted - offset)
            rows, last = self._pages.get([search, number, offset, limit], partial(self._page, search, offset, limit))
            self._records.update((key, row) for key, *row in rows)
            advance(self._done())
            offset += len(rows)
            if last or not rows:
                break

    def _page(self, search: Search, offset: int, limit: int) -> tuple[list[list[object]], bool]:
        page = self._search(search, limit=limit, offset=offset)
        records = ({**record, **current_names(record)} for record in page.get("results") or [])
        rows = [[record.get(field) for field in ("key", *_TEXT, *_NUMBERS)] for record in records]
        return rows, bool(page.get("endOfRecords"))

    def _search(self, search: Search, **more: object) -> dict[str, Any]:
        return self.ask("v1/occurrence/search", {**search, **more})

    def _done(self) -> float:
        return min(len(self._records) / self._wanted, 1)


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.7f}".removesuffix("0")


def _areas(box: tuple[float, float, float, float] | None) -> list[Search]:
    """Return the filters that cover a box. An area across the date line takes two searches."""
    if box is None:
        return [{}]
    west, south, east, north = (round(float(side), 6) for side in box)
    spans = [(-180.0, 180.0)] if east - west >= 360 else [(west + turn, east + turn) for turn in (-360, 0, 360)]
    return [
        {_LONGITUDE: (max(low, -180.0), min(high, 180.0)), _LATITUDE: (max(south, -90.0), min(north, 90.0))}
        for low, high in spans
        if low < 180 and high > -180
    ]


def _tables(frame: pd.DataFrame, expected: int) -> tuple[Table, pd.DataFrame]:
    frame[_NUMBERS] = frame[_NUMBERS].apply(pd.to_numeric, errors="coerce").astype(float)
    frame = frame.dropna(subset=_NUMBERS[:2]).astype({"year": "Int64"}).reset_index(drop=True)
    if frame.empty:
        raise InputError("GBIF sent no record with coordinates. Try again later.")
    if len(frame) < expected:
        warn(f"GBIF counted {expected:,} records, but sent {len(frame):,} distinct ones with coordinates.")
    datasets = frame.groupby(["datasetKey", "license"], dropna=False).size().reset_index(name="records")
    licences = frame["license"].fillna("unstated").value_counts()
    note(f"{count(len(frame), 'record')}. Licences: {listing(f'{name} ({n:,})' for name, n in licences.items())}.")
    note("A search has no DOI. To cite it, register the table of datasets with GBIF as a derived dataset.")
    x, y = (np.array(frame[field]) for field in _NUMBERS[:2])
    return Table(frame, x, y, WGS84), datasets.sort_values("records", ascending=False, kind="stable")
