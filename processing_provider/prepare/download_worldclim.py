from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, settings
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class DownloadWorldclim(Algorithm):
    """Fetches WorldClim 2.1 climate, present or future, and crops it to an area. Layers get the same names in
    both, such as bio1, so a model trained on the present predicts the future as it is.

    Whole files are kept in a cache, so a second area costs no download. Fine resolutions take gigabytes.
    WorldClim is for non-commercial use; cite Fick and Hijmans (2017).
    """

    title = "Download WorldClim"
    section = "prepare"
    keywords = "climate bioclim future cmip6 online"

    def declare(self) -> list[Any]:
        return [
            declare.choice(
                "VARIABLE",
                "Variable",
                "bio gives 19 layers, elev one, and the others 12 months.",
                ("bio", "tmin", "tmax", "tavg", "prec", "elev"),
            ),
            declare.choice(
                "RESOLUTION",
                "Resolution",
                "In minutes or seconds: about 18, 9, 5 or 1 km.",
                ("10m", "5m", "2.5m", "30s"),
            ),
            declare.extent("EXTENT", "Area", "If not set, the whole world."),
            declare.text(
                "CLIMATE_MODEL", "Climate model, for the future", "Such as MIROC6 or ACCESS-CM2. If empty, the present."
            ),
            declare.choice("SSP", "Emissions pathway (SSP)", "For the future.", ("245", "126", "370", "585")),
            declare.choice(
                "PERIOD", "Period", "For the future.", ("2021-2040", "2041-2060", "2061-2080", "2081-2100"), "2041-2060"
            ),
            declare.folder_output(
                "FOLDER", "Folder for the layers", "Use one folder for each scenario, since names repeat."
            ),
            declare.layers_result("LAYERS", "Climate rasters"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from pathlib import Path

        from ...algorithms.downloads.worldclim import Request, download_layers
        from ..network import transport

        model, ssp, period = job.text("CLIMATE_MODEL"), job.choice("SSP"), job.choice("PERIOD")
        request = Request(job.choice("VARIABLE"), job.choice("RESOLUTION"), model, ssp, period, job.degrees("EXTENT"))
        base, cache = settings.setting(settings.WORLDCLIM), Path(settings.setting(settings.CACHE))
        download_layers(transport, base, cache, settings.world_map_file(), request, job.out.layer_file)
        return job.out.show_layers(f"{model} SSP{ssp} {period}" if model else "WorldClim")
