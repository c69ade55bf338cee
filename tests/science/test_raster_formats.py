"""NetCDF and R rasters, as people have them."""

import numpy as np
import pytest
from scipy.io import netcdf_file
from support import crs, needs_driver, raster

from redstart.algorithms.rasters.opening import open_bands
from redstart.algorithms.rasters.scenarios import sort_scenarios
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack

EVEN = np.arange(10.05, 14, 0.1)
MERCATOR = np.degrees(np.arctan(np.sinh(np.arange(0.5, 1.4, 0.003))))


def netcdf(path, variables, lat=EVEN, lon=EVEN, years=(), swapped=False):
    """Each variable is a function of longitude and latitude."""
    path.parent.mkdir(exist_ok=True)
    axes = {"time": (365.25 * (np.array(years) - 1970), "days since 1970-01-01")} if years else {}
    space = [("lat", (lat, "degrees_north")), ("lon", (lon, "degrees_east"))]
    axes.update(space[::-1] if swapped else space)
    with netcdf_file(path, "w") as file:
        for name, (values, units) in axes.items():
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = values, units
        for name, function in variables.items():
            values = function(*np.meshgrid(lon, lat))
            file.createVariable(name, "d", tuple(axes))[:] = values.T if swapped else values
    return str(path)


PLACE = {"x": lambda x, y: x, "y": lambda x, y: y}


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("order", [(1, 1), (-1, 1), (1, -1)])
@pytest.mark.parametrize(
    ("lat", "lon"), [(MERCATOR, EVEN), (MERCATOR[:60], EVEN), (EVEN, MERCATOR), (MERCATOR, MERCATOR), (EVEN + 30, EVEN)]
)
def test_each_cell_of_a_netcdf_file_is_where_its_coordinates_say(tmp_path, lat, lon, order, swapped):
    stack = RasterStack.open([netcdf(tmp_path / "a.nc", PLACE, lat[:: order[0]], lon[:: order[1]], swapped=swapped)])
    x, y = (part.ravel() for part in np.meshgrid(lon, lat))
    np.testing.assert_array_equal(stack.values_at(*stack.grid.cells(x, y, crs(4326))), [x, y])


@pytest.mark.parametrize("cell", [0.05, 1])
def test_uneven_rows_are_resampled_from_their_true_places(tmp_path, cell):
    path = netcdf(tmp_path / "a.nc", PLACE, MERCATOR)
    other = raster(tmp_path / "b.tif", np.zeros((3, round(20 / cell), round(2 / cell))), (11, 55), cell)
    for source in (path, RasterSource(f'vrt://NETCDF:"{path}":y?bands=1', "y")):
        stack = RasterStack.open([source, other])
        picks, values = stack.read_tile(stack.window)
        np.testing.assert_allclose(values[-1], stack.grid.centres(*stack.window.cells(picks))[1], atol=0.1)


def layers(*paths):
    return [band for path in paths for band in open_bands([path])]


def origins(scenarios):
    return {s.name: [(b.source.file.stem, b.variable, b.number) for b in s.matches.values()] for s in scenarios}


def test_each_netcdf_file_is_a_scenario(tmp_path):
    paths = [netcdf(tmp_path / f"{name}.nc", PLACE) for name in ("ssp126", "ssp585")]
    expected = {name: [(name, "x", 1), (name, "y", 1)] for name in ("ssp126", "ssp585")}
    assert origins(sort_scenarios(["x", "y"], layers(*paths), [], {})) == expected
    # QGIS adds a layer for each variable, and names it after both.
    added = [RasterSource(f'NETCDF:"{tmp_path / name}.nc":{v}', f"{name} — {v}") for name in expected for v in "xy"]
    assert origins(sort_scenarios(["today — x", "y"], layers(*added), [], {})) == expected


def test_a_file_of_one_variable_is_matched_by_that_variable(tmp_path):
    paths = [netcdf(tmp_path / f"{name}.nc", {"sst": PLACE["x"]}) for name in ("low", "high")]
    present = layers(netcdf(tmp_path / "now" / "ocean.nc", {"sst": PLACE["x"]}))
    expected = {name: [(name, "sst", 1)] for name in ("high", "low")}
    assert origins(sort_scenarios(["sst"], layers(*paths), [], {})) == expected
    assert origins(sort_scenarios(["ocean"], layers(*paths), present, {})) == expected


def test_each_time_of_each_pathway_is_a_scenario(tmp_path):
    paths = [
        netcdf(tmp_path / f"{v}_{ssp}.nc", {f"{v}_mean": PLACE["x"], f"{v}_max": PLACE["y"]}, years=(2050, 2090))
        for v in ("thetao", "so")
        for ssp in ("ssp126", "ssp585")
    ]
    assert origins(sort_scenarios(["so_max", "thetao_mean"], layers(*paths), [], {})) == {
        f"{ssp}_{year}": [(f"so_{ssp}", "so_max", band), (f"thetao_{ssp}", "thetao_mean", band)]
        for ssp in ("ssp126", "ssp585")
        for band, year in enumerate((2050, 2090), 1)
    }


@pytest.mark.parametrize("end", ["\n", " \n", " \r\n"])
@needs_driver("RRASTER")
def test_spaces_in_the_header_of_an_r_raster_change_nothing(tmp_path, end):
    header = (
        "[general]|creator=R|[georeference]|nrows= 2|ncols= 3|xmin= 0|ymin= 0|xmax= 3,0|ymax= 2|"
        "projection= +proj=longlat +datum=WGS84|[data]|datatype= INT2S|byteorder= big|nbands= 1|bandorder= BIL|"
        "nodatavalue= 4|"
    )
    (tmp_path / "a & b.grd").write_bytes(header.replace("|", end).encode())
    np.arange(6).astype(">i2").tofile(tmp_path / "a & b.gri")
    stack = RasterStack.open([tmp_path / "a & b.grd"])
    assert stack.names == ["a & b"] and stack.grid.bounds(stack.window) == (0, 0, 3, 2)
    np.testing.assert_array_equal(next(stack.read_layers(stack.window)), [[0, 1, 2], [3, np.nan, 5]])


@pytest.mark.parametrize("start", ["", "\ufeff", "\n"])
@pytest.mark.parametrize(("declared", "gap"), [("-9999", "-9999"), ("-9999", "NA"), ("NA", "NA"), ("NaN", "-nan")])
@needs_driver("AAIGrid")
def test_an_ascii_grid_keeps_its_zeros_and_its_gaps(tmp_path, start, declared, gap):
    text = (
        f"{start}ncols 3\nnrows 2\nxllcorner 5e5\nyllcorner 0\ncellsize 1\nNODATA_value {declared}\n0 1 2\n3 {gap} 5\n"
    )
    (tmp_path / "a.asc").write_text(text, encoding="utf-8")
    (tmp_path / "a.prj").write_text(crs(32630))
    stack = RasterStack.open([tmp_path / "a.asc"])
    assert stack.names == ["a"] and "30N" in stack.describe()
    np.testing.assert_array_equal(next(stack.read_layers(stack.window)), [[0, 1, 2], [3, np.nan, 5]])
