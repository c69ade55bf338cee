"""Every species of a batch projected to each scenario. Each species is one task, and gets its own folder."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..errors import Cancelled, InputError
from ..learners.modelfile import load_model
from ..mapping import legends
from ..mapping.change import ClassMap
from ..mapping.dispersal import Dispersal, Origin
from ..mapping.mapset import MapSet
from ..mapping.marks import SUITABLE
from ..mapping.prediction import map_values
from ..mapping.range_shift import Outlook, RangeToday, shift_range
from ..mapping.richness import Richness
from ..mapping.turnover import KINDS, CommunityChange, write_mean
from ..rasters.decoded import decode
from ..rasters.digest import digest
from ..rasters.futures import Future, FutureGroup, futures_of, group_futures
from ..rasters.grid import Window
from ..rasters.map_area import spread_cells
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..records.species import normalised_name
from ..runtime.monitor import checkpoint, note, stage, warn
from ..runtime.outputs import Outputs
from ..runtime.tasks import check_shared, run_tasks
from ..text import file_stems, listing, match_names
from .batch_changes import scenario_table, species_table
from .batch_contents import BatchContents, read_contents
from .batch_folder import INDEX, lock_folder
from .batch_projection_folder import WRITTEN, ChangeFolder, WrittenFiles
from .batch_scenarios import BatchPlan, Candidate, on_stack, plan_batch

# Without a rate of dispersal, a species gains land up to this far from its range. It is the widest margin of a
# projection's map, and about what a climate moves by 2100 in flat land.
DEFAULT_REACH_KM = 1_000.0


@dataclass(frozen=True)
class BatchProjectionSettings:
    """How to project a batch. `only` names the species, and `labels` say what scenarios are where names do not."""

    dispersal: Dispersal | None = None
    only: Sequence[str] = ()
    matches: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    check_units: bool = True


@dataclass(frozen=True)
class BatchProjection:
    """The result of projecting a batch.

    `table` has a row for each species and scenario, and `summary` one for each scenario. `groups` are the pathways and
    periods with several climate models. `region` holds the species' study areas.
    """

    table: pd.DataFrame
    summary: pd.DataFrame
    maps: MapSet
    region: Window
    scenarios: list[Scenario]
    futures: dict[str, Future]
    groups: list[FutureGroup]
    dispersal: Dispersal | None
    sensitive: bool


@dataclass(frozen=True)
class _Task:
    """One species' work. `earlier` is the summary that a run with the same inputs left."""

    candidate: Candidate
    folder: ChangeFolder
    drafts: dict[str, Path]
    earlier: dict[str, Any] | None


def project_many_species(
    batch: Path,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    settings: BatchProjectionSettings,
    folder: Path,
    maps: MapSet,
    outputs: Outputs,
) -> BatchProjection:
    """Project each species of the folder `batch` into its own subfolder of `folder`, and sum their changes in `maps`.

    Finished species stay, whatever happens later. `outputs` are those of the whole run.
    """
    batch, folder = batch.resolve(), folder.resolve()
    if folder == batch or (folder.exists() and batch.exists() and folder.samefile(batch)):
        raise InputError("The output folder is the batch's own. Choose another, such as a new folder inside it.")
    with stage(0, 0.05, "Matching the layers"):
        contents = _chosen(read_contents(batch), settings.only)
        plan = plan_batch(contents, present, layers, settings.matches, settings.check_units)
    told = futures_of(plan.scenarios, settings.labels)
    futures = {name: told[name] for group in group_futures(told) for name in group.members}
    reaches = settings.dispersal.reaches(futures) if settings.dispersal else dict.fromkeys(futures, DEFAULT_REACH_KM)
    groups = [group for group in group_futures(futures) if len(group.members) > 1]
    with lock_folder(folder) as scratch:
        written, paths = WrittenFiles(folder, outputs), _map_paths(maps, plan, [*map(mean_name, groups), *futures])
        written.check(targets := [folder / path.name for own in paths.values() for path in own.values()])
        with stage(0.05, 0.15, "Reading the rasters"):
            stacks, values = _decoded(plan, scratch)
        check_shared([str(scratch), str(batch)])
        bands = [(stack.bands, stack.categorical) for stack in stacks.values()]
        tasks = _tasks(plan, digest(__version__, values, bands, plan.window, reaches), folder, scratch, written)
        richness = _present_richness(contents, plan, stacks[PRESENT], scratch / "richness")
        changes = {name: CommunityChange(richness, scratch / f"change_{at}") for at, name in enumerate(futures)}
        try:
            with stage(0.15, 0.9, f"Projecting {len(tasks):,} species"):
                results = _project_all(tasks, stacks, plan.window, reaches, changes, written, outputs)
            with stage(0.9, 0.97, "Summing the changes"):
                means = _write_sums(richness, changes, stacks, groups, paths, maps)
        except Cancelled:
            raise Cancelled("Finished species are kept. Run again into the same folder to go on.") from None
        written.add(targets)
    files = {task.candidate.species.name: task.folder.files for task in tasks}
    table = species_table(contents, plan.candidates, futures, reaches, results, files)
    return BatchProjection(
        table,
        scenario_table(table, means),
        maps,
        plan.region,
        plan.scenarios,
        futures,
        groups,
        settings.dispersal,
        contents.sensitive,
    )


