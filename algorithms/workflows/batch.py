"""The main job for every species of a layer. Each species is one task, and gets its own folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__, defaults
from ..errors import Cancelled, InputError
from ..geodesy import box_in_degrees
from ..learners.ensemble import Ensemble
from ..learners.modelfile import save_model
from ..mapping.prediction import map_window
from ..mapping.richness import Richness
from ..rasters.decoded import decode
from ..rasters.digest import digest
from ..rasters.geotiff import MapFile
from ..rasters.grid import Window
from ..rasters.map_area import StudyBox, default_window, wider_cells
from ..rasters.stack import RasterStack, check_size
from ..records.fields import identify_species_fields
from ..records.locating import LocatedTable, sample_points
from ..records.occurrences import place_records
from ..records.roles import check_predictor_names
from ..records.species import POOL, normalised_name, species_codes
from ..runtime.monitor import Monitor, checkpoint, current, monitored, note, quietly, stage, warn
from ..runtime.outputs import Outputs, WriteError
from ..runtime.tasks import check_shared, run_tasks
from ..samples.leakage import find_leaking_predictors
from ..tables.table import Table
from ..text import count, file_stems, match_names
from .batch_contents import CONTENTS, check_contents, species_of, write_contents
from .batch_folder import INDEX, SpeciesFolder, lock_folder
from .batch_summary import FAILED, MODELLED, TOO_FEW, summarise_batch
from .sampling import records_and_background
from .species import MapPaths, SpeciesResult, SpeciesSettings, fit_and_map
from .target_groups import MIN_CELLS, TargetGroups


@dataclass(frozen=True)
class BatchSettings:
    """The settings of a batch.

    `only` names the species to model; the rest still serve as background.
    """

    species_field: str
    group_field: str = ""
    others_as_background: bool = True
    min_cells: int = defaults.MIN_PRESENCES
    only: Sequence[str] = ()


@dataclass(frozen=True)
class Batch:
    """The result of a batch.

    `summary` has a row for each species, and `importance` one for each that was modelled, NaN where not kept.
    """

    summary: pd.DataFrame
    importance: pd.DataFrame
    richness: MapFile
    region: Window
    most_species: int
    top: float
    background_kinds: dict[str, str]


@dataclass(frozen=True)
class _Task:
    """One species' work. `earlier` is the summary that a run with the same inputs left."""

    name: str
    records: Table
    group: str | None
    folder: SpeciesFolder
    drafts: dict[str, Path]
    earlier: dict[str, Any] | None


