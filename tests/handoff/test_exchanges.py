"""The handoff gives the user's own words, and the replies that belong to them."""

import pytest

from tests.handoff.test_handoff import sections_of
from tests.handoff.test_work_state import COMMIT
from tipwatch.core.model.replies import opening_of

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the "
    "user said:\n{}\n\nNote: The user's next message may contain a correction."
)


def test_a_rejected_plan_gives_way_to_what_the_user_said(t):
    t.prompt("Make the order form easier to use")
    t.tool(
        "ExitPlanMode", REFUSAL.format("No kiosk, keep the web form and add presets"), failed=True, plan="A kiosk app"
    )
    t.reply("Understood.")
    goal = sections_of(t)["Goal"]
    assert "refused the plan, saying “No kiosk, keep the web form and add presets”" in goal
    assert "A kiosk app" not in goal


def test_a_rule_for_the_work_is_not_the_goal(t):
    t.prompt("Rename the stages folder and update every reference")
    t.write("a.py", "")
    t.prompt("never update the changelog file manually. It is managed by the release workflow.")
    t.reply("Noted.")
    assert "request: “Rename the stages" in sections_of(t)["Goal"]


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


def test_a_long_request_keeps_the_conditions_at_its_end(t):
    t.prompt("Fix the four issues. " + "Each has a long description. " * 80 + "Do not push until I approve.")
    t.write("a.py", "")
    t.reply("Done.")
    assert "Do not push until I approve." in sections_of(t)["Goal"]


def test_a_short_request_comes_with_the_reply_that_it_refers_to(t):
    t.prompt("Why is the import slow?")
    t.reply("It parses twice. I recommend caching the parsed tree.")
    t.prompt("Follow your recommendation")
    t.write("a.py", "")
    t.reply("Done.")
    assert "I recommend caching the parsed tree." in sections_of(t)["Goal"]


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


def test_an_aside_during_a_turn_does_not_replace_its_request(t):
    t.prompt("Verify each finding, fix it and open a pull request")
    t.write("a.py", "")
    t.queued("Also delete the scratch folder from the repository")
    t.write("b.py", "")
    t.reply("Done.")
    request, aside = sections_of(t)["Goal"].strip().split("\n")
    assert "Verify each finding" in request
    assert "Then: “Also delete" in aside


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


@pytest.mark.parametrize(
    ("has_worked", "section"), [(False, "Open"), (True, "Earlier to-do items, which may be open or out of date")]
)
def test_a_summarys_pending_work_is_open_only_while_it_is_recent(t, has_worked, section):
    t.prompt("Never commit the TODO file. Go on with the parser.")
    t.reply("Understood.")
    t.compact("## Pending tasks\n- Commit the TODO file")
    if has_worked:
        t.write("parser.py", "")
    t.reply("Going on.")
    sections = sections_of(t)
    assert [name for name, text in sections.items() if "- Commit the TODO file" in text and name != "Goal"] == [section]
    assert "“Never commit the TODO file.”" in sections["Some of the user's instructions"]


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


def test_a_request_that_starts_like_a_withdrawal_is_a_request(t):
    for prompt in ("Rewrite the billing export as streaming CSV", "Revert item sorting"):
        t.prompt(prompt)
        t.write("a.py", "")
        t.reply("Done.")
    assert "follow this request: “Revert item sorting”" in sections_of(t)["Goal"]


def test_turns_that_only_read_do_not_push_real_work_off_the_page(t):
    t.prompt("Log line here\n" * 6000 + "Fix this crash, and do not push.")
    t.write("crash.py", "")
    t.reply("Fixed.")
    for number in range(25):
        t.prompt(f"What does part {number} do?")
        t.read("a.py")
        t.reply("It sorts.")
    sections = sections_of(t)
    assert "crash.py" in sections["Done"]
    assert "do not push" in sections["Goal"]


@pytest.mark.parametrize(("answer", "quoted"), [("2", "2. Just switch to v6?"), ("yes", ""), ("3", "")])
def test_an_answer_to_a_menu_is_paired_only_with_the_option_that_it_names(t, answer, quoted):
    t.prompt("Move the project to version six")
    t.reply("Which way?\n\n1. **Investigate** first?\n2. **Just switch** to v6?")
    t.prompt(answer)
    t.write("a.py", "")
    t.reply("Done.")
    line = next(line for line in sections_of(t)["Goal"].split("\n") if f"“{answer}”" in line)
    assert line.partition("after the model wrote “")[2].partition("”")[0] == quoted


