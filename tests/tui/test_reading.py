"""Test the finder, the reader and the key that resumes a conversation."""

import json
import time

from tests.builder import DAY, Transcript
from tests.tui.user import dashboard
from tipwatch.core.client import folders


def conversation(project, title, reply, days_ago=0):
    session = Transcript(f"/srv/{project}", seed=project, clock=time.time() - days_ago * DAY - 60)
    session.prompt(title)
    session.shell("make", f"output of {project}")
    session.reply(reply)
    session.save()
    return session


async def test_the_finder_filters_by_name_then_by_content_and_by_day():
    conversation("shop", "Add paging", "The RSS feed is cached.", days_ago=1)
    conversation("blog", "Add an RSS feed", "Done.", days_ago=3)
    conversation("wiki", "Fix the login", "Done.", days_ago=5)
    async with dashboard() as user:
        await user.sees("closed")
        await user.press("slash")
        await user.sees("Yesterday", "3 conversations", "Fix the login")
        await user.press(*"feed rss")
        await user.sees("Found in the conversation", "2 conversations")
        assert "Fix the login" not in user.screen
        assert user.screen.index("blog") < user.screen.index("shop")
        await user.press(*" yesterday")
        await user.sees("1 conversation ", "is cached", "claude --resume")
        await user.press("ctrl+u", *"role:tool wiki")
        await user.sees("output of wiki")
        await user.press("enter")
        await user.sees("▸ Bash make", "match 1 of", "turn 1 of 1")
        await user.press("question_mark")
        await user.sees("The reader", "Go to the next turn")


async def test_the_finder_lists_what_the_cleanup_deleted():
    conversation("shop", "Add paging", "Done.")
    prompt = {
        "sessionId": "abcd",
        "timestamp": (time.time() - 90 * DAY) * 1000,
        "display": "Fix the feed",
        "project": "/a",
    }
    (folders.config_root() / "history.jsonl").write_text(json.dumps(prompt) + "\n")
    async with dashboard() as user:
        await user.sees("Add paging")
        await user.press("s", *"feed")
        await user.sees("clean-up deleted the transcript", "Fix the feed")


async def test_the_resume_key_offers_a_repair_or_hands_over_the_terminal(t, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: "/bin/stand-in")
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("TIP JUMPED")
        await user.press("R")
        await user.sees("Write a repaired copy")
        await user.press("escape", "a")
        await user.sees("Healthy")
        await user.press("R")
        await user.waits_for(lambda: user.app.return_value == t.path, "the result")


async def test_the_reader_folds_calls_shows_diffs_and_finds_text(t):
    t.prompt("Fix **it**\nsecond line")
    t.shell("make test", "the needle is here")
    t.reply(call := t.use("Edit", file_path=f"{t.folder}/a.py", old_string="x = 1", new_string="x = 2"))
    t.result(call)
    t.reply("- Done")
    t.compact()
    t.turns(300)
    t.save()
    async with dashboard() as user:
        await user.sees("Reply 300")
        await user.press("b")
        await user.sees("turn 301 of 301")
        await user.press("left_square_bracket", "left_square_bracket")
        await user.sees("turn 300 of 301")
        await user.press("g")
        await user.sees("Fix it", "▸ Bash make test", "+ x = 2", "• Done", "only a summary of this", "◆ Compacted")
        assert "needle" not in user.screen
        assert "it second" not in user.screen
        await user.press("G", "slash", *"needle", "enter")
        await user.sees("the needle is here", "match 1 of 1")
        await user.press("J")
        await user.sees('"tool_result"')
        await user.press("escape", *["space"] * 70)
        await user.sees("Reply 300")
        assert len(user.app.screen.text.passage.blocks) < 300


async def test_the_reader_follows_a_live_session(t):
    t.turns(30)
    t.save()
    async with dashboard() as user:
        await user.sees("Reply 30")
        await user.press("b")
        await user.sees("turn 30 of 30")
        t.turns()
        t.save(age=0)
        await user.sees("Reply 31", "turn 31 of 31")
        await user.pilot.resize_terminal(60, 12)
        await user.waits_for(lambda: "Reply 26" not in user.screen and "Reply 31" in user.screen, "the end")
        await user.pilot.resize_terminal(120, 60)
        await user.sees("Reply 23", "Reply 31")


async def test_an_alarm_leads_to_both_branches_side_by_side(t):
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("TIP JUMPED")
        await user.press("enter", "s")
        await user.sees("The model cannot see this: 3 turns", "The model is on this branch: 2 turns", "Prompt 7")
        assert any("Prompt 4" in line and "Prompt 3" in line for line in user.screen.splitlines())
        assert "Prompt 2" not in user.screen
