import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import crs, needs_driver

from redstart.algorithms.errors import InputError
from redstart.algorithms.records.importing import import_occurrences
from redstart.algorithms.tables.angles import degrees
from redstart.algorithms.tables.columns import as_numbers, is_bookkeeping
from redstart.algorithms.tables.table import Fields


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "records.csv").write_bytes(text.encode(encoding))
    return import_occurrences(tmp_path / "records.csv", **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "site,longitude,latitude\nForêt,-7.524,31.5\nB,2,-0.25\n",
        "Latitude;site;Longitude\r\n31,5;Forêt;-7,524\r\n-0,25;B;2\r\n;;\r\n",
        "Survey of 2020, spring\n\nsite\tLON\tLAT\t\nForêt\t-7.524\t31.5\t\n\nB\t2\t-0.25\t\n",
        'sep=,\r"site","X","Y"\r"Forêt","-7,524","31,5"\r"B","2","-0,25"',
        "site , Long (dd) , Lat (dd)\nForêt , –7.524 , 31.5\nB , +2 , -2.5e-1\n",
        'site,note,x,y\nForêt,"two\nlines, here",-7.524,31.5\nB,,2,-0.25\n',
        'site\tnote\tx\ty\nForêt\t"bare\t-7.524\t31.5\nB\t\t2\t-0.25\n',
    ],
)
def test_usual_spellings_give_the_same_records(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert (list(table.x), list(table.y), list(table.frame["site"])) == ([-7.524, 2], [31.5, -0.25], ["Forêt", "B"])


def test_dropped_rows_are_counted_with_their_lines(tmp_path, log):
    table = read(tmp_path, "x,y,occurrenceStatus\n1,2,1\n,,1\n3,four,1\n5,600,1\n7,8,ABSENT\n" + "1,2,1\n" * 9)
    assert len(table) == 10
    for reason in (
        "not numbers (line 4)",
        "without coordinates (line 3 and 4)",
        "impossible coordinates (line 5)",
        "absent (line 6)",
    ):
        assert any(reason in line for line in log)


def test_columns_keep_their_meaning(tmp_path):
    frame = read(tmp_path, "x,y,year,code,size\n1,2,2001,007,1.5\n3,4,NA,010,2\n").frame
    assert [frame[name].dtype.kind for name in ("year", "size")] == ["i", "f"]
    assert list(frame["code"]) == ["007", "010"]


def test_columns_and_crs_can_be_named(tmp_path):
    table = read(tmp_path, "Ost,Nord\n500 000,4000000.5\n", fields=Fields("ost", "Nord"), crs=crs(32631))
    assert (table.x[0], table.y[0]) == (500_000, 4_000_000.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no row with coordinates"),
        ("a,b\n1,2\n", "no header.*“a,b”"),
        ("x,y\n500000,4000000\n", "not degrees.*give their CRS"),
        ("lon,lat\n35,139\n36,140\n", "look swapped"),
        ("x,y\n1,5,2,5\n", "Line 2 .* 4 cells"),
        ('x,y,note\n1,2,"a,b\n3,4,c\n', "Line 2 .* quote"),
        ("x,y\nwest,north\n", "line 2 has “west”"),
        ("PK\x03\x04\0\0", "not a text table"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_comma_that_could_be_either_mark_is_not_guessed():
    with pytest.raises(InputError, match="“1,234” could have a decimal comma"):
        as_numbers(pd.Series(["1,234", "987"], name="rain"))
    assert list(as_numbers(pd.Series(["1,234", "9,5"]))[0]) == [1.234, 9.5]
    assert list(as_numbers(pd.Series(["1,234", "9.5"]))[0]) == [1234, 9.5]


@given(
    st.lists(st.tuples(st.floats(-180, 180, width=32), st.floats(-90, 90, width=32)), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (" ", ".")]),
)
def test_coordinates_survive_any_dialect(tmp_path_factory, places, dialect):
    separator, mark = dialect
    lines = [separator.join(repr(value).replace(".", mark) for value in place) for place in places]
    table = read(tmp_path_factory.getbasetemp(), "\n".join([f"lon{separator}lat", *lines]))
    assert list(zip(table.x, table.y)) == places


@given(st.text('xy,;\t"\n\r 0123456789.-', max_size=60))
def test_no_text_crashes_the_reader(tmp_path_factory, text):
    try:
        table = read(tmp_path_factory.getbasetemp(), "x,y\n" + text)
    except InputError:
        return
    assert table.placed.all()


@pytest.mark.parametrize("workbooks", [False, pytest.param(True, marks=needs_driver("XLSX"))])
def test_every_real_layout(data, workbooks):
    clean = import_occurrences(data / "files" / "clean.csv")
    for path in (path for path in (data / "files").iterdir() if (path.suffix == ".xlsx") == workbooks):
        table = import_occurrences(path)
        if path.name == "gbif_bicknells_thrush.csv":
            assert len(table) == 7195 and table.frame["year"].dtype.kind == "i"
        else:
            found = [table.y, table.x] if path.name == "swapped_columns.csv" else [table.x, table.y]
            np.testing.assert_allclose(found, [clean.x, clean.y], atol=1e-6, err_msg=path.name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7°31'26.4\"W", -7.524),
        ("W 7 31 26,4", -7.524),
        ("−7:31:26.4", -7.524),
        ("7d 31.44m e", 7.524),
        ("-0°30′", -0.5),
        ("7.524°E", 7.524),
        ("7.524W", -7.524),
        *((text, np.nan) for text in ("7°61′E", "7.5°30′", "7°N", "7°O", "-7°E", "W7E", "7312", "2020-04-01")),
    ],
)
def test_angles(text, expected):
    assert degrees(text, "EW") == pytest.approx(expected, nan_ok=True)


def test_archives(tmp_path, monkeypatch):
    def zipped(**members):
        with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in members.items():
                archive.writestr(name.replace("_", "."), text)
        return tmp_path / "a.zip"

    assert list(import_occurrences(zipped(terms_txt="Do not share.", data_csv="lon\tlat\n1\t2\n")).x) == [1]
    fields = '<field index="1" term="a/decimalLatitude"/><field index="2" term="a/decimalLongitude"/>'
    meta = f'<archive><core fieldsTerminatedBy=","><files><location>o.txt</location></files>{fields}</core></archive>'
    assert list(import_occurrences(zipped(meta_xml=meta, o_txt="a,2,1\n", verbatim_txt="x,y\n5,6")).x) == [1]
    with pytest.raises(InputError, match="several tables"):
        import_occurrences(zipped(a_csv="x,y\n1,2", b_csv="x,y\n1,2"))
    monkeypatch.setattr("redstart.algorithms.defaults.MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="holds over"):
        import_occurrences(zipped(a_csv="x,y\n" + "1,2\n" * 900))


def test_bookkeeping_headers():
    assert all(map(is_bookkeeping, ["ID", "fid", "site_id", "gbifID", "X", "decimalLatitude", "year", "eventDate"]))
    assert not any(map(is_bookkeeping, ["humid", "ARID", "bio1", "1", "降水量", "elevation", "frost_days"]))
