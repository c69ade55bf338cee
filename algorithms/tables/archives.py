"""Tables inside other files: zips, Darwin Core archives and workbooks."""

from __future__ import annotations

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd
from osgeo import gdal

from .. import defaults
from ..errors import InputError
from ..formulas import unescaped_table
from ..runtime.gdal_errors import gdal_errors
from ..runtime.monitor import checkpoint, note
from ..text import listing
from .delimited import (
    HEADER_WITHIN,
    IsHeader,
    NoHeader,
    apply_header,
    decode_text,
    find_header,
    first_full_row,
    lines_of,
    read_delimited,
)

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_HEADER_OPTIONS = ("OGR_XLSX_HEADERS", "OGR_XLS_HEADERS", "OGR_ODS_HEADERS")


def read_cells(path: Path, is_header: IsHeader | None, sheet: str = "") -> pd.DataFrame:
    """Return the cells under the header as text, indexed by line number.

    The header is the first line that `is_header` accepts or, without that, the first full line.
    """
    return unescaped_table(_read_file(path, is_header, sheet))


def _read_file(path: Path, is_header: IsHeader | None, sheet: str) -> pd.DataFrame:
    suffix = path.suffix.lower()
    try:
        _check_size(path.stat().st_size, path)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if suffix not in WORKBOOKS:
                    return _from_archive(archive, path, is_header)
                _check_size(sum(entry.file_size for entry in archive.infolist()), path)
        if suffix in WORKBOOKS:
            return _from_workbook(path, is_header, sheet)
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            content = b"".join(_pieces(file, path))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged or locked ({error}). Fetch it again, or unpack it first.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    return read_delimited(decode_text(content, path.name), path.name, is_header)


def _check_size(size: int, path: Path) -> None:
    if size > defaults.MAX_TEXT_BYTES:
        raise InputError(f"{path.name} holds over {defaults.MAX_TEXT_BYTES / 1e9:g} GB. Split it by species or region.")


def _pieces(file: IO[bytes] | gzip.GzipFile, path: Path) -> Iterator[bytes]:
    while piece := file.read(2**26):
        checkpoint()
        _check_size(file.tell(), path)
        yield piece


def _core_file(meta: str, name: str) -> tuple[str, str]:
    """Return the location of a Darwin Core archive's core file, and the header line to put above it if it has none."""
    with gdal_errors(f"The meta.xml in {name} cannot be read", "Unpack the archive, and choose the file of records."):
        # GDAL's parser expands no entities. Each node is its type, its name and its children.
        tree = gdal.ParseXMLString(meta)
    roots = [tree] if tree[1] else tree[2:]
    core = next((core for root in roots for core in _nodes(root, "core")), [])
    location = next((_text(files, "location") for files in _nodes(core, "files")), "")
    terms = {_text(field, "index"): _text(field, "term").rsplit("/", 1)[-1] for field in _nodes(core, "field")}
    places = [int(index) for index in terms if index.isdecimal() and int(index) < 10_000]
    if _text(core, "ignoreHeaderLines") not in ("", "0") or not places:
        return location, ""
    separator = _text(core, "fieldsTerminatedBy").replace("\\t", "\t") or ","
    return location, separator.join(terms.get(str(at), "") for at in range(max(places) + 1)) + "\n"


def _nodes(parent: list[Any], name: str) -> list[list[Any]]:
    return [node for node in parent[2:] if node[1].rpartition(":")[2] == name]


def _text(parent: list[Any], name: str) -> str:
    """Return the value of an attribute or a child element, or an empty string."""
    return "".join(part[1] for node in _nodes(parent, name) for part in node[2:] if part[0] == gdal.CXT_Text).strip(
        " \n"
    )


def _from_archive(archive: zipfile.ZipFile, path: Path, is_header: IsHeader | None) -> pd.DataFrame:
    def text(name: str) -> str:
        _check_size(archive.getinfo(name).file_size, path)
        with archive.open(name) as file:
            return decode_text(b"".join(_pieces(file, path)), name)

    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    for meta in (name for name in names if PurePosixPath(name).name == "meta.xml"):
        location, header = _core_file(text(meta), path.name)
        if (name := str(PurePosixPath(meta).parent / location)) in names:
            return read_delimited(header + text(name), name, is_header)
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv", ".txt"))]
    found = []
    for name in tables:
        # eBird packs its terms of use and citation beside the records.
        with archive.open(name) as file, suppress(InputError):
            start = file.read(2**16)
            top = start if len(start) < 2**16 else start.rpartition(b"\n")[0] + b"\n\0"[: 1 + (b"\0" in start)]
            found += [name] * (find_header(lines_of(decode_text(top, name)), is_header) is not None)
    if len(found) != 1:
        held = f"several tables of records ({listing(found)})" if found else "no table with coordinate columns"
        raise InputError(f"{path.name} holds {held}. Unpack it, and choose the file to import.")
    return read_delimited(text(found[0]), found[0], is_header)


def _from_workbook(path: Path, is_header: IsHeader | None, wanted: str) -> pd.DataFrame:
    sheets, first = {}, ""
    with gdal_errors(f"{path.name} cannot be read as a workbook", "Save it as .xlsx or CSV."):
        for name in _HEADER_OPTIONS:
            gdal.SetThreadLocalConfigOption(name, "DISABLE")
        try:
            book = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR, ["XLSX", "XLS", "ODS"])
            for sheet in map(book.GetLayer, range(book.GetLayerCount())):
                checkpoint()
                if wanted and sheet.GetName() != wanted:
                    continue
                rows = {
                    row.GetFID(): [row.GetFieldAsString(at).strip() for at in range(row.GetFieldCount())]
                    for row in sheet
                }
                top = list(islice(rows.values(), HEADER_WITHIN))
                first = first or next((", ".join(cells) for cells in top if any(cells)), "")
                starts = (at for at, cells in enumerate(top) if is_header and is_header(cells))
                if (start := next(starts, None) if is_header else first_full_row(top)) is not None:
                    sheets[sheet.GetName()] = pd.DataFrame(list(rows.values()), list(rows), dtype=object).iloc[start:]
        finally:
            for name in _HEADER_OPTIONS:
                gdal.SetThreadLocalConfigOption(name, None)
    if not sheets:
        raise NoHeader(first[:200])
    if len(sheets) > 1 and is_header:
        raise InputError(f"Several sheets of {path.name} hold records: {listing(sheets, quote=True)}. Save one as CSV.")
    name = next(iter(sheets))
    note(f"Reading the sheet “{name}”.")
    return apply_header(sheets[name])