def mean_name(group: FutureGroup) -> str:
    """Return the name under which the mean maps of a pathway and period go."""
    return f"{group.name}_mean"


def _chosen(contents: BatchContents, only: Sequence[str]) -> BatchContents:
    """Return the named species, or all if none is named."""
    if only:
        names = [normalised_name(one.name) for one in contents.species]
        wanted = set(match_names(map(normalised_name, only), names, "species", "batch's species"))
        species = [one for one, name in zip(contents.species, names) if name in wanted]
        if len(species) < len(names):
            # The cells of the species without a model do not say whose they are.
            contents = replace(contents, species=species, recorded=np.empty((2, 0)))
    if any(one.folder and not one.has_likely_range for one in contents.species):
        warn(
            "This batch is from Redstart 0.1.0 and has no likely ranges, so each species is taken to live in all the "
            "land that suits it, on any continent. Model the batch again for narrower ranges."
        )
    return contents


def _map_paths(maps: MapSet, plan: BatchPlan, names: Sequence[str]) -> dict[str, dict[str, Path]]:
    """Register the maps, and return their paths by scenario and kind. Their legends wait for their values."""
    kinds = {PRESENT: KINDS[:1], **dict.fromkeys(names, KINDS)}
    return {
        name: {kind: maps.add(name, kind, legends.richness(1), plan.stacks[PRESENT], plan.window) for kind in own}
        for name, own in kinds.items()
    }


def _decoded(plan: BatchPlan, scratch: Path) -> tuple[dict[str, RasterStack], list[str]]:
    """Read each scenario once for all the models. Return the stacks, and the digests of their values."""
    stacks, values = {}, []
    for at, (name, stack) in enumerate(plan.stacks.items()):
        with stage(at / len(plan.stacks), (at + 1) / len(plan.stacks)):
            stacks[name], own = decode(stack, plan.window, scratch / f"cells_{at}")
        values.append(own)
        if not any(len(stacks[name].read_tile(tile)[0]) for tile in plan.window.tiles(*stack.tile_shape())):
            raise InputError(
                f"In “{name}”, no cell of the batch's area has a value for every predictor. "
                "Check that its layers hold data."
            )
    return stacks, values


def _tasks(plan: BatchPlan, shared: str, folder: Path, scratch: Path, written: WrittenFiles) -> list[_Task]:
    """Return a task for each species to project. `shared` is a digest of the inputs that they all have."""
    tasks, scenarios = [], list(plan.stacks)[1:]
    stems = file_stems([INDEX, WRITTEN, *(candidate.species.name for candidate in plan.candidates)])[2:]
    for number, (candidate, stem) in enumerate(zip(plan.candidates, stems)):
        checkpoint()
        if candidate.is_projected:
            files = candidate.species.model, candidate.species.range, candidate.species.suitability
            key = digest(shared, scenarios, [zlib.crc32(file.read_bytes()) for file in files])
            own = ChangeFolder(folder / stem, key, scenarios)
            if not (earlier := own.done()):
                written.check(own.paths)
            tasks.append(_Task(candidate, own, own.drafts(scratch, number), earlier))
    return tasks


