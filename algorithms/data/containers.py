"""Tables inside other files: zips, Darwin Core archives and workbooks."""

from __future__ import annotations

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from typing import IO

import pandas as pd
from osgeo import gdal

from .. import defaults
from ..errors import InputError
from ..formulas import unescaped_table
from ..monitor import checkpoint, note
from ..text import listing
from .delimited import HEADER_WITHIN, IsHeader, NoHeader, decoded, find_header, frame_of, read_delimited
from .gdal_errors import gdal_errors

_HEADER_OPTIONS = ("OGR_XLSX_HEADERS", "OGR_XLS_HEADERS", "OGR_ODS_HEADERS")


def read_table(path: Path, is_header: IsHeader) -> pd.DataFrame:
    """The cells under the header as text, indexed by line number."""
    return unescaped_table(_cells(path, is_header))


def _cells(path: Path, is_header: IsHeader) -> pd.DataFrame:
    suffix = path.suffix.lower()
    try:
        _check_size(path.stat().st_size, path)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if suffix not in (".xlsx", ".xlsm", ".ods"):
                    return _from_archive(archive, path, is_header)
                _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _from_workbook(path, is_header)
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            content = b"".join(_pieces(file, path))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged or locked ({error}). Fetch it again, or unpack it first.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    return read_delimited(decoded(content, path.name), path.name, is_header)


def _check_size(size: int, path: Path) -> None:
    if size > defaults.MAX_TEXT_BYTES:
        raise InputError(f"{path.name} holds over {defaults.MAX_TEXT_BYTES / 1e9:g} GB. Split it by species or region.")


def _pieces(file: IO[bytes] | gzip.GzipFile, path: Path) -> Iterator[bytes]:
    while piece := file.read(2**26):
        checkpoint()
        _check_size(file.tell(), path)
        yield piece


class _Core(HTMLParser):
    """The core file of a Darwin Core archive's meta.xml. This parser expands no entities."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.settings: dict[str, str] = {}
        self.terms: dict[int, str] = {}
        self.location, self._within = "", ""
        self.feed("".join(re.findall(r"(?s)<core\b.*?</core>", text)[:1]))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values, self._within = {key: value or "" for key, value in attrs}, tag
        if tag == "core":
            self.settings = values
        elif tag == "field" and values.get("index", "").isdecimal() and int(values["index"]) < 10_000:
            self.terms[int(values["index"])] = values.get("term", "").rsplit("/", 1)[-1]

    def handle_data(self, data: str) -> None:
        self.location += data.strip() * (self._within == "location")


def _from_archive(archive: zipfile.ZipFile, path: Path, is_header: IsHeader) -> pd.DataFrame:
    def text(name: str) -> str:
        _check_size(archive.getinfo(name).file_size, path)
        with archive.open(name) as file:
            return decoded(b"".join(_pieces(file, path)), name)

    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    for meta in (name for name in names if PurePosixPath(name).name == "meta.xml"):
        core = _Core(text(meta))
        if (name := str(PurePosixPath(meta).with_name("_").parent / core.location)) in names:
            header = ""
            if core.settings.get("ignoreheaderlines", "0") == "0" and core.terms:
                separator = core.settings.get("fieldsterminatedby", ",").replace("\\t", "\t")
                header = separator.join(core.terms.get(at, "") for at in range(max(core.terms) + 1)) + "\n"
            return read_delimited(header + text(name), name, is_header)
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv", ".txt"))]
    found = []
    for name in tables:
        # eBird packs its terms of use and citation beside the records.
        with archive.open(name) as file, suppress(InputError):
            start = file.read(2**16)
            top = start if len(start) < 2**16 else start.rpartition(b"\n")[0] + b"\n\0"[: 1 + (b"\0" in start)]
            found += [name] * (find_header(decoded(top, name).splitlines(True), is_header) is not None)
    if len(found) != 1:
        held = f"several tables of records ({listing(found)})" if found else "no table with coordinate columns"
        raise InputError(f"{path.name} holds {held}. Unpack it, and choose the file to import.")
    return read_delimited(text(found[0]), found[0], is_header)


def _from_workbook(path: Path, is_header: IsHeader) -> pd.DataFrame:
    sheets, first = {}, ""
    with gdal_errors(f"{path.name} cannot be read as a workbook", "Save it as .xlsx or CSV."):
        for name in _HEADER_OPTIONS:
            gdal.SetThreadLocalConfigOption(name, "DISABLE")
        try:
            book = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR, ["XLSX", "XLS", "ODS"])
            for sheet in map(book.GetLayer, range(book.GetLayerCount())):
                checkpoint()
                rows = [
                    (row.GetFID(), [row.GetFieldAsString(at) for at in range(row.GetFieldCount())]) for row in sheet
                ]
                first = first or next((", ".join(cells) for _, cells in rows if any(cells)), "")
                for start, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
                    if is_header([cell.strip() for cell in cells]):
                        sheets[sheet.GetName()] = rows[start:]
                        break
        finally:
            for name in _HEADER_OPTIONS:
                gdal.SetThreadLocalConfigOption(name, None)
    if not sheets:
        raise NoHeader(first[:200])
    if len(sheets) > 1:
        raise InputError(f"Several sheets of {path.name} hold records: {listing(sheets, quote=True)}. Save one as CSV.")
    ((name, rows),) = sheets.items()
    note(f"Reading the sheet “{name}”.")
    return frame_of(iter(rows), path.name)
