"""Test that every command reports the same context size."""

import pytest

from tests.builder import run, run_json


def sizes(path):
    return run_json("check", path)["sessions"][0]["context"]["tokens"], run_json("context", path)["tokens"]


@pytest.mark.parametrize("recorded", [3_000, 0], ids=["with postTokens", "without"])
def test_after_a_compaction_the_size_includes_the_setup(t, recorded):
    t.tokens = 50_000
    t.turns()
    t.tokens = 150_000
    t.turns()
    t.compact("word " * 1800, after=recorded)
    by_check, by_context = sizes(t.save())
    assert by_check == by_context
    assert by_context == pytest.approx(53_000, abs=300)
    report = run_json("context", t.path)
    assert [part["kind"] for part in report["parts"]] == ["system prompt and tools", "summary"]
    assert report["compactions"][0]["after"] == by_check


def test_a_compaction_on_another_branch_does_not_count(t):
    old = t.turns()
    t.tokens = 150_000
    good = t.turns(25)
    expected = t.tokens - t.growth
    t.tip, t.tokens = old, 21_000
    t.turns()
    t.compact(after=4_000)
    t.turns()
    assert run("repair", t.save(), "--in-place", "--tip", good).returncode == 0
    assert sizes(t.path) == (expected, expected)


def test_the_room_left_is_that_of_the_line_asked_about(t):
    t.turns()
    t.tokens = 150_000
    t.turns()
    report = run_json("context", t.save(), "--at", 2)
    assert report["tokens"] == 20_000
    assert report["tokens_left"] == report["compacts_at"] - 20_000
