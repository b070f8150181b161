"""The handoff's Goal gives the request behind the work, in the user's own words."""

import pytest

from tests.handoff.test_exchanges import REFUSAL
from tests.handoff.test_handoff import sections_of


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


def test_a_request_that_an_aside_interrupted_leads_the_goal(t):
    t.turns()
    t.prompt("Verify each finding, fix it and open a pull request")
    t.write("a.py", "")
    t.prompt("[Request interrupted by user]")
    t.prompt("First delete the scratch folder from the repository")
    t.write("b.py", "")
    t.reply("Done.")
    assert "may still be the main task: “Verify each finding" in sections_of(t)["Goal"].strip().split("\n")[0]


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


def test_a_task_that_a_host_app_attached_is_part_of_the_goal(t):
    t.prompt("<system_instruction>The user attached /tmp/ticket-7.md</system_instruction>")
    t.tool("Read", "Publish a skill", file_path="/tmp/ticket-7.md")
    t.reply("Done.")
    assert "ticket-7.md" in sections_of(t)["Goal"]
    assert "Publish a skill" in sections_of(t)["Goal"]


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


def test_a_refusal_in_a_turn_that_then_finished_does_not_reopen_its_request(t):
    t.turns()
    t.prompt("Work through every claim in the review file")
    t.tool("Bash", REFUSAL.format(""), failed=True, command="git stash")
    t.reply("All claims are fixed.")
    t.prompt("Show the throughput of each side while it runs")
    t.reply("It is shown.")
    assert "main task" not in sections_of(t)["Goal"]


def test_a_comment_on_a_refused_plan_comes_with_the_plans_headings(t):
    t.prompt("Find more ways to cut the lock contention")
    t.tool(
        "ExitPlanMode", REFUSAL.format("Only fix 6"), failed=True, plan="# More\n## Fix 6: Batch\nx\n## Fix 7: Cache"
    )
    t.reply("Understood.")
    assert "refused plan's headings were “Fix 6: Batch; Fix 7: Cache”" in sections_of(t)["Goal"]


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


def test_a_count_is_not_read_as_a_choice(t):
    t.prompt("Review the whole of the validator")
    t.reply("6. One finding\n7. Another finding")
    t.prompt("fix all 7")
    t.write("a.py", "")
    assert "after the model wrote" not in sections_of(t)["Goal"]
