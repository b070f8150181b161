"""The hooks under scripts, the SDK and editors, at forks and in other folders, and with healing on."""

import json
import signal
import subprocess
import uuid
from functools import partial

from tests.lab import actions, product, scenarios
from tests.lab.hooks import GOOD_BRANCH, HELD, PROMPT, SPEAKS, assert_never_shown
from tests.lab.results import release
from tests.lab.sandbox import CONFIG, HOME, PROJECT
from tests.lab.terminal import Terminal

SDK = {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}  # it runs the client as an editor does, under this name
TOLD = "this conversation lacks"


def needs_bookmarks(check):
    def run(rig):
        return check(rig) if release(rig.version) >= (2, 1, 120) else "skipped, as this client keeps no bookmark"

    return run


def last_request(rig):
    return str(next(request for request in reversed(rig.api.requests) if request.get("tools"))["messages"])


def assert_sent_and_told(rig):
    assert rig.model.seen[-1][-1] == "T7", "the prompt was swallowed"
    assert TOLD in last_request(rig), "the model was not told what it lacks"
    return "the prompt went through, and the model was told"


def assert_held(rig, editor):
    asked = len(rig.model.seen)
    editor.ask(PROMPT)
    assert len(rig.model.seen) == asked, f"not held: the model saw {rig.model.seen[-1]}"


def unattended(rig):
    scenarios.leave_a_stale_branch(rig)
    rig.headless(PROMPT)
    return assert_sent_and_told(rig)


def agent_sdk(rig):
    scenarios.leave_a_stale_branch(rig)
    rig.editor(**SDK).ask(PROMPT)
    return assert_sent_and_told(rig)


def resume_elsewhere(rig):
    scenarios.leave_a_stale_branch(rig)
    (PROJECT / "src").mkdir()
    rig.headless(PROMPT, cwd=PROJECT / "src")
    return assert_sent_and_told(rig)


def unattended_tools(rig):
    """A process for each step, seconds apart."""
    wiki = actions.serve_wiki()
    setup = "git init -q && git init -q --bare ../remote && git -c user.name=D -c user.email=d@example.com commit -qm x"
    subprocess.run(f"{setup} --allow-empty", shell=True, cwd=PROJECT, check=True)
    push = [actions.bash("git push ../remote HEAD:refs/heads/main")]
    for number, steps in enumerate((actions.read_page(rig.version), [actions.update_page()], push, push), 1):
        rig.model.queue += steps
        result = json.loads(rig.headless(f"T{number} next step", *wiki, "--output-format", "json"))
        assert not result["permission_denials"], f"step {number} was refused"
    assert actions.page_body() == actions.MODELS_BODY, "the update did not reach the wiki"
    assert SPEAKS not in last_request(rig), "a hook spoke"
    return "nothing was refused"


def editor_goes_back(turns, rig):
    editor = rig.editor()
    editor.ask("T1 begin")
    point = next(json.loads(line)["uuid"] for line in rig.path.read_text().splitlines() if "Finished T1" in line)
    for number in range(turns):
        editor.ask(f"U{number} go on")
    editor.exit()
    editor = rig.editor("--resume-session-at", point)
    if turns >= 20:
        assert_held(rig, editor)
    editor.ask(PROMPT)
    editor.exit()
    assert rig.model.seen[-1] == ["T1", "T7"], f"the model saw {rig.model.seen[-1]}"
    verdict = json.loads(rig.run(product.TIPWATCH, "check", rig.session, "--json").stdout)["sessions"][0]["verdict"]
    assert verdict == ("alarm" if turns >= 20 else "ok"), f"the verdict is {verdict}"
    return "held, and then an alarm" if turns >= 20 else "taken for an edit"


def stale_fork(rig):
    scenarios.leave_a_stale_branch(rig)
    assert_held(rig, rig.editor("--fork-session", "--session-id", str(uuid.uuid4())))
    return "held"


def cd(rig):
    (HOME / "lib").mkdir()
    answers = json.loads((CONFIG / ".claude.json").read_text())
    answers["projects"][str(HOME / "lib")] = {"hasTrustDialogAccepted": True}
    (CONFIG / ".claude.json").write_text(json.dumps(answers))
    t = rig.terminal()
    actions.work(t, 1, 2)
    t.type(f"/cd {HOME}/lib")
    t.wait(lambda: not rig.path.exists())
    t.pump(1)
    t.ask("T3 in the other folder")
    t.exit()
    t = rig.terminal("--resume", rig.session, attach=False)
    t.ask("T4 carry on")
    assert rig.model.seen[-1] == ["T1", "T2", "T3", "T4"], f"the model saw {rig.model.seen[-1]}"
    assert_never_shown(rig, SPEAKS, HELD, "hook error")
    return "quiet"


def each_bad_resume_is_shown(rig):
    scenarios.leave_a_stale_branch(rig)
    assert b'{"type":"last-prompt","leafUuid"' not in rig.path.read_bytes().splitlines()[-1], (
        "healed, though that is off"
    )
    for _ in range(2):
        t = rig.terminal()
        t.until("This resume left out 4")
        assert not t.submit(PROMPT), "the first prompt was not held"
        t.exit()
    return "shown and held, twice"


def heals_itself(how_it_ends, rig):
    product.tipwatch("install", "--yes", "--heal")
    scenarios.leave_a_stale_branch(rig, how_it_ends)
    t = rig.terminal()
    t.until("it was healed")
    t.ask(PROMPT)
    assert rig.model.seen[-1] == [*GOOD_BRANCH, "T7"], f"the model saw {rig.model.seen[-1]}"
    return "every good turn was loaded, and nothing was held"


def leaves_a_rewind_alone(rig):
    product.tipwatch("install", "--yes", "--heal")
    scenarios.rewind_5(rig)
    assert rig.model.seen[-1] == ["T1", "T2", "T8", "T9"], f"the model saw {rig.model.seen[-1]}"
    return "the rewind stood"


ENDINGS = {
    "exit": Terminal.exit,
    "sighup": lambda terminal: terminal.kill(signal.SIGHUP),
    "sigterm": lambda terminal: terminal.kill(signal.SIGTERM),
}
WITH_BOOKMARKS = {
    "unattended": unattended,
    "agent-sdk-held": agent_sdk,
    "resume-elsewhere": resume_elsewhere,
    "editor-edit": partial(editor_goes_back, 2),
    "editor-far-back": partial(editor_goes_back, 23),
    "stale-fork": stale_fork,
    "cd": cd,
    "bad-resume-shown": each_bad_resume_is_shown,
    **{f"self-heal-{name}": partial(heals_itself, ending) for name, ending in ENDINGS.items()},
}
CHECKS = {
    **{name: needs_bookmarks(check) for name, check in WITH_BOOKMARKS.items()},
    "unattended-tools": unattended_tools,
    "self-heal-rewind": leaves_a_rewind_alone,
}
