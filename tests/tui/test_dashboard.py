import json
import threading
from pathlib import Path

import pytest
from textual import events

from tests.builder import Transcript, not_on_windows, write_settings
from tests.rules.examples import EXAMPLES
from tests.tui.user import HOSTILE, dashboard
from tipwatch.core.check.environment import Environment
from tipwatch.core.demo.stage import Demo
from tipwatch.core.model.session import Session
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.views import details
from tipwatch.tui.app import Tipwatch


async def test_an_alarm_rings_once_and_acknowledging_is_remembered(t):
    t.turns()
    t.save()
    async with dashboard() as user:
        await user.sees("● Healthy", "Chain of turns: intact", "Prompt 1")
        t.jump()
        t.save(age=0)
        await user.sees("TIP JUMPED BACK 3 turns", "LOST")
        t.turns()
        t.save(age=0)
        await user.sees("Prompt 9")
        assert user.rings == 1
        await user.press("a")
        await user.sees("● Healthy", "Acknowledged. Press u")
        await user.press("u")
        await user.sees("TIP JUMPED")
        await user.press("A")
        await user.sees("● Healthy")
    assert t.examine().health.verdict == "ok"


@pytest.mark.parametrize("size", [(40, 20), (60, 40), (80, 24)])
async def test_an_old_alarm_is_legible_at_any_size_and_does_not_ring(t, size):
    t.jump()
    t.save()
    async with dashboard(size) as user:
        await user.sees("✖ TIP JUMPED BACK 3 turns", "LOST", "q quit")
        assert user.rings == 0


async def test_the_bell_can_be_turned_off(t):
    write_settings('notify = "off"')
    async with dashboard() as user:
        await user.sees("No Claude Code sessions yet", "demo")
        t.jump()
        t.save(age=0)
        await user.sees("TIP JUMPED")
        assert user.rings == 0


async def test_the_demo_warns_then_alarms_and_gets_all_the_way_back(tmp_path):
    demo = Demo(tmp_path)
    scenes = demo.scenes()
    async with dashboard(environment=demo.environment(), focus=demo.main) as user:
        while next(scenes) < 2:
            pass
        await user.sees("NEXT RESUME UNSAFE", "loses 8 turns")
        list(scenes)
        await user.sees("TIP JUMPED")
        await user.press("enter")
        await user.sees("Where you were", "They are in keys.py", "8 turns", "the lost turns changed it too")
        await user.press("r")
        await user.sees("(•) Write a repaired copy", "[x] keys.py", "[x] menu.py")
        await user.press(*"jj")
        await user.sees("-# Written from an old idea")
        await user.press("space", "enter")
        await user.sees("claude --resume", "restored    menu.py", "left alone  keys.py", "tipwatch install")
        await user.press("u")
        await user.sees("undone      menu.py")
        assert "old idea" in (tmp_path / "app" / "menu.py").read_text()
        await user.press("escape")
        await user.sees("Repaired as")
    assert "old idea" in (tmp_path / "app" / "keys.py").read_text()
    assert len(list(demo.main.parent.glob("*.jsonl"))) == 2


async def test_enter_never_does_another_way_than_the_one_described(t):
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("TIP JUMPED")
        await user.press("enter")
        await user.sees("Where you were")
        await user.press("r")
        await user.sees("(•) Write a repaired copy")
        await user.press("j", "j", "enter")
        await user.sees("(•) Heal it in place", "keeps its id")
        await user.press("enter")
        await user.sees("● Healed")
    assert list(t.path.parent.glob("*.jsonl")) == [t.path]


async def test_a_small_step_back_is_shown_calmly_and_can_be_inspected(t):
    EXAMPLES["rewind"](t, fault=True)
    t.snapshots(12)
    t.save()
    async with dashboard() as user:
        await user.sees("● Healthy", "Went back 1 turn. If you did not rewind, press Enter.")
        await user.press("enter")
        await user.sees("Where it continued from", "Prompt 3")


async def test_an_alarm_elsewhere_shows_and_n_goes_to_it(t):
    t.turns()
    t.save()
    t.register(None, "idle")
    async with dashboard() as user:
        await user.sees("● Healthy")
        (other := Transcript("/srv/shop", seed=1)).jump()
        other.save(age=0)
        await user.sees("✖ TIP JUMPED BACK 3 turns in shop", "LOST")
        await user.press("j", "g", "enter")
        await user.sees("in shop (press n)", "f auto-select")
        await user.press("n")
        await user.sees("LOST")


