"""The handoff says what the conversation left open, and what to do next."""

import pytest

from tests.handoff.test_handoff import sections_of


def test_an_interruption_and_a_prompt_left_in_the_queue_are_open(t):
    t.prompt("Move the schedule into the vendor package")
    t.reply("That package is overwritten, so")
    for operation, text in (("enqueue", "taken"), ("dequeue", ""), ("enqueue", "Then open the pull request")):
        t.note("queue-operation", operation=operation, content=text)
    t.prompt("[Request interrupted by user]")
    still_open = sections_of(t)["Open"]
    assert ("interrupted" in still_open, "open the pull request" in still_open, "taken" in still_open) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("reply", "is_listed"),
    [
        ("Added the bar. The Esc key needs care, so I will do it in a follow-up.", True),
        ("Added the bar.\n\nNot yet implemented:\n- the Esc key", True),
        ("Added the bar. Shall I do the Esc key now, or in a follow-up?", False),
    ],
)
def test_work_that_an_earlier_reply_put_off_is_open(t, reply, is_listed):
    t.prompt("Add a progress bar and let Esc go back")
    t.reply(reply)
    t.turns()
    assert ("Esc key" in sections_of(t).get("Open", "")) == is_listed


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ("You now have 6 commits ready to push.", ""),
        ("Committed. Let me know if you want a tag.", "saying"),
        ("Committed. Shall I push? It is your call.", "asking"),
    ],
)
def test_only_a_real_question_is_waiting_for_an_answer(t, reply, ending):
    t.prompt("Commit the work so far")
    t.reply(reply)
    sections = sections_of(t)
    assert sections.get("Open", "").partition("ends by ")[2][:6] == ending
    assert ("the user's answer" in sections["Next safe action"]) == (ending == "asking")


def test_work_that_was_put_off_leaves_open_once_other_work_follows(t):
    t.prompt("Add a progress bar and let Esc go back")
    t.reply("I will do the Esc key in a follow-up.")
    t.prompt("Do that now as well, please")
    t.write("keys.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert sections["Open"].strip().startswith("- See also Earlier to-do items")
    assert "Esc key" in sections["Earlier to-do items, which may be open or out of date"]


def test_every_task_in_progress_is_part_of_the_next_action(t):
    t.prompt("Measure both of the corpora")
    t.todos(in_progress=["Score the fixes", "Expand the corpus"])
    t.reply("Both are running.")
    assert "“Score the fixes”, and “Expand the corpus”" in sections_of(t)["Next safe action"]


def test_the_next_steps_that_the_last_reply_names_are_open(t):
    t.prompt("Remove the token from the settings")
    t.reply("Removed.\n\n## Next steps\n\nReview the pull request.\n\nAny part that I should explain?")
    assert "The last reply says: “Next steps Review the pull request.”" in sections_of(t)["Open"]


def test_a_finding_that_the_model_declined_during_the_last_turn_is_open(t):
    t.prompt("Fix findings six to nine of the review")
    t.reply("Seven is marginal, so I'd skip it unless you want it.")
    t.write("a.py", "")
    t.reply("Fixed six, eight and nine.")
    assert "Seven is marginal" in sections_of(t)["Open"]


def test_the_last_task_of_a_list_that_was_never_ticked_is_not_the_next_action(t):
    t.prompt("Open the last pull request of the series")
    t.todos(completed=["First"], in_progress=["Last"])
    t.reply("It is open.")
    t.turns(2)
    t.prompt("Write the release notes for the whole series")
    t.reply("Written.")
    assert [name for name, text in sections_of(t).items() if "“Last”" in text] == [
        "Earlier to-do items, which may be open or out of date"
    ]
