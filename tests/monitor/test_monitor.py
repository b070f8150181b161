import json
import shutil
import threading
import time
from pathlib import Path

import pytest
import watchfiles

from tests.builder import Transcript, run, run_json
from tests.rules.test_clocks import rewind_under_an_old_bookmark
from tipwatch.core.analysis import next_resume
from tipwatch.core.check import follower
from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.monitor import session_task
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.views import overview


class Running:
    def __init__(self, *focus):
        environment = Environment()
        self.monitor, self.states = Monitor(environment, environment.session_folders, *focus), [DashboardState()]
        self.monitor.on_state = self.states.append
        self.thread = threading.Thread(target=self.monitor.run)

    def __enter__(self):
        self.thread.start()
        self.until(lambda state: state.ready)
        return self

    def __exit__(self, *error):
        self.monitor.stop()
        self.thread.join()

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition(self.states[-1]):
            assert self.thread.is_alive()
            assert time.monotonic() < deadline, self.states[-1].focus
            time.sleep(0.01)
        return self.states[-1]

    def shows(self, path, verdict):
        return self.until(
            lambda b: b.focus and b.focus.health and (b.focus.path, b.focus.health.verdict) == (str(path), verdict)
        )


@pytest.mark.parametrize("wakeups", [True, False])
def test_it_sees_a_root_appear_a_jump_and_the_root_replaced(t, monkeypatch, wakeups):
    if not wakeups:
        monkeypatch.setattr(watchfiles, "watch", lambda *_, **__: 1 / 0)
    with Running() as running:
        t.turns()
        running.shows(t.save(age=0), "ok")
        t.jump()
        running.shows(t.save(age=0), "alarm")
        # Windows does not delete a folder that is being watched.
        shutil.rmtree(folders.config_root(), ignore_errors=True)
        t.tip = None
        t.turns()
        assert running.shows(t.save(age=0), "ok").focus.health.lines == 2


def test_it_follows_a_new_file_until_the_user_picks_one(t):
    t.turns()
    t.save(age=1)
    cleared, third = Transcript(t.folder, seed=1), Transcript(t.folder, seed=2)
    with Running() as running:
        cleared.turns()
        running.shows(cleared.save(age=0), "ok")
        running.monitor.focus(str(t.path))
        running.shows(t.path, "ok")
        third.jump()
        third.save(age=0)
        state = running.until(lambda state: state.alarmed_elsewhere)
        assert state.focus.path == str(t.path)
        assert state.next_needing_attention.path == str(third.path)


def test_a_picked_file_is_followed_when_it_moves_and_missed_when_it_goes(t):
    t.turns()
    with Running(t.save()) as running:
        (moved := t.path.parent.with_name("-elsewhere") / t.path.name).parent.mkdir()
        t.path.rename(moved)
        running.shows(moved, "ok")
        moved.unlink()
        assert "no such file" in running.shows(moved, "unknown").focus.health.problem


def test_a_risk_shows_once_the_file_is_quiet_and_stays_while_it_is_written(t):
    orphan, _ = t.abandon()
    with Running(t.save()) as running:
        t.exit(orphan)
        assert running.shows(t.save(age=0), "warning").focus.health.resume_safety.summary == "loses 3 turns"
        first_unsafe = len(running.states) - 1
        lines = running.states[-1].focus.health.lines
        t.title("More")
        t.save(age=0)
        assert running.until(lambda state: state.focus.health.lines > lines).focus.health.verdict == "warning"
        assert all(state.focus.health.resume_safety.state != "safe" for state in running.states[first_unsafe:])


def test_time_alone_brings_a_warning(t, monkeypatch):
    monkeypatch.setattr(next_resume, "_ASSUMED_RUNNING_SECONDS", 4)
    rewind_under_an_old_bookmark(t)
    with Running(t.save(age=3)) as running:
        running.shows(t.path, "warning")


def test_one_sessions_failure_stops_no_other(t, monkeypatch):
    (broken := Transcript("/srv/broken", seed=1)).turns()
    judge = SessionChecker.evaluate
    monkeypatch.setattr(SessionChecker, "evaluate", lambda self: 1 / 0 if self.path == broken.path else judge(self))
    t.turns()
    broken.save()
    with Running(t.save()) as running:
        t.jump()
        state = running.shows(t.save(age=0), "alarm")
    assert [row.health.problem for row in state.sessions] == ["", "a bug in tipwatch (ZeroDivisionError)"]


