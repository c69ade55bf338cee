"""Runs the named benchmarks, or all of them: python3 dev.py bench [NAMES]."""

import sys
import tempfile
from pathlib import Path

import accuracy
import batches
import derived
import elimination
import filters
import giveaways
import honesty
import projection
import ranges
import recommendation
import speed
import surveys
import sweep
import verdicts
from common import NoData

JOBS = [speed.fit, speed.maps, speed.sampling, speed.memory, speed.interfaces, speed.cancelling, speed.importing]
JOBS += [verdicts.evidence, verdicts.white_noise, verdicts.surveys, honesty.drivers]
JOBS += [ranges.real_maps, ranges.far_populations, ranges.warming, ranges.ranges, ranges.myrcia, ranges.probabilities]
JOBS += [giveaways.giveaways, surveys.survey_sites]
JOBS += [filters.relief, filters.grid, filters.large_grid, filters.grid_noise]
JOBS += [elimination.sdmtune, elimination.procedures]
JOBS += [accuracy.nceas, accuracy.members, accuracy.recovery, accuracy.calibration]
JOBS += [projection.mess, projection.scenarios]
JOBS += [derived.climate, derived.biovars, derived.climate_memory, derived.gdaldem, derived.terrain]
JOBS += [batches.batch, batches.maxent_batch, batches.batch_projection, batches.cluster]
JOBS += [recommendation.recommenders, recommendation.recommending, recommendation.recommender_memory]
JOBS += [sweep.small, sweep.usual, sweep.large, sweep.many_records, sweep.many_predictors, sweep.many_cells]
JOBS += [sweep.one_window, sweep.loading]
BENCHMARKS = {job.__name__: job for job in JOBS}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            BENCHMARKS[name](Path(folder))
        except NoData as reason:
            print(f"Skipped: {reason}.")
