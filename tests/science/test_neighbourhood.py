"""Patch summaries against a plain loop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import raster

from redstart.algorithms.derived.neighbourhood import Patches, patch_means
from redstart.algorithms.rasters.stack import RasterStack


def by_loop(values, size, summary):
    result = np.full(values.shape, np.nan)
    for row, column in np.argwhere(~np.isnan(values)):
        top, left = row - size // 2, column - size // 2
        patch = values[max(top, 0) : top + size, max(left, 0) : left + size]
        result[row, column] = summary(patch[~np.isnan(patch)])
    return result


@given(st.integers(1, 18), st.integers(0, 99), st.sampled_from([0, 0.3]))
def test_summaries_equal_a_plain_loop(size, seed, gaps):
    random = np.random.default_rng(seed)
    values = np.where(random.random((9, 12)) < gaps, np.nan, random.integers(0, 4, (9, 12)))
    patches = Patches(np.pad(values, (size // 2, (size - 1) // 2), constant_values=np.nan), size)
    for found, summary in (
        (patches.mean(), np.mean),
        (patches.deviation(), np.std),
        (patches.share(2), lambda patch: np.mean(patch == 2)),
    ):
        np.testing.assert_allclose(found, by_loop(values, size, summary), atol=1e-9)


def test_patch_means_average_numbers_and_vote_on_classes(tmp_path):
    heights = np.arange(36.0).reshape(6, 6)
    heights[0, 0] = np.nan
    cover = np.array([[1, 1, 1, 5, 5, 5]] * 6)
    cover[2, 2] = 9
    stack = RasterStack.open([raster(tmp_path / "a.tif", heights), raster(tmp_path / "b.tif", cover)], ["b"])
    found = patch_means(stack, np.array([2, 0, 5, -3]), np.array([2, 0, 3, 0]), 4)
    expected = [[np.nanmean(heights[:4, :4]), np.nan, heights[3:, 1:5].mean(), np.nan], [1, 1, 5, np.nan]]
    np.testing.assert_allclose(found, expected)


def test_patches_cross_the_date_line(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", np.tile(np.arange(36.0), (18, 1)), (-180, 90), 10)])
    assert patch_means(stack, np.array([5, 5]), np.array([0, 35]), 3)[0] == pytest.approx([12, 23])
