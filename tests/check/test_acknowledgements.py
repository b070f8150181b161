"""Test that an acknowledgement covers only one episode of a fault."""

import os

from tests.builder import DAY
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.new_findings import FindingTracker
from tipwatch.core.store.journal import Acknowledged


def verdict(t):
    return t.examine().health.verdict


def test_a_risk_that_clears_and_comes_back_rings_again(t):
    news = FindingTracker()
    orphan, _ = t.abandon(turns=1)
    t.exit(orphan)
    assert "resume-risk" in [finding.rule for finding in news.take(t.examine().health)]
    t.acknowledge()
    t.exit(orphan)  # A client writes its bookmark more than once.
    assert verdict(t) == "ok"
    assert news.take(t.examine().health) == []
    t.exit(t.turns(100))
    assert verdict(t) == "ok"
    t.exit(orphan)
    assert verdict(t) == "warning"
    assert [finding.evidence["turns_lost"] for finding in news.take(t.examine().health)] == [101]


def test_a_risk_that_only_grows_stays_acknowledged_but_is_never_called_safe(t):
    t.version = "2.1.87"
    t.turns(2)
    t.clock -= DAY
    t.turns()
    t.acknowledge()
    t.turns(5)
    health = t.examine().health
    assert health.verdict == "ok"
    assert health.resume_safety.summary == "loses 6 turns"


def test_an_acknowledgement_of_release_0_1_covers_only_the_episode_that_it_is_first_seen_with(t):
    orphan, _ = t.abandon(turns=1)
    t.exit(orphan)
    (risk,) = t.found("resume-risk")
    Environment().journal(t.session_id).add(Acknowledged(*risk.key))
    assert verdict(t) == "ok"
    t.turns(100)
    t.exit(orphan)
    assert verdict(t) == "warning"


def test_another_second_process_rings_again(t, other_pid):
    t.turns()
    t.register()
    second = t.register(os.getppid())
    t.acknowledge()
    t.turns()
    assert verdict(t) == "ok"
    second.unlink()
    t.register(other_pid)
    assert verdict(t) == "warning"


def test_turns_that_alternate_again_after_an_exit_are_another_finding(t):
    for _ in range(2):
        tips = [t.turns()] * 2
        for turn in range(6):
            t.tip = tips[turn % 2]
            tips[turn % 2] = t.turns()
        t.exit(t.tip)
    assert len(t.found("two-writers")) == 2
