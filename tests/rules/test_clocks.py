"""Test verdicts that change with time alone, and that the checker tells the monitor when to check again."""

import time

import pytest

from tipwatch.core.check.checker import SessionChecker
from tipwatch.core.check.environment import Environment


def rewind_under_an_old_bookmark(t):
    t.version = "2.1.293"
    start = t.turns()
    t.note("last-prompt", leafUuid=t.turns(2))
    t.tip = start
    t.turns()


def alternate(t):
    t.clock, t.pace = time.time() - 10, 0
    tips = [t.turns()] * 2
    for turn in range(6):
        t.tip = tips[turn % 2]
        tips[turn % 2] = t.turns()


@pytest.mark.parametrize(
    ("build", "seconds", "before", "after"),
    [(rewind_under_an_old_bookmark, 60, "ok", "warning"), (alternate, 300, "warning", "ok")],
)
def test_a_process_is_presumed_to_run_only_for_a_while(t, monkeypatch, build, seconds, before, after):
    build(t)
    checker = SessionChecker(t.save(age=10), Environment())
    list(checker.catch_up())
    written = t.path.stat().st_mtime
    monkeypatch.setattr(time, "time", lambda: written + 10)
    assert checker.evaluate().health.verdict == before
    assert checker.due - time.monotonic() == pytest.approx(seconds - 10, abs=5)
    monkeypatch.setattr(time, "time", lambda: written + seconds + 5)
    assert checker.evaluate().health.verdict == after
    assert checker.due - time.monotonic() > 86_400  # No check is due until the client's cleanup approaches.
