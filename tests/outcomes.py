"""Runs of any algorithm with all its outputs in one folder, and what they leave there."""

import base64
import re
import zipfile
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsApplication, QgsProcessingException
from support import text_of


def destinations(name, folder, tables="gpkg"):
    """A path for each of an algorithm's outputs, optional ones too."""
    paths = {}
    for output in (
        QgsApplication.processingRegistry().algorithmById(f"redstart:{name}").destinationParameterDefinitions()
    ):
        suffix = {"folderDestination": "", "sink": f".{tables}"}.get(output.type(), f".{output.defaultFileExtension()}")
        paths[output.name()] = str(folder / f"{output.name().lower()}{suffix}")
    # These figures take longer than all the rest.
    paths.pop("FIGURES", None)
    return paths


def refusal(run, name, feedback=None, **parameters):
    """The message of a run that fails, which must be one for the user. Empty if the run succeeds."""
    try:
        run(name, feedback, **parameters)
    except QgsProcessingException as error:
        message = str(error)
    else:
        return ""
    assert not re.search(r"Traceback|Errno|\.redstart-|There were errors", message), message
    assert re.search(r"\w\)*[.;] .*\.$", message, re.DOTALL), f"no cause and remedy: {message}"
    return message


def snapshot(folder):
    """Every file's bytes and every subfolder, hidden ones too."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if path.name != ".lock"
    }


def readable_parts(folder):
    """Each file's name and bytes, and those of the members of a zip and of the drawings in a page."""
    for name, content in snapshot(folder).items():
        yield name, content or b""
        if content and zipfile.is_zipfile(folder / name):
            with zipfile.ZipFile(folder / name) as archive:
                yield from ((name, archive.read(member)) for member in archive.namelist())
        for drawing in re.findall(rb"svg\+xml;base64,([\w+/=]+)", content or b""):
            yield name, base64.b64decode(drawing)


def contents(folder):
    """What the files of a folder hold, apart from times and from the paths of the run."""
    return {name: _content(folder / name, folder) for name, content in snapshot(folder).items() if content is not False}


def in_any_order(contents):
    """The same, with each table's rows and fields sorted. Sums over tiles may round differently."""

    def row(cells, shape):
        return [
            (key, f"{round(cell, 9) + 0:.6g}" if isinstance(cell, float) else str(cell))
            for key, cell in sorted(cells.items())
        ], shape

    return {name: sorted(row(*r) for r in held) if isinstance(held, list) else held for name, held in contents.items()}


def _cell(cell, folder):
    return cell.replace(str(folder), "") if isinstance(cell, str) else cell


def _content(path: Path, folder: Path):
    if path.suffix == ".tif":
        file = gdal.Open(str(path))
        return file.GetGeoTransform(), file.ReadAsArray().tobytes()
    if path.suffix == ".gpkg":
        file = ogr.Open(str(path))
        rows = [(row.items(), row.geometry() and row.geometry().ExportToWkt()) for row in file.GetLayer()]
        return [
            ({key: _cell(cell, folder) for key, cell in cells.items() if key != "seconds"}, shape)
            for cells, shape in rows
        ]
    if path.suffix == ".html":
        return bool(text_of(path)) and path.read_text(encoding="utf-8").rstrip().endswith("</html>")
    if path.suffix == ".qml":
        return path.read_text(encoding="utf-8").rstrip().endswith("</qgis>")
    return path.stat().st_size > 0 if path.suffix in (".py", ".json") else path.read_bytes()
