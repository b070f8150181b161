import os
import sys

import psutil
import pytest

from tests.builder import has_mode, judge, outline, write_settings
from tipwatch.core.check import follower as following
from tipwatch.core.check.follower import TranscriptFollower, read_session
from tipwatch.core.reader import checkpoint, scan, workers
from tipwatch.core.store import cache
from tipwatch.core.store.saved_index import SAVED_INDEXES
from tipwatch.core.system import children


def caught_up(follower):
    list(follower.catch_up())
    return follower.session


def assert_as_if_fresh(session):
    fresh = read_session(session.path, saving=False)
    assert session.index == fresh.index
    assert session.tree == fresh.tree


def replace(path, data):
    path.with_suffix(".new").write_bytes(data)
    path.with_suffix(".new").replace(path)


CHANGES = {
    "truncated": lambda path, data: path.write_bytes(data[: data.index(b"\n") + 1]),
    "emptied": lambda path, data: path.write_bytes(b""),
    "rewritten to the same size": lambda path, data: path.write_bytes(data.replace(b'"assistant"', b'"assistanz"')),
    "rewritten and longer": lambda path, data: path.write_bytes(data[data.index(b"\n") + 1 :] + data),
    "replaced": lambda path, data: replace(path, data[data.index(b"\n") + 1 :]),
    "appended to": lambda path, data: path.write_bytes(data + data),
}


@pytest.fixture
def saving(monkeypatch):
    monkeypatch.setattr(following, "MIN_BYTES_TO_CACHE", 1)


@pytest.mark.parametrize("change", CHANGES)
def test_it_follows_any_change(t, change):
    t.jump()
    follower = TranscriptFollower(t.save())
    caught_up(follower)
    CHANGES[change](t.path, t.path.read_bytes())
    assert_as_if_fresh(caught_up(follower))


def test_a_half_written_line_is_damage_only_until_the_rest_comes(t):
    t.turns(2)
    data = t.take()
    follower = TranscriptFollower(t.save(data[:-30]))
    assert not caught_up(follower).index.damage
    follower.settle()
    assert follower.session.index.damage
    t.save(data[-30:])
    assert_as_if_fresh(caught_up(follower))


def test_a_rewrite_during_a_long_read_is_noticed(t, monkeypatch):
    monkeypatch.setattr(workers, "RANGE", 500)
    t.turns(6)
    follower = TranscriptFollower(t.save())
    reading = follower.catch_up()
    next(reading)
    t.path.write_bytes(t.path.read_bytes().replace(b'"user"', b'"uzer"'))
    list(reading)
    assert_as_if_fresh(follower.session)


