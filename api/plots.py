"""The reports' figures, to be shown in a notebook or saved."""

from __future__ import annotations

from pathlib import Path

from ..algorithms.errors import InputError
from ..algorithms.geodesy import WGS84
from ..algorithms.measures.correlation import correlations
from ..algorithms.rasters.geotiff import MapFile
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.reports import figures
from ..algorithms.reports.drawing import Picture
from ..algorithms.reports.maps import Marks
from ..algorithms.tables.table import Table
from ..algorithms.text import match_names
from .checks import Names, PathLike, as_names, as_path, check_choice
from .frames import Points
from .running import running
from .settings import as_sample_table


class Plot:
    """A figure as the reports draw it, which shows itself in a notebook.

    For a figure of your own design, the results also give their numbers as data frames and arrays.

    Examples
    --------
    >>> api.plot_correlations(samples).save(folder / "correlations.svg")
    """

    def __init__(self, _picture: Picture) -> None:
        self._picture = _picture

    def save(self, path: PathLike) -> None:
        """Write the figure as SVG, or as PNG of 300 dpi, by the ending of the name."""
        path = as_path(path, "path", (".png", ".svg"))
        with running() as run:
            run.outputs.stage(path).write_bytes(self._picture.png if path[-3:].lower() == "png" else self._picture.svg)

    def __repr__(self) -> str:
        return f"<Plot of the {self._picture.name.replace('_', ' ')}: write it to a file with .save(path)>"

    def _repr_svg_(self) -> str:
        return self._picture.svg.decode()

    def _repr_html_(self) -> str:
        return f'<img alt="{self._picture.name}" style="max-width:100%;background:white" src="{self._picture}">'


def require_map(path: Path) -> Path:
    """Return the path of a map that was written earlier, which must still be there."""
    if not path.is_file():
        raise InputError(f"The map {path} is no longer there. Make it again.")
    return path


def record_marks(file: MapFile, records: Table | None) -> list[Marks]:
    """Return any records as a map draws them, at the centres of their cells."""
    if records is None or len(records) == 0:
        return []
    crs = records.crs or (WGS84 if records.looks_like_degrees() else file.grid.crs)
    rows, columns = file.grid.cells(records.x, records.y, crs)
    return [Marks("Records", rows + 0.5, columns + 0.5)]


def plot_correlations(
    samples: Points, *, method: str = "spearman", predictors: Names = None, categorical: Names = (), bold: Names = ()
) -> Plot:
    """Draw the correlations between the predictors as a heat map, with alike ones side by side.

    Parameters
    ----------
    samples : points
        A table of predictors.
    method : {"spearman", "pearson"}, default="spearman"
        The kind of correlation.
    predictors, categorical : list of str, optional
        As in `train_model`.
    bold : list of str, optional
        The predictors to mark, such as the selected ones.

    Returns
    -------
    Plot

    Examples
    --------
    >>> api.plot_correlations(samples, bold=["annual_rain"]).save(folder / "correlations.png")
    """
    check_choice("method", method, ("spearman", "pearson"))
    with running():
        rows = as_sample_table(samples, RESPONSE_FIELD, predictors, categorical).read(labelled=False)
        if len(matrix := correlations(rows.X, method)) < 2:
            raise InputError("There are fewer than two predictors to correlate. Give more.")
        return Plot(
            figures.heat_map(matrix, match_names(as_names(bold), rows.names, "predictor", "predictors"), rows.labels)
        )
