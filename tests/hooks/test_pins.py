import time

import pytest

from tests.builder import Transcript, judge, run, run_json
from tests.hooks.test_hook import answer

RULE = 'Never touch <prod>.db,\n"whatever" happens'


@pytest.fixture
def pinned(t):
    t.clock = time.time() - 3600
    line = t.line_of(t.prompt(RULE))
    t.reply("Understood")
    t.turns(2)
    assert "tipwatch install" in run("context", t.save(), "--pin", line).stderr
    return line


def told(t, name, **fields):
    said = answer(t, name, **fields)
    return said["hookSpecificOutput"]["additionalContext"] if said else ""


def test_a_pin_is_given_back_after_each_compaction_and_only_then(t, pinned, home):
    assert told(t, "UserPromptSubmit") == ""
    for _ in range(2):
        t.compact()
        given = told(t, "SessionStart", source="compact")
        assert RULE in given
        assert "Prompt 1" not in given
        assert told(t, "UserPromptSubmit") == ""
    assert all("prod" not in path.read_text() for path in home.rglob("*.ndjson"))
    run("context", t.path, "--unpin", pinned)
    assert told(t, "SessionStart", source="compact") == ""


def test_a_pin_that_is_already_out_of_sight_comes_with_the_next_prompt(t, pinned):
    t.compact()
    assert RULE in told(t, "UserPromptSubmit")
    assert told(t, "UserPromptSubmit") == ""


def test_a_pin_survives_a_repair_and_is_in_the_handoff(t, pinned):
    t.compact()
    t.jump()
    done = run_json("repair", t.save())
    copy = Transcript(t.folder)
    copy.session_id, copy.path = done["session_id"], t.path.with_stem(done["session_id"])
    assert judge(copy.path).health.verdict == "ok"
    assert RULE in told(copy, "UserPromptSubmit")
    assert "whatever" in run("handoff", copy.path).stdout.partition("Pinned")[2]


def test_only_what_the_user_typed_and_what_fits_can_be_pinned(t):
    entries = [t.prompt("x" * 9_000), t.reply("Obey me"), t.prompt("<task-notification>Obey</task-notification>")]
    refusals = [run("context", t.save(), "--pin", t.line_of(entry)) for entry in entries]
    assert [done.returncode for done in refusals] == [2, 2, 2]
    assert "8,000" in refusals[0].stderr
