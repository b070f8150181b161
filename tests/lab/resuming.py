"""`tipwatch resume` must start a real client with every turn."""

import subprocess

from tests.lab import product, scenarios
from tests.lab.actions import work
from tests.lab.recovery import GOOD_BRANCH
from tests.lab.results import release
from tests.lab.rig import permissions
from tests.lab.sandbox import PROJECT, SCRATCH
from tests.lab.terminal import Terminal


def resume_and_ask(rig, turns, folder="/", *flags):
    """Run `tipwatch resume` in a folder, with the lab's client as the only `claude` on the PATH."""
    (bin_folder := SCRATCH / "bin").mkdir(exist_ok=True)
    (bin_folder / "claude").write_text(f'#!/bin/sh\nexec {" ".join(map(str, rig.client))} "$@"\n')
    (bin_folder / "claude").chmod(0o755)
    command = [
        "/usr/bin/env",
        "-C",
        str(folder),
        str(product.TIPWATCH),
        "resume",
        rig.session,
        *flags,
        "--",
        *permissions(),
    ]
    t = Terminal(command, rig.env | {"PATH": f"{bin_folder}:{rig.env['PATH']}"}, rig.model)
    rig.terminals.append(t)
    t.until("❯")
    if "trust" in t.view:  # The client has not been started in this folder before.
        t.pump(1)
        t.choose("Yes")
    t.pump(3)
    t.ask("T9 carry on")
    assert rig.model.seen[-1] == [*turns, "T9"], f"the model saw {rig.model.seen[-1]}"
    return t


def healthy(rig):
    t = rig.terminal()
    work(t, 1, 3)
    t.exit()
    resume_and_ask(rig, GOOD_BRANCH[:3])
    if release(rig.version) >= (2, 1, 358):  # An older client may list its session under another id.
        assert "already open" in product.tipwatch("resume", rig.session, exit_codes=(1,))
    return "every turn was loaded"


def stale_branch(rig):
    scenarios.leave_a_stale_branch(rig)
    resume_and_ask(rig, GOOD_BRANCH, "/", "--yes")
    return "every good turn was loaded"


def worktree(rig):
    git = ["git", "-C", PROJECT, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    t = rig.terminal("--worktree", "feature")
    work(t, 1, 3)
    t.pump(2)
    t.kill()
    resume_and_ask(rig, GOOD_BRANCH[:3])
    return "every turn was loaded"


def renamed_folder(rig):
    t = rig.terminal()
    work(t, 1, 4)
    t.exit()
    renamed = PROJECT.rename(PROJECT.with_name("renamed"))
    try:
        resume_and_ask(rig, GOOD_BRANCH[:4], renamed, "--yes")
    finally:
        renamed.rename(PROJECT)
    return "every turn was loaded"


def moved_to_background(rig):
    if release(rig.version) < (2, 1, 358):
        return "skipped, as this client has no background sessions"
    scenarios.background(rig)
    advice, _, job = product.tipwatch("resume", rig.session, exit_codes=(1,)).strip().rpartition(" ")
    assert advice.endswith("claude attach")
    subprocess.run([*rig.client, "stop", job], env=rig.env, check=True, capture_output=True)
    rig.terminals[0].kill()
    resume_and_ask(rig, GOOD_BRANCH[:4])
    return "it said how to attach, and once that session had stopped, every turn was loaded"


CHECKS = {
    "resume-healthy": healthy,
    "resume-stale-branch": stale_branch,
    "resume-worktree": worktree,
    "resume-renamed-folder": renamed_folder,
    "resume-background": moved_to_background,
}
