"""The installer, with the real pip and dialog, on wheels that the tests make. tests/trial/ installs the real ones."""

import base64
import os
import re
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtNetwork import QNetworkProxy
from support import ROOT

from redstart import libraries
from redstart.libraries import Library
from redstart.ui import install_pip
from redstart.ui.install import InstallDialog
from redstart.ui.install_advice import Advice
from redstart.ui.install_task import proxy_address

NEEDED, EXTRA = Library("redstart-needed", "redstart_needed", "1"), Library("redstart-extra", "redstart_extra", "1")


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """Adds a wheel to the only place where pip looks."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith("PIP_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in {"CONFIG_FILE": os.devnull, "NO_INDEX": "1", "FIND_LINKS": folder.as_uri()}.items():
        monkeypatch.setenv(f"PIP_{name}", value)

    def add(module, version, needs=(), code=""):
        info = f"{module}-{version}.dist-info"
        facts = ["Metadata-Version: 2.1", f"Name: {module}", f"Version: {version}"]
        with zipfile.ZipFile(folder / f"{module}-{version}-py3-none-any.whl", "w") as archive:
            archive.writestr(f"{module}.py", f"VERSION = {version!r}\n{code}")
            archive.writestr(f"{info}/METADATA", "\n".join(facts + [f"Requires-Dist: {need}" for need in needs]))
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            archive.writestr(f"{info}/RECORD", "")

    return add


@pytest.fixture
def dialog(qgis_app, wheel, tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "REQUIRED", (*libraries.REQUIRED, NEEDED))
    monkeypatch.setattr(libraries, "OPTIONAL", (EXTRA,))
    monkeypatch.setattr(libraries, "folder", lambda: tmp_path / "my prófile" / "libraries")
    monkeypatch.setattr(sys, "path", list(sys.path))
    opened = InstallDialog()
    opened.show()
    yield opened
    opened.shutdown()
    sys.modules.pop(NEEDED.module, None)


def press_install(dialog):
    loop = QEventLoop()
    dialog.ended.connect(loop.quit)
    QTimer.singleShot(120_000, loop.quit)
    dialog.install_button.click()
    loop.exec()
    assert dialog.task is None


def test_the_libraries_are_those_of_the_wheel():
    project = (ROOT / "pyproject.toml").read_text().split("[project]")[1].split("[tool.")[0]
    assert set(re.findall(r'"([\w-]+>=[\d.]+)"', project)) == {
        library.requirement for library in (*libraries.REQUIRED, *libraries.OPTIONAL)
    }


def test_it_installs_what_suits_the_hosts_numpy_and_survives_a_broken_extra(dialog, wheel):
    wheel("numpy", "99.0")
    wheel("redstart_needed", "2.0", ["numpy>=99"])
    wheel("redstart_needed", "1.0", ["numpy", "redstart_helper"], "import numpy, redstart_helper")
    wheel("redstart_helper", "1.0")
    wheel("redstart_extra", "1.0", ["redstart_needed"], "raise OSError('libomp.dylib not loaded')")
    assert "redstart-needed" in dialog.needed.text() and not libraries.folder().exists()
    dialog.choices[EXTRA].setChecked(True)
    press_install(dialog)
    (batch,) = libraries.folder().iterdir()
    assert {path.name for path in batch.glob("*.py")} == {"redstart_needed.py", "redstart_helper.py"}
    assert sys.path[-1] == str(batch) and not libraries.missing()
    module = __import__("redstart_needed")
    assert module.VERSION == "1.0" and module.numpy is np
    assert "Not installed: redstart-extra. It needs OpenMP" in dialog.status.text()
    assert dialog.wanted() == [EXTRA] and dialog.install_button.isEnabled()


def test_a_failure_gives_a_way_out_and_leaves_nothing(dialog, wheel):
    wheel("numpy", "99.0")
    wheel("redstart_needed", "2.0", ["numpy>=99"])
    press_install(dialog)
    assert "No version was found" in dialog.status.text() and "redstart-needed" in dialog.status.text().split("\n")[-1]
    assert dialog.log.isVisible() and "numpy>=99" in dialog.log.toPlainText()
    assert not list(libraries.folder().iterdir())


def only_in_qgis(otherwise):
    """Code that runs `otherwise` in any process but this one, as macOS does to libraries that others signed."""
    return f"import os\nif os.getpid() != {os.getpid()}: {otherwise}\n"


def test_a_download_that_only_qgis_may_load_is_kept(dialog, wheel):
    signed_by_others = only_in_qgis("raise ImportError('mapping process and mapped file have different Team IDs')")
    wheel("redstart_needed", "1.0", code=signed_by_others)
    wheel("redstart_extra_part", "1.0")
    broken = signed_by_others + "import redstart_extra_part; raise OSError('libomp.dylib not loaded')"
    wheel("redstart_extra", "1.0", ["redstart_extra_part"], broken)
    dialog.choices[EXTRA].setChecked(True)
    press_install(dialog)
    (batch,) = libraries.folder().iterdir()
    assert not libraries.missing() and __import__("redstart_needed").__file__ == str(batch / "redstart_needed.py")
    assert "Not installed: redstart-extra. It needs OpenMP" in dialog.status.text()
    assert sys.path[-1] == str(batch) and "redstart_extra_part" not in sys.modules


def test_a_download_that_crashes_is_never_tried_in_qgis(dialog, wheel):
    wheel("redstart_needed", "1.0", code=only_in_qgis("os.kill(os.getpid(), 9)"))
    press_install(dialog)
    assert "does not load" in dialog.status.text() and not list(libraries.folder().iterdir())


def test_closing_cancels_a_step_that_hangs(dialog, wheel):
    wheel("redstart_needed", "1.0", code="import time; print('hanging'); time.sleep(600)")
    dialog.log.textChanged.connect(lambda: "hanging" in dialog.log.toPlainText() and dialog.close())
    press_install(dialog)
    assert dialog.status.text().startswith("Cancelled") and not list(libraries.folder().iterdir())


def test_a_folder_that_cannot_be_made_is_explained(dialog):
    libraries.folder().parent.write_text("a file")
    press_install(dialog)
    assert "cannot be written" in dialog.status.text()


def test_a_python_without_pip_is_explained(dialog, tmp_path, monkeypatch):
    (tmp_path / "pip.py").write_text("raise SystemExit('No module named pip')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    press_install(dialog)
    assert "python3-pip" in dialog.status.text()


def test_pip_goes_through_the_proxy_and_keeps_its_password(wheel, tmp_path, monkeypatch, log):
    logins = []

    class HangsUp(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers.get("Proxy-Authorization"))

    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/simple")
        monkeypatch.setenv("PIP_RETRIES", "1")
        proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", server.server_port, "me", "p@ss/word")
        with pytest.raises(install_pip.InstallError) as failure:
            install_pip.install([NEEDED], tmp_path / "libraries", proxy_address(proxy))
        server.shutdown()
    assert set(logins) == {"Basic " + base64.b64encode(b"me:p@ss/word").decode()}
    assert "cannot be reached" in Advice().on(failure.value) and "p%40ss" not in "".join(log)
    assert proxy_address(QNetworkProxy(QNetworkProxy.ProxyType.DefaultProxy)) == ""


@pytest.mark.parametrize(
    ("program", "python"),
    [
        ("bin/qgis-bin.exe", "prefix/python.exe"),
        ("Contents/MacOS/QGIS", "Contents/MacOS/python"),
        ("Contents/MacOS/QGIS", "Contents/MacOS/bin/python3"),
        ("shims/python3", "prefix/bin/python3"),
    ],
)
def test_python_is_found_where_sys_executable_is_not_it(program, python, tmp_path, monkeypatch):
    for name in (program, python):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / program))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "prefix"))
    assert install_pip.python_candidates() == [tmp_path / python]


@given(st.text("ab-_. ;", min_size=1, max_size=4), st.text("012.+-abdevrc~", min_size=1, max_size=8))
def test_every_pin_is_one_that_pip_can_read(name, version):
    pins = install_pip.pins({name: version, "x": version, "lz4": "4.0.2+dfsg", "kiwisolver": "0.0.0"})
    assert all(Requirement(pin).specifier for pin in pins) and pins[-1] == "lz4==4.0.2+dfsg"
