"""What the benchmarks share: data, peers, clocks and the result lines."""

import os
import subprocess
import sys
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from osgeo import gdal, osr
from scipy import ndimage

from redstart.algorithms.runtime.tasks import serial_blas, workers
from redstart.devtools.environment import CACHE, ROOT, Environment, conda_environment

DATA = Path(os.environ.get("REDSTART_DATA") or ROOT.parent / "shared" / "data")
PEERS = Path(__file__).parent / "peers"


class NoData(Exception):
    pass


def data(name):
    if not (DATA / name).exists():
        raise NoData(f"needs {name} in the folder that REDSTART_DATA names")
    return DATA / name


def fastest(job, repeat=3):
    return min(timeit.repeat(job, number=1, repeat=repeat))


def peer(script, *arguments):
    """Run a script in the peers' environment, and return the seconds that it prints."""
    environment = Environment(CACHE / "peers")
    conda_environment(environment.folder, PEERS / "environment.yml")
    program = environment.folder / "bin" / "Rscript" if script.endswith(".R") else environment.python
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PROJ", "GDAL"))}
    done = subprocess.run([program, PEERS / script, *map(str, arguments)], env=clean, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout.split()[-1])


def dev(*arguments):
    """Run dev.py as a user would, and return what it prints."""
    command = [sys.executable, ROOT / "dev.py", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Peak(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.megabytes:,.0f} MB in {self.seconds:.3g} s"


def peak(folder, algorithm, settings):
    """The time of one algorithm in a new process, and that whole process's peak memory (Linux)."""
    script = folder / "job.py"
    script.write_text(
        "import re, time\nstart = time.perf_counter()\n"
        f"processing.run('redstart:{algorithm}', {settings!r})\n"
        "print(time.perf_counter() - start, re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    seconds, kilobytes = map(float, dev("run", script).split())
    return Peak(seconds, kilobytes * 1024 / 1e6)


def compare(work, ours, name, theirs, target=None):
    verdict = "" if target is None else f"  target {target}×: {'met' if theirs / ours >= target else 'MISSED'}"
    print(f"{work}: {ours:.3g} s; {name} {theirs:.3g} s; {theirs / ours:.1f}×{verdict}", flush=True)


def landscape(folder, side, layers, land=0.3, seed=0):
    """Tiled, compressed float32 rasters with broad gradients, local relief and a shared coast."""
    random = np.random.default_rng(seed)

    def field():
        noise = (ndimage.gaussian_filter(random.normal(size=(500, 500)), size, mode="wrap") for size in (40, 10, 2))
        return sum(part / part.std() * share for part, share in zip(noise, (1, 0.5, 0.15))).astype(np.float32)

    system = osr.SpatialReference()
    system.ImportFromEPSG(4326)
    shared, coast = field(), field()
    sea = coast > np.quantile(coast, land)
    paths = []
    for number in range(1, layers + 1):
        small = gdal.GetDriverByName("MEM").Create("", 500, 500, 1, gdal.GDT_Float32)
        small.SetGeoTransform((0, 0.04, 0, 50, 0, -0.04))
        small.SetProjection(system.ExportToWkt())
        small.GetRasterBand(1).SetNoDataValue(-9999)
        small.GetRasterBand(1).WriteArray(np.where(sea, -9999, 20 + 3 * shared + 4 * field()))
        paths.append(str(Path(folder) / f"layer{number}.tif"))
        options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS"]
        gdal.Translate(paths[-1], small, width=side, height=side, resampleAlg="bilinear", creationOptions=options)
    return paths


def virtual_samples(paths, path, presences=320, background=5000):
    """A CSV of samples of a species that depends on the first three layers."""
    values = np.array([gdal.Open(p).ReadAsArray(buf_xsize=500, buf_ysize=500).ravel() for p in paths]).T
    values = values[(values != -9999).all(axis=1)]
    z = (values - values.mean(axis=0)) / values.std(axis=0)
    chance = np.exp(-((z[:, 0] - 0.5) ** 2) + z[:, 1] - 0.5 * z[:, 2] ** 2).astype(float)
    random = np.random.default_rng(0)
    rows = [*random.choice(len(z), presences, p=chance / chance.sum()), *random.choice(len(z), background)]
    frame = pd.DataFrame(values[rows], columns=[Path(p).stem for p in paths])
    frame.assign(presence=np.repeat([1, 0], [presences, background])).to_csv(path, index=False)
    return str(path)


def noise_rasters(folder, sigma, draw):
    """19 layers of noise on the redstart's grid and coast, smoothed over `sigma` cells."""
    template, random = gdal.Open(str(data("maghreb/bio/bio1.tif"))), np.random.default_rng([sigma, draw])
    sea = template.ReadAsArray() == -9999
    paths = [str(folder / f"noise{number}.tif") for number in range(19)]
    for path in paths:
        raster = gdal.Translate(path, template, outputType=gdal.GDT_Float32)
        raster.GetRasterBand(1).WriteArray(
            np.where(sea, -9999, ndimage.gaussian_filter(random.normal(size=sea.shape), sigma))
        )
        del raster
    return paths


def each(job, items):
    """A table of the rows that `job` yields for each item, computed in one process for each core."""
    os.environ["PYTHONPATH"] += os.pathsep + os.path.dirname(__file__)
    return pd.DataFrame([row for rows in Parallel(-1)(delayed(_alone)(job, item) for item in items) for row in rows])


def _alone(job, item):
    with serial_blas(), workers(1):
        return list(job(item))
