"""Output files that appear whole and together, or not at all."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from ..errors import InputError
from ..text import check_path_encoding
from .scratch import scratch_folder
from .sidecars import other_owner, sidecar_names, sidecars

# A map that is being drawn, or a virus scanner, holds a file for a moment: wait up to five seconds.
_PAUSES, _PAUSE_SECONDS = 100, 0.05
# Two runs into the same files must not leave some of each.
_publishing = threading.Lock()


class WriteError(InputError):
    """A file could not be written whole, most likely for want of room."""

    def __init__(self, name: str, cause: object) -> None:
        # GDAL quotes whole SQL statements.
        super().__init__(name, re.sub(r"sqlite3_\w+\(.*\) failed: ", "", str(cause), flags=re.DOTALL)[:300])

    def __str__(self) -> str:
        return "{} cannot be written ({}). Check the folder and the free disk space.".format(*self.args)


class Place(NamedTuple):
    """A file, or one table of a GeoPackage."""

    path: Path
    table: str = ""


class Viewer:
    """The program that the run is part of, which may have earlier outputs open. This one has none."""

    def closed(self, places: Collection[Place]) -> AbstractContextManager[None]:
        """Let go of these within the block, and then open them again."""
        return nullcontext()

    def pause(self) -> None:
        """Wait a moment for a file to be let go."""
        time.sleep(_PAUSE_SECONDS)


class TableFile(Protocol):
    """A file that takes new tables beside those it has, as `tables.database.Database` does."""

    @property
    def path(self) -> Path: ...

    def exists(self) -> bool: ...

    def check(self, table: str) -> None: ...

    def receiving(self, new: Path) -> AbstractContextManager[Callable[[], None]]: ...


class Outputs:
    """A run's output files, which are written to scratch paths and moved into place on success.

    `inputs` is read only if an output exists already.
    """

    def __init__(self, inputs: Iterable[str | Place] = (), viewer: Viewer | None = None) -> None:
        self._inputs, self._viewer = inputs, viewer or Viewer()
        self._scratch: dict[Path, Path] = {}
        self._claimed: list[Place] = []
        self._taken: set[Path] = set()
        self._databases: dict[Path, TableFile] = {}
        self._cleanup = ExitStack()

    def stage(self, path: str | Path) -> Path:
        """Check that `path` can be written, and return where to write it for now."""
        check_path_encoding(path)
        target = Path(path).resolve()
        if target in self._taken or not {claimed.path for claimed in self._claimed}.isdisjoint(sidecar_names(target)):
            raise InputError(f"Two outputs would be written to {target}. Give each its own file name.")
        self.check(target)
        return self._claim(Place(target))

    def stage_table(self, database: TableFile, table: str) -> Path:
        """Check that the table can be written, and return the scratch file that takes all the database's new tables."""
        target = database.path
        if any(path == target and name.lower() in ("", table.lower()) for path, name in self._claimed):
            raise InputError(
                f"Two outputs would be written to the table “{table}” of {target}. Give each its own name."
            )
        if database.exists():
            if (_identity(target), table.lower()) in self._input_places:
                raise InputError(f"The output table “{table}” is also an input. Choose another name.")
            _check_writable(target)
        else:
            self.check(target)
        database.check(table)
        self._databases[target] = database
        return self._claim(Place(target, table))

    def check(self, target: Path) -> None:
        """Refuse a file that must stay, or that cannot be replaced because another program has it open."""
        self._check_replaceable(target)
        if _first_open_file([target]):
            with self._viewer.closed([Place(target)]):
                self._wait_until_free([target])

    def check_no_input(self, target: Path) -> None:
        if target.exists() and _identity(target) in self._input_files:
            raise InputError(f"The output {target} is also an input. Choose another name or folder.")

    def separate(self) -> Outputs:
        """Return outputs under the same checks that are published by themselves."""
        other = Outputs((), self._viewer)
        other._input_places = self._input_places
        return other

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._cleanup:
            if failure is None:
                self._publish()

    @cached_property
    def _input_places(self) -> set[tuple[object, str]]:
        places = (Place(Path(entry)) if isinstance(entry, str) else entry for entry in self._inputs)
        return {(_identity(path), table.lower()) for path, table in places if os.path.isfile(path)}

    @cached_property
    def _input_files(self) -> set[object]:
        return {file for file, _ in self._input_places}

    def _claim(self, place: Place) -> Path:
        folder = place.path.parent
        if folder not in self._scratch:
            self._scratch[folder] = _scratch_for(folder, self._cleanup)
        self._claimed.append(place)
        self._taken.update([place.path, *sidecar_names(place.path)])
        return self._scratch[folder] / place.path.name

    def _check_replaceable(self, target: Path) -> None:
        for file in filter(Path.exists, [target, *sidecars(target)]):
            self.check_no_input(file)
            _check_writable(file)
        # A Shapefile brings its own .prj.
        for file in filter(Path.exists, [target, *[target.with_suffix(".prj")] * (target.suffix.lower() == ".shp")]):
            if owner := other_owner(file, target):
                raise InputError(
                    f"The output would replace {file}, which is part of {owner.name}. Choose another name."
                )

    def _wait_until_free(self, targets: Collection[Path]) -> None:
        for _ in range(_PAUSES):
            if (held := _first_open_file(targets)) is None:
                return
            self._viewer.pause()
        raise InputError(
            f"{held} is open in another program, or in a layer that is built on it, so it cannot be replaced. "
            "Close it there, or choose another name."
        )

    def _publish(self) -> None:
        moves = {folder / new.name: new for folder, at in self._scratch.items() for new in sorted(at.iterdir())}
        written = [place for place in self._claimed if not moves.keys().isdisjoint(_main_files(place.path))]
        for new in moves.values():
            check_room(new)
        joined = {path: moves.pop(path) for path, file in self._databases.items() if path in moves and file.exists()}
        targets = {place.path for place in written} - joined.keys()
        for target in targets:
            self._check_replaceable(target)
        with self._viewer.closed([place for place in written if place.path.exists()]):
            self._wait_until_free(targets)
            with _publishing, ExitStack() as transactions, ExitStack() as undo:
                commits = [transactions.enter_context(self._databases[at].receiving(joined[at])) for at in joined]
                # Left by an earlier file of the same name, these would be read as part of the new one.
                for stale in sorted({file for target in targets for file in (target, *sidecars(target))} - set(moves)):
                    _move(None, stale, self._scratch[stale.parent].with_name("old"), undo)
                for target, new in moves.items():
                    _move(new, target, new.parent.with_name("old"), undo)
                for commit in commits:
                    commit()
                undo.pop_all()


