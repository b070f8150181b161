"""Background sessions, and clients whose process ids mean nothing on this system."""

import json
import os

import pytest

from tests.builder import Transcript, run, run_json
from tests.hooks.test_hook import answer, resume
from tipwatch.core.client import folders


def register(t, **fields):
    path = t.register(status="idle")
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def write_job(t, **state):
    (folder := folders.config_root() / "jobs" / t.session_id[:8]).mkdir(parents=True)
    (folder / "state.json").write_text(json.dumps({"sessionId": t.session_id, **state}))


def listed(*keys):
    return [tuple(each[key] for key in keys) for each in run_json("status")["sessions"]]


@pytest.mark.parametrize("has_transcript", [True, False])
def test_parked_terminals_and_spare_workers_are_not_listed(t, has_transcript):
    t.turns()
    later = t.move_to_background()
    if has_transcript:
        later.save()
    register(t, parkedJobId=later.session_id[:8])
    register(later, kind="bg", jobId=later.session_id[:8])
    register(Transcript(t.folder, seed=1), kind="bg", spare=True)
    path = later.path if has_transcript else t.path
    assert listed("session_id", "path", "background") == [(later.session_id, str(path), True)]


@pytest.mark.parametrize("is_running", [True, False])
def test_a_job_that_needs_input_is_waiting(t, is_running):
    t.turns()
    t.save()
    write_job(t, state="blocked", needs="Which database?")
    if is_running:
        register(t, kind="bg", jobId=t.session_id[:8])
    assert listed("state", "liveness") == [("waiting", "running" if is_running else "stopped")]


def test_a_finished_job_with_no_process_is_not_listed(t):
    t.turns()
    t.save()
    write_job(t, state="done")
    assert listed("state") == []


@pytest.mark.parametrize("is_attached", [True, False])
def test_a_background_session_is_held_only_while_someone_is_attached(t, monkeypatch, is_attached):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    register(t, kind="bg", jobId=t.session_id[:8], unwatched=not is_attached)
    t.exit(t.abandon()[0])
    resume(t)
    assert ("decision" in answer(t, "UserPromptSubmit")) is is_attached


def test_a_client_in_a_container_is_listed_and_its_transcript_is_never_healed(t):
    t.exit(t.abandon()[0])
    original = t.save().read_bytes()
    register(t, pid=1, pidDomain=f"linux:{'ab' * 16}:pid:[4026599999]")
    assert listed("liveness") == [("unknown",)]
    assert "container" in run("repair", t.path, "--in-place").stderr
    ending = {"session_id": t.session_id, "transcript_path": str(t.path), "hook_event_name": "SessionEnd"}
    run("hook", "--heal", stdin=json.dumps(ending))
    assert t.path.read_bytes() == original