@pytest.fixture(params=["fork", "spawn"])
def alone(request, t, monkeypatch):
    """Return a session that spans several scan ranges, read by a single process. Later reads use two workers."""
    if request.param == "fork" and sys.platform != "linux":
        pytest.skip("workers are forked only on Linux")
    for _ in range(4):
        t.jump()
        t.prompt("x" * (scan.RANGE * 2 // 3))
    session = read_session(t.save(), saving=False)
    monkeypatch.setattr(workers, "MIN_BYTES_FOR_WORKERS", 0)
    monkeypatch.setattr(workers, "can_fork", lambda: request.param == "fork")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    return session


def test_workers_give_the_same_model(alone, monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr(workers, "scan", lambda *range_: None if os.getpid() == parent else scan.scan(*range_))
    together = read_session(alone.path, saving=False)
    assert together.index == alone.index
    assert together.tree == alone.tree


@pytest.mark.parametrize("failure", ["at work", "to start"])
def test_workers_may_fail(alone, monkeypatch, failure):
    def refuse():
        raise BlockingIOError

    if failure == "at work":
        monkeypatch.setattr(workers, "_work", lambda *_: 1 / 0)
        monkeypatch.setattr(workers, "__name__", "no_such_module")
    else:
        monkeypatch.setattr(os, "fork", refuse, raising=False)
        monkeypatch.setattr(sys, "executable", "/no/such/python")
    together = read_session(alone.path, saving=False)
    assert together.index == alone.index
    assert together.tree == alone.tree


def test_a_read_that_is_given_up_leaves_no_worker(alone, t, monkeypatch):
    monkeypatch.setattr(children, "_PIPE_SIZE", 4096)
    for _ in range(2):  # Each worker produces more output than its pipe holds, so neither can exit early.
        t.turns(400)
        t.prompt("x" * scan.RANGE)
    t.save()
    before = psutil.Process().children()
    reading = TranscriptFollower(alone.path, saving=False).catch_up()
    next(reading)
    assert len(psutil.Process().children()) == len(before) + 2
    reading.close()
    assert psutil.Process().children() == before


def test_a_saved_index_spares_what_was_read(t, saving, monkeypatch):
    t.jump()
    read_session(t.save())
    size, starts = t.path.stat().st_size, []
    monkeypatch.setattr(following, "batches", lambda *range_: starts.append(range_[1]) or workers.batches(*range_))
    t.turns()
    session = read_session(t.save())
    assert starts == [size]
    assert_as_if_fresh(session)


@pytest.mark.parametrize("change", CHANGES)
def test_a_saved_index_never_outlives_its_bytes(t, saving, change):
    t.jump()
    read_session(t.save())
    CHANGES[change](t.path, t.path.read_bytes())
    assert_as_if_fresh(read_session(t.path))


def test_a_saved_index_is_private_and_holds_no_prose(t, saving):
    t.prompt("CONFIDENTIAL")
    t.shell("echo CONFIDENTIAL", "CONFIDENTIAL")
    read_session(t.save())
    (saved,) = SAVED_INDEXES.folder.iterdir()
    assert has_mode(saved, 0o600)
    assert has_mode(saved.parent, 0o700)
    assert b"CONFIDENTIAL" not in saved.read_bytes()


def test_a_saved_index_that_is_damaged_or_of_other_code_is_not_used(t, saving, monkeypatch):
    t.jump()
    read_session(t.save())
    (saved,) = SAVED_INDEXES.folder.iterdir()
    good = saved.read_bytes()
    assert SAVED_INDEXES.load(t.path)
    saved.write_bytes(good.replace(t.tip.encode(), t.new_id().encode()))
    assert SAVED_INDEXES.load(t.path) is None
    saved.write_bytes(good)
    monkeypatch.setattr(SAVED_INDEXES, "code_version", 12345678)
    assert SAVED_INDEXES.load(t.path) is None


def test_new_settings_apply_to_a_saved_index(t, saving):
    t.turns()
    t.snapshots(5)
    assert t.found("snapshot-burst") == []
    write_settings("[thresholds]\nburst_snapshots = 5")
    assert len(t.found("snapshot-burst")) == 1


def test_saved_indexes_stay_within_their_budget(t, saving, monkeypatch):
    monkeypatch.setattr(cache, "BUDGET", 4000)
    for seed in range(8):
        (session := type(t)(t.folder, seed)).turns()
        read_session(session.save())
    assert 0 < sum(path.stat().st_size for path in SAVED_INDEXES.folder.iterdir()) <= 4000


def test_everything_works_with_no_writable_cache(t, saving, home):
    t.jump()
    expected = outline(t.examine().health.findings)
    SAVED_INDEXES.folder.parent.parent.rename(home / "moved")
    SAVED_INDEXES.folder.parent.parent.touch()
    assert outline(judge(t.path).health.findings) == expected


def test_an_edit_between_the_samples_of_a_large_file_is_noticed(t, monkeypatch):
    monkeypatch.setattr(checkpoint, "_HASHED_WHOLE", 0)
    monkeypatch.setattr(checkpoint, "_SAMPLES", 1)
    t.turns(40)
    follower = TranscriptFollower(t.save())
    caught_up(follower)
    t.path.write_bytes(t.path.read_bytes().replace(b'"Reply 20"', b'"        "'))
    assert_as_if_fresh(caught_up(follower))


def test_a_call_that_is_written_again_keeps_its_own_result(t):
    t.prompt("Commit")
    t.reply(call := t.use("Bash", command="git commit"))
    t.result(call)
    follower = TranscriptFollower(t.save())
    caught_up(follower)
    t.reply(call)
    t.result(call)
    t.save()
    session = caught_up(follower)
    assert [each.result for each in session.index.calls] == [2, 4]
    assert_as_if_fresh(session)
