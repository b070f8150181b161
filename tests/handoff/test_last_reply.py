"""The handoff quotes the last reply, with what came before and after it."""

import pytest

from tests.handoff.test_handoff import sections_of

NOTE = "The tests are flaky, and one run in five still fails."


@pytest.mark.parametrize(
    ("closing", "is_quoted"), [("Pushed.", True), (None, True), ("A summary of all the work. " * 80, False)]
)
def test_a_turn_without_a_long_closing_reply_is_explained_by_its_notes(t, closing, is_quoted):
    t.prompt("Rename the stages folder")
    t.reply("This note belongs to the prompt before the last one.")
    t.prompt("Make the tests pass on the server")
    t.reply(NOTE)
    t.shell("ls")
    t.reply("Pushing.")
    t.shell("git push")
    if closing:
        t.reply(closing)
    last_reply = sections_of(t)["The last reply"]
    assert (NOTE in last_reply, "prompt before" in last_reply) == (is_quoted, False)


def test_the_summary_before_the_answer_to_a_background_task_is_quoted_whole(t):
    summary = "\n".join(f"- Changed module {number}" for number in range(60))
    t.prompt("Serve the docs as Markdown too")
    t.reply(summary)
    t.prompt("<task-notification>\n<task-id>b1</task-id>\n<summary>Finished</summary>\n</task-notification>")
    t.reply("That was the server.")
    assert summary in sections_of(t)["The last reply"]


def test_the_output_of_a_call_after_the_last_reply_is_quoted(t):
    t.prompt("Attach this session to the commit")
    t.reply("Looking up its id.")
    t.shell("tool sessions", "id: 4f2a")
    assert "The output ends: “id: 4f2a”" in sections_of(t)["The last reply"]


def test_a_subagents_report_after_the_last_reply_is_quoted(t):
    t.prompt("Review the whole change again")
    t.reply("Waiting for the reviewer.")
    t.tool("Agent", "The dependency is inverted.", prompt="Review")
    assert "“The dependency is inverted.”" in sections_of(t)["The last reply"]


def test_the_clients_own_prompt_after_the_last_reply_is_no_report(t):
    t.prompt("Review the whole change again")
    t.reply("Reviewed.")
    t.prompt("Continue from where you left off.")
    t.records[-1]["isMeta"] = True
    t.reply(t.use("Read", file_path="a.py"))
    assert "reports arrived" not in sections_of(t)["The last reply"]
