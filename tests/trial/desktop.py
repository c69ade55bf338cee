"""The part of the trial that runs inside the QGIS desktop, in the trial's folder."""

import json
import os
import runpy
import sys
import traceback
from pathlib import Path

import qgis.utils
from qgis.core import Qgis, QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QApplication, QPushButton

iface = qgis.utils.iface


def say(text):
    print(text, file=sys.__stdout__, flush=True)


def picture(widget, name):
    QApplication.processEvents()
    widget.grab().save(f"{name}.png")


def install_the_zip():
    import pyplugin_installer

    pyplugin_installer.instance().installFromZipFile(os.environ["REDSTART_ZIP"])
    assert QgsApplication.processingRegistry().algorithmById("redstart:modelspecies") is not None
    say(f"QGIS {Qgis.QGIS_VERSION} loaded the ZIP in {qgis.utils.plugin_times['redstart']}")
    return qgis.utils.plugins["redstart"]


def install_the_libraries(plugin):
    import numpy

    from redstart import libraries

    missing = [library.name for library in libraries.missing()]
    say(f"Missing at first: {', '.join(missing) or 'nothing'}")
    picture(iface.mainWindow(), "1-offer")
    if missing:
        next(b for b in iface.messageBar().findChildren(QPushButton) if b.text() == "Install libraries").click()
    else:
        plugin.actions["install"].trigger()
    dialog, loop = plugin.installer, QEventLoop()
    assert dialog.isVisible() and not libraries.folder().exists()
    picture(dialog, "2-consent")
    next(box for library, box in dialog.choices.items() if library.name == "lightgbm").setChecked(True)
    dialog.ended.connect(loop.quit)
    # A download can fail once.
    for _ in range(3):
        if dialog.wanted():
            dialog.install_button.click()
            picture(dialog, "3-installing")
            loop.exec()
            say(dialog.status.text())
    picture(dialog, "4-installed")
    assert not dialog.wanted(), dialog.log.toPlainText()
    assert "Redstart" not in [item.title() for item in iface.messageBar().items()]
    assert libraries.folder() not in Path(numpy.__file__).parents and not list(libraries.folder().glob("*/numpy"))
    say(", ".join(f"{one.name} {one.version()}" for one in (*libraries.REQUIRED, libraries.OPTIONAL[0])))
    dialog.close()
    assert plugin.panel.isVisible() if missing else plugin.panel is None
    picture(iface.mainWindow(), "4-panel")


def run_the_main_job():
    import processing

    example = processing.run(
        "redstart:exampledata", {"OCCURRENCES": os.path.abspath("records.gpkg"), "FOLDER": os.path.abspath("layers")}
    )
    result = processing.run(
        "redstart:modelspecies", {"OCCURRENCES": example["OCCURRENCES"], "PREDICTORS": example["LAYERS"]}
    )
    assert result["AUC"] > 0.8 and set(example["DRIVERS"].split(";")) <= set(result["SELECTED"].split(";")), result
    assert all(Path(result[name]).stat().st_size for name in ("SUITABILITY", "REPORT", "MODEL"))
    say(f"Without a restart, the main job selects {result['SELECTED']}: AUC {result['AUC']:.2f}")
    kept = {*example["DRIVERS"].split(";"), "soil_ph", "mean_temperature"}
    return example["OCCURRENCES"], [path for path in example["LAYERS"] if Path(path).stem in kept]


def run_on_real_data():
    import processing

    folder = Path(os.environ["REDSTART_DATA"]) / "maghreb"
    if folder.is_dir():
        inputs = {"OCCURRENCES": str(folder / "redstart.csv"), "PREDICTORS": list(map(str, folder.glob("bio/*.tif")))}
        result = processing.run("redstart:modelspecies", inputs)
        assert result["AUC"] > 0.6 and Path(result["SUITABILITY"]).stat().st_size, result
        say(f"On the redstart's records, it selects {result['SELECTED']}: AUC {result['AUC']:.3f}")


def run_the_workflows(plugin, records, layers):
    for check in runpy.run_path(str(Path(os.environ["REDSTART_TRIAL"]) / "workflows.py"))["CHECKS"]:
        folder = Path(check.__name__).resolve()
        folder.mkdir()
        check(records, layers, folder)
        say(f"Passed: {check.__name__}")
    for entry in plugin.actions["workflows"].menu().actions():
        entry.trigger()
        (window,) = (w for w in QApplication.topLevelWidgets() if w.isVisible() and hasattr(w, "model"))
        assert window.model().validate() == (True, []) and not window.model().sourceFilePath()
        window.resize(1600, 950)
        picture(window, f"5-{entry.text()}")
        window.close()


def fail(*error):
    """QGIS would show the error in a window, and wait."""
    say("".join(traceback.format_exception(*error[:3])))
    os._exit(1)


def trial():
    iface.mainWindow().resize(1300, 800)
    plugin = install_the_zip()
    install_the_libraries(plugin)
    # QGIS puts Python's warnings in its log.
    logged = []
    QgsApplication.messageLog().messageReceived.connect(lambda text, tag, _: logged.append((tag, text)))
    records, layers = run_the_main_job()
    run_on_real_data()
    run_the_workflows(plugin, records, layers)
    QApplication.processEvents()
    warned = [text for tag, text in logged if tag == "Python warning" and "redstart" in text]
    assert not warned, "\n".join(warned)
    Path("desktop.json").write_text(json.dumps({"records": records, "layers": layers}))
    assert qgis.utils.unloadPlugin("redstart")
    assert QgsApplication.processingRegistry().providerById("redstart") is None
    QgsSettings().sync()
    # An orderly exit would ask whether to save the project.
    os._exit(0)


sys.excepthook = qgis.utils.showException = lambda *error, **_: fail(*error)
QTimer.singleShot(0, trial)
