"""The handoff gives the user's own words, and the replies that belong to them."""

import pytest

from tests.handoff.test_handoff import sections_of
from tests.handoff.test_work_state import COMMIT
from tipwatch.core.model.replies import opening_of

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the "
    "user said:\n{}\n\nNote: The user's next message may contain a correction."
)


def queue(t, *operations):
    for operation in operations:
        name, _, text = operation.partition(" ")
        t.note("queue-operation", operation=name, content=text)


@pytest.mark.parametrize(
    ("ending", "has_entry", "times"), [("remove", False, 1), ("remove", True, 1), ("popAll", False, 0)]
)
def test_a_prompt_typed_during_a_turn_counts_once_even_if_only_the_queue_records_it(t, ending, has_entry, times):
    typed = "Also rename the export button to Download"
    t.prompt("Move the schedule into the vendor package")
    t.write("a.py", "")
    queue(t, f"enqueue {typed}", ending)
    if has_entry:
        t.queued(typed)
    t.write("b.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert sections["Goal"].count(typed) == sections["Done"].count(f"Added during the turn: “{typed}") == times
    assert "Open" not in sections


@pytest.mark.parametrize("after", [(), ("remove",)])
@pytest.mark.parametrize("text", ["/clear", '{"task_id":"b1","description":"commit all the staged files"}'])
def test_the_clients_own_commands_and_notes_in_the_queue_are_no_requests(t, text, after):
    t.turns()
    queue(t, f"enqueue {text}", *after)
    assert text not in "".join(sections_of(t).values())


def test_the_latest_replies_are_given_in_full_and_each_earlier_one_in_short(t):
    t.prompt("Why is the sync slow?")
    t.reply("The remote differs.")
    t.prompt("No, it is the same remote")
    t.reply("You are right, the estimate is wrong.")
    t.turns(2)
    t.prompt("What are the options here?")
    t.reply("1. Patch the estimate\n2. Measure the pack")
    t.prompt("Measure it in a new branch, please")
    t.write("a.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert "1. Patch the estimate\n2. Measure the pack" in sections["The turns before the last"]
    assert "The reply: “You are right" in sections["What the user said before"]


def test_a_reply_to_a_background_report_does_not_hide_the_turns_own(t):
    t.prompt("Apply the landing page's style")
    t.write("a.css", "")
    t.reply("Applied, with two new fonts.")
    t.prompt("<task-notification>\n<task-id>b1</task-id>\n</task-notification>")
    t.reply("The old server has stopped.")
    t.turns(4)
    done = sections_of(t)["Done"]
    assert ("two new fonts" in done, "old server" in done) == (True, True)


@pytest.mark.parametrize("is_finished", [True, False])
def test_work_after_a_compaction_is_not_credited_to_a_prompt_that_was_answered(t, is_finished):
    t.prompt("Did we implement the full plan?")
    if is_finished:
        t.reply("No, two steps were left out.")
    else:
        t.read("plan.md")
    t.compact("The user then asked for a pull request.")
    t.shell(*COMMIT)
    t.reply("The pull request is open.")
    sections = sections_of(t)
    assert ("Did we implement" in sections["Done"]) != is_finished
    assert ("two steps were left out" in sections.get("The turns before the last", "")) == is_finished


def test_a_table_that_a_quotation_leaves_out_is_marked():
    assert opening_of("# Title\nAll fixed:\n| a |\n| b |\n## Next\nShip it?") == "All fixed: … Next Ship it?"
