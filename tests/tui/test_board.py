"""Test the board of open sessions, and the notification that a session is waiting for the user."""

import time

from hypothesis import given
from hypothesis import strategies as st

from tests.builder import Transcript, write_settings
from tests.tui.user import dashboard
from tipwatch.tui.panes.heights import BORDER, Heights, allocate_heights


def opened(project, status, *, seed=None, title="", waited=0):
    session = Transcript(f"/srv/{project}", seed=seed or project)
    session.title(title or f"Work on {project}")
    session.turns()
    session.prompt("Push it")
    session.reply(session.use("Bash", command="git push"))
    session.save()
    report(session, status, waited)
    return session


def report(session, status, waited=0):
    session.register(None, status, "permission prompt" if status == "waiting" else "", time.time() - waited)


def order(user, projects):
    board = user.screen.partition("Sessions")[2]
    return sorted(projects, key=board.index)


async def test_a_session_that_waits_comes_first_but_no_row_moves_under_the_cursor():
    sessions = {name: opened(name, "busy") for name in ("api", "shop", "wiki")}
    async with dashboard() as user:
        await user.sees("Work on api", "Work on shop", "Work on wiki")
        *_, last = before = order(user, sessions)
        await user.press("j")
        report(sessions[last], "waiting")
        await user.sees(f"{last} needs you", "needs permission: git push")
        assert order(user, sessions) == before
        await user.press("escape")
        await user.waits_for(lambda: order(user, sessions)[0] == last, "the waiting session on top")
        assert "Alerts" not in user.screen
        assert user.rings == 0


async def test_six_sessions_keep_their_lines_in_forty_columns():
    names = ("api", "shop", "wiki", "docs", "infra")
    for name in names:
        opened(name, "idle")
    opened("pay", "waiting", waited=240)
    async with dashboard((40, 20)) as user:
        await user.sees("◐ pay", *(f"○ {name}" for name in names), "Wants to run")
        assert "pay needs you" in user.screen.splitlines()[0]


async def test_namesakes_can_be_told_apart():
    twins = [opened("api", "idle", seed=seed, title="Add paging") for seed in (1, 2)]
    async with dashboard() as user:
        await user.sees(*(f"Add paging {twin.session_id[:4]}" for twin in twins))


async def test_a_closed_session_leaves_the_board_and_a_new_one_joins_it(t):
    t.turns()
    t.save()
    entry = opened("api", "busy").register(None, "busy")
    async with dashboard() as user:
        await user.sees("▶ api")
        entry.unlink()
        Transcript("/srv/fresh", seed=5).register(None, "idle")
        await user.sees("1 closed session", "fresh", "no prompt yet")


async def test_enter_on_a_subagent_opens_it():
    agent = opened("api", "busy").subagent()
    agent.prompt("Look for races")
    agent.reply("Reading the cart first.", agent.use_read("cart.py"))
    agent.save()
    async with dashboard() as user:
        await user.sees("Look for races", "Read cart.py")
        await user.press("j", "j", "enter")
        await user.sees("Reading the cart first.")


async def test_a_long_wait_rings_once():
    write_settings("notify_wait_seconds = 60")
    opened("api", "waiting", waited=5)
    late = opened("shop", "waiting", waited=90)
    async with dashboard() as user:
        await user.waits_for(lambda: user.rings, "the bell")
        late.title("Renamed")
        late.save(age=0)
        await user.sees("Renamed")
        assert user.rings == 1


async def test_the_palette_finds_a_screen():
    opened("api", "idle")
    async with dashboard() as user:
        await user.sees("Prompt 1")
        await user.press("colon", *"cache")
        await user.sees("Key: d")
        await user.press("enter")
        await user.sees("Cache")


@given(st.integers(0, 80), st.lists(st.integers(0, 60), min_size=5, max_size=5), st.integers(1, 12), st.booleans())
def test_the_panes_fill_the_height_and_sessions_come_before_the_chart(total, lines, sessions, is_stacked):
    wanted = Heights(*lines)._replace(board=sessions + lines[1])
    heights = allocate_heights(total, wanted, min_board=sessions, is_stacked=is_stacked)
    assert sum(heights) - (0 if is_stacked else heights.chart) == total
    assert bool(heights.alerts) == bool(wanted.alerts) or total < 3
    assert heights.board >= sessions + BORDER or not (heights.chart or heights.chain)
