"""Text rasters as R and editors save them, in a form that GDAL reads rightly. The user's files are never changed."""

from __future__ import annotations

import codecs
import hashlib
import re
import shutil
import tempfile
import threading
from functools import cache
from html import escape
from pathlib import Path

from osgeo import gdal

from ..runtime.monitor import checkpoint

_WRITING = threading.Lock()
# GDAL reads these as 0, which then cannot be told from a real 0.
_MISSING = b"NA", b"NaN", b"nan"


def readable_path(path: str) -> str:
    """Return the path for GDAL to open, which is `path` itself unless that is an untidy .grd or .asc file."""
    file = Path(path)
    if file.suffix.lower() == ".grd" and file.is_file() and (cells := file.with_suffix(".gri")).is_file():
        return _with_tidy_header(file, cells)
    if file.suffix.lower() == ".asc" and file.is_file():
        with _WRITING:
            return _tidy_grid(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) or path
    return path


@cache
def _tidy_grid(grid: Path, size: int, changed: int) -> str:
    """Return a temporary copy of an ASCII grid if it needs one. `size` and `changed` tell its versions apart."""
    with grid.open("rb") as file:
        untidy = file.read(3).startswith((codecs.BOM_UTF8, b"\r", b"\n"))
        for piece in iter(lambda: file.read(2**22) + file.readline(), b""):
            checkpoint()
            if untidy := untidy or any(word in piece for word in _MISSING):
                break
        if not untidy:
            return ""
        copy = Path(tempfile.mkdtemp(dir=_copies().name)) / grid.name
        file.seek(0)
        with copy.open("wb") as out:
            for number, piece in enumerate(iter(lambda: file.read(2**22) + file.readline(), b"")):
                checkpoint()
                for word in _MISSING:
                    piece = piece.replace(b"-" + word, word).replace(word, b"-3.4e38")
                out.write(piece if number else piece.removeprefix(codecs.BOM_UTF8).lstrip())
    for sidecar in filter(Path.is_file, (grid.with_suffix(".prj"), grid.with_name(f"{grid.name}.aux.xml"))):
        shutil.copyfile(sidecar, copy.with_name(sidecar.name))
    return str(copy)


@cache
def _copies() -> tempfile.TemporaryDirectory[str]:
    """Return a folder that is removed when Python ends."""
    return tempfile.TemporaryDirectory(prefix="redstart-")


def _with_tidy_header(header: Path, cells: Path) -> str:
    """Return a path to a .grd file of R without the spaces and decimal commas that its header may have."""
    lines = header.read_bytes().splitlines()
    tidy = [b"=".join(part.strip() for part in line.split(b"=", 1)) for line in lines]
    tidy = [line.replace(b",", b".") if re.match(rb"[xy]m(in|ax)=|nodatavalue=", line) else line for line in tidy]
    if tidy == lines:
        return str(header)
    text, size = b"\n".join([*tidy, b""]), cells.stat().st_size
    stem = f"/vsimem/redstart/{hashlib.sha256(repr((str(cells.resolve()), size, text)).encode()).hexdigest()}"
    # GDAL looks for the cells beside the header. A sparse file is its way of linking to a file elsewhere.
    files = {"txt": text, "gri": _link(str(cells.resolve()), size), "grd": _link(f"{stem}.txt", len(text))}
    with _WRITING:
        if gdal.VSIStatL(f"{stem}.grd") is None:
            for suffix, content in files.items():
                gdal.FileFromMemBuffer(f"{stem}.{suffix}", content)
    return f"/vsisparse/{stem}.grd"


def _link(path: str, size: int) -> bytes:
    region = f"<Filename>{escape(path)}</Filename><RegionLength>{size}</RegionLength>"
    return f"<VSISparseFile><Length>{size}</Length><SubfileRegion>{region}</SubfileRegion></VSISparseFile>".encode()
