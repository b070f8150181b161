import re
import shlex

import pytest

from tests.builder import Transcript, judge, records_of, run, run_json
from tests.recovery.stuck import STUCK, blocks, refusal


def messages_in(path):
    return [record["message"] for record in records_of(path) if "message" in record]


def cured_copy(t, *flags):
    done = run_json("repair", t.save(), *flags)
    assert done["cured"]
    return messages_in(done["path"])


@pytest.mark.parametrize("cause", STUCK)
def test_the_copy_lacks_what_the_api_refused(t, cause):
    STUCK[cause](t)
    assert refusal(messages_in(t.save()))
    assert refusal(cured_copy(t)) == ""


def test_only_the_oversized_images_go_and_the_model_is_told(t):
    STUCK["wide-images"](t)
    copy = cured_copy(t)
    assert sum(block.get("type") == "image" for block in blocks(copy)) == 2
    assert str(copy).count("An image was removed") == 2


def test_a_shrunk_copy_no_longer_claims_its_old_size(t):
    STUCK["long-results"](t)
    done = run_json("repair", t.save())
    assert judge(done["path"]).health.tokens == 0


@pytest.mark.parametrize(
    "error", ["API Error: it violates our Usage Policy", "API Error: 400 no", "Prompt is too long"]
)
def test_with_no_suspect_it_is_not_called_cured(t, error):
    t.turns(3)
    for _ in range(2):
        t.prompt("Again")
        t.error(error)
    assert run_json("repair", t.save())["cured"] is False
    said = run("repair", t.path, "--tip", t.tip).stdout
    assert "cause of the error was not found" in said
    assert "handoff" in said
    assert "--resume" not in said


def test_keep_turns_lists_what_it_leaves(t):
    t.turns(5)
    done = run_json("repair", t.save(), "--keep-turns", 2)
    assert [message["content"] for message in messages_in(done["path"])[::2]] == ["Prompt 4", "Prompt 5"]
    assert done["prompts_left_behind"] == [1, 3, 5]


@pytest.mark.parametrize(
    ("model", "thoughts"), [("claude-opus-5-6", ["before"]), ("claude-opus-4-6", ["before", "after"])]
)
def test_thinking_that_a_change_has_voided_goes(t, model, thoughts):
    t.model = model
    t.prompt("Go")
    t.reply(t.thought("before"), " ", "Done")
    t.prompt("Go")
    t.reply(t.thought("after"), "Done")
    copy = cured_copy(t, "--tip", t.tip)
    assert [block["thinking"] for block in blocks(copy) if block.get("type") == "thinking"] == thoughts


def test_a_bad_summary_is_repaired_from_before_it(t):
    t.turns(2)
    t.compact("API Error: 401")
    t.turns()
    copy = str(cured_copy(t))
    assert "Reply 1" in copy
    assert "> Prompt 3" in copy
    assert "401" not in copy


def test_the_advice_to_keep_the_last_turns_acts_on_the_stuck_session(t):
    t.growth = 20_000
    t.turns(8)
    for _ in range(2):
        t.prompt("Try again")
        t.error("Prompt is too long")
    remedy = t.examine().health.remedy_for(t.found("stuck")[0])
    (newer := Transcript(t.folder, seed=1)).prompt("Unrelated work")
    newer.turns(8)
    newer.save(age=0)
    command = shlex.split(re.search(r"`tipwatch (repair[^`]*)`", remedy)[1])
    assert run_json(*command)["tip"]["uuid"] in t.path.read_text()
