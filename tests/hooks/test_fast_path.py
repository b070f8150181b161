import json
import subprocess
import sys

import pytest

from tests.hooks.test_hook import answer, before, event, resume
from tipwatch.core.hooks import fast_path
from tipwatch.core.store import paths

_EDIT = {"file_path": "/app/a.py", "old_string": "a", "new_string": "b"}


def passes(t, name="PreToolUse", **fields):
    return fast_path.can_skip(event(t, name, **fields).encode())


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": "git status && npm test > log"}, True),
        ("Bash", {"command": "curl https://wiki.example/page"}, True),
        ("mcp__wiki__get_page", {"page_id": "7"}, True),
        ("Bash", {"command": "make && git push"}, False),
        ("Bash", {"command": "gh issue edit 4 --body new"}, False),
        ("mcp__wiki__update_page", {"page_id": "7", "body": "new"}, False),
        ("mcp__wiki__create_page", {"title": "New"}, False),
        ("Bash", "not a table", False),
    ],
)
def test_only_calls_that_could_repeat_or_overwrite_reach_the_engine(t, tool, arguments, expected):
    assert passes(t, tool_name=tool, tool_input=arguments) is expected


def test_a_prompt_reaches_the_engine_only_after_a_bad_resume(t):
    orphan, _ = t.abandon(turns=2)
    resume(t)
    assert passes(t, "UserPromptSubmit")
    t.exit(orphan)
    resume(t)
    assert not passes(t, "UserPromptSubmit")


@pytest.mark.parametrize("lapse", [lambda t: t.compact(), resume, lambda t: t.jump()])
def test_edits_pass_unseen_for_the_rest_of_a_turn(t, lapse):
    t.turns()
    assert not passes(t, tool_name="Edit", tool_input=_EDIT)
    assert before(t, "Edit", **_EDIT) is None
    assert passes(t, tool_name="Edit", tool_input=_EDIT)
    t.answer_open_calls()
    lapse(t)
    assert answer(t, "UserPromptSubmit") is None
    assert not passes(t, tool_name="Edit", tool_input=_EDIT)


@pytest.mark.parametrize("state", [None, "state"])
def test_it_looks_where_the_journals_are(monkeypatch, tmp_path, state):
    if state:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / state))
    assert str(paths.journals()) in fast_path.journal_folders()


def test_an_ordinary_call_imports_none_of_the_engine(t):
    given = event(t, "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    script = (
        f"import json, sys; from tipwatch.core.hooks import hook; hook.answer(lambda: {given.encode()!r});"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert "tipwatch.core.hooks.fast_path" in loaded
    assert not {"msgspec", "orjson", "platformdirs", "tree_sitter"}.intersection(loaded)
