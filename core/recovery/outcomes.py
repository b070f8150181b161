"""Defines a side effect, and the ways in which one can end."""

import re
from typing import Literal, NamedTuple

Category = Literal[
    "Commits",
    "Pushes",
    "Pull requests and issues",
    "Releases and deploys",
    "Web writes",
    "MCP writes",
    "Commands that could not be parsed",
]
EffectState = Literal[
    "done", "no error", "unsure", "in flight", "refused", "partly refused", "amended", "reset", "rebased"
]
HAPPENED: tuple[EffectState, ...] = ("done", "rebased", "amended", "reset")  # It certainly took place.
MAY_STAND: tuple[EffectState, ...] = ("done", "no error", "unsure", "rebased")  # It may exist, and was not undone.
_REMARKS: dict[EffectState, str] = {
    "done": "",
    "no error": "no error is in the output, though its exit status is hidden",
    "unsure": "may not have succeeded",
    "in flight": "started, with no recorded end: check whether it happened",
    "refused": "refused or failed, so not done",
    "partly refused": "git pushed some refs and rejected others",
    "amended": "replaced by an amend",
    "reset": "undone by git reset",
    "rebased": "a later rebase, reset or amend may have replaced it",
}


class SideEffect(NamedTuple):
    category: Category
    what: str
    row: int  # The main session's index row of the call, or of the call that started the subagent.
    state: EffectState = "done"
    commit: str = ""
    branch: str = ""  # The branch that a commit was made on or that was pushed, if that is known.
    folder: str = ""  # Where the command ran.
    error: str = ""  # The line of the call's output that reports a refusal.
    title: str = ""  # The title that a pull request or an issue was given.
    logged_as: str = ""  # The hash that a later `git log` gave a commit with this subject, if it may have changed.

    @property
    def remark(self) -> str:
        if not self.logged_as:
            return _REMARKS[self.state]
        if self.logged_as[:7] == self.commit[:7]:
            return "a rebase, reset or amend followed, and `git log` still showed it"
        return f"a later `git log` showed its subject as {self.logged_as}"

    @property
    def described(self) -> str:
        return f"{self.what} ({self.remark})" if self.remark else self.what

    @property
    def name(self) -> str:
        """The hash or the link by which a text would mention it, or ""."""
        link = re.match(r"https://\S+/(\w+/\d+)", self.what)
        return self.commit[:7] or (link[1] if link else "")
