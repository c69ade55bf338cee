"""Layers in QGIS that show a file or table which a run replaces."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsDataProvider, QgsMapLayerType, QgsProject, QgsProviderRegistry
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QEventLoop, QThread
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.errors import InputError
from ..algorithms.runtime.outputs import Place, Viewer
from . import main_thread
from .places import place_of
from .styles import Style, restyle

# A main thread that has not answered yet may be blocked by the script that waits for this run.
_FIRST_WAIT_SECONDS, _WAIT_SECONDS = 10, 600


class LoadedLayers(Viewer):
    """The layers of the project, and those that a model's earlier steps left in the processing context."""

    def __init__(self, context: Any) -> None:
        self._context, self._seconds = context, _FIRST_WAIT_SECONDS
        self._reopened: set[str] = set()

    def check_not_edited(self, place: Place) -> None:
        """Refuse to replace a layer that is in edit mode."""
        self._visit([place], lambda layer, _: _check_not_edited(layer))

    @contextmanager
    def closed(self, places: Collection[Place]) -> Iterator[None]:
        """Close the layers of these places while their files are replaced, and reopen them afterwards."""
        states: dict[str, _State] = {}

        def close(layer: Any, place: Place) -> None:
            _check_not_edited(layer)
            states[layer.id()] = _State(layer, place)
            # A table is changed in place, so its layer stays usable meanwhile.
            if not place.table:
                _close(layer)

        def reopen(layers: list[Any]) -> None:
            for layer in layers:
                if layer.id() in states:
                    states[layer.id()].restore(layer)

        try:
            self._visit(places, close)
            yield
        finally:
            if states:
                self._with_layers(reopen, withdraw=False)
                self._reopened.update(states)

    def pause(self) -> None:
        """Let the map canvas finish a drawing, which holds the files of its layers."""
        if main_thread.is_main_thread():
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        super().pause()

    def show(self, places: Collection[Place], styles: Mapping[Place, Style], context: Any) -> set[Place]:
        """Bring the layers of these new outputs up to date, and return the places that the project shows already."""
        self._context, shown = context, set()

        def update(layer: Any, place: Place) -> None:
            if layer.id() not in self._reopened and not layer.isEditable():
                _State(layer, place).restore(layer)
            if layer.type() == QgsMapLayerType.VectorLayer:
                layer.removeSelection()
            elif place in styles:
                restyle(layer, styles[place])
            if layer.project() is not None:
                shown.add(place)

        self._visit(places, update)
        return shown

    def _visit(self, places: Collection[Place], action: Callable[[Any, Place], None]) -> None:
        wanted = {(place.path, place.table.lower()): place for place in places}
        paths = {place.path for place in places}

        def visit(layers: list[Any]) -> None:
            for layer in layers:
                if _file_of(layer) in paths and (own := place_of(layer.source(), layer.providerType())):
                    if place := wanted.get((own.path, own.table.lower())):
                        action(layer, place)
                    elif _source_naming(layer, own.table) != layer.source() and not layer.isEditable():
                        _State(layer, own).restore(layer)

        if places:
            self._with_layers(visit)

    def _with_layers(self, action: Callable[[list[Any]], None], withdraw: bool = True) -> None:
        """Give each layer to `action` on the thread that it belongs to."""
        store = self._context.temporaryLayerStore()
        if store.thread() == QThread.currentThread():
            action(list(store.mapLayers().values()))
        if self._seconds and any(project.count() for project in self._projects()):
            answered = main_thread.call(
                lambda: action([layer for project in self._projects() for layer in project.mapLayers().values()]),
                self._seconds,
                withdraw,
            )
            self._seconds = _WAIT_SECONDS if answered else 0

    def _projects(self) -> set[Any]:
        return {QgsProject.instance(), self._context.project()} - {None}


class _State:
    """What a layer forgets when its source is set."""

    def __init__(self, layer: Any, place: Place) -> None:
        self._source, self._style = _source_naming(layer, place.table), QDomDocument()
        layer.exportNamedStyle(self._style)
        provider = layer.dataProvider() if layer.isValid() else None
        self._crs = layer.crs() if provider is not None and layer.crs() != provider.crs() else None
        self._nodata = []
        if provider is not None and layer.type() == QgsMapLayerType.RasterLayer:
            self._nodata = [provider.userNoDataValues(band + 1) for band in range(layer.bandCount())]
        self._shape = _shape(layer)

    def restore(self, layer: Any) -> None:
        if layer.isValid():
            # Layers of one GeoPackage share a connection, which remembers the old tables until it is dropped.
            layer.reload()
            _close(layer)
        _set_source(layer, self._source)
        if self._crs is not None:
            layer.setCrs(self._crs)
        if _shape(layer) == self._shape:
            layer.importNamedStyle(self._style)
            for band, ranges in enumerate(self._nodata, 1):
                layer.dataProvider().setUserNoDataValue(band, ranges)
        layer.triggerRepaint()


def _shape(layer: Any) -> object:
    """Return what a style must suit: the kind of geometry, or the number of bands."""
    if not layer.isValid():
        return None
    return layer.bandCount() if layer.type() == QgsMapLayerType.RasterLayer else layer.geometryType()


def _file_of(layer: Any) -> Path | None:
    path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    return Path(path).resolve() if path else None


def _source_naming(layer: Any, table: str) -> str:
    """Return the layer's source with its table named. A bare file name means the first table, which may change."""
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri(layer.providerType(), layer.source())
    if not table or parts.get("layerName"):
        return layer.source()
    parts.pop("layerId", None)
    return registry.encodeUri("ogr", {**parts, "layerName": table})


def _check_not_edited(layer: Any) -> None:
    if layer.isEditable():
        raise InputError(
            f"The layer “{layer.name()}” would be replaced, but it is in edit mode. "
            "Save or discard the edits, or choose another name for the output."
        )


def _close(layer: Any) -> None:
    _set_source(layer, "")


def _set_source(layer: Any, source: str) -> None:
    layer.setDataSource(source, layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())
