"""Test that the rules, the hook, the handoff and skeleton exports agree on what a shell command does."""

import pytest

from tests.builder import HOUR, judge, outline, run
from tests.hooks.test_hook import before
from tipwatch.core.handoff.document import write_handoff

PAGE = "https://wiki.example/pages/7"


def side_effects_in_handoff(t):
    return write_handoff(t.examine()).partition("## Side effects")[2].partition("\n## ")[0]


@pytest.mark.parametrize("command", ["GH_REPO=o/r gh pr create --fill", "timeout 9 git push", "kubectl apply -f a"])
def test_a_side_effect_is_seen_everywhere(t, tmp_path, command):
    t.prompt("Ship it")
    t.shell(command)
    assert command.split()[-1] in side_effects_in_handoff(t)
    t.compact()
    assert before(t, "Bash", command=command) is not None
    t.answer_open_calls()
    assert len(t.found("repeated-work")) == 1
    run("export", t.path, "--format", "skeleton", "--out", skeleton := tmp_path / "skeleton.jsonl")
    assert outline(t.found("repeated-work"))[0] in outline(judge(skeleton).health.findings)


@pytest.mark.parametrize(
    ("tool", "between", "is_repeat"),
    [
        ("Bash", "git log --format=%s", True),
        ("Bash", "echo 'unclosed", False),
        ("PowerShell", "Set-Content a 1", False),
    ],
)
def test_an_unknown_command_may_have_made_something_new_to_push(t, tool, between, is_repeat):
    t.prompt("Ship it")
    t.shell("git push")
    t.compact()
    t.tool(tool, command=between)
    t.shell("git push")
    assert bool(t.found("repeated-work")) is is_repeat


def test_curl_with_the_fail_flag_is_a_fresh_read_and_no_side_effect(t):
    t.prompt("Update the page")
    t.shell(f"curl {PAGE}")
    t.clock += 2 * HOUR
    t.shell(f"curl -f {PAGE}")
    assert side_effects_in_handoff(t) == ""
    t.shell(f"curl -X PUT -d @page.md {PAGE}")
    assert t.found("stale-write") == []


def test_the_handoff_lists_an_unparsable_command_that_may_have_pushed(t):
    t.prompt("Ship it")
    t.shell("git push; if then (")
    assert "could not be parsed" in side_effects_in_handoff(t)
