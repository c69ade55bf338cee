"""The files that programs keep beside a layer and read as part of it."""

from __future__ import annotations

from pathlib import Path

# These follow the whole file name: statistics, overviews, masks, attribute tables and SQLite's logs.
_AFTER_NAME = (
    *(".aux.xml", ".aux", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".msk.aux.xml", ".vat.dbf", ".vat.cpg"),
    *("-wal", "-shm", "-journal"),
)
_OF_A_TABLE = (".cpg", ".idm", ".ind", ".ain", ".aih")
_OF_A_TIFF = (".tfw", ".tifw", ".tiffw", ".wld", ".aux", ".rrd")
# These take the place of the file's suffix, so two files of one stem may lay claim to the same sidecar.
_AFTER_STEM = {
    ".shp": (".shx", ".dbf", ".prj", ".qpj", ".qix", ".sbn", ".sbx", ".fbn", ".fbx", ".ixs", ".mxs", *_OF_A_TABLE),
    ".dbf": _OF_A_TABLE,
    ".csv": (".csvt", ".prj"),
    ".gml": (".gfs", ".xsd"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    ".tif": _OF_A_TIFF,
    ".tiff": _OF_A_TIFF,
    # Redstart does not write the rest, and must leave them their sidecars.
    **dict.fromkeys((".asc", ".bil", ".flt", ".sdat"), (".prj", ".aux", ".rrd")),
    **dict.fromkeys((".img", ".png", ".jpg"), (".aux", ".rrd", ".wld")),
    ".tex": (".aux",),
}


def sidecar_names(path: Path) -> list[Path]:
    """Return every sidecar that a file of this name may have."""
    after_stem = _AFTER_STEM.get(path.suffix.lower(), ())
    return [
        *(path.with_name(path.name + suffix) for suffix in _AFTER_NAME),
        *(path.with_suffix(spelling) for suffix in after_stem for spelling in (suffix, suffix.upper())),
    ]


def sidecars(path: Path) -> list[Path]:
    """Return the sidecars that exist, apart from those that another layer reads too."""
    return [file for file in sidecar_names(path) if file.is_file() and other_owner(file, path) is None]


def other_owner(file: Path, owner: Path) -> Path | None:
    """Return an existing layer, other than `owner` and its parts, that reads `file` as a sidecar."""
    own = {part.suffix.lower() for part in (owner, *sidecar_names(owner))}
    for suffix, claimed in _AFTER_STEM.items():
        # A CSV file has a .prj only if it is the sole layer of its stem.
        if file.suffix.lower() in claimed and suffix not in own and suffix != ".csv":
            for layer in (file.with_suffix(suffix), file.with_suffix(suffix.upper())):
                if layer.is_file():
                    return layer
    return None
