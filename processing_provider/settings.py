"""The provider's settings, shown in QGIS under Options, Processing, Providers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsSettings

from ..algorithms import defaults

GBIF, WORLDCLIM, CACHE = "REDSTART_GBIF_ADDRESS", "REDSTART_WORLDCLIM_ADDRESS", "REDSTART_CACHE_FOLDER"


def _settings() -> dict[str, tuple[str, str]]:
    return {
        GBIF: ("GBIF's address", "https://api.gbif.org"),
        WORLDCLIM: ("WorldClim's address", "https://geodata.ucdavis.edu"),
        CACHE: ("Folder for downloads", str(Path(QgsApplication.qgisSettingsDirPath()) / "redstart" / "downloads")),
    }


def setting(name: str) -> str:
    return str(QgsSettings().value(f"Processing/Configuration/{name}") or _settings()[name][1])


def register(provider: Any) -> None:
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    ProcessingConfig.settingIcons[provider.name()] = provider.icon()
    for name, (label, default) in _settings().items():
        ProcessingConfig.addSetting(Setting(provider.name(), name, label, default))
    ProcessingConfig.readSettings()


def unregister() -> None:
    from processing.core.ProcessingConfig import ProcessingConfig

    for name in _settings():
        ProcessingConfig.settings.pop(name, None)


def world_map_file() -> Path:
    """Return the map of countries that QGIS ships."""
    return Path(QgsApplication.pkgDataPath(), defaults.WORLD_MAP)
