"""What a session did outside its working files, and must not do again."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on
from ..reader.columns import NONE
from ..transcript.content import Content
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.shell import without_text
from ..transcript.tool_results import commits_in, link_in

Group = Literal["Commits", "Pushes", "Pull requests and issues", "Releases and deploys", "Web writes", "MCP writes"]

_START = r"(?:^|[;&|(\n]|\b(?:do|then|npx|run)\b)[ \t]*(?:\w+=\S* )*"
_REST = r"(?![\w-])[^;&|\n]{0,600}"
_COMMANDS: dict[Group, str] = {
    "Commits": r"git(?: -[Cc] \S+)* commit",
    "Pushes": r"git(?: -[Cc] \S+)* push",
    "Pull requests and issues": r"(?:gh|glab) (?:pr|mr|issue) "
    r"(?:create|comment|merge|edit|update|close|reopen|review|ready)",
    "Releases and deploys": r"gh (?:release (?:create|edit|delete|upload)|workflow run|run rerun)"
    r"|(?:npm|pnpm|yarn|bun|cargo|uv|poetry) publish|twine upload|docker push|kubectl (?:apply|delete)"
    r"|helm (?:install|upgrade)|terraform (?:apply|destroy)|pulumi up|[\w./-]{1,60}(?: run)? deploy|vercel --prod",
    "Web writes": r"curl|gh api|gh (?:repo|gist|label|secret|variable) (?:create|edit|delete|set)",
}
_PATTERNS = {group: re.compile(rf"{_START}((?:{verbs}){_REST})") for group, verbs in _COMMANDS.items()}
_METHOD = re.compile(r"(?:-X|--request|--method)[ =]?['\"]?([A-Za-z]+)")
_SENDS_DATA = re.compile(r"\s(?:-[dfFT]\s|--data|--json\s|--form|--upload-file|--(?:raw-)?field|--input)")
_DOES_NOTHING = re.compile(r"--dry-run|--help|^(?:echo|ls|cat|grep|cd|rg|mkdir) |//(?:localhost|127\.0\.0\.1)")
_REFUSED = re.compile(
    r"! \[(?:remote )?rejected\]|^(?:fatal|error): |\(HTTP [45]\d\d\)|^GraphQL: |nothing to commit", re.MULTILINE
)
_MCP_WRITES = (Effect.CREATE, Effect.OVERWRITE, Effect.PATCH)


class SideEffect(NamedTuple):
    group: Group
    what: str
    row: int  # in the session itself: the call, or the one that started the subagent
    is_certain: bool = True  # False where the call failed or was cut off, and this part of it may have run
    commit: str = ""

    @property
    def described(self) -> str:
        return self.what if self.is_certain else f"{self.what} (may not have gone through)"


def side_effects_on(family: SessionFamily, tip: int, fork: int = NONE) -> list[SideEffect]:
    """Those after `fork` on the way to `tip`, with its subagents', in order."""
    calls = calls_on(family.session, tip, fork)
    rows = {call.row for call in calls}.union(family.session.tree.path(tip, fork) if family.subagents else ())
    return side_effects_among(family, calls, rows)


def side_effects_among(family: SessionFamily, calls: list[Call], starting_rows: set[int]) -> list[SideEffect]:
    found = [effect for call in calls for effect in _effects_of(family.session, call)]
    for row, subagent in family.by_row():
        theirs = subagent.session.index.calls if row in starting_rows else []
        found += [effect._replace(row=row) for call in theirs for effect in _effects_of(subagent.session, call)]
    return sorted(found, key=lambda effect: effect.row)


def _effects_of(session: Session, call: Call) -> Iterator[SideEffect]:
    if call.effect in _MCP_WRITES and call.succeeded:
        yield SideEffect(
            "MCP writes", _with_link(session.tool_use(call).summary, session.content(call.result)), call.row
        )
    elif call.effect in Effect.COMMANDS and not call.outcome & Outcome.DENIED:
        command = session.tool_use(call).target
        bare = without_text(command)
        for group, pattern in _PATTERNS.items():
            parts = [part for part in pattern.findall(bare) if _writes(part, command)]
            yield from _outcomes(group, parts, bare, call, session.content(call.result)) if parts else ()


def _writes(part: str, whole: str) -> bool:
    if _DOES_NOTHING.search(part):
        return False
    if not part.startswith(("curl", "gh api")):
        return True
    if "graphql" in part:
        return "mutation" in whole
    method = _METHOD.search(part)
    return method[1].upper() not in ("GET", "HEAD") if method else _SENDS_DATA.search(part) is not None


def _outcomes(group: Group, parts: list[str], bare: str, call: Call, result: Content) -> Iterator[SideEffect]:
    if group == "Commits" and (commits := commits_in(result)):
        yield from (SideEffect(group, f"{commit} {subject}", call.row, commit=commit) for commit, subject in commits)
        return
    is_certain = call.succeeded and not _REFUSED.search(result.output) and "background" not in result.output[:80]
    if not is_certain and (group == "Commits" or (len(parts) == 1 and _REFUSED.search(result.output))):
        return
    for part in parts:
        if group == "Commits":  # its output names none, so only its own exit status can tell
            is_certain = not re.search(r"[|;]", bare.partition(part)[2])
        what = " ".join(re.sub(r"\s(?:--?[\w-]+ ?\w*=?)?''|\s\d?>&?\S*", "", part).split())
        if group == "Pull requests and issues" and len(parts) == 1:
            what = _with_link(what, result)
        yield SideEffect(group, what, call.row, is_certain)


def _with_link(what: str, result: Content) -> str:
    return f"{link_in(result)} {what}".strip()
