"""What a run of calls left behind, checked against what exists now. Checking only reads."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal, NamedTuple

from ..model.columns import NONE
from ..model.session import Session
from ..transcript.entry import Call, Effect, Outcome
from ..transcript.work import commit_in, link_in

_CHECK = re.compile(
    r"(?:^|[;&|(\n]|\b(?:run|exec|npx)\b|-m\b)[ \t]{0,9}(?:\w+=\S* )*(?:\S{0,200}/)?"
    r"(?:pytest|unittest|tox|mypy|ruff check|jest|vitest|tsc|eslint|rspec|ctest|make"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|dotnet|mvn|gradlew?|mise|just|swift)(?: run)? (?:test|check|build|lint|vet))\b"
)
_FILE_NAME = re.compile(r"(?<![\w/.:@-])[\w-][\w./-]{0,200}\.[A-Za-z]\w{0,5}\b")


class Evidence(NamedTuple):
    kind: Literal["file", "commit", "check", "outside"]
    what: str
    line: int
    holds: bool | None  # None: it cannot be checked from here

    @property
    def state(self) -> str:
        good, bad = ("passed", "failed") if self.kind == "check" else ("exists", "is gone")
        return {True: good, False: bad, None: "unverified"}[self.holds]


def succeeded(call: Call) -> bool:
    return call.result != NONE and not call.outcome & Outcome.FAILED


class Workspace:
    """The project's folder, if it is on this machine."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.present = bool(folder) and _is_local(folder) and os.path.isdir(folder)  # noqa: PTH112 (never raises)

    def relative(self, path: str) -> str:
        flavour = PureWindowsPath if "\\" in self.folder else PurePosixPath
        inside = self.folder and flavour(path).is_relative_to(self.folder)
        return str(flavour(path).relative_to(self.folder)) if inside else path

    def has_file(self, path: str) -> bool | None:
        return os.path.lexists(Path(self.folder, path)) if self.present and _is_local(path) else None

    def files_named_in(self, text: str) -> list[str]:
        return [name for name in dict.fromkeys(_FILE_NAME.findall(text[:2000])) if self.has_file(name)]

    def has_commit(self, commit: str) -> bool | None:
        """Asks git, with a fixed command and a hash that is known to be hexadecimal."""
        if not self.present:
            return None
        command = ["git", "-C", self.folder, "-c", "protocol.allow=never", "cat-file", "--batch-check"]
        try:
            environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
            done = subprocess.run(command, input=commit.encode(), capture_output=True, timeout=5, env=environment)
        except (OSError, subprocess.SubprocessError):
            return None
        return b" commit " in done.stdout if done.returncode == 0 else None


def gather(session: Session, calls: Iterable[Call], workspace: Workspace) -> list[Evidence]:
    """The files, commits and outside changes of these calls, and the last check among them."""
    found: dict[object, Evidence] = {}
    for call in calls:
        line = session.index.line[call.row]
        if call.effect in (Effect.SHELL, Effect.PUBLISH) and call.result != NONE and not call.outcome & Outcome.DENIED:
            command = session.tool_use(call).target
            if _CHECK.search(command):
                found["check"] = Evidence("check", re.sub(r"^cd \S+ && ", "", command), line, succeeded(call))
        if not succeeded(call):
            continue
        if call.effect in (Effect.EDIT, Effect.WRITE) and call.target not in found:
            path = session.tool_use(call).target
            found[call.target] = Evidence("file", workspace.relative(path), line, workspace.has_file(path))
        elif effect := side_effect(session, call, workspace):
            found[call.id] = effect
    return list(found.values())


def side_effect(session: Session, call: Call, workspace: Workspace | None = None) -> Evidence | None:
    """What a call did that must not be done again, if anything."""
    if call.effect not in (Effect.PUBLISH, Effect.CREATE, Effect.OVERWRITE, Effect.PATCH) or not succeeded(call):
        return None
    use, result, line = session.tool_use(call), session.content(call.result), session.index.line[call.row]
    if call.effect == Effect.PUBLISH and (commit := commit_in(result)):
        pushed = " (and pushed)" if "git push" in use.target else ""
        return Evidence(
            "commit", f"{commit[0]} {commit[1]}{pushed}", line, workspace.has_commit(commit[0]) if workspace else None
        )
    what = use.target.split("\n")[0][:100] if call.effect == Effect.PUBLISH else use.summary
    return Evidence("outside", f"{link_in(result)} {what}".strip(), line, None)


def _is_local(path: str) -> bool:
    return not path.startswith(("\\\\", "//")) and "\0" not in path  # looking at a share would use the network