def test_work_that_was_put_off_leaves_open_once_other_work_follows(t):
    t.prompt("Add a progress bar and let Esc go back")
    t.reply("I will do the Esc key in a follow-up.")
    t.prompt("Do that now as well, please")
    t.write("keys.py", "")
    t.reply("Done.")
    sections = sections_of(t)
    assert sections["Open"].strip().startswith("- See also Earlier to-do items")
    assert "Esc key" in sections["Earlier to-do items, which may be open or out of date"]


def test_a_request_that_an_aside_interrupted_leads_the_goal(t):
    t.turns()
    t.prompt("Verify each finding, fix it and open a pull request")
    t.write("a.py", "")
    t.prompt("[Request interrupted by user]")
    t.prompt("First delete the scratch folder from the repository")
    t.write("b.py", "")
    t.reply("Done.")
    assert "may still be the main task: “Verify each finding" in sections_of(t)["Goal"].strip().split("\n")[0]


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


@pytest.mark.parametrize(("answer", "has_choices"), [("Do 1 and 2", True), ("Tabs", False)])
def test_an_answer_in_the_users_own_words_comes_with_the_choices(t, answer, has_choices):
    t.prompt("Format the whole code base")
    question = {"question": "Which style?", "options": [{"label": "Tabs"}, {"label": "Short lines"}]}
    t.tool("AskUserQuestion", "Answered", questions=[question])
    t.records[-1]["toolUseResult"] = {"answers": {"Which style?": answer}}
    t.reply("Formatted.")
    assert ("1. “Tabs”, 2. “Short lines”" in sections_of(t)["Goal"]) == has_choices


def test_an_answer_to_a_host_apps_question_is_the_users_words(t):
    t.prompt("Store the migration journal in the production database")
    t.tool("mcp__host__AskUserQuestion", "1. The default one", questions=[{"question": "Which database?"}])
    t.reply("Stored.")
    assert "asked “Which database?”, the user answered “1. The default one”" in sections_of(t)["Goal"]


def test_a_correction_typed_on_refusing_a_call_does_not_replace_the_task(t):
    t.turns()
    t.prompt("Work through every claim in the review file")
    t.tool("Bash", REFUSAL.format("Leave the cache folder out of the commit"), failed=True, command="git add -A")
    t.reply("Understood.")
    assert "may still be the main task: “Work through every claim" in sections_of(t)["Goal"]


def test_a_choice_by_number_comes_with_the_item_that_it_names(t):
    t.prompt("List what could reduce the lock contention")
    t.reply("### Fix 5: Batch the inserts\n### Fix 6: Use one transaction")
    t.prompt("Only implement fix 6")
    t.write("a.py", "")
    assert "after the model wrote “Fix 6: Use one transaction”" in sections_of(t)["Goal"]


def test_a_table_that_a_quotation_leaves_out_is_marked():
    assert opening_of("# Title\nAll fixed:\n| a |\n| b |\n## Next\nShip it?") == "All fixed: … Next Ship it?"


def test_the_summary_before_the_answer_to_a_background_task_is_quoted_whole(t):
    summary = "\n".join(f"- Changed module {number}" for number in range(60))
    t.prompt("Serve the docs as Markdown too")
    t.reply(summary)
    t.prompt("<task-notification>\n<task-id>b1</task-id>\n<summary>Finished</summary>\n</task-notification>")
    t.reply("That was the server.")
    assert summary in sections_of(t)["The last reply"]


def test_a_task_that_a_host_app_attached_is_part_of_the_goal(t):
    t.prompt("<system_instruction>The user attached /tmp/ticket-7.md</system_instruction>")
    t.tool("Read", "Publish a skill", file_path="/tmp/ticket-7.md")
    t.reply("Done.")
    assert "ticket-7.md" in sections_of(t)["Goal"]
    assert "Publish a skill" in sections_of(t)["Goal"]


def test_every_task_in_progress_is_part_of_the_next_action(t):
    t.prompt("Measure both of the corpora")
    t.todos(in_progress=["Score the fixes", "Expand the corpus"])
    t.reply("Both are running.")
    assert "“Score the fixes”, and “Expand the corpus”" in sections_of(t)["Next safe action"]


