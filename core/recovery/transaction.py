"""Replaces several working files as one step. Each is saved first, and all are rolled back if one fails."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import TipwatchError, describe_error
from ..store.restore_record import RestoredFile, digest_of
from ..store.writing import atomic_write, create_folder, missing_folders
from .restore_plan import FileToRestore

Outcome = Literal["restored", "would restore", "kept", "left alone", "failed", "undone"]


class RestoreResult(NamedTuple):
    file: FileToRestore
    outcome: Outcome
    why: str
    backup: Path | None = None


def backup_folder(results: Sequence[RestoreResult]) -> str:
    """Return the folder that contains every backup, or "" if no file was overwritten."""
    folders = [result.backup.parent for result in results if result.backup]
    return os.path.commonpath(folders) if folders else ""


class _FileFailed(Exception):
    def __init__(self, file: FileToRestore, why: str) -> None:
        self.file = file
        self.why = why


class Transaction:
    """Writes each file's `then`, or deletes the file if that is None."""

    def __init__(self, files: Sequence[FileToRestore], backups: Path) -> None:
        self._files = files
        self._backups = backups
        self._saved: dict[Path, Path] = {}
        self.written: set[Path] = set()
        self.failure: _FileFailed | None = None

    @contextmanager
    def reporting_failures(self) -> Iterator[None]:
        try:
            yield
        except _FileFailed as failure:
            self.failure = failure
        finally:
            if not self.written:
                shutil.rmtree(self._backups, ignore_errors=True)

    def step(self, file: FileToRestore, action: Callable[[], object]) -> None:
        try:
            action()
        except (OSError, TipwatchError) as error:
            why = str(error) if isinstance(error, TipwatchError) else f"{file.name}: {describe_error(error)}"
            raise _FileFailed(file, why) from None

    def back_up(self) -> None:
        for file in self._files:
            self.step(file, partial(self._back_up, file))

    def write(self) -> None:
        with ExitStack() as rollback:
            for file in self._files:
                self.step(file, partial(self._write, file, rollback))
            rollback.pop_all()

    def record_of(self, file: FileToRestore) -> RestoredFile:
        path = _target(file)
        return RestoredFile(
            str(path),
            file.name,
            backup=str(self._saved.get(file.path, "")),
            mode=_mode_of(file),
            digest=digest_of(file.then or b""),
            created_folders=tuple(map(str, missing_folders(path.parent))),
        )

    def results(self, success: Outcome) -> Iterator[RestoreResult]:
        failure = self.failure
        for file in self._files:
            if file.path in self.written:
                why = f"{file.why}; it could not be rolled back" if failure else file.why
                yield RestoreResult(file, success, why, self._saved.get(file.path))
            elif failure and failure.file is file:
                yield RestoreResult(file, "failed", failure.why)
            elif failure:
                yield RestoreResult(file, "left alone", f"it is unchanged, because {failure.file.name} failed")

    def _back_up(self, file: FileToRestore) -> None:
        _check_unchanged(file)
        if file.now is None:
            return
        name = Path(file.name)
        saved = self._backups.joinpath(*(part for part in name.parts if part not in ("..", name.anchor)))
        self._backups.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(saved) as draft:
            draft.write(file.now)
        self._saved[file.path] = saved

    def _write(self, file: FileToRestore, rollback: ExitStack) -> None:
        path = _target(file)
        mode = _mode_of(file)
        create_folder(path.parent, rollback)
        _replace(path, file.then, mode, before=partial(_check_unchanged, file))
        self.written.add(file.path)
        rollback.callback(self._roll_back, file, mode)

    def _roll_back(self, file: FileToRestore, mode: int) -> None:
        with suppress(OSError, TipwatchError):  # The file then stays in `written`, and is reported as such.
            _replace(_target(file), file.now, mode, before=partial(_check_unchanged, file._replace(now=file.then)))
            self.written.remove(file.path)


def _replace(path: Path, content: bytes | None, mode: int, before: Callable[[], None]) -> None:
    """Write or delete a file. `before` runs at the last possible moment, and may raise to prevent it."""
    if content is None:
        before()
        path.unlink()
        return
    with atomic_write(path, replace=True) as draft:
        draft.write(content)
        Path(draft.name).chmod(mode)
        before()


def _check_unchanged(file: FileToRestore) -> None:
    if Path(os.path.realpath(file.path)) != _target(file) or read_if_present(file.path) != file.now:
        raise TipwatchError(f"{file.name}: it changed after it was checked, so it was not overwritten")


def _target(file: FileToRestore) -> Path:
    return file.real_path or file.path


def read_if_present(path: Path) -> bytes | None:
    return path.read_bytes() if os.path.lexists(path) else None


def _mode_of(file: FileToRestore) -> int:
    return file.mode if file.now is None else stat.S_IMODE(file.path.stat().st_mode)
