import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.builder import Transcript, not_on_windows
from tipwatch.core.check import targets
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.label import read_label


def test_the_newest_of_the_project_is_found_from_a_subfolder(t, tmp_path, monkeypatch):
    older, elsewhere = Transcript(tmp_path, 1), Transcript("/other", 2)
    for session, age in ((older, 30), (t, 20), (elsewhere, 10)):
        session.turns()
        session.save(age=age)
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    assert targets.resolve_target(None, Environment()) == t.path


def test_a_command_run_from_inside_a_session_takes_that_session(t, monkeypatch):
    newer = Transcript(t.folder, 1)
    for session, age in ((t, 20), (newer, 10)):
        session.turns()
        session.save(age=age)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", t.session_id)
    assert targets.resolve_target(None, Environment()) == t.path
    assert targets.resolve_target(newer.session_id, Environment()) == newer.path
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one-with-no-transcript")
    assert targets.resolve_target(None, Environment()) == newer.path


def test_subagents_and_set_aside_copies_are_not_sessions(t):
    t.turns()
    (folder := t.save().with_suffix("") / "subagents" / "workflows" / "run").mkdir(parents=True)
    (folder / "agent-1.jsonl").touch()
    t.path.with_name(f"{t.session_id}.orphaned-1-a.jsonl").touch()
    (t.path.parent / "loop").symlink_to(t.path.parent)
    assert targets.resolve_targets(None, Environment()) == [t.path]
    assert list(folders.subagents_of(t.path, pytest.fail)) == [str(folder / "agent-1.jsonl")]


def test_an_id_prefix_must_name_one_session(t):
    t.save()
    assert targets.resolve_target(t.session_id[:4], Environment()) == t.path
    t.path.with_name(t.session_id[:8] + ".jsonl").touch()
    with pytest.raises(TipwatchError, match="2 sessions match"):
        targets.resolve_target(t.session_id[:4], Environment())


def test_project_names_are_the_clients():
    assert folders.project_name(Path("/home/zoë/my_app😀")) == "-home-zo--my-app--"


def test_a_chosen_title_wins_and_a_windows_folder_names_the_project(t):
    t.folder = "C:\\Users\\dev\\shop"
    t.turns()
    assert read_label(t.save())[:2] == ("shop", "Prompt 1")
    t.note("custom-title", customTitle="Mine")
    t.title("Generated")
    assert read_label(t.save()).title == "Mine"
    assert t.examine().health.label.title == "Mine"


@pytest.mark.parametrize(
    ("listed", "alive"),
    [
        ({}, True),
        ({"startedAt": int(time.time() + 999) * 1000}, True),
        ({"startedAt": 1_710_000_000_000}, False),  # The process id has been reused by a newer process.
        ({"procStart": "1"}, not Path("/proc").exists()),
        ({"pid": 2**22 + 1}, False),
        ({"pid": -1}, False),
        ({"pid": "one"}, False),
    ],
)
def test_a_listed_process_counts_only_if_it_is_really_that_one(t, listed, alive):
    t.register().write_text(json.dumps({"pid": os.getpid(), "sessionId": t.session_id} | listed))
    assert len(Environment().processes) == alive


@not_on_windows("it has no zombies")
def test_a_process_that_has_ended_does_not_count_while_it_waits_to_be_reaped(t):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        while psutil.Process(ended.pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
        t.register(ended.pid)
        assert len(Environment().processes) == 0
