"""The record reader gives each coordinate as it was written, or says that it could not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from redstart.algorithms.errors import InputError
from redstart.algorithms.records.importing import import_occurrences
from redstart.algorithms.runtime.monitor import Monitor, monitored
from redstart.algorithms.tables.columns import as_numbers


def spellings(seconds, letters):
    """Ways to write an angle of so many seconds."""
    value, letter, sign = seconds / 3600, letters[seconds < 0], "-" * (seconds < 0)
    d, m, s = abs(seconds) // 3600, abs(seconds) // 60 % 60, abs(seconds) % 60
    plain = [f"{value:.7f}", f"{value:+.7f}", f"{value:.9E}", f" {value:.7f} ", f"'{value:.7f}", f"{value:.7f}°"]
    lettered = [
        f"{abs(value):.7f}{letter}",
        f"{letter} {abs(value):.7f}",
        f"{d}°{m}'{s}\"{letter}",
        f"{d} {m} {s} {letter}",
    ]
    others = [
        f"{sign}{d}:{m:02}:{s:02}",
        f"{sign}{d}°{m + s / 60:.5f}′",
        f"{sign}{d} {m} {s}",
        f"{sign}{d} {m + s / 60:.5f}",
    ]
    return [text for one in plain + lettered + others for text in (one, one.replace(".", ","), one.replace("-", "−"))]


def cell(most, letters):
    written = st.integers(-most * 3600, most * 3600).flatmap(
        lambda seconds: st.tuples(st.just(seconds / 3600), st.sampled_from(spellings(seconds, letters)))
    )
    junk = st.sampled_from(
        ["", "NA", "?", "1_0", "0x1F", "inf", "1.2.3", "12-13", "1/2", "3 Jan", "1²", "½", "5%", "1e400"]
    )
    return st.one_of(written, written, written, st.tuples(st.just(np.nan), junk))


def read(folder, content):
    """The table and the warnings, or None if the file is refused."""
    (folder / "records.csv").write_bytes(content)
    with monitored(monitor := Monitor()):
        try:
            return import_occurrences(folder / "records.csv"), monitor.warnings
        except InputError:
            return None, []


@settings(max_examples=150)
@given(
    st.lists(st.tuples(cell(180, "EW"), cell(90, "NS"), st.text('ab ,;"\t\n1.é', max_size=6)), min_size=1, max_size=5),
    st.permutations(range(4)),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "Survey, 2020\n\n"]),
)
@example([((0.0, "0.0000000"), (-1 / 3600, "−0 0.01667"), "")], range(4), ",", "\n", "utf-8", "")
@example([((1, "1"), (np.nan, "1_0"), ""), ((np.nan, "1²"), (2, "2"), "")], range(4), ",", "\n", "utf-8", "")
def test_a_coordinate_is_right_or_its_row_is_reported(
    tmp_path_factory, rows, order, separator, ending, encoding, title
):
    def line(cells):
        quoted = ['"' + c.replace('"', '""') + '"' if set(c) & {separator, '"', "\n"} else c for c in cells]
        return separator.join(quoted[at] for at in order)

    lines = [line(["id", "Longitude", "Latitude", "notes"])]
    lines += [line([str(number), x[1], y[1], notes]) for number, (x, y, notes) in enumerate(rows)]
    table, warnings = read(tmp_path_factory.getbasetemp(), (title + ending.join(lines)).encode(encoding))
    truth = np.array([(x[0], y[0]) for x, y, _ in rows])
    if table is None:
        assert np.isnan(truth).any(axis=1).all(), "a file with a sound row was refused"
        return
    kept = table.frame["id"].to_numpy(int)
    np.testing.assert_allclose(np.column_stack([table.x, table.y]), truth[kept], atol=1e-6)
    assert kept.tolist() == np.flatnonzero(np.isfinite(truth).all(axis=1)).tolist()
    assert len(kept) == len(rows) or warnings


@settings(max_examples=200)
@given(
    st.sampled_from([b"", b"x,y\n1,2\n", b"lon;lat\n", b"PK\3\4", b"\x1f\x8b\x08", b"\xff\xfe"]), st.binary(max_size=60)
)
def test_no_bytes_crash_the_reader(tmp_path_factory, start, rest):
    table, _ = read(tmp_path_factory.getbasetemp(), start + rest)
    assert table is None or table.placed.all()


def test_points_between_thousands_are_not_taken_for_decimals():
    with pytest.raises(InputError, match="“1.161” could have a decimal point or a thousands"):
        as_numbers(pd.Series(["987", "1.161", "1.240", "NA", "1.899"], dtype=object))
    for cells in (["987.000", "1.161", "1.240", "1.899"], ["987", "1.161", "1.24", "1.899"]):
        assert as_numbers(pd.Series(cells, dtype=object))[0].tolist() == [987, 1.161, 1.24, 1.899]
