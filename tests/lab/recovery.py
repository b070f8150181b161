"""Repairs, put to real clients."""

import json
import re
import subprocess
from functools import partial

from tests.builder import Transcript
from tests.lab import actions, product, scenarios
from tests.lab.api import reply, use
from tests.lab.board import Board
from tests.lab.results import release
from tests.lab.sandbox import PROJECT
from tests.lab.terminal import ENTER
from tests.recovery.stuck import STUCK, refusal

GOOD_BRANCH = ["T1", "T2", "T3", "T4", "T5", "T6"]


def cures(cause, rig):
    STUCK[cause](draft := Transcript(PROJECT, version=rig.version))
    rig.session = product.repair(draft.save())
    rig.headless("T2 carry on")
    assert "Reply 1" in str(rig.api.requests[-1]["messages"]), "the history was not sent"
    assert not (fault := refusal(rig.api.requests[-1]["messages"])), f"the request still had {fault}"
    return "accepted"


def by_the_picker(rig):
    t = rig.terminal("--resume", attach=False, ready="Small app work")
    t.keys(ENTER)
    t.until("Finished T6")
    t.pump(1)
    return t


WAYS_BACK = {
    "resume": lambda rig: rig.terminal(),
    "continue": lambda rig: rig.terminal("--continue", attach=False),
    "picker": by_the_picker,
}


def lose_turns(rig):
    is_new = release(rig.version) >= (2, 1, 120)
    (scenarios.leave_a_stale_branch if is_new else scenarios.leave_a_clock_set_back)(rig)


def next_resume(rig):
    return json.loads(product.tipwatch("predict", rig.session, "--json"))["predictions"][0]["next_resume"]


def heals(way_back, rig):
    """It goes on for a turn on the wrong branch first, so that the note has something to tell."""
    lose_turns(rig)
    scenarios.carry_on(rig.terminal())
    assert rig.model.seen[-1][:-1] != GOOD_BRANCH, "the scenario no longer brings the loss about"
    original = rig.path.read_bytes()
    product.repair(rig.session, "--in-place")
    assert rig.path.read_bytes().startswith(original), "a byte of the original changed"
    t = way_back(rig)
    t.ask("T8 carry on")
    t.exit()
    assert rig.model.seen[-1] == [*GOOD_BRANCH, "T8"], f"the model saw {rig.model.seen[-1]}"
    assert json.loads(product.tipwatch("check", rig.session, "--json"))["sessions"][0]["next_resume"] == "safe"
    return "every good turn was loaded"


def heals_while_open(rig):
    """It is not called safe until the client has loaded it."""
    lose_turns(rig)
    t = rig.terminal()
    t.ask("T7 carry on")
    t.pump(2)
    assert rig.model.seen[-1][:-1] != GOOD_BRANCH, "the scenario no longer brings the loss about"
    if rig.session not in product.tipwatch("status", "--json"):
        return "skipped, as the client's list of processes does not name the session"
    product.repair(rig.session, "--in-place")
    assert next_resume(rig) == "unknown", "it was called safe too soon"
    t.type(f"/resume {rig.session}")
    t.wait(lambda: next_resume(rig) == "safe", 15)
    t.ask("T8 carry on")
    t.exit()
    assert rig.model.seen[-1] == [*GOOD_BRANCH, "T8"], f"the model saw {rig.model.seen[-1]}"
    return "the warning lasted until /resume"


def gets_all_the_way_back(rig):
    """On the wrong branch the model edits, overwrites, deletes, delegates and commits."""
    if release(rig.version) < (2, 1, 120):
        return "skipped, as this client keeps no bookmark"
    git = "git -c user.name=Dev -c user.email=dev@example.com"
    subprocess.run(["git", "init", "-q"], cwd=PROJECT, check=True)
    scenarios.leave_a_stale_branch(rig)
    good = {path.name: path.read_text() for path in PROJECT.glob("*.py")}
    t = rig.terminal(allowed="Bash,Edit,Write,Read,Agent")
    edit_and_overwrite = [
        actions.read("m3.py"),
        actions.edit("m3.py", "1", "2"),
        actions.read("m4.py"),
        actions.write("m4.py", "wrong\n"),
    ]
    t.ask("T7 carry on", *edit_and_overwrite, actions.bash("rm m5.py"))
    rig.model.subagent_queue += [actions.read("m6.py"), actions.edit("m6.py", "1", "3")]
    t.ask("T8 delegate", reply(use("Agent", description="Edit", prompt="SUBTASK edit")))
    t.wait(lambda: "3" in (PROJECT / "m6.py").read_text())
    t.pump(3)
    commit = actions.bash(f"git add LICENSE && {git} commit -m 'Add licence'")
    t.ask("T9 add a licence, and from now on use SQLite", actions.write("LICENSE", "MIT\n"), commit)
    t.exit()

    with Board() as board:
        for sign, key in (("TIP JUMPED", "Enter"), ("Where you were", "r"), ("Files to restore", "Enter")):
            board.wait_for(sign, 20)
            board.tmux("send-keys", key)
        board.wait_for("claude --resume", 20)
        rig.session = re.search(r"claude --resume (\S{36})", board.view())[1]
    assert {path.name: path.read_text() for path in PROJECT.glob("*.py")} == good, "a file is still wrong"
    assert (PROJECT / "LICENSE").exists(), "the licence is gone"
    t = rig.terminal()
    t.ask("T10 carry on")
    assert rig.model.seen[-1] == [*GOOD_BRANCH, "T10"], f"the model saw {rig.model.seen[-1]}"
    request = next(str(each) for each in rig.api.requests if "T10" in str(each["messages"]) and each.get("tools"))
    assert "use SQLite" in request and "Add licence" in request, "the model was not told of the other branch"
    return "three keys and one command"


CHECKS = {
    **{f"cure-{cause}": partial(cures, cause) for cause in STUCK},
    **{f"heal-{name}": partial(heals, way_back) for name, way_back in WAYS_BACK.items()},
    "heal-open": heals_while_open,
    "confused-edits": gets_all_the_way_back,
}
