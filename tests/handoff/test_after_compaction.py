"""The audit lists what a summary lost, and the reminder gives back what it lacks."""

import pytest

from tests.builder import run, run_json
from tests.handoff.test_exchanges import REFUSAL
from tests.handoff.test_work_state import COMMIT
from tests.hooks.test_hook import answer, told


def audits(t):
    return [
        (each["prompts_missing"], each["prompts_in_other_language"])
        for each in run_json("context", t.save())["compactions"]
    ]


def test_an_instruction_is_listed_at_the_compaction_that_drops_it(t):
    t.prompt("Mend the oven timer rounding")
    refusal = t.tool("Bash", REFUSAL.format("Never run migrations against staging"), failed=True, command="./migrate")
    for summary in ("Mend the oven timer rounding.\nNever run migrations against staging.", "Oven timer.", "Oven."):
        t.compact(summary)
        t.reply("Going on.")
    assert audits(t) == [([], 0), ([t.line_of(refusal)], 0), ([], 0)]
    assert "Never run migrations against staging" in run("context", t.path, "--pin", t.line_of(refusal)).stdout


@pytest.mark.parametrize(
    ("prompt", "other_language"),
    [
        ("<local-command-stdout>Compacted the earlier turns</local-command-stdout>", 0),
        ("Operation stopped by hook: quota exceeded for today", 0),
        ("the oven lint is red:\n 4:7  warning  'tray' is defined but never used  no-unused-vars", 0),
        ("Bitte ändere nicht die Schnittstelle des Ofens", 1),
        ("오븐 타이머의 반올림을 고쳐 주세요", 1),
    ],
)
def test_the_audit_lists_only_what_it_can_tell_is_missing(t, prompt, other_language):
    t.turns()
    t.queued(prompt)
    t.write("../.claude/plans/draft.md", "")
    t.compact("The user said that the oven lint is red.")
    t.reply("Going on.")
    assert audits(t) == [([], other_language)]
    assert run_json("context", t.path)["compactions"][0]["files_missing"] == []


def test_the_reminder_leads_with_commits_and_repeats_nothing_of_the_summary(t):
    t.prompt("Ship it")
    t.shell(*COMMIT)
    t.shell("git commit -am Two", "[main bbb2222] Two")
    for number in range(13):
        t.shell(f"gh api repos/o/r/pulls/7/comments/{number}/replies -f body=Done")
    t.compact("We made commit bbb2222.")
    lines = told(answer(t, "SessionStart", source="compact")).split("\n")
    assert (lines[2], len(lines), lines[3].endswith("and 12 earlier")) == ('- Commits: "aaa1111 One"', 4, True)