def test_the_next_steps_that_the_last_reply_names_are_open(t):
    t.prompt("Remove the token from the settings")
    t.reply("Removed.\n\n## Next steps\n\nReview the pull request.\n\nAny part that I should explain?")
    assert "The last reply says: “Next steps Review the pull request.”" in sections_of(t)["Open"]


def test_the_request_behind_most_of_the_work_is_in_the_goal_however_old(t):
    t.turns()
    t.prompt("Add an option that mirrors every ref")
    for name in "abc":
        t.write(f"{name}.py", "")
    for number in range(5):
        t.reply("Done.")
        t.prompt(f"Reword paragraph {number} of the pull request description")
        t.write("description.md", "")
    t.reply("Done.")
    assert "many edits came after “Add an option" in sections_of(t)["Goal"]


def test_the_output_of_a_call_after_the_last_reply_is_quoted(t):
    t.prompt("Attach this session to the commit")
    t.reply("Looking up its id.")
    t.shell("tool sessions", "id: 4f2a")
    assert "The output ends: “id: 4f2a”" in sections_of(t)["The last reply"]


def test_a_refusal_in_a_turn_that_then_finished_does_not_reopen_its_request(t):
    t.turns()
    t.prompt("Work through every claim in the review file")
    t.tool("Bash", REFUSAL.format(""), failed=True, command="git stash")
    t.reply("All claims are fixed.")
    t.prompt("Show the throughput of each side while it runs")
    t.reply("It is shown.")
    assert "main task" not in sections_of(t)["Goal"]


def test_a_subagents_report_after_the_last_reply_is_quoted(t):
    t.prompt("Review the whole change again")
    t.reply("Waiting for the reviewer.")
    t.tool("Agent", "The dependency is inverted.", prompt="Review")
    assert "“The dependency is inverted.”" in sections_of(t)["The last reply"]


def test_a_comment_on_a_refused_plan_comes_with_the_plans_headings(t):
    t.prompt("Find more ways to cut the lock contention")
    t.tool(
        "ExitPlanMode", REFUSAL.format("Only fix 6"), failed=True, plan="# More\n## Fix 6: Batch\nx\n## Fix 7: Cache"
    )
    t.reply("Understood.")
    assert "refused plan's headings were “Fix 6: Batch; Fix 7: Cache”" in sections_of(t)["Goal"]


def test_a_finding_that_the_model_declined_during_the_last_turn_is_open(t):
    t.prompt("Fix findings six to nine of the review")
    t.reply("Seven is marginal, so I'd skip it unless you want it.")
    t.write("a.py", "")
    t.reply("Fixed six, eight and nine.")
    assert "Seven is marginal" in sections_of(t)["Open"]


def test_an_answer_to_a_menu_is_not_the_goal(t):
    t.prompt("Build stories two to five of the epic")
    t.reply("1. Mixed agents\n2. Uniform")
    t.prompt("2. Uniform. I only have Claude Code.")
    t.write("a.py", "")
    assert "this request: “Build stories" in sections_of(t)["Goal"]


def test_the_prompt_behind_the_last_edits_is_in_the_goal(t):
    t.prompt("List the regressions that you found")
    t.reply("There are two.")
    t.prompt("go")
    t.write("a.py", "")
    t.reply("Fixed.")
    t.prompt("Stop the waiting loop that is still running")
    t.reply("Stopped.")
    assert "recent turn with edits came after “go”" in sections_of(t)["Goal"]


def test_the_clients_own_prompt_after_the_last_reply_is_no_report(t):
    t.prompt("Review the whole change again")
    t.reply("Reviewed.")
    t.prompt("Continue from where you left off.")
    t.records[-1]["isMeta"] = True
    t.reply(t.use("Read", file_path="a.py"))
    assert "reports arrived" not in sections_of(t)["The last reply"]


def test_a_count_is_not_read_as_a_choice(t):
    t.prompt("Review the whole of the validator")
    t.reply("6. One finding\n7. Another finding")
    t.prompt("fix all 7")
    t.write("a.py", "")
    assert "after the model wrote" not in sections_of(t)["Goal"]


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
