"""Test that a held prompt comes with a repaired copy to switch to."""

import re
import time

from tests.builder import write_settings
from tests.hooks.test_hook import answer, resume
from tipwatch.core import api
from tipwatch.core.hooks import on_prompt, prepared_copy


def held_reason(t):
    resume(t)
    return answer(t, "UserPromptSubmit")["reason"]


def test_the_copy_is_written_once_and_has_the_good_turns(t):
    orphan, good = t.abandon()
    t.exit(orphan)
    original = t.save().read_bytes()
    (copy,) = {re.search(r"`/resume (\S+)`", held_reason(t))[1] for _ in range(2)}
    assert {path.stem for path in t.path.parent.glob("*.jsonl")} == {t.session_id, copy}
    assert good in api.predict(t.path.with_stem(copy))["sent"]
    assert t.path.read_bytes() == original


def test_resuming_the_original_again_names_both_the_copy_and_the_loss(t):
    t.exit(t.abandon()[0])
    held_reason(t)
    assert re.search(r"old transcript\. This resume left out \d+ finished turns", resume(t)["systemMessage"])


def test_a_setting_turns_it_off(t):
    write_settings("repair_on_hold = false")
    t.exit(t.abandon()[0])
    assert f"run `tipwatch repair {t.session_id}` in a shell, and /resume" in held_reason(t)
    assert list(t.path.parent.glob("*.jsonl")) == [t.path]


def test_a_slow_repair_does_not_cost_the_hold(t, monkeypatch):
    monkeypatch.setattr(on_prompt, "_REPAIR_TIME_FRACTION", 0.05)
    monkeypatch.setattr(prepared_copy, "prepare_copy", lambda *_: time.sleep(30))
    t.exit(t.abandon()[0])
    assert "and /resume the copy" in held_reason(t)


def test_an_editor_gets_the_title_and_the_model_instead_of_a_command(t, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")
    t.tokens = 400_000
    t.exit(t.abandon()[0])
    reason = held_reason(t)
    assert '(repaired)" from the past conversations' in reason
    assert "[1m]" in reason
    assert "/resume" not in reason
