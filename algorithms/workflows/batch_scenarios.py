"""The models of a batch matched with the rasters of the present and of each scenario, before any is projected."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..evaluation.thresholds import rule_for, threshold_of
from ..learners.model import Model
from ..learners.modelfile import load_model
from ..learners.predictors import Predictor
from ..mapping.units import check_units
from ..rasters.bands import Band
from ..rasters.grid import Grid, Window
from ..rasters.map_area import StudyBox, default_window
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import advance, checkpoint, quietly
from ..text import listing, match_names
from ..verdict import NONE, Verdict
from .batch_contents import RUN_AGAIN, BatchContents, BatchSpecies
from .reduction import model_for_bands
from .scenario_stacks import scenario_bands, scenario_stacks


@dataclass(frozen=True)
class Candidate:
    """What planning needs to know of a species with a model. `grid` is that of its maps."""

    species: BatchSpecies
    verdict: Verdict | None
    threshold: float
    box: StudyBox | None
    grid: Grid

    @property
    def is_projected(self) -> bool:
        return self.verdict is None or self.verdict.skill != NONE

    def surroundings(self, present: RasterStack) -> Window:
        """Return the cells in which the species can gain land. A model of format 1 can anywhere on its maps."""
        if self.box is None:
            return present.grid.covered_by(self.grid)
        return default_window(present, self.box, "surroundings", for_shift=True)

    def window(self, present: RasterStack) -> Window:
        """Return the cells of its surroundings and of its maps."""
        return _around([self.surroundings(present), present.grid.covered_by(self.grid)])


@dataclass(frozen=True)
class BatchPlan:
    """The species, and a stack of all their predictors for the present and for each scenario, on one grid."""

    candidates: list[Candidate]
    scenarios: list[Scenario]
    stacks: dict[str, RasterStack]
    window: Window

    @property
    def region(self) -> Window:
        """The cells around all the species' study areas."""
        present = self.stacks[PRESENT]
        return _around([one.box.window(present) if one.box else self.window for one in self.candidates])


def plan_batch(
    contents: BatchContents,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    matches: Mapping[str, str],
    with_units: bool,
) -> BatchPlan:
    """Match and check every input. Models are read one at a time, and none is held."""
    now, later = open_bands(present), scenario_bands(layers)
    candidates, (today, ahead), examples = _survey([one for one in contents.species if one.folder], (now, later))
    if not today:
        raise InputError(
            "None of these species has a model with skill, so none can be projected. "
            "See the batch's index page for the reasons."
        )
    names = match_names(matches, list({*today, *ahead}), "predictor to match", "models'")
    table = dict(zip(names, matches.values()))
    planned = [
        pair
        for predictors, given in ((today, now), (ahead, later))
        for pair in scenario_stacks([predictors[name] for name in sorted(predictors)], given, now, table, "The batch")
    ]
    grid = _batch_grid(candidates, planned[0][1])
    stacks = {scenario.name: stack.on(grid) for scenario, stack in planned}
    window = _window(contents, candidates, stacks)
    for species in examples if with_units else ():
        model = load_model(species.model)
        for name, stack in stacks.items():
            with quietly():
                check_units(*on_stack(model, stack), f"Layers of “{name}”")
    return BatchPlan(candidates, [scenario for scenario, _ in planned], stacks, window)


def on_stack(model: Model, stack: RasterStack) -> tuple[Model, RasterStack]:
    """Return a model in the form that suits a stack of the batch's predictors, and its own from among them."""
    own = model_for_bands(model, stack.bands)
    return own, stack.subset(own.names)


def _survey(
    modelled: Sequence[BatchSpecies], given: Sequence[Sequence[Band]]
) -> tuple[list[Candidate], list[dict[str, Predictor]], list[BatchSpecies]]:
    """Return the candidates, the predictors that they take from each set of bands, and a few that use them all."""
    candidates, examples = [], []
    needed: list[dict[str, Predictor]] = [{} for _ in given]
    for done, species in enumerate(modelled):
        advance(done / len(modelled))
        try:
            model, (band, *_) = load_model(species.model), open_bands([RasterSource(str(species.range))])
        except (InputError, OSError) as error:
            raise InputError(f"The batch's files of {species.name} are missing or damaged. {RUN_AGAIN}") from error
        threshold = threshold_of(model, rule_for(model.thresholds, "auto"))
        candidates.append(Candidate(species, model.verdict, threshold, model.study_box, band.grid))
        if candidates[-1].is_projected:
            before = sum(map(len, needed))
            for predictors, bands in zip(needed, given):
                for predictor in model_for_bands(model, bands).predictors:
                    predictors.setdefault(predictor.name, predictor)
            examples += [species] * (sum(map(len, needed)) > before)
    return candidates, needed, examples


def _batch_grid(candidates: Sequence[Candidate], present: RasterStack) -> Grid:
    """Return the grid of the present, which must have the cells of the species' maps."""
    for grid in dict.fromkeys([present.grid, *(band.grid for band in present.bands if band.north_up)]):
        checkpoint()
        if all(map(grid.aligned, dict.fromkeys(candidate.grid for candidate in candidates))):
            return grid
    raise InputError(
        "The rasters of the present have other cells than the maps of the batch. "
        "Give all the rasters that the batch was modelled on."
    )


def _window(contents: BatchContents, candidates: Sequence[Candidate], stacks: Mapping[str, RasterStack]) -> Window:
    """Return the cells of the batch's richness map or, if they are not known, those of all the species."""
    present = stacks[PRESENT]
    if contents.area:
        window = present.grid.covered_by_box(*contents.area).overlap(present.window)
    else:
        window = _around([candidate.window(present) for candidate in candidates]).overlap(present.window)
    for name, stack in stacks.items():
        if window.overlap(stack.window).size == 0:
            raise InputError(f"The layers of “{name}” do not overlap the batch's maps. Give layers of the same area.")
    if outside := [
        one.species.name for one in candidates if not window.overlap(present.grid.covered_by(one.grid)).size
    ]:
        raise InputError(
            f"The rasters of the present do not reach the maps of {listing(outside, 5)}. "
            "Give the rasters that the batch was modelled on."
        )
    check_size(window, "The map", "Crop the rasters of the present.")
    return window


def _around(windows: Sequence[Window]) -> Window:
    tops, lefts, bottoms, rights = zip(*windows)
    return Window(min(tops), min(lefts), max(bottoms), max(rights))
