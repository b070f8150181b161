"""Test that checking many sessions gives the same results with a cold cache, a warm cache and a process pool."""

import multiprocessing
import os
import time
from functools import partial
from multiprocessing.process import BaseProcess

import pytest

from tests.builder import Transcript, run, run_json, write_settings
from tests.rules.examples import EXAMPLES
from tipwatch.core.check import batch
from tipwatch.core.check.checker import check_session
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.follower import TranscriptFollower
from tipwatch.core.reader import pool

DAY = 86_400


def aged(path, seconds=60):
    os.utime(path, (time.time() - seconds,) * 2)
    return path


def check(*paths):
    return batch.check_each(list(paths), Environment(), lambda share: None)


def afresh(*paths):
    environment = Environment()
    environment.saving = False
    return [check_session(path, environment).health for path in paths]


@pytest.fixture
def reads(monkeypatch):
    """Return a list that collects the name of each transcript read in this process."""
    names, catch_up = [], TranscriptFollower.catch_up
    monkeypatch.setattr(TranscriptFollower, "catch_up", lambda self: names.append(self.path.name) or catch_up(self))
    return names


@pytest.fixture
def one_of_each_fault(tmp_path):
    paths = []
    for seed, (rule, example) in enumerate(EXAMPLES.items()):
        # The excluded examples depend on a running process or on their own file dates.
        if rule not in ("two-writers", "expiring", "split-session", "shared-file"):
            example(session := Transcript(tmp_path, seed), fault=True)
            paths.append(aged(session.save()))
    return paths


def test_saved_healths_equal_fresh_ones_and_spare_the_reading(one_of_each_fault, reads):
    cold = check(*one_of_each_fault)
    reads.clear()
    assert check(*one_of_each_fault) == cold
    assert reads == []
    assert sum(bool(health.findings) for health in cold) > 15


def test_a_pool_gives_the_same_in_the_same_order(one_of_each_fault, monkeypatch, reads, tmp_path):
    paths = [*one_of_each_fault, tmp_path / "gone.jsonl"]
    monkeypatch.setattr(pool, "MIN_BYTES_FOR_POOL", 0)
    monkeypatch.setattr(pool, "worker_count", lambda: 2)
    pooled = check(*paths)
    assert reads == []
    assert pooled[:-1] == afresh(*one_of_each_fault)
    assert pooled[-1].problem


def dies_in_a_worker(parent, path, on_progress):
    return [path.name] if os.getpid() == parent else os._exit(1)


def test_what_a_broken_pool_leaves_is_done_without_it(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "MIN_BYTES_FOR_POOL", 0)
    monkeypatch.setattr(pool, "worker_count", lambda: 2)
    work = partial(dies_in_a_worker, os.getpid())
    assert list(pool.map_files(work, [tmp_path / "a", tmp_path / "b"], lambda share: None)) == ["a", "b"]


@pytest.mark.parametrize("error", [OSError, RuntimeError])
def test_no_worker_is_left_when_only_some_could_start(monkeypatch, tmp_path, error):
    start = BaseProcess.start

    def start_only_one(process):
        if multiprocessing.active_children():
            raise error
        start(process)

    monkeypatch.setattr(BaseProcess, "start", start_only_one)
    test_what_a_broken_pool_leaves_is_done_without_it(monkeypatch, tmp_path)
    for worker in multiprocessing.active_children():
        worker.join(20)
        is_left = worker.is_alive()
        worker.kill()
        assert not is_left


def new_settings(t, monkeypatch):
    write_settings('[rules]\ntip-jump = "off"')


def an_acknowledgement(t, monkeypatch):
    run("check", t.path, "--acknowledge")


def a_day(t, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + DAY)


def the_clients_settings(t, monkeypatch):
    (t.path.parent.parent.parent / "settings.json").write_text('{"cleanupPeriodDays": 20}')


def a_newer_client(t, monkeypatch):
    (newer := Transcript("/other", seed=9, version="2.1.999")).turns()
    newer.save()


def an_append(t, monkeypatch):
    t.turns()
    t.save()


def a_subagent(t, monkeypatch):
    (folder := t.path.with_suffix("") / "subagents").mkdir(parents=True)
    (folder / "agent-a1.jsonl").write_bytes(b"\x01\x02 no transcript")


def a_namesake(t, monkeypatch):
    (other := t.path.parent.with_name("-elsewhere")).mkdir()
    (other / t.path.name).write_bytes(t.path.read_bytes()[:400])


@pytest.mark.parametrize(
    "change",
    [new_settings, an_acknowledgement, a_day, the_clients_settings, a_newer_client, an_append, a_subagent, a_namesake],
)
def test_a_saved_health_follows(t, monkeypatch, change):
    t.jump()
    before = check(aged(t.save(), 26.5 * DAY))
    change(t, monkeypatch)
    after = check(t.path)
    fresh = afresh(t.path)
    assert after == fresh
    assert fresh != before


def test_a_saved_prediction_follows_the_client_that_is_asked_about(t):
    orphan, _ = t.abandon(turns=2)
    t.exit(orphan)
    aged(t.save())
    for client, lost in [("2.1.358", 2), ("2.1.358", 2), ("2.1.87", 0)]:
        assert run_json("predict", "--client", client)["predictions"][0]["turns_left_out"] == lost


def test_finished_subagents_are_read_once_and_then_only_when_asked_for(t, reads):
    t.turns()
    (folder := t.path.with_suffix("") / "subagents").mkdir(parents=True)
    (agent := t.subagent("a1")).prompt("Look around.")
    agent.reply("Done.")
    (folder / "agent-a1.jsonl").write_bytes(agent.take())
    check_session(t.save(), Environment())
    reads.clear()
    analysis = check_session(t.path, Environment()).analysis
    assert reads == [t.path.name]
    assert [subagent.task for subagent in analysis.family.subagents] == ["Look around."]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_predict_names_a_part_that_could_not_be_checked(t, form):
    t.turns()
    t.save()
    a_subagent(t, None)
    done = run("predict", *form)
    assert done.returncode == 2
    assert "agent-a1.jsonl" in done.stderr
