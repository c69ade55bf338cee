"""The two published studies from start to end: the comparison, its entry in the selection log, and its maps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..background.areas import Polygon, Polygons
from ..errors import InputError
from ..evaluation.candidates import RankedCandidates
from ..evaluation.variants import Grid
from ..learners.predictors import encoded
from ..mapping.legends import Legend
from ..mapping.subset_maps import SubsetMaps, legend_for, map_subsets
from ..rasters import grid as lattice
from ..rasters.sources import RasterSource
from ..rasters.stack import check_size
from ..runtime.monitor import stage
from ..samples.folds import FoldSettings
from ..samples.samples import Samples
from ..selection.elimination import Eliminator
from .auxiliary_data import stack_for_samples
from .comparison import Comparison, FilterContest, compare_filters
from .estimators import match_kept
from .procedures import ProcedureContest, ProcedureStudy, compare_procedures
from .selection_log import SelectionLog


def run_filter_study(
    species: Mapping[str, Samples], grid: Grid, folds: FoldSettings, metric: str, log: SelectionLog
) -> tuple[list[Comparison], Grid]:
    """Return each species' comparison of variants, and the grid with its `keep` spelled as the samples spell it."""
    for samples in species.values():
        grid = replace(grid, keep=match_kept(grid.keep, samples.names))
    comparisons = compare_filters(species, grid, folds, metric)
    for comparison in comparisons:
        candidates = species[comparison.species].keep(comparison.samples.names)
        for smallest, selected in _choices(comparison):
            log.add(candidates, FilterContest(grid, folds, metric, smallest), selected)
    return comparisons, grid


def run_procedure_study(
    samples: Samples,
    procedures: Sequence[str],
    template: Eliminator,
    size: int,
    rasters: Sequence[RasterSource],
    known_range: Polygons | None,
    path_for: Callable[[str], Path],
    log: SelectionLog,
) -> tuple[ProcedureStudy, tuple[SubsetMaps, lattice.Grid, Polygon | None] | None]:
    """Return the comparison of subsets and, if there are rasters, their maps with the grid and the known range."""
    if known_range is not None and not rasters:
        raise InputError("A known range is compared with maps, which need the predictor rasters. Add those.")
    # The rasters are opened first, so that a wrong one is known at once.
    if stack := stack_for_samples(samples, rasters) if rasters else None:
        check_size(stack.window, "The map", "Crop the rasters.")
        area = None if known_range is None else Polygon(stack.grid, known_range)
    with stage(0, 0.7 if stack else 1):
        study = compare_procedures(samples, procedures, template, size)
    for smallest, selected in _choices(study):
        log.add(samples, ProcedureContest(procedures, template, size, smallest), selected)
    if not stack:
        return study, None
    thresholds, predictors = dict(zip(study.table["subset"], study.table["threshold"])), encoded(samples.X)[0]
    with stage(0.7, 1, "Mapping the subsets"):
        maps = map_subsets(
            study.replicates, thresholds, study.series(), predictors, stack, stack.window, area, path_for
        )
    return study, (maps, stack.grid, area)


def subset_legends(maps: SubsetMaps) -> list[Legend]:
    """Return a legend for each map of a procedure study, in the order in which they were written."""
    return [legend_for(name, max(row["maximum"], -row["minimum"])) for name, row in maps.statistics.iterrows()]


def _choices(contest: RankedCandidates) -> list[tuple[bool, list[str]]]:
    """Return the predictors of the smallest good entry and then of the winner, each after whether it is the first."""
    return [(True, contest.smallest["selected"].split(";")), (False, contest.winner["selected"].split(";"))]