def test_a_chain_that_cannot_be_drawn_costs_no_verdict(t, monkeypatch):
    monkeypatch.setattr(overview, "draw_chain", lambda *_: 1 / 0)
    t.jump()
    with Running(t.save()) as running:
        running.shows(t.path, "alarm")
        assert "ZeroDivisionError" in running.until(lambda state: state.overview.failure).overview.failure


def test_a_long_load_shows_the_newest_turns_and_is_never_called_healthy(t, monkeypatch):
    monkeypatch.setattr(session_task, "_LAST_PART", 20_000)
    t.prompt("x" * session_task.MIN_BYTES_FOR_PROGRESS)
    t.turns(50)
    with Running(t.save()) as running:
        first = running.states[1]
        assert first.focus.health.verdict == "unknown"
        assert first.overview.chain[-1].text == "Prompt 50"
        running.shows(t.path, "ok")


def test_two_busy_sessions_of_one_project_do_not_take_turns_on_screen(t):
    other = Transcript(t.folder, seed=1)
    for session, age in ((other, 2), (t, 1)):
        session.turns()
        session.save(age=age)
    with Running() as running:
        other.turns()
        other.save(age=0)
        assert running.until(lambda state: state.sessions[0].path == str(other.path)).focus.path == str(t.path)


def closed_sessions(folder, count):
    sessions = [Transcript(folder, seed) for seed in range(count)]
    for session in sessions:
        session.turns(2)
        session.save()
    return sessions


def verdicts(state):
    return [row.health and row.health.verdict for row in state.sessions]


def test_every_session_is_judged_and_a_second_start_reads_only_the_one_in_focus(tmp_path, monkeypatch):
    closed_sessions(tmp_path, 60)
    with Running() as running:
        running.until(lambda state: verdicts(state) == ["ok"] * 60)
    read, catch_up = set(), SessionChecker.catch_up
    monkeypatch.setattr(SessionChecker, "catch_up", lambda self: read.add(self.path) or catch_up(self))
    with Running() as running:
        running.until(lambda state: verdicts(state) == ["ok"] * 60)
    assert len(read) == 1


def test_an_acknowledgement_elsewhere_reaches_a_session_at_rest(tmp_path):
    troubled, in_focus = closed_sessions(tmp_path, 2)
    troubled.jump()
    troubled.save()
    with Running(in_focus.path) as running:
        running.until(lambda state: "alarm" in verdicts(state))
        run("check", troubled.path, "--acknowledge")
        running.until(lambda state: verdicts(state) == ["ok", "ok"])


def test_hundreds_of_sessions_changing_at_once_are_not_all_open_at_once(tmp_path, monkeypatch):
    sessions = closed_sessions(tmp_path, 200)
    opened, most, open_transcript = [], [0], follower.open_transcript

    def counting(path):
        opened.append(open_transcript(path))
        most[0] = max(most[0], sum(not file.closed for file in opened))
        return opened[-1]

    monkeypatch.setattr(follower, "open_transcript", counting)
    with Running() as running:
        release = threading.Event()
        running.monitor.ask(str(sessions[0].path), lambda *_: release.wait(30))
        for session in sessions:
            session.jump()
            session.save(age=0)
        release.set()
        running.until(lambda state: verdicts(state) == ["alarm"] * 200)
    assert most[0] <= 128


def test_a_healthy_session_at_rest_is_judged_again_when_its_inputs_change(tmp_path):
    resting, in_focus = closed_sessions(tmp_path, 2)
    with Running(in_focus.path) as running:
        running.until(lambda state: verdicts(state) == ["ok", "ok"])
        typed = {"display": "Go", "sessionId": resting.session_id, "timestamp": (time.time() - 100) * 1000}
        (folders.config_root() / "history.jsonl").write_text(f"{json.dumps(typed)}\n" * 2)
        running.until(lambda state: "alarm" in verdicts(state))


def test_the_alarm_comes_back_when_the_repaired_copy_is_deleted(t):
    t.jump()
    copy = run_json("repair", t.save())["path"]
    with Running(t.path) as running:
        running.shows(t.path, "ok")
        Path(copy).unlink()
        running.shows(t.path, "alarm")
