"""Test that pins reach the model exactly once, and that every accepted pin fits."""

import pytest

from tests.builder import run
from tests.hooks.test_hook import answer, resume, told
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.pins import Pin, add_pin
from tipwatch.core.errors import TipwatchError
from tipwatch.core.store.journal import Journal


@pytest.fixture
def pinned(t):
    prompt = t.prompt("Never touch the ledger.")
    t.reply("Understood.")
    run("context", t.save(), "--pin", t.line_of(prompt))
    t.compact()
    t.turns()
    return t


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_resume_repeats_a_pin_only_if_the_client_did_not_save_it(pinned, is_saved):
    text = told(answer(pinned, "UserPromptSubmit"))
    if is_saved:
        pinned.link("attachment", attachment={"type": "hook_additional_context", "content": [text]})
    pinned.turns()
    resume(pinned)
    assert (answer(pinned, "UserPromptSubmit") is None) == is_saved


@pytest.mark.parametrize("event", ["UserPromptSubmit", "SessionStart"])
def test_pins_are_given_when_the_journal_cannot_be_written(pinned, monkeypatch, event):
    def fail(*_):
        raise TipwatchError("the disk is full")

    monkeypatch.setattr(Journal, "add", fail)
    assert "ledger" in told(answer(pinned, event, source="compact"))


def test_every_accepted_pin_comes_back(t):
    for number in range(330):
        t.prompt(f"Keep rule number {number:03}.")
    t.reply("Understood.")
    session, pins = t.examine().session, []
    with pytest.raises(TipwatchError, match="would not fit"):
        for row in range(330):
            add_pin(session, Environment().journal(t.session_id), pins, row)
            pins.append(Pin("", session.content(row).text, row))
    assert told(answer(t, "SessionStart", source="compact")).count("Keep rule") == len(pins) > 100
