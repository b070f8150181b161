"""Renders the handoff's Done: each turn's prompt, what it produced, and how it ended."""

from collections.abc import Iterator

from .. import words
from ..reader.columns import NONE
from ..redact.text import quotation
from ..transcript.effect import Effect
from .evidence import Evidence
from .exchanges import Exchanges
from .shell_commands import ShellCommands
from .tasks import Task
from .wording import format_command, format_paths, gist_of, latest

_MAX_GIST_CHARS = 650
_MAX_LINKED = 3  # Commits and links shown for each turn.
_MAX_DELETIONS = 2
_EVIDENCE_REMARKS = {
    "replaced": " (later amended or reset)",
    "gone": " (not in the repository)",
    "unconfirmed": " (unconfirmed)",
}


class DoneSection:
    def __init__(self, exchanges: Exchanges, commands: ShellCommands) -> None:
        self.exchanges = exchanges
        self.commands = commands
        self.session = exchanges.session
        self.line = exchanges.line

    def lines(self) -> Iterator[str]:
        if left_out := len(self.exchanges.turns) - len(self.exchanges.shown_turns):
            yield f"- … and at least {words.count(left_out, 'other turn')}"
        yield from (self._turn(turn, self.exchanges.replies.get(turn.row, NONE)) for turn in self.exchanges.shown_turns)
        if titles := [task.title for task in self.exchanges.tasks if task.state == "done" and not task.elsewhere]:
            listed = ", ".join(quotation(title, 80) for title in titles[-8:])
            yield f"\nThe model marked {words.count(len(titles), 'task')} done on its own list, ending with {listed}."
            yield "It wrote those titles before the work, so they may say more than was done."

    def _turn(self, turn: Task, reply: int) -> str:
        """Return a prompt with what came of it: the recorded results, and then how the turn ended."""
        lines = [f"- After {self.exchanges.prompt_at(turn.row)}:"]
        request, interrupted = self.exchanges.request, self.exchanges.interrupted_request
        if request and interrupted and request.row == turn.row:
            lines.append(f"  - This work may serve the interrupted request on {self.line(interrupted.row)}.")
        added = (each for each in self.exchanges.said if each.kind == "prompt" and turn.row < each.row < reply)
        lines += latest((f"  - Added during the turn: {self.exchanges.quote(each, 200)}" for each in added), 3, "  ")
        if results := "; ".join([*_summarize_evidence(turn.evidence), *self._other_work(turn)]):
            lines.append(f"  - {results[0].upper()}{results[1:]}.")
        is_stopped = any(
            each.kind == "interruption" and self.session.tree.opener[each.row] == turn.row
            for each in self.exchanges.said
        )
        own = self.exchanges.own_replies.get(turn.row, NONE)
        if NONE < own < reply:  # A background task's report then started another turn.
            lines.append(f"  - The first closing reply ({self.line(own)}): {self._gist(own)}")
        if is_stopped or reply == NONE:
            lines.append(f"  - The turn {'was interrupted' if is_stopped else 'has no reply in words'}.")
        elif reply == self.exchanges.ending.last_reply or turn.row in self.exchanges.recent:
            lines.append(f"  - The model's last words ({self.line(reply)}) are quoted above.")
        else:
            lines.append(f"  - The model's last words ({self.line(reply)}): {self._gist(reply)}")
        return "\n".join(lines)

    def _other_work(self, turn: Task) -> Iterator[str]:
        deletions = [command for call in turn.calls for command in self.commands.deletions_in(call)]
        yield from deletions[-_MAX_DELETIONS:]
        if len(deletions) > _MAX_DELETIONS:
            yield words.count(len(deletions) - _MAX_DELETIONS, "earlier deletion")
        if any(call.effect == Effect.DELEGATE and call.succeeded for call in turn.calls):
            yield "gave work to subagents, which may not be listed"

    def _gist(self, reply: int) -> str:
        return gist_of(self.session.content(reply).text, _MAX_GIST_CHARS)


def _summarize_evidence(evidence: list[Evidence]) -> Iterator[str]:
    files = [item for item in evidence if item.kind == "file"]
    if edited := [item.what for item in files if item.state != "gone"]:
        yield f"edited {format_paths(edited)}"
    if gone := [item.what for item in files if item.state == "gone"]:
        yield f"edited {format_paths(gone)}, now gone"
    side_effects = [item for item in evidence if item.kind in ("commit", "action")]
    linked = [item for item in side_effects if item.kind == "commit" or item.what.startswith("https://")]
    shown = linked[-_MAX_LINKED:] if linked else side_effects[-1:]
    for item in shown:
        verb = "committed" if item.kind == "commit" and not item.what.startswith("git ") else "ran"
        yield f"{verb} {format_command(item.what, 90)}{_EVIDENCE_REMARKS.get(item.state, '')}"
    if len(side_effects) > len(shown):
        yield f"at least {words.count(len(side_effects) - len(shown), 'more side effect')}"
