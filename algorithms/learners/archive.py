"""Zips of JSON and plain arrays, the form in which models are saved. Opening one runs no code."""

from __future__ import annotations

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .. import defaults
from ..errors import InputError

Content = TypeVar("Content")

# Parsed, JSON takes many times its size in memory.
_MAX_JSON_BYTES = 50_000_000
_MAX_ENTRIES = 50_000
# What zipfile, json, numpy and the learners raise on a file that is not what it claims.
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    TypeError,
    ValueError,
)


def write_archive(
    path: str | Path, kind: str, version: int, description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write an archive of a `kind` such as "model". The same content always gives the same bytes."""
    described = {"format": f"redstart-{kind}", "version": version, **description}
    entries = {"model.json": json.dumps(described, indent=1, ensure_ascii=False, allow_nan=False).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        entries[f"arrays/{name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_archive(
    path: str | Path, kind: str, version: int, rebuild: Callable[[dict[str, Any], dict[str, np.ndarray]], Content]
) -> Content:
    """Return what `rebuild` makes of an archive's description and arrays. Its errors are reported as damage."""
    name = Path(path).name
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive)
            description = json.loads(
                _read_entry(archive, "model.json"), parse_float=_finite_float, parse_constant=_finite_float
            )
            if description["format"] != f"redstart-{kind}":
                raise ValueError(f"its format is “{description['format']}”")
            if description["version"] <= version:
                entries = [
                    e for e in dict.fromkeys(archive.namelist()) if e.startswith("arrays/") and e.endswith(".npy")
                ]
                arrays = {e[len("arrays/") : -len(".npy")]: _read_array(_read_entry(archive, e)) for e in entries}
                with np.errstate(all="ignore"):
                    return rebuild(description, arrays)
    except OSError as error:
        raise InputError(
            f"The {kind} {path} cannot be read ({error.strerror}). Check the path and the file."
        ) from error
    except _DAMAGE_ERRORS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) and " " not in str(error) else str(error)
        raise InputError(
            f"{name} is not a Redstart {kind} file, or is damaged ({cause[:200]}). "
            f"Choose a file saved by Redstart, or train the {kind} again."
        ) from error
    raise InputError(f"{name} was saved by a newer Redstart. Upgrade the plugin to open it.")


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """Raise ValueError if unpacking the archive could exhaust memory."""
    entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > defaults.MAX_MODEL_BYTES:
        raise ValueError(f"it unpacks to over {defaults.MAX_MODEL_BYTES / 1e9:g} GB")
    if "model.json" not in archive.namelist():
        raise ValueError("it has no model.json")
    if len(entries) > _MAX_ENTRIES or archive.getinfo("model.json").file_size > _MAX_JSON_BYTES:
        raise ValueError("it is far larger than any that Redstart saves")
    # Python unpacks the other methods without regard to the size that was declared.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ValueError("it is packed by another method")


def _read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return an entry's bytes, never more than the declared size. A longer entry fails its checksum."""
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size + 1)


def _finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("it holds numbers that are not finite")
    return number


def _read_array(content: bytes) -> np.ndarray:
    """Return the array in an entry. The header is checked first, since numpy allocates whatever it asks for."""
    file = io.BytesIO(content)
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError("an array is in another format")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biufU" or not dtype.itemsize or (dtype.kind == "U" and len(content) > _MAX_JSON_BYTES):
        raise ValueError("an array holds something other than numbers or a short text")
    if (
        math.prod(shape) * dtype.itemsize != len(content) - file.tell()
        or max(shape, default=0) > defaults.MAX_MODEL_BYTES
    ):
        raise ValueError("an array is not of the size that it declares")
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("it holds numbers that are not finite")
    return array.astype(dtype.newbyteorder("="), copy=False)