@pytest.mark.parametrize("size", [(120, 36), (40, 20)])
async def test_hostile_text_stays_text_on_every_screen(t, size, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    t.title(HOSTILE)
    t.folder = t.model = HOSTILE
    t.tip, _ = t.abandon()
    t.prompt(HOSTILE)
    t.tool(f"mcp__{HOSTILE}__get", id=HOSTILE)
    t.write(HOSTILE, HOSTILE)
    t.tool("TaskCreate", "Task #1 created", subject=HOSTILE)
    t.reply(HOSTILE)
    t.save()
    screens = {
        "enter": "Where you were",
        "b": "turn 4 of 4",
        "d": "Cache",
        "l": "pending",
        "c": "Sessions",
        "question_mark": "Dashboard",
    }
    async with dashboard(size) as user:
        await user.sees("LOST", "[/nope]")
        for key, text in screens.items():
            await user.press(key)
            await user.sees(text)
            assert "\x1b" not in user.screen
            await user.press("t", "escape")
        await user.press("s", *"nope")
        await user.sees("1 conversation", "[/nope]")
        await user.press("enter")
        await user.sees("of 4")
        assert "\x1b" not in user.screen


async def test_painting_reads_no_files(t, monkeypatch):
    readers = set()
    read = Session.raw
    monkeypatch.setattr(Session, "raw", lambda *given: readers.add(threading.current_thread().name) or read(*given))
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("LOST", "Prompt 7")
        for keys, text in ((["enter"], "Prompt 5"), (["b"], "Reply 6"), (["J"], "parentUuid")):
            await user.press(*keys)
            await user.sees(text)
    assert readers == {"monitor"}


async def test_a_failure_behind_a_screen_is_a_message_and_no_crash(t, monkeypatch):
    monkeypatch.setattr(details, "details", lambda _: {}["PRIVATE"])
    t.turns()
    t.save()
    async with dashboard() as user:
        await user.sees("● Healthy")
        await user.press("d")
        await user.sees("a bug in tipwatch (KeyError)")


@not_on_windows("the current folder cannot be deleted there")
async def test_exporting_from_a_deleted_folder_says_so(t, tmp_path, monkeypatch):
    t.turns()
    t.save()
    (gone := tmp_path / "worktree").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    async with dashboard() as user:
        await user.sees("● Healthy")
        await user.press("e", "enter")
        await user.sees("deleted")


async def test_e_exports_a_snapshot(t):
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("LOST")
        await user.press("e", "j", "j", "enter")
        await user.sees("Exported")
    (written,) = Path().glob("tipwatch-*.json")
    assert json.loads(written.read_text())["verdict"] == "alarm"


async def test_a_dead_monitor_ends_the_dashboard_and_quotes_nothing(monkeypatch, capsys):
    monkeypatch.setattr(Monitor, "run", lambda _: {}["PRIVATE"])
    environment = Environment()
    app = Tipwatch(Monitor(environment, environment.session_folders))
    await app.run_async(headless=True)
    said = "".join(capsys.readouterr())
    assert app.return_code == 2
    assert "KeyError" in said
    assert "PRIVATE" not in said


async def test_typing_straight_after_a_slash_runs_no_keys(t):
    t.jump()
    t.save()
    async with dashboard() as user:
        await user.sees("LOST")
        for key, character in (("slash", "/"), ("a", "a"), ("q", "q")):
            user.app.post_message(events.Key(key, character))
        await user.sees("None match", "aq")
    assert t.examine().health.verdict == "alarm"


@pytest.mark.parametrize("keys", [("enter", "b"), ("enter", "r"), ("b", "k")])
async def test_a_page_survives_a_rewrite_of_its_file(t, keys):
    t.jump()
    data = t.save().read_bytes()
    async with dashboard() as user:
        await user.sees("LOST")
        await user.press(keys[0])
        await user.sees("Reply")
        t.path.write_bytes(data[: data.index(b"\n") + 1])
        await user.waits_for(lambda: user.app.dashboard.health.lines == 1, "the rewrite")
        await user.press(keys[1])
        await user.sees("has been rewritten")


async def test_any_size_at_all_is_survived(t):
    t.jump()
    t.save()
    async with dashboard((40, 20)) as user:
        await user.sees("LOST")
        for size in ((4, 20), (1, 1), (80, 24)):
            await user.pilot.resize_terminal(*size)
        await user.sees("LOST", "Sessions")


async def test_the_cursor_names_each_rise_and_a_compaction_can_be_audited_and_pinned(t):
    t.prompt(f"Never touch prod.db. {HOSTILE}")
    t.read("schema.sql", "x" * 30_000)
    t.tokens += 19_000
    t.reply("Done")
    t.compact(f"# The summary\nOf little. {HOSTILE}", after=9_000)
    t.turns(2)
    t.save()
    async with dashboard() as user:
        await user.sees("Not in the summary: 1 prompt")
        await user.press("x")
        await user.sees("request 4 of 4")
        await user.press("H")
        await user.sees("-30k  a compaction")
        await user.press("left")
        await user.sees("+19k  Read schema.sql", "files read")
        await user.press("right")
        await user.sees("a compaction")
        await user.press("enter")
        await user.sees("Standing instructions not in the summary", "Of little.")
        await user.press("p")
        await user.sees("pinned", "tipwatch install")
        assert "\x1b" not in user.screen
