"""Columns get their roles from their headers and their values, or the user is asked."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from redstart.algorithms.errors import InputError
from redstart.algorithms.records.fields import identify_fields
from redstart.algorithms.records.importing import import_occurrences
from redstart.algorithms.tables.columns import coordinate_columns
from redstart.algorithms.tables.dates import record_years, years_in
from redstart.algorithms.tables.reading import read_table
from redstart.algorithms.tables.table import Fields

ROWS = 24
TWO_SPECIES = ["Aus bus", "Cus dus"]
GBIF = {"gbifID": range(ROWS), "species": ["Aus bus"], "basisOfRecord": ["HUMAN_OBSERVATION"]}


@pytest.fixture
def file(tmp_path):
    """Writes a table with coordinates. Each column repeats its values."""

    def file(columns):
        frame = pd.DataFrame({name: np.resize(np.array(cells, object), ROWS) for name, cells in columns.items()})
        frame = frame.reindex(range(ROWS))
        frame.insert(min(len(columns), 1), "lat", np.arange(ROWS) / 7)
        frame.insert(min(len(columns), 1), "lon", np.arange(ROWS) / 3)
        frame.to_csv(tmp_path / "a.csv", index=False)
        return tmp_path / "a.csv"

    return file


def text(tmp_path, *lines):
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        *((h, [1, 0], [1, 0]) for h in ("occ", "pa", "P/A", "pr_ab", "Occurrence", "pres_abs", "Présence", "sp")),
        *((h, [1, 0], [1, 0]) for h in ("is_present", "Presence (1/0)", "occupied", "species_observed", "PresAbs")),
        *(("detected", cells, [1, 0]) for cells in (["Y", "N"], ["TRUE", "FALSE"], ["+", "-"], ["oui", "non"])),
        *(("lynx", cells, [1, 0]) for cells in (["P", "A"], ["detected", "Not detected"], ["Present", "absent"])),
        *((h, [3, 0, 12], [1, 0, 1]) for h in ("count", "abundance", "n_individuals", "No. of birds", "N", "occ")),
        ("status", ["found", "not found"], [1, 0]),
        ("presence", ["1.0", "0.0", "NA"], [1, 0, np.nan]),
        ("presence", [1, "NA"], [1, np.nan]),
        ("presence", [1, -1], [1, 0]),
        ("occ", [1, 0, -9999], [1, 0, np.nan]),
        ("pa", ["yes", "no", "not surveyed"], [1, 0, np.nan]),
        ("absent", [0, 1], [1, 0]),
        ("count", ["10+", 0, ""], [1, 0, np.nan]),
        ("count", [2, "", "X"], [1]),
        ("occurrenceStatus", ["PRESENT", "ABSENT", ""], [1, 0, 1]),
        ("presence", [""], [1]),
    ],
)
def test_a_surveys_result(file, header, cells, expected):
    table = identify_fields(
        read_table(file({header: cells, "observer": ["Ann Lee", "Bo Silva"], "verified": [0, 0, 1]}))
    )
    np.testing.assert_array_equal(table.presence, np.resize(expected, ROWS))
    assert table.fields.species == ""


@pytest.mark.parametrize(
    "columns",
    [
        {
            **GBIF,
            "hasGeospatialIssues": ["false", "true"],
            "repatriated": ["true", "false"],
            "individualCount": [2, ""],
        },
        {**GBIF, "occurrenceStatus": ["PRESENT"], "individualCount": [0, 1], "depth": [0, 1]},
        {"quality_grade": ["research"], "num_identification_disagreements": [0, 1], "field:tracks": ["P", "A"]},
        {
            "OBSERVATION COUNT": ["X", 2],
            "ALL SPECIES REPORTED": [0, 1],
            "HAS MEDIA": [0, 1],
            "NUMBER OBSERVERS": [0, 1],
        },
        {"species": ["Aus_bus"], "bio1": [2.5, 3.1], "bio12": [800, 70, 5], "calcareous": [0, 1]},
        {"captive": ["Y", "N"], "sex": ["M", "F"], "age": ["A", "P"], "num_identification_agreements": [0, 1]},
        {
            "No": range(ROWS),
            "n": range(ROWS),
            "fold": [0, 1],
            ".sea": ["TRUE", "FALSE"],
            "water": ["present", "absent"],
        },
        {"occurrence": [f"URN:{n}" for n in range(ROWS)], "PA": ["Kruger", "Etosha"], "status": ["LC", "EN"]},
        {"locality": ["Sierra nevada", "Old mill"], "habitat": ["Pinus nigra", "Quercus ilex"], "by": ["Ana maria"]},
        {"N": [0, 0.4, 1.2], "pres": [1013, "", 990], "elevation": [0, 0, 30], "frost_days": [0, 0, 4]},
        {"name": [f"WP {n}" for n in range(ROWS)], "weather": ["Light rain", "Clear sky"], "count": [1, 4]},
    ],
)
def test_other_columns_make_no_absences_and_no_species(file, columns):
    table = identify_fields(read_table(file(columns)))
    assert (table.presence == 1).all() and table.fields.species == ("species" if "species" in columns else "")


@pytest.mark.parametrize(
    "columns",
    [
        {"Angaus": [1, 0]},
        {"Angaus": [4, 0, 17, 0], "site_id": range(ROWS)},
        {"Angaus": [1, 0], "status": [1, 1, 0]},
        {"species": ["Aus bus"], "Angaus": [1, 0], "bio1": [2.5, 3], "bio2": [4, 5.5]},
        {"Angaus": ["Y", "N"], "GuloGulo": [0, 0, 1]},
        {"Angaus": [1, 0], "occ": [1, 0, 0], "detected": [0, 1, 0]},
    ],
)
def test_an_unclear_column_is_settled_by_the_user(file, columns):
    with pytest.raises(InputError, match="unclear.*PRESENCE_FIELD"):
        identify_fields(read_table(file(columns)))
    assert identify_fields(read_table(file(columns), Fields(presence="angaus"))).absent.sum() == ROWS / 2
    assert not identify_fields(read_table(file(columns), Fields(presence="none"))).absent.any()
    assert len(import_occurrences(file(columns))) == ROWS
    assert identify_fields(import_occurrences(file(columns), Fields(presence="Angaus"))).absent.sum() == ROWS / 2


def test_a_result_that_cannot_be_read_is_named(file):
    with pytest.raises(InputError, match="“occ”.*“tracks”.*PRESENCE_FIELD"):
        identify_fields(read_table(file({"occ": [1, 0, "tracks"]})))


def test_a_species_can_have_a_column_of_its_own(file):
    table = identify_fields(read_table(file({"GuloGulo": [1, 0, 0], "PantheraOnca": [1, 0]})), "Gulo gulo")
    assert (table.fields.presence, table.absent.sum()) == ("GuloGulo", 16)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        *((header, TWO_SPECIES) for header in ("name", "sp", "Specie", "what", "Espèce")),
        ("name", ["Red fox", "Badger"]),
        ("sp", [1, 2, 3]),
        ("taxon_x", ["Vulpes_vulpes", "Meles meles (Linnaeus, 1758)"]),
    ],
)
def test_the_species_column(file, header, names):
    assert identify_fields(read_table(file({"observer": ["Ann Lee", "Bo"], header: names}))).fields.species == header


def test_the_wanted_species_shows_its_column(file):
    path = file({"scientific_name": TWO_SPECIES, "kind": ["Fox", "Owl"]})
    assert [identify_fields(read_table(path), name).fields.species for name in ("", "owl")] == [
        "scientific_name",
        "kind",
    ]


def test_import_keeps_a_surveys_absences_and_no_stray_ones(file, log):
    assert len(import_occurrences(file({"occurrenceStatus": ["present", "absent"]}))) == ROWS
    assert len(import_occurrences(file({"pa": [1] * 11 + [0]}))) == ROWS
    assert len(import_occurrences(file({**GBIF, "individualCount": [1] * 10 + ["", 0]}))) == ROWS - 2
    assert len(import_occurrences(file({"pa": [1, 0, "NA"]}))) == 16
    assert any("8 rows without a result in “pa”" in line for line in log)


@pytest.mark.parametrize(
    "pair",
    [
        "X_WGS84,Y_WGS84",
        "location-long,location-lat",
        "coords.x1,coords.x2",
        "经度,纬度",
        "Долгота,Широта",
        "Longitude (decimal degrees),Latitude (decimal degrees)",
        "start_lon,start_lat",
        "UTM_E,UTM_N",
        "Coordenada X,Coordenada Y",
        "LONG_W,LAT_N",
        "x,y",
    ],
)
def test_coordinate_headers(pair):
    others = ["X", "slope_x", "slope_y", "lon_error", "lat_error", "long_grass"]
    assert coordinate_columns([*others, *pair.split(",")[::-1]]) == tuple(pair.split(","))
    assert coordinate_columns(others) is None


@pytest.mark.parametrize(
    "lines",
    [
        ("Longitude (°W),Latitude (°S)", "47.5,15.25"),
        ("lon_w,lat_s", "-47.5,-15.25"),
        ("Longitude West,Latitude (N)", "47°30'W,15°15'S"),
        ("Longitude (E/W),Latitude (N/S)", "-47.5,-15.25"),
        ("lon,EW,lat,NS", "47.5,W,15.25,S"),
        ("lon_deg,lon_min,lat_deg,lat_min,lat_sec", "-47,30,-15,14,60"),
        ("id,WKT", "1,POINT (-47.5 -15.25)"),
        ("decimalLongitude,decimalLatitude,lon,lat", ",,-47.5,-15.25"),
        ('"kind","lon","lat"', '"1","a",-47.5,-15.25', '"2","b",-47.5,-15.25'),
        ('"lon" "lat"', '"7" -47.5 -15.25', '"9" -47.5 -15.25'),
    ],
)
def test_ways_to_write_a_position(tmp_path, lines):
    table = import_occurrences(text(tmp_path, *lines))
    assert {*zip(table.x, table.y)} == {(-47.5, -15.25)}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (("Longitude (°W),Latitude", "4,1", "-4,1"), "both positive and negative"),
        (("lon,lat", "1,2", "1500000,2500000", "1600000,2600000"), "1 of the 3 rows are degrees"),
        (("note,lon,lat", '"old,1,2', "a,3", '"mill,5,6'), "Line 2 .* quote"),
    ],
)
def test_positions_that_are_not_guessed(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        import_occurrences(text(tmp_path, *lines))


@given(
    st.dates(date(1935, 1, 1), date(2024, 12, 31)),
    st.sampled_from(
        [
            *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%d%b%y", "%b-%y", "%B %d, %Y", "%Y%m%d"),
            *(
                "%Y-%m-%dT20:15:00+01:00",
                "%d/%m/%y 19:50",
                "%d%m%Y",
                "%Y",
                "%d.VI.%y",
                "%Y/2025",
                "%b %d, %y",
                "serial",
            ),
        ]
    ),
)
def test_the_year_of_a_date(day, form):
    written = str((day - date(1899, 12, 30)).days) if form == "serial" else day.strftime(form)
    assert years_in(pd.Series([written, ""], name="date")).tolist() == pytest.approx([day.year, np.nan], nan_ok=True)


def test_the_date_column():
    def years(field="", **columns):
        return record_years(pd.DataFrame(columns), field).tolist()

    assert years(modified=["2020-01-01"], date_collected=["01-Jun-50"], elevation=[1999]) == [1950]
    assert years(dateIdentified=["2020-01-01"], sampled=["3/6/1950"]) == [1950]
    assert years(year=[1950, None], eventDate=[None, "1960-01-01"]) == [1950, 1960]
    assert years(date=["50-06-01", "12-06-01"]) == [1950, 2012]
    assert years("end_date", start_date=["1950"], end_date=["1960"]) == [1960]
    for columns, message in [
        ({"elevation": [1950]}, "no column seems to hold dates.*DATE_FIELD"),
        ({"date": ["spring"]}, "“date” holds no date"),
        ({"date": ["12-06-01"]}, "could start or end with its year"),
        ({"start_date": ["1950"], "end_date": ["1960"]}, "different years.*DATE_FIELD"),
    ]:
        with pytest.raises(InputError, match=message):
            years(**columns)


def test_real_surveys_and_downloads(data):
    for path in (data / "files/gbif_bicknells_thrush.csv", data / "maxent/samples_swd.csv"):
        table = identify_fields(read_table(path))
        assert (table.presence == 1).all() and table.fields.species == "species"
    table = identify_fields(read_table(data / "nceas/SWItrain_po.csv"))
    assert table.fields == Fields("x", "y", "occ", "spid")
    with pytest.raises(InputError, match="unclear whether one of “awt01”"):
        identify_fields(read_table(data / "nceas/AWTtest_pa_bird.csv"))
