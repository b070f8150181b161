"""Several windows on one session, with and without hooks."""

from pathlib import Path

import pytest

from tests.builder import run_json
from tests.hooks.test_hook import answer, event, resume, told
from tipwatch.core.hooks import fast_path


@pytest.fixture
def window(monkeypatch):
    """Return a function that selects the process whose hooks run next."""
    return lambda pid: monkeypatch.setenv("CLAUDE_PID", str(pid))


def prompt(t):
    return answer(t, "UserPromptSubmit", prompt="Go on")


def is_fast(t):
    return fast_path.can_skip(event(t, "UserPromptSubmit").encode())


def open_twice(t, window):
    window(101)
    answer(t, "SessionStart", source="startup")
    t.turns(2)
    window(102)
    resume(t)


def test_an_overtaken_window_is_held_once(t, window):
    open_twice(t, window)
    assert is_fast(t)
    t.turns(5)
    window(101)
    assert not is_fast(t)
    reason = prompt(t)["reason"]
    assert "has added 5 turns" in reason
    assert f"/resume {t.session_id}" in reason
    assert "lacks 5 turns" in told(prompt(t))
    assert is_fast(t)


def test_catching_up_ends_the_hold(t, window):
    open_twice(t, window)
    t.turns(5)
    window(101)
    resume(t)
    assert prompt(t) is None


def test_a_window_that_only_reads_holds_nothing_and_the_fast_path_returns(t, window):
    open_twice(t, window)
    t.exit(t.tip)
    window(101)
    assert prompt(t) is None
    assert is_fast(t)


def test_after_a_split_the_advice_is_a_repair(t, window):
    open_twice(t, window)
    t.jump()
    window(101)
    assert f"tipwatch repair {t.session_id} --tip" in prompt(t)["reason"]


@pytest.mark.parametrize(("entry_point", "expected"), [("cli", {"tip-jump"}), ("claude-vscode", set())])
def test_without_hooks_an_unmarked_step_back_is_a_jump_if_that_client_marks_rewinds(t, entry_point, expected):
    stale = t.turns(2)
    t.turns(5)
    t.tip = stale
    t.prompt("Go on", entrypoint=entry_point)
    t.reply("Done")
    assert t.loud() == expected


@pytest.mark.parametrize("wakes", [3, 9])
def test_a_window_that_keeps_being_woken_is_one_incident(t, wakes):
    stale = mine = t.turns(2)
    for _ in range(wakes):
        t.tip = mine
        mine = t.turns(3)
        t.tip = stale
        t.prompt("Another Claude session sent a message:\nIs it free?", isMeta=True, origin={"kind": "peer"})
        stale = t.reply("It is.")
    health = t.examine().health
    assert [incident.lead.rule for incident in health.incidents if incident.urgency] == ["tip-jump"]
    assert len(t.found("two-writers")) == 1


def test_of_three_branches_the_repair_keeps_the_work_and_reports_both_asides(t):
    shared = t.turns(2)
    work = t.turns(6)
    for aside in ("About colours", "About fonts"):
        t.exit(t.tip)
        t.tip = shared
        t.prompt(aside, entrypoint="cli")
        t.reply("Noted")
    done = run_json("repair", t.save())
    assert done["tip"]["uuid"] == work
    note = Path(done["path"]).read_text()
    assert "> About colours" in note
    assert "> About fonts" in note