def model_many_species(
    table: Table,
    stack: RasterStack,
    settings: SpeciesSettings,
    batch: BatchSettings,
    folder: Path,
    richness_path: Path,
    report: Callable[[Path, SpeciesResult, MapPaths], object],
    outputs: Outputs,
) -> Batch:
    """Model each species into its own subfolder, and write the richness map.

    `report` writes a species' page from its result and its maps. Finished species stay, whatever happens later.

    `outputs` are those of the whole run, whose checks each species' files must pass.
    """
    check_predictor_names(stack.names)
    table.require_positions()
    table = identify_species_fields(replace(table, fields=replace(table.fields, species=batch.species_field)))
    names, codes = _species(table)
    with stage(0, 0.02, "Placing the records"):
        table = sample_points(table, stack)[0]
        window = map_window(stack, settings.extent) if settings.extent else _window(table, stack, settings.map_area)
        wider = wider_cells(stack) if isinstance(settings.procedure.learner, Ensemble) else None
    groups = TargetGroups(table, codes, batch.group_field)
    folder, rows = folder.resolve(), pd.Series(codes).groupby(codes).indices
    wanted = set(
        match_names(map(normalised_name, batch.only), list(map(normalised_name, names)), "species", "layer's species")
    )
    with lock_folder(folder) as scratch:
        check_contents(folder, outputs)
        with stage(0.02, 0.05, "Reading the rasters"):
            decoded, values = decode(stack, window, scratch / "cells")
        check_shared([str(scratch)])
        shared = digest(__version__, values, stack.bands, stack.categorical, window, settings, batch.min_cells)
        sites = groups.sites
        keys = {group: digest(points.plain()) for group, points in sites.items()}
        tasks = []
        for code, (name, stem) in enumerate(zip(names, file_stems([INDEX, CONTENTS, *names])[2:])):
            if normalised_name(name) in wanted or not wanted:
                records = table.take(rows[code])
                group = groups.usable(code) if _may_use_other_species(records, settings, batch) else None
                key = digest(shared, name, records.plain(), group is not None and keys[group])
                own = SpeciesFolder(folder / stem, key)
                if not (earlier := own.done()):
                    own.check(outputs)
                tasks.append((code, _Task(name, records, group, own, own.drafts(scratch, code), earlier)))
                checkpoint()

        def work(task: _Task) -> dict[str, Any]:
            group = None if task.group is None else sites[task.group]
            return _attempt(
                task, lambda: _model_one(task, group, decoded, window, settings, batch.min_cells, report, wider)
            )

        richness, summaries = Richness(decoded, window, scratch / "richness"), []
        recorded = [np.empty((2, 0), int)]
        try:
            with stage(0.05, 0.98, f"Modelling {len(tasks):,} species"):
                for (code, task), summary in zip(tasks, run_tasks(work, [task for _, task in tasks], remote=True)):
                    # Only this thread can have QGIS let go of the files that are replaced.
                    if summary["status"] == MODELLED and not task.earlier:
                        task.folder.publish(task.drafts, summary, outputs.separate())
                    summaries.append(_row(task, summary, groups.group_of.get(code)))
                    if summary["status"] == MODELLED:
                        richness.add(task.folder.files["range"])
                    else:
                        recorded.append(_recorded_cells(task.records, decoded, settings))
        except Cancelled:
            raise Cancelled("Finished species are kept. Run again into the same folder to go on.") from None
        summary_table = summarise_batch(summaries)
        richness.add_cells(*(cells := np.hstack(recorded)))
        most = richness.write(richness_path)
        listed = [species_of(row, task.folder) for row, (_, task) in zip(summaries, tasks)]
        write_contents(outputs.stage(folder / CONTENTS), listed, stack.grid, window, cells, settings.sensitive)
    importance = pd.DataFrame([row["importance"] for row in summaries if "importance" in row], columns=stack.names)
    kinds = {row["species"]: row.get("background_kind", row.get("background", "")) for row in summaries}
    top = max(row.get("top", 0) for row in summaries)
    return Batch(
        summary_table,
        importance,
        MapFile(richness_path, stack.grid, window),
        _window_around_records(table, stack),
        most,
        top,
        kinds,
    )


def _model_one(
    task: _Task,
    group: Table | None,
    stack: RasterStack,
    window: Window,
    settings: SpeciesSettings,
    min_cells: int,
    report: Callable[[Path, SpeciesResult, MapPaths], object],
    wider: pd.DataFrame | None,
) -> dict[str, Any]:
    """Model one species into its draft files, and return its summary."""
    if len(task.records) < min_cells:
        return {
            "status": TOO_FEW,
            "reason": f"It has {count(len(task.records), 'record')}; a model needs {min_cells} cells.",
        }
    settings, placed = replace(settings, species=task.name, size_curve=False), None
    if group is not None:
        trial = replace(current(), warnings=[])
        with monitored(trial), suppress(InputError):
            with_group = replace(settings.background, target_group=group)
            placed = records_and_background(task.records, stack, with_group, settings.seed, task.name)
        # The group may have few cells within this species' area.
        if placed and len(placed[1].x) >= max(MIN_CELLS, len(placed[0].used)):
            current().warnings.extend(trial.warnings)
        else:
            placed = None
    records, background = placed or records_and_background(
        task.records, stack, settings.background, settings.seed, task.name
    )
    if len(records.used) < min_cells:
        reason = f"{records.summary()}. A model needs {min_cells} cells."
        return {"status": TOO_FEW, "reason": reason, "presences": len(records.used)}
    files = task.drafts
    paths = MapPaths(files["map"], files["binary"], files["range"])
    result = fit_and_map(records, background, stack, settings, paths, window, lambda: wider)
    report(files["report"], result, paths)
    save_model(result.model, files["model"])
    scores, verdict = result.model.scores, result.assessment.verdict
    return {
        "status": MODELLED,
        "reason": verdict.headline if verdict.in_doubt else None,
        "presences": result.samples.presences,
        **{key: scores[key] for key in ("auc", "auc_low", "auc_high", "tss", "boyce", "skill", "evidence_p")},
        "supported": ";".join(verdict.supported),
        "threshold": result.threshold,
        "range_km2": result.range.km2,
        "range_low_km2": result.range.low,
        "range_high_km2": result.range.high,
        **{key: float(result.areas[key]) for key in ("suitable_km2", "no_analogue_km2", "mapped_km2")},
        "extrapolated": result.map.extrapolated,
        "selected": ";".join(result.selector.selected_),
        "background": background.description,
        "background_kind": background.bias_correction or background.absence_type.replace("background", "random"),
        "importance": result.importance.mean().to_dict(),
        "left_out": [name for name in stack.names if name not in result.samples.names],
        "suspect": list(find_leaking_predictors(result.samples)),
        "top": result.map.top,
    }


