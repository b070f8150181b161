import pytest

from tests.builder import run
from tipwatch.core.transcript.prompts import read_prompt
from tipwatch.core.views.chain import draw_chain

NOTIFICATION = "<task-notification><task-id>b1</task-id><summary>The build ended</summary></task-notification>"


@pytest.mark.parametrize(
    ("text", "source", "shown"),
    [
        ("Fix <b>this</b>", "person", "Fix <b>this</b>"),
        ("<system_instruction>Be brief.</system_instruction>\nFix it", "person", "Fix it"),
        (
            "<system_instruction>Be brief.</system_instruction>",
            "host",
            "From the host app: Be brief.",
        ),
        ("<ide_opened_file>a.py</ide_opened_file>Fix it", "person", "Fix it"),
        (NOTIFICATION, "notification", "Background task: The build ended"),
        ('<teammate-message teammate_id="qa">All green</teammate-message>', "teammate", "Teammate qa: All green"),
        ('<scheduled-task name="nightly">Run it</scheduled-task>', "scheduled", "Scheduled task nightly: Run it"),
    ],
)
def test_a_message_is_shown_as_what_it_is(text, source, shown):
    prompt = read_prompt(text)
    assert prompt.source == source
    assert prompt.shown == shown


def test_the_title_is_the_first_thing_that_a_person_typed(t):
    for text in (NOTIFICATION, "<system_instruction>Be brief.</system_instruction>Add paging"):
        t.prompt(text)
        t.reply("Done")
    assert t.examine().health.label.title == "Add paging"


def test_a_prompt_typed_in_mid_turn_is_in_the_chain_search_and_handoff(t):
    t.prompt("Add paging")
    t.shell("make")
    t.queued("Use cursors and never offsets")
    t.reply("Done")
    analysis = t.examine().analysis
    assert "Use cursors and never offsets" in [link.text for link in draw_chain(analysis, [])]
    assert "Use cursors" in run("search", "offsets", t.path).stdout
    assert "Use cursors" in run("handoff", t.path).stdout
