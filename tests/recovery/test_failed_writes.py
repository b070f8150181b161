"""Test that each operation either completes or leaves things as they were, whichever of its writes fails."""

import errno
import os
import shutil
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from tests.builder import judge, needs_links, run
from tests.recovery.project import Project, contents_of
from tipwatch.core import api
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.errors import TipwatchError
from tipwatch.core.hooks.install import apply_edit, plan_edit
from tipwatch.core.recovery import healing
from tipwatch.core.recovery.repair import heal, repair
from tipwatch.core.store.writing import TEMP_SUFFIX

WRITING_EVENTS = ("os.mkdir", "os.rename", "os.link", "os.chmod", "os.utime", "shutil.copyfile")
on_write = []


def audit(event, arguments):
    if on_write and (event in WRITING_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))):
        on_write[0]()


sys.addaudithook(audit)  # A hook cannot be removed, so it does nothing unless a test asks.


@contextmanager
def failing_write(number, monkeypatch, error=None):
    """Make the write with this number fail. Yield a counter of the writes that were tried."""
    tried = Counter()

    def write():
        tried["writes"] += 1
        if tried["writes"] == number:
            raise error or OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: write())
        on_write.append(write)
        try:
            yield tried
        finally:
            on_write.clear()


def damaged_project(folder, seed):
    project = Project(folder / "app", seed)
    project.start_good_branch()
    for name in ("a", "b", "lib/c"):
        project.write(name, "good\n")
    project.jump()
    project.write("a", "wrong\n")
    project.write("b", "wrong\n")
    project.t.shell("rm -r lib")
    shutil.rmtree(project / "lib")
    project.back_up("a")
    project.pending = project.plan()
    return project


def repairing(folder, seed):
    project = damaged_project(folder, seed)
    return folders.config_root(), lambda: api.predict(repair(project.checked, Environment()).path)["sent"]


def healing_while_open(folder, seed):
    project = damaged_project(folder, seed)
    project.t.register(None, "idle")
    checked = judge(project.t.path)

    def operation():
        heal(checked, Environment())
        return judge(project.t.path).health.headline == "HEALING NOT LOADED"

    return folders.config_root(), operation


def restoring(folder, seed):
    project = damaged_project(folder, seed)

    def operation():
        results = project.restore(project.pending).values()
        if failed := [result.why for result in results if result.outcome == "failed"]:
            assert {result.outcome for result in results} == {"failed", "left alone"}
            raise TipwatchError(failed[0])
        return all((project / name).read_text() == "good\n" for name in ("a", "b", "lib/c"))

    return project.folder, operation


def installing(folder, _):
    edit = plan_edit(folder / ".claude" / "settings.json", Path("/bin/tipwatch"))
    folder.mkdir()
    return folder, lambda: apply_edit(edit) is None and edit.path.read_bytes() == edit.after


def uninstalling(folder, seed):
    installing(folder, seed)[1]()
    edit = plan_edit(folder / ".claude" / "settings.json", None)
    return folder, lambda: apply_edit(edit).read_bytes() == edit.before and edit.path.read_bytes() == edit.after


@pytest.mark.parametrize("prepare", [repairing, healing_while_open, restoring, installing, uninstalling])
def test_an_operation_completes_or_changes_nothing(tmp_path, monkeypatch, prepare):
    failures = 0
    for number in count(1):
        watched, operation = prepare(tmp_path / str(number), number)
        before = contents_of(watched)
        with failing_write(number, monkeypatch) as tried:
            try:
                assert operation()
            except TipwatchError as error:
                failures += 1
                message = str(error)
            else:
                message = ""
        if message:
            assert "space left" in message.lower()
            assert {
                k: v for k, v in contents_of(watched).items() if v or k in before or watched.name != ".claude"
            } == before
        if tried["writes"] < number:
            break
    assert failures >= 2


def test_an_interrupted_restore_changes_nothing(tmp_path, monkeypatch):
    for number in count(1):
        project = damaged_project(tmp_path / str(number), number)
        before = contents_of(project.folder)
        with failing_write(number, monkeypatch, KeyboardInterrupt()):
            try:
                project.restore(project.pending)
                break
            except KeyboardInterrupt:
                pass
        # The last writes only record the finished restore.
        assert contents_of(project.folder) == before or project.plan().files == []
    assert number > 10


def test_a_killed_restore_can_be_undone_and_its_draft_is_deleted(tmp_path):
    project = damaged_project(tmp_path, 0)
    before = contents_of(project.folder)
    project.restore(project.pending)
    (project / "b").write_bytes(b"wrong\n")  # As if the kill came while this file was being written.
    (project / f".0123{TEMP_SUFFIX}").write_bytes(b"go")
    assert set(project.undo()) == {"a", "lib/c"}
    assert contents_of(project.folder) == before


def test_healing_refuses_a_transcript_that_has_grown(t):
    t.jump()
    checked = t.examine()
    t.turns()
    grown = t.save().read_bytes()
    with pytest.raises(healing.CannotHeal, match="just been written to"):
        healing.append(checked.session, b"{}\n", then=lambda: None)
    assert t.path.read_bytes() == grown


def test_a_failed_healing_never_removes_what_the_client_added_meanwhile(t):
    t.jump()
    session = t.examine().session

    def client_writes_and_the_journal_fails():
        t.save(b'{"type":"cost-state"}\n')
        raise TipwatchError("the journal is full")

    with pytest.raises(TipwatchError, match="could not be removed"):
        healing.append(session, b"{}\n", then=client_writes_and_the_journal_fails)
    assert t.path.read_bytes().endswith(b'{}\n{"type":"cost-state"}\n')


def test_settings_that_changed_after_the_diff_are_left(tmp_path):
    (path := tmp_path / "settings" / "settings.json").parent.mkdir()
    path.write_text("{}")
    edit = plan_edit(path, Path("/bin/tipwatch"))
    path.write_text('{"theme": "dark"}')
    before = contents_of(path.parent)
    with pytest.raises(TipwatchError, match="another program changed it"):
        apply_edit(edit)
    assert contents_of(path.parent) == before


@needs_links
@pytest.mark.parametrize("linked", [".claude", ".claude/settings.local.json"])
def test_uninstalling_never_deletes_linked_settings(tmp_path, linked):
    (target := tmp_path / "dotfiles" / ".claude" / "settings.local.json").parent.mkdir(parents=True)
    target.write_text("{}\n")
    (link := tmp_path / "app" / linked).parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "dotfiles" / linked)
    for command in ("install", "uninstall"):
        assert run(command, "--project", "app", "--yes").returncode == 0
    assert (tmp_path / "app" / ".claude" / "settings.local.json").read_text() == "{}\n"
