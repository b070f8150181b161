"""Test how `status` and `watch --states` report the activity of each open session."""

import json
import re
import subprocess
import time

import pytest

from tests.builder import PROGRAM, Transcript, run, run_json
from tipwatch.core.check.environment import Environment
from tipwatch.core.monitor.open_sessions import open_sessions

QUESTION = {"questions": [{"question": "Which database?"}]}


def shown(t, *registration):
    t.move_to(time.time())
    t.save(age=0)
    t.register(None, *registration)
    (row,) = open_sessions(Environment(), pytest.fail)
    return row


def calls(t, name, **arguments):
    t.turns()
    t.prompt("Go on")
    t.reply(t.use(name, **arguments))


@pytest.mark.parametrize(
    ("tool", "arguments", "registration", "summary"),
    [
        ("Bash", {"command": "make"}, ["busy"], "working: Bash make"),
        ("Edit", {"file_path": "/a/b.py"}, ["busy"], "working: Edit b.py"),
        ("Bash", {"command": "git push"}, ["waiting", "permission prompt"], "needs permission: git push"),
        ("ExitPlanMode", {}, ["waiting", "permission prompt"], "needs its plan approved"),
        ("AskUserQuestion", QUESTION, ["waiting", "input needed"], "needs an answer: Which database?"),
        ("Bash", {"command": "make"}, ["waiting", "dialog open"], "needs you: dialog open"),
        ("Bash", {"command": "make"}, ["shell"], "idle · a background command runs"),
        ("Bash", {"command": "make"}, ["dreaming"], "state unknown · dreaming"),
        # The remaining cases are for a client that records no state.
        ("Bash", {"command": "make"}, [], "state unknown · last called Bash make"),
        ("AskUserQuestion", QUESTION, [], "needs an answer: Which database?"),
    ],
)
def test_the_state_comes_from_the_registry_and_the_last_call(t, tool, arguments, registration, summary):
    calls(t, tool, **arguments)
    assert shown(t, *registration).activity_summary == summary


@pytest.mark.parametrize(
    ("error", "cause"), [("API Error: 400 no", "error"), ("You've hit your limit · resets 3pm", "usage limit")]
)
def test_a_turn_that_an_error_ended_is_not_called_idle(t, error, cause):
    t.prompt("Go")
    t.error(error)
    row = shown(t, "idle")
    assert row.activity_summary == f"stopped: {error}"
    assert row.status.activity.stopped_by == cause


def test_a_prompt_that_could_be_about_either_of_two_subagents_names_neither(t):
    calls(t, "Agent", description="Look")
    for name in ("a1", "a2"):
        calls(agent := t.subagent(name), "Bash", command=f"rm {name}")
        agent.save()
    assert shown(t, "waiting", "permission prompt").activity_summary == "needs permission"


def test_subagents_work_until_they_reply_or_their_process_rests(t):
    calls(t, "Agent", description="Look")
    calls(busy := t.subagent("a1"), "Bash", command="make")
    (done := t.subagent("a2")).turns()
    busy.save()
    done.save()
    states = {each.id: (each.state, each.doing) for each in shown(t, "busy").status.subagents}
    assert states == {"a1": ("working", "Bash make"), "a2": ("done", "")}
    assert {each.state for each in shown(t, "idle").status.subagents} == {"stopped", "done"}


def test_status_lists_waiting_sessions_first_and_those_without_a_transcript(t):
    t.turns()
    t.save()
    t.register(None, "idle")
    calls(waiting := Transcript("/srv/shop", seed=1), "Bash", command="git push")
    waiting.save()
    waiting.register(None, "waiting", "permission prompt", time.time() - 90)
    (new := Transcript("/srv/new", seed=2)).register(None, "idle")
    (closed := Transcript("/srv/old", seed=3)).turns()
    closed.save()
    first, *others = run_json("status")["sessions"]
    assert first["session_id"] == waiting.session_id
    assert first["state"] == "waiting"
    assert {other["session_id"] for other in others} == {t.session_id, new.session_id}
    said = run("status").stdout
    assert "needs permission: git push" in said
    assert "no prompt yet" in said


def test_a_dead_process_has_nothing_open(t):
    t.turns()
    t.save()
    with subprocess.Popen([PROGRAM, "--version"], stdout=subprocess.DEVNULL) as ended:
        pass
    t.register(ended.pid, "waiting", "permission prompt")
    assert run("status").stdout == "No session is open.\n"


def read_until(watch, kind):
    events = [json.loads(watch.stdout.readline())]
    while events[-1]["event"] != kind:
        events.append(json.loads(watch.stdout.readline()))
    return events


def test_watch_tells_of_states_only_when_asked(t):
    t.turns()
    t.save()
    entry = t.register(None, "waiting", "input needed")
    plain, asked = (
        subprocess.Popen([PROGRAM, "watch", "--json", *flags], stdout=subprocess.PIPE) for flags in ([], ["--states"])
    )
    with plain, asked:
        try:
            read_until(plain, "ready")
            assert read_until(asked, "state")[-1]["state"] == "waiting"
            t.register(None, "busy")
            assert read_until(asked, "state")[-1]["state"] == "working"
            entry.unlink()
            assert read_until(asked, "state")[-1]["state"] == "closed"
            t.jump()
            t.save(age=0)
            assert len(read_until(plain, "finding")) == 1
        finally:
            plain.kill()
            asked.kill()


def test_watch_prints_each_state_as_one_line_of_text(t):
    t.prompt("Push it")
    t.reply(t.use("Bash", command="git push"))
    t.save()
    entry = t.register(None, "waiting", "permission prompt")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "encoding": "utf-8"}
    with subprocess.Popen([PROGRAM, "watch", "--states"], **pipes) as watch:
        try:
            waiting = watch.stdout.readline()
            entry.unlink()
            closed = watch.stdout.readline()
        finally:
            watch.kill()
    assert re.fullmatch(rf"\d\d:\d\d:\d\d ◐ \S+ {t.session_id[:8]}  needs permission.*git push\n", waiting)
    assert closed.endswith(f"{t.session_id[:8]}  closed\n")
