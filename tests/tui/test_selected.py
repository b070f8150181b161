"""Test which session the dashboard selects, and what it shows of that session."""

import time

import pytest

from tests.builder import Transcript, run_json, write_settings
from tests.tui.test_board import opened, order, report
from tests.tui.user import dashboard
from tipwatch.core.model.label import label_for


def finished(project, reply):
    session = Transcript(f"/srv/{project}", seed=project)
    session.prompt(f"Work on {project}")
    session.reply(reply)
    session.save()
    report(session, "idle")
    return session


@pytest.mark.parametrize(
    ("tool", "arguments", "waiting_for", "expected"),
    [
        (
            "Bash",
            {"command": "echo " + "word " * 60 + "&& git push -f"},
            "permission prompt",
            ["… git push -f", "&& git"],
        ),
        ("Edit", {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"}, "permission prompt", ["+ x = 2"]),
        ("ExitPlanMode", {"plan": "# Plan\n\n- **Split** it"}, "permission prompt", ["• Split it"]),
        (
            "AskUserQuestion",
            {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]},
            "input needed",
            ["1. A"],
        ),
    ],
)
async def test_the_whole_request_is_shown_with_no_key(t, tool, arguments, waiting_for, expected):
    opened("other", "busy")
    t.prompt("Go")
    t.reply(t.use(tool, **arguments))
    t.save()
    t.register(None, "waiting", waiting_for)
    assert run_json("status")["sessions"][0]["request"]
    async with dashboard() as user:
        await user.sees(*expected)


async def test_a_reply_stays_text_and_its_end_is_in_view():
    finished("api", "filler\n\n" * 200_000 + "<b>[red]x[/red]</b> \x1b]0;t\x07 &#x202e; [a](http://a.example) The end?")
    async with dashboard() as user:
        await user.sees("<b>[red]x[/red]</b> \ufffd]0;t\ufffd \ufffd a (http://a.example) The end?", "lines above")
        assert not any(
            segment.style.link for line in user.app.dashboard.selected._body for segment in line if segment.style
        )


async def test_work_in_progress_shows_its_tasks_and_figures(t):
    t.prompt("Go")
    t.todos(completed=["Read"], in_progress=["Write"])
    t.write("a.py", "one\ntwo\n")
    t.shell("pytest -q", "3 passed")
    t.reply(t.use("Bash", command="make"))
    t.save()
    t.register(None, "busy")
    async with dashboard() as user:
        await user.sees("Now: Bash make", "[x] Read", "[>] Write", "1 file changed +2 −0", "pytest -q passed")


async def test_sessions_sort_by_what_the_user_must_do_and_a_seen_one_becomes_idle():
    opened("working", "busy")
    finished("said", "Done.")
    finished("asked", "Done. Shall I push?")
    stopped = finished("stopped", "Done.")
    stopped.prompt("More")
    stopped.error("API Error: 400 no")
    stopped.save()
    async with dashboard() as user:
        await user.sees("1 stopped · 2 finished", "finished with a question: Shall I push?", "Stopped: API Error")
        assert order(user, ["working", "said", "asked", "stopped"]) == ["stopped", "asked", "said", "working"]
        await user.press("j", "j")
        await user.sees("─ asked · ")
        await user.press("escape")
        await user.sees("○ asked", "1 stopped · 1 finished", "─ stopped · ")
    assert [row["standing"] for row in run_json("status")["sessions"]] == ["stopped", "finished", "working", "idle"]


async def test_the_selection_goes_to_who_needs_you_then_to_an_alarm_but_never_under_the_cursor():
    sessions = {name: opened(name, "busy") for name in ("api", "shop")}
    async with dashboard() as user:
        report(sessions["api"], "waiting")
        await user.sees("─ api · ")
        await user.press("j")
        sessions["shop"].jump()
        sessions["shop"].save(age=0)
        await user.sees("in shop (press n)")
        assert "─ api · " in user.screen
        assert "Healthy" not in user.screen
        await user.press("escape")
        await user.sees("─ shop · ", "Alerts")


async def test_it_says_what_happened_since_the_user_last_looked():
    session = finished("api", "Done.")
    async with dashboard() as user:
        await user.sees("1 finished")
        await user.press("m")
        await user.sees("○ api")
        session.clock = time.time()
        session.turns(3)
        session.save(age=0)
        await user.sees("Since you last looked", "3 turns")


async def test_only_a_turn_that_ends_after_the_start_rings():
    write_settings("notify_wait_seconds = 1")
    finished("old", "Done.")
    async with dashboard() as user:
        await user.sees("1 finished")
        finished("new", "Done.")
        await user.waits_for(lambda: user.rings, "the bell")
        await user.pilot.pause(0.3)
        assert user.rings == 1


def test_a_worktree_is_named_by_its_repository(tmp_path):
    (tmp_path / ".git").write_text("gitdir: /src/shop/.git/worktrees/1\n")
    for folder in (str(tmp_path), "/src/shop/.worktrees/1", "/src/shop.worktrees/1", "/src/shop/.claude/worktrees/1"):
        assert label_for(tmp_path / "a.jsonl", folder).project == "shop"