def _attempt(task: _Task, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return a species' earlier summary, or that of its work, or the reason why it failed.

    One species' failure is a row. A full disk would fail them all, so that ends the run.
    """
    if task.earlier:
        return {**task.earlier, "reused": True}
    try:
        with monitored(Monitor(cancelled=current().cancelled)):
            return work()
    except (Cancelled, OSError, WriteError):
        raise
    except Exception as error:
        return {"status": FAILED, "reason": str(error) or type(error).__name__}


def _row(task: _Task, summary: Mapping[str, Any], group: str | None) -> dict[str, Any]:
    """Return a species' row of the summary table, and log its score."""
    files = task.folder.files if summary["status"] == MODELLED else {}
    if files:
        note(
            f"{task.name}: AUC {summary['auc']:.2f}, skill {summary['skill']}"
            + ", from an earlier run." * summary.get("reused", False)
        )
    paths = {kind: str(path) for kind, path in files.items()}
    return {"species": task.name, "group": group or None, "records": len(task.records), **summary, **paths}


def _species(table: Table) -> tuple[list[str], np.ndarray]:
    names, codes = species_codes(table.frame, table.fields.species)
    if not 0 < len(names) <= defaults.MAX_SPECIES:
        raise InputError(
            f"The field “{table.fields.species}” names {len(names):,} species. "
            f"Choose a field that names from 1 to {defaults.MAX_SPECIES:,}."
        )
    if (codes < 0).any():
        warn(f"Left out {count(int((codes < 0).sum()), 'record')} without a species name.")
    return names, codes


def _may_use_other_species(records: Table, settings: SpeciesSettings, batch: BatchSettings) -> bool:
    """Return whether other species may be the background: not if the user chose one, or there are absences."""
    background, absent = settings.background, 0 if records.stray_absences else records.absent.sum()
    chosen = background.method in ("nearby", "absences") or any(
        x is not None for x in (background.target_group, background.bias, background.absences)
    )
    return batch.others_as_background and not chosen and absent < defaults.MIN_ABSENCES


def _window(table: LocatedTable, stack: RasterStack, map_area: str) -> Window:
    """Return the cells of the richness map, within which every species' map lies."""
    around = _window_around_records(table, stack).overlap(stack.window)
    box = StudyBox(*box_in_degrees(stack.grid.bounds(around), stack.grid.crs))
    window = default_window(stack, box, map_area, for_shift=True)
    check_size(window, "The map", "Set a smaller extent.")
    return window


def _recorded_cells(table: Table, stack: RasterStack, settings: SpeciesSettings) -> np.ndarray:
    """Return the rows and columns of the records that a model would have used."""
    try:
        with quietly():
            records = place_records(table, stack, POOL, True, settings.background.clean)
    except InputError:
        return np.empty((2, 0), int)
    return records.table.cells[:, records.used]


def _window_around_records(table: LocatedTable, stack: RasterStack) -> Window:
    """Return the window of the records, with a margin."""
    rows, columns = table.cells
    inside = stack.window.holds(rows, columns)
    core = Window.around(rows[inside], columns[inside]) if inside.any() else stack.window
    return Window.around(np.array(core[::2]), np.array(core[1::2]), max(core.shape) // 4 + 10)