def _present_richness(contents: BatchContents, plan: BatchPlan, present: RasterStack, scratch: Path) -> Richness:
    richness = Richness(present, plan.window, scratch)
    for candidate in plan.candidates:
        richness.add(candidate.species.range)
    if contents.area and contents.recorded.size:
        richness.add_cells(*present.grid.cells(contents.recorded[0], contents.recorded[1], contents.area[1]))
    return richness


def _project_all(
    tasks: Sequence[_Task],
    stacks: Mapping[str, RasterStack],
    window: Window,
    reaches: Mapping[str, float],
    changes: Mapping[str, CommunityChange],
    written: WrittenFiles,
    outputs: Outputs,
) -> dict[str, dict[str, list[float]]]:
    """Run the tasks, and add their maps to `changes`. Return the km² of each class by species and scenario."""

    def work(task: _Task) -> dict[str, Any]:
        return task.earlier or _project_one(task, stacks, window, reaches)

    areas, strangers = {}, []
    for task, summary in zip(tasks, run_tasks(work, tasks, remote=True)):
        if not task.earlier:
            written.add(task.folder.paths)
            task.folder.publish(task.drafts, summary, outputs.separate())
        for name, change in changes.items():
            change.add(task.folder.files[name])
        areas[task.candidate.species.name] = summary["areas"]
        strangers += [task.candidate.species.name] * (not summary["same_present"])
    note(f"Projected {len(tasks):,} species; {sum(bool(task.earlier) for task in tasks):,} were done already.")
    if strangers:
        warn(
            f"The rasters of the present do not give the batch's own maps for {listing(strangers, 5)}. "
            "Check that they are the rasters that the batch was modelled on."
        )
    return areas


def _project_one(
    task: _Task, stacks: Mapping[str, RasterStack], whole: Window, reaches: Mapping[str, float]
) -> dict[str, Any]:
    """Project one species into its draft files, and return its summary."""
    candidate, present = task.candidate, stacks[PRESENT]
    model, source = load_model(candidate.species.model), RasterSource(str(candidate.species.range))
    own, predictors = on_stack(model, present)
    inside = RasterStack(open_bands([source]), (), present.grid)
    origin = Origin(ClassMap(source, SUITABLE, True))
    today = RangeToday(own, candidate.threshold, predictors, inside, origin, candidate.surroundings(present))
    outlooks = {name: Outlook(*on_stack(model, stacks[name]), km, task.drafts[name]) for name, km in reaches.items()}
    areas = shift_range(today, outlooks, candidate.window(present).overlap(whole))
    return {"areas": areas, "same_present": _gives_map(today, candidate.species.suitability, whole)}


def _gives_map(today: RangeToday, path: Path, whole: Window) -> bool:
    """Return whether the present's predictors give the suitability map at `path`, going by a lattice of its cells."""
    stored = RasterStack(open_bands([RasterSource(str(path))]), (), today.predictors.grid)
    cells = spread_cells(stored.window.overlap(whole), 20)
    values, (expected,) = today.predictors.values_at(*cells), stored.values_at(*cells)
    known = np.isfinite(values).all(axis=0) & np.isfinite(expected)
    return bool(np.allclose(map_values(today.model, values[:, known]), expected[known], 1e-2, 1e-4))


def _write_sums(
    richness: Richness,
    changes: Mapping[str, CommunityChange],
    stacks: Mapping[str, RasterStack],
    groups: Sequence[FutureGroup],
    paths: Mapping[str, Mapping[str, Path]],
    maps: MapSet,
) -> dict[str, dict[str, float]]:
    """Write the maps of all the species together, and set their legends. Return each scenario's means."""
    highest, means = {**dict.fromkeys(KINDS, 0.0), "richness": richness.write(paths[PRESENT]["richness"])}, {}
    for at, (name, change) in enumerate(changes.items()):
        with stage(at / (len(changes) + 1), (at + 1) / (len(changes) + 1)):
            highs, means[name] = change.write(stacks[name], paths[name])
        highest = {kind: max(highest[kind], highs[kind]) for kind in KINDS}
    for group in groups:
        for kind, path in paths[mean_name(group)].items():
            with stage(1, 1):
                write_mean([paths[name][kind] for name in group.members], kind, path)
    maps.legends.update(legends.community_change(highest))
    return means