def check_folder(path: str | Path) -> None:
    """Fail now if files could not be written into the folder later."""
    check_path_encoding(path)
    with ExitStack() as cleanup:
        _scratch_for(Path(path).resolve(), cleanup)


def _scratch_for(folder: Path, cleanup: ExitStack) -> Path:
    """Make a scratch folder for the outputs in `folder`.

    Missing folders are made only on success, so the scratch goes in the nearest that exists.
    """
    try:
        nearest = next((parent for parent in (folder, *folder.parents) if parent.exists()), folder)
        scratch = cleanup.enter_context(scratch_folder(nearest))
        for part in ("new", "old"):
            (scratch / part).mkdir()
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Choose another folder.") from error
    return scratch / "new"


def _identity(path: Path) -> object:
    """Return what identifies a file under any of its names. Some network drives give every file the number 0."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def check_room(path: Path) -> None:
    """Raise `WriteError` if the disk is full.

    Some of GDAL's drivers say nothing when the disk is full. A file that was cut short cannot grow.
    """
    if path.is_file():
        size = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(b"\0")
            os.truncate(path, size)
        except OSError as error:
            raise WriteError(path.name, error.strerror) from error


def _main_files(path: Path) -> list[Path]:
    """Return the files of which one shows that the output was written. A Shapefile without shapes is a .dbf."""
    return [path, *[path.with_suffix(".dbf")] * (path.suffix.lower() == ".shp")]


def _check_writable(file: Path) -> None:
    if file.is_dir():
        raise InputError(f"The output {file} is a folder. Give a file name.")
    if not os.access(file, os.W_OK):
        raise InputError(f"The output {file} is read-only. Choose another name or folder.")


def _first_open_file(targets: Iterable[Path]) -> Path | None:
    """Return one of these files or their sidecars that is open. Windows renames no such file, even to its own name."""
    for file in (file for target in targets for file in (target, *sidecars(target)) if file.exists()):
        try:
            os.rename(file, file)
        except PermissionError:
            return file
        except OSError:
            continue
    return None


def _move(new: Path | None, target: Path, old: Path, undo: ExitStack) -> None:
    """Put `new`, or nothing, in the target's place. What was there waits in `old`, and `undo` puts it back."""
    try:
        for folder in reversed([folder for folder in target.parents if not folder.exists()]):
            folder.mkdir(exist_ok=True)
            undo.callback(_try, os.rmdir, folder)
        if not target.exists():
            undo.callback(_try, os.unlink, target)
        else:
            # With a link, the name never stands empty, even if the process is killed here.
            if new is None or not _linked(target, old / target.name):
                target.replace(old / target.name)
            undo.callback(_try, os.replace, old / target.name, target)
        if new is not None:
            new.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target} ({error.strerror}). "
            "If it is open in another program, close it or choose another name."
        ) from error


def _linked(file: Path, link: Path) -> bool:
    try:
        os.link(file, link)
    except OSError:
        return False
    return True


def _try(action: Callable[..., object], *paths: Path) -> None:
    with suppress(OSError):
        action(*paths)
